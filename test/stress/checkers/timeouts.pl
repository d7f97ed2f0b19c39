# statement_timeout stops each long call part of the way through. A call that ignored it would raise the same error
# at its end, so this compares the CPU time of a stopped call with that of a whole one.
use strict;
use warnings;
use feature qw(state);

use Ckpt::Limits qw(node_with_samples);
use Ckpt::Test   qw(:all);
use List::Util   qw(max min);
use PostgreSQL::Test::Utils;
use Test::More;

# A call may overrun by this share of its whole time, as PostgreSQL's own steps, such as building a jsonb value,
# cannot be stopped. A fixed time would let a short call pass that runs to its end.
my $SLACK = 0.4;

# Even CPU time varies on a shared machine. A call that ignores its timeout does so in every attempt.
my $ATTEMPTS = 5;

# Nor can compressing a value be stopped, and pglz takes longer over it than ckpt does over its own work.
my $node = node_with_samples();
sql($node, 'ALTER DATABASE postgres SET default_toast_compression = lz4');
sql($node, <<~'SQL');
    CREATE FUNCTION list(item text, size integer) RETURNS jsonb LANGUAGE sql
    RETURN ('[' || repeat(item || ',', size - 1) || item || ']')::jsonb;

    CREATE UNLOGGED TABLE inputs (name text, doc jsonb COMPRESSION lz4, bytes bytea COMPRESSION lz4);
    INSERT INTO inputs VALUES
        ('voters', jsonb_set(sample('controller_manifest'), '{voterIds}', (SELECT jsonb_agg(n) FROM generate_series(1, 2000000) AS n))),
        ('set', sample_set(10000)),
        ('tokens', list('{"fencing_token": 1}', 400000)),
        ('batch', jsonb_set(sample('commit_batch'), '{entries,0,payload}', to_jsonb(repeat(repeat('Q U J D ', 1000), 8000)))),
        ('legal batch', sample_batch((SELECT jsonb_agg(sample_entry(14, n, repeat('QUJD', 5000))) FROM generate_series(1, 4096) AS n))
                        || '{"expected_predecessor": {"checkpoint_id": 0, "fencing_token": 0}}'),
        ('cut', jsonb_set(sample('cut'), '{offsets,orders}', (SELECT jsonb_object_agg(n, n) FROM generate_series(1, 500000) AS n))),
        ('puts', (SELECT jsonb_agg(jsonb_build_object('key', 'new/' || n, 'owner', 'o', 'schema_version', 1, 'data', n))
                  FROM generate_series(1, 25000) AS n));
    INSERT INTO inputs (name, bytes) SELECT 'cut record', record_value FROM inputs, ckpt.cut_encode(doc) WHERE name = 'cut';
    INSERT INTO inputs (name, bytes) VALUES ('chain record', ('{"version": 1, "x": [' || repeat('1,', 50000) || '1]}')::bytea),
                                            ('body', repeat(repeat('x', 1000), 200000)::bytea);
    -- Fetching a large input cannot be stopped, and on a fast processor it takes longer than hashing it. So a prepared
    -- call's plan holds its input, while now() keeps the planner from making the call as well.
    CREATE FUNCTION fetch_doc(text) RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN (SELECT doc FROM inputs WHERE name = $1);
    CREATE FUNCTION fetch_bytes(text) RETURNS bytea LANGUAGE sql IMMUTABLE RETURN (SELECT bytes FROM inputs WHERE name = $1);
    CREATE FUNCTION doc(text) RETURNS jsonb LANGUAGE sql STABLE RETURN CASE WHEN isfinite(now()) THEN fetch_doc($1) END;
    CREATE FUNCTION bytes(text) RETURNS bytea LANGUAGE sql STABLE RETURN CASE WHEN isfinite(now()) THEN fetch_bytes($1) END;

    CREATE TABLE moves AS SELECT array_agg('move/' || n) AS keys, array_agg(0.0) AS zeros, array_agg(1.0) AS ones
                          FROM generate_series(1, 25000) AS n;
    SELECT count(ckpt.item_claim('files', n::text)) FROM generate_series(1, 150000) AS n;

    CREATE UNLOGGED TABLE loaded (doc jsonb COMPRESSION lz4);
    INSERT INTO inputs (name, bytes)
    VALUES ('lines', convert_to(repeat(E'{"a": [1]}\n', 300000), 'UTF8')),
           ('one line', convert_to((SELECT json_object_agg(md5(n::text), n) FROM generate_series(1, 400000) AS n)::text, 'UTF8'));

    CREATE FUNCTION step(doc jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN jsonb_build_array(doc);
    CALL ckpt.migration_register('o', 1, 'step(jsonb)');
    SELECT count(ckpt.bookmark_put_returning('old/' || n % 20000, 'o', 1, to_jsonb(n))) FROM generate_series(1, 60000) AS n;
    SELECT count(*) FROM generate_series(1, 6000) AS n, ckpt.chain_append('chain', to_jsonb(n || repeat('x', 20000)));
    SQL

my @calls = (
    q{SELECT ckpt.is_valid('controller_manifest', doc('voters'))},
    q{SELECT ckpt.redact(doc('tokens')) IS NULL},
    q{SELECT ckpt.batch_fingerprint(doc('batch'))},
    q{SELECT ckpt.chain_head(sha256(''), 0, bytes('body'))},
    q{SELECT ckpt.chain_tip(n, 'copy_segment_finished', b) FROM bytes('chain record') AS b, generate_series(1, 150) AS n},
    q{SELECT ckpt.cut_decode('\x000000020001670000000000000001', bytes('cut record')) IS NULL},
    q{SELECT count(*) FROM ckpt.cut_encode(doc('cut'))},
    q{SELECT count(*) FROM doc('cut') AS cut, ckpt.cut_lag(cut, cut -> 'offsets')},
    q{SELECT ckpt.canonical_json(doc('voters')) IS NULL},
    q{SELECT ckpt.fingerprint(doc('cut'))},
    q{SELECT ckpt.fingerprint_agg(bytes('body'))},
    q{SELECT ckpt.cut_put('k', doc('cut'))},
    q{SELECT count(*) FROM ckpt.batch_commit(doc('legal batch'))},
    q{SELECT ckpt.set_register('k', doc('set'))},
    q{CALL ckpt.bookmark_put_batch(doc('puts'))},
    q{SELECT count(*) FROM ckpt.bookmark_plan('o', 2)},
    q{SELECT count(*) FROM ckpt.chain_verify('chain')},
    q{SELECT ckpt.prune('0 s', 1, 1000000)},
    q{SELECT ckpt.cursor_advance_batch(keys, zeros, ones, ones) FROM moves},
    q{CALL ckpt.key_drop('files')},
    q{SELECT ckpt.ingest_lines('k', 'loaded', bytes('lines'), doc_column => 'doc')},
    q{SELECT ckpt.ingest_lines('k', 'loaded', bytes('one line'), doc_column => 'doc')},
);

my $session = session($node);

# To the nanosecond: some calls take only a few clock ticks.
sub cpu_seconds {
    return (split ' ', slurp_file("/proc/$session->{pid}/schedstat"))[0] / 1e9;
}

# The SQLSTATE of a call, which is rolled back, and the CPU time that it took.
sub run_for {
    my ($call, $seconds) = @_;
    $session->query_safe('BEGIN');
    my $start = cpu_seconds();
    my $state =
      session_state($session, sprintf 'SET LOCAL statement_timeout = %d \; %s', $seconds * 1000, $call);
    my $used = cpu_seconds() - $start;
    $session->query_safe('ROLLBACK');
    return ($state, $used);
}

# The least time that each call has taken, so that one slow run does not excuse the next.
my %whole;

# Why a call did not stop soon after this share of its time, or nothing if it did.
sub overrun {
    my ($call,  $share) = @_;
    my ($state, $taken) = run_for($call, 0);
    return "without a timeout it gave $state" if $state ne '00000';

    my $whole   = $whole{$call} = min($taken, $whole{$call} // (run_for($call, 0))[1]);
    my $timeout = max($whole * $share, 0.001);
    my ($stopped, $used) = run_for($call, $timeout);
    return if $stopped eq '57014' && $used <= $timeout + $whole * $SLACK;
    return sprintf '%s after %.3f s of %.3f s, with a timeout of %.3f s', $stopped, $used, $whole, $timeout;
}

sub stops_in_time {
    my ($call, $share) = @_;
    for (1 .. $ATTEMPTS) {
        my $why = overrun($call, $share) // return 1;
        note $why;
    }
    return 0;
}

# A statement that runs the call with its plan ready. CALL cannot be prepared.
sub prepared {
    my ($call) = @_;
    return $call if $call =~ /\ACALL/;
    state $count = 0;
    my $statement = 'EXECUTE call_' . ++$count;
    $session->query_safe("DEALLOCATE ALL; PREPARE call_$count AS $call");
    run_for($statement, 0);
    return $statement;
}

for my $call (@calls) {
    my $statement = prepared($call);
    ok(stops_in_time($statement, $_), "$call stops after $_ of its time") for 0.1, 0.4;
}
ok(!stops_in_time(prepared(q{SELECT octet_length(sha512(bytes('body')))}), 0.1),
    'a call that cannot be stopped is noticed');
$session->quit;
done_testing();
