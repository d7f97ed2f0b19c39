"""The state backend, under the real meltano command."""

import json
import os
import pathlib
import subprocess
import tempfile
from urllib.parse import quote

from ckpt_test import connect, value
from example_case import ExampleCase

STATE_ID = "dev:tap-orders-to-target-echo"
PLUGIN = pathlib.Path(__file__).with_name("plugin.py")

PROJECT = """
version: 1
send_anonymous_usage_stats: false
default_environment: dev
environments: [{{name: dev}}]
state_backend: {{uri: "{uri}"}}
plugins:
  extractors: [{{name: tap-orders, namespace: tap_orders, executable: ./tap, capabilities: [state]}}]
  loaders: [{{name: target-echo, namespace: target_echo, executable: ./target}}]
"""


def setUpModule():
    os.environ.update(MELTANO_SEND_ANONYMOUS_USAGE_STATS="false", MELTANO_CLI_DISABLE_VERSION_CHECK="true")
    with connect() as db:
        db.execute("CREATE ROLE loader LOGIN; CALL ckpt.grant_access('loader', 'write', 'example/')")


def state(number, stream="orders"):
    return {"singer_state": {"bookmarks": {stream: {"id": number}}}}


class Backend(ExampleCase):
    def project(self, database="postgres"):
        """Each has its own system database, as on two machines."""
        folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        uri = f"ckpt://loader@/{database}?host={quote(os.environ['PGHOST'])}&prefix={self.key}/"
        (folder / "meltano.yml").write_text(PROJECT.format(uri=uri))
        for name in "tap", "target":
            (folder / name).symlink_to(PLUGIN)
        return folder

    def meltano(self, project, *arguments):
        result = subprocess.run(["meltano", *arguments], cwd=project, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def start_run(self, project, step, *options, **environment):
        command = ["meltano", "--cwd", project, "run", "--no-install", *options, "tap-orders", "target-echo"]
        return self.spawn(command, STEP=str(step), **environment)

    def stored(self, column="data -> 'completed'", state_id=STATE_ID):
        return value(self.db, f"SELECT {column} FROM ckpt.bookmarks WHERE key = %s", f"{self.key}/{state_id}")

    def test_runs_go_on_from_the_state_and_write_only_changes(self):
        project = self.project()
        for _ in range(2):
            self.assert_exits(self.start_run(project, 2**53 + 1), 0)
        self.assertEqual((self.stored(), self.stored("revision")), (state(2**54 + 2), 2))
        self.assert_exits(self.start_run(project, 7, "--full-refresh", "--state-strategy", "overwrite"), 0)
        self.assertEqual(self.stored(), state(7))

    def test_a_stale_run_cannot_take_the_state_back(self):
        here, there = self.project(), self.project()
        self.assert_exits(self.start_run(here, 10), 0)
        for reached, strategy in (110, "overwrite"), (210, "merge"):
            (gate := there / "gate").touch()
            stale = self.start_run(there, 5, "--state-strategy", strategy, GATE=str(gate))
            stale.until_logged(f"the tap starts at {reached - 100}")
            self.assert_exits(self.start_run(here, 100), 0)
            gate.unlink()
            self.assert_exits(stale, 1)
            self.assertIn("was changed after this run had read it", " ".join(stale.log().split()))
            self.assertEqual(self.stored("data"), {"completed": state(reached), "partial": {}})

    def test_a_pause_is_waited_out(self):
        project, key = self.project(), f"{self.key}/{STATE_ID}"
        self.assert_exits(self.start_run(project, 10), 0)
        self.db.execute("CALL ckpt.key_pause(%s)", (key,))
        run = self.start_run(project, 5)
        run.until(lambda: run.log().count("retrying after KP008") > 8, "more than a few retries")
        self.db.execute("CALL ckpt.key_resume(%s)", (key,))
        self.assert_exits(run, 0)
        self.assertEqual(self.stored(), state(15))

    def test_state_commands(self):
        project = self.project()
        self.meltano(project, "state", "set", "--force", "it's:a", json.dumps(state(1)))
        self.meltano(project, "state", "merge", "it's:a", json.dumps(state(2, "users")))
        both = {"singer_state": {"bookmarks": {"orders": {"id": 1}, "users": {"id": 2}}}}
        self.assertEqual(json.loads(self.meltano(project, "state", "get", "it's:a")), both)

        exported = self.meltano(project, "state", "export")
        self.assertEqual(
            json.loads(exported), {"it's:a": {"completed": state(1), "partial": state(2, "users")}}
        )
        self.meltano(project, "state", "move", "--force", "it's:a", "b")
        self.assertEqual((self.stored(state_id="it's:a"), self.stored(state_id="b")), (None, both))

        (project / "states.json").write_text(exported)
        self.meltano(project, "state", "import", "states.json")
        self.assertEqual(self.meltano(project, "state", "list", "--pattern", "it*").split(), ["it's:a"])
        self.meltano(project, "state", "clear", "--force", "--all")
        self.assertEqual(value(self.db, "SELECT count(*) FROM ckpt.bookmark_list(%s)", self.key), 0)

    def test_a_database_without_ckpt(self):
        run = self.start_run(self.project("template1"), 1)
        self.assert_exits(run, 1)
        self.assertIn("lacks the extension ckpt", " ".join(run.log().split()))
