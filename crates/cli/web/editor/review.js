// The dialog that shows what a save would do, and saves.

import { ask, Follower, messageOf } from "./api.js";
import { blocks, changedLines, problemText, sentence } from "./blocks.js";
import { element, fill, find, hasChanged, toast } from "./dom.js";
import { addressOf, inTurn, requireNoRefusal } from "./session.js";

/** @import { Review, Status } from "./types.js" */

const dialog = find("dialog", "review-dialog");
const saveButton = find("button", "save");
const goals = find("div", "review-goals");
const odds = find("div", "review-odds");
/** @type {string[]} */
let chosen = [];
/** @type {Review | null} What the dialog shows for the chosen files. */
let shown = null;

const impact = new Follower("impact", odds, (answer) => {
  fill(goals, blocks(answer.goals));
  fill(odds, element("h3", {}, "What changes in the odds"), blocks(answer.odds));
  saveButton.textContent = answer.breaks_goals ? "Save anyway" : "Save";
});
const review = new Follower("review", find("div", "review-files"), showReview);

export async function openReview() {
  const { unsaved } = await inTurn(() => {
    requireNoRefusal();
    return ask("status");
  });
  if (unsaved.length === 0) {
    toast("Everything is saved.", "good");
    return;
  }
  chosen = unsaved;
  for (const part of dialog.querySelectorAll("#review-body > div, #save-error")) fill(part);
  dialog.showModal();
  find("div", "review-body").focus();
  askAgain();
}

/** @param {Status} status */
export function followReview(status) {
  if (!dialog.open || !shown || status.revision <= shown.revision) return;
  chosen = chosen.filter((file) => status.unsaved.includes(file));
  askAgain();
}

function askAgain() {
  shown = null;
  saveButton.disabled = true;
  fill(goals);
  fill(odds);
  impact.cancel();
  review.cancel();
  review.ask({ files: chosen });
}

/**
 * @param {string} file
 * @param {string} text
 */
function link(file, text) {
  return element("a", { href: addressOf(file), onclick: () => dialog.close() }, text);
}

/** @param {Review} answer */
function showReview(answer) {
  shown = answer;
  if (hasChanged(review.target, answer.files) || !review.target.querySelector("input")) {
    fill(review.target, element("h3", {}, "What changes in the files"), answer.files.map(fileSection));
  }
  for (const box of review.target.querySelectorAll("input")) box.checked = chosen.includes(box.value);

  const conflicts = answer.files.filter(({ file, has_conflict }) => has_conflict && chosen.includes(file));
  const obstacles = [
    ...conflicts.map(({ file }) =>
      element("li", {}, link(file, file), "It changed on disk. Open it, and choose what to keep."),
    ),
    ...answer.errors.map((error) =>
      element("li", {}, link(error.file, `${error.file}:${error.position}`), problemText(error)),
    ),
  ];
  const advice = answer.files.length > 1 ? "Fix this first, or leave its file out below." : "Fix this first.";
  const notice = element(
    "div",
    { className: "notice conflict" },
    element("strong", {}, advice),
    element("ul", {}, obstacles),
  );
  fill(find("div", "review-errors"), obstacles.length > 0 && notice);

  const canSave = obstacles.length === 0 && chosen.length > 0;
  saveButton.disabled = !canSave;
  saveButton.textContent = canSave ? "Save without waiting" : "Save";
  fill(goals, canSave && element("p", { className: "aside" }, "Comparing the odds and the goals…"));
  if (canSave) impact.ask({ files: chosen });
}

/** @param {Review["files"][number]} draft */
function fileSection({ file, is_new, lines }) {
  const box = element("input", { type: "checkbox", value: file, ariaLabel: `Save ${file}` });
  box.onchange = () => {
    chosen = box.checked ? [...chosen, file] : chosen.filter((other) => other !== file);
    askAgain();
  };
  const heading = element(
    "div",
    { className: "sentence" },
    box,
    link(file, file),
    is_new && element("span", { className: "badge" }, "new"),
  );
  return element("section", {}, heading, changedLines(lines));
}

/** @param {() => void} onSaved */
export function connectSave(onSaved) {
  saveButton.onclick = async () => {
    saveButton.disabled = true;
    try {
      await ask("save", { files: chosen, revision: shown?.revision });
      dialog.close();
      toast(chosen.length === 1 ? `Saved ${chosen[0]}.` : `Saved ${chosen.length} files.`, "good");
    } catch (error) {
      fill(find("p", "save-error"), sentence(messageOf(error)));
      askAgain();
    }
    onSaved();
  };
}

dialog.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) saveButton.click();
};

dialog.onclose = () => {
  review.cancel();
  impact.cancel();
};
