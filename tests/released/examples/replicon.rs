//! A server rolls the loot, and `bevy_replicon` sends each client only its own drops and meter.
//! `cargo run --example replicon --features replicon_example` prints:
//!
//! ```text
//! ann gets [key x1, gold x10], and her next key is sure within 3 kills
//! bo gets [gold x20], and her next key is sure within 2 kills
//! ```
//!
//! The three apps run in one process. A real game adds a transport, such as `bevy_replicon_renet`.

use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_loot::{odds::PityMeter, prelude::*};
use bevy_replicon::{
    prelude::*,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use serde::{Deserialize, Serialize};

const BOSS: &str = "boss.loot.ron";
const RULES: &str = r#"(facts: {"level": 1}, pity: {"key": (hard: 3)}, drops: [
    (item: "key", chance: 0, pity: "key", each_player: "roll"),
    (item: "gold", amount: "=level * 10", each_player: "roll"),
])"#;

#[derive(Message, Serialize, Deserialize)]
struct MeterUpdate(PityMeter);

fn networked_app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins))
        // Not `add_mapped_server_message`: it discards a message that names an entity which the
        // client does not have, and a dead monster is often gone. The events also have `LootId`s.
        .add_server_message::<DropEvent>(Channel::Ordered)
        .make_message_independent::<DropEvent>()
        .add_server_message::<MeterUpdate>(Channel::Ordered)
        .make_message_independent::<MeterUpdate>();
    app
}

/// Only the server has the `LootPlugin`, the tables and the seed.
fn server() -> App {
    let mut app = networked_app();
    app.add_plugins((AssetPlugin::default(), LootPlugin::new(Update)))
        .add_systems(Update, (send_drops, send_meters).after(LootSystems::Roll))
        .finish();
    let mut library = app.world_mut().resource_mut::<LootLibrary>();
    library.replace_text(BOSS, RULES);
    app
}

/// Here the entity of a connection is also the player.
fn to_player<M>(player: Entity, message: M) -> ToClients<M> {
    let targets = SendTargets::Single(player.into());
    ToClients { targets, message }
}

fn send_drops(mut drops: MessageReader<DropEvent>, mut sent: MessageWriter<ToClients<DropEvent>>) {
    for drop in drops.read() {
        if let Some(player) = drop.recipient {
            sent.write(to_player(player, drop.clone()));
        }
    }
}

fn send_meters(
    players: Query<Entity, Changed<Pity>>,
    loot: Loot,
    mut sent: MessageWriter<ToClients<MeterUpdate>>,
) {
    for player in &players {
        if let Some(meter) = loot.meter(BOSS, player, "key") {
            sent.write(to_player(player, MeterUpdate(meter)));
        }
    }
}

/// What a client has received.
#[derive(Resource, Default)]
struct Screen {
    drops: Vec<DropEvent>,
    meters: Vec<PityMeter>,
}

fn receive(
    mut drops: MessageReader<DropEvent>,
    mut meters: MessageReader<MeterUpdate>,
    mut screen: ResMut<Screen>,
) {
    screen.drops.extend(drops.read().cloned());
    screen.meters.extend(meters.read().map(|update| update.0));
}

/// Connects a client, and spawns its player with the state from the game's database.
fn log_in(server: &mut App, row: PlayerLoot, level: u32) -> (App, Entity) {
    let mut client = networked_app();
    client.init_resource::<Screen>();
    client.add_systems(Update, receive).finish();
    server.connect_client(&mut client);

    let player = **client.world().resource::<TestClientEntity>();
    let facts = LootFacts::default().with("level", level);
    let world = server.world_mut();
    let bundle = (row.id.clone(), Pity::default(), facts);
    world.entity_mut(player).insert(bundle);
    world.put_player_loot(row);
    (client, player)
}

/// Ann comes back with two misses, and opens the boss's chest together with Bo.
fn play() -> [Screen; 2] {
    let mut server = server();
    let mut returning = PlayerLoot::new("ann");
    let pity = returning.state.pity.get_or_insert_default();
    pity.set_misses("key", 2);
    let (ann_client, ann) = log_in(&mut server, returning, 1);
    let (bo_client, bo) = log_in(&mut server, PlayerLoot::new("bo"), 2);

    let opening = Opening::table(BOSS).by(ann).with_party([bo]);
    server.world_mut().open_loot(opening);
    server.update();
    [ann_client, bo_client].map(|mut client| {
        server.exchange_with_client(&mut client);
        client.update();
        std::mem::take(&mut *client.world_mut().resource_mut::<Screen>())
    })
}

fn main() {
    for (name, screen) in ["ann", "bo"].into_iter().zip(play()) {
        let drops = screen.drops.iter();
        let drops: Vec<_> = drops
            .map(|drop| format!("{} x{}", drop.item, drop.amount))
            .collect();
        let kills = screen.meters.last().and_then(PityMeter::draws_left);
        println!(
            "{name} gets [{}], and her next key is sure within {} kills",
            drops.join(", "),
            kills.unwrap_or_default()
        );
    }
}

#[test]
fn each_client_gets_its_own_drops_and_meter_and_never_the_others() {
    let expected = [
        ("ann", vec![("key", 1), ("gold", 10)], vec![2, 0]),
        ("bo", vec![("gold", 20)], vec![1]),
    ];
    for (screen, (id, drops, misses)) in play().into_iter().zip(expected) {
        let received = screen.drops.iter();
        let received: Vec<_> = received.map(|d| (d.item.as_str(), d.amount)).collect();
        assert_eq!(received, drops);
        assert!(
            screen
                .drops
                .iter()
                .all(|d| d.recipient_id == Some(id.into()))
        );
        let meters: Vec<_> = screen.meters.iter().map(|meter| meter.misses).collect();
        assert_eq!(meters, misses);
    }
}
