// The state of the whole page. After a change to it, `redraw` shows it.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { currentAddress, isTableFile, link } from "./address.js";
import { ask, messageOf, NoAnswer } from "./api.js";
import { OpenFile } from "./open_file.js";

/** @import { ComponentChild } from "preact" */
/** @import { Address } from "./address.js" */
/** @import { FactValue, Status } from "./types.d.ts" */
/** @import { FormatKeys } from "./tree.js" */

const POLL_MS = 600;
const MAX_POLL_MS = 2000;

export class Session {
  /** @type {Address | null} What is shown. */
  address = null;
  /** @type {OpenFile | null} */
  file = null;
  /** @type {Status | null} */
  status = null;
  /** @type {string | null} Why the command does not answer. */
  lostBecause = null;
  /** @type {Map<string, FactValue>} The facts that the designer has set, for every table. */
  facts = new Map();
  /** @type {Map<string, number>} How far each list was scrolled. */
  scrolls = new Map();
  /** @type {{message: string, kind: "good" | "bad"} | null} */
  toast = null;
  /** @type {{draw: () => ComponentChild, key: object} | null} */
  dialog = null;
  /** The tab of figures that is open. */
  figureTab = "odds";
  redraw = () => {};
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {FormatKeys} keys */
  constructor(keys) {
    this.keys = keys;
  }

  get isConnected() {
    return this.lostBecause === null;
  }

  /** It rises with each change to a file or a draft. */
  get revision() {
    return Math.max(this.status?.revision ?? 0, this.file?.view.revision ?? 0);
  }

  get unsaved() {
    const files = new Set(this.status?.unsaved);
    const view = this.file?.view;
    // The open file is known sooner than the next poll.
    if (view && view.revision > (this.status?.revision ?? 0)) {
      if (view.is_unsaved) files.add(view.file);
      else files.delete(view.file);
    }
    return [...files];
  }

  /**
   * Runs `task` after every earlier change has been answered.
   * @template T
   * @param {() => Promise<T>} task
   */
  inTurn(task) {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  /**
   * Shows a short message in the top bar for a while.
   * @param {string} message
   * @param {"good" | "bad"} kind
   */
  say(message, kind) {
    const toast = { message, kind };
    this.toast = toast;
    this.redraw();
    const clear = () => {
      if (this.toast === toast) this.toast = null;
      this.redraw();
    };
    setTimeout(clear, kind === "bad" ? 12000 : 5000);
  }

  /** @param {unknown} error Why something was refused. */
  tell = (error) => this.say(messageOf(error), "bad");

  /** @param {(() => ComponentChild) | null} draw */
  showDialog(draw) {
    this.dialog = draw && { draw, key: {} };
    this.redraw();
  }

  /** Shows what the address names, unless that would lose what the designer has typed. */
  async route() {
    const address = currentAddress();
    this.file?.typing.send();
    try {
      await this.inTurn(async () => {
        const view = address.file && isTableFile(address.file) ? await ask("file", { file: address.file }) : null;
        this.file?.typing.requireSent();
        if (view && view.file === this.file?.view.file) this.file.showOther(view);
        else this.file = view && new OpenFile(this, view);
        this.address = address;
        this.file?.open(address);
      });
    } catch (error) {
      this.tell(error);
      const mustStay = this.file?.typing.isPending || error instanceof NoAnswer;
      if (this.address && mustStay) history.replaceState(null, "", link(this.address));
      else location.replace("#all");
    }
    this.redraw();
  }

  /** Follows the disk, and the edits of other tabs. */
  async poll() {
    const wasConnected = this.isConnected;
    try {
      const latest = await ask("status", {});
      this.lostBecause = null;
      if (!wasConnected) this.file?.typing.send();
      if (latest.revision < (this.status?.revision ?? 0)) return;
      const isSame = JSON.stringify(latest) === JSON.stringify(this.status);
      this.status = latest;
      if (!isSame || !wasConnected) this.redraw();
      await this.file?.refresh(latest.revision);
    } catch (error) {
      this.lostBecause = messageOf(error);
      this.redraw();
    }
  }

  async keepPolling() {
    for (let took = 0; ; ) {
      // Looking at thousands of files takes a while, and should not keep a core busy.
      await new Promise((resolve) => setTimeout(resolve, Math.min(MAX_POLL_MS, Math.max(POLL_MS, 10 * took))));
      const started = performance.now();
      if (!document.hidden) await this.poll();
      took = performance.now() - started;
    }
  }
}

export const SessionContext = createContext(new Session({}));

export function useSession() {
  return useContext(SessionContext);
}
