# Whom lease_acquire ends, and whom it only waits for.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', conf => 'deadlock_timeout = 100ms');
sql($node, <<~'SQL');
    CREATE ROLE worker LOGIN; CREATE ROLE stranger LOGIN; CREATE ROLE signaller LOGIN IN ROLE pg_signal_backend;
    CALL ckpt.grant_access('worker', 'write'); CALL ckpt.grant_access('stranger', 'write');
    CALL ckpt.grant_access('signaller', 'write');
    CREATE TABLE sink (n integer); GRANT ALL ON sink TO PUBLIC;
    SQL

sub as_role { return (extra_params => [ '--username' => $_[0] ]) }

# A connection of that role which has run these statements in a transaction.
sub holder {
    my ($statements, $role) = @_;
    my $session = $node->background_psql('postgres', on_error_stop => 0, as_role($role // 'worker'));
    $session->{pid} = $session->query_safe('SELECT pg_backend_pid()');
    $session->query_safe("BEGIN; $statements");
    return $session;
}

sub acquisition { return "SELECT ckpt.lease_acquire('$_[0]', 'successor', $_[1]) > 0" }

sub is_ended {
    my ($what, $holder, $statement, $role) = @_;
    is(sql($node, $statement, as_role($role // 'worker')), 't', $what);
    wait_until($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = $holder->{pid}");
    $holder->{run}->kill_kill;
    return;
}

sub is_spared {
    my ($what, $holder, $key, $arguments, $role) = @_;
    is(state_of($node, acquisition($key, "$arguments, timeout => '400 ms'"), as_role($role // 'worker')),
        'KP006', $what);
    is(sql($node, "SELECT count(*) FROM pg_stat_activity WHERE pid = $holder->{pid}"),
        1, 'which is still there');
    return;
}

my $idle = holder("SELECT ckpt.cursor_advance('outside', 0, 1, 1); INSERT INTO sink VALUES (1)");
is_spared('not one that has had less than ttl', $idle, 'outside', "'1 hour'");
is_spared("not without pg_terminate_backend's rights", $idle, 'outside', "'1 ms'", 'stranger');
is(
    state_of($node, "SET lock_timeout = '500 ms'; " . acquisition('outside', "'1 ms'"), as_role('stranger')),
    '55P03',
    'and lock_timeout still ends that wait'
);
is_ended('one that idles on a key with no lease, once it has had ttl',
    $idle, acquisition('outside', "'1.5 s'"), 'signaller');
is(sql($node, 'SELECT count(*) FROM sink'), 0, 'whose rows are rolled back');

my $token = sql($node, "SELECT ckpt.lease_acquire('leased', 'successor', '1 hour')");
my $live  = holder("SELECT ckpt.fence_check('leased', $token)");
is_spared('not one whose lease is live, even under the same name', $live, 'leased', "'1 ms'");
my $queued = session($node);
start_query($queued, "SELECT ckpt.fence_check('leased', $token)");
wait_until_blocked($node, $queued);
is_ended('but with force, also from behind another in the queue',
    $live, acquisition('leased', "'1 ms', force => true"));
finish_query($queued);

sql($node, "SELECT ckpt.item_claim('files', 'a')");
is_ended(
    'one that shares the key by a claim',
    holder("SELECT ckpt.item_claim('files', 'b')"),
    acquisition('files', "'50 ms'")
);
is_ended(
    'one that wrote in a savepoint',
    holder("SAVEPOINT s; SELECT ckpt.fence_check('nested', 1); RELEASE s"),
    acquisition('nested', "'1 ms'")
);

my $copying = holder("SELECT ckpt.fence_check('copy', 1)");
start_query($copying, 'COPY sink FROM STDIN');
wait_until($node, "SELECT count(*) = 1 FROM pg_stat_progress_copy");
is_ended('one that froze inside COPY', $copying, acquisition('copy', "'1 ms'"));

my $busy = holder("SELECT ckpt.fence_check('busy', 1)");
start_query($busy, 'SELECT pg_sleep(600)');
wait_until($node, "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $busy->{pid}");
is_spared('not a statement that is at work', $busy, 'busy', "'1 ms'");
cancel_when_waiting($node, $busy, 'PgSleep');
finish_query($busy);

my $superuser = holder("SELECT ckpt.fence_check('super', 1)", 'postgres');
is_spared("not a superuser's, for one who is none", $superuser, 'super', "'1 ms'", 'signaller');

my $prepared = holder("SELECT ckpt.fence_check('prepared', 1); PREPARE TRANSACTION 'p'");
is_spared('not the connection that prepared a transaction', $prepared, 'prepared', "'1 ms'");

$_->quit for $queued, $busy, $superuser, $prepared;
done_testing();
