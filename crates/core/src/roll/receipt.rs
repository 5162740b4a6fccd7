//! A step-by-step record of a roll.

use std::{fmt, sync::Arc};

use crate::{
    FactValue, ItemId, Symbol,
    diagnostic::{Location, printable},
    format::percent,
    model::stack::PityDraw,
    table::{
        choice::ChoiceKind,
        node::{Body, Node, Outcome, RuleAddress, RuleEvent},
    },
};

/// The rules that a roll visited, and the result of each. It displays as an indented list.
#[doc(alias = "trace", alias = "explain")]
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Receipt {
    /// What happened, in order.
    pub steps: Vec<Step>,
    /// What the killer's rules did. The estimated odds of rules count these.
    pub(crate) events: Vec<(RuleAddress, RuleEvent)>,
}

/// Leaves out the addresses, which differ from run to run.
impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receipt")
            .field("steps", &self.steps)
            .finish()
    }
}

/// One line of a [`Receipt`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// How many rules it is nested in.
    pub depth: usize,
    /// What happened.
    pub kind: StepKind,
}

/// What a [`Step`] records.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum StepKind {
    /// A rule began. The deeper steps that follow are its own.
    #[non_exhaustive]
    Rule {
        /// Its body in a few words, such as `item gold` or `pick of 5`.
        summary: String,
        /// Its `id`.
        id: Option<Symbol>,
        /// Where it is written.
        location: Location,
    },
    /// An `each_player` rule began for the player at this index.
    Player(usize),
    /// A `when` was tested.
    #[non_exhaustive]
    Condition {
        /// The condition as written.
        written: Arc<str>,
        /// Its result.
        held: bool,
    },
    /// The stock was sold out, or a `pick` had no entry.
    Unavailable,
    /// A `chance` was rolled.
    #[non_exhaustive]
    Chance {
        /// The chance, with luck.
        chance: f64,
        /// Its result.
        passed: bool,
    },
    /// The body will run this many times.
    Rolls(u64),
    /// An entry was chosen.
    #[non_exhaustive]
    Choice {
        /// Its index in the list, from 0, or `None` for no entry.
        entry: Option<usize>,
        /// Its chance among those that could be chosen.
        chance: f64,
    },
    /// A pity counter was drawn. Before it, the counter had `draw.draw - 1` misses.
    #[non_exhaustive]
    Pity {
        /// The draw.
        draw: PityDraw,
        /// Its chance of a hit.
        chance: f64,
        /// The counter's misses afterwards.
        after: u64,
    },
    /// A stack dropped.
    #[non_exhaustive]
    Dropped {
        /// The item.
        item: ItemId,
        /// How many.
        amount: u64,
    },
    /// An item was skipped, because it is a repeat, is owned, or was excluded.
    Skipped(ItemId),
    /// The game had forced this item.
    Forced(ItemId),
    /// The rule ended with this outcome. The steps of its chain follow.
    Chain(Outcome),
    /// An `update` set a variable.
    #[non_exhaustive]
    Updated {
        /// The variable.
        variable: Symbol,
        /// Its old value.
        before: i64,
        /// Its new value.
        after: i64,
    },
    /// One copy of an entry was taken from a deck.
    #[non_exhaustive]
    Drawn {
        /// The deck.
        deck: Symbol,
        /// The entry's `id`, `item` or `table`.
        entry: Symbol,
        /// The copies of that entry that remain.
        left: u64,
    },
    /// Every copy was put back into this deck.
    Refilled(Symbol),
    /// `at_least` still needed this many hits, so the next choice is among its targets.
    Guaranteed(u64),
    /// The rule did not run, because a rule of this `exclusive` group had dropped.
    Excluded(Symbol),
    /// A random formula of `with` set a fact.
    #[non_exhaustive]
    Rolled {
        /// The fact.
        fact: Symbol,
        /// Its value inside the rule.
        value: FactValue,
    },
}

impl StepKind {
    pub(super) fn rule(node: &Node) -> Self {
        let summary = match &node.body {
            Body::Nothing => "nothing".to_owned(),
            Body::Item(drop) => format!("item {}", drop.item),
            Body::Table(rules) => format!("table {}", rules.path),
            Body::All(nodes) => format!("all of {}", nodes.len()),
            Body::First(nodes) => format!("first of {}", nodes.len()),
            Body::Custom(custom) => format!("custom {}", custom.name),
            Body::Choice(choice) => match choice.kind {
                ChoiceKind::Pick => format!("pick of {}", choice.entries.len()),
                ChoiceKind::RoundTable => format!("round table of {}", choice.entries.len()),
                ChoiceKind::RoundTableUntilHit => {
                    format!("round table of {}, until it hits", choice.entries.len())
                }
                ChoiceKind::FirstUntilHit => {
                    format!("first of {}, until it hits", choice.entries.len())
                }
            },
        };
        Self::Rule {
            summary,
            id: node.extras().id,
            location: Location(node.site.clone()),
        }
    }
}

impl fmt::Display for StepKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Rule {
                summary,
                id: Some(id),
                location,
            } => format!("{id}: {summary} ({location})"),
            Self::Rule {
                summary,
                id: None,
                location,
            } => format!("{summary} ({location})"),
            Self::Player(index) => format!("for player {}", index + 1),
            Self::Condition { written, held } => format!("when {written}: {held}"),
            Self::Unavailable => "nothing is left to drop".to_owned(),
            Self::Chance { chance, passed } => {
                format!(
                    "chance {}: {}",
                    percent(*chance),
                    if *passed { "passed" } else { "failed" }
                )
            }
            Self::Rolled { fact, value } => format!("rolled {fact}: {value}"),
            Self::Rolls(rolls) => format!("rolls: {rolls}"),
            Self::Choice {
                entry: Some(entry),
                chance,
            } => format!("chose entry {} ({})", entry + 1, percent(*chance)),
            Self::Choice {
                entry: None,
                chance,
            } => format!("chose no entry ({})", percent(*chance)),
            Self::Pity {
                draw:
                    PityDraw {
                        counter,
                        draw,
                        hit,
                        featured,
                        ..
                    },
                chance,
                after,
            } => {
                let result = if *featured {
                    "featured hit"
                } else if *hit {
                    "hit"
                } else {
                    "miss"
                };
                format!(
                    "pity {counter}, draw {draw} at {}: {result} (counter {} -> {after})",
                    percent(*chance),
                    draw - 1
                )
            }
            Self::Dropped { item, amount } => format!("dropped {item} x{amount}"),
            Self::Skipped(item) => format!("skipped {item}: already had"),
            Self::Forced(item) => format!("the game forced {item}"),
            Self::Updated {
                variable,
                before,
                after,
            } => format!("updated {variable}: {before} -> {after}"),
            Self::Drawn { deck, entry, left } => {
                format!("drew {entry} from the deck {deck}: {left} left")
            }
            Self::Refilled(deck) => format!("refilled the deck {deck}"),
            Self::Guaranteed(missing) => {
                format!("at_least needs {missing} more: only its targets can be chosen")
            }
            Self::Excluded(group) => format!("skipped: the group {group} has dropped"),
            Self::Chain(Outcome::Success) => "on success:".to_owned(),
            Self::Chain(Outcome::FailedRoll) => "on failed roll:".to_owned(),
            Self::Chain(Outcome::FailedCondition) => "on failed condition:".to_owned(),
        };
        f.write_str(&printable(&text))
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in &self.steps {
            writeln!(f, "{}{}", "  ".repeat(step.depth), step.kind)?;
        }
        Ok(())
    }
}
