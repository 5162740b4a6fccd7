//! What editors and scenes can see.

use std::any::TypeId;

use bevy::{prelude::*, reflect::serde::TypedReflectSerializer};
use bevy_loot::prelude::*;

use crate::support::{Game, seeded};

#[test]
fn every_public_component_and_resource_is_registered() {
    let game = Game::shipped(seeded());
    let registry = game.resource::<AppTypeRegistry>().read();
    let components = [
        TypeId::of::<LootTable>(),
        TypeId::of::<Slain>(),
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
