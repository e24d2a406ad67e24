// The decisions, kept in localStorage with an entry for each pair, so that two tabs never write over each other.
//
// An entry is a click: its decision, the round of the page that it was made on, and its time. The decisions file that
// this page was made from overrules an older click that was downloaded. If nothing was downloaded from that round's
// page, the file was written by hand, and overrules the older clicks on the pairs that it has.

const CLICK = "wm2:";
const DOWNLOADED = "wm2-downloaded:";
const HISTORY = "wm2-history";
const BY_LETTER = { a: "accepted", r: "rejected", u: "undecided" };
const MOST_CHANGES_REMEMBERED = 30_000;

// In Chromium, a local file that uses localStorage as soon as it loads sometimes gets an empty storage that saves
// nothing, with no error. Reading the cookies waits for an answer from the browser's main process, and prevents that.
function waitUntilBrowserKnowsPage() {
  void document.cookie;
}

class Decisions {
  #collection;
  #round;
  #decidedAt;
  #unsaved = new Set();
  #history = [];
  #storageWorks = true;

  constructor(collection, { round, decidedAt }, onChangeElsewhere) {
    [this.#collection, this.#round, this.#decidedAt] = [collection, round, decidedAt];
    this.#withStorage(() => {
      waitUntilBrowserKnowsPage();
      localStorage.setItem("wikimatch", "");
      localStorage.removeItem("wikimatch");
      const saved = JSON.parse(localStorage.getItem(HISTORY));
      if (saved?.round === round) this.#history = saved.steps;
      this.#takeOverFirstFormat();
    });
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

  // One step. To accept a pair rejects the others of its documents, and the documents that this frees are returned.
  set(pairs, decision) {
    const step = [];
    const freed = [];
    const change = (pair, to) => {
      if (pair.decision !== to) step.push([pair.key, pair.decision[0], to[0]]);
      this.#write(pair, to);
    };
    for (const pair of pairs) {
      if (pairs.length > 1 && !isUndecided(pair)) continue; // an earlier one has taken one of its documents
      const displaced = isAccepted(pair) && decision !== "accepted" ? this.#displacedBy(pair) : [];
      change(pair, decision);
      for (const [rival, before] of displaced) change(rival, rivalsOf(rival).some(isAccepted) ? "undecided" : before);
      for (const rival of decision === "accepted" ? rivalsOf(pair) : []) {
        if (holds(rival)) freed.push(...rival.sides);
        if (holds(rival) || rival.origin === "suggested") change(rival, "rejected");
      }
    }
    if (step.length) this.#remember([...this.#history, step]);
    return freed.filter((each) => !isPaired(each));
  }

  // The pairs that are still rejected only because this one was accepted, each with its decision before that.
  #displacedBy(pair) {
    const lastStepOf = ({ key }) => this.#history.findLast((step) => step.some(([each]) => each === key));
    const step = lastStepOf(pair);
    const rivals = step ? rivalsOf(pair).filter((rival) => rival.decision === "rejected" && lastStepOf(rival) === step) : [];
    return rivals.map((rival) => [rival, BY_LETTER[step.find(([key]) => key === rival.key)[1]]]);
  }

  // Returns the pairs of the last step. One that another tab has changed since is left alone.
  undo() {
    const step = this.#history.at(-1);
    this.#remember(this.#history.slice(0, -1));
    return step.map(([key, before, after]) => {
      const pair = this.#collection.pairWithKey(key);
      if (pair.decision[0] === after) this.#write(pair, BY_LETTER[before]);
      return pair;
    });
  }

  noteDownload() {
    this.#withStorage(() => localStorage.setItem(DOWNLOADED + this.#round, Date.now()));
  }

  // Returns whether anything has changed.
  reread() {
    const clicks = new Map();
    this.#withStorage(() => {
      for (const name of Object.keys(localStorage)) {
        const pair = name.startsWith(CLICK) && this.#collection.pairWithKey(name.slice(CLICK.length));
        const click = pair && this.#clickOn(pair);
        if (click) clicks.set(pair, click);
      }
    });
    if (!this.#storageWorks) return false;
    const wanted = (pair) => clicks.get(pair)?.decision ?? pair.inFile;
    const timeOf = (pair) => clicks.get(pair)?.time ?? this.#decidedAt;
    let changed = false;
    for (const pair of this.#collection.pairs) {
      // Pages of different rounds can have accepted one document twice. The later decision stands.
      const isOutdone = clicks.size && wanted(pair) === "accepted" && rivalsOf(pair).some((rival) => wanted(rival) === "accepted" && timeOf(rival) >= timeOf(pair));
      const decision = this.#unsaved.has(pair) ? pair.decision : isOutdone ? "undecided" : wanted(pair);
      changed ||= decision !== pair.decision;
      pair.decision = decision;
    }
    return changed;
  }

  #clickOn(pair) {
    const [letter, round, written] = localStorage.getItem(CLICK + pair.key).split(" ");
    const time = Number(written);
    const isOlderThanFile = round !== this.#round && time < this.#decidedAt;
    const downloadedAt = Number(localStorage.getItem(DOWNLOADED + round));
    const isOverruled = isOlderThanFile && (downloadedAt ? time <= downloadedAt : pair.inFile !== "undecided");
    return isOverruled ? undefined : { decision: BY_LETTER[letter], time };
  }

  // The first release kept only a letter, under a key of its own.
  #takeOverFirstFormat() {
    for (const pair of localStorage.length ? this.#collection.pairs : []) {
      const letter = pair.inFile !== "rejected" && localStorage.getItem(`wm:${pair.releasedKey}${pair.inFile === "accepted" ? "+" : ""}`);
      if (letter && !localStorage.getItem(CLICK + pair.key)) this.#write(pair, BY_LETTER[letter]);
    }
  }

  #write(pair, decision) {
    pair.decision = decision;
    try {
      localStorage.setItem(CLICK + pair.key, `${decision[0]} ${this.#round} ${Date.now()}`);
      this.#unsaved.delete(pair);
    } catch {
      this.#unsaved.add(pair);
    }
  }

  #remember(history) {
    this.#history = history;
    let room = MOST_CHANGES_REMEMBERED;
    const steps = history.slice(history.findLastIndex((step) => (room -= step.length) < 0) + 1);
    try {
      localStorage.setItem(HISTORY, JSON.stringify({ round: this.#round, steps }));
    } catch {
      // Undo still works until the page is closed.
    }
  }

  #withStorage(work) {
    try {
      work();
    } catch {
      this.#storageWorks = false;
    }
  }
}
