"""Random schemas of several resources that refer to each other, and documents that may suit them."""

from dataclasses import dataclass, field
from functools import partial

from keywords import Place, subschema
from values import any_value

DRAFTS = {
    4: ("04", "http://json-schema.org/draft-04/schema#"),
    6: ("06", "http://json-schema.org/draft-06/schema#"),
    7: ("07", "http://json-schema.org/draft-07/schema#"),
    2019: ("2019-09", "https://json-schema.org/draft/2019-09/schema"),
    2020: ("2020-12", "https://json-schema.org/draft/2020-12/schema"),
}
BASE = "https://schemas.example/"
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


@dataclass
class Definition:
    resource: int
    name: str  # empty for the resource's root
    body: dict = field(default_factory=dict)


class Case:
    """
    A reference that stays on the same value leads only to a later definition, so none goes round a circle.
    In 2020-12 each resource ends with a definition "slot", which refers to nothing and is a dynamic anchor.
    """

    def __init__(self, random):
        self.random = random
        self.draft = random.choice((4, 6, 7, 2019, 2019, 2020, 2020, 2020))
        self.formats = random.random() < 0.3
        self.defs = "$defs" if self.draft >= 2019 else "definitions"
        self.id = "$id" if self.draft > 4 else "id"
        self.definitions = [
            Definition(resource, name)
            for resource in range(random.choice((1, 1, 2, 3)))
            for name in ["", "d1", "d2"][: random.randint(1, 3)]
        ]
        self.targets = {}  # by the text of a reference, for making documents
        focus = random.choice(("object", "object", "array", None))
        for index, definition in enumerate(self.definitions):
            depth = random.randint(1, 3) if index == 0 else random.randint(0, 1)
            body = subschema(Place(random, self.draft, depth, partial(self.reference, index)), focus)
            # Before 2019-09, $ref hides the identifier and the definitions beside it.
            is_whole = isinstance(body, dict) and (self.draft >= 2019 or "$ref" not in body)
            definition.body |= body if is_whole else {"allOf": [body]}
        self.schema, self.refs = self.assemble()

    def reference(self, index, at):
        here, random = self.definitions[index], self.random
        if self.draft == 2020 and at.chance(0.3):
            return {"$dynamicRef": "#node" if at.is_inside and at.chance(0.6) else "#slot"}
        if self.draft == 2019 and at.is_inside and at.chance(0.4):
            return {"$recursiveRef": "#"}
        if not (allowed := self.definitions[0 if at.is_inside else index + 1 :]):
            return {}
        target = random.choice(allowed)
        resource = random.choice(("", BASE)) + f"r{target.resource}"
        fragment = target.name and random.choice((f"/{self.defs}/", "")) + target.name
        text = f"{'' if target.resource == here.resource and at.chance(0.8) else resource}#{fragment}"
        self.targets[text] = target.body
        return {"$ref": text}

    def anchor(self, keyword, name):
        return {keyword if self.random.random() < 0.75 else "$anchor": name}

    def assemble(self):
        roots, refs = [], {}
        for definition in self.definitions:
            body, name = definition.body, definition.name
            if name:
                body |= {"$anchor": name} if self.draft >= 2019 else {self.id: f"#{name}"}
                roots[-1][self.defs][name] = body
                continue
            roots.append(body)
            body |= {self.id: f"{BASE}r{definition.resource}", self.defs: {}}
            if self.draft == 2019:
                body["$recursiveAnchor"] = self.random.random() < 0.7
            if self.draft == 2020:
                slot = subschema(Place(self.random, self.draft, 0, lambda at: {}))
                body |= self.anchor("$dynamicAnchor", "node")
                body[self.defs]["slot"] = self.anchor("$dynamicAnchor", "slot")
                body[self.defs]["slot"] |= slot if isinstance(slot, dict) else {"allOf": [slot]}
        for number, root in enumerate(roots):
            is_embedded = number > 0 and self.random.random() < 0.5
            if is_embedded:
                roots[0][self.defs][f"r{number}"] = root
            elif number > 0:
                refs[root[self.id]] = root
            if not is_embedded and (number > 0 or self.random.random() < 0.5):
                root["$schema"] = DRAFTS[self.draft][1]
        self.targets |= {"#node": roots[0], "#": roots[0]}
        return roots[0], refs

    def applying(self, schema, depth=4):
        """The schema, and some of those that apply to the same value."""
        if not isinstance(schema, dict) or depth == 0:
            return []
        others = schema.get("allOf", []) + [self.targets.get(schema.get(name)) for name in REFERENCES]
        others += [self.random.choice(schema[name]) for name in ("anyOf", "oneOf") if name in schema]
        others += [schema.get(name) for name in self.random.choice((("if", "then"), ("else",)))]
        return [schema] + [part for other in others for part in self.applying(other, depth - 1)]

    def document(self, schema, depth=4):
        """A guess at a valid document."""
        random, parts = self.random, self.applying(schema)

        def given(keyword):
            return [part[keyword] for part in parts if keyword in part]

        if fixed := given("const") + [random.choice(values) for values in given("enum")]:
            return random.choice(fixed)
        kinds = [kind if isinstance(kind, str) else random.choice(kind) for kind in given("type")]
        kinds = kinds or ["object"] * len(given("properties")) + ["array"] * len(
            given("items") + given("contains")
        )
        kind = random.choice(kinds) if kinds else None
        if kind == "object" and depth > 0:
            known = {}
            for name, child in (pair for properties in given("properties") for pair in properties.items()):
                known.setdefault(name, []).append(child)
            names = [name for name in known if random.random() < 0.6] + sum(given("required"), [])
            return {name: self.document({"allOf": known.get(name, [])}, depth - 1) for name in names}
        if kind == "array" and depth > 0:
            items = given("prefixItems") + given("items") + given("contains")
            first = next((item for item in items if isinstance(item, list)), [])
            rest = [item for item in items if not isinstance(item, list)] or [{}]
            chosen = (first + random.choices(rest, k=4))[: random.randint(0, len(first) + 3)]
            return [self.document(item, depth - 1) for item in chosen]
        return any_value(random, min(depth, 2), kind)
