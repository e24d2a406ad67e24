// The page's state, and what each key and button does to it.

const contents = JSON.parse(byId("contents").textContent);

const languages = contents.langs.map(languageOf);
const collection = new Collection(contents.sides, contents.pairs);
const decisions = new Decisions(collection, contents, render);
const search = new Search(collection.documents);
const view = new PairView(languages);
const candidates = new Candidates(search, openCandidate);
const list = new ItemList(languages, choose);
const map = new PairMap(collection.pairs.filter((pair) => pair.points), choose);

// Other pairs, such as suggestions, join the main list once a person has decided them.
const LISTED_ORIGINS = new Set(["proposed", "accepted", "rejected"]);
const isListed = (pair) => pair.choice !== "undecided" || LISTED_ORIGINS.has(pair.origin);
const suggestedPairs = collection.pairs.filter((pair) => pair.origin === "suggested");
const movedPairs = collection.pairs.filter((pair) => pair.hasLeftPairs);
const documentsByPromise = collection.documents.toSorted((one, other) => (one.promise ?? -1) - (other.promise ?? -1));
const originalDocuments = documentsByPromise.filter((each) => !each.copyOf);
const copiedDocuments = documentsByPromise.filter((each) => each.copyOf);

const PARTS = {
  pairs: {
    noun: "pair",
    order: "Least certain first",
    items: () => collection.pairs.filter(isListed),
  },
  suggestions: {
    noun: "suggestion",
    order: "Below the precision, likeliest first",
    items: () => suggestedPairs,
  },
  unmatched: {
    noun: "unmatched document",
    order: "Most promising first",
    items: () => originalDocuments.filter((each) => !isPaired(each)),
  },
  copies: {
    noun: "grouped copy",
    order: "Each beside its original",
    items: () => copiedDocuments.filter((each) => !isPaired(each)),
  },
  moved: {
    noun: "moved pair",
    order: "Among the pairs on the last page",
    items: () => movedPairs,
  },
};

let part = "pairs";
let filter = "all";
let found = null;
let shown = [];
let current = collection.pairs.find((pair) => isListed(pair) && isUndecided(pair));
// This is the pair that a candidate would make, while the candidate is open for reading.
let candidatePair = null;
let lastListing = {};

const isFound = (item) => (item.sides ? found.hasPair(item) : found.has(item));
const passes = (item, wanted) => wanted === "all" || !item.sides || item.decision === wanted;
const neighbour = (step) => shown[shown.indexOf(current) + step];
const placeOnPage = () => ({ part, key: current?.key });

function say(words) {
  byId("status").textContent = words;
}

const sentenceReview =
  contents.sentences &&
  new SentenceReview(contents.sentences, {
    collection,
    languages,
    say,
    render,
    file: new DecisionsFile(contents),
  });
const correctionRows = () => (sentenceReview ? sentenceReview.decisionRows() : contents.correctionRows);

// Returns the items of each part that the search finds. They change only with the decisions and the search.
function itemsByPart() {
  if (lastListing.version !== decisions.version || lastListing.found !== found) {
    const items = {};
    for (const [name, own] of Object.entries(PARTS)) {
      items[name] = found ? own.items().filter(isFound) : own.items();
    }
    lastListing = { version: decisions.version, found, items };
  }
  return lastListing.items;
}

function countByDecision(items) {
  const counts = { all: items.length, undecided: 0, accepted: 0, rejected: 0, displaced: 0 };
  for (const item of items) {
    if (item.sides) counts[item.decision] += 1;
  }
  return counts;
}

// If the current item has left the list, the one that now has its position takes its place.
function render() {
  const items = itemsByPart();
  const positionBefore = Math.max(shown.indexOf(current), 0);
  shown = filter === "all" ? items[part] : items[part].filter((item) => passes(item, filter));
  if (!shown.includes(current)) {
    current = shown[positionBefore] ?? shown.at(-1);
    candidatePair = null;
  }
  const position = shown.indexOf(current);
  const counts = countByDecision(items[part]);

  showChoice("parts", part, (name) => items[name].length);
  showChoice("filters", filter, (name) => counts[name]);
  showButtons(position, ["all", "undecided"].includes(filter) ? counts.undecided : 0);
  byId("filters").hidden = ["unmatched", "copies"].includes(part);
  byId("only-displaced").hidden = !counts.displaced && filter !== "displaced";
  byId("map").parentElement.hidden = part !== "pairs";
  byId("order").textContent = PARTS[part].order;
  byId("unsaved").hidden = decisions.areSaved;
  byId("nothing").hidden = Boolean(current);
  if (!current) byId("nothing").textContent = whyNothingIsShown();

  view.show(candidatePair ?? current, { position, count: shown.length, found, isCandidate: Boolean(candidatePair) });
  candidates.show(current, decisions.version, candidatePair);
  list.show(shown, current);
  map.show(shown.filter((item) => item.points), current?.points && current);
  sentenceReview?.show(candidatePair ? undefined : current);
}

function showButtons(position, remaining) {
  const item = candidatePair ?? current;
  const enabled = {
    accept: item?.sides,
    reject: item?.sides,
    clear: item?.sides && item.choice !== "undecided",
    undo: decisions.canUndo,
    previous: position > 0,
    next: position < shown.length - 1,
    "accept-rest": remaining,
    download: hasSomethingToSave(),
    finish: collection.pairs.some(isAccepted),
  };
  for (const [id, isEnabled] of Object.entries(enabled)) byId(id).disabled = !isEnabled;
  byId("close-candidate").hidden = !candidatePair;
  byId("accept-rest").hidden = part !== "pairs";
  byId("accept-rest").textContent = `Accept ${numeral(remaining)} remaining`;
}

// A decision that was cleared counts too, since only a new file takes it out of the next run.
function hasSomethingToSave() {
  if (contents.absent.length || contents.correctionRows.length) return true;
  return collection.pairs.some((pair) => pair.wasTouched || pair.inFile !== "undecided") || correctionRows().length > 0;
}

function showChoice(id, chosen, countOf) {
  for (const button of byId(id).children) {
    button.ariaPressed = button.value === chosen;
    button.firstElementChild.textContent = numeral(countOf(button.value));
  }
}

function whyNothingIsShown() {
  if (part === "pairs" && !collection.pairs.some(isListed)) {
    return "There are no pairs to review. Try the suggestions and the unmatched documents, or a lower --precision.";
  }
  const isFiltered = filter !== "all" && !byId("filters").hidden;
  const kind = isFiltered ? `${filter} ${PARTS[part].noun}` : PARTS[part].noun;
  return found ? `No ${kind} matches the search.` : `There are no ${kind.replace(/y$/, "ie")}s.`;
}

function choose(item) {
  current = item;
  showCandidatePair(null);
}

function showCandidatePair(pair) {
  candidatePair = pair;
  render();
  byId("summary").scrollIntoView({ block: "start" });
}

function openCandidate(own, other) {
  showCandidatePair(collection.pairOf(own, other));
  say(`To pair ${quotedName(own)} with ${quotedName(other)}, press Accept.`);
}

// Shows another list, from its top unless it has the current item too.
function switchList() {
  shown = [];
  candidatePair = null;
  render();
}

// Goes back to where a step was made, and ends a search or a filter that would hide that place.
function returnTo(place) {
  const item = PARTS[place.part].items().find((each) => each.key === place.key);
  if (!item) return choose(current);
  if (found && !isFound(item)) {
    found = null;
    byId("search").value = "";
  }
  if (!passes(item, filter)) filter = "all";
  part = place.part;
  choose(item);
}

// Makes a choice by hand. Returns a sentence about the documents that this takes from their partners, if any.
function makeChoice(pair, choice) {
  const rivals = rivalsOf(pair).filter(holds);
  decisions.choose(pair, choice, placeOnPage());
  const freed = rivals.flatMap((rival) => rival.sides).filter((each) => !isPaired(each));
  if (!freed.length) return "";
  return ` ${freed.map(quotedName).join(" and ")} ${freed.length > 1 ? "are" : "is"} now unmatched.`;
}

function aboutProgress() {
  const remaining = countByDecision(itemsByPart()[part]).undecided;
  if (remaining) return `${numeral(remaining)} to go.`;
  const isAnyLeft = collection.pairs.some((pair) => isListed(pair) && isUndecided(pair));
  return isAnyLeft ? "Some pairs are still undecided." : "All are decided: download the decisions.";
}

// Displaced pairs are passed over, so that the next key does not reverse the choice that displaced them.
function nextOpenItem() {
  const isOpen = (item) => (item.sides ? item.decision !== "displaced" && passes(item, filter) : !isPaired(item));
  const position = shown.indexOf(current);
  return shown.find((item, at) => at > position && isOpen(item));
}

function decide(choice) {
  if (candidatePair && choice === "accepted") return acceptCandidate();
  const aboutFreed = makeChoice(candidatePair ?? current, choice);
  const isCleared = choice === "undecided";
  say(`${isCleared ? "Cleared" : capitalised(choice)} 1 pair.${aboutFreed} ${aboutProgress()}`);
  const staysHere = isCleared || candidatePair;
  choose(staysHere ? current : (nextOpenItem() ?? current));
}

function acceptCandidate() {
  const pair = candidatePair;
  const aboutFreed = makeChoice(pair, "accepted");
  say(`Paired ${pair.sides.map(quotedName).join(" with ")}.${aboutFreed}`);
  const isInThisList = itemsByPart()[part].includes(pair) && passes(pair, filter);
  choose(nextOpenItem() ?? (isInThisList ? pair : current));
}

const actions = {
  accept: () => decide("accepted"),
  reject: () => decide("rejected"),
  clear: () => decide("undecided"),
  next: () => choose(neighbour(1)),
  previous: () => choose(neighbour(-1)),
  "close-candidate"() {
    if (!candidatePair) return;
    say("");
    showCandidatePair(null);
  },
  "accept-rest"() {
    // Another tab may have made a choice by hand a moment ago.
    decisions.reread();
    const count = decisions.acceptRemaining(shown, placeOnPage());
    say(`Accepted ${counted(count, "pair")}. ${aboutProgress()}`);
    choose(current);
  },
  undo() {
    const { pairs, place } = decisions.undo();
    say(`Undid the decision on ${counted(pairs.length, "pair")}.`);
    returnTo(place ?? { part: "pairs", key: pairs[0]?.key });
  },
  download() {
    if (decisions.reread()) render();
    const decided = collection.pairs.filter((pair) => ["accepted", "rejected"].includes(pair.decision));
    decisions.noteDownload(sentenceReview?.correctedKeys() ?? []);
    downloadDecisions(decided, correctionRows(), contents);
    const count = counted(decided.length + contents.absent.length, "decision");
    say(`Downloaded ${count}. Give the file to align, fit or quickstatements with --pairs.`);
  },
  finish() {
    if (decisions.reread()) render();
    const accepted = collection.pairs.filter(isAccepted);
    const undecided = PARTS.pairs.items().filter(isUndecided).length;
    downloadAccepted(accepted);
    const aboutRest = undecided ? ` That leaves out ${numeral(undecided)} undecided.` : "";
    say(`Downloaded ${counted(accepted.length, "accepted pair")}.${aboutRest}`);
  },
};

for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);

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
  else byId(action)?.click(); // A disabled button ignores this.
});

for (const button of byId("filters").children) {
  button.addEventListener("click", () => {
    filter = button.value;
    switchList();
  });
}
for (const button of byId("parts").children) {
  button.addEventListener("click", () => {
    part = button.value;
    switchList();
  });
}

async function runSearch() {
  const query = byId("search").value;
  say("Searching…");
  await search.prepare();
  const wasMoreTyped = query !== byId("search").value;
  if (wasMoreTyped) return;
  found = search.find(query);
  const items = itemsByPart();
  const partsWithHits = Object.keys(PARTS).filter((name) => items[name].length);
  if (found && !items[part].length) part = partsWithHits[0] ?? part;
  switchList();
  const hits = partsWithHits.map((name) => counted(items[name].length, PARTS[name].noun).replace(/ys$/, "ies"));
  say(found ? `Found ${hits.join(", ") || "nothing"}.` : "");
}

byId("search").addEventListener("focus", () => search.prepare());
byId("search").addEventListener("input", runSearch);
byId("search").addEventListener("keydown", async ({ key, isComposing }) => {
  if (isComposing || !["Enter", "Escape"].includes(key)) return;
  if (key === "Escape") {
    byId("search").value = "";
    runSearch();
  }
  // Until the results are listed, keys stay in the box, where they cannot decide the pair that is still on show.
  await search.prepare();
  leaveSearchBox();
});

addEventListener("beforeunload", (event) => {
  if (decisions.wouldBeLost) event.preventDefault();
});

function showNotice(id, count, words) {
  byId(id).hidden = !count;
  byId(id).textContent = words;
}

showNotice(
  "left-out",
  contents.leftOut,
  `This page leaves out the ${numeral(contents.leftOut)} least promising unmatched documents. align --unmatched lists them all.`,
);
showNotice(
  "moved-notice",
  movedPairs.length,
  `${counted(movedPairs.length, "pair")} that you left undecided moved out of Pairs. See Moved for the reasons.`,
);
showNotice(
  "displaced-notice",
  contents.suggestionsDisplaced,
  `This page leaves out ${counted(contents.suggestionsDisplaced, "earlier suggestion")} with a document that is now in another pair.`,
);
if (!movedPairs.length) byId("only-moved").remove();
for (const [side, shape] of ["● ", "■ "].entries()) {
  byId("legend").append(element("span", {}, shape, element("bdi", {}, languages[side].name)));
}
choose(current);
