"""Three PostgreSQL nodes under Patroni and etcd, on one of the networks of network.py."""

import http.client
import json
import os
import secrets
import signal
import time
from contextlib import suppress

import ckpt_test
import psycopg
from server import (
    DOOR_ADDRESS,
    INITDB_OPTIONS,
    SANDBOX,
    SETTINGS,
    address_of,
    freeze_family,
    open_door,
    send_to_all,
    start_logged,
    wait_for_end,
)

# The ports lie below those of outgoing connections.
ETCD_PORT, ETCD_PEER_PORT, FIRST_API_PORT, FIRST_SERVER_PORT = 23790, 23800, 28010, 25430
PASSWORD = secrets.token_hex(16)

OWN_TIMELINE = "SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int"
STREAMED_TIMELINE = "SELECT received_tli FROM pg_stat_wal_receiver"

REPLICATION_SETTINGS = {
    "wal_retrieve_retry_interval": "500ms",
    "wal_keep_size": "16MB",
    # A replica that is held back must not reconnect and catch up, however long the run then takes.
    "wal_receiver_timeout": 0,
}
SHARED_CONFIGURATION = {
    "ttl": 10,
    "loop_wait": 1,
    "retry_timeout": 4,
    # Or a primary that is cut off would wait a minute for its standbys before it stops.
    "primary_stop_timeout": 1,
    "synchronous_mode": True,
    "synchronous_mode_strict": True,
    "maximum_lag_on_failover": 2**40,
    "postgresql": {
        "use_pg_rewind": True,
        "remove_data_directory_on_rewind_failure": True,
        "remove_data_directory_on_diverged_timelines": True,
        "parameters": SETTINGS | REPLICATION_SETTINGS,
    },
}


def http_ok(host, port, path, method="GET", body=None):
    connection = http.client.HTTPConnection(host.address, port, timeout=5)
    try:
        connection.request(method, path, body and json.dumps(body))
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()


def start_etcd(host):
    clients, peers = (f"http://{host.reserve(port)}" for port in (ETCD_PORT, ETCD_PEER_PORT))
    start_logged(
        "etcd",
        "etcd",
        "--name=only",
        "--enable-v2",
        f"--data-dir={SANDBOX}/etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=only={peers}",
    )
    ckpt_test.wait_until(lambda: http_ok(host, ETCD_PORT, "/health"), "etcd to start")


class Node:
    def __init__(self, number, network):
        self.name, self.host = f"node{number}", network.add_host()
        self.api_port, self.port = FIRST_API_PORT + number, FIRST_SERVER_PORT + number
        self.data = SANDBOX / self.name
        self.address = address_of(SANDBOX, self.port)
        self.configuration = SANDBOX / f"{self.name}.yml"
        self.configuration.write_text(json.dumps(self.describe(network)))
        self.start()

    def describe(self, network):
        api, server = self.host.reserve(self.api_port), self.host.reserve(self.port)
        initdb = [dict([option.split("=")]) if "=" in option else option for option in INITDB_OPTIONS]
        # pg_rewind copies and syncs every WAL segment.
        initdb.append({"wal-segsize": "1"})
        return {
            "scope": "torture",
            "name": self.name,
            # Not etcd3: with that, a Patroni 3.0.2 that wakes overwrites its successor's leader key.
            "etcd": {"host": f"{network.hub.address}:{ETCD_PORT}"},
            "restapi": {"listen": api, "connect_address": api},
            # By default Patroni arms /dev/watchdog, which would reset the machine when a node is frozen.
            "watchdog": {"mode": "off"},
            "bootstrap": {"dcs": SHARED_CONFIGURATION, "initdb": initdb},
            "postgresql": {
                "listen": server,
                "connect_address": server,
                "data_dir": str(self.data),
                "bin_dir": os.environ["CKPT_BINDIR"],
                "pgpass": f"{self.data}.pgpass",
                "use_unix_socket": True,
                "parameters": {"unix_socket_directories": str(SANDBOX)},
                "basebackup": ["no-sync", {"checkpoint": "fast"}],
                "pg_hba": [
                    f"{source} {database} all {rule}"
                    for database in ("all", "replication")
                    for source, rule in (("local", "trust"), ("host", f"{network.subnet} scram-sha-256"))
                ],
                "authentication": {
                    "superuser": {"username": "postgres", "password": PASSWORD},
                    "replication": {"username": "replicator", "password": PASSWORD},
                },
            },
        }

    def start(self):
        self.patroni = start_logged(self.name, *self.host.launcher, "patroni", self.configuration)
        self.up = True

    def says(self, role):
        return self.up and http_ok(self.host, self.api_port, f"/{role}")

    def value(self, query):
        """Asks again if Patroni restarts the server under the query."""

        def answer():
            with suppress(psycopg.OperationalError), ckpt_test.connect(self.address) as connection:
                return [ckpt_test.value(connection, query)]

        return ckpt_test.wait_until(answer, f"{self.name} to answer")[0]

    def postmaster_pid(self):
        return int((self.data / "postmaster.pid").read_text().split()[0])

    def freeze(self):
        self.up = False
        self.frozen_patroni = freeze_family(self.patroni.pid)
        self.frozen_server = freeze_family(self.postmaster_pid())

    def resume_server(self):
        send_to_all(self.frozen_server, signal.SIGCONT)

    def resume_patroni(self):
        send_to_all(self.frozen_patroni, signal.SIGCONT)
        self.up = True

    def kill_patroni(self):
        self.patroni.kill()
        self.patroni.wait()

    def kill(self):
        self.freeze()
        send_to_all(self.frozen_patroni + self.frozen_server, signal.SIGKILL)
        self.patroni.wait()
        wait_for_end(self.frozen_server)


class Cluster:
    def __init__(self, network):
        self.network = network
        # Both programs let the environment override their configuration.
        for name in [name for name in os.environ if name.startswith(("PATRONI", "ETCD"))]:
            del os.environ[name]
        start_etcd(network.hub)
        self.nodes = [Node(number, network) for number in range(3)]
        self.address = f"{DOOR_ADDRESS} target_session_attrs=read-write"

    def find_primary(self):
        time.sleep(0.2)
        for node in self.nodes:
            if node.says("primary") and not node.value("SELECT pg_is_in_recovery()"):
                return node
        return None

    def route_to_primary(self):
        if primary := self.find_primary():
            open_door(primary.port)
        return primary

    def healthy_primary(self, synchronous=True):
        """The primary, once both replicas stream from it and Patroni knows which it may promote."""
        primary = self.route_to_primary()
        if not primary or sum(node.says("sync") for node in self.nodes) != synchronous:
            return None
        states = primary.value(
            "SELECT array_agg(sync_state ORDER BY sync_state) FROM pg_stat_replication"
            " WHERE state = 'streaming' AND application_name <> 'pg_basebackup'"
        )
        if states != ["async", "sync" if synchronous else "async"]:
            return None
        # A former primary that is not rewound yet also streams for a moment, up to the end of its timeline.
        timelines = {
            node.value(OWN_TIMELINE if node is primary else STREAMED_TIMELINE) for node in self.nodes
        }
        return primary if len(timelines) == 1 else None

    def set_synchronous(self, on):
        def accepted():
            primary = self.find_primary()
            return primary and http_ok(
                primary.host, primary.api_port, "/config", "PATCH", {"synchronous_mode": on}
            )

        ckpt_test.wait_until(accepted, "Patroni to take the new configuration")
