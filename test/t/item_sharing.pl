# Claims that share a key: in prepared transactions, against timeouts, and as a stream that others must get past.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use IPC::Run   ();
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node();

subtest 'a prepared claim holds its item and its share through a crash' => sub {
    sql($node, <<~'SQL');
        SELECT ckpt.item_claim('k', 'first');
        BEGIN; SAVEPOINT s; SELECT ckpt.item_claim('k', 'x'); RELEASE s; PREPARE TRANSACTION 'load';
        SQL
    for my $when ('at first', 'after the crash') {
        is(sql($node, "SELECT ckpt.item_claim('k', '$when')"), 't', "$when: another item does not wait");
        like(error_of($node, $_), qr/\AKP006: .*prepared transaction 'load' held key "k"/, "$when: $_")
          for q{SELECT ckpt.item_claim('k', 'x', timeout => '20 ms')},
          q{CALL ckpt.key_pause('k', '20 ms')},
          q{SELECT ckpt.lease_acquire('k', 'ann', '1 hour', true, '20 ms')},
          q{SELECT ckpt.watermark_advance('k', NULL, '1', 7, '20 ms')},
          q{SELECT ckpt.cursor_advance_batch('{j,k}', '{0,0}', '{1,1}', '{7,7}', '20 ms')};
        crash($node) if $when eq 'at first';
    }

    my ($retry, $admin) = (session($node), session($node));
    start_query($retry, q{SELECT ckpt.item_claim('k', 'x')});
    wait_until_blocked($node, $retry);
    start_query($admin, q{CALL ckpt.key_pause('k')});
    wait_until_blocked($node, $admin);
    sql($node, q{COMMIT PREPARED 'load'});
    is_deeply([ (finish_query($retry))[ 0, 1 ] ], [ '00000', 'f' ], 'the second claim finds it recorded');
    is(scalar finish_query($admin), '00000', 'the pause goes through');
    $_->quit for $retry, $admin;
};

subtest 'a prepared pause holds claims off' => sub {
    sql($node,
        q{SELECT ckpt.item_claim('p', 'a'); BEGIN; CALL ckpt.key_pause('p'); PREPARE TRANSACTION 'pause'});
    like(
        error_of($node, q{SELECT ckpt.item_claim('p', 'b', timeout => '20 ms')}),
        qr/\AKP006: .*'pause'/,
        'a claim waits'
    );
    sql($node, q{COMMIT PREPARED 'pause'});
    is(state_of($node, q{SELECT ckpt.item_claim('p', 'b')}), 'KP008', 'and is then refused');
};

subtest 'a wait that times out leaves no lock behind' => sub {
    my ($loader, $admin) = (session($node), session($node));
    $loader->query_safe(q{SELECT ckpt.item_claim('t', 'a'); BEGIN; SELECT ckpt.item_claim('t', 'b')});
    $admin->query_safe('BEGIN; SAVEPOINT s');
    start_query($admin, q{CALL ckpt.key_pause('t', '20 ms')});
    like((finish_query($admin))[2], qr/while backend $loader->{pid} held key "t"/, 'it names the backend');
    $admin->query_safe('ROLLBACK TO s');
    is(sql($node, q{SELECT ckpt.item_claim('t', 'c')}), 't', 'claims go on');
    $_->quit for $loader, $admin;
};

subtest 'a claim behind a waiting pause' => sub {
    my ($loader, $other, $admin) = map { session($node) } 1 .. 3;
    sql($node, q{SELECT ckpt.item_claim('q', 'a')});
    $_->query_safe(q{SET deadlock_timeout = '50 ms'}) for $loader, $other, $admin;
    $loader->query_safe(q{BEGIN; SELECT ckpt.item_claim('q', 'b')});
    $other->query_safe('BEGIN; SELECT pg_advisory_xact_lock(2)');
    start_query($admin, q{CALL ckpt.key_pause('q')});
    wait_until_blocked($node, $admin);
    like(
        error_of($node, q{SELECT ckpt.item_claim('q', 'c', timeout => '20 ms')}),
        qr/\AKP006: .*backend $loader->{pid} held/,
        'its timeout names the open claim'
    );

    # The three wait in a circle, which the server ends by letting the claim go first.
    start_query($other, q{SELECT ckpt.item_claim('q', 'c')});
    wait_until_blocked($node, $other);
    start_query($loader, 'SELECT pg_advisory_xact_lock(2)');
    is(scalar finish_query($other), '00000', 'it goes ahead when the open claim needs its transaction');
    $other->query_safe('COMMIT');
    finish_query($loader);
    $loader->query_safe('COMMIT');
    is(scalar finish_query($admin), '00000', 'the pause follows');
    $_->quit for $loader, $other, $admin;
};

subtest 'a share outlives the cursor that took it' => sub {
    my $loader = session($node);
    sql($node, q{SELECT ckpt.item_claim('c', 'a')});
    $loader->query_safe(
        q{BEGIN; DECLARE c CURSOR FOR SELECT ckpt.item_claim('c', unnest('{b,""}'::text[])); FETCH c; SAVEPOINT s}
    );
    is(session_state($loader, 'FETCH c'), '22023', 'the next fetch fails');
    $loader->query_safe('ROLLBACK TO s');
    is(state_of($node, q{CALL ckpt.key_pause('c', '20 ms')}),
        'KP006', 'a pause still waits for the first claim');
    $loader->quit;
};

# A claimer stops at the turnstile with its share in hand, so the test can line everybody up and then let go.
sql($node, <<~'SQL');
    CREATE TABLE sink (key text);
    CREATE PROCEDURE claim(key text) LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO sink SELECT key WHERE ckpt.item_claim(key, gen_random_uuid()::text);
        PERFORM pg_advisory_xact_lock_shared(1);
    END $$;
    SQL
my ($turnstile, $admin) = (session($node), session($node));
my $script   = PostgreSQL::Test::Utils::tempdir() . '/claimer.sql';
my $claimers = 8;

for my $case (
    [ 'pause', q{CALL ckpt.key_pause('pause')},                        qr/ERROR: .*is paused/ ],
    [ 'drop',  q{CALL ckpt.key_drop('drop')},                          qr/ERROR: .*was dropped/ ],
    [ 'lease', q{SELECT ckpt.lease_acquire('lease', 'ann', '1 hour')}, qr/ERROR: .*fenced/ ]
  )
{
    my ($key, $statement, $refusal) = @$case;
    my $written = "SELECT count(*) FROM sink WHERE key = '$key'";
    unlink $script;
    append_to_file($script, "CALL claim('$key');\n");

    my @command =
      ('pgbench', '-n', '-c', $claimers, '-t', 100_000_000, '-f', $script, $node->connstr('postgres'));
    my $pgbench = IPC::Run::start(\@command, '>&', \my $output);
    wait_until($node, "SELECT ($written) > 0");
    $turnstile->query_safe('SELECT pg_advisory_lock(1)');
    wait_until($node, "SELECT count(*) = $claimers FROM pg_locks WHERE NOT granted AND objsubid = 1");
    my $before = sql($node, $written);

    start_query($admin, $statement);
    wait_until_blocked($node, $admin);
    $turnstile->query_safe('SELECT pg_advisory_unlock(1)');
    is(scalar finish_query($admin), '00000', "$key: it gets past a stream of claims");

    $pgbench->finish;
    is(sql($node, $written) - $before,      $claimers, "$key: each open claim commits, and no later one");
    is(scalar(() = $output =~ /$refusal/g), $claimers, "$key: each claimer is then refused") or diag $output;
}

$_->quit for $turnstile, $admin;
done_testing();
