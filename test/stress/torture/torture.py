#!/usr/bin/python3
"""The workload on one server that keeps crashing, directly or through PgBouncer. Run it by "make torture"."""

import argparse
import signal
import sys
import time

import ckpt_test
from administrator import ACTIONS, has_builtin_repack, install_repack
from audit import audit
from cases import ALL_CASES, missing
from checker import Checker
from restores import lose_commits
from sabotage import undetected_sabotage
from server import DOOR_ADDRESS, Pooler, Server, open_door, unhurried
from summary import summarize
from workload import Workload, create_schema, dismiss, settle

STALL_SECONDS = 120


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--commits", type=int, required=True)
    parser.add_argument("--takeovers", type=int, required=True)
    parser.add_argument("--crashes", type=int, required=True)
    parser.add_argument(
        "--minutes", type=float, default=15, help="fail if the counts are not reached by then"
    )
    parser.add_argument(
        "--losses", type=int, default=0, help="first, this often: two restores of one backup, and a promotion"
    )
    parser.add_argument("--pooled", action="store_true", help="connect through PgBouncer")
    parser.add_argument("--loader", choices=("ckpt", "bare"), default="ckpt")
    parser.add_argument("--streams-only", action="store_true", help="without the pipelines and the operator")
    parser.add_argument(
        "--administer",
        nargs="+",
        default=[],
        choices=["all", *ACTIONS],
        metavar="ACTION",
        help="an administrator does these, or all, and the run goes on until each has succeeded",
    )
    parser.add_argument("--expect", nargs="+", default=[], help="a control: pass only on these anomalies")
    parser.add_argument("--sabotage", action="store_true", help="afterwards, show that every check can fail")
    return parser.parse_args()


def torment(workload, server, pooler, arguments, actions):
    """Injects faults until the counts are reached or the time is over. Returns the counts that fell short."""
    history, random = workload.history, workload.random
    so_far = history.tally()
    goals = {
        # A later round adds to the first.
        "ack": max(arguments.commits, so_far["ack"] + min(arguments.commits // 2, 5000)),
        "owner": arguments.takeovers,
        "crash": arguments.crashes,
    }
    goals |= {action: so_far[action] + 1 for action in actions}
    if pooler:
        goals["bounce"] = 1
    commits, moved_at, reported_at = 0, time.monotonic(), time.monotonic()

    def unmet():
        return [
            f"fewer than {goal:,} of {event}"
            for event, goal in goals.items()
            if history.tally()[event] < goal
        ]

    while unmet() and time.monotonic() < workload.started + 60 * arguments.minutes:
        workload.tick()
        counts, now = history.tally(), time.monotonic()
        if counts["ack"] > commits:
            commits, moved_at = counts["ack"], now
        elif now > moved_at + STALL_SECONDS:
            raise TimeoutError(f"nothing has committed for {STALL_SECONDS} s")
        if now > reported_at + 60:
            reported_at = now
            workload.say(f"{commits:,} commits, {counts['owner']:,} takeovers, {counts['crash']} crashes")

        # The crashes are spread over the whole run, whichever count is reached last.
        progress = min(commits / arguments.commits, counts["owner"] / arguments.takeovers, 1)
        crashes_due = min(int(progress * (arguments.crashes + 1)), arguments.crashes)
        calm = counts["calm_begins"] > counts["calm_ends"]
        wanted = counts["crash_wanted"] > counts["crash_granted"]
        if wanted or not calm and counts["crash"] - counts["crash_granted"] < crashes_due:
            history.record("crash")
            if wanted:
                history.record("crash_granted")
            server.crash(random)
            history.record("recovered")
            if random.random() < 0.1:
                time.sleep(random.uniform(0, 0.1))
                server.kill(everything=True)
            workload.run_for(ack=20)
        elif not calm and random.random() < 0.05 and server.signal_a_backend(random, signal.SIGTERM):
            history.record("terminate")
        elif pooler and random.random() < 0.01:
            history.record("bounce")
            pooler.crash()
    return unmet()


def run_round(workload, server, pooler, arguments, actions):
    """Returns the checker's verdict on the run so far, and the counts that fell short in the time."""
    workload.hire_crew(pipelines=not arguments.streams_only)
    with workload.administered(server.address, actions):
        unmet = torment(workload, server, pooler, arguments, actions)
    dismiss(workload.set_crew_aside())
    if pooler:
        # This closes its connections to the server, with whatever the dead clients left in them.
        pooler.crash()
    with ckpt_test.connect_when_ready(unhurried(server.address)) as connection:
        settle(connection)
        checker = Checker(connection, workload.history)
        if not arguments.streams_only:
            audit(connection, workload.history, checker)
    return checker, unmet


def control_is_rejected(workload, server, pooler, arguments):
    """It is up to the scheduler when an anomaly occurs, so the run goes on until each has or time is over."""
    while True:
        checker, out_of_time = run_round(workload, server, pooler, arguments, arguments.administer)
        missed = set(arguments.expect) - set(checker.anomalies)
        if out_of_time or not missed:
            break
    summarize(workload, checker)
    print(f"  the checker MISSED {sorted(missed)}" if missed else "  the control is rejected, as it must be")
    return not missed


def failures_of_run(workload, server, pooler, arguments):
    cases = ALL_CASES + ["backends that served several streams"] * bool(pooler)
    actions = arguments.administer
    while True:
        checker, unmet = run_round(workload, server, pooler, arguments, actions)
        unseen = missing(cases, checker, workload.history)
        if unmet or checker.anomalies or not unseen:
            break
        workload.say(f"going on for: {'; '.join(unseen)}")
        actions = []
    summarize(workload, checker)
    if arguments.losses:
        unseen += [f"a {loss}" for loss in ("lost_commit", "lost_takeover") if not checker.excused[loss]]
    return [*checker.anomalies, *unmet, *(f"never saw {case}" for case in unseen)]


def possible_actions(server, arguments):
    actions = list(ACTIONS) if "all" in arguments.administer else arguments.administer
    if not has_builtin_repack(server.address):
        actions = [action for action in actions if not action.startswith("builtin_repack")]
    repacks = [action for action in actions if action.startswith("repack")]
    if not repacks or install_repack(server.address):
        return actions
    if arguments.expect:
        sys.exit("This control needs pg_repack, which only the distribution's PostgreSQL has.")
    print(f"  SKIPPED, as this PostgreSQL has no pg_repack: {', '.join(repacks)}")
    return [action for action in actions if action not in repacks]


def main():
    arguments = parse_arguments()
    server = Server()
    open_door(server.port)
    create_schema(server.address, arguments.loader)
    arguments.administer = possible_actions(server, arguments)
    pooler = Pooler() if arguments.pooled else None
    address = pooler.address if pooler else DOOR_ADDRESS
    workload = Workload(address, arguments.seed, arguments.minutes + 5, careless=arguments.loader == "ckpt")
    workload.say(f"seed {arguments.seed}, {arguments.loader} loader{', through PgBouncer' if pooler else ''}")

    if arguments.losses:
        server = lose_commits(workload, server, arguments.losses)
    if arguments.expect:
        return control_is_rejected(workload, server, pooler, arguments)

    failures = failures_of_run(workload, server, pooler, arguments)
    if arguments.sabotage and not failures:
        with ckpt_test.connect_when_ready(unhurried(server.address)) as connection:
            failures = undetected_sabotage(connection, workload.history)
    if failures:
        print(f"  FAILED: {', '.join(failures)}")
    return not failures


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
