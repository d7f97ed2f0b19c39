"""The package outside the checkout. with-package has shown that it installs from its folder."""

import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import unittest

from ckpt_test import connect, value
from manual import code_blocks


class Installing(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def pip(self, *arguments):
        subprocess.run(
            ["pip", "--quiet", *arguments, "--no-index", "--no-build-isolation", "--no-deps"], check=True
        )

    def assert_runs_the_manual(self, requirement):
        site = self.folder / "site"
        self.pip("install", "--target", site, requirement)
        self.assertTrue((site / "pg_ckpt/py.typed").exists())
        with connect() as db:
            db.execute(f"CREATE DATABASE {self._testMethodName}")
        with connect(dbname=self._testMethodName) as db:
            db.execute(
                "CREATE EXTENSION ckpt CASCADE;" + "".join(code_blocks("docs/guides/python.md", "sql"))
            )
            program = "".join(code_blocks("docs/guides/python.md", "python"))
            environment = os.environ | {"PYTHONPATH": str(site), "DATABASE_URL": f"dbname={db.info.dbname}"}
            subprocess.run([sys.executable, "-c", program], cwd=self.folder, env=environment, check=True)
            self.assertEqual(
                value(db, "SELECT array[count(*), count(DISTINCT n)] FROM squares"), [1001, 1001]
            )

    def test_from_a_wheel(self):
        self.pip("wheel", "--wheel-dir", self.folder, "./clients/python")
        [wheel] = self.folder.glob("*.whl")
        with connect() as db:
            version = value(db, "SELECT extversion FROM pg_extension WHERE extname = 'ckpt'")
        self.assertEqual(wheel.name, f"pg_ckpt-{version}-py3-none-any.whl")
        self.assert_runs_the_manual(wheel)

    def test_the_licence_is_the_projects(self):
        """It is a copy, because flit refuses a link that leads out of the package's folder."""
        self.assertEqual(
            pathlib.Path("clients/python/LICENSE").read_text(), pathlib.Path("LICENSE").read_text()
        )

    def test_from_git(self):
        repository = self.folder / "ckpt"
        shutil.copytree(".", repository, symlinks=True, ignore=shutil.ignore_patterns("node_modules", "test"))
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "A copy"]:
            subprocess.run(git + command, check=True)
        self.assert_runs_the_manual(f"pg-ckpt @ git+file://localhost{repository}#subdirectory=clients/python")
