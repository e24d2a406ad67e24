// The page's state, and what each key and button does to it.

const { langs, pairs, carried } = JSON.parse(byId("contents").textContent);

const languages = langs.map(languageOf);
const decisions = new Decisions(pairs, render);
const search = new Search(pairs);
const view = new PairView(languages);
const list = new PairList(decisions, choose);
const map = new PairMap(pairs, decisions, choose);

const isUndecided = (pair) => decisions.of(pair) === "undecided";
const passes = (pair, wanted) => (!found || found.has(pair)) && (wanted === "all" || decisions.of(pair) === wanted);
const say = (words) => (byId("status").textContent = words);

let filter = "all";
let found = null;
let shown = [];
let current = pairs.find(isUndecided);

function render() {
  shown = pairs.filter((pair) => passes(pair, filter));
  if (!shown.includes(current)) current = shown[0];
  const position = shown.indexOf(current);
  const remaining = shown.filter(isUndecided).length;

  for (const button of byId("filters").children) {
    button.ariaPressed = button.value === filter;
    button.firstElementChild.textContent = numeral(pairs.filter((pair) => passes(pair, button.value)).length);
  }
  const enabled = {
    accept: current,
    reject: current,
    clear: current && !isUndecided(current),
    undo: decisions.canUndo,
    previous: position > 0,
    next: position < shown.length - 1,
    "accept-rest": remaining,
    download: carried.length || !pairs.every(isUndecided),
  };
  for (const [id, isEnabled] of Object.entries(enabled)) byId(id).disabled = !isEnabled;
  byId("accept-rest").textContent = `Accept ${numeral(remaining)} remaining`;
  byId("unsaved").hidden = decisions.areSaved;
  byId("nothing").hidden = Boolean(current);
  byId("nothing").textContent = whyNothingIsShown();

  view.show(current, current && decisions.of(current), position, shown.length);
  list.show(shown, current);
  map.show(shown, current);
}

function whyNothingIsShown() {
  if (!pairs.length) return "There are no pairs to review. A lower --precision proposes more, and known pairs help it learn.";
  const kind = filter === "all" ? "pair" : `${filter} pair`;
  return found ? `No ${kind} matches the search.` : `There are no ${kind}s.`;
}

function choose(pair) {
  current = pair;
  render();
  byId("summary").scrollIntoView({ block: "nearest" });
}

function decide(chosen, decision, next) {
  decisions.set(chosen, decision);
  const remaining = pairs.filter(isUndecided).length;
  const done = `${decision === "undecided" ? "Cleared" : capitalised(decision)} ${counted(chosen.length, "pair")}.`;
  say(`${done} ${remaining ? `${numeral(remaining)} to go.` : "All are decided: download the decisions."}`);
  // The last pair may have left the filter, and then its neighbour takes its place.
  choose([next, current, neighbour(1), neighbour(-1)].find((pair) => pair && passes(pair, filter)));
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
    if (!passes(undone[0], "all")) [found, byId("search").value] = [null, ""];
    if (!passes(undone[0], filter)) filter = "all";
    say(`Undid the decision on ${counted(undone.length, "pair")}.`);
    choose(undone[0]);
  },
  download() {
    if (decisions.reread()) render();
    const decided = pairs.filter((pair) => !isUndecided(pair));
    const rows = [...decided.map((pair) => ({ decision: decisions.of(pair), cells: pair.cells })), ...carried];
    downloadDecisions(rows);
    const earlier = carried.length ? `, with ${numeral(carried.length)} from earlier rounds that are not listed here` : "";
    say(`Downloaded ${counted(rows.length, "decision")}${earlier}. Give the file to align, fit or quickstatements with --pairs.`);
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
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (action in actionsWithoutButton) actionsWithoutButton[action]();
  else byId(action).click(); // which does nothing while the button is disabled
});

for (const button of byId("filters").children) {
  button.addEventListener("click", () => {
    filter = button.value;
    render();
  });
}

byId("search").addEventListener("focus", () => search.prepare());
byId("search").addEventListener("input", async ({ target }) => {
  const query = target.value;
  say("Searching…");
  await search.prepare();
  if (query !== target.value) return; // more was typed meanwhile
  found = search.find(query);
  render();
  say(found ? `Found ${counted(found.size, "pair")}.` : "");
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
render();
