//! The chance that a kill drops a stack that a filter selects.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::figure::Figure;
use crate::{
    Encounter, Table,
    odds::{
        asking::{
            cut_short::CutShort, filter::StackFilter, keys::Key, options::OddsOptions,
            question::Question, wanted::Wanted,
        },
        kill::one_kill::OneKill,
    },
};

/// The figures of the stacks that a [`StackFilter`] selects, for one kill.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatchOdds {
    /// The chance of at least one such stack.
    pub chance: Figure,
    /// Their mean total amount.
    pub mean: Figure,
    /// Whether such stacks stop dropping for good, so that these are the figures of the next kill.
    pub next_kill: bool,
}

/// How likely is a kill to drop a stack that `filter` selects?
///
/// It assumes what [`Table::odds`] does.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{Encounter, Table, analysis::{self, StackFilter}};
/// let text = r#"(drops: [(item: "sword", chance: "1/2", props: {"quality": (range: "1-20")})])"#;
/// let table = Table::parse("chest.loot.ron", text)?;
/// let filter = StackFilter::item("sword").has("quality", "16..20");
/// let odds = analysis::matching(&table, &Encounter::solo(), &filter);
/// assert!((odds.chance.value - 0.125).abs() < 1e-12);
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
pub fn matching(table: &Table, encounter: &Encounter, filter: &StackFilter) -> MatchOdds {
    matching_in(
        Question::new(table, encounter, OddsOptions::default()),
        filter,
    )
}

pub(super) fn matching_in(question: Question, filter: &StackFilter) -> MatchOdds {
    let question = question.wanting(Wanted::matching(filter));
    let mut figures = None;
    if question.survey.listing.may_match(filter) {
        let kill = OneKill::of(&question, CutShort::find(&question).as_ref());
        figures = kill.figures.get(&Key::Match).cloned();
    }
    match figures {
        Some(found) => MatchOdds {
            chance: Figure::new(found.chance, found.chance_interval, found.exact),
            mean: Figure::new(found.mean, found.mean_interval, found.exact),
            next_kill: found.next_kill,
        },
        None => MatchOdds {
            chance: Figure::exactly(0.0),
            mean: Figure::exactly(0.0),
            next_kill: false,
        },
    }
}

impl Serialize for MatchOdds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("MatchOdds", 7)?;
        fields.serialize_field("chance", &self.chance.value)?;
        fields.serialize_field("mean", &self.mean.value)?;
        fields.serialize_field("exact", &self.chance.exact)?;
        fields.serialize_field("low", &self.chance.interval.low)?;
        fields.serialize_field("high", &self.chance.interval.high)?;
        fields.serialize_field("mean_interval", &self.mean.interval)?;
        fields.serialize_field("next_kill", &self.next_kill)?;
        fields.end()
    }
}
