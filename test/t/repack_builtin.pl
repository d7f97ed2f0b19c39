# PostgreSQL's own REPACK loses no write. With CONCURRENTLY it leaves a table empty to an older snapshot, and then a
# call must give the right answer or 40001.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', allows_streaming => 1, conf => 'autovacuum = off');
plan skip_all => 'REPACK came with PostgreSQL 19' if sql($node, 'SHOW server_version_num') < 190_000;
sql($node, <<~'SQL');
    CREATE EXTENSION amcheck;
    \i test/lib/teams.sql
    CALL fill_every_table('a');
    CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
    CALL ckpt.grant_access('pg_monitor', 'read', 'a/');
    CALL ckpt.grant_access('pg_monitor', 'read', 'a/x');
    \i test/lib/catalog_calls.sql
    \i test/stress/dba/repack_writes.sql

    SELECT ckpt.cursor_advance('cursor', 0, 7, 5), ckpt.item_claim('items', 'taken'), ckpt.item_claim('paused/x', 'a'),
           ckpt.watermark_advance('watermark', NULL, '3', 1), ckpt.lease_acquire('leased', 'first', '1 h');
    SELECT ckpt.batch_commit(batch_of('sink', 1, 0, 0, '1/1=x'));
    CALL ckpt.bookmark_put('bookmark', 'mine', 1, '{"at": 4}');
    CALL ckpt.prefix_pause('paused');
    SELECT ckpt.manifest_put('backup', 'old', '{}', files => '{shared,unused}');
    SELECT ckpt.manifest_put('backup', 'new', '{}', files => '{shared}');
    SELECT ckpt.manifest_retire('backup', '{old}');

    -- A call's result or its SQLSTATE. Its writes are undone.
    CREATE FUNCTION answer(call text) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE
        result text;
    BEGIN
        EXECUTE format('SELECT string_agg(r::text, '' '') FROM ckpt.%s AS r', call) INTO result;
        RAISE SQLSTATE 'UNDO0';
    EXCEPTION WHEN OTHERS THEN
        RETURN CASE SQLSTATE WHEN 'UNDO0' THEN coalesce(result, 'nothing') ELSE SQLSTATE END;
    END $$;

    CREATE TABLE questions (call text, wanted text);
    INSERT INTO questions VALUES
        ($$cursor_get('cursor')$$, '(7,5)'),
        ($$cursor_advance('cursor', 0, 1, 5)$$, 'KP002'),
        ($$fence_check('cursor', 4)$$, 'KP001'),
        ($$watermark_get('watermark')$$, '3'),
        ($$bookmark_get('bookmark', 'mine', 1)$$, '("{""at"": 4}",1,,f)'),
        ($$item_claim('items', 'taken')$$, 'false'),
        ($$item_claim('paused/y', 'a')$$, 'KP008'),
        ($$lease_acquire('leased', 'second', '1 h')$$, 'nothing'),
        ($$commit_outcome('cursor', 7)$$, 'committed'),
        ($$manifest_latest('backup', false)$$, '(new,,{})'),
        ($$files_expire('backup', '0')$$, 'unused');

    -- A call that locks a whole table waits for the REPACK, which here is waiting for the caller.
    CREATE PROCEDURE call_all(team text) LANGUAGE plpgsql AS $$
    DECLARE
        statement text;
    BEGIN
        CALL fill_every_table(team || '-new');
        CALL ckpt.cursor_rewind(key_of(team), 2, 987654321);
        FOR statement IN SELECT c.statement FROM catalog_calls AS c WHERE writes LOOP
            BEGIN
                EXECUTE regexp_replace(statement, $re$(?<=['"])a(?=['/])$re$, team, 'g');
            EXCEPTION WHEN SQLSTATE 'KP000' OR deadlock_detected THEN
            END;
        END LOOP;
    END $$;
    SQL

my ($keeper, $repacker, $writer) = map { session($node) } 1 .. 3;
$writer->query_safe('SET client_min_messages = error');
sub value { return scalar $keeper->query_safe(@_) }

my @tables  = split /\n/, value('SELECT name FROM private_tables');
my %readers = map { $_ => session($node) } 'REPEATABLE READ', 'SERIALIZABLE';
my $wrong   = 'SELECT call, got FROM questions, answer(call) AS got WHERE got NOT IN (wanted, %s)';
is(value(sprintf $wrong, 'wanted'), '', 'the answers before any REPACK');

for my $table (@tables) {
    $readers{$_}->query_safe("BEGIN ISOLATION LEVEL $_; SELECT 1") for keys %readers;
    $repacker->query_safe("REPACK (CONCURRENTLY) $table");
    for my $level (sort keys %readers) {
        my $reader = $readers{$level};
        is($reader->query_safe(sprintf $wrong, q{'40001'}),    '', "no wrong answer at $level after $table");
        is($reader->query_safe("SELECT count(*) FROM $table"), 0,  'although the table looks empty');
        $reader->query_safe('ROLLBACK');
    }
    is(value(sprintf $wrong, 'wanted'), '', 'and a retry gets every answer');
}

# At READ COMMITTED it is the statement's snapshot that can be older.
value('SELECT pg_advisory_lock(1)');
start_query($writer,
    "SELECT (SELECT c FROM ckpt.cursor_get('cursor' || l) AS c) FROM pg_advisory_xact_lock(1) AS l");
wait_until_blocked($node, $writer);
value('REPACK (CONCURRENTLY) ckpt.key_data');
value('SELECT pg_advisory_unlock(1)');
is(scalar finish_query($writer), '40001', 'a statement that began before the REPACK');

$readers{SERIALIZABLE}->query_safe('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1');
$repacker->query_safe("REPACK $_") for @tables;
is($readers{SERIALIZABLE}->query_safe(sprintf $wrong, 'wanted'), '', 'a plain REPACK hides nothing');
$_->quit for values %readers;

# The writer's lock stops the REPACK after its copy, so these writes can reach the new table only through the WAL.
sub repack_beside {
    my ($table, $writes) = @_;
    my $file = value("SELECT pg_relation_filenode('$table')");
    $writer->query_safe("BEGIN; LOCK $table IN ACCESS SHARE MODE");
    start_query($repacker, "REPACK (CONCURRENTLY) $table");
    wait_until($node, "SELECT $writer->{pid} = ANY (pg_blocking_pids($repacker->{pid}))");
    my $changes = $writer->query_safe(
        "CALL note_rows('$table'); $writes; SELECT 'changes', count(*) FROM changes_since_noted('$table')");
    $writer->query_safe("CALL note_rows('$table'); COMMIT");
    is(scalar finish_query($repacker), '00000', "REPACK of $table beside writes");
    isnt(value("SELECT pg_relation_filenode('$table')"), $file, 'swaps it');
    is(value("SELECT operation, count(*) FROM changes_since_noted('$table') GROUP BY 1"),
        '', 'with the same rows');
    return $changes !~ /changes[|]0/;
}

my @unchanged;
for my $team (0 .. $#tables) {
    $writer->query_safe("CALL prepare_team('team$team')");
    push @unchanged, $tables[$team] if !repack_beside($tables[$team], "CALL call_all('team$team')");
}
is("@unchanged", 'ckpt.migration_data', 'each had changed, but for the one whose writers lock all of it');
is(
    state_of(
        $node, 'SELECT bt_index_check(indexrelid, true) FROM pg_index JOIN private_tables ON name = indrelid'
    ),
    '00000',
    'the indexes agree with their tables'
);
sql($node, 'CREATE ROLE meddler IN ROLE pg_read_all_data, pg_write_all_data');
my $private = qr/^42501: table "key_data" is private/;
like(error_of($node, 'SET ROLE meddler; DELETE FROM ckpt.key_data'),
    $private, 'the tables are still protected');

sql($node, <<~'SQL');
    CALL ckpt.kind_create('public.reading', '{"required": ["unit"]}');
    CREATE TABLE readings (id integer PRIMARY KEY, doc public.reading);
    INSERT INTO readings VALUES (1, '{"unit": "m"}');
    CALL ckpt.table_guard('readings', 'readings');
    SQL
ok(repack_beside('readings', <<~'SQL'), 'a guarded table with a kind had changed');
    INSERT INTO readings VALUES (2, '{"unit": "s"}');
    SELECT ckpt.cursor_advance('readings', 0, 1, 1)
    SQL
is(state_of($node, 'REPACK readings'),                       '00000', 'REPACK needs no waiver');
is(state_of($node, 'DELETE FROM readings'),                  'KP010', 'and leaves the guard');
is(state_of($node, "INSERT INTO readings VALUES (3, '{}')"), '23514', 'and the kind');

$writer->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
value('REPACK (CONCURRENTLY) readings');
is(session_state($writer, q{CALL ckpt.kind_alter('public.reading', '{"required": ["size"]}')}),
    '23514', 'kind_alter checks the rows that its snapshot does not show');
$writer->query_safe('ROLLBACK');

my $select =
  q{INSERT INTO readings VALUES (%d, '{"unit": "g"}') ON CONFLICT (id) DO SELECT FOR UPDATE RETURNING id};
is(state_of($node, sprintf $select, 9), 'KP010', 'ON CONFLICT DO SELECT is guarded if it inserts');
is(state_of($node, sprintf $select, 1), '00000', 'and free if it only reads');
like(error_of($node, <<~'SQL'), $private, 'and refused on a private table');
    SET ROLE meddler;
    INSERT INTO ckpt.key_data TABLE ckpt.key_data ON CONFLICT (key) DO SELECT RETURNING key
    SQL

$_->quit for $keeper, $repacker, $writer;
done_testing();
