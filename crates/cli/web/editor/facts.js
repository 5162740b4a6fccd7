// A switch, a slider or a text field for each fact of the table.

import { button, element, fill, find, hasChanged } from "./dom.js";
import { currentTable, session } from "./session.js";

/** @import { FactControl, FactValue } from "./types.js" */

const panel = find("div", "facts");

/** @param {() => void} onSet Called when the designer sets a fact. */
export function showFacts(onSet) {
  const facts = currentTable()?.facts ?? [];
  if (!hasChanged(panel, facts)) return;
  const reset = button("Reset", () => {
    session.facts.clear();
    build();
    panel.querySelector("input")?.focus();
    onSet();
  });
  const showReset = () => {
    reset.disabled = !facts.some((fact) => session.facts.has(fact.name));
  };
  const build = () => {
    const switchesLast = facts.toSorted(
      (a, b) => Number(typeof a.default === "boolean") - Number(typeof b.default === "boolean"),
    );
    const controls = switchesLast.map((fact) =>
      control(fact, (value) => {
        if (value === fact.default) session.facts.delete(fact.name);
        else session.facts.set(fact.name, value);
        showReset();
        onSet();
      }),
    );
    const title = element(
      "h2",
      { title: "What the game knows at a kill. These change the figures, and never the file." },
      "Facts",
    );
    fill(
      panel,
      facts.length > 0 && [
        element("div", { className: "heading" }, title, reset),
        element("div", { className: "controls" }, controls),
      ],
    );
    showReset();
  };
  build();
}

/**
 * @param {FactControl} fact
 * @param {(value: FactValue) => void} set
 */
function control(fact, set) {
  const chosen = session.facts.get(fact.name);
  const value = typeof chosen === typeof fact.default ? chosen : fact.default;
  const name = element("span", {}, fact.name);
  if (typeof value === "boolean") {
    const input = element("input", {
      type: "checkbox",
      role: "switch",
      checked: value,
      onchange: () => set(input.checked),
    });
    return element("label", { className: "switch" }, input, name);
  }
  if (!fact.range) {
    const choices = element(
      "datalist",
      { id: `choices-${fact.name}` },
      fact.choices.map((choice) => new Option(String(choice))),
    );
    const input = element("input", { value: String(value), size: 10, oninput: () => set(input.value) });
    input.setAttribute("list", choices.id);
    return element("label", { className: "slider" }, name, input, choices);
  }
  const { min, max, step } = fact.range;
  const slider = element("input", {
    type: "range",
    min: String(min),
    max: String(max),
    step: String(step),
    ariaLabel: fact.name,
  });
  const number = element("input", {
    type: "number",
    step: "any",
    value: String(value),
    ariaLabel: `${fact.name}, as a number`,
  });
  // A file gives no range for a fact, so a typed number may widen the slider.
  const moveSlider = () => {
    slider.max = String(Math.max(max, number.valueAsNumber));
    slider.value = number.value;
  };
  moveSlider();
  slider.oninput = () => {
    number.value = slider.value;
    set(slider.valueAsNumber);
  };
  number.oninput = () => {
    if (!Number.isFinite(number.valueAsNumber)) return;
    moveSlider();
    set(number.valueAsNumber);
  };
  return element("div", { className: "slider" }, name, slider, number);
}
