// What the game calls. `web.rs` declares these functions.

import { buttons, canvas, cover, STORAGE_PREFIX } from "./elements.js";

export { showDiagnostics, showReport, takeEdit } from "./table.js";

const SAVE_KEY = `${STORAGE_PREFIX}save`;

/**
 * A value from the address. The host never sees one that comes after `#`.
 * @param {string} name
 */
export function option(name) {
  return (
    new URLSearchParams(location.hash.slice(1)).get(name) || new URLSearchParams(location.search).get(name) || null
  );
}

/** @param {string} seed */
export function showRun(seed) {
  const address = new URL(location.href);
  address.searchParams.set("seed", seed);
  history.replaceState(null, "", address);
  if (cover.hidden) return;
  cover.hidden = true;
  buttons.disabled = false;
  if (document.activeElement === document.body) canvas.focus();
}

/** @param {string} text */
export function writeSave(text) {
  localStorage.setItem(SAVE_KEY, text);
}

export function readSave() {
  return localStorage.getItem(SAVE_KEY);
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
  link.click();
  // Some browsers read the address only after the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
