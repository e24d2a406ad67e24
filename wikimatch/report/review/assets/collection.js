// The documents, and the pairs among them: those that came with the page, and those that the reviewer makes.

class Collection {
  pairs = [];
  // Only these share a document with another pair, so only these can be displaced.
  pairsWithRivals = new Set();
  #pairsByKey = new Map();
  #documentsByKey = [new Map(), new Map()];

  constructor(sides, pairs) {
    this.documents = sides.flat();
    for (const [side, own] of sides.entries()) {
      for (const each of own) {
        Object.assign(each, { side, pairs: [], copyOf: own[each.copyOf], candidates: each.candidates.map((at) => sides[1 - side][at]) });
        if (each.copyOf) (each.copyOf.copies ??= []).push(each);
        this.#documentsByKey[side].set(each.key, each);
      }
    }
    for (const pair of pairs) this.#add(pair.ends.map((at, side) => sides[side][at]), pair);
  }

  // The pair of a left and a right document, in either order. It is made if there is none.
  pairOf(one, other) {
    const sides = one.side ? [other, one] : [one, other];
    return this.#pairsByKey.get(keyOf(sides)) ?? this.#add(sides, { origin: "made", probability: null, links: [], marks: [[], []] });
  }

  // Nothing for a key of other documents.
  pairWithKey(key) {
    const sides = key.split(".").map((own, side) => this.#documentsByKey[side]?.get(own));
    return sides.length === 2 && sides.every(Boolean) ? this.pairOf(...sides) : undefined;
  }

  #add(sides, pair) {
    const inFile = ["accepted", "rejected"].includes(pair.origin) ? pair.origin : "undecided";
    pair.sides = sides;
    pair.index = this.pairs.length;
    pair.key = keyOf(sides);
    pair.inFile = inFile;
    // The class Decisions explains these, and keeps them up to date.
    pair.choice = inFile;
    pair.decision = inFile;
    pair.priority = 0;
    pair.displacedBy = null;
    pair.wasTouched = false;
    this.pairs.push(pair);
    this.#pairsByKey.set(pair.key, pair);
    for (const each of sides) {
      for (const rival of each.pairs) this.pairsWithRivals.add(rival).add(pair);
      each.pairs.push(pair);
    }
    return pair;
  }
}

const keyOf = ([left, right]) => `${left.key}.${right.key}`;
const isUndecided = (pair) => pair.decision === "undecided";
const isAccepted = (pair) => pair.decision === "accepted";
const holds = (pair) => isAccepted(pair) || (isUndecided(pair) && ["proposed", "accepted"].includes(pair.origin));
const isPaired = (each) => each.pairs.some(holds);
const rivalsOf = (pair) => pair.sides.flatMap((each) => each.pairs).filter((other) => other !== pair);
// A list shows pairs and single documents alike.
const documentsOf = (item) => item.sides ?? [item];
