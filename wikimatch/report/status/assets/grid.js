// The table of pages by languages. It grows a batch of rows at a time, and the arrow keys move among its cells.

const ROWS_IN_BATCH = 100;
const STATE_SIGNS = { missing: "✕", untranslated: "○", "partly translated": "◐", "out of date": "▲", current: "✓" };
const ARROW_STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// A partly translated page can be out of date as well.
function statesOf(cell) {
  return [cell.state, ...cell.otherStates];
}

function stateLabel(state) {
  const sign = element("span", { className: "sign", ariaHidden: "true" }, STATE_SIGNS[state]);
  const label = element("span", { className: "state" }, sign, capitalised(state));
  label.dataset.state = state;
  return label;
}

class Grid {
  #body = byId("rows");
  #rows = [];
  #languages = [];
  #onOpen;
  #tabStop;

  constructor(onOpen) {
    this.#onOpen = onOpen;
    this.#body.addEventListener("keydown", (event) => this.#moveFocus(event));
    this.#body.addEventListener("focusin", ({ target }) => this.#setTabStop(target));
    byId("more").addEventListener("click", () => {
      const firstNewRow = this.#body.rows.length;
      this.#addBatch();
      this.#body.rows[firstNewRow].querySelector("button").focus();
    });
  }

  show(rows, languages) {
    this.#rows = rows;
    this.#languages = languages;
    const names = ["Page", ...languages.map(({ name }) => name)];
    byId("columns").replaceChildren(...names.map((name) => element("th", { scope: "col" }, element("bdi", {}, name))));
    byId("grid").hidden = !rows.length;
    this.#body.replaceChildren();
    this.#addBatch();
    if (rows.length) this.#setTabStop(this.#body.querySelector("button"));
  }

  focus() {
    this.#tabStop?.focus();
  }

  #addBatch() {
    const start = this.#body.rows.length;
    const batch = this.#rows.slice(start, start + ROWS_IN_BATCH);
    this.#body.append(...batch.map((row) => this.#tableRow(row)));
    const remaining = this.#rows.length - this.#body.rows.length;
    byId("more").hidden = !remaining;
    byId("more").textContent = `Show ${Math.min(remaining, ROWS_IN_BATCH)} more of ${numeral(remaining)}`;
  }

  #tableRow(row) {
    const name = element("bdi", { className: "name" });
    showName(name, row);
    const heading = element("th", { scope: "row" }, name);
    if (nameOf(row) !== row.id) heading.append(element("bdi", { className: "id" }, row.id));
    if (row.isSourceGone) heading.append(element("span", { className: "note" }, "Its source page is gone"));
    return element("tr", {}, heading, ...this.#languages.map((language) => this.#tableCell(row, language)));
  }

  #tableCell(row, language) {
    const cell = row.cells[language.column];
    if (!cell) return element("td", {});
    const languageName = element("bdi", { className: "language" }, language.name);
    const button = element("button", { tabIndex: -1 }, languageName, ...statesOf(cell).map(stateLabel));
    if (cell.state !== "missing" && !row.isSourceGone) {
      button.append(element("span", { className: "share" }, percentage(cell.share)));
    }
    button.dataset.state = cell.state;
    button.addEventListener("click", () => this.#onOpen(row, language));
    return element("td", {}, button);
  }

  // The whole table is one stop of the Tab key.
  #setTabStop(button) {
    if (this.#tabStop) this.#tabStop.tabIndex = -1;
    this.#tabStop = button;
    button.tabIndex = 0;
  }

  #moveFocus(event) {
    if (!(event.key in ARROW_STEPS) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [rowStep, columnStep] = ARROW_STEPS[event.key];
    const start = event.target.closest("td");
    let rowIndex = start.parentElement.sectionRowIndex;
    let columnIndex = start.cellIndex;
    // An empty cell is passed over. The edge of the table ends the search.
    while (true) {
      rowIndex += rowStep;
      columnIndex += columnStep;
      if (rowIndex === this.#body.rows.length) this.#addBatch();
      const cell = this.#body.rows[rowIndex]?.cells[columnIndex];
      if (!cell) return;
      // A row whose source is gone has only one button, which moving up or down must not miss.
      const button = cell.querySelector("button") ?? (rowStep ? cell.parentElement.querySelector("button") : null);
      if (button) {
        button.focus();
        return;
      }
    }
  }
}
