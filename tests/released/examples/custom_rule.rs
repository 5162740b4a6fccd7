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

/// Runs its nested rule, then repeats it with the chance `again`, up to five times in total.
struct Streak;

const MAX_RUNS: i32 = 5;

fn repeat_chance(args: &Value) -> Option<f64> {
    args["again"]
        .as_f64()
        .filter(|chance| (0.0..=1.0).contains(chance))
}

impl CustomRule for Streak {
    fn check(&self, args: &Value, nested_rules: usize) -> Result<(), String> {
        match (repeat_chance(args), nested_rules) {
            (Some(_), 1) => Ok(()),
            _ => Err("give one nested rule, and `again` from 0 to 1".into()),
        }
    }

    fn roll(&self, roll: &mut CustomRoll<'_>) {
        for length in 1..=MAX_RUNS {
            roll.run(0);
            if length == MAX_RUNS || !roll.chance(repeat_chance(roll.args()).unwrap_or_default()) {
                break;
            }
        }
    }

    fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        let again = repeat_chance(query.args())?;
        let mut outcomes = Vec::new();
        for length in 1..=MAX_RUNS {
            let ends_here = if length == MAX_RUNS { 1.0 } else { 1.0 - again };
            let mut outcome = CustomOutcome::new(again.powi(length - 1) * ends_here);
            for _ in 0..length {
                outcome = outcome.run(0);
            }
            outcomes.push(outcome);
        }
        Some(outcomes)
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
    let total: u64 = drops.read().map(|drop| drop.amount).sum();
    println!("seen:  {:.3} gel a kill", total as f64 / KILLS as f64);
    if let Some(odds) = loot.odds("slime.loot.ron", None)
        && let Some(gel) = odds.item("gel")
    {
        println!("exact: {:.3} gel a kill", gel.mean);
    }
    exit.write(AppExit::Success);
}
