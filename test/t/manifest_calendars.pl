# The calendar rules of a policy agree with a reference, across month ends, ISO week 53 and changes of the clock.
# packages: python
use strict;
use warnings;

use Ckpt::Test qw(new_node python_ok);
use Test::More;

python_ok(new_node(), 'test/stress/model/calendars.py', 110);

done_testing();
