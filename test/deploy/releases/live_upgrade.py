#!/usr/bin/python3
"""Upgrades a running server from the real library and SQL of the last release. Run it by "make test-upgrade".

A backend keeps the library that it loaded first, so the old one and the new one serve side by side.
"""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from ckpt_test import connect, state_of, value
from example_case import ExampleCase, create_sink


def installed(option):
    return Path(subprocess.check_output(["pg_config", option], text=True).strip())


SCRATCH = Path(os.environ["TMPDIR"])
OLD_FILES, NEW_FILES = Path(os.environ["CKPT_IN"]), SCRATCH / "new"
LIBRARY, SCRIPTS = installed("--pkglibdir") / "ckpt.so", installed("--sharedir") / "extension"
RELEASE = re.search(r"default_version = '(.*)'", (OLD_FILES / "ckpt.control").read_text())[1]

BATCH, BATCHES = 100, 500
PACE = 3  # an advisory lock
VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'ckpt'"
UPDATE = "ALTER EXTENSION ckpt UPDATE"


def setUpModule():
    # These are the sandbox's private copies.
    assert LIBRARY.is_relative_to(os.environ["CKPT_SANDBOX"])
    NEW_FILES.mkdir()
    for file in [LIBRARY, *SCRIPTS.glob("ckpt[.-]*")]:
        shutil.copy(file, NEW_FILES)
    with connect() as db:
        db.execute("CREATE ROLE operator; CREATE ROLE team_a; CREATE ROLE author")


def install(package):
    """As dpkg does: writes each file beside its place and renames it, and removes those that are gone."""
    for file in package.iterdir():
        place = LIBRARY if file.name == LIBRARY.name else SCRIPTS / file.name
        Path(shutil.copy(file, place.with_suffix(".new"))).replace(place)
    for file in SCRIPTS.glob("ckpt[.-]*"):
        if not (package / file.name).exists():
            file.unlink()


def library_of(backend):
    [mapping, *_] = re.findall(r"/ckpt[.]so.*", Path(f"/proc/{backend}/maps").read_text())
    return "replaced" if mapping.endswith("(deleted)") else "installed"


class LiveUpgrade(ExampleCase):
    def setUp(self):
        install(OLD_FILES)
        self.database = self.id().rpartition(".")[2]
        with connect() as db:
            db.execute(f"CREATE DATABASE {self.database}")
        self.db = self.connect()

    def connect(self):
        return self.enterContext(connect(dbname=self.database))

    def psql(self, *arguments):
        subprocess.run(
            ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-o", os.devnull, *arguments, self.database], check=True
        )

    def create_paced_sink(self):
        self.db.execute("CREATE EXTENSION ckpt CASCADE")
        create_sink(self.db, "docs/guides/workers.md", "events", "false")
        # While the test holds the lock, each batch is slower than the last, so the source outlasts the steps.
        self.db.execute(
            f"""
            CREATE FUNCTION version_now() RETURNS text LANGUAGE sql RETURN ({VERSION});
            ALTER TABLE events ADD backend integer DEFAULT pg_backend_pid(),
                               ADD version text DEFAULT version_now();
            CREATE FUNCTION pace() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                PERFORM pg_sleep(NEW.id / {BATCH} / 1000) WHERE NOT pg_try_advisory_xact_lock_shared({PACE});
                RETURN NULL;
            END $$;
            CREATE TRIGGER pace AFTER INSERT ON events
                FOR EACH ROW WHEN (NEW.id % {BATCH} = 0) EXECUTE FUNCTION pace();
            SELECT pg_advisory_lock({PACE});
            """
        )

    def start_worker(self, name):
        source = SCRATCH / f"{name}.tsv"
        source.write_text("".join(f"{n}\t{name}\n" for n in range(1, BATCH * BATCHES + 1)))
        command = ["examples/python/worker.py", f"example/{name}", name, source]
        return self.spawn(command, PGDATABASE=self.database, LEASE_SECONDS="180")

    def goes_on(self, name, worker):
        """Waits for three more batches. Returns their backend, its library and the extension's version."""
        last = "SELECT backend, version FROM events WHERE body = %s AND id = %s"
        row = value(self.db, "SELECT coalesce(max(id), 0) FROM events WHERE body = %s", name) + 3 * BATCH
        backend, version = worker.until(lambda: self.db.execute(last, (name, row)).fetchone(), f"row {row}")
        print(
            f"  {name:9} is at row {row:5}: backend {backend}, {library_of(backend)} library, SQL {version}"
        )
        return backend, library_of(backend), version

    def test_workers_go_on(self):
        self.create_paced_sink()
        stays, reconnects = map(self.start_worker, ("stays", "reconnects"))
        print(f"\nUnder {RELEASE}")
        first, *state = self.goes_on("stays", stays)
        self.assertEqual(state, ["installed", RELEASE])
        second, *state = self.goes_on("reconnects", reconnects)
        self.assertEqual(state, ["installed", RELEASE])

        print("The files are replaced")
        install(NEW_FILES)
        self.assertEqual(self.goes_on("stays", stays), (first, "replaced", RELEASE))
        self.assertEqual(self.goes_on("reconnects", reconnects), (second, "replaced", RELEASE))

        print("One worker loses its connection")
        self.db.execute("SELECT pg_terminate_backend(%s)", [second])
        self.until_gone(second)
        third, *state = self.goes_on("reconnects", reconnects)
        self.assertEqual(state, ["installed", RELEASE])

        print(UPDATE)
        self.connect().execute(UPDATE)
        current = value(self.db, VERSION)
        self.assertNotEqual(current, RELEASE)
        self.assertEqual(self.goes_on("stays", stays), (first, "replaced", current))
        self.assertEqual(self.goes_on("reconnects", reconnects), (third, "installed", current))

        self.db.execute("SELECT pg_advisory_unlock(%s)", [PACE])
        rows = BATCH * BATCHES
        for name, worker, retries in (("stays", stays, 0), ("reconnects", reconnects, 1)):
            self.assert_exits(worker, 0)
            self.assertEqual(worker.log().count("retrying after"), retries, worker.log())
            loaded = "SELECT count(*), count(DISTINCT id), min(id), max(id) FROM events WHERE body = %s"
            self.assertEqual(self.db.execute(loaded, [name]).fetchone(), (rows, rows, 1, rows))
            print(f"  {name:9} has loaded each of {rows:,} rows once")

        # The manual's last step, now that no connection has the old library.
        self.until_gone(first)
        self.db.execute("CALL ckpt.protect()")
        failing = "SELECT array_agg(check_name) FROM ckpt.doctor() WHERE NOT ok"
        self.assertEqual(value(self.db, failing), ["fsync"])

    def results(self, connection):
        # The checks of doctor are written in SQL, so each version has its own.
        query = "SELECT statement, result_of(statement) FROM calls ORDER BY id"
        connection.execute("SELECT setval('ckpt.lease_serial', 1000)")
        results = dict(connection.execute(query))
        self.assertEqual([result for result in results.values() if result.startswith("FAILED")], [])
        return {statement: result for statement, result in results.items() if "ckpt.doctor" not in statement}

    def restore_release(self):
        self.psql("-f", f"test/deploy/releases/{RELEASE}/dump.sql")
        self.psql("-f", "test/deploy/releases/calls.sql")

    def test_every_call_gives_what_the_release_gave(self):
        self.maxDiff = None
        self.restore_release()
        old = self.connect()
        released = self.results(old)

        install(NEW_FILES)
        new = self.connect()
        self.assertEqual(self.results(new), released, "the new library on the old SQL")
        self.assertEqual([library_of(db.info.backend_pid) for db in (old, new)], ["replaced", "installed"])

        # An update that declares a new C function fails whole on a connection that has the old library.
        with old.transaction(force_rollback=True):
            state = state_of(old, UPDATE)
        print(f"\n  {UPDATE} on a connection with the old library: SQLSTATE {state}")
        self.assertIn(state, ("00000", "42883"))
        self.assertEqual(value(old, VERSION), RELEASE)
        new.execute(UPDATE)
        self.assertEqual(self.results(new), released, "the new library on the new SQL")
        self.assertEqual(self.results(old), released, "the old library on the new SQL")

    def test_the_old_library_cannot_write_to_a_paused_key(self):
        self.restore_release()
        old = self.connect()
        passing = """
            SELECT name FROM catalog_calls NATURAL JOIN calls
            WHERE writes AND needs <> 'all' AND name !~ 'access' AND attempt(statement) = 'ok'"""
        every_write = {name for (name,) in old.execute(passing)}

        install(NEW_FILES)
        new = self.connect()
        new.execute(UPDATE)
        new.execute("SELECT ckpt.fence_check('a/new', 1); CALL ckpt.fence_reset('a/new', NULL)")
        keys = [key for (key,) in new.execute("SELECT key FROM ckpt.status")]

        def passing_after(action):
            for key in keys:
                new.execute(f"CALL ckpt.{action}(%s)", [key])
            return {name for (name,) in old.execute(passing)}

        # These never look at the fence. So the old fence_reset, which an admin runs, ends a pause.
        unfenced = {"cut_put", "cut_ingest", "fence_reset"}
        self.assertEqual(passing_after("key_pause"), unfenced | {"restore_record"})
        self.assertEqual(passing_after("key_resume"), every_write)
        self.assertEqual(passing_after("key_drop"), unfenced | {"lease_release"})
        self.assertLess({"lease_acquire", "cursor_advance", "cursor_rewind"}, every_write)

        self.assertEqual(library_of(old.info.backend_pid), "replaced")


if __name__ == "__main__":
    unittest.main()
