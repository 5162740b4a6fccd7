// What the browser tests share: one browser, and the steps that a designer takes.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Editor, field, launchBrowser } from "./support.js";

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

/**
 * Runs a test on a page that may throw nothing, and may ask no other server for anything.
 * Without `files`, the folder has the shipped tables.
 */
export function browserJob(name, file, run, files) {
  test(name, async () => {
    const editor = files ? new Editor(files) : Editor.withShippedTables();
    const page = await browser.newPage({ viewport: { width: 1024, height: 720 } });
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith("http://127.0.0.1:") || faults.push(request.url()));
    try {
      await editor.start();
      await page.goto(editor.url + (file ? `#file=${file}` : ""));
      await page.locator(file ? "#source :focus" : "#search").waitFor({ state: "attached" });
      await run(page, editor);
      assert.deepEqual(faults, []);
    } finally {
      await page.close();
      await editor.remove();
    }
  });
}

export const tab = (page, name) => page.getByRole("tab", { name }).click();
export const shares = (page) => page.locator(".share");
export const itemRow = (page, name) => page.locator("#items tr", { hasText: name });
export const ruleNames = (page) => page.locator(".item > span");

export function focused(page) {
  return page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
}

export async function keys(page, ...names) {
  for (const name of names) await page.keyboard.press(name);
}

/** Replaces a number key by key, and waits for the answer to each key. */
export async function typeIn(page, label, text) {
  await field(page, label).click();
  await keys(page, "Control+a");
  for (const key of text) await Promise.all([page.waitForResponse("**/api/change"), page.keyboard.type(key)]);
}
