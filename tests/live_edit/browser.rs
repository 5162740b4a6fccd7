//! From a key in the browser to another drop in a running game.

use std::{process::Command, thread};

use crate::support::{Editor, Folder, Game, OGRE};

/// The game goes on killing while the designer types.
fn crown_the_ogre(editor: &Editor, game: &mut Game, flags: &[&str]) {
    let (before, after) = ([("gold", 10), ("club", 1)], [("gold", 25), ("crown", 1)]);
    assert_eq!(game.kill("ogre.loot.ron"), before);
    let mut node = Command::new("node");
    node.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/crates/cli/web/tests"))
        .args(["crown_the_ogre.js", &editor.page])
        .args(flags);
    let designer = thread::spawn(move || node.status().unwrap());
    while !designer.is_finished() {
        let drops = game.kill("ogre.loot.ron");
        assert!(
            drops == before || drops == after,
            "a half-made edit went live: {drops:?}"
        );
    }
    assert!(designer.join().unwrap().success());
    game.run_until(|game| game.kill("ogre.loot.ron") == after);
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_save_in_the_browser_reaches_a_game_that_watches_the_files() {
    let folder = Folder::with(&[("ogre.loot.ron", OGRE)]);
    let mut game = Game::new(&folder.assets(), None);
    crown_the_ogre(&Editor::start(&folder), &mut game, &[]);
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_save_in_the_browser_reaches_a_linked_game_and_the_page_shows_its_kills() {
    let [folder, shipped] = [(); 2].map(|()| Folder::with(&[("ogre.loot.ron", OGRE)]));
    let editor = Editor::start(&folder);
    let mut game = Game::new(&shipped.assets(), Some(&editor.live));
    crown_the_ogre(&editor, &mut game, &["playtest"]);
}
