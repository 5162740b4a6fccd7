// Requests to the command. Their addresses are relative, so each has the token.

import { useLayoutEffect, useState } from "preact/hooks";

/** @import { Api } from "./types.d.ts" */

/** The command has stopped, or cannot be reached. */
export class NoAnswer extends Error {
  constructor() {
    super(
      "`loot edit` does not answer, so nothing can be edited. Start it again, and open the address that it prints. It has kept the edits that it got.",
    );
  }
}

/**
 * @template {keyof Api} Name
 * @param {Name} name
 * @param {Api[Name]["request"]} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<Api[Name]["answer"]>} It fails with a message for the designer.
 */
export async function ask(name, body, signal) {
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

/** Runs one request at a time. Only the latest waits its turn. */
class Follower {
  /** @type {{controller: AbortController, started: number} | null} */
  #running = null;
  /** @type {((signal: AbortSignal) => Promise<void>) | null} */
  #waiting = null;

  /** @param {(signal: AbortSignal) => Promise<void>} request */
  follow(request) {
    this.#waiting = request;
    if (!this.#running) {
      this.#run();
      return;
    }
    const { controller, started } = this.#running;
    setTimeout(() => controller.abort(), started + PATIENCE_MS - performance.now());
  }

  cancel() {
    this.#waiting = null;
    this.#running?.controller.abort();
  }

  async #run() {
    while (this.#waiting) {
      const request = this.#waiting;
      const controller = new AbortController();
      this.#waiting = null;
      this.#running = { controller, started: performance.now() };
      await request(controller.signal);
    }
    this.#running = null;
  }
}

/**
 * @template T
 * @typedef {object} Asked
 * @property {T} [answer]
 * @property {string} [error]
 * @property {boolean} isBusy Whether a newer answer is on its way.
 */

/**
 * Keeps a component up to date with one kind of request.
 * @template {keyof Api} Name
 * @param {Name} name
 * @param {Api[Name]["request"] | null} body With `null`, nothing is asked.
 * @param {unknown} revision When only this or `body` changes, the old answer stays until the new one comes.
 * @param {unknown} [question] When this changes, the old answer is cleared at once.
 * @returns {Asked<Api[Name]["answer"]>}
 */
export function useAnswer(name, body, revision, question = null) {
  const topic = typeof question === "string" ? question : JSON.stringify(question);
  const stamp = JSON.stringify([body, revision]) + topic;
  const [follower] = useState(() => new Follower());
  const [latest, setLatest] = useState(
    /** @type {{topic: string, stamp: string, answer?: Api[Name]["answer"], error?: string}} */ ({ topic, stamp: "" }),
  );
  useLayoutEffect(() => () => follower.cancel(), [topic, body === null]);
  useLayoutEffect(() => {
    if (body === null) return;
    follower.follow(async (signal) => {
      const result = await ask(name, body, signal).then(
        (answer) => ({ answer }),
        (error) => ({ error: messageOf(error) }),
      );
      if (!signal.aborted) setLatest({ topic, stamp, ...result });
    });
  }, [stamp]);
  const isBusy = body !== null && latest.stamp !== stamp;
  return latest.topic === topic ? { answer: latest.answer, error: latest.error, isBusy } : { isBusy };
}
