// The sentences of a pair of documents, and a person's corrections to their rows.
//
// A row is { sides, status, score }, where `sides` has the positions of its left and of its right sentences.
// A correction fixes a row, and the aligner's rows give way to it. The next run applies the same rules, in
// sentences/corrections.py.
//
// The browser stores a list of steps for each pair, so that work on one pair never writes over that on another.
// A step is { rows, time, round }: the rows that it fixed, when, and the round of its page.

const SENTENCE_STEPS = "wm-sentences:";
// A row with this status takes a correction back.
const RESTORED = "restored";

class PairSentences {
  #file;
  #storedText = null;
  #steps = [];
  #rows = null;
  isSaved = true;

  constructor(contents, file) {
    this.contents = contents;
    this.#file = file;
    this.fixed = contents.fixed;
  }

  get rows() {
    this.#rows ??= correctedRows(this.contents.aligned, this.fixed);
    return this.#rows;
  }

  get canUndo() {
    return this.#steps.some((step) => this.#applies(step));
  }

  textOf(row, side) {
    const sentences = row.sides[side].map((position) => this.contents.sentences[side][position]);
    return sentences.join("").trim();
  }

  correct(rows) {
    this.#save([...this.#steps, { rows, time: Date.now(), round: this.#file.round }]);
  }

  // Returns the rows that the last step had fixed.
  undo() {
    const last = this.#steps.findLast((step) => this.#applies(step));
    this.#save(this.#steps.filter((step) => step !== last));
    return last.rows;
  }

  // Takes over what another tab has stored, and returns whether there was anything new.
  reread() {
    if (!this.isSaved) return false;
    try {
      const text = localStorage.getItem(SENTENCE_STEPS + this.contents.key);
      if (text === this.#storedText) return false;
      this.#storedText = text;
      this.#replay(JSON.parse(text) ?? []);
      return true;
    } catch {
      // Without storage the page still works, and warns at the first correction.
      return false;
    }
  }

  #save(steps) {
    this.#replay(steps);
    this.#storedText = JSON.stringify(steps);
    try {
      localStorage.setItem(SENTENCE_STEPS + this.contents.key, this.#storedText);
      this.isSaved = true;
    } catch {
      this.isSaved = false;
    }
  }

  #applies({ rows, round, time }) {
    const isInFile = () => this.contents.fixed.some((inFile) => rows.some((row) => shareSentences(row, inFile)));
    return !this.#file.overrules({ round, time, subject: this.contents.key, isInFile });
  }

  #replay(steps) {
    let fixed = this.contents.fixed;
    for (const step of steps.filter((step) => this.#applies(step))) {
      const untouched = fixed.filter((old) => !step.rows.some((row) => shareSentences(old, row)));
      fixed = [...untouched, ...step.rows.filter((row) => row.status !== RESTORED)];
    }
    this.#steps = steps;
    this.fixed = fixed;
    this.#rows = null;
  }
}

function hasBothSides(row) {
  return row.sides[0].length > 0 && row.sides[1].length > 0;
}

function shareSentences(row, other) {
  const shareOnSide = (side) => row.sides[side].some((position) => other.sides[side].includes(position));
  return shareOnSide(0) || shareOnSide(1);
}

function areConsecutive(positions) {
  return positions.every((position, index) => position === positions[0] + index);
}

// Returns the fixed rows and what they leave of the aligner's, with every sentence in exactly one row.
function correctedRows(aligned, fixed) {
  if (!fixed.length) return aligned;
  const taken = [0, 1].map((side) => new Set(fixed.flatMap((row) => row.sides[side])));
  const rows = [...fixed];
  for (const row of aligned) {
    const left = row.sides[0].filter((position) => !taken[0].has(position));
    const right = row.sides[1].filter((position) => !taken[1].has(position));
    const isWhole = left.length === row.sides[0].length && right.length === row.sides[1].length;
    if (isWhole) rows.push(row);
    else rows.push(...remainingRows(left, right));
  }
  return inReadingOrder(rows);
}

// Nobody has judged what is left of a row that has lost sentences, so it is in doubt.
function remainingRows(left, right) {
  const row = { sides: [left, right], status: "doubtful", score: 0 };
  if (hasBothSides(row) && areConsecutive(left) && areConsecutive(right)) return [row];
  return [...left.map((position) => fixedRow([position], [])), ...right.map((position) => fixedRow([], [position]))];
}

// Returns the rows in the order of the left side. A right sentence that is alone follows the one before it.
function inReadingOrder(rows) {
  const rightOnly = new Map(rows.filter((row) => !row.sides[0].length).map((row) => [row.sides[1][0], row]));
  const ordered = [];

  function addRightOnlyFrom(position) {
    while (rightOnly.has(position)) {
      ordered.push(rightOnly.get(position));
      position = rightOnly.get(position).sides[1].at(-1) + 1;
    }
  }

  addRightOnlyFrom(0);
  const withLeft = rows.filter((row) => row.sides[0].length);
  for (const row of withLeft.sort((one, other) => one.sides[0][0] - other.sides[0][0])) {
    ordered.push(row);
    if (row.sides[1].length) addRightOnlyFrom(row.sides[1].at(-1) + 1);
  }
  return ordered;
}

// Returns the row in which a person has put these sentences.
function fixedRow(left, right) {
  const sides = [left, right];
  return hasBothSides({ sides }) ? { sides, status: "paired", score: 1 } : { sides, status: "alone", score: 0 };
}

// The functions below each return the rows that one kind of correction fixes, or none if it is not possible.

function rowsAfterDropping(row) {
  if (!hasBothSides(row)) return [];
  return [{ sides: row.sides, status: "dropped", score: 0 }];
}

function rowsAfterKeeping(row) {
  if (!hasBothSides(row)) return [];
  return [fixedRow(...row.sides)];
}

function rowsAfterMerging(row, other) {
  const sides = [0, 1].map((side) => [...row.sides[side], ...other.sides[side]].sort((one, next) => one - next));
  if (!sides.every(areConsecutive)) return [];
  return [fixedRow(...sides)];
}

// The first sentence of each side parts from the rest. If there is no rest, the two part from each other.
function rowsAfterSplitting(row) {
  const [left, right] = row.sides;
  if (left.length > 1 || right.length > 1) {
    return [fixedRow(left.slice(0, 1), right.slice(0, 1)), fixedRow(left.slice(1), right.slice(1))];
  }
  if (!hasBothSides(row)) return [];
  return [fixedRow(left, []), fixedRow([], right)];
}

// The left of one row is linked to the right of the other, and their former partners are left alone.
function rowsAfterLinking(marked, chosen) {
  const isLeftToRight = marked.sides[0].length > 0 && chosen.sides[1].length > 0;
  const [withLeft, withRight] = isLeftToRight ? [marked, chosen] : [chosen, marked];
  const linked = fixedRow(withLeft.sides[0], withRight.sides[1]);
  if (!hasBothSides(linked)) return [];
  return [
    linked,
    ...withRight.sides[0].map((position) => fixedRow([position], [])),
    ...withLeft.sides[1].map((position) => fixedRow([], [position])),
  ];
}
