// The dialogs that add a key, or an entry of a map or a list. The format's schema gives their fields.

import { h } from "preact";
import { useState } from "preact/hooks";
import { searchText } from "../overview/overview.js";
import { link } from "./address.js";
import { isSwitch } from "./field.js";
import { BODIES, takesNames, takesSingleValue } from "./tree.js";
import { button, Dialog, FormDialog, formLine, select, sentence, textOf } from "./widgets.js";

/** @import { Edit, KeyPath, KeyView, Typed } from "./types.d.ts" */
/** @import { OpenFile } from "./open_file.js" */
/** @import { Part } from "./tree.js" */

/** Keys that come first in a form or a menu. Others follow by their names. */
const USUAL_ORDER =
  `name item when pity rarity props goals facts items variables decks stock tables hard soft_start step
  base total min max value range formula table chance p50_max p90_max p99_max chance_min chance_max`.split(/\s+/);

/** What one entry of a key is called, unless the key is its plural. */
const NOUNS = new Map([
  ["pity", "pity counter"],
  ["stock", "pool"],
  ["patches", "patch"],
  ["with", "fact"],
  ["update", "variable"],
  ["choose", "choice"],
  ["values", "value"],
  ["global", "global rule"],
  ["data", "value"],
  ["args", "value"],
]);

/** A rule has exactly one of these. */
const RULE_KINDS = new Map([
  ["item", "drops an item"],
  ["table", "runs another table"],
  ["pick", "picks one of its rules by weight"],
  ["all", "runs all of its rules"],
  ["round_table", "gives each of its rules a share of one roll"],
  ["first", "tries its rules until one drops"],
  ["pick_items", "picks one of the listed items, by tag"],
  ["custom", "runs the game's own code"],
  ["nothing", "drops nothing"],
]);

/** @param {KeyView} spec */
export function nounOf(spec) {
  return NOUNS.get(spec.name) ?? (spec.nested === "Rule" && !spec.is_map ? "rule" : spec.name.replace(/s$/, ""));
}

/**
 * The key of the file that defines the names that `spec` takes.
 * @param {OpenFile} file
 * @param {KeyView} spec
 */
export function definitionFor(file, spec) {
  const isNameOfEntry = spec.names !== null && spec.names !== "table";
  return file.tree.possibleKeys("Document").find((own) => isNameOfEntry && own.is_map && own.keyed_by === spec.names);
}

/** @param {KeyView[]} specs */
export function inUsualOrder(specs) {
  /** @param {KeyView} spec */
  const rank = ({ name }) => (name === "note" ? 1000 : USUAL_ORDER.includes(name) ? USUAL_ORDER.indexOf(name) : 999);
  return specs.toSorted((a, b) => rank(a) - rank(b));
}

/** @param {KeyView} spec */
function takesPairs(spec) {
  return spec.is_list && !spec.is_name_list && !spec.nested;
}

/**
 * What the lines of `keyLines` hold.
 * @param {OpenFile} file
 * @param {string | null} owner
 * @param {Record<string, string>} keys
 * @returns {Typed}
 */
function typedKeys(file, owner, keys) {
  /** @type {Record<string, Typed>} */
  const typed = { ...keys };
  for (const { name } of (file.tree.keys[owner ?? ""] ?? []).filter(takesPairs)) {
    const values = keys[name]?.split(",").filter((value) => value.trim() !== "");
    if (values) typed[name] = values.map((value) => [value, "1"]);
  }
  return typed;
}

/** @param {KeyView} spec */
function hasEntries(spec) {
  return takesNames(spec) || (spec.is_list && !spec.is_name_list);
}

/**
 * @param {OpenFile} file
 * @param {Part} part A map with keys of the format.
 */
export function openKeyMenu(file, part) {
  file.session.showDialog(() => h(KeyMenu, { file, part }));
}

/** @param {{file: OpenFile, part: Part}} props */
function KeyMenu({ file, part }) {
  const [typed, setTyped] = useState("");
  /** @param {KeyView} spec */
  const isOffered = (spec) => {
    const isBody =
      part.isRule && RULE_KINDS.has(spec.name) && part.children.some(({ key }) => RULE_KINDS.has(`${key}`));
    return !isBody && (hasEntries(spec) || !part.child(spec.name) || part.child(spec.name)?.text !== null);
  };
  /** @param {KeyView} spec */
  const titleOf = (spec) => (part.parent || !hasEntries(spec) ? spec.name : nounOf(spec));
  const wanted = searchText(typed.trim());
  const all = inUsualOrder(file.tree.possibleKeys(part.owner ?? "", Boolean(part.body)).filter(isOffered));
  /** @type {((spec: KeyView) => boolean)[]} The best matches come first. */
  const tests = [
    (spec) => [titleOf(spec), spec.name].includes(wanted),
    (spec) => titleOf(spec).startsWith(wanted),
    (spec) => searchText(`${spec.name} ${titleOf(spec)} ${spec.description}`).includes(wanted),
  ];
  const found = [...new Set(tests.flatMap((test) => all.filter(test)))];
  /** @param {KeyView} spec */
  const choose = (spec) => {
    file.session.showDialog(null);
    if (hasEntries(spec)) addEntry(file, [...part.path, spec.name], spec);
    else if (takesSingleValue(spec) && !(spec.nested && part.child(spec.name))) addField(file, part, spec);
    else addKey(file, part, spec, spec.name);
  };
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const { target, key } = event;
    if (key === "Enter" && target instanceof HTMLInputElement && found[0]) choose(found[0]);
    else if (key !== "ArrowDown" && key !== "ArrowUp") return;
    event.preventDefault();
    const controls = [...document.querySelectorAll("#key-dialog :is(input, li button)")];
    const next =
      key !== "Enter" && controls[controls.indexOf(/** @type {Element} */ (target)) + (key === "ArrowUp" ? -1 : 1)];
    if (next instanceof HTMLElement) next.focus();
  };
  const choices = found.map((spec) => {
    const content = [h("strong", null, titleOf(spec)), h("small", null, sentence(spec.description))];
    return h(
      "li",
      { key: spec.name },
      button(content, () => choose(spec), { "aria-label": titleOf(spec) }),
    );
  });
  return h(
    Dialog,
    { id: "key-dialog", title: `Add to ${part.label}`, onKeyDown },
    h("input", {
      value: typed,
      onInput: (/** @type {Event} */ event) => setTyped(textOf(event)),
      placeholder: "Find a key by its name or its meaning",
      "aria-label": "Find a key",
      autocomplete: "off",
    }),
    h("ul", { class: "menu" }, choices),
    found.length === 0 && h("p", { class: "aside" }, "No key here matches that."),
    found.length === 0 &&
      /\.[ct]sv$/.test(file.view.file) &&
      h("p", { class: "aside" }, "A sheet cannot hold every key, such as props. Put those in a RON table, and run it."),
    h(
      "footer",
      null,
      button("Cancel", () => file.session.showDialog(null)),
    ),
  );
}

/**
 * Shows the field of a key, and puts the focus there. The file gets the key with its first value.
 * @param {OpenFile} file
 * @param {Part} outer
 * @param {KeyView} spec
 */
async function addField(file, outer, spec) {
  const key = spec.name;
  const text = isSwitch(spec) ? "true" : spec.choices[0]?.[0];
  if (outer !== file.mapping) file.tab = "rules";
  file.selectedId = outer.row?.id ?? outer.id;
  if (!outer.child(key) && text) await file.edit({ op: "set", path: outer.path, key, text }).catch(file.session.tell);
  else if (!outer.child(key)) file.keep(outer, key);
  file.focus(`${outer.id}/${JSON.stringify(key)}`);
}

/**
 * Asks for the parts of a key such as `at_least`.
 * @param {OpenFile} file
 * @param {Part} outer
 * @param {KeyView} spec
 * @param {string} key
 */
export function addKey(file, outer, spec, key) {
  /** @param {Record<string, string>} keys */
  const onSubmit = async (keys) => {
    const value = typedKeys(file, spec.nested, keys);
    file.typing.held.delete(`${outer.id}/${JSON.stringify(key)}`);
    await file.edit({ op: "set_value", path: outer.path, key, value });
    return () => file.visit([...outer.path, key]);
  };
  const form = { name: "add", title: `${key} of ${outer.label}`, action: "Add", onSubmit };
  file.session.showDialog(() => h(FormDialog, form, keyLines(file, spec.nested)));
}

/**
 * Asks for a new entry of a map or a list, which the file may not have yet.
 * @param {OpenFile} file
 * @param {KeyPath} path
 * @param {KeyView} spec
 * @param {string} [name] The name to suggest.
 */
export function addEntry(file, path, spec, name) {
  const index = file.tree.get(path)?.children.length ?? 0;
  const isNamed = takesNames(spec) && !file.tree.get(path)?.isList;
  if (spec.nested === "Rule" && !isNamed) {
    addRule(file, path, index);
    return;
  }
  const isPair = takesPairs(spec);
  const isOuter = spec.has_inner_maps && path.at(-1) === spec.name;
  const isSingle = !spec.nested && !isPair;
  /** @param {Record<string, string>} values */
  const onSubmit = async ({ own_name: key = "", ...keys }) => {
    const { inner_name: inner = "", value = "", weight = "1" } = keys;
    if (isOuter) {
      await file.edit({ op: "set", path: [...path, key], key: inner, text: value });
      return () => file.visit([...path, key, inner]);
    }
    const isConstant = isSingle || (takesSingleValue(spec) && Object.keys(keys).join() === "value");
    /** @type {Typed} */
    const typed = isConstant
      ? value
      : isPair
        ? [value, weight]
        : spec.is_list && isNamed
          ? []
          : typedKeys(file, spec.nested, keys);
    if (spec.nested && takesSingleValue(spec) && Object.keys(keys).length === 0)
      throw new Error("Fill in one more field.");
    if (isNamed && file.tree.get([...path, key])?.isKept === false) throw new Error(`There is \`${key}\` already.`);
    /** @type {Edit} */
    const edit = isNamed
      ? { op: "set_value", path, key, value: typed }
      : { op: "insert", list: path, index, value: typed };
    await file.edit(path.join() === "items" ? (firstItems(file, key, typed) ?? edit) : edit);
    if (path[0] !== "sheet") file.tab = "rules";
    if (path[0] === "tables" && path.length === 1)
      return () => location.assign(link({ file: file.view.file, table: key }));
    return () => file.visit([...path, isNamed ? key : index]);
  };
  const completions = spec.owner !== "Document" && spec.keyed_by ? `${spec.keyed_by}-names` : undefined;
  const lines = () => [
    isNamed &&
      textLine(spec.keyed_by === "item" ? "Id" : "Name", {
        name: "own_name",
        required: isOuter || !spec.has_inner_maps,
        defaultValue: name,
        list: completions,
      }),
    isOuter && textLine("In place of", { name: "inner_name", placeholder: "an empty cell" }),
    (isSingle || isPair) && textLine("Value", { name: "value", required: true }),
    isPair && textLine("Weight", { name: "weight", placeholder: "1" }),
    spec.nested !== "Rule" && keyLines(file, spec.nested),
  ];
  const title = `Add ${/^[aeiou]/.test(nounOf(spec)) ? "an" : "a"} ${nounOf(spec)}`;
  const help = h("p", { class: "aside" }, sentence(spec.description));
  file.session.showDialog(() => h(FormDialog, { name: "add", title, action: "Add", onSubmit }, help, lines()));
}

/**
 * A file's first listed item makes every other item an error, so those that it drops are listed with it.
 * @param {OpenFile} file
 * @param {string} added
 * @param {Typed} keys
 * @returns {Edit | undefined}
 */
function firstItems(file, added, keys) {
  const { root } = file.tree;
  if (root.child("items") || root.child("include")) return undefined;
  const inRules = root.all().flatMap((part) => (part.isRule && part.textOf("item")) || []);
  const inSheet = file.mapping ? file.view.tables.flatMap(({ items }) => items) : [];
  const value = Object.fromEntries([...[...inRules, ...inSheet].map((item) => [item, {}]), [added, keys]]);
  return { op: "set_value", path: [], key: "items", value };
}

/**
 * @param {string} label
 * @param {{name: string, required?: boolean, placeholder?: string, list?: string, defaultValue?: string}} attributes
 * @param {string} [help]
 */
function textLine(label, attributes, help) {
  const id = `add-${attributes.name}`;
  return formLine(label, id, h("input", { ...attributes, id, autocomplete: "off", spellcheck: false }), help);
}

/**
 * A line for each key that takes a single value.
 * @param {OpenFile} file
 * @param {string | null} owner
 */
function keyLines(file, owner) {
  const specs = file.tree
    .possibleKeys(owner ?? "")
    .filter((spec) => (takesSingleValue(spec) && !spec.is_map) || takesPairs(spec));
  return inUsualOrder(specs).map((spec) => {
    const { name, description } = spec;
    const choices = isSwitch(spec) ? ["true", "false"] : spec.choices.map(([value]) => value);
    if (choices.length === 0) {
      const list = spec.names && !spec.is_name_list ? `${spec.names}-names` : undefined;
      const placeholder = takesPairs(spec)
        ? "values, with commas; each starts with the weight 1"
        : spec.is_name_list
          ? "names, with commas"
          : undefined;
      return textLine(name, { name, required: spec.is_required, list, placeholder }, description);
    }
    const options = ["", ...choices].map((value) => h("option", { value }, value));
    return formLine(name, `add-${name}`, h("select", { id: `add-${name}`, name }, options), description);
  });
}

/**
 * @param {OpenFile} file
 * @param {KeyPath} list
 * @param {number} index
 */
export function addRule(file, list, index) {
  file.session.showDialog(() => h(RuleDialog, { file, list, index }));
}

/** @param {{file: OpenFile, list: KeyPath, index: number}} props */
function RuleDialog({ file, list, index }) {
  const [kind, setKind] = useState("item");
  const known = file.tree.get(list);
  const isSheet = Boolean(file.tree.outline?.is_sheet);
  const possible = file.tree.possibleKeys("Rule").map(({ name }) => name);
  const kinds = [...RULE_KINDS].filter(
    ([key]) => possible.includes(key) && !(isSheet && known?.kind && BODIES.has(key)),
  );
  const isInPick = known?.kind === "pick";
  const needsRow = isSheet && BODIES.has(kind);

  /** @param {Record<string, string>} values */
  const onSubmit = async ({ first_item, first_share, tags, rarity, ...keys }) => {
    const share = first_share && { [kind === "pick" ? "weight" : "chance"]: first_share };
    /** @type {Record<string, Typed>} */
    const value = keys;
    if (BODIES.has(kind)) value[kind] = first_item ? [{ item: first_item, ...share }] : [];
    if (kind === "pick_items") value[kind] = { ...(tags && { tags }), ...(rarity && { rarity }) };
    if (kind === "nothing") value[kind] = "true";
    /** @type {Edit[]} */
    const edits = [{ op: "insert", list, index, value }];
    // A sheet's table starts with a row that drops nothing, only because it needs a row.
    const replacesFirst =
      isSheet && known?.children.length === 1 && known.children[0]?.ownText === "nothing=true" && !known.kind;
    if (replacesFirst) edits.push({ op: "remove", path: [...list, index === 0 ? 1 : 0] });
    await file.edit(...edits);
    return () => file.visit([...list, replacesFirst ? 0 : index]);
  };
  /** @type {(key: string, label: string, placeholder: string) => import("preact").ComponentChild} */
  const optional = (name, label, placeholder) => possible.includes(name) && textLine(label, { name, placeholder });
  const named = ["item", "table", "custom"].includes(kind);
  const label = kind === "custom" ? "Name" : kind.replace(/^./, (letter) => letter.toUpperCase());
  return h(
    FormDialog,
    { name: "add", title: "Add a rule", action: "Add", onSubmit },
    formLine("It", "add-kind", select(kinds, kind, setKind, { id: "add-kind" })),
    named && textLine(label, { name: kind, required: true, list: `${kind}-names` }),
    kind === "pick_items" && [
      textLine("Tags", { name: "tags", placeholder: "any, or such as weapon, iron" }),
      textLine("Rarity", { name: "rarity", placeholder: "any", list: "rarity-names" }),
    ],
    needsRow && [
      textLine(
        "First item",
        { name: "first_item", required: true, list: "item-names" },
        "In a sheet, a group needs a row.",
      ),
      textLine(kind === "pick" ? "Its weight" : "Its chance", { name: "first_share", required: kind !== "pick" }),
    ],
    isInPick ? optional("weight", "Weight", "1") : optional("chance", "Chance", "always, or such as 5% or 1/50"),
    kind === "item" && optional("amount", "Amount", "1, or such as 2-5"),
    optional("when", "When", "always, or such as level >= 10"),
  );
}
