# The three ways in, each into the sandbox's private PostgreSQL and from outside the checkout.
use strict;
use warnings;

use Ckpt::Test qw(new_node run_on sql has_extension);
use File::Path qw(make_path);
use JSON::PP   qw(decode_json);
use PostgreSQL::Test::Utils;
use Test::More;

my ($version) = slurp_file('ckpt.control') =~ /^default_version = '(.*)'/m;
my ($archive) = glob "$ENV{CKPT_IN}/ckpt-$version.zip";
my ($major)   = (run_command([qw(pg_config --version)]))[0] =~ /(\d+)/;
my ($package) = glob "$ENV{CKPT_IN}/postgresql-$major-ckpt_$version-*.deb";
my $scratch   = PostgreSQL::Test::Utils::tempdir_short();
my $node      = new_node('main', bare => 1);

local $ENV{MAKEFLAGS} = '--jobs=2';

sub runs {
    my (@command) = @_;
    my ($ok, $output) = run_on($node, @command);
    ok($ok, "@command") or diag $output;
    return $output;
}

sub install_and_use {
    my ($way, $install, $uninstall) = @_;
    subtest $way => sub {
        ok(!has_extension($node, 'ckpt'), 'ckpt is absent at first');
        $install->();
        sql($node, "CREATE DATABASE $way");
        my $output = sql($node, '\i test/deploy/packages/main_job.sql', db => $way);
        is("$output\n", slurp_file('test/deploy/packages/main_job.out'), 'the main job');
        runs(@$uninstall);
        is_deeply([ grep { -e } glob "$ENV{CKPT_BINDIR}/../lib/ckpt*" ], [], 'the library is removed again');
    };
    return;
}

# The rules are those of the PGXN Meta Spec 1.0.0.
subtest 'META.json' => sub {
    my %files  = map { $_ => 1 } split /\n/, runs('unzip', '-Z1', $archive);
    my $meta   = decode_json(runs('unzip', '-p', $archive, "ckpt-$version/META.json"));
    my %listed = map { $_ => 1 } qw(description generated_by no_index prereqs release_status resources tags);
    is_deeply(
        [ sort grep { !$listed{$_} } keys %$meta ],
        [qw(abstract license maintainer meta-spec name provides version)],
        'has the required fields and no unknown one'
    );
    like($version, qr/^\d+[.]\d+[.]\d+$/, 'the version is semantic');
    is($_->{version}, $version, 'and that of the control file') for $meta, $meta->{provides}{ckpt};
    ok($files{"ckpt-$version/$_"}, "$_ is in the archive") for @{ $meta->{provides}{ckpt} }{qw(file docfile)};
};

subtest 'the manual in the Debian package' => sub {
    my $contents = runs('dpkg-deb', '--contents', $package);
    is_deeply(
        [ sort $contents =~ m{/usr/share/doc/[^/]+/(README\S+|docs/\S+[^/\n])$}mg ],
        [ sort 'README.md', glob 'docs/*/*' ],
        'every page has the name that the others link to'
    );
};

runs(qw(make uninstall));

# The client asks for sudo unless it can write there, though it puts nothing in it.
make_path(runs(qw(pg_config --libdir)) =~ s/\n//r);
install_and_use(
    'archive',
    sub { runs(qw(pgxn install --nosudo), $archive) },
    [ qw(pgxn uninstall --nosudo), $archive ]
);

# dpkg works on the private copy, with an empty database of its own; apt checks the dependencies.
make_path(map { "$scratch/dpkg/$_" } qw(info updates));
append_to_file("$scratch/dpkg/status", '');
my @dpkg = (
    'dpkg',                     "--instdir=$ENV{CKPT_SANDBOX}/pg",
    "--admindir=$scratch/dpkg", '--log=/dev/null',
    '--force-not-root,depends'
);
install_and_use(
    'package',
    sub {
        runs(qw(apt-get install --simulate), $package);
        runs(@dpkg, '--install', $package);
    },
    [ @dpkg, '--purge', $package =~ m{([^/_]+)_[^/]+$} ]
);

my @make = ('make', '-C', "$scratch/a clone");
install_and_use(
    'clone',
    sub {
        runs('git', 'clone', "file://$ENV{CKPT_IN}/ckpt.git", "$scratch/a clone");
        unlike(
            runs(@make),
            qr/clang|-Werror\s|-march=native/,
            'the build needs only gcc, with portable flags'
        );
        runs(@make, 'install');

        # A sample for pg_regress and for the isolation tester, since "make test" runs them all.
        local $ENV{T} = $ENV{T} // 'fence lease_waits user_kind_names';
        like(runs(@make, 'installcheck'), qr/^[1-9]\d* passed, 0 failed$/m, 'installcheck runs tests');
        is(runs('git', '-C', "$scratch/a clone", 'status', '--short'), '', 'git ignores what that left');
    },
    [ @make, 'uninstall' ]
);

done_testing();
