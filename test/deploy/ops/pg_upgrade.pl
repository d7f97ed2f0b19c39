# pg_upgrade between the two staged versions carries the whole catalog over, also one that a plain owner installed.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database view_columns check_copy client);
use Ckpt::Test   qw(:all);
use Cwd          qw(getcwd);
use PostgreSQL::Test::Utils;
use Test::More;

my ($from,       $to)         = sort map { /^CKPT_PREFIX_(\d+)$/ } keys %ENV;
my ($old_prefix, $new_prefix) = @ENV{ "CKPT_PREFIX_$from", "CKPT_PREFIX_$to" };

my $old = new_node('old', install_path => $old_prefix, extra => ['--data-checksums']);
sql($old, 'CREATE ROLE owner; CREATE DATABASE own OWNER owner');
sql($old, 'SET ROLE owner; CREATE EXTENSION ckpt CASCADE', db => 'own');
fill_database($old, 'postgres');
fill_database($old, 'own', as => 'owner');
sql($old, "CREATE ROLE gone; CALL ckpt.grant_access('gone', 'admin'); DROP ROLE gone");

# pg_upgrade gives the step a new OID, and the name of its owner is no longer the one that was registered.
sql($old, 'ALTER ROLE author RENAME TO renamed');

# A guard's trigger has an OID in its name, which a restore changes.
my $triggers =
  "SELECT tgrelid::regclass::text, rtrim(tgname, '0123456789'), tgenabled FROM pg_trigger ORDER BY 1, 2";
my $guards  = sql($old, $triggers);
my %columns = map { $_ => view_columns($old, $_) } qw(postgres own);
$old->stop;

my $new = new_node('new', install_path => $new_prefix, bare => 1);
$new->stop;

# pg_upgrade leaves its scripts in the working directory.
my $checkout = getcwd();
chdir $new->basedir or die "chdir: $!\n";
command_ok(
    [
        "$new_prefix/bin/pg_upgrade", '--no-sync',       '--socketdir',   $new->host,
        '--old-bindir',               "$old_prefix/bin", '--old-datadir', $old->data_dir,
        '--old-port',                 $old->port,        '--new-bindir',  "$new_prefix/bin",
        '--new-datadir',              $new->data_dir,    '--new-port',    $new->port
    ],
    'pg_upgrade'
);
chdir $checkout or die "chdir: $!\n";

$new->start;
like(sql($new, 'SHOW server_version'), qr/^$to/, 'the new server runs');
check_copy("database $_", $new, $_, $columns{$_}, 'kept') for sort keys %columns;
is(sql($new, $triggers),                                  $guards, 'the guards fire as before');
is(state_of($new, "INSERT INTO runs ($_) VALUES ('{}')"), '23514', "a user's kind still checks $_")
  for qw(doc other);
is(sql($new, "SELECT ckpt.is_valid('public.run', doc) FROM runs"), 't', 'and is found by name');

# The tables must still be registered for dumps, and open to the owner.
my $dump = $new->basedir . '/own.dump';
local $ENV{PATH} = "$new_prefix/bin:$ENV{PATH}";
client($new, qw(pg_dump --role=owner --format=custom), "--file=$dump", 'own');
sql($new, 'CREATE DATABASE restored OWNER owner');
client($new, qw(pg_restore --role=owner --dbname=restored), $dump);
check_copy('dumped and restored afterwards', $new, 'restored', $columns{own}, 'ended');
is(sql($new, $triggers, db => 'restored'), $guards, 'with the same guards');

done_testing();
