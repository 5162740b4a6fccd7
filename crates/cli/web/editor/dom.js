// Builds elements. Text is only ever added as text, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, ...children);
  return node;
}

/**
 * Replaces the children of `node`.
 * @param {Element} node
 * @param {...(Child | Child[])} children
 */
export function fill(node, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat()) {
    if (child) fragment.append(child);
  }
  node.replaceChildren(fragment);
}

/**
 * An element of index.html.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} id
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function find(tag, id) {
  const node = document.querySelector(`${tag}#${id}`);
  if (!node) throw new Error(`the page has no ${tag}#${id}`);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (node);
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Partial<HTMLButtonElement>} properties
 */
export function button(label, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, label);
}

/** @type {WeakMap<Element, string>} */
const shownData = new WeakMap();

/**
 * Whether `data` differs from that of the last call for `node`. Building a control again without
 * need would take the focus from it.
 * @param {Element} node
 * @param {unknown} data
 */
export function hasChanged(node, data) {
  const text = JSON.stringify(data);
  const isNew = shownData.get(node) !== text;
  shownData.set(node, text);
  return isNew;
}

/**
 * Sets the options, and keeps the choice if it is still among them.
 * @param {HTMLSelectElement} select
 * @param {[value: string, label: string][]} options
 * @param {string} [preferred] The choice otherwise.
 */
export function setOptions(select, options, preferred) {
  if (!hasChanged(select, options)) return;
  const chosen = [select.value, preferred].find((value) => options.some((option) => option[0] === value));
  fill(
    select,
    options.map(([value, label]) => new Option(label, value, false, value === chosen)),
  );
}

/**
 * Makes the buttons of a tab list work, with the arrow keys too.
 * @param {HTMLElement} list
 * @param {() => void} onSelect
 * @returns {(tab: HTMLElement) => void} Selects a tab.
 */
export function tabs(list, onSelect) {
  const all = [...list.querySelectorAll("button")];
  /** @param {Element | undefined} chosen */
  const show = (chosen) => {
    for (const tab of all) {
      tab.ariaSelected = String(tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      find("div", tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
    }
  };
  /** @param {HTMLElement} tab */
  const select = (tab) => {
    show(tab);
    onSelect();
  };
  for (const tab of all) {
    tab.onclick = () => select(tab);
    tab.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const enabled = all.filter((other) => !other.disabled);
      const next = step && enabled.at((enabled.indexOf(tab) + step) % enabled.length);
      if (next) {
        select(next);
        next.focus();
      }
    };
  }
  show(all[0]);
  return select;
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/**
 * Shows a short message in the top bar for a while.
 * @param {string} message
 * @param {"good" | "bad"} kind
 */
export function toast(message, kind) {
  const output = find("output", "toast");
  Object.assign(output, { textContent: message, title: message, className: kind });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(output), kind === "bad" ? 12000 : 5000);
}
