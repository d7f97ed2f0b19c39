# Guards, reads and secrets, where a test needs a second connection, a prepared transaction or the server's log.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

# packages: postgresql-MAJOR-repack

my $node    = new_node('main', allows_streaming => 'logical');
my $guarded = "CREATE TABLE orders (id integer PRIMARY KEY); CALL ckpt.table_guard('orders', 'k')";
sql($node, $guarded);

sub load {
    return "BEGIN; INSERT INTO orders VALUES ($_[0]); SELECT ckpt.cursor_advance('k', $_[0] - 1, $_[0], 1)";
}

is(state_of($node, "BEGIN; INSERT INTO orders VALUES (1); PREPARE TRANSACTION 'p'"),
    'KP010', 'PREPARE is judged');
sql($node, load(1) . "; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'");
is(state_of($node, "INSERT INTO orders SELECT 2 WHERE EXISTS (SELECT ckpt.fence_check('k', 1))"),
    'KP010', 'a call that never ran does not count, also before the library is loaded');

SKIP: {
    skip 'pg_repack is not packaged for this server', 2 if !has_extension($node, 'pg_repack');
    sql($node, 'CREATE EXTENSION pg_repack');
    ok(scalar run_on($node, qw(pg_repack --table=orders)), 'pg_repack works on a guarded table');
    is(state_of($node, 'DELETE FROM orders'), 'KP010', 'and leaves the guard');
}

my $subscriber = new_node('subscriber');
sql($subscriber, $guarded);
sql($node, 'CREATE PUBLICATION rows FOR TABLE orders; CREATE PUBLICATION catalog FOR TABLES IN SCHEMA ckpt');
sql($subscriber,
    "CREATE SUBSCRIPTION s CONNECTION '${\ $node->connstr} dbname=postgres user=postgres' PUBLICATION rows");
sql($node, load(2) . '; COMMIT');
wait_until($subscriber, 'SELECT count(*) = 2 FROM orders');
is(state_of($subscriber, 'DELETE FROM orders'),
    'KP010', 'a subscription writes a guarded table, and no one else does');

my $worker = session($subscriber);
my $claim  = "SELECT ckpt.item_claim('local', 'a')";
is(session_state($worker, $claim), '00000', 'workers may use a subscriber that has a catalog of its own');
sql($subscriber, 'ALTER SUBSCRIPTION s ADD PUBLICATION catalog');
is(session_state($worker, $_), '25006', "but not one that copies the catalog: $_")
  for $claim, "SELECT ckpt.lease_acquire('l', 'w', '1 min')",
  "SELECT ckpt.cursor_advance_batch('{x}', '{0}', '{1}', '{1}')",
  "SELECT ckpt.manifest_report('b', 'm', false, now())", "CALL ckpt.manifest_hold('b', 'm', 'audit')";
sql($subscriber, 'DROP SUBSCRIPTION s');
is(session_state($worker, $claim), '00000', 'until the subscription is gone');

# A rewrite gives every row a new transaction id, so that an older snapshot sees none.
sql($node, "SELECT ckpt.watermark_advance('w', NULL, '1', 1)");
my $reader = session($node);
for my $case ([ key_data => "cursor_get('k')" ], [ bookmark_data => "watermark_get('w')" ]) {
    my ($table, $read) = @$case;
    $reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    sql($node,
        "SELECT ckpt.fence_check('w', 1); ALTER TABLE ckpt.$table ADD extra float DEFAULT random(); ALTER TABLE ckpt.$table DROP extra"
    );
    is(session_state($reader, "SELECT ckpt.$read"), '40001', "$read after a rewrite of $table");
    $reader->query_safe('ROLLBACK');
}
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($node, "SELECT ckpt.cursor_advance('new', 0, 1, 1)");
is($reader->query_safe("SELECT count(*) FROM ckpt.cursor_get('new')"),
    0, 'a key that is newer than the snapshot has no position');
$_->quit for $reader, $worker;

isnt(state_of($node, $_), '00000', 'a call with a secret fails')
  for "SELECT ckpt.chain_seal('none', 'hush hush')",
  "DO \$\$ BEGIN PERFORM ckpt.chain_verify_seal(NULL, 'hush hush'); END \$\$";
like(slurp_file($node->logfile), qr/seal must not be NULL/, 'the log has the error');
unlike(slurp_file($node->logfile), qr/hush/, 'and not the secret');

done_testing();
