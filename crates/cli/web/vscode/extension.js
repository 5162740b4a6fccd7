// Starts `loot lsp` for table files. The server does everything else.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function activate() {
  const command = vscode.workspace.getConfiguration("loot").get("path", "loot");
  // A rename edits CSV files too, so the server must have their unsaved text.
  const documentSelector = [{ scheme: "file", pattern: "**/*.loot.{ron,json,toml,csv,tsv}" }];
  client = new LanguageClient("loot", "bevy_loot", { command, args: ["lsp"] }, { documentSelector });
  await client.start();
}

/** @returns {Promise<void>} */
async function deactivate() {
  await client?.stop();
}

module.exports = { activate, deactivate };
