# Between a package upgrade and ALTER EXTENSION, this library refuses the catalog calls of an older release's SQL, and
# runs its pure functions. The update then leaves what users built in place.
use strict;
use warnings;

use Ckpt::Backup   qw(create_roles);
use Ckpt::Releases qw(releases current_version restored);
use Ckpt::Test     qw(:all);
use Test::More;

my $node = new_node('main', bare => 1, conf => 'jit = off');
create_roles($node);
my $current = current_version($node);

for my $release (grep { $_ ne $current } releases()) {
    my $db = restored($node, $release, $release);
    my @in = (db => $db);
    sql($node, "\\i test/deploy/releases/calls.sql\n\\i test/deploy/releases/dependents.sql", @in);
    is(sql($node, 'TABLE uncalled', @in), '', "every public routine of $release has a statement")
      or diag 'Add one to test/lib/catalog_calls.sql or test/deploy/releases/pure_calls.sql.';

    like(
        error_of($node, "SELECT ckpt.cursor_get('a/main')", @in),
        qr/^57000: .* has ckpt \Q$release\E.*ALTER EXTENSION ckpt UPDATE/s,
        "on $release, the error names the command to run"
    );
    is(sql($node, "SELECT statement FROM calls WHERE NOT pure AND attempt(statement) <> '57000'", @in),
        '', 'every catalog call raises it');
    my $pure   = 'SELECT statement, result_of(statement) FROM calls WHERE pure ORDER BY id';
    my $before = sql($node, $pure, @in);
    unlike($before, qr/[|]FAILED/, 'pure functions go on');
    is(state_of($node, 'INSERT INTO checked TABLE checked', @in), '00000', 'and so do constraints');
    ok(scalar run_on($node, 'pg_dump', $db), 'and pg_dump');

    my $update = "ALTER EXTENSION ckpt UPDATE TO '$current'";
    if (sql($node, 'TABLE on_recreated', @in)) {
        like(
            error_of($node, $update, @in),
            qr/^2BP01: .*view mine[.]/s,
            'a view on a routine that is made anew stops the update, which names it'
        );
        is(sql($node, "SELECT extversion FROM pg_extension WHERE extname = 'ckpt'", @in),
            $release, 'and changes nothing');
        sql($node, "SELECT format('DROP VIEW %s CASCADE', view) FROM on_recreated \\gexec", @in);
    }
    is(error_of($node, $update, @in), '', "$release updates under users' other views and function bodies");
    is(sql($node, 'TABLE lost_grants', @in),                 '', 'and keeps every routine, with its grants');
    is(sql($node, <<~'SQL',            @in) =~ s/^t\n?//mgr, '', 'the bodies on views still give their rows');
        SELECT format('SELECT CASE count(*) WHEN (SELECT count(*) FROM %s) THEN ''t'' ELSE %1$L END FROM mine.%1$I()', name)
        FROM public_views WHERE to_regclass(format('mine.%I', name)) IS NOT NULL \gexec
        SQL
    is(sql($node, $pure, @in), $before, 'pure functions give what they gave');
    is(sql($node, "SELECT statement, attempt(statement) FROM calls WHERE attempt(statement) <> 'ok'", @in),
        '', "every call of $release works on its data");
}

# The next version will be tested with the same statements.
if (grep { $_ eq $current } releases()) {
    my @in = (db => restored($node, $current, $current));
    sql($node, '\i test/deploy/releases/calls.sql', @in);
    is(sql($node, 'TABLE uncalled', @in), '', "every public routine of $current has a statement");
}

done_testing();
