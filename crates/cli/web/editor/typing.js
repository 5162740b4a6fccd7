// What the designer has typed, from the key press until the draft has it.
//
// A control shows its typed text for as long as `session.typed` has it. Meanwhile the page keeps its
// version of the file, and a text that was refused stops every save. So nothing typed is lost, and a
// save writes what the page shows.

import { ask, messageOf, NoAnswer } from "./api.js";
import { inTurn, send, session, show } from "./session.js";

/** @import { Change, Typed } from "./types.js" */

/**
 * Keeps a control's text. `sendTyped` sends it.
 * @param {string} control A name that only this control has.
 * @param {Pick<Typed, "text" | "change" | "gesture">} typed
 */
export function hold(control, typed) {
  session.typed.set(control, { ...typed, isSent: false, refusal: session.typed.get(control)?.refusal ?? null });
}

export function sendTyped() {
  for (const [control, typed] of session.typed) {
    if (typed.isSent) continue;
    typed.isSent = true;
    inTurn(() => deliver(control, typed));
  }
}

/**
 * @param {string} control
 * @param {Typed} typed
 */
async function deliver(control, typed) {
  const isLatest = () => session.typed.get(control) === typed;
  let view = session.view;
  if (!view || !isLatest()) return;
  const { change, gesture } = typed;
  try {
    const answer = await ask("change", { file: view.file, version: view.version, shown: view.text, change, gesture });
    typed.refusal = answer?.refusal ?? null;
    view = answer;
  } catch (error) {
    typed.refusal = messageOf(error);
    if (error instanceof NoAnswer) {
      session.isConnected = false;
      typed.isSent = false;
      typed.refusal =
        "`loot edit` did not get what you last typed here. If you start it again, copy that to the new page.";
    }
  }
  if (typed.refusal === null && isLatest()) session.typed.delete(control);
  show(view, gesture);
}

/**
 * Returns a control to what it had before its gesture.
 * @param {string} control
 * @param {string} gesture
 */
export function takeBack(control, gesture) {
  session.typed.delete(control);
  return inTurn(async () => {
    const { file, version } = session.view ?? {};
    try {
      session.view = await ask("change", { file, version, change: "take_back", gesture });
    } finally {
      show(session.view, null);
    }
  });
}

/**
 * Sends a change that drops what was refused. Such a text is the last thing typed, so Undo stops there.
 * @param {Extract<Change, "undo" | "discard">} change
 */
export async function goBack(change) {
  const wasRefused = await inTurn(async () => {
    const refused = [...session.typed].filter(([, typed]) => typed.refusal !== null);
    for (const [control] of refused) session.typed.delete(control);
    if (refused.length > 0) show(session.view, null);
    return refused.length > 0;
  });
  if (!wasRefused || change === "discard") await send(change);
}

/**
 * The controls are locked while the command does not answer, since it could not keep what is typed.
 * @param {boolean} isConnected
 */
export function setConnected(isConnected) {
  if (isConnected === session.isConnected) return;
  session.isConnected = isConnected;
  if (isConnected) sendTyped();
  show(session.view, session.gesture);
}

addEventListener("beforeunload", (event) => {
  if (session.typed.size > 0) event.preventDefault();
});
