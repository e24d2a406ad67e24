// Sentences as files: the corrections as rows of the decisions file, and the memory as `--sentences` writes it.

const SENTENCE_COLUMNS = [
  "left", "right", "left_text", "right_text", "score", "left_sentences", "right_sentences", "status",
];
// The decisions file shows this much of a corrected row, so that a person can recognise it.
const CORRECTION_EXCERPT_CHARACTERS = 60;

// Returns a row of the decisions file for each row that a person has fixed in a pair.
function correctionRowsOf(pair) {
  if (!pair.fixed.length) return [];
  const { idCells, fingerprints } = pair.contents;
  pair.repeatedFingerprints ??= fingerprints.map(repeatedValues);
  const nameOfRun = (row, side) => sentenceRunName(row.sides[side], fingerprints[side], pair.repeatedFingerprints[side]);
  const excerpt = (row, side) => [...pair.textOf(row, side)].slice(0, CORRECTION_EXCERPT_CHARACTERS).join("").trim();
  return pair.fixed.map((row) => ({
    left: idCells[0],
    right: idCells[1],
    decision: row.status === "dropped" ? "drop sentences" : "keep sentences",
    left_sentences: nameOfRun(row, 0),
    right_sentences: nameOfRun(row, 1),
    left_text: sentenceAsCell(excerpt(row, 0)),
    right_text: sentenceAsCell(excerpt(row, 1)),
  }));
}

function repeatedValues(values) {
  const seen = new Set();
  const repeated = new Set();
  for (const value of values) {
    if (seen.has(value)) repeated.add(value);
    seen.add(value);
  }
  return repeated;
}

// Names sentences by their position, their content and their neighbours, as corpus/decisions.py reads them.
function sentenceRunName(positions, fingerprints, repeated) {
  if (!positions.length) return "";
  const own = positions.map((position) => fingerprints[position]);
  const kind = own.every((fingerprint) => repeated.has(fingerprint)) ? "repeated" : "unique";
  const before = fingerprints[positions[0] - 1] ?? "";
  const after = fingerprints[positions.at(-1) + 1] ?? "";
  return [kind, positions[0], before, own.join("+"), after].join(":");
}

// An apostrophe keeps a spreadsheet from running the text as a formula, as in io/cells.py.
function sentenceAsCell(text) {
  const isFormula = /^'*\s*[=+\-@]/.test(text) && !/^-\p{Nd}+(\.\p{Nd}+)?$/u.test(text);
  return isFormula ? `'${text}` : text;
}

// Returns the translations that belong in a memory. Of those with the same two texts, only the first does.
function memoryUnits(pairs) {
  const units = new Map();
  for (const pair of pairs) {
    for (const row of pair.rows.filter(({ status }) => status === "paired" || status === "repeated")) {
      const texts = [pair.textOf(row, 0), pair.textOf(row, 1)];
      const key = texts.join("\n");
      const score = Number.isInteger(row.score) ? row.score.toFixed(1) : String(row.score);
      if (!units.has(key)) units.set(key, { pair, row, texts, score });
    }
  }
  return [...units.values()];
}

function downloadSentenceTable(units) {
  const rows = units.map(({ pair, row, texts, score }) => [
    ...pair.contents.idCells,
    ...texts.map(sentenceAsCell),
    score,
    ...row.sides.map((positions) => positions.join(" ")),
    "paired",
  ]);
  download("sentences.csv", [SENTENCE_COLUMNS, ...rows]);
}

function downloadSentenceMemory(units, { tags, version }) {
  const tool = `creationtool="wikimatch" creationtoolversion="${escapedXml(version)}" o-tmf="wikimatch"`;
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<tmx version="1.4">',
    `  <header ${tool} segtype="sentence" adminlang="en" srclang="${escapedXml(tags[0])}" datatype="plaintext" />`,
    "  <body>",
    ...units.flatMap((unit) => tmxUnitLines(unit, tags)),
    "  </body>",
    "</tmx>",
  ];
  const href = URL.createObjectURL(new Blob([lines.join("\n")], { type: "application/octet-stream" }));
  element("a", { href, download: "sentences.tmx" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function tmxUnitLines({ pair, texts, score }, tags) {
  const ids = pair.contents.ids;
  const property = (type, value) => `<prop type="${type}">${escapedXml(value)}</prop>`;
  const variantLines = (side) => [
    `      <tuv xml:lang="${escapedXml(tags[side])}">`,
    `        ${property("x-document", ids[side])}`,
    `        <seg>${escapedXml(texts[side])}</seg>`,
    "      </tuv>",
  ];
  return [
    "    <tu>",
    `      ${property("x-score", score)}`,
    `      ${property("x-document", ids[0])}`,
    `      ${property("x-translated-document", ids[1])}`,
    ...variantLines(0),
    ...variantLines(1),
    "    </tu>",
  ];
}

function escapedXml(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}
