import json

from ckpt_test import value
from cli_case import CliCase

API = """\
openapi: 3.0.3
components:
  schemas:
    Order:
      required: [id]
      properties:
        id: {$ref: '../common/types.yaml#/Id'}
        day: {enum: [2026-02-01, no]}
        total: {type: number, multipleOf: 0.01, nullable: true}
"""
FILES = {
    "api/shop.yaml": API,
    "common/types.yaml": "Id: {$ref: 'id.json'}\n",
    "common/id.json": '\ufeff{"type": "integer", "minimum": 1}',
}
ROOT = "--root=#/components/schemas/Order"


class Kinds(CliCase):
    def faults(self, files, *options):
        self.save(files)
        found = self.results("validate", *options, *files, exits=1)
        return [(fault["file"], fault["line"], fault["path"], fault["code"]) for fault in found]

    def test_a_kind_from_several_files(self):
        self.save(FILES)
        self.command("kind", "public.purchase", "api/shop.yaml", ROOT)
        valid = "SELECT ckpt.is_valid('public.purchase', %s)"
        self.assertTrue(value(self.db, valid, '{"id": 1, "day": "no", "total": null}'))
        self.assertFalse(value(self.db, valid, '{"id": 0}'))

        self.db.execute("""CREATE TABLE bought AS SELECT '{"id": 1}'::purchase""")
        self.save({"common/id.json": '{"minimum": 2}'})
        self.assertIn(
            "bought", self.command("kind", "public.purchase", "api/shop.yaml", "--alter", exits=1).stderr
        )
        self.command("kind", "public.purchase", "api/shop.yaml", "--alter", "--no-validate")
        self.assertEqual(
            self.faults({"a.json": '{"id": 1}'}, "--kind=public.purchase"), [("a.json", 1, "$.id", "minimum")]
        )

    def test_each_fault_has_its_line(self):
        self.save(FILES)
        files = {
            "a.jsonl": '{"id": 1}\n\n{"id": 0}\n{"id\n{}\n',
            "a.yaml": "id: 1\nday: 2026-02-01\ntotal: 0.07\n---\nid: 1\ntotal: 0.001\n---\n",
            "a.json": json.dumps({"day": "no", "id": "x"}, indent="\t"),
            "twice.yml": "id: 1\nid: 2\n",
        }
        self.assertEqual(
            self.faults(files, "--schema=api/shop.yaml", ROOT),
            [
                ("a.jsonl", 3, "$.id", "minimum"),
                ("a.jsonl", 4, None, "json"),
                ("a.jsonl", 5, "$.id", "required"),
                ("a.yaml", 6, "$.total", "multipleOf"),
                ("a.json", 3, "$.id", "type"),
                ("twice.yml", 2, None, "file"),
            ],
        )
        self.save({"good.json": '[{"id": 1}, {"id": 2}]'})
        done = self.command("validate", "--schema=api/shop.yaml", ROOT, "--each", "good.json")
        self.assertEqual(done.stdout, "Found 0 faults in 2 documents.\n")

    def test_files_beside_a_schema_with_an_id(self):
        main = {"$id": "https://example.com/s/main.json", "items": {"$ref": "item.json"}}
        self.save({"main.json": json.dumps(main), "item.json": '{"type": "array", "$ref": "main.json"}'})
        self.assertEqual(
            self.faults({"a.json": "[[1]]"}, "--schema=main.json"), [("a.json", 1, "$[0][0]", "type")]
        )

    def test_a_schema_that_checks_nothing_is_refused(self):
        self.save({"s.yaml": "requried: [id]\n", "a.json": "{}"})
        self.assertIn("required", self.command("validate", "--schema=s.yaml", "a.json", exits=2).stderr)
