// A sheet that has no mapping file yet, and the dialog that lists the sheets.

import { h } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { bestMatches } from "../overview/overview.js";
import { link } from "./address.js";
import { ask, useAnswer } from "./api.js";
import { answered } from "./blocks.js";
import { SheetGrid } from "./mapping.js";
import { useSession } from "./session.js";
import { button, Dialog, textOf, usePages } from "./widgets.js";

/** @import { Edit } from "./types.d.ts" */

/** @param {{sheet: string}} props Looking changes nothing. The first choice starts a mapping file. */
export function SheetPage({ sheet }) {
  const session = useSession();
  const { answer: mappings } = useAnswer("mappings", { sheet }, null);
  useLayoutEffect(() => {
    if (mappings?.[0]) location.replace(link({ file: mappings[0], line: session.address?.line }));
  }, [mappings]);

  /** @param {Edit[]} edits */
  const start = async (...edits) => {
    const folder = session.status?.folder_from_root;
    const isOutside = folder && !sheet.startsWith(`${folder}/`);
    const stem = (isOutside ? `${folder}/${sheet.split("/").at(-1)}` : sheet)
      .replace(/\.\w+$/, "")
      .replace(/[#<>:"|?*]/g, "_");
    const taken = (await ask("directory", {})).files.map((file) => file.toLowerCase());
    let path = `${stem}.loot.ron`;
    for (let number = 2; taken.includes(path.toLowerCase()); number += 1) path = `${stem}_${number}.loot.ron`;
    const file = await ask("create", { path, sheet });
    try {
      await ask("change", { file, version: (await ask("file", { file })).version, change: { edits } });
    } finally {
      location.replace(link({ file }));
    }
  };
  return h(
    "main",
    { id: "sheet-view" },
    h(
      "div",
      { class: "heading" },
      h("h1", { id: "title" }, sheet),
      h("span", { class: "spacer" }),
      button("Start a mapping file", () => start().catch(session.tell)),
    ),
    h("p", { class: "aside" }, "Your choices go in a new mapping file. The sheet itself never changes."),
    mappings?.length === 0 && h(SheetGrid, { path: sheet, edit: start }),
  );
}

export function SheetDialog() {
  const session = useSession();
  const [typed, setTyped] = useState("");
  const directory = useAnswer("directory", {}, null);
  const sheets = directory.answer?.sheets ?? [];
  // Few text files are sheets, so they come last.
  const sorted = sheets.toSorted((a, b) => Number(/\.txt$/i.test(a)) - Number(/\.txt$/i.test(b)));
  const [found, more] = usePages(bestMatches(sorted, typed, (sheet) => [sheet]));
  const close = () => session.showDialog(null);
  const links = found.map((file) => h("li", { key: file }, h("a", { href: link({ file }), onClick: close }, file)));
  const none =
    "There is no such workbook or CSV file under the asset root. One that is named like boss.loot.csv is a table already.";
  return h(
    Dialog,
    { id: "sheet-dialog", title: "Map a sheet" },
    h("input", {
      value: typed,
      onInput: (/** @type {Event} */ event) => setTyped(textOf(event)),
      "aria-label": "Find a sheet",
      placeholder: "Find a sheet",
    }),
    answered("sheets", directory, () =>
      links.length > 0 ? [h("ul", null, links), more] : h("p", { class: "aside" }, none),
    ),
    h("footer", null, button("Cancel", close)),
  );
}
