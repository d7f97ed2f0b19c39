# Fences, tokens and batches across prepared transactions, restarts and crashes.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

# With a sleepy WAL writer, a crash loses all that no commit has written out.
my $node = new_node('main', conf => "wal_writer_delay = 10s\nautovacuum = off\nbgwriter_lru_maxpages = 0");
sql($node,
    "\\i test/lib/batches.sql\nCREATE TABLE sink (checkpoint_id numeric, participant_id numeric, payload bytea)"
);

sub acquire {
    my ($key) = @_;
    return "SELECT ckpt.lease_acquire($key, 'ann', '1 hour')";
}

subtest 'a prepared write holds its key through a crash' => sub {
    my $token = sql($node, acquire(q{key_of('s')}));
    my $publish =
      "INSERT INTO sink SELECT * FROM ckpt.batch_commit(batch_of('s', $token, 0, 0, '1/1=a 1/2=b'))";
    sql($node, "BEGIN; SAVEPOINT s; $publish; RELEASE s; PREPARE TRANSACTION 'publish'");
    crash($node);

    like(
        error_of($node, q{SELECT ckpt.commit_outcome(key_of('s'), 1, '20 ms')}),
        qr/\AKP006: .*publish/s,
        'its outcome is still open'
    );
    is(state_of($node, "SELECT ckpt.lease_renew(key_of('s'), $token, '1 hour')"),
        'KP009', 'a renewal does not wait, and learns that the lease has ended');

    my $successor = session($node);
    start_query($successor, acquire(q{key_of('s')}));
    wait_until_blocked($node, $successor);
    sql($node, q{COMMIT PREPARED 'publish'});
    is(scalar finish_query($successor),         '00000', 'a takeover waits for it');
    is(sql($node, 'SELECT count(*) FROM sink'), 2,       'each entry landed once');
    is(state_of($node, $publish),               'KP001', 'the old token is fenced');
    $successor->quit;
};

for my $ending (qw(COMMIT ROLLBACK)) {
    subtest "a prepared takeover and abort, a restart, and $ending PREPARED" => sub {
        my $key = "key_of('$ending')";
        sql($node, "SELECT ckpt.fence_check($key, 7)");
        sql($node, <<~"SQL");
            BEGIN;
            SELECT ckpt.batch_abort(abort_of('$ending', (@{[ acquire($key) ]}), 1));
            PREPARE TRANSACTION 'takeover';
            SQL
        $node->restart;

        my $old = session($node);
        start_query($old, "SELECT ckpt.batch_commit(batch_of('$ending', 7, 0, 0, '1/1'))");
        wait_until_blocked($node, $old);
        sql($node, "$ending PREPARED 'takeover'");
        is_deeply(
            [ scalar finish_query($old), sql($node, "SELECT ckpt.commit_outcome($key, 1)") ],
            $ending eq 'COMMIT' ? [qw(KP001 aborted)] : [qw(00000 committed)],
            'the old committer waits, and is fenced only by a commit'
        );
        $old->quit;
    };
}

subtest 'a token is not issued again after a crash' => sub {
    my $session = session($node);
    sql($node, 'CHECKPOINT');
    my $rolled_back = $session->query_safe('BEGIN; ' . acquire(q{'k'}) . '; ROLLBACK');
    my $open        = $session->query_safe('BEGIN; ' . acquire(q{'k'}));
    crash($node);
    $session->{run}->finish if $session->{run}->kill_kill;

    my $next = sql($node, acquire(q{'k'}));
    cmp_ok($next, '>', $rolled_back, 'that of a transaction that rolled back');
    cmp_ok($next, '>', $open,        'that of a transaction that the crash cut off');
};

subtest 'with synchronous_commit off' => sub {
    my $fence = q{SELECT fence FROM ckpt.key_data WHERE key = 'k'};
    my $token = sql($node, 'SET synchronous_commit = off; ' . acquire(q{'k'}));
    crash($node);
    is(sql($node, $fence), $token, 'an acquisition survives a crash');

    sql($node, <<~"SQL");
        SET synchronous_commit = off;
        SELECT ckpt.batch_abort(abort_of('async', 1, 1));
        SQL
    crash($node);
    is(sql($node, q{SELECT ckpt.commit_outcome(key_of('async'), 1)}), 'aborted', 'so does an abort');

    $token = sql($node, <<~"SQL");
        SET synchronous_commit = off;
        CREATE FUNCTION take() RETURNS numeric SET synchronous_commit = off RETURN (@{[ acquire(q{'k'}) ]});
        SELECT take();
        SQL
    crash($node);
    is(sql($node, $fence),
        $token, 'and an acquisition in a function that restores the setting when it returns');
};

done_testing();
