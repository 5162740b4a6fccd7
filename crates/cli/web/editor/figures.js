// The right half of a table's page. Only the tab that is open asks for its figures.

import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useAnswer } from "./api.js";
import { answered, Blocks, compared, Grid, rarityClass } from "./blocks.js";
import { Facts } from "./facts.js";
import { PlanSection } from "./plan.js";
import { Playtest } from "./playtest.js";
import { GoalList, SolvePanel } from "./solve.js";
import { choices, chosen, wanted } from "./wanted.js";
import { button, select, Tabs, tabPanel, textOf } from "./widgets.js";

/** @import { GoalRequest, ItemFigures, Page, StackView, SubjectRequest, TableView } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */

/**
 * @typedef {object} PanelProps
 * @property {OpenFile} file
 * @property {TableView} table
 * @property {SubjectRequest | null} subject `null` while the panel is hidden, so that it asks nothing.
 * @property {GoalRequest | null} goal The goal to solve.
 * @property {(goal: GoalRequest | null) => void} solve
 */

const PANELS = [
  { name: "odds", title: "Odds", Panel: OddsPanel },
  { name: "plots", title: "Plots", Panel: PlotsPanel },
  { name: "need", title: "How long", Panel: NeedPanel },
  { name: "solve", title: "Solve", Panel: SolvePanel },
  { name: "roll", title: "Roll", Panel: RollPanel },
];

/** @param {Page} page */
const blocks = (page) => h(Blocks, { page });

/** @param {{file: OpenFile}} props */
export function Figures({ file }) {
  const { table, session, hasErrors } = file;
  const [asked, setAsked] = useState(/** @type {{table: string | null, goal: GoalRequest | null} | null} */ (null));
  /** @param {string} name */
  const onSelect = (name) => {
    session.figureTab = name;
    session.redraw();
  };
  /** @param {GoalRequest | null} goal */
  const solve = (goal) => {
    setAsked({ table: table?.name ?? null, goal });
    onSelect("solve");
  };
  const { answer: plans = [] } = useAnswer("plans", { using: [file.view.file] }, file.view.is_unsaved);
  const tabs = [
    ...(table || plans.length === 0 ? PANELS : []),
    ...(plans.length > 0 ? [{ name: "plans", title: "Plans" }] : []),
    ...(table && typeof session.status?.games === "number" ? [{ name: "playtest", title: "Playtest" }] : []),
  ];
  const selected = tabs.find(({ name }) => name === session.figureTab)?.name ?? tabs[0]?.name ?? "";
  const sections = selected === "plans" && plans.map((plan) => h(PlanSection, { key: plan.file, plan }));
  const panels = PANELS.map(({ name, Panel }) => {
    if (!table) return null;
    const isShown = name === selected;
    const subject = isShown && session.isConnected && !file.goneBecause ? file.subject : null;
    const props = { file, table, subject, goal: asked?.table === table.name ? asked.goal : null, solve };
    return h("div", { ...tabPanel(name), hidden: !isShown, tabIndex: 0 }, h(Panel, props));
  });
  let note = hasErrors && "These figures are from the last version without errors.";
  if (!table && hasErrors) note = "There are no figures until the errors are fixed.";
  else if (!table)
    note =
      "This file has no table of its own. Before a save, you will see what an edit does to the tables that use it.";
  return h(
    "section",
    { id: "figures", "aria-label": "Figures" },
    h(Facts, { facts: table?.facts ?? [] }),
    h("div", { class: "tab-bar" }, h(Tabs, { label: "Figures", tabs, selected, onSelect })),
    h("p", { id: "figures-note", class: "notice", hidden: !note }, note),
    h(
      "div",
      { id: "panels", key: table?.name, hidden: !table && !sections, class: hasErrors ? "outdated" : undefined },
      panels,
      sections && h("div", { ...tabPanel("plans"), tabIndex: 0 }, sections),
      selected === "playtest" &&
        h("div", { ...tabPanel("playtest"), tabIndex: 0 }, h(Playtest, { file: file.view.file })),
    ),
  );
}

/** @param {PanelProps} props */
function OddsPanel({ file, table, subject, solve }) {
  const odds = useAnswer("odds", subject, file.view.revision);
  const items = odds.answer?.items ?? [];
  const grid = useMemo(
    () => (items.length > 0 ? itemGrid(file, table, items) : h("p", null, "Nothing drops.")),
    [odds.answer],
  );
  return [
    h(GoalList, { id: "goals", file, subject, solve, solvesAll: false }),
    answered("items", odds, () => grid),
    h("div", { id: "details" }, odds.answer && blocks(odds.answer.details)),
  ];
}

/**
 * @param {OpenFile} file
 * @param {TableView} table
 * @param {ItemFigures[]} items
 */
function itemGrid(file, table, items) {
  const columns = ["item", "chance", "odds", "stack", "mean"].map((name, index) => ({ name, is_figure: index > 0 }));
  /** @param {ItemFigures} row */
  const cellsOf = (row) => {
    const title = [row.item, row.rarity].filter(Boolean).join(", ");
    const name = h(
      "span",
      { class: rarityClass(file, row.rarity), title },
      row.is_part ? (row.rarity ?? "no rarity") : row.name,
    );
    const notes = [row.when, row.next_kill && `for the next ${table.unit}; it stops later`];
    const small = notes.map((note) => note && h("small", { class: "condition", title: note }, note));
    const first = h("div", { class: row.is_part ? "part" : undefined }, name, small);
    return [first, compared(row.chance, row.saved_chance), row.one_in, row.stack, compared(row.mean, row.saved_mean)];
  };
  return [h("h3", null, `Drops of ${table.each}`), h(Grid, { columns, rows: items, cellsOf })];
}

/** @param {PanelProps} props */
function PlotsPanel({ file, table, subject }) {
  const [form, setForm] = useState({ fact: "", values: /** @type {string | null} */ (null), about: "" });
  const fact =
    table.facts.find(({ name }) => name === form.fact) ?? table.facts.find(({ range }) => range) ?? table.facts[0];
  const range = fact?.range;
  const usual = range
    ? `${range.min}..${range.max}${range.step === 1 ? "" : `:${range.step}`}`
    : fact?.choices.join(", ");
  const values = (fact?.name === form.fact ? form.values : null) ?? usual ?? "";
  /** @type {[string, string][]} */
  const options = [["", "all items"], ...choices(file)];
  const about = chosen(options, form.about);
  const question = fact && { over: fact.name, values, wanted: about ? wanted(about) : null };
  const sweep = useAnswer(
    "sweep",
    subject && question ? { table: subject, ...question } : null,
    file.view.revision,
    question,
  );
  const plots = useAnswer("plots", subject, file.view.revision);

  /** @type {[string, string][]} */
  const facts = table.facts.map(({ name }) => [name, name]);
  const onInput = (/** @type {Event} */ event) => setForm({ ...form, fact: fact?.name ?? "", values: textOf(event) });
  const title = "Values and ranges, such as 1..60 or 0..2:0.5";
  return [
    fact && [
      h(
        "p",
        { class: "sentence" },
        h(
          "label",
          null,
          "Sweep ",
          select(facts, fact.name, (name) => setForm({ ...form, fact: name, values: null }), { id: "sweep-fact" }),
        ),
        h("label", null, "over ", h("input", { id: "sweep-values", size: 12, title, value: values, onInput })),
        h(
          "label",
          null,
          "for ",
          select(options, about, (value) => setForm({ ...form, about: value }), { id: "sweep-wanted" }),
        ),
      ),
      answered("sweep", sweep, blocks),
    ],
    answered("plots", plots, blocks),
  ];
}

/** @param {PanelProps} props */
function NeedPanel({ file, table, subject }) {
  const [amount, setAmount] = useState("1");
  const [choice, setChoice] = useState("");
  const options = choices(file);
  const about = chosen(options, choice, `item:${table.rarest}`);
  const question = { wanted: wanted(about), amount };
  const need = useAnswer(
    "need",
    subject && about ? { table: subject, ...question } : null,
    file.view.revision,
    question,
  );
  if (!about) return h("p", null, "Nothing drops.");
  const onInput = (/** @type {Event} */ event) => setAmount(textOf(event));
  return [
    h(
      "p",
      { class: "sentence" },
      h("label", null, "How long for ", h("input", { id: "need-amount", size: 5, value: amount, onInput })),
      h("label", null, "of ", select(options, about, setChoice, { id: "need-wanted" })),
    ),
    answered("need", need, blocks),
  ];
}

/** @param {PanelProps} props */
function RollPanel({ file, table, subject }) {
  const MAX_STACKS = 100;
  const [seed, setSeed] = useState(1);
  const kills = useAnswer("roll", subject && { table: subject, seed }, file.view.revision, seed);
  /** @param {StackView} stack */
  const chip = ({ item, amount, rarity, notes }) =>
    h(
      "span",
      { class: "stack-chip" },
      h("span", { class: rarityClass(file, rarity ?? file.items.get(item)?.rarity) }, file.itemName(item)),
      amount !== "1" && ` ×${amount}`,
      notes.length > 0 && h("small", null, ` (${notes.join("; ")})`),
    );
  /** @param {StackView[]} stacks */
  const row = (stacks) => {
    const note =
      stacks.length === 0 ? "nothing" : stacks.length > MAX_STACKS && `and ${stacks.length - MAX_STACKS} more stacks`;
    return h("li", null, stacks.slice(0, MAX_STACKS).map(chip), note && h("span", { class: "aside" }, note));
  };
  const note = h("span", { class: "aside" }, `A new player's first ten ${table.units}, with seed ${seed}.`);
  return [
    h(
      "p",
      { class: "sentence" },
      button("Roll again", () => setSeed(seed + 1)),
      note,
    ),
    answered("kills", kills, (all) => h("ol", null, all.map(row))),
  ];
}
