# Manifests with text that is not ASCII are the same ones after a dump and a restore into another encoding.
use strict;
use warnings;

use Ckpt::Backup qw(client);
use Ckpt::Test   qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

# This file is not read as Unicode: its strings are UTF-8 bytes, and so is what psql sends and prints.
local $ENV{PGCLIENTENCODING} = 'UTF8';

# The long id has a hash for its handle, though LATIN1 would make it short enough without. jsonb orders "é" and "ab"
# differently in the two encodings.
my $puts = <<'SQL';
SELECT ckpt.manifest_put('clé', repeat('é', 200), '{"é": "café", "ab": 1}', 'public."modèle"'),
       ckpt.manifest_put('clé', 'été', '{"é": "thé", "ab": 2}', 'public."modèle"', parent_id => repeat('é', 200))
SQL

my $node = new_node();
sql($node, q{CALL ckpt.kind_create('public."modèle"', '{"required": ["é"]}')});
sql($node, q{SELECT ckpt.manifest_put('clé', 'périmé', '{}')});
is(sql($node, $puts), 'stored|stored', 'two manifests are stored');
is(sql($node, q{SELECT manifest_id FROM ckpt.manifest_expire('clé', '0'); SELECT ckpt.prune('0')}),
    "périmé\n1", 'and a third is retired and pruned');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
client($node, 'pg_dump', '--format=custom', "--file=$dump");
sql($node, q{CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0});
client($node, 'pg_restore', '--dbname=latin', $dump);

my @latin = (db => 'latin');
is(sql($node, $puts, @latin), 'replayed|replayed', 'in LATIN1 the same puts are replays');
is(state_of($node, $puts =~ s/thé/the/r, @latin), 'KP004', 'another document is none');
is(state_of($node, q{SELECT ckpt.manifest_put('clé', 'périmé', '{}')}, @latin),
    'KP004', 'the retired id stays used');
is(sql($node, q{SELECT length(manifest_id), doc ->> 'é' FROM ckpt.manifest_lineage('clé', 'été')}, @latin),
    "200|café\n3|thé", 'the lineage is whole');
is(sql($node, <<'SQL', @latin), '0', 'and a failure of the base reaches its child');
SELECT FROM ckpt.manifest_report('clé', repeat('é', 200), false, now()) \gset
SELECT count(*) FROM ckpt.manifest_latest('clé', false)
SQL

done_testing();
