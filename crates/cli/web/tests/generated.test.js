// The files that come from elsewhere. With UPDATE=1, these tests write them again.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { compile } from "json-schema-to-typescript";
import { Editor } from "./support.js";

const web = (path) => new URL(`../${path}`, import.meta.url);
const read = (path) => fs.readFileSync(web(path), "utf8").replaceAll("\r\n", "\n");

function expectFile(path, text) {
  if (process.env.UPDATE) fs.writeFileSync(web(path), text);
  assert.equal(read(path), text, `${path} is outdated: run this test with UPDATE=1`);
}

test("the page's types are those of the server", async () => {
  const editor = new Editor();
  try {
    await editor.start();
    const schema = await (await fetch(`${editor.url}api/types`, { method: "POST" })).json();
    // The comments stay in the Rust structs. A key may itself be called `description`.
    const withoutText = (key, value) => (key === "description" && typeof value === "string" ? undefined : value);
    const types = await compile(JSON.parse(JSON.stringify(schema, withoutText)), "Api", {
      bannerComment: "// Generated from src/editor/api.rs by tests/generated.test.js.",
      additionalProperties: false,
      style: { printWidth: 120, bracketSpacing: true, objectWrap: "collapse" },
    });
    expectFile("editor/types.d.ts", types);
  } finally {
    await editor.remove();
  }
});

test("the copy of Preact is the package's, unchanged", () => {
  for (const path of ["dist/preact.mjs", "hooks/dist/hooks.mjs", "LICENSE"]) {
    expectFile(`vendor/${path.split("/").at(-1)}`, read(`node_modules/preact/${path}`));
  }
});
