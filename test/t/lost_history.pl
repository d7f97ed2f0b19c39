# A lease ends with the history that it was issued in, and no token is issued twice.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('main', allows_streaming => 1);
my @issued;

sub acquire {
    my ($on, $key, @options) = @_;
    push @issued, sql($on, "SELECT ckpt.lease_acquire('$key', 'w' || random(), '1 hour', true)", @options);
    return $issued[-1];
}

# What a write and a renewal say to the token.
sub verdicts {
    my ($on, $key, $token, @options) = @_;
    return join ' ', uniq map { state_of($on, "SELECT ckpt.$_", @options) } "fence_check('$key', $token)",
      "lease_renew('$key', $token, '1 hour')";
}

sub state_in { return sql($_[0], "SELECT lease_live, state FROM ckpt.status WHERE key = 'k'") }

my ($older, $latest) = map { acquire($node, 'k') } 1, 2;
$node->restart;
is(verdicts($node, 'k', $latest), '00000', 'a clean restart keeps a lease');

$node->stop;
$node->backup_fs_cold('cold');
$node->start;
my $copy = PostgreSQL::Test::Cluster->new('copy');
$copy->init_from_backup($node, 'cold');
$copy->start;
is(verdicts($copy, 'k', $latest), '00000', 'and so does a copy of a stopped cluster');
$copy->stop;

sql($node, 'CREATE DATABASE clone TEMPLATE postgres', db => 'template1');
is(verdicts($node, 'k', $latest, db => 'clone'), 'KP009', 'a clone of the database ends it');
acquire($node, 'k', db => 'clone');

sql($node, 'CALL ckpt.leases_revoke()');
$latest = acquire($node, 'k');
my $standby = new_standby($node);
$node->wait_for_catchup($standby);
is(state_in($standby), 't|running', 'a standby goes by the expiry');
$standby->promote;
my ($lost, $lost_with_key) = map { acquire($node, $_) } 'k', 'lost';

for my $name (qw(first second)) {
    my $restored = PostgreSQL::Test::Cluster->new($name);
    $restored->init_from_backup($node, 'base');
    $restored->start;
    has_ended("the $name restore of a base backup", $restored);
    $restored->stop;
}
has_ended('a promotion', $standby);

sub has_ended {
    my ($what, $on) = @_;
    return subtest $what => sub {
        is(state_in($on), 'f|lapsed', 'no lease is live');
        for my $when ('before', 'after') {
            is(verdicts($on, 'k',    $_), 'KP009', "$when a new lease on another key: $_") for $latest, $lost;
            is(verdicts($on, 'lost', $lost_with_key), 'KP009', 'also if its key was lost');
            is(verdicts($on, 'k',    $older),         'KP001', 'an older token is fenced');
            acquire($on, 'other');
        }
        is(sql($on, "SELECT ckpt.lease_release('k', $latest)"), 'f', 'there is nothing to release');
        push @issued, my $next = sql($on, "SELECT ckpt.lease_acquire('k', 'rival', '1 hour')");
        is(verdicts($on, 'k',    $next), '00000', 'anyone can acquire at once');
        is(verdicts($on, 'k',    $lost), 'KP001', 'which fences the lost token');
        is(verdicts($on, 'typo', $next), 'KP001', 'and passes on no other key');
        is(state_in($on), 't|running', 'and is live');
    };
}

crash($node);
is(verdicts($node, 'k', $lost), 'KP009', 'crash recovery ends a lease');
acquire($node, 'k');
is(scalar uniq(@issued), scalar @issued, 'no token was issued twice');

done_testing();
