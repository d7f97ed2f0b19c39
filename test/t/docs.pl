# Runs the SQL of every manual page, each in a fresh database. PAGE=docs/GROUP/NAME.md selects one.
use strict;
use warnings;

use Ckpt::Docs qw(code_blocks run_blocks);
use Ckpt::Test qw(new_node sql);
use PostgreSQL::Test::Utils;
use Test::More;

# An automatic ANALYZE takes a transaction id, which would hold up the relay of the outbox.
my $node = new_node('main', bare => 1, conf => 'autovacuum_naptime = 1d');

# Removes the last page's database and roles, which is much quicker than a new server.
sub start_afresh {
    sql($node, <<~'SQL', db => 'template1');
        DROP DATABASE postgres WITH (FORCE);
        CREATE DATABASE postgres;
        SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE rolname !~ '^(pg_|postgres$)' \gexec
        SQL
    return;
}

for my $page ($ENV{PAGE} || grep { -f } 'README.md', 'test/README.md', glob 'docs/*/*.md') {
    my @blocks = code_blocks($page);
    is_deeply([ map { $_->{line} } grep { $_->{language} =~ /^(?:|psql|p[gl]\w*sql|postgres\w*)$/ } @blocks ],
        [], "$page: every block names its language, and SQL is marked sql");

    if (slurp_file($page) =~ /^<!-- tested by (\S+) -->$/m) {
        my $test = $1;
        ok(-f $test && index(slurp_file($test), $page) >= 0, "$page is run by $test");
        next;
    }
    my @sql = grep { $_->{language} eq 'sql' } @blocks or next;
    start_afresh();
    sql($node, 'CREATE EXTENSION ckpt CASCADE') if $sql[0]{text} !~ /^CREATE EXTENSION ckpt\b/m;
    run_blocks($node, \@sql);
}

my ($consumer) = grep { $_->{language} eq 'python' } code_blocks('README.md');
ok(
    index(slurp_file('docs/guides/kafka.md'), $consumer->{text}) >= 0,
    "the README's consumer is the guide's, which make test-kafka runs"
);

done_testing();
