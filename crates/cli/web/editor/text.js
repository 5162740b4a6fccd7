// The file as text.

import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { refusalText } from "./blocks.js";
import { TEXT } from "./open_file.js";
import { tabPanel, textOf } from "./widgets.js";

/** @import { OpenFile } from "./open_file.js" */

/** Typing after a pause this long is a new step to undo. */
const PAUSE_MS = 1500;

/** @param {{file: OpenFile}} props */
export function TextPanel({ file }) {
  const { view } = file;
  const { text = view.text ?? "", refusal = null } = file.typing.held.get(TEXT) ?? {};
  const area = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const numbers = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [run] = useState({ gesture: "", lastInput: Number.NEGATIVE_INFINITY });
  const onScroll = () => numbers.current?.scrollTo(0, area.current?.scrollTop ?? 0);

  useLayoutEffect(() => {
    const node = area.current;
    if (!node || file.tab !== "text") return;
    if (node.value !== text) {
      run.lastInput = Number.NEGATIVE_INFINITY;
      replaceText(node, text);
    }
    if (file.wish?.id === TEXT) {
      node.focus();
      if (file.wish.line) goToLine(node, file.wish.line, file.wish.column ?? 1);
      file.wish = null;
    }
  });

  /** @param {Event} event */
  const onInput = (event) => {
    if (event.timeStamp - run.lastInput > PAUSE_MS) run.gesture = crypto.randomUUID();
    run.lastInput = event.timeStamp;
    const text = textOf(event);
    file.typing.hold(TEXT, { text, change: { text }, gesture: run.gesture });
    file.typing.send();
  };
  const isShown = file.tab === "text";
  const marks = view.problems
    .filter((problem) => problem.file === view.file)
    .map(({ severity, message, line }) =>
      h("mark", { class: severity, title: message, style: { "--line-index": String(line - 1) } }),
    );
  const lineNumbers =
    isShown &&
    text
      .split("\n")
      .map((_, index) => index + 1)
      .join("\n");
  return [
    h(
      "div",
      { ...tabPanel("text"), hidden: !isShown },
      h("div", { id: "line-numbers", ref: numbers, "aria-hidden": true }, marks, lineNumbers),
      h("textarea", {
        id: "text",
        ref: area,
        class: refusal === null ? undefined : "refused",
        "aria-label": "The file's text",
        wrap: "off",
        spellcheck: false,
        readOnly: file.isLocked,
        onInput,
        onScroll,
      }),
    ),
    h("div", { id: "text-refusal", role: "alert" }, refusal !== null && refusalText(refusal)),
  ];
}

/**
 * Leaves the caret at the first difference, which after an undo is the place that changed.
 * @param {HTMLTextAreaElement} area
 * @param {string} text
 */
function replaceText(area, text) {
  const old = area.value;
  let same = 0;
  while (same < text.length && text[same] === old[same]) same += 1;
  area.value = text;
  area.setSelectionRange(same, same);
}

/**
 * @param {HTMLTextAreaElement} area
 * @param {number} line
 * @param {number} column In characters.
 */
function goToLine(area, line, column) {
  const lines = area.value.split("\n");
  const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
  const at = before.join("\n").length;
  area.setSelectionRange(at, at);
  area.scrollTop = (line - 1) * Number.parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 3;
}
