# Watermarks and reasons in a database whose bytes are in another order than UTF-8's, or not all valid.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node('main', encoding => 'WIN1252');

# The euro sign is byte 0x80 here, below e with an acute accent. In UTF-8 it is above.
my ($euro, $acute) = map { "to_jsonb(U&'\\$_'::text)" } qw(20AC 00E9);
sql($node, "SELECT ckpt.watermark_advance('k', NULL, $acute, 1)");
is(state_of($node, "SELECT ckpt.watermark_advance('k', $acute, $euro, 1)"),
    '00000', 'strings compare as UTF-8');
is(state_of($node, "SELECT ckpt.watermark_advance('k', $euro, $acute, 1)"),
    '22023', 'and not as they are stored');

sql($node, q{CREATE DATABASE unicode ENCODING 'UTF8' TEMPLATE template0});
sql($node, 'CREATE EXTENSION ckpt CASCADE', db => 'unicode');
my $acquire = q{SELECT ckpt.lease_acquire('k', 'ann', '1 hour')};
{
    local $ENV{PGOPTIONS} = "-c ckpt.reason=caf\xe9";
    is(state_of($node, $acquire, db => 'unicode'), '22021', 'a reason with a bad byte is refused');
}
{
    local $ENV{PGOPTIONS} = '-c ckpt.reason=deploy';
    sql($node, $acquire, db => 'unicode');
}
is(sql($node, 'SELECT reason FROM ckpt.events', db => 'unicode'),
    'deploy', "a connection's option gives the reason");
done_testing();
