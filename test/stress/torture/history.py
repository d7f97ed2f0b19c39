"""What the clients did and were told, in one file that all of them append to.

A request is recorded before it is sent and its answer after it arrived, so the order of the lines is an order
in real time, with no clock. A line is: event, process, stream, token, first row, last row.

  ask      about to take a stream over        try      about to commit rows
  owner    the takeover was acknowledged      ack      the commit was acknowledged
  unused   its token was rolled back          done     a retry was told that the rows are there
  read     the position that an owner read    fenced   refused with KP001
  dropped  no answer, on purpose              undone   refused for a passing reason, or rolled back
  lost     no answer                          !XXXXX   a SQLSTATE that must not occur
  ?NAME    a client saw this anomaly          outlived refused with KP009

A request to the journal is a line "send". Its answer is "made" or "SQLSTATE:CALL", and has the number of
that line as its first row. A careless worker's refusal is "SQLSTATE:MISTAKE".

The faults, and each action that the administrator has completed, are recorded too.
Between "unsafe" and "safe", commits may be lost. "recovered" follows a "crash" once the server's
processes are gone. At "restored", the old server is gone and no client has reached the new one.
"""

import os
from collections import Counter

# A power of two, so that no line spans two pages and SIGKILL cannot cut one short.
LINE_BYTES = 64


class History:
    def __init__(self, path):
        self.path = path
        self.file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        self.process = os.getpid()
        self.counted_bytes = 0
        self.counts = Counter()

    def record(self, event, stream=0, token=0, first=0, last=0):
        line = f"{event} {self.process} {stream} {token} {first} {last}"
        os.write(self.file, line.ljust(LINE_BYTES - 1).encode() + b"\n")

    def length(self):
        return os.fstat(self.file).st_size // LINE_BYTES

    def last_line(self):
        """The number of the line that this process last recorded."""
        return os.lseek(self.file, 0, os.SEEK_CUR) // LINE_BYTES

    def outside_token(self):
        """Like an etcd revision, it rises whatever the server loses."""
        return 2**63 + self.last_line()

    def tally(self):
        """How often each event has occurred so far."""
        with open(self.path, "rb") as file:
            file.seek(self.counted_bytes)
            new = file.read()
        starts = range(0, len(new) - LINE_BYTES + 1, LINE_BYTES)
        self.counts.update(new[start : new.index(b" ", start)].decode() for start in starts)
        self.counted_bytes += len(starts) * LINE_BYTES
        return self.counts

    def events(self):
        with open(self.path) as file:
            for line in file:
                event, *numbers = line.split()
                yield event, *map(int, numbers)
