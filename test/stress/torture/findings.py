"""What the checks have found: anomalies, and the cases that the run has shown."""

from collections import Counter


class Findings:
    def __init__(self):
        self.anomalies, self.examples = Counter(), {}
        self.cases = Counter()
        self.place = None

    def found(self, anomaly, example):
        self.anomalies[anomaly] += 1
        self.examples.setdefault(anomaly, example)

    def refuse(self, condition, anomaly):
        if condition:
            self.found(anomaly, self.place)

    def saw(self, *cases):
        self.cases.update(cases)

    def report(self):
        for anomaly, count in sorted(self.anomalies.items()):
            print(f"  {anomaly}: {count:,}, first: {self.examples[anomaly]}")
        print(f"  {self.anomalies.total():,} anomalies", flush=True)
