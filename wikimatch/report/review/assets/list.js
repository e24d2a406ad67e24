// The list of pairs. Only the rows in view exist.

const SIGNS = { undecided: "○", accepted: "✓", rejected: "✕" };
const SPARE_ROWS = 4;

class PairList {
  #box = byId("list");
  #rows = byId("rows");
  #decisions;
  #shown = [];
  #current;

  constructor(decisions, onChoose) {
    this.#decisions = decisions;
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
    this.#rows.replaceChildren(...this.#shown.slice(first, end).map((pair, at) => this.#row(pair, first + at)));
  }

  #row(pair, position) {
    const row = fromTemplate("row");
    const [sign, left, right, probability] = row.children;
    row.id = `pair-${pair.key}`;
    row.style.setProperty("--position", position);
    row.ariaPosInSet = position + 1;
    row.ariaSetSize = this.#shown.length;
    row.ariaSelected = pair === this.#current;
    if (pair === this.#current) this.#box.setAttribute("aria-activedescendant", row.id);
    row.dataset.decision = sign.ariaLabel = this.#decisions.of(pair);
    sign.textContent = SIGNS[row.dataset.decision];
    showName(left, pair.sides[0]);
    showName(right, pair.sides[1]);
    probability.textContent = percentage(pair.probability);
    return row;
  }
}
