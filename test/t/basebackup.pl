# Runs docs/guides/backups.md on real backups. From version 17 on it also starts the server that the page restores.
use strict;
use warnings;

use Ckpt::Docs qw(code_blocks run_blocks);
use Ckpt::Test qw(:all);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node            = new_node('main', allows_streaming => 1, extra => ['--wal-segsize=1']);
my $has_incremental = sql($node, 'SHOW server_version_num') >= 170_000;
if ($has_incremental) {
    $node->append_conf('postgresql.conf', 'summarize_wal = on');
    $node->restart;
}

my $folder = PostgreSQL::Test::Utils::tempdir();
local $ENV{CATALOG} = $node->connstr('postgres');
local $ENV{BACKUPS} = "$folder/all backups";
mkdir $ENV{BACKUPS} or die "$ENV{BACKUPS}: $!\n";

# Each backup finds one more row changed in a table of many pages. Nothing here needs to reach the disk.
sql($node, 'CREATE TABLE work AS SELECT n, 0 AS backup FROM generate_series(1, 10000) AS n');
my $functions = <<'SH';
pg_basebackup() {
    psql -Xqc 'UPDATE work SET backup = (SELECT max(backup) + 1 FROM work) WHERE n = (SELECT max(backup) * 1000 + 1 FROM work)'
    command pg_basebackup --no-sync "$@"
}
pg_combinebackup() { command pg_combinebackup --no-sync "$@"; }
SH

# What the commands print, on one line.
sub shell {
    my ($commands) = @_;
    my ($ok, $output) = run_on($node, 'bash', '-euo', 'pipefail', '-c', $functions . $commands);
    return ($ok ? '' : 'failed: ') . join ' ', split ' ', $output;
}

# A block either defines functions, or has commands. One with no "# =>" must print nothing.
sub run_shell_block {
    my ($block) = @_;
    if ($block->{text} =~ /\A\w+\(\) [{]/) {
        $functions .= $block->{text};
        return;
    }
    for my $line (split /\n/, $block->{text}) {
        my ($command, $shown) = split /\s*# => ?/, $line;
        is(shell($command), $shown // '', $command);
    }
    return;
}

for my $block (code_blocks('docs/guides/backups.md')) {
    next                        if $block->{heading} eq 'Incremental backups' && !$has_incremental;
    run_blocks($node, [$block]) if $block->{language} eq 'sql';
    run_shell_block($block)     if $block->{language} eq 'sh';
}

if ($has_incremental) {
    is(shell('take_backup thu wed; check_backup thu; expire_backups 0; latest_backup'),
        'stored thu', 'expiry keeps the ancestors of an incremental backup');
    is(shell('rm -r "$BACKUPS/../restored"; restore_latest "$BACKUPS/../restored"'),
        '', 'a lineage of three is restored');
    is(shell('rm "$BACKUPS/wed/global/pg_control"; check_backup wed; latest_backup; expire_backups 0'),
        'tue thu wed', 'damage to a backup also rules out the one on top of it');
}

is(shell('take_backup fri; check_backup fri; latest_backup'), 'stored fri', 'a new full backup takes over');
is(shell('echo 99 > "$BACKUPS/fri/PG_VERSION"; check_backup fri; latest_backup'),
    'tue', 'until it is damaged');
like(
    sql($node, "SELECT detail FROM ckpt.manifests WHERE manifest_id = 'fri'"),
    qr/checksum mismatch for file "PG_VERSION"/,
    'the catalog has the reason'
);

# The kind refuses a real manifest after each of these changes.
my %faults = (
    q{doc #- '{Files, 0, Checksum}'}                                 => '$.Files[0].Checksum required',
    q{jsonb_set(doc, '{Files, 1, Path}', doc #> '{Files, 0, Path}')} => '$.Files[1].Path x-ckpt-unique',
    q{jsonb_set(doc, '{Files}', '[]')}                               => '$.Files no_control_file',
);
for my $changed (sort keys %faults) {
    is(sql($node, <<~"SQL"), $faults{$changed}, "the kind finds $faults{$changed}");
        SELECT path || ' ' || code FROM ckpt.manifest_latest('pg/main'), ckpt.violations(kind, $changed)
        SQL
}

sql($node, <<'SQL');
SELECT ckpt.manifest_put('pg/main', '../all backups', '{}'), ckpt.manifest_report('pg/main', '../all backups', false, now())
SQL
is(
    shell('expire_backups 0; delete_retired; ls "$BACKUPS"'),
    '../all backups fri tue',
    'an id cannot name another folder'
);
is(shell('rm "$BACKUPS/tue/PG_VERSION"; check_backup tue; latest_backup; expire_backups 0'),
    '', 'with no good backup, the page expires none');
is(sql($node, "SELECT state FROM ckpt.manifests WHERE manifest_id = 'tue'"),
    'failed', 'so the last one stays');

if ($has_incremental) {
    isnt(sql($node, <<~'SQL'), 0, 'the restored backup was incremental');
        SELECT count(*) FROM ckpt.manifests, jsonb_path_query(doc, '$.Files[*].Path ? (@ like_regex "/INCREMENTAL[.]")')
        WHERE manifest_id = 'thu'
        SQL
    my $restored = PostgreSQL::Test::Cluster->new('restored');
    rename "$folder/restored", $restored->data_dir or die "restored: $!\n";
    $restored->append_conf('postgresql.conf', 'port = ' . $restored->port);
    $restored->start;
    is(
        sql(
            $restored,
            q{SELECT count(*), string_agg(n || ':' || backup, ' ' ORDER BY n) FILTER (WHERE backup > 0) FROM work}
        ),
        '10000|1:1 1001:2 2001:3 3001:4',
        'the restored server has every row, with the changes from before each of the four backups'
    );
}

done_testing();
