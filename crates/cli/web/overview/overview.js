// The overview of many tables, for `loot report` and `loot edit`. It only filters and sorts: every
// figure and its text come from `analysis::overview`.

/** @import { Overview, OverviewItem, OverviewRow, OverviewSource } from "../editor/types.d.ts" */

/**
 * @typedef {object} OverviewOptions
 * @property {(table: string) => string} link The address that opens a table.
 * @property {(file: string, line: number) => string} [linkToLine] The address that shows a line of a file.
 * @property {(item: string) => OverviewSource[] | Promise<OverviewSource[]>} findSources
 * @property {(item: string) => boolean} [hasMoreSources] Whether `findSources` may have left some out.
 */

/** @typedef {{ path: string, count: number, children: Map<string, OverviewFolder> }} OverviewFolder */

/**
 * @typedef {object} OverviewColumn
 * @property {string} title
 * @property {(row: OverviewRow) => string | number | undefined} key Rows without one go last.
 * @property {boolean} [startsHigh]
 * @property {boolean} [isFigure]
 */

/** The rows that are drawn at first, and that each "Show more" adds. */
const OVERVIEW_PAGE = 50;
const MAX_ITEM_CHOICES = 12;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** @type {OverviewColumn[]} */
const OVERVIEW_COLUMNS = [
  { title: "Table", key: (row) => row.name },
  { title: "Value a kill", key: (row) => row.value?.value, startsHigh: true, isFigure: true },
  { title: "Rarest item", key: (row) => row.rarest?.name ?? row.rarest?.id },
  { title: "Its chance", key: (row) => row.rarest?.chance.value, isFigure: true },
  {
    title: "Goals",
    key: ({ goals }) => goals.missed * 1e8 + goals.undecided * 1e4 + goals.met || undefined,
    startsHigh: true,
  },
  { title: "Problems", key: (row) => row.errors * 1e4 + row.warnings || undefined, startsHigh: true },
];

/**
 * Fills `container` with a folder tree, a sortable list of tables, and a search.
 * `update` shows new data, and keeps the search, the order, the folder and the focus. `find` fills in the search.
 *
 * @param {HTMLElement} container
 * @param {Overview} overview
 * @param {OverviewOptions} options
 * @returns {{ update: (overview: Overview) => void, find: (text: string) => void }}
 */
export function showOverview(container, overview, options) {
  const view = new OverviewView(container, overview, options);
  view.update(overview);
  return view;
}

class OverviewView {
  /** @type {string | null} */
  folder = null;
  /** @type {Set<string>} */
  openFolders = new Set();
  /** @type {OverviewColumn | null} */
  sortedBy = null;
  isDescending = false;
  rowCount = OVERVIEW_PAGE;
  sourceCount = OVERVIEW_PAGE;
  /** @type {string | null} */
  chosenItem = null;
  /** Numbers the searches, so that a late answer is dropped. */
  lastSearch = 0;
  /** The start that all paths share, which is not shown. */
  commonFolder = "";

  search = overviewNode("input", "");
  summary = overviewNode("output", "overview-dim");
  tree = overviewNode("nav", "overview-tree");
  found = overviewNode("div", "overview-found");
  list = overviewNode("div", "overview-list");

  /**
   * @param {HTMLElement} container
   * @param {Overview} overview
   * @param {OverviewOptions} options
   */
  constructor(container, overview, options) {
    this.container = container;
    this.overview = overview;
    this.options = options;
    Object.assign(this.search, { id: "search", type: "search", autocomplete: "off" });
    this.search.addEventListener("input", () => this.find(this.search.value));
    this.tree.ariaLabel = "Folders";
    const label = overviewNode("label", "", "Find an item or a table", this.search);
    const results = overviewNode("div", "overview-results", this.found, this.list);
    container.classList.add("overview");
    container.replaceChildren(
      overviewNode("div", "overview-bar", label, this.summary),
      overviewNode("div", "overview-body", this.tree, results),
    );
  }

  /** @param {Overview} overview */
  update(overview) {
    this.overview = overview;
    if (!overview.tables.some((row) => this.isInFolder(row))) this.folder = null;
    this.draw();
  }

  /** @param {string} text */
  find(text) {
    if (this.search.value !== text) this.search.value = text;
    this.chosenItem = null;
    this.rowCount = this.sourceCount = OVERVIEW_PAGE;
    this.draw();
  }

  draw() {
    const wanted = searchText(this.search.value.trim());
    const rows = this.overview.tables.filter(
      (row) => this.isInFolder(row) && (wanted === "" || searchText(`${row.name}\n${row.table}`).includes(wanted)),
    );
    const items = wanted === "" ? [] : bestMatches(this.overview.items, wanted, (item) => [item.id, item.name ?? ""]);
    const counts = items.length > 0 ? [overviewCount(items.length, "item")] : [];
    if (rows.length > 0 || items.length === 0) counts.push(overviewCount(rows.length, "table"));
    const missed = rows.filter((row) => row.goals.missed > 0).length;
    const broken = [...new Set(rows.flatMap((row) => (row.errors > 0 && row.problem?.file) || []))];
    if (missed > 0) counts.push(`${missed} with a missed goal`);
    if (broken.length > 0)
      counts.push(`errors in ${broken.length === 1 ? broken[0] : overviewCount(broken.length, "file")}`);
    this.summary.textContent = (wanted === "" ? "" : "Found ") + counts.join(", ");
    this.replace(this.tree, this.folderTree());
    this.replace(this.list, this.tableList(rows, wanted !== "" && items.length > 0));
    void this.drawSources(items);
  }

  /**
   * Replaces the children of `parent`. The focus goes to the new control with the same key.
   * @param {HTMLElement} parent
   * @param {Node[]} children
   */
  replace(parent, children) {
    const focused = document.activeElement;
    const key = focused instanceof HTMLElement && parent.contains(focused) && focused.dataset.key;
    parent.replaceChildren(...children);
    if (!key) return;
    const controls = [...parent.querySelectorAll("button"), ...parent.querySelectorAll("a")];
    // The last "Show more" has no successor.
    (controls.find((control) => control.dataset.key === key) ?? controls.at(-1))?.focus({ preventScroll: true });
  }

  /**
   * @param {string} key
   * @param {() => void} change
   * @param {...(Node | string)} children
   */
  button(key, change, ...children) {
    const button = overviewNode("button", "", ...children);
    button.type = "button";
    button.dataset.key = key;
    button.addEventListener("click", () => {
      change();
      this.draw();
    });
    return button;
  }

  /** @param {OverviewRow} row */
  isInFolder(row) {
    return this.folder === null || `${row.folder}/`.startsWith(`${this.folder}/`);
  }

  folderTree() {
    const root = groupByFolder(this.overview.tables);
    this.commonFolder = root.path === "" ? "" : `${root.path}/`;
    this.tree.hidden = root.children.size === 0;
    const all = overviewNode("div", "", this.folderButton("All tables", null, root.count));
    return [all, this.folderList(root)];
  }

  /**
   * @param {string} name
   * @param {string | null} path
   * @param {number} count
   */
  folderButton(name, path, count) {
    const choose = () => {
      this.folder = path;
      this.rowCount = OVERVIEW_PAGE;
      if (path !== null) this.openFolders.add(path);
    };
    const label = overviewNode("span", "", name);
    const button = this.button(`folder ${path}`, choose, label, overviewNode("span", "overview-dim", `${count}`));
    button.className = "overview-folder";
    button.ariaCurrent = `${this.folder === path}`;
    return button;
  }

  /**
   * @param {OverviewFolder} parent
   * @returns {HTMLElement}
   */
  folderList(parent) {
    const list = overviewNode("ul", "");
    for (const [name, folder] of [...parent.children].sort(([a], [b]) => byName(a, b))) {
      const line = overviewNode("div", "", this.folderButton(name, folder.path, folder.count));
      const isOpen = this.openFolders.has(folder.path);
      if (folder.children.size > 0) {
        const change = () => (isOpen ? this.openFolders.delete(folder.path) : this.openFolders.add(folder.path));
        const toggle = this.button(`toggle ${folder.path}`, change, isOpen ? "▾" : "▸");
        Object.assign(toggle, { className: "overview-toggle", ariaExpanded: `${isOpen}` });
        toggle.ariaLabel = `Folders in ${name}`;
        line.prepend(toggle);
      }
      list.append(overviewNode("li", "", line, isOpen ? this.folderList(folder) : ""));
    }
    return list;
  }

  /**
   * @param {OverviewRow[]} rows
   * @param {boolean} isBelowItems
   */
  tableList(rows, isBelowItems) {
    if (rows.length === 0) {
      return isBelowItems ? [] : [overviewNode("p", "overview-dim", "There is no such item or table here.")];
    }
    if (this.sortedBy) sortRows(rows, this.sortedBy, this.isDescending);
    const shown = rows.slice(0, this.rowCount);
    const headers = OVERVIEW_COLUMNS.map((column) => this.header(column));
    const more = () => {
      this.rowCount += Math.max(OVERVIEW_PAGE, this.rowCount);
    };
    const parts = [
      overviewGrid(
        headers,
        shown.flatMap((row) => [
          [this.tableCell(row.table, row.name, row.table), ...figureCells(row)],
          ...problemRow(row, this.options),
        ]),
      ),
      ...this.moreButton(shown.length, rows.length, more),
    ];
    if (isBelowItems) parts.unshift(overviewNode("h3", "", "Tables with this name"));
    if (shown.some((row) => row.value?.exact === false || row.rarest?.chance.exact === false)) {
      parts.push(overviewNode("p", "overview-dim", '~, "under" and "over" mark an estimate.'));
    }
    return parts;
  }

  /**
   * @param {number} shown
   * @param {number} total
   * @param {() => void} more
   * @returns {HTMLElement[]}
   */
  moreButton(shown, total, more) {
    if (shown === total) return [];
    const count = overviewNode("span", "overview-dim", `${shown} of ${total}`);
    return [overviewNode("p", "overview-more", this.button("more", more, "Show more"), count)];
  }

  /** @param {OverviewColumn} column */
  header(column) {
    const isSorted = this.sortedBy === column;
    const sort = () => {
      this.isDescending = isSorted ? !this.isDescending : column.startsHigh === true;
      this.sortedBy = column;
    };
    const arrow = overviewNode("span", "overview-arrow", isSorted ? (this.isDescending ? "↓" : "↑") : "↕");
    arrow.ariaHidden = "true";
    const header = overviewHeader(this.button(`sort ${column.title}`, sort, column.title, arrow), column.isFigure);
    if (isSorted) header.ariaSort = this.isDescending ? "descending" : "ascending";
    return header;
  }

  /**
   * @param {string} table
   * @param {string} name
   * @param {string} key
   */
  tableCell(table, name, key) {
    const link = overviewNode("a", "", name);
    link.href = this.options.link(table);
    link.dataset.key = key;
    const path = table.startsWith(this.commonFolder) ? table.slice(this.commonFolder.length) : table;
    // A long path breaks between its folders.
    const parts = path.split(/(?<=\/)|(?=#)/).flatMap((part) => [part, overviewNode("wbr", "")]);
    return overviewNode("td", "overview-name", link, overviewNode("small", "", ...parts));
  }

  /** @param {OverviewItem[]} items */
  async drawSources(items) {
    const search = ++this.lastSearch;
    const item = items.find(({ id }) => id === this.chosenItem) ?? items[0];
    if (!item) {
      this.found.replaceChildren();
      return;
    }
    /** @type {Node[]} */
    let results;
    try {
      results = this.sourceList(await this.options.findSources(item.id));
    } catch (error) {
      results = [overviewNode("p", "overview-bad", `The search failed: ${error}`)];
    }
    if (search !== this.lastSearch) return;
    if (this.options.hasMoreSources?.(item.id)) {
      const note = 'This page has room for only some of its sources. "loot where" lists them all.';
      results.push(overviewNode("p", "overview-dim", note));
    }
    const heading = overviewNode("h3", "", "Where ", itemLabel(item), " drops");
    this.replace(this.found, [...this.itemChoices(items, item), heading, ...results]);
  }

  /**
   * @param {OverviewItem[]} items
   * @param {OverviewItem} chosen
   */
  itemChoices(items, chosen) {
    if (items.length === 1) return [];
    const choices = overviewNode("div", "overview-choices");
    for (const item of items.slice(0, MAX_ITEM_CHOICES)) {
      const choose = () => {
        this.chosenItem = item.id;
        this.sourceCount = OVERVIEW_PAGE;
      };
      const button = this.button(`item ${item.id}`, choose, itemLabel(item));
      button.ariaPressed = `${item === chosen}`;
      choices.append(button);
    }
    const rest = items.length - MAX_ITEM_CHOICES;
    if (rest > 0) choices.append(overviewNode("span", "overview-dim", `and ${rest} more: keep typing`));
    return [choices];
  }

  /** @param {OverviewSource[]} sources The sources in all folders. */
  sourceList(sources) {
    if (sources.length === 0) return [overviewNode("p", "overview-dim", "No table here drops it.")];
    const names = new Map(this.overview.tables.map((row) => [row.table, row.name]));
    const itemNames = new Map(this.overview.items.map((item) => [item.id, item.name]));
    const shown = sources.slice(0, this.sourceCount);
    const rows = shown.map((source) => {
      const how = source.via.map((bag) => `in ${itemNames.get(bag) ?? bag}`);
      if (source.prop) how.push(`as one of the ${source.prop}`);
      if (source.when) how.push(`when: ${source.when}`);
      const odds = source.when && source.odds === "never" ? "not with these facts" : source.odds;
      return [
        this.tableCell(source.table, names.get(source.table) ?? source.table, `${source.table} ${how}`),
        overviewNode("td", "overview-figure", source.chance, overviewNode("small", "", odds)),
        overviewNode("td", "overview-figure", source.mean),
        overviewNode("td", "overview-text", how.join(", ")),
      ];
    });
    const headers = [
      overviewHeader("Table"),
      overviewHeader("Chance", true),
      overviewHeader("Mean amount", true),
      overviewHeader("How"),
    ];
    const more = () => {
      this.sourceCount += Math.max(OVERVIEW_PAGE, this.sourceCount);
    };
    return [overviewGrid(headers, rows), ...this.moreButton(shown.length, sources.length, more)];
  }
}

/**
 * Strings become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function overviewNode(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * @param {Node | string} title
 * @param {boolean} [isFigure]
 */
function overviewHeader(title, isFigure) {
  const header = overviewNode("th", isFigure ? "overview-figure" : "", title);
  header.scope = "col";
  return header;
}

/**
 * @param {HTMLElement[]} headers
 * @param {HTMLElement[][]} rows
 * @returns {HTMLElement}
 */
function overviewGrid(headers, rows) {
  const head = overviewNode("thead", "", overviewNode("tr", "", ...headers));
  const body = overviewNode("tbody", "", ...rows.map((cells) => overviewNode("tr", "", ...cells)));
  return overviewNode("div", "overview-grid", overviewNode("table", "", head, body));
}

/**
 * @param {number} count
 * @param {string} noun
 */
function overviewCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {OverviewItem} item */
function itemLabel(item) {
  const label = overviewNode("span", "overview-item", item.name ?? item.id);
  label.title = item.id;
  if (item.rarity) label.dataset.rarity = item.rarity.toLowerCase();
  return label;
}

/**
 * The cells of a row, after its name.
 * @param {OverviewRow} row
 */
function figureCells(row) {
  const { value, rarest, goals } = row;
  const [valueCell, item, chance, goalCell, problems] = ["figure", "text", "figure", "status", "status"].map((kind) =>
    overviewNode("td", `overview-${kind}`),
  );
  if (value) valueCell.append(value.text, row.unit === "kill" ? "" : overviewNode("small", "", `per ${row.unit}`));
  if (rarest) {
    item.append(itemLabel(rarest), overviewNode("small", "", rarest.rarity ?? ""));
    chance.append(rarest.chance.text, overviewNode("small", "", rarest.odds));
  } else if (row.errors === 0) {
    item.append(overviewNode("span", "overview-dim", row.unit === null ? "no table in this file" : "drops nothing"));
  }
  if (goals.missed > 0) goalCell.append(overviewNode("div", "overview-bad", `${goals.missed} missed`));
  if (goals.undecided > 0) {
    const state = row.is_final ? "undecided" : "being checked";
    goalCell.append(overviewNode("div", "overview-warning", `${goals.undecided} ${state}`));
  }
  if (goals.met > 0) goalCell.append(overviewNode("div", "overview-good", `${goals.met} met`));
  if (row.errors > 0) {
    const isOwn = `${row.table}#`.startsWith(`${row.problem?.file}#`);
    const text = isOwn ? overviewCount(row.errors, "error") : "needs a broken file";
    problems.append(overviewNode("div", isOwn ? "overview-bad" : "overview-warning", text));
  }
  if (row.warnings > 0)
    problems.append(overviewNode("div", "overview-warning", overviewCount(row.warnings, "warning")));
  return [valueCell, item, chance, goalCell, problems];
}

/**
 * The first problem of a table, in a row of its own below the table's.
 * @param {OverviewRow} row
 * @param {OverviewOptions} options
 */
function problemRow({ table, problem }, { linkToLine }) {
  if (!problem) return [];
  const { file, tab, line, message } = problem;
  const place = overviewNode(
    linkToLine ? "a" : "span",
    "overview-line",
    `${file}, ${tab ? `${tab}, row` : "line"} ${line}`,
  );
  if (linkToLine) place.setAttribute("href", linkToLine(file, line));
  place.dataset.key = `problem ${table}`;
  const cell = overviewNode("td", "overview-problem", overviewNode("small", "", place, `: ${message}`));
  cell.colSpan = OVERVIEW_COLUMNS.length;
  return [[cell]];
}

/** Letters that Unicode does not split into a base and an accent. */
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i" };

/**
 * A text as a search compares it: in lower case, and without accents.
 * @param {string} text
 */
export function searchText(text) {
  const bare = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[ßæœøłđðþı]/g, (letter) => PLAIN_LETTERS[/** @type {keyof typeof PLAIN_LETTERS} */ (letter)]);
}

/**
 * The entries that have `text` in one of their names. An exact match is first, then those that start with it.
 * @template T
 * @param {T[]} entries
 * @param {string} text
 * @param {(entry: T) => string[]} namesOf
 */
export function bestMatches(entries, text, namesOf) {
  const wanted = searchText(text.trim());
  /** @type {[T[], T[], T[]]} */
  const [exact, starting, others] = [[], [], []];
  for (const entry of entries) {
    const names = namesOf(entry).map(searchText);
    if (names.includes(wanted)) exact.push(entry);
    else if (names.some((name) => name.startsWith(wanted))) starting.push(entry);
    else if (names.some((name) => name.includes(wanted))) others.push(entry);
  }
  return [...exact, ...starting, ...others];
}

/**
 * @param {OverviewRow[]} rows
 * @param {OverviewColumn} column
 * @param {boolean} isDescending
 */
function sortRows(rows, column, isDescending) {
  rows.sort((first, second) => {
    const [a, b] = [column.key(first), column.key(second)];
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    const order = typeof a === "number" && typeof b === "number" ? a - b : byName(`${a}`, `${b}`);
    return isDescending ? -order : order;
  });
}

/**
 * Returns the deepest folder that holds all of `rows`.
 * @param {OverviewRow[]} rows
 */
function groupByFolder(rows) {
  /** @type {OverviewFolder} */
  let root = { path: "", count: rows.length, children: new Map() };
  for (const row of rows) {
    const names = row.folder === "" ? [] : row.folder.split("/");
    let parent = root;
    for (const [depth, name] of names.entries()) {
      const path = names.slice(0, depth + 1).join("/");
      const folder = parent.children.get(name) ?? { path, count: 0, children: new Map() };
      parent.children.set(name, folder);
      folder.count += 1;
      parent = folder;
    }
  }
  for (;;) {
    const [first] = root.children.values();
    if (first?.count !== root.count) return root;
    root = first;
  }
}
