// The search in the top bar, which goes to a table or an item by its name.

import { h } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { bestMatches } from "../overview/overview.js";
import { link } from "./address.js";
import { ask } from "./api.js";
import { useSession } from "./session.js";
import { textOf } from "./widgets.js";

/** @import { Directory } from "./types.d.ts" */

/** @typedef {{title: string, detail: string, href: string, names: string[]}} Result */

const MAX_RESULTS = 12;

/**
 * @param {Directory | undefined} directory
 * @returns {Result[]}
 */
function resultsOf(directory) {
  const { files = [], sheets = [], plans = [], tables = [], items = [] } = directory ?? {};
  const withTables = new Set(tables.map(({ file }) => file));
  const others = [...files, ...sheets]
    .filter((file) => !withTables.has(file))
    .map((file) => ({ file, name: null, title: file }));
  return [
    ...[...tables, ...plans.map(({ file, name }) => ({ file, name: null, title: name })), ...others].map(
      ({ file, name, title }) => {
        const path = name === null ? file : `${file}#${name}`;
        const stem = name ?? file.replace(/^.*\/|\.loot\.\w+$/g, "");
        return { title, detail: path, href: link({ file, table: name }), names: [title, stem, path] };
      },
    ),
    ...items.map(({ item, name }) => ({
      title: name ?? item,
      detail: `where ${item} drops`,
      href: link({ find: item }),
      names: [item, name ?? item],
    })),
  ];
}

export function Finder() {
  const session = useSession();
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const [directory, setDirectory] = useState(/** @type {Directory | undefined} */ (undefined));
  const loading = useRef(Promise.resolve(directory));
  const all = useMemo(() => resultsOf(directory), [directory]);
  /** @type {(results: Result[], text: string) => Result[]} */
  const matches = (results, text) => bestMatches(results, text, ({ names }) => names).slice(0, MAX_RESULTS);
  const found = typed.trim() === "" ? [] : matches(all, typed);

  const onFocus = () => {
    loading.current = ask("directory", {}).catch(() => directory);
    loading.current.then(setDirectory);
  };
  /** @param {Result} result */
  const go = (result) => {
    setTyped("");
    if (location.hash === result.href) session.route();
    else location.assign(result.href);
  };
  /** @param {KeyboardEvent} event */
  const onKeyDown = async (event) => {
    const text = textOf(event);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      setActive(Math.max(0, Math.min(found.length - 1, active + step)));
    }
    if (event.key === "Escape") setTyped("");
    if (event.key !== "Enter" || text.trim() === "") return;
    // Fast typing may end before the names have come.
    const result = matches(resultsOf(await loading.current), text)[active];
    if (result) go(result);
    else session.say(`No table or item has "${text.trim()}" in its name.`, "bad");
  };
  /** @param {Event} event */
  const onInput = (event) => {
    setTyped(textOf(event));
    setActive(0);
  };
  const options = found.map((result, index) =>
    h(
      "li",
      {
        id: `found-${index}`,
        role: "option",
        "aria-selected": index === active,
        onPointerDown: (/** @type {Event} */ event) => event.preventDefault(),
        onClick: () => go(result),
      },
      result.title,
      result.detail !== result.title && h("small", null, result.detail),
    ),
  );
  return h(
    "div",
    { id: "go" },
    h("input", {
      id: "go-to",
      role: "combobox",
      value: typed,
      placeholder: "Go to a table or an item (Ctrl+K)",
      autocomplete: "off",
      spellcheck: false,
      "aria-label": "Go to a table or an item",
      "aria-controls": "found",
      "aria-expanded": found.length > 0,
      "aria-activedescendant": found.length > 0 ? `found-${active}` : undefined,
      onFocus,
      onInput,
      onKeyDown,
    }),
    h("ul", { id: "found", role: "listbox", hidden: found.length === 0 }, options),
  );
}
