"""Has Patroni fail over to a replica that is behind. The workers live on, with the tokens that they had."""

import signal

from restores import do_work_to_lose, prepare_to_reopen
from server import children_titled, send_to_all, shut_door
from streams import STREAMS


def resume_streams(primary):
    """The operator has gone, and may have left some paused."""
    for stream in STREAMS:
        primary.value(f"""SELECT make_call('{{"call": "key_resume", "key": "{stream.key}"}}')""")
    primary.value(
        "SELECT count(make_call(jsonb_build_object('call', 'prefix_resume', 'prefix', prefix)))"
        " FROM ckpt.pauses"
    )


def lose_commits_and_recover(cluster, workload):
    history = workload.history
    resume_streams(workload.run_until(cluster.healthy_primary, "a healthy cluster"))
    history.record("unsafe")
    cluster.set_synchronous(False)
    workload.hire_crew(pipelines=False)
    workload.run_for(ack=300, owner=6)
    old = workload.run_until(lambda: cluster.healthy_primary(synchronous=False), "asynchronous replication")
    send_to_all(children_titled(old.postmaster_pid(), "walsender"), signal.SIGSTOP)
    late_lease = do_work_to_lose(workload, old.address)

    shut_door()
    old.kill()
    new = workload.run_until(cluster.find_primary, "a promotion")
    old.start()
    workload.say(f"{old.name} killed, {new.name} promoted")
    prepare_to_reopen(new.address, history, late_lease)

    history.record("safe")
    cluster.set_synchronous(True)
    workload.run_until(cluster.route_to_primary, "the primary")
    workload.run_for(ack=1000, owner=30)
