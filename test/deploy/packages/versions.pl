# The build stops at once outside the supported versions of PostgreSQL, and the packages claim the same range.
use strict;
use warnings;

use IPC::Run ();
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Test::More;

# What make says when PGXS gives this version, or '' if it would go on.
sub refusal {
    my ($major, $goal) = @_;
    my $ok = IPC::Run::run([ 'make', '--dry-run', "PGXS=$ENV{CKPT_PGXS}", "MAJORVERSION=$major", $goal ],
        '>&', \my $output);
    return $ok ? '' : $output;
}

my @built = grep { refusal($_, 'all') eq '' } 13 .. 21;
is("@built", '15 16 17 18 19', 'the versions that build');
like(
    refusal($_, 'install'),
    qr/ckpt supports PostgreSQL 15 to 19, and .* is version $_/,
    "the message for $_"
) for 14, 20;
is(refusal(20, 'clean'), '', 'make clean works with any');

is(join(' ', split ' ', slurp_file('debian/pgversions')), "@built", 'the Debian package');
is(
    decode_json(slurp_file('META.json.in'))->{prereqs}{runtime}{requires}{PostgreSQL},
    sprintf('>= %d.0.0, < %d.0.0', $built[0], $built[-1] + 1),
    'the PGXN archive'
);
like((run_command([ 'env', 'PG=20', 'scripts/install-packages', 'server' ]))[1], qr/15 to 19/, 'the scripts');

done_testing();
