// Solves a goal, applies an answer, and keeps the goal in the file.

import { h } from "preact";
import { useState } from "preact/hooks";
import { ask, useAnswer } from "./api.js";
import { answered } from "./blocks.js";
import { choices, chosen, wanted } from "./wanted.js";
import { button, select, sentence, textOf } from "./widgets.js";

/** @import { Bound, GoalRequest, Solutions, SolvedNumber, SubjectRequest, Typed } from "./types.d.ts" */
/** @import { PanelProps } from "./figures.js" */
/** @import { OpenFile } from "./open_file.js" */

/** @type {[string, string][]} */
const BOUNDS = [
  ["wait", "comes in time"],
  ["chance_min", "has a chance of at least"],
  ["chance_max", "has a chance of at most"],
  ["mean_min", "has a mean amount of at least"],
  ["mean_max", "has a mean amount of at most"],
];

/**
 * @param {object} props
 * @param {string} props.id
 * @param {OpenFile} props.file
 * @param {SubjectRequest | null} props.subject
 * @param {PanelProps["solve"]} props.solve
 * @param {boolean} props.solvesAll Whether a goal that is met has a button too.
 */
export function GoalList({ id, file, subject, solve, solvesAll }) {
  // A goal has facts of its own.
  const goals = useAnswer("goals", subject && { ...subject, facts: {} }, file.view.revision);
  return answered(id, goals, (all) => {
    const rows = all.map(({ goal, status }, own) =>
      h(
        "li",
        { class: "goal" },
        h("span", { class: `badge ${status}` }, status),
        h("span", null, sentence(goal, file.itemName.bind(file))),
        (solvesAll || status !== "met") &&
          button("Solve", () => solve({ own }), { "aria-label": `Solve goal ${own + 1}` }),
      ),
    );
    return rows.length > 0 && [h("h3", null, "Goals"), h("ul", null, rows)];
  });
}

/** @param {PanelProps} props */
export function SolvePanel({ file, table, subject, goal, solve }) {
  const [form, setForm] = useState({ about: "", bound: "wait", share: "90%", amount: "1", by: "50", limit: "5%" });
  const [applied, setApplied] = useState(/** @type {{text: string, versions: Record<string, string>} | null} */ (null));
  // An index may be another goal's once the list of goals has changed.
  const ownGoals = goal && "own" in goal && file.tree.root.child("goals")?.children.map(({ id }) => id);
  const [askedWith, setAskedWith] = useState({ goal, ownGoals: String(ownGoals) });
  if (askedWith.goal !== goal) setAskedWith({ goal, ownGoals: String(ownGoals) });
  const current = askedWith.goal !== goal || askedWith.ownGoals === String(ownGoals) ? goal : null;
  const solutions = useAnswer(
    "solve",
    subject && current && { table: subject, goal: current },
    file.view.revision,
    current,
  );

  /** @type {[string, string][]} */
  const options = [
    ...choices(file),
    ...table.counters.map(({ name }) => /** @type {[string, string]} */ ([`counter:${name}`, `a hit of ${name}`])),
  ];
  const about = chosen(options, form.about, `item:${table.rarest}`);
  /** @param {keyof typeof form} key */
  const change = (key) => (/** @type {string} */ value) => {
    setForm({ ...form, about, [key]: value });
    solve(null);
  };
  /** @type {(key: keyof typeof form, size: number, label?: string) => import("preact").ComponentChild} */
  const input = (key, size, label) =>
    h("input", {
      id: `solve-${key}`,
      size,
      value: form[key],
      "aria-label": label,
      onInput: (/** @type {Event} */ event) => change(key)(textOf(event)),
    });
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const { share, amount, by, limit } = form;
    const bound = /** @type {Bound} */ ({ [form.bound]: form.bound === "wait" ? { share, amount, by } : limit });
    setForm({ ...form, about });
    solve({ asked: { about: wanted(about), bound } });
  };

  /** @type {(answer: SolvedNumber, revision: number, text: string) => Promise<void>} */
  const apply = async ({ edits }, revision, text) => {
    const versions = await file.session.inTurn(() => {
      file.typing.requireNoRefusal();
      return ask("apply", { revision, edits: edits ?? {} });
    });
    setApplied({ text, versions });
    await file.refresh();
  };
  const undo = async () => {
    setApplied(null);
    for (const [path, version] of Object.entries(applied?.versions ?? {})) {
      await file.session.inTurn(() => ask("change", { file: path, version, change: "undo" }));
    }
    await file.refresh();
  };
  const canUndo = applied && (applied.versions[file.view.file] ?? file.view.version) === file.view.version;

  return [
    h(GoalList, { id: "own-goals", file, subject, solve, solvesAll: true }),
    h("h3", null, "Solve for another goal"),
    h(
      "form",
      { id: "solve-form", class: "sentence", onSubmit },
      select(options, about, change("about"), { id: "solve-about", "aria-label": "What the goal is about" }),
      select(BOUNDS, form.bound, change("bound"), { id: "solve-bound", "aria-label": "The kind of goal" }),
      form.bound === "wait"
        ? [
            h("label", null, input("share", 4), " of players"),
            h("label", null, "have ", input("amount", 3)),
            h("label", null, `by ${about.startsWith("counter:") ? "draw" : table.unit} `, input("by", 4)),
          ]
        : input("limit", 6, "The goal's limit"),
      h("button", { type: "submit", disabled: !about }, "Solve"),
    ),
    h(
      "p",
      { id: "applied", class: "good", role: "status" },
      canUndo && [`${applied.text} It is not saved yet. `, button("Undo this", () => undo().catch(file.session.tell))],
    ),
    answered(
      "solutions",
      solutions,
      (found) => current && solutionList(file, current, found, solutions.isBusy ? null : apply),
    ),
  ];
}

/**
 * @param {OpenFile} file
 * @param {GoalRequest} goal
 * @param {Solutions} found
 * @param {((answer: SolvedNumber, revision: number, text: string) => Promise<void>) | null} apply
 *   `null` while the answers are for an older text.
 */
function solutionList(file, goal, found, apply) {
  const { answers, left_out, is_met } = found;
  const nameOf = file.itemName.bind(file);
  /** @param {SolvedNumber} answer */
  const row = (answer) => {
    const { key, edits, value, written, obstacle } = answer;
    const isHere = answer.file === file.view.file;
    const what = `${key} of ${nameOf(answer.name)}`;
    const place = [!isHere && answer.file, answer.place].filter(Boolean).join(", ");
    const done = `Set ${what} to ${value}${isHere ? "" : `, in ${answer.file}`}.`;
    const press = () => apply?.(answer, found.revision, done).catch(file.session.tell);
    return h(
      "li",
      { key: `${place} ${what}`, class: edits ? "answer" : "answer aside" },
      h(
        "div",
        null,
        what,
        value && [value === written ? ": stays at " : `: ${written ?? "none"} → `, h("strong", null, value)],
        h("small", null, sentence(answer.result, nameOf), place && ` (${place})`),
        obstacle && h("small", null, sentence(`It cannot be applied here: ${obstacle}.`)),
      ),
      edits &&
        !obstacle &&
        value !== written &&
        button("Apply", press, { "aria-label": `Apply to ${what}`, disabled: !apply }),
    );
  };
  return [
    h("h3", null, "Goal: ", sentence(found.goal, nameOf)),
    h(
      "p",
      { class: is_met ? "good" : "bad" },
      is_met ? "Met. Now " : "Not met. Now ",
      sentence(`${found.now}.`, nameOf),
    ),
    found.assumes.length > 0 && h("p", { class: "aside" }, `Assumes ${found.assumes.join("; ")}.`),
    keepButton(file, goal),
    h("p", { class: "aside" }, "Each answer changes one number, to the value that only just meets the goal."),
    h("ul", null, [...answers.filter(({ edits }) => edits), ...answers.filter(({ edits }) => !edits)].map(row)),
    left_out > 0 && h("p", { class: "aside" }, `${left_out} more numbers were not tried.`),
  ];
}

/**
 * Offers to write an asked goal in the file, with the facts that it was solved for.
 * @param {OpenFile} file
 * @param {GoalRequest} goal
 */
function keepButton(file, goal) {
  const { tree, table, session } = file;
  if (!("asked" in goal) || file.isLocked || !tree.possibleKeys("Document").some(({ name }) => name === "goals"))
    return null;
  const { about, bound } = goal.asked;
  /** @type {Record<string, Typed>} */
  const value = "counter" in about ? { pity: about.counter } : { ...about };
  if ("wait" in bound) {
    const { share, amount, by } = bound.wait;
    const percent = Math.round(Number.parseFloat(share) * (share.includes("%") ? 1e6 : 1e8)) / 1e6;
    if (![50, 90, 99].includes(percent))
      return h("p", { class: "aside" }, "A file can keep a goal for 50%, 90% or 99% of players.");
    if (amount.trim() !== "1") value.amount = amount.replace(/[,\s]/g, "");
    value[`p${percent}_max`] = by.replace(/[,\s]/g, "");
  } else {
    Object.assign(value, bound);
  }
  if (table?.name) value.table = `#${table.name}`;
  const facts = [...session.facts].filter(([name]) => table?.facts.some((fact) => fact.name === name));
  if (facts.length > 0) value.with = Object.fromEntries(facts.map(([name, own]) => [name, String(own)]));

  const goals = tree.root.child("goals")?.children ?? [];
  /** @type {(own: import("./tree.js").Part | undefined, typed: Typed) => boolean} */
  const isSame = (own, typed) =>
    typeof typed === "string"
      ? own?.text === typed.trim()
      : own?.children.length === Object.keys(typed).length &&
        Object.entries(typed).every(([key, inner]) => isSame(own.child(key), inner));
  if (goals.some((own) => isSame(own, value))) return h("p", { class: "aside" }, "The file has this goal.");
  const keep = () => file.edit({ op: "insert", list: ["goals"], index: goals.length, value }).catch(session.tell);
  return h(
    "p",
    null,
    button("Keep as a goal", keep, { title: "Adds it to the file, so that every later edit is checked against it" }),
  );
}
