# The OCI image, unpacked, serves a PostgreSQL 18 that has no ckpt of its own. Run it by "make test-image".
# packages: umoci skopeo binutils
use strict;
use warnings;

use Ckpt::Backup   qw(create_roles check_copy);
use Ckpt::Releases qw(releases current_version restored);
use Ckpt::Test     qw(:all);
use File::Basename qw(basename);
use JSON::PP       qw(decode_json);
use List::Util     qw(uniq);
use PostgreSQL::Test::Utils;
use Test::More;

my ($archive) = glob "$ENV{CKPT_IN}/*.oci.tar";
my $scratch   = PostgreSQL::Test::Utils::tempdir_short();
my $mount     = "$scratch/bundle/rootfs";
my $node      = new_node('main', bare => 1);

sub output_of {
    my (@command) = @_;
    my ($ok, $output) = run_on($node, @command);
    return $ok ? $output : die "@command: $output\n";
}

sub needed_by {
    my (@files) = @_;
    return uniq output_of('readelf', '--dynamic', @files) =~ /[(]NEEDED[)].*\[(.*)\]/g;
}

# skopeo is what the manual uploads the image with, and it checks every digest as it copies.
output_of('skopeo', 'copy', "oci-archive:$archive", "oci:$scratch/layout:copy");
output_of(qw(umoci unpack --rootless --image), "$scratch/layout:copy", "$scratch/bundle");
my $image = decode_json(output_of('skopeo', 'inspect', "oci:$scratch/layout:copy"));
like($archive, qr/-\Q$image->{Architecture}\E[.]oci[.]tar$/, 'the image is for the architecture in its name');
is(output_of('find', $mount, qw(-mindepth 1 ! -perm -o=r)), '', 'any user can read it');

subtest 'its libraries' => sub {
    my @bundled = glob "$mount/system/*";

    # The base image is Debian with Debian's packages of the server.
    my ($debians_server) = glob '/usr/lib/postgresql/*/bin/postgres';
    my %present          = map { $_ => 1 } needed_by($debians_server), map { basename($_) } @bundled;
    is_deeply([ grep { !$present{$_} && !/^ld-linux/ } needed_by("$mount/lib/ckpt.so", @bundled) ],
        [], 'are in the image, or the server needs them too');
    is_deeply([ output_of('readelf', '--dynamic', "$mount/lib/ckpt.so") =~ /[(]R(?:UN)?PATH[)].*\[(.*)\]/g ],
        ['$ORIGIN/../system'], 'are not looked for in folders of the machine that built it');
};

output_of(qw(make uninstall));
ok(!has_extension($node, 'ckpt'), 'ckpt is absent at first');

# The two settings that CloudNativePG makes for a volume.
$node->append_conf('postgresql.conf', <<~"END");
    extension_control_path = '\$system:$mount/share'
    dynamic_library_path = '\$libdir:$mount/lib'
    END
$node->restart;
is($image->{Labels}{'org.opencontainers.image.version'}, current_version($node), 'the label has its version');

sql($node, 'CREATE ROLE owner; CREATE DATABASE job OWNER owner');
my $output = sql($node, "SET ROLE owner;\n\\i test/deploy/packages/main_job.sql", db => 'job');
is("$output\n", slurp_file('test/deploy/packages/main_job.out'), "the main job, as a database's owner");

my $maps = sql($node, <<~'SQL', db => 'job');
    SELECT ckpt.matches_schema('{"pattern": "^(?!x)a+$"}', '"a"');
    SELECT pg_read_file('/proc/self/maps');
    SQL
like($maps, qr{\Q$mount\E/$_}, "the server loads $_ from the image") for 'lib/ckpt', 'system/libpcre2-32';

create_roles($node);
for my $release (grep { $_ ne current_version($node) } releases()) {
    my $db = restored($node, $release, $release);
    sql($node, 'ALTER EXTENSION ckpt UPDATE', db => $db);
    check_copy("$release, updated from the image",
        $node, $db, slurp_file("test/deploy/releases/$release/views.txt"), 'kept');
}

done_testing();
