// The two documents of the current pair and the words that tie them, or a single document.

class PairView {
  #languages;
  #item;
  #found;

  constructor(languages) {
    this.#languages = languages;
  }

  show(item, { position, count, found, isCandidate }) {
    byId("pair").hidden = !item;
    if (!item) return;
    const place = `${item.sides ? "Pair" : "Document"} ${numeral(position + 1)} of ${numeral(count)}`;
    byId("position").textContent = isCandidate ? "Candidate" : place;
    byId("pair").classList.toggle("candidate", isCandidate);
    byId("probability").textContent = percentage(item.probability ?? null);
    byId("probability").parentElement.hidden = !byId("probability").textContent;
    byId("decision").dataset.decision = item.decision ?? "undecided";
    byId("decision").textContent = capitalised(stateOf(item));
    byId("decision").title = item.detail ?? "";
    byId("reason").textContent = isCandidate ? whatAcceptingDisplaces(item) : whyDisplacedOrMoved(item);
    byId("reason").hidden = !byId("reason").textContent;
    // Drawing the same texts again would lose the reader's place in them.
    if (item === this.#item && found === this.#found) return;
    this.#item = item;
    this.#found = found;
    const { links = [], marks = [[], []] } = item;
    const documents = item.copyOf ? [item, item.copyOf] : documentsOf(item);
    byId("documents").replaceChildren(...documents.map((each, at) => documentPanel(each, marks[at], links, this.#languages[each.side])));
    for (const kind of ["shared", "associated"]) {
      const own = links.filter((link) => kindOf(link) === kind);
      byId(kind).replaceChildren(...own.map(linkLabel));
      byId(kind).parentElement.hidden = !own.length;
    }
    const { sharedLinks = [] } = item;
    byId("shared-links").replaceChildren(...sharedLinks.map((name) => element("mark", { className: "shared" }, element("bdi", {}, name))));
    byId("shared-links").parentElement.hidden = !sharedLinks.length;
    byId("why").textContent = item.why ?? "";
    byId("why").parentElement.hidden = !item.why;
    if (!found) return;
    for (const part of byId("documents").querySelectorAll("h2, .id, .text")) highlight(part, found.patterns);
    for (const text of document.querySelectorAll(".text")) text.scrollTop = (text.querySelector(".found")?.offsetTop ?? 0) - text.clientHeight / 3;
  }

  turnPage(step) {
    for (const text of document.querySelectorAll(".text")) text.scrollBy(0, 0.85 * step * text.clientHeight);
  }
}

function stateOf(item) {
  if (!item.sides) return item.reason ?? "freed";
  const isFromFile = item.decision === item.inFile && !isUndecided(item);
  return isFromFile ? `${item.decision} earlier` : item.decision;
}

const namesOfPair = (pair) => pair.sides.map(quotedName).join(" with ");

function whyDisplacedOrMoved(item) {
  const reasons = [];
  if (item.moved) reasons.push(`Moved. ${item.moved}`);
  if (item.displacedBy) reasons.push(`Displaced, since you accepted ${namesOfPair(item.displacedBy)}.`);
  return reasons.join(" ");
}

function whatAcceptingDisplaces(pair) {
  const rivals = rivalsOf(pair).filter(holds);
  return rivals.length ? `Accepting this displaces ${rivals.map(namesOfPair).join(", and ")}.` : "";
}

const kindOf = ([, , shared]) => (shared ? "shared" : "associated");

function linkLabel(link) {
  const [first, second, shared] = link;
  const partner = first === second ? [] : [shared ? " ≈ " : " → ", element("bdi", {}, second)];
  return element("mark", { className: kindOf(link) }, element("bdi", {}, first), ...partner);
}

function documentPanel(side, marks, links, language) {
  const panel = fromTemplate("document");
  const [title, address, text] = ["h2", "a", ".text"].map((selector) => panel.querySelector(selector));
  panel.querySelector(".language").textContent = language.name;
  panel.querySelector(".id").textContent = nameOf(side) === side.id ? "" : side.id;
  panel.querySelector(".copies").textContent = side.copies ? `stands for ${counted(side.copies.length, "copy").replace("ys", "ies")}` : "";
  showName(title, side);
  title.parentElement.dir = title.dir;
  title.lang = language.code;
  address.textContent = side.address ?? "";
  if (/^https?:\/\//i.test(side.url)) address.href = side.url;
  text.ariaLabel = `${language.name} text`;

  const note = (words) => text.append(element("p", { className: "note" }, words));
  if (side.kind === "words") note("This document holds only word counts. The commonest come first.");
  for (const paragraph of paragraphs(side, marks, links)) text.append(Object.assign(paragraph, { lang: language.code }));
  if (!side.text) note(side.detail || "There is no text to show.");
  if (side.cut) note(`Cut here, after ${counted(side.text.length, "character")}. The rest was matched, but is not shown or searched.`);
  return panel;
}

function* paragraphs(side, marks, links) {
  const { text } = side;
  // Where blank lines part the paragraphs, a single line break is only a line break.
  const separator = /\n\s*\n/.test(text) ? /\n\s*\n|$/g : /\n|$/g;
  let start = 0;
  let next = 0;
  for (const { 0: gap, index: end } of text.matchAll(separator)) {
    const paragraph = element("p", { className: side.kind === "words" ? "words" : "", dir: directionOf(text.slice(start, end), side) });
    for (; marks[next] < end; next += 3) {
      const [from, to, link] = marks.slice(next, next + 3);
      const properties = { className: kindOf(links[link]), title: links[link].slice(0, 2).join(" · ") };
      paragraph.append(text.slice(start, from), element("mark", properties, text.slice(from, to)));
      start = to;
    }
    paragraph.append(text.slice(start, end));
    start = end + gap.length;
    if (paragraph.textContent) yield paragraph;
  }
}
