// The filters and the search, which choose the rows of the grid and their order.

const contents = JSON.parse(byId("contents").textContent);

// Two folders may hold the same language, and then their labels tell them apart.
function namedLanguage({ label, tag }) {
  const { code, name } = languageOf(tag ?? "");
  const isShared = [contents.source, ...contents.targets].filter((other) => other.tag === tag).length > 1;
  return { code: tag ?? "", name: code && !isShared ? name : label };
}

const source = namedLanguage(contents.source);
const targets = contents.targets.map((target, column) => ({ ...namedLanguage(target), column }));
const comparison = new Comparison(source);
const grid = new Grid((row, language) => comparison.open(row, language));

// A row's text is what the search reads besides its id and title.
for (const row of contents.rows) {
  const translationIds = row.cells.map((cell) => cell?.id ?? "");
  row.text = [...row.sourceTexts, ...translationIds].join("\n");
}
const search = new Search(contents.rows);

let chosenState = "all";
let found = null;

function cellsOf(row, languages) {
  return languages.map(({ column }) => row.cells[column]).filter(Boolean);
}

// Returns how many of the row's cells in these languages are in each state, from the worst state to the best.
function stateCounts(row, languages) {
  const cells = cellsOf(row, languages);
  return contents.states.map((state) => cells.filter((cell) => statesOf(cell).includes(state)).length);
}

// The row with more cells in the worst state comes first. Rows that tie keep the order in which they came.
function worstFirst(left, right) {
  const deciding = left.counts.findIndex((count, index) => count !== right.counts[index]);
  return deciding < 0 ? 0 : right.counts[deciding] - left.counts[deciding];
}

// Returns how many of the row's cells are in this state, which may be "all".
function countIn({ counts, total }, state) {
  return state === "all" ? total : counts[contents.states.indexOf(state)];
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function render() {
  const chosenColumn = byId("language").value;
  const languages = chosenColumn ? [targets[chosenColumn]] : targets;
  const foundRows = contents.rows.filter((row) => !found || found.has(row));
  const tallies = foundRows.map((row) => ({
    row,
    counts: stateCounts(row, languages),
    total: cellsOf(row, languages).length,
  }));
  for (const button of byId("states").children) {
    button.ariaPressed = button.value === chosenState;
    button.querySelector("b").textContent = numeral(sum(tallies.map((tally) => countIn(tally, button.value))));
  }
  const shown = tallies.filter((tally) => countIn(tally, chosenState) > 0).sort(worstFirst);
  grid.show(shown.map(({ row }) => row), languages);
  byId("summary").replaceChildren(...summary(shown.length));
  document.querySelector("main").scrollTop = 0;
}

function summary(shownCount) {
  if (!contents.rows.length) return ["There are no pages."];
  if (!shownCount) return ["No page matches."];
  const total = counted(contents.rows.length, "page");
  const count = shownCount < contents.rows.length ? `${numeral(shownCount)} of ${total}` : total;
  const caveat = contents.hasSince ? "" : " Without --since, a reworded source sentence may go unnoticed.";
  return [`${count}, the worst first, compared with `, element("bdi", {}, source.name), `.${caveat}`];
}

for (const state of ["all", ...contents.states]) {
  const button = element("button", { value: state }, state === "all" ? "All" : stateLabel(state), " ", element("b", {}));
  button.addEventListener("click", () => {
    chosenState = state;
    render();
  });
  byId("states").append(button);
}

byId("language").append(...targets.map(({ name, column }) => element("option", { value: column }, name)));
byId("language").addEventListener("change", render);

byId("search").addEventListener("focus", () => search.prepare());
byId("search").addEventListener("input", async ({ target }) => {
  const query = target.value;
  byId("summary").textContent = "Searching…";
  await search.prepare();
  // If more was typed meanwhile, a later call shows the result.
  if (query !== target.value) return;
  found = search.find(query);
  render();
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  // Otherwise the same press would open the cell that gets the focus.
  event.preventDefault();
  grid.focus();
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("search")) return;
  const key = keyName(event);
  if (comparison.isOpen) {
    if (key === "j") byId("next").click();
    if (key === "k") byId("previous").click();
  } else if (key === "/") {
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  }
});

render();
