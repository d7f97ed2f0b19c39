# A timeout while the key, or the place in its queue, changes hands. No verdict depends on how long a step took.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;
use Time::HiRes qw(clock_gettime sleep CLOCK_MONOTONIC);

# No deadlock check wakes a waiter, so one that is stopped in its wait holds nothing that others need.
my $node = new_node('main', conf => 'deadlock_timeout = 1h');
my ($holder, $first, $second, $caller) = map { session($node) } 1 .. 4;
my $check = q{SELECT ckpt.fence_check('k', 7)};

# A scene returns false if the timeout ran out before all was arranged. It is then played with a longer one.
sub play {
    my ($scene) = @_;
    for my $ms (map { 500 * 2**$_ } 0 .. 7) {
        $holder->query_safe("BEGIN; $check");
        return if $scene->($ms);
    }
    die "no timeout was long enough\n";
}

sub line_up {
    my @waiters = @_;
    for my $waiter (@waiters) {
        start_query($waiter, $check);
        wait_until_blocked($node, $waiter);
    }
    return;
}

# The name tells this call from earlier ones in pg_stat_activity.
sub start_call {
    my ($ms) = @_;
    $caller->{call} = 'call_' . ++$caller->{calls};
    return start_query($caller, "SELECT ckpt.commit_outcome('k', 1, '$ms ms') AS $caller->{call}");
}

# Waits until the call sleeps on that kind of lock, or has ended. Returns whether it still sleeps there.
sub call_waits_on {
    my ($lock) = @_;
    my $call = "FROM pg_stat_activity WHERE pid = $caller->{pid} AND query ~ '$caller->{call}\\M'";
    wait_until($node, "SELECT wait_event = '$lock' OR state = 'idle' $call");
    return sql($node, "SELECT wait_event = '$lock' $call") eq 't';
}

sub key_changes_hands {
    my ($ms) = @_;
    $first->query_safe('BEGIN');
    line_up($first, $second);
    start_call($ms);
    call_waits_on('advisory');
    $holder->query_safe('COMMIT');
    finish_query($first);
    my $in_time = call_waits_on('advisory');
    my (undef, undef, $error) = finish_query($caller);
    $first->query_safe('COMMIT');
    finish_query($second);
    like($error, qr/backend $first->{pid}\b/, 'the present holder is named, not an earlier one or a waiter')
      if $in_time;
    return $in_time;
}

# lock_timeout is the witness: it bounds each wait anew, and is just under the timeout. It would end a second
# wait that had the whole timeout again, but not one that has only the rest.
sub queue_then_writer {
    my ($ms) = @_;
    my $margin_ms = 50;
    line_up($first);
    $caller->query_safe('SET lock_timeout = ' . ($ms - $margin_ms));
    start_call($ms);
    call_waits_on('advisory');
    sleep 2 * $margin_ms / 1000;
    cancel_when_waiting($node, $first, 'transactionid');
    finish_query($first);
    my $in_time = call_waits_on('transactionid');
    my $state   = finish_query($caller);
    $caller->query_safe('RESET lock_timeout');
    $holder->query_safe('COMMIT');
    is($state, 'KP006', 'the wait in the queue and the wait for the writer share one timeout') if $in_time;
    return $in_time;
}

# The caller is stopped in its wait, and wakes to find both its lock granted and its timer run out.
sub granted_too_late {
    my ($ms, $lock, @ahead) = @_;
    line_up(@ahead);
    my $started = clock_gettime(CLOCK_MONOTONIC);
    start_call($ms);
    my $in_time = call_waits_on($lock);
    kill STOP => $caller->{pid};
    $in_time &&= clock_gettime(CLOCK_MONOTONIC) - $started < $ms / 1000;
    kill CONT => $caller->{pid} if !$in_time;
    $holder->query_safe('COMMIT');
    finish_query($_) for @ahead;
    sleep $ms / 1000;
    kill CONT => $caller->{pid};
    my $state = finish_query($caller);
    return 0 if !$in_time;

    # Success is as right as KP006: the call has what it waited for.
    like($state, qr/\A(?:KP006|00000)\z/, "the $lock lock, granted as the timeout runs out, gives no 55P03");
    is(sql($node, "SELECT count(*) FROM pg_locks WHERE pid = $caller->{pid}"), 0, 'and is not kept');
    return 1;
}

# The same for a takeover, whose timer runs out when the holder has had its ttl. Its role can end no holder.
sub granted_as_it_looks {
    my ($ms) = @_;
    my $started = clock_gettime(CLOCK_MONOTONIC);
    $holder->query_safe("COMMIT; BEGIN; $check");
    line_up($first);
    $caller->query_safe('BEGIN; SET LOCAL ROLE successor');
    start_query($caller, "SELECT ckpt.lease_acquire('k', 'w', '$ms ms')");
    wait_until_blocked($node, $caller);
    kill STOP => $caller->{pid};
    my $in_time = clock_gettime(CLOCK_MONOTONIC) - $started < $ms / 1000;
    kill CONT => $caller->{pid} if !$in_time;
    $holder->query_safe('COMMIT');
    finish_query($first) if $in_time;
    sleep $ms / 1000;
    kill CONT => $caller->{pid};
    my $state = finish_query($caller);
    my $kept =
      sql($node, "SELECT count(*) FROM pg_locks WHERE pid = $caller->{pid} AND locktype = 'advisory'");
    $caller->query_safe('ROLLBACK');
    finish_query($first) if !$in_time;
    is("$state $kept", '00000 0', 'a takeover that gets its turn as it stops to look leaves the queue')
      if $in_time;
    return $in_time;
}

sql($node, "CREATE ROLE successor; CALL ckpt.grant_access('successor', 'write')");
play(\&granted_as_it_looks);
play(\&key_changes_hands);
play(\&queue_then_writer);
play(sub { granted_too_late(@_, 'transactionid') });
play(sub { granted_too_late(@_, 'advisory', $first) });

# Both limits end at about the same moment, but the call's own began first.
sub ties_with_lock_timeout {
    my ($what) = @_;
    return is(state_of($node, q{SET lock_timeout = 20; SELECT ckpt.commit_outcome('k', 1, '20 ms')}),
        'KP006', "an equal lock_timeout, in the wait for $what");
}

$holder->query_safe("BEGIN; $check");
ties_with_lock_timeout('the writer');
line_up($first);
ties_with_lock_timeout('the queue');
$holder->query_safe('COMMIT');
finish_query($first);
$holder->query_safe('BEGIN; LOCK ckpt.key_data');
ties_with_lock_timeout('a table');
$holder->query_safe('COMMIT');

$_->quit for $holder, $first, $second, $caller;
done_testing();
