//! Rolls against odds, over random rule trees. `LOOT_CASES=5000..9000` runs other seeds than the usual ones.

mod edits;
mod needs;
mod plans;
mod props;
mod rules;
mod trees;

use std::collections::{BTreeMap, BTreeSet};

use bevy_loot_core::{
    Encounter, Library, LootMemory, Odds, Roller, Table,
    odds::{OddsOptions, Wait},
    roll::Rolled,
};

use self::trees::{Case, FEATURES, Feature, Gamble, MEMORY_FEATURES, VALUE_FEATURES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Item(&'static str),
    Rarity(&'static str),
    Counter(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Figure {
    Chance,
    /// For a counter, its draws.
    Amount,
    /// For a counter, its hits.
    Stacks,
    /// The chance of having had it within this many kills.
    By(u64),
    /// The chance of a counter's hit within this many draws.
    ByDraw(u64),
}

type Figures = BTreeMap<(Subject, Figure), f64>;

const KILLS_WAITED: u64 = 5;
const DRAWS_WAITED: u64 = 3;
const CLOCK: f64 = 7.5;

struct Trial {
    table: Table,
    encounter: Encounter,
    options: OddsOptions,
    is_bestiary: bool,
    earlier_kills: u64,
    world: LootMemory,
    is_recurrent: bool,
}

impl Trial {
    fn roller(&self, seed: u64) -> Roller {
        let mut roller = Roller::new(seed);
        roller.set_full_stock(true);
        roller.state_mut().set_clock(CLOCK);
        roller
    }

    /// The encounter of a player who starts again.
    fn restart(&self, roller: &mut Roller) -> Encounter {
        roller.state_mut().memory_mut().clone_from(&self.world);
        self.encounter.clone()
    }

    fn rewind_kills(&self, roller: &mut Roller) {
        for player in &self.encounter.players {
            roller
                .state_mut()
                .set_kills(self.table.id(), player.id.as_ref(), self.earlier_kills);
        }
    }

    /// What one kill gave the killer.
    fn figures_of(&self, rolled: &Rolled) -> Figures {
        let mut figures = Figures::new();
        let mut add = |subject, amount: u64, is_hit: bool| {
            *figures.entry((subject, Figure::Amount)).or_default() += amount as f64;
            if is_hit {
                *figures.entry((subject, Figure::Stacks)).or_default() += 1.0;
                figures.insert((subject, Figure::Chance), 1.0);
            }
        };
        for stack in &rolled.stacks {
            if stack.player == 0 && !(self.is_bestiary && (stack.hidden || stack.global)) {
                add(Subject::Item(stack.item.as_str()), stack.amount, true);
                stack
                    .rarity
                    .into_iter()
                    .for_each(|rarity| add(Subject::Rarity(rarity.as_str()), stack.amount, true));
            }
        }
        for draw in rolled.draws.iter().filter(|draw| draw.player == 0) {
            add(Subject::Counter(draw.counter.as_str()), 1, draw.hit);
        }
        figures
    }

    fn one_kill(&self, roller: &mut Roller, encounter: &mut Encounter) -> Figures {
        self.rewind_kills(roller);
        let mut figures = self.figures_of(roller.roll(&self.table, encounter));
        figures.retain(|key, _| !matches!(key, (Subject::Counter(_), Figure::Chance)));
        figures
    }

    /// One player's next few kills, with `kills` and the owned items moving on.
    fn play(&self, roller: &mut Roller) -> Figures {
        let (mut encounter, mut figures) = (self.restart(roller), Figures::new());
        self.rewind_kills(roller);
        for kill in 1..=KILLS_WAITED {
            let rolled = roller.roll(&self.table, &mut encounter);
            encounter.collect(&rolled.stacks);
            for (subject, _) in self
                .figures_of(rolled)
                .into_keys()
                .filter(|key| key.1 == Figure::Chance)
            {
                figures.extend((kill..=KILLS_WAITED).map(|by| ((subject, Figure::By(by)), 1.0)));
            }
        }
        figures
    }

    /// One player's next few draws of each of `counters`.
    fn draw(&self, roller: &mut Roller, counters: &[&'static str]) -> Figures {
        let (mut encounter, mut figures) = (self.restart(roller), Figures::new());
        let mut made: BTreeMap<_, _> = counters.iter().map(|counter| (*counter, 0)).collect();
        while made.values().any(|made| *made < DRAWS_WAITED) {
            self.rewind_kills(roller);
            for draw in roller
                .roll(&self.table, &mut encounter)
                .draws
                .iter()
                .filter(|draw| draw.player == 0)
            {
                let Some(made) = made.get_mut(draw.counter.as_str()) else {
                    continue;
                };
                *made += 1;
                let within = (*made..=DRAWS_WAITED).filter(|_| draw.hit);
                figures.extend(within.map(|by| {
                    (
                        (Subject::Counter(draw.counter.as_str()), Figure::ByDraw(by)),
                        1.0,
                    )
                }));
            }
        }
        figures
    }

    /// Whether the figures in kills are exact. In a bestiary, a hidden part may be simulated and leave no item to show it.
    fn is_worked_out(&self, odds: &Odds) -> bool {
        odds.is_exact() || (!self.is_bestiary && odds.items.iter().all(|item| item.exact))
    }

    /// Says whether every figure in kills was exact. Simulated ones are rolls themselves, so nothing is held against them.
    fn check(&self) -> Result<bool, String> {
        let long_run = self.table.odds_with(&self.encounter, self.options);
        let next = self
            .table
            .odds_with(&self.encounter, self.options.next_kill());
        self.check_kills(&long_run, &next)?;
        Ok(self.is_worked_out(&long_run)
            && self.is_worked_out(&next)
            && self.check_waits(&long_run, &next)?)
    }

    fn check_kills(&self, long_run: &Odds, next: &Odds) -> Result<(), String> {
        if self.is_worked_out(next) {
            let mut roller = self.roller(1);
            agree("the next kill", &promised(next), 800, || {
                let mut encounter = self.restart(&mut roller);
                self.one_kill(&mut roller, &mut encounter)
            })?;
            for _ in 0..200 {
                self.rewind_kills(&mut roller);
                let mut encounter = self.restart(&mut roller);
                let stacks = &roller.roll(&self.table, &mut encounter).stacks;
                for stack in stacks
                    .iter()
                    .filter(|stack| stack.player == 0 && !self.is_bestiary)
                {
                    if !next
                        .item(stack.item)
                        .is_some_and(|odds| odds.amount.contains(&stack.amount))
                    {
                        return Err(format!("{stack:?} is outside {:?}", next.item(stack.item)));
                    }
                }
            }
        }
        let has_state = !long_run.pity.is_empty() || self.table.dependencies().has_memory();
        if self.is_worked_out(long_run) && has_state && self.is_recurrent {
            let mut roller = self.roller(2);
            let mut encounter = self.restart(&mut roller);
            (0..300).for_each(|_| drop(self.one_kill(&mut roller, &mut encounter)));
            agree("the long run", &promised(long_run), 800, || {
                self.one_kill(&mut roller, &mut encounter)
            })?;
        }
        Ok(())
    }

    fn check_waits(&self, long_run: &Odds, next: &Odds) -> Result<bool, String> {
        let items = ["a", "b", "c", "d"].map(|item| (Subject::Item(item), long_run.wait(item)));
        let rarities = ["grey", "green", "blue", "gold"]
            .map(|rarity| (Subject::Rarity(rarity), long_run.wait_for_rarity(rarity)));
        let counters = self.table.counters().into_iter();
        let counters = counters.map(|counter| {
            (
                Subject::Counter(counter.as_str()),
                long_run.wait_for_hit(counter),
            )
        });
        let waits: Vec<(Subject, Wait)> =
            items.into_iter().chain(rarities).chain(counters).collect();
        if waits.iter().any(|(_, wait)| !wait.exact) {
            return Ok(false);
        }
        let (mut expected, first_kill) = (Figures::new(), promised(next));
        for (subject, wait) in &waits {
            expected.extend(
                (1..=KILLS_WAITED).map(|by| ((*subject, Figure::By(by)), wait.chance_by(by))),
            );
            let is_off = |chance: &f64| (chance - wait.chance_by(1)).abs() > 1e-9;
            if first_kill
                .get(&(*subject, Figure::Chance))
                .is_some_and(is_off)
                || !is_consistent(wait)
            {
                return Err(format!(
                    "{subject:?} has {wait:?}, and the next kill {first_kill:?}"
                ));
            }
        }
        let mut roller = self.roller(3);
        agree("waits", &expected, 250, || self.play(&mut roller))?;

        let often_drawn = || {
            long_run.pity.iter().filter(|counter| {
                counter.exact && counter.draws_per_kill > 0.2 && self.is_recurrent
            })
        };
        let names: Vec<_> = often_drawn().map(|counter| counter.name.as_str()).collect();
        let expected = often_drawn().flat_map(|counter| {
            let subject = Subject::Counter(counter.name.as_str());
            (1..=DRAWS_WAITED).map(move |by| {
                (
                    (subject, Figure::ByDraw(by)),
                    counter.remaining.chance_by(by),
                )
            })
        });
        agree("draws", &expected.collect(), 250, || {
            self.draw(&mut roller, &names)
        })?;
        Ok(true)
    }
}

/// Whether a wait's mean and quantiles follow from its own curve.
fn is_consistent(wait: &Wait) -> bool {
    let quantiles = [(0.5, wait.p50), (0.9, wait.p90), (0.99, wait.p99)]
        .into_iter()
        .all(|(share, count)| match count {
            // No chance in these tables is small enough for a wait of a billion kills.
            Some(count) => {
                count < 1 << 30
                    && wait.chance_by(count) > share - 1e-9
                    && wait.chance_by(count - 1) < share
            }
            None => wait.chance_by(1 << 40) < share,
        });
    let summed = || {
        (0..3000)
            .map(|count| wait.chance_to_lack(count))
            .sum::<f64>()
    };
    quantiles && (wait.chance_to_lack(3000) > 1e-12 || (summed() - wait.mean).abs() < 1e-6)
}

fn promised(odds: &Odds) -> Figures {
    let items = odds.items.iter().filter(|row| !row.next_kill).map(|row| {
        (
            Subject::Item(row.item.as_str()),
            [row.chance, row.mean, row.stacks],
        )
    });
    let rarities = odds
        .rarities
        .iter()
        .filter(|row| !row.next_kill)
        .map(|row| {
            (
                Subject::Rarity(row.rarity.as_str()),
                [row.chance, row.mean, row.stacks],
            )
        });
    let mut figures = Figures::new();
    for (subject, values) in items.chain(rarities) {
        figures.extend(
            [Figure::Chance, Figure::Amount, Figure::Stacks]
                .map(|figure| (subject, figure))
                .into_iter()
                .zip(values),
        );
    }
    for row in &odds.pity {
        let subject = Subject::Counter(row.name.as_str());
        figures.insert((subject, Figure::Amount), row.draws_per_kill);
        figures.insert((subject, Figure::Stacks), row.draws_per_kill * row.rate);
    }
    figures
}

/// A small sample looks for trouble, and one 60 times as large must confirm it.
fn agree(
    what: &str,
    expected: &Figures,
    tries: u32,
    mut observe: impl FnMut() -> Figures,
) -> Result<(), String> {
    let mut trouble = |tries: u32, errors: f64| {
        let mut sums: BTreeMap<_, [f64; 3]> =
            expected.keys().map(|key| (*key, [0.0, 0.0, 1.0])).collect();
        for (key, value) in (0..tries).flat_map(|_| observe()) {
            let [sum, squares, largest] = sums.entry(key).or_default();
            (*sum, *squares, *largest) =
                (*sum + value, *squares + value * value, largest.max(value));
        }
        let tries = f64::from(tries);
        sums.into_iter().find_map(|(key, [sum, squares, largest])| {
            let (mean, wanted) = (sum / tries, expected.get(&key).copied().unwrap_or(0.0));
            let spread = (squares / tries - mean * mean).max(0.0);
            let is_share = !matches!(key.1, Figure::Amount | Figure::Stacks);
            // What is promised never or always gets no allowance.
            let allowed = match wanted == 0.0 || (is_share && wanted == 1.0) {
                true => 0.0,
                false => errors * (spread / tries).sqrt() + errors * errors * largest / tries,
            };
            let agrees = (mean - wanted).abs() <= allowed;
            (!agrees).then(|| format!("{what}: {key:?} rolled {mean}, against {wanted}"))
        })
    };
    trouble(tries, 3.0)
        .and_then(|_| trouble(60 * tries, 5.5))
        .map_or(Ok(()), Err)
}

fn trial(seed: u64, case: &Case) -> Result<Trial, String> {
    let mut library = Library::default();
    library.register_rule("gamble", Gamble);
    library.insert_bytes("t.loot.json", case.file.to_string());
    library.insert_bytes("mod.loot.json", case.overlay.to_string());
    library.add_overlay("mod.loot.json");
    let table = library
        .load("t.loot.json", |_| unreachable!())
        .map_err(|errors| errors.to_string())?;
    let (is_bestiary, earlier_kills) = (seed.is_multiple_of(3), seed % 4 / 3);
    let options = if is_bestiary {
        OddsOptions::bestiary()
    } else {
        OddsOptions::default()
    }
    .after_kills(earlier_kills);
    let options = options.with_simulated_kills(100);
    // Some players start with changed variables and half-drawn decks.
    let mut roller = Roller::new(seed);
    roller.state_mut().set_clock(CLOCK);
    let mut encounter = case.encounter.clone();
    if table.dependencies().has_memory() {
        for _ in 0..seed % 5 / 2 {
            roller.roll(&table, &mut encounter);
        }
    }
    Ok(Trial {
        encounter: roller.state().encounter_for_odds(&table, &encounter),
        world: roller.state().memory().clone(),
        is_recurrent: case.is_recurrent,
        table,
        options,
        is_bestiary,
        earlier_kills,
    })
}

#[test]
fn random_tables_roll_as_their_odds_say() {
    check_cases(|seed| Case::new(seed, false, false), &FEATURES);
}

#[test]
fn random_tables_roll_as_their_odds_say_with_memory() {
    check_cases(|seed| Case::new(seed, true, false), &MEMORY_FEATURES);
}

#[test]
fn random_tables_roll_as_their_odds_say_with_owned_counts() {
    check_cases(|seed| Case::new(seed, false, true), &[Feature::OwnedCounts]);
}

#[test]
fn random_tables_roll_as_their_odds_say_with_random_values() {
    let case = |seed| Case::with(seed, seed % 2 == 1, &VALUE_FEATURES);
    check_cases(case, &VALUE_FEATURES);
}

fn check_cases(make: fn(u64) -> Case, features: &[Feature]) {
    let range = std::env::var("LOOT_CASES").unwrap_or("0..40".to_owned());
    let (from, to) = range.split_once("..").unwrap();
    let seeds = from.parse::<u64>().unwrap()..to.parse().unwrap();
    let (mut exact, mut covered, mut failures) = (0, BTreeSet::new(), Vec::new());
    for seed in seeds.clone() {
        let case = make(seed);
        let result = std::panic::catch_unwind(|| trial(seed, &make(seed))?.check());
        match result.unwrap_or_else(|_| Err("it panicked".to_owned())) {
            Ok(true) => {
                exact += 1;
                covered.extend(case.used);
            }
            Ok(false) => println!("seed {seed} is partly simulated"),
            Err(why) => failures.push(format!(
                "seed {seed}: {why}\n  {}\n  {:?}",
                case.file, case.encounter
            )),
        }
    }
    println!(
        "{exact} of {} cases were exact in every figure in kills",
        seeds.clone().count()
    );
    assert!(
        failures.is_empty(),
        "{} cases failed:\n{}",
        failures.len(),
        failures.join("\n")
    );
    assert!(exact * 5 >= seeds.count() * 4);
    assert_eq!(
        features
            .iter()
            .copied()
            .filter(|feature| !covered.contains(feature))
            .collect::<Vec<_>>(),
        []
    );
}
