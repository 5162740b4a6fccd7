// The part of the page's address after `#`.

/**
 * @typedef {object} Address
 * @property {string | null} [file] The table file to edit, the sheet to map, or the plan to show.
 * @property {string | null} [table] One of its named tables.
 * @property {string | number | null} [line] The line to show.
 * @property {string | null} [find] What the overview searches for.
 * @property {string | null} [page] With `playtest`, the kills of a running game.
 */

/** @param {Address} address */
export function link(address) {
  const parts = Object.entries(address).flatMap(([key, value]) => (value == null ? [] : [[key, String(value)]]));
  return parts.length > 0 ? `#${new URLSearchParams(parts)}` : "#all";
}

/** @returns {Address} */
export function currentAddress() {
  return Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value !== ""));
}

/** @param {string | null | undefined} file */
export function isTableFile(file) {
  return /\.loot\.\w+$/i.test(file ?? "");
}

/** @param {string} path A table's path, such as `boss.loot.ron#bag`. */
export function linkToTable(path) {
  const [, file = path, table] = /^(.*\.loot\.\w+)#(.*)$/is.exec(path) ?? [];
  return link({ file, table });
}
