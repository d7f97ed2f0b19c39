# Runs docs/guides/backups.md and examples/pg-backup on real backups, and starts the server that they restore.
use strict;
use warnings;

use Ckpt::Docs qw(code_blocks run_blocks);
use Ckpt::Test qw(:all);
use Cwd        qw(getcwd);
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
local $ENV{PATH}    = getcwd() . "/examples:$ENV{PATH}";
mkdir $ENV{BACKUPS} or die "$ENV{BACKUPS}: $!\n";

# Each backup finds one more row changed in a table of many pages. Nothing here needs to reach the disk.
sql($node, 'CREATE TABLE work AS SELECT n, 0 AS backup FROM generate_series(1, 10000) AS n');
my $functions = <<'SH';
pg_basebackup() {
    psql -Xqc 'UPDATE work SET backup = (SELECT max(backup) + 1 FROM work) WHERE n = (SELECT max(backup) * 1000 + 1 FROM work)'
    command pg_basebackup --no-sync "$@"
}
pg_combinebackup() { command pg_combinebackup --no-sync "$@"; }
export -f pg_basebackup pg_combinebackup
cd "$BACKUPS"
SH

# What the commands print, on one line.
sub shell {
    my ($commands) = @_;
    my ($ok, $output) = run_on($node, 'bash', '-euo', 'pipefail', '-c', $functions . $commands);
    return ($ok ? '' : 'failed: ') . join ' ', split ' ', $output;
}

sub states {
    return sql($node, "SELECT string_agg(state, ' ' ORDER BY seq) FROM ckpt.manifests WHERE key = 'pg/main'");
}

like(shell('pg-backup restore ../restored'), qr/^failed: .* has no proven backup/, 'nothing to restore yet');
for my $block (code_blocks('docs/guides/backups.md')) {
    run_blocks($node, [$block]) if $block->{language} eq 'sql';
    next                        if $block->{language} ne 'sh';
    unlike(shell($_), qr/^failed/, $_) for split /\n/, $block->{text};
}
my $first = shell('ls');
is(shell(q{pg-backup plan '{"last": 1}'}), "$first keep last,latest", 'the plan names the folder');
like(shell('pg-backup restore ../restored'), qr/^failed: .* exists/, 'a restore overwrites nothing');
like(
    shell('pg-backup restore ../older 2020-01-01'),
    qr/^failed: .* by 2020/,
    'and takes nothing newer than was asked'
);

my $next = shell('pg-backup take' . ($has_incremental ? ' --incremental' : ''));
is(shell('rm -r ../restored; pg-backup restore ../restored'), '', 'the next backup is restored');
my $restored = PostgreSQL::Test::Cluster->new('restored');
rename "$folder/restored", $restored->data_dir or die "restored: $!\n";
$restored->append_conf('postgresql.conf', 'port = ' . $restored->port);
$restored->start;
is(
    sql(
        $restored,
        q{SELECT count(*), string_agg(n || ':' || backup, ' ' ORDER BY n) FILTER (WHERE backup > 0) FROM work}
    ),
    '10000|1:1 1001:2',
    'with every row, and the changes from before both backups'
);
$restored->stop('immediate');

my $expire = q{GRACE='0 hours' pg-backup expire '{"last": 1}'};
if ($has_incremental) {
    is(shell($expire), '', 'an incremental backup keeps its base');
    is(sql($node, "SELECT parent_id FROM ckpt.manifests WHERE manifest_id = '$next'"),
        $first, 'which is its parent');
}

my $newest = shell('pg-backup take');
like(
    shell("mv $newest ../aside; ln -s $first $newest; pg-backup check $newest"),
    qr/^failed: .* holds another backup/,
    'a swapped folder fails its check'
);
like(
    shell(
        "rm $newest; mv ../aside $newest; pg-backup check $newest; echo 99 > $newest/PG_VERSION; pg-backup restore ../new"
    ),
    qr/^failed: .* checksum mismatch for file "PG_VERSION"/,
    'damage stops a restore'
);
like(shell('pg-backup check'), qr/^failed: .* $newest is damaged/, 'and fails a check of all');
is(states(), 'verified verified failed', 'the catalog knows which');
like(
    shell("BACKUPS=$folder/unmounted pg-backup check"),
    qr/^failed: .* is no folder/,
    'a missing folder is no damage'
);
shell("cp $first/PG_VERSION $newest/; pg-backup check $newest");
is(states(), 'verified verified verified', 'a repaired backup is proven again');

like(shell($_), qr/^failed/, "refused: $_")
  for 'pg-backup expire 14', q{pg-backup expire '{"within": "14"}'},
  q{GRACE=6 pg-backup expire '{"last": 1}'},
  q{KEY=pg/mian pg-backup expire '{"last": 1}'}, 'pg-backup expire', 'pg-backup check ..';
is(states(), 'verified verified verified', 'none of which retired anything');

is(shell(q{pg-backup expire '{"last": 1}'; ls | wc -l}), 3, 'retired folders stay for a while');
sql($node, <<'SQL');
SELECT ckpt.manifest_put('pg/main', 'odd', '{}', taken_at => '2020-01-01', files => ARRAY['a+b''s *']);
SQL
like(shell(qq{mkdir "a+b's *"; $expire | wc -l; ls}), qr/^3 $newest$/, 'and then go, whatever their names');
is(shell($expire), '', 'once');
sql($node,
    "SELECT ckpt.manifest_put('pg/main', 'up', '{}', taken_at => '2020-01-01', files => '{../all backups}')");
like(shell($expire), qr/^failed: .* does not name a folder/, 'a name cannot lead to another folder');
is(shell('pg-backup check'), '', 'the newest backup is whole');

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

done_testing();
