//! A player's state as it moves between worlds, and a player's own seed.

use bevy_loot_core::{
    Actor, Encounter, Generator, LootId, LootSave, LootState, PlayerLoot, Roller, Seed, Stack,
    Table,
    rand_core::Rng,
    rng::Mulberry32,
    state::{Assignment, ForcedDrop, PlayerState, SaveError},
};

use crate::support::{kills, names, round_trips, rules};

fn dungeon(id: &str) -> Table {
    rules(
        &format!(r#"id: "{id}", pity: {{"p": (hard: 7)}},"#),
        r#"(item: "coin", amount: "1-999"),
           (each_player: "roll", all: [
               (item: "shard", chance: "10%", pity: "p"),
               (item: "trophy", when: "first_kill"),
               (item: "relic", chance: "1/5", skip_owned: true),
               (stream: "shared", item: "gem", chance: "1/2", props: {"cut": (range: "1-99")})])"#,
    )
}

fn player(id: &str) -> Actor {
    Actor::player().with_id(id).with_owned(Default::default())
}

/// One kill by `players`, who keep their new state.
fn kill(roller: &mut Roller, table: &Table, source: Actor, players: &mut Vec<Actor>) -> Vec<Stack> {
    let mut encounter = Encounter::default().with_source(source);
    encounter.players = std::mem::take(players);
    roller.roll(table, &mut encounter);
    let stacks = roller.assign(&encounter, Assignment::InTurn).stacks.clone();
    encounter.collect(&stacks);
    *players = encounter.players;
    stacks
}

fn to_json(state: &LootState) -> String {
    LootSave::new(state.clone(), []).to_json()
}

#[test]
fn moves_and_saves_end_where_one_unbroken_run_does() {
    let tables = [dungeon("crypt"), dungeon("tower")];
    for (case, &generator) in Generator::ALL.iter().cycle().take(9).enumerate() {
        let mut rng = Mulberry32::new(case as u32);
        let mut below = |bound: usize| rng.next_u32() as usize % bound;
        let new_world = || Roller::from(LootState::new("WORLD", generator));
        let mut unbroken = new_world();
        let mut worlds = [new_world(), new_world(), new_world()];
        let mut expected: Vec<_> = ["ada", "bo", "cy"].map(player).into();
        let mut party = expected.clone();
        let mut here = 0;
        if generator != Generator::Keyed {
            // On these generators, only a player with a seed has a sequence to take along.
            for id in party.iter().filter_map(|player| player.id.as_ref()) {
                for world in [&mut unbroken, &mut worlds[here]] {
                    world
                        .state_mut()
                        .set_player_seed(id, Some(id.as_str().into()));
                }
            }
        }

        for _ in 0..120 {
            match below(8) {
                0 => {
                    let next = below(3);
                    for player in &mut party {
                        let id = player.id.clone().unwrap();
                        let loot = worlds[here].state_mut().take_player(&id, player.state());
                        let loot = round_trips(&loot).swap_remove(below(5));
                        worlds[next].state_mut().put_player(&loot);
                        *player = loot.actor();
                    }
                    here = next;
                }
                1 => {
                    let save = LootSave::new(worlds[here].state().clone(), party);
                    let save = round_trips(&save).swap_remove(below(5));
                    worlds[here] = save.state.into();
                    party = save.actors;
                }
                2 => {
                    for players in [&mut party, &mut expected] {
                        players.rotate_left(1);
                        players[0]
                            .forced
                            .push(ForcedDrop::new("key").only_from("tower"));
                    }
                }
                _ => {
                    let table = &tables[below(2)];
                    let mut source = Actor::default();
                    source.id = [None, Some("chest".into())][below(2)].clone();
                    assert_eq!(
                        kill(&mut worlds[here], table, source.clone(), &mut party),
                        kill(&mut unbroken, table, source, &mut expected),
                        "case {case}"
                    );
                }
            }
        }
        assert_eq!(party, expected);
        for id in party.iter().filter_map(|player| player.id.as_ref()) {
            assert_eq!(
                worlds[here].state().copy_player(id, PlayerState::default()),
                unbroken.state().copy_player(id, PlayerState::default())
            );
        }
    }
}

#[test]
fn after_a_take_the_world_has_nothing_of_the_player_and_all_of_the_others() {
    let table = dungeon("crypt");
    let ada = LootId::new("ada");
    let bo = LootId::new("bo");
    let mut roller = Roller::new(1);
    roller
        .state_mut()
        .set_player_seed(&ada, Some("DAILY".into()));
    let mut party = vec![player("ada"), player("bo")];
    kill(
        &mut roller,
        &table,
        Actor::default().with_id("chest"),
        &mut party,
    );
    kill(&mut roller, &table, player("ada"), &mut vec![]);

    let state = roller.state_mut();
    let other = state.copy_player(&bo, PlayerState::default());
    let copy = state.copy_player(&ada, party[0].state());
    assert!(to_json(state).contains("ada"));
    assert_eq!(state.take_player(&ada, party[0].state()), copy);
    assert!(!to_json(state).contains("ada"));
    assert_eq!(state.copy_player(&bo, PlayerState::default()), other);
    assert_eq!(copy.seed(), Some(&Seed::from("DAILY")));
}

#[test]
fn what_a_player_brings_wins_even_if_it_is_empty() {
    let table = dungeon("crypt");
    let mut roller = Roller::new(1);
    let first = kill(
        &mut roller,
        &table,
        Actor::default(),
        &mut vec![player("ada")],
    );
    assert!(names(&first).contains(&"trophy"));
    roller.state_mut().put_player(&PlayerLoot::new("ada"));
    let again = kill(
        &mut roller,
        &table,
        Actor::default(),
        &mut vec![player("ada")],
    );
    assert_eq!(again, first);
}

#[test]
fn a_row_follows_a_change_of_its_id() {
    let mut roller = Roller::new(1);
    kill(
        &mut roller,
        &dungeon("crypt"),
        Actor::default(),
        &mut vec![player("guest-7")],
    );
    let state = roller.state_mut();
    let mut loot = state.take_player(&"guest-7".into(), PlayerState::default());
    loot.id = "ada".into();
    state.put_player(&loot);
    assert_eq!(state.kills("crypt", Some(&loot.id)), 1);
    assert!(!to_json(state).contains("guest"));
}

#[test]
fn forgetting_a_chest_removes_it_for_every_player() {
    let table = dungeon("crypt");
    let mut roller = Roller::new(1);
    for chest in ["chest-1", "chest-2"] {
        for mut openers in [vec![], vec![player("ada"), player("bo")]] {
            kill(
                &mut roller,
                &table,
                Actor::default().with_id(chest),
                &mut openers,
            );
        }
    }
    roller.state_mut().forget(&"chest-1".into());
    let json = to_json(roller.state());
    assert!(!json.contains("chest-1") && json.contains("chest-2"));
    assert_eq!(roller.state().kills("crypt", Some(&"ada".into())), 2);
}

#[test]
fn streams_are_forgotten_by_name() {
    let shop = rules(
        r#"facts: {"day": 0},"#,
        r#"(stream: "shop{day}", item: "a", chance: "1/2")"#,
    );
    for &generator in Generator::ALL {
        let mut roller = Roller::from(LootState::new(1, generator));
        for day in 1..=3 {
            for id in ["ada", "bo"] {
                roller.roll(&shop, &mut Encounter::by(player(id)).with_fact("day", day));
            }
        }
        let is_past = |name: &str| name.starts_with("shop") && name != "shop3";
        assert_eq!(roller.state_mut().forget_streams(is_past), 4);
        let json = to_json(roller.state());
        assert!(!json.contains("shop1") && !json.contains("shop2") && json.contains("shop3"));
    }
}

#[test]
fn a_players_seed_gives_the_drops_of_a_run_with_that_seed() {
    let simple = rules(
        "",
        r#"(pick: [(item: "a"), (item: "b"), (item: "c"), (item: "d")])"#,
    );
    for table in [simple, dungeon("crypt")] {
        for &generator in Generator::ALL {
            let mut daily = Roller::from(LootState::new("DAILY", generator));
            let expected = kills(&mut daily, &table, &mut Encounter::solo(), 30);

            let mut server = Roller::from(LootState::new("SERVER", generator));
            let play = |server: &mut Roller, id: &str| {
                let mut encounter = Encounter::by(Actor::player().with_id(id));
                let mut drops = Vec::new();
                for _ in 0..30 {
                    // As a game does that sets it before every kill.
                    server
                        .state_mut()
                        .set_player_seed(&id.into(), Some("DAILY".into()));
                    drops.push(names(&server.roll(&table, &mut encounter).stacks));
                    server.roll(&table, &mut Encounter::solo());
                }
                drops
            };
            assert_eq!(play(&mut server, "ada"), expected);
            assert_eq!(play(&mut server, "bo"), expected);

            server.state_mut().restart_player(&"ada".into());
            assert_eq!(server.state().kills(table.id(), Some(&"bo".into())), 30);
            assert_eq!(play(&mut server, "ada"), expected);
            assert_ne!(play(&mut server, "bo"), expected);
        }
    }
}

#[test]
fn a_bad_row_is_refused_with_the_reason() {
    let mut roller = Roller::new(1);
    kill(
        &mut roller,
        &dungeon("crypt"),
        Actor::default(),
        &mut vec![player("ada")],
    );
    let json = roller
        .state()
        .copy_player(&"ada".into(), PlayerState::default())
        .to_json();

    let newer = PlayerLoot::from_json(json.replace(r#""version":2"#, r#""version":3"#));
    assert!(matches!(newer, Err(SaveError::Newer { version: 3, .. })));
    let twice = PlayerLoot::from_json(json.replace("shared", "crypt")).unwrap_err();
    assert!(twice.to_string().contains("in it twice"), "{twice}");
    for length in 0..json.len() {
        assert!(PlayerLoot::from_json(&json[..length]).is_err());
    }
}
