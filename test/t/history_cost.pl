# What a query costs follows its answer, not the length of the key's history. The cost is counted in rows
# visited, dead ones included, not timed.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('main', conf => 'autovacuum = off');
sql($node, '\i test/lib/teams.sql');

# Runs statements in one transaction that is rolled back. Returns their output, and the rows that they visited:
# in all tables, or in those whose names start with a pattern.
sub visits_of {
    my ($statements, $tables) = @_;
    my $visited = qq{SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                     WHERE relnamespace = 'ckpt'::regnamespace AND relname ~ '^(${\ ($tables // '')})'};
    my @lines  = split /\n/, sql($node, "BEGIN; $statements; $visited; ROLLBACK");
    my $visits = pop @lines;
    return (join("\n", @lines), $visits);
}

sub visits_at_most {
    my ($most, $statements, $want, $name) = @_;
    my ($output, $visits) = visits_of($statements);
    is($output, $want, $name);
    return cmp_ok($visits, '<=', $most, "$name: visits $visits rows");
}

sql($node, <<'SQL');
SELECT count(ckpt.bookmark_put_returning('deep', 'o', 1, '0')) FROM generate_series(1, 20000);
SELECT count(ckpt.bookmark_put_returning('shallow/' || n, 'o', 1, '0')) FROM generate_series(1, 3) AS n;
SELECT count(*) FROM generate_series(1, 2000) AS n, ckpt.chain_append('chain', to_jsonb(n));
SELECT count(*) FROM generate_series(1, 2000) AS n, ckpt.batch_commit(sink_batch('a', n));
SELECT count(ckpt.cut_put('cuts', barrier_cut(n))) FROM generate_series(1, 2000) AS n;
SELECT count(ckpt.cut_put('cuts', barrier_cut(n / 500, 'complete', 'g' || n % 500))) FROM generate_series(0, 1999) AS n;
SELECT count(ckpt.fence_check('idle/' || n, 1)) FROM generate_series(1, 1000) AS n;
VACUUM;
SQL

for my $when ('without statistics', 'with statistics') {
    subtest "lookups $when" => sub {
        visits_at_most(5, "SELECT revision FROM ckpt.bookmarks WHERE key = '$_->[0]'",
            $_->[1], "bookmarks of $_->[0]")
          for [ deep => 20000 ], [ 'shallow/2' => 1 ];
        visits_at_most(25,
            q{SELECT count(*) FROM ckpt.bookmark_history WHERE key = 'deep' AND revision > 20000 - 20},
            20, 'the newest revisions');
        visits_at_most(5, q{SELECT seq FROM ckpt.chain_last('chain')},            1999,       'chain_last');
        visits_at_most(5, q{SELECT seq FROM ckpt.chain_range('chain', 900, 901)}, "900\n901", 'chain_range');
        visits_at_most(5, q{SELECT count(*) FROM ckpt.commit_range(key_of('a'), 900, 901)}, 4,
            'commit_range');
        visits_at_most(15,
            q{SELECT count(*) FROM ckpt.cuts WHERE key = 'cuts' AND group_name = 'g' AND epoch > 2000 - 10},
            10, 'the newest cuts');
    };
    sql($node, 'ANALYZE');
}
my (undef, $all) = visits_of(q{SELECT count(*) FROM ckpt.chain_entries WHERE key = 'chain' AND seq = 900});
cmp_ok($all, '>=', 2000, 'the count does notice a query that reads a whole history');

# The exporter runs its queries every 30 seconds, and doctor every few minutes.
sql($node, <<'SQL');
SELECT count(ckpt.item_claim('items/' || n % 2, n::text)) FROM generate_series(1, 20000) AS n;
SELECT count(ckpt.manifest_put(key, n::text, '{}')) FROM unnest('{proven,unproven}'::text[]) AS key, generate_series(1, 2000) AS n;
SELECT count(ckpt.manifest_report('proven', n::text, true, now())) FROM generate_series(1, 1999) AS n;
VACUUM ANALYZE;
SQL
my @exported = slurp_file('contrib/prometheus/sql_exporter.yml') =~ /query: [|]\n((?: {10}.*\n)+)/g;
my (undef, $exporting) = visits_of(join(';', @exported), 'item|manifest');
cmp_ok(scalar @exported, '>=', 6,  "the exporter's queries are found");
cmp_ok($exporting,       '<',  20, "they visit $exporting items and manifests");
my (undef, $checking) = visits_of('SELECT count(*) FROM ckpt.doctor()', 'item');
cmp_ok($checking, '<', 20, "doctor visits $checking items");
is(
    sql($node, 'SELECT key, catalog, latest_restorable FROM ckpt.backup_status ORDER BY key'),
    "proven|manifests|1999\nunproven|manifests|",
    'backup_status'
);

# In one transaction nothing can clean up what earlier calls removed, so each call must start past it.
my ($removed, $visits) = visits_of(<<'SQL');
WITH RECURSIVE calls (removed) AS (
    SELECT ckpt.prune('0', 2, 20) UNION ALL SELECT ckpt.prune('0', 2, 20) FROM calls WHERE removed > 0)
SELECT sum(removed) FROM calls
SQL
is($removed, 19998 + 1998 + 1998 + 500 * 2, 'prune in small steps removes all that it should');
cmp_ok($visits, '<', 6 * $removed, "and visits $visits rows for it");

# Each of these makes 3,000 versions of a row. The index would lead through all of them, in every call.
my %calls = (
    'two keys whose hashes end alike' =>
      q{PERFORM ckpt.cursor_advance(key, n - 1, n, 1) FROM unnest('{part-5, part-42}'::text[]) AS key},
    'renewals'  => q{PERFORM ckpt.lease_renew('leased', token, '1 hour')},
    'takeovers' =>
      q{PERFORM ckpt.lease_acquire('leased', 'w', '1 hour'), ckpt.lease_acquire('leased', 'x', '1 hour')},
    'writes between others that are rolled back' => <<'SQL',
PERFORM ckpt.cursor_advance('undone', n - 1, n, 1);
BEGIN PERFORM ckpt.cursor_advance('undone', n, n + 7, 1), ckpt.fence_check('undone', 1); RAISE division_by_zero;
EXCEPTION WHEN division_by_zero THEN END
SQL
    'verifications of one member' => <<'SQL',
PERFORM ckpt.restore_record('sets', backup_verification(1, 'store') || jsonb_build_object('verifiedAtUnixMillis', n))
SQL
);
for my $name (sort keys %calls) {
    visits_at_most(3 * 3000, <<"SQL", '', "$name in one transaction");
DO \$\$ DECLARE token numeric := ckpt.lease_acquire('leased', 'w', '1 hour');
BEGIN
    PERFORM ckpt.set_register('sets', backup_set(1));
    FOR n IN 1 .. 3000 LOOP $calls{$name}; END LOOP;
END \$\$
SQL
}

done_testing();
