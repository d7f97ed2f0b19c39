# Every read works on a standby and in a read-only transaction, and every write is refused there.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database view_columns check_copy);
use Ckpt::Test   qw(:all);
use Test::More;

my $primary = new_node('primary', allows_streaming => 1);
my $standby = new_standby($primary);

fill_database($primary, 'postgres');
sql($primary, "\\i test/lib/catalog_calls.sql");
$primary->wait_for_catchup($standby);

my $columns = view_columns($primary, 'postgres');
is(view_columns($standby, 'postgres'), $columns, 'the views are the same on the standby');

my $outcomes = <<'SQL';
SELECT statement, state FROM catalog_calls, attempt(statement) AS state
WHERE state <> CASE WHEN writes THEN '25006' ELSE 'ok' END
SQL
is(sql($standby, $outcomes),                    '', 'on the standby, reads work and writes raise 25006');
is(sql($primary, "BEGIN READ ONLY; $outcomes"), '', 'and so in a read-only transaction');
is(view_columns($primary, 'postgres'), $columns, 'which changed nothing');

for my $read (split /\0/, sql($primary, <<'SQL', extra_params => ['--record-separator-zero'])) {
SELECT statement FROM catalog_calls WHERE NOT writes
SQL
    is(sql($standby, $read), sql($primary, $read), "the same answer: " . substr $read, 0, 60);
}

my $reader = session($standby);
my $keys   = q{SELECT count(*) FROM ckpt.cursors WHERE key LIKE '%/main'};
$reader->query_safe('SET ROLE team_a');
is($reader->query_safe($keys), 1, 'a team reads its key on the standby');
sql($primary, "CALL ckpt.revoke_access('team_a', 'a/')");
$primary->wait_for_catchup($standby);
is($reader->query_safe($keys), 0, 'until the revoke arrives');
$reader->quit;

sql($primary, "CALL ckpt.grant_access('team_a', 'write', 'a/')");
$primary->wait_for_catchup($standby);
$standby->promote;
check_copy('after promotion', $standby, 'postgres', view_columns($primary, 'postgres'), 'ended');

done_testing();
