#!/usr/bin/python3
"""Upgrades a running server from the real library and SQL of the last release. Run it by "make test-upgrade".

A backend keeps the library that it loaded first, so some have the old one and some the new one.
"""

import os
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from ckpt_test import connect, state_of, value
from example_case import ExampleCase, create_sink


def installed(option):
    return Path(subprocess.check_output(["pg_config", option], text=True).strip())


SCRATCH = Path(os.environ["TMPDIR"])
OLD_FILES, NEW_FILES = Path(os.environ["CKPT_IN"]), SCRATCH / "new"
OLD_CLIENT = OLD_FILES / "python"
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
    for file in package.glob("ckpt*"):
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

    def tearDown(self):
        with connect() as db:
            db.execute(f"DROP DATABASE {self.database} WITH (FORCE)")
            db.execute("DROP ROLE IF EXISTS loader")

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

    def start_worker(self, name, client=Path("examples/python")):
        source = SCRATCH / f"{name}.tsv"
        source.write_text("".join(f"{n}\t{name}\n" for n in range(1, BATCH * BATCHES + 1)))
        command = [client / "worker.py", f"example/{name}", name, source]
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

    def finishes(self, name, worker):
        self.assert_exits(worker, 0)
        rows = BATCH * BATCHES
        loaded = "SELECT count(*), count(DISTINCT id), min(id), max(id) FROM events WHERE body = %s"
        self.assertEqual(self.db.execute(loaded, [name]).fetchone(), (rows, rows, 1, rows))
        print(f"  {name:9} has loaded each of {rows:,} rows once")

    def test_workers_go_on(self):
        self.create_paced_sink()
        stays, reconnects = (self.start_worker(name, OLD_CLIENT) for name in ("stays", "reconnects"))
        print(f"\nUnder {RELEASE}")
        first, *state = self.goes_on("stays", stays)
        self.assertEqual(state, ["installed", RELEASE])
        second, *state = self.goes_on("reconnects", reconnects)
        self.assertEqual(state, ["installed", RELEASE])

        print("The files are replaced")
        install(NEW_FILES)
        self.assertEqual(self.goes_on("stays", stays), (first, "replaced", RELEASE))
        self.assertEqual(self.goes_on("reconnects", reconnects), (second, "replaced", RELEASE))

        print("One worker loses its connection, and waits for the update")
        self.db.execute("SELECT pg_terminate_backend(%s)", [second])
        self.until_gone(second)
        loaded = "SELECT count(*) FROM events WHERE body = 'reconnects'"
        before = value(self.db, loaded)
        reconnects.until(lambda: "this database has ckpt" in reconnects.log(), "the new library to refuse")
        self.assertEqual(self.goes_on("stays", stays), (first, "replaced", RELEASE))
        self.assertEqual(value(self.db, loaded), before)

        print(UPDATE)
        self.connect().execute(UPDATE)
        current = value(self.db, VERSION)
        self.assertNotEqual(current, RELEASE)
        for name, worker in ("stays", stays), ("reconnects", reconnects):
            self.assertEqual(self.goes_on(name, worker)[1:], ("installed", current))
        self.assertIn("an older library", stays.log())

        self.db.execute("SELECT pg_advisory_unlock(%s)", [PACE])
        self.finishes("stays", stays)
        self.finishes("reconnects", reconnects)

        db = self.connect()
        self.assertEqual(value(db, "SELECT count(*) FROM ckpt.events WHERE event = 'lease_acquire'"), 2)
        self.assertEqual(value(db, "SELECT array_agg(check_name) FROM ckpt.doctor() WHERE NOT ok"), ["fsync"])

    def test_an_old_client_stops_when_its_lease_ends_and_a_new_one_finishes(self):
        self.create_paced_sink()
        old, new = self.start_worker("old", OLD_CLIENT), self.start_worker("new")
        self.goes_on("old", old)
        self.goes_on("new", new)
        install(NEW_FILES)
        operator = self.connect()
        operator.execute(UPDATE)
        operator.execute("CALL ckpt.table_guard('events', 'example/')")
        self.assertEqual(state_of(operator, "INSERT INTO events VALUES (1, 'by hand')"), "KP010")
        self.goes_on("old", old)
        backend, *_ = self.goes_on("new", new)

        # The server takes the death of a backend for a crash.
        os.kill(backend, signal.SIGKILL)
        self.assert_exits(old, 1)
        self.assertIn("KP009", old.log())
        updated = self.start_worker("old")
        self.db = self.connect()
        self.finishes("old", updated)
        self.finishes("new", new)

    def test_the_old_library_writes_nothing_after_the_update(self):
        self.psql("-f", f"test/deploy/releases/{RELEASE}/dump.sql")
        self.psql("-f", "test/deploy/releases/calls.sql")
        old = self.connect()
        writes = """
            SELECT attempt(statement), array_agg(statement)
            FROM catalog_calls NATURAL JOIN calls WHERE writes AND statement = ANY (%s) GROUP BY 1"""
        every_call = [statement for (statement,) in old.execute("SELECT statement FROM calls")]
        working = dict(old.execute(writes, [every_call]))["ok"]
        self.assertGreater(len(working), 30)
        pure = "SELECT statement, result_of(statement) FROM calls WHERE pure"
        released = dict(old.execute(pure))

        install(NEW_FILES)
        with old.transaction(force_rollback=True):
            self.assertEqual(state_of(old, UPDATE), "42883", "the update needs the new library")
        new = self.connect()
        new.execute(UPDATE)
        self.assertEqual([library_of(db.info.backend_pid) for db in (old, new)], ["replaced", "installed"])

        # This revoke finds nothing to write.
        idle = [statement for statement in working if "revoke_access('pg_monitor'" in statement]
        refused = dict(old.execute(writes, [[statement for statement in working if statement not in idle]]))
        self.assertEqual({state: found for state, found in refused.items() if state != "57000"}, {})
        old.execute("SET session_replication_role = replica")
        self.assertEqual(state_of(old, "SELECT ckpt.item_claim('a/files', 'new')"), "57000")
        self.assertEqual(state_of(old, "TABLE ckpt.status"), "00000")

        self.assertEqual(list(dict(new.execute(writes, [working]))), ["ok"])
        for db in old, new:
            self.assertEqual(dict(db.execute(pure)), released)


if __name__ == "__main__":
    unittest.main()
