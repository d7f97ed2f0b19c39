"""Random subschemas. Each maker returns a few keywords that belong together."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any

from values import DIVISORS, MANY_NAMES, NUMBERS, STRINGS, TYPES, any_name, any_value, some, some_names

PATTERNS = ["^a", "b$", "^[a-c]+$", "^x-", ".*", "^.$", "\\d", "^(a|kind)$", "_.{4}_", "^[^a]*$"]
FORMATS = ["ipv4", "ipv4", "no-such-format"]


@dataclass(frozen=True)
class Place:
    """Where a subschema stands."""

    random: Random
    draft: int
    depth: int
    reference: Any  # makes a reference that is safe from a place
    has_one_draft: bool  # no specification says what an older draft's keywords evaluate
    is_inside: bool = False  # whether it applies to a part of the value that its definition applies to

    def chance(self, share):
        return self.random.random() < share

    def beside(self, focus=None):
        return subschema(replace(self, depth=self.depth - 1), focus)

    def inside(self):
        return subschema(replace(self, depth=self.depth - 1, is_inside=True))

    def inside_or_boolean(self):
        return self.chance(0.2) if self.chance(0.6) else self.inside()

    def pick(self, share, **makers):
        return {keyword: make() for keyword, make in makers.items() if self.chance(share)}

    def count(self):
        return self.random.randint(0, 3)


def distinct(values):
    return [value for n, value in enumerate(values) if value not in values[:n]]


def constant(at, value):
    return {"const": value} if at.draft > 4 and at.chance(0.7) else {"enum": [value]}


def types(at, focus):
    return {"type": at.random.choice(TYPES) if at.chance(0.6) else some(at.random, TYPES, 1, 4)}


def choices(at, focus):
    if at.chance(0.4):
        return constant(at, any_value(at.random, 1))
    if at.chance(0.3):
        return {"enum": some(at.random, STRINGS + MANY_NAMES[:10], 1, 25)}
    return {"enum": distinct([any_value(at.random, 1) for _ in range(at.random.randint(1, 10))])}


def numbers(at, focus):
    schema = at.pick(0.3, multipleOf=lambda: at.random.choice(DIVISORS))
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if at.chance(0.5):
            schema[bound] = at.random.choice(NUMBERS)
        if at.chance(0.3) and (at.draft > 4 or bound in schema):
            schema[exclusive] = at.random.choice(NUMBERS if at.draft > 4 else (True, False))
    return schema


def strings(at, focus):
    return at.pick(
        0.35,
        minLength=at.count,
        maxLength=at.count,
        pattern=lambda: at.random.choice(PATTERNS),
        format=lambda: at.random.choice(FORMATS + ["date", "json-pointer"] * (at.draft >= 7)),
    )


def arrays(at, focus):
    schema = at.pick(
        0.2, minItems=at.count, maxItems=lambda: at.count() + 1, uniqueItems=lambda: at.chance(0.8)
    )
    prefix, rest = ("prefixItems", "items") if at.draft == 2020 else ("items", "additionalItems")
    if at.chance(0.4):
        schema[prefix] = [at.inside() for _ in range(at.random.randint(1, 3))]
        schema |= at.pick(0.4, **{rest: at.inside_or_boolean})
    elif at.chance(0.5):
        schema[rest if at.chance(0.1) else "items"] = at.inside()
    if at.draft > 4 and at.chance(0.3):
        schema |= {"contains": at.inside()} | at.pick(0.3, minContains=at.count, maxContains=at.count)
    return schema


def dependencies(at):
    def needed():
        return some_names(at.random, 1, 2)

    if at.draft >= 2019:
        keyword, make = at.random.choice(
            (("dependentRequired", needed), ("dependentSchemas", lambda: at.beside("object")))
        )
        return {keyword: {name: make() for name in some_names(at.random, 1, 2)}}
    names = some_names(at.random, 1, 3)
    return {"dependencies": {name: needed() if at.chance(0.5) else at.beside("object") for name in names}}


def objects(at, focus):
    properties = {name: at.inside() for name in some_names(at.random, 0, 4)}
    if at.chance(0.03):
        properties |= {name: types(at, None) for name in some(at.random, MANY_NAMES, 30, 70)}
    schema = {"properties": properties} if properties else {}
    if properties and at.chance(0.25):
        schema["required"] = list(properties)
    elif at.chance(0.3):
        schema["required"] = some_names(at.random, 1, 2)
    schema |= at.pick(0.3, additionalProperties=at.inside_or_boolean)
    schema |= at.pick(
        0.2, patternProperties=lambda: {p: at.inside() for p in some(at.random, PATTERNS, 1, 2)}
    )
    schema |= at.pick(0.08, minProperties=at.count, maxProperties=lambda: at.count() + 1)
    if at.draft > 4 and at.chance(0.1):
        schema["propertyNames"] = strings(at, None) if at.chance(0.6) else at.inside()
    return schema | (dependencies(at) if at.chance(0.15) else {})


def combination(at, focus):
    keyword = at.random.choice(("allOf", "allOf", "anyOf", "oneOf"))
    return {keyword: [at.beside(focus) for _ in range(at.random.randint(1, 4))]}


def negation(at, focus):
    return {"not": at.beside(focus)}


def condition(at, focus):
    test = tagged(at, "kind") if at.chance(0.3) else at.beside(focus)
    return {"if": test} | at.pick(0.7, **{"then": lambda: at.beside(focus), "else": lambda: at.beside(focus)})


def tagged(at, name):
    """An object that a property's value tells from others, though not always."""
    tags = some(at.random, ["a", "b", "c", "ab", 1, None], 1, 2)
    tag = {"properties": {name: constant(at, tags[0]) if at.chance(0.8) else {"enum": tags}}}
    tag |= at.pick(0.6, required=lambda: [name], type=lambda: "object")
    if at.chance(0.3):
        return {"allOf": [tag, at.beside("object")]}
    rest = objects(at, None) if at.depth > 0 and at.chance(0.7) else {}
    return rest | tag | {"properties": rest.get("properties", {}) | tag["properties"]}


def tagged_union(at, focus):
    name = any_name(at.random)
    branches = [tagged(at, name) if at.chance(0.9) else at.beside() for _ in range(at.random.randint(2, 5))]
    return {at.random.choice(("anyOf", "oneOf")): branches}


def tagged_cases(at, focus):
    name = any_name(at.random)
    cases = [
        {"if": tagged(replace(at, depth=0), name), "then": at.beside(focus)}
        for _ in range(2 + 2 * at.count())
    ]
    return {"allOf": [case | at.pick(0.1, **{"else": at.beside}) for case in cases]}


def reference(at, focus):
    return at.reference(at)


LEAVES = [types, types, types, choices, numbers, strings, reference, reference]
BY_TYPE = {"object": objects, "array": arrays, "string": strings, "number": numbers}
LOGIC = [combination, combination, combination, negation, condition, reference, reference]


def subschema(at, focus=None):
    """Keeps mostly to one type of value, as real schemas do, so that its parts bear on each other."""
    if at.chance(0.06):
        return at.chance(0.7) if at.draft > 4 else {}
    if at.depth < 0 or (focus is None and at.chance(0.3)):
        return at.random.choice(LEAVES)(at, None)
    if focus is None or at.chance(0.1):
        focus = at.random.choice(("object", "object", "object", "array", "array", "string", "number"))
    schema = BY_TYPE[focus](at, focus) if at.chance(0.75) else {}
    if at.chance(0.4):
        schema["type"] = "integer" if focus == "number" and at.chance(0.5) else focus
    for _ in range(at.random.choice((0, 0, 1, 1, 2)) if at.depth > 0 else at.chance(0.2)):
        schema |= at.random.choice(LOGIC + [tagged_union, tagged_union, tagged_cases] * (focus == "object"))(
            at, focus
        )
    if at.chance(0.07):
        schema |= at.random.choice(LEAVES)(at, focus)
    keyword = {"object": "unevaluatedProperties", "array": "unevaluatedItems"}.get(focus)
    if keyword and at.has_one_draft and at.chance(0.3 if at.draft >= 2019 else 0.02):
        schema[keyword] = at.inside_or_boolean()
    return schema
