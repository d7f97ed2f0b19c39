"""Each row lands once, or is among the rejects."""

import hashlib
import signal

from ckpt_test import value
from cli_case import CliCase

GATE = 1


class Loading(CliCase):
    def start(self, *arguments):
        return self.spawn(
            ["pg-ckpt", "load", "--key", self.key, "--into", "sink", *arguments], PGUSER="postgres"
        )

    def hold_at(self, number):
        """The insert of this row waits while the gate is closed."""
        self.db.execute(
            f"""CREATE OR REPLACE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN PERFORM pg_advisory_xact_lock_shared({GATE}); RETURN NULL; END';
                CREATE TRIGGER held AFTER INSERT ON sink FOR EACH ROW WHEN (new.id = {number})
                    EXECUTE FUNCTION pass_gate()"""
        )

    def test_a_second_run_loads_only_what_is_new(self):
        self.load({"a.csv": "id\n1\n"})
        results = self.load({"a.csv": "id\n1\n", "b.csv": "id\n2\n", "c.csv": ""})
        states = {name: result["state"] for name, result in results.items()}
        self.assertEqual(states, {"a.csv": "known", "b.csv": "loaded", "c.csv": "empty"})
        self.assertEqual((self.rows("id"), self.items()), ([(1,), (2,)], ["a.csv", "b.csv"]))
        digest = value(self.db, "SELECT digest FROM ckpt.items WHERE key = %s AND item = 'a.csv'", self.key)
        self.assertEqual(digest, hashlib.sha256(b"id\n1\n").digest())

    def test_changed_files_and_copies(self):
        self.load({"f.csv": "id\n1\n", "bare.csv": "id\n", "bare too.csv": "id\n"})
        files = {"f.csv": "id\n9\n", "f (1).csv": "id\n1\n", "g.csv": "id\n2\n", "h.csv": "id\n2\n"}
        results = self.load(files, "--jobs=2", exits=1)
        self.assertIn("other content", results["f.csv"]["error"])
        self.assertIn('copy of "f.csv"', results["f (1).csv"]["error"])
        self.assertIn('copy of "g.csv"', results["h.csv"]["error"])
        self.assertEqual(self.rows("id"), [(1,), (2,)])
        self.assertEqual(value(self.db, "SELECT state FROM ckpt.status WHERE key = %s", self.key), "failing")

    def test_a_folder_by_paths_from_the_base(self):
        self.save(
            {"in/a/x.csv": "id\n1\n", "in/b/x.csv": "id\n2\n", "in/_SUCCESS": "", "in/.x.csv": "id\n3\n"}
        )
        self.command("load", "--key", self.key, "--into", "sink", "--base", "in", "in")
        self.assertEqual(self.items(), ["a/x.csv", "b/x.csv"])

    def test_a_kill_loses_nothing(self):
        self.hold_at(3)
        self.save({f"{n}.csv": f"id\n{n}\nbad\n" for n in range(6)})
        for ending, code in (signal.SIGINT, 2), (signal.SIGTERM, 2), (signal.SIGKILL, -9):
            with self.closed_gate(GATE) as keeper:
                process = self.start("--max-rejects=1", self.folder)
                backend = self.until_blocked_by(keeper, process)
                process.send_signal(ending)
                self.assert_exits(process, code)
            self.until_gone(backend)
            self.assertEqual(self.rows("id"), [(0,), (1,), (2,)])
        self.assert_exits(self.start("--max-rejects=1", "--jobs=3", self.folder), 0)
        self.assertEqual(self.rows("id"), [(n,) for n in range(6)])
        self.assertEqual(self.origins(), [f"{n}.csv:3" for n in range(6)])

    def test_two_runs_at_once(self):
        self.hold_at(1)
        self.save({"a.jsonl": '{"id": 1}\n', "copy.jsonl": '{"id": 1}\n'})
        with self.closed_gate(GATE) as keeper:
            first = self.start(self.folder / "a.jsonl")
            backend = self.until_blocked_by(keeper, first)
            same = self.start("--allow-copies", self.folder / "a.jsonl")
            self.until_blocked_by(backend, same)
            copy = self.start(self.folder / "copy.jsonl")
            waiting = "SELECT count(*) = 3 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
            copy.until(lambda: value(self.db, waiting), "all three to wait")
        for process, code in (first, 0), (same, 0), (copy, 1):
            self.assert_exits(process, code)
        self.assertEqual(self.rows("id"), [(1,)])

    def test_a_file_that_grows_is_not_claimed(self):
        self.hold_at(1)
        self.save({"a.jsonl": '{"id": 1}\n'})
        with self.closed_gate(GATE) as keeper:
            process = self.start(self.folder)
            self.until_blocked_by(keeper, process)
            self.save({"a.jsonl": '{"id": 1}\n{"id": 2}\n'})
        self.assert_exits(process, 1)
        self.assertEqual((self.rows(), self.items()), ([], []))

    def test_too_many_rejects_load_nothing(self):
        cases = {
            "a.csv": ("id\n1\nx\n2,3\n", "a.csv:4: the row has 2 fields"),
            "b.jsonl": ('{"id": 1}\n{"id": "x"}\n[\n', 'b.jsonl:2: field "id": invalid input syntax'),
        }
        self.assert_refused(cases, "--max-rejects=1")

    def test_rejects_are_listed_retried_and_discarded(self):
        self.create("id integer PRIMARY KEY CONSTRAINT small CHECK (id < 10), note text")
        files = {
            "a.csv": "id,note\n1,first\n1,second\n11,\nx,\n\x1b[2J,\n5\n",
            "b.json": '[{"id":12},{"id":12}]',
        }
        self.load(files, "--max-rejects=9")
        causes = [(cause["count"], cause["sqlstate"]) for cause in self.results("rejects", self.key)]
        self.assertEqual(causes, [(3, "23514"), (2, "22P02"), (1, "23505"), (1, "22P04")])
        self.db.execute("ALTER TABLE sink DROP CONSTRAINT small")
        retried = self.results("rejects", self.key, "--retry", "--into", "sink", exits=1)
        self.assertEqual(retried, [{"loaded": 2, "rejected": 5}])
        self.assertEqual(self.rows(), [(1, "first"), (11, None), (12, None)])
        self.assertIn("a.csv:3", self.command("rejects", self.key).stdout)
        self.assertEqual(self.results("rejects", self.key, "--discard"), [{"discarded": 5}])
        self.assertEqual(self.origins(), [])

    def test_names_stay_text_and_the_advice_runs(self):
        self.db.execute("""CREATE TABLE "it's %s" (id integer)""")
        self.key += "'; --[bold]%s"
        self.save({"a'\".csv": "id\n1\n", "b.csv": "id\n\x1b[2J\n"})
        done = self.command("load", "--key", self.key, "--into", '''"it's %s"''', ".", exits=1)
        self.assertIn("\\x1b[2J", done.stderr)
        [advice] = [line for line in done.stderr.splitlines() if "CALL" in line]
        self.db.execute(advice)
        self.assertEqual(value(self.db, "SELECT count(*) FROM ckpt.guards WHERE prefix = %s", self.key), 1)
        self.assertIn(self.key, self.command("status", self.key).stdout)

    def test_other_errors_exit_with_2(self):
        self.save({"a.csv": "id\n1\n"})
        for message, *arguments in (
            ("No such file", "--into=sink", "missing.csv"),
            ('"nowhere" does not exist', "--into=nowhere", "a.csv"),
            ("doc_column must be", "--into=sink", "--doc-column=note", "a.csv"),
            ("lacks the extension", "--into=sink", "--dsn=dbname=template1", "a.csv"),
            ("Missing option '--into'", "a.csv"),
        ):
            self.assertIn(message, self.command("load", "--key", self.key, *arguments, exits=2).stderr)
        self.assertEqual(self.items(), [])
