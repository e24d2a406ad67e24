// The rows of one pair in two columns, of which one is selected. A correction redraws only the rows that it changed.

// The browser lays out only the groups of rows that are near the window, so that a whole book stays quick.
const SENTENCE_ROWS_IN_GROUP = 40;
const SENTENCE_FLAGS = {
  "doubtful": { label: "Doubtful", tone: "doubtful" },
  "alone": { label: "No counterpart", tone: "doubtful" },
  "out of date": { label: "The figures conflict", tone: "bad" },
  "untranslated": { label: "Untranslated" },
  "repeated": { label: "Repeats another row" },
};
const FIXED_SENTENCE_FLAGS = {
  paired: { label: "✓ Kept" },
  dropped: { label: "✗ Dropped" },
  alone: { label: "✓ Left alone" },
};

class SentenceTable {
  element = element("div", { id: "sentence-table", className: "sentences", role: "grid", tabIndex: 0 });
  #languages;
  #pair = null;
  #columns = [];
  #rows = [];
  #flags = [];
  #rowElements = [];
  #elementsByKey = new Map();
  #position = 0;

  constructor(languages, onClick) {
    this.#languages = languages;
    this.element.ariaLabel = "Sentences";
    this.element.addEventListener("click", (event) => {
      const position = this.#rowElements.indexOf(event.target.closest(".sentence-row"));
      if (position < 0) return;
      this.#highlight(position);
      onClick();
    });
  }

  get position() {
    return this.#position;
  }

  get selected() {
    return this.#rows[this.#position];
  }

  get doubtfulCount() {
    return this.#flags.filter((flag) => flag?.tone).length;
  }

  show(pair) {
    if (pair === this.#pair && pair.rows === this.#rows) return;
    const isOtherPair = pair !== this.#pair;
    const selectedBefore = this.selected;
    if (isOtherPair) this.#startOn(pair);
    this.#drawRows();
    const position = isOtherPair ? 0 : this.#rows.findIndex((row) => shareSentences(row, selectedBefore));
    this.#highlight(position);
  }

  select(position) {
    if (!this.#rows[position]) return;
    const isFar = Math.abs(position - this.#position) > 1;
    this.#highlight(position);
    const rowElement = this.#rowElements[position];
    if (isFar) {
      // Only the table scrolls to centre the row, so that the buttons above it stay in sight.
      const rowBox = rowElement.getBoundingClientRect();
      const tableBox = this.element.getBoundingClientRect();
      this.element.scrollTop += rowBox.top - tableBox.top - (tableBox.height - rowBox.height) / 2;
    }
    rowElement.scrollIntoView({ block: "nearest" });
  }

  selectRowWith(sentences) {
    this.select(this.#rows.findIndex((row) => shareSentences(row, sentences)));
  }

  // Selects the next doubtful row, or with a step of -1 the previous. After the last comes the first.
  jump(step) {
    const count = this.#rows.length;
    for (let distance = 1; distance <= count; distance++) {
      const position = (this.#position + step * distance + count) % count;
      if (this.#flags[position]?.tone) {
        this.select(position);
        return;
      }
    }
  }

  // Shows which row waits to be linked or merged, if any does.
  showMarked(row) {
    this.element.querySelector(".marked")?.classList.remove("marked");
    this.#rowElements[this.#rows.indexOf(row)]?.classList.add("marked");
  }

  turnPage(step) {
    this.element.scrollBy(0, step * 0.8 * this.element.clientHeight);
  }

  #startOn(pair) {
    this.#pair = pair;
    this.#columns = this.#languages.map((language, side) => ({
      ...language,
      text: pair.contents.sentences[side].slice(0, 50).join(""),
    }));
    this.#elementsByKey = new Map();
    const headings = this.#columns.map(({ name }, side) => {
      const title = pair.contents.titles[side];
      const language = element("span", { className: "language" }, name);
      return element("div", { role: "columnheader", title }, language, element("bdi", {}, title));
    });
    this.element.replaceChildren(element("div", { className: "sentence-headings", role: "row" }, ...headings));
    this.element.scrollTop = 0;
  }

  #drawRows() {
    const fixed = new Set(this.#pair.fixed);
    const drawn = this.#elementsByKey;
    this.#rows = this.#pair.rows;
    this.#flags = this.#rows.map((row) => (fixed.has(row) ? FIXED_SENTENCE_FLAGS : SENTENCE_FLAGS)[row.status]);
    this.#elementsByKey = new Map();
    this.#rowElements = [];

    // A row with no left side follows another row. Its key names that row, so that no key ever changes its place.
    let leftPosition = -1;
    for (const [position, row] of this.#rows.entries()) {
      leftPosition = row.sides[0][0] ?? leftPosition;
      const key = `${leftPosition}|${row.sides[0].length}|${row.sides[1]}|${this.#flags[position]?.label}`;
      const rowElement = drawn.get(key) ?? this.#newRow(row, this.#flags[position]);
      if (drawn.size && !drawn.has(key)) this.#insert(rowElement, this.#rowElements.at(-1));
      this.#elementsByKey.set(key, rowElement);
      this.#rowElements.push(rowElement);
    }
    if (!drawn.size) this.#appendInGroups(this.#rowElements);
    for (const [key, rowElement] of drawn) {
      if (!this.#elementsByKey.has(key)) rowElement.remove();
    }
  }

  #newRow(row, flag) {
    const cells = [0, 1].map((side) => {
      if (!row.sides[side].length) return [];
      const pieces = row.pieces?.[side] ?? [[this.#pair.textOf(row, side), ""]];
      // These two characters would show the letters in reverse order.
      return pieces.map(([text, mark]) => [text.replace(/[\u202d\u202e]/g, ""), mark]);
    });
    const rowElement = sentenceRow({ cells, flag }, this.#columns);
    rowElement.dataset.status = row.status;
    // The table keeps the focus, since a correction replaces the row.
    rowElement.removeAttribute("tabindex");
    return rowElement;
  }

  #insert(rowElement, previous) {
    if (previous) previous.after(rowElement);
    else this.element.querySelector(".sentence-group").prepend(rowElement);
  }

  #appendInGroups(rowElements) {
    for (let first = 0; first < rowElements.length; first += SENTENCE_ROWS_IN_GROUP) {
      const members = rowElements.slice(first, first + SENTENCE_ROWS_IN_GROUP);
      this.element.append(element("div", { className: "sentence-group", role: "rowgroup" }, ...members));
    }
  }

  #highlight(position) {
    const previous = byId("selected-sentences");
    previous?.removeAttribute("id");
    previous?.removeAttribute("aria-selected");
    this.#position = position;
    const rowElement = this.#rowElements[position];
    if (!rowElement) return;
    rowElement.id = "selected-sentences";
    rowElement.ariaSelected = true;
    this.element.setAttribute("aria-activedescendant", rowElement.id);
  }
}
