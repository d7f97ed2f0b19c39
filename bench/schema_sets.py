"""A schema with its documents: generated in one of the styles, or read from a folder."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from random import Random

import inputs
from harness import Bench, Database, expect
from schema_styles import STYLES

DEFAULT_DRAFT = "https://json-schema.org/draft/2020-12/schema"
KIND = "public.manifest"
IS_VALID = f"ckpt.is_valid('{KIND}', doc)"


@dataclass(frozen=True)
class SchemaSet:
    name: str
    family: str
    schema: inputs.Document
    refs: inputs.Document
    valid: list[str]
    damaged: list[str]

    def create_kind(self, database: Database) -> None:
        """Without formats, as the other validators run."""
        database.run(
            "CALL ckpt.kind_create(%s, %s, %s, formats => false)",
            KIND,
            *map(inputs.to_json, (self.schema, self.refs)),
        )

    def filling(self, size: int) -> list[str]:
        """Valid documents of about that many bytes in all. Where there are too few, all are repeated."""
        total = sum(map(len, self.valid))
        if total > size and self.family == "generated":
            return self.valid[: max(len(self.valid) * size // total, 1)]
        return self.valid * max(size // total, 1)


def generated(style: str, bench: Bench) -> SchemaSet:
    return generate(style, bench.size(3000, 20))


@cache
def generate(style: str, count: int) -> SchemaSet:
    schema, make = STYLES[style]()
    random = Random(0)
    documents = [make(random) for _ in range(count)]
    smallest = sorted(documents[:20], key=lambda document: len(inputs.to_json(document)))[:2]
    damaged = [inputs.to_json(copy) for document in smallest for copy in inputs.damaged(document)]
    # Blaze stops with an error at an integer that 64 bits cannot hold.
    damaged = [text for text in damaged if str(2**63) not in text and str(2**64) not in text]
    expect(len(damaged) > 100, True, "many damaged documents")
    valid = list(map(inputs.to_json, documents))
    return SchemaSet(style, "generated", {"$schema": DEFAULT_DRAFT} | schema, {}, valid, damaged)


def published(folder: Path, _bench: Bench) -> SchemaSet:
    def text(name: str, otherwise: str) -> str:
        return (folder / name).read_text() if (folder / name).exists() else otherwise

    def lines(name: str) -> list[str]:
        return [line for line in text(name, "").split("\n") if line.strip()]

    # Not every validator takes a missing draft from the schema that refers to it.
    schema = {"$schema": DEFAULT_DRAFT} | json.loads((folder / "schema.json").read_text())
    refs = {
        uri: {"$schema": schema["$schema"]} | ref for uri, ref in json.loads(text("refs.json", "{}")).items()
    }
    expect(bool(lines("valid.jsonl")), True, f"whether {folder.name}/valid.jsonl has documents")
    return SchemaSet(folder.name, "published", schema, refs, lines("valid.jsonl"), lines("invalid.jsonl"))


SETS: dict[str, Callable[[Bench], SchemaSet]] = {style: partial(generated, style) for style in STYLES} | {
    f"real-{file.parent.name}": partial(published, file.parent)
    for file in sorted(Path(os.environ["CKPT_IN"]).glob("*/schema.json"))
}
