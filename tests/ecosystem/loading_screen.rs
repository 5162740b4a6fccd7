//! `bevy_asset_loader`.

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_asset_loader::prelude::*;
use bevy_loot::prelude::*;

use crate::support::{COIN, Files, Game, seeded};

const BOSS: &str = r#"(drops: [(table: "common.loot.ron")])"#;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Loading,
    Game,
    Error,
}

#[derive(AssetCollection, Resource)]
struct Tables {
    #[asset(path = "boss.loot.ron")]
    boss: Handle<DropTable>,
}

fn start(files: &Files) -> Game {
    let mut game = Game::with_files(files, seeded());
    let loading = LoadingState::new(Screen::Loading)
        .continue_to_state(Screen::Game)
        .on_failure_continue_to_state(Screen::Error)
        .load_collection::<Tables>();
    game.0
        .add_plugins(StatesPlugin)
        .init_state::<Screen>()
        .add_loading_state(loading);
    game
}

fn screen(game: &Game) -> Screen {
    **game.resource::<State<Screen>>()
}

fn next_screen(game: &mut Game) -> Screen {
    game.until("the next screen", |game| screen(game) != Screen::Loading);
    screen(game)
}

#[test]
fn a_loading_screen_waits_for_the_files_that_a_table_needs() {
    let files = Files::new(&[("boss.loot.ron", BOSS), ("common.loot.ron", COIN)]);
    files.hold_back("common.loot.ron");
    let mut game = start(&files);
    let boss = game.load("boss.loot.ron");
    game.until("the first file", |game| {
        game.resource::<AssetServer>().is_loaded(&boss.0)
    });
    for _ in 0..20 {
        game.update();
    }
    assert_eq!(screen(&game), Screen::Loading);

    files.release("common.loot.ron");
    assert_eq!(next_screen(&mut game), Screen::Game);
    let boss = Opening::table(&game.resource::<Tables>().boss);
    assert_eq!(game.roll_offers(boss).unwrap()[0].item, "coin");
}

#[test]
fn a_loading_screen_does_not_pass_a_table_that_has_failed() {
    let cases: [&[_]; 5] = [
        &[],
        &[("boss.loot.ron", "(drops: [")],
        &[(
            "boss.loot.ron",
            r#"(drops: [(item: "gem", chance: "1%", pity: "unknown")])"#,
        )],
        &[("boss.loot.ron", BOSS)],
        &[("boss.loot.ron", BOSS), ("common.loot.ron", "(drops: [")],
    ];
    for files in cases {
        let mut game = start(&Files::new(files));
        assert_eq!(next_screen(&mut game), Screen::Error, "{files:?}");
    }
}
