# Sets contrib/plproxy up over two servers by running its manual page, then makes every routed call through it.
use strict;
use warnings;

use Ckpt::Docs  qw(run_page);
use Ckpt::Test  qw(:all);
use Digest::SHA qw(sha256);
use PostgreSQL::Test::Utils;
use Test::More;

my $page   = 'docs/operating/sharding.md';
my $calls  = slurp_file('test/clients/routed_calls.sql');
my @shards = map { new_node("shard$_", bare => 1) } 0, 1;
my $proxy  = new_node('proxy', bare => 1);
my %nodes  = (shard0 => $shards[0], shard1 => $shards[1], proxy => $proxy);
run_page($proxy, $page, variables => { map { $_ => $nodes{$_}->connstr . ' dbname=postgres' } keys %nodes });

sql($proxy, 'BEGIN READ WRITE; CREATE USER MAPPING FOR postgres SERVER ckpt_shards; COMMIT');

sub shard_script {
    my ($number, $count) = @_;
    return "\\set shard_number $number\n\\set shard_count $count\n\\i contrib/plproxy/shard.sql\n";
}

# As an earlier release would have left it, before the call gained an argument.
sql(
    $proxy, q{BEGIN READ WRITE;
              CREATE PROCEDURE ckpt_proxy.key_pause(key text) LANGUAGE plproxy AS 'CLUSTER ''ckpt_shards''; RUN ON 0;';
              COMMIT}
);
sql($shards[$_], shard_script($_, 2)) for 0, 1;
sql($proxy, '\i contrib/plproxy/proxy.sql');

is(
    sql($proxy, 'SELECT conninfo FROM ckpt_proxy.shards WHERE shard = 1'),
    $shards[1]->connstr . ' dbname=postgres',
    'the proxy tells where a shard is'
);
is(state_of($proxy, q{SET ROLE loader; CALL ckpt_proxy.bookmark_put('bank/loans', 'csv', 1, '1')}),
    '42501', "a shard checks the mapped role's grants");

sub shard_of {
    my ($key) = @_;
    return ord(sha256($key)) % @shards;
}

# The first name with this prefix that belongs on a shard.
sub key_on {
    my ($shard, $prefix) = @_;
    return (grep { shard_of($_) == $shard } map { "$prefix$_" } 1 .. 100)[0];
}

subtest 'keys land where a client computes that they do' => sub {
    my @keys = sort map { "spread/\xc3\xa9$_" } 1 .. 100;
    sql($proxy, join '', map { "CALL ckpt_proxy.bookmark_put('$_', 'o', 1, '1');" } @keys);
    for my $shard (0, 1) {
        my $expected = join "\n", grep { shard_of($_) == $shard } @keys;
        is(sql($shards[$shard], q{SELECT ckpt.bookmark_list('spread/')}), $expected, "shard $shard");
        is(
            sql(
                $proxy,
                "SELECT k FROM ckpt_proxy.bookmark_list('spread/') k WHERE ckpt_proxy.shard_of(k) = $shard"
            ),
            $expected,
            'shard_of and bookmark_list agree'
        );
    }
    is(
        sql(
            $proxy,
            q{SELECT count(*) FROM ckpt_proxy.bookmark_plan('o', 1, 'spread/') WHERE verdict = 'current'}
        ),
        100,
        'bookmark_plan covers both'
    );
};

subtest 'every routed call does what it does directly' => sub {
    sql($shards[0], 'CREATE DATABASE plain');
    sql($shards[0], 'CREATE EXTENSION ckpt CASCADE', db => 'plain');
    my $fixtures =
      "SET default_transaction_read_only = off;\n\\i test/lib/batches.sql\n\\i test/lib/documents.sql";
    sql($shards[0], $fixtures, db => 'plain');
    sql($proxy, $fixtures);

    for my $shard (0, 1) {
        my $key = key_on($shard, 'all/');
        my ($sink, $batch_key) = split /[|]/, sql(
            $proxy, "SELECT n, key_of(n::text) FROM generate_series(1, 100) AS n
                     WHERE ckpt_proxy.shard_of(key_of(n::text)) = $shard LIMIT 1"
        );
        my $run = sub {
            my ($node, $db, $schema) = @_;
            my @variables = map { "--set=$_" } "key=$key", 'neighbour=' . key_on($shard, 'neighbour/'),
              "sink=$sink", "schema=$schema";
            my (undef, $output, $errors) =
              $node->psql($db, $calls, on_error_stop => 0, extra_params => \@variables);
            is_deeply(
                [ $errors =~ /ERROR:\s+(\w+)/g ],
                [ $calls  =~ /; +-- (\w{5})$/mg ],
                "$schema: the SQLSTATEs"
            );
            return $output;
        };
        is($run->($proxy, 'postgres', 'ckpt_proxy'), $run->($shards[0], 'plain', 'ckpt'), 'the same results');

        my $keys = "SELECT count(*) FROM ckpt.status WHERE key IN ('$key', '$batch_key')";
        is_deeply([ map { sql($shards[$_], $keys) } $shard, 1 - $shard ], [ 2, 0 ], "on shard $shard alone");
    }
};

subtest 'no call is forgotten' => sub {
    my $calls_in = sub {
        split /\n/, sql(
            $proxy, qq{SELECT proname FROM pg_proc WHERE pronamespace = '$_[0]'::regnamespace AND $_[1]
                       AND obj_description(oid, 'pg_proc') !~ '^private:' ORDER BY 1}
        );
    };
    my %routed = map { $_ => 1 } $calls_in->(
        'ckpt_proxy',
        q{provolatile = 'v' AND prolang <> (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')}
    );
    my ($not_routed) = slurp_file($page) =~ /^These are not routed(.*?)\n\n/ms;
    my %explained = map { $_ => 1 } $not_routed =~ /`(\w+)`/g;
    is_deeply([ grep { !$routed{$_} == !$explained{$_} } $calls_in->('ckpt', q{provolatile <> 'i'}) ],
        [], 'each is either routed or explained');

    my $tested = $calls . slurp_file($page);
    is_deeply([ grep { $tested !~ /(?::schema|ckpt_proxy)[.]\Q$_\E[(]/ } sort keys %routed ],
        [], 'each routed one is tested');
};

subtest 'errors' => sub {
    my $key = key_on(1, 'error/');
    sql($proxy, "SELECT ckpt_proxy.cursor_advance('$key', 0, 5, 7)");
    for my $call ("cursor_advance('$key', 2, 3, 7)", "chain_append('$key', '{}', 'offsets', 7)") {
        my ($state, @parts) = split /^(?:\w+:\s+)|\n/m,
          error_of($shards[1], "SELECT ckpt.$call") =~ s/\nCONSTRAINT NAME:.*//r =~ s/: /\n/r;
        my $proxied = error_of($proxy, "SELECT ckpt_proxy.$call");
        like($proxied, qr/^$state: /, "$state is kept");
        like($proxied, qr/\Q$_\E/,    'and its text') for grep { length } @parts;
    }

    my $entries = join ',', map { qq({"key": "$_", "owner": "o", "schema_version": 1, "data": 1}) }
      map { key_on($_, 'split/') } 0, 1;
    is(state_of($proxy, "CALL ckpt_proxy.bookmark_put_batch('[$entries]')"),
        '0A000', 'a batch over two shards');
    my $keys = join ',', map { key_on($_, 'split/') } 0, 1;
    is(state_of($proxy, "SELECT ckpt_proxy.cursor_advance_batch('{$keys}', '{0,0}', '{1,1}', '{1,1}')"),
        '0A000', 'cursors on two shards');
    is(sql($proxy, q{SELECT key FROM ckpt_proxy.status() WHERE key LIKE 'split/%'}), '', 'write to neither');
};

subtest 'a claim cannot commit apart from its rows' => sub {
    my $key = key_on(1, 'files/');
    like(error_of($proxy, "SELECT ckpt_proxy.item_claim('$key', 'a.csv')"),
        qr/^0A000: .*on shard 1/s, 'refused');
    is(sql($shards[1], "SELECT ckpt.item_claim('$key', 'a.csv')"), 't', 'and still to be had on the shard');
};

subtest 'a shard refuses the keys of another' => sub {
    my $key = key_on(1, 'astray/');
    for my $call (
        "SELECT ckpt.lease_acquire('$key', 'worker', '1 min')",
        "SELECT ckpt.cursor_advance('$key', 0, 1, 1)",
        "SELECT ckpt.cursor_advance_batch('{$key}', '{0}', '{1}', '{1}')",
        "SELECT ckpt.item_claim('$key', 'a.csv')",
        "SELECT ckpt.manifest_put('$key', 'full', '{}')",
        "CALL ckpt.bookmark_put('$key', 'o', 1, '1')"
      )
    {
        like(error_of($shards[0], $call), qr/^22023: .*belongs on shard 1, and this is shard 0/, $call);
    }
    is(sql($shards[0], "SELECT count(*) FROM ckpt.status WHERE key = '$key'"), 0, 'nothing is left of it');
    my $own = key_on(0, 'astray/');
    is(
        state_of(
            $shards[0],
            join ';',
            "SELECT ckpt.item_claim('$own', 'a.csv')",
            map   { "CALL ckpt.prefix_pause('$_'); CALL ckpt.prefix_resume('$_')" }
              map { substr $own, 0, $_ } 0,
            6,
            7
        ),
        '00000',
        'a prefix is no key'
    );
    is(sql($shards[0], "SELECT check_name FROM ckpt.doctor() WHERE NOT ok AND detail ~ 'key_data'"),
        '', 'doctor accepts the trigger');

    like(error_of($shards[0], shard_script(1, 2)), qr/^22023: .*not one of shard 1/, 'a wrong number');
    like(error_of($shards[0], $_),                 qr/^22023: .*shard_count/,        'no count, or a bad one')
      for '\i contrib/plproxy/shard.sql', shard_script(0, 3), shard_script(2, 2);
    is(state_of($shards[0], "SELECT ckpt.item_claim('$key', 'a.csv')"), '22023', 'those changed nothing');
};

subtest 'an operator works through the proxy' => sub {
    my $key = key_on(1, 'operated/');
    sql($proxy, <<~"SQL");
        SELECT ckpt_proxy.source_check('$key', 'topic-1');
        SET ckpt.reason = 'stays on the proxy';
        CALL ckpt_proxy.key_pause('$key');
        SQL
    is(sql($proxy, "SELECT source, paused FROM ckpt_proxy.status() WHERE key = '$key'"),
        'topic-1|t', 'status shows it');
    is(sql($shards[1], "SELECT event, role_name, reason FROM ckpt.events WHERE key = '$key'"),
        'key_pause|postgres|', 'the event has the mapped role and no reason, as the manual says');
};

subtest 'a routed call is no part of the transaction around it' => sub {
    sql($proxy, q{BEGIN; SELECT ckpt_proxy.cursor_advance('rolled back', 0, 1, 1); ROLLBACK});
    is(sql($proxy, q{SELECT * FROM ckpt_proxy.cursor_get('rolled back')}), '1|1',
        'ROLLBACK does not undo it');
    is(state_of($proxy, 'CREATE TABLE sink (id int)'), '25006', 'so the proxy takes no rows');
    is(state_of($proxy, q{SELECT ckpt.cursor_advance('k', 0, 1, 1)}), '25006',
        'nor has a catalog of its own');
};

subtest 'a shard goes down' => sub {
    my @writes = map { "CALL ckpt_proxy.bookmark_put('$_', 'o', 1, '1')" } map { key_on($_, 'down/') } 0, 1;
    my $client = session($proxy);
    is(session_state($client, $writes[1]), '00000', 'connected');
    $shards[1]->stop('immediate');
    is(session_state($client, $writes[1]),                   'XX000', "its keys fail, attempt $_") for 1, 2;
    is(session_state($client, $writes[0]),                   '00000', 'the others go on');
    is(session_state($client, 'SELECT ckpt_proxy.status()'), 'XX000', 'status is not silently partial');
    $shards[1]->start;
    is(session_state($client, $writes[1]), '00000', 'the same session reaches it again');
    $client->quit;
};

done_testing();
