# examples/validate-file.sql reads files as people save them, or names the cause.
use strict;
use warnings;
use utf8;

use Ckpt::Test qw(:all);
use Encode     qw(encode);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node();
my $dir  = PostgreSQL::Test::Utils::tempdir();
my $json =
  qq({\n  "checkpoint_id": 18446744073709551615,\n  "fencing_token": 1,\n  "note": "café \\"\\\\ `x` :kind"\n}\n);
my $schema =
  qq({\n  "required": ["fencing_token"],\n  "properties": {"note": {"const": "café \\"\\\\ `x` :kind"}}\n}\n);
my $valid = qr/json (is a valid \S+|matches .*json)$/;

# The options file, schema and refs are the bytes of those files, or undef for a file that is not there.
sub run_script {
    my (%options) = @_;
    for my $input (grep { exists $options{$_} } qw(file schema refs)) {
        my $path = "$dir/it's a \$$input.json";
        unlink $path;
        append_to_file($path, $options{$input}) if defined $options{$input};
        $options{$input} = $path;
    }
    return run_on($node, 'psql', '-Xq', (map { "--set=$_=$options{$_}" } keys %options),
        '-f', 'examples/validate-file.sql');
}

sub validate {
    my ($bytes, $kind) = @_;
    return run_script(file => $bytes, kind => $kind);
}

sub gives {
    my ($name, $expected, %options) = @_;
    my ($ok, $output) = run_script(%options);
    like($output, $expected, $name);
    is(!!$ok, $expected eq $valid, "$name: the exit status agrees");
    return;
}

# Each way of saving is tried on the document and on the schema. FILE stands for what the message calls it.
for (
    [ 'UTF-8',              sub { encode('UTF-8', $_) } ],
    [ 'CRLF',               sub { encode('UTF-8', s/\n/\r\n/gr) } ],
    [ 'a byte order mark',  sub { encode('UTF-8', "\x{feff}$_" =~ s/\n/\r\n/gr) } ],
    [ 'no last newline',    sub { encode('UTF-8', s/\n\z//r) } ],
    [ 'UTF-16 with a mark', sub { encode('UTF-16LE', "\x{feff}$_") }, 'FILE is not UTF-8.*UTF-16.*iconv' ],
    [ 'UTF-16 without one', sub { encode('UTF-16BE', $_) },           'FILE is not UTF-8.*UTF-16.*iconv' ],
    [ 'Windows-1252', sub { encode('cp1252', $_) }, 'FILE: invalid byte sequence for encoding "UTF8": 0xe9' ],
    [ 'an empty file',    sub { '' },                    'FILE is empty, or cannot be read' ],
    [ 'no file',          sub { undef },                 'FILE is empty, or cannot be read' ],
    [ 'a comma too many', sub { qq({\r\n"a": 1,\r\n}) }, 'FILE: invalid input syntax for type json.*line 3' ],
  )
{
    my ($name,       $save, $error) = @$_;
    my ($saved_json, $saved_schema) = map { $save->() } $json, $schema;
    my ($of_file,    $of_schema)    = map { $error ? qr/@{[ $error =~ s{FILE}{$_}r ]}/s : $valid } 'the file',
      'the schema file';
    gives("a document: $name", $of_file,   kind   => 'commit_cursor', file => $saved_json);
    gives("a schema: $name",   $of_schema, schema => $saved_schema,   file => encode('UTF-8', $json));
}

sql($node, encode('UTF-8', qq{CALL ckpt.kind_create('public."Mine"', \$\$$schema\$\$)}));
my @faulty = (file => '{"checkpoint_id": 1}');
gives('a fault, by a built-in kind', qr/\$\.fencing_token.*missing_field/, @faulty, kind => 'commit_cursor');
gives("by a user's kind",            qr/\$\.fencing_token.*required/,      @faulty, kind => 'public."Mine"');
gives('by a schema file', qr/\$\.fencing_token.*required/, @faulty, schema => encode('UTF-8', $schema));
gives("a valid file of a user's kind", $valid,       file => encode('UTF-8', $json), kind => 'public."Mine"');
gives('a document that is null',       qr/\(type\)/, file => 'null', schema => '{"type": "object"}');

my @date = (file => '"2026-02-30"', schema => '{"$ref": "urn:day"}');
my @refs = (refs => qq(\xef\xbb\xbf{"urn:day": {"format": "date"}}));
gives('a $ref without refs', qr/urn:day/, @date);
gives('with them',        $valid,         @date, @refs);
gives('and with formats', qr/\(format\)/, @date, @refs, formats => 'on');
gives('a draft',          qr/\(type\)/,   file => '1.0', schema => '{"type": "integer"}', draft => '04');

gives('neither kind nor schema', qr/either/,             file => '1');
gives('both',                    qr/either/,             file => '1', kind => 'cut', schema  => '{}');
gives('a kind with formats',     qr/Only a schema file/, file => '1', kind => 'cut', formats => 'on');

# A name of 32,767 bytes is the longest, so a file that was read in another encoding would be refused.
my $cut =
  sprintf '{"group": "x%s", "epoch": 1, "triggered_at": 1, "completed_at": 1, "status": "complete", %s}',
  'é' x 16_383, '"offsets": {}, "missing": []';
for my $encoding (qw(UTF8 LATIN1 SQL_ASCII)) {
    local $ENV{PGCLIENTENCODING} = $encoding;
    ok(scalar validate(encode('UTF-8', $cut), 'cut'),         "non-ASCII text from a $encoding client");
    ok(!validate(encode('UTF-8', $cut =~ s/"x/"xx/r), 'cut'), 'and one byte more is too long');
}

done_testing();
