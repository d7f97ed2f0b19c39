# The edges in docs/reference/guarantees.md that take a crash or a missing standby to show.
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
