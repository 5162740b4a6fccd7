// The rules panel: the indented list of rules with their shares, then the counters and the goals.

import { openAddRule } from "./add_rule.js";
import { ask, Follower } from "./api.js";
import { PAGE_SIZE } from "./blocks.js";
import { button, element, fill, find, hasChanged } from "./dom.js";
import { keyOf, nameOf, Row } from "./row.js";
import { addressOf, currentList, currentTable, hasErrors, inTurn, sendNow, session, subject, tell } from "./session.js";

/** @import { Edit, Entry, KeyPath, Problem, RuleFigures, RuleList } from "./types.js" */

/**
 * A rule, and where it stands.
 * @typedef {object} Placed
 * @property {Entry} entry
 * @property {RuleList} list
 * @property {number} index
 * @property {number} depth
 * @property {string | undefined} rarity Its own, or that of a rule around it.
 */

const BODIES = new Map([
  ["pick", "Pick one"],
  ["all", "All of"],
  ["round_table", "One roll among"],
  ["first", "First to drop"],
  ["rules", "Rules"],
]);
const CHAINS = new Map([
  ["on_success", "If that drops"],
  ["on_failed_roll", "If that roll fails"],
  ["on_failed_condition", "If that condition fails"],
]);
const COUNTER_KEYS = new Map([
  ["base", "The chance before it starts to rise"],
  ["soft_start", "The draw from which the chance rises"],
  ["step", "What each of those draws adds"],
  ["hard", "The draw that always hits"],
]);

const panel = find("div", "rules-panel");
/** @type {Placed[]} */
let placed = [];
/** @type {Map<string, Row>} Each row, by the place of its entry. */
let rows = new Map();
/** @type {Map<string, {share: HTMLElement, chance: HTMLElement}>} */
let figureCells = new Map();
let shownRules = PAGE_SIZE;
/** The path of the selected rule, as JSON. */
let selected = "";
/** @type {Placed | null} */
let dragged = null;

const shares = new Follower("shares", panel, showShares, () => showShares({}));

/**
 * @param {RuleList} list
 * @param {number} depth
 * @param {string} [outerRarity]
 * @returns {Placed[]}
 */
function flatten(list, depth, outerRarity) {
  return list.rules.flatMap((entry, index) => {
    const rarity = keyOf(entry, "rarity")?.text ?? outerRarity;
    const nested = entry.lists.flatMap((own) => flatten(own, depth + 1, BODIES.has(own.key) ? rarity : outerRarity));
    return [{ entry, list, index, depth, rarity }, ...nested];
  });
}

/** @param {Entry} entry */
function shapeOf(entry) {
  // Fields that are always there must not count, or typing the first digit would rebuild them.
  const always =
    entry.name === null && entry.path[0] !== "goals"
      ? ["weight", "chance", "amount", "rolls"]
      : [...COUNTER_KEYS.keys()];
  const keys = entry.keys.filter(({ key, is_editable }) => !is_editable || !always.includes(key));
  return [
    entry.place,
    keys.map(({ key, is_editable }) => [key, is_editable]),
    entry.lists.map((list) => [list.key, list.is_editable]),
  ];
}

/** @returns {Problem[]} The problems that belong to no row. */
export function showRules() {
  const view = session.view;
  const list = currentList();
  const others = [...(view?.outline?.pity ?? []), ...(view?.outline?.goals ?? [])];
  if (hasChanged(find("div", "rule-tools"), [view?.file, list?.path])) {
    shownRules = PAGE_SIZE;
    selected = "";
  }
  const all = list ? flatten(list, 0) : [];
  placed = all.slice(0, shownRules);
  const entries = [...placed.map((own) => own.entry), ...others];
  const table = currentTable();
  if (
    hasChanged(panel, [
      view?.file,
      view?.read_only,
      list?.path,
      all.length,
      table?.counters,
      table?.each,
      entries.map(shapeOf),
    ])
  ) {
    rebuild(all.length - placed.length);
  }

  /** @type {Map<string | undefined, Problem[]>} */
  const byPlace = Map.groupBy(view?.problems ?? [], (problem) => {
    const place = problem.file === view?.file && problem.place ? `${problem.place}.` : "";
    return entries.findLast((entry) => place.startsWith(`${entry.place}.`))?.place;
  });
  for (const [index, entry] of entries.entries()) {
    rows.get(entry.place)?.update(entry, byPlace.get(entry.place) ?? [], placed[index]?.rarity);
  }
  for (const { entry, index } of placed) {
    const handle = rows.get(entry.place)?.node.querySelector(".handle");
    if (handle) handle.ariaLabel = `Select rule ${index + 1}, ${nameOf(entry)}`;
  }
  showSelection();
  return byPlace.get(undefined) ?? [];
}

/** Asks for the shares. While there are errors, the old ones may belong to other places. */
export function followShares() {
  const about = subject();
  panel.classList.toggle("outdated", hasErrors());
  if (about && !hasErrors()) shares.ask(about);
  else shares.cancel();
}

/** @param {Record<string, RuleFigures>} figures */
function showShares(figures) {
  for (const [place, { share, chance }] of figureCells) {
    const own = figures[place];
    share.textContent = own ? (own.share ?? "–") : "";
    share.title = own?.share === null ? "With these facts, its turn never comes" : "";
    share.style.setProperty("--share", String(own?.bar ?? 0));
    chance.textContent = own ? own.chance + (own.next_kill ? "*" : "") : "";
    chance.title = own
      ? own.one_in + (own.next_kill ? ". It stops dropping later, so this is for the next one." : "")
      : "";
  }
}

/** @param {number} leftOut The rules that are not shown yet. */
function rebuild(leftOut) {
  const active = document.activeElement;
  const focus = active && panel.contains(active) ? (active.getAttribute("name") ?? "handle") : null;
  const activePlace = active?.closest("li")?.dataset.place;
  shares.cancel();
  rows = new Map();
  figureCells = new Map();

  const list = currentList();
  const outline = session.view?.outline;
  const showMore = () => {
    shownRules += PAGE_SIZE;
    showRules();
    followShares();
  };
  const elsewhere =
    currentTable()?.counters.filter(({ name }) => !outline?.pity.some((own) => own.name === name)) ?? [];
  const counters = [...(outline?.pity.map(counterRow) ?? []), ...elsewhere.map(linkToCounter)];
  fill(
    panel,
    outline && !list && element("p", { className: "aside" }, "This file has no rules of its own. Edit it under Text."),
    list?.key === "global" &&
      list.path.length === 1 &&
      element("p", { className: "aside" }, "An overlay's global rules run on every death. Its patches are under Text."),
    list && heading(),
    element("ul", { ariaLabel: "Rules" }, placed.flatMap(ruleRow)),
    list?.rules.length === 0 && element("p", { className: "aside" }, "There are no rules yet. Start with Add rule."),
    leftOut > 0 && element("p", {}, button(`Show more (${leftOut} left)`, showMore)),
    placed.some((rule) => keyOf(rule.entry, "pity") !== undefined) &&
      element("p", { className: "aside" }, "The shares include pity, so they differ from the weights and chances."),
    counters.length > 0 && [element("h3", {}, "Pity"), element("ul", { ariaLabel: "Pity counters" }, counters)],
    outline?.goals[0] && [
      element("h3", {}, "Goals"),
      element("ul", { ariaLabel: "Goals" }, outline.goals.map(goalRow)),
    ],
  );

  if (focus === null) return;
  const row = rows.get(selection()?.entry.place ?? activePlace ?? "")?.node;
  const control = row?.querySelector(`[name="${CSS.escape(focus)}"]`) ?? row?.querySelector("button, input");
  (control instanceof HTMLElement ? control : find("button", "add-rule")).focus();
}

function heading() {
  const each = currentTable()?.each ?? "a kill";
  const columns = [
    ["rule", ""],
    ["weight", "In a pick: its weight against the other entries"],
    ["chance", "The chance that the rule runs"],
    ["amount", "The size of the stack"],
    ["rolls", "How many times it runs"],
    ["share", "How often it happens when its turn comes, pity included"],
    [each, `The chance that it happens at least once in ${each}`],
  ];
  return element(
    "div",
    { className: "rule columns" },
    columns.map(([name, title]) => element("span", { title }, name)),
  );
}

/** @param {Placed} rule */
function ruleRow(rule) {
  const { entry, list, index, depth } = rule;
  const row = new Row(entry, "rule");
  rows.set(entry.place, row);
  const body = entry.lists.find((own) => BODIES.has(own.key));
  const isItem = keyOf(entry, "item") !== undefined;

  const handle = button(canEdit(list) ? "⠿" : "·", () => {}, {
    className: "handle",
    name: "handle",
  });
  const name = element("div", { className: "name" }, handle, ...describe(row, body));
  if (body && canEdit(body)) {
    const add = () => addRule(body.path, Number.POSITIVE_INFINITY);
    name.append(
      button("+", add, {
        className: "add",
        name: "add",
        title: "Add a rule inside",
        ariaLabel: "Add a rule inside",
      }),
    );
  }
  const cells = { share: element("span", { className: "share" }), chance: element("span", { className: "chance" }) };
  figureCells.set(entry.place, cells);
  /** @type {(key: string, unset: string, applies?: boolean) => HTMLElement} */
  const column = (key, unset, applies = true) =>
    element("span", { className: "cell" }, (applies || keyOf(entry, key)) && row.control(key, unset));
  row.fill(
    [
      name,
      column("weight", "1", list.key === "pick" && depth > 0),
      column("chance", list.key === "round_table" && depth > 0 ? "rest" : "100%"),
      column("amount", "1", isItem),
      column("rolls", "1"),
      cells.share,
      cells.chance,
    ],
    ["nothing"],
  );
  row.node.style.setProperty("--depth", String(depth));
  if (canEdit(list)) makeMovable(rule, handle, row.node);

  const chain = index === 0 && depth > 0 && CHAINS.get(list.key);
  if (!chain) return [row.node];
  const label = element("li", { className: "chain" }, chain);
  label.style.setProperty("--depth", String(depth));
  return [label, row.node];
}

/**
 * What a rule does.
 * @param {Row} row
 * @param {RuleList | undefined} body
 */
function describe(row, body) {
  /** @param {string} text */
  const word = (text) => element("span", { className: "kind" }, text);
  if (keyOf(row.entry, "item")) return [row.itemControl()];
  if (keyOf(row.entry, "custom")) return [word("Custom"), row.control("custom")];
  if (keyOf(row.entry, "pick_items")) return [word("Pick by"), row.control("pick_items")];
  if (!keyOf(row.entry, "table")) return [word(BODIES.get(body?.key ?? "") ?? "Nothing")];
  const visit = () =>
    ask("reference", { file: session.view?.file, reference: keyOf(row.entry, "table")?.text }).then(
      ({ file, name }) => location.assign(addressOf(file, name)),
      tell,
    );
  return [
    button("Table", visit, { className: "kind link", name: "open", title: "Open this table" }),
    row.control("table"),
  ];
}

/** @param {Entry} entry */
function counterRow(entry) {
  const row = new Row(entry, "setting");
  rows.set(entry.place, row);
  const fields = [...COUNTER_KEYS].map(([key, title]) => Object.assign(row.labelled(key, "–"), { title }));
  row.fill([element("div", { className: "keys" }, element("strong", {}, entry.name), fields)]);
  return row.node;
}

/** @param {{name: string, file: string | null}} counter */
function linkToCounter({ name, file }) {
  const link = file && [" is set in ", element("a", { href: addressOf(file) }, file)];
  return element("li", { className: "setting" }, element("strong", {}, name), link);
}

/** @param {Entry} entry */
function goalRow(entry) {
  const row = new Row(entry, "setting");
  rows.set(entry.place, row);
  row.fill([]);
  return row.node;
}

/** @param {RuleList | undefined} list */
function canEdit(list) {
  return Boolean(list?.is_editable) && !session.view?.read_only;
}

function selection() {
  return placed.find((rule) => JSON.stringify(rule.entry.path) === selected);
}

function showSelection() {
  const rule = selection();
  for (const [place, row] of rows) row.node.classList.toggle("selected", place === rule?.entry.place);
  const isMovable = rule !== undefined && canEdit(rule.list);
  find("button", "add-rule").disabled = !insertionPoint();
  find("button", "remove-rule").disabled = !isMovable;
  find("button", "move-up").disabled = !isMovable || rule.index === 0;
  find("button", "move-down").disabled = !isMovable || rule.index === rule.list.rules.length - 1;
}

/** The line of the selected rule. */
export function selectedLine() {
  return selection()?.entry.line ?? null;
}

/** Puts the focus on the selected rule, or the first. */
export function focusRules() {
  const row = rows.get((selection() ?? placed[0])?.entry.place ?? "");
  (row?.node.querySelector("button") ?? find("button", "rules-tab")).focus();
}

/**
 * After the selected rule, else at the end of the outermost list that can take a rule.
 * @returns {{list: RuleList, index: number} | undefined}
 */
function insertionPoint() {
  const rule = selection();
  if (rule && canEdit(rule.list)) return { list: rule.list, index: rule.index + 1 };
  const list = allLists().find(canEdit);
  return list && { list, index: list.rules.length };
}

function allLists() {
  const top = currentList();
  return top ? [top, ...placed.flatMap((rule) => rule.entry.lists)] : [];
}

/** @param {KeyPath} path */
function select(path) {
  selected = JSON.stringify(path);
  showSelection();
}

/**
 * @param {KeyPath} path The list.
 * @param {number} at
 */
function addRule(path, at) {
  const list = allLists().find((own) => JSON.stringify(own.path) === JSON.stringify(path));
  if (!list) return;
  const index = Math.min(at, list.rules.length);
  openAddRule(list, index, () => {
    select([...list.path, index]);
    focusRules();
  });
}

export function addAfterSelection() {
  const point = insertionPoint();
  if (point) addRule(point.list.path, point.index);
}

/**
 * Changes the list of the selected rule, and then selects another place.
 * @param {(rule: Placed) => {edit: Edit, next: KeyPath} | null} plan It is called after earlier changes.
 */
function changeSelection(plan) {
  inTurn(async () => {
    const rule = selection();
    const change = rule && canEdit(rule.list) && plan(rule);
    if (!change) return;
    const name = panel.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    await sendNow({ edit: change.edit });
    select(change.next);
    if (name && !focusControl(selection(), name)) focusRules();
  }).catch(tell);
}

/** @param {(index: number) => number} target Gives the index that the selected rule gets. */
export function moveSelection(target) {
  changeSelection(({ entry, list, index }) => {
    const to = target(index);
    return list.rules[to] ? { edit: { op: "move_rule", path: entry.path, to }, next: [...list.path, to] } : null;
  });
}

export function removeSelection() {
  changeSelection(({ entry, list: { path, rules }, index }) => ({
    edit: { op: "remove_rule", path: entry.path },
    next: rules.length > 1 ? [...path, Math.min(index, rules.length - 2)] : path.slice(0, -1),
  }));
}

/**
 * @param {Placed | undefined} rule
 * @param {string} name
 * @returns {boolean} Whether the rule has such a control.
 */
function focusControl(rule, name) {
  const control = rows.get(rule?.entry.place ?? "")?.node.querySelector(`[name="${CSS.escape(name)}"]`);
  if (control instanceof HTMLElement) control.focus();
  if (control instanceof HTMLInputElement) control.select();
  return Boolean(control);
}

/**
 * Lets the mouse move a rule within its list.
 * @param {Placed} rule
 * @param {HTMLElement} handle
 * @param {HTMLElement} node
 */
function makeMovable(rule, handle, node) {
  handle.draggable = true;
  handle.title = "Drag to move";
  handle.ondragstart = (event) => {
    dragged = rule;
    handle.focus();
    event.dataTransfer?.setDragImage(node, 0, 0);
  };
  handle.ondragend = () => {
    dragged = null;
  };
  node.ondragover = (event) => {
    if (dragged?.list !== rule.list || dragged === rule) return;
    event.preventDefault();
    node.dataset.drop = dragged.index < rule.index ? "below" : "above";
  };
  node.ondragleave = () => delete node.dataset.drop;
  node.ondrop = (event) => {
    event.preventDefault();
    delete node.dataset.drop;
    if (dragged?.list === rule.list) moveSelection(() => rule.index);
  };
}

panel.addEventListener("focusin", ({ target }) => {
  const place = target instanceof Element ? target.closest("li")?.dataset.place : undefined;
  select(placed.find((own) => own.entry.place === place)?.entry.path ?? []);
});

// Enter in a field, and the arrows on a handle, go to the same control of the next rule.
panel.addEventListener("keydown", (event) => {
  const { target } = event;
  const rule = selection();
  if (!rule || event.altKey || event.ctrlKey || event.metaKey) return;
  let isUp = event.shiftKey;
  if (target instanceof HTMLButtonElement && target.name === "handle" && ["ArrowUp", "ArrowDown"].includes(event.key)) {
    isUp = event.key === "ArrowUp";
  } else if (!(target instanceof HTMLInputElement && event.key === "Enter")) {
    return;
  }
  event.preventDefault();
  const at = placed.indexOf(rule);
  const candidates = isUp ? placed.slice(0, at).reverse() : placed.slice(at + 1);
  candidates.some((other) => focusControl(other, target.name));
});

find("button", "add-rule").onclick = addAfterSelection;
find("button", "remove-rule").onclick = removeSelection;
find("button", "move-up").onclick = () => moveSelection((index) => index - 1);
find("button", "move-down").onclick = () => moveSelection((index) => index + 1);
