// The page of one file: its heading, its notices and its problems, around the rules and the figures.

import { Follower } from "./api.js";
import { changedLines, problemText, sentence } from "./blocks.js";
import { button, element, fill, find, hasChanged, tabs } from "./dom.js";
import { showFacts } from "./facts.js";
import { followFigures } from "./figures.js";
import { focusRules, followShares, selectedLine, showRules } from "./rules.js";
import {
  addressOf,
  currentList,
  currentTable,
  hasRefusal,
  onView,
  send,
  session,
  tableName,
  tell,
  topLists,
} from "./session.js";
import { showLine, showText, textRefusal } from "./text.js";
import { goBack } from "./typing.js";

/** @import { Change, FileView, Problem } from "./types.js" */

const rulesTab = find("button", "rules-tab");
const textTab = find("button", "text-tab");
const selectTab = tabs(find("div", "source-tabs"), showSource);
const itemNames = find("datalist", "item-names");

const names = new Follower(
  "names",
  itemNames,
  ({ items, tables }) => {
    const tableNames = find("datalist", "table-names");
    if (hasChanged(tableNames, tables))
      fill(
        tableNames,
        tables.map((table) => new Option(table)),
      );
    if (!hasChanged(itemNames, items)) return;
    session.items = new Map(items.map((choice) => [choice.item, choice]));
    fill(
      itemNames,
      items.map(({ item, name }) => new Option(name ?? "", item)),
    );
    showSource();
    followFigures();
  },
  tell,
);

/** @param {Change} change */
export function change(change) {
  if (session.view) (change === "undo" ? goBack(change) : send(change)).catch(tell);
}

export function isShowingRules() {
  return session.view !== null && rulesTab.ariaSelected === "true";
}

export function switchSource() {
  if (isShowingRules()) {
    if (!textTab.disabled) showLine(selectedLine() ?? 1);
  } else if (!rulesTab.disabled) {
    selectTab(rulesTab);
    focusRules();
  }
}

export function switchSide() {
  const figures = find("section", "figures");
  if (!figures.contains(document.activeElement))
    /** @type {HTMLElement | null} */ (figures.querySelector("[aria-selected=true]"))?.focus();
  else if (isShowingRules()) focusRules();
  else find("textarea", "text").focus();
}

function followAll() {
  followShares();
  followFigures();
}

function showSource() {
  const view = session.view;
  if (!view) return;
  const unplaced = showRules();
  showText();
  find("div", "rule-tools").hidden = !isShowingRules() || Boolean(view.read_only);
  fill(
    find("ul", "problems"),
    (isShowingRules() ? unplaced : view.problems).map((problem) => problemRow(view, problem)),
  );
}

/**
 * @param {FileView} view
 * @param {Problem} problem
 */
function problemRow(view, problem) {
  const { file, line, column, position } = problem;
  let place;
  if (file !== view.file) place = element("a", { href: addressOf(file) }, `${file}:${position}`);
  else if (view.text === null) place = element("span", {}, position);
  else place = button(`line ${line}`, () => showLine(line, column), { className: "link" });
  return element("li", {}, place, problemText(problem));
}

/** @param {FileView} view */
function showHeading(view) {
  const title = currentTable()?.title ?? view.file;
  const isNamed = !title.startsWith(view.file);
  find("h1", "title").textContent = isNamed ? title : (view.file.split("/").at(-1) ?? "");
  Object.assign(find("span", "path"), { textContent: view.file, title: view.file });
  Object.assign(find("span", "unsaved"), { hidden: !view.is_unsaved, textContent: view.is_new ? "new" : "unsaved" });
  find("button", "undo").disabled = !view.can_undo && !hasRefusal();
  find("button", "redo").disabled = !view.can_redo;
  find("button", "discard").disabled = !view.is_unsaved;

  const lists = topLists();
  const current = currentList();
  const links = lists.map((list) => ({ name: tableName(list), isCurrent: list === current }));
  const nav = find("nav", "tables");
  if (!hasChanged(nav, [view.file, links])) return;
  const link = (/** @type {(typeof links)[number]} */ { name, isCurrent }) =>
    element(
      "a",
      { href: addressOf(view.file, name), ariaCurrent: isCurrent ? "page" : null },
      name === null ? "drops" : `#${name}`,
    );
  fill(nav, links.length > 1 && links.map(link));
}

/** @param {FileView} view */
function showNotice(view) {
  const { conflict, read_only } = view;
  const target = find("div", "file-notice");
  if (!hasChanged(target, [conflict, read_only])) return;
  const readOnly =
    read_only && element("p", { className: "notice" }, sentence(`This file is read-only here: ${read_only}.`));
  if (!conflict) {
    fill(target, readOnly);
    return;
  }
  const { is_deleted, can_merge, lines } = conflict;
  const choices = [
    can_merge &&
      button("Keep both", () => change("merge"), {
        className: "primary",
        title: "Make your edits in the version on disk",
      }),
    button("Keep mine", () => change("keep_draft"), { title: "The next save replaces what is on disk" }),
    button(is_deleted ? "Discard mine" : "Use the disk's", discard),
  ];
  const message = `This file was ${is_deleted ? "deleted" : "changed"} on disk while you had unsaved edits. Choose before you save.`;
  const notice = element(
    "div",
    { className: "notice conflict" },
    element("strong", {}, message),
    changedLines(lines),
    element("div", { className: "sentence" }, choices),
  );
  fill(target, readOnly, notice);
}

async function discard() {
  const view = session.view;
  const isOnlyCopy = view?.conflict ? view.conflict.is_deleted : view?.is_new;
  if (isOnlyCopy && !confirm(`${view?.file} is not on disk. Discard it for good?`)) return;
  await goBack("discard").catch(tell);
  if (!session.view) location.replace("#all");
}

onView(() => {
  const view = session.view;
  if (!view) {
    followAll();
    return;
  }
  const isOtherFile = hasChanged(textTab, view.file);
  // A refused text stays in view until it is corrected or taken back.
  const isFieldRefused = hasRefusal() && !textRefusal();
  textTab.disabled = view.text === null || isFieldRefused;
  rulesTab.disabled = (view.outline === null || Boolean(textRefusal())) && !textTab.disabled;
  const hasRules = topLists().length > 0 || Boolean(view.outline?.pity.length);
  if (rulesTab.disabled) selectTab(textTab);
  else if (isOtherFile || isFieldRefused) selectTab(hasRules || textTab.disabled ? rulesTab : textTab);

  showHeading(view);
  showNotice(view);
  showSource();
  if (!session.isConnected) return;
  showFacts(followAll);
  followAll();
  if (isOtherFile) names.cancel();
  // A number changes no name, and a drag sends many.
  if (session.gesture === null || !isShowingRules()) names.ask({ file: view.file });
});

find("button", "undo").onclick = () => change("undo");
find("button", "redo").onclick = () => change("redo");
find("button", "discard").onclick = discard;
