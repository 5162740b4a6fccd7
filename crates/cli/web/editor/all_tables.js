// The overview of the folder. `loot report` has the same one.

import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { showOverview } from "../overview/overview.js";
import { link, linkToTable } from "./address.js";
import { ask, useAnswer } from "./api.js";
import { useSession } from "./session.js";
import { useKeptScroll } from "./widgets.js";

/** @param {{isShown: boolean}} props It stays on the page while it is hidden, and so keeps its search and its order. */
export function AllTables({ isShown }) {
  const session = useSession();
  const { revision, address } = session;
  const quick = useAnswer("overview", isShown ? { is_final: false } : null, revision);
  const needsMore = isShown && !quick.isBusy && Boolean(quick.answer?.tables.some((row) => !row.is_final));
  const final = useAnswer("overview", needsMore ? { is_final: true } : null, null, revision);
  const overview = final.answer ?? quick.answer;

  const container = useRef(/** @type {HTMLDivElement | null} */ (null));
  const view = useRef(/** @type {ReturnType<typeof showOverview> | null} */ (null));
  useLayoutEffect(() => {
    if (!overview || !container.current) return;
    let search = new AbortController();
    view.current?.update(overview);
    view.current ??= showOverview(container.current, overview, {
      link: linkToTable,
      linkToLine: (file, line) => link({ file, line }),
      findSources: (item) => {
        search.abort();
        search = new AbortController();
        return ask("sources", { item }, search.signal);
      },
    });
  }, [overview]);
  useLayoutEffect(() => {
    if (!isShown) return;
    if (address?.find) view.current?.find(address.find);
    if (address?.find || document.activeElement === document.body || document.activeElement?.id === "home") {
      container.current?.querySelector("input")?.focus({ preventScroll: !address?.find });
    }
  }, [address, overview === undefined]);

  const unsaved = session.unsaved.map((file) => h("a", { key: file, href: link({ file }) }, file));
  const { answer: plans = [] } = useAnswer("plans", isShown ? {} : null, null);
  const planLinks = plans.map(({ file, name }) => h("a", { key: file, href: link({ file }), title: file }, name));
  const isEmpty = overview?.tables.length === 0;
  return h(
    "main",
    { id: "overview-view", hidden: !isShown, ...useKeptScroll(isShown ? "all" : null) },
    isEmpty && h("p", null, "This folder has no table yet. Start with New table."),
    quick.error && h("p", { class: "bad" }, quick.error),
    h(
      "p",
      { id: "unsaved-files", class: "sentence" },
      unsaved.length > 0 && h("span", { class: "badge" }, "unsaved"),
      unsaved,
    ),
    h("p", { id: "plans", class: "sentence" }, plans.length > 0 && h("strong", null, "Plans"), planLinks),
    h("div", { id: "overview", ref: container, hidden: isEmpty }),
  );
}
