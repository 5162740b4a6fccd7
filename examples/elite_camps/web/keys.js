// Shares the keyboard between the game, the table's text and the browser. The game hears only its canvas.

import { buttons, canvas } from "./elements.js";

/** These reach the game from anywhere on the page. A browser would reload on F5. */
const FUNCTION_KEYS = /^F[1-69]$/;
const SCROLLING_KEYS = /^(Space|Arrow.*|Page.*)$/;

/** @param {string} code */
function tap(code) {
  for (const type of ["keydown", "keyup"]) {
    canvas.dispatchEvent(new KeyboardEvent(type, { code, key: code }));
  }
}

/** @param {KeyboardEvent} event */
function route(event) {
  if (!event.isTrusted || buttons.disabled) return;
  const isInGame = event.target === canvas;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    // Ctrl+C is not the game's C.
    if (isInGame) event.stopPropagation();
  } else if (FUNCTION_KEYS.test(event.code)) {
    event.preventDefault();
    if (!isInGame && !event.repeat) tap(event.code);
  } else if (isInGame && SCROLLING_KEYS.test(event.code)) {
    event.preventDefault();
  } else if (event.code === "Escape" && !event.isComposing) {
    canvas.focus();
  }
}

addEventListener("keydown", route, { capture: true });
canvas.addEventListener("contextmenu", (event) => event.preventDefault());

for (const button of buttons.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    canvas.focus();
    tap(button.value);
  });
}
