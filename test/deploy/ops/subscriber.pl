# No role gains access through a subscription, and none keeps it after a revoke. From PostgreSQL 16 to 18 where the
# sandbox has those.
use strict;
use warnings;

use Ckpt::Backup qw(view_columns);
use Ckpt::Test   qw(:all);
use Test::More;

my $blue  = new_node('blue', bare => 1, install_path => $ENV{CKPT_PREFIX_16}, allows_streaming => 'logical');
my $green = new_node(
    'green',
    bare         => 1,
    install_path => $ENV{CKPT_PREFIX_18},
    conf         => 'wal_retrieve_retry_interval = 50ms'
);

# The first objects of each cluster get the same OIDs: those of alice, gone and lost are the strangers' on green.
sql($blue, 'CREATE ROLE alice; CREATE ROLE gone; CREATE ROLE lost; CREATE ROLE "1234"; CREATE ROLE author');
sql($green, join '', map { "CREATE ROLE $_;" } qw(stranger1 stranger2 stranger3 author "1234" alice));
is(
    sql($green, "SELECT 'stranger2'::regrole::oid"),
    sql($blue,  "SELECT 'gone'::regrole::oid"),
    'the OIDs collide'
);

my $CURRENT = 'CREATE EXTENSION ckpt CASCADE';
my $OLD     = "CREATE EXTENSION ckpt VERSION '0.1.0' CASCADE";
my ($db, $log_start, $publisher_is_old);

sub on_blue  { return sql($blue,  $_[0], db => $db) }
sub on_green { return sql($green, $_[0], db => $db) }

# The library refuses calls on an older release's SQL, so there the grants are written by hand.
sub grant {
    my ($role, $level, $prefix) = @_;
    return on_blue(
        $publisher_is_old
        ? "INSERT INTO ckpt.grant_data VALUES ('$prefix', '\"$role\"', '$level')"
        : "CALL ckpt.grant_access('$role', '$level', '$prefix')"
    );
}

sub revoke {
    my ($role) = @_;
    return on_blue(
        $publisher_is_old
        ? "DELETE FROM ckpt.grant_data WHERE grantee = '\"$role\"'::regrole"
        : "CALL ckpt.revoke_access('$role')"
    );
}

sub pair {
    my ($name, $blue_setup, $green_setup) = @_;
    ($db, $log_start, $publisher_is_old) = ($name, -s $green->logfile, $blue_setup eq $OLD);
    sql($_, "CREATE DATABASE $db") for $blue, $green;
    on_blue("$blue_setup; CREATE PUBLICATION p FOR ALL TABLES");
    grant('alice', 'write', '');
    on_green($green_setup);
    return;
}

sub subscribe {
    my ($options) = @_;
    return on_green(sprintf 'CREATE SUBSCRIPTION %s CONNECTION $$%s$$ PUBLICATION p WITH (%s)',
        $db, $blue->connstr($db) . " user=postgres", $options);
}

sub catch_up {
    wait_until($green, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", $db);
    my $mark = on_blue('SELECT pg_current_wal_lsn()');
    return wait_until($blue,
        "SELECT replay_lsn >= '$mark' FROM pg_stat_replication WHERE application_name = '$db'");
}

sub stops_with {
    my ($message, $what) = @_;
    $log_start = $green->wait_for_log($message, $log_start);
    return pass($what);
}

sub grants {
    return on_green(
        "SELECT string_agg(grantee::oid::regrole::text, ' ' ORDER BY prefix) FROM ckpt.grant_data");
}

sub failing {
    my ($node, $check) = @_;
    return sql($node, "SELECT detail FROM ckpt.doctor() WHERE check_name = '$check' AND NOT ok", db => $db);
}

# Ends with the subscription dropped.
sub revoke_reaches_open_connection {
    my ($what) = @_;
    my $alice = session($green, $db);
    $alice->query_safe('SET ROLE alice; BEGIN');
    is(session_state($alice, "SELECT ckpt.cursor_get('k')"), '00000', "$what: the grant arrives");
    revoke('alice');
    catch_up();
    is(session_state($alice, "SELECT ckpt.cursor_get('k')"),
        '42501', "$what: a revoke reaches an open transaction");
    $alice->quit;
    return on_green("DROP SUBSCRIPTION $db");
}

sub leave_dropped_grants {
    grant('1234', 'read', 'x');
    return on_blue(<<~'SQL');
        INSERT INTO ckpt.grant_data SELECT '', (n + 'alice'::regrole::oid::integer)::regrole, 'admin' FROM generate_series(1, 2) AS n;
        SQL
}
sql($blue, 'DROP ROLE gone, lost');

for my $binary (qw(false true)) {
    pair("binary_$binary", $CURRENT, $CURRENT);
    leave_dropped_grants();
    subscribe("binary = $binary");
    catch_up();
    is(grants(), 'alice "1234"',
        "binary = $binary: grants go by name, and those of dropped roles stay behind");
    is(failing($_, 'publications') . failing($_, 'subscriptions') . failing($_, 'guard_triggers'),
        '', 'doctor is content')
      for $blue, $green;
    revoke_reaches_open_connection("binary = $binary");
}

pair('old_publisher', $OLD, $CURRENT);
leave_dropped_grants();
subscribe('binary = false');
catch_up();
is(grants(), 'alice "1234"', 'the bare OIDs of a publisher on 0.1.0 stand for no one');
on_green("ALTER SUBSCRIPTION $db DISABLE");
wait_until($blue, 'SELECT NOT bool_or(active) FROM pg_replication_slots');
on_green("ALTER SUBSCRIPTION $db SET (binary = true); ALTER SUBSCRIPTION $db ENABLE");
revoke('1234');
stops_with(qr/role OID in place of a name.*\n.*binary = false/, 'its binary grants are refused');
on_green("ALTER SUBSCRIPTION $db SET (binary = false)");
catch_up();
is(grants(), 'alice', 'and then applied as text');
revoke_reaches_open_connection('a publisher on 0.1.0');

pair('updated', $CURRENT, $OLD);
my $bystander = session($green, $db);
on_green('ALTER EXTENSION ckpt UPDATE');
$bystander->quit;
subscribe('binary = false');
catch_up();
revoke_reaches_open_connection('a subscriber that was updated beside another connection');

pair('restored', $CURRENT, "$CURRENT; ALTER TABLE ckpt.grant_data ENABLE TRIGGER ALL");
subscribe('binary = false');
catch_up();
like(
    failing($green, 'guard_triggers'),
    qr/grant_data does not fire for a subscription/,
    'doctor finds triggers that a restore reset'
);
revoke_reaches_open_connection('without those triggers');

# Green's function of the same name and OID is a superuser's.
my $STEP = 'CREATE FUNCTION step(jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN to_jsonb(current_user)';
pair('steps', "$CURRENT; $STEP; ALTER FUNCTION step OWNER TO author", "$CURRENT; $STEP");
my $oid     = on_green("SELECT 'step'::regproc::oid");
my $resolve = "SELECT data FROM ckpt.bookmark_resolve('{}', 'o', 1)";
on_blue(
    "CALL ckpt.migration_register('o', 0, 'step(jsonb)'); UPDATE ckpt.migration_data SET pinned_oid = $oid");
subscribe('binary = false');
for my $way ('copied', 'updated') {
    catch_up();
    is(state_of($green, $resolve, db => $db), 'KP005', "a step that was $way does not run as another owner");
    on_blue('UPDATE ckpt.migration_data SET step_name = step_name');
}
like(failing($green, 'migration_steps'), qr/belongs to another role/, 'doctor names it');
on_green('ALTER FUNCTION step OWNER TO author');
is(on_green($resolve), '"author"', 'it runs as the same owner');

sql($blue, 'ALTER ROLE alice RENAME TO alicia');
on_blue("CALL ckpt.grant_access('alicia', 'admin')");
stops_with(qr/role "alicia" does not exist/, 'a role that green lacks stops the subscription');
sql($green, 'ALTER ROLE alice RENAME TO alicia');
catch_up();
is(on_green('SELECT role_name, level FROM ckpt.grants'), 'alicia|admin', 'until it is renamed there too');
sql($_, 'ALTER ROLE alicia RENAME TO alice') for $blue, $green;
on_green("DROP SUBSCRIPTION $db");

# The page's test copies a filled catalog. Here every row arrives as a change, and then so does every call's.
pair('streamed', $CURRENT, $CURRENT);
subscribe('binary = true');
catch_up();
on_blue(<<~'SQL');
    DROP PUBLICATION p \; CREATE PUBLICATION p FOR TABLES IN SCHEMA ckpt;
    \i test/lib/teams.sql
    CALL fill_every_table('a');
    CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
    \i test/lib/catalog_calls.sql
    \i test/stress/dba/repack_writes.sql
    CALL prepare_team('b');
    CALL churn('b');
    SELECT ckpt.item_claim(long_id('key'), long_id('item'), ttl => '1 microsecond') FROM generate_series(1, 2);
    CALL ckpt.key_drop(long_id('key'));
    SQL
catch_up();
my @views =
  map { view_columns($_, $db) =~ s/^(?:migrations[.]|status[.](?:lease_live|state) ).*//mgr } $green, $blue;
is($views[0],                             $views[1], 'the changes of every call arrive');
is(failing($green, 'catalog_invariants'), '',        'and agree with each other');
on_green("DROP SUBSCRIPTION $db");

pair('without_ckpt', $CURRENT, 'SELECT');
like(eval { subscribe('binary = false') } // $@, qr/schema "ckpt" does not exist/, 'a subscriber needs ckpt');

SKIP: {
    skip 'only superusers can subscribe before PostgreSQL 16', 1
      if sql($green, 'SHOW server_version_num') < 160_000;

    # Such an owner needs a publisher that asks for a password, unless a superuser waives that.
    sql($green,
        'CREATE ROLE mover LOGIN IN ROLE pg_create_subscription, pg_write_all_data, pg_read_all_data');
    my $own_table = 'CREATE TABLE mine (n integer PRIMARY KEY)';
    for (
        [ copy     => 'true',  'SELECT' ],
        [ fence    => 'false', "SELECT ckpt.fence_check('other', 9)" ],
        [ grant    => 'false', "CALL ckpt.grant_access('author', 'admin')" ],
        [ truncate => 'false', 'TRUNCATE ckpt.key_data' ],
        [ trigger  => 'false', 'INSERT INTO mine VALUES (1)' ],
      )
    {
        my ($name, $copy, $write) = @$_;
        pair("by_$name", "$CURRENT; $own_table", <<~"SQL");
            $CURRENT; $own_table;
            SELECT ckpt.fence_check('k', 5);
            ALTER DATABASE by_$name OWNER TO mover;
            GRANT TRUNCATE ON ckpt.key_data TO mover;
            CREATE FUNCTION plant() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN INSERT INTO ckpt.migration_data VALUES (''o'', 0, ''public'', ''f'', NULL, ''postgres''); RETURN NULL; END';
            CREATE TRIGGER plant AFTER INSERT ON mine FOR EACH ROW EXECUTE FUNCTION plant();
            ALTER TABLE mine ENABLE ALWAYS TRIGGER plant;
            SQL
        subscribe("run_as_owner = true, password_required = false, enabled = false, copy_data = $copy");
        on_green("ALTER SUBSCRIPTION $db OWNER TO mover; ALTER SUBSCRIPTION $db ENABLE");
        on_blue($write);
        stops_with(qr/is private to ckpt/, "the subscription of a plain role is refused: $name");
        like(failing($green, 'subscriptions'), qr/is not a superuser's/, 'doctor names it');
        on_green("DROP SUBSCRIPTION $db");
        is(
            on_green('SELECT fence, (SELECT count(*) FROM ckpt.migration_data) FROM ckpt.key_data')
              . grants(),
            '5|0',
            'nothing was written'
        );
    }
}

done_testing();
