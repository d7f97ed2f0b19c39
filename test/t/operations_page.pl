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
client($node, 'sh', '-ec', 'cd "$0"; ' . $blocks[$backup]{text}, PostgreSQL::Test::Utils::tempdir());

run_blocks($node, [ @blocks[ $backup + 1 .. $#blocks ] ], db => 'pipelines_restored');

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
client($node, qw(pg_restore --dbname=added --data-only), $dump);
is(sql($node, 'SELECT note FROM ckpt.key_data', db => 'added'), 'mine', 'until it is added again');

done_testing();
