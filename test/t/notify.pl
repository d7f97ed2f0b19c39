# ckpt.notify, heard by a listener on another connection.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database);
use Ckpt::Test   qw(:all);
use JSON::PP     qw(decode_json);
use Test::More;

my $node = new_node();
fill_database($node, 'postgres');
sql($node, "\\i test/lib/catalog_calls.sql");

my $listener = session($node);
$listener->query_safe('LISTEN ckpt');

# What the listener hears of the statements. Notifications arrive in commit order, so a last one ends the wait.
sub heard {
    my ($statements) = @_;
    sql($node, "$statements;\nNOTIFY ckpt, 'end'");
    my $output = '';
    $output .= $listener->query_safe('SELECT') until $output =~ /payload "end"/;
    return [ map { decode_json($_) } $output =~ /with payload "([{].*[}])" received/g ];
}

my $on = 'SET ckpt.notify = on;';
is_deeply(heard("CALL ckpt.bookmark_put('k', 'o', 1, '1')"),                      [], 'it is off by default');
is_deeply(heard("$on BEGIN; CALL ckpt.bookmark_put('k', 'o', 1, '1'); ROLLBACK"), [], 'a rollback is silent');
is_deeply(heard("$on SELECT statement FROM catalog_calls WHERE NOT writes \\gexec\n"), [],
    'reads are silent');
is_deeply(
    heard(
            "$on SELECT ckpt.batch_commit(sink_batch('a', 3)), ckpt.cut_put('a/main', barrier_cut(1)), "
          . "ckpt.set_register('a/main', backup_set(1)), ckpt.lease_acquire('a/leased', 'rival', '1 s')"
    ),
    [],
    'replays and a refused acquire are silent'
);
is_deeply(heard(<<~"SQL"), [], 'and so are a repeated claim, put, report, pause and resume');
    $on
    SELECT ckpt.item_claim('a/files', long_id('item'));
    SELECT ckpt.manifest_put('a/backups', 'torn', '{"n": 4}', NULL, 987654321, 'base');
    SELECT ckpt.manifest_report('a/backups', 'torn', false, '2026-01-03 00:00Z');
    CALL ckpt.key_pause('a/paused');
    CALL ckpt.key_resume('a/main')
    SQL

is_deeply(
    heard(qq{$on SELECT ckpt.fence_check(repeat('"\\', 1000), 1)}),
    [ { event => 'fence_check', key => '"\\' x 1000 } ],
    'the longest key, quoted'
);
is_deeply(
    heard(qq{$on CALL ckpt.bookmark_put_batch('[{"key": "x", "data": 1}, {"key": "y", "data": 1}]')}),
    [ map { { event => 'bookmark_put_batch', key => $_ } } qw(x y) ],
    'each key of a batch'
);
is_deeply(
    heard("$on SELECT ckpt.cursor_advance_batch('{x,y}', '{0,0}', '{1,1}', '{1,1}')"),
    [ map { { event => 'cursor_advance_batch', key => $_ } } qw(x y) ],
    'each key of a batch of cursors'
);

# Each write on a key, on a team of its own.
my $teams = 0;
for (split /\n/, sql($node, <<'SQL')) {
SELECT name, statement FROM catalog_calls WHERE writes AND needs <> 'all' AND name !~ 'access$|^prefix_|^status_report$'
SQL
    my $team = 'team' . ++$teams;
    my ($name, $statement) = split /[|]/, s{(?<=['"])a(?=[/'])}{$team}gr, 2;
    my $sink   = sql($node, "CALL fill_every_table('$team'); SELECT key_of('$team')");
    my ($key)  = $statement =~ m{($team/\w+)};
    my @events = ($name, $statement =~ /^WITH .* ckpt[.](item_claim)/);    # the progress that a reject needs
    is_deeply(heard("$on $statement"), [ map { { event => $_, key => $key // $sink } } @events ], $name);
}

is(state_of($node, "$on BEGIN; CALL ckpt.bookmark_put('k', 'o', 1, '1'); PREPARE TRANSACTION 'p'"),
    '0A000', 'it rules out PREPARE TRANSACTION');

# A role's own setting must not switch it on, even if it is made before the library is loaded.
is_deeply(
    heard("SET ROLE operator; SET client_min_messages = error; $on CALL ckpt.bookmark_put('k', 'o', 1, '2')"),
    [], 'only a superuser sets it'
);
sql($node, 'ALTER DATABASE postgres SET ckpt.notify = on');
is_deeply(
    heard("SET ROLE team_a; CALL ckpt.bookmark_put('a/k', 'o', 1, '2')"),
    [ { event => 'bookmark_put', key => 'a/k' } ],
    'and then it holds for every writer'
);

$listener->quit;
done_testing();
