// Where a rule can go, by a key or by dragging, and where a new one goes.

import { addRule } from "./adding.js";

/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

/** @typedef {{list: Part, to: number}} Target The index is the one that the rule has afterwards. */

/** @typedef {"up" | "down" | "in" | "out"} Direction */

/**
 * @param {OpenFile} file
 * @param {Part | undefined} rule
 * @param {Part | null | undefined} list
 * @param {number} to
 * @returns {Target | undefined}
 */
function allowed(file, rule, list, to) {
  if (!rule?.isRule || file.isLocked || !rule.parent?.isEditable || !list?.isEditable) return undefined;
  const isSameList = list === rule.parent;
  const isInItself = rule.path.every((key, depth) => list.path[depth] === key);
  const isGroupInGroup = file.tree.outline?.is_sheet && rule.body && list.kind;
  const isThere = to >= 0 && to <= list.children.length - Number(isSameList) && !(isSameList && to === rule.key);
  return isThere && !isInItself && !isGroupInGroup ? { list, to } : undefined;
}

/**
 * @param {OpenFile} file
 * @param {Direction} direction
 */
export function targetOfSelected(file, direction) {
  const rule = file.selected;
  const list = rule?.parent;
  const index = Number(rule?.key);
  if (direction === "out") {
    const group = list?.parent;
    return group?.isRule ? allowed(file, rule, group.parent, Number(group.key) + 1) : undefined;
  }
  if (direction !== "in") return allowed(file, rule, list, index + (direction === "up" ? -1 : 1));
  // The nearest group above, or else the nearest below.
  const above = list?.children.slice(0, index).findLast((other) => other.body)?.body;
  const below = list?.children.slice(index + 1).find((other) => other.body)?.body;
  return above ? allowed(file, rule, above, above.children.length) : allowed(file, rule, below, 0);
}

/**
 * @param {OpenFile} file
 * @param {Part | undefined} rule The one that is dragged.
 * @param {Part} over The rule below the pointer, or a table for its end.
 * @param {number} height How far down in that row the pointer is, from 0 to 1.
 * @returns {{target: Target, side: "above" | "below" | "inside"} | undefined}
 */
export function targetOfDrag(file, rule, over, height) {
  if (!rule || rule === over) return undefined;
  const inside = over.isList ? over : height > 0.3 && over.body;
  const isBelow = over.parent === rule.parent && !over.body ? over.key > rule.key : height >= 0.5;
  const list = inside || over.parent;
  const gap = inside ? inside.children.length : Number(over.key) + Number(isBelow);
  const target = allowed(file, rule, list, gap - Number(list === rule.parent && Number(rule.key) < gap));
  return target && { target, side: over.isList ? "above" : inside ? "inside" : isBelow ? "below" : "above" };
}

/**
 * Moves the selected rule. It stays selected, since it keeps its id.
 * @param {OpenFile} file
 * @param {() => Target | undefined} find It is called after earlier changes.
 */
export async function moveSelected(file, find) {
  const plan = () => {
    const [rule, target] = [file.selected, find()];
    return rule && target
      ? { edit: /** @type {const} */ ({ op: "move", path: rule.path, list: target.list.path, to: target.to }) }
      : null;
  };
  const active = document.activeElement;
  const control = active?.closest(".selected") && (active.getAttribute("data-control") ?? file.selectedId);
  const hasMoved = await file.change(plan).catch(file.session.tell);
  // That control may be gone, as a weight is outside a pick.
  if (hasMoved && control) file.focus(file.tree.byId.has(control) ? control : (file.selectedId ?? control));
}

/**
 * After the selected rule, else at the end of the outermost list that can take a rule.
 * @param {OpenFile} file
 */
export function insertionPoint(file) {
  const { selected, tree } = file;
  if (file.isLocked || !tree.outline) return undefined;
  if (selected?.isRule && selected.parent?.isEditable)
    return { path: selected.parent.path, index: Number(selected.key) + 1 };
  const top = file.list ?? tree.root.child("global");
  if (!top && file.mapping) return undefined;
  if (!top) return { path: ["drops"], index: 0 };
  const list = top.all().find((part) => part.isRuleList && part.isEditable);
  return list && { path: list.path, index: list.children.length };
}

/** @param {OpenFile} file */
export function addAfterSelected(file) {
  const point = insertionPoint(file);
  if (point) addRule(file, point.path, point.index);
}
