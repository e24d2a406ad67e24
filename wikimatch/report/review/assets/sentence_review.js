// Checking the sentences of the current pair: the buttons, the keys, and what each does.

const SENTENCE_BUTTONS = [
  { action: "next", key: "n", label: "Next doubt", title: "Go to the next doubtful row" },
  { action: "previous", key: "p", label: "Back", title: "Go to the previous doubtful row" },
  { action: "keep", key: "y", label: "Keep", title: "Put this row in the memory" },
  { action: "drop", key: "d", label: "Drop", title: "Leave this row out of the memory" },
  { action: "merge", key: "m", label: "Merge", title: "Merge this row with the next, or with the marked row" },
  { action: "split", key: "s", label: "Split", title: "Part the first sentences of this row from the rest" },
  { action: "link", key: "l", label: "Link", title: "Mark this row, and then link it to another" },
  { action: "restore", key: "o", label: "Original", title: "Take back the correction of this row" },
  { action: "undo", key: "z", label: "Revert last edit", title: "Revert the last correction of this pair's sentences" },
  { action: "view", key: "v", label: "Documents", title: "Switch between the sentences and the documents" },
];

class SentenceReview {
  #contents;
  #collection;
  #say;
  #render;
  #pairs;
  #pairsByIndex;
  #table;
  #buttons = {};
  #container = byId("sentence-review");
  #count = element("p", { id: "sentence-count" });
  #unsaved = element("p", { className: "warning", role: "alert", hidden: true });
  #pair = null;
  #marked = null;
  #wantsSentences = true;

  constructor(contents, { collection, languages, say, render, file }) {
    this.#contents = contents;
    this.#collection = collection;
    this.#say = say;
    this.#render = render;
    this.#pairs = contents.pairs.map((pair) => new PairSentences(pair, file));
    this.#pairsByIndex = new Map(this.#pairs.map((pair) => [pair.contents.index, pair]));
    this.#table = new SentenceTable(languages, () => this.#showControls());
    this.#addControls();
    this.#addDownloads();
    this.#followStorage();
  }

  // Shows the sentences of a pair in the place of its documents, if it has any. Two single documents always have.
  show(item) {
    const ofItem = item?.sides && item.index != null ? this.#pairsByIndex.get(item.index) : undefined;
    const pair = this.#contents.isSinglePair ? this.#pairs[0] : ofItem;
    if (pair !== this.#pair) this.#marked = null;
    this.#pair = pair;
    this.#container.hidden = !pair;
    this.#table.element.hidden = !this.#isShown;
    byId("documents").hidden = this.#isShown;
    document.body.classList.toggle("shows-sentences", this.#isShown);
    if (!pair) return;

    // With no item the page hides the whole of its article, so the sentences stand outside it.
    const neighbour = byId(byId("pair").hidden ? "nothing" : "documents");
    if (neighbour.nextElementSibling !== this.#container) neighbour.after(this.#container);
    if (this.#isShown) this.#table.show(pair);
    this.#showControls();
  }

  // Returns whether the key was one of the sentences'.
  handleKey(event) {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (!this.#pair || hasModifier || event.isComposing || event.target.matches("input")) return false;
    const key = keyName(event);
    const action = SENTENCE_BUTTONS.find((button) => button.key === key)?.action;
    if (action) {
      // A key held a moment too long must not correct rows that nobody has seen.
      if (!event.repeat || action === "next" || action === "previous") this.#buttons[action].click();
    } else if (!this.#isShown || !this.#move(key, event)) {
      return false;
    }
    event.preventDefault();
    return true;
  }

  // Returns the corrections as rows of the decisions file. Those that no longer fit come first, since a later row wins.
  decisionRows() {
    return [...this.#contents.unfitting, ...this.#pairs.flatMap(correctionRowsOf)];
  }

  // Returns the keys of the pairs whose stored corrections are in `decisionRows`.
  correctedKeys() {
    return this.#pairs.filter((pair) => pair.canUndo).map((pair) => pair.contents.key);
  }

  get #isShown() {
    return Boolean(this.#pair) && this.#wantsSentences;
  }

  // Returns whether the key moves within the table. The arrows are the page's unless the table has the focus.
  #move(key, event) {
    const table = this.#table;
    if (key === "pagedown" || key === "pageup") {
      table.turnPage(key === "pagedown" ? 1 : -1);
      return true;
    }
    if (event.target !== table.element || event.shiftKey) return false;
    const lastRow = this.#pair.rows.length - 1;
    const destinations = { arrowdown: table.position + 1, arrowup: table.position - 1, home: 0, end: lastRow };
    if (key in destinations) {
      table.select(destinations[key]);
    } else if (key === "escape" && this.#marked) {
      this.#unmark();
    } else if (key === "escape") {
      table.element.blur();
    } else {
      return false;
    }
    this.#showControls();
    return true;
  }

  #act(action) {
    if (action === "view") {
      this.#wantsSentences = !this.#wantsSentences;
      this.#render();
      return;
    }
    // Not every browser tells one local file that another has changed the storage.
    if (this.#pair.reread()) {
      this.#marked = null;
      this.#render();
      this.#say("Another tab has corrected these sentences. Look again, and repeat the step if it is still needed.");
      return;
    }
    const row = this.#table.selected;
    const actions = {
      next: () => this.#table.jump(1),
      previous: () => this.#table.jump(-1),
      keep: () => this.#correct(rowsAfterKeeping(row), "Kept the row."),
      drop: () => this.#correct(rowsAfterDropping(row), "Dropped the row."),
      split: () => this.#regroup(rowsAfterSplitting(row), "Split the row."),
      restore: () => this.#correct([{ sides: row.sides, status: RESTORED }], "Took back the row's correction."),
      merge: () => this.#merge(row),
      link: () => this.#link(row),
      undo: () => this.#undo(),
    };
    actions[action]();
    this.#table.element.focus({ preventScroll: true });
    this.#showControls();
  }

  #merge(row) {
    const other = this.#marked && this.#marked !== row ? this.#marked : this.#pair.rows[this.#table.position + 1];
    const rows = other ? rowsAfterMerging(row, other) : [];
    if (rows.length) this.#regroup(rows, "Merged the rows.");
    else this.#say("Only rows whose sentences follow each other in both documents can be merged.");
  }

  #link(row) {
    if (!this.#marked) {
      this.#marked = row;
      this.#say("Marked. Choose another row, and press L to link to its other side, or M to merge. Esc cancels.");
    } else if (this.#marked === row) {
      this.#unmark();
    } else {
      const rows = rowsAfterLinking(this.#marked, row);
      if (rows.length) this.#regroup(rows, "Moved the link.");
      else this.#say("A link needs a sentence of each document, and these two rows have only one side.");
    }
  }

  #unmark() {
    this.#marked = null;
    this.#say("No row is marked.");
  }

  // The new rows count as kept, so none may take sentences from a row that a person has dropped.
  #regroup(rows, message) {
    const dropped = this.#pair.fixed.filter((row) => row.status === "dropped");
    if (dropped.some((old) => rows.some((row) => shareSentences(old, row)))) {
      this.#say("A dropped row cannot be merged, split or linked. First take back its drop with O.");
    } else {
      this.#correct(rows, message);
    }
  }

  #correct(rows, message) {
    this.#pair.correct(rows);
    this.#showChange(rows, message);
  }

  #undo() {
    this.#showChange(this.#pair.undo(), "Reverted the last correction of these sentences.");
  }

  #showChange(rows, message) {
    this.#marked = null;
    this.#render();
    this.#table.selectRowWith(rows[0]);
    this.#say(message);
  }

  #showControls() {
    const pair = this.#pair;
    this.#buttons.view.firstChild.textContent = this.#isShown ? "Documents" : "Sentences";
    this.#unsaved.hidden = this.#pairs.every(({ isSaved }) => isSaved);
    this.#count.hidden = !this.#isShown;
    const row = this.#isShown ? this.#table.selected : undefined;
    const doubtfulCount = this.#table.doubtfulCount;
    const enabled = {
      next: row && doubtfulCount,
      previous: row && doubtfulCount,
      keep: row && hasBothSides(row),
      drop: row && hasBothSides(row) && row.status !== "dropped",
      merge: row,
      split: row && rowsAfterSplitting(row).length,
      link: row,
      restore: row && pair.fixed.includes(row),
      undo: row && pair.canUndo,
    };
    for (const [action, isEnabled] of Object.entries(enabled)) {
      this.#buttons[action].disabled = !isEnabled;
      this.#buttons[action].hidden = !this.#isShown;
    }
    this.#buttons.link.ariaPressed = Boolean(this.#marked);
    this.#table.showMarked(this.#marked);
    const place = row ? `Row ${numeral(this.#table.position + 1)} of ${numeral(pair.rows.length)}` : "No sentences";
    this.#count.textContent = `${place}, ${numeral(doubtfulCount)} in doubt, ${numeral(pair.fixed.length)} corrected`;
  }

  #addControls() {
    for (const { action, key, label, title } of SENTENCE_BUTTONS) {
      const properties = { id: `sentences-${action}`, title, ariaKeyShortcuts: key.toUpperCase() };
      this.#buttons[action] = element("button", properties, label, element("kbd", {}, key.toUpperCase()));
      this.#buttons[action].addEventListener("click", () => this.#act(action));
    }
    const bar = element("div", { id: "sentence-actions" }, ...Object.values(this.#buttons), this.#count);
    this.#unsaved.textContent = "This browser is not saving your corrections. Download the decisions before you leave.";
    this.#container.append(this.#unsaved, bar, this.#table.element);

    const unfittingCount = this.#contents.unfitting.length;
    if (unfittingCount) {
      const words = `Corrections of sentences that no longer fit: ${numeral(unfittingCount)}. The download keeps them.`;
      byId("workspace").before(element("p", { id: "unfitting", className: "warning" }, words));
    }
  }

  #addDownloads() {
    const memory = element("button", { id: "download-memory", title: "Download the sentences as TMX" }, "TMX");
    const table = element("button", { id: "download-sentences", title: "Download the sentences as CSV" }, "Sentence table");
    memory.addEventListener("click", () => this.#download((units) => downloadSentenceMemory(units, this.#contents)));
    table.addEventListener("click", () => this.#download(downloadSentenceTable));
    byId("downloads").append(memory, table);
  }

  #download(save) {
    const holding = this.#collection.pairs.filter(holds);
    const indices = new Set(holding.map((pair) => pair.index));
    let pairs = this.#pairs.filter((pair) => indices.has(pair.contents.index));
    // Two single documents are a pair until a person rejects them.
    if (this.#contents.isSinglePair) {
      pairs = this.#collection.pairs.some((pair) => pair.decision === "rejected") ? [] : this.#pairs;
    }
    const units = memoryUnits(pairs);
    save(units);
    const unalignedCount = holding.length - pairs.length;
    const aboutNew = unalignedCount > 0 ? ` The next run adds those of ${counted(unalignedCount, "new pair")}.` : "";
    this.#say(`Downloaded ${counted(units.length, "sentence pair")}.${aboutNew}`);
  }

  #followStorage() {
    const reread = () => this.#pairs.filter((pair) => pair.reread()).length > 0;
    const showIfChanged = () => {
      if (!reread()) return;
      this.#marked = null;
      this.#render();
    };
    try {
      waitUntilBrowserKnowsPage();
    } catch {
      // A browser that refuses cookies refuses storage too, which the first correction reports.
    }
    reread();
    addEventListener("storage", (event) => {
      if (event.key === null || event.key.startsWith(SENTENCE_STEPS)) showIfChanged();
    });
    addEventListener("focus", showIfChanged);
    // This runs before any button's own listener, so that each download has what other tabs have corrected.
    byId("downloads").addEventListener("click", showIfChanged, { capture: true });
    addEventListener("beforeunload", (event) => {
      if (this.#pairs.some((pair) => !pair.isSaved)) event.preventDefault();
    });
  }
}
