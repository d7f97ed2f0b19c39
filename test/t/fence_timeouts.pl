# A timeout bounds a call's waits, names what it waited for, and changes nothing.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node();
sql($node, '\i test/lib/batches.sql');
my ($holder, $caller, $queued) = map { session($node) } 1 .. 3;

# Each call, with a place for its timeout, and the key that it needs.
my @calls = (
    [ q{ckpt.lease_acquire('k', 'ann', '1 hour', timeout => '%s')},         q{'k'} ],
    [ q{ckpt.cursor_advance('k', 0, 1, 7, timeout => '%s')},                q{'k'} ],
    [ q{ckpt.commit_outcome('k', 1, timeout => '%s')},                      q{'k'} ],
    [ q{ckpt.batch_commit(batch_of('s', 7, 0, 0, '1/1'), timeout => '%s')}, q{key_of('s')} ],
    [ q{ckpt.batch_abort(abort_of('s', 7, 1), timeout => '%s')},            q{key_of('s')} ],
);
my $hold_both = q{BEGIN; SELECT ckpt.fence_check('k', 7), ckpt.fence_check(key_of('s'), 7)};
my $check     = q{SELECT ckpt.fence_check('k', 7)};
my $advance   = "SELECT $calls[1][0]";

sub all_time_out {
    my ($blocker, $situation) = @_;
    for (@calls) {
        my ($call, $key) = ($_->[0], sql($node, "SELECT $_->[1]"));
        my ($name) = $call =~ /ckpt[.](\w+)/;
        like(
            error_of($node, sprintf "SELECT $call", '20 ms'),
            qr/\AKP006: .*$blocker.*"\Q$key\E"/s,
            "$name names the key and $situation"
        );
    }
    return;
}

$holder->query_safe($hold_both);
all_time_out(qr/\b$holder->{pid}\b/, 'the backend that is creating it');
$holder->query_safe("COMMIT; $hold_both");
all_time_out(qr/\b$holder->{pid}\b/, 'the backend that holds it');
$holder->query_safe(q{PREPARE TRANSACTION 'stuck loader'});
all_time_out(qr/stuck loader/, 'the prepared transaction');
sql($node, q{ROLLBACK PREPARED 'stuck loader'});

is(
    sql(
        $node,
        'SELECT count(holder), count(checkpoint_id), (SELECT count(*) FROM ckpt.aborts) FROM ckpt.status'
    ),
    '0|0|0',
    'the calls that timed out changed nothing'
);

$holder->query_safe(q{BEGIN; SAVEPOINT s; SELECT ckpt.fence_check('k', 7); RELEASE s});
like(
    error_of($node, sprintf $advance, '20 ms'),
    qr/\AKP006: .*\b$holder->{pid}\b/s,
    'a holder in a savepoint is named'
);
is(state_of($node, sprintf $advance, '1 microsecond'), 'KP006', 'the shortest timeout is not taken for none');

start_query($queued, $check);
wait_until_blocked($node, $queued);
like(
    error_of($node, sprintf $advance, '20 ms'),
    qr/\AKP006: .*\b$holder->{pid}\b/s,
    'behind another waiter, the holder is the one named'
);

my $waited = sql($node, <<~'SQL');
    \i test/lib/helpers.sql
    SELECT state_of($$SELECT ckpt.commit_outcome('k', 1, '150 ms')$$), clock_timestamp() - now() >= '150 ms'
    SQL
like($waited, qr/^KP006\|t\z/m, 'a call does not give up early');

# The server's own limits keep their own SQLSTATEs.
is(state_of($node, sprintf "SET lock_timeout = 20; $advance", '1 hour'), '55P03', 'a shorter lock_timeout');
is(state_of($node, sprintf "SET statement_timeout = 20; $advance", '1 hour'),
    '57014', 'a shorter statement_timeout');
is(state_of($node, sprintf "SET lock_timeout = '1h'; $advance", '20 ms'), 'KP006', 'a longer lock_timeout');
start_query($caller, sprintf $advance, '1 hour');
wait_until_blocked($node, $caller);
sql($node, "SELECT pg_cancel_backend($caller->{pid})");
is(scalar finish_query($caller), '57014', 'a cancel stays a cancel');

$caller->query_safe(q{BEGIN; SET LOCAL lock_timeout = '1h'; SAVEPOINT s});
is(session_state($caller, sprintf $advance, '20 ms'), 'KP006', 'a timeout in a savepoint');
$caller->query_safe('ROLLBACK TO s');
is(
    sql(
        $node,
        "SELECT count(*) FROM pg_locks WHERE pid = $caller->{pid} AND locktype IN ('advisory', 'tuple')"
    ),
    0,
    'gives up its place in the queue'
);

start_query($caller, sprintf $advance, '1 hour');
wait_until_blocked($node, $caller);
$holder->query_safe('COMMIT');
is(scalar finish_query($queued),             '00000', 'the waiter that had no timeout goes on');
is(scalar finish_query($caller),             '00000', 'so does a retry whose wait ends in time');
is($caller->query_safe('SHOW lock_timeout'), '1h',    'and the caller keeps its lock_timeout');
$caller->query_safe('COMMIT');

is(
    state_of(
        $node, q{BEGIN; SELECT ckpt.cursor_advance('k', 1, 2, 7, timeout => '300 ms'), pg_sleep(0.4); COMMIT}
    ),
    '00000',
    'a timeout ends with its call'
);

$holder->query_safe(q{BEGIN; LOCK ckpt.key_data});
is(session_state($caller, sprintf $advance, '20 ms'),
    'KP006', 'it also bounds the wait for a table lock, as of VACUUM FULL');
$holder->query_safe('COMMIT');

for my $lockers ([$holder], [ $holder, $queued ]) {
    my $who = join '|', map { $_->{pid} } @$lockers;
    $_->query_safe(q{BEGIN; SELECT FROM ckpt.key_data FOR SHARE}) for @$lockers;
    start_query($caller, q{SELECT ckpt.cursor_advance('k', 2, 3, 7, timeout => '20 ms')});
    my ($state, undef, $error) = finish_query($caller);
    is($state, 'KP006', 'it bounds the wait for a row that ' . @$lockers . ' others have locked');
    like($error, qr/backend (?:$who) held key "k"/, 'and names one of them');
    $_->query_safe('COMMIT') for @$lockers;
}

$holder->query_safe(q{BEGIN; SELECT FROM ckpt.key_data FOR UPDATE});
start_query($caller, q{SELECT ckpt.cursor_advance('k', 2, 3, 7, timeout => '1 hour')});
wait_until_blocked($node, $caller);
$holder->query_safe('COMMIT');
is(scalar finish_query($caller), '00000', 'a row lock that ends in time is no error');

sql($node, <<'SQL');
CREATE TABLE audit (key text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (NEW.key); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER UPDATE ON ckpt.key_data FOR EACH ROW EXECUTE FUNCTION audit();
SQL
$holder->query_safe('BEGIN; LOCK audit');
is(session_state($caller, q{SELECT ckpt.cursor_advance('k', 3, 4, 7, timeout => '20 ms')}),
    'KP006', 'it bounds the waits of a trigger');
$holder->query_safe('COMMIT');
is($caller->query_safe('SHOW lock_timeout'), '0', 'and lock_timeout is as it was');

sql($node, <<'SQL');
CREATE OR REPLACE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN SET LOCAL lock_timeout = '5s'; RETURN NULL; END $$;
SQL
$caller->query_safe(q{SELECT ckpt.cursor_advance('k', 3, 4, 7, timeout => '1 hour')});
is($caller->query_safe('SHOW lock_timeout'), '0', 'also after a trigger that sets it');

my $toast = sql($node, "SELECT reltoastrelid::regclass FROM pg_class WHERE oid = 'ckpt.key_data'::regclass");
sql($node, "CREATE ROLE worker; CALL ckpt.grant_access('worker', 'write')");
$caller->query_safe('SET ROLE worker');
for my $table ('ckpt.grant_data', $toast) {
    $holder->query_safe("BEGIN; REINDEX TABLE $table");
    is(session_state($caller, q{SELECT ckpt.cursor_advance('k', 4, 5, 7, timeout => '20 ms')}),
        'KP006', "it bounds the wait for a REINDEX of $table");
    $holder->query_safe('COMMIT');
}

$_->quit for $holder, $caller, $queued;
done_testing();
