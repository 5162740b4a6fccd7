// Downloads the game and starts it, or says why it cannot.

import { buttons, canvas, cover, find } from "./elements.js";
import start from "./elite_camps.js";
import { option } from "./host.js";
import "./keys.js";
import { openTable, TABLE } from "./table.js";

const status = find("#status", HTMLElement);
const progress = find("progress", HTMLProgressElement);

/** @param {string} message */
function fail(message) {
  // Later errors follow from the first.
  if (progress.hidden) return;
  status.textContent = message;
  progress.hidden = buttons.disabled = true;
  cover.hidden = false;
}

function hasWebGl2() {
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null;
}

/** @param {string} path */
async function get(path) {
  const response = await fetch(path, { cache: "no-cache" });
  if (!response.ok) throw new Error(`${path} gave status ${response.status}`);
  if (response.headers.get("content-type")?.startsWith("text/html")) throw new Error(`${path} is missing`);
  return response;
}

/** The file is compressed, so that the host need not compress it. Some hosts have the browser unpack it. */
async function downloadGame() {
  const [head, body] = ((await get("elite_camps.wasm.gz")).body ?? new Blob().stream()).tee();
  const reader = head.getReader();
  const isGzip = (await reader.read()).value?.[0] === 0x1f;
  reader.cancel().catch(() => {});

  const chunks = (isGzip ? body.pipeThrough(new DecompressionStream("gzip")) : body).getReader();
  const bytes = new Uint8Array(progress.max);
  let length = 0;
  for (let chunk = await chunks.read(); !chunk.done; chunk = await chunks.read()) {
    if (length + chunk.value.length <= bytes.length) bytes.set(chunk.value, length);
    length += chunk.value.length;
    progress.value = length;
  }
  if (length !== bytes.length) throw new Error("elite_camps.wasm.gz is not the file that this page was built with");
  return bytes.buffer;
}

/** @param {unknown} error */
function describe(error) {
  return (error instanceof Error ? error.message : String(error)).replace(/\.$/, "");
}

/** @param {unknown} error */
function stop(error) {
  fail(`The game has stopped (${describe(error)}). Reload the page to start it again.`);
}

async function main() {
  if (!hasWebGl2()) {
    return fail("This demo needs WebGL 2, and this browser has none. Turn on hardware acceleration, or try another.");
  }
  let game;
  try {
    // The editor then has the table's text.
    if (option("live")) document.body.classList.add("linked");
    else openTable(await (await get(`assets/${TABLE}`)).text());
    game = await downloadGame();
  } catch (error) {
    return fail(`The game could not be downloaded (${describe(error)}). Reload the page to try again.`);
  }
  status.textContent = "Starting the game…";
  addEventListener("error", (event) => event.error instanceof WebAssembly.RuntimeError && stop(event.error));
  canvas.addEventListener("webglcontextlost", () => stop("the browser took its graphics away"));
  await start({ module_or_path: game }).catch(stop);
}

// A browser does not load the page again when only the part after `#` changes.
addEventListener("hashchange", () => location.reload());
main();
