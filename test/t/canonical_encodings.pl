# Canonical text and fingerprints are the same in every database encoding, and under every locale.
# packages: locales
use strict;
use warnings;

use Ckpt::Test  qw(:all);
use Digest::SHA qw(sha256 sha256_hex);
use PostgreSQL::Test::Utils;
use Test::More;

# Few machines have a locale with another currency installed.
my $locales = PostgreSQL::Test::Utils::tempdir;
system_or_bail('localedef', '-i', 'de_DE', '-f', 'ISO-8859-1', "$locales/de_DE");
local $ENV{LOCPATH}          = $locales;
local $ENV{PGCLIENTENCODING} = 'UTF8';
my $node = new_node();

sub batch_of_one {
    my ($text) = @_;
    return sha256_hex(pack('Q>', 1) . sha256($text));
}

# The row has the document's keys as its columns.
sub check_object {
    my ($encoding, @keys) = @_;
    my $canonical = '{' . join(',', map { qq{"$_":"$_"} } @keys) . '}';
    my $columns   = join ', ', map { qq{text '$_' AS "$_"} } reverse @keys;
    return is(
        sql($node, <<~"SQL", db => $encoding),
            SELECT ckpt.canonical_json(to_jsonb(r)), encode(ckpt.fingerprint(to_jsonb(r)), 'hex'),
                   encode(ckpt.fingerprint_agg(r) OVER (), 'hex')
            FROM (SELECT $columns) AS r
            SQL
        join('|', $canonical, sha256_hex($canonical), batch_of_one($canonical)), "$encoding: @keys"
    );
}

# In canonical order, which is not that of the encoding's own bytes.
my %keys = (
    UTF8      => [ 'z', 'é', '€', '😀', "\xee\x80\x80", 'ﬁ' ],
    SQL_ASCII => [ 'z', 'é', '€', '😀', 'ﬁ' ],
    WIN1252   => [ 'z', 'é', 'Š', '€' ],
    KOI8R     => [ 'Я', 'а', 'б', 'ю' ],
    EUC_JP    => [ 'é', 'あ', '一', '亜', 'ｱ' ],
);
for my $encoding (sort keys %keys) {
    sql($node, qq{CREATE DATABASE "$encoding" TEMPLATE template0 ENCODING '$encoding'});
    sql($node, 'CREATE EXTENSION ckpt CASCADE', db => $encoding);
    check_object($encoding, @{ $keys{$encoding} });
}

for my $call (qw(canonical_json fingerprint fingerprint_agg)) {
    is(state_of($node, "SELECT ckpt.$call(to_jsonb(E'\\xe9'::text))", db => 'SQL_ASCII'),
        '22021', "$call refuses bytes that are not UTF-8");
}

is(
    sql($node, <<~'SQL'),
        CREATE TYPE prices AS RANGE (subtype = money);
        CREATE TABLE priced AS SELECT money '1234.5' AS cost, prices('1', '2') AS band;
        SET lc_monetary = 'de_DE';
        SELECT encode(ckpt.fingerprint_agg(p), 'hex'), max(cost) FROM priced AS p;
        SQL
    batch_of_one('{"band":"[$1.00,$2.00)","cost":"$1,234.50"}') . '|1.234,50 EUR',
    'money is hashed as in the C locale, and is still shown in that of the session'
);

done_testing();
