// Controls that know nothing of loot.

import { Fragment, h } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "./api.js";
import { useSession } from "./session.js";

/** @import { ButtonHTMLAttributes, ComponentChild, ComponentChildren, RefObject } from "preact" */

/** More at once would make the page slow. */
export const PAGE_SIZE = 150;

/**
 * @param {ComponentChildren} label
 * @param {() => unknown} onClick
 * @param {ButtonHTMLAttributes<HTMLButtonElement>} [attributes]
 */
export function button(label, onClick, attributes = {}) {
  return h("button", { type: "button", onClick, ...attributes }, label);
}

/**
 * A sentence of the library, which puts names between backticks.
 * @param {string} text
 * @param {(id: string) => string} [nameOf] Gives the name for players, if there is one.
 * @returns {ComponentChild[]}
 */
export function sentence(text, nameOf = (id) => id) {
  return text
    .split(/`([^`]+)`/)
    .map((part, index) =>
      index % 2 === 0 ? part : h(nameOf(part) === part ? "code" : "b", { title: part }, nameOf(part)),
    );
}

/**
 * The first entries of a long list, and a button for the next.
 * @template T
 * @param {T[]} entries
 * @param {number} [needed] How many must be shown in any case.
 * @returns {[shown: T[], more: ComponentChild]}
 */
export function usePages(entries, needed = 0) {
  const [asked, setAsked] = useState(PAGE_SIZE);
  const count = Math.max(asked, Math.ceil(needed / PAGE_SIZE) * PAGE_SIZE);
  useLayoutEffect(() => setAsked(count), [count]);
  const left = entries.length - count;
  return [entries.slice(0, count), left > 0 && button(`Show more (${left} left)`, () => setAsked(count + PAGE_SIZE))];
}

/**
 * A count that rises while the page is visible.
 * @param {number} periodMs
 */
export function useTicks(periodMs) {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((count) => count + 1), periodMs);
    return () => clearInterval(timer);
  }, []);
  return ticks;
}

/**
 * Gives an element the focus when the open file asks for that.
 * @template {HTMLElement} T
 * @param {string} id
 * @returns {RefObject<T | null>}
 */
export function useFocusWish(id) {
  const { file } = useSession();
  const ref = useRef(/** @type {T | null} */ (null));
  useLayoutEffect(() => {
    if (file?.wish?.id !== id || !ref.current) return;
    file.wish = null;
    ref.current.focus({ preventScroll: true });
    // A row's messages are below its controls.
    (ref.current.closest("li") ?? ref.current).scrollIntoView({ block: "nearest" });
    if (ref.current instanceof HTMLInputElement) ref.current.select();
  });
  return ref;
}

/**
 * The attributes of an element that comes back scrolled as it was left.
 * @param {string | null} name `null` while it is hidden.
 */
export function useKeptScroll(name) {
  const { scrolls, file } = useSession();
  const ref = useRef(/** @type {HTMLDivElement | null} */ (null));
  const isBound = Boolean(file?.wish && file.wish.id !== "title");
  useLayoutEffect(() => {
    if (name !== null && ref.current && !isBound) ref.current.scrollTop = scrolls.get(name) ?? 0;
  }, [name]);
  return { ref, onScroll: () => name !== null && scrolls.set(name, ref.current?.scrollTop ?? 0) };
}

/**
 * The panel of the tab `name` has the id `name-panel`.
 * @template {string} Name
 * @param {object} props
 * @param {string} props.label
 * @param {{name: Name, title: string, isDisabled?: boolean}[]} props.tabs
 * @param {Name} props.selected
 * @param {(name: Name) => void} props.onSelect
 */
export function Tabs({ label, tabs, selected, onSelect }) {
  const enabled = tabs.filter((tab) => !tab.isDisabled).map((tab) => tab.name);
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = step && enabled.at((enabled.indexOf(selected) + step) % enabled.length);
    if (!next) return;
    onSelect(next);
    document.getElementById(`${next}-tab`)?.focus();
  };
  const buttons = tabs.map(({ name, title, isDisabled }) =>
    button(title, () => onSelect(name), {
      role: "tab",
      id: `${name}-tab`,
      disabled: isDisabled,
      tabIndex: name === selected ? 0 : -1,
      "aria-selected": name === selected,
      "aria-controls": `${name}-panel`,
    }),
  );
  return h("div", { role: "tablist", "aria-label": label, onKeyDown }, buttons);
}

/** @param {string} name */
export function tabPanel(name) {
  return /** @type {const} */ ({ id: `${name}-panel`, role: "tabpanel", "aria-labelledby": `${name}-tab` });
}

/**
 * @param {object} props
 * @param {string} props.id
 * @param {string} props.title
 * @param {(event: KeyboardEvent) => void} [props.onKeyDown]
 * @param {ComponentChildren} [props.children]
 */
export function Dialog({ id, title, onKeyDown, children }) {
  const session = useSession();
  const ref = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // By itself, a browser may start on a part that only scrolls.
    /** @type {HTMLElement | null | undefined} */ (dialog?.querySelector("#review-body, input"))?.focus();
    // Closing gives the focus back to where it was.
    return () => dialog?.close();
  }, []);
  const attributes = { id, ref, onKeyDown, onCancel: () => session.showDialog(null), "aria-labelledby": `${id}-title` };
  return h("dialog", attributes, h("h2", { id: `${id}-title` }, title), children);
}

/**
 * A dialog that closes once its form is accepted, and else says why it is not.
 * @param {object} props
 * @param {string} props.name It starts the ids.
 * @param {string} props.title
 * @param {string} props.action The label of its button.
 * @param {(values: Record<string, string>) => Promise<(() => void) | undefined>} props.onSubmit
 *   It gets the filled fields, and may return what to do once the dialog has closed.
 * @param {ComponentChildren} [props.children]
 */
export function FormDialog({ name, title, action, onSubmit, children }) {
  const session = useSession();
  const [error, setError] = useState("");
  const isSending = useRef(false);
  /** @param {SubmitEvent & {currentTarget: HTMLFormElement}} event */
  const submit = async (event) => {
    event.preventDefault();
    if (isSending.current) return;
    isSending.current = true;
    const values = [...new FormData(event.currentTarget)].map(([key, value]) => [key, String(value).trim()]);
    try {
      const afterwards = await onSubmit(Object.fromEntries(values.filter(([, value]) => value !== "")));
      session.showDialog(null);
      afterwards?.();
    } catch (refusal) {
      setError(messageOf(refusal));
    }
    isSending.current = false;
  };
  return h(
    Dialog,
    { id: `${name}-dialog`, title },
    h(
      "form",
      { onSubmit: submit, onInput: () => setError("") },
      h("div", { class: "stack" }, children),
      h("p", { id: `${name}-error`, class: "bad", role: "alert" }, error && sentence(error)),
      h(
        "footer",
        null,
        button("Cancel", () => session.showDialog(null)),
        h("button", { type: "submit", class: "primary" }, action),
      ),
    ),
  );
}

/**
 * A line of a form.
 * @param {string} label
 * @param {string} id That of its control.
 * @param {ComponentChild} control
 * @param {string} [help]
 */
export function formLine(label, id, control, help) {
  return h(Fragment, { key: id }, h("label", { for: id }, label), control, help && h("small", null, sentence(help)));
}

/**
 * @param {[value: string, label: string][]} options
 * @param {string | undefined} value
 * @param {(value: string) => void} onChoose
 * @param {{id?: string, name?: string, "aria-label"?: string, disabled?: boolean}} [attributes]
 */
export function select(options, value, onChoose, attributes = {}) {
  return h(
    "select",
    { ...attributes, value, onChange: (/** @type {Event} */ event) => onChoose(textOf(event)) },
    options.map(([value, label]) => h("option", { key: value, value }, label)),
  );
}

/**
 * The value of the control that an event is about.
 * @param {Event} event
 */
export function textOf(event) {
  return /** @type {HTMLInputElement} */ (event.currentTarget).value;
}
