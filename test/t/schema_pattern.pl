# Patterns and formats read characters in every database encoding, and never take other bytes for them.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

local $ENV{PGCLIENTENCODING} = 'UTF8';
my $node = new_node();

for my $encoding (qw(LATIN1 SQL_ASCII)) {
    sql($node, qq{CREATE DATABASE "$encoding" TEMPLATE template0 ENCODING '$encoding'});
    sql($node, <<~'SQL', db => $encoding);
        CREATE EXTENSION ckpt CASCADE;
        \i test/lib/helpers.sql
        CREATE FUNCTION suits(keyword text, value text, string text) RETURNS boolean
        RETURN ckpt.matches_schema(jsonb_build_object(keyword, value), to_jsonb(string), formats => true);
        SQL
    my $query = q{SELECT suits('pattern', '^.\p{Lu}ü\xe9$', 'éÉüé'), suits('pattern', '^..$', 'é'),
                         suits('format', 'idn-hostname', 'bücher.example'), suits('format', 'idn-hostname', 'a·b')};
    is(sql($node, $query, db => $encoding), 't|f|t|f', "characters in $encoding");
}

# A lone continuation byte, a character that is cut off, an overlong one, and a surrogate
for my $hex (qw(80 f09f c0af eda080)) {
    my $bytes  = "convert_from('\\x$hex', 'SQL_ASCII')";
    my $answer = sub { sql($node, shift, db => 'SQL_ASCII') };
    is($answer->(qq{SELECT state_of(\$\$SELECT suits('pattern', '$_', $bytes)\$\$)}), '22021', "$_ on $hex")
      for '^.$', '\p{L}|a';
    is($answer->(qq{SELECT state_of(\$\$SELECT suits('pattern', $bytes, 'a')\$\$)}),
        '22023', "the pattern $hex");
    is($answer->("SELECT suits('format', '$_', 'a' || $bytes)"), 'f', "$hex is no $_")
      for qw(idn-hostname iri-reference uri-template regex);
}

done_testing();
