--
-- PostgreSQL database dump
--


-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: ckpt; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA ckpt;


ALTER SCHEMA ckpt OWNER TO postgres;

--
-- Name: pgcrypto; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA public;


--
-- Name: EXTENSION pgcrypto; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';


--
-- Name: ckpt; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS ckpt WITH SCHEMA ckpt;


--
-- Name: EXTENSION ckpt; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION ckpt IS 'checkpoint catalog for data pipelines';


--
-- Name: attempt_of(numeric); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.attempt_of(id numeric) RETURNS jsonb
    LANGUAGE sql
    RETURN jsonb_build_object('epoch', id, 'checkpoint_id', id);


ALTER FUNCTION public.attempt_of(id numeric) OWNER TO postgres;

--
-- Name: namespace_of(text, integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.namespace_of(sink text, version integer DEFAULT 4) RETURNS jsonb
    LANGUAGE sql
    RETURN jsonb_build_object('pipeline_identity', jsonb_build_object('canonical_version', version, 'sha256', repeat('5a'::text, 32)), 'deployment_id', '564aaef5-4f3a-44c2-935f-9fa19ab62c68', 'sink_id', sink);


ALTER FUNCTION public.namespace_of(sink text, version integer) OWNER TO postgres;

--
-- Name: abort_of(text, numeric, numeric, text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.abort_of(sink text, token numeric, target numeric, entries text DEFAULT '1=a'::text) RETURNS jsonb
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT jsonb_build_object('namespace', public.namespace_of(abort_of.sink), 'fencing_token', abort_of.token, 'target', public.attempt_of(abort_of.target), 'entries', jsonb_agg(jsonb_build_object('attempt', public.attempt_of(abort_of.target), 'participant_id', (part.part[1])::numeric, 'descriptor',
         CASE
             WHEN (part.part[2] IS NULL) THEN 'open'::text
             ELSE 'prepared'::text
         END, 'payload', encode(convert_to(part.part[2], 'UTF8'::name), 'base64'::text), 'artifact_intent', encode(convert_to(part.part[3], 'UTF8'::name), 'base64'::text)))) AS jsonb_build_object
    FROM regexp_matches(abort_of.entries, '(\d+)(?:=(\w*))?(?:\+(\w*))?'::text, 'g'::text) part(part);
END;


ALTER FUNCTION public.abort_of(sink text, token numeric, target numeric, entries text) OWNER TO postgres;

--
-- Name: backup_artifact(integer, text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.backup_artifact(generation integer, member text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN format('{"schemaVersion": 1, "checkpointId": "%s-%s", "checkpointSetId": "set-%2$s", "generation": %2$s,
                "barrierId": "b", "createdAtUnixMillis": 1700000000000, "lengthBytes": 4096, "sha256": "%s",
                "uri": "s3://backups/%1$s-%2$s"}'::text, member, generation, repeat('c'::text, 64));


ALTER FUNCTION public.backup_artifact(generation integer, member text) OWNER TO postgres;

--
-- Name: backup_set(integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.backup_set(generation integer) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (format('{"schemaVersion": 1, "checkpointSetId": "set-%s", "releaseId": "r1", "generation": %1$s,
                "barrierId": "b", "policyVersion": 1, "fencingToken": 987654321, "createdAtUnixMillis": %s,
                "controller": {"artifact": %s, "snapshotId": "s", "lastAppliedIndex": 1, "lastAppliedTerm": 1,
                               "voterIds": [1]},
                "stores": [{"artifact": %s, "memberId": "m", "backend": "local", "walRetained": true,
                            "offsets": {"appendedOffset": 4, "durableOffset": 3, "consumeQueueOffset": 2,
                                        "indexOffset": 1},
                            "storageIdentity": {"volumeId": "v", "walGeneration": 1},
                            "persistentVolumeRetained": true}]}'::text, generation, ('1700000000000'::bigint + generation), public.backup_artifact(generation, 'controller'::text), public.backup_artifact(generation, 'store'::text)))::jsonb;


ALTER FUNCTION public.backup_set(generation integer) OWNER TO postgres;

--
-- Name: backup_verification(integer, text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.backup_verification(generation integer, member text) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (format('{"checkpointId": "%s-%s", "generation": %2$s, "verifiedAtUnixMillis": 1700000100000,
                "checksumVerified": true, "offsetsVerified": true, "storageIdentityVerified": true,
                "walRetained": true, "persistentVolumeRetained": true}'::text, member, generation))::jsonb;


ALTER FUNCTION public.backup_verification(generation integer, member text) OWNER TO postgres;

--
-- Name: barrier_cut(bigint, text, text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.barrier_cut(epoch bigint, status text DEFAULT 'complete'::text, group_name text DEFAULT 'g'::text) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (format('{"group": "%s", "epoch": %s, "triggered_at": 1700000000000, "completed_at": 1700000000042,
                "status": "%s", "offsets": {"orders": {"0": %2$s}}, "missing": []}'::text, group_name, epoch, status))::jsonb;


ALTER FUNCTION public.barrier_cut(epoch bigint, status text, group_name text) OWNER TO postgres;

--
-- Name: batch_of(text, numeric, numeric, numeric, text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.batch_of(sink text, token numeric, after numeric, after_token numeric, entries text) RETURNS jsonb
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT jsonb_build_object('namespace', public.namespace_of(batch_of.sink), 'fencing_token', batch_of.token, 'expected_predecessor', jsonb_build_object('checkpoint_id', batch_of.after, 'fencing_token', batch_of.after_token), 'target', public.attempt_of(max((part.part[1])::numeric)), 'entries', jsonb_agg(jsonb_build_object('attempt', public.attempt_of((part.part[1])::numeric), 'participant_id', (part.part[2])::numeric, 'payload', encode(convert_to(part.part[3], 'UTF8'::name), 'base64'::text)))) AS jsonb_build_object
    FROM regexp_matches(batch_of.entries, '(\d+)/(\d+)(?:=(\S*))?'::text, 'g'::text) part(part);
END;


ALTER FUNCTION public.batch_of(sink text, token numeric, after numeric, after_token numeric, entries text) OWNER TO postgres;

--
-- Name: bookmark_step(jsonb); Type: FUNCTION; Schema: public; Owner: author
--

CREATE FUNCTION public.bookmark_step(bookmark jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (bookmark || '{"migrated": true}'::jsonb);


ALTER FUNCTION public.bookmark_step(bookmark jsonb) OWNER TO author;

--
-- Name: fill_team(text); Type: PROCEDURE; Schema: public; Owner: postgres
--

CREATE PROCEDURE public.fill_team(IN team text)
    LANGUAGE plpgsql
    AS $$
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


ALTER PROCEDURE public.fill_team(IN team text) OWNER TO postgres;

--
-- Name: key_of(text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.key_of(sink text) RETURNS text
    LANGUAGE sql
    RETURN ckpt.namespace_key(public.namespace_of(sink));


ALTER FUNCTION public.key_of(sink text) OWNER TO postgres;

--
-- Name: outcomes_of(text, integer); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.outcomes_of(sink text, up_to integer) RETURNS text
    LANGUAGE sql
    RETURN (SELECT string_agg(((id.id || ' '::text) || ckpt.commit_outcome(public.key_of(outcomes_of.sink), (id.id)::numeric)), ', '::text) AS string_agg FROM generate_series(1, outcomes_of.up_to) id(id));


ALTER FUNCTION public.outcomes_of(sink text, up_to integer) OWNER TO postgres;

--
-- Name: sink_abort(text, bigint); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.sink_abort(team text, id bigint) RETURNS jsonb
    LANGUAGE sql
    RETURN public.abort_of(team, (987654321)::numeric, (id)::numeric);


ALTER FUNCTION public.sink_abort(team text, id bigint) OWNER TO postgres;

--
-- Name: sink_batch(text, bigint); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.sink_batch(team text, id bigint) RETURNS jsonb
    LANGUAGE sql
    RETURN public.batch_of(team, (987654321)::numeric, ((id - 1))::numeric, ((LEAST((id - 1), (1)::bigint) * 987654321))::numeric, format('%s/1=part %1$s/2'::text, id));


ALTER FUNCTION public.sink_batch(team text, id bigint) OWNER TO postgres;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: checked; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.checked (
    doc jsonb,
    CONSTRAINT checked_doc_check CHECK (ckpt.assert_valid('checkpoint_set'::text, doc))
);


ALTER TABLE public.checked OWNER TO postgres;

--
-- Name: leases; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.leases (
    key text NOT NULL,
    token numeric NOT NULL
);


ALTER TABLE public.leases OWNER TO postgres;

--
-- Name: triggered; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.triggered (
    doc jsonb,
    state jsonb
);


ALTER TABLE public.triggered OWNER TO postgres;

--
-- Data for Name: abort_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.abort_data (key, checkpoint_id, digest, entry_count, aborted_at) FROM stdin;
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	100	\\x05c0f44723ec5d68bb70d5d30684b551fb2034d6f05a4c29d0d743112cfefa28	1	2026-12-25 15:05:28.496942+00
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	100	\\x05c0f44723ec5d68bb70d5d30684b551fb2034d6f05a4c29d0d743112cfefa28	1	2026-12-25 15:05:28.505794+00
\.


--
-- Data for Name: bookmark_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.bookmark_data (key, revision, format, owner, schema_version, enveloped, stored, written_by, written_at) FROM stdin;
a/main	1	1	source	1	t	{"data": {"lsn": 9007199254740993}, "owner": "source", "schema": 1, "faucet_state": 1}	postgres	2026-12-25 15:05:28.491279+00
a/main	2	1	source	1	t	{"data": {"lsn": 9007199254740994}, "owner": "source", "schema": 1, "faucet_state": 1}	postgres	2026-12-25 15:05:28.494298+00
a/main	3	1	source	1	t	{"data": {"lsn": 9007199254740995}, "owner": "source", "schema": 1, "faucet_state": 1}	postgres	2026-12-25 15:05:28.495558+00
a/legacy	1	0	source	2	f	{"lsn": 1}	postgres	2026-12-25 15:05:28.497298+00
a/deleted	1	1	source	2	t	{"data": {"lsn": 1}, "owner": "source", "schema": 2, "faucet_state": 1}	postgres	2026-12-25 15:05:28.497412+00
a/deleted	2	0	\N	0	f	\N	postgres	2026-12-25 15:05:28.49754+00
b/main	1	1	source	1	t	{"data": {"lsn": 9007199254740993}, "owner": "source", "schema": 1, "faucet_state": 1}	postgres	2026-12-25 15:05:28.501885+00
b/main	2	1	source	1	t	{"data": {"lsn": 9007199254740994}, "owner": "source", "schema": 1, "faucet_state": 1}	postgres	2026-12-25 15:05:28.503311+00
b/main	3	1	source	1	t	{"data": {"lsn": 9007199254740995}, "owner": "source", "schema": 1, "faucet_state": 1}	postgres	2026-12-25 15:05:28.504692+00
b/legacy	1	0	source	2	f	{"lsn": 1}	postgres	2026-12-25 15:05:28.505914+00
b/deleted	1	1	source	2	t	{"data": {"lsn": 1}, "owner": "source", "schema": 2, "faucet_state": 1}	postgres	2026-12-25 15:05:28.506287+00
b/deleted	2	0	\N	0	f	\N	postgres	2026-12-25 15:05:28.506321+00
\.


--
-- Data for Name: chain_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.chain_data (key, seq, epoch_id, prev_head, head, body, appended_at) FROM stdin;
a/main	0	19cc75bd-7e23-44ed-9cd1-bc5d69363377	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x595688e24dc8c5405fffec912c4523c37856fef7c49a9c9719b1765aabc35502	\\x7b226e6f7465223a2022636166c3a95c7431227d	2026-12-25 15:05:28.492014+00
a/main	1	19cc75bd-7e23-44ed-9cd1-bc5d69363377	\\x595688e24dc8c5405fffec912c4523c37856fef7c49a9c9719b1765aabc35502	\\x158fd4f3852158610fecd69230e98b4efd7bd77039130eb9d1166bd0ce462767	\\x7b226e6f7465223a2022636166c3a95c7432227d	2026-12-25 15:05:28.494448+00
a/main	2	19cc75bd-7e23-44ed-9cd1-bc5d69363377	\\x158fd4f3852158610fecd69230e98b4efd7bd77039130eb9d1166bd0ce462767	\\xe3806e297c4037e35dbc4afecde95769ec6cfd9949b91d26c06a5677e283a098	\\x7b226e6f7465223a2022636166c3a95c7433227d	2026-12-25 15:05:28.495684+00
a/main	3	19cc75bd-7e23-44ed-9cd1-bc5d69363377	\\xe3806e297c4037e35dbc4afecde95769ec6cfd9949b91d26c06a5677e283a098	\\x26a2a9fca318df26c0f5d064364fd1249af4d15b7f7fb30690777e4524ee923e	\\x7b2273746f726573223a205b7b226261636b656e64223a20226c6f63616c222c20226f666673657473223a207b22696e6465784f6666736574223a20312c202264757261626c654f6666736574223a20332c2022617070656e6465644f6666736574223a20342c2022636f6e73756d6551756575654f6666736574223a20327d2c20226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f73746f72652d31222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20312c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a202273746f72652d31222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d31222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c20226d656d6265724964223a20226d222c202277616c52657461696e6564223a20747275652c202273746f726167654964656e74697479223a207b22766f6c756d654964223a202276222c202277616c47656e65726174696f6e223a20317d2c202270657273697374656e74566f6c756d6552657461696e6564223a20747275657d5d2c2022626172726965724964223a202262222c202272656c656173654964223a20227231222c2022636f6e74726f6c6c6572223a207b226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f636f6e74726f6c6c65722d31222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20312c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a2022636f6e74726f6c6c65722d31222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d31222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c2022766f746572496473223a205b315d2c2022736e617073686f744964223a202273222c20226c6173744170706c6965645465726d223a20312c20226c6173744170706c696564496e646578223a20317d2c202267656e65726174696f6e223a20312c202266656e63696e67546f6b656e223a20223c72656461637465643e222c2022706f6c69637956657273696f6e223a20312c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d31222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030317d	2026-12-25 15:05:28.49952+00
a/main	4	19cc75bd-7e23-44ed-9cd1-bc5d69363377	\\x26a2a9fca318df26c0f5d064364fd1249af4d15b7f7fb30690777e4524ee923e	\\x724eac178b2427c1c2f27e5d232184e26107bb9dd5cd67e7e49e5990605e59a9	\\x7b2273746f726573223a205b7b226261636b656e64223a20226c6f63616c222c20226f666673657473223a207b22696e6465784f6666736574223a20312c202264757261626c654f6666736574223a20332c2022617070656e6465644f6666736574223a20342c2022636f6e73756d6551756575654f6666736574223a20327d2c20226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f73746f72652d32222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20322c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a202273746f72652d32222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d32222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c20226d656d6265724964223a20226d222c202277616c52657461696e6564223a20747275652c202273746f726167654964656e74697479223a207b22766f6c756d654964223a202276222c202277616c47656e65726174696f6e223a20317d2c202270657273697374656e74566f6c756d6552657461696e6564223a20747275657d5d2c2022626172726965724964223a202262222c202272656c656173654964223a20227231222c2022636f6e74726f6c6c6572223a207b226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f636f6e74726f6c6c65722d32222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20322c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a2022636f6e74726f6c6c65722d32222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d32222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c2022766f746572496473223a205b315d2c2022736e617073686f744964223a202273222c20226c6173744170706c6965645465726d223a20312c20226c6173744170706c696564496e646578223a20317d2c202267656e65726174696f6e223a20322c202266656e63696e67546f6b656e223a20223c72656461637465643e222c2022706f6c69637956657273696f6e223a20312c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d32222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030327d	2026-12-25 15:05:28.499658+00
b/main	0	af86738a-cb50-4c52-a094-493298245218	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x595688e24dc8c5405fffec912c4523c37856fef7c49a9c9719b1765aabc35502	\\x7b226e6f7465223a2022636166c3a95c7431227d	2026-12-25 15:05:28.502047+00
b/main	1	af86738a-cb50-4c52-a094-493298245218	\\x595688e24dc8c5405fffec912c4523c37856fef7c49a9c9719b1765aabc35502	\\x158fd4f3852158610fecd69230e98b4efd7bd77039130eb9d1166bd0ce462767	\\x7b226e6f7465223a2022636166c3a95c7432227d	2026-12-25 15:05:28.503448+00
b/main	2	af86738a-cb50-4c52-a094-493298245218	\\x158fd4f3852158610fecd69230e98b4efd7bd77039130eb9d1166bd0ce462767	\\xe3806e297c4037e35dbc4afecde95769ec6cfd9949b91d26c06a5677e283a098	\\x7b226e6f7465223a2022636166c3a95c7433227d	2026-12-25 15:05:28.504885+00
b/main	3	af86738a-cb50-4c52-a094-493298245218	\\xe3806e297c4037e35dbc4afecde95769ec6cfd9949b91d26c06a5677e283a098	\\x26a2a9fca318df26c0f5d064364fd1249af4d15b7f7fb30690777e4524ee923e	\\x7b2273746f726573223a205b7b226261636b656e64223a20226c6f63616c222c20226f666673657473223a207b22696e6465784f6666736574223a20312c202264757261626c654f6666736574223a20332c2022617070656e6465644f6666736574223a20342c2022636f6e73756d6551756575654f6666736574223a20327d2c20226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f73746f72652d31222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20312c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a202273746f72652d31222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d31222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c20226d656d6265724964223a20226d222c202277616c52657461696e6564223a20747275652c202273746f726167654964656e74697479223a207b22766f6c756d654964223a202276222c202277616c47656e65726174696f6e223a20317d2c202270657273697374656e74566f6c756d6552657461696e6564223a20747275657d5d2c2022626172726965724964223a202262222c202272656c656173654964223a20227231222c2022636f6e74726f6c6c6572223a207b226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f636f6e74726f6c6c65722d31222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20312c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a2022636f6e74726f6c6c65722d31222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d31222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c2022766f746572496473223a205b315d2c2022736e617073686f744964223a202273222c20226c6173744170706c6965645465726d223a20312c20226c6173744170706c696564496e646578223a20317d2c202267656e65726174696f6e223a20312c202266656e63696e67546f6b656e223a20223c72656461637465643e222c2022706f6c69637956657273696f6e223a20312c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d31222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030317d	2026-12-25 15:05:28.507495+00
b/main	4	af86738a-cb50-4c52-a094-493298245218	\\x26a2a9fca318df26c0f5d064364fd1249af4d15b7f7fb30690777e4524ee923e	\\x724eac178b2427c1c2f27e5d232184e26107bb9dd5cd67e7e49e5990605e59a9	\\x7b2273746f726573223a205b7b226261636b656e64223a20226c6f63616c222c20226f666673657473223a207b22696e6465784f6666736574223a20312c202264757261626c654f6666736574223a20332c2022617070656e6465644f6666736574223a20342c2022636f6e73756d6551756575654f6666736574223a20327d2c20226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f73746f72652d32222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20322c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a202273746f72652d32222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d32222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c20226d656d6265724964223a20226d222c202277616c52657461696e6564223a20747275652c202273746f726167654964656e74697479223a207b22766f6c756d654964223a202276222c202277616c47656e65726174696f6e223a20317d2c202270657273697374656e74566f6c756d6552657461696e6564223a20747275657d5d2c2022626172726965724964223a202262222c202272656c656173654964223a20227231222c2022636f6e74726f6c6c6572223a207b226172746966616374223a207b22757269223a202273333a2f2f6261636b7570732f636f6e74726f6c6c65722d32222c2022736861323536223a202263636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363636363222c2022626172726965724964223a202262222c202267656e65726174696f6e223a20322c20226c656e6774684279746573223a20343039362c2022636865636b706f696e744964223a2022636f6e74726f6c6c65722d32222c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d32222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030307d2c2022766f746572496473223a205b315d2c2022736e617073686f744964223a202273222c20226c6173744170706c6965645465726d223a20312c20226c6173744170706c696564496e646578223a20317d2c202267656e65726174696f6e223a20322c202266656e63696e67546f6b656e223a20223c72656461637465643e222c2022706f6c69637956657273696f6e223a20312c2022736368656d6156657273696f6e223a20312c2022636865636b706f696e745365744964223a20227365742d32222c2022637265617465644174556e69784d696c6c6973223a20313730303030303030303030327d	2026-12-25 15:05:28.507911+00
\.


--
-- Data for Name: commit_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.commit_data (key, checkpoint_id, predecessor_id, fingerprint, entry_count, payload_bytes, committed_at) FROM stdin;
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	1	0	\\xe5b528a519624e2f8dd0166de64b30f5a52d604afe802e0c7674eee0cfbbfc7a	2	4	2026-12-25 15:05:28.490658+00
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	2	1	\\x5d001d048104d186237699b38c3ff8dd472e0c11fe5be8e58835fb01bda32ce5	2	4	2026-12-25 15:05:28.494208+00
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	3	2	\\x54fc71e85372b4b951c52c8eea3fef3f973bff0bf931538aa7fc40b25e0c76cd	2	4	2026-12-25 15:05:28.495479+00
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	1	0	\\xc55898b148047f14f83b5ebc8218343dc06d242b4930dd4af39ed2525bce0e19	2	4	2026-12-25 15:05:28.501769+00
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	2	1	\\xf476594160ad6e4d4e03557bcb1f18a645dbe926de4580f2fce00212d4b95fe0	2	4	2026-12-25 15:05:28.503164+00
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	3	2	\\x56c0bd36122e1c0e9b569798a6f3972dceb8922ccd915af15341a9b65b8dbdeb	2	4	2026-12-25 15:05:28.50455+00
\.


--
-- Data for Name: cut_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.cut_data (key, group_hash, epoch, complete, group_name, triggered_at, completed_at, stored_at, cut) FROM stdin;
a/main	\\xcd0aa9856147b6c5b4ff2b7dfee5da20aa38253099ef1b4a64aced233c9afe29	1	t	g	2023-11-14 22:13:20+00	2023-11-14 22:13:20.042+00	2026-12-25 15:05:28.492942+00	{"epoch": 1, "group": "g", "status": "complete", "missing": [], "offsets": {"orders": {"0": 1}}, "completed_at": 1700000000042, "triggered_at": 1700000000000}
a/main	\\xcd0aa9856147b6c5b4ff2b7dfee5da20aa38253099ef1b4a64aced233c9afe29	2	t	g	2023-11-14 22:13:20+00	2023-11-14 22:13:20.042+00	2026-12-25 15:05:28.494622+00	{"epoch": 2, "group": "g", "status": "complete", "missing": [], "offsets": {"orders": {"0": 2}}, "completed_at": 1700000000042, "triggered_at": 1700000000000}
a/main	\\xcd0aa9856147b6c5b4ff2b7dfee5da20aa38253099ef1b4a64aced233c9afe29	3	f	g	2023-11-14 22:13:20+00	2023-11-14 22:13:20.042+00	2026-12-25 15:05:28.495874+00	{"epoch": 3, "group": "g", "status": "partial", "missing": [], "offsets": {"orders": {"0": 3}}, "completed_at": 1700000000042, "triggered_at": 1700000000000}
b/main	\\xcd0aa9856147b6c5b4ff2b7dfee5da20aa38253099ef1b4a64aced233c9afe29	1	t	g	2023-11-14 22:13:20+00	2023-11-14 22:13:20.042+00	2026-12-25 15:05:28.502216+00	{"epoch": 1, "group": "g", "status": "complete", "missing": [], "offsets": {"orders": {"0": 1}}, "completed_at": 1700000000042, "triggered_at": 1700000000000}
b/main	\\xcd0aa9856147b6c5b4ff2b7dfee5da20aa38253099ef1b4a64aced233c9afe29	2	t	g	2023-11-14 22:13:20+00	2023-11-14 22:13:20.042+00	2026-12-25 15:05:28.503609+00	{"epoch": 2, "group": "g", "status": "complete", "missing": [], "offsets": {"orders": {"0": 2}}, "completed_at": 1700000000042, "triggered_at": 1700000000000}
b/main	\\xcd0aa9856147b6c5b4ff2b7dfee5da20aa38253099ef1b4a64aced233c9afe29	3	f	g	2023-11-14 22:13:20+00	2023-11-14 22:13:20.042+00	2026-12-25 15:05:28.505029+00	{"epoch": 3, "group": "g", "status": "partial", "missing": [], "offsets": {"orders": {"0": 3}}, "completed_at": 1700000000042, "triggered_at": 1700000000000}
\.


--
-- Data for Name: entry_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.entry_data (key, checkpoint_id, first_participant, participant_ids, payloads) FROM stdin;
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	1	1	{1,2}	{"\\\\x70617274",NULL}
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	2	1	{1,2}	{"\\\\x70617274",NULL}
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	3	1	{1,2}	{"\\\\x70617274",NULL}
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	1	1	{1,2}	{"\\\\x70617274",NULL}
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	2	1	{1,2}	{"\\\\x70617274",NULL}
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	3	1	{1,2}	{"\\\\x70617274",NULL}
\.


--
-- Data for Name: grant_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.grant_data (prefix, grantee, level) FROM stdin;
	operator	admin
a/	team_a	write
\.


--
-- Data for Name: key_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.key_data (key, fence_source, fence, holder, cursor_id, cursor_token, cursor_from, cursor_digest, cursor_peak, cursor_updated_at, namespace, bookmark_revision, has_bookmark, bookmark_tid, chain_length, last_write_at, last_moved_at) FROM stdin;
a/leased	l	1	worker-1	\N	\N	\N	\N	\N	\N	\N	0	f	\N	0	2026-12-25 15:05:28.486835+00	\N
a/lapsed	l	2	worker-2	\N	\N	\N	\N	\N	\N	\N	0	f	\N	0	2026-12-25 15:05:28.487269+00	\N
ldb-c3-a5f528c40e1f2256e7d93a56116312a500d4c6d870c96485d99ed84d03b3b691	o	987654321	\N	3	987654321	\N	\N	3	2026-12-25 15:05:28.495488+00	{"sink_id": "a", "deployment_id": "564aaef5-4f3a-44c2-935f-9fa19ab62c68", "pipeline_identity": {"sha256": "5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a", "canonical_version": 4}}	0	f	\N	0	2026-12-25 15:05:28.497143+00	2026-12-25 15:05:28.495488+00
a/legacy	n	\N	\N	\N	\N	\N	\N	\N	\N	\N	1	t	(0,4)	0	2026-12-25 15:05:28.497307+00	2026-12-25 15:05:28.497307+00
a/deleted	n	\N	\N	\N	\N	\N	\N	\N	\N	\N	2	f	(0,6)	0	2026-12-25 15:05:28.497547+00	2026-12-25 15:05:28.497547+00
a/main	o	987654321	\N	18446744073709551614	987654321	0	\\x01	18446744073709551614	2026-12-25 15:05:28.487531+00	\N	3	t	(0,3)	5	2026-12-25 15:05:28.500227+00	2026-12-25 15:05:28.499674+00
b/leased	l	3	worker-1	\N	\N	\N	\N	\N	\N	\N	0	f	\N	0	2026-12-25 15:05:28.50069+00	\N
b/lapsed	l	4	worker-2	\N	\N	\N	\N	\N	\N	\N	0	f	\N	0	2026-12-25 15:05:28.50076+00	\N
ldb-c3-39ad63ec65b1e08b1d793a0ced2abc07e38dc9f81733580f56eddb0c51eccf1b	o	987654321	\N	3	987654321	\N	\N	3	2026-12-25 15:05:28.50456+00	{"sink_id": "b", "deployment_id": "564aaef5-4f3a-44c2-935f-9fa19ab62c68", "pipeline_identity": {"sha256": "5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a", "canonical_version": 4}}	0	f	\N	0	2026-12-25 15:05:28.505807+00	2026-12-25 15:05:28.50456+00
b/main	o	987654321	\N	18446744073709551614	987654321	0	\\x01	18446744073709551614	2026-12-25 15:05:28.500857+00	\N	3	t	(0,9)	5	2026-12-25 15:05:28.508223+00	2026-12-25 15:05:28.507922+00
b/legacy	n	\N	\N	\N	\N	\N	\N	\N	\N	\N	1	t	(0,10)	0	2026-12-25 15:05:28.505922+00	2026-12-25 15:05:28.505922+00
b/deleted	n	\N	\N	\N	\N	\N	\N	\N	\N	\N	2	f	(0,12)	0	2026-12-25 15:05:28.506327+00	2026-12-25 15:05:28.506327+00
\.


--
-- Data for Name: lease_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.lease_data (key, slot, token, expires_at) FROM stdin;
a/leased	744	1	3012-08-18 15:05:28.486457+00
a/lapsed	744	2	2026-12-25 15:05:28.487255+00
b/leased	745	3	3012-08-18 15:05:28.50067+00
b/lapsed	745	4	2026-12-25 15:05:28.500751+00
\.


--
-- Data for Name: member_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.member_data (key, checkpoint_id, checkpoint_set_id, generation, member_id, uri, sha256, length_bytes, verified_millis, verified_at) FROM stdin;
a/main	controller-2	set-2	2	\N	s3://backups/controller-2	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	\N	\N
a/main	store-2	set-2	2	m	s3://backups/store-2	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	\N	\N
a/main	controller-1	set-1	1	\N	s3://backups/controller-1	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	1700000100000	2023-11-14 22:15:00+00
a/main	store-1	set-1	1	m	s3://backups/store-1	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	1700000100000	2023-11-14 22:15:00+00
b/main	controller-2	set-2	2	\N	s3://backups/controller-2	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	\N	\N
b/main	store-2	set-2	2	m	s3://backups/store-2	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	\N	\N
b/main	controller-1	set-1	1	\N	s3://backups/controller-1	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	1700000100000	2023-11-14 22:15:00+00
b/main	store-1	set-1	1	m	s3://backups/store-1	\\xcccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc	4096	1700000100000	2023-11-14 22:15:00+00
\.


--
-- Data for Name: migration_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.migration_data (owner, from_version, step_schema, step_name, pinned_oid, pinned_owner) FROM stdin;
source	1	public	bookmark_step	16730	author
\.


--
-- Data for Name: set_data; Type: TABLE DATA; Schema: ckpt; Owner: postgres
--

COPY ckpt.set_data (key, checkpoint_set_id, release_id, generation, created_at, store_count, total_bytes, verified_count, restorable, fencing_token, manifest) FROM stdin;
a/main	set-2	r1	2	2023-11-14 22:13:20.002+00	1	8192	0	f	987654321	{"stores": [{"backend": "local", "offsets": {"indexOffset": 1, "durableOffset": 3, "appendedOffset": 4, "consumeQueueOffset": 2}, "artifact": {"uri": "s3://backups/store-2", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 2, "lengthBytes": 4096, "checkpointId": "store-2", "schemaVersion": 1, "checkpointSetId": "set-2", "createdAtUnixMillis": 1700000000000}, "memberId": "m", "walRetained": true, "storageIdentity": {"volumeId": "v", "walGeneration": 1}, "persistentVolumeRetained": true}], "barrierId": "b", "releaseId": "r1", "controller": {"artifact": {"uri": "s3://backups/controller-2", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 2, "lengthBytes": 4096, "checkpointId": "controller-2", "schemaVersion": 1, "checkpointSetId": "set-2", "createdAtUnixMillis": 1700000000000}, "voterIds": [1], "snapshotId": "s", "lastAppliedTerm": 1, "lastAppliedIndex": 1}, "generation": 2, "fencingToken": "<redacted>", "policyVersion": 1, "schemaVersion": 1, "checkpointSetId": "set-2", "createdAtUnixMillis": 1700000000002}
a/main	set-1	r1	1	2023-11-14 22:13:20.001+00	1	8192	2	t	987654321	{"stores": [{"backend": "local", "offsets": {"indexOffset": 1, "durableOffset": 3, "appendedOffset": 4, "consumeQueueOffset": 2}, "artifact": {"uri": "s3://backups/store-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "store-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "memberId": "m", "walRetained": true, "storageIdentity": {"volumeId": "v", "walGeneration": 1}, "persistentVolumeRetained": true}], "barrierId": "b", "releaseId": "r1", "controller": {"artifact": {"uri": "s3://backups/controller-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "controller-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "voterIds": [1], "snapshotId": "s", "lastAppliedTerm": 1, "lastAppliedIndex": 1}, "generation": 1, "fencingToken": "<redacted>", "policyVersion": 1, "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000001}
b/main	set-2	r1	2	2023-11-14 22:13:20.002+00	1	8192	0	f	987654321	{"stores": [{"backend": "local", "offsets": {"indexOffset": 1, "durableOffset": 3, "appendedOffset": 4, "consumeQueueOffset": 2}, "artifact": {"uri": "s3://backups/store-2", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 2, "lengthBytes": 4096, "checkpointId": "store-2", "schemaVersion": 1, "checkpointSetId": "set-2", "createdAtUnixMillis": 1700000000000}, "memberId": "m", "walRetained": true, "storageIdentity": {"volumeId": "v", "walGeneration": 1}, "persistentVolumeRetained": true}], "barrierId": "b", "releaseId": "r1", "controller": {"artifact": {"uri": "s3://backups/controller-2", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 2, "lengthBytes": 4096, "checkpointId": "controller-2", "schemaVersion": 1, "checkpointSetId": "set-2", "createdAtUnixMillis": 1700000000000}, "voterIds": [1], "snapshotId": "s", "lastAppliedTerm": 1, "lastAppliedIndex": 1}, "generation": 2, "fencingToken": "<redacted>", "policyVersion": 1, "schemaVersion": 1, "checkpointSetId": "set-2", "createdAtUnixMillis": 1700000000002}
b/main	set-1	r1	1	2023-11-14 22:13:20.001+00	1	8192	2	t	987654321	{"stores": [{"backend": "local", "offsets": {"indexOffset": 1, "durableOffset": 3, "appendedOffset": 4, "consumeQueueOffset": 2}, "artifact": {"uri": "s3://backups/store-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "store-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "memberId": "m", "walRetained": true, "storageIdentity": {"volumeId": "v", "walGeneration": 1}, "persistentVolumeRetained": true}], "barrierId": "b", "releaseId": "r1", "controller": {"artifact": {"uri": "s3://backups/controller-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "controller-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "voterIds": [1], "snapshotId": "s", "lastAppliedTerm": 1, "lastAppliedIndex": 1}, "generation": 1, "fencingToken": "<redacted>", "policyVersion": 1, "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000001}
\.


--
-- Data for Name: checked; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.checked (doc) FROM stdin;
{"stores": [{"backend": "local", "offsets": {"indexOffset": 1, "durableOffset": 3, "appendedOffset": 4, "consumeQueueOffset": 2}, "artifact": {"uri": "s3://backups/store-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "store-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "memberId": "m", "walRetained": true, "storageIdentity": {"volumeId": "v", "walGeneration": 1}, "persistentVolumeRetained": true}], "barrierId": "b", "releaseId": "r1", "controller": {"artifact": {"uri": "s3://backups/controller-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "controller-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "voterIds": [1], "snapshotId": "s", "lastAppliedTerm": 1, "lastAppliedIndex": 1}, "generation": 1, "fencingToken": 987654321, "policyVersion": 1, "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000001}
\.


--
-- Data for Name: leases; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.leases (key, token) FROM stdin;
a/leased	1
a/lapsed	2
b/leased	3
b/lapsed	4
\.


--
-- Data for Name: triggered; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.triggered (doc, state) FROM stdin;
{"stores": [{"backend": "local", "offsets": {"indexOffset": 1, "durableOffset": 3, "appendedOffset": 4, "consumeQueueOffset": 2}, "artifact": {"uri": "s3://backups/store-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "store-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "memberId": "m", "walRetained": true, "storageIdentity": {"volumeId": "v", "walGeneration": 1}, "persistentVolumeRetained": true}], "barrierId": "b", "releaseId": "r1", "controller": {"artifact": {"uri": "s3://backups/controller-1", "sha256": "cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", "barrierId": "b", "generation": 1, "lengthBytes": 4096, "checkpointId": "controller-1", "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000000}, "voterIds": [1], "snapshotId": "s", "lastAppliedTerm": 1, "lastAppliedIndex": 1}, "generation": 1, "fencingToken": 987654321, "policyVersion": 1, "schemaVersion": 1, "checkpointSetId": "set-1", "createdAtUnixMillis": 1700000000001}	{"data": {}, "owner": "source", "schema": 2, "faucet_state": 1}
\.


--
-- Name: lease_serial; Type: SEQUENCE SET; Schema: ckpt; Owner: postgres
--

SELECT pg_catalog.setval('ckpt.lease_serial', 4, true);


--
-- Name: leases leases_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (key);


--
-- Name: triggered guard; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER guard BEFORE UPDATE ON public.triggered FOR EACH ROW EXECUTE FUNCTION ckpt.guard_bookmark('state');


--
-- Name: triggered valid; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER valid BEFORE INSERT ON public.triggered FOR EACH ROW EXECUTE FUNCTION ckpt.reject_invalid('doc', 'checkpoint_set');


--
-- Name: TABLE leases; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.leases TO PUBLIC;


--
-- PostgreSQL database dump complete
--


