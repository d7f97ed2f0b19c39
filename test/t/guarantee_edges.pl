# The edges in docs/reference/guarantees.md that the page's own examples do not show.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', allows_streaming => 1, conf => "autovacuum = off\nwal_writer_delay = 10s");

sub acquire {
    my ($key) = @_;
    return "SELECT ckpt.lease_acquire('$key', 'worker', '1 hour', force => true)";
}

sub cancel_wait_for_standby {
    my ($session) = @_;
    cancel_when_waiting($node, $session, 'SyncRep');
    return finish_query($session);
}

# The first stage loads rows 11 to 20 after the second has taken its snapshot. The second then copies the rows up
# to the position that its query gives. Returns the position and the number of rows that it committed.
sub second_stage {
    my ($level, $position_query) = @_;
    my $load = sub {
        my ($from, $to) = @_;
        return "BEGIN; SELECT ckpt.cursor_advance('first', $from, $to, 1);
                INSERT INTO loaded SELECT generate_series($from + 1, $to); COMMIT";
    };
    sql($node, 'CREATE TABLE loaded (id int); CREATE TABLE copied (id int); ' . $load->(0, 10));

    my $stage = session($node);
    $stage->query_safe("BEGIN ISOLATION LEVEL $level; SELECT 1");
    sql($node, $load->(10, 20));
    my $position = $stage->query_safe($position_query);
    $stage->query_safe(<<~"SQL");
        SELECT ckpt.cursor_advance('second', 0, $position, 1);
        INSERT INTO copied SELECT id FROM loaded WHERE id <= $position;
        COMMIT;
        SQL
    $stage->quit;

    my $result =
      sql($node, "SELECT checkpoint_id, (SELECT count(*) FROM copied) FROM ckpt.cursor_get('second')");
    sql($node, "CALL ckpt.cursor_rewind('$_', 0, 1)") for qw(first second);
    sql($node, 'DROP TABLE loaded, copied');
    return $result;
}

for my $level ('REPEATABLE READ', 'SERIALIZABLE') {
    is(second_stage($level, "SELECT checkpoint_id FROM ckpt.cursor_get('first')"),
        '20|10', "$level: cursor_get is ahead of the rows");
    is(second_stage($level, "SELECT checkpoint_id FROM ckpt.cursors WHERE key = 'first'"),
        '10|10', "$level: the view agrees with the rows");
}

subtest 'the views of other positions show the snapshot too' => sub {
    sql($node, "SELECT ckpt.watermark_advance('extract', NULL, '10', 1)");
    my $reader = session($node);
    $reader->query_safe('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1');
    sql($node, "SELECT ckpt.watermark_advance('extract', '10', '20', 1)");
    is($reader->query_safe("SELECT ckpt.watermark_get('extract')"), 20, 'watermark_get is ahead');
    is($reader->query_safe("SELECT data FROM ckpt.bookmarks WHERE key = 'extract'"), 10, 'the view is not');
    $reader->quit;
};

subtest 'a token passes on a mistyped key' => sub {
    my $old = sql($node, acquire('invoices'));
    sql($node, acquire('invoices'));
    is(state_of($node, "SELECT ckpt.cursor_advance('invoices', 0, 5, $old)"), 'KP001',
        'stale on its own key');
    is(state_of($node, "SELECT ckpt.cursor_advance('invoces', 0, 5, $old)"), '00000', 'it passes on another');
    is(state_of($node, "SELECT ckpt.fence_check('invoces', $old + 1)"),      '00000', 'as an outside token');
    is(state_of($node, "SELECT ckpt.fence_check('invoces', $old)"), 'KP001', 'which a higher one replaces');
};

is(state_of($node, "SELECT ckpt.cursor_advance('offsets', 0, 0, 1)"), '22023', 'a cursor cannot stand at 0');
is(
    sql(
        $node,
        "SELECT ckpt.cursor_advance('offsets', 0, 1, 1) \\gset\nSELECT * FROM ckpt.cursor_get('offsets')"
    ),
    '1|1',
    'but at the offset after record 0'
);

is(state_of($node, q{CALL ckpt.bookmark_put('page', 'api', 1, '"a\u0000b"')}),
    '22P05', 'a bookmark cannot hold U+0000');

my $stale = sql($node, acquire('orders'));
my $token = sql($node, 'SET synchronous_commit = off; ' . acquire('orders'));
crash($node);
is(state_of($node, "SELECT ckpt.fence_check('orders', $stale)"),
    'KP001', 'a takeover survives a crash with synchronous_commit off');

my $rolled_back = sql($node, 'BEGIN; ' . acquire('orders') . '; ROLLBACK');
crash($node);
$token = sql($node, acquire('orders'));
cmp_ok($token, '>', $rolled_back, 'a token that was rolled back is not issued again after a crash');

$node->append_conf('postgresql.conf', "synchronous_standby_names = 'absent'");
$node->restart;

# Commits wait only once the checkpointer has read the setting.
sql($node, 'CHECKPOINT');
my $worker  = session($node);
my $advance = "SELECT ckpt.cursor_advance('orders', 0, 1, $token)";

start_query($worker, $advance);
my ($state, undef, $messages) = cancel_wait_for_standby($worker);
is($state, '00000', 'a commit whose wait for the standby is cancelled succeeds');
like($messages, qr/might not have been replicated/, 'with a warning');
is(session_state($worker, $advance),
    'KP003', 'its retry is told that it has committed, though no standby has it');

start_query($worker, "SELECT ckpt.fence_check('orders', $token)");
(undef, undef, $messages) = cancel_wait_for_standby($worker);
like(
    $messages,
    qr/might not have been replicated/,
    'a lone fence_check waits for the standby, so it settles that'
);
$worker->quit;

done_testing();
