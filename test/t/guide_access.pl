# The views show a role only its own keys. A recipe that changes a table by what it sees there must leave the rows
# of other keys alone, so the guides' own SQL is run here by a role that can read some of the keys.
use strict;
use warnings;

use Ckpt::Docs qw(sql_blocks);
use Ckpt::Test qw(new_node sql state_of);
use Test::More;

my $node = new_node('main');

# The one block of a page that has these words.
sub block {
    my ($page, $words) = @_;
    my @found = grep { index($_, $words) >= 0 } map { $_->{text} } sql_blocks("docs/guides/$page.md");
    die "docs/guides/$page.md must have one block with: $words\n" if @found != 1;
    return $found[0];
}

sub as_shop { return sql($node, "SET ROLE shop; $_[0]") }

sql($node, <<~'SQL');
    CREATE ROLE shop;
    GRANT CREATE ON SCHEMA public TO shop;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO shop;
    SQL

subtest 'Debezium' => sub {
    sql($node, block('moving-in', $_))
      for 'CREATE TABLE debezium_offset_storage', 'CREATE VIEW debezium_offsets';
    my $export = block('moving-in', 'DELETE FROM debezium_offset_storage');
    my $key    = '["shop",{"server":"db1"}]';
    my $all    = 'SELECT * FROM debezium_offset_storage ORDER BY id';
    my $others = "SELECT * FROM ($all) AS o WHERE offset_key <> '$key'";
    my ($all_before, $others_before) = map { sql($node, $_) } $all, $others;
    like($others_before, qr/crm.*retired/s, 'the sample has other connectors');

    as_shop($export);
    is(sql($node, $all), $all_before, 'a role that can read no key changes nothing');

    sql($node, <<~"SQL");
        CALL ckpt.grant_access('shop', 'read', 'debezium/["shop",');
        SELECT ckpt.bookmark_put_returning(key, 'debezium', 1, '{"lsn": 9007199254740995}') FROM ckpt.bookmarks;
        SQL
    is(as_shop($export), 1, 'one offset differs after the export');
    is(
        sql($node, "SELECT offset_val FROM debezium_offset_storage WHERE offset_key = '$key'"),
        '{"lsn": 9007199254740995}',
        'one row replaces those of the exported key'
    );
    is(sql($node, $others), $others_before, 'the other connectors keep their rows');

    $all_before = sql($node, $all);
    sql($node, "CALL ckpt.bookmark_put('debezium/$key', 'debezium', 1, to_jsonb(repeat('x', 1255)))");
    is(state_of($node, "SET ROLE shop; $export"), '22001', 'an offset that does not fit fails the export');
    is(sql($node, $all),                          $all_before, 'and nothing changes');
};

subtest 'Meltano' => sub {
    sql($node, block('moving-in', $_)) for 'CREATE TABLE state', q{bookmark_put_returning('meltano/};
    my $id      = 'prod:tap-shop-to-target-postgres';
    my $reload  = block('moving-in', 'CALL ckpt.bookmark_delete');
    my $all     = 'SELECT * FROM state ORDER BY state_id';
    my $others  = "SELECT * FROM state WHERE state_id <> '$id'";
    my $streams = "SELECT jsonb_object_keys(merged #> '{singer_state,bookmarks}') FROM meltano_state";
    my ($all_before, $others_before) = map { sql($node, $_) } $all, $others;
    like($others_before, qr/tap-flat/, 'the sample has another state');

    sql($node, "CALL ckpt.grant_access('shop', 'write', 'meltano/$id#users')");
    is(as_shop(block('moving-in', 'CREATE VIEW meltano_export')), 0, 'unreadable states are no differences');
    as_shop($reload);
    is(sql($node, $all), $all_before, 'a role with one stream does not write back a state without the rest');

    sql($node, "CALL ckpt.grant_access('shop', 'write', 'meltano/$id')");
    as_shop($reload);
    is(sql($node, $streams), 'orders',       'a role with one state writes it back');
    is(sql($node, $others),  $others_before, 'and leaves the other');

    sql($node, $reload);
    is(sql($node, $others), $others_before, 'so does a role that can read both');
};

subtest 'the outbox' => sub {
    sql($node, block('outbox', $_)) for 'CREATE TABLE outbox';
    sql($node, q{INSERT INTO outbox (message) VALUES ('1')});
    is(state_of($node, 'SET ROLE shop; ' . block('outbox', 'DELETE FROM outbox')),
        '42501', 'cleaning up needs access to the cursor');
};

done_testing();
