//! An arrow makes a kill for its archer, and each party member gets a bag and opens it.
//! `cargo run --example party` prints:
//!
//! ```text
//! ana gets flame_lance
//! ana gets treasure_bag
//! bo gets treasure_bag
//! ana gets cinder_bow
//! ana gets ember_heart
//! bo gets cinder_bow
//! bo gets ember_heart
//! ```

use bevy::prelude::*;
use bevy_loot::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((
            MinimalPlugins,
            AssetPlugin::default(),
            LootPlugin::default().with_seed(7),
        ))
        .add_systems(Startup, fight)
        .add_systems(Update, exit_when_done)
        .add_observer(collect)
        .run()
}

fn fight(mut commands: Commands, assets: Res<AssetServer>, mut facts: ResMut<WorldFacts>) {
    facts.set("expert", true);
    // An id gives a player their own random streams, so one player's kills do not affect another's.
    let [ana, bo] = ["ana", "bo"].map(|id| commands.spawn((LootId::new(id), Pity::default())).id());
    let arrow = commands.spawn(LootOwner(ana)).id();
    commands.spawn((
        LootTable(assets.load("loot/boss.loot.ron")),
        Slain::by(arrow).with_party([bo]),
    ));
}

fn collect(drop: On<DropEvent>, ids: Query<&LootId>, loot: Loot, mut commands: Commands) {
    let Some(player) = drop.recipient else { return };
    let Ok(id) = ids.get(player) else { return };
    if drop.rarity.is_some_and(|rarity| rarity != "common") {
        println!("{id} gets {}", drop.item);
    }
    if loot
        .item(drop.item)
        .is_some_and(|item| item.opens.is_some())
    {
        commands.open_loot(Opening::bag(drop.item).by(player));
    }
}

fn exit_when_done(loot: Loot, mut exit: MessageWriter<AppExit>) {
    if loot.waiting() == 0 {
        exit.write(AppExit::Success);
    }
}
