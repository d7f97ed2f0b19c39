"""Cuts a primary off from its standbys and from etcd. Its workers still reach it, on its Unix socket."""

import signal
from itertools import islice

from cancelled_commit import cancel_a_commit, shows_cancelled_commit
from cluster import ETCD_PORT
from network import Cut
from workload import send

WAITING_SINCE = """
    SELECT count(*) FROM pg_stat_activity
    WHERE application_name = 'worker' AND wait_event = 'SyncRep' AND query_start > '{}'"""
REQUESTS = ("try", "ask", "send")
# Not "done": a retry may rightly hear of a commit from before the cut. The checker looks for those rows.
ACKNOWLEDGEMENTS = ("ack", "owner", "made")


def fate_of_requests(history, lines):
    """How many requests those lines of the history hold, and the lines that acknowledge any of them."""
    requests, acknowledgements, last_request = 0, [], {}
    for line, (event, process, *_) in islice(enumerate(history.events(), 1), history.length()):
        if event in REQUESTS:
            last_request[process] = line
            requests += line in lines
        elif event in ACKNOWLEDGEMENTS and last_request[process] in lines:
            acknowledgements.append(line)
    return requests, acknowledgements


def rejoin(cluster, workload, old, cuts):
    # When a server is slow to stop, Patroni 3.0.2 demotes it twice at once, and then loses track of it.
    old.kill_patroni()
    for cut in cuts:
        cut.heal()
    old.start()
    workload.run_until(cluster.healthy_primary, f"{old.name} to rejoin")
    if shows_cancelled_commit(old):
        raise AssertionError(f"{old.name} has rejoined with a commit that the others do not have")


def partition_primary(cluster, workload, old):
    history = workload.history
    # The workers stand still while the rules load, or commits from before the cut could hold every key.
    crew = workload.set_crew_aside()
    send(crew, signal.SIGSTOP)
    from_standbys = Cut("standbys", old.host, [node.host for node in cluster.nodes if node is not old])
    first_line, cut_at = history.length() + 1, old.value("SELECT now()")
    workload.recall(crew)

    # Without etcd, Patroni stops the server in seconds. So that link is cut once the workers have committed.
    waiting = WAITING_SINCE.format(cut_at)
    workload.run_until(lambda: old.value(waiting), f"a worker to commit on {old.name} after the cut")
    cancel_a_commit(old)
    hung = old.value(waiting)
    from_etcd = Cut("etcd", old.host, [cluster.network.hub], ETCD_PORT)
    old.up = False

    new = workload.run_until(cluster.find_primary, "a promotion")
    # A client connects before it records a request, and so far every connection has led to the old primary.
    sent_to_old = range(first_line, history.length() + 1)
    workload.run_until(cluster.route_to_primary, "the new primary")
    workload.run_for(ack=200, owner=6, made=20)
    workload.run_until(lambda: old.value("SELECT pg_is_in_recovery()"), f"{old.name} to be demoted")
    if shows_cancelled_commit(new) or not shows_cancelled_commit(old):
        raise AssertionError(f"the cancelled commit should be on {old.name}, and not on {new.name}")

    to_standbys, (to_etcd,) = from_standbys.dropped(), from_etcd.dropped()
    if not all([*to_standbys, to_etcd]):
        raise AssertionError(f"a link lost no packet: {to_standbys} to the standbys, {to_etcd} to etcd")
    rejoin(cluster, workload, old, (from_standbys, from_etcd))

    requests, acknowledgements = fate_of_requests(history, sent_to_old)
    if acknowledgements:
        raise AssertionError(
            f"{old.name} acknowledged commits while cut off: history lines {acknowledgements}"
        )
    return (
        f"{old.name} cut off, {new.name} promoted; of {requests} requests to {old.name} after the cut,"
        f" at least {hung} hung in their commit and none was acknowledged;"
        f" {sum(to_standbys)} packets to the standbys and {to_etcd} to etcd dropped; {old.name} rejoined"
    )
