// The dialog that adds a rule.

import { messageOf } from "./api.js";
import { sentence } from "./blocks.js";
import { fill, find } from "./dom.js";
import { send } from "./session.js";

/** @import { RuleList } from "./types.js" */

const dialog = find("dialog", "add-dialog");
const form = find("form", "add-form");
const kind = find("select", "add-kind");
const error = find("p", "add-error");

/**
 * @param {RuleList} list
 * @param {number} index
 * @param {() => void} onAdded
 */
export function openAddRule(list, index, onAdded) {
  const isInPick = list.key === "pick" && list.path.length > 2;
  /** @returns {Record<string, boolean>} Whether each key applies, in the order that a file has them. */
  const applying = () => ({
    weight: isInPick,
    item: kind.value === "item",
    table: kind.value === "table",
    chance: !isInPick,
    amount: kind.value === "item",
    when: true,
  });
  const showFields = () => {
    for (const [key, applies] of Object.entries(applying())) {
      const input = find("input", `add-${key}`);
      input.disabled = !applies;
      input.parentElement?.toggleAttribute("hidden", !applies);
    }
  };
  kind.onchange = showFields;
  form.onsubmit = async (event) => {
    event.preventDefault();
    /** @type {Record<string, string>} */
    const keys = {};
    for (const [key, applies] of Object.entries(applying())) {
      const text = find("input", `add-${key}`).value.trim();
      if (applies && text !== "") keys[key] = text;
    }
    keys[kind.value] ??= kind.value === "nothing" ? "true" : "";
    form.inert = true;
    const refusal = await send({ edit: { op: "insert_rule", list: list.path, index, keys } }).catch(messageOf);
    form.inert = false;
    if (refusal) {
      fill(error, sentence(refusal));
      kind.focus();
    } else {
      dialog.close();
      onAdded();
    }
  };
  form.reset();
  fill(error);
  showFields();
  dialog.showModal();
  find("input", "add-item").focus();
}
