# The make targets and variables of 0.1.0 still work, "make help" shows every target, and CI leaves none out.
use strict;
use warnings;

use IPC::Run ();
use Test::More;

# The caller's own variables must not reach these runs.
local %ENV = %ENV{qw(PATH HOME)};

sub output_of {
    my (@command) = @_;
    my $ok = IPC::Run::run(\@command, '<', \undef, '>&', \my $output);
    return wantarray ? ($ok, $output) : $output;
}

# The commands that make would run, or '' if it refuses. A phony name without a recipe has none.
sub recipe {
    my (@arguments) = @_;
    my ($ok, $output) = output_of(qw(make --silent --dry-run --always-make), @arguments);
    return $ok ? $output : '';
}

# Each line is a target of 0.1.0, and the variables that change its recipe.
for (split /\n/, <<~'END') {
    all EXTRA_CFLAGS EXTRA_LDFLAGS
    install DESTDIR
    uninstall DESTDIR
    installcheck T
    test T
    test-all PG_VERSIONS
    ubsan T
    asan T PG
    coverage T
    bench ONLY CLOCK PATIENCE RECORD
    bench-scale ONLY CLOCK PATIENCE RECORD
    fuzz SEED CODEC_INPUTS SERVER_INPUTS
    fuzz-short SEED CODEC_INPUTS SERVER_INPUTS
    fuzz-codecs SEED CODEC_INPUTS
    fuzz-server SEED SERVER_INPUTS
    model SEED OPERATIONS
    torture SEED LONG
    torture-bare SEED
    torture-unfenced SEED
    failover SEED LONG
    pooling SEED LONG
    growth DURATION
    test-workers K
    test-cdc K
    END
    my ($target, @variables) = split;
    my $usual = recipe($target);
    ok($usual, "make $target");
    for my $variable (@variables) {
        my $changed = recipe($target, "$variable=17");
        ok($changed && $changed ne $usual, "make $target $variable=");
    }
}
ok(recipe($_), "make $_") for map({ "lint-$_" } qw(c shell python perl java js workflow arm)), qw(
  clean distclean help deps demo psql lint format dist deb ci-targets limits bench-smoke bench-plproxy
  test-sandbox test-packages test-schema test-plproxy test-ops test-pg-upgrade
);
like(recipe(qw(accept T=fence)), qr{results/fence[.]out expected}, 'make accept T=');
is(recipe(qw(freeze EXTVERSION=0.1.0)), '', 'make freeze keeps a release');
ok(recipe(qw(freeze EXTVERSION=0.1.0 AGAIN=1)), 'unless AGAIN=1');

# These reach a script through the environment, so a bad value shows in its complaint.
like(scalar output_of(qw(make test PG=14)),                qr/and not "14"/,        'make test PG=');
like(scalar output_of(qw(make psql PG_CONFIG=/no/such)),   qr{cannot run /no/such}, 'make psql PG_CONFIG=');
like(scalar output_of(qw(make lint FILES=no-such-source)), qr/no-such-source/,      'make lint FILES=');

my @scripts = recipe('install') =~ m{^(.*install .*/extension/?'?)$}mg;
my @names   = map { /(ckpt--[\w.-]+[.]sql)/g } @scripts;
my %times;
ok(@names > 1 && !grep({ $times{$_}++ } @names), "make install names each script once: @names");

my @listed    = output_of(qw(make --silent help))           =~ /^  (\S+)/mg;
my @described = output_of(qw(cat Makefile), glob 'mk/*.mk') =~ /^([\w-]+):.* [#][#] /mg;
is($listed[0], 'demo', 'make help starts with the demo');
is_deeply([ sort @listed ], [ sort @described ], 'and lists each target once');

my @short_runs = split ' ',  output_of(qw(make --silent ci-targets));
my @steps      = split /\n/, output_of(qw(.ci/run --dry-run));
is_deeply(
    [ sort grep { !/^test(?:$|-all )/ } @steps ],
    [ sort qw(lint test-packages test-sandbox), @short_runs ],
    '.ci/run has each target once'
);
is(scalar(grep { /^test(?:$|-all )/ } @steps), 4, 'and the tests on four versions');
is_deeply(
    [
        map { split /\n/, output_of(qw(.ci/run --dry-run), $_) } split ' ',
        output_of(qw(make --silent ci-groups))
    ],
    \@steps,
    "the workflow's groups add up to the same"
);
like(scalar output_of(qw(make --silent ci-group GROUP=other CI_TARGETS=brand-new)),
    qr/^brand-new$/, 'a new target has a group');

done_testing();
