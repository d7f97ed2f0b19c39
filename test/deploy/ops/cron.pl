# Sets pg_cron up as docs/operating/operations.md says, and waits for the job that the page schedules.
# packages: postgresql-MAJOR-cron
use strict;
use warnings;

use Ckpt::Docs qw(code_blocks run_blocks);
use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', bare => 1);
plan skip_all => 'this server has no pg_cron'
  if $ENV{CKPT_BINDIR} !~ m{/usr/lib/postgresql/} && !has_extension($node, 'pg_cron');

my @blocks =
  grep { $_->{heading} =~ /^(?:Pruning|With pg_cron)$/ } code_blocks('docs/operating/operations.md');
my ($settings) = grep { $_->{language} eq 'ini' } @blocks;
my @db = (db => 'pipelines');

sql($node, 'CREATE DATABASE pipelines');
$node->append_conf('postgresql.conf', $settings->{text} . "cron.host = '" . $node->host . "'");
$node->restart;

# More than one call of prune removes.
sql($node, <<'SQL', @db);
CREATE EXTENSION ckpt CASCADE;
SELECT count(ckpt.bookmark_put_returning('k' || i % 100, 'o', 1, to_jsonb(i))) FROM generate_series(1, 12000) AS i;
SQL
run_blocks($node, [ grep { $_->{language} eq 'sql' } @blocks ], @db);

my $revisions = 'SELECT count(*) FROM ckpt.bookmark_history';
is(sql($node, $revisions, @db), 12000, 'nothing is old enough yet');

# A year passes, and the job is due at the next start instead of within the hour.
sql($node, <<'SQL', @db);
UPDATE ckpt.bookmark_data SET written_at = written_at - interval '1 year';
SELECT cron.alter_job(jobid, schedule => '@reboot') FROM cron.job;
SQL
$node->restart;
my $last_run = 'FROM cron.job_run_details WHERE start_time > pg_postmaster_start_time()';
wait_until($node, "SELECT status IN ('succeeded', 'failed') $last_run", 'pipelines');
is(sql($node, "SELECT status, return_message $last_run", @db), 'succeeded|CALL', 'the job ran');
is(sql($node, $revisions,                                @db), 1000, 'and left ten revisions of each key');

done_testing();
