// Plans, and how an unsaved edit moves them.

import assert from "node:assert/strict";
import { browserJob, keys, tab } from "./jobs.js";
import { eventually, field, press, shows } from "./support.js";

const ROUTE = `(
    name: "Mount run",
    stages: [
        (name: "Keys", sources: [(table: "guard.loot.ron", rate: "10/h")], until: "owned('key') >= 2"),
        (name: "Boss", sources: [(table: "boss.loot.ron", rate: "2/h")], until: "owned('mount') >= 1"),
    ],
    goals: [(mean_max: "4h")],
)`;
const FILES = {
  "route.plan.ron": ROUTE,
  "house.plan.json": `{"rooms": 3}`,
  "guard.loot.ron": `(drops: [(table: "keys.loot.ron")])`,
  "keys.loot.ron": `(items: {"key": (name: "Iron key")}, drops: [(item: "key", chance: "20%")])`,
  "boss.loot.ron": `(drops: [(item: "mount", chance: "25%")])`,
  "bat.loot.ron": `(drops: [(item: "wing")])`,
};
const stages = (page) => page.locator("table", { hasText: "stage" }).locator("tbody");

browserJob(
  "a plan has its stages and its curve, and follows an edit of any table",
  null,
  async (page, editor) => {
    await shows(page.locator("#plans"), "Plans Mount run");
    await page.getByRole("link", { name: "Mount run" }).click();
    // 2 / 20% / 10, and 1 / 25% / 2.
    await shows(stages(page), "Keys 1 Boss 2");
    await shows(page.locator("#plan .badge"), "met");
    await shows(page.locator("#plan tr", { hasText: "Iron key" }), "Iron key 2");
    assert.ok(await page.getByRole("img", { name: "Mount run" }).isVisible());

    // The plan names this table only through another.
    await page.goto(`${editor.url}#file=keys.loot.ron`);
    await tab(page, "Plans");
    await field(page, "chance of key").click();
    await page.keyboard.type("5%");
    await shows(stages(page), "Keys 4 was 1 Boss 2");
    await eventually(() => page.locator("#plans-panel svg").textContent(), /with your edits\s+saved/);

    await keys(page, "Control+s");
    await shows(page.locator("#review-goals .bad"), /^Breaks the plan "Mount run"/);
    await shows(page.locator("#save"), "Save anyway");
    await page.getByRole("dialog").getByRole("link", { name: "Mount run" }).click();
    await shows(page.locator("#plan .goal"), /^missed .* It is met with the saved tables\.$/);
    await shows(page.locator("#plan tbody").first(), /^hours 6 was 3 /);

    editor.write("route.plan.ron", ROUTE.replace(">= 2", ">= 1"));
    await shows(stages(page), "Keys 2 was 0.5 Boss 2");
    editor.write("route.plan.ron", ROUTE.replace("'mount'", "'mont'"));
    await shows(page.locator("#plan .problem"), /mont.*mount/);

    await page.goto(`${editor.url}#file=bat.loot.ron`);
    await shows(page.locator("#figures [role=tab]"), "Odds Plots How long Solve Roll");
  },
  FILES,
);

browserJob(
  "an edit that leaves a plan without an end says so",
  "boss.loot.ron",
  async (page) => {
    await tab(page, "Plans");
    await field(page, "chance of mount").fill("0%");
    await shows(page.locator("#plans-panel"), /with your edits it has none.*(never|mount)/);
    await press(page, "Undo");
    await shows(stages(page), "Keys 1 Boss 2");
  },
  FILES,
);
