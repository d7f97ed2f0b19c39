#!/usr/bin/python3
"""A Singer tap that counts on from its state by $STEP, and with no $STEP a target that echoes each state.

While the file $GATE exists, the tap waits after it has read its state.
"""

import json
import os
import pathlib
import sys
import time

if sys.argv[0].endswith("target"):
    for line in sys.stdin:
        print(json.dumps(json.loads(line)["value"]), flush=True)
    sys.exit()

state = (
    json.loads(pathlib.Path(sys.argv[sys.argv.index("--state") + 1]).read_text())
    if "--state" in sys.argv
    else {}
)
start = state.get("bookmarks", {}).get("orders", {}).get("id", 0)
print(f"the tap starts at {start}", file=sys.stderr, flush=True)
while pathlib.Path(os.environ.get("GATE", "/nonexistent")).exists():
    time.sleep(0.02)
for _ in range(3):
    print(
        json.dumps(
            {"type": "STATE", "value": {"bookmarks": {"orders": {"id": start + int(os.environ["STEP"])}}}}
        )
    )
