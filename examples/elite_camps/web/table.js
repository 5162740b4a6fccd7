// The camp's table as text, with its mistakes and what the last edit moved.

import { create, find, STORAGE_PREFIX } from "./elements.js";

/** @typedef {{ file: string, line: number, severity: string, message: string, help: string | null }} Diagnostic */

export const TABLE = "loot/elite_camp.loot.json";
const EDIT_KEY = `${STORAGE_PREFIX}table`;
const GOOD_KEY = `${STORAGE_PREFIX}good-table`;
/** The pause in typing after which the game gets the text. */
const PAUSE_MS = 300;

const text = find("#table", HTMLTextAreaElement);
const lines = find("#lines", HTMLElement);
const restore = find("#restore", HTMLButtonElement);
const errorList = find("#errors", HTMLElement);
const warningList = find("#warnings", HTMLElement);
const report = find("#report", HTMLElement);

let original = "";
/** The text that the game was given last. */
let applied = "";
/** The last text that had no errors. */
let good = "";
/**
 * After a reload, the game gets the last good text first, in case the latest has errors.
 * @type {string | null}
 */
let goodBeforeReload = null;
let typedAt = -PAUSE_MS;
/** @type {Diagnostic[]} */
let diagnostics = [];

/** @param {string} file */
export function openTable(file) {
  // The element changes line endings.
  text.value = file;
  original = applied = good = text.value;
  withStorage((storage) => {
    text.value = storage.getItem(EDIT_KEY) ?? original;
    if (text.value !== original) goodBeforeReload = storage.getItem(GOOD_KEY);
  });
  text.disabled = false;
  drawLines();
}

/**
 * An edit lasts as long as its tab, if the browser allows that.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch (error) {
    console.warn("an edit will not last across a reload:", error);
  }
}

function onEdit() {
  typedAt = performance.now();
  withStorage((storage) =>
    text.value === original ? storage.removeItem(EDIT_KEY) : storage.setItem(EDIT_KEY, text.value),
  );
  drawLines();
}

text.addEventListener("input", onEdit);
restore.addEventListener("click", () => {
  text.value = original;
  onEdit();
  text.focus();
});

/** A copy of the text lies under the element. It wraps in the same places, and has the numbers and the marks. */
function drawLines() {
  const own = diagnostics.filter(({ file }) => file === TABLE);
  lines.replaceChildren();
  for (const [index, line] of text.value.split("\n").entries()) {
    const row = lines.appendChild(create("div", line));
    row.classList.add(...own.filter(({ line }) => line === index + 1).map(({ severity }) => severity));
  }
  restore.hidden = text.value === original;
}

/**
 * The new text, once typing has paused. The game asks in each frame.
 * @param {boolean} isLastGood Whether the text before it had no errors.
 */
export function takeEdit(isLastGood) {
  if (goodBeforeReload !== null) {
    [applied, goodBeforeReload] = [goodBeforeReload, null];
    return applied;
  }
  if (isLastGood && good !== applied) {
    good = applied;
    withStorage((storage) => storage.setItem(GOOD_KEY, good));
  }
  const isTyping = document.activeElement === text && performance.now() < typedAt + PAUSE_MS;
  if (isTyping || text.value === applied) return null;
  applied = text.value;
  return applied;
}

/** @param {number} line */
function goToLine(line) {
  const start = text.value.split("\n", line - 1).reduce((length, before) => length + before.length + 1, 0);
  text.focus({ preventScroll: true });
  text.setSelectionRange(start, start);
  lines.children[line - 1]?.scrollIntoView({ block: "center" });
}

/** @param {Diagnostic} diagnostic */
function describe({ file, line, message, help }) {
  const place = file === TABLE ? create("button", `Line ${line}`) : create("span", `${file}:${line}`);
  if (file === TABLE) place.addEventListener("click", () => goToLine(line));
  return create("p", place, `: ${message}`, help ? ` (${help})` : "");
}

/** @param {string} json */
export function showDiagnostics(json) {
  diagnostics = JSON.parse(json);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const warnings = diagnostics.filter(({ file, severity }) => file === TABLE && severity === "warning");
  const heading = errors.length > 0 ? [create("h3", "The last good table stays in use")] : [];
  errorList.replaceChildren(...heading, ...errors.map(describe));
  warningList.replaceChildren(...warnings.map(describe));
  if (errors.length > 0) report.replaceChildren();
  drawLines();
}

/**
 * @param {string[]} changes
 * @param {string[]} missedGoals
 */
export function showReport(changes, missedGoals) {
  // A note may say why, as when a counter sets an item's chance in place of its weight.
  const notes = diagnostics.filter(({ file, severity }) => file === TABLE && severity === "note");
  report.replaceChildren(
    create("h3", changes.length > 0 ? "What the last edit moved" : "The last edit moved no odds"),
    create("ul", ...changes.map((change) => create("li", change))),
    ...(changes.length > 0 ? [] : notes.map(describe)),
    ...missedGoals.map((goal) => create("p", goal)),
  );
}
