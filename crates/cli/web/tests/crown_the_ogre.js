// The designer's part of the root's tests/live_edit/browser.rs.
// Its arguments are the editor's address, and `playtest` if the game has the live link.

import { field, launchBrowser, press, save, shows } from "./support.js";

const browser = await launchBrowser();
try {
  const page = await browser.newPage();
  await page.goto(process.argv[2]);
  await page.getByRole("link", { name: "ogre" }).click();
  await field(page, "amount of gold").fill("25");
  await field(page, "weight of crown").fill("1");
  await field(page, "weight of club").fill("0");
  await shows(page.locator(".share"), "100% 100% 0% 100%");
  await save(page);
  if (process.argv[3] === "playtest") {
    await page.getByRole("tab", { name: "Playtest" }).click();
    await shows(page.locator("#playtest"), /changed 1 time.*Nothing here is too unlikely to be luck.* crown [1-9]/);
    await page.locator("#show-playtest").click();
    await shows(page.locator("#playtest-view"), /\(running\).* club [1-9]/);
    await press(page, "Count again from now");
    await shows(page.locator("#playtest-view tbody"), /^gold [\d,]+ [\d,]+ crown [\d,]+ [\d,]+$/);
  }
} finally {
  await browser.close();
}
