// Times `loot edit` in Chromium: from a key to the new figures, and from the command's start to the overview.
//
//     cargo build --release --no-default-features --features cli && npm --prefix crates/cli/web ci
//     LOOT=$PWD/target/release/loot node crates/cli/web/benches/editor.js

import { readdirSync } from "node:fs";
import { Editor, launchBrowser } from "../tests/support.js";

const EDITS = 20;
const TABLES = 5000;
const STARTS = 5;

function summary(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share) => `${sorted[Math.ceil(share * sorted.length) - 1].toFixed(0)} ms`;
  return `median ${at(0.5)}, p90 ${at(0.9)}, worst ${at(1)}`;
}

function settle(page) {
  return page.waitForFunction(() => !document.querySelector("#table-view [aria-busy=true]"));
}

/** Runs in the page. It ends at the frame after the shares, the odds and the goals have all been replaced. */
function timeKey(input, key) {
  return new Promise((resolve) => {
    const view = document.querySelector("#table-view");
    const started = performance.now();
    const observer = new MutationObserver(() => {
      if (view.querySelector("[aria-busy=true]")) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - started));
    });
    observer.observe(view, { subtree: true, attributeFilter: ["aria-busy"] });
    input.dispatchEvent(new KeyboardEvent("keydown", { key }));
  });
}

async function timeEdits(page) {
  const editor = Editor.withShippedTables();
  await editor.start();
  const all = [];
  const files = readdirSync(editor.path(""), { recursive: true }).filter((name) =>
    /\.loot\.(ron|json|csv)$/.test(name),
  );
  for (const file of files.sort()) {
    await page.goto(`${editor.url}#file=${file}`);
    await page.getByText(file, { exact: true }).first().waitFor();
    const others = await page.locator("#tables a:not([aria-current])").allInnerTexts();
    for (const table of ["", ...others]) {
      if (table) {
        await page.locator("#tables").getByText(table, { exact: true }).click();
        await page.locator("#tables [aria-current]", { hasText: table }).waitFor();
      }
      const written = page.locator(".rule .cell .draggable:not(:placeholder-shown)");
      const input = ((await written.count()) > 0 ? written : page.locator(".rule .draggable[name=rolls]")).first();
      if ((await input.count()) === 0 || (await page.locator("#panels").isHidden())) continue;
      await settle(page);
      const handle = await input.elementHandle();
      const times = [];
      for (let edit = 0; edit < EDITS; edit += 1) {
        times.push(await handle.evaluate(timeKey, edit % 2 === 0 ? "ArrowUp" : "ArrowDown"));
      }
      console.log(`${file}${table}: ${summary(times)}`);
      all.push(...times);
    }
  }
  console.log(`All ${all.length} edits: ${summary(all)}`);
  await editor.remove();
}

/** Twelve rules, a shared table and a goal. One in ten has pity. */
function monster(index) {
  const item = (offset) => `"item${(index * 7 + offset) % 500}"`;
  const entries = Array.from({ length: 8 }, (_, at) => `(item: ${item(at)}, weight: ${1 + ((index + at) % 50)})`);
  const hasPity = index % 10 === 0;
  return `(
    include: ["/items.loot.ron"],
    pity: {${hasPity ? `"p${index}": (soft_start: 40, step: "5%", hard: 50)` : ""}},
    drops: [
      (item: ${item(8)}, amount: "10-20"),
      (item: ${item(9)}, chance: "1/${50 + (index % 200)}"${hasPity ? `, pity: "p${index}"` : ""}),
      (table: "/gems.loot.ron", chance: "5%"),
      (rolls: 2, pick: [${entries}]),
    ],
    goals: [(item: ${item(9)}, p90_max: 500)],
  )`;
}

async function timeOverview(page) {
  const items = Array.from({ length: 500 }, (_, at) => `"item${at}": (name: "Item ${at}", value: ${at})`);
  const editor = new Editor({
    "items.loot.ron": `(items: {${items}})`,
    "gems.loot.ron": `(drops: [(pick: [(item: "ruby"), (item: "jade", weight: 3)])])`,
  });
  for (let index = 0; index < TABLES; index += 1) editor.write(`zone${index % 50}/m${index}.loot.ron`, monster(index));
  const [fromStart, fromAddress] = [[], []];
  for (let run = 0; run < STARTS; run += 1) {
    await page.goto("about:blank");
    const started = performance.now();
    await editor.start();
    const printed = performance.now();
    await page.goto(editor.url);
    await page.waitForFunction(() => document.querySelector(".overview-list a"));
    fromStart.push(performance.now() - started);
    fromAddress.push(performance.now() - printed);
    await editor.stop();
  }
  console.log(`The overview of ${TABLES} tables, from the command's start: ${summary(fromStart)}`);
  console.log(`The same, from the printed address: ${summary(fromAddress)}`);
  await editor.remove();
}

const browser = await launchBrowser();
const page = await browser.newPage();
await timeEdits(page);
await timeOverview(page);
await browser.close();
