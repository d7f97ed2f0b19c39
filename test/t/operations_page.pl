# Runs docs/operating/operations.md, shell commands too, and goes on in the restored database. test/deploy/ops/cron.pl has
# pg_cron.
use strict;
use warnings;

use Ckpt::Backup qw(client);
use Ckpt::Docs   qw(code_blocks run_blocks);
use Ckpt::Test   qw(:all);
use List::Util   qw(first);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('main', bare => 1, conf => 'fsync = on');
sql($node, 'CREATE DATABASE pipelines');
sql($node, 'CREATE EXTENSION ckpt CASCADE', db => 'pipelines');

my @blocks =
  grep { $_->{language} ne 'output' && $_->{heading} ne 'With pg_cron' }
  code_blocks('docs/operating/operations.md');
my $backup = first { $blocks[$_]{language} eq 'sh' } keys @blocks;

run_blocks($node, [ @blocks[ 0 .. $backup - 1 ] ], db => 'pipelines');
sql($node, <<~'SQL', db => 'pipelines');
    CREATE TABLE invoices AS SELECT 1 AS id;
    CALL ckpt.table_guard('invoices', 'billing/invoices');
    SQL
client($node, 'sh', '-ec', 'cd "$0"; ' . $blocks[$backup]{text}, PostgreSQL::Test::Utils::tempdir());

run_blocks($node, [ @blocks[ $backup + 1 .. $#blocks ] ], db => 'pipelines_restored');
is(state_of($node, 'DELETE FROM invoices', db => 'pipelines_restored'),
    'KP010', 'the restored table is guarded');

# What "Maintenance" says of an added column and a dump.
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
sql($node, "ALTER TABLE ckpt.key_data ADD note text DEFAULT 'mine'", db => 'pipelines');
client($node, 'pg_dump', '--format=custom', "--file=$dump", 'pipelines');
sql($node, 'CREATE DATABASE added');
client($node, qw(pg_restore --dbname=added --schema-only), $dump);
like(
    (run_on($node, qw(pg_restore --dbname=added --data-only --single-transaction), $dump))[1],
    qr/column "note" .* does not exist/,
    'a restore lacks an added column'
);
sql($node, 'ALTER TABLE ckpt.key_data ADD note text', db => 'added');
like(
    (run_on($node, qw(pg_restore --dbname=added --data-only --single-transaction --table=invoices), $dump))
    [1],
    qr/changed the guarded table "invoices"/,
    'data alone does not pass a guard'
);
client($node, qw(pg_restore --dbname=added --data-only --disable-triggers), $dump);
is(sql($node, 'CALL ckpt.protect(); TABLE invoices', db => 'added'), 1, 'but for --disable-triggers');
is(sql($node, 'SELECT note FROM ckpt.key_data',      db => 'added'),
    'mine', 'the column is there once it is added again');

# A catalog that is never idle: another item expires for each that is pruned. There are more than one round removes.
sql($node, <<~'SQL', db => 'pipelines');
    SELECT count(ckpt.item_claim('busy', n::text, ttl => '1 microsecond')) FROM generate_series(1, 10001) AS n;
    CREATE FUNCTION claim_another() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN PERFORM ckpt.item_claim(OLD.key || '+', OLD.handle, ttl => '1 microsecond'); RETURN NULL; END $$;
    CREATE TRIGGER claim_another AFTER DELETE ON ckpt.item_data FOR EACH ROW EXECUTE FUNCTION claim_another();
    SQL
run_blocks($node, [ grep { $_->{heading} eq 'Pruning' } @blocks ], db => 'pipelines');
is(sql($node, 'SELECT key, count(*) FROM ckpt.items GROUP BY key', db => 'pipelines'),
    'busy+|10001', 'pruning a busy catalog ends with what was old when it began');

done_testing();
