\i test/lib/helpers.sql
\i test/lib/terse.sql

CREATE VIEW positions AS SELECT string_agg(key || '=' || checkpoint_id, ' ' ORDER BY key) FROM ckpt.cursors;
CREATE FUNCTION advance(keys text[], expected numeric[], ids numeric[], tokens numeric[]) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT outcomes(format('SELECT ckpt.cursor_advance_batch(%L, %L, %L, %L)', keys, expected, ids, tokens));
END;

-- The arrays go together by place, in any order of keys and with any lower bound.
SELECT advance('{c,a,b}', '{0,0,0}', '[5:7]={30,10,20}', '{7,5,6}');
SELECT key, c.* FROM unnest('{a,b,c}'::text[]) AS key, ckpt.cursor_get(key) AS c;
SELECT bool_and(last_moved_at IS NOT NULL) FROM ckpt.status;
SELECT advance('{}', '{}', '{}', '{}');

-- It is KP003 only if every move was its key's last, whichever call made it.
SELECT advance('{c,a,b}', '{0,0,0}', '{30,10,20}', '{7,5,6}');
SELECT ckpt.cursor_advance('b', 0, 20, 6);
SELECT ckpt.cursor_advance('b', 20, 21, 6, 'digest');
SELECT advance('{a,b}', '{0,20}', '{10,21}', '{5,6}');
SELECT advance('{a,b,c}', '{0,0,0}', '{10,20,30}', '{5,6,7}');
SELECT advance('{a,c}', '{0,30}', '{10,31}', '{5,7}');
SELECT advance('{a,c}', '{10,0}', '{11,30}', '{5,7}');

-- KP001 on any key comes first, then KP008, then KP002. Each names the first key that has it.
SELECT advance('{d,e,f}', '{0,0,0}', '{1,1,1}', '{5,5,5}');
CALL ckpt.key_pause('d');
CALL ckpt.key_pause('c');
SELECT advance('{f,e,d,c,b,a}', '{1,1,1,30,9,9}', '{2,2,2,31,22,11}', '{4,4,5,7,6,5}');
SELECT advance('{f,e,d,c,b,a}', '{1,1,1,30,9,9}', '{2,2,2,31,22,11}', '{5,5,5,7,6,5}');
CALL ckpt.key_resume('d');
CALL ckpt.key_resume('c');
SELECT advance('{f,e,d,c,b,a}', '{1,9,1,30,9,10}', '{2,10,2,31,22,11}', '{5,5,5,7,6,5}');

-- None of those moved a cursor, raised a fence or made a key.
SELECT advance('{a,a new key,f}', '{10,0,9}', '{11,1,10}', '{99,99,5}');
TABLE positions;
SELECT advance('{a,b}', '{10,21}', '{18446744073709551615,22}', '{5,6}');
TABLE positions;

-- Bad arrays.
SELECT advance('{b,c,b}', '{22,30,23}', '{23,31,24}', '{6,7,6}');
SELECT advance('{b,c}', '{22}', '{23,31}', '{6,7}');
SELECT advance('{b,c}', '{22,30}', '{23,31}', '{6,7,8}');
SELECT advance('{}', '{22}', '{23}', '{6}');
SELECT advance('{{b},{c}}', '{22,30}', '{23,31}', '{6,7}');
SELECT advance('{b,NULL}', '{22,30}', '{23,31}', '{6,7}');
SELECT advance('{b,c}', '{22,30}', '{23,31}', '{6,NULL}');
SELECT advance('{b,""}', '{22,30}', '{23,31}', '{6,7}');
SELECT advance('{b,c}', '{22,30}', '{23,30}', '{6,7}');
SELECT advance('{b,c}', '{22,30}', '{23,30.5}', '{6,7}');
SELECT advance('{b,c}', '{22,-1}', '{23,31}', '{6,7}');
SELECT advance('{b,c}', '{22,30}', '{23,NaN}', '{6,7}');
SELECT advance('{b,c}', '{22,30}', '{23,31}', '{6,0}');
SELECT advance('{b,ldb-c3-x}', '{22,0}', '{23,31}', '{6,7}');
SELECT * FROM with_each_null('ckpt.cursor_advance_batch', '{b}', '{22}', '{23}', '{6}', '1 min');
SELECT ckpt.cursor_advance_batch('{b}', '{22}', '{23}', '{6}', '0');
TABLE positions;

-- The limit is far more keys than the server's lock table has room for.
CREATE FUNCTION advance_many(n integer) RETURNS void LANGUAGE sql
RETURN ckpt.cursor_advance_batch(ARRAY(SELECT 'many/' || generate_series(1, n)), array_fill(0, ARRAY[n]),
                                 array_fill(1, ARRAY[n]), array_fill(1, ARRAY[n]));
SELECT outcomes('SELECT advance_many(100001)', 'SELECT advance_many(100000)');
SELECT count(*) FROM ckpt.cursors WHERE key LIKE 'many/%';
