//! Version 2 saves and players in each serde format.
//!
//! `fixtures/saves_2.txt` is laid out like `fixtures/saves.txt`, for a run of
//! `fixtures/vault.loot.ron` in the plugin.

use bevy_loot::{
    Actor, Encounter, LootSave, LootState, PlayerLoot, Roller, Table,
    state::{Assignment, UndeliveredDrops, WaitingRoll},
};

use crate::{
    drops::{describe_kill, describe_memory, write_stack},
    saves::{GENERATORS, describe_actor, describe_encounter, read_all, released},
};

pub const PLAYERS: [&str; 2] = ["ada", "bo"];

fn vault() -> Table {
    Table::parse("vault.loot.ron", include_str!("fixtures/vault.loot.ron")).unwrap()
}

/// Kills by a party that shares in turn, with 2.5 seconds before each.
fn play(state: LootState, players: Vec<Actor>) -> Vec<String> {
    let table = vault();
    let mut roller = Roller::from(state);
    let mut encounter = Encounter::default();
    encounter.players = players;
    let mut lines = Vec::new();
    for _ in 0..20 {
        let clock = roller.state().clock();
        roller.state_mut().set_clock(clock + 2.5);
        roller.roll(&table, &mut encounter);
        let rolled = roller.assign(&encounter, Assignment::InTurn);
        encounter.collect(&rolled.stacks);
        lines.push(describe_kill(rolled));
    }
    lines
}

pub fn resume_save(save: LootSave) -> Vec<String> {
    play(save.state, save.actors)
}

/// The drops of a player in a new world with the same seed, beside a newcomer.
pub fn resume_player(generator: &str, loot: &PlayerLoot) -> Vec<String> {
    let mut state = LootState::new("VAULT-7", generator.parse().unwrap());
    state.set_clock(25.0);
    state.put_player(loot);
    play(state, vec![loot.actor(), Actor::player().with_id("new")])
}

pub fn describe_save(save: &LootSave) -> Vec<String> {
    let state = &save.state;
    let mut lines = vec![format!(
        "seed {}, rolls {}, clock {}, lanterns {}",
        state.seed(),
        state.rolls(),
        state.clock(),
        state.stock(&vault(), "lanterns").unwrap().left
    )];
    lines.extend(save.actors.iter().map(|actor| describe_in(state, actor)));
    lines.extend(describe_pending(&save.waiting, &save.undelivered));
    lines
}

pub fn describe_player(loot: &PlayerLoot) -> Vec<String> {
    let mut state = LootState::new(0, Default::default());
    state.put_player(loot);
    let mut lines = vec![describe_in(&state, &loot.actor())];
    lines.extend(describe_pending(&loot.waiting, &loot.undelivered));
    lines
}

fn describe_in(state: &LootState, actor: &Actor) -> String {
    let id = actor.id.as_ref();
    let seed = id.and_then(|id| state.player_seed(id));
    format!(
        "{}, kills {}, seed {},{}",
        describe_actor(actor),
        state.kills("vault", id),
        seed.map_or("-", |seed| seed.as_str()),
        describe_memory(&vault(), state, &actor.memory)
    )
}

fn describe_pending(waiting: &[WaitingRoll], undelivered: &[UndeliveredDrops]) -> Vec<String> {
    let mut lines = Vec::new();
    for roll in waiting {
        let extra: Vec<_> = roll.extra_tables.iter().map(ToString::to_string).collect();
        lines.push(format!(
            "waiting for {} and {extra:?} at {:?}, clock {}, {:?}, absent {:?}",
            roll.table, roll.position, roll.clock, roll.assignment, roll.absent
        ));
        lines.extend(describe_encounter(&roll.encounter));
    }
    for drops in undelivered {
        let ids = [&drops.recipient, &drops.killer, &drops.source];
        let mut line = format!(
            "undelivered {:?} {} of {} ({}) at {:?}, ids {:?}:",
            drops.occasion,
            drops.roll,
            drops.table,
            drops.table_id,
            drops.position,
            ids.map(|id| id.as_ref().map_or("-", |id| id.as_str()))
        );
        for stack in &drops.stacks {
            write_stack(&mut line, stack);
        }
        lines.push(line);
    }
    lines
}

#[test]
fn a_version_2_save_loads_whole_and_rolls_on() {
    for generator in GENERATORS {
        let name = format!("save 2 {generator}");
        let save: LootSave = read_all(&name);
        assert_eq!(describe_save(&save), released(&format!("{name} content")));
        assert_eq!(resume_save(save), released(&format!("{name} drops")));
    }
}

#[test]
fn a_version_2_player_loads_whole_and_rolls_on() {
    for generator in GENERATORS {
        for player in PLAYERS {
            let name = format!("player {player} {generator}");
            let loot: PlayerLoot = read_all(&name);
            assert_eq!(describe_player(&loot), released(&format!("{name} content")));
            let drops = resume_player(generator, &loot);
            assert_eq!(drops, released(&format!("{name} drops")));
        }
    }
}
