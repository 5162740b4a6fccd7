// The demo in Chromium. It needs a web build, so a plain `node --test` leaves it out: see docs/demo.md.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Editor, eventually, field, launchBrowser, press, save, shows } from "./support.js";

const { PAGE, LOOT, ELITE_CAMPS } = process.env;
assert.ok(PAGE && LOOT && ELITE_CAMPS, "set PAGE to the web build, and LOOT and ELITE_CAMPS to the two programs");

const CAMP = "loot/elite_camp.loot.json";
const WASM = "elite_camps.wasm.gz";
const ORIGINAL = fs.readFileSync(join(PAGE, "assets", CAMP), "utf8");
const RANDOM_SEED = /^[2-9A-Z]{16}$/;

// Software WebGL is slow.
process.env.PATIENCE_MS ??= "120000";
const browser = await launchBrowser("--enable-unsafe-swiftshader");
const folder = fs.mkdtempSync(join(tmpdir(), "loot-demo-"));
after(async () => {
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

function run(program, ...flags) {
  return execFileSync(program, flags, { encoding: "utf8" });
}

/**
 * Serves the page under a sub-path, as a poor host does: it compresses nothing, knows few types, and sends the index page
 * for a missing file. `sendGame` replaces its answer for the game's own file.
 */
async function serve(t, sendGame) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
  const server = createServer((request, response) => {
    const name = new URL(request.url, "http://host").pathname.replace("/games/camps/", "");
    const isFile = fs.statSync(join(PAGE, name), { throwIfNoEntry: false })?.isFile() && !name.startsWith("/");
    const file = join(PAGE, isFile ? name : "index.html");
    response.setHeader("content-type", types[extname(file)] ?? "application/octet-stream");
    if (name === WASM && sendGame) sendGame(response, fs.readFileSync(file));
    else response.end(fs.readFileSync(file));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/games/camps/`;
}

class Demo {
  messages = [];
  errors = [];

  static async open(t, address, from = browser) {
    const demo = new Demo();
    const page = await from.newPage({ viewport: { width: 1024, height: 700 } });
    t.after(() => page.close());
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS));
    page.on("console", (message) => demo.messages.push(message.text()));
    page.on("pageerror", (error) => demo.errors.push(error.message));
    await page.goto(address);
    return Object.assign(demo, { page, text: field(page, "The camp's table"), status: page.locator("#status") });
  }

  static async play(t, query = "", sendGame = undefined) {
    const demo = await Demo.open(t, (await serve(t, sendGame)) + query);
    await demo.started();
    return demo;
  }

  started() {
    return this.page.locator("#cover").waitFor({ state: "hidden" });
  }

  async reload() {
    await this.page.reload();
    await this.started();
  }

  seed() {
    return new URL(this.page.url()).searchParams.get("seed");
  }

  frames(count) {
    return this.page.evaluate(async (count) => {
      for (let frame = 0; frame < count; frame++) await new Promise(requestAnimationFrame);
    }, count);
  }

  /** Presses a key, and waits until the game has acted on it. */
  async tap(key) {
    await this.page.keyboard.press(key);
    await this.frames(3);
  }

  logged(pattern) {
    return eventually(() => this.messages.join("\n"), pattern);
  }

  /** Downloads the log. Returns its file, and the stacks of each camp in it. */
  async log() {
    const [download] = await Promise.all([this.page.waitForEvent("download"), press(this.page, "Download the log F6")]);
    const file = join(folder, download.suggestedFilename());
    await download.saveAs(file);
    const lines = fs.readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
    const camps = lines.filter(({ roll }) => roll?.table === CAMP).map(({ roll }) => roll.stacks);
    return { file, camps };
  }

  screenshot(name) {
    return screenshot(this.page, name);
  }
}

/** SCREENSHOTS names a folder for pictures to look at. */
async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

test("the whole folder is at most 12 MB", () => {
  const files = fs.readdirSync(PAGE, { recursive: true }).map((name) => fs.statSync(join(PAGE, name)));
  const bytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0);
  assert.ok(bytes <= 12e6, `${bytes} bytes`);
});

test("a seed gives the desktop's drops, and loot audit reads the log", async (t) => {
  const seed = "玉 & 7";
  const demo = await Demo.play(t, `?${new URLSearchParams({ seed })}`);
  assert.equal(demo.seed(), seed);
  await demo.tap("1");
  await demo.tap("F1");
  const { file, camps } = await demo.log();
  assert.equal(camps.length, 100);
  await demo.screenshot("inspector");

  const desktop = run(ELITE_CAMPS, "--headless", "--kills", "100", "--seed", seed, "--assets", join(PAGE, "assets"));
  for (const id of ["wood", "iron", "speedup", "blueprint", "heroShard"]) {
    const found = camps.map((stacks) => stacks.filter(({ item }) => item === id)).filter((stacks) => stacks.length > 0);
    const total = found.flat().reduce((sum, { amount }) => sum + amount, 0);
    const [, count, , , , mean] = desktop.match(new RegExp(`^${id} .*`, "m"))[0].split(/ +/);
    assert.deepEqual([found.length, (total / 100).toFixed(3)], [Number(count), mean], id);
  }
  assert.match(run(LOOT, "audit", file), /heroShard/);
  run(LOOT, "roll", "--replay", file);
  assert.deepEqual([...demo.errors, ...demo.messages.filter((message) => message.includes("ERROR"))], []);
});

test("an edit changes the next kill and shows what moved, and a mistake shows its line", async (t) => {
  const demo = await Demo.play(t, "?seed=7");
  const { page, text } = demo;
  assert.equal(await text.inputValue(), ORIGINAL);
  const woodOfLastHundred = async () => {
    await press(page, "Kill 100 camps 1");
    await demo.frames(3);
    const stacks = (await demo.log()).camps.slice(-100).flat();
    return new Set(stacks.filter(({ item }) => item === "wood").map(({ amount }) => amount));
  };

  const edited = ORIGINAL.replace('"amountMin": 200, "amountMax": 400', '"amountMin": 7, "amountMax": 7');
  await text.fill(edited);
  // The mean amount of a draw goes from 300 to 7, and 433.8 * 7 / 300 is 10.12.
  await shows(page.locator("#report"), /wood 43\S+ -> 10\.1/);
  await demo.screenshot("edit");
  assert.deepEqual(await woodOfLastHundred(), new Set([7]));

  await text.fill(edited.replace('"weight": 300', '"weight": 300 300'));
  await shows(page.locator("#errors"), /^The last good table stays in use Line 11: /);
  await shows(page.locator("#lines > .error"), /"id": "iron"/);
  await shows(page.locator("#report"), "");
  await demo.screenshot("mistake");
  assert.deepEqual(await woodOfLastHundred(), new Set([7]));
  await press(page, "Line 11");
  assert.equal(await text.evaluate((text) => text.value.slice(0, text.selectionStart).split("\n").length), 11);

  await text.fill(edited.replace('"weight": 300', '"<b>weight</b>": 300'));
  await shows(page.locator("#errors"), /Line 11: .*<b>weight<\/b>/);

  await demo.reload();
  await shows(page.locator("#errors"), /^The last good table stays in use Line 11: /);
  assert.deepEqual(await woodOfLastHundred(), new Set([7]));

  await text.fill(edited);
  await shows(page.locator("#errors"), "");
  await text.fill(edited.replace('"weight": 5,', '"weight": 500,'));
  await shows(page.locator("#report"), /moved no odds.*Line 20: with pity/);
  await demo.reload();
  assert.deepEqual(await woodOfLastHundred(), new Set([7]));
  await press(page, "Restore");
  await shows(page.locator("#report"), /wood 10\.1\S* -> 43/);
  assert.ok(Math.min(...(await woodOfLastHundred())) >= 200);

  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const [game, table] = [await page.locator("#game").boundingBox(), await text.boundingBox()];
  assert.ok(game.width > 600 && table.x >= game.x + game.width);
  assert.deepEqual(demo.errors, []);
});

test("an edit in the editor changes a drop in the browser, and the editor audits the kills", async (t) => {
  const editor = Editor.withShippedTables();
  t.after(() => editor.remove());
  const site = await serve(t);
  await editor.start("--live");
  const demo = await Demo.open(t, `${site}?seed=7#live=${editor.live}`);
  await demo.started();
  const designer = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  t.after(() => designer.close());
  const woodOfNextHundred = async () => {
    await demo.tap("1");
    const stacks = (await demo.log()).camps.slice(-100).flat();
    return new Set(stacks.filter(({ item }) => item === "wood").map(({ amount }) => amount));
  };

  // The page's site is not allowed yet.
  await designer.goto(editor.url);
  await shows(designer.locator("#notices"), new RegExp(`--allow-origin ${new URL(site).origin}`));
  assert.ok(Math.min(...(await woodOfNextHundred())) >= 200);
  await editor.stop();
  await editor.start("--live", "--allow-origin", site);
  await demo.logged(/the live link is connected/);
  assert.equal(await demo.text.isVisible(), false);

  await designer.goto(`${editor.url}#file=${CAMP}`);
  await designer.getByRole("tab", { name: "Playtest" }).click();
  await shows(designer.locator("#playtest"), /elite_camp.loot.json, 100 kills/);
  await field(designer, "amount of wood").fill("7");
  await save(designer);
  await demo.logged(/wood 43\S+ -> 10\.1/);
  await demo.screenshot("live-game");
  assert.deepEqual(await woodOfNextHundred(), new Set([7]));

  const { camps } = await demo.log();
  const shards = camps.filter((stacks) => stacks.some(({ item }) => item === "heroShard")).length;
  const audit = `changed 1 time.*Nothing here is too unlikely to be luck.*, 200 kills .* heroShard ${shards} `;
  await shows(designer.locator("#playtest"), new RegExp(audit));
  await screenshot(designer, "live-table");
  await designer.locator("#show-playtest").click();
  await shows(designer.locator("#playtest-view"), /a game in a browser \(running\)/);
  await designer.setViewportSize({ width: 1024, height: 700 });
  await screenshot(designer, "live-playtest");
  assert.deepEqual(demo.errors, []);
});

test("typing does not steer the hero, and the game's keys do not reach the browser", async (t) => {
  const demo = await Demo.play(t, "?seed=7");
  const { page, text } = demo;
  // Without a window, Chromium has no shortcuts. So this records whether it would have used the key.
  await page.evaluate(() => {
    window.kept = [];
    const record = (event) => event.isTrusted && !event.defaultPrevented && kept.push(event.code);
    addEventListener("keydown", (event) => setTimeout(record, 0, event), true);
  });
  const keys = ["F1", "F2", "F3", "F4", "F5", "F9", "F1"];
  for (const key of [...keys, "Space", "PageDown", "F12", "Control+1"]) await demo.tap(key);
  assert.deepEqual(await page.evaluate(() => kept.splice(0)), ["F12", "ControlLeft", "Digit1"]);

  await text.click();
  demo.messages.length = 0;
  for (const key of keys) await demo.tap(key);
  assert.deepEqual(await page.evaluate(() => kept.filter((code) => code.startsWith("F"))), []);
  await demo.logged(/Saved in this browser/);

  // The first camp is straight to the right, a few seconds away.
  await page.keyboard.type("1no");
  await page.keyboard.down("d");
  await demo.frames(30);
  await page.waitForTimeout(5000);
  await page.keyboard.up("d");
  assert.match(await text.inputValue(), /1nod/);
  assert.doesNotMatch(demo.messages.join("\n"), /a camp wakes/);
  assert.deepEqual([demo.seed(), (await demo.log()).camps], ["7", []]);

  await text.click();
  await demo.tap("Escape");
  await page.keyboard.down("Space");
  await page.keyboard.down("d");
  await demo.logged(/a camp wakes/);
  await page.keyboard.up("d");
  await demo.logged(/elite-camp dropped/);
  await demo.screenshot("fight");
});

test("a random seed goes in the address, and a save lasts across a reload", async (t) => {
  const demo = await Demo.play(t, "#kept=a%20b");
  const first = demo.seed();
  assert.match(first, RANDOM_SEED);
  await demo.tap("F9");
  await demo.logged(/Cannot load the saved game: this browser has none/);
  for (const key of ["1", "F5", "1"]) await demo.tap(key);
  const next = (await demo.log()).camps.slice(100);
  assert.equal(next.length, 100);

  await demo.tap("n");
  const second = demo.seed();
  assert.match(second, RANDOM_SEED);
  assert.notEqual(second, first);
  await demo.reload();
  assert.equal(demo.seed(), second);
  for (const key of ["F9", "1"]) await demo.tap(key);
  assert.equal(demo.seed(), first);
  assert.deepEqual((await demo.log()).camps, next);
  assert.equal(new URL(demo.page.url()).hash, "#kept=a%20b");

  await demo.page.evaluate(() => {
    localStorage.clear();
    for (let size = 1 << 22; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`filler ${size}`, "x".repeat(size));
      } catch {}
    }
  });
  await demo.tap("F5");
  await demo.logged(/Cannot save: this browser's storage is full/);
});

test("the bar follows the download, also from a host that has the browser unpack it", async (t) => {
  let finish;
  const address = await serve(t, (response, game) => {
    response.setHeader("content-encoding", "gzip");
    response.write(game.subarray(0, game.length / 2));
    finish = () => response.end(game.subarray(game.length / 2));
  });
  const demo = await Demo.open(t, address);
  await eventually(
    () => demo.page.locator("progress").evaluate(({ position }) => position > 0.3 && position < 0.7),
    true,
  );
  await demo.screenshot("loading");
  finish();
  await demo.started();

  await demo.page.locator("#game").evaluate((canvas) => {
    canvas.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext();
  });
  await shows(demo.status, /^The game has stopped \(the browser took its graphics away\)/);
});

test("a failed download says so", async (t) => {
  const failures = [
    [(response) => response.writeHead(404).end(), /gave status 404/],
    [(response) => response.setHeader("content-type", "text/html").end("<p>"), /is missing/],
    [(response) => response.end("other bytes"), /is not the file that this page was built with/],
    [(response, game) => response.end(game.subarray(0, 1e6)), /Reload the page/],
    [(response, game) => response.write(game.subarray(0, 1e6), () => response.destroy()), /Reload the page/],
  ];
  for (const [sendGame, reason] of failures) {
    const demo = await Demo.open(t, await serve(t, sendGame));
    await shows(demo.status, /^The game could not be downloaded/);
    await shows(demo.status, reason);
  }
  const fromDisk = await Demo.open(t, pathToFileURL(join(PAGE, "index.html")).href);
  await shows(fromDisk.status, /needs a web server/);
});

test("a browser without WebGL 2 is told so, and downloads no game", async (t) => {
  const old = await launchBrowser("--disable-webgl2");
  const address = await serve(t, () => assert.fail("it asked for the game"));
  const demo = await Demo.open(t, address, old);
  t.after(() => old.close());
  await shows(demo.status, /needs WebGL 2/);
  await demo.screenshot("no-webgl");
});
