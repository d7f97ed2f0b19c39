# ALTER EXTENSION UPDATE beside a transaction that takes its locks in any order, and beside a hostile database owner.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', bare => 1, conf => 'deadlock_timeout = 200ms');
sql($node, 'CREATE ROLE owner LOGIN; CREATE ROLE worker; CREATE DATABASE old OWNER owner');
sql(
    $node,
    "SET ROLE owner; CREATE EXTENSION ckpt VERSION '0.1.0' CASCADE; CALL ckpt.grant_access('worker', 'admin')",
    db => 'old'
);
my $UPDATE = 'ALTER EXTENSION ckpt UPDATE';
my @in     = (db => 'old');

sub undone { return sql($node, "BEGIN; $_[0]; ROLLBACK", @in) }

my ($worker, $updater) = map { session($node, 'old') } 1, 2;
$worker->query_safe('SET ROLE worker');
my @calls = (
    "SELECT ckpt.fence_check('k', 1)",
    "CALL ckpt.grant_access('worker', 'read', 'x')",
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

my $type =
  "SELECT pg_typeof(grantee), (SELECT role_name FROM ckpt.grants WHERE prefix = '') FROM ckpt.grant_data WHERE prefix = ''";
is(
    undone("$UPDATE; $type; CALL ckpt.protect(); $type"),
    "regrole|worker\nckpt.grantee|worker",
    "while others are connected, the grants stay as 0.1.0's library reads them, until protect()"
);
$_->quit for $worker, $updater;
wait_until($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = 'old'");
is(undone("SET ROLE owner; $UPDATE; $type"),
    'ckpt.grantee|worker', 'else they are converted, by a plain owner too');

is(state_of($node, "BEGIN; SET ROLE owner; $UPDATE; CALL ckpt.protect()", @in),
    '42501', 'protect() is for superusers');

my $awaits = "SELECT detail FROM ckpt.doctor() WHERE check_name = 'extension_version' AND NOT ok";
like(undone($awaits), qr/0[.]1[.]0.*ALTER EXTENSION ckpt UPDATE/, 'doctor asks for the update');
is(undone("$UPDATE; $awaits"), '', 'until it is done');

# pg_dump leaves out the privileges that pg_init_privs has.
my $privileges = <<~'SQL';
    SELECT objid, relacl, proacl, initprivs FROM before
    LEFT JOIN pg_class AS c ON c.oid = objid LEFT JOIN pg_proc AS p ON p.oid = objid LEFT JOIN pg_init_privs ON objoid = objid
    ORDER BY 1
    SQL
my ($before, $after) = split /^-\n/m, undone(<<~"SQL") . "\n";
    GRANT SELECT ON ALL TABLES IN SCHEMA ckpt TO worker;
    GRANT EXECUTE ON ALL ROUTINES IN SCHEMA ckpt TO worker;
    REVOKE ALL ON ALL TABLES IN SCHEMA ckpt FROM PUBLIC, pg_database_owner;
    REVOKE ALL ON ALL ROUTINES IN SCHEMA ckpt FROM PUBLIC;
    CREATE TEMP TABLE before AS SELECT objid FROM pg_depend JOIN pg_extension AS e ON e.oid = refobjid WHERE extname = 'ckpt';
    $privileges; SELECT '-'; $UPDATE; $privileges
    SQL
is($after, $before, "users' grants and revokes stay, and stay in dumps");

for (
    [ 'ALTER SCHEMA ckpt RENAME TO moved; CREATE SCHEMA ckpt', qr/^55000: .*renamed/ ],
    [
        'CREATE VIEW ckpt.mine AS SELECT; ALTER EXTENSION ckpt ADD VIEW ckpt.mine',
        qr/^55000: view ckpt.mine/
    ],
    [ 'CREATE VIEW ckpt.own_relations AS SELECT',                                    qr/^42P07/ ],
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
