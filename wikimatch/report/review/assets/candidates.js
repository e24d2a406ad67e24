// The other partners that a document could have: its best candidates, or those that a search finds.

const CANDIDATES_SHOWN = 4;
const OPENING_CHARACTERS = 240;

class Candidates {
  #search;
  #onOpen;
  #item;
  #version;
  #documentsByButton = new WeakMap();

  constructor(search, onOpen) {
    this.#search = search;
    this.#onOpen = onOpen;
  }

  // The panels stay while the item and the decisions do, so that a person can read one result after another.
  show(item, version, openPair) {
    if (item !== this.#item || version !== this.#version) {
      this.#item = item;
      this.#version = version;
      const documents = item ? documentsOf(item) : [];
      const panels = documents.map((each, at) => this.#panel(each, at * CANDIDATES_SHOWN + 1));
      byId("candidates").replaceChildren(...panels);
    }
    for (const button of byId("candidates").querySelectorAll("button")) {
      button.ariaPressed = this.#documentsByButton.get(button).every((each) => openPair?.sides.includes(each));
    }
  }

  #panel(own, firstKey) {
    const panel = fromTemplate("partners");
    const input = panel.querySelector("input");
    const list = panel.querySelector(".choices");
    showName(panel.querySelector("bdi"), own);

    const offer = (found) => {
      const others = (found ?? bestCandidatesOf(own)).slice(0, CANDIDATES_SHOWN);
      list.replaceChildren(...others.map((other, at) => this.#button(own, other, firstKey + at)));
      if (others.length) return;
      const note = found ? "No document matches." : "No other candidate. Search for one.";
      list.append(element("p", { className: "note" }, note));
    };
    const offerResults = async () => {
      await this.#search.prepare();
      offer(this.#search.ranked(input.value, 1 - own.side));
    };
    offer();
    input.addEventListener("input", offerResults);
    input.addEventListener("keydown", async ({ key, isComposing }) => {
      if (isComposing) return;
      if (key === "Escape") leaveSearchBox();
      if (key !== "Enter") return;
      // Until a result is open, keys stay in the box, where they cannot decide the pair that is still on show.
      await offerResults();
      const first = list.querySelector("button");
      if (!first || !panel.isConnected) return;
      first.click();
      leaveSearchBox();
    });
    return panel;
  }

  #button(own, other, key) {
    const button = fromTemplate("choice");
    const [shortcut, name, state, opening] = button.children;
    button.id = `choose-${key}`;
    button.ariaKeyShortcuts = key;
    shortcut.textContent = key;
    showName(name, other);
    if (isPaired(other)) state.textContent = other.pairs.some(isAccepted) ? "in an accepted pair" : "in a pair";
    opening.textContent = other.text.slice(0, OPENING_CHARACTERS);
    opening.dir = directionOf(opening.textContent, other);
    button.title = opening.textContent;
    button.addEventListener("click", () => this.#onOpen(own, other));
    this.#documentsByButton.set(button, [own, other]);
    return button;
  }
}

function bestCandidatesOf(own) {
  const settled = own.pairs.filter((pair) => holds(pair) || pair.decision === "rejected");
  const isOpen = (other) => !settled.some((pair) => pair.sides.includes(other));
  const candidates = new Set([...freeCopiesOfPartners(own), ...(own.copyOf ?? own).candidates]);
  return [...candidates].filter(isOpen);
}

// Returns the unpaired copies of the documents that this one's copies are paired with. To take one displaces no pair.
function freeCopiesOfPartners(own) {
  const pairs = groupOfCopies(own).flatMap((each) => (each === own ? [] : each.pairs.filter(holds)));
  const partners = new Set(pairs.map((pair) => pair.sides[1 - own.side]));
  return [...partners].flatMap(groupOfCopies).filter((each) => !isPaired(each));
}

function groupOfCopies(member) {
  const original = member.copyOf ?? member;
  return [original, ...(original.copies ?? [])];
}

function leaveSearchBox() {
  byId("list").focus({ preventScroll: true });
}
