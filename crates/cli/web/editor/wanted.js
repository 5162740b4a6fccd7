// What a question can be about: an item, a rarity or a pity counter.

import { itemName } from "./blocks.js";

/** @import { Table } from "./types.js" */

/**
 * The options for a table's items and rarities.
 * @param {Table} table
 * @returns {[value: string, label: string][]}
 */
export function choices(table) {
  return [
    ...table.items.map((item) => option("item", item, itemName(item))),
    ...table.rarities.map((rarity) => option("rarity", rarity, `any ${rarity} item`)),
  ];
}

/**
 * @param {"item" | "rarity" | "counter"} kind
 * @param {string} name
 * @param {string} label
 * @returns {[value: string, label: string]}
 */
export function option(kind, name, label) {
  return [`${kind}:${name}`, label];
}

/**
 * The chosen option, as a request has it.
 * @param {HTMLSelectElement} select
 */
export function wanted(select) {
  const [kind, ...name] = select.value.split(":");
  return kind ? { [kind]: name.join(":") } : null;
}
