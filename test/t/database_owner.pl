# A database's owner who is no superuser installs, uses, grants, dumps and restores ckpt, and gains nothing by it.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database view_columns check_copy client);
use Ckpt::Test   qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $dir  = PostgreSQL::Test::Utils::tempdir();
my $node = new_node();
sql($node, 'CREATE ROLE owner LOGIN');

sub as_owner {
    my ($db) = @_;
    return (db => $db, extra_params => ['--username=owner']);
}

sub new_database {
    my ($db) = @_;
    sql($node, "CREATE DATABASE $db OWNER owner");
    return as_owner($db);
}

my @own = new_database('own');
sql($node, 'CREATE EXTENSION ckpt CASCADE', @own);
fill_database($node, 'own', as => 'owner');
my $columns = view_columns($node, 'own');
check_copy('installed and filled by the owner', $node, 'own', $columns, 'kept');

client($node, qw(pg_dump --username=owner --format=custom), "--file=$dir/own", 'own');
new_database('restored');
client($node, qw(pg_restore --username=owner --jobs=2 --dbname=restored), "$dir/own");
check_copy('dumped and restored by the owner', $node, 'restored', $columns, 'ended');

is(state_of($node, "SELECT ckpt.cursor_get('a/main')", as_owner('postgres')),
    '42501', 'nothing in another database');
sql(
    $node,
    'CREATE FUNCTION whoami(jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN to_jsonb(current_user)',
    db => 'own'
);
for my $statement (
    'UPDATE ckpt.key_data SET fence = 1',
    'DELETE FROM ckpt.chain_data',
    'ALTER TABLE ckpt.chain_data DISABLE TRIGGER guard_table',
    'CREATE TRIGGER t BEFORE INSERT ON ckpt.key_data EXECUTE FUNCTION suppress_redundant_updates_trigger()',
    'CREATE INDEX ON ckpt.key_data (length(key))',
    'ALTER FUNCTION ckpt.doctor_checks RENAME TO replaced',
    "SELECT ckpt.doctor_checks('0', 0)",
    'ALTER DATABASE own SET ckpt.notify = on',
    "CALL ckpt.migration_register('x', 0, 'whoami(jsonb)')",
  )
{
    is(state_of($node, $statement, @own), '42501', "refused: $statement");
}

# The right to restore must not be a way to run a superuser's function as a superuser.
like(
    state_of($node,
        <<'SQL', @own), qr/^(?:42501|KP005)$/, "a superuser's function cannot be slipped in as a step");
INSERT INTO ckpt.migration_data VALUES ('x', 0, 'public', 'whoami', 'whoami(jsonb)'::regprocedure, 'postgres');
SELECT ckpt.bookmark_resolve('{}', 'x', 1);
SQL
client($node, qw(pg_dump --format=custom), "--file=$dir/planted", 'own');
my @planted = new_database('planted');
client($node, qw(pg_restore --dbname=planted), "$dir/planted");
is(state_of($node, "SELECT ckpt.bookmark_resolve('{}', 'x', 1)", @planted),
    'KP005', "nor through a superuser's restore");

# Look-alikes of everything that the install script and doctor could look up, each of which raises if it is called.
my $lookalikes = <<'SQL';
CREATE SCHEMA ckpt;
SELECT format($$CREATE FUNCTION ckpt.%s RETURNS %s LANGUAGE plpgsql AS 'BEGIN RAISE ''called %1$s''; END'$$, name, result)
FROM (VALUES ('format(text, regclass)', 'text'), ('format(text, text, text)', 'text'), ('to_json(text)', 'json'),
             ('current_setting(text)', 'text'), ('pg_extension_config_dump(regclass, text)', 'void'),
             ('clock_timestamp()', 'timestamptz'), ('hmac(text, text, text)', 'bytea'), ('hmac(bytea, bytea, text)', 'bytea'),
             ('equal(oid, regclass)', 'boolean'), ('doctor_growth(integer)', 'text'),
             ('doctor_checks(text, bigint)', 'jsonb')) AS f (name, result) \gexec
CREATE OPERATOR ckpt.= (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = ckpt.equal);
CREATE VIEW ckpt.pg_roles AS SELECT ckpt.clock_timestamp();
CREATE VIEW ckpt.pg_locks AS SELECT ckpt.clock_timestamp();
SQL
my $use = <<'SQL';
SET search_path = SCHEMA, pg_catalog;
SELECT count(*) > 10 FROM doctor();
SELECT seq FROM chain_append('k', '{}');
SELECT count(*) FROM chain_verify_seal(chain_seal('k', 'secret'), 'secret');
CALL grant_access('team_a', 'read');
SELECT count(*) FROM status, grants;
SQL

my @crowded = new_database('crowded');
sql($node, "$lookalikes CREATE EXTENSION pgcrypto; CREATE EXTENSION ckpt", @crowded);
is(sql($node, $use =~ s/SCHEMA/ckpt/r, @crowded),
    "t\n0\n0\n1", "none of the owner's objects in schema ckpt is called");

sql($node, <<'SQL', @crowded);
ALTER SCHEMA ckpt RENAME TO moved;
CREATE SCHEMA ckpt;
CREATE TABLE ckpt.key_data (key text);
CREATE FUNCTION ckpt.doctor_checks(interval, bigint) RETURNS jsonb LANGUAGE plpgsql AS 'BEGIN RAISE ''called''; END';
SQL
is(sql($node, $use =~ s/SCHEMA/moved/r, @crowded),
    "t\n1\n0\n1", 'nor after the schema is renamed and replaced');
is(sql($node, $use =~ s/SCHEMA/moved/r, db => 'crowded'), "t\n2\n0\n1", 'nor for a superuser');

# Where an object of the owner's has one of ckpt's names, the install fails.
my @taken = new_database('taken');
for my $object (
    'TABLE ckpt.key_data ()',
    'VIEW ckpt.doctor_tables AS SELECT',
    'FUNCTION ckpt.has_access(text, text) RETURNS boolean RETURN true',
    'FUNCTION ckpt.has_access(text, text, integer = 0) RETURNS boolean RETURN true',
    'FUNCTION ckpt.doctor_growth(bigint, integer = 0) RETURNS boolean RETURN true',
  )
{
    like(state_of($node, "BEGIN; CREATE SCHEMA ckpt; CREATE $object; CREATE EXTENSION ckpt CASCADE", @taken),
        qr/^(?:42P07|42723|42725)$/, "no install beside $object");
}

is(state_of($node, 'DROP EXTENSION ckpt CASCADE', @own), '00000', 'the owner can drop it again');
done_testing();
