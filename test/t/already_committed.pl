# What docs/reference/errors.md says that KP003 proves, and what it does not.
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

my $node = new_node();
sql($node, '\i test/lib/batches.sql');

sub advance { return "SELECT ckpt.cursor_advance($_[0]);" }

sub gives {
    my ($statements, $state, $what) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    return is(state_of($node, $statements), $state, $what);
}

subtest 'cursor_advance' => sub {
    sql($node, advance(q{'a', 0, 5, 1, 'rows'}));
    gives(advance(q{'a', 0, 5, 2}),          'KP003', "another writer's move, with no digest to compare");
    gives(advance(q{'a', 0, 5, 1, 'other'}), 'KP004', 'two digests that differ');

    sql($node, advance(q{'a', 5, 9, 1}));
    gives(advance(q{'a', 5, 9, 1, 'other'}), 'KP003', 'a digest in the retry alone');
    gives(advance(q{'a', 0, 5, 1, 'rows'}),  'KP002', 'a move that committed, but is not the latest');

    sql($node, "SELECT ckpt.fence_check('a', 2)");
    gives(advance(q{'a', 5, 9, 1}), 'KP001', 'a move that committed before a takeover');
};

subtest "the transaction's own move" => sub {
    gives('BEGIN;' . advance(q{'own', 0, 5, 1}) x 2, 'KP003', 'is refused as a retry');
    is(sql($node, "SELECT * FROM ckpt.cursor_get('own')"), '', 'and never commits');
};

subtest 'repairs' => sub {
    sql($node, advance(q{'r', 0, 5, 1}) . "CALL ckpt.cursor_skip('r', 5, 6)");
    gives(advance(q{'r', 5, 6, 1}), 'KP002', 'a skip is not taken for the same move');

    sql($node, "CALL ckpt.cursor_rewind('r', 5, 1)");
    gives(advance(q{'r', 0, 5, 1}), 'KP002', 'nor is a rewind to where that move ended');

    sql($node, "CALL ckpt.cursor_rewind('r', 0, 1)");
    gives(advance(q{'r', 0, 5, 1}), '00000', 'a move that was rewound is new work');
};

subtest 'cursor_advance_batch' => sub {
    my $both = "SELECT ckpt.cursor_advance_batch('{x,y}', '{0,0}', '{5,5}', '{1,1}')";
    sql($node, advance(q{'x', 0, 5, 1, 'rows'}));
    gives($both, 'KP002', 'one key has moved');
    sql($node, advance(q{'y', 0, 5, 1, 'rows'}));
    gives($both, 'KP003', 'both have, in separate transactions');
};

subtest 'batch_commit and batch_abort' => sub {
    my $commit =
      sub { "SELECT ckpt.batch_commit(batch_of('sink', 1, 0, 0, '1/1=$_[0]'), allow_replay => false)" };
    my $abort = "SELECT ckpt.batch_abort(abort_of('sink', 1, 1))";
    sql($node, $commit->('a'));
    gives($commit->('a'), 'KP003', 'the same entries');
    gives($commit->('b'), 'KP004', 'other entries');
    gives($abort,         'KP003', 'an abort of what has committed');

    sql($node, "CALL ckpt.cursor_rewind(key_of('sink'), 0, 1)");
    is(sql($node, "SELECT outcomes_of('sink', 1)"), '1 unknown', 'after a rewind the outcome is unknown');
    gives($abort, 'KP003', 'and an abort is refused all the same');
};

done_testing();
