//! The run's card with its pity meter, and the inventory.

use std::{cmp::Reverse, time::Duration};

use bevy::{
    prelude::*,
    tasks::{Task, futures::check_ready},
    time::common_conditions::on_real_timer,
};
use bevy_loot::{
    format::{percent as chance, printable},
    inspector::{AnyScript, rarity_colour},
    odds::{OddsOptions, Wait},
    prelude::*,
};

use super::{CARD, Draw, FADED, GOLD, TEXT_COLOUR, card, item_text, label, with_commas};
use crate::{
    combat::CombatRules,
    drops::{Inventory, tier},
    game::CAMP_TABLE,
    monsters::CAMP,
    party::Hero,
    playtest::{BulkCamp, Switches},
};

pub const WIDTH: f32 = 250.0;
const INVENTORY_LINES: usize = 26;

pub fn plugin(app: &mut App) {
    let often = on_real_timer(Duration::from_millis(200));
    app.init_resource::<LegendaryWait>()
        .add_systems(Startup, spawn)
        .add_systems(
            Update,
            (update_wait, show_run, show_inventory)
                .chain()
                .in_set(Draw)
                .run_if(often),
        );
}

#[derive(Component)]
enum RunLine {
    Camps,
    Seed,
    Pity,
    NextLegendary,
    Switches,
}

#[derive(Component)]
struct PityFill;

#[derive(Component)]
struct InventoryLine(usize);

fn spawn(mut commands: Commands) {
    let line = |line: RunLine, size, colour| (line, label(default(), size, colour));
    let column = Node {
        width: px(WIDTH),
        margin: UiRect::all(px(10)),
        row_gap: px(8),
        flex_direction: FlexDirection::Column,
        ..default()
    };
    let column = commands.spawn(column).id();
    commands.spawn((
        card(),
        BackgroundColor(CARD),
        ChildOf(column),
        children![
            line(RunLine::Camps, 18.0, TEXT_COLOUR),
            line(RunLine::Seed, 12.0, FADED),
            (
                line(RunLine::Pity, 13.0, GOLD),
                Node {
                    margin: UiRect::top(px(6)),
                    ..default()
                }
            ),
            (
                Node {
                    height: px(10),
                    ..default()
                },
                BackgroundColor(Color::srgb(0.2, 0.21, 0.27)),
                children![(PityFill, Node::default(), BackgroundColor(GOLD))],
            ),
            line(RunLine::NextLegendary, 12.0, FADED),
            line(RunLine::Switches, 12.0, Color::srgb(0.5, 0.87, 0.55)),
        ],
    ));
    let inventory = commands
        .spawn((
            Node {
                row_gap: px(1),
                ..card()
            },
            BackgroundColor(CARD),
            ChildOf(column),
        ))
        .id();
    for index in 0..INVENTORY_LINES {
        commands.spawn((
            InventoryLine(index),
            label(default(), 13.0, TEXT_COLOUR),
            ChildOf(inventory),
        ));
    }
}

/// Sets a line's text. An empty line is hidden.
fn write(text: &mut Mut<AnyScript>, node: &mut Mut<Node>, line: AnyScript) {
    let display = if line == AnyScript::default() {
        Display::None
    } else {
        Display::Flex
    };
    node.reborrow()
        .map_unchanged(|node| &mut node.display)
        .set_if_neq(display);
    text.set_if_neq(line);
}

/// The camps until the hero's next legendary. A wait can be slow to compute, so a task does it.
#[derive(Resource, Default)]
struct LegendaryWait {
    latest: Option<Wait>,
    task: Option<Task<Wait>>,
}

fn update_wait(mut wait: ResMut<LegendaryWait>, hero: Single<Entity, With<Hero>>, loot: Loot) {
    if let Some(task) = &mut wait.task {
        let Some(result) = check_ready(task) else {
            return;
        };
        wait.latest = Some(result);
    }
    let encounter = loot.encounter(*hero);
    wait.task = loot.odds_task(CAMP_TABLE, &encounter, OddsOptions::bestiary(), |odds| {
        odds.wait_for_rarity("legendary")
    });
}

fn describe_wait(wait: &Wait, seconds_a_camp: f32) -> String {
    let camps = wait.mean;
    let minutes = camps * f64::from(seconds_a_camp) / 60.0;
    let figures = if !camps.is_finite() {
        return "A legendary may never drop".into();
    } else if wait.exact {
        format!("{camps:.1} camps, {minutes:.1} minutes")
    } else if wait.known_until.is_some() {
        format!("over {:.0} camps", wait.mean_interval.low)
    } else {
        format!("~{camps:.0} camps, ~{minutes:.0} minutes")
    };
    format!("Next legendary, on average:\n{figures}")
}

fn show_run(
    mut lines: Query<(&RunLine, &mut AnyScript, &mut Node)>,
    mut fill: Single<&mut Node, (With<PityFill>, Without<RunLine>)>,
    hero: Single<(Entity, &LootId), With<Hero>>,
    bulk: Single<&BulkCamp>,
    (switches, rules): (Res<Switches>, Res<CombatRules>),
    loot: Loot,
    wait: Res<LegendaryWait>,
) {
    let (hero, id) = *hero;
    let Some(table) = loot.table(CAMP_TABLE) else {
        return;
    };
    let monsters = CAMP.members.iter().map(|(kind, _)| *kind);
    let seconds_a_camp = rules.seconds_to_clear(
        monsters,
        1 + usize::from(switches.companion),
        switches.expert,
    );

    let meter = loot.meters(table, hero).first().copied();
    let filled = meter.and_then(|meter| Some(meter.misses as f32 / meter.sure_at? as f32));
    fill.reborrow()
        .map_unchanged(|node| &mut node.width)
        .set_if_neq(percent(filled.unwrap_or(0.0).min(1.0) * 100.0));

    for (line, mut text, mut node) in &mut lines {
        let line = match line {
            RunLine::Camps => format!(
                "Camps: {}",
                with_commas(loot.state().kills(table.id(), Some(id)))
            ),
            RunLine::Seed => format!("Seed {}", printable(loot.state().seed().as_str())),
            RunLine::Pity => meter.map_or("Pity is off".into(), |meter| {
                let sure_at = meter.sure_at.map(|draw| format!("/{draw}"));
                format!(
                    "Pity: {}{} draws\nThe next hits at {}",
                    meter.misses,
                    sure_at.unwrap_or_default(),
                    chance(meter.next_chance)
                )
            }),
            RunLine::NextLegendary => match &wait.latest {
                None => String::new(),
                Some(wait) => describe_wait(wait, seconds_a_camp),
            },
            RunLine::Switches => {
                let mut active = Vec::new();
                let switches = [
                    (switches.autoplay, "autoplay".into()),
                    (switches.expert, "expert".into()),
                    (switches.luck != 0.0, format!("luck {:+}", switches.luck)),
                    (
                        bulk.kills_to_go > 0,
                        format!("{} kills to go", with_commas(bulk.kills_to_go)),
                    ),
                ];
                for (is_on, name) in switches {
                    if is_on {
                        active.push(name);
                    }
                }
                active.join(", ")
            }
        };
        write(&mut text, &mut node, AnyScript::new(line));
    }
}

fn show_inventory(
    mut lines: Query<(&InventoryLine, &mut AnyScript, &mut TextColor, &mut Node)>,
    party: Query<(&Inventory, &LootId, Has<Hero>)>,
    loot: Loot,
) {
    let mut shown = Vec::new();
    let max_lines = INVENTORY_LINES / party.count().max(1) - 1;
    for (inventory, id, _) in party.iter().sort_by_key::<Has<Hero>, _>(|is_hero| !is_hero) {
        let mut entries: Vec<_> = inventory.0.iter().collect();
        entries.sort_by_key(|(item, entry)| (**item != "gold", Reverse(tier(entry.rarity))));
        let listed = if entries.len() > max_lines {
            max_lines - 1
        } else {
            entries.len()
        };
        shown.push((
            AnyScript::new(format!(
                "The {id} has{}",
                if entries.is_empty() { " nothing" } else { "" }
            )),
            FADED,
        ));
        for &(&item, entry) in &entries[..listed] {
            let hint = if inventory.bag(&loot) == Some(item) {
                " [B]"
            } else {
                ""
            };
            shown.push((
                item_text(&loot, item, |name| {
                    format!("{:>9} {name}{hint}", with_commas(entry.amount))
                }),
                rarity_colour(entry.rarity),
            ));
        }
        if listed < entries.len() {
            let more = format!("{:>9} {} more kinds", "and", entries.len() - listed);
            shown.push((AnyScript::new(more), FADED));
        }
    }
    for (line, mut text, mut colour, mut node) in &mut lines {
        let (line, line_colour) = shown.get(line.0).cloned().unwrap_or_default();
        write(&mut text, &mut node, line);
        colour.set_if_neq(TextColor(line_colour));
    }
}
