// The open file, and the changes to it. They reach the server one at a time, in order.

import { ask, messageOf } from "./api.js";
import { toast } from "./dom.js";

/** @import { Change, FactValue, FileView, ItemChoice, RuleList, Subject, Table, Typed } from "./types.js" */

export const session = {
  /** @type {FileView | null} */
  view: null,
  /** @type {string | null} The name after `#` that the address asks for. */
  name: null,
  /** @type {string | null} The gesture that made `view`. Its field already shows a text as new. */
  gesture: null,
  /** @type {Map<string, FactValue>} The facts that the designer has set, for every table. */
  facts: new Map(),
  /** @type {Map<string, ItemChoice>} */
  items: new Map(),
  /** @type {Map<string, Typed>} What each control shows and the draft does not have. See typing.js. */
  typed: new Map(),
  isConnected: true,
};

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener Called whenever the session has a new view. */
export function onView(listener) {
  listeners.push(listener);
}

/**
 * @param {FileView | null} view
 * @param {string | null} gesture
 */
export function show(view, gesture) {
  session.view = view;
  session.gesture = gesture;
  for (const listener of listeners) listener();
}

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
/** It rises when the page shows a text that it did not make itself. */
let foreignChanges = 0;

/**
 * Runs `task` after every earlier change has been answered.
 * @template T
 * @param {() => Promise<T>} task
 */
export function inTurn(task) {
  const result = queue.then(task);
  queue = result.catch(() => {});
  return result;
}

export function hasRefusal() {
  return [...session.typed.values()].some((typed) => typed.refusal !== null);
}

function notInFile() {
  /** @type {HTMLElement | null} */ (document.querySelector(".refused"))?.focus();
  return new Error("What you typed is not in the file. First correct it, or take it back with Undo.");
}

/** Fails while the page shows a text that the draft has refused. Call it from a task of `inTurn`. */
export function requireNoRefusal() {
  if (hasRefusal()) throw notInFile();
}

/**
 * @param {string | null} file
 * @param {string | null} name
 */
export function open(file, name) {
  return inTurn(async () => {
    const view = file === null ? null : await ask("file", { file });
    if (session.typed.size > 0) throw notInFile();
    if (view?.file !== session.view?.file || view?.version !== session.view?.version) foreignChanges += 1;
    session.name = name;
    show(view, null);
  });
}

/**
 * Gets the open file again, if the workspace has changed since it was last seen.
 * @param {number} revision
 */
export function refresh(revision = Number.POSITIVE_INFINITY) {
  return inTurn(async () => {
    const old = session.view;
    if (!old || old.revision >= revision) return;
    const view = await ask("file", { file: old.file });
    if (view.version !== old.version) {
      // What is being typed belongs to the old text. Once it is sent, the two are a conflict.
      if (session.typed.size > 0) return;
      foreignChanges += 1;
    }
    show(view, view.text === old.text ? session.gesture : null);
  });
}

/**
 * Changes the draft of the open file. Call it only from a task of `inTurn`.
 * @param {Change} change
 */
export async function sendNow(change) {
  requireNoRefusal();
  const { file, version } = session.view ?? {};
  show(await ask("change", { file, version, change }), null);
}

/**
 * Changes the draft of the open file, after every earlier change.
 * @param {Change} change
 * @returns {Promise<void>} It fails if the change was refused.
 */
export function send(change) {
  const seen = foreignChanges;
  return inTurn(async () => {
    if (seen !== foreignChanges) throw new Error("The file changed meanwhile, so that edit was not made.");
    await sendNow(change);
  });
}

/**
 * Shows in the top bar why something was refused.
 * @param {unknown} error
 */
export function tell(error) {
  toast(messageOf(error), "bad");
}

/** A name that no other gesture has, in any tab. */
export function newGesture() {
  return crypto.randomUUID();
}

/** @param {RuleList} list */
export function tableName(list) {
  return list.path[0] === "tables" ? list.key : null;
}

/** The lists at the top of the open file: its tables, or else an overlay's global rules. */
export function topLists() {
  const outline = session.view?.outline;
  const lists = outline?.tables.map((table) => table.list) ?? [];
  return lists.length === 0 && outline?.global ? [outline.global] : lists;
}

/** The rules to show. */
export function currentList() {
  const lists = topLists();
  return lists.find((list) => tableName(list) === session.name) ?? lists[0];
}

/** @returns {Table | undefined} The table whose figures to show. */
export function currentTable() {
  const list = currentList();
  const tables = session.view?.tables ?? [];
  if (list) return tables.find((table) => table.name === tableName(list));
  return tables.find((table) => table.name === session.name) ?? tables[0];
}

export function hasErrors() {
  return session.view?.problems.some((problem) => problem.severity === "error") ?? false;
}

/** @returns {Subject | null} What a request for figures is about. */
export function subject() {
  const table = currentTable();
  if (!session.view || !table) return null;
  return { file: session.view.file, name: table.name, facts: Object.fromEntries(session.facts) };
}

/**
 * The address of a table.
 * @param {string} file
 * @param {string | null} name
 */
export function addressOf(file, name = null) {
  return `#${new URLSearchParams(name === null ? { file } : { file, table: name })}`;
}
