// One line of the rules panel: a rule, a pity counter or a goal, with its fields and its problems.

import { itemName, problemText, rarityClass, refusalText } from "./blocks.js";
import { button, element, fill, hasChanged } from "./dom.js";
import { Field } from "./field.js";
import { session } from "./session.js";
import { showLine } from "./text.js";

/** @import { Entry, Problem } from "./types.js" */

/**
 * @param {Entry} entry
 * @param {string} key
 */
export function keyOf(entry, key) {
  return entry.keys.find((own) => own.key === key);
}

/** @param {Entry} entry */
export function nameOf(entry) {
  const named = ["item", "table", "id", "pity", "rarity"].map((key) => keyOf(entry, key)).find(Boolean);
  return entry.name ?? named?.text ?? (keyOf(entry, "pick_items") ?? entry.lists[0])?.key ?? "nothing";
}

/**
 * The server gives a map as JSON. This is for reading only.
 * @param {string} text
 */
function readable(text) {
  return text.startsWith("{")
    ? text.slice(1, -1).replaceAll('":', ": ").replaceAll(',"', ", ").replaceAll('"', "")
    : text;
}

/**
 * @param {string} key
 * @param {string} text
 */
function summary(key, text) {
  return ["amount", "rolls"].includes(key) && text.startsWith("{") ? "range" : readable(text);
}

export class Row {
  /** @type {Map<string, Field | HTMLButtonElement>} */
  #controls = new Map();
  #problems = element("div", { className: "messages" });
  #refusal = element("div", { className: "messages", role: "alert" });
  #itemName = element("span", { ariaHidden: "true" });
  #item = element("span", { className: "item" });

  /**
   * @param {Entry} entry
   * @param {string} className
   */
  constructor(entry, className) {
    this.entry = entry;
    this.node = element("li", { className });
    this.node.dataset.place = entry.place;
  }

  /**
   * The field of a key. A value that only the text can change gets a button that leads there.
   * @param {string} key
   * @param {string} [unset] What no value means. With this, the field is there without the key too.
   */
  control(key, unset) {
    const isReadOnly = Boolean(session.view?.read_only);
    if (keyOf(this.entry, key)?.is_editable === false && !isReadOnly) {
      const link = button("", () => showLine(this.entry.line ?? 1), { className: "field as-text", name: key });
      this.#controls.set(key, link);
      return link;
    }
    const field = new Field({ path: this.entry.path, key, unset: unset ?? "", isOptional: unset !== undefined });
    if (key === "item" || key === "table") field.input.setAttribute("list", `${key}-names`);
    this.#controls.set(key, field);
    return field.input;
  }

  /** The field of `item`, which shows the item's name until it has the focus. */
  itemControl() {
    fill(this.#item, this.control("item"), this.#itemName);
    return this.#item;
  }

  /**
   * A key's name beside its field.
   * @param {string} key
   * @param {string} [unset]
   */
  labelled(key, unset) {
    return element("label", { className: "key" }, key, this.control(key, unset));
  }

  /**
   * Finishes the row: these cells, then every other key, then the messages.
   * @param {(Node | null)[]} cells
   * @param {string[]} leftOut
   */
  fill(cells, leftOut = []) {
    const others = this.entry.keys.filter(({ key }) => !this.#controls.has(key) && !leftOut.includes(key));
    const keys =
      others.length > 0 &&
      element(
        "div",
        { className: "keys" },
        others.map(({ key }) => this.labelled(key)),
      );
    fill(this.node, cells, keys, this.#refusal, this.#problems);
  }

  /**
   * @param {Entry} entry The same entry in the latest text.
   * @param {Problem[]} problems
   * @param {string | undefined} rarity The rarity that it has or inherits.
   */
  update(entry, problems, rarity) {
    this.entry = entry;
    for (const [key, control] of this.#controls) {
      const text = keyOf(entry, key)?.text ?? "";
      const node = control instanceof Field ? control.input : control;
      if (control instanceof Field) control.show(keyOf(entry, key)?.is_editable === false ? readable(text) : text);
      else
        Object.assign(control, { textContent: summary(key, text), title: `${readable(text)}\nEdit this in the text` });
      node.ariaLabel = `${key} of ${nameOf(entry)}`;
      node.ariaInvalid = String(
        problems.some((own) => own.severity === "error" && own.place === `${entry.place}.${key}`),
      );
    }
    const refusals = [...this.#controls.values()].flatMap((own) => (own instanceof Field && own.refusal) || []);
    if (hasChanged(this.#refusal, refusals)) fill(this.#refusal, refusals.map(refusalText));
    const item = keyOf(entry, "item")?.text;
    if (item !== undefined) {
      const shownRarity = rarity ?? session.items.get(item)?.rarity;
      this.#itemName.textContent = itemName(item);
      this.#item.className = `item ${rarityClass(shownRarity)}`;
      this.#item.title = shownRarity ? `${item}, ${shownRarity}` : item;
    }
    fill(this.#problems, problems.map(problemText));
  }
}
