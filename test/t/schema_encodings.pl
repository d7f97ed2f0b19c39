# Lengths, patterns, formats and URIs are about Unicode's characters, whatever the encoding of the database.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

local $ENV{PGCLIENTENCODING} = 'UTF8';
my $node = new_node();

sub verdict {
    my ($encoding, $schema, $doc) = @_;
    return sql($node, <<~"SQL", db => $encoding);
        SELECT ckpt.matches_schema('$schema', $doc, formats => true),
               (SELECT string_agg(path || ' ' || code, ' ') FROM ckpt.schema_violations('$schema', $doc, formats => true))
        SQL
}

for my $encoding (qw(UTF8 LATIN1 SQL_ASCII EUC_JP EUC_JIS_2004)) {
    sql($node, qq{CREATE DATABASE "$encoding" TEMPLATE template0 ENCODING '$encoding'});
    sql($node, 'CREATE EXTENSION ckpt CASCADE', db => $encoding);
    my $schema = <<~'JSON';
        {"properties": {"é": {"minLength": 2, "maxLength": 2, "pattern": "^\\u00e9\\p{L}$"}, "iri": {"format": "iri"}},
         "patternProperties": {"^[à-ü]{2}$": {"$ref": "#/$defs/%C3%BC"}}, "$defs": {"ü": {"enum": ["ö"]}}}
        JSON
    is(verdict($encoding, $schema, q{'{"é": "éü", "éé": "ö", "iri": "http://h/é"}'}),
        't|', "$encoding: valid");
    is(
        verdict($encoding, $schema, q{'{"é": "é", "éé": "ü"}'}),
        'f|$."é" minLength $."é" pattern $."éé" enum',
        "$encoding: invalid"
    );
}

is(verdict('UTF8', '{"maxLength": 1}', q{'"😀"'}), 't|', 'a character outside the BMP is one');
is(
    verdict('EUC_JIS_2004', '{"maxLength": 1}', q{'"か゚"'}),
    'f|$ maxLength',
    'one character that is two in Unicode'
);
is(verdict('SQL_ASCII', '{"minLength": 3, "maxLength": 3}', q{to_jsonb(E'\xe9\x80' || 'é')}),
    't|', 'each byte that is not UTF-8 counts as a character');

is(verdict('LATIN1', '{"$defs": {"unused": {"$id": "#%E3%81%82"}}}', q{'1'}),
    't|', 'an unused anchor may have a character that the database cannot hold');

done_testing();
