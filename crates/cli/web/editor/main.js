// Starts the page, and draws its frame.

import { h, render } from "preact";
import { useLayoutEffect, useReducer } from "preact/hooks";
import { link } from "./address.js";
import { AllTables } from "./all_tables.js";
import { ask, messageOf } from "./api.js";
import { Finder } from "./finder.js";
import { NewTable } from "./new_table.js";
import { PlanPage } from "./plan.js";
import { PlaytestPage } from "./playtest.js";
import { openReview } from "./review.js";
import { Session, SessionContext } from "./session.js";
import { SheetDialog, SheetPage } from "./sheet_page.js";
import { KeysDialog, shortcut } from "./shortcuts.js";
import { TablePage } from "./table.js";
import { button, sentence } from "./widgets.js";

/** @param {{session: Session}} props */
function App({ session }) {
  const [, redraw] = useReducer((/** @type {number} */ count) => count + 1, 0);
  session.redraw = () => redraw(null);
  const { file, toast, dialog } = session;
  const path = session.address?.file;
  const isPlaytest = !path && session.address?.page === "playtest";
  const games = session.status?.games ?? null;
  const unsaved = session.unsaved.length;
  useLayoutEffect(() => {
    document.title = `${unsaved > 0 ? "• " : ""}${path?.split("/").at(-1) ?? (isPlaytest ? "Playtest" : "All tables")} · loot edit`;
  });
  const notices = session.lostBecause === null ? (session.status?.notices ?? []) : [session.lostBecause];
  const saveLabel = ["Nothing to save", "Review and save"][unsaved] ?? `Review and save ${unsaved} files`;
  return h(
    SessionContext.Provider,
    { value: session },
    h(
      "header",
      { id: "bar" },
      h("a", { id: "home", href: "#all", title: "All tables (Alt+O)" }, "All tables"),
      h(Finder, null),
      button("New table", () => session.showDialog(() => h(NewTable, null))),
      button("Map a sheet", () => session.showDialog(() => h(SheetDialog, null))),
      games !== null &&
        h(
          "a",
          { id: "show-playtest", href: link({ page: "playtest" }) },
          "Playtest",
          games > 0 && h("span", { class: "badge met" }, "live"),
        ),
      h("output", { id: "toast", class: toast?.kind, title: toast?.message }, toast?.message),
      button("Keys", () => session.showDialog(() => h(KeysDialog, null)), { class: "quiet" }),
      button(saveLabel, () => openReview(session).catch(session.tell), {
        id: "show-review",
        class: "primary",
        title: "Ctrl+S",
        disabled: unsaved === 0,
      }),
    ),
    h(
      "div",
      { id: "notices", role: "alert" },
      notices.map((notice) => h("p", { class: "notice conflict" }, sentence(messageOf(notice)))),
    ),
    h(AllTables, { isShown: session.address !== null && !path && !isPlaytest }),
    isPlaytest && h(PlaytestPage, null),
    path &&
      !file &&
      (/\.plan\.\w+$/i.test(path) ? h(PlanPage, { key: path, path }) : h(SheetPage, { key: path, sheet: path })),
    file && h(TablePage, { key: file.view.file, file }),
    h("div", null, dialog && h("div", { key: dialog.key }, dialog.draw())),
  );
}

async function start() {
  const [keys, status] = await Promise.all([ask("keys", {}), ask("status", {})]);
  const session = new Session(keys);
  session.status = status;
  if (location.hash === "" && status.first_file) history.replaceState(null, "", link({ file: status.first_file }));
  render(h(App, { session }), document.body);

  addEventListener("hashchange", () => session.route());
  addEventListener("beforeunload", (event) => session.file?.typing.isPending && event.preventDefault());
  addEventListener("keydown", (event) => {
    const action = shortcut(session, event);
    if (!action) return;
    event.preventDefault();
    session.file?.typing.send();
    action();
  });
  await session.route();
  session.keepPolling();
}

start().catch((error) => render(h("p", { class: "notice conflict" }, sentence(messageOf(error))), document.body));
