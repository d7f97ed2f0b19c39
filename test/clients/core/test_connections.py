"""Logins, a missing extension, and PgBouncer."""

import os
import pathlib
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pg_ckpt
import psycopg
from ckpt_test import connect, connect_when_ready, free_ports, value, wait_until
from pg_ckpt import _database
from pg_ckpt._blocking import finish
from pg_ckpt._links import BlockingLink
from pg_ckpt._retry import is_retryable
from servers import other_server


def load_numbers(dsn, key="numbers", count=3, **options):
    def read(position):
        return ((n, n) for n in range(position + 1, count + 1))

    def write(db, n):
        db.execute("INSERT INTO numbers VALUES (%s, %s)", (key, n))

    pg_ckpt.load(dsn, key, read, write, **options)


class Connections(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(other_server())
        cls.db = cls.enterClassContext(connect(cls.server))
        cls.db.execute(
            """
            CREATE EXTENSION ckpt CASCADE;
            CREATE TABLE numbers (key text, n integer);
            CREATE ROLE loader LOGIN PASSWORD 'right';
            GRANT INSERT ON numbers TO loader;
            CALL ckpt.grant_access('loader', 'write');
            """
        )
        rules = pathlib.Path(value(cls.db, "SHOW hba_file"))
        rules.write_text("local all loader scram-sha-256\nlocal all postgres trust\n")
        subprocess.run(["pg_ctl", "reload", "-s", "-D", rules.parent], check=True)
        cls.loader = f"{cls.server} dbname=postgres user=loader"

        def asks():
            with connect(f"{cls.loader} password=right") as db:
                return db.pgconn.used_password

        wait_until(asks, "the reload")

    def count(self, key):
        return self.db.execute(
            "SELECT count(*), count(DISTINCT n) FROM numbers WHERE key = %s", (key,)
        ).fetchone()

    def test_gives_up_on_a_login_that_cannot_work(self):
        for dsn, message in (
            (f"{self.loader} password=wrong", "password authentication failed"),
            (self.loader, "no password supplied"),
            (f"{self.loader} user=stranger", "pg_hba.conf"),
            (f"{self.server} dbname=mistyped", "does not exist"),
            (f"{self.server} sslmode=mistyped", "invalid sslmode"),
        ):
            with self.subTest(message), self.assertRaisesRegex(psycopg.OperationalError, message):
                load_numbers(dsn)

    def test_waits_for_a_free_connection(self):
        self.db.execute("ALTER ROLE loader CONNECTION LIMIT 0")
        with ThreadPoolExecutor() as pool, self.assertLogs("pg_ckpt") as logs:
            loading = pool.submit(load_numbers, f"{self.loader} password=right", "crowded")
            wait_until(lambda: loading.done() or "too many connections" in "".join(logs.output), "a retry")
            self.db.execute("ALTER ROLE loader CONNECTION LIMIT -1")
            loading.result()
        self.assertEqual(self.count("crowded"), (3, 3))

    def test_a_full_server_is_no_wrong_login_although_the_attempt_without_tls_is_refused(self):
        data = pathlib.Path(value(self.db, "SHOW data_directory"))
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
        files = ["-keyout", data / "tls.key", "-out", data / "tls.crt"]
        subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
        [port] = free_ports(1)
        tls = {"ssl": "on", "ssl_cert_file": data / "tls.crt", "ssl_key_file": data / "tls.key"}
        server = self.enterContext(other_server(listen_addresses="127.0.0.1", port=port, **tls))
        db = self.enterContext(connect(server))
        db.execute("CREATE ROLE crowded LOGIN CONNECTION LIMIT 0")
        rules = pathlib.Path(value(db, "SHOW hba_file"))
        rules.write_text("local all all trust\nhostssl all all 127.0.0.1/32 trust\n")
        db.execute("SELECT pg_reload_conf()")
        dsn = f"host=127.0.0.1 port={port} dbname=postgres user=crowded sslmode=prefer"

        def refusal():
            with self.assertRaises(psycopg.OperationalError) as caught:
                connect(f"{dsn} sslmode=allow")
            return "pg_hba.conf" in str(caught.exception) and caught.exception

        self.assertIn("too many connections", str(error := wait_until(refusal, "the reload")))
        self.assertTrue(is_retryable(error))

    def test_a_first_login_ends_whatever_its_message_says(self):
        with (
            mock.patch("pg_ckpt._retry._PERMANENT", re.compile("in another language")),
            self.assertLogs("pg_ckpt") as logs,
        ):
            for dsn in f"{self.loader} password=falsch", f"{self.server} port=1":
                with self.assertRaises(psycopg.OperationalError):
                    load_numbers(dsn, ttl=1)
        self.assertIn("retrying after 08006", "".join(logs.output))

    def test_missing_extension(self):
        self.db.execute("CREATE DATABASE empty")
        dsn = f"{self.server} dbname=empty"
        with self.assertRaisesRegex(
            pg_ckpt.NotInstalled, '"empty" lacks the extension ckpt: run CREATE EXTENSION'
        ):
            load_numbers(dsn)

    def test_waits_for_a_pending_update(self):
        self.db.execute("CREATE DATABASE pending")
        dsn = f"{self.server} dbname=pending"
        db = self.enterContext(connect(dsn))
        db.execute(
            "CREATE EXTENSION ckpt VERSION '0.2.0' CASCADE; CREATE TABLE numbers (key text, n integer)"
        )
        with ThreadPoolExecutor() as pool, self.assertLogs("pg_ckpt") as logs:
            loading = pool.submit(load_numbers, dsn)
            wait_until(lambda: loading.done() or "retrying after 57000" in "".join(logs.output), "a retry")
            db.execute("ALTER EXTENSION ckpt UPDATE")
            loading.result()
        self.assertEqual(value(db, "SELECT count(*) FROM numbers"), 3)

    def test_pgbouncer_in_transaction_mode(self):
        folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "users").write_text('"loader" "right"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host={self.db.info.host} port={os.environ['PGPORT']}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = {os.environ['PGPORT']}\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
            "server_reset_query_always = 1\n"
        )
        pooler = subprocess.Popen(
            [shutil.which("pgbouncer"), folder / "pgbouncer.ini"], stderr=subprocess.DEVNULL
        )
        self.addCleanup(pooler.wait)
        self.addCleanup(pooler.kill)
        dsn = f"host={folder} dbname=postgres user=loader"
        connect_when_ready(f"{dsn} password=right").close()

        for address, threshold in (dsn, None), (self.loader, 5):
            with _database.connect(f"{address} password=right") as db:
                finish(_database.settle_in(BlockingLink(db)))
                self.assertEqual(db.prepare_threshold, threshold)

        keys = [f"pooled/{number}" for number in range(4)]
        with ThreadPoolExecutor() as pool, self.assertNoLogs("pg_ckpt", "WARNING"):
            list(pool.map(lambda key: load_numbers(f"{dsn} password=right", key, 100, source="s"), keys))
        self.assertEqual([self.count(key) for key in keys], [(100, 100)] * 4)
        with self.assertRaisesRegex(psycopg.OperationalError, "authentication failed"):
            load_numbers(f"{dsn} password=wrong")
