// The keys of the page, and the dialog that lists them.

import { h } from "preact";
import { openKeyMenu } from "./adding.js";
import { addAfterSelected, moveSelected, targetOfSelected } from "./moving.js";
import { TEXT } from "./open_file.js";
import { openReview } from "./review.js";
import { useSession } from "./session.js";
import { removeSelected } from "./table.js";
import { button, Dialog } from "./widgets.js";

/** @import { Direction } from "./moving.js" */
/** @import { OpenFile } from "./open_file.js" */
/** @import { Session } from "./session.js" */

/** @typedef {Record<string, (() => unknown) | undefined>} Actions */

const KEYS = [
  ["Up, Down", "Change a number, by ten steps with Shift. You can also drag it sideways."],
  ["Enter, Shift+Enter", "The same field of the next rule, or the one before"],
  ["Escape", "Take back what you typed in a field"],
  ["Alt+N", "Add a rule after the selected one"],
  ["Alt+K", "Add a key to the selected row"],
  ["Alt+A", "Add a pity counter, a goal, a fact, an item and more"],
  ["Alt+Up, Alt+Down", "Move the selected rule"],
  ["Alt+Shift+Right, Left", "Move it into a group, or out. On its handle, Right and Left alone do that."],
  ["Alt+Delete", "Remove the selected row"],
  ["Alt+T", "Switch between the rules and the text"],
  ["Alt+G", "Go to the figures, or back"],
  ["Ctrl+Z, Ctrl+Shift+Z", "Undo and redo in this file"],
  ["Ctrl+S, then Ctrl+Enter", "See what the edits change, then save"],
  ["Ctrl+K", "Go to a table or an item"],
  ["Alt+O", "All tables"],
];

export function KeysDialog() {
  const session = useSession();
  const rows = KEYS.map(([keys, meaning]) => [h("dt", null, keys), h("dd", null, meaning)]);
  return h(
    Dialog,
    { id: "keys-dialog", title: "Keys" },
    h("dl", null, rows),
    h("p", { class: "aside" }, "On a Mac, use Command for Ctrl, and Option for Alt."),
    h(
      "footer",
      null,
      button("Close", () => session.showDialog(null)),
    ),
  );
}

/**
 * What a key does, if anything.
 * @param {Session} session
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
export function shortcut(session, event) {
  const { file } = session;
  const { target, shiftKey } = event;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = event.key.toLowerCase();
  if (session.dialog) return isCommand && key === "s" ? () => {} : undefined;
  if (isCommand) {
    // The fields of a question are not part of the file, and keep the browser's own undo.
    const isOtherField = target instanceof HTMLInputElement && target.type === "text" && !target.closest("#source");
    /** @param {"undo" | "redo"} step */
    const travel = (step) => (isOtherField ? undefined : () => file?.travel(step).catch(session.tell));
    /** @type {Actions} */
    const commands = {
      s: () => openReview(session).catch(session.tell),
      k: () => document.getElementById("go-to")?.focus(),
      z: travel(shiftKey ? "redo" : "undo"),
      y: travel("redo"),
    };
    return commands[key];
  }
  if (!event.altKey || event.ctrlKey || event.metaKey) return undefined;
  // With Option, a Mac gives another letter in `key`.
  return event.code === "KeyO"
    ? () => location.assign("#all")
    : file
      ? actionsIn(file, shiftKey)[event.code]
      : undefined;
}

/**
 * @param {OpenFile} file
 * @param {boolean} hasShift
 * @returns {Actions}
 */
function actionsIn(file, hasShift) {
  const switches = { KeyT: () => switchSource(file), KeyG: () => switchSide(file) };
  if (file.tab !== "rules" || file.isLocked) return switches;
  /** @param {Direction} direction */
  const move = (direction) => () => moveSelected(file, () => targetOfSelected(file, direction));
  return {
    ...switches,
    ...(hasShift && { ArrowLeft: move("out"), ArrowRight: move("in") }),
    ArrowUp: move("up"),
    ArrowDown: move("down"),
    Delete: () => removeSelected(file),
    KeyN: () => addAfterSelected(file),
    KeyA: () => openKeyMenu(file, file.tree.root),
    KeyK: () => file.selected?.owner && openKeyMenu(file, file.selected),
  };
}

/** @param {OpenFile} file */
function focusSource(file) {
  file.focus(file.tab === "text" ? TEXT : ((file.selected ?? file.list?.children[0])?.id ?? "title"));
}

/** @param {OpenFile} file */
function switchSource(file) {
  if (file.view.text === null || file.typing.refused.length > 0) return;
  if (file.tab !== "text") {
    file.showLine(file.selected?.line ?? 1);
  } else if (file.view.outline) {
    file.tab = "rules";
    focusSource(file);
  }
}

/** @param {OpenFile} file */
function switchSide(file) {
  const tab = document.querySelector("#figures [aria-selected=true]");
  if (document.activeElement?.closest("#figures")) focusSource(file);
  else if (tab instanceof HTMLElement) tab.focus();
}
