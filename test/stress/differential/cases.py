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


def defs_keyword(draft):
    return "$defs" if draft >= 2019 else "definitions"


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
        self.is_behind_costly = random.random() < 0.05
        self.drafts = [self.draft] + [random.choice([*DRAFTS, *[self.draft] * 40]) for _ in range(2)]
        self.has_one_draft = len(set(self.drafts)) == 1
        self.definitions = [
            Definition(resource, name)
            for resource in range(random.choice((1, 1, 2, 3)))
            for name in ["", "d1", "d2"][: random.randint(1, 3)]
        ]
        self.targets = {}  # by the text of a reference, for making documents
        focus = random.choice(("object", "object", "array", None))
        for index, definition in enumerate(self.definitions):
            depth = random.randint(1, 3) if index == 0 else random.randint(0, 1)
            draft = self.drafts[definition.resource]
            body = subschema(
                Place(random, draft, depth, partial(self.reference, index), self.has_one_draft), focus
            )
            # Before 2019-09, $ref hides the identifier and the definitions beside it.
            is_whole = isinstance(body, dict) and (draft >= 2019 or "$ref" not in body)
            definition.body |= body if is_whole else {"allOf": [body]}
        self.schema, self.refs = self.assemble()

    def reference(self, index, at):
        here, random = self.definitions[index], self.random
        if at.draft == 2020 and at.chance(0.3):
            return {"$dynamicRef": "#node" if at.is_inside and at.chance(0.6) else "#slot"}
        if at.draft == 2019 and at.is_inside and at.chance(0.4):
            return {"$recursiveRef": "#"}
        if not (allowed := self.definitions[0 if at.is_inside else index + 1 :]):
            return {}
        target = random.choice(allowed)
        resource = random.choice(("", BASE)) + f"r{target.resource}"
        fragment = (
            target.name
            and random.choice((f"/{defs_keyword(self.drafts[target.resource])}/", "")) + target.name
        )
        text = f"{'' if target.resource == here.resource and at.chance(0.8) else resource}#{fragment}"
        self.targets[text] = target.body
        return {"$ref": text}

    def anchor(self, name):
        return {"$dynamicAnchor" if self.random.random() < 0.75 else "$anchor": name}

    def add_dynamic_anchors(self, root, draft):
        if draft == 2019:
            root["$recursiveAnchor"] = self.random.random() < 0.7
        if draft == 2020:
            slot = subschema(Place(self.random, draft, 0, lambda at: {}, self.has_one_draft))
            root |= self.anchor("node")
            root["$defs"]["slot"] = self.anchor("slot") | (
                slot if isinstance(slot, dict) else {"allOf": [slot]}
            )

    def assemble(self):
        roots, refs = [], {}
        for definition in self.definitions:
            body, name, draft = definition.body, definition.name, self.drafts[definition.resource]
            identifier = "$id" if draft > 4 else "id"
            if name:
                body |= {"$anchor": name} if draft >= 2019 else {identifier: f"#{name}"}
                roots[-1][defs_keyword(draft)][name] = body
                continue
            uri = f"{BASE}r{definition.resource}"
            body |= {identifier: uri, defs_keyword(draft): {}}
            self.add_dynamic_anchors(body, draft)
            if roots and draft == self.draft and self.random.random() < 0.5:
                roots[0][defs_keyword(draft)][f"r{definition.resource}"] = body
            elif roots:
                refs[uri] = body
            if uri in refs or (not roots and self.random.random() < 0.5):
                body["$schema"] = DRAFTS[draft][1]
            roots.append(body)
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
