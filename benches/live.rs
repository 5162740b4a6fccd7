//! The live link: the time from a save to the first kill that has it, and the cost to a frame.
//! The game runs at 60 frames a second, and kills 10 monsters in each.

#[path = "../tests/live_edit/support.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::{
    thread,
    time::{Duration, Instant},
};

use bevy_loot::prelude::*;
use support::{Editor, Folder, Game};

const TABLE: &str = "m0.loot.ron";

fn monster(gold: u64) -> String {
    format!(r#"(drops: [(item: "gold", amount: {gold}), (item: "gem", chance: "5%")])"#)
}

fn folder(tables: usize) -> Folder {
    let folder = Folder::with(&[]);
    for index in 0..tables {
        folder.write(&format!("m{index}.loot.ron"), monster(1));
    }
    folder
}

/// Returns the gold of its first kill.
fn frame(game: &mut Game, times: &mut Vec<Duration>) -> u64 {
    let start = Instant::now();
    let stacks = game.kill_in_one_frame(TABLE, 10);
    times.push(start.elapsed());
    thread::sleep(Duration::from_micros(16_667).saturating_sub(start.elapsed()));
    stacks[0].1
}

fn print(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("{name:<44} median {median:>9.2?}   worst {worst:>9.2?}");
}

fn frames(name: &str, game: &mut Game) {
    let mut times = Vec::new();
    for _ in 0..200 {
        frame(game, &mut times);
    }
    print(name, times);
}

fn start(assets: &Folder, tables: usize, live: Option<&str>) -> Game {
    let mut game = Game::new(&assets.assets(), live);
    let mut library = game.app.world_mut().resource_mut::<LootLibrary>();
    for index in 1..tables {
        library.replace_text(format!("m{index}.loot.ron").as_str(), monster(1));
    }
    game.kill(TABLE);
    game.run_until(|game| game.app.world().resource::<LootLibrary>().is_settled());
    game
}

fn main() {
    for tables in [20, 2000] {
        println!("{tables} tables");
        let (edited, shipped) = (folder(tables), folder(1));
        frames(
            "a frame without the link",
            &mut start(&shipped, tables, None),
        );
        let address = Editor::start(&edited).live.clone();
        let mut game = start(&shipped, tables, Some(&address));
        frames("a frame while the editor is away", &mut game);
        let _editor = Editor::start(&edited);
        frames("a frame while it connects, and after", &mut game);

        let (mut waits, mut times) = (Vec::new(), Vec::new());
        for gold in 2..42 {
            // So that saves fall at all moments between two requests.
            for _ in 0..gold % 13 {
                frame(&mut game, &mut times);
            }
            edited.write(TABLE, monster(gold));
            let saved = Instant::now();
            while frame(&mut game, &mut times) != gold {}
            waits.push(saved.elapsed());
        }
        print("a frame during 40 saves by another program", times);
        print("from such a save to its first kill", waits);
    }
}
