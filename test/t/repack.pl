# pg_repack of the whole database loses no write. It is stopped after copying each table, every call is made, and
# the table must be the same after the swap as before it.
# packages: postgresql-MAJOR-repack
use strict;
use warnings;

use Ckpt::Test qw(:all);
use IPC::Run   ();
use Test::More;
use Time::HiRes qw(usleep);

my $node = new_node('main', conf => "autovacuum_naptime = 1d\njit = off");
plan skip_all => 'this PostgreSQL has no pg_repack' if !has_extension($node, 'pg_repack');
sql($node, <<~'SQL');
    CREATE EXTENSION pg_repack;
    CREATE EXTENSION amcheck;
    \i test/lib/teams.sql
    CALL fill_every_table('a');
    CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
    CALL ckpt.grant_access('pg_monitor', 'read', 'a/');
    CALL ckpt.grant_access('pg_monitor', 'read', 'a/x');
    \i test/lib/catalog_calls.sql
    \i test/stress/dba/repack_writes.sql
    \i test/stress/dba/repack_gate.sql
    CALL prepare_team('team0');

    -- The writer is no superuser, and has no rights on pg_repack's log.
    CREATE ROLE writer;
    CALL ckpt.grant_access('writer', 'admin');
    GRANT INSERT ON leases TO writer;
    ALTER FUNCTION bookmark_step OWNER TO writer;
    ALTER FUNCTION other_step OWNER TO writer;
    SQL

# One connection makes all the writes, so what it remembers of a table has to survive the swap.
my ($keeper, $writer) = map { session($node) } 1 .. 2;
$writer->query_safe('SET ROLE writer; SET client_min_messages = error');
sub value { return scalar $keeper->query_safe(@_) }

my @tables = split /\n/, value('SELECT name FROM private_tables');
my %file   = map { $_ => value("SELECT pg_relation_filenode('$_')") } @tables;

# pg_repack goes by name, so it stops at public.leases once it has swapped ckpt's last table.
value(
    q{SELECT pg_advisory_lock(name::oid::bigint) FROM (TABLE private_tables UNION VALUES ('leases'::regclass)) AS t}
);
my $repack =
  IPC::Run::start([ 'pg_repack', '--no-analyze', '-h', $node->host, '-p', $node->port, 'postgres' ],
    '<', \undef, '>&', \my $output, IPC::Run::timeout($ENV{PGCTLTIMEOUT} * 2));

sub next_copied_table {
    until (value('SELECT count(*) FROM held_repack')) {
        $repack->pump_nb;
        $repack->pumpable or die "pg_repack has ended: $output\n";
        usleep(10_000);
    }
    return value('SELECT copied FROM held_repack');
}

sub let_go {
    my ($table) = @_;
    return value("SELECT pg_advisory_unlock('$table'::regclass::oid::bigint)");
}

for my $team (0 .. $#tables) {
    my $table = next_copied_table();
    value("CALL note_rows('$table')");
    $writer->query_safe("CALL churn('team$team'); CALL prepare_team('team${\ ($team + 1)}')");
    is(value(<<~"SQL"), '', "$table gets every kind of write that a call makes") or diag 'Add it to churn().';
        SELECT operation FROM possible_writes WHERE name = '$table'::regclass
        EXCEPT SELECT operation FROM changes_since_noted('$table')
        SQL
    isnt(value("SELECT count(*) FROM changes_since_noted('$table')"), 0, 'and it has changed');

    value("CALL note_rows('$table')");
    let_go($table);
    next_copied_table();
    isnt(value("SELECT pg_relation_filenode('$table')"), $file{$table}, 'it is swapped');
    is(value("SELECT operation, count(*) FROM changes_since_noted('$table') GROUP BY 1"),
        '', 'with the same rows');
}
let_go(next_copied_table());
ok($repack->finish, 'pg_repack succeeds');
unlike($output, qr/ERROR|WARNING.*ckpt/, 'and has no complaint about ckpt');

my $wrong_hints = <<~'SQL';
    SELECT count(*) FROM ckpt.key_data AS k
    WHERE has_bookmark AND NOT EXISTS (SELECT FROM ckpt.bookmark_data AS b
                                       WHERE (b.ctid, b.key, b.revision) = (bookmark_tid, k.key, bookmark_revision))
    SQL
my $wrong_reads = <<~'SQL';
    SELECT count(*) FROM ckpt.bookmarks AS b LEFT JOIN ckpt.bookmark_get(key, NULL, NULL) AS got ON true
    WHERE (got.data, got.revision) IS DISTINCT FROM (b.stored, b.revision)
    SQL
cmp_ok(value($wrong_hints), '>', 0, 'the swap has moved bookmarks away from their hints');
is(value($wrong_reads), 0, 'and each is still read right');
value(
    q{SELECT ckpt.bookmark_put_returning(key, 'source', 2, '{}', CASE WHEN key LIKE '%/main' THEN 9e9 END, revision)
        FROM ckpt.bookmarks JOIN ckpt.status USING (key) WHERE owner = 'source' AND NOT paused}
);
is(value($wrong_reads), 0, 'also after the next write');

is(state_of($node, <<~'SQL'), '00000', 'the indexes agree with their tables');
    SELECT bt_index_check(indexrelid, true) FROM pg_index JOIN private_tables ON name = indrelid
    SQL
is(
    value(
        q{SELECT detail FROM ckpt.doctor() WHERE NOT ok AND check_name NOT IN ('fsync', 'full_page_writes')}),
    '',
    'doctor finds the catalog sound'
);

$_->quit for $keeper, $writer;
done_testing();
