// The two files that the page writes. A document's `cells`, its id, title and address, are safe in a spreadsheet.

const cellsOf = (pair, column) => pair.sides.map(({ cells }) => cells[column]);

function downloadDecisions(pairs, absent, corrections) {
  const rows = pairs.map((pair) => [...cellsOf(pair, 0), pair.decision, pair.probability?.toFixed(3) ?? "", ...cellsOf(pair, 1)]);
  const header = [...new Set(["left", "right", "decision", "probability", "left_title", "right_title", ...corrections.flatMap(Object.keys)])];
  const padded = [...rows, ...absent].map((cells) => header.map((_, at) => cells[at] ?? ""));
  download("decisions.csv", [header, ...padded, ...corrections.map((row) => header.map((name) => String(row[name] ?? "")))]);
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
