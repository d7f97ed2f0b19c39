# Each kind of dump restores the whole catalog, into another cluster where every role has another OID.
use strict;
use warnings;

use Ckpt::Backup qw(create_roles fill_database view_columns check_copy client);
use Ckpt::Test   qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $dir    = PostgreSQL::Test::Utils::tempdir();
my $source = new_node('source');
fill_database($source, 'postgres');
sql($source, "CREATE ROLE gone; CALL ckpt.grant_access('gone', 'admin'); DROP ROLE gone");
my $columns = view_columns($source, 'postgres');

is(sql($source, <<'SQL'), '', 'every table and sequence is filled, and registered for dumps');
SELECT relname FROM pg_class
WHERE relnamespace = 'ckpt'::regnamespace AND relkind IN ('r', 'S') AND relpersistence = 'p'
  AND (pg_relation_size(oid) = 0 OR oid NOT IN (SELECT unnest(extconfig) FROM pg_extension))
SQL

client($source, 'pg_dump', "--file=$dir/plain.sql");
client($source, 'pg_dump', "--file=$dir/inserts.sql",     '--column-inserts');
client($source, 'pg_dump', "--file=$dir/custom",          '--format=custom');
client($source, 'pg_dump', "--file=$dir/schema.sql",      '--schema-only');
client($source, 'pg_dump', "--file=$dir/data.sql",        '--data-only');
client($source, 'pg_dump', "--file=$dir/no_triggers.sql", '--data-only', '--disable-triggers');

my $target = new_node('target', bare => 1);
create_roles($target);

sub load {
    my ($db, @files) = @_;
    client($target, qw(psql -Xq --set=ON_ERROR_STOP=1 --output=/dev/null),
        "--dbname=$db", map { "--file=$dir/$_" } @files);
}

my %restore = (
    plain       => sub { load(@_, 'plain.sql') },
    inserts     => sub { load(@_, 'inserts.sql') },
    data_only   => sub { load(@_, 'schema.sql', 'data.sql') },
    no_triggers => sub { load(@_, 'schema.sql', 'no_triggers.sql') },
    parallel    => sub { client($target, 'pg_restore', '--jobs=4', "--dbname=$_[0]", "$dir/custom") },
);
for my $db (sort keys %restore) {
    sql($target, "CREATE DATABASE $db");
    $restore{$db}->($db);
    check_copy($db, $target, $db, $columns, 'ended');
}
is(sql($target, 'SELECT count(*) FROM ckpt.grant_data', db => 'plain'),
    2, 'the grant of a dropped role stays behind');

client($target, qw(pg_restore --clean --single-transaction --dbname=plain), "$dir/custom");
check_copy('--clean over a filled database', $target, 'plain', $columns, 'ended');

sql($target, 'CREATE DATABASE cloned TEMPLATE parallel');
check_copy('CREATE DATABASE ... TEMPLATE', $target, 'cloned', $columns, 'ended');

# An id is indexed as itself or as its hash, by its length. That must not depend on the encoding.
{
    local $ENV{PGCLIENTENCODING} = 'UTF8';
    my $ids = <<~'SQL';
        SELECT DISTINCT ckpt.item_claim(key, id), ckpt.manifest_put(key, id, jsonb_build_object(id, 1))
        FROM unnest(ARRAY['ids', long_id('key')]) AS key, generate_series(1, 1000, 9) AS n, repeat(U&'\00e9', n) AS id
        SQL
    sql($source, 'CREATE DATABASE with_ids TEMPLATE postgres', db => 'template1');
    is(sql($source, $ids, db => 'with_ids'), 't|stored', 'ids of every length are stored');

    # jsonb orders an object's fields by their length in the database's encoding.
    my $with_ids = view_columns($source, 'with_ids') =~ s/^manifests[.]doc .*\n//mr;
    client($source, qw(pg_dump --format=custom), "--file=$dir/utf8", 'with_ids');
    sql($target, "CREATE DATABASE latin1 ENCODING 'LATIN1' TEMPLATE template0");
    client($target, qw(pg_restore --dbname=latin1), "$dir/utf8");
    check_copy('into LATIN1', $target, 'latin1', $with_ids, 'ended');
    is(sql($target, $ids, db => 'latin1'), 'f|replayed', 'and each id is found there');
}

# The source has gone on since the dump, so its workers hold tokens that the copy has never heard of.
my $lost =
  sql($source, "SELECT max(ckpt.lease_acquire('a/leased', 'w', '1 min', true)) FROM generate_series(1, 50)");
my $dumped = sql($target, q{SELECT fence FROM ckpt.key_data WHERE key = 'a/leased'}, db => 'data_only');
is(state_of($target, "SELECT ckpt.fence_check('a/leased', $dumped)", db => 'data_only'),
    'KP009', 'the token at the time of the dump has ended');
is(sql($target, "SELECT ckpt.lease_acquire('a/leased', 'w', '1 min') > $lost", db => 'data_only'),
    't', 'the next token is above those that were lost');

done_testing();
