// The control for one value. The format's schema decides what kind it is.

import { h } from "preact";
import { useState } from "preact/hooks";
import { nudge } from "./nudge.js";
import { button, textOf, useFocusWish } from "./widgets.js";

/** @import { Edit, KeyView } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

const PIXELS_PER_STEP = 6;
/** Half a name is an error, so a name is sent only after a pause. */
const PAUSE_MS = 600;

/**
 * @typedef {object} FieldProps
 * @property {OpenFile} file
 * @property {Part} outer What has the key.
 * @property {string | number} name The key.
 * @property {string} [unset] What it means to leave the key out, such as `1`. Such a field is always shown.
 */

/** @param {KeyView | undefined} spec */
export function isSwitch(spec) {
  return Boolean(spec?.is_switch && !spec.takes_text && !spec.takes_number && !spec.takes_formula);
}

/** @param {FieldProps} props */
export function Field(props) {
  const { file, outer, name } = props;
  const part = outer.child(name);
  const spec = part?.spec ?? file.tree.keys[outer.owner ?? ""]?.find((own) => own.name === name);
  const id = `${outer.id}/${JSON.stringify(name)}`;
  const ref = useFocusWish(id);
  const [run] = useState(() => new Run());
  const key = String(name);
  const label = part?.label ?? `${key} of ${outer.label}`;

  if (part && !part.isEditable && !file.isLocked) {
    const attributes = { class: "field as-text", name: key, title: "Edit this in the text", "aria-label": label };
    return button(part.text, () => file.showLine(part.line), attributes);
  }
  const { refusal = null, text = run.textIn(file) ?? part?.text ?? "" } = file.typing.held.get(id) ?? {};
  const isWrong = file.view.problems.some((own) => own.severity === "error" && part && own.place === part.place);
  const takesNumber = Boolean(spec?.takes_number || spec?.takes_formula || !spec?.takes_text) && !spec?.is_name_list;

  /** @param {string} typed */
  const type = (typed) => {
    const { path } = outer;
    const isEmpty = typed.trim() === "";
    /** @type {Edit} */
    const edit =
      isEmpty && !outer.isList ? { op: "remove_key", path, key } : { op: "set", path, key, text: typed.trim() };
    if ((isEmpty || isSwitch(spec)) && props.unset === undefined && !outer.isList) file.tree.keep(outer, key);
    run.text = typed;
    file.typing.hold(id, { text: typed, change: { edit }, gesture: run.gesture });
    clearTimeout(run.timer);
    if (takesNumber && /^\s*[\d.]/.test(typed)) file.typing.send();
    else run.timer = setTimeout(() => file.typing.send(), PAUSE_MS);
  };
  /** @param {string} chosen */
  const choose = (chosen) => {
    run.begin();
    type(chosen);
    file.typing.send();
  };
  const common = { ref, name: key, "aria-label": label, "aria-invalid": isWrong, "data-control": id };
  const refused = refusal === null ? "" : " refused";

  if (isSwitch(spec)) {
    const checked = text === "true";
    const onChange = () => choose(String(!checked));
    return h("input", { ...common, class: refused, type: "checkbox", checked, disabled: file.isLocked, onChange });
  }
  if (spec?.choices[0]) {
    const options = spec.choices.map(([value, title]) => h("option", { value, title }, value));
    const onChange = (/** @type {Event} */ event) => choose(textOf(event));
    return h(
      "select",
      { ...common, class: `field${refused}`, value: text, disabled: file.isLocked, onChange },
      options,
    );
  }

  /** @type {(from: string, steps: number) => string | null} */
  const nudged = (from, steps) =>
    takesNumber && !file.isLocked ? nudge(key, from.trim() || (props.unset ?? ""), steps) : null;
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || file.isLocked) return;
    if (event.key === "Escape") file.typing.takeBack(id, run.gesture).catch(file.session.tell);
    if (event.key === "Enter") file.typing.send();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    const next = direction ? nudged(textOf(event), direction * (event.shiftKey ? 10 : 1)) : null;
    if (next === null) return;
    event.preventDefault();
    type(next);
  };
  /**
   * A click starts typing, and a drag changes the number.
   * @param {PointerEvent & {currentTarget: HTMLInputElement}} down
   */
  const onPointerDown = (down) => {
    const input = down.currentTarget;
    if (down.button !== 0 || nudged(text, 0) === null) return;
    const wasFocused = input.matches(":focus");
    let hasMoved = false;
    input.setPointerCapture(down.pointerId);
    input.onpointermove = (move) => {
      const steps = Math.trunc((move.clientX - down.clientX) / PIXELS_PER_STEP);
      if (steps !== 0 && !hasMoved) run.begin();
      hasMoved ||= steps !== 0;
      const next = steps === 0 ? text : nudged(text, steps);
      if (hasMoved && next !== null && next !== input.value) type(next);
    };
    input.onlostpointercapture = () => {
      input.onpointermove = null;
      if (hasMoved || !wasFocused) input.select();
    };
  };
  const onBlur = () => {
    file.typing.send();
    if (document.hasFocus()) run.text = null;
    file.session.redraw();
  };
  return h("input", {
    ...common,
    class: `field${refused}${nudged(text, 0) === null ? "" : " draggable"}`,
    style: { "--length": String(text.length) },
    value: text,
    title: text.length > 8 ? text : undefined,
    placeholder: props.unset ?? "",
    list: spec?.names && !spec.is_name_list ? `${spec.names}-names` : undefined,
    readOnly: file.isLocked,
    autocomplete: "off",
    spellcheck: false,
    onInput: (/** @type {Event} */ event) => type(textOf(event)),
    onFocus: () => run.begin(),
    onDragStart: (/** @type {Event} */ event) => event.preventDefault(),
    onBlur,
    onKeyDown,
    onPointerDown,
  });
}

/** One drag, or one run of typing. */
class Run {
  gesture = crypto.randomUUID();
  /** @type {string | null} */
  text = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  timer;

  begin() {
    this.gesture = crypto.randomUUID();
    this.text = null;
  }

  /**
   * The file may spell a value in another way, but that must wait until the designer has typed it.
   * @param {OpenFile} file
   */
  textIn(file) {
    return file.gesture === this.gesture ? this.text : null;
  }
}
