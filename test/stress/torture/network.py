"""Where a cluster's nodes live: on a network that can be cut, or else on a loopback address.

The network lies wholly in namespaces that the run makes, with no privilege and no link to the machine's.
Run as a program, this file tries whether the kernel allows that.
"""

import json
import os
import secrets
import socket
import subprocess
import sys

# The user stays the same, because PostgreSQL refuses to run as root.
UNSHARE = ["unshare", "--user", "--map-current-user", "--keep-caps", "--net"]
MACHINES_NAMESPACE = "CKPT_MACHINES_NAMESPACE"


def namespace_of(pid):
    return os.readlink(f"/proc/{pid}/ns/net")


def enter_own_namespaces():
    """Starts this program again in new namespaces. There it returns None, and otherwise why it cannot."""
    if MACHINES_NAMESPACE in os.environ:
        return None
    try:
        environment = os.environ | {MACHINES_NAMESPACE: namespace_of("self")}
        trial = subprocess.run(
            [*UNSHARE, sys.executable, __file__], env=environment, capture_output=True, text=True
        )
    except FileNotFoundError as error:
        return str(error)
    if trial.returncode:
        return trial.stderr.strip() or f"status {trial.returncode}"
    os.execvpe(UNSHARE[0], [*UNSHARE, sys.executable, *sys.argv], environment)


class Loopback:
    """One host that all nodes share. Runs side by side differ in its address."""

    subnet = "127.0.0.0/8"
    launcher = ()

    def __init__(self):
        self.address = f"127.{secrets.randbelow(250) + 1}.{secrets.randbelow(250)}.1"
        self.hub = self

    def add_host(self):
        return self

    def reserve(self, port):
        """Fails if the port is taken, before anything can talk to a stranger there."""
        with socket.socket() as probe:
            probe.bind((self.address, port))
        return f"{self.address}:{port}"


class Host:
    """The network namespace of a process. It must be a new one."""

    def __init__(self, pid, address):
        self.address = address
        self.launcher = ("nsenter", f"--target={pid}", "--net")
        # The variable alone could be wrong, but a namespace that is in use has at least a loopback address.
        if os.environ.get(MACHINES_NAMESPACE) in (None, namespace_of(pid)) or self.run("ip -oneline address"):
            raise RuntimeError("refusing to change a network namespace that the run has not made")
        self.run("ip link set lo up")

    def run(self, command, script=""):
        command = [*self.launcher, *command.split()]
        return subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True).stdout

    def bring_up(self, device):
        self.run(f"ip address add {self.address}/24 dev {device}")
        self.run(f"ip link set {device} up")

    def reserve(self, port):
        return f"{self.address}:{port}"


class Bridge:
    """Hosts around a bridge, which is in this process's own namespace, the hub."""

    subnet = "198.51.100.0/24"

    def __init__(self):
        self.hub = Host(os.getpid(), "198.51.100.1")
        self.hub.run("ip link add name switch type bridge")
        self.hub.bring_up("switch")
        self.keepers = []

    def add_host(self):
        # A keeper says when its namespace exists, and holds it until this process ends.
        keeper = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        keeper.stdout.readline()
        self.keepers.append(keeper)
        number = 1 + len(self.keepers)
        host = Host(keeper.pid, f"198.51.100.{number}")
        self.hub.run(f"ip link add name port{number} type veth peer name uplink netns {keeper.pid}")
        self.hub.run(f"ip link set port{number} master switch up")
        host.bring_up("uplink")
        return host


class Cut:
    """Drops the packets between a host and others, or only those to and from one TCP port of the others."""

    def __init__(self, name, host, others, port=None):
        self.table, self.host, self.others = f"inet {name}", host, others
        to_port, from_port = (f"tcp dport {port}", f"tcp sport {port}") if port else ("", "")
        for other in others:
            self.drop(other, f"ip saddr {host.address} {to_port}")
            self.drop(host, f"ip saddr {other.address} {from_port}")

    def drop(self, receiver, match):
        # On arrival, since a sender's own filter would give it an error.
        chain = f"chain input {{ type filter hook input priority 0; {match} counter drop; }}"
        receiver.run("nft --file -", f"table {self.table} {{ {chain}; }}\n")

    def dropped(self):
        """How many of the host's packets each of the others has not got."""
        return [self.dropped_at(other) for other in self.others]

    def dropped_at(self, receiver):
        objects = json.loads(receiver.run(f"nft --json list table {self.table}"))["nftables"]
        (rule,) = [item["rule"] for item in objects if "rule" in item]
        return sum(part["counter"]["packets"] for part in rule["expr"] if "counter" in part)

    def heal(self):
        for host in (self.host, *self.others):
            host.run(f"nft delete table {self.table}")


if __name__ == "__main__":
    try:
        bridge = Bridge()
        Cut("trial", bridge.add_host(), [bridge.hub], port=1).heal()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
