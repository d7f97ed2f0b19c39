"""A key's events tell exactly what was done to it."""

import json
import re

KEPT_BY_PRUNE = 3
# The run's tokens are long enough to be told from other numbers.
LONG_TOKEN = re.compile(r"\d{16}")


class Events:
    def __init__(self, findings):
        self.findings = findings
        self.all = []

    def check(self, call, owed):
        events = call.get("events", [])
        self.findings.refuse(owed is not None and not events, "missing_event")
        self.findings.refuse(len(events) > (owed is not None), "false_event")
        for event in events:
            self.all.append(event)
            # The ids leave no gap, so this also finds the events of calls that did not look for theirs.
            self.findings.refuse(event["event_id"] != len(self.all), "false_event")
            tells = event["detail"] | (owed or {}) == event["detail"]
            self.findings.refuse(
                not tells or (event["event"], event["role_name"]) != (call["call"], "postgres"), "wrong_event"
            )
            self.findings.refuse(LONG_TOKEN.search(json.dumps(event)), "token_in_event")

    def compare(self, kept):
        self.findings.refuse(any(event not in self.all for event in kept), "false_event")
        self.findings.refuse(any(event not in kept for event in self.all[-KEPT_BY_PRUNE:]), "missing_event")
