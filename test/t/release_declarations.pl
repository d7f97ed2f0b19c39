# The library may be newer or older than the SQL that declares its functions. A missing argument counts as NULL and a
# missing column is left out, or the call is refused with advice. Reading past either would crash the server.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database);
use Ckpt::Test   qw(:all);
use Test::More;

my $node = new_node('main', conf => 'jit = off');
fill_database($node, 'postgres');
sql($node, "\\i test/deploy/releases/calls.sql\n\\i test/deploy/releases/misdeclared.sql");

for my $kind ('fewer arguments', 'fewer columns', 'more columns') {
    my $cases = "FROM outcomes WHERE kind = '$kind'";
    note sql($node, "SELECT count(*), count(*) FILTER (WHERE got = 'outdated') $cases");
    is(sql($node, "SELECT * $cases AND got NOT IN (usual, 'outdated')"),
        '', "$kind: the usual outcome, or a refusal");
    is(sql($node, "SELECT * $cases AND usual ~ '^(42[^5]|XX)'"), '', 'every case reaches the library');
    my $expected = $kind eq 'fewer columns' ? '1 rows' : 'outdated';
    isnt(sql($node, "SELECT count(*) $cases AND got = '$expected'"), 0, "some give \"$expected\"");
}

done_testing();
