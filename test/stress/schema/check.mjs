// Checks ckpt.json_schema with Ajv, on the conformance documents and the server that PGHOST names.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const SINGLE_FIELD_CODES = new Set(
  `wrong_type missing_field unknown_field out_of_range bad_value bad_identifier zero schema_version bad_sha256
   negative_offset bad_uri bad_voters destructive_rollback unverified no_stores bad_deployment_id empty entry_count
   unsupported_version`.split(/\s+/),
);

// To JSON Schema 1.0 is an integer, and to JavaScript the numbers just outside 64 bits equal those just inside.
const INDISTINGUISHABLE_NUMBER = /[:,[]\s*(-?\d+\.0+|18446744073709551616|-?922337203685477580[89])\s*[,}\]]/;

// uniqueItems would make JavaScript refuse two distinct voters above 2^53, so the schema leaves repeats to ckpt.
const repeatsVoter = ({ voterIds }) => Array.isArray(voterIds) && new Set(voterIds).size < voterIds.length;

const isExpressible = (line, doc, want) =>
  want.some(({ code }) => SINGLE_FIELD_CODES.has(code)) && !INDISTINGUISHABLE_NUMBER.test(line) && !repeatsVoter(doc);

const query = "SELECT jsonb_object_agg(kind, ckpt.json_schema(kind)) FROM ckpt.kinds";
const schemas = JSON.parse(execFileSync("psql", ["-XAtc", query], { encoding: "utf8" }));
const ajv = new Ajv({ strict: true, allowUnionTypes: true });
const validators = new Map(Object.entries(schemas).map(([kind, schema]) => [kind, ajv.compile(schema)]));

const counts = { accepted: 0, refused: 0, inexpressible: 0, failed: 0 };
const untested = new Set(validators.keys());

for (const line of readFileSync("test/vectors/cases/validate.jsonl", "utf8").trimEnd().split("\n")) {
  const { name, kind, doc, want } = JSON.parse(line);
  if (!want || doc === undefined) continue;

  const validate = validators.get(kind);
  const accepted = validate(doc);
  if (accepted === (want.length === 0)) {
    counts[accepted ? "accepted" : "refused"]++;
    if (accepted) untested.delete(kind);
  } else if (accepted && !isExpressible(line, doc, want)) {
    counts.inexpressible++;
  } else {
    counts.failed++;
    console.log(`${name}: ${accepted ? "accepted" : ajv.errorsText(validate.errors)}`);
  }
}

for (const kind of untested) {
  counts.failed++;
  console.log(`${kind}: no valid document was accepted`);
}
console.log(
  `Ajv accepted ${counts.accepted} valid documents and refused ${counts.refused} invalid ones; ` +
    `${counts.inexpressible} have faults that only ckpt can see.`,
);
console.log(`${counts.accepted + counts.refused} passed, ${counts.failed} failed`);
process.exitCode = counts.failed ? 1 : 0;
