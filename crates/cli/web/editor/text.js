// The file as text, for all that has no control.

import { refusalText } from "./blocks.js";
import { element, fill, find, hasChanged } from "./dom.js";
import { newGesture, session } from "./session.js";
import { hold, sendTyped } from "./typing.js";

/** Typing after a pause this long is a new step to undo. */
const PAUSE_MS = 1500;

const area = find("textarea", "text");
const numbers = find("div", "line-numbers");
const message = find("div", "text-refusal");
let gesture = "";
let lastInput = Number.NEGATIVE_INFINITY;

/** Why the file does not take what the text area shows. */
export function textRefusal() {
  return session.typed.get(area.id)?.refusal ?? null;
}

export function showText() {
  const view = session.view;
  const text = session.typed.get(area.id)?.text ?? view?.text ?? "";
  const refusal = textRefusal();
  area.readOnly = Boolean(view?.read_only) || !session.isConnected;
  area.classList.toggle("refused", refusal !== null);
  if (hasChanged(message, refusal)) fill(message, refusal && refusalText(refusal));
  if (area.value !== text) {
    lastInput = Number.NEGATIVE_INFINITY;
    replaceText(text);
  }
  showNumbers();
}

/**
 * Leaves the caret at the first difference, which after an undo is the place that changed.
 * @param {string} text
 */
function replaceText(text) {
  const old = area.value;
  let same = 0;
  while (same < text.length && text[same] === old[same]) same += 1;
  area.value = text;
  area.setSelectionRange(same, same);
}

function showNumbers() {
  const view = session.view;
  const count = area.value.split("\n").length;
  const own = view?.problems.filter((problem) => problem.file === view.file) ?? [];
  if (!hasChanged(numbers, [count, own])) return;
  const marks = own.map((problem) => {
    const mark = element("mark", { className: problem.severity, title: problem.message });
    mark.style.setProperty("--line-index", String(problem.line - 1));
    return mark;
  });
  fill(numbers, marks, Array.from({ length: count }, (_, index) => index + 1).join("\n"));
  numbers.scrollTop = area.scrollTop;
}

/**
 * Switches to the text, with the caret at this place.
 * @param {number} line
 * @param {number} column In characters.
 */
export function showLine(line, column = 1) {
  find("button", "text-tab").click();
  const lines = area.value.split("\n");
  const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
  const at = before.join("\n").length;
  area.focus();
  area.setSelectionRange(at, at);
  area.scrollTop = (line - 1) * Number.parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 3;
}

area.addEventListener("input", (event) => {
  if (event.timeStamp - lastInput > PAUSE_MS) gesture = newGesture();
  lastInput = event.timeStamp;
  showNumbers();
  hold(area.id, { text: area.value, change: { text: area.value }, gesture });
  sendTyped();
});

area.addEventListener("scroll", () => {
  numbers.scrollTop = area.scrollTop;
});
