//! What editors and scenes can see.

use std::any::TypeId;

use bevy::{
    prelude::*,
    reflect::serde::{TypedReflectDeserializer, TypedReflectSerializer},
};
use bevy_loot::{FactValue, Symbol, prelude::*, serde_json};
use serde::de::DeserializeSeed;

use crate::support::{Game, seeded};

#[test]
fn every_public_component_and_resource_is_registered() {
    let game = Game::shipped(seeded());
    let registry = game.resource::<AppTypeRegistry>().read();
    let components = [
        TypeId::of::<LootTable>(),
        TypeId::of::<Slain>(),
        TypeId::of::<ExtraLootTables>(),
        TypeId::of::<LootSeed>(),
        TypeId::of::<Pity>(),
        TypeId::of::<LootId>(),
        TypeId::of::<LootOwner>(),
        TypeId::of::<LootFacts>(),
        TypeId::of::<OwnedItems>(),
        TypeId::of::<ForcedDrops>(),
    ];
    let resources = [
        TypeId::of::<WorldFacts>(),
        TypeId::of::<LootSettings>(),
        TypeId::of::<LootClock>(),
        TypeId::of::<LootLog>(),
        TypeId::of::<LootLibrary>(),
    ];
    assert_eq!(
        components
            .iter()
            .position(|id| registry.get_type_data::<ReflectComponent>(*id).is_none()),
        None
    );
    assert_eq!(
        resources
            .iter()
            .position(|id| registry.get_type_data::<ReflectResource>(*id).is_none()),
        None
    );
}

#[test]
fn the_clock_can_be_written_to_a_scene() {
    let game = Game::shipped(seeded());
    let registry = game.resource::<AppTypeRegistry>().read();
    for (clock, name) in [
        (LootClock::Manual, "Manual"),
        (LootClock::Read(|| 5.0), "Read"),
    ] {
        let written =
            bevy_loot::serde_json::to_string(&TypedReflectSerializer::new(&clock, &registry))
                .unwrap();
        assert!(written.contains(name), "{written}");
    }
}

#[test]
fn an_editor_can_read_and_change_each_counter_and_fact() {
    let mut pity = Pity::default();
    pity.set_misses("pet", 41);
    let counters = pity.reflect_mut().as_map().unwrap();
    let counter = counters.get_mut(&Symbol::new("pet")).unwrap();
    let fields = counter.reflect_mut().as_struct().unwrap();
    let misses = fields.field_mut("misses").unwrap();
    *misses.try_downcast_mut::<u64>().unwrap() += 1;
    assert_eq!(pity.misses("pet"), 42);

    let original = LootFacts::default().with("level", 3).with("biome", "cave");
    let mut facts = original.clone();
    let entries = facts.reflect_mut().as_map().unwrap();
    assert_eq!(entries.iter().count(), 2);
    entries
        .get_mut(&Symbol::new("level"))
        .unwrap()
        .apply(&FactValue::from(4));
    entries.remove(&Symbol::new("biome"));
    assert_eq!(facts, LootFacts::default().with("level", 4));
    assert_eq!(original.get("level"), Some(&3.into()));

    // Applying a value, as a scene does, also removes entries.
    pity.apply(&Pity::default());
    facts.apply(&LootFacts::default());
    assert_eq!((pity, facts), default());
}

#[test]
fn components_that_the_release_wrote_to_a_scene_still_load() {
    fn load<T: FromReflect + TypePath>(json: &str) -> T {
        let game = Game::shipped(seeded());
        let registry = game.resource::<AppTypeRegistry>().read();
        let mut json = serde_json::Deserializer::from_str(json);
        let value = TypedReflectDeserializer::of::<T>(&registry).deserialize(&mut json);
        T::from_reflect(&*value.unwrap()).unwrap()
    }
    let pity: Pity = load(r#"{"pet": {"misses": 7, "owes_featured": false, "reset_by": null}}"#);
    assert_eq!(pity.misses("pet"), 7);
    let facts: LootFacts = load(r#"{"level": 3}"#);
    assert_eq!(facts, LootFacts::default().with("level", 3));
    let slain: Slain =
        load(r#"{"killer": null, "party": [], "is_looted": false, "is_adapted": false}"#);
    assert_eq!(slain, Slain::default());
}

#[test]
fn a_players_seed_can_be_saved_in_a_scene() {
    let game = Game::shipped(seeded());
    let registry = game.resource::<AppTypeRegistry>().read();
    let seed = LootSeed::new("monday");
    let json = serde_json::to_value(TypedReflectSerializer::new(&seed, &registry)).unwrap();
    let value = TypedReflectDeserializer::of::<LootSeed>(&registry).deserialize(json);
    assert_eq!(LootSeed::from_reflect(&*value.unwrap()), Some(seed));
}
