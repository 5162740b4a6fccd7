// The dialog that starts a table.

import { h } from "preact";
import { useState } from "preact/hooks";
import { link } from "./address.js";
import { ask } from "./api.js";
import { useSession } from "./session.js";
import { FormDialog, formLine, select, textOf } from "./widgets.js";

/** @type {[string, string][]} */
const FORMATS = ["ron", "json", "toml", "csv"].map((ending) => [ending, ending.toUpperCase()]);

export function NewTable() {
  const { status, file } = useSession();
  const root = status?.folder_from_root ? `${status.folder_from_root}/` : "";
  const open = file?.view.file ?? "";
  const [name, setName] = useState(open.startsWith(root) ? open.slice(root.length, open.lastIndexOf("/") + 1) : "");
  const [format, setFormat] = useState("ron");
  const hasName = /[^/\\]$/.test(name.trim());
  const path = `${root}${name.trim()}${/\.loot\.\w+$/.test(name.trim()) ? "" : `.loot.${format}`}`;
  const onSubmit = async () => {
    if (!hasName) throw new Error("Give the table a name.");
    const created = await ask("create", { path });
    return () => location.assign(link({ file: created }));
  };
  const input = h("input", {
    id: "new-name",
    value: name,
    placeholder: "wolf, or forest/wolf",
    autocomplete: "off",
    spellcheck: false,
    onInput: (/** @type {Event} */ event) => setName(textOf(event)),
  });
  return h(
    FormDialog,
    { name: "new", title: "New table", action: "Create", onSubmit },
    formLine("Name", "new-name", input),
    formLine("Format", "new-format", select(FORMATS, format, setFormat, { id: "new-format" })),
    h("p", { id: "new-path", class: "aside" }, hasName && `Its first save makes ${path}.`),
  );
}
