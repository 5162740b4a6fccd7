// The controls for the keys of any map, and for the maps and lists inside it.

import { h } from "preact";
import { useMemo } from "preact/hooks";
import { addEntry, addKey, definitionFor, nounOf, openKeyMenu } from "./adding.js";
import { problemText, refusalText } from "./blocks.js";
import { Field } from "./field.js";
import { button } from "./widgets.js";

/** @import { ComponentChildren } from "preact" */
/** @import { Problem } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

/**
 * @param {OpenFile} file
 * @param {Part[]} parts
 * @returns {ComponentChildren}
 */
export function keyControls(file, parts) {
  return parts.map((part) => {
    const isNamed = part.parent?.hasNames;
    const title = isNamed ? undefined : part.spec?.description.replaceAll("`", "");
    const name =
      typeof part.key === "string" && h("span", { class: isNamed ? "own-name" : undefined, title }, part.name);
    if (part.text === null) {
      return h("div", { key: part.id, class: "key nest" }, name, insideOf(file, part), removeButton(file, part));
    }
    const isInPair = typeof part.key === "number";
    return h(
      "span",
      { key: part.id, class: "key" },
      name,
      singleValue(file, part),
      !isInPair && removeButton(file, part),
    );
  });
}

/**
 * The controls inside a map or a list, and a button that adds one.
 * @param {OpenFile} file
 * @param {Part} part
 */
export function insideOf(file, part) {
  const parts = part.children.filter((child) => !child.isRuleList);
  const isPair = part.isList && typeof part.key === "number";
  return h("div", { class: "keys" }, keyControls(file, parts), !isPair && addButton(file, part));
}

/**
 * The field of a single value. If the key also takes a map, a button leads to that form.
 * @param {OpenFile} file
 * @param {Part} part
 */
export function singleValue(file, part) {
  const outer = part.parent ?? part;
  return [h(Field, { file, outer, name: part.key }), mapButton(file, outer, part.key)];
}

/**
 * @param {OpenFile} file
 * @param {Part} outer
 * @param {string | number} key
 */
function mapButton(file, outer, key) {
  const spec = outer.child(key)?.spec;
  if (!spec?.nested || spec.is_list || file.isLocked || file.tree.outline?.is_sheet) return null;
  const names = (file.tree.keys[spec.nested] ?? []).map(({ name }) => name).filter((name) => name !== "note");
  const label = `Write ${key} of ${outer.label} in parts`;
  const open = () => addKey(file, outer, spec, String(key));
  return button("…", open, { class: "tool", title: `Write it with ${names.join(", ")}`, "aria-label": label });
}

/**
 * @param {OpenFile} file
 * @param {Part} part A map or a list.
 */
export function addButton(file, part) {
  const { spec } = part;
  if (file.isLocked || !part.isEditable) return null;
  if (part.owner) {
    const label = `Add a key to ${part.label}`;
    return button("+ key", () => openKeyMenu(file, part), { class: "tool", name: "add-key", "aria-label": label });
  }
  if (!spec) return null;
  const label = part.row ? `Add to ${part.label}` : undefined;
  return button(`+ ${nounOf(spec)}`, () => addEntry(file, part.path, spec), { class: "tool", "aria-label": label });
}

/**
 * @param {OpenFile} file
 * @param {Part} part
 */
export function removeButton(file, part) {
  if (
    file.isLocked ||
    !part.isEditable ||
    !part.parent?.isEditable ||
    (part.spec?.is_required && !part.parent?.hasNames)
  )
    return null;
  const label = `Remove ${part.label}`;
  return button("×", () => remove(file, part), { class: "tool", title: "Remove", "aria-label": label });
}

/**
 * @param {OpenFile} file
 * @param {Part} old
 */
export async function remove(file, old) {
  for (const inner of old.all()) file.typing.held.delete(inner.id);
  const plan = () => {
    const part = file.tree.byId.get(old.id);
    if (!part?.parent) return null;
    file.tree.forget(part);
    const { key, path } = part;
    if (typeof key === "number") return { edit: /** @type {const} */ ({ op: "remove", path }) };
    return { edit: /** @type {const} */ ({ op: "remove_key", path: part.parent.path, key }) };
  };
  await file.change(plan).catch(file.session.tell);
  if (old.row && old.row !== old) file.focus(old.row.id);
}

/**
 * @param {OpenFile} file
 * @param {string} id That of a part, or of a key that its map does not have yet.
 */
function rowOfControl(file, id) {
  const { byId } = file.tree;
  return (byId.get(id) ?? byId.get(id.slice(0, id.lastIndexOf('/"'))))?.row;
}

/**
 * Draws a row's controls again only if they may differ, since an edit leaves hundreds of rows alone.
 * @template T
 * @param {OpenFile} file
 * @param {Part} row
 * @param {unknown[]} others What else they depend on.
 * @param {() => T} draw
 */
export function useRowControls(file, row, others, draw) {
  const isInUse =
    [file.selectedId, file.wish?.id, ...file.typing.held.keys()].some((id) => id && rowOfControl(file, id) === row) ||
    file.view.problems.some((problem) => rowOf(file, problem) === row);
  const parts = [row, ...row.children.flatMap((part) => (part.isRuleList ? part : part.all()))];
  const content = parts.map((part) => `${part.key} ${part.text ?? part.children.length} ${part.isEditable}`).join();
  return useMemo(draw, [isInUse && {}, content, row.place, row.line, file.isLocked, file.items, ...others]);
}

/**
 * The problems of a row, and why the file refused what was typed there.
 * @param {OpenFile} file
 * @param {Part} row
 */
export function messagesOf(file, row) {
  const refusals = [...file.typing.held].flatMap(([id, { refusal }]) => {
    return refusal !== null && rowOfControl(file, id) === row ? [refusalText(refusal)] : [];
  });
  const problems = file.view.problems.filter((problem) => rowOf(file, problem) === row);
  return [
    h("div", { class: "messages", role: "alert" }, refusals),
    h(
      "div",
      { class: "messages" },
      problems.map((problem) => [problemText(problem), defineButton(file, problem)]),
    ),
  ];
}

/**
 * @param {OpenFile} file
 * @param {Problem} problem
 */
export function rowOf(file, problem) {
  return problem.file === file.view.file ? file.tree.at(problem.place)?.row : undefined;
}

/**
 * Offers to define a name that a rule uses and the file lacks.
 * @param {OpenFile} file
 * @param {Problem} problem
 */
function defineButton(file, problem) {
  if (problem.severity !== "error" || file.isLocked) return null;
  /** @type {(section: import("./types.d.ts").KeyView, name: string) => ComponentChildren} */
  const offer = (section, name) =>
    button(`Add the ${nounOf(section)} ${name}`, () => addEntry(file, [section.name], section, name), {
      class: "link",
    });
  // In a formula, a new name can be either.
  const inFormula = /^the fact `(.+)` is not declared/.exec(problem.message)?.[1];
  if (inFormula) {
    const sections = file.tree.possibleKeys("Document").filter(({ name }) => ["facts", "variables"].includes(name));
    return sections.map((section) => [" ", offer(section, inFormula)]);
  }
  const { spec, text } = file.tree.at(problem.place) ?? {};
  const section = spec && definitionFor(file, spec);
  if (!section || !text) return null;
  const isNew = (/** @type {string} */ name) =>
    problem.message.includes(`\`${name}\``) && !file.tree.get([section.name, name]);
  const name = text.split(/\s*,\s*/).find(isNew);
  return name && offer(section, name);
}
