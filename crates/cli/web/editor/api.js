// Requests to the command. Their addresses are relative, so each has the token.

import { element, fill } from "./dom.js";

/** @import { Answers } from "./types.js" */

/** The command has stopped, or cannot be reached. */
export class NoAnswer extends Error {
  constructor() {
    super(
      "`loot edit` does not answer, so nothing can be edited. Start it again, and open the address that it prints. It has kept the edits that it got.",
    );
  }
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answers[Name]>} It fails with a message for the designer.
 */
export async function ask(name, body = {}, signal) {
  const headers = { "Content-Type": "application/json" };
  const lost = () => Promise.reject(new NoAnswer());
  const request = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await fetch(`api/${name}`, request).catch(lost);
  const answer = await response.json().catch(lost);
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @param {unknown} error */
export function messageOf(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

/** An outdated request may run for this long, so that figures keep coming during a drag. */
const PATIENCE_MS = 250;

/**
 * Keeps a part of the page up to date with one kind of request. Only the latest waits its turn.
 * @template {keyof Answers} Name
 */
export class Follower {
  /** @type {{controller: AbortController, started: number} | null} */
  #running = null;
  /** @type {object | null} */
  #waiting = null;

  /**
   * @param {Name} name
   * @param {HTMLElement} target It is marked as busy meanwhile.
   * @param {(answer: Answers[Name]) => void} show
   * @param {(message: string) => void} [fail] By default, the message replaces what `target` has.
   */
  constructor(name, target, show, fail) {
    this.name = name;
    this.target = target;
    this.show = show;
    this.fail = fail ?? ((message) => fill(target, element("p", { className: "bad" }, message)));
  }

  /** @param {object} body */
  ask(body) {
    this.#waiting = body;
    this.target.ariaBusy = "true";
    if (!this.#running) {
      this.#run();
      return;
    }
    const { controller, started } = this.#running;
    setTimeout(() => controller.abort(), started + PATIENCE_MS - performance.now());
  }

  /** No answer to an earlier request is shown after this. */
  cancel() {
    this.#waiting = null;
    this.#running?.controller.abort();
  }

  async #run() {
    while (this.#waiting) {
      const body = this.#waiting;
      const controller = new AbortController();
      this.#waiting = null;
      this.#running = { controller, started: performance.now() };
      try {
        const answer = await ask(this.name, body, controller.signal);
        if (!controller.signal.aborted) this.show(answer);
      } catch (error) {
        if (!controller.signal.aborted) this.fail(messageOf(error));
      }
    }
    this.#running = null;
    this.target.ariaBusy = "false";
  }
}
