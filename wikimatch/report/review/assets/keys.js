// Which action a key press asks for, on any keyboard layout.

const KEY_ACTIONS = {
  a: "accept", r: "reject", c: "clear", u: "undo", "/": "search", escape: "close-candidate",
  j: "next", arrowright: "next", arrowdown: "next",
  k: "previous", arrowleft: "previous", arrowup: "previous",
  pagedown: "read-on", pageup: "read-back",
};

function actionOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target.matches("input")) return;
  const key = keyName(event);
  const scrollsText = event.target.matches(".text") && ["arrowup", "arrowdown"].includes(key);
  const selectsText = event.shiftKey && key.startsWith("arrow");
  if (scrollsText || selectsText) return;
  const digit = /^[1-8]$/.test(key) ? key : /^Digit([1-8])$/.exec(event.code)?.[1];
  const action = KEY_ACTIONS[key] ?? (digit && `choose-${digit}`);
  // A key held a moment too long must not decide pairs that nobody has seen.
  return event.repeat && (digit || ["accept", "reject", "undo"].includes(action)) ? undefined : action;
}
