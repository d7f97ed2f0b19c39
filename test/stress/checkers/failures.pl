# A write that runs out of disk, memory or time half way leaves nothing behind, even if its transaction commits.
use strict;
use warnings;

use Ckpt::Limits qw(:all);
use Ckpt::Test   qw(:all);
use List::Util   qw(sum);
use Test::More;

# WAL segments stay under the cap on file sizes, as a server that cannot write WAL stops altogether.
my $FULL_AT = 1 << 20;

my $node = node_with_samples(extra => ['--wal-segsize=1']);
sql($node, <<~'SQL');
    CREATE TABLE inputs AS
    SELECT to_jsonb(encode(bytes, 'base64')) AS text, sample_set(8000) AS set,
           sample_batch((SELECT jsonb_agg(sample_entry(14, n, encode(substr(bytes, n, 1000), 'base64')))
                         FROM generate_series(1, 3000) AS n))
               || '{"expected_predecessor": {"checkpoint_id": 0, "fencing_token": 0}}' AS batch,
           (SELECT jsonb_agg(jsonb_build_object('key', md5(n::text), 'owner', 'o', 'schema_version', 1, 'data', n))
            FROM generate_series(1, 12000) AS n) AS puts,
           jsonb_set(sample('cut'), '{offsets}', (SELECT jsonb_object_agg(sha512(int4send(n))::text, '{"0": 1}'::jsonb)
                                                  FROM generate_series(1, 20000) AS n)) AS cut
    FROM noise(2000000) AS bytes;
    SQL

my @writes = (
    q{SELECT count(*) FROM inputs, ckpt.batch_commit(batch, timeout => '1 h')},
    q{SELECT ckpt.bookmark_put_returning('k', 'o', 1, text, 5) FROM inputs},
    q{DO $$ DECLARE puts jsonb := (SELECT puts FROM inputs); BEGIN CALL ckpt.bookmark_put_batch(puts); END $$},
    q{SELECT seq FROM inputs, ckpt.chain_append('k', text, NULL, 5)},
    q{SELECT ckpt.set_register('k', set) FROM inputs},
    q{SELECT ckpt.cut_put('k', cut) FROM inputs},
    q{SELECT ckpt.manifest_put('k', 'm', text, NULL, 5) FROM inputs},
    q{SELECT ckpt.watermark_advance('k', NULL, text, 5, '1 h') FROM inputs},
    q{SELECT ckpt.cursor_advance_batch(array_agg(md5(n::text)), array_agg(0.0), array_agg(1.0), array_agg(5.0), '1 h') FROM generate_series(1, 20000) AS n},
    q{SELECT count(ckpt.item_claim('k', sha512(int4send(n))::text, timeout => '1 h')) FROM generate_series(1, 12000) AS n},
    q{DO $$ BEGIN FOR n IN 1 .. 3000 LOOP PERFORM ckpt.source_check(n::text, repeat('s', 500)); CALL ckpt.key_drop(n::text); END LOOP; END $$},
    q{SELECT count(ckpt.lease_acquire(md5(n::text), 'holder', '1 h', timeout => '1 h')) FROM generate_series(1, 12000) AS n},
);

# Each way to fail: its error, how to run a write under it at a level, and the levels from the harshest on.
my %failures = (
    disk   => [ qr/File too large/,    sub { run_capped(\&cap_file_size, @_) }, $FULL_AT ],
    memory => [ qr/out of memory/,     sub { run_capped(\&cap_memory,    @_) }, map { 2**$_ } 0 .. 5 ],
    time   => [ qr/statement timeout/, \&run_timed, map { 3**$_ } 1 .. 5 ],
);

sub run_capped {
    my ($cap, $session, $write, $level) = @_;
    $cap->($session, $level);
    start_query($session, $write);
    my @result = finish_query($session);
    $cap->($session, undef);
    return @result;
}

# The timeout ends in the same message, or it could hit the test's next statement.
sub run_timed {
    my ($session, $write, $ms) = @_;
    start_query($session, "SET LOCAL statement_timeout = $ms \\; $write \\; SET LOCAL statement_timeout = 0");
    return finish_query($session);
}

my %failed;
for my $write (@writes) {
    sql($node, 'DROP EXTENSION ckpt; CREATE EXTENSION ckpt');
    for my $way (sort keys %failures) {
        my ($expected, $run, @levels) = @{ $failures{$way} };
        my $session = session($node);
        my $before  = leftovers($session);
        for my $level (@levels) {
            $session->query_safe('BEGIN; SAVEPOINT attempt');
            my ($state, undef, $error) = $run->($session, $write, $level);
            if ($state eq '00000') {
                isnt($way, 'disk', "$write: succeeds with enough $way");
                $session->query_safe('ROLLBACK');
                last;
            }
            $failed{$way}++;
            like($error, $expected, "$write: fails for lack of $way");
            $session->query_safe('ROLLBACK TO attempt');
            is(leftovers($session), $before, 'nothing is left in the transaction');
            $session->query_safe('COMMIT');
        }
        is(session_state($session, "BEGIN \\; $write \\; ROLLBACK"),
            '00000', 'the same connection can then do it');
        is(leftovers($session), $before, 'nothing was committed');
        $session->quit;
    }
}
cmp_ok($failed{$_}, '>=', scalar @writes, "the writes did run out of $_") for sort keys %failures;
diag sprintf '%d writes failed half way (%s)', sum(values %failed), join ', ',
  map { "$_ $failed{$_}" } sort keys %failed;

# A migration step is the one place where ckpt changes the user. This one changes a setting too, and then fails.
sql($node, <<~'SQL');
    CREATE ROLE author;
    CREATE FUNCTION step(doc jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
    BEGIN
        PERFORM set_config('work_mem', '77MB', false), set_config('search_path', 'elsewhere', false);
        ASSERT current_user = 'author';
        PERFORM CASE doc #>> '{}' WHEN 'sleep' THEN pg_sleep(600)::text WHEN 'grow' THEN repeat(doc::text, 100000000) END;
        RETURN doc::integer::text;
    END $$;
    ALTER FUNCTION step OWNER TO author;
    CALL ckpt.migration_register('o', 1, 'step(jsonb)');
    SQL
my $session = session($node);
my $before  = leftovers($session);
cap_memory($session, 100);
for ([ '1', qr/00000/ ], [ 'true', qr/KP005/ ], [ '"grow"', qr/KP005|53200/ ], [ '"sleep"', qr/57014/ ]) {
    my ($data, $expected) = @$_;
    start_query($session, "SELECT ckpt.bookmark_resolve(ckpt.bookmark_wrap('o', 1, '$data'), 'o', 2)");
    cancel_when_waiting($node, $session, 'PgSleep') if $data eq '"sleep"';
    like(scalar finish_query($session), $expected, "a step on $data");
    is(leftovers($session), $before, 'the user and the settings are as they were');
}
$session->quit;
done_testing();
