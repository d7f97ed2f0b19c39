"""Crashing the sandbox's PostgreSQL, and starting another beside it."""

import contextlib
import os
import pathlib
import subprocess
import tempfile


def crash_and_restart(folder=None):
    """The folder is a server's PGHOST. By default it is the sandbox's."""
    folder = folder or os.environ["CKPT_SANDBOX"]
    restart = ["pg_ctl", "restart", "-s", "-m", "immediate", "-D", f"{folder}/data"]
    subprocess.run([*restart, "-l", f"{folder}/server.log"], check=True)


@contextlib.contextmanager
def other_server(**settings):
    """Yields the connection string of a new cluster, on a private socket."""
    with tempfile.TemporaryDirectory() as folder:
        data = pathlib.Path(folder, "data")
        initdb = ["initdb", "-D", data, "-U", "postgres", "-A", "trust", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL)
        settings = {"listen_addresses": "", "port": 5432, "fsync": "off"} | settings
        settings["unix_socket_directories"] = folder
        with open(data / "postgresql.conf", "a") as file:
            file.writelines(f"{name} = '{setting}'\n" for name, setting in settings.items())
        subprocess.run(["pg_ctl", "start", "-s", "-D", data, "-l", f"{folder}/server.log"], check=True)
        try:
            yield f"host={folder} port={settings['port']} user=postgres"
        finally:
            subprocess.run(["pg_ctl", "stop", "-s", "-m", "immediate", "-D", data], check=True)
