//! Version 1 saves in each serde format.
//!
//! `fixtures/saves.txt` has one run of `fixtures/crypt.loot.ron` on each generator. For each run it
//! has the saved bytes, a description of their content, and the drops of the unbroken run after the
//! save. Binary formats are written in hexadecimal.

use std::fmt::Debug;

use bevy_loot::{Actor, Encounter, LootFacts, LootId, LootSave, LootState, Pity, Roller, Table};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{drops::describe_kill, sections};

const PINS: &str = concat!(
    include_str!("fixtures/saves.txt"),
    include_str!("fixtures/saves_2.txt")
);

pub const GENERATORS: [&str; 3] = ["keyed", "mulberry32", "balatro"];

/// `bincode1` is the encoding of bincode 1, with integers of a fixed width.
pub const FORMATS: [&str; 5] = ["json", "ron", "postcard", "bincode1", "bincode2"];

/// A game's own save. In a binary format, `after` is right only if `loot` took exactly its bytes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Game<T> {
    pub before: (String, u32),
    pub loot: T,
    pub after: (u64, String),
}

impl<T> Game<T> {
    pub fn new(loot: T) -> Self {
        Self {
            before: ("slot 2".to_owned(), 70_000),
            loot,
            after: (1 << 40, "the crypt's gate".to_owned()),
        }
    }
}

pub fn encode(format: &str, value: &impl Serialize) -> Vec<u8> {
    use bincode::{config, serde::encode_to_vec};
    match format {
        "json" => serde_json::to_vec(value).unwrap(),
        "ron" => ron::to_string(value).unwrap().into_bytes(),
        "postcard" => postcard::to_allocvec(value).unwrap(),
        "bincode1" => encode_to_vec(value, config::legacy()).unwrap(),
        "bincode2" => encode_to_vec(value, config::standard()).unwrap(),
        _ => panic!("unknown format {format}"),
    }
}

/// Fails if any byte is left over.
fn decode<T: DeserializeOwned>(
    format: &str,
    bytes: &[u8],
) -> Result<T, Box<dyn std::error::Error>> {
    use bincode::{config, serde::decode_from_slice};
    let (value, used) = match format {
        "json" => (serde_json::from_slice(bytes)?, bytes.len()),
        "ron" => (ron::de::from_bytes(bytes)?, bytes.len()),
        "postcard" => {
            let (value, rest) = postcard::take_from_bytes(bytes).map_err(|e| e.to_string())?;
            (value, bytes.len() - rest.len())
        }
        "bincode1" => decode_from_slice(bytes, config::legacy()).map_err(|e| e.to_string())?,
        "bincode2" => decode_from_slice(bytes, config::standard()).map_err(|e| e.to_string())?,
        _ => panic!("unknown format {format}"),
    };
    if used < bytes.len() {
        return Err(format!("only {used} of {} bytes were read", bytes.len()).into());
    }
    Ok(value)
}

pub fn released(title: &str) -> Vec<&'static str> {
    sections::find(PINS, title)
}

/// Reads one pinned value, and checks that it is the same when this build writes and reads it.
fn read<T: Debug + PartialEq + Serialize + DeserializeOwned>(name: &str, format: &str) -> T {
    let title = format!("{name} {format}");
    let text = released(&title)[0];
    let bytes = match format {
        "json" | "ron" => text.as_bytes().to_vec(),
        _ => (0..text.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
            .collect(),
    };
    let value: T = decode(format, &bytes).unwrap_or_else(|error| panic!("{title}: {error}"));
    let again: T = decode(format, &encode(format, &value))
        .unwrap_or_else(|error| panic!("{title}, saved again: {error}"));
    assert_eq!(again, value, "{title}, saved again");
    value
}

/// Reads a value in every format, alone and inside a [`Game`]. All must be equal.
pub fn read_all<T: Debug + PartialEq + Serialize + DeserializeOwned>(name: &str) -> T {
    let first: T = read(name, "json");
    let expected = Game::new(first);
    for format in FORMATS {
        let alone: T = read(name, format);
        assert_eq!(alone, expected.loot, "{name} {format}");
        let game: Game<T> = read(&format!("game with {name}"), format);
        assert_eq!(game, expected, "game with {name} {format}");
    }
    expected.loot
}

pub fn crypt() -> Table {
    Table::parse("crypt.loot.ron", include_str!("fixtures/crypt.loot.ron")).unwrap()
}

/// Rolls the crypt, with 1.5 seconds before each kill.
pub fn play(roller: &mut Roller, encounter: &mut Encounter, kills: usize) -> Vec<String> {
    let table = crypt();
    let mut lines = Vec::new();
    for _ in 0..kills {
        let clock = roller.state().clock();
        roller.state_mut().set_clock(clock + 1.5);
        let rolled = roller.roll(&table, encounter);
        encounter.collect(&rolled.stacks);
        lines.push(describe_kill(rolled));
    }
    lines
}

/// The drops after a save: its waiting rolls, then kills by its actors. The last is the source.
pub fn resume(save: LootSave) -> Vec<String> {
    let mut roller = Roller::from(save.state);
    let mut lines = Vec::new();
    for mut waiting in save.waiting {
        lines.extend(play(&mut roller, &mut waiting.encounter, 1));
    }
    let mut encounter = Encounter::default();
    encounter.players = save.actors;
    encounter.source = encounter.players.pop().unwrap();
    lines.extend(play(&mut roller, &mut encounter, 24));
    lines
}

/// The drops after a state was saved without its players.
pub fn resume_state(state: LootState) -> Vec<String> {
    let mut encounter = Encounter::by(Actor::player().with_id("ada"))
        .with_player(Actor::player())
        .with_source(Actor::default().with_id("crypt/chest-3"));
    play(&mut state.into(), &mut encounter, 10)
}

/// The drops of a saved player in a new run.
pub fn resume_actor(actor: Actor) -> Vec<String> {
    play(&mut Roller::new("NEW RUN"), &mut Encounter::by(actor), 16)
}

pub fn describe_save(save: &LootSave) -> Vec<String> {
    let mut lines = describe_state(&save.state);
    lines.extend(save.actors.iter().map(describe_actor));
    for waiting in &save.waiting {
        lines.push(format!(
            "waiting for {} at {:?}, clock {}",
            waiting.table, waiting.position, waiting.clock
        ));
        lines.extend(describe_encounter(&waiting.encounter));
    }
    lines
}

/// Stream positions are private. The later drops validate them.
pub fn describe_state(state: &LootState) -> Vec<String> {
    let mut lines = vec![format!(
        "seed {}, generator {}, rolls {}, clock {}",
        state.seed(),
        state.generator().name(),
        state.rolls(),
        state.clock()
    )];
    for table in ["crypt", "removed"] {
        let kills = [Some(&LootId::new("ada")), None].map(|id| state.kills(table, id));
        lines.push(format!("kills of {table}: {kills:?}"));
    }
    // With the clock set back, a pool stays at the time of its latest drop.
    let mut set_back = state.clone();
    set_back.set_clock(0.0);
    for pool in ["lanterns", "candles"] {
        let levels = [state, &set_back].map(|state| {
            let level = state.stock(&crypt(), pool).unwrap();
            (level.left, level.slice)
        });
        lines.push(format!("{pool} left and slice: {levels:?}"));
    }
    lines
}

pub fn describe_encounter(encounter: &Encounter) -> Vec<String> {
    let world = describe_facts(&encounter.world);
    let mut lines = vec![
        format!("{:?}, world {world}", encounter.occasion),
        describe_actor(&encounter.source),
    ];
    lines.extend(encounter.players.iter().map(describe_actor));
    lines
}

pub fn describe_actor(actor: &Actor) -> String {
    let mut parts = vec![
        format!("actor {}", actor.id.as_ref().map_or("-", LootId::as_str)),
        format!("facts {}", describe_facts(&actor.facts)),
    ];
    if let Some(pity) = &actor.pity {
        parts.push(describe_pity(pity));
    }
    if let Some(owned) = &actor.owned {
        let items: Vec<_> = owned.iter().map(|item| item.to_string()).collect();
        parts.push(format!("owns [{}]", items.join(" ")));
    }
    for drop in actor.forced.iter() {
        parts.push(format!(
            "forced {}*{} rarity={} table={} instead={}",
            drop.item,
            drop.amount,
            drop.rarity.map_or("-", |rarity| rarity.as_str()),
            drop.table.map_or("-", |table| table.as_str()),
            drop.instead
        ));
    }
    parts.join(", ")
}

fn describe_facts(facts: &LootFacts) -> String {
    let facts: Vec<_> = facts
        .iter()
        .map(|(name, value)| format!("{name}={}", serde_json::to_string(value).unwrap()))
        .collect();
    format!("[{}]", facts.join(" "))
}

pub fn describe_pity(pity: &Pity) -> String {
    let mut counters = Vec::new();
    for (counter, misses) in pity.iter() {
        let owed = if pity.owes_featured(counter) { "!" } else { "" };
        counters.push(format!("{counter}:{misses}{owed}"));
    }
    format!("pity [{}]", counters.join(" "))
}

#[test]
fn a_released_save_loads_whole_and_rolls_on() {
    for generator in GENERATORS {
        let name = format!("save {generator}");
        let save: LootSave = read_all(&name);
        let json = released(&format!("{name} json"))[0];
        assert_eq!(LootSave::from_json(json).unwrap(), save, "{name}");
        assert_eq!(describe_save(&save), released(&format!("{name} content")));
        assert_eq!(resume(save), released(&format!("{name} drops")));
    }
}

#[test]
fn a_released_state_loads_whole_and_rolls_on() {
    for generator in GENERATORS {
        let name = format!("state {generator}");
        let state: LootState = read_all(&name);
        assert_eq!(describe_state(&state), released(&format!("{name} content")));
        assert_eq!(resume_state(state), released(&format!("{name} drops")));
    }
}

#[test]
fn a_released_actor_loads_whole_and_rolls_on() {
    for name in ["actor", "empty actor"] {
        let actor: Actor = read_all(name);
        let content = released(&format!("{name} content"))[0];
        assert_eq!(describe_actor(&actor), content);
        assert_eq!(resume_actor(actor), released(&format!("{name} drops")));
    }
}

#[test]
fn released_pity_loads_whole_and_rolls_on() {
    for name in ["pity", "empty pity"] {
        let pity: Pity = read_all(name);
        let content = released(&format!("{name} content"))[0];
        assert_eq!(describe_pity(&pity), content);
        let player = Actor::default().with_pity(pity);
        assert_eq!(resume_actor(player), released(&format!("{name} drops")));
    }
}

#[test]
fn released_pity_remembers_what_resets_a_counter() {
    // This table does not define `epic`, so only the save can say that `legendary` resets it.
    let text =
        r#"(pity: {"legendary": (hard: 1)}, drops: [(item: "a", chance: 0, pity: "legendary")])"#;
    let table = Table::parse("other.loot.ron", text).unwrap();
    let pity: Pity = read_all("pity");
    assert_ne!(pity.misses("epic"), 0);

    let mut encounter = Encounter::by(Actor::default().with_pity(pity));
    Roller::new(1).roll(&table, &mut encounter);
    assert_eq!(encounter.pity(0).unwrap().misses("epic"), 0);
}
