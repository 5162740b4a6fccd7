// Solves a goal, and applies an answer.

import { ask, Follower } from "./api.js";
import { itemName, sentence } from "./blocks.js";
import { button, element, fill, find, setOptions, toast } from "./dom.js";
import { currentTable, inTurn, refresh, requireNoRefusal, session, subject, tell } from "./session.js";
import { choices, option, wanted } from "./wanted.js";

/** @import { Answer, Solutions, Subject, Table } from "./types.js" */

const target = find("div", "solutions");
const about = find("select", "solve-about");
const bound = find("select", "solve-bound");
const solutions = new Follower("solve", target, showSolutions);
/** @type {object | null} The goal that was last asked for. Its answers follow each edit. */
let goal = null;

export function forgetGoal() {
  goal = null;
  solutions.cancel();
  fill(target);
}

/** @param {number} index */
export function solveOwnGoal(index) {
  forgetGoal();
  goal = { own: index };
}

/**
 * @param {Subject} table
 * @param {Table} names
 */
export function followSolutions(table, names) {
  const counters = names.counters.map(({ name }) => option("counter", name, `a hit of ${name}`));
  setOptions(about, [...choices(names), ...counters], `item:${names.rarest}`);
  showForm();
  if (!goal) return;
  if (!target.hasChildNodes()) fill(target, element("p", { className: "aside" }, "Solving…"));
  solutions.ask({ table, goal });
}

function showForm() {
  find("span", "solve-wait").hidden = bound.value !== "wait";
  find("input", "solve-limit").hidden = bound.value === "wait";
  find("span", "solve-unit").textContent = about.value.startsWith("counter:") ? "draw" : (currentTable()?.unit ?? "");
}

/** @param {Solutions} found */
function showSolutions(found) {
  const { answers, left_out } = found;
  const isFirst = !target.querySelector("h3");
  const rows = [...answers.filter((answer) => answer.edits), ...answers.filter((answer) => !answer.edits)];
  fill(
    target,
    element("h3", {}, "Goal: ", sentence(found.goal)),
    element(
      "p",
      { className: found.is_met ? "good" : "bad" },
      found.is_met ? "Met. Now " : "Not met. Now ",
      sentence(`${found.now}.`),
    ),
    element("p", { className: "aside" }, "Each answer changes one number, to the value that only just meets the goal."),
    element(
      "ul",
      {},
      rows.map((answer) => answerRow(answer, found.revision)),
    ),
    left_out > 0 && element("p", { className: "aside" }, `${left_out} more numbers were not tried.`),
  );
  if (isFirst) target.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Answer} answer
 * @param {number} revision
 */
function answerRow(answer, revision) {
  const { key, edits, value, written } = answer;
  const isHere = answer.file === session.view?.file;
  const subjectText = `${key} of ${itemName(answer.name)}`;
  const place = [!isHere && answer.file, answer.line && `line ${answer.line}`].filter(Boolean).join(", ");
  const apply = async () => {
    target.focus();
    await inTurn(() => {
      requireNoRefusal();
      return ask("apply", { revision, edits });
    });
    await refresh();
    toast(`Set ${subjectText} to ${value}${isHere ? "" : `, in ${answer.file}`}. It is not saved yet.`, "good");
  };
  const canApply = edits && !(isHere && session.view?.read_only);
  return element(
    "li",
    { className: edits ? "answer" : "answer aside" },
    element(
      "div",
      {},
      element("span", { title: place }, subjectText),
      value && [`: ${written ?? "none"} → `, element("strong", {}, value)],
      element("small", {}, sentence(answer.result), ` (${place})`),
    ),
    canApply && button("Apply", () => apply().catch(tell), { ariaLabel: `Apply to ${subjectText}` }),
  );
}

const form = find("form", "solve-form");
form.onchange = showForm;
form.onsubmit = (event) => {
  event.preventDefault();
  /** @param {string} name */
  const text = (name) => find("input", `solve-${name}`).value;
  const limit =
    bound.value === "wait" ? { share: text("share"), amount: text("amount"), by: text("by") } : text("limit");
  const [table, names] = [subject(), currentTable()];
  forgetGoal();
  goal = { asked: { about: wanted(about), bound: { [bound.value]: limit } } };
  if (table && names?.items.length) followSolutions(table, names);
};
