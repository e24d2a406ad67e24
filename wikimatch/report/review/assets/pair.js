// The two documents of the current pair, and the words that tie them.

class PairView {
  #languages;
  #pair;

  constructor(languages) {
    this.#languages = languages;
  }

  show(pair, decision, position, count) {
    byId("pair").hidden = !pair;
    if (!pair) return;
    byId("position").textContent = `Pair ${numeral(position + 1)} of ${numeral(count)}`;
    byId("probability").textContent = percentage(pair.probability);
    byId("decision").dataset.decision = decision;
    byId("decision").textContent = capitalised(decision) + (pair.acceptedEarlier && decision === "accepted" ? " earlier" : "");
    if (pair === this.#pair) return; // or the reader would lose their place
    this.#pair = pair;
    byId("documents").replaceChildren(...pair.sides.map((side, at) => documentPanel(side, pair.links, this.#languages[at])));
    for (const kind of ["shared", "associated"]) {
      const links = pair.links.filter((link) => kindOf(link) === kind);
      byId(kind).replaceChildren(...links.map(linkLabel));
      byId(kind).parentElement.hidden = !links.length;
    }
  }

  turnPage(step) {
    for (const text of document.querySelectorAll(".text")) text.scrollBy(0, 0.85 * step * text.clientHeight);
  }
}

const capitalised = (word) => word.charAt(0).toUpperCase() + word.slice(1);
const kindOf = ([, , shared]) => (shared ? "shared" : "associated");

// A side may be called "fa", or just "left".
function languageOf(label) {
  const isCode = /^[a-z]{2,3}(-[a-z]{2})?$/i.test(label);
  const name = isCode && new Intl.DisplayNames("en", { type: "language", fallback: "none" }).of(label);
  return name ? { code: label, name } : { code: "", name: capitalised(label) };
}

function linkLabel(link) {
  const [first, second, shared] = link;
  const partner = first === second ? [] : [shared ? " ≈ " : " → ", element("bdi", {}, second)];
  return element("mark", { className: kindOf(link) }, element("bdi", {}, first), ...partner);
}

function documentPanel(side, links, language) {
  const panel = fromTemplate("document");
  const [title, address, text] = ["h2", "a", ".text"].map((selector) => panel.querySelector(selector));
  panel.querySelector(".language").textContent = language.name;
  panel.querySelector(".id").textContent = nameOf(side) === side.id ? "" : side.id;
  showName(title, side);
  title.parentElement.dir = title.dir;
  title.lang = language.code;
  address.textContent = side.address ?? "";
  if (/^https?:\/\//i.test(side.url)) address.href = side.url;
  text.ariaLabel = `${language.name} text`;

  const note = (words) => text.append(element("p", { className: "note" }, words));
  if (side.kind === "words") note("This document holds only word counts. The evidence comes first, then the commonest words.");
  for (const paragraph of paragraphs(side, links)) text.append(Object.assign(paragraph, { lang: language.code }));
  if (!side.text) note("There is no text to show.");
  if (side.cut) note(`Cut here, after ${counted(side.text.length, "character")}. The rest was matched, but is not shown or searched.`);
  return panel;
}

function* paragraphs(side, links) {
  const { text, marks } = side;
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
