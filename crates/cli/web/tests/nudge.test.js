import assert from "node:assert/strict";
import { test } from "node:test";
import { nudge } from "../editor/nudge.js";

test("a step keeps the spelling, and stays in range", () => {
  for (const [key, text, steps, expected] of [
    ["chance", "1/50", 1, "1/49"],
    ["chance", "1 in 40", -2, "1 in 42"],
    ["chance", "2/5", 9, "2/2"],
    ["chance", "1/32,768", 1, "1/31,768"],
    ["chance", "2.5%", 1, "2.6%"],
    ["chance", "2,5 %", -1, "2,4 %"],
    ["chance", "99%", 5, "100%"],
    ["chance", "0.95", 10, "1.00"],
    ["chance", "1.00", 1, "1.00"],
    ["chance", "0,125", 1, "0,126"],
    ["weight", "500", 1, "510"],
    ["weight", "100", -1, "99"],
    ["weight", "3", -7, "0"],
    ["amount", "2~5", -4, "0~3"],
    ["amount", "200-400", 1, "210-410"],
    ["amount", "2d6", 1, null],
    ["weight", "level * 2", 1, null],
    ["scale", "100%", 1, "101%"],
  ]) {
    assert.equal(nudge(key, text, steps), expected, `${text} by ${steps}`);
  }
});
