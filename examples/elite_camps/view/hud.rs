//! The run's card with its pity meter, and the inventory.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use bevy::{prelude::*, time::common_conditions::on_real_timer};
use bevy_loot::{
    Odds,
    format::{percent as chance, printable},
    inspector::{AnyScript, rarity_colour},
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
    app.add_systems(Startup, spawn).add_systems(
        Update,
        (show_run, show_inventory).in_set(Draw).run_if(often),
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

fn show_run(
    mut lines: Query<(&RunLine, &mut AnyScript, &mut Node)>,
    mut fill: Single<&mut Node, (With<PityFill>, Without<RunLine>)>,
    hero: Single<(Entity, &LootId), With<Hero>>,
    bulk: Single<&BulkCamp>,
    (switches, rules): (Res<Switches>, Res<CombatRules>),
    loot: Loot,
    mut known_wait: Local<Option<(Arc<Odds>, f64)>>,
) {
    let (hero, id) = *hero;
    let Some(odds) = loot.odds(CAMP_TABLE, hero) else {
        return;
    };
    // `Loot` gives the same odds until something changes, and a wait is worth keeping that long.
    known_wait.take_if(|(known, _)| !Arc::ptr_eq(known, &odds));
    let camps_to_go = known_wait
        .get_or_insert_with(|| (odds.clone(), odds.wait_for_rarity("legendary").mean))
        .1;
    let monsters = CAMP.members.iter().map(|(kind, _)| *kind);
    let seconds_a_camp = rules.seconds_to_clear(
        monsters,
        1 + usize::from(switches.companion),
        switches.expert,
    );

    let pity = odds.pity.first();
    let filled = pity
        .and_then(|pity| Some(pity.misses as f32 / pity.fresh.worst.or(pity.fresh.p99)? as f32));
    fill.reborrow()
        .map_unchanged(|node| &mut node.width)
        .set_if_neq(percent(filled.unwrap_or(0.0).min(1.0) * 100.0));

    for (line, mut text, mut node) in &mut lines {
        let line = match line {
            RunLine::Camps => format!(
                "Camps: {}",
                with_commas(loot.state().kills(odds.table().id(), Some(id)))
            ),
            RunLine::Seed => format!("Seed {}", printable(loot.state().seed().as_str())),
            RunLine::Pity => pity.map_or("Pity is off".into(), |pity| {
                let sure = pity
                    .fresh
                    .worst
                    .map(|worst| format!("/{worst}"))
                    .unwrap_or_default();
                format!(
                    "Pity: {}{sure} draws\nThe next hits at {}",
                    pity.misses,
                    chance(pity.next_chance())
                )
            }),
            RunLine::NextLegendary if camps_to_go.is_finite() => {
                format!(
                    "Next legendary, on average:\n{camps_to_go:.1} camps, {:.1} minutes",
                    camps_to_go * f64::from(seconds_a_camp) / 60.0
                )
            }
            RunLine::NextLegendary => "No legendary can drop".into(),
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
