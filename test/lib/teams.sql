\set old_echo :ECHO \set ECHO none
-- fill_team('a') stores leases, cursors, batches, bookmarks, a chain, sets and cuts. fill_every_table('a') does that too,
-- and puts rows in every other table that is kept by key. The keys start with 'a/', but for key_of('a'). Every outside
-- token is 987654321, so that a test can search for it.

\i test/lib/batches.sql
\set ECHO none

-- The batch that takes the sink from checkpoint id - 1 to id.
CREATE FUNCTION public.sink_batch(team text, id bigint) RETURNS jsonb LANGUAGE sql
RETURN public.batch_of(team, 987654321, id - 1, least(id - 1, 1) * 987654321, format('%s/1=part %1$s/2', id));

CREATE FUNCTION public.sink_abort(team text, id bigint) RETURNS jsonb LANGUAGE sql
RETURN public.abort_of(team, 987654321, id);

CREATE FUNCTION public.backup_artifact(generation integer, member text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN format('{"schemaVersion": 1, "checkpointId": "%s-%s", "checkpointSetId": "set-%2$s", "generation": %2$s,
                "barrierId": "b", "createdAtUnixMillis": 1700000000000, "lengthBytes": 4096, "sha256": "%s",
                "uri": "s3://backups/%1$s-%2$s"}', member, generation, repeat('c', 64));

CREATE FUNCTION public.backup_set(generation integer) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN format('{"schemaVersion": 1, "checkpointSetId": "set-%s", "releaseId": "r1", "generation": %1$s,
                "barrierId": "b", "policyVersion": 1, "fencingToken": 987654321, "createdAtUnixMillis": %s,
                "controller": {"artifact": %s, "snapshotId": "s", "lastAppliedIndex": 1, "lastAppliedTerm": 1,
                               "voterIds": [1]},
                "stores": [{"artifact": %s, "memberId": "m", "backend": "local", "walRetained": true,
                            "offsets": {"appendedOffset": 4, "durableOffset": 3, "consumeQueueOffset": 2,
                                        "indexOffset": 1},
                            "storageIdentity": {"volumeId": "v", "walGeneration": 1},
                            "persistentVolumeRetained": true}]}',
              generation, 1700000000000 + generation, public.backup_artifact(generation, 'controller'),
              public.backup_artifact(generation, 'store'))::jsonb;

CREATE FUNCTION public.backup_verification(generation integer, member text) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN format('{"checkpointId": "%s-%s", "generation": %2$s, "verifiedAtUnixMillis": 1700000100000,
                "checksumVerified": true, "offsetsVerified": true, "storageIdentityVerified": true,
                "walRetained": true, "persistentVolumeRetained": true}', member, generation)::jsonb;

CREATE FUNCTION public.barrier_cut(epoch bigint, status text DEFAULT 'complete', group_name text DEFAULT 'g')
RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN format('{"group": "%s", "epoch": %s, "triggered_at": 1700000000000, "completed_at": 1700000000042,
                "status": "%s", "offsets": {"orders": {"0": %2$s}}, "missing": []}', group_name, epoch, status)::jsonb;

CREATE FUNCTION public.bookmark_step(bookmark jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN bookmark || '{"migrated": true}';

CREATE TABLE public.leases (key text PRIMARY KEY, token numeric NOT NULL);
GRANT SELECT ON public.leases TO PUBLIC;

-- An id of 2,000 bytes in UTF-8 that does not compress, so that no index can hold it beside a key.
CREATE FUNCTION public.long_id(start text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT rpad(start || E'\u00e9', 1999, string_agg(md5(start || n), '')) FROM generate_series(1, 63) AS n);

CREATE PROCEDURE public.fill_positions(team text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM ckpt.source_check(team || '/topic', E'topic-\u00e9', 987654321);
    PERFORM ckpt.cursor_advance(team || '/topic', 0, 5, 987654321);
    CALL ckpt.cursor_skip(team || '/topic', 5, 6);
    PERFORM ckpt.watermark_advance(team || '/extract', NULL, '["2026-01-01T00:00:00Z", 7]', 987654321);

    PERFORM ckpt.item_claim(team || '/files', E'caf\u00e9.csv', '\x01');
    PERFORM ckpt.item_claim(team || '/files', public.long_id('item'), ttl => '1000 years');
    PERFORM ckpt.item_claim(team || '/files', 'expired', ttl => '1 microsecond');
    PERFORM ckpt.reject_put(team || '/files', origin, '\x00ff', '22021', E'no caf\u00e9')
    FROM unnest(ARRAY[E'caf\u00e9.jsonl:1', public.long_id('origin'), NULL]) AS origin;

    INSERT INTO public.leases VALUES (team || '/paused', ckpt.lease_acquire(team || '/paused', 'worker-3', '1000 years'));
    PERFORM ckpt.cursor_advance(key, 0, 5, token) FROM public.leases WHERE key = team || '/paused';
    PERFORM set_config('ckpt.reason', E'd\u00e9j\u00e0 vu', true);
    CALL ckpt.key_pause(team || '/paused');
    PERFORM set_config('ckpt.reason', '', true);

    PERFORM ckpt.cursor_advance(team || '/dropped', 0, 5, 987654320);
    CALL ckpt.key_drop(team || '/dropped');

    PERFORM ckpt.status_report(team || '/topic', 987654321, 8, E'no caf\u00e9');
    PERFORM ckpt.cursor_advance(team || '/held/1', 0, 5, 987654321);
    CALL ckpt.prefix_pause(team || '/held');
END $$;

-- Of the manifests, "old" is retired, a long id is the verified increment of "base", and "torn" has failed.
-- Of the sets, the first is retired, and the second has had a verification withdrawn.
CREATE PROCEDURE public.fill_backups(team text) LANGUAGE plpgsql AS $$
DECLARE
    backups CONSTANT text := team || '/backups';
    sets CONSTANT text := team || '/sets';
    run CONSTANT text := team || '/run';
    shards CONSTANT text := team || '/shards';
BEGIN
    PERFORM ckpt.manifest_put(backups, 'old', '{"n": 1}', NULL, 987654321);
    PERFORM ckpt.manifest_put(backups, 'base', E'{"\u00e9": 2, "ab": 2}', NULL, 987654321);
    PERFORM ckpt.manifest_put(backups, public.long_id('manifest'), '{"n": 3}', NULL, 987654321, 'base');
    PERFORM ckpt.manifest_report(backups, public.long_id('manifest'), true, '2026-01-02 00:00Z');
    PERFORM ckpt.manifest_expire(backups, '0');
    PERFORM ckpt.manifest_put(backups, 'torn', '{"n": 4}', NULL, 987654321, 'base');
    PERFORM ckpt.manifest_report(backups, 'torn', false, '2026-01-03 00:00Z', 'bad checksum');

    -- Of the files, "gone" is forgotten, a long name is condemned, "released" waits for its turn, and "kept" is needed.
    PERFORM ckpt.manifest_put(run, 'first', '1', files => ARRAY['gone', public.long_id('file'), 'kept'], files_key => shards);
    PERFORM ckpt.manifest_put(run, 'second', '2', files => '{released}', files_key => shards);
    PERFORM ckpt.manifest_put(run, 'imported', '3', taken_at => '2020-01-01 00:00Z', files => '{kept}', files_key => shards);
    PERFORM ckpt.manifest_put(run, 'spare', '4', files => '{}', files_key => shards);
    PERFORM ckpt.manifest_put(run, 'last', '4', files => '{}', files_key => shards);
    PERFORM ckpt.manifest_tag(run, 'imported', '{"loss": 0.5}');
    CALL ckpt.manifest_hold(run, 'imported', 'audit', '2999-01-01 00:00Z');
    PERFORM ckpt.manifest_retire(run, '{first}');
    PERFORM ckpt.files_expire(shards, '0');
    PERFORM ckpt.files_forget(shards, '{gone}'), ckpt.manifest_retire(run, '{second}');

    PERFORM ckpt.set_register(sets, public.backup_set(n)) FROM generate_series(1, 3) AS n;
    PERFORM ckpt.restore_record(sets, public.backup_verification(n, member))
    FROM generate_series(2, 3) AS n, unnest('{controller,store}'::text[]) AS member;
    PERFORM ckpt.restore_fail(sets, 'store-2', '2026-01-01 00:00Z', 'bad checksum');
    CALL ckpt.set_retire(sets, 'set-1');
END $$;

CREATE PROCEDURE public.fill_team(team text) LANGUAGE plpgsql AS $$
DECLARE
    fence CONSTANT numeric := 987654321;
    main CONSTANT text := team || '/main';
BEGIN
    INSERT INTO public.leases VALUES
        (team || '/leased', ckpt.lease_acquire(team || '/leased', 'worker-1', '1000 years')),
        (team || '/lapsed', ckpt.lease_acquire(team || '/lapsed', 'worker-2', '1 microsecond'));

    PERFORM ckpt.cursor_advance(main, 0, 18446744073709551614, fence, '\x01');
    FOR i IN 1..3 LOOP
        PERFORM ckpt.batch_commit(public.sink_batch(team, i));
        CALL ckpt.bookmark_put(main, 'source', 1, jsonb_build_object('lsn', 9007199254740992 + i), fence);
        PERFORM ckpt.chain_append(main, jsonb_build_object('note', E'caf\u00e9\t' || i), NULL, fence);
        PERFORM ckpt.cut_put(main, public.barrier_cut(i, CASE i WHEN 3 THEN 'partial' ELSE 'complete' END));
    END LOOP;
    PERFORM ckpt.batch_abort(public.sink_abort(team, 100));

    CALL ckpt.bookmark_put(team || '/legacy', 'source', 2, '{"lsn": 1}', legacy => true);
    CALL ckpt.bookmark_put(team || '/deleted', 'source', 2, '{"lsn": 1}');
    CALL ckpt.bookmark_delete(team || '/deleted');

    PERFORM ckpt.set_register(main, public.backup_set(1)), ckpt.set_register(main, public.backup_set(2));
    PERFORM ckpt.restore_record(main, public.backup_verification(1, member))
    FROM unnest('{controller,store}'::text[]) AS member;
END $$;

CREATE PROCEDURE public.fill_every_table(team text) LANGUAGE plpgsql AS $$
BEGIN
    CALL public.fill_team(team);
    CALL public.fill_positions(team);
    CALL public.fill_backups(team);
END $$;
\set ECHO :old_echo
