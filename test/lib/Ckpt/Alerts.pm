# The real exporter on loopback, with contrib/prometheus/sql_exporter.yml, and promtool on what it serves.
package Ckpt::Alerts;

use strict;
use warnings;

use Carp       qw(croak);
use Ckpt::Test qw(sql);
use Cwd        qw(getcwd);
use Exporter   qw(import);
use HTTP::Tiny;
use IPC::Run ();
use JSON::PP qw(encode_json);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(value_of fires);

my $RULES = getcwd() . '/contrib/prometheus/alerts.yml';

# Only the jobs' intervals differ from the file's.
sub start {
    my ($class, $node) = @_;
    my $dir     = PostgreSQL::Test::Utils::tempdir();
    my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
    append_to_file("$dir/config.yml",
        slurp_file('contrib/prometheus/sql_exporter.yml') =~ s/interval: \K\w+/100ms/gr);
    local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
    my $process = IPC::Run::start(
        [ 'prometheus-sql-exporter', "-config.file=$dir/config.yml", "-web.listen-address=$address" ]);
    return bless { node => $node, address => $address, process => $process }, $class;
}

sub stop {
    my ($self) = @_;
    return $self->{process}->kill_kill;
}

sub value_of {
    my ($series, $name, @labels) = @_;
    my @found = grep { /^sql_(?:ckpt_)?$name\{/ } keys %$series;
    for my $label (@labels) {
        @found = grep { index($_, $label) >= 0 } @found;
    }
    return @found == 1 ? $series->{ $found[0] } : undef;
}

sub series_once_run {
    my ($self, @clocks) = @_;
    my $now      = sql($self->{node}, 'SELECT extract(epoch FROM now())');
    my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;        ## no critic (ProhibitPackageVars)
    while (time < $deadline) {
        my $reply =
          HTTP::Tiny->new(proxy => undef, http_proxy => undef)->get("http://$self->{address}/metrics");
        my %series = $reply->{content} =~ /^(sql_\w+\{.*\}) (\S+)$/mg;
        return \%series if !grep { (value_of(\%series, $_, 'read_at') // 0) <= $now } @clocks;
        sleep 0.05;
    }
    croak "the exporter has not run @clocks";
}

# The series after a whole run of the jobs with these clocks: by default, of both. A clock that has moved during that
# run is given as "running".
sub scrape {
    my ($self, @clocks) = @_;
    my ($before, $series) = map { $self->series_once_run(@clocks ? @clocks : qw(catalog doctor)) } 1, 2;
    $series->{$_} = 'running' for grep { /read_at/ && $series->{$_} != $before->{$_} } keys %$series;
    return $series;
}

# promtool evaluates the rules on these series, held for two hours, in which a clock runs or stands. Exactly the wanted
# alerts must then fire, each given as [name, its key, check or query]. A series that changes is given as an array, with
# a value for each minute.
sub fires {
    my ($what, $series, @wanted) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    my @input = map {
        {
            series => $_,
            values => ref $series->{$_} ? "@{ $series->{$_} }"
            : $series->{$_} eq 'running' ? '0+60x120'
            : /read_at/                  ? '0+0x120'
            :                              "$series->{$_}+0x120"
        }
    } keys %$series;
    my @samples =
      map { { labels => sprintf('{alertname="%s", on="%s"}', @$_) =~ s/, on=""//r, value => 1 } } @wanted;
    my $firing =
      'count by (alertname, on) (label_join(ALERTS{alertstate="firing"}, "on", "", "key", "check_name", "query"))';
    my $test = {
        interval         => '1m',
        input_series     => \@input,
        promql_expr_test => [ { expr => $firing, eval_time => '2h', exp_samples => \@samples } ]
    };
    my $file = PostgreSQL::Test::Utils::tempdir() . '/test.yml';
    append_to_file($file, encode_json({ rule_files => [$RULES], tests => [$test] }));
    my $passed = IPC::Run::run([ qw(promtool test rules), $file ], '>&', \my $output);
    return ok($passed, $what) || diag $output;
}

1;
