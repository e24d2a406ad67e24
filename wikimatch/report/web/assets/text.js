// Users' text in elements: always as text nodes, and in the direction of its script.

const LETTER = /\p{L}/gu;
const RIGHT_TO_LEFT_LETTER = /(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/gu;
const SAMPLED_CHARACTERS = 1000;

const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const numeral = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (word) => word.charAt(0).toUpperCase() + word.slice(1);
const nameOf = (side) => side.title || side.id;
// The isolates keep a Persian name from reordering the sentence around it.
const quotedName = (side) => `“\u2068${nameOf(side).slice(0, 60)}\u2069”`;
// Rounded down, so that only certainty reads as 100%.
const percentage = (probability) => (probability === null ? "" : `${Math.floor(probability * 100 + 1e-9)}%`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A side may be called "fa", or just "left".
function languageOf(label) {
  const isCode = /^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?$/i.test(label);
  const name = isCode && new Intl.DisplayNames("en", { type: "language", fallback: "none" }).of(label);
  return name ? { code: label, name } : { code: "", name: capitalised(label) };
}

// A Latin layout goes by the letter, wherever it is. Another script goes by the place of the key.
function keyName(event) {
  const isLatin = /^[ -~]+$|\p{Script=Latin}/u.test(event.key);
  return (isLatin ? event.key : event.code.replace("Key", "").replace("Slash", "/")).toLowerCase();
}

function rightToLeftShare(text) {
  const sample = text.slice(0, SAMPLED_CHARACTERS);
  return (sample.match(RIGHT_TO_LEFT_LETTER)?.length ?? 0) / (sample.match(LETTER)?.length ?? 1);
}

// dir="auto" goes by the first letter, which is wrong for a Persian paragraph that opens with a Latin name.
function directionOf(part, side) {
  side.isRightToLeft ??= rightToLeftShare(side.text) > 0.3;
  return rightToLeftShare(part) > (side.isRightToLeft ? 0 : 0.5) ? "rtl" : "ltr";
}

function showName(target, side) {
  target.textContent = nameOf(side);
  target.dir = directionOf(nameOf(side), side);
}
