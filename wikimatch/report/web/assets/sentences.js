// Two texts in aligned columns, a row for each sentence and its counterpart. Some rows are flagged as differences.
//
// A column is { name, code, text }: its heading, its language tag, and enough of its text to tell its direction.
// A row is { cells, flag }. Each of its two cells is a list of pieces, which is empty where that side has a gap.
// A piece is [text, mark], where the mark is "" or a key of MARK_TAGS.
// A flag is { label, tone }, and a row that is in order has none.
// The tone of a difference is "bad" or "doubtful". A flag with no tone is only a remark.

const MARK_TAGS = { added: "ins", removed: "del", conflict: "mark" };

class SentenceView {
  #container;
  #differences = [];
  #position = -1;

  constructor(container) {
    this.#container = container;
    container.classList.add("sentences");
    container.role = "table";
  }

  show(columns, rows) {
    const headings = columns.map(({ name }) => element("bdi", { role: "columnheader" }, name));
    const contents = new DocumentFragment();
    contents.append(element("div", { className: "sentence-headings", role: "row" }, ...headings));
    for (const row of rows) contents.append(sentenceRow(row, columns));
    this.#differences = [...contents.querySelectorAll("[data-tone]")];
    this.#position = -1;
    this.#container.replaceChildren(contents);
  }

  get differenceCount() {
    return this.#differences.length;
  }

  showOnlyDifferences(isWanted) {
    this.#container.classList.toggle("only-differences", isWanted);
  }

  // Moves the focus to the next difference, or with a step of -1 to the previous. After the last comes the first.
  jump(step) {
    const count = this.#differences.length;
    if (!count) return;
    const from = step < 0 ? Math.max(this.#position, 0) : this.#position;
    this.#position = (from + step + count) % count;
    const row = this.#differences[this.#position];
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "center" });
  }
}

function sentenceRow({ cells, flag }, columns) {
  const shownCells = cells.map((pieces, side) => sentenceCell(pieces, columns[side]));
  const row = element("div", { className: "sentence-row", role: "row" }, ...shownCells);
  if (flag) {
    row.classList.add("flagged");
    shownCells[0].prepend(element("b", { className: "flag" }, flag.label));
  }
  if (flag?.tone) {
    row.dataset.tone = flag.tone;
    row.tabIndex = -1;
  }
  return row;
}

function sentenceCell(pieces, column) {
  const cell = element("div", { role: "cell" });
  if (!pieces.length) {
    cell.append(element("p", { className: "note" }, "Nothing in ", element("bdi", {}, column.name)));
    return cell;
  }
  const nodes = pieces.map(([text, mark]) => (mark ? element(MARK_TAGS[mark], {}, text) : text));
  const paragraph = element("p", { lang: column.code }, ...nodes);
  paragraph.dir = directionOf(paragraph.textContent, column);
  cell.append(paragraph);
  return cell;
}
