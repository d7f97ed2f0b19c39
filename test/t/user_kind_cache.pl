# The cache of compiled schemas: how often a schema is read or compiled, and how much memory that may take.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node();
sql($node, <<'SQL');
CREATE FUNCTION padded(n integer, bytes integer) RETURNS jsonb LANGUAGE sql IMMUTABLE
    RETURN jsonb_build_object('const', n, 'title', repeat('x', bytes));
CALL ckpt.kind_create('public.one', padded(1, 100000));
CREATE TABLE docs (doc one);
CREATE TABLE schemas AS SELECT padded(1, 1000000) AS schema;

CREATE FUNCTION megabytes() RETURNS numeric LANGUAGE sql
    RETURN (SELECT sum(total_bytes) / 2 ^ 20 FROM pg_backend_memory_contexts);
SQL

# What ckpt reports at DEBUG2 in a new connection: the schemas that it hashed, read from a domain, and compiled.
sub work_of {
    my ($statements) = @_;
    my ($status, undef, $log) = $node->psql('postgres', "SET client_min_messages = debug2; $statements");
    return $log if $status != 0;
    return join ' ', map { "$_=" . (() = $log =~ /DEBUG:  ckpt $_/g) } qw(looks read compiled);
}

is(
    work_of("INSERT INTO docs VALUES ('1');" x 5 . "COPY docs FROM STDIN;\n1\n1\n\\.\n"),
    'looks=1 read=0 compiled=1',
    "a column's schema is hashed once for all statements"
);
is(
    work_of(
        "SELECT ckpt.is_valid('public.one', doc) FROM docs; CREATE TEMP TABLE t (n int CHECK (n > 0)); DROP TABLE t;"
          x 3
    ),
    'looks=0 read=1 compiled=1',
    "a name's schema is read once, whatever other constraints come and go"
);
is(
    work_of('SELECT ckpt.matches_schema(schema, doc) FROM schemas, docs;' x 2),
    'looks=2 read=0 compiled=1',
    'a schema from a table is hashed once a statement'
);

# These three do not fit the cache together.
my $three = join ', ', map { "ckpt.matches_schema(padded($_, 6000000), to_jsonb(n))" } 1 .. 3;
like(work_of("SELECT $three FROM generate_series(1, 20) AS n"),
    qr/compiled=[456]$/, 'a statement whose schemas overflow the cache compiles none more than twice');

is(
    work_of(q{SELECT ckpt.matches_schema(padded(1, 16000000), '1'), '1'::one;} x 2),
    'looks=3 read=0 compiled=2',
    'a program larger than the cache stays beside a small one'
);

is(sql($node, <<'SQL'), 0, 'a program that is evicted in the middle of a statement comes back');
SELECT count(*) FROM generate_series(1, 5) AS n
WHERE NOT ckpt.matches_schema(padded(n, 6000000), to_jsonb(n)) OR ckpt.is_valid('public.one', to_jsonb(n)) <> (n = 1)
   OR ckpt.matches_schema('{"const": 4}', to_jsonb(n)) <> (n = 4) OR to_jsonb(n / n)::one IS NULL
SQL

# The cache has 32 MiB, and a connection needs a few of its own.
sub is_bounded {
    my ($name, $limit, $statements) = @_;
    my ($right, $megabytes) = split /\n/, sql($node, "BEGIN; $statements; SELECT megabytes(); ROLLBACK");
    is($right, 't', "$name: every verdict is right");
    cmp_ok($megabytes, '<', $limit, "$name: the connection's memory is bounded");
    return;
}

is_bounded('100,000 schemas', 45, <<'SQL');
SELECT bool_and(ckpt.matches_schema(jsonb_build_object('const', n), to_jsonb(n))) FROM generate_series(1, 100000) AS n
SQL
is_bounded(
    'large schemas',
    45,
    'SELECT bool_and(ckpt.matches_schema(padded(n, 2000000), to_jsonb(n))) FROM generate_series(1, 16) AS n'
);
is_bounded('schemas that fail to compile', 10, <<'SQL');
DO $$ BEGIN
    FOR n IN 1 .. 15 LOOP
        BEGIN
            PERFORM ckpt.matches_schema(jsonb_build_object('enum', ARRAY[repeat('x', 1000000)], '$ref', '#/' || n), '1');
            RAISE 'it compiled';
        EXCEPTION WHEN invalid_parameter_value THEN
        END;
    END LOOP;
END $$;
SELECT true
SQL
is_bounded('many spellings of a name', 10, <<'SQL');
SELECT bool_and(ckpt.is_valid('public.one' || repeat(' ', 20000 + n), '1')) FROM generate_series(1, 600) AS n
SQL

done_testing();
