# Users' kinds beyond one connection: other sessions, parallel workers, a standby, dumps, and other encodings.
use strict;
use warnings;

use Ckpt::Backup qw(client);
use Ckpt::Test   qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

local $ENV{PGCLIENTENCODING} = 'UTF8';
my $dir     = PostgreSQL::Test::Utils::tempdir();
my $node    = new_node('primary', allows_streaming => 1);
my $standby = new_standby($node);

# Two sessions create one name.
my ($first, $second) = map { session($node) } 1 .. 2;
for (
    [ 'same',  'READ COMMITTED',  'COMMIT',   1, '00000', 1 ],
    [ 'other', 'READ COMMITTED',  'COMMIT',   2, '42710', 1 ],
    [ 'old',   'REPEATABLE READ', 'COMMIT',   1, '00000', 1 ],
    [ 'gone',  'READ COMMITTED',  'ROLLBACK', 2, '00000', 2 ],
  )
{
    my ($name, $isolation, $end, $const, $state, $stays) = @$_;
    $first->query_safe(qq{BEGIN; CALL ckpt.kind_create('public.$name', '{"const": 1}')});
    $second->query_safe(
        "BEGIN ISOLATION LEVEL $isolation; CALL ckpt.kind_create('public.beside_$name', '{}')");
    start_query($second, qq{CALL ckpt.kind_create('public.$name', '{"const": $const}')});
    wait_until_blocked($node, $second);
    $first->query_safe($end);
    is(scalar finish_query($second), $state, "the later of two creators: $name");
    $second->query_safe('COMMIT');
    is(
        $second->query_safe("SELECT ckpt.json_schema('public.$name')"),
        qq({"const": $stays}),
        'one schema stays'
    );
}

my $verdict  = q{SELECT ckpt.is_valid('public.same', '1')};
my $recreate = q{DROP DOMAIN same; CALL ckpt.kind_create('public.same', '{"const": %d}')};
is($second->query_safe("BEGIN; $verdict"), 't', 'an open transaction uses a kind');
sql($node, sprintf $recreate, 2);
is($second->query_safe("$verdict; COMMIT"), 'f', 'and sees that another session has replaced it');
$_->quit for $first, $second;

$node->wait_for_catchup($standby);
my $reader = session($standby);
is($reader->query_safe($verdict),               'f',     'a standby knows the kind');
is(session_state($reader, q{SELECT '1'::same}), '23514', 'as a type too');
sql($node, sprintf $recreate, 1);
$node->wait_for_catchup($standby);
is($reader->query_safe($verdict), 't', 'and follows when it is replaced');
$reader->quit;
$standby->stop;

# The leader takes no part, and the kind is not committed yet.
my $parallel = sql($node, <<'SQL');
CREATE TABLE numbers AS SELECT to_jsonb(n) AS doc FROM generate_series(1, 1000) AS n;
SET parallel_leader_participation = off; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
BEGIN;
CALL ckpt.kind_create('public.even', '{"multipleOf": 2}');
EXPLAIN (ANALYZE) SELECT count(*) FROM numbers
WHERE ckpt.is_valid('public.even', doc) AND ckpt.matches_schema('{"multipleOf": 5}', doc) \g (tuples_only)
SELECT count(*) FROM numbers WHERE ckpt.is_valid('public.even', doc) AND ckpt.matches_schema('{"multipleOf": 5}', doc);
COMMIT;
SQL
like(
    $parallel,
    qr/Workers Launched: [1-9].*Parallel Seq Scan.*is_valid.*\n100\z/s,
    'parallel workers know it'
);

# An owner who is no superuser installs ckpt. The tables sort before the kind, whose schema is hard to write down.
my $fill = <<'SQL';
CREATE EXTENSION ckpt CASCADE;
CREATE SCHEMA "Zürich";
CALL ckpt.kind_create('"Zürich"."it''s"', $${
    "description": "a ' and a \\ and a \" and :name, on\ntwo lines\n\\.\n",
    "examples": [1.0, 1.00, 1e400, -1e-400, 18446744073709551617],
    "properties": {"größe": {"$ref": "urn:ä"}, "day": {"format": "date"}}}$$,
    '{"urn:ä": {"maxLength": 1, "pattern": "^\\p{L}$"}}', '07', true);
ALTER DOMAIN "Zürich"."it's" RENAME TO "Maß";
CREATE TABLE a_typed (doc "Zürich"."Maß", docs "Zürich"."Maß"[]);
CREATE TABLE a_checked (doc jsonb CHECK (ckpt.assert_valid('"Zürich"."Maß"', doc)));
CREATE INDEX ON a_checked (doc) WHERE ckpt.is_valid('"Zürich"."Maß"', doc);
INSERT INTO a_checked VALUES ('{"größe": "é"}'), (NULL);
INSERT INTO a_typed SELECT doc, ARRAY[doc] FROM a_checked;
SQL
my $contents = 'TABLE ckpt.user_kinds; TABLE a_typed; TABLE a_checked';
my $expected;
sql($node, 'CREATE ROLE owner LOGIN');

sub new_database {
    my ($db, $encoding) = @_;
    sql($node, "CREATE DATABASE $db OWNER owner TEMPLATE template0 ENCODING '$encoding'");
    return;
}

sub check_database {
    my ($db) = @_;
    is(sql($node, $contents, db => $db), $expected, "$db: the kind and the rows are the same to the letter");
    like(
        error_of($node, qq{INSERT INTO $_ VALUES ('{"größe": "éé", "day": "x"}')}, db => $db),
        qr/^23514: invalid "Zürich"."Maß": 3 violations.*\$\."größe"/s,
        "$db: $_ is guarded"
    ) for qw(a_typed a_checked);
    return;
}

for my $encoding (qw(utf8 latin1 sql_ascii)) {
    new_database($encoding, $encoding);
    sql($node, $fill, db => $encoding, extra_params => ['--username=owner']);
    $expected //= sql($node, $contents, db => $encoding);
    check_database($encoding);
}
like($expected, qr/\[1\.0, 1\.00, 10{400}, -0\.0{399}1, 18446744073709551617\]/, 'which has every digit');

client($node, qw(pg_dump --username=owner --format=custom), "--file=$dir/custom", 'latin1');
new_database('restored', 'utf8');
client($node, qw(pg_restore --username=owner --jobs=3 --dbname=restored), "$dir/custom");
check_database('restored');

client($node, qw(pg_dump --username=owner --quote-all-identifiers), "--file=$dir/plain", 'utf8');
new_database('replayed', 'latin1');
client($node, qw(psql -Xq --username=owner --set=ON_ERROR_STOP=1 --dbname=replayed),
    "--output=$dir/log", "--file=$dir/plain");
check_database('replayed');

done_testing();
