// Shows what the server has formatted: text, grids, plots, changed lines and problems.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "./api.js";
import { useSession } from "./session.js";
import { sentence, usePages } from "./widgets.js";

/** @import { ComponentChildren } from "preact" */
/** @import { ChangedLine, GridColumn, Page, Problem } from "./types.d.ts" */
/** @import { Asked } from "./api.js" */
/** @import { OpenFile } from "./open_file.js" */

/** @param {{columns: GridColumn[], rows: any[], cellsOf?: (row: any) => ComponentChildren[]}} props */
export function Grid({ columns, rows, cellsOf = (cells) => cells }) {
  const [shown, more] = usePages(rows);
  /** @type {(tag: "th" | "td", cells: ComponentChildren[]) => ComponentChildren} */
  const row = (tag, cells) =>
    h(
      "tr",
      null,
      cells.map((cell, index) => h(tag, { class: columns[index]?.is_figure ? "figure" : undefined }, cell)),
    );
  const names = columns.map((column) => column.name);
  const body = shown.map((own) => row("td", cellsOf(own)));
  return h(
    "div",
    { class: "grid" },
    h("table", null, h("thead", null, row("th", names)), h("tbody", null, body)),
    more,
  );
}

/**
 * @param {string} now
 * @param {string | null} saved
 * @returns {ComponentChildren}
 */
export function compared(now, saved) {
  return [
    h("span", { class: saved ? "changed" : undefined }, now),
    saved && h("small", { title: "With the saved files" }, `was ${saved}`),
  ];
}

/** @param {{page: Page}} props */
export function Blocks({ page }) {
  const { file } = useSession();
  const [shown, more] = usePages(page);
  const blocks = shown.map((block) => {
    switch (block.kind) {
      case "grid":
        return h(Grid, block.content);
      case "plot":
        return h(Plot, { markup: block.content });
      case "title":
      case "heading":
        return h("h3", null, block.content);
      default:
        return h("p", { class: block.kind }, sentence(block.content, file?.itemName.bind(file)));
    }
  });
  return [blocks, more];
}

/**
 * An answer, dimmed while a newer one takes long.
 * @template T
 * @param {string | undefined} id
 * @param {Asked<T>} asked
 * @param {(answer: T) => ComponentChildren} draw
 */
export function answered(id, { answer, error, isBusy }, draw) {
  const content = error ? h("p", { class: "bad" }, sentence(error)) : answer !== undefined && draw(answer);
  return h("div", { id, class: "answered", "aria-busy": isBusy }, content);
}

/** @param {{markup: string}} props SVG, whose text the server has escaped. */
function Plot({ markup }) {
  const ref = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [hover, setHover] = useState(/** @type {{text: string, isLeft: boolean} | null} */ (null));
  useLayoutEffect(() => {
    const svg = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
    // The page shows these at once, and a browser only after a pause.
    for (const strip of svg.querySelectorAll(".values")) {
      strip.setAttribute("data-values", strip.textContent);
      strip.replaceChildren();
    }
    ref.current?.replaceChildren(svg);
    ref.current?.setAttribute("aria-label", svg.querySelector("text")?.textContent.trim() ?? "");
    setHover(null);
  }, [markup]);
  /** @param {PointerEvent} event */
  const onPointerMove = ({ target, clientX }) => {
    const text = target instanceof Element && target.getAttribute("data-values");
    const box = ref.current?.getBoundingClientRect();
    setHover(text && box ? { text, isLeft: clientX > box.x + box.width / 2 } : null);
  };
  return h(
    "figure",
    { onPointerMove, onPointerLeave: () => setHover(null) },
    h("div", { ref, role: "img" }),
    hover && h("figcaption", { class: hover.isLeft ? "left" : "right" }, hover.text),
  );
}

/** @param {{lines: ChangedLine[]}} props */
export function ChangedLines({ lines }) {
  const [shown, more] = usePages(lines);
  const rows = shown.map(({ is_added, line, text }) =>
    h(
      is_added ? "ins" : "del",
      null,
      h("span", null, `${line} ${is_added ? "+" : "−"}`),
      h("span", null, text.trimStart()),
    ),
  );
  return h("div", { class: "lines" }, rows, more);
}

/** @param {Problem} problem */
export function problemText(problem) {
  const help = problem.help && h("span", { class: "help" }, " ", sentence(problem.help));
  return h("span", { class: `problem ${problem.severity}` }, sentence(problem.message), help);
}

/** @param {string} refusal Why the file does not have what a control shows. */
export function refusalText(refusal) {
  return h("span", { class: "problem error" }, sentence(messageOf(refusal)));
}

const COLOURED_RARITIES = ["common", "uncommon", "rare", "epic", "legendary"];

/**
 * The class that colours a rarity. A game's own names get the usual colours, by their order.
 * @param {OpenFile} file
 * @param {string | null | undefined} rarity
 */
export function rarityClass(file, rarity) {
  if (!rarity) return "";
  const order = file.table?.rarity_order ?? [];
  const rank = order.indexOf(rarity);
  const byRank = rank > 0 ? COLOURED_RARITIES[Math.round((4 * rank) / (order.length - 1))] : "common";
  return `rarity-${COLOURED_RARITIES.includes(rarity) ? rarity : byRank}`;
}
