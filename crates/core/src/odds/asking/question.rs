//! What odds were asked for, and what is known of the table before any rule is evaluated.

use std::sync::Arc;

use super::{
    alike::AlikeItems, draw::MissCaps, listing::Listing, lone_picks::LonePicks,
    options::OddsOptions, tracked::TrackedMemory, wanted::Wanted,
};
use crate::{Encounter, ItemId, Pity, Symbol, Table, table::owned_counts::OwnedCounts};

#[derive(Clone)]
pub(crate) struct Question {
    pub(crate) table: Table,
    pub(crate) encounter: Encounter,
    pub(crate) options: OddsOptions,
    pub(crate) survey: Arc<Survey>,
    /// The stacks that it is about, if it is not about each item alone.
    pub(crate) wanted: Option<Arc<Wanted>>,
    /// The pools that are empty. Only exact figures take them into account.
    pub(crate) sold_out: Vec<Symbol>,
}

/// The results of one pass over the table's rules. None depends on the player's counters.
#[derive(Clone)]
pub(crate) struct Survey {
    /// What the rules that count may drop.
    pub(crate) listing: Listing,
    pub(crate) alike: AlikeItems,
    pub(crate) lone_picks: LonePicks,
    pub(crate) miss_caps: MissCaps,
    pub(crate) memory: TrackedMemory,
    /// Whether one kill could empty a pool.
    pub(crate) tracks_stock: bool,
    /// The items whose drops a later rule may ask about.
    pub(crate) watched: OwnedCounts,
}

impl Survey {
    pub(crate) fn watches(&self, item: ItemId) -> bool {
        self.watched.horizon(item) > 0
    }
}

impl Question {
    pub(crate) fn new(table: &Table, encounter: &Encounter, options: OddsOptions) -> Self {
        Self::with_varying_facts(table, encounter, options, &[])
    }

    /// Its survey also holds for encounters in which the `varying` facts have other values.
    pub(crate) fn with_varying_facts(
        table: &Table,
        encounter: &Encounter,
        options: OddsOptions,
        varying: &[Symbol],
    ) -> Self {
        #[cfg(feature = "cli")]
        crate::support::cancel::check();
        let nodes = table.nodes();
        let analysis = table.0.analysis;
        let mut listing = Listing::default();
        for (rules, counts) in options.lists(table, encounter) {
            if counts {
                listing.add(&rules.nodes, None, options.hidden);
            }
            if options.by_rule {
                listing.add_rules(&rules.nodes);
            }
        }
        let pools = nodes.iter().filter_map(|node| node.item()?.stock.as_ref());
        let smallest_pool = pools.map(|pool| pool.schedule.full()).min();
        let most_taken = analysis.stock_taken * encounter.party_size() as f64;
        let memory = TrackedMemory::new(table, &nodes, encounter, varying);
        let watched = OwnedCounts::new(&nodes);
        let survey = Survey {
            listing,
            alike: AlikeItems::find(&nodes, encounter, &memory, &watched),
            memory,
            lone_picks: LonePicks::find(table, &nodes),
            miss_caps: MissCaps::of(&nodes),
            // A pool that is only just emptied matters too: it is sold out for the next rules.
            tracks_stock: smallest_pool.is_some_and(|pool| most_taken >= pool as f64),
            watched,
        };
        Self {
            table: table.clone(),
            encounter: encounter.clone(),
            options,
            survey: Arc::new(survey),
            wanted: None,
            sold_out: Vec::new(),
        }
    }

    /// The same question, about these stacks.
    ///
    /// Items stay alike only if the targets treat them alike too. Those that are each needed once
    /// are then watched, so that a state says how many of them the player has.
    pub(crate) fn wanting(mut self, mut wanted: Wanted) -> Self {
        let mut count = 0;
        while count < wanted.props.len() {
            count = wanted.props.len();
            // A prop comes after those that it reads, so one pass backward finds most of them.
            for rule in self.table.prop_rules().into_iter().rev() {
                if wanted.props.contains(&rule.name) || rule.source.table().is_some() {
                    wanted.props.extend(&rule.reads);
                }
            }
        }
        let survey = Arc::make_mut(&mut self.survey);
        survey.alike = survey.alike.refined(|item| {
            let is_named = !wanted.naming(item).is_empty();
            let is_counted =
                !wanted.is_joint || (wanted.is_symmetric && wanted.plain_amount(item) == Some(1));
            // Alike items can differ in their props.
            (wanted.props.is_empty() && (!is_named || is_counted)).then_some(is_named)
        });
        for item in wanted.counted_items(&survey.alike) {
            survey.watched.raise(item, 1);
        }
        self.wanted = Some(Arc::new(wanted));
        self
    }

    /// The killer's present counters, if the encounter has any.
    pub(crate) fn pity(&self) -> Option<&Pity> {
        self.encounter.pity(0)
    }

    /// The same question for a killer with these counters. An encounter without counters stays so.
    pub(crate) fn with_pity(&self, pity: &Pity) -> Self {
        let mut question = self.clone();
        if let Some(present) = question.encounter.pity_mut(0) {
            present.clone_from(pity);
        }
        question
    }
}
