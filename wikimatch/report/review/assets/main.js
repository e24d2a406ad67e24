// The page's state, and what each key and button does to it.

const contents = JSON.parse(byId("contents").textContent);

const languages = contents.langs.map(languageOf);
const collection = new Collection(contents.sides, contents.pairs);
const decisions = new Decisions(collection, contents, render);
const search = new Search(collection.documents);
const view = new PairView(languages);
const candidates = new Candidates(search, pairUp);
const list = new ItemList(languages, choose);
const map = new PairMap(collection.pairs.filter((pair) => pair.points), choose);

const byPromise = collection.documents.toSorted((one, other) => (one.promise ?? -1) - (other.promise ?? -1));
const isListed = (pair) => !isUndecided(pair) || !["suggested", "made"].includes(pair.origin);
const PARTS = {
  pairs: { noun: "pair", order: "Least certain first", items: () => collection.pairs.filter(isListed) },
  suggestions: { noun: "suggestion", order: "Below the precision, likeliest first", items: () => collection.pairs.filter((pair) => pair.origin === "suggested") },
  unmatched: { noun: "unmatched document", order: "Most promising first", items: () => byPromise.filter((each) => !each.copyOf && !isPaired(each)) },
  copies: { noun: "grouped copy", order: "Each beside its original", items: () => byPromise.filter((each) => each.copyOf && !isPaired(each)) },
};

const isFound = (item) => !found || (item.sides ? found.hasPair(item) : found.has(item));
const passes = (item, wanted) => wanted === "all" || !item.sides || item.decision === wanted;
const say = (words) => (byId("status").textContent = words);

let part = "pairs";
let filter = "all";
let found = null;
let shown = [];
let current = collection.pairs.find((pair) => isListed(pair) && isUndecided(pair));

const sentenceReview = contents.sentences && new SentenceReview(contents.sentences, { collection, languages, say, render, round: contents.round, decidedAt: contents.decidedAt });
const correctionRows = () => (sentenceReview ? sentenceReview.decisionRows() : contents.correctionRows);

function render() {
  const items = Object.fromEntries(Object.entries(PARTS).map(([name, own]) => [name, own.items().filter(isFound)]));
  shown = items[part].filter((item) => passes(item, filter));
  if (!shown.includes(current)) current = shown[0];
  const position = shown.indexOf(current);
  const remaining = shown.filter(isUndecided).length;
  const hasPairs = ["pairs", "suggestions"].includes(part);

  showChoice("parts", part, (name) => items[name].length);
  showChoice("filters", filter, (wanted) => items[part].filter((item) => passes(item, wanted)).length);
  const enabled = {
    accept: current?.sides,
    reject: current?.sides,
    clear: current?.sides && !isUndecided(current),
    undo: decisions.canUndo,
    previous: position > 0,
    next: position < shown.length - 1,
    "accept-rest": remaining,
    download: contents.absent.length || correctionRows().length || !collection.pairs.every(isUndecided),
    finish: collection.pairs.some(isAccepted),
  };
  for (const [id, isEnabled] of Object.entries(enabled)) byId(id).disabled = !isEnabled;
  byId("filters").hidden = !hasPairs;
  byId("accept-rest").hidden = byId("map").parentElement.hidden = part !== "pairs";
  byId("accept-rest").textContent = `Accept ${numeral(remaining)} remaining`;
  byId("order").textContent = PARTS[part].order;
  byId("unsaved").hidden = decisions.areSaved;
  byId("nothing").hidden = Boolean(current);
  byId("nothing").textContent = whyNothingIsShown();

  view.show(current, position, shown.length, found);
  candidates.show(current ? documentsOf(current) : []);
  list.show(shown, current);
  map.show(shown.filter((item) => item.points), current?.points && current);
  sentenceReview?.show(current);
}

function showChoice(id, chosen, countOf) {
  for (const button of byId(id).children) {
    button.ariaPressed = button.value === chosen;
    button.firstElementChild.textContent = numeral(countOf(button.value));
  }
}

function whyNothingIsShown() {
  if (part === "pairs" && !collection.pairs.some(isListed)) return "There are no pairs to review. Try the suggestions and the unmatched documents, or a lower --precision.";
  const kind = filter === "all" || byId("filters").hidden ? PARTS[part].noun : `${filter} ${PARTS[part].noun}`;
  return found ? `No ${kind} matches the search.` : `There are no ${kind.replace(/y$/, "ie")}s.`;
}

function choose(item) {
  current = item;
  render();
  byId("summary").scrollIntoView({ block: "start" });
}

// Go to a pair, wherever it is listed.
function reveal(pair) {
  if (!isFound(pair)) [found, byId("search").value] = [null, ""];
  if (!passes(pair, filter)) filter = "all";
  if (!PARTS[part].items().includes(pair)) part = pair.origin === "suggested" ? "suggestions" : "pairs";
  choose(pair);
}

const aboutFreed = (freed) => (freed.length ? ` ${freed.slice(0, 2).map(quotedName).join(" and ")}${freed.length > 2 ? " and others" : ""} ${freed.length > 1 ? "are" : "is"} now unmatched.` : "");

function decide(chosen, decision, next) {
  const freed = decisions.set(chosen, decision);
  const remaining = PARTS[part].items().filter(isUndecided).length;
  const done = `${decision === "undecided" ? "Cleared" : capitalised(decision)} ${counted(chosen.length, "pair")}.`;
  const allDone = collection.pairs.some((pair) => isListed(pair) && isUndecided(pair)) ? "Some pairs are still undecided." : "All are decided: download the decisions.";
  say(`${done}${aboutFreed(freed)} ${remaining ? `${numeral(remaining)} to go.` : allDone}`);
  // The last pair may have left the filter, and then its neighbour takes its place.
  choose([next, current, neighbour(1), neighbour(-1)].find((pair) => pair && passes(pair, filter)));
}

function pairUp(own, other) {
  const pair = collection.pairOf(own, other);
  const next = shown.slice(shown.indexOf(current) + 1).find((item) => !documentsOf(item).some((each) => pair.sides.includes(each)));
  const freed = decisions.set([pair], "accepted");
  say(`Paired ${quotedName(own)} with ${quotedName(other)}.${aboutFreed(freed)}`);
  choose(next ?? pair);
}

function neighbour(step) {
  return shown[shown.indexOf(current) + step];
}

const actions = {
  accept: () => decide([current], "accepted", neighbour(1)),
  reject: () => decide([current], "rejected", neighbour(1)),
  clear: () => decide([current], "undecided"),
  "accept-rest": () => decide(shown.filter(isUndecided), "accepted"),
  next: () => choose(neighbour(1)),
  previous: () => choose(neighbour(-1)),
  undo() {
    const undone = decisions.undo();
    say(`Undid the decision on ${counted(undone.length, "pair")}.`);
    const listed = undone.find((pair) => isListed(pair) || pair.origin === "suggested");
    if (listed) reveal(listed);
    else choose(undone[0].sides.find((each) => PARTS[part].items().includes(each)));
  },
  download() {
    if (decisions.reread()) render();
    const decided = collection.pairs.filter((pair) => !isUndecided(pair));
    downloadDecisions(decided, contents.absent, correctionRows());
    decisions.noteDownload();
    say(`Downloaded ${counted(decided.length + contents.absent.length, "decision")}. Give the file to align, fit or quickstatements with --pairs.`);
  },
  finish() {
    if (decisions.reread()) render();
    const accepted = collection.pairs.filter(isAccepted);
    const undecided = PARTS.pairs.items().filter(isUndecided).length;
    downloadAccepted(accepted);
    say(`Downloaded ${counted(accepted.length, "accepted pair")}.${undecided ? ` That leaves out ${numeral(undecided)} undecided.` : ""}`);
  },
};

for (const [id, action] of Object.entries(actions)) {
  byId(id).addEventListener("click", (event) => (isSingle(event) || ["next", "previous"].includes(id)) && action());
}

const actionsWithoutButton = {
  "read-on": () => view.turnPage(1),
  "read-back": () => view.turnPage(-1),
  search() {
    byId("search").focus();
    byId("search").select();
  },
};

addEventListener("keydown", (event) => {
  if (sentenceReview?.handleKey(event)) return;
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (action in actionsWithoutButton) actionsWithoutButton[action]();
  else byId(action)?.click(); // which does nothing while the button is disabled
});

for (const button of byId("filters").children) button.addEventListener("click", () => render((filter = button.value)));
for (const button of byId("parts").children) button.addEventListener("click", () => render((part = button.value)));

byId("search").addEventListener("focus", () => search.prepare());
byId("search").addEventListener("input", async ({ target }) => {
  const query = target.value;
  say("Searching…");
  await search.prepare();
  if (query !== target.value) return; // more was typed meanwhile
  found = search.find(query);
  const hits = Object.entries(PARTS).map(([name, own]) => [name, own.items().filter(isFound).length]).filter(([, count]) => count);
  if (found && hits.length && !hits.some(([name]) => name === part)) [[part]] = hits;
  render();
  say(found ? `Found ${hits.map(([name, count]) => counted(count, PARTS[name].noun).replace(/ys$/, "ies")).join(", ") || "nothing"}.` : "");
});
byId("search").addEventListener("keydown", (event) => {
  if (["Enter", "Escape"].includes(event.key) && !event.isComposing) {
    if (event.key === "Escape") {
      event.target.value = "";
      event.target.dispatchEvent(new Event("input"));
    }
    byId("list").focus({ preventScroll: true });
  }
});

addEventListener("beforeunload", (event) => decisions.wouldBeLost && event.preventDefault());

byId("legend").replaceChildren(...["● ", "■ "].map((shape, side) => element("span", {}, shape, element("bdi", {}, languages[side].name))));
byId("left-out").hidden = !contents.leftOut;
byId("left-out").textContent = `This page leaves out the ${numeral(contents.leftOut)} least promising unmatched documents. align --unmatched lists them all.`;
choose(current);
