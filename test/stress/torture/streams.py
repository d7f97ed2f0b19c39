"""The streams that the workers copy: one for each way to keep a position and each source of tokens."""

import base64
import hashlib
import itertools
import json
from typing import NamedTuple

PIPELINE = {"canonical_version": 1, "sha256": "c" * 64}
DEPLOYMENT = "3a5e7c40-5718-49b1-9212-11b3e0c0622f"


class Stream(NamedTuple):
    number: int
    kind: str
    leased: bool
    key: str

    def value(self, row):
        """As source_value() in schema.sql. Now and then it is long enough to be stored out of line."""
        return hashlib.md5(b"%d:%d" % (self.number, row)).hexdigest() * (100 if row % 499 == 0 else 1)

    def batch(self, token, position, cursor_token, last):
        """The commit batch of the rows after a position: a checkpoint for each."""
        entries = [
            {
                "attempt": {"epoch": row, "checkpoint_id": row},
                "participant_id": 1,
                "payload": base64.b64encode(self.value(row).encode()).decode(),
            }
            for row in range(position + 1, last + 1)
        ]
        namespace = {"pipeline_identity": PIPELINE, "deployment_id": DEPLOYMENT, "sink_id": str(self.number)}
        return json.dumps(
            {
                "namespace": namespace,
                "expected_predecessor": {"checkpoint_id": position, "fencing_token": cursor_token},
                "fencing_token": token,
                "target": entries[-1]["attempt"],
                "entries": entries,
            }
        )


def key_of(number, kind):
    if kind != "batch":
        return f"{kind}-{number}"
    identity = f"\0\1{PIPELINE['sha256']}\0{DEPLOYMENT}\0{number}"
    return "ldb-c3-" + hashlib.sha256(identity.encode()).hexdigest()


def mistyped(stream):
    """With a digit too many, so that the right key is the start of the wrong one."""
    number = stream.number * 10 + 9
    key = key_of(number, stream.kind) if stream.kind == "batch" else f"{stream.key}9"
    return stream._replace(number=number, key=key)


STREAMS = [
    Stream(number, kind, leased, key_of(number, kind))
    for number, (kind, leased) in enumerate(itertools.product(("cursor", "batch", "bookmark"), (True, False)))
]
