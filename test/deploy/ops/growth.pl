# Two databases take the same steady load, and one is pruned each second. Its tables must stop growing.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use IPC::Run   ();
use List::Util qw(sum);
use Test::More;

my $seconds   = $ENV{DURATION} or die "run this through make growth\n";
my @databases = qw(pruned unpruned);
my $clients   = 4;

# Every time is far shorter than in a real schedule, so that a short run has many cycles.
my $node = new_node('main', conf => 'autovacuum_naptime = 2s');
for my $db (@databases) {
    sql($node, "CREATE DATABASE $db");
    sql($node, <<"SQL", db => $db);
CREATE EXTENSION ckpt CASCADE;
\\i test/lib/teams.sql
INSERT INTO leases SELECT key, ckpt.lease_acquire(key, 'w', '1 min')
FROM generate_series(0, $clients - 1) AS i, concat('lease/', i) AS key;
SQL
}

my @pgbench = (
    qw(pgbench --no-vacuum --file=test/deploy/ops/growth.sql --define=n=0 --rate=200),
    "--client=$clients", "--time=$seconds"
);
my $start = time;
my @loads = map { IPC::Run::start([ @pgbench, $node->connstr($_) ]) } @databases;

my %session = map { $_ => session($node, $_) } @databases;
my %kb;

sub kb_of {
    my ($db, $sample, @tables) = @_;
    return sum(@{ $kb{$db}[$sample] }{@tables});
}

# It keeps a row for each retired manifest, whose id is never used again.
my $IDS    = 'manifest_data';
my @tables = grep { $_ ne $IDS } split /\n/,
  sql($node, "SELECT relname FROM pg_stat_user_tables WHERE schemaname = 'ckpt' ORDER BY 1");

for my $sample (1 .. 6) {
    while (time < $start + $seconds * $sample / 6) {
        1 while $session{pruned}->query_safe("SELECT ckpt.prune('10 s')");
        sleep 1;
    }
    for my $db (@databases) {
        $kb{$db}[$sample] = { split /[|\n]/, $session{$db}->query_safe(<<'SQL') };
SELECT relname, pg_total_relation_size(relid) / 1024 FROM pg_stat_user_tables WHERE schemaname = 'ckpt'
UNION ALL
SELECT 'rounds', sum(revision) FROM ckpt.bookmarks WHERE owner = 'source'
SQL
    }
    diag sprintf '%4d s: ' . '%8s %6d kB, and %5d kB of ids, after %6d rounds;' x 2, time - $start,
      map { ($_, kb_of($_, $sample, @tables), kb_of($_, $sample, $IDS), kb_of($_, $sample, 'rounds')) }
      @databases;
}
ok($_->finish, 'the load ran without an error') for @loads;
$_->quit for values %session;

sub late_growth {
    my ($db, @names) = @_;
    return kb_of($db, 6, @names) - kb_of($db, 3, @names);
}
cmp_ok(
    late_growth('pruned', @tables),
    '<',
    late_growth('unpruned', @tables) / 10,
    'in the second half, pruned tables have stopped growing'
);
cmp_ok(late_growth('pruned', $_), '<', late_growth('unpruned', $_) / 4, "and so has $_")
  for qw(commit_data entry_data bookmark_data cut_data item_data event_data manifest_doc_data);
is(sql($node, "SELECT ok FROM ckpt.doctor() WHERE check_name = 'catalog_invariants'", db => 'pruned'),
    't', 'and the catalog is sound');

done_testing();
