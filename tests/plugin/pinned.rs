//! What a game stored with release f68856c: a scene, saves, players and an event.
//!
//! That release wrote the files in `fixtures`. Never record them again from later code.

use bevy::{
    asset::HandleDeserializeProcessor,
    ecs::{entity::EntityHashMap, relationship::RelationshipHookMode},
    prelude::*,
    reflect::serde::ReflectDeserializer,
};
use bevy_loot::{
    LootMemory,
    odds::{OddsSummary, PityMeter},
    plugin::RawTable,
    prelude::*,
    serde_json,
};
use serde::de::DeserializeSeed;

use crate::support::{Files, Game, seeded};

const VAULT: &str = include_str!("fixtures/vault.loot.ron");

fn fixture(name: &str) -> String {
    let folder = std::path::Path::new(&Game::shipped_assets().file_path).join("../tests/plugin");
    std::fs::read_to_string(folder.join("fixtures").join(name)).unwrap()
}

fn vault_game(generator: Generator) -> (Game, LootTable) {
    let files = Files::new(&[("vault.loot.ron", VAULT), ("late.loot.ron", LATE)]);
    let plugin = seeded().with_seed("VAULT-7").with_generator(generator);
    let mut game = Game::with_files(&files, plugin);
    let table = game.ready("vault.loot.ron");
    (game, table)
}

/// The table of the deaths that were waiting.
const LATE: &str = r#"(drops: [(item: "bone", amount: "1-1000000", each_player: "roll")])"#;

fn describe_drops(game: &mut Game) -> String {
    let mut text = String::new();
    for drop in game.drops() {
        let recipient = drop.recipient.and_then(|entity| game.get::<LootId>(entity));
        text += &format!(
            "{} {}*{} for {} at {} {}\n",
            drop.roll,
            drop.item,
            drop.amount,
            recipient.map_or("-", LootId::as_str),
            drop.position,
            serde_json::to_string(&drop.props).unwrap()
        );
    }
    text
}

/// The pending drops of these players, and then those of three kills by them.
fn play_on(game: &mut Game, table: &LootTable, ids: &[&str]) -> String {
    let spawn = |id: &&str| game.spawn((LootId::new(id), Pity::default())).id();
    let party: Vec<_> = ids.iter().map(spawn).collect();
    let pending = describe_drops(game);
    for _ in 0..3 {
        let slain = Slain::default().with_party(party.clone());
        game.kill(table, slain.with_assignment(Assignment::InTurn));
    }
    pending + &describe_drops(game)
}

fn drops_after_loading(generator: Generator) -> String {
    let (mut game, table) = vault_game(generator);
    game.load_loot(LootSave::from_json(fixture(&format!("save_{generator}.json"))).unwrap());
    let mut text = "== save\n".to_owned() + &play_on(&mut game, &table, &["ada", "bo", "cy"]);
    for id in ["ada", "bo"] {
        let (mut game, table) = vault_game(generator);
        game.set_loot_clock(25.0);
        let row = PlayerLoot::from_json(fixture(&format!("{id}_{generator}.json")));
        game.put_player_loot(row.unwrap());
        text += &format!("== {id}\n{}", play_on(&mut game, &table, &[id]));
    }
    text
}

#[test]
fn released_saves_and_players_give_their_pending_drops_and_roll_on() {
    for &generator in Generator::ALL {
        let released = fixture(&format!("drops_{generator}.txt"));
        assert_eq!(drops_after_loading(generator), released, "{generator}");
    }
}

/// Loads `fixtures/scene.txt` as Bevy loads a scene. It has the bits of each entity on a line, and
/// then a line for each of its components. The resources come first.
fn load_scene(game: &mut Game) -> Vec<Entity> {
    let text = fixture("scene.txt");
    let registry = game.resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let mut server = game.resource::<AssetServer>().clone();
    let bits = |line: &str| line.parse().ok().map(Entity::from_bits);
    let saved: Vec<_> = text.lines().filter_map(bits).collect();
    let spawned: Vec<_> = saved.iter().map(|_| game.spawn_empty().id()).collect();
    let mut map: EntityHashMap<_> = saved.into_iter().zip(spawned.clone()).collect();

    let mut entity = None;
    for line in text.lines() {
        if let Some(saved) = bits(line) {
            entity = Some(map[&saved]);
            continue;
        }
        let mut handles = HandleDeserializeProcessor {
            load_from_path: &mut server,
        };
        let value = ReflectDeserializer::with_processor(&registry, &mut handles)
            .deserialize(&mut ron::Deserializer::from_str(line).unwrap())
            .unwrap_or_else(|error| panic!("{line}: {error}"));
        let type_id = value.get_represented_type_info().unwrap().type_id();
        let component = registry.get_type_data::<ReflectComponent>(type_id).unwrap();
        match entity {
            Some(entity) => component.apply_or_insert_mapped(
                &mut game.entity_mut(entity),
                &*value,
                &registry,
                &mut map,
                RelationshipHookMode::Run,
            ),
            None => {
                let id = component.register_component(game);
                game.insert_reflect_resource(id, value);
            }
        }
    }
    spawned
}

fn drops_after_the_scene() -> String {
    let (mut game, _) = vault_game(Generator::Keyed);
    game.insert_resource(LootClock::GameTime);
    let [hero, friend, arrow, monster, corpse] = load_scene(&mut game)[..] else {
        panic!("the scene has five entities");
    };
    assert!(matches!(game.resource::<LootClock>(), LootClock::Manual));
    assert!(game.resource::<LootSettings>().receipts);
    assert_eq!(
        game.resource::<WorldFacts>().get("night"),
        Some(&true.into())
    );
    assert_eq!(game.get::<LootOwner>(arrow), Some(&LootOwner(hero)));
    let slain = game.get::<Slain>(corpse).unwrap();
    assert_eq!(
        (slain.killer(), slain.party()),
        (Some(arrow), &[friend][..])
    );
    assert!(!game.get::<LootMemory>(hero).unwrap().is_empty());
    assert!(game.drops().is_empty(), "the corpse has dropped already");

    for _ in 0..12 {
        let slain = Slain::by(arrow).with_party([friend]);
        game.entity_mut(monster).insert(slain).remove::<Slain>();
    }
    describe_drops(&mut game)
}

#[test]
fn a_released_scene_loads_whole_and_rolls_on() {
    assert_eq!(drops_after_the_scene(), fixture("drops_scene.txt"));
}

/// The path of every type of this crate that has one.
fn type_paths() -> Vec<&'static str> {
    let mut game = Game::shipped(seeded());
    game.0
        .register_type::<OddsSummary>()
        .register_type::<PityMeter>()
        .register_type::<Generator>();
    #[cfg(feature = "inspector")]
    game.0.add_plugins(LootInspectorPlugin::default());
    let registry = game.resource::<AppTypeRegistry>().read();
    let registered = registry.iter().map(|one| one.type_info().type_path());
    let mut paths: Vec<_> = registered
        .filter(|path| path.starts_with("bevy_loot"))
        .chain([DropTable::type_path(), RawTable::type_path()])
        .collect();
    paths.sort();
    paths
}

/// Scenes and `.meta` files store these.
#[test]
fn released_type_paths_stay() {
    let found = type_paths();
    let released = fixture("type_paths.txt");
    let of_inspector = [
        "bevy_loot::inspector::LootInspector",
        "bevy_loot::inspector::InspectorPage",
        "bevy_loot::inspector::keys::InspectorKeys",
        "bevy_loot::inspector::lettering::AnyScript",
    ];
    for path in released.lines().chain(of_inspector) {
        let is_built = cfg!(feature = "inspector") || !path.contains("::inspector::");
        assert!(!is_built || found.contains(&path), "{path}: {found:#?}");
    }
    assert_eq!(Offer::type_path(), "bevy_loot::plugin::Offer");

    let game = Game::shipped(seeded());
    let loader = game
        .resource::<AssetServer>()
        .get_asset_loader_with_type_name("bevy_loot::plugin::loader::TableLoader");
    assert!(bevy::tasks::block_on(loader).is_ok());
}

/// A binary format has no field names, so a new field must come last.
#[test]
fn a_released_client_and_this_server_agree_on_a_drop_event() {
    let event: DropEvent = serde_json::from_str(&fixture("drop_event.json")).unwrap();
    let bytes: Vec<u8> = serde_json::from_str(&fixture("drop_event_postcard.json")).unwrap();
    assert!(postcard::to_allocvec(&event).unwrap().starts_with(&bytes));
}
