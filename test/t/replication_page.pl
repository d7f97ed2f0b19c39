# Runs docs/operating/replication.md under a running worker: from PostgreSQL 16 to 18 where the sandbox has those.
use strict;
use warnings;

use Ckpt::Backup qw(fill_database view_columns parse_columns check_in_force);
use Ckpt::Docs   qw(code_blocks run_blocks);
use Ckpt::Test   qw(:all);
use IPC::Run     ();
use Test::More;

my @in    = (db => 'pipelines');
my $blue  = new_node('blue', bare => 1, install_path => $ENV{CKPT_PREFIX_16}, allows_streaming => 'logical');
my $green = new_node(
    'green',
    bare         => 1,
    install_path => $ENV{CKPT_PREFIX_18},
    conf         => "fsync = on\nwal_retrieve_retry_interval = 10ms\nmax_sync_workers_per_subscription = 3"
);
my %node = (blue => $blue, green => $green);
local $ENV{PATH} = $ENV{CKPT_PREFIX_18} ? "$ENV{CKPT_PREFIX_18}/bin:$ENV{PATH}" : $ENV{PATH};

sql($blue, 'CREATE DATABASE pipelines');
sql($blue, 'CREATE EXTENSION ckpt CASCADE', @in);
fill_database($blue, 'pipelines');
sql($blue, <<~'SQL', @in);
    CREATE ROLE loader LOGIN;
    CALL ckpt.grant_access('loader', 'write', 'orders');
    CREATE TABLE orders (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n bigint);
    GRANT INSERT ON orders TO loader;
    CALL ckpt.table_guard('orders', 'orders');
    CREATE PROCEDURE load(token numeric, steps integer) LANGUAGE plpgsql AS $$
    DECLARE
        at numeric := coalesce((SELECT checkpoint_id FROM ckpt.cursor_get('orders')), 0);
    BEGIN
        FOR n IN at + 1 .. at + steps LOOP
            PERFORM ckpt.cursor_advance('orders', n - 1, n, token), ckpt.lease_renew('orders', token, '1 h');
            INSERT INTO orders (n) VALUES (n);
            COMMIT;
            PERFORM pg_sleep(0.005);
        END LOOP;
    END $$;
    -- This puts blue's tokens ahead of the clock, so that the clock alone would not do on green.
    CALL ckpt.leases_revoke(5000000000);
    SQL

my @as_loader = (@in, extra_params => ['--username=loader']);
my $token     = sql($blue, "SELECT ckpt.lease_acquire('orders', 'worker', '1 h')", @as_loader);
my $worker    = IPC::Run::start(
    [ 'psql', '-X', $blue->connstr('pipelines') . ' user=loader', '-c', "CALL load($token, 1000000000)" ],
    '>&', \my $last_words);

sub wait_for_more_rows {
    my ($node) = @_;
    my $rows = sql($node, 'SELECT count(*) FROM orders', @in);
    return wait_until($node, "SELECT count(*) > $rows + 10 FROM orders", 'pipelines');
}

my %before = (
    '2. Let green follow blue' => sub { wait_for_more_rows($blue) },
    '3. Stop the workers'      => sub { wait_for_more_rows($green) },
    '4. Switch'                => sub {
        my ($old, $new) = map { +{ parse_columns(view_columns($_, 'pipelines')) } } $blue, $green;
        unlike($new->{'status.lease_live'}, qr/true/, 'no lease is live on green');
        delete @$_{qw(status.lease_live status.state)} for $old, $new;
        is_deeply($new, $old, 'every view on green shows what it does on blue');
        is(state_of($green, "SELECT ckpt.lease_acquire('orders', 'worker', '1 h')", @as_loader),
            '25006', 'green refuses a worker that comes too early');
    },
);
for my $block (code_blocks('docs/operating/replication.md')) {
    (delete $before{ $block->{heading} } // sub { })->();
    $block->{text} =~ s/host=(blue|green)/$node{$1}->connstr/ge;
    if ($block->{language} eq 'sh') {
        my ($ok, $output) = run_on($green, 'bash', '-ec', "set -o pipefail\n$block->{text}");
        is_deeply(
            [ $ok, $output =~ /(?:ERROR|error):\s+(.*)/g ],
            [ 1,   'role "postgres" already exists' ],
            'the schema is copied'
        );
        next;
    }
    my ($side, $repeats) = $block->{text} =~ /^-- on (blue|green)(, until)?/
      or die "line $block->{line}: which server?\n";
    $repeats
      ? wait_until($node{$side}, $block->{text}, 'pipelines')
      : run_blocks($node{$side}, [$block], @in);
}
is_deeply([ keys %before ], [], 'the page has every step');

$worker->finish;
like($last_words, qr/terminating connection/, 'the worker ran until it was stopped');
is(state_of($green, "CALL load($token, 1)",              @as_loader), 'KP009', 'its token is void on green');
is(state_of($green, 'INSERT INTO orders (n) VALUES (0)', @as_loader), 'KP010', 'the table is guarded there');
ok(sql($green, "SELECT ckpt.lease_acquire('orders/new', 'worker', '1 h') > $token", @as_loader) eq 't',
    "even a new key's token is past blue's");

my $next = sql($green, "SELECT ckpt.lease_acquire('orders', 'worker', '1 h')", @as_loader);
sql($green, "CALL load($next, 10)", @as_loader);
my $rows = 10 + sql($blue, 'SELECT count(*) FROM orders', @in);
is(sql($green, 'SELECT count(*), count(DISTINCT n), max(n) FROM orders', @in),
    "$rows|$rows|$rows", 'every row is there once');
is(
    sql(
        $green, "SET ROLE team_a; SELECT data -> 'migrated' FROM ckpt.bookmark_get('a/main', 'source', 2)",
        @in
    ),
    'true',
    'grants and migration steps work'
);

check_in_force('pauses, drops, sources, items and retired ids have moved too', $green, 'pipelines');

done_testing();
