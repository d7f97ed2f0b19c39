"""Whole documents in JSON or YAML, such as schemas and manifests."""

import json
import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from ._files import LARGEST_RECORD, BadFile, opened, suffix_of, too_long
from ._json import to_json

# A step of a jsonpath: .name, ."name" or [index].
_STEP = re.compile(r'\.(\w+)|\.("(?:[^"\\]|\\.)*")|\[(\d+)\]')
_LARGEST_TO_LOCATE = 1 << 20


class _Constructor(SafeConstructor):
    """Keeps a date as it was written, and a number exact."""

    def exact(self, node: Any) -> Decimal:
        try:
            return Decimal(node.value)
        except InvalidOperation:
            raise BadFile(f"JSON has no number {node.value}", node.start_mark.line + 1) from None


_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.exact)
for _tag in "timestamp", "value":
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return yaml


def _size(value: object, known: dict[int, int]) -> int:
    """About that of the JSON, without writing out each alias."""
    if not isinstance(value, dict | list):
        return len(str(value)) + 1
    if id(value) not in known:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = 2 + sum(_size(part, known) for part in parts)
    return known[id(value)]


class Documents:
    """texts has the JSON of each document in a file, by its place there."""

    def __init__(self, path: str, encoding: str | None) -> None:
        with opened(path, encoding) as stream:
            data = stream.read(LARGEST_RECORD + 1)
            if len(data) > LARGEST_RECORD:
                raise too_long(1)
            self.source = data.decode()
        self._nodes: list[Any] | None = None
        try:
            self.texts = self._from_yaml() if suffix_of(path) in (".yaml", ".yml") else self._from_json()
        except RecursionError:
            raise BadFile("the document is nested too deeply") from None
        if not self.texts:
            raise BadFile("the file holds no document")

    def _from_json(self) -> dict[int, str]:
        try:
            json.loads(self.source, parse_int=str)
        except json.JSONDecodeError as error:
            raise BadFile(f"invalid JSON: {error.msg}", error.lineno) from None
        return {0: self.source}

    def _from_yaml(self) -> dict[int, str]:
        try:
            documents = list(_yaml().load_all(self.source))
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or error
            raise BadFile(f"invalid YAML: {problem}", mark and mark.line + 1) from None
        if _size(documents, {}) > LARGEST_RECORD:
            raise too_long(1)
        return {place: to_json(found) for place, found in enumerate(documents) if found is not None}

    def line_of(self, place: int, path: str) -> int | None:
        """Of the value at a jsonpath, or of the nearest one above it. YAML's parser reads most JSON too."""
        if self._nodes is None:
            self._nodes = []
            if len(self.source) <= _LARGEST_TO_LOCATE:
                with suppress(YAMLError, RecursionError):
                    self._nodes = list(_yaml().compose_all(self.source.replace("\t", " ")))
        if place >= len(self._nodes):
            return None
        node = named = self._nodes[place]
        for name, quoted, index in _STEP.findall(path):
            if index and node.id == "sequence" and int(index) < len(node.value):
                node = named = node.value[int(index)]
                continue
            name = json.loads(quoted) if quoted else name
            pairs = [pair for pair in node.value if pair[0].value == name] if node.id == "mapping" else []
            if not pairs:
                break
            named, node = pairs[-1]
        return int(named.start_mark.line) + 1
