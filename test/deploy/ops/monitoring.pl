# The set-up in docs/operating/monitoring.md, the real exporter on loopback, and the alert rules on what it serves.
# One exporter runs through all the changes, so that a series which outlives its cause is noticed.
# packages: prometheus-sql-exporter prometheus
use strict;
use warnings;

use Ckpt::Alerts qw(value_of fires);
use Ckpt::Backup qw(fill_database);
use Ckpt::Docs   qw(run_blocks sql_blocks);
use Ckpt::Test   qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('main', allows_streaming => 1, conf => 'fsync = on');
run_blocks($node, [ grep { $_->{heading} eq 'Prometheus' } sql_blocks('docs/operating/monitoring.md') ]);
command_ok([qw(promtool check rules --lint-fatal contrib/prometheus/alerts.yml)],
    'promtool accepts the rules');

my $exporter = Ckpt::Alerts->start($node);
END { local $? = 0; $exporter->stop if $exporter }

sub after {
    my ($what, $statements, @alerts) = @_;
    sql($node, $statements);
    my $series = $exporter->scrape;
    fires($what, $series, @alerts);
    return $series;
}

sub hours_pass {
    my ($hours) = @_;
    return <<~"SQL";
        UPDATE ckpt.key_data SET last_moved_at = last_moved_at - interval '$hours h', last_write_at = last_write_at - interval '$hours h';
        UPDATE ckpt.health_data SET noted_at = noted_at - interval '$hours h';
        SQL
}

subtest 'an empty catalog' => sub {
    my $series = after('raises no alert', 'SELECT');
    is(value_of($series, 'catalog', 'col="keys"'), 0, 'and is exported');
    fires(
        'an exporter that no longer reads',
        { map { $_ => $series->{$_} =~ s/running/0/r } keys %$series },
        [ CkptMetricsStale => '' ],
        [ CkptJobStalled   => '' ]
    );
    fires(
        'its first job alone',
        { map { $_ => /^sql_ckpt_catalog/ ? 0 : $series->{$_} } keys %$series },
        [ CkptMetricsStale => '' ]
    );
    fires('no exporter', {}, [ CkptMetricsStale => '' ]);
};

subtest 'lag and errors' => sub {
    my ($stuck, $failing, $stopped, $growing) =
      map { [ "Ckpt$_" => 'p' ] } qw(PipelineStuck PipelineFailing PipelineStopped LagGrowing);
    my $report = sub { "SELECT ckpt.status_report('p', 1, $_[0]);" };
    after('a job fails in its first batch', $report->("error => 'no table'"), $failing);
    after('it is behind, and has never moved', $report->('source_end => 10'), $failing, $stuck);
    my $series = after('it moves', "SELECT ckpt.cursor_advance('p', 0, 4, 1)");
    is(value_of($series, 'lag', 'key="p"'), 6, 'its lag is exported');

    my ($lag) = grep { /^sql_ckpt_lag/ } keys %$series;
    my $with_lag = sub { +{ %$series, $lag => [@_] } };
    fires('a lag that grows, though each batch takes some of it',
        $with_lag->(map { 10 * $_ + 500 * ($_ % 5) } 0 .. 120), $growing);
    fires('one that each batch clears', $with_lag->(map { $_ * ($_ % 20) } 0 .. 120));
    fires('one that shrinks',           $with_lag->(map { 1000 - $_ } 0 .. 120));
    fires('one that rose once',         $with_lag->((5) x 30, (900) x 91));

    after('it stands while it is behind', hours_pass(2), $stuck);
    after('it stands at the end',         "SELECT ckpt.cursor_advance('p', 4, 10, 1);" . hours_pass(2));
    after('errors keep coming there',     $report->("error => 'no broker'"), $failing);
    after('an old error there holds nothing up', hours_pass(2));
    after('until the source grows',              $report->('source_end => 11'), $failing, $stuck);
    after('it catches up, and no worker comes again',
        "SELECT ckpt.cursor_advance('p', 10, 11, 1);" . hours_pass(26), $stopped);
    after('a worker waits for more', "SELECT ckpt.lease_acquire('p', 'w', '1 h');" . hours_pass(26));

    after(
        'claims have stopped',
        "CALL ckpt.key_drop('p'); SELECT ckpt.item_claim('files', 'a');" . hours_pass(2),
        [ CkptPipelineStuck => 'files' ]
    );
    after('because no file is waiting', "SELECT ckpt.status_report('files', source_end => 0)");
    sql($node, "CALL ckpt.key_drop('files')");
};

subtest 'a key that only keeps backups is not stuck' => sub {
    my @keys = qw(backups cursor bookmark items);
    after(
        'unlike one that has a position too',
        <<~"SQL" . hours_pass(2), map { [ CkptPipelineStuck => $_ ] } @keys[ 1 .. 3 ]);
        SELECT ckpt.manifest_put(key, 'm', '{}'), ckpt.manifest_report(key, 'm', true, now())
        FROM string_to_table('@keys', ' ') AS key;
        SELECT ckpt.cursor_advance('cursor', 0, 1, 1), ckpt.watermark_advance('bookmark', NULL, '1', 1), ckpt.item_claim('items', 'a');
        SQL
    sql($node, "CALL ckpt.key_drop('$_')") for @keys;
};

# The catalog has no other key here, so each query in turn is left with no rows.
subtest 'pauses and drops' => sub {
    my @troubled = ([ CkptPipelineStuck => 'k' ], [ CkptLeaseLapsed => 'k' ]);
    my $age      = q{UPDATE ckpt.event_data SET occurred_at = occurred_at - interval '5 hours'};
    after('a key in trouble', <<~'SQL', @troubled);
        SELECT ckpt.cursor_advance('k', 0, 1, ckpt.lease_acquire('k', 'w', '1 microsecond'));
        UPDATE ckpt.key_data SET last_moved_at = now() - interval '2 hours';
        SQL
    after('a paused key is not stuck, and its lease may lapse', "$age; CALL ckpt.key_pause('k')");
    after(
        'a long pause, with a repair in it',
        "$age; CALL ckpt.source_reset('k', 's')",
        [ CkptPausedLong => 'k' ]
    );
    after('its event is pruned', "$age; SELECT ckpt.prune('0', 1)", [ CkptPausedLong => 'k' ]);
    after('a resume',            <<~'SQL',                          @troubled);
        CALL ckpt.key_resume('k');
        SELECT ckpt.lease_acquire('k', 'w', '1 microsecond');
        UPDATE ckpt.key_data SET last_moved_at = now() - interval '2 hours';
        SQL
    after('a pause of its prefix is new, whatever came before', "$age; CALL ckpt.prefix_pause('')");
    after(
        'until it is long',
        q{UPDATE ckpt.pause_data SET paused_at = now() - interval '5 hours'},
        [ CkptPausedLong => 'k' ]
    );
    after('and ends', "CALL ckpt.prefix_resume('')", @troubled);
    my $series = after('a drop, however old', "CALL ckpt.key_drop('k'); $age");
    is_deeply([ grep { /key="k"/ } keys %$series ], [], 'leaves no series');
    after('a dropped key that starts anew', "CALL ckpt.key_resume('k')");
};

subtest 'rejects' => sub {
    my $reject =
      q{SELECT ckpt.reject_put('r/', NULL, '', '22P02', 'no JSON'), ckpt.item_claim('r/0', random()::text)};
    after('a new reject',        $reject, [ CkptNewRejects => 'r/' ]);
    after('an old one',          q{UPDATE ckpt.reject_data SET rejected_at = now() - interval '2 hours'});
    after('a new one beside it', $reject, [ CkptNewRejects => 'r/' ]);
    after('both are removed',    q{SELECT ckpt.reject_remove('r/', array_agg(reject_id)) FROM ckpt.rejects});
    sql($node, q{CALL ckpt.key_drop('r/0')});
};

fill_database($node, 'postgres');
sql($node, <<~'SQL');
    SELECT ckpt.lease_release(key, token) FROM leases WHERE key LIKE '%/lapsed';
    UPDATE ckpt.set_data SET created_at = now();
    SELECT ckpt.manifest_report(key, 'last', true, now()) FROM ckpt.status WHERE key LIKE '%/run';
    CALL ckpt.key_drop('k');
    DELETE FROM ckpt.health_data WHERE fact = 'error';
    UPDATE ckpt.reject_data SET rejected_at = now() - interval '2 hours';
    SQL

subtest 'a filled catalog' => sub {
    my $series = after(
        'a failing check',
        'ALTER ROLE team_a SET synchronous_commit = off',
        [ CkptCheckFailing => 'synchronous_commit' ]
    );
    sql($node, 'ALTER ROLE team_a RESET synchronous_commit');
    is(
        value_of($series, 'catalog', 'col="keys"'),
        sql($node, 'SELECT count(*) FROM ckpt.status'),
        'the number of keys'
    );
    like(value_of($series, 'idle_seconds', 'key="a/main"', qq{col="$_"}),
        qr/^\d{1,3}[.]/, "the time since a $_")
      for qw(write move);
    cmp_ok(value_of($series, 'lease_remaining_seconds', 'key="a/leased"', 'holder="worker-1"'),
        '>', 3e10, 'a live lease');
    is(value_of($series, 'sets', 'key="a/main"', 'col="registered"'), 2, 'registered sets');
    is(value_of($series, 'sets', 'key="a/main"', 'col="restorable"'), 1, 'restorable sets');
    is(value_of($series, 'manifests', 'key="a/backups"'),             1, 'a verified manifest');
    is(value_of($series, 'check', 'check_name="fsync"'),              1, 'a check that passes');
};

subtest 'backups' => sub {
    my @unproven = ([ CkptNoVerifiedManifest => 'new' ], [ CkptNoRestorableSet => 'new' ]);
    after('none is verified yet', <<~'SQL', @unproven);
        SELECT ckpt.manifest_put('new', 'base', '{}'), ckpt.manifest_put('new', 'next', '{}', parent_id => 'base');
        SELECT ckpt.set_register('new', backup_set(1));
        SQL
    after('they are verified, and the set is years old', <<~'SQL', [ CkptBackupTooOld => 'new' ]);
        SELECT ckpt.manifest_report('new', 'next', true, now());
        SELECT ckpt.restore_record('new', backup_verification(1, member)) FROM unnest('{controller,store}'::text[]) AS member;
        SQL
    after('a base and a member fail, and the key is paused', <<~'SQL', @unproven);
        SELECT ckpt.manifest_report('new', 'base', false, now()), ckpt.restore_fail('new', 'store-1', now());
        CALL ckpt.key_pause('new');
        SQL
    after('all are retired and pruned', <<~'SQL', @unproven);
        CALL ckpt.key_resume('new');
        SELECT ckpt.manifest_retire('new', '{base,next}');
        CALL ckpt.set_retire('new', 'set-1');
        SELECT ckpt.prune('0', 1);
        SQL
    is(
        sql(
            $node,
            "SELECT key FROM ckpt.checkpoint_sets WHERE key = 'new' UNION SELECT key FROM ckpt.manifests WHERE key = 'new' AND doc IS NOT NULL"
        ),
        '',
        'so that nothing is left of them'
    );
    after('the key is dropped', "CALL ckpt.key_drop('new')");
};

subtest 'the age of a backup' => sub {
    my @too_old = ([ CkptBackupTooOld => 'daily' ]);
    after('the proven one was taken two days ago, though it was stored and tested now', <<~'SQL', @too_old);
        SELECT ckpt.manifest_put('daily', 'old', '{}', taken_at => now() - interval '48 hours');
        SELECT ckpt.manifest_report('daily', 'old', true, now());
        SQL
    after('a newer one is not tested',
        "SELECT ckpt.manifest_put('daily', 'new', '{}', taken_at => now() - interval '25 hours')", @too_old);
    after('until it is', "SELECT ckpt.manifest_report('daily', 'new', true, now())");
};

subtest 'a failing query is noticed by itself' => sub {
    my %needed_by = (
        'EXECUTE ON FUNCTION ckpt_health' => [ ckpt_monitor => 'ckpt_check' ],
        'SELECT ON ckpt.events'           => [ PUBLIC       => 'ckpt_paused_seconds' ],
        'SELECT ON ckpt.checkpoint_sets'  => [ PUBLIC       => 'ckpt_sets' ],
        'SELECT ON ckpt.backup_status'    =>
          [ PUBLIC => qw(ckpt_idle_seconds ckpt_sets ckpt_manifests ckpt_backup_age_seconds) ],
    );
    for my $privilege (sort keys %needed_by) {
        my ($role, @queries) = @{ $needed_by{$privilege} };
        after(
            "without $privilege",
            "REVOKE $privilege FROM $role",
            map { [ CkptQueryFailing => $_ ] } @queries
        );
        sql($node, "GRANT $privilege TO $role");
    }
    after('until it works again', 'SELECT');
};

subtest 'a job that hangs is noticed by itself' => sub {
    my $holder = session($node);
    my $waits =
      "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'relation' AND usename = 'ckpt_monitor'";
    $holder->query_safe('BEGIN; LOCK ckpt.commit_data');
    wait_until($node, $waits);
    fires('doctor waits for a lock', $exporter->scrape('catalog'), [ CkptJobStalled => '' ]);

    $exporter->stop;
    $exporter = Ckpt::Alerts->start($node);
    fires('from its first run', $exporter->scrape('catalog'), [ CkptJobStalled => '' ]);
    $holder->quit;
};

subtest 'on a standby' => sub {
    my $standby = new_standby($node);
    $exporter->stop;
    $exporter = Ckpt::Alerts->start($standby);
    my $series = $exporter->scrape;
    fires('no query fails', $series);
    is(value_of($series, 'check', 'check_name="catalog_invariants"'), 1,     'a check that it judges');
    is(value_of($series, 'check', 'check_name="fsync"'),              undef, 'one that it does not');
};

is(state_of($node, "SET ROLE ckpt_monitor; $_"), '42501', "the exporter's role cannot $_")
  for "SELECT ckpt.cursor_get('a/main')", "SELECT ckpt.prune('0')";
is(state_of($node, 'SET ROLE team_a; SELECT ckpt_health()'),
    '42501', 'and nobody else can borrow its function');

done_testing();
