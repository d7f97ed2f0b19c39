-- "Did you mean" names only a field that is absent and really near.
\pset format unaligned
\pset tuples_only on
SELECT message FROM ckpt.violations('offsets',
    '{"appendedOffset": 1, "durableOffset": 1, "consumeQueueOffset": 1, "indexOffset": 1, "loss": 1}');

-- A near field that is there, even as null, was not meant.
SELECT message FROM ckpt.violations('offsets', '{"indexOffset": null, "index_offset": 1}')
WHERE code = 'unknown_field';

-- With every field absent: first what is near, then what is not.
SELECT message
FROM unnest(ARRAY['INDEX-OFFSET', 'indexOfset', 'inedxOffset', 'indxOfest', 'durable', 'durableOffsetBytes',
                  'loss', 'x', '', '_', 'in', 'offset', 'commitOffset', 'indexOffset' || repeat('_', 60)]) AS typed,
     ckpt.violations('offsets', jsonb_build_object(typed, 1))
WHERE code = 'unknown_field';
