// The names that a file's fields complete.

import { Fragment, h } from "preact";
import { useMemo } from "preact/hooks";
import { useAnswer } from "./api.js";

/** @import { OpenFile } from "./open_file.js" */
/** @import { NameKind } from "./types.d.ts" */

/**
 * Returns a list of completions for each kind of name, and gives `file` the names of its items.
 * @param {OpenFile} file
 */
export function useNames(file) {
  const { tree, session } = file;
  const parts = useMemo(
    () => [...tree.byId.values()].filter((part) => part.spec?.names || part.parent?.hasNames || part.key === "name"),
    [tree],
  );
  // A number changes no name, and a drag sends many.
  const written = useMemo(
    () => parts.map((part) => `${part.key}${part.spec?.takes_text && part.text}`).join(),
    [parts],
  );
  const { answer } = useAnswer("names", session.isConnected ? { file: file.view.file } : null, [
    session.status?.revision,
    written,
  ]);
  const listed = useMemo(() => JSON.stringify(answer), [answer]);
  file.items = useMemo(() => new Map(answer?.items.map((choice) => [choice.item, choice])), [listed]);

  const { rarity_order = [], counters = [], facts = [] } = file.table ?? {};
  /** @type {[NameKind, string[]][]} Each with the names that other files may define. */
  const kinds = [
    ["rarity", rarity_order],
    ["counter", counters.map(({ name }) => name)],
    ["fact", facts.map(({ name }) => name)],
    ["variable", []],
    ["deck", []],
    ["pool", []],
  ];
  return useMemo(() => {
    const own = kinds.map(([kind, others]) => {
      const defined = parts.filter((part) => part.parent?.hasNames && part.spec?.keyed_by === kind);
      const used = parts.flatMap(
        (part) => (kind === "rarity" && part.spec?.names === kind && part.text?.split(", ")) || [],
      );
      return completions(kind, [...others, ...defined.map((part) => part.name), ...used]);
    });
    const items = completions("item", [...file.items.keys()], (item) => file.items.get(item)?.name);
    return h(Fragment, null, items, completions("table", answer?.tables ?? []), own);
  }, [listed, written, kinds.join()]);
}

/**
 * @param {NameKind} kind
 * @param {string[]} names
 * @param {(name: string) => string | null | undefined} [labelOf]
 */
function completions(kind, names, labelOf) {
  const options = [...new Set(names)].map((value) => h("option", { value }, labelOf?.(value)));
  return h("datalist", { id: `${kind}-names` }, options);
}
