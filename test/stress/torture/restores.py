"""Loses commits under the running workers, by restoring a base backup or promoting a late standby."""

import shutil
import signal

import ckpt_test
from server import Server, children_titled, open_door, send_to_all, unhurried
from streams import STREAMS
from worker import finish_prepared
from workload import dismiss

TOKENS_TO_PROBE = 100


def work_a_while(workload):
    workload.run_for(ack=100, owner=6)


def do_work_to_lose(workload, address):
    """Returns a key and its token. Its very first lease is lost, so the next server never hears of it."""
    work_a_while(workload)
    key = f"late/{workload.history.length()}"
    with ckpt_test.connect(unhurried(address)) as connection:
        return key, ckpt_test.value(connection, "SELECT ckpt.lease_acquire(%s, 'late', '1 hour')", key)


def probe_leases(connection, history, late_lease):
    """A lease's token is KP009 if it is the latest that the server knows or a later one, and else KP001."""
    owners = [
        (STREAMS[stream], token) for event, _, stream, token, *_ in history.events() if event == "owner"
    ]
    leases = [(stream.key, token) for stream, token in owners if stream.leased]
    fences = dict(connection.execute("SELECT key, abs(fence) FROM ckpt.key_data").fetchall())
    for key, token in [*leases[-TOKENS_TO_PROBE:], late_lease]:
        with connection.transaction(force_rollback=True):
            state = ckpt_test.state_of(connection, "SELECT ckpt.fence_check(%s, %s)", key, token)
        if state != ("KP001" if token < (fences.get(key) or 0) else "KP009"):
            history.record("?lease_outlived_history" if state == "00000" else f"!{state}")


def prepare_to_reopen(address, history, late_lease):
    """Leases get no step. An outside token needs a new election, as only its issuer knows what was lost."""
    history.record("restored")
    with ckpt_test.connect_when_ready(unhurried(address)) as connection:
        finish_prepared(connection)
        probe_leases(connection, history, late_lease)
        for stream in STREAMS:
            if not stream.leased:
                history.record("election")
                elect = "SELECT take_over(%s, %s, NULL, NULL, true, %s)"
                connection.execute(elect, [stream.number, stream.key, history.outside_token()])


def replace_server(workload, old, new, is_last):
    late_lease = do_work_to_lose(workload, old.address)
    old.destroy()
    new.promote()
    prepare_to_reopen(new.address, workload.history, late_lease)
    if is_last:
        workload.history.record("safe")
    open_door(new.port)
    return new


def restore_twice(workload, server):
    """Both restores start from the same sequences, so only the clock keeps their tokens apart."""
    backup = server.back_up()
    for is_last in False, True:
        server = replace_server(workload, server, Server(backup), is_last)
        workload.history.record("restore")
    shutil.rmtree(backup)
    return server


def promote_standby(workload, server):
    backup = server.back_up("--write-recovery-conf")
    standby = Server(backup)
    shutil.rmtree(backup)
    workload.run_until(standby.is_streaming, "the standby to stream")
    work_a_while(workload)
    send_to_all(children_titled(server.postmaster.pid, "walsender"), signal.SIGSTOP)
    workload.history.record("promotion")
    return replace_server(workload, server, standby, is_last=True)


def lose_commits(workload, server, rounds):
    """Returns the server that is left. The same workers run throughout, and keep their tokens."""
    workload.hire_crew(pipelines=False)
    work_a_while(workload)
    for fault in [restore_twice, promote_standby] * rounds:
        workload.history.record("unsafe")
        server = fault(workload, server)
        work_a_while(workload)
    dismiss(workload.set_crew_aside())
    workload.say(f"{2 * rounds} restores and {rounds} promotions have lost commits")
    return server
