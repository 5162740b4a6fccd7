// A sheet's cells. A click names the row of headers, and each column gets a role.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "./api.js";
import { answered } from "./blocks.js";
import { useSession } from "./session.js";
import { button, FormDialog, formLine, select } from "./widgets.js";

/** @import { ComponentChild } from "preact" */
/** @import { Part } from "./tree.js" */
/** @import { Cells, ColumnView, Edit, RowView } from "./types.d.ts" */

/** The roles that most sheets need. The server lists the rest. */
const USUAL_ROLES = [
  "ignore",
  "source",
  "item",
  "weight",
  "chance",
  "chance (%)",
  "chance (per 1000)",
  "chance (per 10000)",
  "chance (1 in X)",
  "amount",
  "min",
  "max",
];
const OTHER = "\0other";
/** @type {Edit} */
const PICK_EVENLY = { op: "set", path: ["sheet", "values", "weight"], key: "", text: "1" };

/**
 * @typedef {object} GridProps
 * @property {string} path The mapping file, or else the sheet.
 * @property {Part} [mapping] The file's `sheet`.
 * @property {((...edits: Edit[]) => Promise<unknown>) | null} edit `null` if nothing can be changed.
 * @property {{position?: string, line?: number} | null} [wanted] The problem whose cell to show.
 */

/** @param {GridProps} props */
export function SheetGrid(props) {
  const session = useSession();
  const { path, wanted } = props;
  const [place, setPlace] = useState({ tab: /** @type {number | null} */ (null), from_row: 0 });
  const cells = useAnswer("cells", session.isConnected ? { file: path, ...place } : null, session.revision);
  const mark = cells.answer?.marks.find(({ position }) => position === wanted?.position);
  const target = useRef(/** @type {HTMLTableCellElement | null} */ (null));
  const shown = useRef(/** @type {GridProps["wanted"]} */ (null));
  useLayoutEffect(() => {
    if (!mark || shown.current === wanted || cells.isBusy) return;
    if (target.current) {
      shown.current = wanted;
      target.current.focus();
    } else {
      setPlace({ tab: mark.tab, from_row: Math.max(0, mark.row - 3) });
    }
  });

  const isBlank = !props.mapping?.child("header_row") && !props.mapping?.child("columns")?.children.length;
  return answered("cells", cells, (read) => {
    const answer = isBlank ? withoutDefaults(read) : read;
    const { columns, header, rows, earlier_row, later_row } = answer;
    const marks = answer.marks.filter(({ tab }) => tab === answer.tab && !isBlank);
    /** @type {(label: string, from_row: number | null) => ComponentChild} */
    const turn = (label, from_row) => from_row !== null && button(label, () => setPlace({ tab: answer.tab, from_row }));
    /** @param {RowView} row */
    const line = (row) => {
      const isHeader = row.number === header?.number;
      const byColumn = new Map(row.cells.map((cell) => [cell.column, cell]));
      const own = marks.filter((found) => found.row === row.number);
      const data = columns.map(({ number }) => {
        const cell = byColumn.get(number);
        const problem = own.find(({ column }) => column === number);
        const isWanted = mark?.tab === answer.tab && mark.row === row.number && mark.column === number;
        const title =
          problem?.message ?? (cell?.usage === "unread" ? "Not accounted for: give its column a role" : cell?.text);
        const attributes = { class: [cell?.usage, problem?.severity].filter(Boolean).join(" "), title };
        return h("td", { ...attributes, ...(isWanted && { ref: target, tabIndex: -1 }) }, cell?.text);
      });
      const choose = () => props.edit?.(...headerEdits(props.mapping, answer, row.number)).catch(session.tell);
      const number = button(row.number, choose, {
        title: "Make this the row of headers",
        "aria-label": `Row ${row.number} has the headers`,
        "aria-pressed": isHeader,
        disabled: !props.edit,
      });
      // Until there are headers, the whole row is the button.
      const onClick = (/** @type {Event} */ { target }) =>
        !header && target instanceof HTMLTableCellElement && choose();
      return h("tr", { key: row.number, onClick }, h("th", { scope: "row" }, number), data);
    };
    const all = header && header.number < (rows[0]?.number ?? 0) ? [header, ...rows] : rows;
    const names = columns.map((column) =>
      h("th", { key: column.number, scope: "col" }, h(Role, { ...props, cells: answer, column })),
    );
    return [
      h(SheetTabs, { ...props, cells: answer, show: (tab) => setPlace({ tab, from_row: 0 }) }),
      h("p", { id: "sheet-state", role: "status" }, stateOf(answer)),
      answer.is_all_sure &&
        h(
          "p",
          { id: "all-sure", class: "sentence" },
          h("span", { class: "warning" }, "No column is a chance or a weight, so every item always drops."),
          button("Pick one evenly", () => props.edit?.(PICK_EVENLY).catch(session.tell), { disabled: !props.edit }),
        ),
      h(
        "div",
        { class: header ? "cells" : "cells without-header" },
        h("table", null, h("thead", null, h("tr", null, h("th", null), names)), h("tbody", null, all.map(line))),
        h("p", { class: "sentence" }, turn("Earlier rows", earlier_row), turn("Later rows", later_row)),
      ),
    ];
  });
}

/**
 * A blank mapping reads every tab, with its first row as the headers. The designer has not said that yet.
 * @param {Cells} cells
 * @returns {Cells}
 */
function withoutDefaults(cells) {
  /** @param {RowView} row */
  const unmarked = (row) => ({
    ...row,
    cells: row.cells.map((cell) => ({ ...cell, usage: /** @type {const} */ ("read") })),
  });
  const tabs = cells.tabs.map((tab) => ({ ...tab, is_read: false }));
  return { ...cells, header: null, tabs, rows: cells.rows.map(unmarked) };
}

/** @param {Cells} cells */
function stateOf({ tabs, tab, header, columns }) {
  const unread = tabs.reduce((sum, own) => sum + own.unread, 0);
  if (!tabs[tab]?.is_read && tabs.some(({ is_read }) => is_read)) return "This tab is not read.";
  if (!header && !columns.some(({ key }) => key))
    return "Click the row that has the headers. Then give each column a role.";
  if (unread === 0)
    return tabs[tab]?.is_read
      ? h("span", { class: "good" }, "Every cell is accounted for.")
      : "Give each column a role.";
  const text = `${unread.toLocaleString("en")} marked ${unread === 1 ? "cell is" : "cells are"} not accounted for. Give each column a role, or ignore it.`;
  return h("span", { class: "warning" }, text);
}

/**
 * The first click in a workbook also chooses its tab, since other tabs may have other columns.
 * @param {Part | undefined} mapping
 * @param {Cells} cells
 * @returns {Edit[]}
 */
function tabEdits(mapping, { tabs, tab }) {
  const name = tabs[tab]?.name;
  const hasChoice = mapping?.child("tab") || mapping?.child("tabs") || mapping?.child("columns")?.children.length;
  return name && tabs.length > 1 && !hasChoice ? [{ op: "set", path: ["sheet"], key: "tab", text: name }] : [];
}

/**
 * @param {Part | undefined} mapping
 * @param {Cells} cells
 * @param {number} row
 * @returns {Edit[]}
 */
function headerEdits(mapping, cells, row) {
  const edits = tabEdits(mapping, cells);
  // A column that was named by its old header keeps its role under the new one.
  const header = cells.rows.find(({ number }) => number === row) ?? cells.header;
  const renamed = cells.columns.flatMap((column) => {
    const [old, key] = [nameOf(cells, cells.header, column), nameOf(cells, header, column)];
    const text = mapping?.child("columns")?.textOf(old);
    return text && old !== key ? [{ old, key, text }] : [];
  });
  const path = ["sheet", "columns"];
  for (const { old } of renamed) edits.push({ op: "remove_key", path, key: old });
  for (const { key, text } of renamed) edits.push({ op: "set", path, key, text });
  return [...edits, { op: "set", path: ["sheet"], key: "header_row", text: String(row) }];
}

/**
 * A header still names its column after the team has moved that, so a letter is the second choice.
 * @param {Cells} cells
 * @param {RowView | null} header
 * @param {ColumnView} column
 */
function nameOf(cells, header, column) {
  /** @param {number} number */
  const textIn = (number) => header?.cells.find((cell) => cell.column === number)?.text.trim() ?? "";
  const text = textIn(column.number);
  const isOnlyOne = cells.columns.filter(({ number }) => textIn(number) === text).length === 1;
  return text !== "" && isOnlyOne && !text.includes("*") ? text : column.letters;
}

/** @param {GridProps & {cells: Cells, column: ColumnView}} props */
function Role({ mapping, edit, cells, column }) {
  const session = useSession();
  const { key, letters } = column;
  const columns = mapping?.child("columns");
  const name = nameOf(cells, cells.header, column);
  // A range or a pattern names other columns too, so this one then gets an entry of its own.
  const isShared =
    key !== null && key !== name && (/[*:]/.test(key) || cells.columns.filter((own) => own.key === key).length > 1);
  const own = key !== null && !isShared ? key : ([name, letters].find((text) => columns?.child(text)) ?? name);
  const role = columns?.textOf(own) ?? columns?.textOf(key ?? own) ?? "";
  /** @param {string} text */
  const set = async (text) => {
    const path = ["sheet", "columns"];
    await edit?.(
      ...tabEdits(mapping, cells),
      text ? { op: "set", path, key: own, text } : { op: "remove_key", path, key: own },
    );
    return undefined;
  };
  const askForRole = () => {
    const input = h("input", {
      id: "role-text",
      name: "role",
      defaultValue: role,
      autocomplete: "off",
      spellcheck: false,
    });
    const help =
      "Such as `d100`, `item2`, `weight of gold`, `source & group`, or `<item>:<weight>;...` for a list in one cell.";
    const form = { name: "role", title: `Column ${letters}`, action: "Set", onSubmit: ({ role = "" }) => set(role) };
    session.showDialog(() => h(FormDialog, form, formLine("Role", "role-text", input, help)));
  };
  const roles = new Set([...USUAL_ROLES, ...cells.roles, "item or table", "kind", "pick_rolls", role].filter(Boolean));
  /** @type {[string, string][]} */
  const options = [
    ["", "no role"],
    ...[...roles].map((text) => /** @type {[string, string]} */ ([text, text])),
    [OTHER, "other…"],
  ];
  const choose = (/** @type {string} */ text) => (text === OTHER ? askForRole() : set(text).catch(session.tell));
  return [letters, select(options, role, choose, { "aria-label": `Role of column ${letters}`, disabled: !edit })];
}

/** @param {GridProps & {cells: Cells, show: (tab: number) => void}} props */
function SheetTabs({ mapping, edit, cells, show }) {
  const session = useSession();
  const { tabs } = cells;
  const current = tabs[cells.tab];
  if (tabs.length < 2 || !current) return null;
  const links = tabs.map(({ name, is_hidden, is_read }, index) =>
    button(`${is_read ? "✓ " : ""}${name}${is_hidden ? " (hidden)" : ""}`, () => show(index), {
      "aria-pressed": index === cells.tab,
    }),
  );
  const names = tabs.flatMap((tab) => (tab.is_read !== (tab === current) && tab.name !== null ? [tab.name] : []));
  const toggle = () => {
    const [key, other, value] = names.length === 1 ? ["tab", "tabs", names[0] ?? ""] : ["tabs", "tab", names];
    const path = ["sheet"];
    edit?.({ op: "remove_key", path, key: other }, { op: "set_value", path, key, value }).catch(session.tell);
  };
  const box = h("input", {
    type: "checkbox",
    checked: current.is_read,
    disabled: !edit || names.length === 0,
    onChange: toggle,
  });
  return h("div", { id: "sheet-tabs", class: "sentence" }, links, mapping && h("label", null, box, " Read this tab"));
}
