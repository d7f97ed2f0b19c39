"""The command outside the checkout, running the guide's example."""

import os
import shutil
import subprocess

from ckpt_test import connect, value
from cli_case import CliCase
from manual import code_blocks


class Installing(CliCase):
    def assert_runs_the_guide(self, requirement):
        site = self.folder / "site"
        self.pip("install", "--target", site, requirement)
        (self.folder / "examples").mkdir()
        shutil.copy("examples/orders.csv", self.folder / "examples")
        environment = os.environ | {"PYTHONPATH": str(site), "PATH": f"{site}/bin:{os.environ['PATH']}"}
        self.assertEqual(shutil.which("pg-ckpt", path=environment["PATH"]), f"{site}/bin/pg-ckpt")
        self.db.execute(f"CREATE DATABASE {self._testMethodName}")
        with connect(dbname=self._testMethodName) as db:
            db.execute("CREATE EXTENSION ckpt CASCADE")
            [script] = code_blocks("docs/guides/command.md", "sh")
            environment["PGDATABASE"] = db.info.dbname
            subprocess.run(["sh", "-ec", script], cwd=self.folder, env=environment, check=True)
            self.assertEqual(value(db, "SELECT count(*) FROM orders"), 100)

    def pip(self, *arguments):
        subprocess.run(
            ["pip", "-q", *arguments, "--no-index", "--no-build-isolation", "--no-deps"], check=True
        )

    def test_from_a_wheel(self):
        self.pip("wheel", "--wheel-dir", self.folder, "./clients/python")
        self.assert_runs_the_guide(f"{next(self.folder.glob('*.whl'))}[cli]")
