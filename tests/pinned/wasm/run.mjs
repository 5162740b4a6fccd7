// Runs the program that `main.rs` builds, and prints its report.

import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
try {
  // A panic is a trap, which ends Node with an error.
  process.exitCode = instance.exports.main(0, 0);
} finally {
  const memory = Buffer.from(instance.exports.memory.buffer).toString();
  const report = memory.match(/<REPORTREPORT>([^\0]*?)<\/REPORTREPORT>/);
  console.log(report ? report[1] : "the program left no report");
  if (!report) process.exitCode = 1;
}
