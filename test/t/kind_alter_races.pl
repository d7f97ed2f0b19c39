# kind_alter and kind_validate beside other transactions, and the dumps that are taken meanwhile.
use strict;
use warnings;

use Ckpt::Backup qw(client);
use Ckpt::Test   qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $dir  = PostgreSQL::Test::Utils::tempdir();
my $node = new_node('main', bare => 1, conf => 'autovacuum = off');

# The database's owner installs ckpt, and is no superuser.
sql($node,
    'CREATE ROLE owner LOGIN; ALTER DATABASE postgres OWNER TO owner; CREATE DATABASE copy OWNER owner');
local $ENV{PGUSER} = 'owner';
sql($node, <<'SQL');
CREATE EXTENSION ckpt CASCADE;
CALL ckpt.kind_create('public.n', '{}');
CREATE TABLE a (doc n);
CREATE TABLE b (doc n, docs n[]);
SQL
my ($admin, $writer, $other) = map { session($node) } 1 .. 3;

my $tighten   = q{CALL ckpt.kind_alter('public.n', '{"maximum": 1}')};
my $unchecked = q{CALL ckpt.kind_alter('public.n', '{"maximum": 1}', validate => false)};
my $validate  = q{CALL ckpt.kind_validate('public.n')};
my $state     = 'SELECT schema, validated FROM ckpt.user_kinds';

sub start_over {
    sql($node, q{TRUNCATE a, b; DROP TABLE IF EXISTS c; CALL ckpt.kind_alter('public.n', '{}')});
    return;
}

sub start_blocked {
    my ($statement) = @_;
    start_query($admin, $statement);
    wait_until_blocked($node, $admin);
    return;
}

sub messages_of {
    my ($statement) = @_;
    start_query($admin, $statement);
    return (finish_query($admin))[2];
}

sub fails_for {
    my ($table, $name) = @_;
    like(join(' ', finish_query($admin)), qr/^23514 .*a row of public[.]$table breaks/s, $name);
    return;
}

$writer->query_safe(q{BEGIN; INSERT INTO b VALUES ('2', '{2}')});
start_blocked($tighten);
$writer->query_safe('COMMIT');
fails_for('b', 'kind_alter waits for a writer, and sees its row');
is(sql($node, $state), '{}|t', 'and then changes nothing');

$writer->query_safe(q{BEGIN; DELETE FROM b});
is(session_state($admin, $unchecked), '00000', 'without validate, it does not wait');
client($node, qw(pg_dump --username=owner --format=custom), "--file=$dir/dump", 'postgres');
client($node, qw(pg_restore --username=owner --exit-on-error --jobs=2 --dbname=copy),
    "--section=$_", "$dir/dump")
  for qw(pre-data data post-data);
is(sql($node, "$state; TABLE b", db => 'copy'), qq({"maximum": 1}|f\n2|{2}), 'a dump with bad rows restores');
is(state_of($node, $_, db => 'copy'), '23514', "and the copy refuses $_") for q{SELECT '2'::n}, $validate;

start_blocked($validate);
is(session_state($other, q{INSERT INTO b VALUES ('1')}),
    '00000', 'kind_validate blocks no writer while it waits');
$writer->query_safe('COMMIT');
is(scalar finish_query($admin), '00000', 'it passes once an older transaction has mended the rows');
is(sql($node, $state),          '{"maximum": 1}|t', 'and says so');

for my $prepares (0, 1) {
    start_over();
    $writer->query_safe(
        q{BEGIN; CREATE TABLE c AS SELECT '2'::n} . ($prepares ? q{; PREPARE TRANSACTION 'c'} : ''));
    sql($node, $unchecked);
    start_blocked($validate);
    $writer->query_safe($prepares ? q{COMMIT PREPARED 'c'}    : 'COMMIT');
    fails_for('c', $prepares ? 'the same if that is prepared' : 'it sees the table of an older transaction');
}

# No table has the bad value when the first scan runs, but a snapshot has.
start_over();
sql($node, "INSERT INTO a VALUES ('2'); $unchecked");
$other->query_safe('BEGIN');
start_blocked($validate);
$writer->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$other->query_safe('DELETE FROM a; COMMIT');
wait_until($node, "SELECT pg_blocking_pids($admin->{pid}) = ARRAY[$writer->{pid}]");
$writer->query_safe('INSERT INTO b TABLE a; COMMIT');
fails_for('b', 'it sees a value that is copied from a deleted row');

start_over();
$writer->query_safe(q{CREATE TEMP TABLE staged AS SELECT '2'::n});
is(state_of($node, $tighten), '55006', "another connection's temporary rows cannot be checked");
$writer->query_safe('TRUNCATE staged');
is(sql($node, "$tighten; $state"), '{"maximum": 1}|t', 'but its empty table can');
$writer->query_safe('DROP TABLE staged');

# kind_alter's locks do not reach a value that is checked and not stored yet, so it does not vouch for the kind.
for (
    [ 'a transaction stays open',     'BEGIN', $tighten,          undef ],
    [ 'one is open, in a block',      'BEGIN', "BEGIN; $tighten", undef,   'COMMIT' ],
    [ 'one begins before the commit', undef,   "BEGIN; $tighten", 'BEGIN', 'COMMIT' ],
    [
        'a table is made before the commit',
        undef,
        "BEGIN; $tighten",
        q{CREATE TABLE c AS SELECT '2'::n}, 'COMMIT'
    ],
  )
{
    my ($name, $before, $call, $after, $end) = @$_;
    start_over();
    $writer->query_safe($before) if $before;
    my $warning = messages_of($call);
    $writer->query_safe($after)   if $after;
    $warning .= messages_of($end) if $end;
    like($warning, qr/WARNING: .* not validated yet/, "it warns if $name");
    is(sql($node, $state), '{"maximum": 1}|f', 'and leaves the kind to be validated');
    session_state($writer, 'ROLLBACK');
}
$_->quit for $admin, $writer, $other;

done_testing();
