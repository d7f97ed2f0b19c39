# Each release in sql/released and test/deploy/releases is unchanged, restores into this version, and updates to it.
use strict;
use warnings;

use Ckpt::Backup   qw(create_roles check_copy);
use Ckpt::Releases qw(releases current_version database_from restored);
use Ckpt::Test     qw(:all);
use File::Basename qw(basename);
use File::Compare  qw(compare);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node();
create_roles($node);
my $current = current_version($node);

# The sandbox's private copy, which may be written to.
my $scripts = sql($node, "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'") . '/extension';
index($scripts, $ENV{CKPT_SANDBOX} // 'none') == 0 or die "run this through make test\n";

sub installed {
    my ($version) = @_;
    return database_from($node, "CREATE EXTENSION ckpt VERSION '$version' CASCADE");
}

# Installs a release, fills it and updates it. Returns the database, and how it differs from a fresh install.
sub updated {
    my ($release, $version) = @_;
    my $db = restored($node, $release, $release);
    sql($node, "ALTER EXTENSION ckpt UPDATE TO '$version'", db => $db);
    my %count;
    $count{$_}++ for split /\n/, sql($node, '\i test/deploy/releases/definition.sql', db => $db);
    $count{$_}--
      for split /\n/, sql($node, '\i test/deploy/releases/definition.sql', db => installed($version));
    return $db, map { ($count{$_} > 0 ? 'extra ' : 'missing ') . $_ } grep { $count{$_} } sort keys %count;
}

# The database holds what the release's dump did. Since 0.2.0 that includes a user's kind, in both of its uses.
sub check_release {
    my ($name, $db, $release, $leases) = @_;
    my $columns = slurp_file("test/deploy/releases/$release/views.txt");
    check_copy($name, $node, $db, $columns, $leases);
    return if $columns !~ /^user_kinds[.]/m;
    is(state_of($node, "UPDATE runs SET $_ = '{}'", db => $db), '23514', "$name: the kind guards runs.$_")
      for qw(doc other);
    is(state_of($node, 'INSERT INTO runs TABLE runs', db => $db), '00000', "$name: and takes good documents");
    return;
}

sub check_update {
    my ($release, $version)     = @_;
    my ($db,      @differences) = updated($release, $version);
    is_deeply(\@differences, [], "$release updated to $version is defined as a fresh install")
      or diag explain \@differences;
    check_release("$release updated to $version", $db, $release, 'kept');
}

my @releases = releases();
ok(@releases, 'there is a release') or die "run: make freeze\n";

command_ok([ 'sh', '-c', 'cd sql/released && sha256sum --check SHA256SUMS' ],
    'the released scripts are unchanged');
for my $frozen (glob 'sql/released/*.sql') {
    is(compare($frozen, "$scripts/" . basename($frozen)),
        0, basename($frozen) . ' is installed as it was released')
      or diag 'Start a new version for this change, or if it has not shipped: make freeze AGAIN=1';
}

for my $release (@releases) {
    my $dir = "test/deploy/releases/$release";
    command_ok([ 'sh', '-c', 'cd "$0" && sha256sum --check SHA256SUMS', $dir ],
        "the files of $release are unchanged");
    check_release("the dump of $release", restored($node, $release, $current), $release, 'ended');
}
check_update($_, $current) for grep { $_ ne $current } @releases;

# The same on a made-up next version, and on one whose update script forgets all that it should do.
my @changes = (
    'CREATE INDEX next_index ON ckpt.key_data (holder);',
    "CREATE VIEW ckpt.next_view AS SELECT 1 AS one; COMMENT ON VIEW ckpt.next_view IS 'next';",
    'ALTER FUNCTION ckpt.prune COST 7;',
    'ALTER TABLE ckpt.cut_data ALTER cut SET STORAGE EXTERNAL;',
    'GRANT USAGE ON SEQUENCE ckpt.lease_serial TO pg_database_owner;',
    "SELECT pg_catalog.pg_extension_config_dump('ckpt.cut_data', 'WHERE true');",
    'CALL ckpt.enable_guards();',
);
for my $next (qw(next forgetful)) {
    append_to_file("$scripts/ckpt--$next.sql", slurp_file("$scripts/ckpt--$current.sql") . "@changes\n");
    append_to_file("$scripts/ckpt--$current--$next.sql", $next eq 'next' ? "@changes\n" : "\n");
}
my ($next, @unlike) = updated($releases[0], 'next');
is_deeply(\@unlike, [], 'an update that forgets nothing passes');
like(
    error_of($node, "SELECT ckpt.cursor_get('k')", db => $next),
    qr/^57000: this database has ckpt next/,
    'and this library refuses SQL of a version that it does not know'
);
my (undef, @differences) = updated($releases[0], 'forgetful');
for my $missing (
    'next_index',
    'view ckpt.next_view',
    'COST 7',
    'cut jsonb - t e',
    'pg_database_owner=rwU',
    'WHERE true'
  )
{
    ok((grep { /^missing .*\Q$missing/ } @differences), "a forgotten change is found: $missing");
}

done_testing();
