# ALTER EXTENSION UPDATE beside a transaction that takes its locks in any order, and beside a hostile database owner.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', bare => 1, conf => 'deadlock_timeout = 200ms');
sql($node, 'CREATE ROLE owner LOGIN; CREATE ROLE worker; CREATE DATABASE old OWNER owner');
sql($node, <<~'SQL', db => 'old');
    SET ROLE owner;
    CREATE EXTENSION ckpt VERSION '0.2.0' CASCADE;
    INSERT INTO ckpt.grant_data VALUES ('billing', 'worker', 'write');
    SQL
my $UPDATE = 'ALTER EXTENSION ckpt UPDATE';
my @in     = (db => 'old');

sub undone { return sql($node, "BEGIN; $_[0]; ROLLBACK", @in) }

my ($worker, $updater) = map { session($node, 'old') } 1, 2;

# The locks that the calls of an older library take. This one would refuse them.
my @calls = (
    'LOCK ckpt.key_data IN ROW EXCLUSIVE MODE',
    'LOCK ckpt.grant_data IN SHARE ROW EXCLUSIVE MODE',
    'SELECT count(*) FROM ckpt.bookmarks'
);
for my $order ([ 0, 1 ], [ 1, 0 ], [ 2, 0 ]) {
    my ($first, $then) = @calls[@$order];
    $worker->query_safe("BEGIN; $first");
    $updater->query_safe('BEGIN');
    start_query($updater, $UPDATE);
    wait_until_blocked($node, $updater);
    is(session_state($worker, $then),
        '00000', "a worker that holds up the update goes on: $first, then $then");
    $worker->query_safe('COMMIT');
    is(scalar finish_query($updater), '00000', 'and then the update does');
    $updater->query_safe('ROLLBACK');
}
$worker->query_safe("BEGIN; $calls[2]");
is(state_of($node, "SET lock_timeout = '50ms'; $UPDATE", @in),
    '55P03', "the caller's lock_timeout ends the wait");
$worker->query_safe('COMMIT');

my $reach =
  "SET ROLE worker; SELECT ckpt.has_access('billing/x', 'write'), ckpt.has_access('billing_hr', 'write'); RESET ROLE";
my $listed = 'SELECT legacy_reach FROM ckpt.grants';
is(
    undone(
        "SET ROLE owner; $UPDATE; $reach; $listed; CALL ckpt.grant_access('worker', 'write', 'billing'); $reach; $listed"
    ),
    "t|t\nt\nt|f\nf",
    'a plain owner can update, and an old grant keeps its reach until it is given again'
);
is(state_of($node, <<~"SQL", @in), '42501', 'an admin of the narrower prefix cannot take that reach away');
    BEGIN; $UPDATE; CREATE ROLE lead; CALL ckpt.grant_access('lead', 'admin', 'billing');
    SET ROLE lead; CALL ckpt.revoke_access('worker', 'billing')
    SQL

my $as_in_first_release =
  "CREATE EXTENSION ckpt VERSION '0.1.0' CASCADE; INSERT INTO ckpt.grant_data VALUES ('', 'worker', 'read')";
sql($node, $as_in_first_release);
my $bystander = session($node);
is(sql($node, "$UPDATE; SELECT pg_typeof(grantee), role_name FROM ckpt.grant_data, ckpt.grants"),
    'ckpt.grantee|worker', "0.1.0's grants are converted, whoever else is connected");
$_->quit for $worker, $updater, $bystander;

is(state_of($node, "BEGIN; SET ROLE owner; $UPDATE; CALL ckpt.protect()", @in),
    '42501', 'protect() is for superusers');

# pg_dump leaves out the privileges that pg_init_privs has.
my $privileges = <<~'SQL';
    SELECT name, relacl, proacl, initprivs FROM before
    LEFT JOIN pg_class AS c ON (c.relnamespace, c.relname) = ('ckpt'::regnamespace, name)
    LEFT JOIN pg_proc AS p ON (p.pronamespace, p.proname) = ('ckpt'::regnamespace, name)
    LEFT JOIN pg_init_privs ON objoid = coalesce(c.oid, p.oid)
    ORDER BY 1
    SQL
my ($before, $after) = split /^-\n/m, undone(<<~"SQL") . "\n";
    GRANT SELECT ON ALL TABLES IN SCHEMA ckpt TO worker;
    GRANT EXECUTE ON ALL ROUTINES IN SCHEMA ckpt TO worker;
    REVOKE ALL ON ALL TABLES IN SCHEMA ckpt FROM PUBLIC, pg_database_owner;
    REVOKE ALL ON ALL ROUTINES IN SCHEMA ckpt FROM PUBLIC;
    CREATE TEMP TABLE before (name) AS
        SELECT relname FROM pg_class WHERE relnamespace = 'ckpt'::regnamespace AND relkind <> 'i' AND relname <> 'guards'
        UNION SELECT proname FROM pg_proc WHERE pronamespace = 'ckpt'::regnamespace AND obj_description(oid, 'pg_proc') !~ '^private';
    $privileges; SELECT '-'; $UPDATE; $privileges
    SQL
is($after, $before, "users' grants and revokes stay, and stay in dumps");

for (
    [ 'ALTER SCHEMA ckpt RENAME TO moved; CREATE SCHEMA ckpt', qr/^55000: .*renamed/ ],
    [
        'CREATE VIEW ckpt.mine AS SELECT; ALTER EXTENSION ckpt ADD VIEW ckpt.mine',
        qr/^55000: view ckpt.mine/
    ],
    [ 'CREATE VIEW ckpt.pauses AS SELECT',                                           qr/^42P07/ ],
    [ 'CREATE PROCEDURE ckpt.enable_guards(integer = 0) LANGUAGE sql AS $$SELECT$$', qr/^42725/ ],
  )
{
    my ($trap, $refusal) = @$_;
    like(error_of($node, "BEGIN; SET ROLE owner; $trap; $UPDATE", @in), $refusal, "no update after: $trap");
}
is(undone(<<~"SQL"), '0|0', "a table of the owner's is not adopted, even once it is in the extension");
    SET ROLE owner; CREATE TABLE ckpt.mine (); $UPDATE; ALTER EXTENSION ckpt ADD TABLE ckpt.mine;
    RESET ROLE; CALL ckpt.protect();
    SELECT count(*), (SELECT count(*) FROM pg_extension WHERE 'ckpt.mine'::regclass = ANY (extconfig))
    FROM pg_trigger WHERE tgrelid = 'ckpt.mine'::regclass
    SQL

done_testing();
