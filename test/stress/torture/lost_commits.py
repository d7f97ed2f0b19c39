"""Fails over to a replica that is behind, shows the damage, and repairs it with the manual's statements."""

import re
import signal
import subprocess
from pathlib import Path

import ckpt_test
from server import children_titled, send_to_all, unhurried
from streams import STREAMS
from worker import finish_prepared
from workload import send

MANUAL = Path("docs/reference/guarantees.md")
# A key whose very first lease is lost, so that the promoted replica has never heard of it.
LATE_KEY = "late"


def recovery_steps():
    section = re.search(r"^### Recovery steps\n(.*?)^#", MANUAL.read_text(), re.M | re.S).group(1)
    return "".join(re.findall(r"```sql\n(.*?)```", section, re.S))


def passes(connection, key, token):
    with connection.transaction(force_rollback=True):
        state = ckpt_test.state_of(connection, "SELECT ckpt.fence_check(%s, %s)", key, token)
    if state not in ("00000", "KP001"):
        raise AssertionError(f"fence_check raised {state}")
    return state == "00000"


def lose_commits(cluster, workload):
    """Returns the dead primary, and every key and token that an owner was ever told."""
    # The operator has gone, and may have left a stream paused.
    primary = workload.run_until(cluster.healthy_primary, "a healthy cluster")
    for stream in STREAMS:
        primary.value(f"""SELECT make_call('{{"call": "key_resume", "key": "{stream.key}"}}')""")
    workload.history.record("unsafe")
    cluster.set_synchronous(False)
    workload.hire_crew(pipelines=False)
    workload.run_for(ack=300, owner=6)
    old = workload.run_until(lambda: cluster.healthy_primary(synchronous=False), "asynchronous replication")
    send_to_all(children_titled(old.postmaster_pid(), "walsender"), signal.SIGSTOP)
    workload.run_for(ack=500, owner=30)
    late_token = old.value(f"SELECT ckpt.lease_acquire('{LATE_KEY}', 'worker', '1 hour')")

    cluster.shut_door()
    old.kill()
    owners = [
        (stream, token) for event, _, stream, token, _, _ in workload.history.events() if event == "owner"
    ]
    return old, [(STREAMS[stream].key, token) for stream, token in owners] + [(LATE_KEY, late_token)]


def list_keys(connection, history):
    history.record("election")
    connection.execute("CREATE TABLE pipeline_keys (key text PRIMARY KEY, outside_token numeric)")
    keys = [(stream.key, None if stream.leased else history.outside_token()) for stream in STREAMS]
    connection.cursor().executemany("INSERT INTO pipeline_keys VALUES (%s, %s)", keys + [(LATE_KEY, None)])


def lose_commits_and_recover(cluster, workload):
    old, tokens = lose_commits(cluster, workload)
    # Stopped, not killed: they will come back with their old tokens, which is the harder case.
    stopped_crew = workload.set_crew_aside()
    send(stopped_crew, signal.SIGSTOP)
    new = workload.run_until(cluster.find_primary, "a promotion")
    old.start()

    newest = {key: token for key, token in sorted(tokens)}
    with ckpt_test.connect(unhurried(new.address)) as connection:
        finish_prepared(connection)
        revived = sum(passes(connection, key, token) for key, token in tokens if token < newest[key])
        workload.say(
            f"{old.name} killed, {new.name} promoted; {revived} tokens that had been fenced pass again"
        )
        if not revived:
            raise AssertionError("the failover did no damage, so the recovery would prove nothing")

        list_keys(connection, workload.history)
        psql = ["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=on", unhurried(new.address)]
        subprocess.run(psql, input=recovery_steps(), text=True, check=True, stdout=subprocess.DEVNULL)
        survivors = sum(passes(connection, key, token) for key, token in tokens)
        workload.say(f"after the steps of {MANUAL}, {survivors} of {len(tokens):,} earlier tokens pass")
        if survivors:
            raise AssertionError("the recovery steps left an old token valid")

    workload.history.record("safe")
    cluster.set_synchronous(True)
    workload.run_until(cluster.route_to_primary, "the primary")
    workload.recall(stopped_crew)
    workload.run_for(ack=1000, owner=30)
