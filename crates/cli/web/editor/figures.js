// The right half of a table's page. Only the tab that is open asks for its figures.

import { Follower } from "./api.js";
import { blocks, grid, itemName, rarityClass, sentence } from "./blocks.js";
import { button, element, fill, find, hasChanged, setOptions, tabs } from "./dom.js";
import { currentTable, hasErrors, session, subject } from "./session.js";
import { followSolutions, forgetGoal, solveOwnGoal } from "./solve.js";
import { choices, wanted } from "./wanted.js";

/** @import { Goal, ItemFigures, Stack, Subject, Table } from "./types.js" */

const selectTab = tabs(find("div", "figure-tabs"), followFigures);
const sweepFact = find("select", "sweep-fact");
const sweepValues = find("input", "sweep-values");
const sweepWanted = find("select", "sweep-wanted");
const needWanted = find("select", "need-wanted");
let seed = 1;

/** @param {"plots" | "sweep" | "need"} name */
function blockFollower(name) {
  const target = find("div", name);
  return new Follower(name, target, (answer) => fill(target, blocks(answer)));
}

const followers = {
  odds: new Follower("odds", find("div", "items"), ({ items, details }) => {
    fill(find("div", "items"), items.length > 0 ? itemGrid(items) : element("p", {}, "Nothing drops."));
    fill(find("div", "details"), blocks(details));
  }),
  goals: new Follower("goals", find("div", "goals"), (goals) => showGoals(find("div", "goals"), goals, false)),
  ownGoals: new Follower("goals", find("div", "own-goals"), (goals) =>
    showGoals(find("div", "own-goals"), goals, true),
  ),
  plots: blockFollower("plots"),
  sweep: blockFollower("sweep"),
  need: blockFollower("need"),
  roll: new Follower("roll", find("div", "kills"), showKills),
};

/** @type {Record<string, (about: Subject, table: Table) => void>} What each panel asks for. */
const PANELS = {
  "odds-panel": (about) => {
    followers.odds.ask(about);
    followers.goals.ask(about);
  },
  "plots-panel": (about, table) => {
    followers.plots.ask(about);
    followSweep(about, table);
  },
  "need-panel": (about, table) => {
    setOptions(needWanted, choices(table), `item:${table.rarest}`);
    if (table.items.length === 0) fill(followers.need.target, element("p", {}, "Nothing drops."));
    else followers.need.ask({ table: about, wanted: wanted(needWanted), amount: find("input", "need-amount").value });
  },
  "solve-panel": (about, table) => {
    followers.ownGoals.ask(about);
    followSolutions(about, table);
  },
  "roll-panel": (about, table) => {
    fill(find("span", "roll-note"), `A new player's first ten ${table.units}, with seed ${seed}.`);
    followers.roll.ask({ table: about, seed });
  },
};

export function followFigures() {
  const about = subject();
  const table = currentTable();
  const panels = find("div", "panels");
  if (hasChanged(panels, [about?.file, about?.name])) {
    for (const follower of Object.values(followers)) {
      follower.cancel();
      fill(follower.target);
    }
    fill(find("div", "details"));
    forgetGoal();
  }

  const note = find("p", "figures-note");
  note.hidden = table !== undefined && !hasErrors();
  if (table) note.textContent = "These figures are from the last version without errors.";
  else if (hasErrors()) note.textContent = "There are no figures until the errors are fixed.";
  else
    note.textContent =
      "This file has no table of its own. Before a save, you will see what an edit does to the tables that use it.";
  panels.hidden = !table;
  panels.classList.toggle("outdated", hasErrors());

  for (const [id, follow] of Object.entries(PANELS)) {
    if (about && table && !find("div", id).hidden) follow(about, table);
  }
}

/** @param {ItemFigures[]} items */
function itemGrid(items) {
  const table = currentTable();
  const columns = ["item", "chance", "odds", "stack", "mean"].map((name, index) => ({ name, is_figure: index > 0 }));
  /** @type {(now: string, saved: string | null) => Node} */
  const compared = (now, saved) =>
    element(
      "span",
      {},
      element("span", { className: saved ? "changed" : "" }, now),
      saved && element("small", { title: "In the saved file" }, `was ${saved}`),
    );
  const node = grid(columns, items, (row) => {
    const label = row.is_part ? (row.rarity ?? "no rarity") : row.name;
    const name = element(
      "span",
      { className: rarityClass(row.rarity), title: [row.item, row.rarity].filter(Boolean).join(", ") },
      label,
    );
    const notes = [row.when, row.next_kill && `for the next ${table?.unit}; it stops later`];
    return [
      element(
        "div",
        { className: row.is_part ? "part" : "" },
        name,
        notes.map((note) => note && element("small", { className: "condition", title: note }, note)),
      ),
      compared(row.chance, row.saved_chance),
      row.one_in,
      row.stack ?? "",
      compared(row.mean, row.saved_mean),
    ];
  });
  return [element("h3", {}, `Drops of ${table?.each}`), node];
}

/**
 * @param {HTMLElement} target
 * @param {Goal[]} goals
 * @param {boolean} solvesAll Whether a goal that is met has a button too.
 */
function showGoals(target, goals, solvesAll) {
  if (!hasChanged(target, goals) && target.hasChildNodes()) return;
  const rows = goals.map(({ goal, status }, index) => {
    const solve = () => {
      solveOwnGoal(index);
      selectTab(find("button", "solve-tab"));
      find("div", "solutions").focus();
    };
    return element(
      "li",
      { className: "goal" },
      element("span", { className: `badge ${status}` }, status),
      element("span", {}, sentence(goal)),
      (solvesAll || status !== "met") && button("Solve", solve, { ariaLabel: `Solve goal ${index + 1}` }),
    );
  });
  fill(target, rows.length > 0 && [element("h3", {}, "Goals"), element("ul", {}, rows)]);
}

/**
 * @param {Subject} about
 * @param {Table} table
 */
function followSweep(about, table) {
  setOptions(
    sweepFact,
    table.facts.map((fact) => [fact.name, fact.name]),
    table.facts.find((fact) => fact.range)?.name,
  );
  setOptions(sweepWanted, [["", "all items"], ...choices(table)]);
  const fact = table.facts.find((own) => own.name === sweepFact.value);
  find("form", "sweep-form").hidden = !fact;
  followers.sweep.target.hidden = !fact;
  if (!fact) return;
  if (hasChanged(sweepValues, fact)) {
    const { range, choices } = fact;
    sweepValues.value = range
      ? `${range.min}..${range.max}${range.step === 1 ? "" : `:${range.step}`}`
      : choices.join(", ");
  }
  followers.sweep.ask({ table: about, over: fact.name, values: sweepValues.value, wanted: wanted(sweepWanted) });
}

/** @param {Stack[][]} kills */
function showKills(kills) {
  const MAX_STACKS = 100;
  /** @param {Stack} stack */
  const chip = ({ item, amount, rarity, notes }) => {
    const name = element("span", { className: rarityClass(rarity ?? session.items.get(item)?.rarity) }, itemName(item));
    return element(
      "span",
      { className: "stack-chip" },
      name,
      amount !== "1" && ` ×${amount}`,
      notes.length > 0 && element("small", {}, ` (${notes.join("; ")})`),
    );
  };
  const rows = kills.map((stacks) => {
    const more = stacks.length > MAX_STACKS && `and ${stacks.length - MAX_STACKS} more stacks`;
    const note = stacks.length === 0 ? "nothing" : more;
    return element(
      "li",
      {},
      stacks.slice(0, MAX_STACKS).map(chip),
      note && element("span", { className: "aside" }, note),
    );
  });
  fill(followers.roll.target, element("ol", {}, rows));
}

for (const id of ["sweep-form", "need-form"]) {
  find("form", id).oninput = followFigures;
  find("form", id).onsubmit = (event) => event.preventDefault();
}

find("button", "roll-again").onclick = () => {
  seed += 1;
  followFigures();
};
