"""Other JSON Schema validators as contenders. peers/install puts them into $CKPT_PEERS.

Each works in a folder with schema.json, refs.json, cases.jsonl and timed.jsonl. The programs for Ajv and
jsonschema-rs first print their verdicts on the cases, as a JSON array. Then, for each number that they read,
they validate every timed document that many times in a row, as Blaze's own benchmark does, and print how many
calls said "valid".
"""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import inputs
from harness import Bench, WrongAnswer, cpu_clock_of, expect
from schema_sets import SchemaSet

SOURCES = Path(__file__).parent / "peers"


def installed(name: str) -> Path:
    return Path(os.environ["CKPT_PEERS"]) / name


def versions() -> str:
    packages = json.loads((SOURCES / "package.json").read_text())["dependencies"]
    crate = re.findall(r'jsonschema = { version = "=(.*?)"', (SOURCES / "Cargo.toml").read_text())[0]
    node = subprocess.getoutput("node --version").removeprefix("v")
    return (
        f"Blaze is that of `@sourcemeta/jsonschema` {packages['@sourcemeta/jsonschema']}, "
        f"Ajv is {packages['ajv']} on Node.js {node}, and jsonschema-rs is {crate}."
    )


def without_idle_ids(given: SchemaSet) -> list[inputs.Document]:
    """The schema and its refs, less two kinds of id that change no verdict and that some peers stop at:
    one that was met before, and in the drafts up to 07 one beside $ref."""
    keyword = "id" if "draft-04" in given.schema["$schema"] else "$id"
    ref_stands_alone = "draft-0" in given.schema["$schema"]
    seen = set()

    def tidy(value: inputs.Document) -> inputs.Document:
        if isinstance(name := value.get(keyword), str) and "://" in name:
            if name in seen or ref_stands_alone and "$ref" in value:
                del value[keyword]
            seen.add(name)
        return value

    return list(json.loads(inputs.to_json([given.schema, given.refs]), object_hook=tidy))


class Driven:
    """A program that stays alive between its turns."""

    def __init__(
        self, bench: Bench, command: Sequence[str | Path], count: int, warm_up_seconds: float = 0
    ) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"NODE_PATH": str(installed("node_modules"))},
        )
        bench.cleanup.enter_context(self.process)
        self.clock = cpu_clock_of(self.process.pid) if bench.cpu_clock else time.CLOCK_MONOTONIC
        self.count = count
        self.verdicts: list[bool] = self.answer()
        # V8 compiles hot code in several steps.
        warm = time.monotonic() + bench.size(1, 0) * warm_up_seconds
        while time.monotonic() < warm:
            self.seconds(20, 0)

    def answer(self) -> Any:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise WrongAnswer(f"{self.process.args!r} ended without an answer")
        return json.loads(line)

    def seconds(self, loops: int, _round: int) -> float:
        start = time.clock_gettime(self.clock)
        print(loops, file=self.process.stdin, flush=True)
        valid = self.answer()
        elapsed = time.clock_gettime(self.clock) - start
        expect(valid, self.count * loops, f"valid documents for {self.process.args!r}")
        return elapsed / (self.count * loops)


class Blaze:
    """Sourcemeta's command line, which times each document itself, by the wall clock."""

    def __init__(self, folder: Path, refs: inputs.Document, count: int) -> None:
        self.folder = folder
        self.count = count
        files = {uri: f"./ref-{number}.json" for number, uri in enumerate(refs)}
        for uri, file in files.items():
            (folder / file).write_text(inputs.to_json(refs[uri]))
        (folder / "jsonschema.json").write_text(inputs.to_json({"resolve": files}))
        (folder / "twice.jsonl").write_text((folder / "timed.jsonl").read_text() * 2)
        self.verdicts = [valid for valid, _ in self.run("cases.jsonl", 1)]

    def run(self, file: str, loops: int) -> list[tuple[bool, float]]:
        program = installed("node_modules/.bin/jsonschema")
        options = f"validate schema.json {file} --fast --continue --benchmark --loop {loops}"
        done = subprocess.run([program, *options.split()], cwd=self.folder, capture_output=True, text=True)
        lines = re.findall(r"\[(\d+)\]: (PASS|FAIL) (\S+) \+- \S+ us", done.stdout)
        expect(
            len(lines),
            (self.folder / file).read_text().count("\n"),
            f"verdicts of Blaze ({done.stderr.strip()})",
        )
        lines.sort(key=lambda line: int(line[0]))
        return [(verdict == "PASS", float(microseconds) / 1e6) for _, verdict, microseconds in lines]

    def seconds(self, loops: int, _round: int) -> float:
        """A new process starts cold, so it goes through the documents twice, and the better time counts."""
        verdicts, times = zip(*self.run("twice.jsonl", loops))
        expect(verdicts, (True,) * 2 * self.count, "Blaze's verdicts")
        return float(sum(map(min, times[: self.count], times[self.count :]))) / self.count


def start(bench: Bench, given: SchemaSet, cases: list[str], timed: list[str]) -> dict[str, Blaze | Driven]:
    folder = Path(bench.cleanup.enter_context(tempfile.TemporaryDirectory()))
    schema, refs = without_idle_ids(given)
    (folder / "schema.json").write_text(inputs.to_json(schema))
    (folder / "refs.json").write_text(inputs.to_json(refs))
    for name, lines in ("cases", cases), ("timed", timed):
        (folder / f"{name}.jsonl").write_text("\n".join(lines) + "\n")
    peers: dict[str, Blaze | Driven] = {
        "Blaze": Blaze(folder, refs, len(timed)),
        "Ajv": Driven(bench, ["node", SOURCES / "ajv.cjs", folder], len(timed), 1.5),
    }
    if installed("jsonschema-rs").exists():
        peers["jsonschema-rs"] = Driven(bench, [installed("jsonschema-rs"), folder], len(timed))
    return peers
