//! One snapshot of everything.

use bevy::{
    ecs::schedule::{MultiThreadedExecutor, SingleThreadedExecutor},
    prelude::*,
};
use bevy_loot::{prelude::*, rand_core::Rng, rng::Keyed};

use crate::support::{COIN, Files, Game, seeded};

const RICH: &str = r#"(
    pity: {"top": (rarity: "top", soft_start: 3, step: "20%", featured: "50%"), "key": (hard: 4, reset_by: ["top"])},
    stock: {"fair": (total: 40, slices: 4, slice_seconds: 10, repeat_seconds: 50)},
    drops: [
        (item: "gold", amount: "1-1000", each_player: "roll", stream: "purse"),
        (item: "lantern", chance: "1/2", amount: "1-3", stock: "fair"),
        (item: "key", chance: "5%", pity: "key"),
        (item: "badge", when: "kills == 9"),
        (pity: "top", pick: [(item: "star", rarity: "top", featured: true), (item: "moon", rarity: "top"), (item: "dust", weight: 40)]),
        (chance: "1/3", skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c"), (item: "d")]),
    ],
)"#;

fn through_json(game: &mut Game) -> LootSave {
    LootSave::from_json(game.save_loot().to_json()).unwrap()
}

#[test]
fn seven_kills_a_save_a_new_app_and_twenty_more_are_twenty_seven_kills() {
    for &generator in Generator::ALL {
        let start = |plugin: LootPlugin| {
            let (mut game, table) = Game::with_table(RICH, plugin);
            let hero = game.spawn(Pity::default()).id();
            (game, table, hero)
        };
        let (mut unbroken, table, hero) = start(seeded().with_generator(generator));
        let expected = unbroken.farm(&table, hero, 27);

        let (mut first, table, hero) = start(seeded().with_generator(generator));
        let mut items = first.farm(&table, hero, 7);
        let (mut second, table, hero) = start(seeded().with_seed("another"));
        second.load_loot(through_json(&mut first));
        items.extend(second.farm(&table, hero, 20));
        assert_eq!(items, expected);
        assert_eq!(second.save_loot(), unbroken.save_loot());
    }
}

#[test]
fn loading_a_save_cannot_reroll_even_a_death_that_was_waiting() {
    let (mut game, table) = Game::with_table(RICH, seeded());
    let hero = game.spawn((Pity::default(), LootId::new("hero"))).id();
    game.farm(&table, hero, 4);
    game.spawn((
        table.clone(),
        Transform::from_xyz(7.0, 0.0, 0.0),
        Slain::by(hero),
    ));
    let save = through_json(&mut game);
    let tries = [(); 3].map(|()| {
        game.kill(&table, Slain::by(hero));
        let drops: Vec<_> = game
            .drops()
            .iter()
            .map(|drop| (drop.item, drop.amount, drop.recipient, drop.position))
            .collect();
        game.load_loot(save.clone());
        drops
    });
    assert_eq!(tries[0][0].3.x, 7.0);
    assert!(tries[0] == tries[1] && tries[1] == tries[2]);
}

#[test]
fn counters_are_kept_until_their_player_and_their_table_come_back() {
    let counting = r#"(pity: {"key": (hard: 10)}, drops: [(item: "key", chance: 0, pity: "key")])"#;
    let (mut old, table) = Game::with_table(counting, seeded());
    let [ann, bo] = ["ann", "bo"].map(|id| old.spawn((Pity::default(), LootId::new(id))).id());
    old.farm(&table, ann, 9);
    old.farm(&table, bo, 2);
    // Away during the save, with one more death still to be rolled.
    old.kill(&table, Slain::by(bo));
    old.despawn(bo);
    old.drain();

    let (mut edited, table) = Game::with_table(COIN, seeded());
    edited.load_loot(through_json(&mut old));
    let ann = edited
        .spawn(LootId::new("ann"))
        .insert(Pity::default())
        .id();
    assert_eq!(edited.farm(&table, ann, 2), ["coin"; 2]);

    let (mut restored, table) = Game::with_table(counting, seeded());
    restored.load_loot(through_json(&mut edited));
    let [ann, bo] = ["ann", "bo"].map(|id| restored.spawn((Pity::default(), LootId::new(id))).id());
    assert_eq!(restored.misses(bo, "key"), 3);
    assert_eq!(restored.farm(&table, ann, 1), ["key"]);
}

#[test]
fn a_lone_player_may_be_spawned_after_the_load() {
    let (mut game, table) = Game::with_table(
        r#"(pity: {"key": (hard: 10)}, drops: [(item: "key", chance: 0, pity: "key")])"#,
        seeded(),
    );
    let hero = game.spawn(Pity::default()).id();
    game.farm(&table, hero, 6);
    let save = through_json(&mut game);
    game.despawn(hero);
    game.load_loot(save);
    game.spawn((table.clone(), Pity::default()));
    let hero = game.spawn(Pity::default()).id();
    assert_eq!(game.misses(hero, "key"), 6);
}

#[derive(Clone, Copy)]
enum SessionStep {
    Kill {
        table: usize,
        killer: usize,
        with_party: bool,
    },
    Wait(f64),
    Edit,
    Frame,
    SaveAndLoadIntoANewApp,
    PlayOnAndLoad,
    Reload,
    BrokenSave,
}

/// A run that can be broken off at any point.
struct Session {
    game: Game,
    players: [Entity; 2],
    texts: [String; 2],
    drops: Vec<(u64, ItemId, u64, Option<usize>)>,
    is_threaded: bool,
}

const PATHS: [&str; 2] = ["a.loot.ron", "b.loot.ron"];

impl Session {
    fn new(texts: [String; 2], generator: Generator, is_threaded: bool) -> Self {
        let files = Files::new(&[(PATHS[0], &texts[0]), (PATHS[1], &texts[1])]);
        let mut game = Game::with_files(&files, seeded().with_generator(generator));
        for (_, schedule) in game.resource_mut::<Schedules>().iter_mut() {
            if is_threaded {
                schedule.set_executor(MultiThreadedExecutor::new())
            } else {
                schedule.set_executor(SingleThreadedExecutor::new())
            };
        }
        let players = ["ann", "bo"].map(|id| game.spawn((Pity::default(), LootId::new(id))).id());
        for path in PATHS {
            game.ready(path);
        }
        Self {
            game,
            players,
            texts,
            drops: Vec::new(),
            is_threaded,
        }
    }

    fn collect(&mut self) {
        let player = |entity| {
            self.players
                .iter()
                .position(|player| Some(*player) == entity)
        };
        self.drops.extend(
            self.game
                .take::<DropEvent>()
                .iter()
                .map(|drop| (drop.roll, drop.item, drop.amount, player(drop.recipient))),
        );
    }

    fn insert(&mut self, text: &str) {
        self.game
            .resource_mut::<LootLibrary>()
            .replace_text(PATHS[0], text);
    }

    fn play(&mut self, step: SessionStep) {
        match step {
            SessionStep::Kill {
                table,
                killer,
                with_party,
            } => {
                let table = self.game.load(PATHS[table]);
                self.game.kill(
                    &table,
                    Slain::by(self.players[killer])
                        .with_party(self.players.into_iter().filter(|_| with_party)),
                );
            }
            SessionStep::Wait(seconds) => {
                let clock = self.game.loot(|loot| loot.state().clock());
                self.game.set_loot_clock(clock + seconds);
            }
            SessionStep::Edit => {
                self.game.drain();
                self.texts[0] = self.texts[0].replacen("weight: 4", "weight: 41", 1);
                self.play(SessionStep::Reload);
            }
            SessionStep::Frame => self.game.update(),
            SessionStep::SaveAndLoadIntoANewApp => {
                let (save, drops) = (
                    through_json(&mut self.game),
                    std::mem::take(&mut self.drops),
                );
                *self = Self {
                    drops,
                    ..Self::new(self.texts.clone(), Generator::Keyed, self.is_threaded)
                };
                self.game.load_loot(save);
            }
            SessionStep::PlayOnAndLoad => {
                let (save, table) = (through_json(&mut self.game), self.game.load(PATHS[0]));
                self.game.farm(&table, self.players[0], 5);
                self.game.load_loot(save);
            }
            SessionStep::Reload => {
                self.texts[0].push(' ');
                self.insert(&self.texts[0].clone());
                self.game.update();
            }
            SessionStep::BrokenSave => self.insert("(drops: ["),
        }
        self.collect();
    }
}

#[test]
fn random_saves_loads_and_reloads_end_where_the_unbroken_run_does() {
    for seed in 0..9u64 {
        let mut rng = Keyed::new(seed, "moves", 0);
        let mut below = |bound: u64| (rng.next_u64() % bound) as usize;
        let moves: Vec<_> = (0..120)
            .map(|_| match below(40) {
                0 => SessionStep::SaveAndLoadIntoANewApp,
                1 | 2 => SessionStep::PlayOnAndLoad,
                3 | 4 => SessionStep::Reload,
                5 => SessionStep::BrokenSave,
                6 => SessionStep::Edit,
                7..=10 => SessionStep::Frame,
                11..=16 => SessionStep::Wait(below(12) as f64 - 2.0),
                _ => SessionStep::Kill {
                    table: below(2),
                    killer: below(2),
                    with_party: below(3) == 0,
                },
            })
            .collect();
        let run = |moves: &mut dyn Iterator<Item = &SessionStep>, is_threaded| {
            let mut session = Session::new(
                [RICH; 2].map(str::to_owned),
                Generator::ALL[seed as usize % 3],
                is_threaded,
            );
            for step in moves {
                session.play(*step);
            }
            session.game.drain();
            session.collect();
            (session.drops, session.game.save_loot().to_json())
        };
        let unbroken = run(
            &mut moves.iter().filter(|step| {
                matches!(
                    step,
                    SessionStep::Kill { .. } | SessionStep::Wait(_) | SessionStep::Edit
                )
            }),
            false,
        );
        assert!(unbroken.0.len() > 100);
        for is_threaded in [false, true] {
            assert_eq!(run(&mut moves.iter(), is_threaded), unbroken, "seed {seed}");
        }
    }
}

#[test]
fn a_request_for_offers_is_answered_after_a_load() {
    let ron = r#"(drops: [(item: "gold", amount: "1-1000000")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let hero = game.spawn(LootId::new("ann")).id();
    game.request_offers(Opening::table(&table).by(hero));
    let save = LootSave::from_json(game.save_loot().to_json()).unwrap();
    game.update();
    let expected = game.take::<OffersRolled>().remove(0).stacks;

    let (mut game, _) = Game::with_table(ron, seeded().with_seed(2));
    game.load_loot(save);
    let hero = game.spawn(LootId::new("ann")).id();
    assert!(game.drops().is_empty());
    let offers = game.take::<OffersRolled>();
    assert_eq!(offers.len(), 1);
    assert_eq!(
        (offers[0].player, &offers[0].stacks),
        (Some(hero), &expected)
    );
}
