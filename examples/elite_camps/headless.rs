//! The same game with no window: the bot plays, and its drops are printed beside the exact odds.

use std::{collections::BTreeMap, fmt::Write, time::Duration};

use bevy::{
    ecs::system::RunSystemOnce,
    input::InputPlugin,
    log::{Level, LogPlugin},
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_loot::{
    analysis::consistency::normal_range,
    format::{percent, printable},
    prelude::*,
};

use crate::{
    Options,
    game::{self, CAMP_TABLE, Playing},
    party::Hero,
    playtest::{BulkCamp, Switches},
};

/// The bot fights this many camps. The rest are killed in bulk, as with the playtest keys.
const MAX_FIGHTS: u64 = 25;
const FRAME: Duration = Duration::from_millis(100);

/// What the cleared camps have dropped.
#[derive(Resource, Default)]
pub struct CampTotals {
    pub camps: u64,
    items: BTreeMap<ItemId, ItemTotals>,
}

#[derive(Default, Clone, Copy)]
struct ItemTotals {
    camps: u64,
    amount: f64,
    last_roll: Option<u64>,
}

/// The game, loaded and ready for its first key.
pub fn app(options: &Options) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, InputPlugin, options.asset_plugin()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .insert_resource(options.clone())
        .add_plugins(game::plugin)
        .init_resource::<CampTotals>()
        .add_observer(|rolled: On<LootRolled>, mut totals: ResMut<CampTotals>| {
            if rolled.table == Some(CAMP_TABLE.into()) {
                totals.camps += 1;
            }
        })
        .add_observer(count_drop);
    app.finish();
    app.cleanup();
    while !app.world().contains_resource::<Playing>() {
        app.update();
    }
    app
}

fn count_drop(drop: On<DropEvent>, mut totals: ResMut<CampTotals>) {
    if drop.table == CAMP_TABLE.into() {
        let item = totals.items.entry(drop.item).or_default();
        if item.last_roll != Some(drop.roll) {
            item.last_roll = Some(drop.roll);
            item.camps += 1;
        }
        item.amount += drop.amount as f64;
    }
}

pub fn run(options: &Options) -> AppExit {
    // The logger is global, so it need not be in the game's own app.
    App::new().add_plugins(LogPlugin {
        level: Level::WARN,
        ..default()
    });
    match play(&mut app(options), options.kills) {
        Ok(report) => {
            print!("{report}");
            AppExit::Success
        }
        Err(error) => {
            eprintln!("{error}");
            AppExit::error()
        }
    }
}

pub fn play(app: &mut App, kills: u64) -> Result<String, String> {
    const TIME_LIMIT: Duration = Duration::from_secs(300);
    let camps = |app: &App| app.world().resource::<CampTotals>().camps;
    if !app
        .world_mut()
        .run_system_once(table_is_ready(CAMP_TABLE))
        .unwrap_or(false)
    {
        return Err(format!("The bot cannot play until {CAMP_TABLE} loads."));
    }
    // Nobody can export the log here.
    app.world_mut().remove_resource::<LootLog>();

    let fights = kills.min(MAX_FIGHTS);
    app.world_mut().resource_mut::<Switches>().autoplay = true;
    let mut since_last = Duration::ZERO;
    while camps(app) < fights {
        let before = camps(app);
        app.update();
        since_last = if camps(app) > before {
            Duration::ZERO
        } else {
            since_last + FRAME
        };
        if since_last > TIME_LIMIT {
            return Err(
                "The bot cleared no camp in five minutes of play. Are the combat numbers too hard?"
                    .into(),
            );
        }
    }
    let fought = camps(app);
    let seconds = app
        .world_mut()
        .run_system_once(|loot: Loot| loot.state().clock())
        .unwrap_or_default();

    app.world_mut().resource_mut::<Switches>().autoplay = false;
    let world = app.world_mut();
    for mut camp in world.query::<&mut BulkCamp>().iter_mut(world) {
        camp.kills_to_go = kills.saturating_sub(fought);
    }
    while camps(app) < kills {
        app.update();
    }
    let table = app
        .world_mut()
        .run_system_once(report)
        .map_err(|error| error.to_string())?;
    let rest = if kills > fought {
        format!(", and killed {} more at once", kills - fought)
    } else {
        String::new()
    };
    Ok(format!(
        "The bot fought {fought} camps in {:.1} minutes of play{rest}.\n{table}",
        seconds / 60.0
    ))
}

fn report(loot: Loot, totals: Res<CampTotals>, hero: Single<Entity, With<Hero>>) -> String {
    let mut text = format!(
        "Seed {}, {CAMP_TABLE}, with pity.\n\n",
        printable(loot.state().seed().as_str())
    );
    let mut line = |[item, camps, range, seen, exact, amount, mean]: [&str; 7]| {
        _ = writeln!(
            text,
            "{item:<12}{camps:>8}{range:>16}{seen:>10}{exact:>10}{amount:>14}{mean:>10}"
        );
    };
    line([
        "item",
        "camps",
        "normal range",
        "seen",
        "exact",
        "amount a camp",
        "exact",
    ]);
    let camps = totals.camps as f64;
    for odds in loot
        .odds(CAMP_TABLE, *hero)
        .iter()
        .flat_map(|odds| &odds.items)
    {
        let seen = totals.items.get(&odds.item).copied().unwrap_or_default();
        let range = normal_range(totals.camps, odds.chance);
        line([
            &printable(&odds.item),
            &seen.camps.to_string(),
            &format!("{}-{}", range.start(), range.end()),
            &percent(seen.camps as f64 / camps),
            &percent(odds.chance),
            &format!("{:.3}", seen.amount / camps),
            &format!("{:.3}", odds.mean),
        ]);
    }
    text
}
