// The real command on a folder of real files, and Chromium on its page.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const REPOSITORY = fileURLToPath(new URL("../../../..", import.meta.url));

export function launchBrowser(...flags) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => fs.existsSync(path));
  assert.ok(executablePath, "this needs Chromium: on PATH, or named by CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

/** A temporary `assets` folder, and `loot edit` on it. LOOT names the command. */
export class Editor {
  folder = fs.mkdtempSync(join(tmpdir(), "loot-edit-"));

  constructor(files = {}) {
    fs.mkdirSync(this.path(""));
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  static withShippedTables() {
    const editor = new Editor();
    fs.cpSync(join(REPOSITORY, "assets/loot"), editor.path("loot"), { recursive: true });
    return editor;
  }

  path(name) {
    return join(this.folder, "assets", name);
  }

  write(name, content) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Runs another `loot` command in a folder, and returns what it printed. */
  run(cwd, ...flags) {
    return execFileSync(process.env.LOOT, flags, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  }

  async start(...more) {
    assert.ok(process.env.LOOT, "set LOOT to the path of the `loot` command");
    const flags = ["edit", "--no-open", "--drafts", "drafts", ...more];
    this.command = spawn(process.env.LOOT, flags, { cwd: this.folder, stdio: ["ignore", "pipe", "ignore"] });
    const addresses = [];
    for await (const line of createInterface(this.command.stdout)) {
      addresses.push(line);
      [this.url, this.live] = addresses;
      if (this.live || !more.includes("--live")) return;
    }
    assert.fail("the command printed no address");
  }

  async stop() {
    if (this.command?.kill("SIGKILL")) await once(this.command, "exit");
  }

  async remove() {
    await this.stop();
    fs.rmSync(this.folder, { recursive: true });
  }
}

/** Waits until `read` gives `expected`, or text that matches it. */
export async function eventually(read, expected) {
  const deadline = Date.now() + Number(process.env.PATIENCE_MS ?? 30_000);
  for (;;) {
    const found = await read();
    try {
      return expected instanceof RegExp ? assert.match(found, expected) : assert.deepEqual(found, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(25);
  }
}

/** Waits for the text of an element. Each run of white space counts as one space. */
export function shows(locator, expected) {
  return eventually(async () => (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ").trim(), expected);
}

export function field(page, label) {
  return page.getByLabel(label, { exact: true });
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

export async function save(page) {
  await page.keyboard.press("Control+s");

  await page.locator("#review-odds h3").first().waitFor();
  await page.keyboard.press("Control+Enter");
  await shows(page.locator("#show-review"), "Nothing to save");
}
