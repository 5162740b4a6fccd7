//! A real editor, with the set-up that the docs give.

use std::{env, process::Command};

use serde_json::{Value, json};

use crate::support::{Folder, has, run};

const WOLF: &str =
    "(name: \"狼🐺\", drops: [(item: \"pelt\", chance: \"1/8\"), (table: \"gems.loot.toml\")])\r\n";

/// Types, fixes and renames as a user does, and writes what the editor showed to `seen.json`.
const SESSION: &str = r#"
local seen = {}
local function wait(what, test)
  assert(vim.wait(60000, test, 10), what)
end
local function line()
  return vim.api.nvim_buf_get_lines(0, 0, 1, true)[1]
end

-- The rename must fit this sheet as it is typed, and not as it is saved.
vim.cmd("edit assets/bear.loot.csv")
vim.fn.append(1, "fang,1%")
vim.cmd("hide edit assets/wolf.loot.ron")
wait("the server", function()
  local clients = vim.lsp.get_clients or vim.lsp.buf_get_clients
  local _, client = next(clients())
  return client and client.initialized
end)

vim.cmd("s/chance/chanse/")
wait("the error", function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
seen.message = found.message
seen.underlined = line():sub(found.col + 1, found.end_col)

vim.ui.select = function(choices, _, choose) choose(choices[1]) end
vim.lsp.buf.code_action()
wait("the fix", function() return #vim.diagnostic.get(0) == 0 end)

if vim.lsp.inlay_hint then
  wait("the hints", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 2 end)
  seen.hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label
end

vim.fn.search("pelt")
vim.lsp.buf.hover()
wait("the hover", function() return #vim.api.nvim_list_wins() == 2 end)
seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2]), 0, -1, true)

vim.lsp.buf.rename("fur")
wait("the rename", function() return line():find("fur") ~= nil end)
vim.cmd("wall")

vim.fn.search("gems")
vim.lsp.buf.definition()
wait("the definition", function() return vim.fn.expand("%:t") == "gems.loot.toml" end)
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
"#;

#[test]
#[ignore = "needs Neovim"]
fn neovim_shows_errors_and_odds_and_applies_a_fix_and_a_rename() {
    let manual = include_str!("../../../../../docs/language-server.md");
    let set_ups: Vec<_> = manual
        .split("```lua")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    let folder = Folder::with(&[
        ("assets/wolf.loot.ron", WOLF),
        ("assets/bear.loot.csv", "item,chance\npelt,5%\n"),
        (
            "assets/gems.loot.toml",
            "\u{FEFF}drops = [{note = '💎', item = 'pelt', chance = 0}]\n",
        ),
        (
            "init.lua",
            &format!(
                "if vim.fn.has('nvim-0.10') == 1 then {} else {} end",
                set_ups[0], set_ups[1]
            ),
        ),
        ("session.lua", SESSION),
    ]);
    // The set-ups start a program called `loot`.
    let binaries = folder.path("bin");
    std::fs::create_dir(&binaries).unwrap();
    std::fs::copy(env!("CARGO_BIN_EXE_bevy_loot_cli"), binaries.join("loot")).unwrap();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut neovim = Command::new("nvim");
    neovim
        .args([
            "--headless",
            "-n",
            "-i",
            "NONE",
            "-u",
            "init.lua",
            "-c",
            "luafile session.lua",
            "-c",
            "qall!",
        ])
        .current_dir(folder.path(""))
        .env("PATH", path);
    for variable in [
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        "XDG_CACHE_HOME",
    ] {
        neovim.env(variable, folder.path("home"));
    }
    let output = run(&mut neovim).exits_with(0);
    assert!(folder.path("seen.json").exists(), "{}", output.err);

    let seen: Value = serde_json::from_str(&folder.read("seen.json")).unwrap();
    println!("{seen}");
    assert_eq!(
        seen["message"],
        "unknown key `chanse`\ndid you mean `chance`?"
    );
    assert_eq!(seen["underlined"], "chanse");
    assert!([Value::Null, json!("12.5%, 1 in 8")].contains(&seen["hint"]));
    has(&seen["hover"].to_string(), "12.5% a kill, 1 in 8");
    has(&output.err, "Old saves will still have `pelt`");
    assert_eq!(
        folder.read("assets/wolf.loot.ron"),
        WOLF.replace("pelt", "fur")
    );
    assert_eq!(
        folder.read("assets/bear.loot.csv"),
        "item,chance\nfang,1%\nfur,5%\n"
    );
    assert_eq!(
        folder.read("assets/gems.loot.toml"),
        "\u{FEFF}drops = [{note = '💎', item = 'fur', chance = 0}]\n"
    );
}
