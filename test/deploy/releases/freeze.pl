# Run by "make freeze": writes the files of test/deploy/releases/VERSION and sql/released to $CKPT_OUT.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database view_columns check_copy);
use Ckpt::Test   qw(:all);
use File::Copy   qw(copy);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node();
fill_database($node, 'postgres');
my $version = sql($node, "SELECT extversion FROM pg_extension WHERE extname = 'ckpt'");
my $scripts = sql($node, "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'") . '/extension';
my $columns = view_columns($node, 'postgres');
my ($dumped, $dump) = run_on($node, 'pg_dump');
ok($dumped, 'pg_dump');
check_copy('the database to freeze', $node, 'postgres', $columns, 'kept');

my @tables = split /\n/, sql($node, "SELECT tablename FROM pg_tables WHERE schemaname = 'ckpt'");
is_deeply([ grep { $dump !~ /^COPY ckpt[.]$_ .*\n(?!\\[.]$)/m } @tables ],
    [], 'the dump has rows of every table');
isnt(sql($node, <<~'SQL'), 0, "a column has a user's kind");
    SELECT count(*) FROM pg_attribute JOIN ckpt.user_kinds ON atttypid = kind::regtype
    SQL

my $dir = "$ENV{CKPT_OUT}/$version";
mkdir $dir                     or die "$dir: $!\n";
mkdir "$ENV{CKPT_OUT}/scripts" or die "scripts: $!\n";
copy($_, "$ENV{CKPT_OUT}/scripts")
  or die "$_: $!\n"
  for "$scripts/ckpt--$version.sql", glob "$scripts/ckpt--*--$version.sql";
append_to_file("$dir/views.txt", "$columns\n");

# Older servers and psql do not know these lines.
append_to_file("$dir/dump.sql", $dump =~ s/^(?:\\(?:un)?restrict|SET transaction_timeout) .*\n//mgr);
system_or_bail('sh', '-c', 'cd "$0" && sha256sum -- * >SHA256SUMS', $dir);

done_testing();
