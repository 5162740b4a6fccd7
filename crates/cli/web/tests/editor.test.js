// A designer's jobs, in Chromium. Each expected figure is worked out beside it.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { browserJob, focused, itemRow, keys, ruleNames, shares, tab, typeIn } from "./jobs.js";
import { eventually, field, press, save, shows } from "./support.js";

const WOLF = `// The first monster.
(
    name: "Wolf",
    facts: {"expert": false, "level": 10},
    items: {
        "pelt": (name: "Wolf pelt", value: 2),
        "fang": (name: "Sharp fang", rarity: "rare", value: 10),
        "moon": (name: "Moonstone", rarity: "legendary", value: 100),
        "claw": (name: "Claw"),
    },
    drops: [
        (item: "moon", chance: "1/50"), // Keep this rare.
        (pick: [
            (item: "pelt", weight: 3, amount: "1-3"),
            (item: "fang", weight: 1),
        ]),
        (item: "claw", when: "expert", chance: "level / 100"),
    ],
    goals: [(item: "fang", chance_min: "20%")],
)
`;
const PACK = `(name: "Pack", drops: [(table: "/forest/wolf.loot.ron", rolls: 2)], goals: [(item: "fang", mean_min: 0.4)])`;
const CHEST = `(name: "Chest", pity: {"key": (hard: 10)}, drops: [(item: "key", chance: 0, pity: "key")])`;
const FILES = { "forest/wolf.loot.ron": WOLF, "forest/pack.loot.ron": PACK, "town/chest.loot.ron": CHEST };
const WOLF_FILE = "forest/wolf.loot.ron";

const job = (name, file, run, files = FILES) => browserJob(name, file, run, files);

job("the overview sorts, has folders, finds every source, and follows the disk", null, async (page, editor) => {
  const names = page.locator(".overview-name a");
  await page.getByRole("button", { name: "Value a kill" }).click();
  await shows(names, "Pack Wolf Chest");
  // 100 / 50 + 3/4 × 2 × 2 + 10 / 4
  await shows(page.locator(".overview-list tr", { hasText: "wolf.loot" }), /7\.5 Moonstone legendary 2% 1 in 50 1 met/);
  await page.getByRole("button", { name: "town" }).click();
  await shows(names, "Chest");
  editor.write("town/inn.loot.ron", "(drops: [");
  await shows(page.locator(".overview-list tr", { hasText: "inn" }), /1 error/);

  await page.fill("#search", "sharp");
  // 1 − (3/4)²
  await shows(page.locator(".overview-found tbody"), /^Pack \S+ 43\.75% .* Wolf \S+ 25% /);
  await page.getByRole("link", { name: "Wolf" }).click();
  await shows(page.locator("#title"), "Wolf");
});

job("typing and dragging move every figure, and a save changes only that text", WOLF_FILE, async (page, editor) => {
  await shows(shares(page), "2% 100% 75% 25% 0%");
  await shows(ruleNames(page), "Moonstone Wolf pelt Sharp fang Claw");
  const colours = await ruleNames(page).evaluateAll((all) => all.map((node) => getComputedStyle(node).color));
  assert.equal(new Set(colours).size, 3);

  await field(page, "weight of fang").click();
  await page.keyboard.type("12");
  await shows(shares(page), "2% 100% 20% 80% 0%");
  await shows(itemRow(page, "Sharp fang"), /80% was 25% 1 in 1\.25/);
  await field(page, "amount of pelt").fill("5-15");
  await shows(itemRow(page, "Wolf pelt"), /5 to 15 2 was 1\.5$/);

  const { x, y } = await field(page, "chance of moon").boundingBox();
  await page.mouse.move(x + 10, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 10 + 25 * 6, y + 10, { steps: 10 });
  await shows(shares(page).first(), "4%");
  await page.mouse.up();
  // The whole drag is one step.
  await press(page, "Undo");
  await shows(shares(page), "2% 100% 20% 80% 0%");
  await press(page, "Redo");
  await shows(shares(page).first(), "4%");

  assert.equal(editor.read(WOLF_FILE), WOLF);
  await save(page);
  const expected = WOLF.replace("1/50", "1/25").replace("weight: 1)", "weight: 12)").replace("1-3", "5-15");
  assert.equal(editor.read(WOLF_FILE), expected);
});

job("a pity number moves the rate, the curve and the wait", "town/chest.loot.ron", async (page) => {
  await shows(shares(page), "10%");
  await shows(page.locator("#rules-panel .aside"), /shares include pity/);
  await tab(page, "Plots");
  await shows(page.locator("#plots tbody"), "key 10 10 10 10 10");
  const curve = page.getByRole("img", { name: "Pity curve: key" });
  const oldCurve = await curve.innerHTML();
  await field(page, "hard of key").focus();
  await keys(page, "ArrowDown", "ArrowDown");
  await shows(shares(page), "12.5%");
  await shows(page.locator("#plots tbody"), "key 8 8 8 8 8");
  assert.notEqual(await curve.innerHTML(), oldCurve);
  assert.ok(await page.getByRole("img", { name: "Chance by kill" }).isVisible());

  await tab(page, "How long");
  await page.fill("#need-amount", "3");
  await shows(page.locator("#need tbody"), "kills 24 24 24 24 24");
  await page.fill("#need-amount", "few");
  await shows(page.locator("#need"), /not one whole number/);
});

job("the keyboard alone finds a table, adds, moves and removes rules, and saves", null, async (page, editor) => {
  await keys(page, "Control+k");
  await page.keyboard.type("wolf");
  await keys(page, "Enter");
  await page.locator("#title:focus").waitFor();
  for (let presses = 0; (await focused(page)) !== "Select rule 1, moon"; presses += 1) {
    assert.ok(presses < 14, "Tab does not reach the rules");
    await keys(page, "Tab");
  }
  await keys(page, "ArrowDown", "ArrowDown", "Alt+n");
  const offered = () => page.locator("#add-item").evaluate((input) => [...input.list.options].map((own) => own.value));
  await eventually(offered, ["pelt", "fang", "moon", "claw"]);
  await page.keyboard.type("claw");
  await keys(page, "Tab", "4", "Enter");
  await shows(shares(page), "2% 100% 37.5% 50% 12.5% 0%");
  await eventually(() => focused(page), "Select rule 2, claw");

  await keys(page, "Alt+ArrowUp");
  await shows(ruleNames(page), "Moonstone Claw Wolf pelt Sharp fang Claw");
  // The second press comes before the first is answered.
  await keys(page, "Alt+ArrowDown", "Alt+ArrowDown");
  await shows(ruleNames(page), "Moonstone Wolf pelt Sharp fang Claw Claw");
  await eventually(() => focused(page), "Select rule 3, claw");
  await keys(page, "ArrowUp", "ArrowUp", "Alt+Delete");
  await shows(shares(page), "2% 100% 20% 80% 0%");
  await keys(page, "Control+z");
  await shows(shares(page), "2% 100% 37.5% 12.5% 50% 0%");
  await keys(page, "Alt+g", "ArrowRight", "ArrowRight");
  await shows(page.locator("#need"), /Half of all players/);

  await save(page);
  const fang = `            (item: "fang", weight: 1),\n`;
  assert.equal(editor.read(WOLF_FILE), WOLF.replace(fang, `${fang}            (item: "claw", weight: 4),\n`));
});

job("a rule is dragged to another place with its comment", WOLF_FILE, async (page, editor) => {
  await page.getByLabel("Select rule 1, moon").dragTo(page.getByLabel("Select rule 3, claw"));
  await shows(shares(page), "100% 75% 25% 0% 2%");
  await save(page);
  assert.match(
    editor.read(WOLF_FILE),
    /100"\),\n {8}\(item: "moon", chance: "1\/50"\), \/\/ Keep this rare\.\n {4}\],/,
  );
});

job("a new table is made in each format", null, async (page, editor) => {
  for (const format of ["ron", "json", "toml", "csv"]) {
    await press(page, "New table");
    await page.fill("#new-name", "caves/bat");
    await page.selectOption("#new-format", format);
    await press(page, "Create");
    await shows(page.locator("#path"), `caves/bat.loot.${format}`);
    await press(page, "Add rule");
    await page.fill("#add-item", "wing");
    await page.fill("#add-chance", "1/8");
    await press(page, "Add");
    await shows(itemRow(page, "wing"), /^wing 12\.5% /);
    await save(page);
    assert.match(editor.read(`caves/bat.loot.${format}`), format === "csv" ? /wing.*1 in 8/ : /wing.*1\/8/s);
  }
});

job("an invalid edit shows its error in place, and cannot be saved", WOLF_FILE, async (page, editor) => {
  const moon = page.locator("li.rule").first();
  await field(page, "chance of moon").fill("150%");
  await shows(moon, /more than 100%/);
  assert.equal(await field(page, "chance of moon").getAttribute("aria-invalid"), "true");
  await shows(page.locator("#figures-note"), /last version without errors/);
  await keys(page, "Control+s");
  await shows(page.locator("#review-errors"), /wolf\.loot\.ron:12:\d+ .*more than 100%/);
  assert.ok(await page.locator("#save").isDisabled());
  await keys(page, "Control+Enter", "Escape", "Control+z");
  await eventually(() => field(page, "chance of moon").inputValue(), "1/50");

  await field(page, "item of moon").fill("mon");
  await shows(moon, /did you mean moon/);
  await keys(page, "Escape");
  await shows(page.locator("#show-review"), "Nothing to save");
  assert.equal(editor.read(WOLF_FILE), WOLF);
});

job("a file can be edited as text", WOLF_FILE, async (page, editor) => {
  await field(page, "chance of moon").focus();
  await keys(page, "Alt+t");
  await page.keyboard.type("(item: ");
  await shows(page.locator("#problems"), /^line 13 /);
  assert.ok(await page.getByRole("tab", { name: "Rules" }).isDisabled());
  await page.keyboard.type(`"claw", props: {"sharp": true}),\n`);
  await shows(itemRow(page, "Claw"), /100%/);
  await keys(page, "Alt+t");
  await shows(ruleNames(page), /^Claw Moonstone/);
  await save(page);
  assert.equal(editor.read(WOLF_FILE), WOLF.replace("drops: [\n", `$&(item: "claw", props: {"sharp": true}),\n`));
});

job("facts are switches and sliders, and one can be swept", WOLF_FILE, async (page) => {
  await page.getByRole("switch", { name: "expert" }).click();
  await shows(shares(page).last(), "10%");
  await page.getByRole("slider", { name: "level" }).focus();
  await keys(page, "ArrowRight", "ArrowRight");
  await shows(itemRow(page, "Claw"), /12%/);

  await tab(page, "Plots");
  await page.fill("#sweep-values", "0..60");
  const labels = async () => (await page.locator("#sweep text").allTextContents()).map((text) => text.trim()).join("|");
  await eventually(labels, /^Wolf, by level\|.*\|60%\|.*\|60\|Claw$/);
  await shows(page.locator("#show-review"), "Nothing to save");
});

job("a missed goal is solved in one click", WOLF_FILE, async (page, editor) => {
  await field(page, "weight of pelt").fill("8");
  await shows(page.locator("#goals .badge"), "missed");
  await press(page, "Solve goal 1");
  // 2 / (2 + 8)
  await shows(page.locator(".answer"), /^weight of Sharp fang: 1 → 2 /);
  await press(page, "Apply to weight of Sharp fang");
  await shows(shares(page), "2% 100% 80% 20% 0%");
  await shows(page.locator("#own-goals .badge"), "met");

  await page.selectOption("#solve-about", { label: "Moonstone" });
  await page.fill("#solve-share", "75%");
  await page.fill("#solve-by", "2");
  await page.locator("#solve-form button").click();
  // 1 − (1/2)²
  await press(page, "Apply to chance of Moonstone");
  await shows(shares(page).first(), "50%");
  await save(page);
  assert.match(editor.read(WOLF_FILE), /chance: "1\/2"\), \/\/ Keep/);
});

job("ten sample kills follow the draft", "town/chest.loot.ron", async (page) => {
  await tab(page, "Roll");
  await shows(page.locator("#kills li"), `${"nothing ".repeat(9)}key (key on draw 10)`);
  await field(page, "hard of key").fill("5");
  await shows(page.locator("#kills li"), `${"nothing ".repeat(4)}key (key on draw 5) `.repeat(2).trim());
  await page.getByRole("link", { name: "All tables" }).click();
  await page.getByRole("link", { name: "Pack" }).click();
  await shows(page.locator("#kills li").first(), /pelt|fang/i);
  const first = await page.locator("#kills").innerText();
  await press(page, "Roll again");
  await eventually(async () => (await page.locator("#kills").innerText()) === first, false);
});

job("a save first shows every table that it reaches, and the goals that it breaks", WOLF_FILE, async (page, editor) => {
  await field(page, "weight of pelt").fill("9");
  await keys(page, "Control+s");
  await shows(
    page.locator("#review-goals"),
    /^Breaks a goal of forest\/pack.* 0\.2 .* Breaks a goal of forest\/wolf.* 10% /,
  );
  // 1 − (9/10)²
  await shows(page.locator("#review-odds"), /fang chance a kill 43\.75% \(1 in 2\.286\) 19% [^/]+\/pack\.loot\.ron /);
  await shows(page.locator("#review-files ins"), `14 + (item: "pelt", weight: 9, amount: "1-3"),`);
  assert.equal(editor.read(WOLF_FILE), WOLF);
  await press(page, "Save anyway");
  await eventually(() => editor.read(WOLF_FILE), WOLF.replace("weight: 3", "weight: 9"));
});

job("a save warns when players would lose their pity", "town/chest.loot.ron", async (page) => {
  await field(page, "pity of key").click();
  await press(page, "Remove pity of key");
  await field(page, "hard of key").click();
  await press(page, "Remove key");
  await field(page, "chance of key").fill("10%");
  await keys(page, "Control+s");
  await shows(page.locator("#review-goals .warning"), /^Affects saves: .*key/);
  await shows(page.locator("#save"), "Save anyway");
});

job("the page follows the disk, and asks when both have changed", WOLF_FILE, async (page, editor) => {
  await field(page, "chance of moon").focus();
  editor.write(WOLF_FILE, WOLF.replace("1/50", "1/10"));
  await shows(shares(page).first(), "10%");
  assert.equal(await field(page, "chance of moon").inputValue(), "1/10");

  await field(page, "weight of fang").fill("3");
  await shows(shares(page), "10% 100% 50% 50% 0%");
  editor.write(WOLF_FILE, WOLF.replace("1/50", "1/5"));
  await shows(page.locator("#file-notice"), /changed on disk.*1\/10.*1\/5/);
  await keys(page, "Control+s");
  await shows(page.locator("#review-errors"), /changed on disk/);
  await keys(page, "Escape");
  await press(page, "Keep both");
  await shows(shares(page), "20% 100% 50% 50% 0%");
  await save(page);
  assert.equal(editor.read(WOLF_FILE), WOLF.replace("1/50", "1/5").replace("weight: 1)", "weight: 3)"));
});

const BAT = "item,chance,amount\nwing,5%,1\nfang,50%,1\n";
job(
  "a refused value is never saved in part, and stops a save while it is shown",
  "bat.loot.csv",
  async (page, editor) => {
    const wing = field(page, "chance of wing");
    await typeIn(page, "chance of wing", "10");
    await shows(page.locator("li.rule").first().getByRole("alert"), /10/);
    await shows(shares(page), "5% 50%");
    await typeIn(page, "amount of fang", "2-5");
    await shows(itemRow(page, "fang"), /2 to 5/);
    assert.equal(await wing.inputValue(), "10");

    for (const attempt of [
      () => keys(page, "Control+s"),
      () => page.click("#show-review"),
      () => page.click("#home"),
    ]) {
      await field(page, "amount of fang").focus();
      await attempt();
      await eventually(() => focused(page), "chance of wing");
      await shows(page.locator("#toast"), /not in the file/);
      assert.ok(await page.locator("#review-dialog").isHidden());
    }
    await keys(page, "End", "%");
    await shows(shares(page), "10% 50%");
    await save(page);
    assert.equal(editor.read("bat.loot.csv"), "item,chance,amount\nwing,10%,1\nfang,50%,2~5\n");
    assert.equal(await field(page, "amount of fang").inputValue(), "2~5");
  },
  { "bat.loot.csv": BAT },
);

job("Escape and Undo take back a refused value, and no more", "town/chest.loot.ron", async (page) => {
  await typeIn(page, "hard of key", "20");
  for (const key of ["Escape", "Control+z"]) {
    await keys(page, "Tab");
    await typeIn(page, "hard of key", "1,000");
    await page.locator(".refused").waitFor();
    await keys(page, key);
    await eventually(() => field(page, "hard of key").inputValue(), "20");
    await shows(shares(page), "5%");
    assert.equal(await page.locator(".refused").count(), 0);
  }
});

/** Changes the file, and lets the command see that before the page does. */
async function writeUnseen(page, editor, text) {
  await page.route("**/api/status", () => {});
  editor.write(WOLF_FILE, text);
  await page.request.post(`${editor.url}api/status`, { data: {} });
}

job("text that is typed while the file changes on disk is kept, with theirs", WOLF_FILE, async (page, editor) => {
  const theirs = WOLF.replace("The first", "Our first");
  await field(page, "chance of moon").focus();
  await keys(page, "Alt+t");
  await writeUnseen(page, editor, theirs);
  await page.keyboard.type("/* Ask Design. */");
  await shows(page.locator("#file-notice"), /changed on disk.*Our first/);
  await page.unrouteAll();
  await press(page, "Keep both");
  const both = theirs.replace("drops: [\n", "$&/* Ask Design. */");
  await eventually(() => page.inputValue("#text"), both);

  // Undo takes the merge back, so it must ask again.
  await press(page, "Undo");
  await shows(page.locator("#file-notice"), /changed on disk.*Our first/);
  await press(page, "Keep both");
  await eventually(() => page.inputValue("#text"), both);
  await page.reload();
  await page.locator("#title:focus").waitFor();
  await save(page);
  assert.equal(editor.read(WOLF_FILE), both);
});

job("a field that is being typed in stays with its rule while the file changes", WOLF_FILE, async (page, editor) => {
  const theirs = WOLF.replace("drops: [\n", `$&        (item: "claw"),\n`);
  const when = field(page, "when of claw");
  await when.focus();
  await keys(page, "Control+a", "Delete");
  const seen = page.waitForResponse("**/api/file");
  editor.write(WOLF_FILE, theirs);
  await seen;
  await page.keyboard.type("level > 3");
  await shows(page.locator("#file-notice"), /changed on disk/);
  await press(page, "Keep both");
  await shows(shares(page), "100% 2% 100% 75% 25% 10%");
  await save(page);
  assert.equal(editor.read(WOLF_FILE), theirs.replace(`when: "expert"`, `when: "level > 3"`));
});

job(
  "while the command does not answer, the page keeps what was typed and takes no more",
  WOLF_FILE,
  async (page, editor) => {
    await field(page, "chance of moon").focus();
    await keys(page, "Alt+t");
    const withText = (text) => WOLF.replace("drops: [\n", `$&${text}`);
    await page.route("**/api/*", (route) => route.abort());
    await page.locator("#notices p").waitFor();
    await page.keyboard.type("never");
    assert.equal(await page.inputValue("#text"), WOLF);
    await page.unrouteAll();
    await page.locator("#text:read-write").waitFor();

    // This time a key comes before the page knows.
    let release;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    await page.route("**/api/*", (route) => released.then(() => route.abort()));
    await page.keyboard.type("// Late.\n");
    release();
    await shows(page.locator("#text-refusal"), /did not get/);
    await page.click("#home");
    await shows(page.locator("#toast"), /not in the file/);
    assert.equal(await page.inputValue("#text"), withText("// Late.\n"));
    await page.unrouteAll();
    await shows(page.locator("#text-refusal"), "");
    await save(page);
    assert.equal(editor.read(WOLF_FILE), withText("// Late.\n"));

    await editor.stop();
    await page.locator("#text:read-only").waitFor();
    await tab(page, "Rules");
    assert.equal(await page.locator("#rules-panel input:read-write").count(), 0);
  },
);

job("the page stays on its table if the command stops between two requests", WOLF_FILE, async (page, editor) => {
  let lost = 0;
  await page.route("**/api/file", (route) => {
    lost += 1;
    return route.abort();
  });
  editor.write(WOLF_FILE, `${WOLF}// New.\n`);
  await eventually(async () => lost > 2 || (await page.isVisible("#search")), true);
  assert.ok(await page.isVisible("#table-view"));
});

job("unsaved work survives a reload and a restart", WOLF_FILE, async (page, editor) => {
  await field(page, "weight of fang").fill("3");
  await shows(shares(page), "2% 100% 50% 50% 0%");
  await page.reload();
  await shows(shares(page), "2% 100% 50% 50% 0%");
  await editor.stop();
  await shows(page.locator("#notices"), /does not answer/);
  await editor.start();
  await page.goto(editor.url);
  await page.locator("#unsaved-files a").click();
  await shows(shares(page), "2% 100% 50% 50% 0%");
  await keys(page, "Control+z");
  await shows(shares(page), "2% 100% 75% 25% 0%");
});

const MARKUP = "</text><img src=x onerror=alert(1)>";
job(
  "a table's text stays text",
  null,
  async (page) => {
    const isInert = async (selector) => {
      await eventually(async () => (await page.locator(selector).textContent()).includes("<img src=x"), true);
      assert.equal(await page.locator("img").count(), 0);
    };
    await isInert("#overview");
    await page.locator(".overview-list a").click();
    await isInert("#title");
    await isInert("#items");
    for (const [name, selector] of [
      ["Plots", "#plots svg >> nth=0"],
      ["How long", "#need svg"],
      ["Roll", "#kills"],
    ]) {
      await tab(page, name);
      await isInert(selector);
    }
    await field(page, `chance of ${MARKUP}`).fill("1/3");
    await keys(page, "Control+s");
    await isInert("#review-files");
    await isInert("#review-odds");
  },
  { "x.loot.json": JSON.stringify({ name: MARKUP, drops: [{ item: MARKUP, chance: "90%", note: MARKUP }] }) },
);

job(
  "every shipped file fits in 1,024 px, in light and dark",
  null,
  async (page, editor) => {
    const files = fs.readdirSync(editor.path(""), { recursive: true }).filter((name) => name.includes(".loot."));
    assert.ok(files.length > 10);
    const overflowing = () =>
      [...document.querySelectorAll("html, #source, #rules-panel, #odds-panel")]
        .filter((node) => node.scrollWidth > node.clientWidth)
        .map((node) => node.id);
    for (const file of files) {
      await page.goto(`${editor.url}#file=${file}`);
      await shows(page.locator("#path"), file);
      await eventually(() => page.locator("#table-view [aria-busy=true]").count(), 0);
      assert.deepEqual(await page.evaluate(overflowing), [], file);
      assert.equal(await page.locator(".problem.error, #panels p.bad").count(), 0, file);
    }
    const background = () => page.locator("#table-view").evaluate((node) => getComputedStyle(node).backgroundColor);
    assert.equal(await background(), "rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.match(await background(), /^rgb\(\d\d, \d\d, \d\d\)$/);
  },
  null,
);
