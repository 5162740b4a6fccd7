// Gives a rule the pity counter that makes it sure by some kill.

import { h } from "preact";
import { FormDialog, formLine } from "./widgets.js";

/** @import { Edit } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

/**
 * The rule that draws for `rule`, and so has its counter: its `pick`, or itself if it has a chance.
 * @param {OpenFile} file
 * @param {Part} rule
 */
export function drawerOf(file, rule) {
  const kind = rule.parent?.kind;
  const hasCounters = file.tree.possibleKeys("Document").some(({ name }) => name === "pity");
  if (!hasCounters || kind === "round_table") return undefined;
  if (kind === "pick") return rule.textOf("item") ? rule.parent?.parent : undefined;
  const counter = rule.textOf("pity");
  const isElsewhere = counter !== undefined && !file.tree.get(["pity", counter]);
  const hasOwnDraws = rule.child("pick") || rule.child("pick_items");
  return rule.textOf("chance") && !isElsewhere && !hasOwnDraws ? rule : undefined;
}

/**
 * How many draws there are in every kill, or `null` if that varies.
 * @param {Part} rule
 * @param {Part} drawer
 */
function drawsPerKill(rule, drawer) {
  const VARYING = ["when", "limit", "exclusive", "each_player", "unique", "unique_items", "skip_owned", "stock"];
  let draws = 1;
  for (let own = /** @type {Part | null | undefined} */ (rule); own?.isRule; own = own.parent?.parent) {
    const list = own.parent?.kind;
    const isChosen = list !== null && list !== "all" && (own !== rule || rule === drawer);
    if (
      isChosen ||
      VARYING.some((key) => own?.child(key)) ||
      (own.child("chance") && (own !== rule || rule !== drawer))
    )
      return null;
    if (own !== rule && own.child("rolls")) draws *= Number(own.textOf("rolls"));
  }
  return Number.isInteger(draws) && draws > 0 ? draws : null;
}

/**
 * @param {OpenFile} file
 * @param {Part} rule
 * @param {Part} drawer
 * @param {string} hard
 * @returns {Edit[]}
 */
function edits(file, rule, drawer, hard) {
  const item = rule.textOf("item");
  const tiers = drawer.textOf("pity")?.split(/\s*,\s*/) ?? [];
  const own = tiers.find((name) => rule === drawer || file.tree.get(["pity", name])?.textOf("items") === item);
  if (own) return [{ op: "set", path: ["pity", own], key: "hard", text: hard }];

  // Counters of one name are shared by all tables, so this one is named after its file.
  const start = `${file.view.file.replace(/\.loot\.\w+$/, "")}_${rule.name}`.replace(/[^\p{L}\p{N}]+/gu, "_");
  let key = start;
  for (let number = 2; file.tree.get(["pity", key]); number += 1) key = `${start}_${number}`;
  return [
    { op: "set_value", path: ["pity"], key, value: rule !== drawer && item ? { items: item, hard } : { hard } },
    // The highest tier is the one that no other can delay.
    { op: "set", path: drawer.path, key: "pity", text: [key, ...tiers].join(", ") },
  ];
}

/**
 * @param {OpenFile} file
 * @param {Part} rule
 * @param {Part} drawer
 */
export function openSureBy(file, rule, drawer) {
  const draws = drawsPerKill(rule, drawer);
  const unit = file.table?.unit ?? "kill";
  /** @param {Record<string, string>} values */
  const onSubmit = async ({ count = "" }) => {
    if (!/^[1-9]\d*$/.test(count)) throw new Error("Write a whole number from 1 up, such as 50.");
    await file.edit(...edits(file, rule, drawer, String(BigInt(count) * BigInt(draws ?? 1))));
    return () => file.focus(rule.id);
  };
  const help =
    draws === null
      ? `This rule is not drawn equally often in every ${unit}, so the counter counts its draws.`
      : `A pity counter counts the misses${draws > 1 ? `, at ${draws} draws a ${unit}` : ""}. It starts again after each hit.`;
  const input = h("input", {
    id: "sure-count",
    name: "count",
    inputMode: "numeric",
    required: true,
    autocomplete: "off",
  });
  const form = { name: "sure", title: `Guarantee ${file.itemName(rule.name)}`, action: "Add pity", onSubmit };
  file.session.showDialog(() =>
    h(FormDialog, form, formLine(`Sure by ${draws ? unit : "draw"}`, "sure-count", input, help)),
  );
}
