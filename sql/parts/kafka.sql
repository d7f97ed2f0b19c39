
-- What the Kafka consumers of all languages share. These run with the caller's rights.
--
-- A partition's cursor is the next offset to read, and its source is the topic's id. Its bookmark has:
--   leader_epoch  that of the last record, by which the broker can tell that the log was cut below the cursor
--   partitions    how many partitions the topic had when the group began to load it
--   known_as      where the source is the zero id of an old broker: that source, and what it has since turned out to be

CREATE FUNCTION ckpt.kafka_note(key text, fencing_token numeric, facts jsonb) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ckpt.bookmark_put_returning(key, 'ckpt.kafka', 1,
        coalesce((SELECT b.data FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b), '{"leader_epoch": null}') || facts,
        fencing_token);
END $$;
COMMENT ON FUNCTION ckpt.kafka_note IS 'private: merges facts into the bookmark of a Kafka partition';

-- A worker may not replace a source, so one that began as the zero id stays, and the bookmark has its successor.
CREATE FUNCTION ckpt.kafka_check_topic(key text, fencing_token numeric, topic_id text, source_name text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    zero_id CONSTANT text := repeat('A', 22);
    offered CONSTANT text := CASE topic_id WHEN zero_id THEN zero_id || '/' || source_name ELSE topic_id END;
    recorded CONSTANT text := (SELECT s.source FROM ckpt.status AS s WHERE s.key = kafka_check_topic.key);
    known text := recorded;
BEGIN
    IF offered IS NULL THEN
        RAISE 'the broker gives no id for the topic of %, so a re-created topic would go unnoticed', key
            USING ERRCODE = 'invalid_parameter_value', CONSTRAINT = key,
                  HINT = 'Give the consumer the option "source": a name that you change whenever a topic is re-created.';
    END IF;
    PERFORM ckpt.source_check(key, coalesce(recorded, offered), fencing_token);
    IF starts_with(recorded, zero_id) THEN
        known := coalesce((SELECT b.data -> 'known_as' ->> recorded FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b),
                          recorded);
    END IF;

    -- While a cluster is being upgraded, some of its brokers give the id and some do not.
    IF recorded IS NULL OR offered = known OR (offered = recorded AND NOT starts_with(known, zero_id)) THEN
        RETURN;
    ELSIF known = zero_id
          OR (topic_id <> zero_id AND starts_with(known, zero_id) AND known = coalesce(zero_id || '/' || source_name, known))
    THEN
        PERFORM ckpt.kafka_note(key, fencing_token, jsonb_build_object('known_as', jsonb_build_object(recorded, offered)));
    ELSIF topic_id = zero_id AND recorded = zero_id AND NOT starts_with(known, zero_id) THEN
        RETURN;
    ELSE
        RAISE USING ERRCODE = 'KP007', CONSTRAINT = key, MESSAGE = format(
            'the offsets of %1$s are not from this topic, whose id is %2$s: it was re-created, or this is another '
            'cluster, which needs another prefix. To load the new topic from its start, run this for each of its keys '
            'whose source in ckpt.status is not that id: '
            'BEGIN; CALL ckpt.source_reset(%1$L, %2$L); CALL ckpt.cursor_rewind(%1$L, 0); COMMIT;', key, offered);
    END IF;
END $$;
COMMENT ON FUNCTION ckpt.kafka_check_topic IS 'private: raises unless a key''s offsets are from this Kafka topic';

-- It waits only briefly for a frozen consumer's transaction, so that the caller's other partitions go on.
-- token is NULL while another lease is live, and next_offset for a key that kafka_start has yet to start.
CREATE FUNCTION ckpt.kafka_take(key text, fencing_token numeric, holder text, ttl interval, force boolean,
                                topic_id text, source_name text,
                                OUT token numeric, OUT next_offset numeric, OUT leader_epoch integer)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    facts jsonb;
BEGIN
    token := coalesce(fencing_token, ckpt.lease_acquire(key, holder, ttl, force, '200 ms'));
    IF token IS NULL THEN
        RETURN;
    END IF;
    PERFORM ckpt.fence_check(key, token);
    facts := (SELECT b.data FROM ckpt.bookmark_get(key, 'ckpt.kafka', 1) AS b);
    PERFORM ckpt.kafka_check_topic(key, token, topic_id, source_name);
    next_offset := (SELECT c.checkpoint_id FROM ckpt.cursor_get(key) AS c);
    IF next_offset IS NULL THEN
        next_offset := CASE WHEN facts IS NOT NULL THEN 0 END;
    -- After a skip the cursor can lie beyond the end of the stored epoch, which would look like a truncation.
    ELSIF ckpt.commit_outcome(key, next_offset) = 'committed' THEN
        leader_epoch := facts ->> 'leader_epoch';
    END IF;
END $$;
COMMENT ON FUNCTION ckpt.kafka_take IS 'private: takes a Kafka partition over, and reads its position';

-- adopted is the offset of the group's earlier consumer. latest is the partition's end, for a group that starts there.
CREATE FUNCTION ckpt.kafka_start(key text, fencing_token numeric, partitions integer, adopted numeric,
                                 adopted_epoch integer, earliest numeric, latest numeric) RETURNS numeric
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    topic_prefix CONSTANT text := regexp_replace(key, '\d+$', '');
    -- Where no count was stored, any further partition may be a new one.
    first_count CONSTANT integer := least(partitions, (
        SELECT min(coalesce((b.data ->> 'partitions')::integer, 0))
        FROM ckpt.bookmark_list(topic_prefix) AS sibling, ckpt.bookmark_get(sibling, 'ckpt.kafka', 1) AS b
        WHERE substr(sibling, length(topic_prefix) + 1) ~ '^\d+$'));
    was_added CONSTANT boolean := substr(key, length(topic_prefix) + 1)::integer >= first_count;
    start CONSTANT numeric := coalesce(adopted, CASE WHEN NOT was_added THEN latest END, earliest);
BEGIN
    PERFORM ckpt.kafka_note(key, fencing_token,
                            jsonb_build_object('leader_epoch', adopted_epoch, 'partitions', first_count));
    IF start > 0 THEN
        PERFORM ckpt.cursor_advance(key, 0, start, fencing_token);
    END IF;
    RETURN start;
END $$;
COMMENT ON FUNCTION ckpt.kafka_start IS 'private: gives a Kafka partition''s new key its first position';

-- truncation is what the client library says of one that it has found.
CREATE FUNCTION ckpt.kafka_loss(key text, next_offset numeric, earliest numeric, latest numeric, truncation text)
    RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF next_offset < earliest THEN
        RETURN format('the broker deleted offsets %2$s to %4$s of %1$s before they were loaded. To go on without them, '
                      'run: CALL ckpt.cursor_skip(%1$L, %2$s, %3$s);', key, next_offset, earliest, earliest - 1);
    ELSIF next_offset > latest OR truncation IS NOT NULL THEN
        RETURN format('the log of %1$s was truncated below offset %2$s, and now ends at %3$s%4$s. Rows from the lost '
                      'records stay in your tables. To load the records that took their place, run this with the offset '
                      'at which the log was cut: CALL ckpt.cursor_rewind(%1$L, OFFSET);',
                      key, next_offset, latest, ' (' || truncation || ')');
    END IF;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION ckpt.kafka_loss IS 'private: why a Kafka partition cannot be read from an offset, with the repair, or NULL';

CREATE FUNCTION ckpt.kafka_bad_record(key text, topic text, partition integer, record_offset numeric, next_offset numeric)
    RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN format('The write failed on the record of topic %s, partition %s, offset %s. If that record is at fault, and '
                  'is not to be loaded, run: CALL ckpt.cursor_skip(%L, %s, %s);',
                  topic, partition, record_offset, key, next_offset, record_offset + 1);
END $$;
COMMENT ON FUNCTION ckpt.kafka_bad_record IS 'private: names a Kafka record that could not be written, and how to skip it';
