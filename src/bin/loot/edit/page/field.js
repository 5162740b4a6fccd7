// The control for one key of a rule, a counter or a goal.

import { messageOf } from "./api.js";
import { element } from "./dom.js";
import { holdsNumber, nudge } from "./nudge.js";
import { newGesture, send, session } from "./session.js";

/** @import { Edit, KeyPath } from "./types.js" */

const PIXELS_PER_STEP = 6;
/** Half a name is an error, so a name is sent only after a pause. */
const PAUSE_MS = 600;

/**
 * @typedef {object} FieldOptions
 * @property {KeyPath} path
 * @property {string} key
 * @property {string} unset What the key means when it is left out, such as `1`.
 * @property {boolean} isOptional Whether the field stays without its key.
 * @property {(message: string | null) => void} onRefusal
 */

/** Sends what was typed in the focused field, as leaving it would. */
export function sendTypedText() {
  if (document.activeElement?.matches("input.field")) document.activeElement.dispatchEvent(new Event("change"));
}

export class Field {
  #gesture = newGesture();
  /** The text when the gesture began, for Escape. */
  #original = "";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #isUnsent = false;
  /** @type {string | undefined} That of the file when it was last shown. */
  #version;

  /** @param {FieldOptions} options */
  constructor(options) {
    this.options = options;
    const { key, unset } = options;
    this.input = element("input", {
      className: "field",
      name: key,
      placeholder: unset,
      autocomplete: "off",
      spellcheck: false,
    });
    this.input.addEventListener("focus", () => this.#begin());
    this.input.addEventListener("input", () => this.#typed());
    this.input.addEventListener("change", () => this.#send());
    this.input.addEventListener("keydown", (event) => this.#pressed(event));
    this.input.addEventListener("dragstart", (event) => event.preventDefault());
    this.input.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  /** @param {string} text The key's text in the file. */
  show(text) {
    const version = session.view?.version;
    const isOwn = session.gesture === this.#gesture;
    // After an undo or a change on disk, what was typed and not sent may be meant for another rule.
    if (version !== this.#version && !isOwn && (session.gesture === null || !this.#isUnsent)) {
      if (this.input.value !== text) this.input.value = text;
      this.#original = text;
      this.#isUnsent = false;
      this.options.onRefusal(null);
    }
    this.#version = version;
    this.#showValue();
  }

  #showValue() {
    const text = this.input.value;
    this.input.classList.toggle("draggable", this.#nudged(text, 0) !== null);
    this.input.style.setProperty("--length", String(text.length));
    this.input.title = text.length > 8 ? text : "";
  }

  #begin() {
    this.#gesture = newGesture();
    this.#original = this.input.value;
  }

  #typed() {
    const { key, isOptional } = this.options;
    clearTimeout(this.#timer);
    this.#isUnsent = true;
    this.#showValue();
    // Removing the key would remove this field, so that waits until the designer leaves it.
    if (this.input.value.trim() === "" && !isOptional) return;
    if (holdsNumber(key)) this.#send();
    else this.#timer = setTimeout(() => this.#send(), PAUSE_MS);
  }

  #send() {
    const { path, key, onRefusal } = this.options;
    if (!this.#isUnsent || !this.input.isConnected) return;
    this.#isUnsent = false;
    const text = this.input.value.trim();
    /** @type {Edit} */
    const edit = text === "" ? { op: "remove_key", path, key } : { op: "set", path, key, text };
    send({ edit }, this.#gesture).then(
      () => onRefusal(null),
      (error) => onRefusal(messageOf(error)),
    );
  }

  /**
   * @param {string} text
   * @param {number} steps
   */
  #nudged(text, steps) {
    return this.input.readOnly ? null : nudge(this.options.key, text.trim() || this.options.unset, steps);
  }

  /** @param {string | null} text */
  #set(text) {
    if (text === null || text === this.input.value) return;
    this.input.value = text;
    this.#isUnsent = true;
    this.#send();
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    const text = direction ? this.#nudged(this.input.value, direction * (event.shiftKey ? 10 : 1)) : null;
    if (text !== null) event.preventDefault();
    this.#set(event.key === "Escape" ? this.#original : text);
  }

  /**
   * A click starts typing, and a drag changes the number.
   * @param {PointerEvent} down
   */
  #drag(down) {
    const start = this.input.value;
    if (down.button !== 0 || this.#nudged(start, 0) === null) return;
    const wasFocused = this.input.matches(":focus");
    this.input.setPointerCapture(down.pointerId);
    let hasMoved = false;
    this.input.onpointermove = (move) => {
      const steps = Math.trunc((move.clientX - down.clientX) / PIXELS_PER_STEP);
      if (steps !== 0 && !hasMoved) {
        hasMoved = true;
        this.#begin();
      }
      if (hasMoved) this.#set(steps === 0 ? start : this.#nudged(start, steps));
    };
    this.input.onlostpointercapture = () => {
      this.input.onpointermove = null;
      if (hasMoved || !wasFocused) this.input.select();
    };
  }
}
