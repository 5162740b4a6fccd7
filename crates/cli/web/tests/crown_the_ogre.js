// The designer's part of tests/cli/edit/game.rs. Its argument is the editor's address.

import { field, launchBrowser, save, shows } from "./support.js";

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
} finally {
  await browser.close();
}
