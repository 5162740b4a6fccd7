// The file that is being edited, and the changes to it. They reach the server one at a time, in order.

import { ask, messageOf, NoAnswer } from "./api.js";
import { Tree } from "./tree.js";
import { Typing } from "./typing.js";

/** @import { Address } from "./address.js" */
/** @import { Change, Edit, FileView, KeyPath, Problem, SubjectRequest } from "./types.d.ts" */
/** @import { Session } from "./session.js" */
/** @import { Part } from "./tree.js" */

/** The name of the text area, among the names of the controls. */
export const TEXT = "text";

export class OpenFile {
  typing = new Typing(this);
  /** @type {string | null} The named table that is shown. */
  name = null;
  /** @type {"sheet" | "rules" | "text"} */
  tab = "rules";
  /** @type {string | null} The gesture that made `view`. Its field already shows a text as new. */
  gesture = null;
  /** @type {string | null} The id of the selected row. */
  selectedId = null;
  /** @type {{id: string, line?: number, column?: number} | null} The control that should take the focus. */
  wish = null;
  /** @type {string | null} Why the file cannot be read now. The page keeps what it last had. */
  goneBecause = null;
  /** @type {Map<string, {name: string | null, rarity: string | null}>} The items that its rules can name. */
  items = new Map();
  /** @type {{position?: string} | null} The problem whose cell the sheet should show. */
  wantedCell = null;
  /** It rises when the page shows a text that it did not make itself. */
  #foreignChanges = 0;

  /**
   * @param {Session} session
   * @param {FileView} view
   */
  constructor(session, view) {
    this.session = session;
    this.view = view;
    this.tree = new Tree(session.keys, view.outline);
    if (this.mapping) this.tab = "sheet";
    if (view.outline === null && view.text !== null) this.tab = "text";
  }

  get isLocked() {
    return this.view.read_only !== null || !this.session.isConnected || this.goneBecause !== null;
  }

  get hasErrors() {
    return this.view.problems.some((problem) => problem.severity === "error");
  }

  /** The file's `sheet`, if it is a mapping file. */
  get mapping() {
    return this.tree.root.child("sheet");
  }

  /** The names of its tables, with those of its sheet. Its own table has none. */
  get tableNames() {
    const linked = this.mapping || !this.view.outline ? this.view.tables.map(({ name }) => name) : [];
    const names = new Set([...this.tree.tables.map((list) => list.tableName), ...linked]);
    // A file without a table counts as an empty one.
    if (
      this.mapping &&
      this.view.tables.some(({ name, items }) => name === null && items.length === 0) &&
      !this.tree.get(["drops"])
    )
      names.delete(null);
    return [...names];
  }

  /** The name of the table that is shown. */
  get tableName() {
    const names = this.tableNames;
    return names.includes(this.name) ? this.name : (names[0] ?? null);
  }

  /** The rules to show. A table of a mapped sheet has none here. */
  get list() {
    const { tableName } = this;
    return this.tree.tables.find((list) => list.tableName === tableName);
  }

  /** The table whose figures to show. */
  get table() {
    const { tableName } = this;
    return this.view.tables.find((table) => table.name === tableName);
  }

  /** @returns {SubjectRequest | null} What a request for figures is about. */
  get subject() {
    const { table, session } = this;
    return table ? { file: this.view.file, name: table.name, facts: Object.fromEntries(session.facts) } : null;
  }

  get selected() {
    const row = this.tree.byId.get(this.selectedId ?? "");
    return row?.table && row.table !== this.list ? undefined : row;
  }

  /** @param {string} item */
  itemName(item) {
    return this.items.get(item)?.name ?? item;
  }

  /** @param {Address} address */
  open({ table, line }) {
    this.name = table ?? null;
    const own = this.view.problems.filter(({ file }) => file === this.view.file || file === this.view.sheet);
    const error = own.find((problem) => problem.severity === "error" && this.#isHere(problem));
    if (this.tab === "sheet" && !line) {
      this.wantedCell = error?.file === this.view.sheet && table === undefined ? error : null;
      this.focus("title");
    } else if (line) this.reveal(own.find((problem) => problem.line === Number(line)) ?? { line: Number(line) });
    else if (error) this.reveal(error);
    else this.focus("title");
  }

  /** @param {Problem} problem */
  #isHere(problem) {
    const table = this.tree.at(problem.place)?.table;
    return !table || table === this.list;
  }

  /**
   * Goes to the control of a problem, or else to its line in the text.
   * @param {Partial<Problem> & {line: number}} problem
   */
  reveal({ file, line, column, position, place }) {
    const part = this.tab === "text" ? undefined : this.tree.at(place ?? null);
    if (file === this.view.sheet) {
      this.tab = "sheet";
      this.wantedCell = { position };
      this.session.redraw();
    } else if (part?.row) {
      this.tab = "rules";
      if (part.table) this.name = part.table.tableName;
      this.selectedId = part.row.id;
      this.focus(part.text === null ? part.row.id : part.id);
    } else if (this.view.text !== null) {
      this.showLine(line, column);
    }
  }

  /**
   * @param {number} line
   * @param {number} column In characters.
   */
  showLine(line, column = 1) {
    this.tab = "text";
    this.wish = { id: TEXT, line, column };
    this.session.redraw();
  }

  /** @param {string} id */
  focus(id) {
    this.wish = { id };
    this.session.redraw();
  }

  /**
   * Keeps a key's field on the page while the file does not have the key.
   * @param {Part} outer
   * @param {string} key
   */
  keep(outer, key) {
    this.tree.keep(outer, key);
    this.show(this.view, this.gesture);
  }

  /**
   * @param {FileView} view
   * @param {string | null} gesture
   */
  show(view, gesture) {
    const old = this.selected;
    const hadFocus = Boolean(document.activeElement?.closest(".selected"));
    this.view = view;
    this.gesture = gesture;
    this.goneBecause = null;
    this.tree = new Tree(this.session.keys, view.outline, this.tree);
    if (view.outline === null && view.text !== null) this.tab = "text";
    if (this.tab === "sheet" && !this.mapping) this.tab = "rules";
    if (old && !this.selected && view.outline) {
      this.selectedId = this.tree.inPlaceOf(old)?.id ?? null;
      if (hadFocus) this.wish = { id: this.selectedId ?? "add-rule" };
    }
    this.session.redraw();
  }

  /** @param {FileView} view One that this page did not make. */
  showOther(view) {
    if (view.version !== this.view.version) this.#foreignChanges += 1;
    this.show(view, view.text === this.view.text ? this.gesture : null);
  }

  /**
   * Gets the file again, if the workspace has changed since it was last seen.
   * @param {number} revision
   */
  refresh(revision = Number.POSITIVE_INFINITY) {
    return this.session.inTurn(async () => {
      if (this.view.revision >= revision) return;
      try {
        const view = await ask("file", { file: this.view.file });
        // What is being typed belongs to the old text. Once it is sent, the two are a conflict.
        if (view.version === this.view.version || !this.typing.isPending) this.showOther(view);
      } catch (error) {
        // A spreadsheet program saves by removing the file, and then renaming another.
        if (!(error instanceof NoAnswer || this.typing.isPending)) this.goneBecause = messageOf(error);
        this.session.redraw();
      }
    });
  }

  /**
   * Changes the draft, after every earlier change.
   * @param {() => Change | null} plan It is called when its turn comes.
   * @returns {Promise<boolean>} Whether there was a change. It fails if that was refused.
   */
  change(plan) {
    const seen = this.#foreignChanges;
    this.typing.send();
    return this.session.inTurn(async () => {
      if (seen !== this.#foreignChanges) throw new Error("The file changed meanwhile, so that edit was not made.");
      this.typing.requireNoRefusal();
      const change = plan();
      if (change === null) return false;
      const view = await ask("change", { file: this.view.file, version: this.view.version, change });
      if (view) this.show(view, null);
      else location.replace("#all");
      return true;
    });
  }

  /** @param {Edit[]} edits They are one step to undo. */
  edit(...edits) {
    return this.change(() => ({ edits }));
  }

  /**
   * Selects the row at `path`, and puts the focus there.
   * @param {KeyPath} path
   */
  visit(path) {
    const part = this.tree.get(path);
    if (!part?.row) return;
    this.selectedId = part.row.id;
    this.focus(part.text === null ? part.row.id : part.id);
  }

  /**
   * A refused text is the last thing typed, so Undo takes back only that.
   * @param {"undo" | "redo" | "discard"} step
   */
  async travel(step) {
    this.typing.send();
    const wasRefused = step !== "redo" && (await this.session.inTurn(async () => this.typing.dropRefused()));
    if (wasRefused && step === "undo") return;
    let before = this.tree;
    await this.change(() => {
      before = this.tree;
      return step;
    });
    // A rule that comes back is the one that was selected when it went.
    const back = [...this.tree.byId.values()].find((part) => part.isRule && !before.byId.has(part.id));
    if (back && step !== "discard" && this.tab === "rules" && back.table === this.list) this.visit(back.path);
  }
}
