// The other partners that a document could have: its best candidates, or those that a search finds.

const CANDIDATES_SHOWN = 4;
const OPENING_CHARACTERS = 240;

class Candidates {
  #search;
  #onChoose;

  constructor(search, onChoose) {
    [this.#search, this.#onChoose] = [search, onChoose];
  }

  show(documents) {
    byId("candidates").replaceChildren(...documents.map((each, at) => this.#panel(each, at * CANDIDATES_SHOWN + 1)));
  }

  #panel(own, firstKey) {
    const panel = fromTemplate("partners");
    const [input, list] = ["input", ".choices"].map((selector) => panel.querySelector(selector));
    showName(panel.querySelector("bdi"), own);
    const offer = (others, none) => {
      const buttons = others.slice(0, CANDIDATES_SHOWN).map((other, at) => this.#button(own, other, firstKey + at));
      list.replaceChildren(...(buttons.length ? buttons : [element("p", { className: "note" }, none)]));
    };
    const isRuledOut = (other) => own.pairs.some((pair) => pair.sides.includes(other) && (holds(pair) || pair.decision === "rejected"));
    const offerBest = () => offer((own.copyOf ?? own).candidates.filter((other) => !isRuledOut(other)), "No other candidate. Search for one.");
    offerBest();
    input.addEventListener("input", async () => {
      await this.#search.prepare();
      const found = this.#search.ranked(input.value, 1 - own.side);
      if (found) offer(found, "No document matches.");
      else offerBest();
    });
    input.addEventListener("keydown", ({ key, isComposing }) => ["Enter", "Escape"].includes(key) && !isComposing && byId("list").focus({ preventScroll: true }));
    return panel;
  }

  #button(own, other, key) {
    const button = fromTemplate("choice");
    const [shortcut, name, state, opening] = button.children;
    button.id = `choose-${key}`;
    button.ariaKeyShortcuts = shortcut.textContent = key;
    showName(name, other);
    state.textContent = other.pairs.some(isAccepted) ? "in an accepted pair" : isPaired(other) ? "in a pair" : "";
    button.title = opening.textContent = other.text.slice(0, OPENING_CHARACTERS);
    opening.dir = directionOf(opening.textContent, other);
    button.addEventListener("click", (event) => isSingle(event) && this.#onChoose(own, other));
    return button;
  }
}
