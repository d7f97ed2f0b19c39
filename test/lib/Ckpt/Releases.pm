# Databases with the SQL and the rows of a release in test/deploy/releases.
package Ckpt::Releases;

use strict;
use warnings;

use Ckpt::Test     qw(sql);
use Exporter       qw(import);
use File::Basename qw(basename);
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(releases current_version database_from restored);

sub releases {
    return map { basename($_) } grep { -d } glob 'test/deploy/releases/*';
}

sub current_version {
    my ($node) = @_;
    return sql($node, "SELECT default_version FROM pg_available_extensions WHERE name = 'ckpt'");
}

my $databases = 0;

sub database_from {
    my ($node, $script) = @_;
    my $db = 'db' . ++$databases;
    sql($node, "CREATE DATABASE $db");
    sql($node, $script, db => $db);
    return $db;
}

# The release's dump, restored into that version of the extension.
sub restored {
    my ($node, $release, $version) = @_;
    my $dump = slurp_file("test/deploy/releases/$release/dump.sql");
    $dump =~ s/^CREATE EXTENSION IF NOT EXISTS ckpt .*\K;$/ VERSION '$version';/m
      or die "$release: no ckpt\n";

    # This library does not pin a step under older SQL. The dump has the name of its owner, which is enough.
    $dump = "SET session_replication_role = replica;\n$dump" if $version ne current_version($node);
    return database_from($node, $dump);
}

1;
