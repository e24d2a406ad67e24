// What the browser remembers. Each pair has an entry of its own, so that two tabs never write over each other.
//
// An entry is a person's choice, the round of the page that it was made on, its time, and its priority.

const CHOICE_PREFIX = "wm2:";
const DOWNLOAD_PREFIX = "wm2-downloaded:";
const HISTORY_PREFIX = "wm3-history:";
const SECOND_RELEASE_HISTORY = "wm2-history";
const CHOICE_BY_LETTER = { a: "accepted", r: "rejected", u: "undecided" };
const MOST_CHANGES_REMEMBERED = 30_000;
// File systems round the time of a file, so it can seem older than the download that wrote it.
const FILE_TIME_ERROR_MS = 2000;

// In Chromium, a local file that uses localStorage as soon as it loads sometimes gets an empty storage that saves
// nothing, with no error. Reading the cookies waits for an answer from the browser's main process, and prevents that.
function waitUntilBrowserKnowsPage() {
  void document.cookie;
}

// The decisions file that this page was made from. One rule says when it overrules what the browser has stored, for
// choices of pairs and corrections of sentences alike.
//
// The file overrules an older entry that was downloaded before the file was saved. If nothing was downloaded from the
// page of the entry's round, the file was written by hand, and overrules the older entries that it has a row for.
//
// Downloads are noted by subject, since a download need not hold all that is stored. The subject of a choice is its
// round. That of a correction is its pair's sentences, which only some pages have.
class DecisionsFile {
  #savedAt;

  constructor({ round, decidedAt }) {
    this.round = round;
    this.#savedAt = decidedAt;
  }

  // `isInFile` is a function, since its answer takes a search and is seldom needed.
  overrules({ round, time, subject, isInFile }) {
    if (round === this.round || time >= this.#savedAt) return false;
    if (time <= this.#lastDownloadBeforeSaving(subject)) return true;
    return !this.#lastDownloadBeforeSaving(round) && isInFile();
  }

  // Returns 0 if there was none.
  #lastDownloadBeforeSaving(subject) {
    const isEarlier = ({ time, round }) => round !== this.round && time <= this.#savedAt + FILE_TIME_ERROR_MS;
    const downloads = downloadNotes(subject).map((note) => {
      const [time, round] = note.split(":");
      return { time: Number(time), round };
    });
    return downloads.findLast(isEarlier)?.time ?? 0;
  }
}

// Each note has the time of a download and the round of its page.
function downloadNotes(subject) {
  try {
    return localStorage.getItem(DOWNLOAD_PREFIX + subject)?.split(" ") ?? [];
  } catch {
    return [];
  }
}

class ChoiceStorage {
  works = true;
  #collection;
  #round;
  #file;
  #historyName;
  #jsonByStep = new WeakMap();

  constructor(collection, { round, decidedAt, pageKey }) {
    this.#collection = collection;
    this.#round = round;
    this.#file = new DecisionsFile({ round, decidedAt });
    this.#historyName = HISTORY_PREFIX + pageKey;
    this.#attempt(() => {
      waitUntilBrowserKnowsPage();
      localStorage.setItem("wikimatch", "");
      localStorage.removeItem("wikimatch");
      this.#takeOverFirstRelease();
      this.#takeOverSecondRelease();
    });
  }

  // Returns a map from each pair to its stored choice and priority, without those that the file overrules.
  readChoices() {
    const choices = new Map();
    this.#attempt(() => {
      for (const name of Object.keys(localStorage)) {
        if (!name.startsWith(CHOICE_PREFIX)) continue;
        const pair = this.#collection.pairWithKey(name.slice(CHOICE_PREFIX.length));
        if (!pair) continue;
        const [letter, round, time, priority = time] = localStorage.getItem(name).split(" ");
        const entry = { round, time: Number(time), subject: round, isInFile: () => pair.inFile !== "undecided" };
        if (!CHOICE_BY_LETTER[letter] || this.#file.overrules(entry)) continue;
        choices.set(pair, { choice: CHOICE_BY_LETTER[letter], priority: Number(priority) });
      }
    });
    return choices;
  }

  // Returns whether the choice was saved.
  writeChoice(pair, choice, priority) {
    const entry = `${choice[0]} ${this.#round} ${Date.now()} ${priority}`;
    return this.#write(CHOICE_PREFIX + pair.key, entry);
  }

  readHistory() {
    try {
      return JSON.parse(localStorage.getItem(this.#historyName)) ?? [];
    } catch {
      return [];
    }
  }

  // Only the latest steps are kept. If even they do not fit, Undo still works until the page is closed.
  writeHistory(steps) {
    let room = MOST_CHANGES_REMEMBERED;
    const lastLeftOut = steps.findLastIndex((step) => {
      room -= step.changes.length;
      return room < 0;
    });
    const texts = steps.slice(lastLeftOut + 1).map((step) => this.#asJson(step));
    this.#write(this.#historyName, `[${texts.join(",")}]`);
  }

  // A bulk step can hold thousands of changes, so each step is turned into JSON only once.
  #asJson(step) {
    if (!this.#jsonByStep.has(step)) this.#jsonByStep.set(step, JSON.stringify(step));
    return this.#jsonByStep.get(step);
  }

  // A download holds this round's choices, and the entries of these further subjects.
  noteDownload(subjects) {
    const note = `${Date.now()}:${this.#round}`;
    for (const subject of [this.#round, ...subjects]) {
      this.#write(DOWNLOAD_PREFIX + subject, [...downloadNotes(subject), note].join(" "));
    }
  }

  // The first release kept only a letter, under a key of its own.
  #takeOverFirstRelease() {
    if (!Object.keys(localStorage).some((name) => name.startsWith("wm:"))) return;
    for (const pair of this.#collection.pairs) {
      if (pair.inFile === "rejected") continue;
      const suffix = pair.inFile === "accepted" ? "+" : "";
      const choice = CHOICE_BY_LETTER[localStorage.getItem(`wm:${pair.releasedKey}${suffix}`)];
      if (choice && !localStorage.getItem(CHOICE_PREFIX + pair.key)) this.writeChoice(pair, choice, Date.now());
    }
  }

  // The second release stored a displaced pair as rejected. Its history tells those from a person's own rejections,
  // since they were made in a step that accepted another pair.
  #takeOverSecondRelease() {
    const saved = JSON.parse(localStorage.getItem(SECOND_RELEASE_HISTORY));
    if (saved?.round !== this.#round) return;
    const displaced = new Map();
    const steps = [];
    for (const step of saved.steps) {
      const acceptsPair = step[0][2] === "a";
      const changes = [];
      for (const [key, before, after] of step) {
        if (acceptsPair && after === "r") {
          displaced.set(key, before);
        } else {
          changes.push([key, displaced.get(key) ?? before, LOWEST_PRIORITY, after]);
          displaced.delete(key);
        }
      }
      steps.push({ changes });
    }
    for (const [key, before] of displaced) {
      const pair = this.#collection.pairWithKey(key);
      const isStillRejected = localStorage.getItem(CHOICE_PREFIX + key)?.startsWith(`r ${this.#round} `);
      if (pair && isStillRejected) this.writeChoice(pair, CHOICE_BY_LETTER[before], LOWEST_PRIORITY);
    }
    this.writeHistory(steps);
    localStorage.removeItem(SECOND_RELEASE_HISTORY);
  }

  // Returns whether it worked. When the storage is full, the undo histories of other pages make room.
  #write(name, value) {
    try {
      localStorage.setItem(name, value);
      return true;
    } catch {
      return this.#forgetAnotherHistory() && this.#write(name, value);
    }
  }

  // Returns whether there was one.
  #forgetAnotherHistory() {
    if (!this.works) return false;
    const other = Object.keys(localStorage).find((name) => name.startsWith(HISTORY_PREFIX) && name !== this.#historyName);
    if (other) localStorage.removeItem(other);
    return Boolean(other);
  }

  #attempt(work) {
    try {
      work();
    } catch {
      this.works = false;
    }
  }
}
