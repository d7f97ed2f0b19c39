# The edges in docs/reference/guarantees.md that the page's own examples do not show.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use PostgreSQL::Test::Cluster;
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
# to the first's position. Returns the position and the number of rows that it committed.
sub second_stage {
    my ($level) = @_;
    my $load = sub {
        my ($from, $to) = @_;
        return "BEGIN; SELECT ckpt.cursor_advance('first', $from, $to, 1);
                INSERT INTO loaded SELECT generate_series($from + 1, $to); COMMIT";
    };
    sql($node, 'CREATE TABLE loaded (id int); CREATE TABLE copied (id int); ' . $load->(0, 10));

    my $stage = session($node);
    $stage->query_safe("BEGIN ISOLATION LEVEL $level; SELECT 1");
    sql($node, $load->(10, 20));
    my $position = $stage->query_safe("SELECT checkpoint_id FROM ckpt.cursor_get('first')");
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

is(second_stage($_), '10|10', "$_: cursor_get agrees with the rows") for 'REPEATABLE READ', 'SERIALIZABLE';

subtest 'a mistyped key' => sub {
    my $token = sql($node, acquire('invoices'));
    sql($node, "CREATE TABLE invoices (id int); CALL ckpt.table_guard('invoices', 'invoices')");
    my $load = sub { state_of($node, "BEGIN; SELECT $_[0]; INSERT INTO invoices VALUES (1); COMMIT") };
    is($load->("ckpt.cursor_advance('invoces', 0, 5, $token)"), 'KP001', "refuses a lease's token");
    is($load->("ckpt.cursor_advance('invoces', 0, 5, 1)"), 'KP010', 'and lands no rows with an outside one');
    is($load->("ckpt.cursor_advance('invoices', 0, 5, $token)"), '00000', 'unlike the right key');
};

subtest 'calls that take no token pass any fence, and are no progress' => sub {
    sql($node,
        "SELECT ckpt.manifest_put('invoices', 'm', '{}', fencing_token => (@{[ acquire('invoices') ]}))");
    my $cut = "\\set cut `cat examples/cut.json`\n";
    for my $call ("cut_put('invoices', :'cut')", "manifest_report('invoices', 'm', true, now())") {
        is(state_of($node, "${cut}BEGIN; SELECT ckpt.$call; INSERT INTO invoices VALUES (2); COMMIT"),
            'KP010', "$call with a row");
        is(state_of($node, "${cut}SELECT ckpt.$call"), '00000', 'and alone');
    }
};

subtest 'a call that never runs, in a connection that has not loaded the library' => sub {
    my $unread = "WITH unread AS (SELECT ckpt.fence_check('invoices', 1)) INSERT INTO";
    sql($node, 'CREATE TABLE unguarded (id int)');
    is(state_of($node, "$unread unguarded VALUES (1)"), '00000', 'is not seen');
    is(state_of($node, "$unread invoices VALUES (1)"),  'KP010', 'but a guard refuses its rows');
    is(state_of($node, "LOAD 'ckpt'; $unread unguarded VALUES (1)"),
        '22023', 'with the library it is refused');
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

$node->stop;
$node->backup_fs_cold('cold');
my $copy = PostgreSQL::Test::Cluster->new('copy');
$copy->init_from_backup($node, 'cold');
$copy->start;
my $check = "SELECT ckpt.fence_check('orders', $token)";
is(state_of($copy, $check), '00000', 'a copy of a cleanly stopped cluster keeps its leases');
is(state_of($copy, "CALL ckpt.leases_revoke(); $check"), 'KP001', 'until they are revoked');
$copy->stop;

$node->append_conf('postgresql.conf', "synchronous_standby_names = 'absent'");
$node->start;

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

start_query($worker, $check);
(undef, undef, $messages) = cancel_wait_for_standby($worker);
like(
    $messages,
    qr/might not have been replicated/,
    'a lone fence_check waits for the standby, so it settles that'
);
$worker->quit;

done_testing();
