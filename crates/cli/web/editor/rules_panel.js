// The Rules tab: the rules of one table, and then all else that the file has.

import { h } from "preact";
import { useMemo } from "preact/hooks";
import { inUsualOrder, nounOf } from "./adding.js";
import { link } from "./address.js";
import { useAnswer } from "./api.js";
import { ColumnNames, RuleList, selectable } from "./rules.js";
import { addButton, insideOf, keyControls, messagesOf, removeButton, singleValue, useRowControls } from "./values.js";
import { tabPanel, useFocusWish, useKeptScroll, usePages } from "./widgets.js";

/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

/** @param {{file: OpenFile}} props */
export function RulesPanel({ file }) {
  const { list, tree, view, hasErrors } = file;
  const isShown = file.tab === "rules";
  const rules = useMemo(() => list?.all().filter((part) => part.isRule) ?? [], [list]);
  // The shares are by place, so they are of no use once a rule has moved.
  const layout = useMemo(() => rules.map((rule) => rule.id + rule.place).join(), [rules]);
  const shares = useAnswer("shares", hasErrors ? null : file.subject, view.revision, layout);

  const specs = inUsualOrder(tree.keys.Document ?? []).map(({ name }) => name);
  // A list of items may be long, so it comes last.
  const order = [...specs.filter((name) => name !== "items"), "items"];
  const sections = order.flatMap((name) => tree.root.child(name) ?? []);
  const elsewhere = file.table?.counters.filter(({ name }) => !tree.get(["pity", name])) ?? [];
  /** @param {string} text */
  const aside = (text) => h("p", { class: "aside" }, text);
  return h(
    "div",
    {
      ...tabPanel("rules"),
      ...useKeptScroll(isShown ? `${view.file}#${list?.tableName}` : null),
      hidden: !isShown,
      class: hasErrors ? "outdated" : undefined,
      "aria-busy": shares.isBusy,
    },
    list && [h(ColumnNames, { file }), h(RuleList, { key: list.id, file, list, shares: shares.answer })],
    list?.children.length === 0 && aside("There are no rules yet. Start with Add rule."),
    !list &&
      tree.outline &&
      aside(file.mapping ? "The rules of this table are in the sheet." : "This file has no table of its own."),
    rules.some((rule) => rule.textOf("pity")) &&
      aside("The shares include pity, so they differ from the weights and chances."),
    Object.values(shares.answer ?? {}).some((own) => own.next_kill) &&
      aside("* It stops dropping later, so this is for the next time. The other figures are for the long run."),
    elsewhere.map(({ name, file }) =>
      h(
        "p",
        null,
        "The counter ",
        h("strong", null, name),
        file && [" is set in ", h("a", { href: link({ file }) }, file)],
        ".",
      ),
    ),
    sections
      .filter((part) => part.text === null && !part.table && part.key !== "tables")
      .map((part) => h(Section, { key: part.id, file, part })),
    tree.outline && h(FileKeys, { file }),
  );
}

/** @param {{file: OpenFile, part: Part}} props A map or a list at the top of the file. */
function Section({ file, part }) {
  const noun = part.spec ? nounOf(part.spec) : part.name;
  const title = `${noun.replace(/^./, (letter) => letter.toUpperCase())}${/ch$/.test(noun) ? "es" : "s"}`;
  const [entries, more] = usePages(part.children, part.children.findIndex(({ id }) => id === file.selectedId) + 1);
  if (part.owner) return [h("h3", null, `The ${part.name}`), h("ul", null, h(Entry, { file, part }))];
  const rows = entries.map((entry) => h(Entry, { key: entry.id, file, part: entry }));
  return [
    h("h3", { title: part.spec?.description.replaceAll("`", "") }, title, addButton(file, part)),
    part.isRuleList
      ? h(RuleList, { file, list: part })
      : h("ul", { "aria-label": title }, rows, more && h("li", null, more)),
  ];
}

/** @param {{file: OpenFile, part: Part}} props A definition, a goal or a patch. */
function Entry({ file, part }) {
  /** @type {import("preact").RefObject<HTMLElement | null>} */
  const ref = useFocusWish(part.text === null ? part.id : "");
  const name = h("strong", { ref, tabIndex: -1 }, typeof part.key === "string" ? part.key : `${part.key + 1}.`);
  const lists = part.all().filter((own) => own.isRuleList && own.row === part);
  const row = useRowControls(file, part, [], () =>
    h(
      "li",
      selectable(file, part, "setting"),
      name,
      part.text === null ? insideOf(file, part) : h("span", { class: "key" }, singleValue(file, part)),
      removeButton(file, part),
      messagesOf(file, part),
    ),
  );
  return [row, lists.map((list) => h("li", { key: list.id, class: "inner-rules" }, h(RuleList, { file, list })))];
}

/** @param {{file: OpenFile}} props The file's keys that have a single value, such as its name. */
function FileKeys({ file }) {
  const { root } = file.tree;
  /** @type {import("preact").RefObject<HTMLElement | null>} */
  const ref = useFocusWish(root.id);
  const keys = keyControls(
    file,
    root.children.filter((part) => part.text !== null),
  );
  const row = [h("div", { class: "keys" }, keys, addButton(file, root)), messagesOf(file, root)];
  return [
    h("h3", { ref, tabIndex: -1 }, "The file"),
    h("ul", null, h("li", selectable(file, root, "setting whole"), row)),
  ];
}
