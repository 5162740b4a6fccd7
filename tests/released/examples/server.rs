//! The engine without Bevy, as a game server uses it.
//! `cargo run --example server --no-default-features` prints:
//!
//! ```text
//! kill 1: blueprint x1, iron x141, wood x368
//! kill 2: wood x202, wood x302, iron x89
//! kill 3: wood x394, speedup x1, wood x325
//! a shard is 7.59 kills away, and 16 at worst
//! after a restart, the next roll is number 3
//! ```

use bevy_loot::{Actor, Encounter, Library, LootSave, Roller};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut library = Library::default();
    let camp = library.load("loot/elite_camp.loot.json", |path| {
        std::fs::read(format!("assets/{path}"))
    })?;

    let mut roller = Roller::new("a secret seed");
    let mut encounter = Encounter::by(Actor::player().with_id("account-17"));
    for kill in 1..=3 {
        let rolled = roller.roll(&camp, &mut encounter);
        let stacks: Vec<_> = rolled
            .stacks
            .iter()
            .map(|stack| format!("{} x{}", stack.item, stack.amount))
            .collect();
        println!("kill {kill}: {}", stacks.join(", "));
    }

    // The rolls advanced the player's pity, and the wait starts from there.
    let wait = camp.odds(&encounter).wait("heroShard");
    println!(
        "a shard is {:.2} kills away, and {} at worst",
        wait.mean,
        wait.worst.ok_or("no guarantee")?
    );

    let json = LootSave::new(roller.state().clone(), encounter.players).to_json();
    let restarted = Roller::from(LootSave::from_json(json)?.state);
    println!(
        "after a restart, the next roll is number {}",
        restarted.state().rolls()
    );
    Ok(())
}
