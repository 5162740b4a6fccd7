// A file's outline, joined with the keys of the format. A part keeps its id when it moves.

/** @import { KeyPath, KeyView, Outline, OutlineNode, PathSegment } from "./types.d.ts" */

/** @typedef {Record<string, KeyView[]>} FormatKeys The keys of each owner, such as `Rule`. */

/** The keys of a rule that hold its entries. Its other lists of rules run after it. */
export const BODIES = new Map([
  ["pick", "Pick one"],
  ["all", "All of"],
  ["round_table", "One roll among"],
  ["first", "First to drop"],
  ["rules", "Rules"],
]);

/** @param {KeyView} key */
export function takesSingleValue(key) {
  return key.is_list ? key.is_name_list : key.takes_text || key.takes_number || key.takes_formula || key.is_switch;
}

/**
 * Whether the designer chooses the keys inside it. That includes a key that takes anything, such as `data`.
 * @param {KeyView} key
 */
export function takesNames(key) {
  return key.is_map || !(takesSingleValue(key) || key.is_list || key.nested);
}

/** A value of the file: a text, a map or a list. */
export class Part {
  /** @type {Part[]} */
  children = [];
  id = "";
  /** @type {KeyPath} */
  path = [];
  line = 1;
  place = "";
  hasNames = false;
  /** @type {string | null} The schema's name for what has its keys. */
  owner = null;
  /** Whether the file does not have it, and only its empty field is shown. */
  isKept = false;

  /**
   * @param {FormatKeys} keys
   * @param {Part | null} parent
   * @param {OutlineNode} node
   */
  constructor(keys, parent, node) {
    const { key } = node;
    this.parent = parent;
    this.key = key;
    this.text = node.text;
    this.isEditable = node.is_editable;
    this.path = parent ? [...parent.path, key] : [];
    this.line = node.line ?? parent?.line ?? 1;
    this.place = node.place ?? (typeof key === "number" ? `${parent?.place}[${key}]` : `${parent?.place}.${key}`);
    this.place = this.place.replace(/^\./, "");
    const isKey = typeof key === "string" && !parent?.hasNames;
    /** @type {KeyView | undefined} What the format says of it. */
    this.spec = isKey ? keys[parent?.owner ?? ""]?.find((own) => own.name === key) : parent?.spec;
    const { spec } = this;
    const isWhole = this.text === null && spec !== undefined;
    const hasEntries = typeof node.children[0]?.key === "number";
    this.hasNames = isWhole && !hasEntries && takesNames(spec) && (isKey || !spec.is_map || spec.has_inner_maps);
    /** @type {boolean} */
    this.isList = hasEntries || (isWhole && spec.is_list && !this.hasNames && typeof key === "string");
    this.owner = parent ? (isWhole && !this.hasNames && !this.isList && spec.nested) || null : "Document";
    this.children = node.children.map((child) => new Part(keys, this, child));
    const single = node.children.map((child) => (child.key === "weight" ? "" : `${child.key}=${child.text ?? ""}`));
    /** Its own keys, to know it again after an edit. A move may change its weight. */
    this.ownText = single.filter(Boolean).join("\n");
    /** @type {string} */
    this.wholeText = `(${this.ownText}${this.children.map((child) => (child.text === null ? child.wholeText : ""))})`;
  }

  /** @param {PathSegment} key */
  child(key) {
    return this.children.find((child) => child.key === key);
  }

  /** @param {string} key */
  textOf(key) {
    return this.child(key)?.text || undefined;
  }

  get isRule() {
    return this.owner === "Rule" && typeof this.key === "number";
  }

  get isRuleList() {
    return this.isList && this.spec?.nested === "Rule";
  }

  /** For a rule: the list that its body has. */
  get body() {
    return this.children.find((child) => BODIES.has(String(child.key)));
  }

  /** For a list: what kind it is, such as `pick`. A named table has none. */
  get kind() {
    return this.parent?.isRule ? String(this.key) : null;
  }

  /** @returns {Part | undefined} The table that it is in. */
  get table() {
    const depth = { drops: 1, tables: 2 }[String(this.path[0])];
    return this.path.length === depth ? this : this.parent?.table;
  }

  /** For a table: its name, unless it is the file's own. */
  get tableName() {
    return this.path[0] === "tables" ? String(this.key) : null;
  }

  /** @returns {Part | undefined} What has the line that shows it: a rule, a definition, a goal, or the file. */
  get row() {
    if (this.path.length === 1 && this.owner) return this;
    if (this.isRule || (this.path.length === 2 && !this.table && !this.parent?.owner)) return this;
    if (this.path.length === 1) return this.text === null ? undefined : (this.parent ?? undefined);
    return this.parent?.row;
  }

  /** @returns {string} What a person would call it. */
  get name() {
    if (!this.parent) return "the file";
    if (typeof this.key === "string") return this.key || '""';
    if (this.row !== this) return String(this.key + 1);
    const named = ["item", "table", "id", "custom"].map((key) => this.textOf(key)).find(Boolean);
    if (!this.isRule) return `${this.parent.name.replace(/e?s$/, "")} ${this.key + 1}`;
    return named ?? String((this.body ?? this.child("pick_items"))?.key ?? "nothing");
  }

  /** @returns {string} Such as `min of amount of gold`. */
  get label() {
    if (this.row !== this && this.parent) return `${this.name} of ${this.parent.label}`;
    return this.text === null ? this.name : `${this.name} of ${this.parent?.name}`;
  }

  /**
   * It, and all inside it.
   * @param {Part[]} found
   * @returns {Part[]}
   */
  all(found = []) {
    found.push(this);
    for (const child of this.children) child.all(found);
    return found;
  }
}

/** @type {(key: string, text: string | null) => OutlineNode} */
const emptyNode = (key, text) => ({ key, text, place: null, line: null, is_editable: true, children: [] });

export class Tree {
  /** @type {Map<string, Part>} */
  byId = new Map();
  /** @type {Map<string, Part>} */
  #byPlace = new Map();
  /** @type {Map<string, Map<string, number>>} For the id of a map, the keys that stay, each with its index. */
  #kept;
  /** @type {Part[]} The entries of all lists, in the last text that parsed. */
  #entries;

  /**
   * @param {FormatKeys} keys
   * @param {Outline | null} outline
   * @param {Tree} [old] The tree before a change.
   */
  constructor(keys, outline, old) {
    this.keys = keys;
    this.outline = outline;
    this.root = new Part(keys, null, outline?.root ?? emptyNode("", null));
    this.#kept = old ? old.#kept : new Map();
    const before = old ? old.#entries : [];
    this.#entries = outline ? this.root.all().filter((part) => part.parent?.isList) : before;
    if (outline) passOnIds(before, this.#entries);
    this.#register(this.root);
  }

  /** @param {Part} part */
  #register(part) {
    part.id ||= part.parent ? `${part.parent.id}/${JSON.stringify(part.key)}` : "file";
    this.byId.set(part.id, part);
    this.#byPlace.set(part.place, part);
    for (const [key, index] of (part.text === null && this.#kept.get(part.id)) || []) {
      if (part.child(key)) continue;
      const hasParts = this.#kept.has(`${part.id}/${JSON.stringify(key)}`);
      const child = new Part(this.keys, part, emptyNode(key, hasParts ? null : ""));
      child.isKept = true;
      part.children.splice(index, 0, child);
    }
    for (const child of part.children) this.#register(child);
  }

  /** The file's own table, and then its named tables. */
  get tables() {
    const own = this.root.child("drops");
    return [...(own ? [own] : []), ...(this.root.child("tables")?.children ?? [])];
  }

  /** @param {KeyPath} path */
  get(path) {
    return path.reduce((/** @type {Part | undefined} */ part, key) => part?.child(key), this.root);
  }

  /**
   * The innermost part that holds a place, such as `drops[2].chance`.
   * @param {string | null} place
   * @returns {Part | undefined}
   */
  at(place) {
    if (!place) return undefined;
    return this.#byPlace.get(place) ?? this.at(place.replace(/[.[]?[^.[]*$/, ""));
  }

  /**
   * What stands where a removed row stood.
   * @param {Part} old
   */
  inPlaceOf(old) {
    const list = this.byId.get(old.parent?.id ?? "");
    const index = old.parent?.children.indexOf(old) ?? 0;
    return (list?.children[index] ?? list?.children.at(-1) ?? list)?.row;
  }

  /**
   * The keys that a map could have in this file.
   * @param {string} owner
   * @param {boolean} [isGroup]
   */
  possibleKeys(owner, isGroup) {
    const possible = this.outline?.possible_keys[isGroup ? "Group" : owner];
    return (this.keys[owner] ?? []).filter(({ name }) => possible?.includes(name) ?? name !== "$schema");
  }

  /**
   * Gives the next tree this key, and the maps around it, whether the file has them or not.
   * @param {Part} outer
   * @param {string} key
   */
  keep(outer, key) {
    const index = outer.children.findIndex((child) => child.key === key);
    const keys = this.#kept.get(outer.id) ?? new Map();
    this.#kept.set(outer.id, keys.set(key, index < 0 ? outer.children.length : index));
    if (outer.parent && typeof outer.key === "string") this.keep(outer.parent, outer.key);
  }

  /** @param {Part} part One that should go once the file does not have it. */
  forget(part) {
    for (const inner of part.all()) this.#kept.delete(inner.id);
    const { parent } = part;
    const keys = this.#kept.get(parent?.id ?? "");
    if (parent && keys?.delete(String(part.key)) && keys.size === 0) this.forget(parent);
  }
}

/**
 * Gives each entry the id of the old one that it is. The surest signs come first.
 * @param {Part[]} before
 * @param {Part[]} after
 */
function passOnIds(before, after) {
  /** @type {((part: Part) => string)[]} */
  const signs = [
    (part) => part.place + part.wholeText,
    (part) => part.wholeText,
    (part) => part.ownText,
    (part) => part.place,
  ];
  const unmatched = new Set(before);
  for (const sign of signs) {
    /** @param {Part} part */
    const signOf = (part) => `${part.owner} ${sign(part)}`;
    const candidates = Map.groupBy(unmatched, signOf);
    for (const part of after) {
      const old = part.id || part.text !== null ? undefined : candidates.get(signOf(part))?.shift();
      if (old) {
        part.id = old.id;
        unmatched.delete(old);
      }
    }
  }
  for (const part of after) if (part.text === null) part.id ||= crypto.randomUUID();
}
