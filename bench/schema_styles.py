"""Seeded JSON Schemas in the styles that people write, each with a maker of valid documents."""

from collections.abc import Callable
from random import Random
from typing import Any

from inputs import Document, to_json

Maker = Callable[[Random], Document]
Style = Callable[[], tuple[Document, Maker]]

WORDS = """access batch buffer cache client commit disk epoch event flush group index
           key layer limit log merge metric node offset page queue range region
           replica retry shard sink source state table task worker""".split()
TEXT = {"type": "string"}
NAME = {"type": "string", "minLength": 1, "maxLength": 200}
COUNT = {"type": "integer", "minimum": 0}
NUMBER = {"type": "number"}
FLAG = {"type": "boolean"}


def names(random: Random, count: int, separator: str = "_") -> list[str]:
    pairs = random.sample(range(len(WORDS) ** 2), count)
    return [WORDS[pair // len(WORDS)] + separator + WORDS[pair % len(WORDS)] for pair in pairs]


def name(random: Random) -> str:
    return f"{names(random, 1, '-')[0]}-{random.randrange(1000)}"


def closed(**properties: object) -> Document:
    return open_record(**properties) | {"additionalProperties": False}


def open_record(**properties: object) -> Document:
    return {"type": "object", "properties": properties, "required": list(properties)}


def array(items: object, **keywords: object) -> Document:
    return {"type": "array", "items": items, **keywords}


def ref(definition: str) -> Document:
    return {"$ref": f"#/$defs/{definition}"}


def pattern(expression: str) -> Document:
    return {"type": "string", "pattern": expression}


Field = tuple[Document, Callable[[Random], Any]]
FIELDS: list[Field] = [
    (NAME, name),
    (TEXT, name),
    (FLAG, lambda random: random.random() < 0.5),
    (COUNT, lambda random: random.randrange(10 ** random.randrange(1, 13))),
    ({"type": "integer", "minimum": 1, "maximum": 65535}, lambda random: random.randrange(1, 65536)),
    ({"type": "number", "minimum": 0, "maximum": 1}, lambda random: round(random.random(), 3)),
    ({"type": ["string", "null"]}, lambda random: random.choice([None, name(random)])),
    ({"enum": ["off", "auto", "always"]}, lambda random: random.choice(["off", "auto", "always"])),
    (array(TEXT), lambda random: names(random, random.randrange(4))),
]


def fields(random: Random, count: int) -> dict[str, Field]:
    return {field: random.choice(FIELDS) for field in names(random, count)}


def schemas_of(chosen: dict[str, Field]) -> Document:
    return {field: schema for field, (schema, _) in chosen.items()}


def values_of(chosen: dict[str, Field], random: Random, share: float = 1) -> Document:
    return {field: make(random) for field, (_, make) in chosen.items() if random.random() < share}


def records() -> tuple[Document, Maker]:
    """A training checkpoint: every field is required, and no other is allowed."""
    shard = closed(file=NAME, rank=COUNT, bytes=COUNT, dtype={"enum": ["f32", "f16", "bf16"]}, sealed=FLAG)
    schema = closed(
        version={"const": 2},
        run=NAME,
        step=COUNT,
        optimizer=closed(name=TEXT, rate={"type": "number", "exclusiveMinimum": 0}, warmup=COUNT),
        shards=array(shard, minItems=1),
    )
    return schema, lambda random: {
        "version": 2,
        "run": name(random),
        "step": random.randrange(10**6),
        "optimizer": {"name": "adamw", "rate": random.randrange(1, 999) / 10**4, "warmup": 2000},
        "shards": [
            {
                "file": f"{name(random)}.safetensors",
                "rank": rank,
                "bytes": random.randrange(10**10),
                "dtype": random.choice(["f32", "f16", "bf16"]),
                "sealed": True,
            }
            for rank in range(random.randrange(2, 17))
        ],
    }


def configuration() -> tuple[Document, Maker]:
    """A tool's settings: 480 optional ones in 12 sections, of which a document has a few."""
    seeded = Random(1)
    sections = {section: fields(seeded, 40) for section in seeded.sample(WORDS, 12)}
    schema = {
        "type": "object",
        "properties": {
            section: {"type": "object", "properties": schemas_of(options), "additionalProperties": False}
            for section, options in sections.items()
        },
    }
    return schema, lambda random: {
        section: values_of(sections[section], random, 0.12) for section in random.sample(list(sections), 5)
    }


def unions() -> tuple[Document, Maker]:
    """A log of actions, each one of 16 shapes that a constant tells apart."""
    seeded = Random(2)
    shapes = {action: fields(seeded, seeded.randrange(2, 7)) for action in names(seeded, 16, "-")}
    schema = open_record(table=NAME, actions=array({"oneOf": [ref(action) for action in shapes]})) | {
        "$defs": {
            action: closed(action={"const": action}, **schemas_of(shape)) for action, shape in shapes.items()
        }
    }
    return schema, lambda random: {
        "table": name(random),
        "actions": [
            {"action": action} | values_of(shapes[action], random)
            for action in random.choices(list(shapes), k=random.randrange(3, 16))
        ],
    }


def conditions() -> tuple[Document, Maker]:
    """Steps of a job, whose settings depend on their type by if and then."""
    seeded = Random(3)
    settings = {kind: fields(seeded, 4) for kind in seeded.sample(WORDS, 8)}
    step = open_record(id=NAME, type={"enum": list(settings)}) | {
        "dependentRequired": {"retries": ["timeout"]},
        "not": {"required": ["legacy"]},
        "allOf": [
            {"if": {"properties": {"type": {"const": kind}}}, "then": open_record(**schemas_of(own))}
            for kind, own in settings.items()
        ],
    }
    return open_record(job=NAME, steps=array(step)), lambda random: {
        "job": name(random),
        "steps": [
            {"id": name(random), "type": kind}
            | values_of(settings[kind], random)
            | random.choice([{}, {"retries": 3, "timeout": 60}])
            for kind in random.choices(list(settings), k=random.randrange(2, 10))
        ],
    }


def patterns() -> tuple[Document, Maker]:
    """A lock file: maps whose keys and values must match patterns."""
    package = closed(
        version=pattern(r"^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z.-]+)?$"),
        digest=pattern("^sha256:[a-f0-9]{64}$"),
        source=pattern("^(s3|gs|file)://"),
    )
    schema = closed(
        labels={
            "type": "object",
            "propertyNames": pattern("^[a-z][a-z0-9_.]*$"),
            "additionalProperties": NAME,
        },
        packages={
            "type": "object",
            "patternProperties": {"^[a-z0-9]+(-[a-z0-9]+)*$": package, "^_": True},
            "additionalProperties": False,
        },
    )
    return schema, lambda random: {
        "labels": {label: name(random) for label in names(random, random.randrange(6), ".")},
        "packages": {
            each: {
                "version": f"{random.randrange(9)}.{random.randrange(40)}.{random.randrange(20)}",
                "digest": f"sha256:{random.randbytes(32).hex()}",
                "source": f"s3://packages/{each}.tar",
            }
            for each in names(random, random.randrange(2, 11), "-")
        },
    }


def recursive() -> tuple[Document, Maker]:
    """A table's columns, whose types nest through $ref."""
    primitives = ["boolean", "int", "long", "double", "date", "timestamp", "string", "binary"]
    definitions = {
        "type": {"anyOf": [{"type": "string", "enum": primitives}, ref("struct"), ref("list")]},
        "struct": open_record(
            fields=array(open_record(id=COUNT, name=NAME, nullable=FLAG, type=ref("type")))
        ),
        "list": open_record(element=ref("type")),
    }

    def column_type(random: Random, depth: int) -> object:
        if depth > 4 or random.random() < 0.7:
            return random.choice(primitives)
        return struct(random, depth) if random.random() < 0.6 else {"element": column_type(random, depth + 1)}

    def struct(random: Random, depth: int) -> Document:
        return {
            "fields": [
                {"id": number, "name": column, "nullable": True, "type": column_type(random, depth + 1)}
                for number, column in enumerate(names(random, random.randrange(2, 5 if depth else 12)))
            ]
        }

    return ref("struct") | {"$defs": definitions}, lambda random: struct(random, 0)


def composed() -> tuple[Document, Maker]:
    """Resources that inherit their fields through allOf, and are closed by unevaluatedProperties."""
    every = list(fields(Random(4), 16).items())
    parts = {part: dict(every[n::4]) for n, part in enumerate(("named", "owned", "stored", "tuned"))}
    definitions = {part: open_record(**schemas_of(own)) for part, own in parts.items()}
    definitions["owned"]["allOf"] = [ref("named")]
    del definitions["tuned"]["required"]
    resource = {"allOf": [ref("owned"), ref("stored"), ref("tuned")], "unevaluatedProperties": False}
    return open_record(resources=array(resource)) | {"$defs": definitions}, lambda random: {
        "resources": [
            values_of(parts["named"] | parts["owned"] | parts["stored"], random)
            | values_of(parts["tuned"], random, 0.5)
            for _ in range(random.randrange(1, 7))
        ]
    }


def enums() -> tuple[Document, Maker]:
    """An inventory whose values come from lists of 30 to 700."""
    seeded = Random(5)
    licences, zones, codes = names(seeded, 700, "-"), names(seeded, 400, "/"), seeded.sample(range(999), 30)
    item = open_record(
        licence={"type": "string", "enum": licences},
        code={"enum": codes},
        zones=array({"enum": zones}, uniqueItems=True),
    )
    return open_record(items=array(item)), lambda random: {
        "items": [
            {
                "licence": random.choice(licences),
                "code": random.choice(codes),
                "zones": random.sample(zones, random.randrange(1, 6)),
            }
            for _ in range(random.randrange(2, 13))
        ]
    }


def numbers() -> tuple[Document, Maker]:
    """Arrays of numbers with bounds: offsets, a vector and a line on a map."""
    degrees = [NUMBER | {"minimum": -limit, "maximum": limit} for limit in (180, 90)]
    schema = closed(
        offsets=array(COUNT),
        vector=array(NUMBER | {"minimum": -1, "maximum": 1}, minItems=64, maxItems=64),
        line=array({"type": "array", "prefixItems": degrees, "items": False, "minItems": 2}),
    )
    return schema, lambda random: {
        "offsets": [random.randrange(10**10) for _ in range(random.randrange(8, 33))],
        "vector": [round(random.uniform(-1, 1), 6) for _ in range(64)],
        "line": [
            [round(random.uniform(-limit, limit), 5) for limit in (180, 90)]
            for _ in range(random.randrange(2, 20))
        ],
    }


STYLES: dict[str, Style] = {
    style.__name__: style
    for style in (records, configuration, unions, conditions, patterns, recursive, composed, enums, numbers)
}


def with_sections(schema: Document, size: int, seed: int = 0) -> Document:
    """The schema with optional sections of settings added, until its text has about that many bytes."""
    random = Random(seed)
    sections: Document = {}
    room = size - len(to_json(schema))
    while room > 0:
        section = closed(id=pattern(f"^{name(random)}/[0-9]+$"), **schemas_of(fields(random, 12)))
        sections[f"section_{len(sections)}"] = section
        room -= len(to_json(section)) + len('"section_100":,')
    return schema | {"properties": schema["properties"] | sections}
