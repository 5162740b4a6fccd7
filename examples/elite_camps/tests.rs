//! Plays the game with no window, through real key events and a copy of the real assets.

mod inspector;
mod play;
mod playtest;

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use bevy::{ecs::system::RunSystemOnce, prelude::*};
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;
use tempfile::TempDir;

use crate::{
    Options,
    combat::FighterKind,
    drops::Inventory,
    game::{self, position},
    headless::{self, CampTotals},
    party::Hero,
};

struct Game {
    app: App,
    hero: Entity,
    folder: PathBuf,
    _keep: TempDir,
}

#[derive(Resource, Default)]
struct Drops(Vec<DropEvent>);

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &to)
        } else {
            _ = fs::copy(entry.path(), to).unwrap()
        }
    }
}

impl Game {
    fn new() -> Self {
        let keep = TempDir::new().unwrap();
        let folder = keep.path().canonicalize().unwrap();
        let (assets, out) = (folder.join("assets"), folder.join("out"));
        copy(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("assets"),
            &assets,
        );
        let mut app = headless::app(&Options {
            seed: Some("TEST".into()),
            live: None,
            headless: true,
            kills: 1,
            assets,
            out,
        });
        app.init_resource::<Drops>().add_observer(
            |drop: On<DropEvent>, mut drops: ResMut<Drops>| drops.0.push(drop.clone()),
        );
        let hero = app
            .world_mut()
            .query_filtered::<Entity, With<Hero>>()
            .single(app.world())
            .unwrap();
        Self {
            app,
            hero,
            folder,
            _keep: keep,
        }
    }

    /// A frame is a tenth of a second.
    fn wait(&mut self, frames: usize) {
        for _ in 0..frames {
            self.app.update();
        }
    }

    #[track_caller]
    fn wait_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_done(self) {
            assert!(
                Instant::now() < deadline,
                "it never happened; the screen says:\n{}",
                self.screen()
            );
            self.app.update();
        }
    }

    fn hold(&mut self, button: impl Buttonlike, frames: usize) {
        button.press(self.app.world_mut());
        self.wait(frames);
        button.release(self.app.world_mut());
        self.wait(1);
    }

    fn tap(&mut self, button: impl Buttonlike) {
        self.hold(button, 1);
    }

    fn ask<T: 'static>(&mut self, question: impl Fn(&Loot) -> T + Send + Sync + 'static) -> T {
        self.app
            .world_mut()
            .run_system_once(move |loot: Loot| question(&loot))
            .unwrap()
    }

    fn position(&self) -> Vec2 {
        position(self.app.world().get(self.hero).unwrap())
    }

    fn go_to(&mut self, spot: Vec2) {
        self.app
            .world_mut()
            .get_mut::<Transform>(self.hero)
            .unwrap()
            .translation = spot.extend(0.0);
    }

    fn count(&mut self, kind: FighterKind) -> usize {
        self.app
            .world_mut()
            .query::<&FighterKind>()
            .iter(self.app.world())
            .filter(|found| **found == kind)
            .count()
    }

    /// Stands at a lair and strikes until a table has dropped.
    fn fight(&mut self, lair: Vec2, table: &str) -> Vec<DropEvent> {
        self.drops();
        self.go_to(lair);
        KeyCode::Space.press(self.app.world_mut());
        self.wait_until(|game| {
            game.app
                .world()
                .resource::<Drops>()
                .0
                .iter()
                .any(|drop| drop.table == table.into())
        });
        KeyCode::Space.release(self.app.world_mut());
        self.drops()
    }

    /// What has dropped since the last call.
    fn drops(&mut self) -> Vec<DropEvent> {
        std::mem::take(&mut self.app.world_mut().resource_mut::<Drops>().0)
    }

    /// The drops of the next 100 camps.
    fn hundred_camps(&mut self) -> Vec<(ItemId, u64)> {
        self.drops();
        self.tap(KeyCode::Digit1);
        self.drops()
            .iter()
            .map(|drop| (drop.item, drop.amount))
            .collect()
    }

    fn camps(&self) -> u64 {
        self.app.world().resource::<CampTotals>().camps
    }

    fn inventory(&self) -> Inventory {
        self.app
            .world()
            .get::<Inventory>(self.hero)
            .unwrap()
            .clone()
    }

    fn edit(&self, asset: &str, old: &str, new: &str) {
        let path = self.folder.join("assets").join(asset);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{asset} has no {old}");
        fs::write(path, text.replacen(old, new, 1)).unwrap();
    }

    fn edit_camp(&self, old: &str, new: &str) {
        self.edit(game::CAMP_TABLE, old, new);
    }

    /// The visible text of the inspector, in reading order, with `|` after each piece.
    fn screen(&mut self) -> String {
        fn read(world: &World, entity: Entity) -> String {
            if world
                .get::<Node>(entity)
                .is_some_and(|node| node.display == Display::None)
            {
                return String::new();
            }
            let own = world
                .get::<TextSpan>(entity)
                .map(|span| format!("{}|", span.0));
            let children = world
                .get::<Children>(entity)
                .into_iter()
                .flatten()
                .map(|child| read(world, *child));
            own.into_iter().chain(children).collect()
        }
        let mut roots = self
            .app
            .world_mut()
            .query_filtered::<Entity, (With<Node>, Without<ChildOf>)>();
        roots
            .iter(self.app.world())
            .map(|root| read(self.app.world(), root))
            .collect()
    }

    #[track_caller]
    fn wait_for_text(&mut self, text: &str) {
        self.wait_until(|game| game.screen().contains(text));
    }
}
