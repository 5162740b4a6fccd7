//! Variables and decks in saves, between worlds, and in logs.

use bevy_loot_core::{
    Actor, Encounter, LootId, LootSave, PlayerLoot, Roller, Table, analysis,
    playtest::{PlaytestLog, Replay, ReplayEvent, ReplayedRoll},
};

use crate::support::{kills, round_trips, rules};

fn table() -> Table {
    rules(
        r#"variables: {"n": (max: 30, reset_seconds: 100), "w": (max: 4, per: "world")},
           decks: {"own": (), "shared": (per: "world", reset_seconds: 100)},"#,
        r#"(item: "pelt", chance: "1/2", when: "n < 9", update: {"n": "n + 1"}),
           (item: "bonus", when: "w == 4"), (nothing: true, update: {"w": "mod(w + 1, 5)"}),
           (deck: "own", pick: [(item: "a"), (item: "b", weight: 6)]),
           (deck: "shared", pick: [(item: "c", weight: 2), (item: "d", weight: 9)])"#,
    )
}

fn after_some_kills() -> (Roller, Encounter) {
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::by(Actor::player().with_id("ada"));
    kills(&mut roller, &table(), &mut encounter, 8);
    (roller, encounter)
}

#[test]
fn a_save_goes_on_with_the_same_drops_in_every_format() {
    let (mut roller, mut encounter) = after_some_kills();
    let save = LootSave::new(roller.state().clone(), encounter.players.clone());
    let expected = kills(&mut roller, &table(), &mut encounter, 30);
    for loaded in round_trips(&save) {
        let mut encounter = Encounter::by(loaded.actors[0].clone());
        assert_eq!(
            kills(&mut loaded.state.into(), &table(), &mut encounter, 30),
            expected
        );
    }
}

#[test]
fn an_actor_alone_keeps_its_memory_whatever_its_id() {
    let (_, encounter) = after_some_kills();
    let actor = encounter.players[0].clone();
    assert!(!actor.memory.is_empty());
    round_trips(&Actor::default().with_state(actor.state()));
    round_trips(&Actor::default().with_id("\0loot2"));
    round_trips(&actor);
}

#[test]
fn a_player_takes_their_memory_to_another_world_and_leaves_the_worlds() {
    let (mut roller, encounter) = after_some_kills();
    let loot = roller
        .state_mut()
        .take_player(&LootId::new("ada"), encounter.players[0].state());
    for loot in round_trips(&loot)
        .into_iter()
        .chain([PlayerLoot::from_json(loot.to_json()).unwrap()])
    {
        let mut other = Roller::new(2);
        other.state_mut().put_player(&loot);
        let left = |deck| {
            other
                .state()
                .deck(&table(), deck, &loot.state.memory)
                .unwrap()
                .left()
        };
        assert_eq!([left("own"), left("shared")], [6, 11]);
    }
}

#[test]
fn a_log_replays_and_audits_across_resets() {
    let table = table();
    let (mut roller, mut encounter) = after_some_kills();
    let mut log = PlaytestLog::new(roller.state());
    for second in 0..300 {
        roller.state_mut().set_clock(f64::from(second));
        log.roll(&mut roller, &table, &mut encounter);
    }
    let rolls: Vec<ReplayedRoll> = Replay::new(log.text())
        .filter_map(|event| {
            if let ReplayEvent::Roll(roll) = event.unwrap() {
                Some(*roll)
            } else {
                None
            }
        })
        .collect();
    assert!(rolls.len() == 300 && rolls.iter().all(ReplayedRoll::matches));

    let report = analysis::audit(rolls);
    assert!(!report.suspicious && report.left_out == 0, "{report:?}");
    let bonus = report.items.iter().find(|row| row.item == "bonus").unwrap();
    assert_eq!((bonus.seen, bonus.expected), (60, 60.0));
}
