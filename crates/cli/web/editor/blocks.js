// Shows what the server has formatted: text, grids, plots, changed lines and problems.

import { messageOf } from "./api.js";
import { button, element } from "./dom.js";
import { currentTable, session } from "./session.js";

/** @import { Block, ChangedLine, Grid, Problem } from "./types.js" */

/** More at once would make the page slow. */
export const PAGE_SIZE = 300;

/**
 * Builds the first entries of a long list, and a button for the next.
 * @template T
 * @param {T[]} entries
 * @param {(entry: T) => Element} build
 * @param {(more: HTMLButtonElement) => Element} wrap Makes the button fit among the entries.
 * @returns {Element[]}
 */
export function paged(entries, build, wrap = (more) => element("p", {}, more)) {
  const nodes = entries.slice(0, PAGE_SIZE).map(build);
  const rest = entries.slice(PAGE_SIZE);
  if (rest.length > 0) {
    const more = wrap(button(`Show more (${rest.length} left)`, () => more.replaceWith(...paged(rest, build, wrap))));
    nodes.push(more);
  }
  return nodes;
}

/**
 * @template T
 * @param {Grid["columns"]} columns
 * @param {T[]} rows
 * @param {(row: T) => (Node | string)[]} cellsOf
 */
export function grid(columns, rows, cellsOf) {
  /** @param {number} index */
  const className = (index) => (columns[index]?.is_figure ? "figure" : "");
  const head = columns.map((column, index) =>
    element("th", { scope: "col", className: className(index) }, column.name),
  );
  const body = paged(
    rows,
    (row) =>
      element(
        "tr",
        {},
        cellsOf(row).map((cell, index) => element("td", { className: className(index) }, cell)),
      ),
    (more) => element("tr", {}, element("td", { colSpan: columns.length }, more)),
  );
  const table = element("table", {}, element("thead", {}, element("tr", {}, head)), element("tbody", {}, body));
  return element("div", { className: "grid" }, table);
}

/**
 * A sentence of the library, which puts names between backticks.
 * @param {string} text
 */
export function sentence(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? element("code", {}, part) : part));
}

/** @param {Block[]} all */
export function blocks(all) {
  return paged(all, (block) => {
    switch (block.kind) {
      case "grid":
        return grid(block.content.columns, block.content.rows, (row) => row);
      case "plot":
        return plot(block.content);
      case "title":
      case "heading":
        return element("h3", {}, block.content);
      default:
        return element("p", { className: block.kind }, sentence(block.content));
    }
  });
}

/** @param {string} markup SVG, whose text the server has escaped. */
function plot(markup) {
  const svg = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  return element("figure", { role: "img", ariaLabel: svg.querySelector("text")?.textContent?.trim() }, svg);
}

/** @param {ChangedLine[]} lines */
export function changedLines(lines) {
  const rows = paged(lines, ({ is_added, line, text }) =>
    element(
      is_added ? "ins" : "del",
      {},
      element("span", {}, `${line} ${is_added ? "+" : "−"}`),
      element("span", {}, text.trimStart()),
    ),
  );
  return element("div", { className: "lines" }, rows);
}

/** @param {Problem} problem */
export function problemText(problem) {
  const help = problem.help && element("span", { className: "help" }, " ", sentence(problem.help));
  return element("span", { className: `problem ${problem.severity}` }, sentence(problem.message), help);
}

/** @param {string} refusal Why the file does not have what a control shows. */
export function refusalText(refusal) {
  return element("span", { className: "problem error" }, sentence(messageOf(refusal)));
}

const COLOURED_RARITIES = ["common", "uncommon", "rare", "epic", "legendary"];

/**
 * The class that colours a rarity. A game's own names get the usual colours, by their order.
 * @param {string | null | undefined} rarity
 */
export function rarityClass(rarity) {
  if (!rarity) return "";
  const order = currentTable()?.rarity_order ?? [];
  const rank = order.indexOf(rarity);
  const byRank = rank > 0 ? COLOURED_RARITIES[Math.round((4 * rank) / (order.length - 1))] : "common";
  return `rarity-${COLOURED_RARITIES.includes(rarity) ? rarity : byRank}`;
}

/** @param {string} item */
export function itemName(item) {
  return session.items.get(item)?.name ?? item;
}
