//! Needs against simulated players, over random tables and random sets of alike items.

use bevy_loot_core::{
    Encounter, Library, Roller, Table,
    analysis::{self, Farm, FarmSource, Need, NeedError, StackFilter},
    odds::OddsOptions,
    rand_core::Rng,
    rng::Keyed,
    state::OwnedItems,
};
use serde_json::json;

use super::trees::{Case, Gamble};

const PLAYERS: usize = 500;
const KILLS: u64 = 16;

pub struct Dice(Keyed);

/// The usual seeds, unless `LOOT_CASES` has others.
pub fn seeds(usual: &str) -> std::ops::Range<u64> {
    let range = std::env::var("LOOT_CASES").unwrap_or(usual.to_owned());
    let (from, to) = range.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Keyed::new(seed, "needs", 0))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }
}

/// Plays `KILLS` kills. Returns the kill that met all needs, and the total of each.
fn play(farm: &Farm, needs: &[Need], seed: u64) -> (Option<u64>, Vec<u64>) {
    let mut roller = Roller::new(seed);
    let mut encounter = farm.encounter.clone();
    for player in &mut encounter.players {
        player.owned.get_or_insert_with(OwnedItems::default);
    }
    // Whole rates divide an hour into 60 minutes.
    let minutes = (1..).flat_map(|minute: u64| {
        let due = move |source: &&FarmSource| {
            minute.is_multiple_of(60 / source.rate.unwrap_or(60.0) as u64)
        };
        farm.sources
            .iter()
            .filter(due)
            .map(move |own| (minute, own))
    });
    let mut totals = vec![0; needs.len()];
    let mut done = None;
    for (kill, (minute, source)) in (1..=KILLS).zip(minutes) {
        if source.rate.is_some() {
            roller.state_mut().set_clock(60.0 * minute as f64);
        }
        encounter.source.facts = source.facts.clone();
        let stacks = &roller.roll(&source.table, &mut encounter).stacks;
        encounter.collect(stacks);
        for stack in stacks.iter().filter(|stack| stack.player == 0) {
            for (need, total) in needs.iter().zip(&mut totals) {
                if need.filter.matches(stack) {
                    *total += stack.amount;
                }
            }
        }
        if needs
            .iter()
            .zip(&totals)
            .all(|(need, total)| *total >= need.amount)
        {
            done = done.or(Some(kill));
        }
    }
    (done, totals)
}

/// Returns whether there was an exact wait to compare.
fn compare(farm: &Farm, needs: &[Need], seed: u64) -> Result<bool, String> {
    let players: Vec<_> = (0..PLAYERS as u64)
        .map(|player| play(farm, needs, seed * 1000 + player))
        .collect();
    let share_by = |kill| {
        let done = players
            .iter()
            .filter(|(done, _)| done.is_some_and(|done| done <= kill));
        done.count() as f64 / PLAYERS as f64
    };
    let wait = match analysis::need(farm, needs) {
        Ok(report) => report.kills,
        Err(error) if share_by(KILLS) > 0.0 => return Err(format!("players finish, but {error}")),
        Err(NeedError::Capped { need, most, .. }) => {
            let index = needs.iter().position(|own| *own == need).unwrap();
            if players.iter().any(|(_, totals)| totals[index] > most) {
                return Err(format!("a player got more than {most} of {}", need.filter));
            }
            return Ok(false);
        }
        Err(_) => return Ok(false),
    };
    for kill in 1..=KILLS {
        let chance = wait.chance_by_interval(kill);
        let seen = share_by(kill);
        let nearest = seen.clamp(chance.low, chance.high);
        // Four and a half standard errors, and two players' worth near 0 and 1.
        let mut allowed =
            4.5 * (nearest * (1.0 - nearest) / PLAYERS as f64).sqrt() + 2.0 / PLAYERS as f64;
        if wait.exact && (nearest == 0.0 || wait.worst.is_some_and(|worst| kill >= worst)) {
            allowed = 0.0;
        }
        if (seen - nearest).abs() > allowed {
            return Err(format!(
                "by kill {kill}, {seen} finished against {chance:?}: {wait:?}"
            ));
        }
    }
    Ok(wait.exact)
}

/// `make` gives a farm, its needs and a description. At least `share` of the waits must be exact.
fn check_cases(
    usual: &str,
    share: f64,
    make: impl Fn(u64, &mut Dice) -> (Farm, Vec<Need>, String),
) {
    let seeds = seeds(usual);
    let mut exact = 0.0;
    let mut failures = Vec::new();
    for seed in seeds.clone() {
        let (farm, needs, description) = make(seed, &mut Dice::new(seed));
        match compare(&farm, &needs, seed) {
            Ok(is_exact) => exact += f64::from(is_exact),
            Err(why) => failures.push(format!("seed {seed}: {why}\n  {needs:?}\n  {description}")),
        }
    }
    println!(
        "{exact} of {} cases had an exact wait",
        seeds.clone().count()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(exact >= share * seeds.count() as f64);
}

#[test]
fn needs_from_random_tables_take_as_long_as_players_do() {
    check_cases("0..30", 0.5, |seed, dice| {
        let case = Case::new(seed, seed % 2 == 1, false);
        let mut library = Library::default();
        library.register_rule("gamble", Gamble);
        library.insert_bytes("t.loot.json", case.file.to_string());
        library.insert_bytes("mod.loot.json", case.overlay.to_string());
        library.add_overlay("mod.loot.json");
        let table = library.load("t.loot.json", |_| unreachable!()).unwrap();
        let mut farm = Farm::new(case.encounter.clone()).with_source(FarmSource::new(&table));
        if dice.below(2) == 0 {
            let other = library.table("t.loot.json#t1").unwrap();
            farm.sources[0].rate = Some(3.0);
            farm = farm.with_source(FarmSource::new(other).per_hour(2.0).with_fact("n", 2));
        }
        let options = OddsOptions::default().next_kill().with_simulated_kills(100);
        let items = table.odds_with(&case.encounter, options).items;
        let mut needs = Vec::new();
        for _ in 0..=dice.below(2) {
            let row = items.get(dice.below(items.len().max(1)));
            let mut filter = StackFilter::item(row.map_or("a", |row| row.item.as_str()));
            let has_props = case.file.to_string().contains("props");
            match (dice.below(4), row.and_then(|row| row.rarity)) {
                (0, Some(rarity)) => filter = StackFilter::rarity(rarity),
                (1, Some(rarity)) => filter = filter.with_rarity(rarity),
                (2, _) if has_props => filter = filter.lacks("p", "2..4").lacks("p", "a"),
                _ => {}
            }
            needs.push(Need::new(filter, 1 + dice.below(4) as u64));
        }
        (
            farm,
            needs,
            format!("{}\n  {:?}", case.file, case.encounter),
        )
    });
}

#[test]
fn needs_from_sets_of_alike_items_take_as_long_as_players_do() {
    check_cases("0..40", 0.8, |_, dice| {
        let entry = |index: usize| json!({"item": format!("p{index}"), "weight": 1 + index / 4, "rarity": if index < 4 { "rare" } else { "common" }});
        let mut rule =
            json!({"pick": (0..6).map(entry).collect::<Vec<_>>(), "rolls": 1 + dice.below(3)});
        let mut file = json!({});
        match dice.below(7) {
            0 => rule["unique"] = true.into(),
            1 => rule["unique_items"] = true.into(),
            2 => rule["skip_owned"] = true.into(),
            3 => rule["at_least"] = json!({"items": ["p0", "p1", "p2"]}),
            4 => {
                rule["deck"] = "box".into();
                file["decks"] = json!({"box": {}});
            }
            5 => {
                rule["pity"] = "rare".into();
                file["pity"] = json!({"rare": {"rarity": "rare", "hard": 3, "base": "20%"}});
            }
            _ => {}
        }
        let amount = if rule["skip_owned"] == true {
            1
        } else {
            1 + dice.below(2) as u64
        };
        if dice.below(2) == 0 {
            rule["chance"] = "2/3".into();
        }
        file["drops"] = json!([rule]);
        let table = Table::parse("set.loot.json", file.to_string()).unwrap();
        let need = |index| Need::new(StackFilter::item(format!("p{index}")), amount);
        let mut needs: Vec<_> = (dice.below(3)..3 + dice.below(4)).map(need).collect();
        if dice.below(3) == 0 {
            needs.push(Need::new(StackFilter::rarity("rare"), 3));
        }
        let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(&table));
        (farm, needs, file.to_string())
    });
}
