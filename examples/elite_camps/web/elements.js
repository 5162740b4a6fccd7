/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
export function create(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export const canvas = find("#game", HTMLCanvasElement);
export const cover = find("#cover", HTMLElement);
export const buttons = find("#keys", HTMLFieldSetElement);

/** One host can serve many games, and they share its storage. */
export const STORAGE_PREFIX = `elite_camps:${new URL(".", location.href).pathname}`;
