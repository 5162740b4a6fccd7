// The dialog that shows what a save would do, and saves.

import { h } from "preact";
import { useState } from "preact/hooks";
import { link } from "./address.js";
import { ask, messageOf, useAnswer } from "./api.js";
import { answered, Blocks, ChangedLines, problemText } from "./blocks.js";
import { PlanSection } from "./plan.js";
import { useSession } from "./session.js";
import { button, Dialog, sentence } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { ReviewedFile } from "./types.d.ts" */
/** @import { Session } from "./session.js" */

/** @param {Session} session */
export async function openReview(session) {
  session.file?.typing.send();
  session.status = await session.inTurn(() => {
    session.file?.typing.requireNoRefusal();
    return ask("status", {});
  });
  const { unsaved } = session.status;
  if (unsaved.length === 0) session.say("Everything is saved.", "good");
  else session.showDialog(() => h(Review, { unsaved }));
}

/** @param {{unsaved: string[]}} props */
function Review({ unsaved }) {
  const session = useSession();
  const [ticked, setTicked] = useState(unsaved);
  const [attempt, setAttempt] = useState({ error: "", isSaving: false, count: 0 });
  const files = ticked.filter((file) => session.unsaved.includes(file));
  const review = useAnswer("review", { files }, [session.revision, attempt.count]);
  const { answer } = review;

  const close = () => session.showDialog(null);
  /** @type {(address: Address, text: string) => import("preact").ComponentChild} */
  const linkTo = (address, text) => h("a", { href: link(address), onClick: close }, text);
  const conflicts = answer?.files.filter(({ file, has_conflict }) => has_conflict && files.includes(file)) ?? [];
  const obstacles = [
    ...conflicts.map(({ file }) =>
      h("li", null, linkTo({ file }, file), "It changed on disk. Open it, and choose what to keep."),
    ),
    ...(answer?.errors ?? []).map((error) =>
      h(
        "li",
        null,
        linkTo({ file: error.file, line: error.line }, `${error.file}:${error.position}`),
        problemText(error),
      ),
    ),
  ];
  const canSave = answer !== undefined && !review.isBusy && obstacles.length === 0 && files.length > 0;
  const impact = useAnswer("impact", canSave ? { files } : null, null, [files, answer?.revision, canSave]);

  const { answer: plans = [] } = useAnswer("plans", canSave ? { using: files } : null, null, [files, canSave]);
  const [broken, setBroken] = useState(/** @type {Record<string, boolean>} */ ({}));
  const brokenPlans = plans.filter(({ file }) => broken[file]);
  const planSections = plans.map((plan) => {
    /** @param {import("./types.d.ts").PlanView} view */
    const onAnswer = (view) => setBroken((old) => ({ ...old, [plan.file]: view.is_broken_by_drafts }));
    return h(PlanSection, { key: plan.file, plan, drafts: files, onAnswer });
  });

  const save = async () => {
    if (!canSave || attempt.isSaving) return;
    setAttempt({ ...attempt, isSaving: true });
    try {
      await ask("save", { files, revision: answer.revision });
      close();
      session.say(files.length === 1 ? `Saved ${files[0]}.` : `Saved ${files.length} files.`, "good");
    } catch (error) {
      setAttempt({ error: messageOf(error), isSaving: false, count: attempt.count + 1 });
    }
    session.poll();
  };
  /** @param {ReviewedFile} draft */
  const section = ({ file, is_new, lines }) => {
    const checked = files.includes(file);
    const onChange = () => setTicked(checked ? files.filter((other) => other !== file) : [...files, file]);
    const box = h("input", { type: "checkbox", checked, onChange, "aria-label": `Save ${file}` });
    const heading = h(
      "div",
      { class: "sentence" },
      box,
      linkTo({ file }, file),
      is_new && h("span", { class: "badge" }, "new"),
    );
    return h("section", { key: file }, heading, h(ChangedLines, { lines }));
  };
  const advice = (answer?.files.length ?? 0) > 1 ? "Fix this first, or leave its file out below." : "Fix this first.";
  const label =
    impact.answer?.breaks_goals || impact.answer?.loses_progress || brokenPlans.length > 0
      ? "Save anyway"
      : canSave && impact.isBusy
        ? "Save without waiting"
        : "Save";
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && save();
  return h(
    Dialog,
    { id: "review-dialog", title: "Before you save", onKeyDown },
    h(
      "div",
      { id: "review-body", tabIndex: -1 },
      h(
        "div",
        { id: "review-errors", role: "alert" },
        obstacles.length > 0 &&
          h("div", { class: "notice conflict" }, h("strong", null, advice), h("ul", null, obstacles)),
      ),
      h(
        "div",
        { id: "review-goals", "aria-live": "polite" },
        brokenPlans.map(({ name }) =>
          h("p", { class: "bad" }, `Breaks the plan "${name}", or one of its goals. Its figures are below.`),
        ),
        impact.answer
          ? h(Blocks, { page: impact.answer.goals })
          : impact.isBusy && h("p", { class: "aside" }, "Comparing the odds and the goals…"),
      ),
      answered("review-files", review, (all) => [h("h3", null, "What changes in the files"), all.files.map(section)]),
      planSections,
      answered("review-odds", impact, ({ odds }) => [
        h("h3", null, "What changes in the tables"),
        h(Blocks, { page: odds }),
      ]),
    ),
    h(
      "footer",
      null,
      h("p", { id: "save-error", class: "bad", role: "alert" }, attempt.error && sentence(attempt.error)),
      button("Keep editing", close),
      button(label, save, {
        id: "save",
        class: "primary",
        title: "Ctrl+Enter",
        disabled: !canSave || attempt.isSaving,
      }),
    ),
  );
}
