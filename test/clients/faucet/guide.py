#!/usr/bin/python3
"""Runs docs/producers/faucet.md and its scripts, with faucet's own crates reading and writing the table."""

import json
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from ckpt_test import TIMEOUT_SECONDS, connect, state_of, value, wait_until
from manual import code_blocks
from psycopg.types.json import Jsonb

KEY = "shop::orders"
BOOKMARK = "faucet/" + KEY
WRAPPER = "$faucet_nul_escaped_json"
POSITIONS = [
    {"lsn": "0/16B3748", "nested": [True, None, 1.5]},
    'é 😀 "quoted" \\u0000',
    [2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1],
    {WRAPPER: "only looks wrapped"},
    None,
]
WITH_NUL = ["a\0b", {"a\0": ["\\\0", "\\u0000", "\1", 2**64 - 1]}]


def guide(words):
    scripts = [path.read_text() for path in Path("contrib/faucet").glob("*.sql")]
    (block,) = [block for block in code_blocks("docs/producers/faucet.md", "sql") + scripts if words in block]
    return block


def envelope(owner, schema, data):
    return {"faucet_state": 1, "owner": owner, "schema": schema, "data": data}


class FaucetError(Exception):
    pass


def faucet(call, key=KEY, **request):
    url = f"postgres://faucet@{quote(os.environ['PGHOST'], safe='')}/pipelines"
    command = [os.environ["FAUCET_CLIENT"], url, json.dumps({"call": call, "key": key, **request})]
    reply = json.loads(subprocess.check_output(command, timeout=TIMEOUT_SECONDS))
    if "error" in reply:
        raise FaucetError(reply["error"])
    return reply["ok"]


def put(schema, data, owner="cdc", **request):
    faucet("put", owner=owner, schema=schema, data=data, **request)


def resolve(schema, owner="cdc"):
    return faucet("resolve", owner=owner, schema=schema)


def setUpModule():
    with connect() as db:
        db.execute("CREATE ROLE faucet LOGIN")


class Case(unittest.TestCase):
    """Starts with the table as faucet makes it."""

    def setUp(self):
        with connect() as db:
            db.execute("DROP DATABASE IF EXISTS pipelines WITH (FORCE)")
            db.execute("CREATE DATABASE pipelines")
        self.db = self.enterContext(connect("dbname=pipelines"))
        self.db.execute("CREATE EXTENSION ckpt CASCADE; GRANT CREATE ON SCHEMA public TO faucet")
        faucet("ensure_table")

    def install(self):
        for words in "grant_access", "CREATE TRIGGER to_ckpt", "CREATE PROCEDURE":
            self.db.execute(guide(words))

    def rows(self, query, *parameters):
        return self.db.execute(query, parameters or None).fetchall()

    def get(self, schema, owner="cdc", key=BOOKMARK):
        return self.rows("SELECT data, legacy FROM ckpt.bookmark_get(%s, %s, %s)", key, owner, schema)

    def history(self, key=BOOKMARK):
        query = "SELECT stored FROM ckpt.bookmark_history WHERE key = %s ORDER BY revision"
        return [stored for (stored,) in self.rows(query, key)]

    def everything(self):
        return [self.rows(f"TABLE {name} ORDER BY 1") for name in ("faucet_state", "ckpt.bookmarks")]

    def assert_refused(self, cause, write, *arguments, **request):
        before = self.everything()
        with self.assertRaisesRegex(FaucetError, cause):
            write(*arguments, **request)
        self.assertEqual(self.everything(), before)


class SettingUp(Case):
    def test_existing_rows_are_adopted_and_guarded(self):
        put(2, "enveloped")
        put(2, WITH_NUL[0], key="nul")
        put(0, "bare", owner=None, key="bare")
        before = self.rows("TABLE faucet_state")
        self.install()
        self.assertEqual(self.rows("TABLE faucet_state"), before)
        self.assertEqual(self.get(2), [("enveloped", False)])
        self.assertEqual(self.get(0, key="faucet/bare"), [("bare", True)])
        for key in KEY, "nul":
            self.assert_refused("newer_schema", put, 1, "old", key=key)

    def test_a_write_during_the_set_up_is_not_missed(self):
        put(1, "before")
        self.db.execute(guide("grant_access"))
        with ThreadPoolExecutor() as pool, connect("dbname=pipelines") as installer:
            installer.execute(guide("CREATE TRIGGER to_ckpt").removesuffix("COMMIT;\n"))
            write = pool.submit(put, 1, "during")
            wait_until(lambda: self.rows("SELECT 1 FROM pg_locks WHERE NOT granted"), "faucet to wait")
            installer.execute("COMMIT")
            write.result()
        self.assertEqual([stored["data"] for stored in self.history()], ["before", "during"])

    def test_an_existing_bookmark_is_not_overwritten(self):
        put(1, "faucet's")
        self.db.execute("CALL ckpt.bookmark_put(%s, 'cdc', 1, '7')", (BOOKMARK,))
        self.assertEqual(state_of(self.db, guide("CREATE TRIGGER to_ckpt")), "KP002")
        self.db.execute("ROLLBACK")
        put(1, "no trigger")
        self.assertEqual(self.history(), [envelope("cdc", 1, 7)])

    def test_the_owner_of_the_table_can_set_it_up(self):
        put(1, "a")
        self.db.execute(guide("grant_access"))
        with connect("dbname=pipelines user=faucet") as owner:
            owner.execute(guide("CREATE TRIGGER to_ckpt"))
        self.assertEqual(self.get(1), [("a", False)])

    def test_the_guard_with_no_history(self):
        self.db.execute(guide("CREATE TRIGGER guard_bookmark"))
        put(2, "a")
        self.assert_refused("newer_schema", put, 1, "b")
        self.assert_refused("other_owner", put, 2, "b", owner="rest")
        for owner, data in (None, "bare"), ("cdc", WITH_NUL[0]):
            put(2, "a")
            put(1, data, owner=owner)
            self.assertEqual(resolve(1 if owner else 0)["data"], data)
        self.assertEqual(self.history(), [])


class Trigger(Case):
    def setUp(self):
        super().setUp()
        self.install()

    def set_position(self, expression, *parameters):
        self.db.execute("DELETE FROM faucet_state")
        self.db.execute(f"INSERT INTO faucet_state VALUES (%s, {expression})", (KEY, *parameters))

    def rewind(self, revision):
        self.db.execute("CALL faucet_rewind(%s, %s)", (KEY, revision))

    def test_what_faucet_writes_resolves_in_ckpt(self):
        for data in POSITIONS:
            put(3, data)
            self.assertEqual(self.get(3), [(data, False)])
        self.assertEqual(self.history(), [envelope("cdc", 3, data) for data in POSITIONS])
        self.assertEqual(self.rows("SELECT DISTINCT written_by FROM ckpt.bookmark_history"), [("faucet",)])

    def test_what_ckpt_writes_resolves_in_faucet(self):
        for data in POSITIONS:
            self.set_position("ckpt.bookmark_wrap('cdc', 3, %s)", Jsonb(data))
            state = resolve(3)
            self.assertEqual((state["data"], state["migrated_from"], state["legacy"]), (data, None, False))

    def test_faucet_rounds_integers_above_64_bits(self):
        self.set_position("ckpt.bookmark_wrap('cdc', 1, %s)", Jsonb(2**64 + 1))
        self.assertEqual(self.get(1), [(2**64 + 1, False)])
        self.assertEqual(resolve(1)["data"], float(2**64))

    def test_both_refuse_the_same_readers(self):
        self.set_position("ckpt.bookmark_wrap('cdc', 2, '7')")
        for owner, schema, cause in ("cdc", 1, "schema 2"), ("rest", 2, "owned by 'cdc'"):
            self.assert_refused(cause, resolve, schema, owner)
            read = "SELECT ckpt.bookmark_get(%s, %s, %s)"
            self.assertEqual(state_of(self.db, read, BOOKMARK, owner, schema), "KP005")

    def test_both_migrate_inside_the_exactly_once_wrapper(self):
        self.db.execute(
            """CREATE FUNCTION step(old jsonb) RETURNS jsonb IMMUTABLE
               RETURN jsonb_build_object('migrated', old);
               CALL ckpt.migration_register('cdc', 1, 'step(jsonb)')"""
        )
        seq = 2**64 - 1
        put(1, "a", seq=seq)
        theirs = faucet("get")
        self.set_position("ckpt.bookmark_wrap('cdc', 1, ckpt.exactly_once_wrap(%s, %s))", Jsonb("a"), seq)
        self.assertEqual(faucet("get"), theirs)
        state = resolve(2)
        self.assertEqual((state["exactly_once"], state["migrated_from"]), ([{"migrated": "a"}, seq], 1))
        self.assertEqual(self.get(2), [(state["data"], False)])

    def test_a_downgrade_is_refused_with_or_without_nul(self):
        for stored in "new", *WITH_NUL:
            put(2, stored)
            for data in "old", WITH_NUL[0]:
                self.assert_refused("newer_schema", put, 1, data)
                self.assert_refused("other_owner", put, 2, data, owner="rest")
                self.assert_refused("bare value", put, 0, data, owner=None)
            self.assertEqual(resolve(2)["data"], stored)

    def test_a_newer_format_is_not_overwritten(self):
        self.set_position("%s", Jsonb(envelope("cdc", 1, "a") | {"faucet_state": 2}))
        self.assert_refused("newer_format", put, 1, "b")

    def test_a_bare_value_can_be_upgraded(self):
        put(0, "bare", owner=None)
        self.assertEqual(self.get(0), [("bare", True)])
        put(1, "enveloped")
        self.assertEqual(self.get(1), [("enveloped", False)])

    def test_nul_is_kept_in_the_wrapper(self):
        for data in WITH_NUL:
            put(2, data)
            [(wrapper, _)] = self.get(2)
            self.assertEqual(wrapper, value(self.db, "SELECT value FROM faucet_state"))
            self.assertEqual(json.loads(wrapper[WRAPPER]), envelope("cdc", 2, data))

    def test_compare_and_put(self):
        def swap(schema, data, **expected):
            return faucet("compare_and_put", owner="cdc", schema=schema, data=data, **expected)

        first = envelope("cdc", 2, "a")
        self.assertTrue(swap(2, "a"))
        self.assertFalse(swap(2, "not absent"))
        self.assertFalse(swap(2, "not equal", expected="other"))
        self.assert_refused("newer_schema", swap, 1, "old", expected=first)
        self.assertTrue(swap(2, "b", expected=first))
        self.assertEqual(self.history(), [first, envelope("cdc", 2, "b")])

    def test_a_batch_lands_whole_or_not_at_all(self):
        put(2, "a")
        batch = {"owner": "cdc", "entries": [["side", 1], [KEY, "b"]]}
        self.assert_refused("newer_schema", faucet, "put_batch", schema=1, **batch)
        faucet("put_batch", schema=2, **batch)
        self.assertEqual((self.history("faucet/side"), self.get(2)), ([1], [("b", False)]))

    def test_a_delete_keeps_the_history_and_lifts_the_guard(self):
        put(2, "a")
        faucet("delete")
        faucet("delete")
        self.assertEqual((faucet("get"), self.get(2)), (None, []))
        put(1, "b")
        self.assertEqual(self.history(), [envelope("cdc", 2, "a"), None, envelope("cdc", 1, "b")])

    def test_an_update_of_the_key(self):
        put(2, "a")
        self.db.execute("UPDATE faucet_state SET key = 'renamed'")
        self.assertEqual(self.history(), [envelope("cdc", 2, "a"), None])
        self.assertEqual(self.history("faucet/renamed"), [faucet("get", key="renamed")])
        self.assert_refused("newer_schema", put, 1, "old", key="renamed")

    def test_truncate_deletes_the_bookmarks_of_its_rows_only(self):
        put(2, "a")
        put(2, "b", key="second")
        self.db.execute("CALL ckpt.bookmark_put('faucet/no-row', 'cdc', 1, '1')")
        self.db.execute("SET ROLE faucet; TRUNCATE faucet_state")
        self.assertEqual(self.rows("SELECT ckpt.bookmark_list()"), [("faucet/no-row",)])
        self.assertEqual(self.history(), [envelope("cdc", 2, "a"), None])

    def test_a_role_with_some_of_the_keys_leaves_the_others(self):
        put(1, "a")
        put(1, "b", key="crm::users")
        self.db.execute("CALL ckpt.revoke_access('faucet', 'faucet/')")
        self.db.execute("CALL ckpt.grant_access('faucet', 'admin', 'faucet/shop::')")
        before = self.everything()
        with connect("dbname=pipelines user=faucet") as partial:
            for statement in "TRUNCATE faucet_state", "CALL faucet_rewind('crm::users', 1)":
                self.assertEqual(state_of(partial, statement), "42501")
            self.assertEqual(self.everything(), before)
            put(2, "c")
            partial.execute("CALL faucet_rewind(%s, 1)", (KEY,))
        self.assertEqual([faucet("get", key)["data"] for key in (KEY, "crm::users")], ["a", "b"])

    def test_a_rewind_restores_each_revision_exactly(self):
        bare = [(None, data) for data in (*WITH_NUL, {WRAPPER: "x"}, {"escaped": True, "data": 1})]
        writes = bare + [("cdc", data) for data in POSITIONS + WITH_NUL]
        for schema, (owner, data) in enumerate(writes):
            put(schema, data, owner=owner)
        for schema, (owner, data) in reversed(list(enumerate(writes))):
            self.rewind(schema + 1)
            self.assertEqual(faucet("get"), envelope(owner, schema, data) if owner else data)
        put(1, "the older release goes on")
        self.assertEqual(self.get(1), [("the older release goes on", False)])

    def test_a_rewind_to_and_from_a_delete(self):
        put(1, "a")
        faucet("delete")
        self.rewind(1)
        self.assertEqual(resolve(1)["data"], "a")
        self.rewind(2)
        self.assertEqual(self.everything(), [[], []])

    def test_a_put_in_ckpt_alone_does_not_reach_faucet(self):
        put(1, "a")
        self.db.execute("CALL ckpt.bookmark_put(%s, 'cdc', 1, '7')", (BOOKMARK,))
        self.assertEqual(resolve(1)["data"], "a")

    def test_a_lease_shuts_faucet_out(self):
        put(1, "a")
        self.db.execute("SELECT ckpt.lease_acquire(%s, 'other', '1 h')", (BOOKMARK,))
        self.assert_refused("token", put, 1, "b")

    def test_a_missing_grant_is_named(self):
        self.assertEqual(faucet("check")["probes"][0]["status"], "pass")
        self.assertEqual(self.everything(), [[], []])
        self.assertEqual(value(self.db, "SELECT count(*) FROM ckpt.status"), 0)
        self.db.execute("CALL ckpt.revoke_access('faucet', 'faucet/')")
        self.assertIn("needs write access", faucet("check")["probes"][0]["reason"])
        self.assert_refused("needs write access to key ." + BOOKMARK, put, 1, "a")


if __name__ == "__main__":
    unittest.main()
