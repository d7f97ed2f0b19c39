# ingest stops where the cast does, so that a dump of what it stored restores, and its memory follows its input.
use strict;
use warnings;

use Ckpt::Limits qw(node_with_samples cap_memory);
use Ckpt::Test   qw(:all);
use Test::More;

my $node = node_with_samples();
sql($node, <<~'SQL');
    CREATE UNLOGGED TABLE loaded (doc jsonb COMPRESSION lz4);
    CREATE FUNCTION verdicts(record text) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE
        ours text;
    BEGIN
        TRUNCATE loaded;
        PERFORM ckpt.item_claim('k', random()::text);
        BEGIN
            PERFORM ckpt.ingest_lines('k', 'loaded', convert_to(record, 'UTF8'), doc_column => 'doc');
        EXCEPTION WHEN program_limit_exceeded THEN
            ours := substring(SQLERRM FROM '^line 1: invalid JSON: (too large)');
        END;
        BEGIN
            PERFORM FROM (SELECT record::jsonb AS cast OFFSET 0) AS t LEFT JOIN loaded ON true
            WHERE NOT record_image_eq(ROW(t.cast), ROW(doc));
            RETURN coalesce(ours, 'loaded') || CASE WHEN FOUND THEN ', not as the cast' ELSE ', as the cast' END;
        EXCEPTION WHEN program_limit_exceeded OR internal_error THEN
            RETURN coalesce(ours, 'loaded') || ', and the cast refuses it';
        END;
    END $$;
    SQL

my %largest = (
    items => q{'[' || repeat('"",', (1 << 24) - 1 + MORE) || '""]'},
    pairs => q{'{' || repeat('"":"",', (1 << 23) - 1 + MORE) || '"":""}'},
    bytes => q{'"' || repeat('x', (1 << 28) - 9 + MORE) || '"'},
);
for my $limit (sort keys %largest) {
    my $verdicts = "SELECT verdicts($largest{$limit})";
    is(sql($node, $verdicts =~ s/MORE/0/r), 'loaded, as the cast',                "the most $limit");
    is(sql($node, $verdicts =~ s/MORE/1/r), 'too large, and the cast refuses it', 'and one more');
}

# Each is 32 MB.
my %inputs = (
    'short lines'     => q{repeat(E'{"a": [1, 2.5]}\n', 2000000)},
    'a long document' => q{'[' || repeat('{"name": "a chair", "price": 1},', 1000000) || '0]'},
);
my %megabytes = ('short lines' => 80, 'a long document' => 450);
for my $name (sort keys %inputs) {
    sql($node,
        "DROP TABLE IF EXISTS input; CREATE TABLE input AS SELECT convert_to($inputs{$name}, 'UTF8') AS lines"
    );
    my $session = session($node);
    my $load =
      q{SELECT ckpt.ingest_lines('k', 'loaded', lines, doc_column => 'doc', max_rejects => 1) FROM input};
    $session->query_safe('BEGIN');
    cap_memory($session, $megabytes{$name});
    is(session_state($session, $load), '00000', "$name: within $megabytes{$name} MB");
    cap_memory($session, 35);
    is(session_state($session, $load), '53200', 'and a lack of memory is no bad record');
    $session->quit;
}

done_testing();
