# Every link of the manual leads to a file, and to a heading if it names one. The README links to every page.
use strict;
use warnings;

use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;

my @pages = glob 'docs/*/*.md';

sub prose { return slurp_file($_[0]) =~ s/^ *```.*?^ *```$//msgr }

# As GitHub names a heading's anchor.
sub anchors {
    return map { lc s/[^\w -]//gr =~ tr/ /-/r } prose($_[0]) =~ /^#+ (.*)/mg;
}

sub leads_somewhere {
    my ($page, $link) = @_;
    my ($path, $anchor) = split /#/, $link;
    my $target = $path ? dirname($page) . "/$path" : $page;
    return -e $target && (!$anchor || grep { $_ eq $anchor } anchors($target));
}

for my $page ('README.md', 'test/README.md', @pages) {
    my @links = prose($page) =~ /\]\((?!https?:)([^)\s]+)\)/g;
    is(join(' ', grep { !leads_somewhere($page, $_) } @links), '', "$page has no broken link");
}
is(join(' ', grep { index(prose('README.md'), "]($_)") < 0 } @pages), '', 'the README links to every page');

done_testing();
