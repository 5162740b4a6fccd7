//! Two servers share three crowns through one database.
//! `cargo run --example database --no-default-features --features sqlite` prints:
//!
//! ```text
//! east has rolled 600 times, and the world has 3 crowns
//! west has rolled 600 times, and the world has 3 crowns
//! a retry on west finds the result that east rolled
//! after a crash, east grants order-17 again
//! ```

use bevy_loot::{
    Actor, Encounter, Table,
    store::{Request, Store, StoreConfig},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let festival = include_str!("../assets/loot/festival.loot.ron");
    let festival = Table::parse("festival.loot.ron", festival)?;
    let request = |id: &str, player: &str| {
        Request::new(
            id,
            &festival,
            Encounter::by(Actor::player().with_id(player)),
        )
    };

    // For servers on several machines, only this changes: `postgres://game@db.example/loot`.
    let folder = tempfile::tempdir()?;
    let url = format!("sqlite:{}", folder.path().join("loot.db").display());
    // A real game gives no seed, and the database makes a secret one.
    let open = |server| Store::open(StoreConfig::new(&url, server).with_seed(1));

    let mut crowns = 0;
    for (server, player) in [("east", "ann"), ("west", "bob")] {
        let mut store = open(server)?;
        for kill in 0..600 {
            let roll = store.roll(&request(&format!("{server}-{kill}"), player))?;
            // Here a game adds `roll.stacks` to its inventories, under the key `roll.request`.
            crowns += roll
                .stacks
                .iter()
                .filter(|stack| stack.item == "festival_crown")
                .count();
            store.acknowledge(&[roll.request])?;
        }
        println!("{server} has rolled 600 times, and the world has {crowns} crowns");
    }

    // East crashes before it can answer the client, who tries again on west.
    open("east")?.roll(&request("order-17", "ann"))?;
    let again = open("west")?.roll(&request("order-17", "ann"))?;
    println!(
        "a retry on west finds the result that {} rolled",
        again.server
    );
    for roll in open("east")?.pending("east")? {
        println!("after a crash, east grants {} again", roll.request);
    }
    Ok(())
}
