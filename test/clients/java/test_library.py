"""Runs LeaseTest.java, and what fresh-project has built."""

import os
import pathlib
import re
import subprocess
import unittest

from ckpt_test import connect
from jvm import short_lived
from manual import code_blocks


class Library(unittest.TestCase):
    def test_core(self):
        launcher = "org.junit.platform.console.ConsoleLauncher"
        options = [
            "--select-class=LeaseTest",
            "--fail-if-no-tests",
            "--disable-ansi-colors",
            "--disable-banner",
        ]
        result = subprocess.run(short_lived(launcher, "execute", *options), capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        print(re.search(r"\d+ tests successful", result.stdout)[0], end=" ... ", flush=True)

    def test_the_jar_loads_rows_in_a_fresh_project(self):
        folder = pathlib.Path(os.environ["CKPT_IN"])
        version = re.search(r"default_version = '(.*)'", pathlib.Path("ckpt.control").read_text())[1]
        jars = [jar.name for jar in folder.iterdir()]
        self.assertIn(f"pg-ckpt-{version}.jar", jars)
        self.assertNotRegex(" ".join(jars), "kafka|debezium")

        with connect() as db:
            db.execute("".join(code_blocks("docs/guides/java.md", "sql")))
            environment = os.environ | {"JDBC_URL": f"{os.environ['JDBC_URL']}?user=squares_loader"}
            for _ in range(2):
                subprocess.run(short_lived("Squares", classpath=f"{folder}/*"), env=environment, check=True)
            squares = db.execute("SELECT n, square FROM squares ORDER BY n").fetchall()
        self.assertEqual(squares, [(n, n * n) for n in range(1000)])
