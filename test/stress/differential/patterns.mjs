// usage: node patterns.mjs SEED COUNT
// Prints random patterns with texts, and what this Node's RegExp makes of them, as a line of JSON each.
let state = Number(process.argv[2]) * 2654435761;

function below(bound) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * bound);
}

const pick = (choices) => choices[below(choices.length)];
const some = (most, make) => Array.from({ length: below(most + 1) }, make);
const words = (strings) => strings.raw[0].trim().split(/\s+/);

const CHARACTERS = [..."aaaabbbc01_-. A/\n\r\t\v\u0085\u00a0\u2028\ufeff\u180eéΩ٣🐉"];
const LITERALS = words`a a a b b c 0 1 _ A é Ω 🐉 \. \/ \n \v \t \cJ \x61 \u00e9 \u{1F409} \uD83D\uDC09 \uD83D`;
const SETS = words`\d \D \w \W \s \S \p{L} \P{L} \p{Lu} \p{Nd} \p{Script=Greek} \P{sc=Latin} \p{Alpha} \p{ASCII}
  \p{gc=Cased_Letter} \p{Any} \P{Assigned} \p{White_Space} \p{scx=Grek}`;
const RANGES = words`a-c 0-9 A-Z \x00-\x7f \u0080-\uDBFF \uDC00-\u{10FFFF} \- \b . $ ( [ \] \^`;
const COUNTS = words`* * + + ? ? {2} {0} {1,} {2,} {0,2} {1,3} {0,70000}`;
const DAMAGE = words`( ) [ ] { } * + ? | \ - ^ (? (?i) (?> (?# (*F) (?P<n> \A \Z \z \h \R \K \Q \G \8 \k \k<x> \c
  \u \u{110000} \x4 \p \p{Greek} \p{letter} \01 \0 {2,1} {,2} [:alpha:] \& \- \_ (?<1> (?<n1>`;

function characterClass() {
  const members = some(3, () => pick(pick([LITERALS, SETS, RANGES])));
  return `[${pick(["", "", "^"])}${members.join("")}]`;
}

function single() {
  return pick([() => pick(LITERALS), () => pick("ab"), () => pick(SETS), () => ".", characterClass])();
}

const counted = (atom) => atom + (below(2) ? "" : pick(COUNTS) + pick(["", "", "?"]));

function term(depth, groups) {
  const choice = below(depth > 0 ? 20 : 13);
  const inner = () => alternatives(depth - 1, groups);
  if (choice < 10) return counted(single());
  if (choice < 11) return pick(words`^ $ \b \B`);
  if (choice < 13) {
    if (!groups.referable || groups.count === 0) return single();
    return counted(`\\${1 + below(groups.count)}`) + "(?:)";
  }
  if (choice < 16) return counted(`(${pick(["", `?<n${++groups.count}>`])}${inner()})`);
  if (choice < 18) return counted(`(?:${inner()})`);
  if (choice < 19) return `(?${pick("=!")}${inner()})`;
  return `(?<${pick("=!")}${some(2, single).join("")}${pick(["", "", "|ab"])})`;
}

function alternatives(depth, groups) {
  const branch = () => some(3, () => term(depth, groups)).join("");
  return below(4) ? branch() : `${branch()}|${branch()}`;
}

function pattern() {
  const groups = { count: 0, referable: below(2) };
  const body = some(3, () => term(below(4), groups)).join("") + term(0, groups);
  const characters = [...(pick(["", "^", "^"]) + body + pick(["", "$", "$"]))];
  if (below(6) === 0) characters.splice(below(characters.length + 1), below(2), pick(DAMAGE));
  return characters.join("");
}

function compile(source, flags) {
  try {
    return new RegExp(source, flags);
  } catch {
    return null;
  }
}

// V8 also tries a match between the halves of a surrogate pair, which ECMA-262 does not. So each start is given.
function matches(sticky, text) {
  let start = 0;
  return [...text, ""].some((character) => {
    sticky.lastIndex = start;
    start += character.length;
    return sticky.test(text);
  });
}

for (let left = Number(process.argv[3]); left > 0; left--) {
  const source = pattern();
  const strict = compile(source, "uy");
  // Without Unicode mode, a pattern means the same only where it does not speak of Unicode.
  const speaksOfUnicode = /\\[pPu]|🐉/u.test(source);
  const lenient = !speaksOfUnicode && compile(source, "y");
  const alphabet = strict ? CHARACTERS : CHARACTERS.slice(0, -1);
  const texts = Array.from({ length: 24 }, (_, i) => some(1 + (i % 6), () => pick(i % 4 ? alphabet : "ab")).join(""));
  const regexp = strict || lenient;
  console.log(
    JSON.stringify({
      pattern: source,
      is_strict: Boolean(strict),
      speaks_of_unicode: speaksOfUnicode,
      texts,
      verdicts: regexp ? texts.map((text) => matches(regexp, text)) : null,
    }),
  );
}
