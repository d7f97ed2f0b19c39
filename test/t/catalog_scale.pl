# Large catalogs on stock settings. Work is shown by counting buffers and bytes, not by timing.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use JSON::PP   qw(decode_json);
use Test::More;

my $node = new_node('main', conf => 'autovacuum = off');
sql($node, '\i test/lib/sets.sql');

# The buffers that a query touches on its second run, when the connection's caches are warm.
sub buffers_of {
    my ($query) = @_;
    my $explain = "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) $query";
    my $plan    = decode_json(sql($node, "$explain \\g /dev/null\n$explain"))->[0]{Plan};
    return $plan->{'Shared Hit Blocks'} + $plan->{'Shared Read Blocks'};
}

sub is_cheap {
    my ($query, $want, $name) = @_;
    is(sql($node, $query), $want, $name);
    my $buffers = buffers_of($query);
    note "$buffers buffers";
    return cmp_ok($buffers, '<=', 40, "$name: reads a few buffers");
}

# A query's output, and how many MiB it adds to the peak resident memory of a new backend, shared buffers included.
sub memory_of {
    my ($query) = @_;
    my $peak = q{SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)');};
    my ($before, $output, $after) = split /\n/, sql($node, "$peak $query; $peak");
    note 'memory grew by ', $after - $before, ' kB';
    return ($output, ($after - $before) / 1024);
}

subtest 'bookmarks' => sub {
    sql($node, <<'SQL');
SELECT jsonb_agg(jsonb_build_object('key', 'key/' || n, 'owner', 'cdc', 'schema_version', 1, 'data', n, 'fencing_token', 1))
    AS entries FROM generate_series(10000, 19999) AS n \gset
CALL ckpt.bookmark_put_batch(:'entries');
BEGIN ISOLATION LEVEL SERIALIZABLE;
CALL ckpt.bookmark_put_batch(:'entries');
COMMIT;
SQL
    is(sql($node, 'SELECT count(*), min(revision), max(revision) FROM ckpt.bookmarks'),
        '10000|2|2', 'a batch of 10,000 entries creates its keys, and another updates them');
    sql($node, 'VACUUM ANALYZE');
    is_cheap(q{SELECT count(*) FROM ckpt.bookmark_list('key/1500')}, '10', 'bookmark_list with a prefix');
    is_cheap(q{SELECT count(*) FROM ckpt.bookmark_plan('cdc', 1, 'key/15000')},
        '1', 'bookmark_plan with a prefix');

    sql(
        $node,
        q{DO $$ BEGIN FOR n IN 1 .. 5000 LOOP CALL ckpt.bookmark_put('deep', 'cdc', 1, '0'); COMMIT; END LOOP; END $$;
          ANALYZE}
    );
    is_cheap(q{SELECT revision FROM ckpt.bookmark_get('deep', 'cdc', 1)},
        '5000', 'bookmark_get over a long history');
    is_cheap(q{SELECT revision FROM ckpt.bookmarks WHERE key = 'deep'},
        '5000', 'the view over a long history');
    is_cheap(q{SELECT ckpt.bookmark_put_returning('deep', 'cdc', 1, '1')},
        '5001', 'bookmark_put over a long history');
};

subtest 'verifying a whole set in one transaction' => sub {
    my %per_member;
    for my $stores (300, 3000) {
        my $plan = decode_json(sql($node, <<"SQL"))->[0]{Plan};
SELECT ckpt.set_register('wide', checkpoint_set($stores, stores => $stores)) \\g /dev/null
EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
SELECT ckpt.restore_record('wide', verification($stores, member)) FROM generate_series(0, $stores) AS member;
SQL
        $per_member{$stores} = $plan->{'Shared Hit Blocks'} / $stores;
        is(sql($node, q{SELECT ckpt.set_latest_restorable('wide')}), "set-$stores", "$stores stores");
    }
    cmp_ok(
        $per_member{3000}, '<',
        1.5 * $per_member{300},
        'a member costs as much in a set of ten times the size'
    );
};

subtest 'sets' => sub {

    # Registering 100,000 sets would take most of this file's time, so all but the one to find are copies of its
    # row. The older half is restorable, and 50,000 newer sets that are not stand in front of it.
    sql($node, <<'SQL');
SELECT ckpt.set_register('k', checkpoint_set(50000, stores => 1));
SELECT ckpt.restore_record('k', verification(50000, member)) FROM generate_series(0, 1) AS member;
INSERT INTO ckpt.set_data
SELECT key, 'set-' || n, release_id, n, created_at + (n - 50000) * interval '1 second', store_count, total_bytes,
       CASE WHEN n < 50000 THEN verified_count ELSE 0 END, n < 50000, fencing_token, '{}'
FROM ckpt.set_data, generate_series(1, 100000) AS n
WHERE key = 'k' AND n <> 50000;
ANALYZE ckpt.set_data;
SQL
    is_cheap(
        q{SELECT ckpt.set_latest_restorable('k')},
        'set-50000',
        'the newest restorable set, by the function'
    );
    is_cheap(q{SELECT checkpoint_set_id FROM ckpt.checkpoint_sets WHERE key = 'k' AND restorable LIMIT 1},
        'set-50000', 'the newest restorable set, by the view');
    is_cheap(
        q{SELECT checkpoint_set_id FROM ckpt.checkpoint_sets
          WHERE key = 'k' AND restorable ORDER BY created_at DESC LIMIT 1},
        'set-50000', 'the same, with an ORDER BY'
    );
    cmp_ok(buffers_of('SELECT count(release_id) FROM ckpt.checkpoint_sets'),
        '>', 1000, 'reading them all costs far more');
};

subtest 'cuts' => sub {
    sql($node, <<'SQL');
DO $$ BEGIN FOR n IN 1 .. 4000 LOOP
    PERFORM ckpt.cut_put('cuts', '{"group": "g", "triggered_at": 0, "completed_at": 0, "offsets": {}, "missing": []}' ||
                         jsonb_build_object('epoch', n, 'status', CASE WHEN n <= 100 THEN 'complete' ELSE 'partial' END));
    COMMIT;
END LOOP; END $$;
SQL
    is_cheap(
        q{SELECT ckpt.cut_latest('cuts', 'g') -> 'epoch'},
        '100',
        'the latest cut, behind 3,900 partial ones'
    );
};

subtest 'chains' => sub {

    # 5,000 bodies of 20 kB. They compress, so a verifier that kept them would hold far more than it read.
    sql($node, <<'SQL');
DO $$ BEGIN FOR n IN 1 .. 5000 LOOP
    PERFORM ckpt.chain_append('chain', to_jsonb(n || repeat('x', 20000)));
    COMMIT;
END LOOP; END $$;
SQL
    my $verify = q{SELECT count(*) FROM ckpt.chain_verify('chain')};
    is_cheap(q{SELECT ckpt.chain_seal('chain', 's') -> 'seq'}, '4999', 'sealing a long chain');
    is_cheap(
        q{SELECT seq FROM ckpt.chain_append('chain', to_jsonb(1 || repeat('x', 20000)), NULL, NULL,
               decode(repeat('00', 32), 'hex'))}, '0', 'a retry of its first entry'
    );

  SKIP: {
        skip 'needs /proc, and an allocator that reuses memory', 4
          if !-e '/proc/self/status' || $ENV{ASAN_OPTIONS};
        my ($faults, $grown) = memory_of($verify);
        is($faults, '0', 'a chain of 100 MB verifies');
        cmp_ok($grown, '<', 32, 'in constant memory');

        (my $seq, $grown) = memory_of(<<'SQL');
SELECT ckpt.chain_tip(n, 'copy_segment_finished', convert_to(format(
    '{"version":0,"epoch_id":"%s","seq":%s,"prev_head":"%s","head":"%3$s","manifest_version_id":"%s"}',
    repeat('1', 32), n, repeat('a', 64), repeat('v', 5000)), 'UTF8')) #> '{record,seq}'
FROM (SELECT generate_series(1, 10000) AS n) AS segments
SQL
        is($seq, '10000', 'chain_tip finds the last of 50 MB of receipts');
        cmp_ok($grown, '<', 16, 'in constant memory');
    }

    # The cancel is already pending when the call starts: both run in one expression, with no check between them.
    my $session = session($node);
    my $fetched = q{SELECT pg_stat_get_xact_tuples_returned('ckpt.chain_data_pkey'::regclass)
                         + pg_stat_get_xact_tuples_returned('ckpt.chain_data'::regclass)};
    $session->query_safe('BEGIN; SAVEPOINT s');
    is(
        session_state(
            $session,
            q{SELECT ckpt.chain_verify(CASE WHEN pg_cancel_backend(pg_backend_pid()) THEN 'chain' END)}
        ),
        '57014',
        'chain_verify can be cancelled'
    );
    $session->query_safe('ROLLBACK TO s');
    cmp_ok($session->query_safe($fetched), '<', 1000, 'long before it has read the chain');
    is($session->query_safe($verify), '0', 'and works again in that connection');
    cmp_ok($session->query_safe($fetched), '>=', 5000, 'where it reads every entry');
    $session->quit;
};

done_testing();
