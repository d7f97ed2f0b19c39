# REINDEX, CREATE INDEX, CLUSTER and ALTER TABLE neither deadlock with a single call nor change what it does.
# packages: python
use strict;
use warnings;

use Ckpt::Test qw(:all);
use Test::More;

# No case waits for this timeout but one that has deadlocked.
my $node = new_node('main', conf => "autovacuum = off\ndeadlock_timeout = 20ms\njit = off");
sql($node, <<~'SQL');
    CREATE EXTENSION amcheck;
    \i test/lib/teams.sql
    CALL fill_every_table('a');
    CALL ckpt.migration_register('source', 1, 'bookmark_step(jsonb)');
    \i test/lib/catalog_calls.sql
    INSERT INTO catalog_calls (statement) VALUES ($$CALL ckpt.cursor_rewind(key_of('a'), 2, 987654321)$$);
    -- A read of the view before the write would deadlock with REINDEX, as on any table.
    UPDATE catalog_calls
    SET statement = format($$SELECT ckpt.reject_remove('a/files', %L)$$, ARRAY(SELECT reject_id FROM ckpt.rejects))
    WHERE name = 'reject_remove';
    SQL
python_ok($node, 'test/stress/dba/interleave.py');

done_testing();
