// The two files that the page writes. A document's `cells`, its id, title and address, are safe in a spreadsheet.

const DECISION_COLUMNS = ["left", "right", "decision", "probability", "left_title", "right_title", "round"];

const cellsOf = (pair, column) => pair.sides.map(({ cells }) => cells[column]);

// `corrections` are rows about sentences. Each maps the names of columns to cells, and may bring further columns.
function downloadDecisions(pairs, corrections, { absent, nextRoundNumber }) {
  const pairRows = pairs.map((pair) => {
    const probability = pair.probability?.toFixed(3) ?? "";
    const round = pair.decision === pair.inFile ? pair.roundNumber : nextRoundNumber;
    return [...cellsOf(pair, 0), pair.decision, probability, ...cellsOf(pair, 1), round];
  });
  const header = [...new Set([...DECISION_COLUMNS, ...corrections.flatMap(Object.keys)])];
  const correctionRows = corrections.map((row) => header.map((name) => row[name]));
  const filled = (cells) => header.map((_, column) => String(cells[column] ?? ""));
  download("decisions.csv", [header, ...pairRows, ...absent, ...correctionRows].map(filled));
}

function downloadAccepted(pairs) {
  const rows = pairs.map((pair) => [0, 1, 2].flatMap((column) => cellsOf(pair, column)));
  download("accepted-pairs.csv", [["left", "right", "left_title", "right_title", "left_url", "right_url"], ...rows]);
}

function download(name, table) {
  const quoted = (cell) => (/[",;]|^\s|\s$/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lines = table.map((cells) => `${cells.map(quoted).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
