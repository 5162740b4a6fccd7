// The kills of a running game, as seen against expected.

import { h } from "preact";
import { useState } from "preact/hooks";
import { ask, useAnswer } from "./api.js";
import { Blocks } from "./blocks.js";
import { useSession } from "./session.js";
import { button, select, sentence, useTicks } from "./widgets.js";

/** @import { ComponentChildren } from "preact" */
/** @import { PlaytestView } from "./types.d.ts" */

const FOLLOW_MS = 400;

export function PlaytestPage() {
  const heading = h("div", { class: "heading" }, h("h1", { id: "title" }, "Playtest"));
  return h("main", { id: "playtest-view" }, heading, h(Playtest, null));
}

/** @param {{file?: string}} props With `file`, it shows only the tables of that file. */
export function Playtest({ file }) {
  const session = useSession();
  const [chosen, setChosen] = useState(/** @type {string | null} */ (null));
  const request = session.isConnected ? { game: chosen, file } : null;
  const { answer: view, error } = useAnswer("playtest", request, useTicks(FOLLOW_MS));
  if (!view) return error && h("p", null, sentence(`${error}.`));
  const { game, games } = view;
  if (game === null) return h("div", { id: "playtest" }, h("p", null, "No game has connected yet."), address(view));

  /** @type {[string, string][]} */
  const options = games.map(({ id, name, is_connected }) => [id, `${name} (${is_connected ? "running" : "silent"})`]);
  return h(
    "div",
    { id: "playtest" },
    h(
      "p",
      { class: "sentence" },
      h("label", { for: "game" }, "Game"),
      select(options, game, setChosen, { id: "game" }),
      button("Count again from now", () => ask("recount", { game }).catch(session.tell)),
    ),
    h(Blocks, { page: view.page }),
    !file && address(view),
  );
}

/**
 * @param {PlaytestView} view
 * @returns {ComponentChildren}
 */
function address({ address }) {
  return h("p", { class: "aside" }, "A game connects with this address: ", h("code", { id: "live-address" }, address));
}
