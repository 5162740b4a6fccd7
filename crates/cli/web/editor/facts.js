// A switch, a slider or a text field for each fact of the table.

import { h } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "./session.js";
import { button, textOf } from "./widgets.js";

/** @import { FactControl, FactValue } from "./types.d.ts" */

/** @param {{facts: FactControl[]}} props */
export function Facts({ facts }) {
  const session = useSession();
  const reset = () => {
    session.facts.clear();
    session.redraw();
    /** @type {HTMLElement | null} */ (document.querySelector("#facts input"))?.focus();
  };
  const isSwitch = (/** @type {FactControl} */ fact) => Number(typeof fact.default === "boolean");
  const controls = facts.toSorted((a, b) => isSwitch(a) - isSwitch(b)).map((fact) => h(Fact, { key: fact.name, fact }));
  const title = h(
    "h2",
    { title: "What the game knows at a kill. These change the figures, and never the file." },
    "Facts",
  );
  return h(
    "div",
    { id: "facts" },
    facts.length > 0 && [
      h(
        "div",
        { class: "heading" },
        title,
        button("Reset", reset, { disabled: !facts.some(({ name }) => session.facts.has(name)) }),
      ),
      h("div", { class: "controls" }, controls),
    ],
  );
}

/** @param {{fact: FactControl}} props */
function Fact({ fact }) {
  const session = useSession();
  /** What is typed on the way to a number, such as `-` or `0.`. */
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  const chosen = session.facts.get(fact.name);
  const value = chosen !== undefined && typeof chosen === typeof fact.default ? chosen : fact.default;
  /** @param {FactValue} next */
  const set = (next) => {
    if (next === fact.default) session.facts.delete(fact.name);
    else session.facts.set(fact.name, next);
    session.redraw();
  };
  const name = h("span", null, fact.name);
  if (typeof value === "boolean") {
    return h(
      "label",
      { class: "switch" },
      h("input", { type: "checkbox", role: "switch", checked: value, onChange: () => set(!value) }),
      name,
    );
  }
  if (typeof value === "string" || !fact.range) {
    const id = `choices-${fact.name}`;
    const input = h("input", {
      value,
      size: 10,
      list: id,
      onInput: (/** @type {Event} */ event) => set(textOf(event)),
    });
    const options = fact.choices.map((choice) => h("option", { value: String(choice) }));
    return h("label", { class: "slider" }, name, input, h("datalist", { id }, options));
  }
  const { min, max, step } = fact.range;
  /** @param {Event} event */
  const onType = (event) => {
    const text = textOf(event);
    const number = text.trim() === "" ? Number.NaN : Number(text.replace(/,(?!\d{3}$)/, "."));
    setTyped(text);
    if (Number.isFinite(number)) set(number);
  };
  const onSlide = (/** @type {Event} */ event) => set(Number(textOf(event)));
  return h(
    "div",
    { class: "slider" },
    name,
    // A file gives no range for a fact, so a typed number may widen the slider.
    h("input", {
      type: "range",
      min: Math.min(min, value),
      max: Math.max(max, value),
      step,
      value,
      "aria-label": fact.name,
      onInput: onSlide,
    }),
    h("input", {
      class: "number",
      inputMode: "decimal",
      value: typed ?? value,
      "aria-label": `${fact.name}, as a number`,
      onInput: onType,
      onBlur: () => setTyped(null),
    }),
  );
}
