//! Saving and loading a run.

use bevy_loot_core::{
    Actor, Encounter, Generator, LootSave, LootState, PlayerLoot, Roller, Stack, Table,
    state::{Occasion, SaveError},
};
use serde_json::{Value, json};

use crate::support::{kills, round_trips, rules};

/// Never edit these files: every later release must load them.
const VERSION_1: &str = include_str!("../../../../tests/fixtures/save_v1.json");
const VERSION_2: &str = include_str!("../../../../tests/fixtures/save_v2.json");
const PLAYER_VERSION_2: &str = include_str!("../../../../tests/fixtures/player_v2.json");

fn crypt() -> Table {
    rules(
        r#"id: "crypt", pity: {"p": (hard: 5)}, stock: {"s": (total: 6)},"#,
        r#"(item: "a", chance: "10%", pity: "p"), (item: "b", chance: "1/3", stock: "s"), (item: "c", when: "kills == 9"),
           (stream: "own", item: "d", chance: "1/2", amount: "1-99"), (item: "e", chance: "1/4", skip_owned: true)"#,
    )
}

fn play(roller: &mut Roller, encounter: &mut Encounter, count: usize) -> Vec<Vec<Stack>> {
    let table = crypt();
    let kill = |_| {
        let stacks = roller.roll(&table, encounter).stacks.clone();
        encounter.collect(&stacks);
        stacks
    };
    (0..count).map(kill).collect()
}

#[test]
fn a_loaded_save_goes_on_as_the_unbroken_run_does() {
    for &generator in Generator::ALL {
        let mut roller = Roller::from(LootState::new("7LB2WVPK", generator));
        let mut encounter = Encounter::by(
            Actor::player()
                .with_id("ada")
                .with_owned(Default::default()),
        );
        play(&mut roller, &mut encounter, 7);
        let save = LootSave::new(roller.state().clone(), encounter.players.clone());
        let unbroken = play(&mut roller, &mut encounter, 20);

        let through_ron = ron::from_str(&ron::to_string(&save).unwrap()).unwrap();
        for mut loaded in [LootSave::from_json(save.to_json()).unwrap(), through_ron] {
            assert_eq!(loaded.to_json(), save.to_json());
            let (mut resumed, mut player) = (
                Roller::from(loaded.state),
                Encounter::by(loaded.actors.remove(0)),
            );
            assert_eq!(play(&mut resumed, &mut player, 20), unbroken);
            assert_eq!((resumed.state(), &player), (roller.state(), &encounter));
        }
    }
}

/// Reads a released save. Those left out an actor's `memory` if it was empty.
fn with_empty_memories(json: &str) -> Value {
    fn add(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(add),
            Value::Object(actor) if actor.contains_key("forced") => {
                actor
                    .entry("memory")
                    .or_insert(json!({"variables": {}, "decks": {}}));
            }
            Value::Object(fields) => fields.values_mut().for_each(add),
            _ => {}
        }
    }
    let mut save = serde_json::from_str(json).unwrap();
    add(&mut save);
    save
}

#[test]
fn a_version_1_save_loads_with_every_field() {
    let save = LootSave::from_json(VERSION_1).unwrap();
    let mut expected = with_empty_memories(VERSION_1);
    for (place, added) in [
        ("", json!({"version": 2, "undelivered": []})),
        (
            "/state",
            json!({"version": 2, "player_seeds": {}, "turns": {}, "turns_without_ids": 0, "memory": {"variables": {}, "decks": {}}}),
        ),
        (
            "/waiting/0",
            json!({"version": 2, "extra_tables": [], "assignment": "killer", "absent": []}),
        ),
    ] {
        let fields = expected
            .pointer_mut(place)
            .unwrap()
            .as_object_mut()
            .unwrap();
        fields.extend(added.as_object().unwrap().clone());
    }
    assert_eq!(
        serde_json::from_str::<Value>(&save.to_json()).unwrap(),
        expected
    );

    let (state, ada) = (&save.state, &save.actors[0]);
    assert_eq!(
        (state.seed().as_str(), state.generator(), state.rolls()),
        ("7LB2WVPK", Generator::Balatro, 7)
    );
    assert_eq!(
        [
            state.kills("crypt", ada.id.as_ref()),
            state.kills("crypt", None)
        ],
        [5, 2]
    );
    let pity = ada.pity.as_ref().unwrap();
    assert_eq!(
        (pity.misses("legendary"), pity.owes_featured("legendary")),
        (41, true)
    );
    let lanterns = rules(
        r#"stock: {"lanterns": (total: 12, slices: 4, slice_seconds: 10)},"#,
        "",
    );
    assert_eq!(state.stock(&lanterns, "lanterns").unwrap().left, 2);
    assert_eq!(save.waiting[0].encounter.occasion, Occasion::Opening);

    // LuaJIT's third to fifth draws of this stream are 0.030, 0.874 and 0.791.
    let thirds = rules(
        "",
        r#"(stream: "cdt1", pick: [(item: "low", weight: 2), (item: "mid", weight: 6), (item: "high", weight: 2)])"#,
    );
    assert_eq!(
        kills(&mut save.state.into(), &thirds, &mut Encounter::solo(), 3).concat(),
        ["low", "high", "mid"]
    );
}

#[test]
fn a_save_keeps_what_the_tables_no_longer_mention() {
    let LootSave {
        state, mut actors, ..
    } = LootSave::from_json(VERSION_1).unwrap();
    let (mut roller, mut encounter) = (Roller::from(state), Encounter::by(actors.remove(0)));
    play(&mut roller, &mut encounter, 10);
    let again: Value =
        serde_json::from_str(&LootSave::new(roller.state().clone(), encounter.players).to_json())
            .unwrap();
    let before: Value = serde_json::from_str(VERSION_1).unwrap();
    for kept in [
        "/state/stock/lanterns",
        "/state/streams/0",
        "/state/balatro/cdt1",
        "/actors/0/pity/legendary",
    ] {
        assert_eq!(again.pointer(kept).unwrap(), before.pointer(kept).unwrap());
    }
}

#[test]
fn a_newer_save_is_refused_as_such() {
    let newer = LootSave::from_json(r#"{"anything": [], "version": 3}"#);
    assert!(
        matches!(newer, Err(SaveError::Newer { version: 3, .. })),
        "{newer:?}"
    );
}

#[test]
fn a_damaged_save_is_refused_with_the_reason() {
    for (from, to, reason) in [
        (r#""version": 1"#, r#""version": 0"#, "no version 0"),
        (r#""rolls": 7,"#, "", "missing field `rolls`"),
        (r#""rolls": 7"#, r#""rolls": -7"#, "line 6"),
        (
            r#""rolls": 7"#,
            r#""rolls": 7, "extra": 1"#,
            "unknown field `extra`",
        ),
        (
            r#""generator": "balatro""#,
            r#""generator": "dice""#,
            "unknown variant `dice`",
        ),
        ("0.7436999798036", "1.5", "is impossible"),
        (r#""in_slice": 1"#, r#""in_slice": 9"#, "is impossible"),
        (
            r#""recipient": null, "kills""#,
            r#""recipient": "ada", "kills""#,
            "in it twice",
        ),
        (
            r#""name": "cdt1", "recipient": null, "source": null"#,
            r#""name": "crypt", "recipient": "ada", "source": "crypt/chest-3""#,
            "in it twice",
        ),
        (r#""id": null"#, r#""id": "ada""#, "two actors"),
    ] {
        let error = LootSave::from_json(VERSION_1.replace(from, to)).unwrap_err();
        assert!(
            matches!(error, SaveError::Damaged { .. }) && error.to_string().contains(reason),
            "{error}"
        );
    }
    for length in 0..VERSION_1.trim_end().len() {
        assert!(LootSave::from_json(&VERSION_1[..length]).is_err());
    }
}

#[test]
fn counts_at_their_largest_do_not_overflow() {
    let largest = ["7", "5", "41", "4"]
        .iter()
        .fold(VERSION_1.to_owned(), |text, count| {
            text.replace(&format!(": {count},"), &format!(": {},", u64::MAX))
                .replace(&format!(": {count} }}"), &format!(": {} }}", u64::MAX))
        });
    let LootSave {
        state, mut actors, ..
    } = LootSave::from_json(largest).unwrap();
    let table = rules(
        r#"id: "crypt", pity: {"legendary": (step: "1%")}, stock: {"lanterns": (total: 9)},"#,
        r#"(item: "a", chance: 0, pity: "legendary"), (item: "b", stock: "lanterns")"#,
    );
    let mut encounter =
        Encounter::by(actors.remove(0)).with_source(Actor::default().with_id("crypt/chest-3"));
    assert_eq!(table.odds(&encounter).wait("a").worst, Some(1));
    assert_eq!(
        kills(&mut state.into(), &table, &mut encounter, 2),
        [["key"], ["a"]]
    );
}

#[test]
fn a_version_2_save_loads_with_every_field_in_every_format() {
    let save = LootSave::from_json(VERSION_2).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&save.to_json()).unwrap(),
        with_empty_memories(VERSION_2)
    );
    round_trips(&save);
    round_trips(&save.state);
    round_trips(&save.waiting[0]);

    let ada = &save.actors[0];
    let mut loot = save
        .state
        .copy_player(ada.id.as_ref().unwrap(), ada.state());
    loot.waiting = save.waiting;
    loot.undelivered = save.undelivered;
    assert_eq!(PlayerLoot::from_json(PLAYER_VERSION_2).unwrap(), loot);
    round_trips(&loot);
}

#[test]
fn a_newer_version_is_refused_in_binary_formats_too() {
    let save = LootSave::from_json(VERSION_2).unwrap();
    let config = bincode::config::standard();
    let mut bytes = bincode::serde::encode_to_vec(&save, config).unwrap();
    bytes[0] += 1;
    let error = bincode::serde::decode_from_slice::<LootSave, _>(&bytes, config).unwrap_err();
    assert!(error.to_string().contains("is version 3"), "{error}");

    let mut bytes = bincode::serde::encode_to_vec(&save.state, config).unwrap();
    let digit = bytes.iter().position(|byte| *byte == b'2').unwrap();
    bytes[digit] += 1;
    let error = bincode::serde::decode_from_slice::<LootState, _>(&bytes, config).unwrap_err();
    assert!(error.to_string().contains("is version 3"), "{error}");
}
