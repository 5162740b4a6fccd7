// The dialog that starts a table.

import { ask, messageOf } from "./api.js";
import { sentence } from "./blocks.js";
import { fill, find } from "./dom.js";
import { addressOf } from "./session.js";

const dialog = find("dialog", "new-dialog");
const form = find("form", "new-form");
const name = find("input", "new-name");
const error = find("p", "new-error");

/**
 * @param {string} root The editor's folder, from the asset root.
 * @param {string} suggested A folder inside that, with a `/` at its end, or nothing.
 */
export function openNewTable(root, suggested) {
  const path = () => {
    const typed = name.value.trim();
    const ending = /\.loot\.\w+$/.test(typed) ? "" : `.loot.${find("select", "new-format").value}`;
    return `${root && `${root}/`}${typed}${ending}`;
  };
  const hasName = () => /[^/\\]$/.test(name.value.trim());
  form.oninput = () => {
    name.setCustomValidity(hasName() ? "" : "Give the table a name.");
    fill(find("p", "new-path"), hasName() && `Its first save makes ${path()}.`);
    fill(error);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      location.hash = addressOf(await ask("create", { path: path() }));
      dialog.close();
    } catch (refusal) {
      fill(error, sentence(messageOf(refusal)));
    }
  };
  name.value = suggested;
  form.dispatchEvent(new Event("input"));
  dialog.showModal();
  name.setSelectionRange(suggested.length, suggested.length);
}
