# One history on each topic of the model in test/stress/model. "make model" is the long run, which reaches every rule.
# packages: python
use strict;
use warnings;

use Ckpt::Test qw(new_node python_ok);
use Test::More;

python_ok(new_node(), 'test/stress/model/run.py', '--operations', 3500, '--brief');

done_testing();
