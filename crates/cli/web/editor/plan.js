// A plan: its stages, its curve, and how the unsaved edits move them.

import { h } from "preact";
import { useEffect } from "preact/hooks";
import { link, linkToTable } from "./address.js";
import { useAnswer } from "./api.js";
import { answered, Blocks, compared, Grid, problemText } from "./blocks.js";
import { useSession } from "./session.js";
import { sentence, useTicks } from "./widgets.js";

/** @import { ComponentChildren } from "preact" */
/** @import { ComparedRow, NamedPlan, PlanView } from "./types.d.ts" */

/** No other request notices that a plan's file has changed. */
const FOLLOW_MS = 1000;

/** @param {{path: string}} props */
export function PlanPage({ path }) {
  const session = useSession();
  const tick = useTicks(FOLLOW_MS);
  const request = session.isConnected ? { file: path } : null;
  const { answer: file, error } = useAnswer("plan_text", request, tick);
  const plan = useAnswer("plan", file ? request : null, [session.revision, file?.text]);
  const tables = file?.tables.map((table) => h("a", { href: linkToTable(table) }, table));
  return h(
    "main",
    { id: "plan-view" },
    h(
      "div",
      { class: "heading" },
      h("h1", { id: "title" }, file?.name ?? path),
      h("span", { id: "path", class: "aside" }, path),
    ),
    error && h("p", { class: "bad" }, sentence(error)),
    h("p", { class: "sentence" }, tables?.[0] && "It plays", tables),
    answered("plan", plan, (view) => [
      h(
        "div",
        null,
        summary(view),
        view.items.length > 0 && figureGrid("Items, on average", ["item", "gained", "bought", "spent"], view.items),
      ),
      h("div", null, h(Blocks, { page: view.details })),
    ]),
    file && [
      h("h3", null, "The file"),
      h("p", { class: "aside" }, "Edit it in a text editor. This page follows each save."),
      h("pre", null, file.text),
    ],
  );
}

/**
 * @param {string} title
 * @param {string[]} names
 * @param {ComparedRow[]} rows
 */
function figureGrid(title, names, rows) {
  const columns = names.map((name, index) => ({ name, is_figure: index > 0 }));
  /** @param {ComparedRow} row */
  const cellsOf = ({ name, figures }) => [
    name,
    ...figures.map(({ now, saved }) => (now !== "0" || saved) && compared(now, saved)),
  ];
  return [h("h3", null, title), h(Grid, { columns, rows, cellsOf })];
}

/**
 * @param {PlanView} view
 * @returns {ComponentChildren}
 */
function summary({ problems, failure, is_reached, units, wait, stages, goals }) {
  const goalRows = goals.map(({ goal, status, saved_status }) =>
    h(
      "li",
      { class: "goal" },
      h("span", { class: `badge ${status}` }, status),
      h("span", null, sentence(goal), saved_status && h("small", null, `It is ${saved_status} with the saved tables.`)),
    ),
  );
  return [
    is_reached &&
      wait.length === 0 &&
      h("p", { class: "warning" }, "With the saved tables it has figures, and with your edits it has none."),
    problems.map((problem) => h("p", null, `${problem.file}:${problem.position}`, problemText(problem))),
    failure && h("p", { class: "bad" }, sentence(`${failure.replace(/^./, (letter) => letter.toUpperCase())}.`)),
    h("ul", null, goalRows),
    wait.length > 0 &&
      figureGrid("The wait", ["", "mean", "p50", "p90", "p99", "worst"], [{ name: units, figures: wait }]),
    stages.length > 0 && figureGrid("Stages, on average", ["stage", units], stages),
  ];
}

/**
 * One plan beside a table, or in the review.
 * @param {object} props
 * @param {NamedPlan} props.plan
 * @param {string[]} [props.drafts] The drafts to count, if not all. The curve is then left out.
 * @param {(view: PlanView) => void} [props.onAnswer]
 */
export function PlanSection({ plan: { file, name }, drafts, onAnswer }) {
  const session = useSession();
  const plan = useAnswer("plan", { file, drafts }, session.revision, drafts);
  useEffect(() => plan.answer && onAnswer?.(plan.answer), [plan.answer]);
  const title = h("a", { href: link({ file }), onClick: () => session.showDialog(null) }, name);
  return h(
    "section",
    { class: "plan" },
    h("h3", null, "Plan: ", title),
    answered(undefined, plan, (view) => [summary(view), !drafts && h(Blocks, { page: view.details })]),
  );
}
