// The overview of the folder. `loot report` has the same one.

import { showOverview } from "../overview/overview.js";
import { ask, Follower } from "./api.js";
import { find } from "./dom.js";
import { addressOf, tell } from "./session.js";

/** @import { Overview } from "../overview/overview.js" */

const container = find("div", "overview");
/** @type {ReturnType<typeof showOverview> | null} */
let view = null;
let search = new AbortController();

const finalRows = new Follower("overview", container, show, tell);
const quickRows = new Follower(
  "overview",
  container,
  (overview) => {
    show(overview);
    if (overview.tables.some((row) => !row.is_final)) finalRows.ask({ is_final: true });
  },
  tell,
);

/** @param {Overview} overview */
function show(overview) {
  find("p", "no-tables").hidden = overview.tables.length > 0;
  container.hidden = overview.tables.length === 0;
  if (view) {
    view.update(overview);
    return;
  }
  view = showOverview(container, overview, { link, findSources });
  if (document.activeElement === document.body) focusOverview();
}

/** @param {string} table */
function link(table) {
  const [, file, name] = /^(.*\.loot\.\w+)#(.*)$/is.exec(table) ?? [];
  return addressOf(file ?? table, name);
}

/** @param {string} item */
function findSources(item) {
  search.abort();
  search = new AbortController();
  return ask("sources", { item }, search.signal);
}

export function focusOverview() {
  container.querySelector("input")?.focus();
}

export function followOverview() {
  finalRows.cancel();
  quickRows.ask({ is_final: false });
}

export function leaveOverview() {
  finalRows.cancel();
  quickRows.cancel();
}
