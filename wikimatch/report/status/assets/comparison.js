// The dialog that shows a source page beside one translation.

const FLAGS = {
  "no translation": { label: "No translation", tone: "bad" },
  "source gone": { label: "Source gone", tone: "bad" },
  conflict: { label: "Numbers or dates differ", tone: "doubtful" },
  "source changed": { label: "Source changed", tone: "doubtful" },
  unchecked: { label: "Not checked" },
};

class Comparison {
  #dialog = byId("comparison");
  #view = new SentenceView(byId("sentences"));
  #source;

  constructor(source) {
    this.#source = source;
    byId("close").addEventListener("click", () => this.#dialog.close());
    byId("previous").addEventListener("click", () => this.#view.jump(-1));
    byId("next").addEventListener("click", () => this.#view.jump(1));
    byId("only-differences").addEventListener("change", () => this.#applyOnlyDifferences());
  }

  get isOpen() {
    return this.#dialog.open;
  }

  async open(row, language) {
    const passages = (await unpacked(row.packedPassages))[language.column];
    const cell = row.cells[language.column];
    const columns = [
      { ...this.#source, text: row.sourceTexts.join(" ") },
      { ...language, text: passages.map(({ text }) => text).join(" ") },
    ];
    const rows = passages.map((passage) => sentenceRowOf(passage, row));
    this.#view.show(columns, rows);
    this.#applyOnlyDifferences();

    showName(byId("title"), row);
    const facts = statesOf(cell).map(stateLabel);
    if (!row.isSourceGone) facts.push(element("span", {}, `${percentage(cell.share)} translated`));
    if (passages.length) facts.push(element("span", {}, counted(this.#view.differenceCount, "difference")));
    byId("facts").replaceChildren(...facts);
    byId("explanation").replaceChildren(...this.#explanation(row, cell, language));
    byId("sentences").hidden = !passages.length;
    byId("tools").hidden = !this.#view.differenceCount;
    if (!this.isOpen) this.#dialog.showModal();
    byId("texts").scrollTop = 0;
  }

  // A page with no differences is shown whole, whatever was chosen on the page before.
  #applyOnlyDifferences() {
    this.#view.showOnlyDifferences(byId("only-differences").checked && this.#view.differenceCount > 0);
  }

  #explanation(row, cell, language) {
    const isolated = (text) => element("bdi", {}, text);
    if (row.isSourceGone) return ["No page in ", isolated(this.#source.name), " was found for ", isolated(cell.id), "."];
    if (cell.state === "missing") return ["No page in ", isolated(language.name), " was found for ", isolated(row.id), "."];
    const parts = [isolated(this.#source.name), ": ", isolated(row.id), ". "];
    parts.push(isolated(language.name), ": ", isolated(cell.id), ".");
    if (byId("sentences").querySelector("ins, del")) {
      parts.push(" Words that the source has lost are struck out, and its new words are underlined.");
    }
    return parts;
  }
}

function sentenceRowOf(passage, row) {
  const unmarked = (text) => (text ? [[text, ""]] : []);
  const sourcePieces = passage.sourcePieces ?? unmarked(row.sourceTexts[passage.source]);
  const pieces = passage.pieces ?? unmarked(passage.text);
  return { cells: [sourcePieces, pieces], flag: FLAGS[passage.kind] };
}

// Reads JSON that was compressed with zlib and then written in base 64.
function unpacked(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}
