// What a person chose, and what follows from it.
//
// A pair's `choice` is the person's own: accepted, rejected or undecided. Only that is stored. Its `decision` is worked
// out from all the choices. It is the same as the choice, unless an accepted pair has taken one of the pair's
// documents. Then it is "displaced", and `displacedBy` is that pair.
//
// Of two accepted pairs that share a document, the one with the higher `priority` stands. A choice by hand has the time
// at which it was made, so the later one wins. A bulk step has the lowest priority, so it never wins against one.

const LOWEST_PRIORITY = 0;

class Decisions {
  // This grows with each change, so that others know when to work out their lists again.
  version = 0;
  #collection;
  #storage;
  #decidedAt;
  #history;
  #highestPriority;
  #unsaved = new Set();

  constructor(collection, contents, onChangeElsewhere) {
    this.#collection = collection;
    this.#decidedAt = contents.decidedAt;
    this.#highestPriority = contents.decidedAt;
    this.#storage = new ChoiceStorage(collection, contents);
    this.#history = this.#storage.readHistory();
    for (const pair of collection.pairs) pair.priority = contents.decidedAt;
    if (!this.reread()) this.#workOutDecisions();

    let waiting;
    const rereadSoon = () => {
      clearTimeout(waiting);
      waiting = setTimeout(() => this.reread() && onChangeElsewhere(), 30);
    };
    addEventListener("storage", rereadSoon);
    // Not every browser sends storage events between local files.
    addEventListener("focus", rereadSoon);
  }

  get areSaved() {
    return this.#storage.works && !this.#unsaved.size;
  }

  get wouldBeLost() {
    return this.#unsaved.size > 0;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  // One step by hand. `place` says where on the page it was made, and `undo` gives that back.
  choose(pair, choice, place) {
    const changesNothing = pair.choice === choice && choice !== "accepted";
    if (changesNothing) return;
    this.#highestPriority = Math.max(Date.now(), this.#highestPriority + 1);
    this.#takeStep([pair], choice, this.#highestPriority, place);
  }

  // One step that accepts those of the pairs that are undecided and share no document. Returns how many they are.
  acceptRemaining(pairs, place) {
    const accepted = [];
    const taken = new Set();
    for (const pair of pairs) {
      if (!isUndecided(pair) || pair.sides.some((each) => taken.has(each))) continue;
      accepted.push(pair);
      for (const each of pair.sides) taken.add(each);
    }
    this.#takeStep(accepted, "accepted", LOWEST_PRIORITY, place);
    return accepted.length;
  }

  // Returns the pairs and the place of the last step. A pair that another page has changed since is left alone.
  undo() {
    const { changes, place } = this.#history.pop();
    const pairs = [];
    for (const [key, letterBefore, priorityBefore, letterAfter] of changes) {
      const pair = this.#collection.pairWithKey(key);
      if (pair?.choice[0] !== letterAfter) continue;
      this.#write(pair, CHOICE_BY_LETTER[letterBefore], priorityBefore);
      pairs.push(pair);
    }
    this.#storage.writeHistory(this.#history);
    this.#workOutDecisions();
    return { pairs, place };
  }

  noteDownload(subjects) {
    this.#storage.noteDownload(subjects);
  }

  // Takes in what other tabs have stored. Returns whether anything has changed.
  reread() {
    const stored = this.#storage.readChoices();
    if (!this.#storage.works) return false;
    let changed = false;
    for (const pair of this.#collection.pairs) {
      if (this.#unsaved.has(pair)) continue;
      const entry = stored.get(pair);
      const choice = entry?.choice ?? pair.inFile;
      const priority = entry?.priority ?? this.#decidedAt;
      if (choice !== pair.choice || (choice === "accepted" && priority !== pair.priority)) changed = true;
      pair.choice = choice;
      pair.priority = priority;
      pair.wasTouched = Boolean(entry);
      this.#highestPriority = Math.max(this.#highestPriority, priority);
    }
    if (changed) this.#workOutDecisions();
    return changed;
  }

  #takeStep(pairs, choice, priority, place) {
    const changes = pairs.map((pair) => [pair.key, pair.choice[0], pair.priority, choice[0]]);
    for (const pair of pairs) this.#write(pair, choice, priority);
    this.#history.push({ changes, place });
    this.#storage.writeHistory(this.#history);
    this.#workOutDecisions();
  }

  #write(pair, choice, priority) {
    pair.choice = choice;
    pair.priority = priority;
    pair.wasTouched = true;
    if (this.#storage.writeChoice(pair, choice, priority)) this.#unsaved.delete(pair);
    else this.#unsaved.add(pair);
  }

  #workOutDecisions() {
    for (const pair of this.#collection.pairs) pair.decision = pair.choice;
    const accepted = [];
    for (const pair of this.#collection.pairsWithRivals) {
      pair.displacedBy = null;
      if (pair.choice === "accepted") accepted.push(pair);
    }
    accepted.sort((one, other) => other.priority - one.priority);
    for (const pair of accepted) {
      if (!pair.displacedBy) displaceRivalsOf(pair);
    }
    this.version += 1;
  }
}

function displaceRivalsOf(pair) {
  for (const each of pair.sides) {
    for (const rival of each.pairs) {
      if (rival === pair || rival.choice === "rejected") continue;
      rival.decision = "displaced";
      rival.displacedBy ??= pair;
    }
  }
}
