// What the designer has typed, from the key press until the draft has it.
//
// A control shows its typed text for as long as it is held here. Meanwhile the page keeps its version
// of the file, and a text that was refused stops every save. So nothing typed is lost, and a save
// writes what the page shows.

import { ask, messageOf, NoAnswer } from "./api.js";

/** @import { Change } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */

/**
 * A control's text that the draft does not have.
 * @typedef {object} Held
 * @property {string} text
 * @property {Change} change
 * @property {string} gesture One drag, or one run of typing. Its changes are undone together.
 * @property {boolean} isSent
 * @property {string | null} refusal
 */

export class Typing {
  /** @type {Map<string, Held>} By a name that only that control has. */
  held = new Map();

  /** @param {OpenFile} file */
  constructor(file) {
    this.file = file;
  }

  get isPending() {
    return this.held.size > 0;
  }

  /** The controls whose text the draft has refused. */
  get refused() {
    return [...this.held].filter(([, held]) => held.refusal !== null).map(([control]) => control);
  }

  /**
   * Keeps a control's text. `send` sends it.
   * @param {string} control
   * @param {Pick<Held, "text" | "change" | "gesture">} typed
   */
  hold(control, typed) {
    this.held.set(control, { ...typed, isSent: false, refusal: this.held.get(control)?.refusal ?? null });
    this.file.session.redraw();
  }

  send() {
    for (const [control, held] of this.held) {
      if (held.isSent) continue;
      held.isSent = true;
      this.file.session.inTurn(() => this.#deliver(control, held));
    }
  }

  /**
   * @param {string} control
   * @param {Held} held
   */
  async #deliver(control, held) {
    const isLatest = () => this.held.get(control) === held;
    if (!isLatest()) return;
    let view = this.file.view;
    const { change, gesture } = held;
    try {
      const request = { file: view.file, version: view.version, shown: view.text, change, gesture };
      view = (await ask("change", request)) ?? view;
      held.refusal = view.refusal;
    } catch (error) {
      held.refusal = messageOf(error);
      if (error instanceof NoAnswer) {
        this.file.session.lostBecause = held.refusal;
        held.isSent = false;
        held.refusal =
          "`loot edit` did not get what you last typed here. If you start it again, copy that to the new page.";
      }
    }
    if (held.refusal === null && isLatest()) this.held.delete(control);
    this.file.show(view, gesture);
  }

  /**
   * Returns a control to what it had before its gesture.
   * @param {string} control
   * @param {string} gesture
   */
  takeBack(control, gesture) {
    this.held.delete(control);
    return this.file.session.inTurn(async () => {
      let view = this.file.view;
      try {
        view = (await ask("change", { file: view.file, version: view.version, change: "take_back", gesture })) ?? view;
      } finally {
        this.file.show(view, null);
      }
    });
  }

  /** @returns {boolean} Whether there was a refused text to drop. */
  dropRefused() {
    const { refused } = this;
    for (const control of refused) this.held.delete(control);
    if (refused.length > 0) this.file.show(this.file.view, null);
    return refused.length > 0;
  }

  /** Fails while a control shows a text that the draft has refused. Call it from a task of `inTurn`. */
  requireNoRefusal() {
    if (this.refused.length > 0) this.requireSent();
  }

  /** Fails while a control shows a text that the draft does not have. */
  requireSent() {
    const [control] = [...this.refused, ...this.held.keys()];
    if (control === undefined) return;
    this.file.focus(control);
    throw new Error("What you typed is not in the file. First correct it, or take it back with Undo.");
  }
}
