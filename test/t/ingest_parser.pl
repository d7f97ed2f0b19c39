# ingest's parser accepts what the cast does, and gives the same bytes. "make differential" is the long run.
# packages: python
use strict;
use warnings;

use Ckpt::Test qw(new_node python_ok);
use Test::More;

python_ok(new_node(), 'test/stress/differential/json_input.py',
    '--texts', 3000, '--encodings', qw(UTF8 SQL_ASCII LATIN1 EUC_JP));

done_testing();
