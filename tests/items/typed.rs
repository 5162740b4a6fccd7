//! Drops in the game's own types.

use bevy::prelude::*;
use bevy_loot::{Encounter, Roller, prelude::*};
use serde::Deserialize;

use crate::support::{Files, Game, seeded};

/// Not `Clone`, which the plugin must not need.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Item {
    Potion,
    Heal(u8),
    Weapon { level: u8 },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Enemy {
    Bat,
    Potion,
}

fn typed<T: Send + Sync + 'static>(game: &mut Game) -> Vec<(T, u64)> {
    game.drain();
    let mut messages = game.resource_mut::<Messages<Dropped<T>>>();
    let drops = messages.drain();
    drops.map(|own| (own.item, own.drop.amount)).collect()
}

#[test]
fn a_drop_comes_as_a_message_and_to_the_observers_of_its_source() {
    let ron = r#"(drops: [(item: "heal", amount: 25), (item: "weapon", props: {"level": 2}), (item: "potion", amount: 3)])"#;
    let (mut game, table) = Game::with_table(ron, seeded().with_item_enum::<Item>());
    let hero = game.spawn_empty().id();
    let monster = game.spawn((table, Transform::from_xyz(1.0, 2.0, 0.0))).id();
    game.entity_mut(monster)
        .observe(|drop: On<Dropped<Item>>, mut commands: Commands| {
            if let Item::Heal(points) = drop.item {
                let name = Name::new(format!("{points} at {}", drop.position));
                commands.entity(drop.recipient.unwrap()).insert(name);
            }
        })
        .insert(Slain::by(hero));
    let weapon = Item::Weapon { level: 2 };
    assert_eq!(
        typed(&mut game),
        [(Item::Heal(25), 25), (weapon, 1), (Item::Potion, 3)]
    );
    assert_eq!(game.get::<Name>(hero).unwrap().as_str(), "25 at [1, 2, 0]");
    assert_eq!(game.items(), ["heal", "weapon", "potion"]);
}

#[test]
fn each_death_sees_what_the_typed_observers_of_the_one_before_did() {
    let ron = r#"(drops: [(item: "potion", skip_owned: true)])"#;
    let (mut game, table) = Game::with_table(ron, seeded().with_item_enum::<Item>());
    game.add_observer(|_: On<Dropped<Item>>, mut owned: Single<&mut OwnedItems>| {
        owned.remove("potion");
    });
    let hero = game.spawn(OwnedItems::default()).id();
    assert_eq!(game.farm(&table, hero, 3), ["potion"; 3]);
}

#[test]
fn a_table_is_read_by_the_types_of_its_folder_and_a_global_drop_by_any() {
    let files = Files::new(&[
        ("loot/a.loot.ron", r#"(drops: [(item: "potion")])"#),
        (
            "waves/a.loot.ron",
            r#"(drops: [(item: "potion"), (item: "bat")])"#,
        ),
        ("mod.loot.ron", r#"(global: [(item: "heal")])"#),
    ]);
    let plugin = seeded()
        .with_overlay("mod.loot.ron")
        .with_item_enum_in::<Item>("loot/**")
        .with_item_enum_in::<Item>("loot/a*")
        .with_item_enum_in::<Item>("no glob**")
        .with_item_enum_in::<Enemy>("waves/**");
    let mut game = Game::with_files(&files, plugin);
    for table in ["loot/a.loot.ron", "waves/a.loot.ron"].map(|path| game.ready(path)) {
        game.kill(&table, Slain::default());
    }
    let items = [Item::Heal(1), Item::Potion, Item::Heal(1)];
    assert_eq!(typed(&mut game), items.map(|item| (item, 1)));
    assert_eq!(typed(&mut game), [(Enemy::Potion, 1), (Enemy::Bat, 1)]);
}

#[test]
fn an_extra_table_keeps_the_type_of_its_own_folder() {
    let files = Files::new(&[
        ("loot/a.loot.ron", r#"(drops: [(item: "potion")])"#),
        ("waves/a.loot.ron", r#"(drops: [(item: "bat")])"#),
    ]);
    let plugin = seeded()
        .with_item_enum_in::<Item>("loot/**")
        .with_item_enum_in::<Enemy>("waves/**");
    let mut game = Game::with_files(&files, plugin);
    let [loot, waves] = ["loot/a.loot.ron", "waves/a.loot.ron"].map(|path| game.ready(path));
    game.spawn((loot, ExtraLootTables(vec![waves.0]), Slain::default()));
    assert_eq!(typed(&mut game), [(Item::Potion, 1)]);
    assert_eq!(typed(&mut game), [(Enemy::Bat, 1)]);
}

#[test]
fn what_only_code_or_a_formula_can_get_wrong_loses_no_drop() {
    let ron = r#"(facts: {"n": 300}, drops: [
        (item: "heal", amount: "=n"), (item: "weapon", props: {"level": (formula: "n")}),
        (item: "weapon", props: {"level": (formula: "n / 200")}),
    ])"#;
    let (mut game, table) = Game::with_table(ron, seeded().with_item_enum::<Item>());
    let mut forced = ForcedDrops::default();
    forced.push(ForcedDrop::new("gift"));
    let hero = game.spawn(forced).id();
    game.kill(&table, Slain::by(hero));
    let weapon = |level| (Item::Weapon { level }, 1);
    let heal = |points: u8| (Item::Heal(points), u64::from(points));
    assert_eq!(
        typed(&mut game),
        [heal(255), heal(45), weapon(255), weapon(1)]
    );
    assert_eq!(game.items(), ["gift", "heal", "weapon", "weapon"]);
}

#[test]
fn an_edit_that_no_longer_fits_keeps_the_last_good_table() {
    let heal = |amount: u32| format!(r#"(drops: [(item: "heal", amount: {amount})])"#);
    let (mut game, table) = Game::with_table(&heal(5), seeded().with_item_enum::<Item>());
    game.resource_mut::<LootLibrary>()
        .replace_text("t.loot.ron", heal(500));
    game.kill(&table, Slain::default());
    assert_eq!(typed(&mut game), [(Item::Heal(5), 5)]);
    let errors = game.take::<TableDiagnostic>();
    assert!(errors[0].0.to_string().starts_with("t.loot.ron:1:33: "));
}

#[test]
fn a_unit_test_rolls_a_file_with_no_app() {
    let folder = tempfile::tempdir().unwrap();
    let text = r#"(drops: [(item: "bat", amount: 2)])"#;
    std::fs::write(folder.path().join("w.loot.ron"), text).unwrap();
    let read = |plugin: LootPlugin| plugin.read_table(&folder, "w.loot.ron");
    let table = read(seeded().with_item_enum::<Enemy>()).unwrap();
    let wave = Roller::new(1)
        .roll(&table, &mut Encounter::solo())
        .to_items();
    assert_eq!(wave, Ok(vec![Enemy::Bat, Enemy::Bat]));
    assert!(read(seeded().with_item_enum::<Item>()).is_err());
}
