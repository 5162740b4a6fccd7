// Tables that are built from nothing by controls alone, key by key, slips included.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { browserJob, focused, keys, ruleNames, shares, tab } from "./jobs.js";
import { eventually, field, press, REPOSITORY, save, shows } from "./support.js";

const dialog = (page) => page.getByRole("dialog");
const type = (page, text) => page.keyboard.type(text, { delay: 5 });
const row = (page, place) => page.locator(`[data-place="${place}"]`);
const select = (page, place) => row(page, place).locator(".handle").click();

/** Types in the open dialog's fields, by their labels, and confirms it. */
async function fillIn(page, values) {
  for (const [label, text] of Object.entries(values)) {
    const control = field(dialog(page), label);
    if (await control.evaluate((node) => node.matches("select"))) await control.selectOption(text);
    else await control.pressSequentially(text, { delay: 5 });
  }
  await dialog(page).locator("[type=submit]").click();
  await shows(dialog(page), "");
}

async function newTable(page, name, format = "ron") {
  await press(page, "New table");
  await fillIn(page, { Name: name, Format: format });
  await shows(page.locator("#path"), `${name}.loot.${format}`);
}

/** Chooses from the open menu of keys. Then it fills in the dialog that follows, or types in the new field. */
async function choose(page, key, value) {
  await dialog(page).waitFor();
  await type(page, `${key}\n`);
  if (typeof value === "object") return fillIn(page, value);
  await eventually(() => focused(page), new RegExp(`^${key} of `));
  if (value === undefined) return;
  await type(page, value);
  await keys(page, "Tab");
}

async function addToFile(page, key, value) {
  await press(page, "Add…");
  await choose(page, key, value);
}

async function addKey(page, place, key, value) {
  await select(page, place);
  await keys(page, "Alt+k");
  await choose(page, key, value);
}

async function addRule(page, values, inside) {
  await (inside ? row(page, inside).getByLabel("Add a rule inside").click() : press(page, "Add rule"));
  await fillIn(page, values);
}

/** The built file must have the odds, the goals and the seeded drops of the shipped one. */
async function assertSameAsShipped(editor, file, questions) {
  const shipped = join(editor.folder, "shipped");
  fs.mkdirSync(shipped);
  fs.copyFileSync(join(REPOSITORY, "assets/loot", file), join(shipped, file));
  for (const [command, table, ...flags] of questions) {
    const answer = (folder) => editor.run(folder, command, file + table, ...flags);
    assert.match(answer(shipped), /\d/);
    assert.equal(answer(editor.path("")), answer(shipped), `${command} ${table}\n${editor.read(file)}`);
  }
}

browserJob(
  "the shipped banner",
  null,
  async (page, editor) => {
    await newTable(page, "banner");
    await addToFile(page, "id", "banner");
    await addToFile(page, "name", "Moonlit banner");
    await addToFile(page, "unit", "pull");
    await addToFile(page, "rarities", "common, rare, epic, legendary");

    const pick = "drops[0]";
    await addRule(page, { It: "pick" });
    await addRule(page, { Item: "moon_empress", Weight: "3" }, pick);
    for (const [index, weight, items] of [
      [1, "3", ["sun_knight", "storm_sage", "tide_caller"]],
      [2, "51", ["ranger", "alchemist", "duelist"]],
    ]) {
      await addRule(page, { It: "pick", Weight: weight }, pick);
      for (const item of items) await addRule(page, { Item: item }, `${pick}.pick[${index}]`);
    }
    await addRule(page, { Item: "stardust", Weight: "943", Amount: "15" }, pick);
    for (const [index, rarity] of ["legendary", "legendary", "epik", "common"].entries()) {
      await addKey(page, `${pick}.pick[${index}]`, "rarity", rarity);
    }
    await shows(row(page, `${pick}.pick[2]`), /did you mean epic/);
    await row(page, `${pick}.pick[2]`).getByLabel("rarity of pick", { exact: true }).click();
    await keys(page, "End", "Backspace", "c");
    await shows(shares(page), "100% 0.3% 0.3% 33.33% 33.33% 33.33% 5.1% 33.33% 33.33% 33.33% 94.3%");

    // A slip stays in the dialog, with its cause.
    await press(page, "Add…");
    await type(page, "pity\n");
    await field(dialog(page), "Name").pressSequentially("banner_legendary");
    await field(dialog(page), "hard").pressSequentially("9o\n");
    await shows(page.locator("#add-error"), /whole number/);
    await keys(page, "Backspace");
    await fillIn(page, { hard: "0", rarity: "legendary", soft_start: "74", step: "6%", featured: "50%" });
    await addKey(page, `${pick}.pick[0]`, "featured");
    // The rule names a counter that the file lacks, and its error offers to add that.
    await addKey(page, pick, "pity", "banner_legendary, banner_epic");
    await press(page, "Add the pity counter banner_epic");
    await fillIn(page, { rarity: "epic", soft_start: "9", step: "51%", hard: "10" });

    await addToFile(page, "goal", { pity: "banner_legendary", p50_max: "76", p99_max: "90" });
    await addToFile(page, "goal", { item: "moon_empress", p99_max: "180" });
    await shows(page.locator("#goals .badge"), "met met met");
    await addToFile(page, "table", { Name: "ten_pull" });
    await shows(page.locator("#tables [aria-current]"), "#ten_pull");
    await addRule(page, { It: "table", Table: "banner.loot.ron" });
    await field(page, "rolls of banner.loot.ron").pressSequentially("10");
    await shows(page.locator("#items h3"), "Drops of a roll");
    await save(page);
    await assertSameAsShipped(editor, "banner.loot.ron", [
      ["odds", "", "--json"],
      ["odds", "#ten_pull", "--json"],
      ["roll", "", "--seed", "7", "--kills", "200"],
    ]);
  },
  { "other.loot.ron": "(drops: [])" },
);

browserJob(
  "the shipped gear",
  null,
  async (page, editor) => {
    await newTable(page, "gear");
    await addToFile(page, "id", "gear");
    await addToFile(page, "name", "Armoury chest");
    await addToFile(page, "rarities", "common, rare, epic, legendary");
    await addToFile(page, "fact", { Name: "level", Value: "1" });

    /** Adds a table whose one rule picks among these entries. */
    const addPick = async (name, entries) => {
      await addToFile(page, "table", { Name: name });
      await shows(page.locator("#tables [aria-current]"), `#${name}`);
      await addRule(page, { It: "pick" });
      for (const entry of entries) await addRule(page, entry, `tables.${name}[0]`);
    };
    await addPick("bases", [
      { Item: "sword", Weight: "5" },
      { Item: "shield", Weight: "3" },
      { Item: "ring", Weight: "2" },
    ]);
    await addKey(page, "tables.bases[0].pick[0]", "props", { Name: "damage", range: "5" });
    await press(page, "Write range of damage of props of sword in parts");
    await fillIn(page, { min: "4 + levl", max: "8 + 2 * level" });
    await shows(row(page, "tables.bases[0].pick[0]"), /did you mean level/);
    await field(page, "min of range of damage of props of sword").click();
    await keys(page, "End", "Backspace", "e", "l");
    await addKey(page, "tables.bases[0].pick[1]", "props", { Name: "armour", range: "5-9" });
    await addPick("one_prefix", [
      { Item: "keen", Weight: "4" },
      { Item: "sturdy", Weight: "4" },
      { Item: "flaming", Weight: "2" },
      { Item: "vampiric", Weight: "1", When: "level >= 10" },
    ]);
    await addToFile(page, "table", { Name: "several_prefixes" });
    await shows(page.locator("#tables [aria-current]"), "#several_prefixes");
    await addRule(page, { It: "table", Table: "#one_prefix" });
    await field(page, "rolls of #one_prefix").pressSequentially("2-3", { delay: 50 });
    await addKey(page, "tables.several_prefixes[0]", "unique_items");

    await page.getByRole("link", { name: "drops" }).click();
    await shows(page.locator("#tables [aria-current]"), "drops");
    await addRule(page, { It: "pick" });
    await addKey(page, "drops[0]", "props", { Name: "item_level", formula: "level" });
    await addKey(page, "drops[0]", "props", { Name: "quality", range: "1-20" });
    for (const [index, weight, rarity] of [
      [0, "70", "common"],
      [1, "25", "rare"],
      [2, "5", "epic"],
    ]) {
      await addRule(page, { It: "table", Table: "#bases", Weight: weight }, "drops[0]");
      await addKey(page, `drops[0].pick[${index}]`, "rarity", rarity);
    }
    const [rare, epic] = ["drops[0].pick[1]", "drops[0].pick[2]"];
    await addKey(page, rare, "props", { Name: "prefixes", table: "#one_prefix" });
    await addKey(page, rare, "props", { Name: "suffix", chance: "50%", choose: "of the fox" });
    await field(page, "2 of 1 of choose of suffix of props of #bases").click();
    await type(page, "3");
    await press(page, "Add to choose of suffix of props of #bases");
    await fillIn(page, { Value: "of the bear" });
    await addKey(page, epic, "props", { Name: "quality", range: "15-20" });
    await addKey(page, epic, "props", { Name: "prefixes", table: "#several_prefixes" });
    await addKey(page, epic, "props", { Name: "bound", value: "true" });

    // Only props read this fact.
    await field(page, "level, as a number").fill("40");
    await tab(page, "Roll");
    await shows(page.locator("#kills"), /item_level\W+40/);
    await save(page);
    await assertSameAsShipped(editor, "gear.loot.ron", [
      ["odds", "", "--json"],
      ["odds", "", "--has", "prefixes=vampiric", "--set", "level=10", "--json"],
      ["odds", "", "--has", "suffix=of the fox", "--json"],
      ["roll", "", "--seed", "7", "--kills", "200", "--set", "level=12"],
    ]);
  },
  { "other.loot.ron": "(drops: [])" },
);

for (const format of ["ron", "json", "toml", "csv"]) {
  browserJob(
    `a monster with a pick, pity and a goal, in ${format}`,
    null,
    async (page, editor) => {
      await newTable(page, "bat", format);
      await addRule(page, { Item: "moon", Chance: "1/50" });
      await addRule(page, { Item: "wing" });
      if (format === "csv") {
        await addRule(page, { It: "pick", "First item": "fang", "Its weight": "3" });
      } else {
        await addRule(page, { It: "pick" });
        await addRule(page, { Item: "fang", Weight: "3" }, "drops[2]");
      }
      await select(page, "drops[1]");
      await keys(page, "ArrowRight");
      await shows(shares(page), "2% 100% 25% 75%");
      await eventually(() => focused(page), "Select rule 1, wing");

      await select(page, "drops[0]");
      await press(page, "Sure by…");
      await fillIn(page, { "Sure by kill": "50" });
      // 0.02 / (1 − 0.98⁵⁰)
      await shows(shares(page).first(), "3.145%");

      await tab(page, "Solve");
      await page.selectOption("#solve-about", { label: "wing" });
      await page.selectOption("#solve-bound", "chance_min");
      await page.fill("#solve-limit", "50%");
      await keys(page, "Enter");
      await press(page, "Keep as a goal");
      await shows(page.locator("#own-goals .badge"), "missed");
      await press(page, "Apply to weight of wing");
      await shows(page.locator("#own-goals .badge"), "met");
      await press(page, "Undo this");
      await shows(page.locator("#own-goals .badge"), "missed");
      await press(page, "Apply to weight of wing");
      await shows(shares(page), "3.145% 100% 50% 50%");
      await save(page);
      assert.match(editor.run(editor.path(""), "check", `bat.loot.${format}`), /1 goal/);
    },
    { "other.loot.ron": "(drops: [])" },
  );
}

const WOLF = `(
    drops: [
        // Rare.
        (item: "moon", chance: "1/50", label: "at night", when: "kills > 2"),
        (rolls: 3, pick: [
            (item: "pelt", weight: 3),
            (item: "fang"),
        ]),
        (item: "claw"),
    ],
)
`;
const wolfJob = (name, run) => browserJob(name, "wolf.loot.ron", run, { "wolf.loot.ron": WOLF });

wolfJob("each kind of definition is added, used and removed", async (page, editor) => {
  await addToFile(page, "variable", { Name: "pelts", max: "20" });
  await addKey(page, "drops[1].pick[0]", "update", { Name: "pelts", Value: "pelts + 1" });
  await addToFile(page, "deck", { Name: "box" });
  await addKey(page, "drops[1]", "deck", "box");
  await addToFile(page, "pool", { Name: "claws", total: "100" });
  await addKey(page, "drops[2]", "stock", "claws");
  await addToFile(page, "item", { Id: "moon", name: "Moonstone", value: "100" });
  await shows(ruleNames(page), "Moonstone pelt fang claw");
  assert.equal(await page.locator(".problem.error").count(), 0);

  for (const label of [
    "update of pelt",
    "deck of pick",
    "stock of claw",
    "pelts",
    "box",
    "claws",
    "moon",
    "pelt",
    "fang",
    "claw",
  ]) {
    const button = page.getByRole("button", { name: `Remove ${label}`, exact: true });
    await button.click();
    await button.waitFor({ state: "detached" });
  }
  await shows(page.locator("#show-review"), "Nothing to save");
  assert.equal(editor.read("wolf.loot.ron"), WOLF);
});

wolfJob("a guarantee counts every roll of a kill, and says when it cannot", async (page) => {
  await select(page, "drops[1].pick[1]");
  await press(page, "Sure by…");
  await type(page, "soon\n");
  await shows(page.locator("#sure-error"), /whole number/);
  await keys(page, "Control+a", "4", "Enter");
  await eventually(() => field(page, "hard of wolf_fang").inputValue(), "12");
  await tab(page, "How long");
  await page.selectOption("#need-wanted", { label: "fang" });
  await shows(page.locator("#need tbody td").last(), "4");

  await select(page, "drops[0]");
  await press(page, "Sure by…");
  await shows(dialog(page), /Sure by draw/);
});

wolfJob("a rule is dragged into a group and out, and stays selected through undo", async (page, editor) => {
  const selected = page.locator(".selected .item > span");
  await row(page, "drops[2]").locator(".handle").dragTo(row(page, "drops[1]"));
  await shows(shares(page), "0% 100% 60% 20% 20%");
  await row(page, "drops[1].pick[0]").locator(".handle").dragTo(page.locator(".end"));
  await shows(ruleNames(page), "moon fang claw pelt");
  await shows(shares(page), "0% 100% 50% 50% 100%");
  for (const [key, order] of [
    ["Control+z", "moon pelt fang claw"],
    ["Control+Shift+z", "moon fang claw pelt"],
    ["Alt+Shift+ArrowRight", "moon fang claw pelt"],
    ["Alt+ArrowUp", "moon fang pelt claw"],
    ["Alt+Shift+ArrowLeft", "moon fang claw pelt"],
  ]) {
    await keys(page, key);
    await shows(ruleNames(page), order);
    await shows(selected, "pelt");
    await eventually(() => focused(page), /^Select rule \d, pelt/);
  }
  await keys(page, "Alt+Delete");
  await shows(ruleNames(page), "moon fang claw");
  await keys(page, "Control+z");
  await shows(selected, "pelt");
  await save(page);
  const moved = WOLF.replace(/ +\(item: "pelt".*\n/, "").replace(
    '        ]),\n        (item: "claw"),',
    '            (item: "claw"),\n        ]),\n        (item: "pelt"),',
  );
  assert.equal(editor.read("wolf.loot.ron"), moved);
});

wolfJob("an emptied field stays, and can be typed in again", async (page, editor) => {
  for (const label of ["when of moon", "item of claw"]) {
    await field(page, label).click();
    await keys(page, "Control+a", "Delete", "Tab");
  }
  await shows(row(page, "drops[2]"), /item.*table/);
  await field(page, "item of nothing").pressSequentially("tail");
  await field(page, "when of moon").pressSequentially("kills < 2");
  await shows(shares(page), "2% 100% 75% 25% 100%");
  await save(page);
  assert.equal(editor.read("wolf.loot.ron"), WOLF.replace("claw", "tail").replace("> 2", "< 2"));
});

browserJob(
  "a key that the page has never heard of gets a control",
  null,
  async (page, editor) => {
    await page.route("**/api/keys", async (route) => {
      const all = await (await route.fetch()).json();
      const like = all.Rule.find(({ name }) => name === "limit");
      all.Rule.push({ ...like, name: "sparkle", description: "How much it glitters." });
      await route.fulfill({ json: all });
    });
    await page.goto(`${editor.url}#file=wolf.loot.ron`);
    await page.reload();
    await select(page, "drops[2]");
    await keys(page, "Alt+k");
    await type(page, "glitters\n");
    await eventually(() => focused(page), "sparkle of claw");
    const sent = page.waitForRequest("**/api/change");
    await type(page, "3");
    assert.deepEqual((await sent).postDataJSON().change.edit, {
      op: "set",
      path: ["drops", 2],
      key: "sparkle",
      text: "3",
    });
  },
  { "wolf.loot.ron": WOLF },
);

wolfJob("every key that the schema gives a rule can be added, and removed again", async (page, editor) => {
  const { Rule } = await (await page.request.post(`${editor.url}api/keys`, { data: {} })).json();
  const text = async () =>
    (await (await page.request.post(`${editor.url}api/file`, { data: { file: "wolf.loot.ron" } })).json()).text;
  const bodies = ["item", "table", "custom", "nothing", "pick", "all", "first", "round_table", "pick_items"];
  const others = Rule.filter(({ name }) => !bodies.includes(name));
  assert.ok(others.length > 30);
  for (const { name } of others) {
    await select(page, "drops[2]");
    await keys(page, "Alt+k");
    await type(page, `${name}\n`);
    await page.locator(`#add-dialog, .selected [name="${name}"]:focus`).waitFor();
    if (await dialog(page).isVisible()) {
      for (const input of await dialog(page).locator("input:required, #add-count, #add-range").all())
        await input.fill("2");
      await fillIn(page, {});
    } else if (await page.locator("input.field:focus").isVisible()) {
      await type(page, "2\n");
    }
    await eventually(text, new RegExp(`"claw", ${name}: `));
    await keys(page, "Control+z");
    await eventually(text, WOLF);
  }
});

browserJob("a new name in a formula can be added, and what stops is marked", null, async (page) => {
  await newTable(page, "a_wolf_of_the_far_northern_forest");
  await addRule(page, { Item: "pelt" });
  await addKey(page, "drops[0]", "when", "wolves < 5");
  await press(page, "Add the variable wolves");
  await fillIn(page, { max: "9" });
  await addKey(page, "drops[0]", "update", { Name: "wolves", Value: "wolves + 1" });
  await shows(page.getByText(/^\* It stops dropping later/), /next time/);
  await shows(row(page, "drops[0]").locator(".share"), "100%*");

  // The counter's long name must leave room for its figures.
  await addRule(page, { Item: "moonstone_of_the_north", Chance: "1/50" });
  await press(page, "Sure by…");
  await type(page, "50\n");
  await shows(page.locator("#figures .grid").nth(1), /worst.*50$/);
  const isCut = (grids) => grids.some((grid) => grid.scrollWidth > grid.clientWidth);
  assert.equal(await page.locator("#figures .grid").evaluateAll(isCut), false);
});
