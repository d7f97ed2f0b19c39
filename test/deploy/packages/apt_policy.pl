# However scripts/lib/apt-install-inert ends, the machine keeps its own policy-rc.d. The root and apt-get are mocks.
use strict;
use warnings;

use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;

my $OWN = "#!/bin/sh\nexit 42\n";

sub program {
    my ($path, $text) = @_;
    append_to_file($path, $text);
    chmod 0755, $path or die "$path: $!\n";
    return;
}

# Runs the script once for each signal, which apt-get sends it ('' for none). Returns the policy's path.
sub after_runs {
    my ($prepare, @signals) = @_;
    my $root   = PostgreSQL::Test::Utils::tempdir_short();
    my $policy = "$root/usr/sbin/policy-rc.d";
    make_path(map { "$root/$_" } qw(usr/sbin run bin));
    program("$root/bin/apt-get", <<~"END");
        #!/bin/sh
        [ -z "\$SIGNAL" ] || kill -"\$SIGNAL" \$PPID
        "$policy" some-service start
        echo \$? >>"$root/verdicts"
        END
    $prepare->($policy);
    for my $signal (@signals) {
        local @ENV{qw(CKPT_MOCK_ROOT PATH SIGNAL)} = ($root, "$root/bin:$ENV{PATH}", $signal);

        # Reading to the end of the errors also waits for an apt-get that outlives the script.
        run_command([ 'scripts/lib/apt-install-inert', 'some-package' ]);
    }
    is(slurp_file("$root/verdicts"), "101\n" x @signals, 'no service may start while apt-get runs');
    is_deeply([ grep { -f } glob "$policy.* $root/etc/*/*/*" ], [], 'nothing is left')
      if $signals[-1] ne 'KILL';
    return $policy;
}

my $with_own = sub { program($_[0], $OWN) };
for my $signals ([''], ['TERM'], [ 'KILL', '' ], [ 'KILL', 'KILL', '' ]) {
    is(slurp_file(after_runs($with_own, @$signals)), $OWN, "the policy is back after (@$signals)");
    ok(!-e after_runs(sub { }, @$signals), 'and a machine that had none has none');
}
is(readlink after_runs(sub { symlink 'elsewhere', $_[0] }, 'KILL', ''), 'elsewhere', 'a link stays a link');

is(system(after_runs($with_own, 'KILL'), 'some-service', 'start') >> 8,
    42, 'what a kill leaves defers to the policy');
is(system(after_runs(sub { }, 'KILL'), 'some-service', 'start'), 0, 'or forbids nothing');

done_testing();
