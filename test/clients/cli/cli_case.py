"""What the tests of pg-ckpt share: a folder, a guarded table, and running the installed command."""

import json
import pathlib
import subprocess
import tempfile

from ckpt_test import TIMEOUT_SECONDS, value
from example_case import ExampleCase


class CliCase(ExampleCase):
    def setUp(self):
        super().setUp()
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.create("id integer, note text")

    def create(self, columns):
        self.db.execute(f"DROP TABLE IF EXISTS sink; CREATE TABLE sink ({columns})")
        self.db.execute("CALL ckpt.table_guard('sink', %s)", (self.key,))

    def save(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def command(self, *arguments, exits=0):
        done = subprocess.run(
            ["pg-ckpt", *arguments], cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        self.assertEqual(done.returncode, exits, done.stdout + done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        self.assertNotIn("\x1b", done.stdout + done.stderr)
        return done

    def results(self, *arguments, exits=0):
        return list(map(json.loads, self.command(*arguments, "--json", exits=exits).stdout.splitlines()))

    def load(self, files, *options, exits=0):
        """Each file's result, by its name."""
        self.save(files)
        results = self.results("load", "--key", self.key, "--into", "sink", *options, *files, exits=exits)
        return {result["file"]: result for result in results}

    def rows(self, columns="*"):
        return self.db.execute(f"SELECT {columns} FROM sink ORDER BY 1").fetchall()

    def items(self):
        return value(self.db, "SELECT array(SELECT item FROM ckpt.items WHERE key = %s ORDER BY 1)", self.key)

    def origins(self):
        return value(
            self.db, "SELECT array(SELECT origin FROM ckpt.rejects WHERE key = %s ORDER BY 1)", self.key
        )

    def assert_refused(self, cases, *options):
        """cases has each file's content, and what its message must hold."""
        results = self.load({name: content for name, (content, _) in cases.items()}, *options, exits=1)
        for name, (_, message) in cases.items():
            with self.subTest(name):
                self.assertIn(message, results[name].get("error", "it was loaded"))
        self.assertEqual((self.rows("1"), self.items(), self.origins()), ([], [], []))
