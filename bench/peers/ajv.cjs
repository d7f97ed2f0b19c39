// Ajv as a contender. peers.py describes the folder and the lines that go in and out.
const fs = require("node:fs");
const readline = require("node:readline");

process.chdir(process.argv[2]);
const read = (file) => fs.readFileSync(file, "utf8");
const documents = (file) => read(file).trimEnd().split("\n").map((line) => JSON.parse(line));

function compile(unicodeRegExp) {
  const schema = JSON.parse(read("schema.json"));
  const builds = { "draft-04": "ajv-draft-04", "2019-09": "ajv/dist/2019", "2020-12": "ajv/dist/2020" };
  const Ajv = require(builds[Object.keys(builds).find((draft) => schema.$schema.includes(draft))] ?? "ajv");
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    validateFormats: false,
    messages: false,
    loopEnum: Infinity,
    loopRequired: Infinity,
    unicodeRegExp,
  });
  for (const [uri, ref] of Object.entries(JSON.parse(read("refs.json")))) ajv.addSchema(ref, uri);
  return ajv.compile(schema);
}

// Published schemas have escapes that are errors in a Unicode pattern.
function compileAsItCan() {
  try {
    return compile(true);
  } catch {
    return compile(false);
  }
}

const validate = compileAsItCan();
const timed = documents("timed.jsonl");

// The damaged cases get a validator of their own, so that V8 tunes the timed one for the timed documents alone.
const judge = compileAsItCan();
console.log(JSON.stringify(documents("cases.jsonl").map((document) => judge(document))));

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const loops = Number(line);
  let valid = 0;
  for (const document of timed) for (let n = 0; n < loops; n++) if (validate(document)) valid++;
  console.log(String(valid));
});
