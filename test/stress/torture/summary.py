"""Prints the counts of a run."""

import textwrap

from administrator import ACTIONS
from careless import MISTAKES
from cases import OPERATORS_CALLS, PRUNED, STALLED_HOLDER, WORKERS_CALLS

FIGURES = {
    "ack": "commits of streams",
    "owner": "takeovers of streams",
    "fenced": "stale writes of streams refused",
    "made": "commits of pipelines and the operator",
    "crash": "server crashes",
    "restore": "restores from a base backup",
    "promotion": "promotions of a standby that was behind",
    "outlived": "writes of streams refused because their lease was from before a recovery",
    "file": "files loaded",
    "failover": "primaries lost",
    "terminate": "backends terminated",
    "bounce": "poolers killed",
    "pause": "clients frozen",
    "kill": "clients killed",
    "dropped": "replies dropped",
    "done": "commits in doubt settled by a retry",
    "dropped_trigger": "triggers of an interrupted pg_repack dropped",
    "dropped_invalid": "invalid indexes dropped",
}


def print_counts(title, counts):
    if listed := [f"{name.replace(' ', '_')}={count}" for name, count in counts.items() if count]:
        text = f"{title}: {', '.join(listed)}"
        print(textwrap.fill(text, 110, initial_indent="  ", subsequent_indent="    "))


def summarize(workload, checker):
    counts = workload.history.tally()
    workload.say("checked")
    for event, name in FIGURES.items():
        if counts[event]:
            print(f"  {counts[event]:,} {name}")
    if ended := checker.cases[STALLED_HOLDER]:
        print(f"  {ended:,} stalled holders ended by a takeover")
    states = sorted({event[:5] for event in counts if ":" in event})
    refusals = {state: sum(counts[event] for event in counts if event[:6] == f"{state}:") for state in states}
    print_counts("calls of workers", {call: checker.cases[call] for call in WORKERS_CALLS})
    print_counts("calls of the operator", {call: checker.cases[call] for call in OPERATORS_CALLS})
    print_counts("their refusals", refusals)
    print_counts(
        "mistakes that a guard refused", {mistake: counts[f"KP010:{mistake}"] for mistake in MISTAKES}
    )
    print_counts("acknowledged, and lost on purpose", checker.excused)
    print_counts("pruned", {things: checker.cases[f"pruned {things}"] for things in PRUNED})
    print_counts("actions of the administrator", {action: counts[action] for action in ACTIONS})
    checker.report()
