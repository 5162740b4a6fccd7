//! The figures in bold in `docs/recipes.md`.

use bevy_loot_core::{Actor, Encounter, Odds, Roller, Table, internal::text::number};
use serde::Deserialize;

use crate::support::{assert_near, kills, table};

const DAY: f64 = 86_400.0;

/// A recipe's table, and its figures in bold.
fn recipe(title: &str) -> (Table, Vec<String>) {
    let page = include_str!("../../../../docs/recipes.md").replace('\r', "");
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with(&format!("{title}\n")))
        .unwrap();
    let ron = section
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("ron")
        .unwrap();
    (
        table(ron),
        section
            .split("**")
            .skip(1)
            .step_by(2)
            .map(str::to_owned)
            .collect(),
    )
}

fn odds(table: &Table) -> Odds {
    let odds = table.odds(&Encounter::solo());
    assert!(odds.is_exact());
    odds
}

/// Checks a figure against arithmetic, and returns it as the page shows it.
#[track_caller]
fn shown(found: f64, expected: f64) -> String {
    assert_near(found, expected, 1e-9 * expected);
    number(expected)
}

#[track_caller]
fn percent(found: f64, expected: f64) -> String {
    shown(100.0 * found, 100.0 * expected) + "%"
}

/// The total amount that kills at these times give.
fn total_at(table: &Table, times: impl IntoIterator<Item = f64>) -> String {
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    let mut total = 0;
    for time in times {
        roller.state_mut().set_clock(time);
        total += roller
            .roll(table, &mut encounter)
            .stacks
            .iter()
            .map(|stack| stack.amount)
            .sum::<u64>();
    }
    total.to_string()
}

#[test]
fn monster() {
    let (table, figures) = recipe("Monster");
    let mean = odds(&table).wait("moon_blade").mean;
    assert_eq!(figures, [shown(mean, (1.0 - 0.98f64.powi(50)) / 0.02)]);
}

#[test]
fn quest_drop() {
    let (table, bold) = recipe("Quest drop");
    assert_eq!(bold, [total_at(&table, [0.0; 100])]);
}

#[test]
fn weekly_lockout() {
    let (table, bold) = recipe("Weekly lockout");
    // 1 January 1970 was a Thursday.
    let tuesday = 5.0 * DAY + 15.0 * 3600.0;
    assert_eq!(
        bold,
        [total_at(
            &table,
            (0..28).map(|day| tuesday + f64::from(day) * DAY)
        )]
    );
    assert_eq!(total_at(&table, [tuesday - 1.0, tuesday]), "2");
}

#[test]
fn daily_cap() {
    let (table, bold) = recipe("Daily cap");
    assert_eq!(bold, [total_at(&table, [10.0; 20])]);
    assert_eq!(total_at(&table, [[10.0; 20], [DAY; 20]].concat()), "200");
}

#[test]
fn box_gacha() {
    let (table, bold) = recipe("Box gacha");
    let wait = odds(&table).wait("grand");
    assert_eq!(
        bold,
        [
            shown(wait.mean, 101.0 / 2.0),
            wait.worst.unwrap().to_string()
        ]
    );
}

#[test]
fn shuffle_bag() {
    let (table, bold) = recipe("Shuffle bag");
    let drops = kills(&mut Roller::new(1), &table, &mut Encounter::solo(), 2000);
    let longest = drops
        .split(|kill| !kill.is_empty())
        .map(<[_]>::len)
        .max()
        .unwrap();
    assert_eq!(
        bold,
        [
            percent(odds(&table).chance("potion"), 0.25),
            longest.to_string()
        ]
    );
}

#[test]
fn rotation() {
    let (table, bold) = recipe("Rotation");
    assert_eq!(
        bold,
        [shown(odds(&table).wait("blueprint").mean, 4.0 / 0.1)]
    );
}

#[test]
fn spark() {
    let (table, bold) = recipe("Spark");
    let wait = odds(&table).wait("hero");
    let mean = (1.0 - 0.993_f64.powi(200)) / 0.007;
    assert_eq!(
        bold,
        [shown(wait.mean, mean), wait.worst.unwrap().to_string()]
    );
}

#[test]
fn step_up_banner() {
    let (table, bold) = recipe("Step-up banner");
    assert_eq!(
        bold,
        [percent(
            odds(&table).chance("hero"),
            (3.0 * 0.03 + 0.06 + 1.0) / 5.0
        )]
    );
}

#[test]
fn fate_points() {
    let (table, bold) = recipe("Fate points");
    let mut pulls_a_hit = 0.0;
    let mut lacking = 1.0;
    for pull in 1..=80 {
        pulls_a_hit += lacking;
        lacking *= (1.0 - 0.007 - 0.07 * f64::from((pull - 62).max(0))).max(0.0);
    }
    // A second hit is needed 5 times in 8. A third follows other (3/8) then not chosen (5/8), or
    // standard (2/8) then other (1/2).
    let hits = 1.0 + 5.0 / 8.0 + (15.0 / 64.0 + 1.0 / 8.0);
    assert_eq!(
        bold,
        [shown(odds(&table).wait("chosen").mean, pulls_a_hit * hits)]
    );
}

#[test]
fn sure_win() {
    let (table, bold) = recipe("Sure win");
    assert_eq!(bold, [percent(odds(&table).chance("featured"), 1.0 / 1.75)]);
}

#[test]
fn ten_pull() {
    let (table, bold) = recipe("Ten-pull guarantee");
    let plain = 1.0 - 0.97_f64.powi(10);
    let guaranteed = plain + 0.85_f64.powi(9) * (3.0 / 15.0 - 0.03);
    assert_eq!(
        bold,
        [
            percent(odds(&table).chance("dragon"), guaranteed),
            percent(plain, plain)
        ]
    );
}

#[test]
fn shards() {
    let (table, bold) = recipe("Duplicates become shards");
    assert_eq!(
        bold,
        [shown(odds(&table).wait("archer_shard").mean, 2.0 / 0.02)]
    );
}

#[test]
fn card_rewards() {
    let (table, bold) = recipe("Card rewards");
    // The mean cards to a rare from each offset, from the lowest up.
    let mut wait = 0.0;
    for offset in -40..=5 {
        let rare = f64::from((3 - offset).max(0)) / 100.0;
        let common = 1.0 - f64::from(40 - offset) / 100.0;
        wait = if offset == -40 {
            1.0 / rare
        } else {
            (1.0 + common * wait) / (rare + common)
        };
    }
    assert_eq!(bold, [percent(odds(&table).chance("rare"), 1.0 / wait)]);
}

#[derive(Deserialize)]
struct Sword {
    prefixes: Vec<Affix>,
    suffixes: Vec<Affix>,
}

#[derive(Deserialize)]
struct Affix {
    item: String,
    amount: u32,
    props: Tier,
}

#[derive(Deserialize)]
struct Tier {
    tier: u8,
}

#[test]
fn gear() {
    const SWORDS: u32 = 4000;
    let (table, bold) = recipe("Gear with affixes");
    // First, or after life (3 of 6, leaving 3), or after damage (2 of 6, leaving 4).
    let leech = 1.0 / 6.0 + 3.0 / 6.0 / 3.0 + 2.0 / 6.0 / 4.0;
    assert_eq!(bold, [percent(leech, leech)]);
    for (level, expected) in [(1, 0.0), (30, leech)] {
        let mut roller = Roller::new(1);
        let mut encounter = Encounter::by(Actor::player().with_fact("item_level", level));
        let mut seen = 0.0;
        for _ in 0..SWORDS {
            let sword: Sword = roller.roll(&table, &mut encounter).stacks[0]
                .props
                .to_struct()
                .unwrap();
            seen += sword
                .prefixes
                .iter()
                .filter(|affix| affix.item == "leech")
                .count() as f64;
            let all: Vec<_> = sword.prefixes.iter().chain(&sword.suffixes).collect();
            let [a, b, c] = all[..] else {
                panic!("{} affixes", all.len())
            };
            assert!(a.item != b.item && a.item != c.item && b.item != c.item);
            for life in all.iter().filter(|affix| affix.item == "life") {
                assert_eq!(life.props.tier, if life.amount < 20 { 2 } else { 1 });
            }
        }
        assert_near(seen / f64::from(SWORDS), expected, 0.07 * expected);
    }
}

#[test]
fn magic_find() {
    let (table, bold) = recipe("Magic find");
    let at = |find: u32| table.odds(&Encounter::solo().with_fact("magic_find", find));
    let factor = |find| at(find).chance("unique") * 400.0;
    assert_eq!(
        bold,
        [
            shown(factor(250), 1.0 + 1.25),
            shown(factor(1000), 1.0 + 2.0)
        ]
    );
    assert_near(at(250).item("coin").unwrap().mean, 1.25, 1e-12);
}

#[test]
fn mining() {
    let (table, bold) = recipe("Mining");
    let odds = table.odds(
        &Encounter::solo()
            .with_fact("fortune", 3)
            .with_fact("blast", 4),
    );
    let lapis = shown(odds.item("lapis").unwrap().mean, 6.5 * 11.0 / 5.0);
    let slices = (3..=7).flat_map(|base| (0..=3).map(move |bonus| i32::min(9, base + bonus)));
    let all_lost: f64 = slices.map(|count| 0.75_f64.powi(count) / 20.0).sum();
    assert_eq!(bold, [lapis, percent(odds.chance("melon"), 1.0 - all_lost)]);
}

#[test]
fn chest_by_tag() {
    let (table, bold) = recipe("Chest by tag");
    let axe = percent(odds(&table).chance("axe"), 1.0 - 0.25 * 0.75);
    let later = table.odds(&Encounter::solo().with_fact("level", 14));
    assert_eq!(bold, [axe, percent(later.chance("wand"), 4.0 / 8.0)]);
}
