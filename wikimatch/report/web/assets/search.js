// Search that forgives case, accents, and the ways in which Arabic script gets typed.

const SEARCH_SPELLINGS = {
  "œ": "oe", "æ": "ae", "ß": "ss", "ς": "σ", "ı": "i", "’": "'", "ʼ": "'",
  "ك": "ک", "ي": "ی", "ى": "ی", "ة": "ه", "ە": "ه", "ٱ": "ا",
  ...Object.fromEntries(["٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹"].flatMap((digits) => [...digits].map((digit, value) => [digit, value]))),
};
const SEARCH_SPELLING = new RegExp(`[${Object.keys(SEARCH_SPELLINGS).join("")}]`, "g");
// Accents, Hebrew and Arabic vowel marks, tatweel, and invisible characters.
const IGNORED_IN_SEARCH = /[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;
const HALF_SPACE = "\u200c";
const INDEXING_MILLISECONDS = 10;

function folded(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED_IN_SEARCH, "");
  return bare.replace(SEARCH_SPELLING, (letter) => SEARCH_SPELLINGS[letter]);
}

// A hamza may sit on any of its three carriers, as in مسأله and مسئله.
function patternOfLetter(letter) {
  if ("أئؤ".includes(letter)) return "[ایو]";
  return folded(letter).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

// Where the query has a half-space, a text may have a half-space, a space or nothing.
function patternOfWord(word) {
  const pieces = word.split(HALF_SPACE).map((piece) => [...piece].map(patternOfLetter).join(""));
  return pieces.filter(Boolean).join(" ?");
}

// Returns a regular expression for each word of a query.
function patternsOf(query) {
  const words = query.normalize("NFC").split(/\s+/);
  return words.map(patternOfWord).filter(Boolean).map((source) => new RegExp(source));
}

class Search {
  #documents;
  #indexed;

  constructor(documents) {
    this.#documents = documents;
  }

  // What holds every word of the query, or null for no query. This and `ranked` need `prepare` to have finished.
  find(query) {
    const patterns = patternsOf(query);
    if (!patterns.length) return null;
    const holders = patterns.map((pattern) => new Set(this.#documents.filter((each) => pattern.test(each.folded))));
    return {
      patterns,
      has: (each) => holders.every((own) => own.has(each)),
      hasPair: ({ sides }) => holders.every((own) => own.has(sides[0]) || own.has(sides[1])),
    };
  }

  // The documents of one side that hold every word, with those first that have it in a short name.
  ranked(query, side) {
    const found = this.find(query);
    const rank = (each) => (found.patterns.every((pattern) => pattern.test(folded(nameOf(each)))) ? nameOf(each).length : 1e6);
    const hits = found && this.#documents.filter((each) => each.side === side && found.has(each));
    return hits?.map((each) => [rank(each), each]).sort(([one], [other]) => one - other).map(([, each]) => each);
  }

  prepare() {
    return (this.#indexed ??= this.#index());
  }

  // In slices, so that typing goes on meanwhile.
  async #index() {
    let since = performance.now();
    for (const each of this.#documents) {
      each.folded = [each.id, each.title, each.text].map(folded).join("\n");
      if (performance.now() - since > INDEXING_MILLISECONDS) {
        await new Promise((resume) => setTimeout(resume));
        since = performance.now();
      }
    }
  }
}

// Wraps the searched words in the text under `root`, as they were typed there.
function highlight(root, patterns) {
  const anyWord = new RegExp(patterns.map(({ source }) => source).join("|"), "g");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter(({ data }) => folded(data).search(anyWord) >= 0)) {
    const starts = []; // in the node, of each folded character
    let [plain, at] = ["", 0];
    for (const letter of node.data) {
      plain += folded(letter);
      while (starts.length < plain.length) starts.push(at);
      at += letter.length;
    }
    for (const { 0: word, index } of [...plain.matchAll(anyWord)].reverse()) {
      const range = new Range();
      range.setStart(node, Math.min(starts[index], node.length));
      range.setEnd(node, Math.min(starts[index + word.length] ?? at, node.length));
      if (!range.collapsed) range.surroundContents(element("mark", { className: "found" }));
    }
  }
}
