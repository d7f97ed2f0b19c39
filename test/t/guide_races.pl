# People copy the recipes of the guides, so their own SQL is run here by connections that overlap. Each recipe has a
# control: the naive form, which the same interleaving defeats.
use strict;
use warnings;

use Ckpt::Docs qw(sql_blocks);
use Ckpt::Test qw(:all);
use PostgreSQL::Test::Utils;
use Test::More;

# An automatic ANALYZE would hold up the relay.
my $node = new_node('main', conf => "autovacuum = off\nsearch_path = 'guide, public'");
my ($slow, $worker, $observer) = map { session($node) } 1 .. 3;

sub answer { return $observer->query_safe($_[0]) }

sub block_with {
    my ($page, $pattern) = @_;
    return (grep { /$pattern/ } map { $_->{text} } sql_blocks($page))[0];
}

# The block of a page that defines a function, with each of the given pieces replaced.
sub recipe {
    my ($page, %replacements) = @_;
    my $text = block_with($page, qr/^CREATE FUNCTION/m);
    for my $old (sort keys %replacements) {
        $text =~ s/\Q$old\E/$replacements{$old}/g or die "$page no longer has: $old\n";
    }
    return $text;
}

# Installs SQL in an empty database, and returns a token for the key if one is named.
sub install {
    my ($text, $key) = @_;
    sql($node, <<~"SQL");
        DROP SCHEMA IF EXISTS guide CASCADE;
        CREATE SCHEMA guide;
        SELECT format('CALL ckpt.key_drop(%L)', key), format('CALL ckpt.key_resume(%L)', key) FROM ckpt.status \\gexec
        $text
        SQL
    return $key && answer("SELECT ckpt.lease_acquire('$key', 'test', '1 h')");
}

# Runs a statement in a transaction that stays open, and another that has to wait for it. Returns how that one ends.
sub overlap {
    my ($first, $ending, $other, $level) = @_;
    $slow->query_safe("BEGIN; $first");
    $worker->query_safe('BEGIN ISOLATION LEVEL ' . ($level // 'READ COMMITTED'));
    start_query($worker, $other);
    wait_until_blocked($node, $worker);
    $slow->query_safe($ending);
    my ($state, $output) = finish_query($worker);
    $worker->query_safe('COMMIT');
    return $state eq '00000' ? $output : $state;
}

# Four clients each run one of the scripts, at random, 150 times.
sub storm {
    my (@scripts) = @_;
    my $folder = PostgreSQL::Test::Utils::tempdir();
    append_to_file("$folder/$_.sql", $scripts[$_]) for keys @scripts;
    my ($ok, $output) =
      run_on($node, qw(pgbench -n -c 4 -t 150), map { "--file=$folder/$_.sql" } keys @scripts);
    return ok($ok, 'the clients run without an error') || diag $output;
}

subtest 'docs/guides/outbox.md' => sub {
    my $send      = "INSERT INTO outbox (message) VALUES ('{}')";
    my $delivered = "SELECT string_agg(id::text, ' ' ORDER BY id) FROM delivered";
    my $late      = sub {
        my ($token, $opening, $ending) = @_;
        $slow->query_safe($opening);
        answer($_) for $send, "SELECT relay($token, 1000)";
        $slow->query_safe($ending);
        answer("SELECT relay($token, 1000)");
        return answer($delivered);
    };

    my $token = install(recipe('docs/guides/outbox.md') . <<~'SQL', 'shop/outbox');
        CREATE OR REPLACE FUNCTION relay(token numeric, batch_size integer) RETURNS bigint LANGUAGE plpgsql AS $$
        DECLARE
            done bigint := coalesce((SELECT checkpoint_id FROM ckpt.cursor_get('shop/outbox')), 0);
            newest bigint := (SELECT max(id) FROM outbox);
        BEGIN
            IF newest > done THEN
                PERFORM ckpt.cursor_advance('shop/outbox', done, newest, token);
                INSERT INTO delivered SELECT id, message FROM outbox WHERE id > done AND id <= newest;
            END IF;
            RETURN 0;
        END $$;
        SQL
    is($late->($token, "BEGIN; $send", 'COMMIT'), '2',
        'control: with id as the cursor, the late row is lost');

    for my $case (
        [ 'commits late',               "BEGIN; $send",                         'COMMIT',         '1 2' ],
        [ 'was written in a savepoint', "BEGIN; SAVEPOINT s; $send; RELEASE s", 'COMMIT',         '1 2' ],
        [ 'is prepared',      "BEGIN; $send; PREPARE TRANSACTION 'two'", "COMMIT PREPARED 'two'", '1 2' ],
        [ 'has the later id', 'BEGIN; SELECT pg_current_xact_id()',      "$send; COMMIT",         '1 2' ],
        [ 'rolls back',       "BEGIN; $send",                            'ROLLBACK',              '2' ]
      )
    {
        my ($name, $opening, $ending, $expected) = @$case;
        $token = install(recipe('docs/guides/outbox.md'), 'shop/outbox');
        is($late->($token, $opening, $ending), $expected, "a message that $name");
    }

    $token = install(recipe('docs/guides/outbox.md'), 'shop/outbox');
    answer($_) for "$send, ('{}'), ('{}')", $send, $send;
    is(join(' ', map { answer("SELECT relay($token, 1)") } 1 .. 4),
        '0 4 1 0', 'small batches get on, and keep a transaction whole');

    answer($send);
    is(overlap("SELECT relay($token, 9)", 'COMMIT', "SELECT relay($token, 9)"),
        '0', 'a second relay repeats nothing');
    answer($send);
    is(overlap("SELECT relay($token, 9)", 'ROLLBACK', "SELECT relay($token, 9)"),
        '1', 'or makes up for a failed one');

    storm("BEGIN; $send;\n\\set us random(0, 3000)\n\\sleep :us us\n$send; COMMIT;",
        "SELECT relay($token, 5);");
    answer("SELECT relay($token, 100000)");
    is(answer($delivered), answer($delivered =~ s/delivered/outbox/r), 'every message arrives once');

    answer("CALL ckpt.source_reset('shop/outbox', 'another server', keep_position => true)");
    is(state_of($node, "SELECT relay(ckpt.lease_acquire('shop/outbox', 'test', '1 h'), 9)"),
        'KP007', "another server's cursor stops the relay");
};

subtest 'docs/guides/extracts.md' => sub {
    my $copied = "SELECT string_agg(id::text, ' ' ORDER BY id) FROM customer_versions";

    my $page = 'docs/guides/extracts.md';

    # The horizon stays behind a connection that is still waking up, so the last step runs until row 2 is there.
    my $catch_up = sub {
        my ($token) = @_;
        return wait_until($node,
            "SELECT extract_customers($token, 9) \\gset\nSELECT max(id) = 2 FROM customer_versions");
    };
    my $late = sub {
        my ($opening, $ending, @replacements) = @_;
        my $token = install(recipe($page, @replacements), 'crm/customers');
        $slow->query_safe($opening);
        answer($_) for 'INSERT INTO customers VALUES (2)', "SELECT extract_customers($token, 9)";
        $slow->query_safe($ending);
        $catch_up->($token);
        return answer($copied);
    };
    my $write = 'INSERT INTO customers VALUES (1)';
    is($late->("BEGIN; $write", 'COMMIT', 'CALL ckpt.horizon(before)' => 'before := now()'),
        '2', 'control: without the horizon, the late row is lost');
    is($late->("BEGIN; $write", 'COMMIT'),         '1 2', 'a row that commits late');
    is($late->('BEGIN',         "$write; COMMIT"), '1 2', 'a row that is written late, with an early time');
    is($late->("BEGIN; $write; PREPARE TRANSACTION 'late'", "COMMIT PREPARED 'late'"),
        '1 2', 'a prepared row');

    my $refusal = qr/updated_at must be a timestamptz, and never NULL/;
    my $token   = install(recipe($page, ' NOT NULL DEFAULT' => ' DEFAULT'), 'crm/customers');
    answer('INSERT INTO customers VALUES (1, NULL, NULL), (2, NULL, now())');
    like(error_of($node, "SELECT extract_customers($token, 9)"),
        $refusal, 'a row with no time stops the extract');
    answer('UPDATE customers SET updated_at = now()');
    $catch_up->($token);
    is(answer($copied), '1 2', 'until it has one');

    $token = install(recipe($page, 'updated_at timestamptz' => 'updated_at timestamp'), 'crm/customers');
    like(error_of($node, "SELECT extract_customers($token, 9)"), $refusal, 'so does a column without a zone');
    my $view = <<~'SQL';
        CREATE TABLE zoneless (id bigint, name text, updated_at timestamp DEFAULT timezone('America/New_York', now()));
        CREATE VIEW customers AS SELECT id, name, updated_at AT TIME ZONE 'America/New_York' AS updated_at FROM zoneless;
        SQL
    answer("SET timezone = 'Asia/Tokyo'");
    my ($table) = recipe($page) =~ /\A(.*\n.*\n)/;
    is($late->("BEGIN; $write", 'COMMIT', $table => $view),
        '1 2', 'a view that names the zone loses no late row');

    my $tie  = "INSERT INTO customers SELECT generate_series(1, 5), 'tied', '2020-03-01 09:00:00.123456Z';";
    my $ties = sub {
        my $token = install(recipe($page, @_) . $tie, 'crm/customers');
        answer("SET timezone = '$_'; SELECT extract_customers($token, 2)")
          for qw(Asia/Tokyo UTC Asia/Kolkata UTC);
        return answer($copied);
    };
    is($ties->('(updated_at, id) > (after_time, after_id)' => 'updated_at > after_time'),
        '1 2', 'control: by time alone, the rest of a tie is lost');
    is($ties->(), '1 2 3 4 5', 'with the id it is copied, in any time zone');

    $token = install(recipe($page) . $tie, 'crm/customers');
    my $extract = "SELECT extract_customers($token, 2)";
    is(overlap($extract, 'COMMIT', $extract), 'KP002', 'a retry that overtakes its first attempt is refused');
    is(overlap($extract, 'ROLLBACK', $extract), '2',   'unless that attempt fails');
    is(overlap("SELECT ckpt.lease_acquire('crm/customers', 'other', '1 h', true)", 'COMMIT', $extract),
        'KP001', 'a takeover stops a batch that was already read');
    is(answer($copied), '1 2 3 4', 'no row was copied twice');
};

subtest 'docs/guides/files.md: a webhook' => sub {
    my $request = sub { qq{SELECT receive_payment('$_[0]', '{"amount": $_[1]}')} };
    my $claim =
      q{ckpt.item_claim('payments', request_id, ckpt.fingerprint(body), ttl => '7 days', timeout => '10 s')};

    install(
        recipe(
            'docs/guides/files.md', "NOT $claim" => 'EXISTS (SELECT FROM payments p WHERE p.request_id = $1)'
        )
    );
    is(state_of($node, $request->('a', 1)), 'KP010', 'the guard refuses a payment without a claim');
    answer("CALL ckpt.table_unguard('payments')");
    $slow->query_safe('BEGIN; ' . $request->('a', 1));
    answer($request->('a', 1));
    $slow->query_safe('COMMIT');
    is(answer('SELECT count(*) FROM payments'), '2', 'control: a look before the insert pays twice');

    install(recipe('docs/guides/files.md', q{'10 s'} => q{'1 h'}));    # a loaded machine must not time out
    answer($request->('first', 0));
    for my $level ('READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE') {
        my ($kept, $failed, $changed) = map { $request->("$level $_", 1) } 1 .. 3;
        is(overlap($kept,    'COMMIT',   $kept,   $level), 'duplicate', "$level: a copy waits");
        is(overlap($failed,  'ROLLBACK', $failed, $level), 'accepted',  'and stands in for a failure');
        is(overlap($changed, 'COMMIT',   $request->("$level 3", 2), $level),
            'KP004', 'but not with another body');
    }
    $slow->query_safe('BEGIN; ' . $request->('open', 1));
    is(answer($request->('other', 1)), 'accepted', 'another request does not wait');
    $slow->query_safe('COMMIT');
    is(answer('SELECT count(*), sum(amount) FROM payments'), '12|11', 'each was paid once');

    answer("BEGIN; CALL ckpt.table_waive('payments'); TRUNCATE payments; CREATE SEQUENCE copies; COMMIT");
    storm(
        "BEGIN; SELECT receive_payment('storm-' || nextval('copies') % 600 / 3, '{}');\n\\sleep 1 ms\nCOMMIT;"
    );
    is(answer('SELECT count(*), count(DISTINCT request_id) FROM payments'),
        '200|200', '200 requests, each sent three times at once, are paid once');
};

subtest 'docs/guides/files.md: a backfill' => sub {
    install(block_with('docs/guides/files.md', qr/^CREATE PROCEDURE backfill/m));
    answer("INSERT INTO sales VALUES ('2026-03-10', 5), ('2026-03-11', 7)");
    overlap("CALL backfill('2026-03-10')", 'COMMIT',   "CALL backfill('2026-03-10')");
    overlap("CALL backfill('2026-03-11')", 'ROLLBACK', "CALL backfill('2026-03-11')");
    is(answer('SELECT count(total), sum(total) FROM daily_totals'),
        '2|12', 'two workers on one day load it once');

    answer("BEGIN; CALL backfill('2026-03-12'); CALL backfill('2026-03-12'); COMMIT");
    is(answer("SELECT count(*) FROM daily_totals WHERE day = '2026-03-12'"),
        1, 'and so does one worker that repeats itself');
};

$_->quit for $slow, $worker, $observer;
done_testing();
