// Starts the page: its addresses, its top bar, its keys, and following the disk.

import { focusOverview, followOverview, leaveOverview } from "./all_tables.js";
import { ask, messageOf, NoAnswer } from "./api.js";
import { sentence } from "./blocks.js";
import { element, fill, find, hasChanged, toast } from "./dom.js";
import { openNewTable } from "./new_table.js";
import { connectSave, followReview, openReview } from "./review.js";
import { addAfterSelection, moveSelection, removeSelection } from "./rules.js";
import { addressOf, onView, open, refresh, session, tell } from "./session.js";
import { change, isShowingRules, switchSide, switchSource } from "./table.js";
import { sendTyped, setConnected } from "./typing.js";

/** @import { Status } from "./types.js" */

const POLL_MS = 600;
const MAX_POLL_MS = 2000;

const overviewView = find("main", "overview-view");
const tableView = find("main", "table-view");
const goTo = find("input", "go-to");
/** @type {Status | null} */
let status = null;
/** @type {string[]} */
let files = [];

async function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  const file = address.get("file");
  const wasOpen = session.view?.file;
  sendTyped();
  try {
    await open(file, address.get("table"));
  } catch (error) {
    tell(error);
    const mustStay = session.typed.size > 0 || error instanceof NoAnswer;
    if (wasOpen && mustStay) history.replaceState(null, "", addressOf(wasOpen, session.name));
    else location.replace("#all");
    return;
  }
  if (file === null) {
    followOverview();
    focusOverview();
  } else {
    leaveOverview();
    if (file !== wasOpen || document.activeElement === document.body) find("h1", "title").focus();
  }
}

/** @param {string[]} notices */
function showNotices(notices) {
  const target = find("div", "notices");
  if (hasChanged(target, notices))
    fill(
      target,
      notices.map((notice) => element("p", { className: "notice conflict" }, sentence(messageOf(notice)))),
    );
}

function showUnsaved() {
  const view = session.view;
  const unsaved = new Set(status?.unsaved);
  // The open file is known sooner than the next poll.
  if (view && view.revision > (status?.revision ?? 0)) {
    if (view.is_unsaved) unsaved.add(view.file);
    else unsaved.delete(view.file);
  }
  const { size } = unsaved;
  const list = find("p", "unsaved-files");
  const links = [...unsaved].map((file) => element("a", { href: addressOf(file) }, file));
  if (hasChanged(list, [...unsaved])) fill(list, size > 0 && element("span", { className: "badge" }, "unsaved"), links);
  const label = size === 1 ? "Review and save" : `Review and save ${size} files`;
  Object.assign(find("button", "show-review"), {
    disabled: size === 0,
    textContent: size === 0 ? "Nothing to save" : label,
  });
  document.title = `${size > 0 ? "• " : ""}${view?.file.split("/").at(-1) ?? "All tables"} · loot edit`;
}

async function poll() {
  let latest;
  try {
    latest = await ask("status");
  } catch (error) {
    showNotices([messageOf(error)]);
    setConnected(false);
    return;
  }
  setConnected(true);
  const known = status?.revision;
  if (known !== undefined && latest.revision < known) return;
  status = latest;
  showNotices(latest.notices);
  showUnsaved();
  followReview(latest);
  if (known !== undefined && latest.revision > known && !overviewView.hidden) followOverview();
  // If the open file is gone, routing says so and shows the overview.
  await refresh(latest.revision).catch(async () => {
    if (session.typed.size === 0) await route();
  });
}

async function keepPolling() {
  for (;;) {
    const started = performance.now();
    if (!document.hidden) await poll();
    // Looking at thousands of files takes a while, and should not keep a core busy.
    const pause = Math.min(MAX_POLL_MS, Math.max(POLL_MS, 10 * (performance.now() - started)));
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function newTable() {
  const root = status?.folder_from_root ?? "";
  const openFile = session.view?.file ?? "";
  const prefix = root && `${root}/`;
  openNewTable(root, openFile.startsWith(prefix) ? openFile.slice(prefix.length, openFile.lastIndexOf("/") + 1) : "");
}

/**
 * What a key does, if anything.
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
function shortcut(event) {
  const { target, shiftKey } = event;
  const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
  const key = event.key.toLowerCase();
  if (document.querySelector("dialog[open]")) return isCommand && key === "s" ? () => {} : undefined;
  if (isCommand) {
    // The fields of a question are not part of the file, and keep the browser's own undo.
    const isOtherField = target instanceof HTMLInputElement && target.type === "text" && !target.closest("#source");
    const history = isOtherField ? {} : { z: () => change(shiftKey ? "redo" : "undo"), y: () => change("redo") };
    /** @type {Record<string, (() => unknown) | undefined>} */
    const commands = { s: () => openReview().catch(tell), k: () => goTo.focus(), ...history };
    return commands[key];
  }
  if (!event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const forRules = {
    KeyN: addAfterSelection,
    Delete: removeSelection,
    ArrowUp: () => moveSelection((index) => index - 1),
    ArrowDown: () => moveSelection((index) => index + 1),
  };
  const forTable = { KeyT: switchSource, KeyG: switchSide, ...(isShowingRules() && forRules) };
  // With Option, a Mac gives another letter in `key`.
  return { KeyO: () => location.assign("#all"), ...(session.view && forTable) }[event.code];
}

addEventListener("keydown", (event) => {
  const action = shortcut(event);
  if (!action) return;
  event.preventDefault();
  sendTyped();
  action();
});

goTo.onfocus = async () => {
  files = await ask("files").catch(() => files);
  const list = find("datalist", "files");
  if (hasChanged(list, files))
    fill(
      list,
      files.map((file) => new Option(file)),
    );
};

/** @param {string} file */
function goToFile(file) {
  goTo.value = "";
  location.hash = addressOf(file);
}

goTo.oninput = () => {
  if (files.includes(goTo.value)) goToFile(goTo.value);
};

find("form", "go").onsubmit = async (event) => {
  event.preventDefault();
  const typed = goTo.value.trim().toLowerCase();
  if (typed === "") return;
  files = await ask("files").catch(() => files);
  const file = files.find((own) => own.toLowerCase().includes(typed));
  if (file) goToFile(file);
  else toast(`No file has "${typed}" in its path.`, "bad");
};

for (const close of document.querySelectorAll("[data-close]")) {
  close.addEventListener("click", () => close.closest("dialog")?.close());
}
find("button", "new-table").onclick = newTable;
find("button", "show-keys").onclick = () => find("dialog", "keys-dialog").showModal();
find("button", "show-review").onclick = () => openReview().catch(tell);
connectSave(poll);
addEventListener("hashchange", route);
onView(() => {
  overviewView.hidden = session.view !== null;
  tableView.hidden = session.view === null;
  showUnsaved();
});

const first = await ask("status").catch(() => null);
status = first;
if (location.hash === "" && first?.first_file) history.replaceState(null, "", addressOf(first.first_file));
await route();
showNotices(first?.notices ?? []);
setTimeout(keepPolling, POLL_MS);
