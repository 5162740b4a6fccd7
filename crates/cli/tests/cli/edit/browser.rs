//! Runs the scripts in `web/tests`.

use std::process::Command;

use crate::support::run;

pub fn node() -> Command {
    let mut node = Command::new("node");
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/web/tests"));
    node.env("LOOT", env!("CARGO_BIN_EXE_bevy_loot_cli"));
    node
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn in_a_browser_the_editor_does_each_job() {
    run(node().args(["--test", "--test-concurrency=1"])).exits_with(0);
}
