// The page of one file: its heading, its notices and its problems, around the rules and the figures.

import { h } from "preact";
import { openKeyMenu } from "./adding.js";
import { link } from "./address.js";
import { ChangedLines, problemText } from "./blocks.js";
import { Figures } from "./figures.js";
import { SheetGrid } from "./mapping.js";
import { addAfterSelected, insertionPoint, moveSelected, targetOfSelected } from "./moving.js";
import { useNames } from "./names.js";
import { TEXT } from "./open_file.js";
import { RulesPanel } from "./rules_panel.js";
import { drawerOf, openSureBy } from "./sure_by.js";
import { TextPanel } from "./text.js";
import { addButton, keyControls, messagesOf, remove, rowOf } from "./values.js";
import { button, select, sentence, Tabs, tabPanel, useFocusWish } from "./widgets.js";

/** @import { RefObject } from "preact" */
/** @import { Problem } from "./types.d.ts" */
/** @import { Direction } from "./moving.js" */
/** @import { OpenFile } from "./open_file.js" */

/** @param {{file: OpenFile}} props */
export function TablePage({ file }) {
  const { view, session } = file;
  const names = useNames(file);

  // A refused text stays in view until it is corrected or taken back.
  const { refused } = file.typing;
  const tabs = [
    ...(file.mapping ? [{ name: "sheet", title: "Sheet", isDisabled: refused.includes(TEXT) }] : []),
    { name: "rules", title: "Rules", isDisabled: view.text !== null && (!view.outline || refused.includes(TEXT)) },
    { name: "text", title: "Text", isDisabled: view.text === null || refused.some((control) => control !== TEXT) },
  ];
  /** @param {string} tab */
  const onSelect = (tab) => {
    file.tab = tab === "text" || tab === "sheet" ? tab : "rules";
    session.redraw();
  };
  return h(
    "main",
    { id: "table-view" },
    h(
      "section",
      { id: "source", "aria-label": "The file" },
      h(Heading, { file }),
      h(Notices, { file }),
      h(TableLinks, { file }),
      h(
        "div",
        { class: "tab-bar" },
        h(Tabs, { label: "How to edit", tabs, selected: file.tab, onSelect }),
        file.tab === "rules" && !view.read_only && h(RuleTools, { file }),
      ),
      file.tab === "sheet" && h(SheetPanel, { file }),
      h(RulesPanel, { file }),
      h(TextPanel, { file }),
      h(Problems, { file }),
    ),
    h(Figures, { file }),
    names,
  );
}

/** @param {{file: OpenFile}} props */
function SheetPanel({ file }) {
  const { mapping, view } = file;
  if (!mapping) return null;
  const keys = keyControls(
    file,
    mapping.children.filter(({ key }) => key !== "columns"),
  );
  const edit = file.isLocked ? null : file.edit.bind(file);
  return h(
    "div",
    tabPanel("sheet"),
    h(
      "ul",
      null,
      h(
        "li",
        { class: "setting whole" },
        h("div", { class: "keys" }, keys, addButton(file, mapping)),
        messagesOf(file, mapping),
      ),
    ),
    h(SheetGrid, { path: view.file, mapping, edit, wanted: file.wantedCell }),
  );
}

/** @param {{file: OpenFile}} props */
function Heading({ file }) {
  const { view, session } = file;
  const title = file.table?.title ?? view.file;
  /** @type {RefObject<HTMLHeadingElement | null>} */
  const ref = useFocusWish("title");
  /** @param {"undo" | "redo"} step */
  const travel = (step) => () => file.travel(step).catch(session.tell);
  return h(
    "div",
    { class: "heading" },
    h("h1", { id: "title", ref, tabIndex: -1 }, title.startsWith(view.file) ? view.file.split("/").at(-1) : title),
    h("span", { id: "path", class: "aside", title: view.file }, view.file),
    view.is_unsaved && h("span", { id: "unsaved", class: "badge" }, view.is_new ? "new" : "unsaved"),
    h("span", { class: "spacer" }),
    button("Undo", travel("undo"), { title: "Ctrl+Z", disabled: !view.can_undo && file.typing.refused.length === 0 }),
    button("Redo", travel("redo"), { title: "Ctrl+Shift+Z", disabled: !view.can_redo }),
    button("Discard", () => discard(file), { title: "Go back to the file on disk", disabled: !view.is_unsaved }),
  );
}

/** @param {OpenFile} file */
async function discard(file) {
  const { conflict, is_new, file: path } = file.view;
  const isOnlyCopy = conflict ? conflict.is_deleted : is_new;
  if (isOnlyCopy && !confirm(`${path} is not on disk. Discard it for good?`)) return;
  await file.travel("discard").catch(file.session.tell);
}

/** @param {{file: OpenFile}} props */
function Notices({ file }) {
  const { conflict, read_only } = file.view;
  /** @param {"merge" | "keep_draft"} choice */
  const choose = (choice) => () => file.change(() => choice).catch(file.session.tell);
  const gone = `${file.goneBecause}. A program may be saving it, so this page keeps its last version and waits.`;
  return h(
    "div",
    { id: "file-notice", role: "status" },
    read_only && h("p", { class: "notice" }, sentence(`This file is read-only here: ${read_only}.`)),
    file.goneBecause && h("p", { class: "notice conflict" }, sentence(gone)),
    conflict &&
      h(
        "div",
        { class: "notice conflict" },
        h(
          "strong",
          null,
          `This file was ${conflict.is_deleted ? "deleted" : "changed"} on disk while you had unsaved edits. Choose before you save.`,
        ),
        h(ChangedLines, { lines: conflict.lines }),
        h(
          "div",
          { class: "sentence" },
          conflict.can_merge &&
            button("Keep both", choose("merge"), { class: "primary", title: "Make your edits in the version on disk" }),
          button("Keep mine", choose("keep_draft"), { title: "The next save replaces what is on disk" }),
          button(conflict.is_deleted ? "Discard mine" : "Use the disk's", () => discard(file)),
        ),
      ),
  );
}

/** @param {{file: OpenFile}} props */
function TableLinks({ file }) {
  const MAX_LINKS = 20;
  const { list, view, tableName, tableNames } = file;
  const broken = view.problems
    .filter((own) => own.severity === "error")
    .map((own) => rowOf(file, own)?.table?.tableName);
  /** @param {string | null} table */
  const label = (table) => (table === null ? "drops" : `#${table}`);
  /** @param {string | null} table */
  const href = (table) => link({ file: view.file, table });
  /** @param {string | null} table */
  const anchor = (table) => {
    const attributes = { href: href(table), class: broken.includes(table) ? "bad" : undefined };
    return h(
      "a",
      { key: label(table), ...attributes, "aria-current": table === tableName ? "page" : undefined },
      label(table),
    );
  };
  const menu = () => {
    /** @type {[string, string][]} */
    const options = tableNames.map((table) => [href(table), label(table)]);
    return h(
      "label",
      null,
      `${tableNames.length} tables `,
      select(options, href(tableName), (address) => location.assign(address)),
    );
  };
  const canRemove = list?.tableName && !file.isLocked && list.isEditable;
  return h(
    "nav",
    { id: "tables", "aria-label": "Tables in this file" },
    tableNames.length > MAX_LINKS ? menu() : (tableNames.length > 1 || tableName !== null) && tableNames.map(anchor),
    canRemove && button(`Remove #${list.tableName}`, () => remove(file, list), { class: "link" }),
  );
}

/** @param {OpenFile} file */
export function removeSelected(file) {
  const row = file.selected;
  if (row?.parent?.isEditable && !file.isLocked) remove(file, row);
}

/** @param {{file: OpenFile}} props */
function RuleTools({ file }) {
  /** @type {RefObject<HTMLButtonElement | null>} */
  const ref = useFocusWish("add-rule");
  const { selected } = file;
  const drawer = selected?.isRule && !file.isLocked && drawerOf(file, selected);
  /** @type {(label: string, direction: Direction, title: string) => import("preact").ComponentChild} */
  const move = (label, direction, title) => {
    const find = () => targetOfSelected(file, direction);
    return button(label, () => moveSelected(file, find), {
      title,
      "aria-label": `Move ${direction}`,
      disabled: !find(),
    });
  };
  return h(
    "div",
    { id: "rule-tools" },
    button("Add rule", () => addAfterSelected(file), {
      ref,
      title: "Add a rule after the selected one (Alt+N)",
      disabled: !insertionPoint(file),
    }),
    button("Add…", () => openKeyMenu(file, file.tree.root), {
      title: "A pity counter, a goal, a fact, an item and more (Alt+A)",
      disabled: file.isLocked,
    }),
    button("Sure by…", () => drawer && openSureBy(file, selected, drawer), {
      title:
        file.mapping && !drawer
          ? `For a drop of the sheet, add a pity counter, and then a patch: (table: "#${file.tableName ?? "name"}", item: "…", set: (pity: "…"))`
          : "Give the selected rule pity, if it has a chance or is an item of a pick",
      disabled: !drawer,
    }),
    move("↑", "up", "Move the selected rule up (Alt+Up)"),
    move("↓", "down", "Move it down (Alt+Down)"),
    move("←", "out", "Move it out of its group (Alt+Shift+Left)"),
    move("→", "in", "Move it into the nearest group (Alt+Shift+Right)"),
    button("Remove", () => removeSelected(file), {
      title: "Remove the selected row (Alt+Delete)",
      disabled: !file.selected?.parent?.isEditable || file.isLocked,
    }),
  );
}

/** @param {{file: OpenFile}} props The problems that no row in view shows. */
function Problems({ file }) {
  const { view } = file;
  /** @param {Problem} problem */
  const isInView = (problem) => {
    const row = rowOf(file, problem);
    if (file.tab !== "rules") return file.tab === "sheet" && row === file.mapping;
    return row && (!row.table || row.table === file.list);
  };
  /** @param {Problem} problem */
  const placeOf = (problem) => {
    const { line, position } = problem;
    if (problem.file === view.sheet)
      return button(position, () => file.reveal(problem), { class: "link", title: problem.file });
    if (problem.file !== view.file)
      return h("a", { href: link({ file: problem.file, line }) }, `${problem.file}:${position}`);
    if (view.text === null) return h("span", null, position);
    return button(`line ${line}`, () => file.reveal(problem), { class: "link" });
  };
  const rows = view.problems
    .filter((own) => !isInView(own))
    .toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"))
    .map((own) => h("li", { title: own.help ?? undefined }, placeOf(own), problemText(own)));
  return h("ul", { id: "problems", "aria-label": "Problems", "aria-live": "polite" }, rows);
}
