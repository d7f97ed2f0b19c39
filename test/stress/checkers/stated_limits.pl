# Input past each stated limit, by one byte or by far, is refused under a cap on memory and CPU time.
use strict;
use warnings;

use Ckpt::Limits qw(:all);
use Ckpt::Test   qw(:all);
use List::Util   qw(max min);
use Test::More;

my $MEGABYTES   = 300;
my $CPU_SECONDS = 2;

# On a slow machine the cap on time is this many runs of work that ckpt has no part in, if that is more.
my $YARDSTICK  = 'SELECT md5(letters(100000000))';
my $YARDSTICKS = 4;

my $node = node_with_samples();
sql($node, <<~'SQL');
    CREATE FUNCTION letters(size integer) RETURNS text LANGUAGE sql STABLE
    RETURN repeat(repeat('A', 1000), size / 1000) || repeat('A', size % 1000);

    -- A batch with payloads of these decoded sizes
    CREATE FUNCTION sized_batch(VARIADIC sizes integer[]) RETURNS jsonb LANGUAGE sql STABLE
    RETURN (SELECT sample_batch(jsonb_agg(sample_entry(14, n, letters(size / 3 * 4) || (ARRAY['', 'AA==', 'AAA='])[size % 3 + 1])))
            FROM unnest(sizes) WITH ORDINALITY AS s (size, n));

    CREATE UNLOGGED TABLE inputs (name text, doc jsonb COMPRESSION lz4);
    INSERT INTO inputs VALUES
        ('16 MiB + 1', to_jsonb(letters(16777215))),
        ('100 MB', to_jsonb(letters(100000000))),
        ('13 GB as text', ('[' || repeat('1e131000,', 100000) || '0]')::jsonb),
        ('large set', jsonb_set(sample_set(1), '{controller,artifact,uri}', to_jsonb(letters(16777216)))),
        ('large payload', sized_batch(16777217)),
        ('large batch', sized_batch(16777216, 16777216, 16777216, 16777216, 1)),
        ('4,097 entries', sized_batch(VARIADIC array_fill(1, '{4097}'))),
        ('1,000,000 faults', jsonb_set(sample_set(1), '{stores}', ('[' || repeat('{},', 1000000) || '{}]')::jsonb)),
        ('faults under a long name', jsonb_set(sample('cut'), ARRAY['offsets', letters(10000000)],
                                               (SELECT jsonb_object_agg(n, true) FROM generate_series(1, 2000) AS n)));
    CREATE FUNCTION input(text) RETURNS jsonb LANGUAGE sql STABLE RETURN (SELECT doc FROM inputs WHERE name = $1);
    CALL ckpt.bookmark_put('k', 'o', 1, '"kept"');
    SQL

my $cut_key    = q{'\x000000020001670000000000000001'};
my $cut_header = '\x0000' . '00' x 17;
my @cases      = (
    (map { [ '54000', "SELECT ckpt.fence_check(letters($_), 1)" ] } 2001, 50_000_000),
    (map { [ '54000', "SELECT ckpt.lease_acquire('k', letters($_), '1 s')" ] } 257,           50_000_000),
    (map { [ '54000', "CALL ckpt.bookmark_put('k', letters($_), 1, '1')" ] } 257,             50_000_000),
    (map { [ '54000', "SELECT ckpt.cursor_advance('k', 0, 1, 1, letters($_)::bytea)" ] } 65,  50_000_000),
    (map { [ '22023', "SELECT ckpt.cursor_advance('k', 0, $_, 1)" ] } '18446744073709551616', '1e131000'),
    (
        map {
            (
                [ '54000', "CALL ckpt.bookmark_put('raw', NULL, NULL, input('$_'))" ],
                [ '54000', "CALL ckpt.bookmark_put('k', 'o', 1, input('$_'))" ],
                [ '54000', "SELECT ckpt.chain_append('k', input('$_'))" ],
                [ '54000', "SELECT ckpt.manifest_put('k', 'm', input('$_'))" ]
            )
        } '16 MiB + 1',
        '100 MB',
        '13 GB as text'
    ),
    (
        map {
            (
                [ '54000', "SELECT ckpt.source_check('k', letters($_))" ],
                [ '54000', "CALL ckpt.source_reset('k', letters($_))" ],
                [ '54000', "SELECT ckpt.item_claim('k', letters($_))" ],
                [ '54000', "CALL ckpt.item_forget('k', letters($_))" ],
                [ '54000', "SELECT ckpt.manifest_put('k', letters($_), '1')" ],
                [ '54000', "SELECT ckpt.manifest_put('k', 'm', '1', parent_id => letters($_))" ],
                [ '54000', "SELECT ckpt.manifest_report('k', letters($_), true, now())" ],
                [ '54000', "SELECT ckpt.cursor_advance_batch(ARRAY[letters($_)], '{0}', '{1}', '{1}')" ],
            )
        } 2001,
        50_000_000
    ),
    (map { [ '54000', "SELECT ckpt.item_claim('k', 'i', letters($_)::bytea)" ] } 65, 50_000_000),
    (
        map {
            [
                '54000',
                "SELECT ckpt.cursor_advance_batch(ones::text[], ones, ones, ones) FROM array_fill(1.0, '{$_}') AS ones"
            ]
        } 100_001,
        1_000_000
    ),
    (
        map { [ '22023', "SELECT ckpt.watermark_advance('w', NULL, to_jsonb(array_fill(1, '{$_}')), 1)" ] } 9,
        1_000_000
    ),
    (map { [ '54000', "SELECT ckpt.watermark_advance('w', NULL, input('$_'), 1)" ] } '16 MiB + 1', '100 MB'),
    [ '54000', q{SELECT ckpt.set_register('k', input('large set'))} ],
    (
        map { [ '23514', "SELECT ckpt.batch_commit(input('$_'))" ] } 'large payload',
        'large batch', '4,097 entries'
    ),
    [ '23514', q{SELECT ckpt.set_register('k', input('1,000,000 faults'))} ],
    [ '23514', q{SELECT ckpt.cut_put('k', input('faults under a long name'))} ],
    [ '22P03', "SELECT ckpt.cut_ingest('k', $cut_key, '${cut_header}7fffffff')" ],
    [ '22P03', "SELECT ckpt.cut_ingest('k', $cut_key, '${cut_header}000000010001747fffffff')" ],
    [ '22P03', "SELECT ckpt.cut_ingest('k', $cut_key, '${cut_header}000000007fffffff')" ],
    [ '54000', q{SELECT ckpt.chain_record_decode(letters(16777217)::bytea)} ],
    [ '54000', "SELECT ckpt.cut_decode($cut_key, letters(33554433)::bytea)" ],
    [ '22P03', q{SELECT ckpt.chain_record_decode(repeat('[', 10000000)::bytea)} ],
);

my $session = session($node);
my $before  = leftovers($session);
my $slowest = 0;
cap_memory($session, $MEGABYTES);

sub cpu_seconds_of {
    my ($call, $state) = @_;
    my $start = cpu_seconds($session);
    is(session_state($session, $call), $state, $call);
    return cpu_seconds($session) - $start;
}

for (@cases) {
    my ($state, $call) = @$_;
    my ($used,  $cap)  = (cpu_seconds_of($call, $state), $CPU_SECONDS);

    # Noise only ever adds time, so the best run counts.
    for (1 .. 3) {
        last if $used < $cap;
        $cap  = max($CPU_SECONDS, $YARDSTICKS * cpu_seconds_of($YARDSTICK, '00000'));
        $used = min($used, cpu_seconds_of($call, $state));
    }
    cmp_ok($used, '<', $cap, 'within the cap on time');
    $slowest = max($slowest, $used);
}
is(leftovers($session), $before, 'nothing has changed');
diag sprintf '%d refusals within %d MB; the slowest took %.2f s of CPU', scalar @cases, $MEGABYTES, $slowest;

is(session_state($session, 'SELECT length(letters(400000000))'), '53200', 'the cap on memory is real');
$session->quit;
done_testing();
