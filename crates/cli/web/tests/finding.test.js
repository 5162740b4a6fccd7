// Finding a table, an item, an error or a number.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { browserJob, focused, itemRow, keys, tab } from "./jobs.js";
import { eventually, field, press, REPOSITORY, shows } from "./support.js";

const rules = (count, last = "") =>
  `${Array.from({ length: count }, (_, at) => `(item: "i${at}"),\n`).join("")}${last}`;

function isInView(locator) {
  return locator.evaluate((node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

browserJob(
  "the overview names the file with the error, and its link leads to the line",
  null,
  async (page, editor) => {
    await shows(page.locator(".overview output"), "3 tables, errors in gems.loot.ron");
    await shows(page.locator(".overview-status", { hasText: /\w/ }), "needs a broken file 1 error needs a broken file");
    await page.getByRole("link", { name: "gems.loot.ron, line 402" }).first().click();
    await eventually(() => focused(page), "chance of ruby");
    await eventually(() => isInView(page.locator(".problem.error")), true);

    // Without a link to its line too.
    await page.goto(`${editor.url}#file=bat.loot.ron`);
    await shows(page.locator("#problems a"), /^gems\.loot\.ron:402:/);
    await page.goto(`${editor.url}#file=gems.loot.ron`);
    await eventually(() => isInView(page.locator("li.rule .problem.error")), true);

    // A text that does not parse has no rules to show.
    editor.write("gems.loot.ron", `(drops: [\n${rules(400, "(item: ruby hat),\n")}])`);
    await page.click("#home");
    await shows(page.locator(".overview-problem").first(), /line 402: (?!.*100%)/);
    await page.getByRole("link", { name: "gems.loot.ron, line 402" }).first().click();
    const caretLine = () =>
      page.locator("#text:focus").evaluate((area) => area.value.slice(0, area.selectionStart).split("\n").length);
    await eventually(caretLine, 402);
  },
  {
    "gems.loot.ron": `(drops: [\n${rules(400, '(item: "ruby", chance: "150%"),\n')}])`,
    "bat.loot.ron": `(drops: [(table: "gems.loot.ron")])`,
    "rat.loot.ron": `(drops: [(table: "gems.loot.ron")])`,
  },
);

const MANY = Object.fromEntries(Array.from({ length: 45 }, (_, at) => [`m${at}.loot.ron`, `(drops: [${rules(60)}])`]));
browserJob(
  "a search ignores accents, and going back keeps the place",
  null,
  async (page) => {
    await page.getByRole("link", { name: "m40.loot.ron" }).scrollIntoViewIfNeeded();
    const scrolled = (id) => page.locator(id).evaluate((node) => node.scrollTop);
    const inOverview = await scrolled("#overview-view");
    assert.ok(inOverview > 500);
    await page.getByRole("link", { name: "m40.loot.ron" }).click();
    await field(page, "item of i55").scrollIntoViewIfNeeded();
    const inRules = await scrolled("#rules-panel");
    assert.ok(inRules > 500);

    await keys(page, "Control+k");
    await page.keyboard.type("pinata gross\n");
    await shows(page.locator("#title"), "Piñata Groß");
    await page.goBack();
    await eventually(() => scrolled("#rules-panel"), inRules);
    await page.goBack();
    await eventually(() => scrolled("#overview-view"), inOverview);

    await keys(page, "Control+k");
    await page.keyboard.type("epee");
    await shows(page.getByRole("option"), "Épée where sword drops");
    await keys(page, "Enter");
    await shows(page.locator(".overview-found"), /^Where Épée drops .* Piñata Groß/);
    await page.fill("#search", "PINATA");
    await shows(page.locator(".overview-name a"), "Piñata Groß");
  },
  { ...MANY, "z.loot.ron": `(name: "Piñata Groß", items: {"sword": (name: "Épée")}, drops: [(item: "sword")])` },
);

const BAT = `(
    facts: {"level": 10},
    items: {"moon": (name: "Moonstone"), "wing": (name: "Bat wing")},
    drops: [(item: "moon", chance: "level / 200"), (item: "wing", chance: "50%")],
    goals: [(item: "wing", chance_min: "60%")],
)`;

browserJob(
  "a sweep has its numbers, and every figure uses names",
  "bat.loot.ron",
  async (page) => {
    await shows(page.locator("#goals"), /Bat wing comes at 50%/);
    await tab(page, "Plots");
    await page.fill("#sweep-values", "20..60:20");
    await shows(page.locator("#sweep table").first(), "level Moonstone 20 10% 40 20% 60 30%");
    await page.locator("#sweep .values").nth(1).hover();
    await shows(page.locator("#sweep figcaption"), "level: 40 Moonstone: 20%");
    await shows(page.locator("#plots tbody td:first-child"), "Moonstone Bat wing");
    await tab(page, "How long");
    await eventually(() => page.locator("#need svg").textContent(), /Moonstone|Bat wing/);
  },
  { "bat.loot.ron": BAT },
);

browserJob(
  "an answer goes with its question, and Apply is only where it can work",
  "rat.loot.ron",
  async (page, editor) => {
    await tab(page, "How long");
    await shows(page.locator("#need"), /Half of all players/);
    await page.route("**/api/need", () => {});
    await page.fill("#need-amount", "2");
    await shows(page.locator("#need"), "");

    await tab(page, "Solve");
    await page.selectOption("#solve-about", { label: "Bat wing" });
    await page.selectOption("#solve-bound", "chance_min");
    await page.fill("#solve-limit", "40%");
    await keys(page, "Enter");
    // The answer is in another file, and so is its undo.
    await press(page, "Apply to chance of Bat wing");
    await shows(page.locator("#solutions"), /Met\. Now/);
    await press(page, "Undo this");
    await shows(page.locator("#solutions"), /Not met/);
    await shows(page.locator("#show-review"), "Nothing to save");

    fs.chmodSync(editor.path("bat.loot.ron"), 0o444);
    await page.fill("#solve-limit", "45%");
    await shows(page.locator("#solutions"), "");
    await keys(page, "Enter");
    await shows(
      page.locator(".answer", { hasText: "in bat.loot.ron" }).or(page.locator(".answer", { hasText: "(bat.loot.ron" })),
      /marked as read-only/,
    );
    await shows(page.locator(".answer button"), "Apply");
  },
  { "bat.loot.ron": BAT, "rat.loot.ron": `(drops: [(table: "bat.loot.ron", chance: "50%")])` },
);

const workbook = (name) => fs.readFileSync(join(REPOSITORY, "tests/fixtures/workbooks", name));
browserJob(
  "a workbook is read-only, and the page stays on it through each step of a save",
  "values.loot.xlsx",
  async (page, editor) => {
    await shows(page.locator("#file-notice"), /read-only here: it is a workbook/);
    assert.equal(await page.locator("#rules-panel input:read-write").count(), 0);
    await shows(itemRow(page, "pelt"), /^pelt 25% /);
    const address = page.url();
    const edited = workbook("values_edited.loot.xlsx");
    fs.rmSync(editor.path("values.loot.xlsx"));
    await shows(page.locator("#file-notice"), /may be saving it/);
    await shows(itemRow(page, "pelt"), /^pelt 25% /);
    editor.write("values.loot.xlsx", edited.subarray(0, 900));
    await page.locator("#problems .error").waitFor();
    editor.write("values.loot.xlsx", edited);
    await shows(itemRow(page, "pelt"), /^pelt 75% /);
    assert.equal(page.url(), address);
  },
  { "values.loot.xlsx": workbook("values.loot.xlsx") },
);

browserJob(
  "the report is light or dark as the system is",
  null,
  async (page, editor) => {
    editor.run(editor.folder, "report", "assets", "--output", "report.html");
    const report = await page.context().browser().newPage();
    await report.goto(pathToFileURL(join(editor.folder, "report.html")).href);
    const brightness = (selector, property) =>
      report
        .locator(selector)
        .first()
        .evaluate((node, name) => Number(getComputedStyle(node)[name].match(/\d+/)[0]), property);
    for (const [colorScheme, isDark] of [
      ["light", false],
      ["dark", true],
    ]) {
      await report.emulateMedia({ colorScheme });
      assert.equal((await brightness("section", "backgroundColor")) < 128, isDark);
      assert.equal((await brightness("section td", "color")) > 128, isDark);
      assert.equal((await brightness("svg text", "fill")) > 128, isDark);
    }
    await report.close();
  },
  { "bat.loot.ron": BAT, "rat.loot.ron": BAT },
);
