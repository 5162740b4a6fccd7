// What a question can be about: an item, a rarity or a pity counter.

/** @import { Wanted } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */

/** @typedef {[value: string, label: string]} Choice */

/**
 * The options for a table's items and rarities.
 * @param {OpenFile} file
 * @returns {Choice[]}
 */
export function choices(file) {
  const { items = [], rarities = [] } = file.table ?? {};
  return [
    ...items.map((item) => /** @type {Choice} */ ([`item:${item}`, file.itemName(item)])),
    ...rarities.map((rarity) => /** @type {Choice} */ ([`rarity:${rarity}`, `any ${rarity} item`])),
  ];
}

/**
 * The first of `preferred` that is among the options, or else the first option.
 * @param {Choice[]} options
 * @param {(string | undefined)[]} preferred
 */
export function chosen(options, ...preferred) {
  return preferred.find((value) => options.some((option) => option[0] === value)) ?? options[0]?.[0] ?? "";
}

/**
 * An option's value, as a request has it.
 * @param {string} value
 */
export function wanted(value) {
  const [kind = "", ...name] = value.split(":");
  return /** @type {Wanted} */ ({ [kind]: name.join(":") });
}
