# What scripts/sandbox promises: it leaves nothing behind, however it ends. This test runs outside it.
use strict;
use warnings;

use File::Temp qw(tempdir);
use POSIX      qw(setsid);
use Test::More;

my $out = tempdir(CLEANUP => 1);

# A stray daemon that ignores polite signals, then the sandbox's folder, its server and that daemon.
my $report = <<'END';
setsid sh -c 'trap "" INT TERM; exec sleep 600' >/dev/null &
echo "$CKPT_SANDBOX $(head -n 1 "$CKPT_SANDBOX/data/postmaster.pid") $!"
END

sub is_running {
    my ($pid) = @_;
    open my $in, '<', "/proc/$pid/stat" or return 0;
    my $status = <$in>;
    close $in;
    return $status !~ /\) Z /;
}

# Starts a sandbox as a shell would, in a process group of its own, and ends it with $signal if given.
sub leaves_nothing {
    my ($name, $script, $expected_status, $signal) = @_;
    my $pid = open(my $from, '-|') // die "fork: $!\n";    ## no critic (RequireBriefOpen)
    if (!$pid) {
        setsid();
        local $SIG{INT} = 'DEFAULT';
        exec 'scripts/sandbox', '--server', '--out', $out, '--', 'sh', '-c', $report . $script;
    }
    my ($folder, @processes) = split ' ', <$from>;
    subtest $name => sub {
        is(scalar(grep { is_running($_) } @processes), 2, 'the server and the daemon run') if $signal;
        $signal->($pid)                                                                    if $signal;
        close $from;
        is($? >> 8, $expected_status, 'exit status');
        ok($folder && !-e $folder, 'the folder is gone');
        is_deeply([ map { is_running($_) || 0 } @processes ], [ 0, 0 ], 'the processes are gone');
    };
    return;
}

leaves_nothing('Ctrl-C',  'sleep 600', 130, sub { kill INT  => -$_[0] });
leaves_nothing('SIGTERM', 'sleep 600', 143, sub { kill TERM => $_[0] });
leaves_nothing('failure', 'exit 7',    7);
ok(-s "$out/server.log", 'a failure keeps the server log');

local @ENV{qw(PGSERVICE PGDATABASE DATABASE_URL)} = qw(no_such_service no_such_database dbname=none);
leaves_nothing('success',
    '[ "$(id -u)" != 0 ] && psql $DATABASE_URL -c "TABLE ckpt.kinds" >"$CKPT_OUT/kinds"', 0);
ok(-s "$out/kinds", "results come back, and the caller's connection settings do not get in");

done_testing();
