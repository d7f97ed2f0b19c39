# Each check of doctor() passes on a healthy server, fails for its cause alone, and says what to do.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database);
use Ckpt::Test   qw(:all);
use Test::More;

# doctor wants autovacuum on, but a worker would change the counts of dead rows and hold VACUUM back.
my $node = new_node('main', allows_streaming => 'logical', conf => <<~'CONF');
    fsync = on
    autovacuum_vacuum_threshold = 2000000000
    autovacuum_vacuum_insert_threshold = -1
    autovacuum_analyze_threshold = 2000000000
    CONF
fill_database($node, 'postgres');
my %has_failed;

# Exactly these checks fail, with details that match. Options: before (SQL that is rolled back), arguments, on (a node).
sub fails {
    my ($what, $wanted, %options) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    my %got = map { split /[|]/, $_, 2 } split /\n/, sql($options{on} // $node, <<"SQL");
BEGIN;
${\ ($options{before} // '')};
SET LOCAL ROLE operator;
SELECT check_name, detail FROM ckpt.doctor(${\ ($options{arguments} // '')}) WHERE ok IS NOT TRUE;
ROLLBACK;
SQL
    is_deeply([ sort keys %got ], [ sort keys %$wanted ], $what) or diag explain \%got;
    like($got{$_}, $wanted->{$_}, "$what: the detail of $_") for keys %$wanted;
    unlike("@{[ values %got ]}", qr/987654321/, "$what: no token or query is shown") if %got;
    return                                                                           if $options{on};
    $has_failed{$_} = 1 for keys %got;
}

sub configure {
    my ($name, $value) = @_;
    sql($node, "ALTER SYSTEM SET $name = '$value'");
    $node->reload;
    wait_until($node, "SELECT current_setting('$name') = '$value'");
}

sub detail_of {
    my ($name, $on) = @_;
    return sql($on // $node, "SELECT detail FROM ckpt.doctor() WHERE check_name = '$name'");
}

fails('a healthy server', {});
is(sql($node, q{SELECT count(*) FROM ckpt.doctor() WHERE detail !~ '\w \w.*\.$'}),
    0, 'each check says what it found');
is(state_of($node, 'SELECT ckpt.doctor(NULL)'), '22004', 'a NULL threshold');

for (
    [ fsync            => fsync            => qr/fsync is off.*Set fsync = on/ ],
    [ full_page_writes => full_page_writes => qr/Set full_page_writes = on/ ],
    [ autovacuum       => autovacuum       => qr/autovacuum is off.*Turn it on/ ],
  )
{
    my ($setting, $check, $detail) = @$_;
    configure($setting, 'off');
    fails("$setting off", { $check => $detail });
    configure($setting, 'on');
}

my $lose_last_token =
  "SELECT FROM setval('ckpt.lease_serial', (SELECT last_value - 1 FROM ckpt.lease_serial))";
for (
    [
        'SET LOCAL synchronous_commit = off',
        synchronous_commit => qr/off for this connection.*Set synchronous_commit/
    ],
    [ 'ALTER ROLE team_a SET synchronous_commit = false', synchronous_commit => qr/off for role team_a[.]/ ],
    [
        'ALTER DATABASE postgres SET synchronous_commit = off',
        synchronous_commit => qr/every role in this database/
    ],
    ['ALTER DATABASE template1 SET synchronous_commit = off'],
    [ 'SET LOCAL track_counts = off',                             autovacuum => qr/track_counts is off/ ],
    [ 'ALTER TABLE ckpt.key_data SET (autovacuum_enabled = off)', autovacuum => qr/off for ckpt.key_data/ ],
    [
        'DROP FUNCTION bookmark_step',
        migration_steps => qr/"source" from version 1.*bookmark_step.*migration_register/
    ],
    [ 'ALTER FUNCTION bookmark_step VOLATILE', migration_steps => qr/IMMUTABLE/ ],
    [
        'ALTER TABLE ckpt.cut_data DISABLE TRIGGER ALL',
        guard_triggers => qr/guard_table on ckpt.cut_data.*protect/
    ],
    [ 'ALTER TABLE ckpt.key_data ENABLE REPLICA TRIGGER guard_table', guard_triggers => qr/ckpt.key_data/ ],
    [ 'DROP TRIGGER pin_restored_step ON ckpt.migration_data', guard_triggers => qr/pin_restored_step/ ],
    [
        'GRANT SELECT (fence) ON ckpt.key_data TO PUBLIC',
        table_privileges => qr/key_data is open to PUBLIC.*REVOKE/
    ],
    [
        'GRANT SELECT ON ALL TABLES IN SCHEMA ckpt TO team_a',
        table_privileges => qr/open to team_a; and \d+ more/
    ],
    [
        'ALTER SEQUENCE ckpt.lease_serial RESTART',
        lease_serial => qr{lease token of key "a/l.*leases_revoke}
    ],
    ['ALTER SEQUENCE ckpt.lease_serial RESTART; CALL ckpt.leases_revoke()'],
    (
        map {
            [
                "SELECT FROM ckpt.lease_acquire('z', 'w', '1 min'); $_; $lose_last_token",
                lease_serial => qr/^Found: [^;]*key "z"[.]/
            ]
        } "CALL ckpt.key_pause('z')",
        "CALL ckpt.key_pause('z'); CALL ckpt.cursor_rewind('z', 0)",
        "CALL ckpt.key_drop('z')"
    ),
    [ 'DROP TRIGGER guard_view ON ckpt.cursors', guard_triggers => qr/guard_view on ckpt.cursors/ ],
    [
        'DROP TRIGGER guard_view ON ckpt.cursors; ALTER TABLE ckpt.grant_data DISABLE TRIGGER ALL; CALL ckpt.protect()'
    ],
    [ 'ALTER TABLE ckpt.key_data SET UNLOGGED', logged_tables => qr/ckpt.key_data is unlogged.*SET LOGGED/ ],
    [ 'ALTER SEQUENCE ckpt.lease_serial SET UNLOGGED',   logged_tables => qr/ckpt.lease_serial is unlogged/ ],
    [ 'ALTER SEQUENCE ckpt.lease_serial CACHE 20 CYCLE', sequence_settings => qr/caches 20 values.*cycles/ ],
    [
        'ALTER SEQUENCE ckpt.lease_serial MAXVALUE 200000000000000',
        sequence_settings => qr/has a MAXVALUE below/
    ],
    [ 'ALTER SEQUENCE ckpt.lease_serial INCREMENT -1', sequence_settings => qr/counts down/ ],
    [
        'REVOKE ALL ON FUNCTION ckpt.prune FROM PUBLIC',
        call_privileges => qr/no role has been left EXECUTE on ckpt.prune/
    ],
    ['REVOKE ALL ON FUNCTION ckpt.prune FROM PUBLIC; GRANT ALL ON FUNCTION ckpt.prune TO operator'],
    [
        'REVOKE ALL ON FUNCTION ckpt.fence_check FROM PUBLIC; GRANT ALL ON FUNCTION ckpt.fence_check TO operator',
        call_privileges => qr/^Found: role team_a lacks EXECUTE on ckpt.fence_check[.]/
    ],
    [
        'REVOKE ALL ON SCHEMA ckpt FROM PUBLIC; GRANT USAGE ON SCHEMA ckpt TO operator',
        call_privileges => qr/^Found: role team_a lacks USAGE on schema ckpt[.]/
    ],
    [
        'CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler; ALTER TABLE ckpt.cut_data SET ACCESS METHOD other',
        table_structure => qr/cut_data does not use the access method heap/
    ],
    [
        'DROP INDEX ckpt.chain_data_link',
        table_structure => qr/chain_data has no valid .* \(key, prev_head\)/
    ],
    [
        "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'ckpt.chain_data_link'::regclass",
        table_structure => qr/chain_data has no valid/
    ],
    [
        'ALTER TABLE ckpt.key_data RENAME holder TO who',
        table_structure => qr/key_data has no column "holder"/
    ],
    [
        'ALTER TABLE ckpt.migration_data RENAME step_name TO f',
        table_structure => qr/migration_data has no column/
    ],
    [ 'ALTER TABLE ckpt.lease_data ALTER slot TYPE numeric', table_structure => qr/"slot" of type bigint/ ],
    [
        'ALTER TABLE ckpt.key_data ADD note text NOT NULL DEFAULT 1; ALTER TABLE ckpt.key_data ALTER note DROP DEFAULT',
        table_structure => qr/key_data has an added column "note"/
    ],
    [
        'ALTER TABLE ckpt.key_data ADD a text, ADD b text NOT NULL DEFAULT 1, ADD c integer GENERATED ALWAYS AS IDENTITY'
    ],
    [
        'CREATE INDEX ON ckpt.bookmark_data USING brin (written_at); ALTER INDEX ckpt.chain_data_link RENAME TO mine'
    ],
    [ 'ALTER TABLE guarded DISABLE TRIGGER ALL',    table_guards  => qr/on public.guarded is disabled/ ],
    [ 'ALTER SEQUENCE ckpt.lease_floor SET LOGGED', logged_tables => qr/ckpt.lease_floor is logged/ ],
    ['CREATE PUBLICATION p FOR ALL TABLES; CREATE PUBLICATION q FOR TABLES IN SCHEMA public'],
    [
        'CREATE PUBLICATION p FOR TABLE ckpt.key_data',
        publications => qr/publication p has 1 of the \d+ private tables/
    ],
    [
        "CREATE PUBLICATION p FOR ALL TABLES WITH (publish = 'insert')",
        publications => qr/leaves out some changes/
    ],
    [
        "SET LOCAL client_min_messages = error; CREATE SUBSCRIPTION s CONNECTION '' PUBLICATION p WITH (connect = false);"
          . "INSERT INTO pg_subscription_rel SELECT oid, 'ckpt.key_data'::regclass, 'r' FROM pg_subscription",
        subscriptions => qr/subscription s has 1 of the/
    ],
  )
{
    my ($damage, %wanted) = @$_;
    fails($damage, \%wanted, before => $damage);
}

# The test doctor_invariants has the other faults.
fails(
    'a missing entry',
    { catalog_invariants => qr/key "a\/main": the chain has 4 of 5 entries.*one backup/ },
    before => 'SET LOCAL session_replication_role = replica; DELETE FROM ckpt.chain_data WHERE seq = 4'
);

is(sql($node, <<'SQL'), '', 'call_privileges misses no function that is open to everyone');
BEGIN;
CREATE TABLE opened AS SELECT oid::regproc AS routine FROM pg_proc
WHERE pronamespace = 'ckpt'::regnamespace AND has_function_privilege('public', oid, 'EXECUTE')
  AND 'internal'::regtype <> ALL (proargtypes);
REVOKE ALL ON ALL ROUTINES IN SCHEMA ckpt FROM PUBLIC;
SELECT 'no role has been left EXECUTE on ' || routine FROM opened EXCEPT TABLE ckpt.doctor_lost_rights;
ROLLBACK;
SQL

# Each call is taken from everyone. A role misses it if its level lets the call through.
is(sql($node, <<'SQL'), '', 'call_privileges knows the level of every call');
\i test/lib/catalog_calls.sql
BEGIN;
CREATE TABLE levels AS SELECT 'has_' || level AS role_name, level, rank
FROM unnest('{read,write,admin}'::text[]) WITH ORDINALITY AS l (level, rank);
SELECT format('CREATE ROLE %I', role_name), format('CALL ckpt.grant_access(%L, %L)', role_name, level) FROM levels \gexec
REVOKE ALL ON ALL ROUTINES IN SCHEMA ckpt FROM PUBLIC;
WITH missed AS MATERIALIZED (TABLE ckpt.doctor_lost_rights)
SELECT name, level FROM catalog_calls, levels
WHERE (rank >= CASE needs WHEN 'write' THEN 2 WHEN 'admin' THEN 3 WHEN 'all' THEN 3 ELSE 1 END)
      <> (format('role %s lacks EXECUTE on ckpt.%s', role_name, name) IN (TABLE missed));
ROLLBACK;
SQL

fails(
    'a size limit',
    { table_growth => qr/ckpt[.]\w+ takes \d+ kB.*Schedule prune.*items a ttl.*manifest_expire/ },
    arguments => 'large_table => 1'
);

# A transaction on a key counts; one that only reads, or writes elsewhere, does not.
my ($writer, $reader) = (session($node), session($node));
sql($node, 'CREATE DATABASE elsewhere TEMPLATE template0');
sql(
    $node,
    "CREATE EXTENSION ckpt CASCADE; BEGIN; SELECT ckpt.fence_check('k', 1); PREPARE TRANSACTION 'elsewhere'",
    db => 'elsewhere'
);
sql($node, "BEGIN; CREATE TABLE unrelated (); PREPARE TRANSACTION 'unrelated'");
$reader->query_safe("BEGIN; SELECT count(*) FROM ckpt.status, ckpt.cursor_get('a/main'), ckpt.doctor()");
fails('transactions that hold no fence', {}, arguments => "'0'");
$writer->query_safe("BEGIN; SELECT ckpt.item_claim('a/files', 'shared')");
fails(
    'a claim that holds up a pause',
    { long_transactions => qr/backend $writer->{pid} / },
    arguments => "'0'"
);
$writer->query_safe("ROLLBACK; BEGIN; SELECT ckpt.fence_check('a/main', 987654321)");
fails('a young transaction', {}, arguments => "'1 hour'");
fails(
    'a long transaction',
    { long_transactions => qr/^Found: backend $writer->{pid} of role postgres [^;]*pg_terminate_backend/ },
    arguments => "'0'"
);
is($reader->query_safe("SELECT check_name FROM ckpt.doctor('0') WHERE NOT ok"),
    'long_transactions', 'also when doctor has run before in this transaction');
$writer->query_safe("PREPARE TRANSACTION 'stuck'");
my %prepared = (prepared_transactions => qr/^Found: transaction 'stuck', prepared by [^;]*ROLLBACK PREPARED/);
fails('a prepared transaction', \%prepared);
$_->quit for $writer, $reader;
$node->restart;
fails('also after a restart', \%prepared);

# The prepared transactions also hold vacuum back.
sql($node, <<'SQL');
INSERT INTO ckpt.lease_data SELECT 'x', i, 1, now() FROM generate_series(1, 100100) AS i;
DELETE FROM ckpt.lease_data WHERE key = 'x';
SQL
wait_until($node, "SELECT pg_stat_get_dead_tuples('ckpt.lease_data'::regclass) > 100000");
fails('dead rows', { %prepared, dead_rows => qr/ckpt.lease_data has 100\d+ dead rows.*VACUUM/ });
sql($node, "ROLLBACK PREPARED 'stuck'; ROLLBACK PREPARED 'unrelated'");
sql($node, "ROLLBACK PREPARED 'elsewhere'", db => 'elsewhere');
sql($node, 'VACUUM ckpt.lease_data');

sql($node, "SELECT pg_create_logical_replication_slot('cdc', 'pgoutput')");
fails('a logical slot', {});
fails(
    'the slot of a standby that is away',
    { replicas => qr/no commit waits for the standby of slot away/ },
    before => "SELECT FROM pg_create_physical_replication_slot('away')"
);
sql($node, "SELECT pg_drop_replication_slot('away')");

my $standby = new_standby($node);
$node->wait_for_catchup($standby);
fails('an asynchronous standby',
    { replicas => qr/no commit waits for standby "standby".*synchronous_standby_names/ });
configure(synchronous_standby_names => 'standby');
wait_until($node, "SELECT sync_state = 'sync' FROM pg_stat_replication");
fails('a synchronous standby', {});
is(detail_of('replicas'), 'Commits wait for standby "standby".', 'is named');
fails(
    'commits that do not wait for it',
    { replicas => qr/synchronous_commit is local for role team_a/ },
    before => 'ALTER ROLE team_a SET synchronous_commit = local'
);
sql($node, "SELECT pg_create_physical_replication_slot('spare')");
like(detail_of('replicas'), qr/Do not promote the standby of slot spare/, 'a further standby is warned of');
my @unjudged =
  qw(fsync full_page_writes synchronous_commit replicas long_transactions prepared_transactions autovacuum dead_rows);
fails('on the standby', { map { $_ => qr/run doctor on the primary/ } @unjudged }, on => $standby);
is(
    sql($standby, 'SELECT count(*) FROM ckpt.doctor() WHERE ok IS NULL'),
    scalar @unjudged,
    'which neither pass nor fail'
);

is_deeply(
    [ sort keys %has_failed ],
    [ sort split /\n/, sql($node, 'SELECT check_name FROM ckpt.doctor()') ],
    'every check has failed above'
);
done_testing();
