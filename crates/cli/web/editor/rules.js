// An indented list of rules, each with its fields and its figures.

import { Fragment, h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { addRule, openKeyMenu } from "./adding.js";
import { link } from "./address.js";
import { ask } from "./api.js";
import { rarityClass } from "./blocks.js";
import { Field } from "./field.js";
import { moveSelected, targetOfDrag, targetOfSelected } from "./moving.js";
import { BODIES } from "./tree.js";
import { keyControls, messagesOf, removeButton, useRowControls } from "./values.js";
import { button, useFocusWish, usePages } from "./widgets.js";

/** @import { RuleFigures } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

/**
 * A rule, or the heading of a list that runs after one.
 * @typedef {object} Line
 * @property {Part} part
 * @property {number} depth
 * @property {string | undefined} rarity Its own, or that of a rule around it.
 */

const CHAINS = new Map([
  ["on_success", "If that drops"],
  ["on_failed_roll", "If that roll fails"],
  ["on_failed_condition", "If that condition fails"],
]);

/**
 * @param {Part} list
 * @param {number} depth
 * @param {string} [outerRarity]
 * @returns {Line[]}
 */
function linesOf(list, depth, outerRarity) {
  return list.children.flatMap((part) => {
    const rarity = part.textOf("rarity") ?? outerRarity;
    const chains = part.children.filter((own) => own.isRuleList && own !== part.body);
    return [
      { part, depth, rarity },
      ...(part.body ? linesOf(part.body, depth + 1, rarity) : []),
      ...chains.flatMap((own) => [{ part: own, depth: depth + 1, rarity }, ...linesOf(own, depth + 1, outerRarity)]),
    ];
  });
}

/** @param {{file: OpenFile}} props */
export function ColumnNames({ file }) {
  const each = file.table?.each ?? "a kill";
  const columns = [
    ["rule", ""],
    ["weight", "In a pick: its weight against the other entries"],
    ["chance", "The chance that the rule runs"],
    ["amount", "The size of the stack"],
    ["rolls", "How many times it runs"],
    ["share", "How often it happens when its turn comes, pity included"],
    [each, `The chance that it happens at least once in ${each}`],
  ];
  const cells = columns.map(([name, title]) => h("span", { title }, name));
  return h("div", { class: "rule columns" }, cells);
}

/** @param {{file: OpenFile, list: Part, shares?: Record<string, RuleFigures>}} props */
export function RuleList({ file, list, shares }) {
  const all = useMemo(() => linesOf(list, 0), [list]);
  const [lines, more] = usePages(all, all.findIndex(({ part }) => part.id === file.selectedId) + 1);
  const [drop, setDrop] = useState(/** @type {{id: string, side: string} | null} */ (null));
  const [isDragging, setDragging] = useState(false);

  /** @param {Part} part */
  const dropZone = (part) => {
    /** @param {DragEvent} event */
    const aim = ({ currentTarget, clientY }) => {
      const { top, height } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
      return isDragging ? targetOfDrag(file, file.selected, part, (clientY - top) / height) : undefined;
    };
    return {
      "data-drop": drop?.id === part.id ? drop.side : undefined,
      onDragOver: (/** @type {DragEvent} */ event) => {
        const side = aim(event)?.side;
        if (side) event.preventDefault();
        if (side !== drop?.side || part.id !== drop?.id) setDrop(side ? { id: part.id, side } : null);
      },
      onDrop: (/** @type {DragEvent} */ event) => {
        event.preventDefault();
        const found = aim(event);
        moveSelected(file, () => found?.target);
      },
    };
  };
  const onDragEnd = () => {
    setDragging(false);
    setDrop(null);
  };

  // Enter in a field, and the arrows on a handle, go to the same control of the next rule.
  /** @param {KeyboardEvent & {currentTarget: Element}} event */
  const onKeyDown = (event) => {
    const { target, key } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const isHandle = target instanceof HTMLButtonElement && target.name === "handle";
    const side = isHandle && /** @type {const} */ ({ ArrowLeft: "out", ArrowRight: "in" })[key];
    if (side) moveSelected(file, () => targetOfSelected(file, side));
    if (!(isHandle ? key === "ArrowUp" || key === "ArrowDown" : target instanceof HTMLInputElement && key === "Enter"))
      return;
    event.preventDefault();
    const { name } = /** @type {HTMLInputElement} */ (target);
    const alike = [...event.currentTarget.querySelectorAll(`[name="${CSS.escape(name)}"]`)];
    const next = alike[alike.indexOf(/** @type {Element} */ (target)) + (key === "ArrowUp" || event.shiftKey ? -1 : 1)];
    if (next instanceof HTMLElement) next.focus();
    if (next instanceof HTMLInputElement) next.select();
  };

  const rows = lines.map((line) => {
    const { part, depth } = line;
    const attributes = { style: { "--depth": String(depth) }, ...dropZone(part) };
    if (part.isRule) return h(Rule, { key: part.id, file, line, figures: shares?.[part.place], attributes });
    const title = CHAINS.get(String(part.key)) ?? part.key;
    return h(
      "li",
      { key: part.id, class: "chain", ...attributes },
      title,
      addInside(file, part),
      removeButton(file, part),
    );
  });
  return h(
    "ul",
    { "aria-label": "Rules", onKeyDown, onDragStart: () => setDragging(true), onDragEnd },
    rows,
    h("li", { key: "end", class: "end", ...dropZone(list) }, more),
  );
}

/**
 * @param {OpenFile} file
 * @param {Part | undefined} list
 */
function addInside(file, list) {
  if (!list?.isEditable || file.isLocked) return null;
  const attributes = { class: "add", name: "add", title: "Add a rule inside", "aria-label": "Add a rule inside" };
  return button("+", () => addRule(file, list.path, list.children.length), attributes);
}

/**
 * The attributes of a row that can be selected.
 * @param {OpenFile} file
 * @param {Part} row
 * @param {string} className
 */
export function selectable(file, row, className) {
  const select = () => {
    if (file.selectedId === row.id) return;
    file.selectedId = row.id;
    file.session.redraw();
  };
  return { class: `${className}${file.selectedId === row.id ? " selected" : ""}`, onFocusIn: select, onClick: select };
}

/** @param {{file: OpenFile, line: Line, figures: RuleFigures | undefined, attributes: object}} props */
function Rule({ file, line, figures, attributes }) {
  const { part: rule, rarity } = line;
  /** @type {import("preact").RefObject<HTMLButtonElement | null>} */
  const ref = useFocusWish(rule.id);
  const others = [rarityClass(file, rarity), rarity, rule.parent?.isEditable];
  const { first, last } = useRowControls(file, rule, others, () => controlsOf(file, line, ref));
  const shareTitle = figures?.share === null ? "With these facts, its turn never comes" : undefined;
  const stops = figures?.next_kill ? ". It stops dropping later, so this is for the next one." : "";
  return h(
    "li",
    { ...attributes, ...selectable(file, rule, "rule"), "data-place": rule.place },
    first,
    h(
      "span",
      { class: "share", style: { "--share": String(figures?.bar ?? 0) }, title: shareTitle },
      figures && (figures.share ?? "–") + (stops && "*"),
    ),
    h(
      "span",
      { class: "chance", title: figures && figures.one_in + stops },
      figures && figures.chance + (stops && "*"),
    ),
    last,
  );
}

/**
 * What stands before a rule's figures, and what stands after them.
 * @param {OpenFile} file
 * @param {Line} line
 * @param {import("preact").RefObject<HTMLButtonElement | null>} ref That of its handle.
 */
function controlsOf(file, { part: rule, rarity }, ref) {
  const kind = rule.parent?.kind;
  const canMove = !file.isLocked && rule.parent?.isEditable;
  const handle = button(canMove ? "⠿" : "·", () => {}, {
    ref,
    class: "handle",
    name: "handle",
    draggable: canMove,
    title: canMove ? "Drag to move" : undefined,
    "aria-label": `Select rule ${Number(rule.key) + 1}, ${rule.name}`,
    onDragStart: (event) => {
      file.selectedId = rule.id;
      event.dataTransfer?.setDragImage(event.currentTarget.closest("li") ?? event.currentTarget, 0, 0);
    },
  });

  const possible = file.tree.possibleKeys("Rule", Boolean(rule.body)).map(({ name }) => name);
  const shown = new Set(["item", "table", "custom", "nothing"]);
  /** @type {(key: string, unset: string, applies?: boolean) => import("preact").ComponentChild} */
  const column = (name, unset, applies = true) => {
    const own = rule.child(name);
    const isHere = own ? own.text !== null : applies && possible.includes(name);
    if (isHere) shown.add(name);
    return h("span", { class: "cell" }, isHere && h(Field, { file, outer: rule, name, unset }));
  };
  const columns = [
    column("weight", "1", kind === "pick"),
    column("chance", kind === "round_table" ? "rest" : "100%"),
    column("amount", "1", Boolean(rule.child("item"))),
    column("rolls", "1"),
  ];
  const others = rule.children.filter((own) => !own.isRuleList && !shown.has(String(own.key)));
  const addKey = button("+ key", () => openKeyMenu(file, rule), {
    class: "tool tools",
    tabIndex: file.selectedId === rule.id ? 0 : -1,
    title: "Alt+K",
    "aria-label": `Add a key to ${rule.name}`,
  });
  const name = h(
    "div",
    { class: "name" },
    handle,
    describe(file, rule, rarity),
    addInside(file, rule.body),
    !file.isLocked && addKey,
  );
  return {
    first: h(Fragment, null, name, columns),
    last: h(Fragment, null, h("div", { class: "keys" }, keyControls(file, others)), messagesOf(file, rule)),
  };
}

/**
 * What a rule does.
 * @param {OpenFile} file
 * @param {Part} rule
 * @param {string | undefined} rarity
 */
function describe(file, rule, rarity) {
  /** @param {string} text */
  const word = (text) => h("span", { class: "kind" }, text);
  /** @param {string} name */
  const field = (name) => h(Field, { file, outer: rule, name });
  const item = rule.child("item")?.text;
  if (typeof item === "string") {
    // The field shows the item's name until it has the focus.
    const shown = rarity ?? file.items.get(item)?.rarity;
    const attributes = { class: `item ${rarityClass(file, shown)}`, title: shown ? `${item}, ${shown}` : item };
    return h("span", attributes, field("item"), h("span", { "aria-hidden": true }, file.itemName(item)));
  }
  if (rule.child("custom")) return [word("Custom"), field("custom")];
  if (rule.child("pick_items")) return word("Pick a listed item");
  if (!rule.child("table")) return word(BODIES.get(String(rule.body?.key)) ?? "Nothing");
  const visit = () =>
    ask("reference", { file: file.view.file, reference: rule.textOf("table") ?? "" }).then(
      (found) => location.assign(link({ file: found.file, table: found.name })),
      file.session.tell,
    );
  return [button("Table", visit, { class: "kind link", name: "open", title: "Open this table" }), field("table")];
}
