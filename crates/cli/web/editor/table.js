// The page of one file: its heading, its notices and its problems, around the rules and the figures.

import { h } from "preact";
import { useMemo } from "preact/hooks";
import { openKeyMenu } from "./adding.js";
import { link } from "./address.js";
import { useAnswer } from "./api.js";
import { ChangedLines, problemText } from "./blocks.js";
import { Figures } from "./figures.js";
import { addAfterSelected, insertionPoint, moveSelected, targetOfSelected } from "./moving.js";
import { TEXT } from "./open_file.js";
import { RulesPanel } from "./rules_panel.js";
import { drawerOf, openSureBy } from "./sure_by.js";
import { TextPanel } from "./text.js";
import { remove, rowOf } from "./values.js";
import { button, sentence, Tabs, useFocusWish } from "./widgets.js";

/** @import { RefObject } from "preact" */
/** @import { NameKind, Problem } from "./types.d.ts" */
/** @import { Direction } from "./moving.js" */
/** @import { OpenFile } from "./open_file.js" */

/** @param {{file: OpenFile}} props */
export function TablePage({ file }) {
  const { view, tree, session } = file;
  // A number changes no name, and a drag sends many.
  const texts = tree.root.all().filter((part) => part.spec?.names || part.parent?.hasNames || part.key === "name");
  const revision = [
    session.status?.revision,
    texts.map((part) => `${part.key}${part.spec?.takes_text && part.text}`).join(),
  ];
  const { answer: names } = useAnswer("names", session.isConnected ? { file: view.file } : null, revision);
  file.items = useMemo(() => new Map(names?.items.map((choice) => [choice.item, choice])), [names]);
  const itemNames = useMemo(
    () => completions("item", names?.items.map(({ item, name }) => [item, name]) ?? []),
    [names],
  );
  const tableNames = useMemo(() => completions("table", names?.tables.map((table) => [table, null]) ?? []), [names]);

  // A refused text stays in view until it is corrected or taken back.
  const { refused } = file.typing;
  const tabs = [
    { name: "rules", title: "Rules", isDisabled: view.text !== null && (!view.outline || refused.includes(TEXT)) },
    { name: "text", title: "Text", isDisabled: view.text === null || refused.some((control) => control !== TEXT) },
  ];
  /** @param {string} tab */
  const onSelect = (tab) => {
    file.tab = tab === "text" ? tab : "rules";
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
      h(RulesPanel, { file }),
      h(TextPanel, { file }),
      h(Problems, { file }),
    ),
    h(Figures, { file }),
    itemNames,
    tableNames,
    h(OwnNames, { file }),
  );
}

/**
 * @param {NameKind} kind
 * @param {[value: string, label: string | null][]} names
 */
function completions(kind, names) {
  const options = names.map(([value, label]) => h("option", { value }, label));
  return h("datalist", { id: `${kind}-names` }, options);
}

/** @param {{file: OpenFile}} props The completions for all names but those of items and tables. */
function OwnNames({ file }) {
  const { table, tree } = file;
  const parts = tree.root.all();
  /** @type {[NameKind, string[] | undefined][]} Each with the names that other files define. */
  const kinds = [
    ["rarity", table?.rarity_order],
    ["counter", table?.counters.map(({ name }) => name)],
    ["fact", table?.facts.map(({ name }) => name)],
    ["variable", []],
    ["deck", []],
    ["pool", []],
  ];
  return kinds.map(([kind, others]) => {
    const defined = parts
      .filter((part) => part.parent?.hasNames && part.spec?.keyed_by === kind)
      .map((part) => part.name);
    const used = parts.flatMap(
      (part) => (kind === "rarity" && part.spec?.names === kind && part.text?.split(", ")) || [],
    );
    const names = [...new Set([...(others ?? []), ...defined, ...used])];
    return completions(
      kind,
      names.map((name) => [name, null]),
    );
  });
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
  const { list, tree, view } = file;
  const broken = view.problems.filter((own) => own.severity === "error").map((own) => rowOf(file, own)?.table);
  const links = tree.tables.map((own) => {
    const table = own.tableName;
    const attributes = { href: link({ file: view.file, table }), class: broken.includes(own) ? "bad" : undefined };
    return h(
      "a",
      { key: own.id, ...attributes, "aria-current": own === list ? "page" : undefined },
      table === null ? "drops" : `#${table}`,
    );
  });
  const canRemove = list?.tableName && !file.isLocked && list.isEditable;
  return h(
    "nav",
    { id: "tables", "aria-label": "Tables in this file" },
    (links.length > 1 || list?.tableName) && links,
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
      title: "Give the selected rule pity, if it has a chance or is an item of a pick",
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
    const row = file.tab === "rules" && rowOf(file, problem);
    return row && (!row.table || row.table === file.list);
  };
  /** @param {Problem} problem */
  const placeOf = (problem) => {
    const { line, position } = problem;
    if (problem.file !== view.file)
      return h("a", { href: link({ file: problem.file, line }) }, `${problem.file}:${position}`);
    if (view.text === null) return h("span", null, position);
    return button(`line ${line}`, () => file.reveal(problem), { class: "link" });
  };
  const rows = view.problems
    .filter((own) => !isInView(own))
    .map((own) => h("li", null, placeOf(own), problemText(own)));
  return h("ul", { id: "problems", "aria-label": "Problems", "aria-live": "polite" }, rows);
}
