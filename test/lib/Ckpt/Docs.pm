# Runs the SQL of a manual page through psql. docs/internals/development.md describes what a page can assert.
package Ckpt::Docs;

use strict;
use warnings;

use Exporter qw(import);
use IPC::Run ();
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(code_blocks sql_blocks run_blocks run_page);

my $MARK = '@@docs';

# The fenced blocks of a page, each {page, line, language, text, heading}. An sql block that an output block
# follows has that as {output}.
sub code_blocks {
    my ($page) = @_;
    my (@blocks, $open, $heading);
    my $line = 0;
    for (split /^/, slurp_file($page)) {
        $line++;
        if ($open && /^\s*\Q$open->{fence}\E\s*$/) {
            undef $open;
        }
        elsif ($open) {
            $open->{text} .= s/^\Q$open->{indent}\E//r;
        }
        elsif (/^(\s*)(`{3,})\s*(\w*)/) {
            $open = { page => $page, line => $line, heading => $heading, text => '' };
            @{$open}{qw(indent fence language)} = ($1, $2, lc $3);
            push @blocks, $open;
        }
        elsif (/^#+ (.*)/) {
            $heading = $1;
        }
    }
    die "$page:$open->{line}: the block is not closed\n" if $open;

    for my $i (grep { $blocks[$_]{language} eq 'output' } keys @blocks) {
        die "$page:$blocks[$i]{line}: an output block must follow an sql block\n"
          if $i == 0 || $blocks[ $i - 1 ]{language} ne 'sql';
        $blocks[ $i - 1 ]{output} = $blocks[$i]{text};
    }
    return @blocks;
}

sub sql_blocks {
    my ($page) = @_;
    return grep { $_->{language} eq 'sql' } code_blocks($page);
}

# Spacing and the width of psql's rules do not count, and "..." stands for any text.
sub _matches {
    my ($got, $shown) = map { s/-{2,}/-/gr =~ s/\s*([|+])\s*/$1/gr =~ s/\s+/ /gr =~ s/^ | $//gr } @_;
    my $pattern = join '.*', map { quotemeta s/^ | $//gr } split /[.]{3}/, $shown, -1;
    return $got =~ /\A$pattern\z/;
}

# Turns a block into psql input that prints each thing to check between marks, and adds those to $checks.
sub _instrument {
    my ($block, $checks) = @_;
    my $check = sub {
        my ($line, $shown, $input) = @_;
        my $id = push @$checks, { place => "$block->{page}:$line", shown => $shown };
        return "\\echo $MARK $id begin\n$input\\echo $MARK $id end\n";
    };

    my ($script, $line) = ('', $block->{line});
    for (split /^/, $block->{text}) {
        $line++;
        if (/^(.*);\s*-- fails with ([0-9A-Z]{5})\b/) {
            my ($statement, $state) = ($1, $2);
            $script .= "$statement\n\\set ON_ERROR_STOP off\n;\n\\set ON_ERROR_STOP on\n"
              . $check->($line, $state, "\\echo :SQLSTATE\n");
        }
        elsif (/^(.*);\s*-- => (.*)/) {
            my ($statement, $shown) = ($1, $2);
            $script .=
              "$statement\n" . $check->($line, $shown, "\\g (format=unaligned tuples_only null=NULL)\n");
        }
        elsif (/-- (?:=>|fails with)/) {
            die "$block->{page}:$line: this comment must follow the semicolon of its statement\n";
        }
        else {
            $script .= $_;
        }
    }
    return $check->($block->{line}, $block->{output} // '...', $script);
}

# Runs blocks in one psql session, from the top of the checkout. Options: db, variables (for psql).
sub run_blocks {
    my ($node, $blocks, %options) = @_;
    my @checks;
    my $script    = join '', map { _instrument($_, \@checks) } @$blocks;
    my %variables = (%{ $options{variables} // {} }, ON_ERROR_STOP => 'on');
    local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, $options{db} // 'postgres');
    IPC::Run::run([ 'psql', '-Xq', map { "--set=$_=$variables{$_}" } keys %variables ],
        '<', \$script, '>&', \my $output, IPC::Run::timeout(180));

    for my $id (1 .. @checks) {
        my ($place, $shown) = @{ $checks[ $id - 1 ] }{qw(place shown)};
        my ($got) = $output =~ /^$MARK $id begin\n(.*)^$MARK $id end$/ms;
        if (!defined $got) {
            fail("$place runs");
            diag('psql stopped at: ', $output =~ s/.*^$MARK \d+ \w+\n//msr);
            return;
        }
        $got =~ s/^$MARK (\d+) begin\n.*^$MARK \1 end\n//msg;
        ok(_matches($got, $shown), $place) or diag("the page shows:\n$shown\npsql gave:\n$got");
    }
    return;
}

sub run_page {
    my ($node, $page, %options) = @_;
    return run_blocks($node, [ sql_blocks($page) ], %options);
}

1;
