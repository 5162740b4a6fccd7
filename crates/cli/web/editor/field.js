// The control for one key of a rule, a counter or a goal.

import { element } from "./dom.js";
import { holdsNumber, nudge } from "./nudge.js";
import { newGesture, session, tell } from "./session.js";
import { hold, sendTyped, takeBack } from "./typing.js";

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
 */

/** The typing or the drag in the focused field. It goes on if its own change builds the field again. */
let run = { gesture: "", control: "", input: element("input") };

export class Field {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {string | undefined} The key's text in the file. */
  #written;
  #control;

  /** @param {FieldOptions} options */
  constructor(options) {
    this.options = options;
    const { path, key, unset } = options;
    this.#control = JSON.stringify([...path, key]);
    this.input = element("input", {
      className: "field",
      name: key,
      placeholder: unset,
      autocomplete: "off",
      spellcheck: false,
    });
    this.input.addEventListener("focus", () => this.#focused());
    this.input.addEventListener("input", () => this.#typed());
    this.input.addEventListener("blur", () => this.#left());
    this.input.addEventListener("keydown", (event) => this.#pressed(event));
    this.input.addEventListener("dragstart", (event) => event.preventDefault());
    this.input.addEventListener("pointerdown", (event) => this.#drag(event));
  }

  /** Why the file does not take what the field shows. */
  get refusal() {
    return session.typed.get(this.#control)?.refusal ?? null;
  }

  /** @param {string} text The key's text in the file. */
  show(text) {
    // The file may spell a value in another way, but that must wait until the designer has typed it.
    const isTyping = this.#written !== undefined && run.input === this.input && session.gesture === run.gesture;
    this.#written = text;
    this.#showText(isTyping && document.activeElement === this.input ? this.input.value : text);
    this.input.readOnly = Boolean(session.view?.read_only) || !session.isConnected;
    this.input.classList.toggle("refused", this.refusal !== null);
    this.#showValue();
  }

  /** @param {string} text */
  #showText(text) {
    const shown = session.typed.get(this.#control)?.text ?? text;
    if (this.input.value !== shown) this.input.value = shown;
  }

  #showValue() {
    const text = this.input.value;
    this.input.classList.toggle("draggable", this.#nudged(text, 0) !== null);
    this.input.style.setProperty("--length", String(text.length));
    this.input.title = text.length > 8 ? text : "";
  }

  #begin(gesture = String(newGesture())) {
    run = { gesture, control: this.#control, input: this.input };
  }

  #focused() {
    const isRebuilt = run.control === this.#control && !run.input.isConnected && session.gesture === run.gesture;
    this.#begin(isRebuilt ? run.gesture : undefined);
  }

  #left() {
    sendTyped();
    if (document.hasFocus()) this.#showText(this.#written ?? "");
    this.#showValue();
  }

  #typed() {
    const { path, key, isOptional } = this.options;
    const text = this.input.value.trim();
    /** @type {Edit} */
    const edit = text === "" ? { op: "remove_key", path, key } : { op: "set", path, key, text };
    if (run.input !== this.input) this.#begin();
    hold(this.#control, { text: this.input.value, change: { edit }, gesture: run.gesture });
    clearTimeout(this.#timer);
    this.#showValue();
    // Removing the key would remove this field, so that waits until the designer leaves it.
    if (text === "" && !isOptional) return;
    if (holdsNumber(key)) sendTyped();
    else this.#timer = setTimeout(sendTyped, PAUSE_MS);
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
    this.#typed();
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && !this.input.readOnly) takeBack(this.#control, run.gesture).catch(tell);
    if (event.key === "Enter") sendTyped();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    const text = direction ? this.#nudged(this.input.value, direction * (event.shiftKey ? 10 : 1)) : null;
    if (text !== null) event.preventDefault();
    this.#set(text);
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
