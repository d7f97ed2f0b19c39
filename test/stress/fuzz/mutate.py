"""Seeded mutation of bytes and of JSON values, and JSON that keeps numbers as they were written."""

import json
from decimal import Decimal

EDGES = [0, 1, 2, 255, 4096, 9999, 10**4, 10**8, 10**16, 10**19, 10**20, 10**300]
EDGES += [2**bits for bits in (15, 16, 31, 32, 53, 63, 64)]
FRACTIONS = [Decimal(text) for text in ("0.0", "1.0", "1.5", "-1.00", "1e-70")]
CHARACTERS = 'aAfFgzZ019=+/-_.:@{}"\\ \t\r\n\x01\x0b\x7f\x85\xa0é\u2003\u200b\u3000€😀'
NAMES = "fencingToken fencing_token payload head store owner schema data bookmark seq 0 -1 01".split()
FRAGMENTS = [
    *(
        b"\x00",
        b"\x00\x00",
        b"\xff\xff",
        b"\x7f\xff",
        b"\x7f\xff\xff\xff",
        b"\x80\x00\x00\x00",
        b"\x00\x00\x00\x01",
    ),
    *(b"\xc3\xa9", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xf0\x9f\x98\x80", b"\xef\xbb\xbf"),
    *rb'\u0000 \ud800 \ud83d\ude00 \u0065 \n \ " { } [ ] , : - .0 e2 null'.split(),
    *(b'"version":0,', b'"version":1,', b'"seq":1,', b'"head":null,', b'"x":[{}],', b" ", b"[" * 300),
]


def loads(text):
    return json.loads(text, parse_float=Decimal)


def dumps(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(name)}:{dumps(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dumps, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def splice(random, sequence, insertion):
    """Inserts, overwrites, deletes, repeats or truncates at one place of a string or of bytes."""
    start = random.randint(0, len(sequence))
    end = start + random.choice((1, 1, 2, 4, 12, 40))
    head, middle, tail = sequence[:start], sequence[start:end], sequence[end:]
    return random.choice(
        (
            head + insertion + middle + tail,
            head + insertion + (middle + tail).replace(middle[: len(insertion)], middle[:0], 1),
            head + tail,
            head + middle * random.choice((2, 2, 9, 260)) + tail,
            head,
        )
    )


def mutate_bytes(random, data):
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        if data and random.random() < 0.5:
            changed = bytearray(data)
            changed[random.randrange(len(data))] ^= 1 << random.randrange(8)
            data = bytes(changed)
        else:
            data = splice(random, data, random.choice(FRAGMENTS))
    return data


def any_value(random):
    number = random.choice(EDGES) * random.choice((1, 1, -1)) + random.randint(-1, 1)
    return random.choice(
        (number, number, random.choice(FRACTIONS), None, True, False, "", "x", [], {}, [number])
    )


def mutate_list(random, items):
    index = random.randrange(len(items))
    chance = random.random()
    if chance < 0.1:
        del items[index]
    elif chance < 0.2:
        items.insert(random.randint(0, len(items)), items[index])
    elif chance < 0.25:
        random.shuffle(items)
    else:
        items[index] = mutate_once(random, items[index])
    return items


def mutate_object(random, fields):
    # Containers are picked more often, as they hold most of a document.
    names = list(fields)
    (name,) = random.choices(names, [4 if isinstance(fields[n], (dict, list)) else 1 for n in names])
    chance = random.random()
    if chance < 0.03:
        del fields[name]
    elif chance < 0.06:
        fields[mutate_once(random, name, keep_type=True)] = fields.pop(name)
    elif chance < 0.09:
        fields[random.choice(NAMES)] = random.choice((any_value(random), fields[name]))
    else:
        fields[name] = mutate_once(random, fields[name])
    return fields


def mutate_once(random, value, keep_type=False):
    """A changed copy that shares its unchanged parts with the value."""
    if value and isinstance(value, (dict, list)) and random.random() < 0.97:
        return (
            mutate_list(random, value[:]) if isinstance(value, list) else mutate_object(random, dict(value))
        )
    if keep_type or random.random() < 0.75:
        if isinstance(value, bool):
            return not value
        if isinstance(value, int):
            return random.choice(
                (value - 1, value + 1, 0, -value, random.choice(EDGES) - random.randint(0, 1))
            )
        if isinstance(value, str):
            return splice(random, value, random.choice(CHARACTERS))
    return any_value(random)


def mutate_json(random, value):
    for _ in range(random.choice((1, 1, 1, 2, 3, 8))):
        value = mutate_once(random, value)
    return value
