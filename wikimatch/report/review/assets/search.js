// Search that forgives case, accents, and the ways in which Arabic script gets typed.

const SEARCH_SPELLINGS = {
  "œ": "oe", "æ": "ae", "ß": "ss", "ς": "σ", "ı": "i", "’": "'", "ʼ": "'",
  "ك": "ک", "ي": "ی", "ى": "ی", "ة": "ه", "ە": "ه", "ٱ": "ا",
  ...Object.fromEntries(["٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹"].flatMap((digits) => [...digits].map((digit, value) => [digit, value]))),
};
const SEARCH_SPELLING = new RegExp(`[${Object.keys(SEARCH_SPELLINGS).join("")}]`, "g");
// Accents, Hebrew and Arabic vowel marks, tatweel, and invisible characters.
const IGNORED_IN_SEARCH = /[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;
const INDEXING_MILLISECONDS = 10;

function folded(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(IGNORED_IN_SEARCH, "");
  return bare.replace(SEARCH_SPELLING, (letter) => SEARCH_SPELLINGS[letter]);
}

class Search {
  #pairs;
  #texts = [];
  #indexed;

  constructor(pairs) {
    this.#pairs = pairs;
  }

  // The pairs that hold every word of the query, or null for no query. It needs `prepare` to have finished.
  find(query) {
    const words = folded(query).split(/\s+/).filter(Boolean);
    if (!words.length) return null;
    return new Set(this.#pairs.filter((_, at) => words.every((word) => this.#texts[at].includes(word))));
  }

  prepare() {
    return (this.#indexed ??= this.#index());
  }

  // In slices, so that typing goes on meanwhile.
  async #index() {
    let since = performance.now();
    for (const { sides } of this.#pairs) {
      this.#texts.push(sides.flatMap((side) => [side.id, side.title, side.text].map(folded)).join("\n"));
      if (performance.now() - since > INDEXING_MILLISECONDS) {
        await new Promise((resume) => setTimeout(resume));
        since = performance.now();
      }
    }
  }
}
