//! Exact answers against players who are simulated here, over random plans that mix every feature.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Actor, Encounter, Library, Roller, Table,
    analysis::{self, Farm, FarmSource, Need, NeedError, NeedReport, Plan},
    internal::PlanErrorExt,
    odds::Figure,
    state::OwnedItems,
};
use serde_json::{Value, json};

use super::needs::{Dice, seeds};

const PLAYERS: u64 = 400;
/// The minutes that a player is followed for.
const PATIENCE: u64 = 6000;
const ITEMS: [&str; 5] = ["ore", "gem", "key", "s0", "s3"];

fn rule(dice: &mut Dice, table: &str) -> Vec<Value> {
    let set = (0..5).map(|index| json!({"item": format!("s{index}"), "weight": 1 + index}));
    let deck = json!([{"item": "gem"}, {"item": "ore", "weight": 2}, {"nothing": true}]);
    let mut rule = match dice.below(13) {
        0 => json!({"item": "ore", "amount": "1-3", "chance": "2/3"}),
        1 => json!({"item": "gem", "chance": "1/5", "pity": "p"}),
        2 => json!({"item": "gem", "chance": "1/2", "when": "today < 1", "update": {"today": "1"}}),
        3 if dice.below(2) == 0 => json!({"item": "key", "amount": "1-2", "stock": "keys"}),
        3 => json!({"item": "key", "amount": "1-2", "chance": "1/2", "stock": "keys"}),
        4 => json!({"deck": "box", "pick": deck}),
        5 | 6 if table == "bag" => json!({"item": "pouch", "chance": "1/2"}),
        5 | 6 if table != "pouch" => json!({"item": "bag", "amount": "1-2", "chance": "1/3"}),
        7 => json!({"item": "ore", "when": (["mod(kills, 3) == 1", "kills < 4"][dice.below(2)])}),
        8 => {
            let when = ["mod(floor(clock / 3600), 2) == 0", "clock >= 10800"][dice.below(2)];
            json!({"item": "gem", "chance": "1/3", "when": when})
        }
        9 => json!({"chance": "1/2", "skip_owned": true, "pick": set.collect::<Vec<_>>()}),
        10 => {
            return vec![
                json!({"nothing": true, "update": {"spark": "spark + 1"}}),
                json!({"item": "key", "when": "spark == 4", "update": {"spark": "0"}}),
            ];
        }
        11 => json!({"item": "gem", "chance": "1/3", "when": "owned('ore') >= 2"}),
        _ => json!({"item": "key", "chance": "level / 4"}),
    };
    if table.len() == 1 && dice.below(3) == 0 {
        rule["each_player"] = "roll".into();
    }
    vec![rule]
}

fn library(dice: &mut Dice, names_all: bool) -> (Library, Value) {
    let per = |dice: &mut Dice| ["player", "world"][dice.below(2)];
    let mut file = json!({
        "facts": {"level": 1},
        "items": {"bag": {"opens": "#bag"}, "pouch": {"opens": "#pouch"}},
        "pity": {"p": {"hard": 4}},
        "variables": {"today": {"max": 1, "reset_seconds": 7200, "per": per(dice)}, "spark": {"max": 4}},
        "decks": {"box": {"per": per(dice), "refill": dice.below(2) == 0}},
        "stock": {"keys": {"total": 5, "slices": 2, "slice_seconds": 3600, "carry_over": dice.below(2) == 0}},
        "drops": [{"item": "ore"}],
    });
    for item in ["ore", "gem", "key", "s0", "s1", "s2", "s3", "s4"] {
        file["items"][item] = json!({});
    }
    if dice.below(2) == 0 {
        file["decks"]["box"]["reset_seconds"] = 14400.into();
    }
    if dice.below(4) > 0 {
        file["stock"]["keys"]["repeat_seconds"] = 10800.into();
    }
    for table in ["a", "b", "bag", "pouch"] {
        let count = if table.len() == 1 {
            2 + dice.below(3)
        } else {
            1
        };
        let rules = (0..count).flat_map(|_| rule(dice, table));
        // A plan may name only what some rule has.
        let never = ["ore", "gem", "key", "s1"].map(|item| json!({"item": item}));
        let never =
            (names_all && table.len() == 1).then(|| json!({"when": "level > 5", "all": never}));
        file["tables"][table] = rules.chain(never).collect();
    }
    let mut library = Library::default();
    library.insert_bytes("t.loot.json", file.to_string());
    library.link();
    assert!(
        library.table("t.loot.json#a").is_some(),
        "{}",
        library.diagnostics()
    );
    (library, file)
}

/// Holds if the player has at least so many of an item, or else fewer.
#[derive(Clone, Copy)]
struct Until(&'static str, u64, bool);

impl Until {
    fn text(self) -> String {
        format!(
            "owned('{}') {} {}",
            self.0,
            if self.2 { ">=" } else { "<" },
            self.1
        )
    }
}

#[derive(Clone)]
struct Source {
    table: &'static str,
    minutes: u64,
    /// Of ore.
    cost: u64,
    takes: bool,
}

#[derive(Default)]
struct Design {
    stages: Vec<(Vec<Source>, Option<Until>)>,
    until: Option<Until>,
    party: usize,
    clock: u64,
    ore: u64,
    buys: bool,
    /// What three ore are traded for.
    trade: Option<&'static str>,
    levels_up: bool,
}

impl Design {
    fn farm(dice: &mut Dice) -> Self {
        let source = |dice: &mut Dice| Source {
            table: ["t.loot.json#a", "t.loot.json#b"][dice.below(2)],
            minutes: [20, 30, 60, 120][dice.below(4)],
            cost: 0,
            takes: false,
        };
        let sources = (0..=dice.below(2)).map(|_| source(dice)).collect();
        Self {
            stages: vec![(sources, None)],
            party: [1, 1, 2, 3][dice.below(4)],
            clock: [0, 0, 1800, 9000][dice.below(4)],
            ..Self::default()
        }
    }

    fn plan(dice: &mut Dice) -> Self {
        let mut design = Self::farm(dice);
        let goal = |dice: &mut Dice| {
            Until(
                ["gem", "key"][dice.below(2)],
                1 + dice.below(3) as u64,
                true,
            )
        };
        design.stages[0].1 = Some(goal(dice));
        if dice.below(3) > 0 {
            let (mut sources, _) = Self::farm(dice).stages.remove(0);
            let mut until = goal(dice);
            if dice.below(2) == 0 {
                sources[0].cost = 2;
                design.buys = dice.below(3) == 0;
                design.stages[0].1 = Some(Until("ore", 2 + dice.below(3) as u64, true));
                design.until = Some(until);
                until = Until("ore", 2, false);
            }
            design.stages.push((sources, Some(until)));
        }
        design.stages[0].0[0].takes = dice.below(4) == 0;
        design.ore = dice.below(2) as u64;
        design.levels_up = dice.below(2) == 0;
        design.trade = [Some("gem"), Some("bag"), None, None][dice.below(4)];
        design
    }

    fn file(&self) -> Value {
        let source = |own: &Source| {
            let mut source =
                json!({"table": own.table, "rate": format!("{}/day", 1440 / own.minutes)});
            if own.cost > 0 {
                source["cost"] = json!({"ore": own.cost});
            }
            if own.takes {
                source["take"] = json!(["key", "s1"]);
            }
            source
        };
        let stages = self.stages.iter().map(|(sources, until)| {
            json!({"sources": sources.iter().map(source).collect::<Value>(), "until": until.map(Until::text)})
        });
        let mut file =
            json!({"stages": stages.collect::<Value>(), "party": self.party, "clock": self.clock});
        let extras = [
            ("until", self.until.map(|own| own.text().into())),
            ("start", (self.ore > 0).then(|| json!({"ore": self.ore}))),
            ("buy", self.buys.then(|| json!(["ore"]))),
            (
                "trades",
                self.trade
                    .map(|item| json!([{"give": {"ore": 3}, "get": {item: 1}}])),
            ),
            (
                "facts",
                self.levels_up
                    .then(|| json!({"level": "=min(3, 1 + owned('ore'))"})),
            ),
        ];
        for (key, value) in extras {
            if let Some(value) = value {
                file[key] = value;
            }
        }
        file
    }

    fn as_farm(&self, library: &Library) -> Farm {
        let mut party = Encounter::solo();
        party.players.resize(self.party, Actor::player());
        let mut farm = Farm::new(party).at_clock(self.clock as f64);
        for own in &self.stages[0].0 {
            let source = FarmSource::new(library.table(own.table).unwrap());
            farm = farm.with_source(source.per_hour(60.0 / own.minutes as f64));
        }
        farm.opening_bags(library)
    }
}

/// A party that plays a design, minute by minute.
struct Game<'a> {
    design: &'a Design,
    library: &'a Library,
    roller: Roller,
    party: Encounter,
    minute: u64,
    /// The first player's amounts, and the minutes in each stage.
    totals: BTreeMap<String, f64>,
    /// Each player's bags and pouches that are still closed.
    closed: Vec<[u64; 2]>,
}

impl<'a> Game<'a> {
    fn new(design: &'a Design, library: &'a Library, seed: u64) -> Self {
        let mut party = Encounter::default();
        for index in 0..design.party {
            let owned = OwnedItems::from_counts([("ore", design.ore)]);
            party = party.with_player(
                Actor::player()
                    .with_id(format!("p{index}"))
                    .with_owned(owned),
            );
        }
        Self {
            design,
            library,
            roller: Roller::new(seed),
            party,
            minute: 0,
            totals: BTreeMap::new(),
            closed: vec![[0; 2]; design.party],
        }
    }

    fn owned(&mut self) -> &mut OwnedItems {
        self.party.players[0].owned.as_mut().unwrap()
    }

    fn holds(&mut self, until: Option<Until>) -> bool {
        until.is_some_and(|Until(item, count, at_least)| {
            (self.owned().count(item) >= count) == at_least
        })
    }

    fn count(&mut self, total: String, amount: u64) {
        *self.totals.entry(total).or_default() += amount as f64;
    }

    fn gained(&self, item: &str) -> f64 {
        *self.totals.get(&format!("gained {item}")).unwrap_or(&0.0)
    }

    fn gain(&mut self, player: usize, item: &str, amount: u64) {
        self.party.players[player]
            .owned
            .as_mut()
            .unwrap()
            .add(item, amount);
        if let Some(bag) = ["bag", "pouch"].iter().position(|bag| *bag == item) {
            self.closed[player][bag] += amount;
        }
        if player == 0 {
            self.count(format!("gained {item}"), amount);
        }
    }

    fn table(&self, path: &str) -> &'a Table {
        self.library.table(path).unwrap()
    }

    fn kill(&mut self, source: &Source) {
        let clock = self.design.clock + 60 * self.minute;
        self.roller.state_mut().set_clock(clock as f64);
        if self.design.levels_up {
            let level = 3.min(1 + self.owned().count("ore"));
            self.party.set_everywhere("level", level);
        }
        if self.owned().count("ore") < source.cost && !self.design.buys {
            return;
        }
        let paid = self.owned().subtract("ore", source.cost);
        self.count("spent ore".into(), source.cost);
        self.count("bought ore".into(), source.cost - paid);
        let table = self.table(source.table);
        let mut stacks = self.roller.roll(table, &mut self.party).stacks.clone();
        if source.takes {
            stacks.retain(|stack| stack.player == 0);
            stacks.sort_by_key(|stack| (stack.item != "key", stack.item != "s1"));
            stacks.truncate(1);
        }
        for stack in stacks {
            self.gain(stack.player, stack.item.as_str(), stack.amount);
        }
        self.open_bags();
        while let Some(item) = self.design.trade.filter(|_| self.owned().count("ore") >= 3) {
            let times = self.owned().count("ore") / 3;
            self.owned().subtract("ore", 3 * times);
            self.count("spent ore".into(), 3 * times);
            self.gain(0, item, times);
            self.open_bags();
        }
    }

    fn open_bags(&mut self) {
        for player in 0..self.design.party {
            for (bag, path) in ["t.loot.json#bag", "t.loot.json#pouch"]
                .into_iter()
                .enumerate()
            {
                for _ in 0..std::mem::take(&mut self.closed[player][bag]) {
                    let mut alone = Encounter::by(self.party.players[player].clone()).opening();
                    let table = self.table(path);
                    let stacks = self.roller.roll(table, &mut alone).stacks.clone();
                    self.party.players[player] = alone.players.remove(0);
                    for stack in stacks {
                        self.gain(player, stack.item.as_str(), stack.amount);
                    }
                }
            }
        }
    }

    /// Returns the minute at which the plan ends or `is_done` holds, if that is within `patience`.
    fn play(&mut self, patience: u64, is_done: &dyn Fn(&Self) -> bool) -> Option<u64> {
        let design = self.design;
        loop {
            let before = self.minute;
            for (index, (sources, until)) in design.stages.iter().enumerate() {
                let began = self.minute;
                'stage: while !self.holds(*until) && !self.holds(design.until) {
                    if self.minute >= patience {
                        return None;
                    }
                    self.minute += 10;
                    for source in sources {
                        if (self.minute - began).is_multiple_of(source.minutes) {
                            self.kill(source);
                            if is_done(self) {
                                return Some(self.minute);
                            }
                            if self.holds(*until) || self.holds(design.until) {
                                break 'stage;
                            }
                        }
                    }
                }
                self.count(format!("stage {index}"), self.minute - began);
            }
            if design.until.is_none() || self.holds(design.until) {
                return Some(self.minute);
            }
            if self.minute == before {
                return None;
            }
        }
    }
}

fn compare_wait(report: &NeedReport, ends: &[Option<u64>]) -> Result<(), String> {
    for minute in (10..600).step_by(10).chain((600..=PATIENCE).step_by(600)) {
        let hours = minute as f64 / 60.0;
        let chance = report.chance_by(hours).interval;
        let done = ends
            .iter()
            .filter(|end| end.is_some_and(|end| end <= minute));
        let seen = done.count() as f64 / PLAYERS as f64;
        let nearest = seen.clamp(chance.low, chance.high);
        let mut allowed =
            4.5 * (nearest * (1.0 - nearest) / PLAYERS as f64).sqrt() + 2.5 / PLAYERS as f64;
        if report.exact && (nearest == 0.0 || report.worst.is_some_and(|worst| hours >= worst)) {
            allowed = 0.0;
        }
        if (seen - nearest).abs() > allowed {
            return Err(format!(
                "by minute {minute}, {seen} finished against {chance:?}"
            ));
        }
    }
    Ok(())
}

/// `values` has one for each player.
fn compare_mean(name: &str, figure: Figure, values: &[f64]) -> Result<(), String> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / count;
    // A rare item may not have come at all.
    let variance = if mean == 0.0 { figure.value } else { variance };
    let gap = mean - mean.clamp(figure.interval.low, figure.interval.high);
    if gap.abs() > 5.0 * (variance / count).sqrt() + 0.02 * (mean + 1.0) {
        return Err(format!("{name} is {mean} against {figure:?}"));
    }
    Ok(())
}

/// `compare` returns whether there was an exact answer. At least half of them must be.
fn check(
    usual: &str,
    names_all: bool,
    compare: impl Fn(u64, &mut Dice, &Library) -> Result<bool, String>,
) {
    let seeds = seeds(usual);
    let mut exact = 0;
    let mut failures = Vec::new();
    for seed in seeds.clone() {
        let mut dice = Dice::new(seed);
        let (library, file) = library(&mut dice, names_all);
        match compare(seed, &mut dice, &library) {
            Ok(is_exact) => exact += usize::from(is_exact),
            Err(why) => failures.push(format!("seed {seed}: {why}\n  {file}")),
        }
    }
    println!(
        "{exact} of {} cases had an exact answer",
        seeds.clone().count()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(2 * exact >= seeds.count());
}

fn games<'a>(
    design: &'a Design,
    library: &'a Library,
    seed: u64,
) -> impl Iterator<Item = Game<'a>> {
    (0..PLAYERS).map(move |player| Game::new(design, library, seed * 1000 + player))
}

#[test]
fn random_plans_take_as_long_and_give_as_much_as_players_find() {
    check("0..24", true, |seed, dice, library| {
        let design = Design::plan(dice);
        let file = design.file().to_string();
        let mut games: Vec<Game> = games(&design, library, seed).collect();
        let ends: Vec<_> = games
            .iter_mut()
            .map(|game| game.play(PATIENCE, &|_| false))
            .collect();
        let compare = || {
            let plan = Plan::parse("p.plan.json", &file, library).map_err(|own| own.to_string())?;
            let report = match analysis::plan(&plan) {
                Ok(report) => report,
                Err(error) if error.is_impossible() && ends.iter().any(|end| *end > Some(0)) => {
                    return Err(format!("players finish, but {error}"));
                }
                Err(_) => return Ok(false),
            };
            compare_wait(&report.wait, &ends)?;
            let stages = report.stages.iter().enumerate();
            let stages =
                stages.map(|(index, own)| (format!("stage {index}"), own.mean.times(60.0)));
            let items = report.items.iter().flat_map(|own| {
                let figures = [
                    ("gained", own.gained),
                    ("spent", own.spent),
                    ("bought", own.bought),
                ];
                figures.map(|(kind, figure)| (format!("{kind} {}", own.item), figure))
            });
            let mut figures: BTreeMap<String, Figure> = stages.chain(items).collect();
            if !figures.is_empty() && !ends.contains(&None) {
                for name in games.iter().flat_map(|game| game.totals.keys()) {
                    figures.entry(name.clone()).or_insert(Figure::exactly(0.0));
                }
                for (name, figure) in figures {
                    let values = games
                        .iter()
                        .map(|game| *game.totals.get(&name).unwrap_or(&0.0));
                    compare_mean(&name, figure, &values.collect::<Vec<_>>())?;
                }
            }
            Ok(report.wait.exact)
        };
        compare().map_err(|why: String| format!("{why}\n  {file}"))
    });
}

#[test]
fn needs_with_clocks_bags_and_parties_take_as_long_as_players_do() {
    check("100..130", false, |seed, dice, library| {
        let design = Design::farm(dice);
        let farm = design.as_farm(library);
        let mut items = ITEMS.to_vec();
        items.retain(|item| {
            farm.tables()
                .any(|own| own.items().iter().any(|id| id == *item))
        });
        let mut needs = BTreeMap::new();
        for _ in 0..=dice.below(2) {
            let item = *items.get(dice.below(items.len().max(1))).unwrap_or(&"gem");
            needs.insert(
                item,
                if item.len() == 2 {
                    1
                } else {
                    1 + dice.below(6) as u64
                },
            );
        }
        let has_all = |game: &Game| needs.iter().all(|(item, n)| game.gained(item) >= *n as f64);
        let games = games(&design, library, seed);
        let ends: Vec<_> = games
            .map(|mut game| game.play(PATIENCE, &has_all))
            .collect();
        let asked: Vec<Need> = needs.iter().map(|(item, n)| Need::new(*item, *n)).collect();
        let compared = match analysis::need(&farm, &asked) {
            Ok(report) => compare_wait(&report, &ends).map(|()| report.exact),
            Err(NeedError::TooLarge { .. }) => Ok(false),
            Err(error) if ends.iter().any(Option::is_some) => {
                Err(format!("players finish, but {error}"))
            }
            Err(_) => Ok(true),
        };
        compared.map_err(|why| format!("{why}\n  {needs:?} {}", design.file()))
    });
}

#[test]
fn an_income_with_clocks_bags_and_parties_is_what_players_get() {
    /// Every schedule here repeats after 12 hours.
    const DAY: u64 = 1440;
    check("200..216", false, |seed, dice, library| {
        let design = Design::farm(dice);
        let income = analysis::income(&design.as_farm(library)).map_err(|own| own.to_string())?;
        let mut amounts: BTreeMap<&str, [Vec<f64>; 2]> = BTreeMap::new();
        let twins = games(&design, library, seed).zip(games(&design, library, seed));
        for (mut short, mut game) in twins.take(60) {
            short.play(60, &|_| false);
            let first = ITEMS.map(|item| short.gained(item));
            let [before, after] = [4 * DAY, 6 * DAY].map(|minute| {
                game.play(minute, &|_| false);
                ITEMS.map(|item| game.gained(item))
            });
            for (index, item) in ITEMS.into_iter().enumerate() {
                let [early, late] = amounts.entry(item).or_default();
                early.push(first[index]);
                late.push((after[index] - before[index]) / 48.0);
            }
        }
        let mut is_exact = true;
        for (item, [early, late]) in amounts {
            let row = income.items.iter().find(|row| row.item == item);
            let mean = row.map_or(Figure::exactly(0.0), |row| row.amount.mean);
            is_exact &= mean.exact;
            let mut compared = compare_mean(item, mean, &late);
            if row.is_some_and(|row| row.runs_out) {
                compared = compare_mean(item, mean, &early).and(compare_mean(
                    item,
                    Figure::exactly(0.0),
                    &late,
                ));
            }
            compared.map_err(|why| format!("{why}\n  {}", design.file()))?;
        }
        Ok(is_exact)
    });
}
