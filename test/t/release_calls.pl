# Between a package upgrade and ALTER EXTENSION, this library runs on an older release's SQL. Every call of each
# release must do there what it does on this version's SQL, and the update must leave what users built in place.
use strict;
use warnings;

use Ckpt::Backup   qw(create_roles check_copy);
use Ckpt::Releases qw(releases current_version restored call_results);
use Ckpt::Test     qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('main', bare => 1, conf => 'jit = off');
create_roles($node);
my $current = current_version($node);

for my $release (releases()) {
    my ($old, $updated) = map { restored($node, $release, $release) } 1 .. 2;
    sql($node, '\i test/deploy/releases/calls.sql', db => $_) for $old, $updated;
    is(sql($node, 'TABLE uncalled', db => $old), '', "every public routine of $release has a statement")
      or diag 'Add one to test/lib/catalog_calls.sql or test/deploy/releases/pure_calls.sql.';

    sql($node, '\i test/deploy/releases/dependents.sql', db => $updated);
    for my $object (
        'FUNCTION ckpt.cursor_advance',
        'AGGREGATE ckpt.chain_tip(bigint, text, bytea)',
        'VIEW ckpt.status'
      )
    {
        my $error = error_of($node, "BEGIN; ALTER EXTENSION ckpt DROP $object; DROP $object", db => $updated);
        like(
            $error,
            qr/^2BP01: (?=.*view mine[.])(?=.*function mine[.])/s,
            "an update could not drop $object"
        );
    }
    is(error_of($node, "ALTER EXTENSION ckpt UPDATE TO '$current'", db => $updated),
        '', "$release updates under users' views and function bodies");
    is(sql($node, 'TABLE lost_grants', db => $updated),      '', 'and keeps every routine, with its grants');
    is(sql($node, <<~'SQL', db => $updated) =~ s/^t\n?//mgr, '', 'the bodies on views still give their rows');
        SELECT format('SELECT CASE count(*) WHEN (SELECT count(*) FROM %s) THEN ''t'' ELSE %1$L END FROM mine.%1$I()', name)
        FROM public_views WHERE to_regclass(format('mine.%I', name)) IS NOT NULL \gexec
        SQL

    my ($got, $wanted) = map { call_results($node, $_) } $old, $updated;
    is(keys %$got, sql($node, 'SELECT count(*) FROM calls', db => $old), 'every statement has run');
    for my $statement (sort keys %$got) {
        unlike($got->{$statement}, qr/^"FAILED/, "on $release: $statement");

        # The checks of doctor are written in SQL, so each version has its own.
        is($got->{$statement}, $wanted->{$statement}, "as on $current") if $statement !~ /ckpt[.]doctor/;
    }
    check_copy("this library on $release", $node, $old, slurp_file("test/deploy/releases/$release/views.txt"));
}

done_testing();
