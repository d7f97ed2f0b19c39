# Every object has a comment, and the reference pages name all that a user can meet. The lists come from the
# server and the sources, so that nothing new can be forgotten.
use strict;
use warnings;

use Ckpt::Test qw(new_node sql);
use List::Util qw(first uniq);
use PostgreSQL::Test::Utils;
use Test::More;

my $reference = join '', map { slurp_file("docs/reference/$_.md") } qw(sql producers);
my $c         = join '', map { slurp_file($_) } glob 'src/*.[ch] src/*/*.[ch] src/*/*/*.[ch]';
my $node      = new_node();
$c =~ s{("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])')|/[*].*?[*]/}{$1 // ''}gse;

sub rows { return split /\n/, sql($node, $_[0]) }

# A name counts where it begins a piece of code: `name`, `ckpt.name(...)` or `CALL name(...)`.
# $sample shows that the list was really found.
sub all_documented {
    my ($what, $sample, @names) = @_;
    ok(scalar(grep { $_ eq $sample } @names), "the $what include $sample");
    my @missing = grep { $reference !~ /`(?:CALL )?(?:ckpt[.])?\Q$_\E[`(]/ } uniq sort @names;
    is("@missing", '', "the reference has all $what");
    return;
}

# The literals that are assigned to a field named ...code, passed to something with such a parameter, or
# put straight into a row of faults.
sub violation_codes {
    my $word   = qr/"([a-z][a-z0-9_]+)"/;
    my $string = qr/"(?:\\.|[^"\\])*"/;
    my $takers = join '|', uniq 'doc_report_content', $c =~ /(\w+)\([^(){};]*(?:char [*]|, \w+_)code\b/g;
    my @codes  = ($c =~ /code = $word/g, $c =~ /\(Violation\) ?\{$string,\s*$word/g);
    push @codes, $c =~ /RESULT_ADD\(NONE, some_text\($word/g;
    my $brackets = qr/(\((?:$string|[^()"]|(?-1))*\))/;
    for my $call ($c =~ /\b(?:$takers)$brackets/g) {
        my $argument = first { /$word/ } $call =~ /((?:$string|[^,"])+)/g;
        push @codes, $argument =~ /$word/g if $argument;
    }
    return @codes;
}

# Those that the code raises, as against those that it compares with.
sub sqlstates {
    my ($sharedir) = run_command([ 'pg_config', '--sharedir' ]);
    my %state = reverse slurp_file("$sharedir/errcodes.txt") =~ /^(\w{5})\s+\w\s+(ERRCODE_\w+)/mg;
    while ($c =~ /#define (ERRCODE_\w+) MAKE_SQLSTATE(.*)/g) {
        my ($name, $letters) = ($1, $2);
        $state{$name} = $letters =~ s/\W//gr;
    }
    my $sql = join '', map { slurp_file($_) } glob 'sql/parts/*.sql';
    return $sql =~ /errcode = '(\w{5})'/gi,
      map { $state{$_} // $_ } $c =~ /(?<![=!]= )(?<!case )\b(ERRCODE_(?!TO_CATEGORY)\w+)/g;
}

# Left out: row and array types, which come with a table or view.
my $objects = <<'END';
WITH objects AS (
    SELECT o.type, o.identity, coalesce(p.proname, o.name) AS name, c.description AS comment
    FROM pg_depend d
    JOIN pg_extension e ON e.oid = d.refobjid AND e.extname = 'ckpt' AND d.deptype = 'e'
    CROSS JOIN pg_identify_object(d.classid, d.objid, 0) o
    LEFT JOIN pg_proc p ON d.classid = 'pg_proc'::regclass AND p.oid = d.objid
    LEFT JOIN pg_description c ON (c.classoid, c.objoid, c.objsubid) = (d.classid, d.objid, 0)
    WHERE NOT EXISTS (SELECT FROM pg_depend i WHERE (i.classid, i.objid, i.deptype) = (d.classid, d.objid, 'i')))
END

is(sql($node, "$objects SELECT type || ' ' || identity FROM objects WHERE comment IS NULL"),
    '', 'every object has a comment');

my $public = "$objects SELECT name FROM objects WHERE coalesce(comment, '') NOT LIKE 'private:%'";
all_documented('functions and procedures', 'bookmark_put', rows("$public AND type <> 'view'"));
all_documented('views',                    'cursors',      rows("$public AND type = 'view'"));
all_documented('kinds',                    'commit_batch', rows('SELECT kind FROM ckpt.kinds'));
all_documented('settings', 'ckpt.notify',
    rows("LOAD 'ckpt'; SELECT name FROM pg_settings WHERE name LIKE 'ckpt.%'"));

my %is_code = map { $_ => 1 } violation_codes();
all_documented('violation codes', 'bad_seal', keys %is_code);
my @in_cases = slurp_file('test/vectors/cases/validate.jsonl') =~ /"code":"(\w+)"/g;
ok(@in_cases && !grep({ !$is_code{$_} } @in_cases), 'the search finds every code of the conformance cases');

my $errors = slurp_file('docs/reference/errors.md');
my %raised = map { $_ => 1 } sqlstates();
is(join(' ', grep { $errors !~ /`\Q$_\E`/ } sort keys %raised), '', 'the page on errors has all SQLSTATEs');

# The SQLSTATEs and classes in the first column of a section's table.
sub advised {
    my ($heading) = @_;
    my ($section) = $errors =~ /^## \Q$heading\E\n(.*?)^## /ms;
    return map { /`(\w+)`/g } $section =~ /^[|]([^|]*)/mg;
}
my @retry = advised('Errors to retry');
my @stop  = map { advised($_) } 'The error to acquire again on', 'Errors to stop on';
is_deeply(
    [ sort grep { /^KP/ } @retry, @stop ],
    [ sort grep { /^KP/ } keys %raised ],
    "each of ckpt's own SQLSTATEs has one piece of advice"
);
for my $client (
    qw(clients/python/src/pg_ckpt/_retry.py clients/java/src/main/java/ckpt/internal/Backoff.java
    examples/node/worker.mjs)
  )
{
    my ($list) = slurp_file($client) =~ /RETRYABLE =([^])]*)/;
    is_deeply([ sort $list =~ /"(\w+)"/g ], [ sort @retry ], "$client retries what the page says to");
}

my @alerts = slurp_file('contrib/prometheus/alerts.yml') =~ /- alert: (\w+)/g;
is_deeply(
    [ sort map { /`(Ckpt\w+)`/g } slurp_file('docs/operating/runbook.md') =~ /^[|]([^|]*)/mg ],
    [ sort @alerts ],
    'the runbook has a row for each alert'
);

done_testing();
