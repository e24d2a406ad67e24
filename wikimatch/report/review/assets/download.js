// The decisions file. Its cells come already made safe for a spreadsheet.

const COLUMNS = ["left", "right", "decision", "probability", "left_title", "right_title"];

function downloadDecisions(rows) {
  const quoted = (cell) => (/[",;]|^\s|\s$/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const table = [COLUMNS, ...rows.map(({ decision, cells: [left, right, ...rest] }) => [left, right, decision, ...rest])];
  const lines = table.map((cells) => `${cells.map(quoted).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: "decisions.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
