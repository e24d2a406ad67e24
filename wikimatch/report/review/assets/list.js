// The list of pairs, or of single documents. Only the rows in view exist.

const SIGNS = { undecided: "○", accepted: "✓", rejected: "✕", displaced: "–" };
const SPARE_ROWS = 4;

class ItemList {
  #box = byId("list");
  #rows = byId("rows");
  #languages;
  #shown = [];
  #current;

  constructor(languages, onChoose) {
    this.#languages = languages;
    this.#box.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#box);
    this.#rows.addEventListener("click", ({ target }) => {
      const row = target.closest(".row");
      if (row) onChoose(this.#shown[row.ariaPosInSet - 1]);
    });
  }

  show(shown, current) {
    const moved = current !== this.#current || shown.length !== this.#shown.length;
    this.#shown = shown;
    this.#current = current;
    this.#rows.style.setProperty("--count", shown.length);
    if (moved && current) {
      const height = this.#rowHeight;
      const top = shown.indexOf(current) * height;
      // The next row stays in view too.
      this.#box.scrollTop = Math.min(top, Math.max(this.#box.scrollTop, top + 2 * height - this.#box.clientHeight));
    }
    this.#draw();
  }

  get #rowHeight() {
    return this.#rows.offsetHeight / this.#shown.length || Infinity;
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#box;
    const first = Math.max(Math.floor(scrollTop / this.#rowHeight) - SPARE_ROWS, 0);
    const end = Math.ceil((scrollTop + clientHeight) / this.#rowHeight) + SPARE_ROWS;
    this.#box.removeAttribute("aria-activedescendant");
    this.#rows.replaceChildren(...this.#shown.slice(first, end).map((item, at) => this.#row(item, first + at)));
  }

  #row(item, position) {
    const row = fromTemplate("row");
    const [sign, first, second, probability] = row.children;
    row.id = `item-${position}`;
    row.style.setProperty("--position", position);
    row.ariaPosInSet = position + 1;
    row.ariaSetSize = this.#shown.length;
    row.ariaSelected = item === this.#current;
    if (item === this.#current) this.#box.setAttribute("aria-activedescendant", row.id);
    showName(first, documentsOf(item)[0]);
    if (item.sides) {
      row.dataset.decision = sign.ariaLabel = item.decision;
      sign.textContent = SIGNS[item.decision];
      showName(second, item.sides[1]);
      probability.textContent = percentage(item.probability);
    } else {
      second.textContent = `${this.#languages[item.side].name}: ${item.copyOf ? `copy of ${quotedName(item.copyOf)}` : (item.reason ?? "freed")}`;
    }
    return row;
  }
}
