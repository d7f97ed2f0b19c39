# The views show a role only its own keys. A recipe that changes a table by what it sees there must leave the rows
# of other keys alone, so the guides' own SQL is run here by a role that can read some of the keys.
# The recipes of docs/guides/moving-in.md read Debezium's table, so its sample is here too.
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
    sql($node, <<~'SQL');
        CREATE TABLE debezium_offset_storage (
            id varchar(36) NOT NULL, offset_key varchar(1255), offset_val varchar(1255),
            record_insert_ts timestamp NOT NULL, record_insert_seq integer NOT NULL);
        INSERT INTO debezium_offset_storage VALUES
            ('a', '["shop",{"server":"db1"}]', '{"lsn":24750664,"txId":746}',         '2025-03-01 10:00:00', 9),
            ('b', '["shop",{"server":"db1"}]', '{"lsn":9007199254740993,"txId":748}', '2025-03-01 10:00:05', 2),
            ('c', '["shop",{"server":"db1"}]', '{"lsn":24750900,"txId":747}',         '2025-03-01 10:00:05', 1),
            ('d', '{"schema":null,"payload":["crm",{"server":"db2"}]}', '{"file":"mysql-bin.000003","pos":154}',
                  '2025-03-01 10:00:05', 3),
            ('e', '["retired",{"server":"db3"}]', '{"lsn":1}', '2025-03-01 10:00:00', 8),
            ('f', '["retired",{"server":"db3"}]', NULL,        '2025-03-01 10:00:05', 4);
        SQL
    my $import = block('moving-in', 'CREATE VIEW debezium_offsets');
    my $export = block('moving-in', 'DELETE FROM debezium_offset_storage');
    my $key    = '["shop",{"server":"db1"}]';
    my $all    = 'SELECT * FROM debezium_offset_storage ORDER BY id';
    my $others = "SELECT * FROM ($all) AS o WHERE offset_key <> '$key'";
    my ($all_before, $others_before) = map { sql($node, $_) } $all, $others;
    like($others_before, qr/crm.*retired/s, 'the sample has other connectors');

    is(sql($node, $import), 2, 'a key whose last offset is NULL is not imported');
    is(
        sql($node, "SELECT data FROM ckpt.bookmark_get('debezium/$key', 'debezium', 1)"),
        '{"lsn": 9007199254740993, "txId": 748}',
        'the last offset of a key counts'
    );
    is(state_of($node, $import =~ s/CREATE VIEW/CREATE OR REPLACE VIEW/r),
        'KP002', 'a second import is refused');

    my $offsets = 'TABLE debezium_offsets ORDER BY offset_key';
    is(
        sql($node, "BEGIN; $export $offsets; ROLLBACK"),
        sql($node, $offsets),
        'the export gives the offsets back'
    );

    as_shop($export);
    is(sql($node, $all), $all_before, 'a role that can read no key changes nothing');

    sql($node, <<~"SQL");
        CALL ckpt.grant_access('shop', 'read', 'debezium/["shop",');
        SELECT ckpt.bookmark_put_returning(key, 'debezium', 1, '{"lsn": 9007199254740995}') FROM ckpt.bookmarks;
        SQL
    as_shop($export);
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

subtest 'the outbox' => sub {
    sql($node, block('outbox', $_)) for 'CREATE TABLE outbox';
    sql($node, q{INSERT INTO outbox (message) VALUES ('1')});
    is(state_of($node, 'SET ROLE shop; ' . block('outbox', 'DELETE FROM outbox')),
        '42501', 'cleaning up needs access to the cursor');
};

done_testing();
