//! A rule written in Rust, which also reports its odds. `cargo run --example custom_rule` prints:
//!
//! ```text
//! seen:  6.106 gel a kill
//! exact: 6.102 gel a kill
//! ```

use bevy::prelude::*;
use bevy_loot::{
    prelude::*,
    serde_json::Value,
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};

const SLIME: &str =
    r#"(drops: [(custom: "streak", args: {"again": 0.75}, rules: [(item: "gel", amount: 2)])])"#;

/// Runs its nested rule, and then again for as long as a chance holds, up to five times in all.
struct Streak;

const LONGEST: i32 = 5;

fn again(args: &Value) -> Option<f64> {
    args["again"]
        .as_f64()
        .filter(|chance| (0.0..=1.0).contains(chance))
}

impl CustomRule for Streak {
    fn check(&self, args: &Value, nested_rules: usize) -> Result<(), String> {
        match (again(args), nested_rules) {
            (Some(_), 1) => Ok(()),
            _ => Err("give one nested rule, and `again` from 0 to 1".into()),
        }
    }

    fn roll(&self, roll: &mut CustomRoll<'_>) {
        for length in 1..=LONGEST {
            roll.run(0);
            if length == LONGEST || !roll.chance(again(roll.args()).unwrap_or_default()) {
                break;
            }
        }
    }

    fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        let again = again(query.args())?;
        let streak = |length| {
            let ends_here = if length == LONGEST { 1.0 } else { 1.0 - again };
            (0..length).fold(
                CustomOutcome::new(again.powi(length - 1) * ends_here),
                |outcome, _| outcome.run(0),
            )
        };
        Some((1..=LONGEST).map(streak).collect())
    }
}

fn main() -> AppExit {
    let loot = LootPlugin::default()
        .with_seed(7)
        .with_rule("streak", Streak);
    App::new()
        .add_plugins((MinimalPlugins, AssetPlugin::default(), loot))
        .add_systems(Startup, fight)
        .add_systems(Update, compare.run_if(on_message::<LootRolled>))
        .run()
}

const KILLS: usize = 10_000;

fn fight(mut commands: Commands, mut tables: ResMut<Assets<DropTable>>) {
    let slime = LootTable(tables.add(DropTable::from_text("slime.loot.ron", SLIME)));
    commands.spawn_batch(vec![(slime, Slain::default()); KILLS]);
}

fn compare(mut drops: MessageReader<DropEvent>, loot: Loot, mut exit: MessageWriter<AppExit>) {
    println!(
        "seen:  {:.3} gel a kill",
        drops.read().map(|drop| drop.amount).sum::<u64>() as f64 / KILLS as f64
    );
    if let Some(gel) = loot
        .odds("slime.loot.ron", None)
        .as_ref()
        .and_then(|odds| odds.item("gel"))
    {
        println!("exact: {:.3} gel a kill", gel.mean);
    }
    exit.write(AppExit::Success);
}
