"""The programs of the guides to SQLAlchemy, asyncio and HTTP APIs, as they are printed."""

import http.server
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from urllib.parse import parse_qs, urlsplit

from ckpt_test import connect, state_of, value
from manual import code_blocks


class Guides(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        name = self._testMethodName
        with connect() as db:
            db.execute(f"CREATE DATABASE {name}")
        self.db = self.enterContext(connect(dbname=name))
        self.db.execute("CREATE EXTENSION ckpt CASCADE")
        self.environment = os.environ | {"DATABASE_URL": f"postgresql+psycopg:///{name}"}

    def python(self, *arguments, status=0):
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def program_of(self, page):
        self.db.execute("".join(code_blocks(page, "sql")))
        return "".join(code_blocks(page, "python"))

    def test_sqlalchemy_with_alembic(self):
        models, additions, program = code_blocks("docs/guides/sqlalchemy.md", "python")
        (self.folder / "models.py").write_text(models)
        self.python("-m", "alembic", "init", "migrations")
        settings = self.folder / "migrations/env.py"
        own = "import models, os; target_metadata = models.Base.metadata\n"
        own += "config.set_main_option('sqlalchemy.url', os.environ['DATABASE_URL'])"
        settings.write_text(settings.read_text().replace("target_metadata = None", own))

        self.python("-m", "alembic", "revision", "--autogenerate")
        [migration] = self.folder.glob("migrations/versions/*.py")
        before, after = additions.splitlines()
        create = re.compile(r"    op.create_table.*?\n    \)\n", re.DOTALL)
        migration.write_text(
            create.sub(lambda m: f"    {before}\n{m[0]}    {after}\n", migration.read_text())
        )
        self.python("-m", "alembic", "upgrade", "head")
        self.python("-m", "alembic", "check")

        for _ in range(2):
            self.python("-c", program)
        self.assertEqual(value(self.db, "SELECT count(metrics -> 'loss') FROM runs"), 100)
        self.assertEqual(state_of(self.db, "INSERT INTO runs VALUES (100, '{}')"), "23514")
        self.assertEqual(state_of(self.db, "DELETE FROM runs"), "KP010")

    def test_asyncio(self):
        program = self.program_of("docs/guides/asyncio.md")
        self.assertEqual(self.python("-c", program).count("records=1000"), 3)
        self.assertEqual(self.python("-c", program).count("records=0"), 3)
        counts = "SELECT array[count(*), count(DISTINCT readings)] FROM readings"
        self.assertEqual(value(self.db, counts), [3000, 3000])

    def test_an_api_that_fails_once(self):
        tokens, failures = ["", "z&1", "a 2", "m"], ["a 2"]

        class Api(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                [token] = parse_qs(urlsplit(self.path).query, keep_blank_values=True)["page_token"]
                if token in failures:
                    failures.remove(token)
                    return self.send_error(503)
                page = tokens.index(token)
                reply = {"tickets": [2 * page, 2 * page + 1], "next_page_token": [*tokens, None][page + 1]}
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            def log_message(self, *arguments):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Api))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.environment |= {"API_URL": f"http://127.0.0.1:{server.server_port}/", "no_proxy": "127.0.0.1"}

        program = self.program_of("docs/guides/apis.md")
        self.python("-c", program, status=1)
        self.assertIn("503", value(self.db, "SELECT last_error FROM ckpt.status"))
        self.assertIn("batches=2, records=4", self.python("-c", program))
        self.assertIn("batches=0", self.python("-c", program))
        self.assertEqual(
            value(self.db, "SELECT jsonb_agg(ticket ORDER BY ticket) FROM tickets"), list(range(8))
        )
