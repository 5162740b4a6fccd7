//! What a server sends to its clients.

use std::fmt::Debug;

use bevy::{
    ecs::entity::{EntityHashMap, MapEntities},
    prelude::*,
    reflect::{
        GetTypeRegistration, TypeRegistry,
        serde::{TypedReflectDeserializer, TypedReflectSerializer},
    },
};
use bevy_loot::{prelude::*, serde_json};
use serde::{
    Serialize,
    de::{DeserializeOwned, DeserializeSeed},
};

use crate::support::{Game, seeded};

const RULES: &str = r#"(pity: {"p": (hard: 1), "q": (hard: 9)}, drops: [
    (item: "horn", rarity: "rare", props: {"cursed": true, "power": 2.5, "name": "Old"}, chance: "1%", pity: "p"),
    (item: "pet", chance: 0, pity: "q"),
    (item: "secret_egg", chance: "1/1000000", hidden: true),
])"#;

/// `LootRolled` has no `PartialEq`, so this compares the debug output.
#[track_caller]
fn assert_round_trips<T>(value: &T)
where
    T: Serialize + DeserializeOwned + FromReflect + TypePath + GetTypeRegistration + Debug,
{
    let json = serde_json::to_string(value).unwrap();
    let ron = ron::to_string(value).unwrap();
    let postcard = postcard::to_allocvec(value).unwrap();
    let config = bincode::config::standard();
    let bincode = bincode::serde::encode_to_vec(value, config).unwrap();

    let mut registry = TypeRegistry::new();
    registry.register::<T>();
    let reflected = serde_json::to_value(TypedReflectSerializer::new(value, &registry)).unwrap();
    let reflected = TypedReflectDeserializer::of::<T>(&registry).deserialize(reflected);

    let copies: [T; 5] = [
        serde_json::from_str(&json).unwrap(),
        ron::from_str(&ron).unwrap(),
        postcard::from_bytes(&postcard).unwrap(),
        bincode::serde::decode_from_slice(&bincode, config)
            .unwrap()
            .0,
        T::from_reflect(&*reflected.unwrap()).unwrap(),
    ];
    for copy in copies {
        assert_eq!(format!("{copy:?}"), format!("{value:?}"));
    }
}

#[test]
fn world_facts_round_trip() {
    assert_round_trips(&WorldFacts(
        LootFacts::default()
            .with("night", true)
            .with("zone", "crypt"),
    ));
}

#[test]
fn events_meters_and_odds_round_trip() {
    let (mut game, table) = Game::with_table(RULES, seeded());
    let [ann, bo] = ["ann", "bo"].map(|id| game.spawn((LootId::new(id), Pity::default())).id());
    game.spawn((
        table.clone(),
        LootId::new("imp"),
        LootFacts::default().with("level", 3),
        Transform::from_xyz(1.0, 2.0, 3.0),
        Slain::by(ann).with_party([bo]),
    ));
    game.request_offers(Opening::table(&table).by(bo));

    let drop = game.drops().remove(0);
    assert_eq!(drop.source_id, Some("imp".into()));
    assert_eq!(drop.recipient_id, Some("ann".into()));
    assert_round_trips(&drop);
    assert_round_trips(&drop.props);
    let rolled = game.take::<LootRolled>().remove(0);
    assert_eq!(rolled.party_ids, ["bo".into()]);
    assert_round_trips(&rolled);
    let offers = game.take::<OffersRolled>().remove(0);
    assert_round_trips(&offers);
    assert_round_trips(&offers.stacks[0]);

    assert_round_trips(&game.loot(|loot| loot.meter(&table, ann, "q")).unwrap());
    let summary = game.loot(|loot| loot.odds(&table, ann)).unwrap().summary();
    assert_eq!(summary.items.len(), 2);
    assert!((summary.items[1].chance - 1.0 / 9.0).abs() < 1e-12);
    assert_round_trips(&summary);
}

#[test]
fn a_receipt_does_not_reveal_hidden_rules_to_a_client() {
    let (mut game, table) = Game::with_table(RULES, seeded());
    game.resource_mut::<LootSettings>().receipts = true;
    game.kill(&table, Slain::default());
    game.drain();
    let rolled = game.take::<LootRolled>().remove(0);
    assert!(
        rolled
            .receipt
            .as_ref()
            .unwrap()
            .to_string()
            .contains("secret_egg")
    );
    assert!(
        !serde_json::to_string(&rolled)
            .unwrap()
            .contains("secret_egg")
    );
}

#[test]
fn events_map_their_entities_but_not_a_placeholder() {
    let mut world = World::new();
    let [monster, hero, new_monster, new_hero] = [(); 4].map(|()| world.spawn_empty().id());
    let mut map = EntityHashMap::from_iter([
        (monster, new_monster),
        (hero, new_hero),
        (Entity::PLACEHOLDER, hero),
    ]);
    let mut drop = DropEvent::new(monster, "coin", 2);
    drop.killer = Some(hero);
    drop.recipient = Some(hero);
    drop.map_entities(&mut map);
    assert_eq!(drop.source, new_monster);
    assert_eq!([drop.killer, drop.recipient], [Some(new_hero); 2]);

    let mut rolled = LootRolled::new(Entity::PLACEHOLDER);
    rolled.party.push(hero);
    rolled.map_entities(&mut map);
    assert_eq!(
        (rolled.source, rolled.party),
        (Entity::PLACEHOLDER, vec![new_hero])
    );
}
