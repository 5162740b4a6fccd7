//! Players who log out, log in, and move between worlds.

use bevy::prelude::*;
use bevy_loot::{prelude::*, rand_core::Rng, rng::Keyed};

use crate::support::{Files, Game, seeded};

const BOSS: &str = r#"(pity: {"key": (hard: 50)}, drops: [
    (item: "key", chance: 0, pity: "key"),
    (item: "trophy", when: "first_kill"),
])"#;
const GOLD: &str = r#"(drops: [(item: "gold", amount: "1-1000000000", each_player: "roll")])"#;

fn spawn(game: &mut Game, id: &LootId) -> Entity {
    game.spawn((id.clone(), Pity::default())).id()
}

fn take_through_json(game: &mut Game, id: &LootId) -> PlayerLoot {
    PlayerLoot::from_json(game.take_player_loot(id).to_json()).unwrap()
}

fn amounts(game: &mut Game) -> Vec<u64> {
    game.drops().iter().map(|drop| drop.amount).collect()
}

#[track_caller]
fn assert_holds_nothing_of(game: &mut Game, id: &LootId) {
    let save = game.save_loot().to_json();
    assert!(!save.contains(&format!("\"{id}\"")), "{save}");
}

#[test]
fn rewards_that_were_spent_on_another_server_do_not_drop_again() {
    let ann = LootId::new("ann");
    for (take_first, put_first) in [(false, false), (false, true), (true, false), (true, true)] {
        let travel = |from: &mut Game, hero, to: &mut Game| {
            if !take_first {
                from.despawn(hero);
            }
            let row = take_through_json(from, &ann);
            if take_first {
                from.despawn(hero);
            }
            assert_holds_nothing_of(from, &ann);
            if put_first {
                to.put_player_loot(row);
                spawn(to, &ann)
            } else {
                let hero = spawn(to, &ann);
                to.put_player_loot(row);
                hero
            }
        };
        let (mut a, table_a) = Game::with_table(BOSS, seeded());
        let (mut b, table_b) = Game::with_table(BOSS, seeded());
        let hero = spawn(&mut a, &ann);
        assert_eq!(a.farm(&table_a, hero, 49), ["trophy"]);
        a.entity_mut(hero)
            .insert(ForcedDrops::from(ForcedDrop::new("sword")));

        let hero = travel(&mut a, hero, &mut b);
        assert_eq!(b.farm(&table_b, hero, 1), ["sword", "key"]);
        let hero = travel(&mut b, hero, &mut a);
        assert!(a.farm(&table_a, hero, 1).is_empty());
        assert_eq!(a.misses(hero, "key"), 1);
    }
}

#[test]
fn an_empty_row_wins_over_stored_state_and_over_the_spawned_components() {
    let ann = LootId::new("ann");
    let (mut game, table) = Game::with_table(BOSS, seeded());
    let hero = spawn(&mut game, &ann);
    game.farm(&table, hero, 49);
    let outdated = game.get::<Pity>(hero).unwrap().clone();
    game.despawn(hero);

    game.put_player_loot(PlayerLoot::new(ann.clone()));
    let hero = game.spawn((ann.clone(), outdated)).id();
    assert_eq!(game.farm(&table, hero, 3), ["trophy"]);

    // A respawn still keeps the progress.
    game.despawn(hero);
    let hero = spawn(&mut game, &ann);
    assert_eq!(game.misses(hero, "key"), 3);
}

#[test]
fn a_copy_changes_nothing_and_putting_it_back_doubles_no_pending_death() {
    let ann = LootId::new("ann");
    let (mut game, table) = Game::with_table(BOSS, seeded());
    let hero = spawn(&mut game, &ann);
    game.kill(&table, Slain::by(hero));
    let before = game.save_loot();
    let copy = game.player_loot(&ann);
    assert_eq!(game.save_loot(), before);
    game.put_player_loot(copy);
    assert_eq!(game.items(), ["trophy"]);
    assert_eq!(game.misses(hero, "key"), 1);
}

#[test]
fn a_row_that_arrives_just_after_a_kill_does_not_lose_it() {
    let ann = LootId::new("ann");
    let (mut game, table) = Game::with_table(BOSS, seeded());
    let hero = spawn(&mut game, &ann);
    game.kill(&table, Slain::by(hero));
    game.put_player_loot(PlayerLoot::new(ann));
    assert_eq!(game.items(), ["trophy"]);
    assert_eq!(game.misses(hero, "key"), 1);
}

#[test]
fn a_pending_party_death_reaches_each_player_once_in_their_own_world() {
    let ron = r#"(drops: [(item: "head"), (item: "xp", amount: "=players", each_player: "roll")])"#;
    let ids = ["ann", "bo"].map(LootId::new);
    for (is_loading, leaver) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        let files = Files::new(&[("t.loot.ron", ron)]);
        files.hold_back("t.loot.ron");
        let mut a = Game::with_files(&files, seeded());
        if !is_loading {
            files.release("t.loot.ron");
            a.ready("t.loot.ron");
        }
        let table = a.load("t.loot.ron");
        let players = ids.each_ref().map(|id| spawn(&mut a, id));
        a.kill(&table, Slain::by(players[0]).with_party(players));
        let row = take_through_json(&mut a, &ids[leaver]);
        a.despawn(players[leaver]);
        files.release("t.loot.ron");

        let (mut b, _) = Game::with_table(ron, seeded());
        b.put_player_loot(row);
        assert!(b.items().is_empty());
        let arrived = spawn(&mut b, &ids[leaver]);

        let stayer = 1 - leaver;
        for (game, index, entity) in [(&mut a, stayer, players[stayer]), (&mut b, leaver, arrived)]
        {
            let drops = game.drops();
            let items: Vec<_> = drops.iter().map(|d| (d.item.as_str(), d.amount)).collect();
            assert_eq!(items, [("head", 1), ("xp", 2)][index..]);
            for drop in drops {
                assert_eq!(drop.recipient, Some(entity));
                assert_eq!(drop.recipient_id.as_ref(), Some(&ids[index]));
            }
        }
    }
}

#[test]
fn a_saved_death_reaches_a_hero_who_is_spawned_later_even_after_another_save() {
    let ron = r#"(drops: [(item: "crown", skip_owned: true)])"#;
    for id in [None, Some(LootId::new("ann"))] {
        let spawn = |game: &mut Game| match &id {
            Some(id) => spawn(game, id),
            None => game.spawn(Pity::default()).id(),
        };
        let (mut old, table) = Game::with_table(ron, seeded());
        let hero = spawn(&mut old);
        old.spawn((table, Transform::from_xyz(7.0, 0.0, 0.0), Slain::by(hero)));

        let (mut between, _) = Game::with_table(ron, seeded());
        between.load_loot(old.save_loot());
        assert!(between.items().is_empty());

        let (mut game, table) = Game::with_table(ron, seeded());
        game.load_loot(LootSave::from_json(between.save_loot().to_json()).unwrap());
        for _ in 0..3 {
            game.update();
        }
        let hero = spawn(&mut game);
        let drops = game.drops();
        assert_eq!(drops.len(), 1);
        assert_eq!(
            (drops[0].recipient, drops[0].killer),
            (Some(hero), Some(hero))
        );
        assert_eq!(drops[0].position.x, 7.0);
        assert!(game.farm(&table, hero, 1).is_empty());
    }
}

#[test]
fn a_chest_can_be_opened_and_forgotten_in_one_frame() {
    let (mut game, table) = Game::with_table(GOLD, seeded());
    let hero = spawn(&mut game, &"ann".into());
    let id = LootId::new("chest");
    let chest = game.spawn((id.clone(), table)).id();
    game.commands().open_loot(Opening::entity(chest).by(hero));
    game.commands().forget_loot(&id);
    game.flush();
    let drops = game.drops();
    assert_eq!(drops.len(), 1);
    assert_eq!(drops[0].source_id.as_ref(), Some(&id));
    assert_holds_nothing_of(&mut game, &id);
}

#[test]
fn a_forgotten_stream_starts_again() {
    let (mut game, table) = Game::with_table(GOLD, seeded());
    let next = |game: &mut Game| {
        game.kill(&table, Slain::default());
        amounts(game)
    };
    let first = next(&mut game);
    assert_eq!(game.forget_loot_streams(|name| name == "other"), 0);
    assert_ne!(next(&mut game), first);
    assert_eq!(game.forget_loot_streams(|name| name == "t.loot.ron"), 1);
    assert_eq!(next(&mut game), first);
}

#[test]
fn players_with_one_seed_get_the_same_drops_and_can_restart_alone() {
    let [ann, bo] = ["ann", "bo"].map(LootId::new);
    let daily = LootSeed::new("monday");
    let play = |game: &mut Game, table: &LootTable, hero, kills| {
        for _ in 0..kills {
            game.kill(table, Slain::by(hero));
        }
        amounts(game)
    };
    let (mut a, table_a) = Game::with_table(GOLD, seeded());
    let (mut b, table_b) = Game::with_table(GOLD, seeded().with_seed("another"));
    let first = a.spawn((ann.clone(), daily.clone())).id();
    let run = play(&mut a, &table_a, first, 8);

    let second = a.spawn(bo.clone()).insert(daily.clone()).id();
    assert_eq!(play(&mut a, &table_a, second, 2), run[..2]);
    a.restart_player_loot(&ann);
    assert_eq!(play(&mut a, &table_a, first, 3), run[..3]);
    assert_eq!(play(&mut a, &table_a, second, 2), run[2..4]);

    // The seed travels, and so does its position through a save.
    b.put_player_loot(take_through_json(&mut a, &bo));
    assert_holds_nothing_of(&mut a, &bo);
    let second = b.spawn(bo).id();
    assert_eq!(b.get::<LootSeed>(second), Some(&daily));
    let save = b.save_loot();
    b.entity_mut(second).remove::<LootSeed>();
    assert_ne!(play(&mut b, &table_b, second, 2), run[4..6]);
    b.load_loot(save);
    assert_eq!(play(&mut b, &table_b, second, 4), run[4..]);
}

const RICH: &str = r#"(
    pity: {"top": (rarity: "top", soft_start: 3, step: "20%", featured: "50%"), "key": (hard: 4)},
    drops: [
        (item: "gold", amount: "1-1000000", each_player: "roll"),
        (item: "key", chance: "5%", pity: "key", each_player: "roll"),
        (item: "badge", when: "kills == 9"),
        (pity: "top", pick: [(item: "star", rarity: "top", featured: true), (item: "moon", rarity: "top"), (item: "dust", weight: 40)]),
        (chance: "1/5", skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c"), (item: "d")]),
    ],
)"#;

#[derive(Clone, Copy)]
enum ClusterStep {
    Kill { killer: usize, with_party: bool },
    Frame { world: usize },
    Travel { player: usize },
    Respawn { player: usize, overlap: bool },
    Reboot { world: usize },
}

/// Two worlds with the same seed, and three players who are each in one of them.
struct Cluster {
    worlds: [(Game, LootTable); 2],
    /// Each player's world and entity.
    players: [(usize, Entity); 3],
    received: [Vec<(ItemId, u64)>; 3],
}

impl Cluster {
    fn new() -> Self {
        let mut cluster = Self {
            worlds: [(); 2].map(|()| Game::with_table(RICH, seeded())),
            players: [(0, Entity::PLACEHOLDER); 3],
            received: default(),
        };
        for player in 0..3 {
            cluster.spawn(player, 0);
        }
        cluster
    }

    fn id(player: usize) -> LootId {
        LootId::new(player.to_string())
    }

    fn spawn(&mut self, player: usize, world: usize) {
        let bundle = (Self::id(player), Pity::default(), OwnedItems::default());
        self.players[player] = (world, self.worlds[world].0.spawn(bundle).id());
    }

    fn frame(&mut self, world: usize) {
        self.worlds[world].0.update();
        self.read_drops(world);
    }

    fn read_drops(&mut self, world: usize) {
        let mut messages = self.worlds[world].0.resource_mut::<Messages<DropEvent>>();
        for drop in messages.drain() {
            let player: usize = drop.recipient_id.unwrap().as_str().parse().unwrap();
            self.received[player].push((drop.item, drop.amount));
        }
    }

    fn travel(&mut self, player: usize) {
        let (from, entity) = self.players[player];
        let row = take_through_json(&mut self.worlds[from].0, &Self::id(player));
        self.read_drops(from);
        self.worlds[from].0.despawn(entity);
        self.worlds[1 - from].0.put_player_loot(row);
        self.spawn(player, 1 - from);
    }

    fn play(&mut self, step: ClusterStep) {
        match step {
            ClusterStep::Kill { killer, with_party } => {
                let (world, entity) = self.players[killer];
                let mut slain = Slain::by(entity);
                if with_party {
                    let friend = (killer + 1) % 3;
                    if self.players[friend].0 != world {
                        self.travel(friend);
                    }
                    slain = slain.with_party([self.players[friend].1]);
                }
                let (game, table) = &mut self.worlds[world];
                game.kill(table, slain);
            }
            ClusterStep::Frame { world } => self.frame(world),
            ClusterStep::Travel { player } => self.travel(player),
            ClusterStep::Respawn { player, overlap } => {
                let (world, old) = self.players[player];
                if overlap {
                    self.spawn(player, world);
                }
                self.worlds[world].0.despawn(old);
                if !overlap {
                    self.spawn(player, world);
                }
            }
            ClusterStep::Reboot { world } => {
                let json = self.worlds[world].0.save_loot().to_json();
                self.worlds[world] = Game::with_table(RICH, seeded().with_seed("replaced"));
                let save = LootSave::from_json(json).unwrap();
                self.worlds[world].0.load_loot(save);
                for player in 0..3 {
                    if self.players[player].0 == world {
                        self.frame(world);
                        self.spawn(player, world);
                    }
                }
            }
        }
    }

    /// Returns what each player received, and their final state.
    fn finish(mut self) -> ([Vec<(ItemId, u64)>; 3], [PlayerLoot; 3]) {
        self.frame(0);
        self.frame(1);
        let row = |player: usize| {
            let (game, _) = &self.worlds[self.players[player].0];
            game.player_loot(&Self::id(player))
        };
        let rows = [0, 1, 2].map(row);
        (self.received, rows)
    }
}

#[test]
fn random_kills_moves_saves_and_respawns_end_where_one_unbroken_run_does() {
    for seed in 0..12u64 {
        let mut rng = Keyed::new(seed, "steps", 0);
        let mut below = |bound: u64| (rng.next_u64() % bound) as usize;
        let mut unbroken = Cluster::new();
        let mut broken = Cluster::new();
        for _ in 0..200 {
            let step = match below(40) {
                0 => ClusterStep::Reboot { world: below(2) },
                1..=5 => ClusterStep::Travel { player: below(3) },
                6..=10 => ClusterStep::Respawn {
                    player: below(3),
                    overlap: below(2) == 0,
                },
                11..=16 => ClusterStep::Frame { world: below(2) },
                _ => ClusterStep::Kill {
                    killer: below(3),
                    with_party: below(3) == 0,
                },
            };
            broken.play(step);
            if let ClusterStep::Kill { .. } = step {
                unbroken.play(step);
            }
        }
        let expected = unbroken.finish();
        assert!(expected.0.iter().all(|drops| drops.len() > 50));
        assert_eq!(broken.finish(), expected, "seed {seed}");
    }
}
