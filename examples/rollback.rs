//! Loot in a rollback game, with `bevy_ggrs`. Its sync test plays each frame several times, and
//! reports any difference. `cargo run --example rollback --features ecosystem_tests` prints:
//!
//! ```text
//! Purse { kills: 60, gold: 285, gems: 3 }
//! ```

use bevy::prelude::*;
use bevy_ggrs::{LocalInputs, prelude::*};
use bevy_loot::prelude::*;

type Config = GgrsConfig<u8>;

const BAT: &str = r#"(
    pity: {"gem": (hard: 20)},
    drops: [(item: "gold", amount: "1-9"), (item: "gem", chance: "2%", pity: "gem")],
)"#;

#[derive(Resource, Clone, Copy, Debug, Default, Hash)]
struct Purse {
    kills: u32,
    gold: u64,
    gems: u64,
}

#[derive(Resource)]
struct Bat(LootTable);

fn main() -> Result {
    let session = SessionBuilder::<Config>::new().with_num_players(1)?;
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        AssetPlugin::default(),
        GgrsPlugin::<Config>::default(),
    ))
    // Every peer needs the same seed.
    .add_plugins(LootPlugin::new(GgrsSchedule).with_seed("MATCH-1"))
    .rollback_resource_with_clone::<LootRun>()
    .update_resource_with_map_entities::<LootRun>()
    .rollback_component_with_clone::<Pity>()
    .rollback_component_with_clone::<LootMemory>()
    .rollback_component_with_clone::<OwnedItems>()
    .rollback_component_with_clone::<LootTable>()
    .rollback_component_with_clone::<Slain>()
    .update_component_with_map_entities::<Slain>()
    // The game's own state.
    .init_resource::<Purse>()
    .rollback_resource_with_copy::<Purse>()
    .checksum_resource_with_hash::<Purse>()
    .insert_resource(Session::SyncTest(session.start_synctest_session()?))
    .add_systems(Startup, set_up)
    .add_systems(ReadInputs, read_inputs)
    .add_systems(GgrsSchedule, fight.before(LootSystems::Detect))
    .add_observer(collect)
    .add_observer(|_: On<SyncTestMismatch>| -> Result { Err("the frames differ".into()) });

    while app.world().resource::<Purse>().kills < 60 {
        app.update();
    }
    println!("{:?}", app.world().resource::<Purse>());
    Ok(())
}

/// With tables in files, start the session once `loot_is_settled` is true.
fn set_up(mut commands: Commands, mut tables: ResMut<Assets<DropTable>>) {
    let bat = tables.add(DropTable::from_text("bat.loot.ron", BAT));
    commands.insert_resource(Bat(LootTable(bat)));
    commands.spawn((Rollback, LootId::new("hero")));
}

fn read_inputs(mut commands: Commands) {
    commands.insert_resource(LocalInputs::<Config>([(0, 0)].into()));
}

fn fight(
    mut commands: Commands,
    hero: Single<Entity, With<LootId>>,
    bat: Res<Bat>,
    mut purse: ResMut<Purse>,
) {
    commands.spawn((Rollback, bat.0.clone(), Slain::by(*hero)));
    purse.kills += 1;
}

fn collect(drop: On<DropEvent>, mut purse: ResMut<Purse>) {
    match drop.item.as_str() {
        "gold" => purse.gold += drop.amount,
        _ => purse.gems += drop.amount,
    }
}
