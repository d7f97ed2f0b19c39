"""A server that can be crashed, and a PgBouncer in front of it. Both listen on private sockets only."""

import itertools
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import ckpt_test
import psutil

SANDBOX = Path(os.environ["CKPT_SANDBOX"])
OUT = Path(os.environ["CKPT_OUT"])

SETTINGS = {
    # Killing a process leaves what it wrote in the kernel's cache, so fsync would only slow the run down.
    "fsync": "off",
    "synchronous_commit": "on",
    "shared_buffers": "32MB",
    "max_prepared_transactions": 50,
    "idle_in_transaction_session_timeout": "700ms",
    "lock_timeout": "3s",
    # Below every other timeout, or that would end a deadlock before the server has seen it.
    "deadlock_timeout": "200ms",
    "autovacuum_naptime": "5s",
    "log_line_prefix": "%m [%p] %a %e ",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
INITDB_OPTIONS = ["auth=trust", "encoding=UTF8", "locale=C", "data-checksums", "no-sync"]

# Anything but the signals that the faults send, the warnings of a careless extension, a deadlock, and
# an error of pg_repack's that is not a timeout, a crash or a serialization failure.
ALARMING = re.compile(
    r"terminated by signal (?!9:|3:|15:)|PANIC:|TRAP:|WARNING: .*(leak|not closed|still active)"
    r"|deadlock detected| pg_repack (?!57|08|55P03|40001)\w{5} ERROR:"
)
ENDED_BY_TAKEOVER = re.compile("lease_acquire ends backend")


def address_of(directory, port=5432):
    return f"host={directory} port={port} user=postgres dbname=postgres"


# Like a load balancer's, this address leads new connections to the primary and leaves old ones alone.
DOOR_ADDRESS, DOOR = address_of(SANDBOX), SANDBOX / ".s.PGSQL.5432"


def open_door(port):
    new_door = SANDBOX / "door"
    new_door.symlink_to(f".s.PGSQL.{port}")
    new_door.replace(DOOR)


def shut_door():
    DOOR.unlink(missing_ok=True)


def unhurried(address):
    """For the run's own sessions. On a slow machine, the timeouts for frozen clients would end them."""
    return f"{address} options='-c idle_in_transaction_session_timeout=0 -c lock_timeout=0'"


def start_logged(name, *command):
    with open(OUT / f"{name}.log", "a") as log:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def log_lines(pattern):
    for path in sorted(OUT.glob("*.log")):
        with open(path, errors="replace") as log:
            yield from (f"{path.name}: {line.strip()}" for line in log if pattern.search(line))


def send_to_all(processes, signal_number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal_number)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for_end(processes):
    ckpt_test.wait_until(lambda: all(map(has_ended, processes)), "killed processes to end")


def freeze_family(pid):
    """Stops a process, so that it forks no more, and then its descendants. Returns them all, it first."""
    parent = psutil.Process(pid)
    parent.suspend()
    ckpt_test.wait_until(lambda: parent.status() == psutil.STATUS_STOPPED, f"process {pid} to stop")
    family = [parent, *parent.children(recursive=True)]
    send_to_all(family, signal.SIGSTOP)
    return family


def children_titled(pid, title):
    children = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            if title in " ".join(child.cmdline()):
                children.append(child)
    return children


class Server:
    ports = itertools.count(10000)

    def __init__(self, backup=None):
        self.port = next(self.ports)
        self.data, self.address = SANDBOX / f"data-{self.port}", address_of(SANDBOX, self.port)
        if backup:
            shutil.copytree(backup, self.data)
        else:
            self.initialize()
        self.start()

    def initialize(self):
        options = [f"--{option}" for option in INITDB_OPTIONS]
        subprocess.run(
            ["initdb", "-U", "postgres", *options, self.data], check=True, stdout=subprocess.DEVNULL
        )
        settings = SETTINGS | {"listen_addresses": "", "unix_socket_directories": SANDBOX}
        with open(self.data / "postgresql.conf", "a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self):
        self.postmaster = start_logged("server", "postgres", "-D", self.data, "-p", str(self.port))

    def back_up(self, *options):
        backup = SANDBOX / f"backup-{self.port}"
        command = ["pg_basebackup", "--checkpoint=fast", "--no-sync", "--no-manifest", *options]
        subprocess.run([*command, "--dbname", self.address, "--pgdata", backup], check=True)
        return backup

    def value(self, query):
        with ckpt_test.connect_when_ready(self.address) as connection:
            return ckpt_test.value(connection, query)

    def is_streaming(self):
        return self.value("SELECT true FROM pg_stat_wal_receiver WHERE status = 'streaming'")

    def promote(self):
        """A server that is no standby stays as it is."""
        if (self.data / "standby.signal").exists():
            self.value("SELECT pg_promote(wait => false)")
        ckpt_test.wait_until(lambda: not self.value("SELECT pg_is_in_recovery()"), "the end of recovery")

    def signal_a_backend(self, random, signal_number):
        backends = children_titled(self.postmaster.pid, "[local]")
        victims = random.sample(backends, min(1, len(backends)))
        send_to_all(victims, signal_number)
        return victims

    def crash(self, random):
        """Kills one backend, the postmaster alone, or everything at once. The server then recovers."""
        how = random.choice(("backend", "postmaster", "all"))
        if how == "backend":
            # A backend may be on its way out. Only the postmaster's reaction proves a crash.
            witnesses = children_titled(self.postmaster.pid, "checkpointer")

            def crashed():
                self.signal_a_backend(random, signal.SIGKILL)
                return not psutil.wait_procs(witnesses, timeout=1)[1]

            ckpt_test.wait_until(crashed, "the postmaster to notice a killed backend")
        else:
            self.kill(everything=how == "all")

    def kill(self, everything):
        self.stop_dead(everything)
        self.start()

    def destroy(self):
        self.stop_dead(everything=True)
        shutil.rmtree(self.data)

    def stop_dead(self, everything):
        family = freeze_family(self.postmaster.pid)
        send_to_all(family if everything else family[:1], signal.SIGKILL)
        send_to_all(family, signal.SIGCONT)
        self.postmaster.wait()
        # Orphaned backends go on committing for a moment, and one that waits for a lock may never notice.
        psutil.wait_procs(family[1:], timeout=0.1)
        send_to_all(family, signal.SIGKILL)
        wait_for_end(family)
        # A postmaster that is killed as it starts can leave these empty, and the next would refuse to start.
        for lock_file in (self.data / "postmaster.pid", SANDBOX / f".s.PGSQL.{self.port}.lock"):
            lock_file.unlink(missing_ok=True)


class Pooler:
    """Fewer server connections than workers, handed out in turn and never reset in between."""

    def __init__(self):
        self.address = address_of(SANDBOX, 6432)
        (SANDBOX / "users.txt").write_text('"postgres" ""\n')
        (SANDBOX / "pgbouncer.ini").write_text(
            f"""[databases]
postgres = host={SANDBOX} port=5432
[pgbouncer]
listen_addr =
listen_port = 6432
unix_socket_dir = {SANDBOX}
auth_type = trust
auth_file = {SANDBOX}/users.txt
pool_mode = transaction
default_pool_size = 9
server_round_robin = 1
server_login_retry = 0.2
log_connections = 0
log_disconnections = 0
"""
        )
        self.start()

    def start(self):
        self.process = start_logged("pgbouncer", "pgbouncer", SANDBOX / "pgbouncer.ini")

    def crash(self):
        self.process.kill()
        self.process.wait()
        self.start()
