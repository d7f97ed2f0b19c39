# horizon is never later than the stamp of a row that can still commit.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', allows_streaming => 1);
sql($node,
    'CREATE TABLE stamped (at timestamptz DEFAULT now()); CREATE ROLE reader; CREATE DATABASE elsewhere');

sub horizon { return sql($node, 'SET ROLE reader; CALL ckpt.horizon()') }

sub passes {
    my ($time) = @_;
    return $node->poll_query_until('postgres', <<~"SQL", 'DO');
        DO \$\$ DECLARE h timestamptz; BEGIN CALL ckpt.horizon(h); ASSERT h > '$time'; END \$\$
        SQL
}

my ($writer, $stranger, $gate) = (session($node), session($node, 'elsewhere'), session($node));
ok(
    passes($stranger->query_safe('BEGIN; SELECT now()')),
    'idle connections and other databases do not hold it back'
);

my $began = $writer->query_safe('BEGIN; SELECT now()');
is(sql($node, "SELECT '${\ horizon()}'::timestamptz <= '$began'"),
    't', 'a transaction does, before it has written');
$writer->query_safe("INSERT INTO stamped DEFAULT VALUES; PREPARE TRANSACTION 'p'");
is(horizon(), '-infinity', 'beside a prepared transaction it cannot know');
sql($node, "COMMIT PREPARED 'p'");
ok(passes($began), 'and then it moves on');

$gate->query_safe('SELECT pg_advisory_lock(1)');
start_query($writer,
    'BEGIN \; SELECT pg_sleep(0.05) \; COMMIT \; SELECT pg_advisory_xact_lock(1) \; INSERT INTO stamped DEFAULT VALUES'
);
wait_until_blocked($node, $writer);
my $during = horizon();
$gate->query_safe('SELECT pg_advisory_unlock(1)');
finish_query($writer);
is(sql($node, "SELECT max(at) >= '$during' FROM stamped"),
    't', 'a later transaction of one message has the time of that message');

$writer->query_safe('SET track_activities = off; SELECT 1');
is(horizon(), '-infinity', 'nor can it know of a connection that is not tracked');
$_->quit for $writer, $stranger, $gate;

is(state_of($node, 'BEGIN ISOLATION LEVEL REPEATABLE READ; CALL ckpt.horizon()'),
    '0A000', 'an old snapshot is refused');
is(state_of(new_standby($node), 'CALL ckpt.horizon()'), '25006', 'and so is a standby');

done_testing();
