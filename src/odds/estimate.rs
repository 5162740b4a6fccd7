//! Figures by rolling, for what is past the budget. The seed is fixed, so they are the same each time.

use super::{
    OddsOptions, Wait,
    catalog::{Catalog, Figures, Key},
    conditions,
    parts::Unsolved,
    tally::{Row, Tally},
    wait::Survival,
};
use crate::{
    Encounter, Roller, Symbol, Table,
    collections::{HashMap, HashSet, IndexMap},
    roll::{Rolled, Stack},
    state::{ForcedDrops, OwnedItems},
    table::rule_analysis::VISIT_COST,
};

/// The rule visits that a simulation may take, for each kill that it is meant to rest on.
const VISITS_PER_KILL: u64 = 100;

/// Rolls under the assumptions of the odds.
struct Bench<'t> {
    table: &'t Table,
    options: OddsOptions,
    start: Encounter,
    encounter: Encounter,
    roller: Roller,
    work: u64,
}

impl<'t> Bench<'t> {
    fn new(table: &'t Table, encounter: &Encounter, options: OddsOptions) -> Self {
        let mut start = encounter.clone();
        start
            .players
            .iter_mut()
            .chain([&mut start.source])
            .for_each(|actor| actor.forced = ForcedDrops::default());
        let mut roller = Roller::new("odds");
        roller.set_full_stock(true);
        Self {
            table,
            options,
            encounter: start.clone(),
            start,
            roller,
            work: 0,
        }
    }

    fn may_go_on(&self) -> bool {
        self.work
            < self
                .options
                .simulated_kills
                .saturating_mul(VISITS_PER_KILL * VISIT_COST)
    }

    fn rewind_kills(&mut self) {
        for id in self
            .start
            .players
            .iter()
            .map(|player| player.id.as_ref())
            .chain([None])
        {
            self.roller
                .state_mut()
                .set_kills(self.table.id(), id, self.options.kills);
        }
    }

    fn roll(&mut self) -> &Rolled {
        let rolled = self.roller.roll(self.table, &mut self.encounter);
        self.work += rolled.work + VISIT_COST;
        rolled
    }
}

fn counted(rolled: &Rolled, options: OddsOptions) -> impl Iterator<Item = &Stack> {
    rolled.stacks.iter().filter(move |stack| {
        stack.player == 0 && (options.hidden || !stack.hidden) && (options.globals || !stack.global)
    })
}

/// The draws that each hit took, and those since the last.
#[derive(Default)]
struct Gaps {
    ended: Vec<u64>,
    running: u64,
}

impl Gaps {
    fn draw(&mut self, hit: bool) {
        self.running += 1;
        if hit {
            self.ended.push(std::mem::take(&mut self.running));
        }
    }

    fn wait(&self) -> Wait {
        if self.ended.is_empty() {
            Wait::never()
        } else {
            Survival::of_sample(&self.ended, 0, 0).into()
        }
        .simulated()
    }
}

pub(super) struct Sample {
    figures: IndexMap<Key, Figures>,
    /// To any hit, and to a featured one.
    gaps: HashMap<Symbol, [Gaps; 2]>,
    listed: Vec<crate::ItemId>,
}

impl Sample {
    pub(super) fn of(table: &Table, encounter: &Encounter, options: OddsOptions) -> Self {
        let mut bench = Bench::new(table, encounter, options);
        let (mut catalog, mut gaps) = (Catalog::default(), HashMap::<Symbol, [Gaps; 2]>::default());
        let (mut rows, mut last_seen): (Vec<Row>, Vec<u64>) = Default::default();
        let mut kills = 0;
        // The gaps need one unbroken run, which a sample of the next kill is not.
        let mut long_run = options
            .next_kill
            .then(|| Bench::new(table, encounter, options));
        while kills < options.simulated_kills && bench.may_go_on() {
            kills += 1;
            bench.rewind_kills();
            if options.next_kill {
                bench.encounter.clone_from(&bench.start);
            }
            let rolled = bench.roll();
            let mut count = |key, amount, rarity, is_hit: bool| {
                let key = catalog.note(key, amount..=amount, rarity);
                if key.0 as usize == rows.len() {
                    rows.push(Row {
                        key,
                        sure: false,
                        hit: 0.0,
                        amount: 0.0,
                        stacks: 0.0,
                    });
                    last_seen.push(0);
                }
                let (row, last_seen) = (&mut rows[key.0 as usize], &mut last_seen[key.0 as usize]);
                row.amount += amount as f64;
                if is_hit {
                    row.stacks += 1.0;
                    row.hit += f64::from(u8::from(std::mem::replace(last_seen, kills) != kills));
                }
            };
            for stack in counted(rolled, options) {
                Key::of_stack(stack.item, stack.rarity, None, options.by_outcome)
                    .for_each(|key| count(key, stack.amount, stack.rarity, true));
            }
            rolled
                .draws
                .iter()
                .filter(|draw| draw.player == 0)
                .for_each(|draw| count(Key::Counter(draw.counter), 1, None, draw.hit));
            let unbroken = long_run
                .as_mut()
                .filter(|_| table.0.analysis.uses.pity)
                .map_or(rolled, |bench| {
                    bench.rewind_kills();
                    bench.roll()
                });
            for draw in unbroken.draws.iter().filter(|draw| draw.player == 0) {
                let [any, featured] = gaps.entry(draw.counter).or_default();
                any.draw(draw.hit);
                featured.draw(draw.featured);
            }
        }
        let listed = conditions::listed_items(table, encounter, options)
            .into_iter()
            .collect();
        Self {
            figures: catalog.figures(
                &Tally {
                    mass: kills as f64,
                    rows,
                },
                false,
            ),
            gaps,
            listed,
        }
    }

    /// Adds what the exact figures leave out. An item that was never seen may still drop, so it is listed at 0.
    pub(super) fn fill_in(&self, figures: &mut IndexMap<Key, Figures>, unsolved: &Unsolved) {
        figures.extend(
            self.figures
                .iter()
                .filter(|(key, _)| unsolved.covers(**key))
                .map(|(key, found)| (*key, found.clone())),
        );
        for &item in self
            .listed
            .iter()
            .filter(|item| unsolved.covers(Key::Item(**item)))
        {
            figures.entry(Key::Item(item)).or_insert(Figures {
                chance: 0.0,
                mean: 0.0,
                stacks: 0.0,
                amount: 0..=0,
                rarity: None,
                exact: false,
            });
        }
    }

    pub(super) fn draws_to_hit(&self, counter: Symbol) -> (Wait, Option<Wait>) {
        self.gaps
            .get(&counter)
            .map_or((Wait::never().simulated(), None), |[any, featured]| {
                (any.wait(), Some(featured.wait()))
            })
    }
}

/// The first kill that gives each key, over many players.
pub(super) fn waits(
    table: &Table,
    encounter: &Encounter,
    options: OddsOptions,
) -> HashMap<Key, Wait> {
    const KILLS_PER_PLAYER: u64 = 200;
    let mut bench = Bench::new(table, encounter, options);
    let mut patience = 500;
    if let Some(killer) = bench
        .start
        .players
        .first_mut()
        .filter(|_| table.0.analysis.uses.skip_owned)
    {
        killer.owned.get_or_insert_with(OwnedItems::default);
    }
    let (mut firsts, mut players) = (HashMap::<Key, Vec<u64>>::default(), 0);
    while (players as u64) < options.simulated_kills.div_ceil(KILLS_PER_PLAYER) && bench.may_go_on()
    {
        players += 1;
        bench.rewind_kills();
        bench.encounter.clone_from(&bench.start);
        let mut had = HashSet::default();
        for kill in 1..=patience {
            let rolled = bench.roller.roll(table, &mut bench.encounter);
            bench.work += rolled.work + VISIT_COST;
            bench.encounter.collect(&rolled.stacks);
            let hits = rolled
                .draws
                .iter()
                .filter(|draw| draw.player == 0 && draw.hit)
                .map(|draw| Key::Counter(draw.counter));
            let keys = counted(rolled, options)
                .flat_map(|stack| Key::of_stack(stack.item, stack.rarity, None, false))
                .chain(hits);
            keys.filter(|key| had.insert(*key))
                .for_each(|key| firsts.entry(key).or_default().push(kill));
            if players == 1 && !bench.may_go_on() {
                patience = kill;
                break;
            }
        }
    }
    let wait = |waits: &[u64]| {
        Wait::from(Survival::of_sample(waits, players - waits.len(), patience)).simulated()
    };
    firsts
        .into_iter()
        .map(|(key, waits)| (key, wait(&waits)))
        .collect()
}
