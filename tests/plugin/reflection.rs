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

/// Scenes and `.meta` files store these.
#[test]
fn released_type_paths_stay() {
    let paths = [
        (LootTable::type_path(), "components::LootTable"),
        (Slain::type_path(), "components::Slain"),
        (LootOwner::type_path(), "components::LootOwner"),
        (WorldFacts::type_path(), "components::WorldFacts"),
        (LootSettings::type_path(), "run::LootSettings"),
        (LootLog::type_path(), "run::LootLog"),
        (LootClock::type_path(), "clock::LootClock"),
        (LootLibrary::type_path(), "library::LootLibrary"),
        (DropEvent::type_path(), "events::DropEvent"),
        (DropTable::type_path(), "asset::DropTable"),
        (bevy_loot::plugin::RawTable::type_path(), "loader::RawTable"),
    ];
    for (path, released) in paths {
        assert_eq!(path, format!("bevy_loot::plugin::{released}"));
    }
    assert_eq!(Pity::type_path(), "bevy_loot::state::pity::Pity");
    assert_eq!(LootId::type_path(), "bevy_loot::state::actor::LootId");
    assert_eq!(
        OwnedItems::type_path(),
        "bevy_loot::state::actor::OwnedItems"
    );
    assert_eq!(
        ForcedDrops::type_path(),
        "bevy_loot::state::forced::ForcedDrops"
    );
    assert_eq!(LootFacts::type_path(), "bevy_loot::facts::LootFacts");

    let game = Game::shipped(seeded());
    let loader = game
        .resource::<AssetServer>()
        .get_asset_loader_with_type_name("bevy_loot::plugin::loader::TableLoader");
    assert!(bevy::tasks::block_on(loader).is_ok());
}

#[cfg(feature = "inspector")]
#[test]
fn released_type_paths_of_the_inspector_stay() {
    use bevy_loot::inspector::{AnyScript, InspectorKeys, InspectorPage, LootInspector};
    let paths = [
        (LootInspector::type_path(), "LootInspector"),
        (InspectorPage::type_path(), "InspectorPage"),
        (InspectorKeys::type_path(), "keys::InspectorKeys"),
        (AnyScript::type_path(), "lettering::AnyScript"),
    ];
    for (path, released) in paths {
        assert_eq!(path, format!("bevy_loot::inspector::{released}"));
    }
}
