#!/usr/bin/python3
"""The workload on a Patroni cluster that keeps losing its primary. Run it by "make failover"."""

import argparse
import sys
import time
from itertools import cycle, islice

import ckpt_test
from audit import audit
from cases import BASIC_CASES, missing
from checker import Checker
from cluster import Cluster
from lost_commits import lose_commits_and_recover
from network import Bridge, Loopback, enter_own_namespaces
from partition import partition_primary
from server import unhurried
from summary import summarize
from workload import Workload, create_schema, dismiss, settle

# Workers rest between commits, or they would starve Patroni and etcd on a small machine.
REST_SECONDS = 0.02

WAITING_FOR_A_STANDBY = """
    SELECT count(*) FROM pg_stat_activity WHERE application_name = 'worker' AND wait_event = 'SyncRep'"""


def kill_primary(cluster, workload, old):
    old.kill()
    new = workload.run_until(cluster.route_to_primary, "a promotion")
    old.start()
    return f"{old.name} killed, {new.name} promoted"


def freeze_primary(cluster, workload, old):
    """The old primary wakes after the promotion, and serves its workers until its Patroni wakes too."""
    old_crew = workload.set_crew_aside()
    workload.run_for(ack=20)
    old.freeze()
    new = workload.run_until(cluster.route_to_primary, "a promotion")
    workload.hire_crew()
    workload.run_for(ack=100, owner=6)

    old.resume_server()
    workload.run_until(lambda: old.value(WAITING_FOR_A_STANDBY), "an old worker to commit on the old primary")
    workload.run_for(ack=200)
    waiting = old.value(WAITING_FOR_A_STANDBY)

    # Demotion cuts the old workers off. They find the new primary, and retry there with their old tokens.
    old.resume_patroni()
    workload.run_until(cluster.healthy_primary, f"{old.name} to rejoin")
    workload.run_for(ack=100)
    dismiss(old_crew)
    return f"{old.name} frozen, {new.name} promoted; on waking, {waiting} commits hung unacknowledged"


def check(cluster, workload, with_journal):
    dismiss(workload.set_crew_aside())
    primary = workload.run_until(cluster.healthy_primary, "a healthy cluster")
    with ckpt_test.connect(unhurried(primary.address)) as connection:
        settle(connection)
        checker = Checker(connection, workload.history)
        if with_journal:
            audit(connection, workload.history, checker)
    return checker


def check_synchronous_run(cluster, workload):
    while True:
        workload.run_for(ack=200)
        checker = check(cluster, workload, with_journal=True)
        unseen = missing(BASIC_CASES, checker, workload.history)
        if checker.anomalies or not unseen:
            summarize(workload, checker)
            return not checker.anomalies
        workload.say(f"going on for: {'; '.join(unseen)}")
        workload.hire_crew()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--primaries", type=int, required=True, help="how many to lose in synchronous mode")
    parser.add_argument("--minutes", type=float, default=10, help="fail if they are not lost by then")
    parser.add_argument("--require-partitions", action="store_true", help="fail rather than skip them")
    arguments = parser.parse_args()

    faults = list(islice(cycle((kill_primary, freeze_primary, partition_primary)), arguments.primaries))
    if obstacle := enter_own_namespaces():
        problem = f"this machine allows no network namespaces with nftables ({obstacle})"
        if arguments.require_partitions:
            sys.exit(f"This run needs network partitions, but {problem}.")
        print(f"Skipping the network partitions: {problem}.", flush=True)
        faults = [fault for fault in faults if fault is not partition_primary]

    cluster = Cluster(Loopback() if obstacle else Bridge())
    workload = Workload(cluster.address, arguments.seed, arguments.minutes + 15, REST_SECONDS)
    workload.run_until(cluster.healthy_primary, "the cluster to form")
    create_schema(cluster.address, "ckpt")
    workload.say(f"seed {arguments.seed}, three nodes in strict synchronous mode")

    workload.hire_crew()
    while faults and time.monotonic() < workload.started + 60 * arguments.minutes:
        workload.run_for(ack=workload.random.randint(100, 500), owner=6)
        primary = workload.run_until(cluster.healthy_primary, "a healthy cluster")
        workload.history.record("failover")
        workload.say(faults.pop(0)(cluster, workload, primary))
    if not check_synchronous_run(cluster, workload) or faults:
        return False

    workload.say("now with asynchronous replicas")
    lose_commits_and_recover(cluster, workload)
    # The streams were resumed without the journal.
    checker = check(cluster, workload, with_journal=False)
    summarize(workload, checker)
    return not checker.anomalies and checker.excused["lost_commit"] and checker.excused["lost_takeover"]


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
