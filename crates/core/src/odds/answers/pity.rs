//! A counter's figures, in draws.

use std::sync::Arc;

use super::meter::PityMeters;
use crate::{
    Pity, Symbol,
    chance::{Curve, Draw},
    odds::{
        asking::{keys::Key, question::Question},
        kill::one_kill::OneKill,
        math::interval::Interval,
        waiting::{draw_waits::DrawWaits, wait::Wait},
    },
    support::collections::IndexMap,
    table::choice::TierRule,
};

/// One pity counter: its rules, where the player stands, and the draws that a hit takes.
///
/// Like the figures for a kill, these hold `kills` and the owned items fixed. For a bar on screen,
/// [`PityMeter`](crate::odds::PityMeter) is much cheaper.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PityOdds {
    /// The counter.
    pub name: Symbol,
    /// The draws to a hit from a fresh counter.
    pub fresh: Wait,
    /// The draws to a hit from the encounter's present counters.
    pub remaining: Wait,
    /// The draws to a featured hit from a fresh counter, if it has `featured`.
    pub fresh_featured: Option<Wait>,
    /// The same from the present counters.
    pub remaining_featured: Option<Wait>,
    /// The share of draws that hit.
    pub rate: f64,
    /// The range of the true rate.
    pub rate_interval: Interval,
    /// The mean count of draws in a kill.
    pub draws_per_kill: f64,
    /// The share of hits that drop nothing, such as those whose amount rounds down to 0. `None` if
    /// the counters have too many states to be solved together.
    pub empty_share: Option<f64>,
    /// The present count of draws since the last hit.
    pub misses: u64,
    /// Whether the next hit is sure to be featured.
    pub owes_featured: bool,
    /// The chance that a hit is featured when none is owed.
    pub featured_chance: Option<f64>,
    /// The first draw on which the chance rises, if it does.
    pub soft_start: Option<u64>,
    /// The draw that the file makes sure.
    pub hard: Option<u64>,
    /// The counters whose hits also restart this one.
    pub reset_by: Vec<Symbol>,
    /// True if computed, and false if simulated.
    pub exact: bool,
    curve: Curve,
}

impl PityOdds {
    /// The counter's own chance on a draw, counted from 1. A higher tier may take part of it.
    ///
    /// If rules with different chances share the counter, this is the first one's.
    pub fn chance_on(&self, draw: u64) -> f64 {
        self.curve.chance(draw)
    }

    /// The first draw on which its own chance is 100%.
    pub fn sure_at(&self) -> Option<u64> {
        self.curve.sure_at()
    }

    /// The chance that the next draw hits.
    pub fn next_chance(&self) -> f64 {
        self.remaining.chance_by(1)
    }
}

/// A counter's long-run figures, which all players share.
pub(crate) struct CounterOdds {
    /// For a player with fresh counters.
    fresh: PityOdds,
    waits: DrawWaits,
}

impl CounterOdds {
    /// Every counter that can be drawn, in file order.
    pub(crate) fn all(question: &Question, kill: &OneKill, can_evaluate: bool) -> Arc<[Self]> {
        let mut sites: IndexMap<Symbol, Vec<&TierRule>> = IndexMap::default();
        if question.pity().is_some() && question.table.0.analysis.uses.pity {
            for tier in question
                .table
                .nodes()
                .into_iter()
                .flat_map(|node| node.tiers())
            {
                sites.entry(tier.counter.rules.name).or_default().push(tier);
            }
        }
        sites.retain(|name, _| kill.figures.contains_key(&Key::Draw(*name)));
        if sites.is_empty() {
            return Arc::new([]);
        }
        let meters = question
            .table
            .pity_meters(&question.encounter, question.options);
        let counters = sites.iter();
        counters
            .map(|(name, sites)| Self::new(question, kill, can_evaluate, *name, sites, &meters))
            .collect()
    }

    fn new(
        question: &Question,
        kill: &OneKill,
        can_evaluate: bool,
        name: Symbol,
        sites: &[&TierRule],
        meters: &PityMeters,
    ) -> Self {
        let counter = &sites[0].counter;
        let found = kill.draws.get(&name).and_then(|draws| draws.first());
        // Where kills are simulated, some draws may not have been found. But one rule that no
        // drop can change has only one draw.
        let uses = question.table.0.analysis.uses;
        let drops_matter =
            uses.owned || uses.unique_items || uses.memory || question.survey.tracks_stock;
        let is_all_found = !kill.partly_seen.contains(&name) || (sites.len() == 1 && !drops_matter);
        let only_draw = found.filter(|draw| is_all_found && is_only_mover(kill, draw));
        let has_featured = counter.featured.is_some();
        let waits = DrawWaits::new(question, name, has_featured, can_evaluate, only_draw);
        let fresh = waits.from(&Pity::default());

        let draws = &kill.figures[&Key::Draw(name)];
        let hits = kill.figures.get(&Key::Hit(name));
        let hits_per_kill = hits.map_or(0.0, |hits| hits.mean);
        let mut rate = hits_per_kill / draws.mean;
        let mut rate_interval = Interval::exactly(rate);
        let renews = fresh.hit.exact && waits.renews() && !question.options.next_kill;
        if renews {
            rate = 1.0 / fresh.hit.mean;
            rate_interval = Interval::exactly(rate);
        } else if let Some(hits) = hits.filter(|hits| !hits.exact) {
            rate_interval.low = hits.mean_interval.low / draws.mean_interval.high;
            rate_interval.high = (hits.mean_interval.high / draws.mean_interval.low).min(1.0);
        }
        let empty_share = match kill.figures.get(&Key::EmptyHit(name)) {
            Some(empty) if empty.mean >= hits_per_kill * (1.0 - 1e-9) => 1.0,
            Some(empty) => empty.mean / hits_per_kill,
            None => 0.0,
        };

        let mut tiers = found
            .or(meters.draw(name))
            .into_iter()
            .flat_map(|draw| &draw.tiers);
        let tier = tiers.find(|tier| tier.counter.name == name);
        let curve = tier.map_or_else(|| sites[0].curve(0.0), |tier| tier.curve);
        let fresh = PityOdds {
            name,
            exact: fresh.hit.exact && (renews || draws.exact),
            remaining: fresh.hit.clone(),
            fresh: fresh.hit,
            remaining_featured: fresh.featured.clone(),
            fresh_featured: fresh.featured,
            rate,
            rate_interval,
            draws_per_kill: draws.mean,
            empty_share: (!kill.partly_seen.contains(&name)).then_some(empty_share),
            misses: 0,
            owes_featured: false,
            featured_chance: counter.featured,
            soft_start: (curve.ramp.step > 0.0).then_some(curve.ramp.soft_start),
            hard: curve.ramp.hard,
            reset_by: counter
                .rules
                .reset_by
                .as_deref()
                .unwrap_or_default()
                .to_vec(),
            curve,
        };
        Self { fresh, waits }
    }

    pub(crate) fn name(&self) -> Symbol {
        self.fresh.name
    }

    /// The figures for a player with these counters.
    pub(crate) fn at(&self, pity: &Pity) -> PityOdds {
        let remaining = self.waits.from(pity);
        PityOdds {
            exact: self.fresh.exact && remaining.hit.exact,
            remaining: remaining.hit,
            remaining_featured: remaining.featured,
            misses: pity.misses(self.name()),
            owes_featured: pity.owes_featured(self.name()),
            ..self.fresh.clone()
        }
    }
}

/// Whether nothing but `draw` moves its counters.
fn is_only_mover(kill: &OneKill, draw: &Draw) -> bool {
    draw.tiers.iter().all(|tier| {
        let resetters = tier.counter.reset_by.as_deref().unwrap_or_default();
        resetters.iter().chain([&tier.counter.name]).all(|counter| {
            let found = kill.draws.get(counter).map_or(&[][..], Vec::as_slice);
            found.iter().all(|other| other == draw)
        })
    })
}
