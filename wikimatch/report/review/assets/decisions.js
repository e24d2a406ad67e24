// The decisions, kept in localStorage with an entry for each pair, so that two tabs never write over each other.

class Decisions {
  #pairs;
  #decided = new Map();
  #unsaved = new Set();
  #history = [];
  #storageWorks = true;

  constructor(pairs, onChangeElsewhere) {
    this.#pairs = pairs;
    try {
      localStorage.setItem("wikimatch", "");
      localStorage.removeItem("wikimatch");
    } catch {
      this.#storageWorks = false;
    }
    this.reread();
    // Not every browser sends storage events between local files.
    let waiting;
    for (const type of ["storage", "focus"]) {
      addEventListener(type, () => {
        clearTimeout(waiting);
        waiting = setTimeout(() => this.reread() && onChangeElsewhere(), 30);
      });
    }
  }

  get areSaved() {
    return this.#storageWorks && !this.#unsaved.size;
  }

  get wouldBeLost() {
    return this.#unsaved.size > 0;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  of(pair) {
    return this.#decided.get(pair) ?? this.#initial(pair);
  }

  set(pairs, decision) {
    const before = pairs.map((pair) => [pair, this.of(pair)]).filter(([, earlier]) => earlier !== decision);
    if (before.length) this.#history.push({ before, decision });
    for (const [pair] of before) this.#write(pair, decision);
  }

  // Returns the pairs of the last step. One that another tab has changed since is left alone.
  undo() {
    const { before, decision } = this.#history.pop();
    for (const [pair, earlier] of before) {
      if (this.of(pair) === decision) this.#write(pair, earlier);
    }
    return before.map(([pair]) => pair);
  }

  // Returns whether anything has changed.
  reread() {
    let changed = false;
    try {
      for (const pair of this.#pairs) {
        if (this.#unsaved.has(pair)) continue;
        const stored = { a: "accepted", r: "rejected", u: "undecided" }[localStorage.getItem(this.#key(pair))];
        const decision = stored ?? this.#initial(pair);
        changed ||= decision !== this.of(pair);
        this.#decided.set(pair, decision);
      }
    } catch {
      this.#storageWorks = false;
    }
    return changed;
  }

  #initial(pair) {
    return pair.acceptedEarlier ? "accepted" : "undecided";
  }

  // Short, since all local files may share one quota. The suffix keeps an old click from overruling a newer file.
  #key(pair) {
    return `wm:${pair.key}${pair.acceptedEarlier ? "+" : ""}`;
  }

  #write(pair, decision) {
    this.#decided.set(pair, decision);
    try {
      if (decision === this.#initial(pair)) localStorage.removeItem(this.#key(pair));
      else localStorage.setItem(this.#key(pair), decision[0]);
      this.#unsaved.delete(pair);
    } catch {
      this.#unsaved.add(pair);
    }
  }
}
