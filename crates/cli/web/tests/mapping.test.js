// Mapping a team's sheet by looking at it.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { browserJob, focused, itemRow, keys, tab } from "./jobs.js";
import { eventually, field, press, REPOSITORY, save, shows } from "./support.js";

const SHEET = "config/Drops.csv";
const DROPS = `Drop table v3,,,,
DropId,ItemID,Rate,note,Num
int,int,int,string,int
7,1001,2500,wolf,2
7,1002,40,,1
8,1001,9000,bear,3
`;
const unread = (page) => page.locator(".cells .unread");

async function setRole(page, letter, role) {
  await field(page, `Role of column ${letter}`).selectOption(role);
  await eventually(() => page.locator("#cells[aria-busy=false]").count(), 1);
  await eventually(() => field(page, `Role of column ${letter}`).inputValue(), role);
}

browserJob(
  "a CSV file is mapped by clicks, and only the mapping file is saved",
  null,
  async (page, editor) => {
    await press(page, "Map a sheet");
    await page.getByRole("link", { name: SHEET }).click();
    await shows(page.locator("#sheet-state"), /^Click the row/);
    await shows(page.locator("#show-review"), "Nothing to save");
    // The wrong row comes first. A role stays with its column.
    await page.getByRole("cell", { name: "Drop table v3" }).click();
    await shows(page.locator("#path"), "config/Drops.loot.ron");
    await setRole(page, "A", "source");
    await press(page, "Row 2 has the headers");
    await shows(page.locator(".cells .header"), "DropId ItemID Rate note Num");
    await setRole(page, "B", "item");
    await setRole(page, "C", "chance");
    await shows(unread(page), "string int wolf 2 1 bear 3");
    await shows(page.locator(".cells .error"), /^2500/);

    await field(page, "Role of column C").selectOption({ label: "other…" });
    await keys(page, "Control+a");
    await page.keyboard.type("chanse (per 10000)\n");
    await shows(page.locator("#role-error"), /chanse \(per 10000\) is not a role/);
    await keys(page, "Control+a");
    await page.keyboard.type("chance (per 10000)\n");
    await shows(page.locator(".cells .error"), "");
    await setRole(page, "D", "ignore");
    await setRole(page, "E", "amount");
    await shows(page.locator("#sheet-state"), "Every cell is accounted for.");
    await shows(page.locator("#tables a"), "#7 #8");
    await shows(page.locator("#items tbody"), "1001 25% 1 in 4 2 0.5 1002 0.4% 1 in 250 1 0.004");
    await page.getByRole("link", { name: "#8" }).click();
    await shows(itemRow(page, "1001"), /^1001 90% /);

    // The mapping file holds what the sheet cannot.
    await tab(page, "Rules");
    await press(page, "Add…");
    await page.keyboard.type("item\n");
    await page.keyboard.type("1001");
    await keys(page, "Tab");
    await page.keyboard.type("Pelt\n");
    await shows(itemRow(page, "Pelt"), /^Pelt 90% /);
    await save(page);
    assert.equal(editor.read(SHEET), DROPS);
    assert.match(
      editor.read("config/Drops.loot.ron"),
      /"DropId": "source",\n {12}"ItemID": "item",\n {12}"Rate": "chance \(per 10000\)",/,
    );
    assert.match(editor.run(editor.folder, "odds", "assets/config/Drops.loot.ron#7"), /25%/);

    editor.write(SHEET, DROPS.replace("9000", "5000"));
    await shows(itemRow(page, "Pelt"), /^Pelt 50% /);
  },
  { [SHEET]: DROPS, "bat.loot.ron": "(drops: [])" },
);

browserJob(
  "a list of sure drops becomes a pick, and an unused counter is shown",
  null,
  async (page, editor) => {
    await page.goto(`${editor.url}#file=box.loot.ron`);
    await shows(page.locator("#all-sure"), /every item always drops/);
    await shows(page.locator("#problems"), /no rule uses the pity counter dry/);
    await press(page, "Pick one evenly");
    await shows(page.locator("#items tbody tr").first(), /^a 25% /);
    await shows(page.locator("#all-sure"), "");
  },
  {
    "box.csv": "Id,Items\nbox,a|b|c|d\n",
    "box.loot.ron": `(pity: {"dry": (hard: 5)}, sheet: (path: "box.csv", columns: {"Id": "source", "Items": "<item>|..."}))`,
  },
);

const LONG = `Mob,Prize,Rate\n${Array.from({ length: 900 }, (_, at) => `m${at % 30},i${at},${at === 700 ? "1O%" : "1%"}\n`).join("")}`;
browserJob(
  "the overview's link leads to the cell with the error",
  null,
  async (page) => {
    await page.getByRole("link", { name: "long.csv, line 702" }).first().click();
    await eventually(() => focused(page), "1O%");
    await shows(page.locator(".cells .header"), "Mob Prize Rate");
  },
  {
    "long.csv": LONG,
    "long.loot.ron": `(sheet: (path: "long.csv", columns: {"Mob": "source", "Prize": "item", "Rate": "chance"}))`,
  },
);

const FOREST = fs.readFileSync(join(REPOSITORY, "assets/loot/forest.loot.xlsx"));
browserJob(
  "one tab of a workbook is mapped",
  null,
  async (page, editor) => {
    await keys(page, "Control+k");
    await page.keyboard.type("team\n");
    await press(page, "Gems");
    await eventually(() => page.getByRole("button", { name: "Gems" }).getAttribute("aria-pressed"), "true");
    await press(page, "Row 1 has the headers");
    await eventually(() => field(page, "tab of sheet").first().inputValue(), "Gems");
    await setRole(page, "A", "die");
    await setRole(page, "B", "item");
    await shows(page.locator("#items tbody tr").first(), /^quartz 60% /);
    assert.deepEqual(fs.readFileSync(editor.path("Team.xlsx")), FOREST);
  },
  { "Team.xlsx": FOREST, "bat.loot.ron": "(drops: [])" },
);

browserJob(
  "a sheet in a legacy code page says so, and shows its cells once that is named",
  null,
  async (page, editor) => {
    await page.goto(`${editor.url}#file=gbk.csv`);
    await shows(page.locator("#cells .bad"), /encoding/);
    await press(page, "Start a mapping file");
    await page.locator("#sheet-panel").getByLabel("Add a key to sheet").click();
    await page.keyboard.type("encoding\n");
    await eventually(() => focused(page), "encoding of sheet");
    await page.keyboard.type("gbk");
    await shows(page.locator(".cells td"), "item 金币");
  },
  { "gbk.csv": Buffer.from("item\n\xBD\xF0\xB1\xD2\n", "latin1"), "bat.loot.ron": "(drops: [])" },
);
