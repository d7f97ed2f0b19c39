# A database with every table filled, and the checks that a copy of it must pass.
package Ckpt::Backup;

use strict;
use warnings;

use Ckpt::Test qw(sql state_of session session_state run_on);
use Exporter   qw(import);
use Test::More;

our @EXPORT_OK = qw(create_roles fill_database view_columns parse_columns check_copy check_in_force client);

my @ROLES = qw(operator team_a author);

sub create_roles {
    my ($node) = @_;
    my %exists = map { $_ => 1 } split /\n/, sql($node, 'SELECT rolname FROM pg_roles');
    sql($node, "CREATE ROLE $_") for grep { !$exists{$_} } @ROLES;
    return;
}

# With the option "as", that role does it all and owns the migration step.
sub fill_database {
    my ($node, $db, %options) = @_;
    create_roles($node);
    sql($node, <<"SQL", db => $db);
SET ROLE ${\ ($options{as} // 'NONE')};
\\i test/lib/teams.sql
CALL fill_every_table('a');
SELECT ckpt.prune('0', 1000); -- so that one team's retired manifest has no document
CALL fill_every_table('b');
SELECT ckpt.batch_commit(sink_batch('rewound', 1));
CALL ckpt.cursor_rewind(key_of('rewound'), 0);
CREATE TABLE guarded (n integer);
CALL ckpt.table_guard('guarded', 'a/topic');
CALL ckpt.grant_access('operator', 'admin');
CALL ckpt.grant_access('team_a', 'write', 'a/');
ALTER FUNCTION bookmark_step OWNER TO ${\ ($options{as} // 'author')};
CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');

CREATE TABLE checked (doc jsonb CHECK (ckpt.assert_valid('checkpoint_set', doc)));
CREATE TABLE triggered (doc jsonb, state jsonb);
CREATE TRIGGER valid BEFORE INSERT ON triggered FOR EACH ROW EXECUTE FUNCTION ckpt.reject_invalid(doc, checkpoint_set);
CREATE TRIGGER guard BEFORE UPDATE ON triggered FOR EACH ROW EXECUTE FUNCTION ckpt.guard_bookmark(state);
INSERT INTO checked VALUES (backup_set(1));
INSERT INTO triggered VALUES (backup_set(1), ckpt.bookmark_wrap('source', 2, '{}'));

CALL ckpt.kind_create('public.run', '{"required": ["step"]}');
CREATE TABLE runs (doc public.run, other jsonb CHECK (ckpt.assert_valid('public.run', other)));
INSERT INTO runs VALUES ('{"step": 1}', '{"step": 2}');

CALL ckpt.kind_create('public.altered', '{"definitions": {"n": {"maximum": 9}}}',
    root => '#/definitions/n');
CREATE TABLE alterations (doc public.altered);
INSERT INTO alterations VALUES ('3');
CALL ckpt.kind_alter('public.altered', '{"definitions": {"n": {"maximum": 5}}}', validate => false);
SQL
    return;
}

# A line for each column of each public view: its name, a space, and its values.
sub view_columns {
    my ($node, $db) = @_;
    return sql($node, <<'SQL', db => $db);
SELECT format('SELECT %L || coalesce(json_agg(%I::text ORDER BY v::text COLLATE "C"), ''[]'') FROM %s AS v',
              relname || '.' || attname || ' ', attname, c.oid::regclass)
FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = 'ckpt'::regnamespace AND relkind = 'v' AND relname <> 'kinds'
  AND obj_description(c.oid, 'pg_class') NOT LIKE 'private:%'
ORDER BY relname, attnum \gexec
SQL
}

sub parse_columns {
    my ($lines) = @_;
    return map { split / /, $_, 2 } split /\n/, $lines;
}

# The database holds what fill_database made, and goes on from there. $columns is view_columns of the original;
# views and columns that were added since then are not compared. $leases is 'kept', or 'ended' after a restore.
sub check_copy {
    my ($name, $node, $db, $columns, $leases) = @_;
    my $session = session($node, $db);
    my $value   = sub { scalar $session->query_safe("BEGIN; $_[0]; ROLLBACK") };
    my $state   = sub {
        my $sqlstate = session_state($session, "BEGIN; $_[0]");
        $session->query_safe('ROLLBACK');
        return $sqlstate;
    };
    my %wanted = parse_columns($columns);
    my %got    = parse_columns(view_columns($node, $db));
    if ($leases eq 'ended') {
        unlike($got{'status.lease_live'}, qr/true/, "$name: no lease is live");
        delete @wanted{qw(status.lease_live status.state)};
    }

    subtest $name => sub {
        is_deeply({ %got{ keys %wanted } },                      \%wanted, 'the views are identical');
        is_deeply([ grep { $wanted{$_} eq '[]' } keys %wanted ], [],       'and none is empty');
        is($value->(<<'SQL'), '', 'doctor finds the catalog sound');
SELECT detail FROM ckpt.doctor() WHERE NOT ok AND check_name NOT IN ('fsync', 'full_page_writes')
SQL
        is($value->(<<'SQL'), "0\n5\n0", 'the chains verify, and grow');
SELECT count(*) FROM ckpt.status, ckpt.chain_verify(key) WHERE chain_length > 0;
SELECT seq FROM ckpt.chain_append('a/main', '{}', NULL, 987654321);
SELECT count(*) FROM ckpt.chain_verify_seal(ckpt.chain_seal('a/main', 'secret'), 'secret')
SQL
        is(
            $value->("SET ROLE team_a; SELECT data FROM ckpt.bookmark_get('a/main', 'source', 2)"),
            '{"lsn": 9007199254740995, "migrated": true}',
            'the grant and the migration step work'
        );
        is($state->("SET ROLE team_a; SELECT ckpt.cursor_get('b/main')"), '42501', 'the grant is no wider');
        is($value->(<<'SQL'), 't|t', 'the next token is above the last, on a leased key and on a new one');
SELECT ckpt.lease_acquire('a/new', 'w', '1 min') > max(token), ckpt.lease_acquire('a/lapsed', 'w', '1 min') > max(token)
FROM leases
SQL
        is(
            $state->("SELECT ckpt.lease_renew(key, token, '1 min') FROM leases WHERE key = 'b/leased'"),
            $leases eq 'kept' ? '00000' : 'KP009',
            "leases are $leases"
        );
        is($value->(<<'SQL'), '2|0', 'batches replay and commit');
SELECT count(*), (SELECT count(*) FROM ckpt.batch_commit(sink_batch('b', 3))) FROM ckpt.batch_commit(sink_batch('a', 4))
SQL
        is(
            $value->(
                <<'SQL'), '', 'each manifest has a time, which is when it was stored unless one was given');
SELECT manifest_id FROM ckpt.manifests WHERE taken_at IS DISTINCT FROM stored_at AND manifest_id <> 'imported'
SQL
        is($state->("SELECT ckpt.fence_check('a/main', 987654320)"), 'KP001', 'the fence holds');
        is($state->("SELECT ckpt.cursor_advance('a/main', 0, 18446744073709551614, 987654321, '\\x02')"),
            'KP004', 'the last move is remembered');
        is($value->('SELECT count(*) FROM checked JOIN triggered USING (doc)'),
            1, 'the user tables have their rows');
        is($state->("INSERT INTO $_ VALUES ('{}')"), '23514', "table $_ still validates")
          for qw(checked triggered);
        is($state->("UPDATE triggered SET state = ckpt.bookmark_wrap('source', 1, '{}')"),
            'KP005', 'guard_bookmark still guards');
    };
    $session->quit;
    check_in_force("$name: what is in force", $node, $db)       if $wanted{'events.key'};
    check_guards("$name: guards and prefix pauses", $node, $db) if $wanted{'guards.prefix'};
    is(state_of($node, "UPDATE alterations SET doc = '6'", db => $db), '23514', "$name: an altered kind")
      if $wanted{'user_kinds.validated'};
    return;
}

# Each statement is rolled back. It gives this output, or fails with this SQLSTATE.
my @IN_FORCE = (
    [ 'a pause', 'KP008', "SELECT ckpt.lease_acquire('a/paused', 'w', '1 min', true)" ],
    [ 'a drop',  'KP008', "SELECT ckpt.cursor_advance('a/dropped', 0, 1, 987654321)" ],
    [
        'the fence of a dropped key',
        'KP001', "CALL ckpt.key_resume('a/dropped'); SELECT ckpt.fence_check('a/dropped', 987654320)"
    ],
    [ 'a source',        'KP007',   "SELECT ckpt.source_check('a/topic', 'topic-e', 987654321)" ],
    [ 'the same source', '',        q{SELECT ckpt.source_check('a/topic', E'topic-\u00e9', 987654321)} ],
    [ 'a skip',          'unknown', "SELECT ckpt.commit_outcome('a/topic', 6)" ],
    [ 'a watermark',     'KP002',   "SELECT ckpt.watermark_advance('a/extract', NULL, '1', 987654321)" ],
    [
        'items',
        'f|f|t',
        q{SELECT ckpt.item_claim('b/files', E'caf\u00e9.csv'), ckpt.item_claim('b/files', long_id('item')), ckpt.item_claim('b/files', 'expired')}
    ],
    [ 'the digest of an item', 'KP004', q{SELECT ckpt.item_claim('a/files', E'caf\u00e9.csv', '\x02')} ],
    (
        map {
            [
                "a retired manifest of $_",
                'KP004', qq{SELECT ckpt.manifest_put('$_/backups', 'old', '{"n": 1}', NULL, 987654321)}
            ]
        } qw(a b)
    ),
    [
        'the plan for stored manifests, and their files',
        "{unreplaced} {daily,latest} {needed}\nreplayed",
        q{SELECT string_agg(reasons::text, ' ') FROM ckpt.manifest_plan('a/backups', '{"daily": 1}');
          SELECT ckpt.manifest_put('a/backups', 'torn', '{"n": 4}', NULL, 987654321, 'base', files => '{t}')}
    ],
    [
        'a stored manifest',
        'replayed',
        q{SELECT ckpt.manifest_put('a/backups', 'base', E'{"\u00e9": 2, "ab": 2}', NULL, 987654321)}
    ],
    [
        'a lineage',
        qq{{"n": 3}\n2},
        "SELECT doc FROM ckpt.manifest_latest('a/backups'); SELECT count(*) FROM ckpt.manifest_lineage('a/backups', long_id('manifest'))"
    ],
    [ 'a retired set', 'KP004', "SELECT ckpt.set_register('a/sets', backup_set(1))" ],
    [
        'a withdrawn verification',
        "\nf",
        "SELECT ckpt.restore_record('a/sets', backup_verification(2, 'store')); SELECT restorable FROM ckpt.checkpoint_sets WHERE key = 'a/sets' AND generation = 2"
    ],
    [
        'the count of events',
        'key_resume|3',
        "CALL ckpt.key_resume('a/paused'); SELECT event, event_id FROM ckpt.events WHERE key = 'a/paused' ORDER BY event_id DESC LIMIT 1"
    ],
);

# What fill_positions and fill_backups stored still decides what calls do.
sub check_in_force {
    my ($name, $node, $db) = @_;
    my $script = join '',
      map { "BEGIN \\; " . $_->[2] =~ s/; / \\; /gr . ";\n\\echo '#' :SQLSTATE\nROLLBACK;\n" } @IN_FORCE;
    my (undef, $output) = $node->psql($db, $script, on_error_stop => 0);
    my @outcomes = $output =~ /(.*?)\n?^# (\w{5})\n?/msg;
    return subtest $name => sub {
        for my $case (@IN_FORCE) {
            my ($rows, $state) = splice @outcomes, 0, 2;
            is($state eq '00000' ? $rows : $state, $case->[1], $case->[0]);
        }
    };
}

sub check_guards {
    my ($name, $node, $db) = @_;
    return subtest $name => sub {
        is(state_of($node, $_, db => $db), 'KP010', $_)
          for 'INSERT INTO guarded VALUES (1)', 'TRUNCATE guarded';
        is(state_of($node, "SELECT ckpt.item_claim('a/held/2', 'x')", db => $db),
            'KP008', 'a new key is paused');
    };
}

# One assertion: a client program of PostgreSQL succeeds against the node, and has nothing to say.
sub client {
    my ($node, @command) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    my ($ok, $output) = run_on($node, @command);
    return is($ok ? $output : "failed: $output", '', "@command");
}

1;
