//! What must players be told?
//!
//! A player's chance on the next roll depends on where they stand: their pity counters, what they
//! own, what is left in a box. Each such thing is a *dial*, with a few positions and words for each.
//!
//! 1. `reach` reads from the rules which dials may move each reward.
//! 2. `facts`, `kills`, `owned`, `supplies`, `variables` and `pity` make the dials.
//! 3. `sections` turns them, computes the exact odds of the next roll in each position, and merges
//!    the positions that give the same odds. Guarantees are read off those figures.
//! 4. `rewards` adds a new player's first roll and the long run, and `props` the odds of props.
//! 5. `layout` makes the page. Every word on it comes from the `template` or from the table's files.

mod at_least;
mod dial;
mod facts;
mod kills;
mod layout;
mod limits;
mod listing;
mod owned;
mod period;
mod pity;
mod props;
mod reach;
mod result;
mod rewards;
mod roll_odds;
mod rules;
mod search;
mod sections;
mod sharing;
mod stages;
mod study;
mod supplies;
mod template;
mod variables;
mod words;

use self::{
    dial::Dial,
    facts::FactSurvey,
    pity::Counter,
    reach::{Input, Inputs},
    study::{Study, Worded},
    words::{Words, say},
};
pub use self::{
    listing::{helper_tables, table_title},
    result::{
        DisclosedCase, DisclosedChance, DisclosedCounter, DisclosedRarity, DisclosedReward,
        DisclosedSection, Disclosure, DisclosureError, DisclosurePart, ImpreciseDisclosure,
        PityStep,
    },
    sharing::SharedProgress,
    template::{DisclosureTemplate, TemplateError},
};
use super::facts::free_facts;
pub use crate::odds::answers::one_state::Situation;
use crate::{
    Encounter, ItemId, Table,
    state::Occasion,
    support::{
        collections::{IndexMap, IndexSet},
        text::some_of,
    },
    table::Unit,
};

/// Tells a table's odds, guarantees and limits as a player would read them, in English.
///
/// `encounter` is that of a new player. A fact that it sets stays fixed, and every other is tried
/// with its other values. It fails if a chance of the next roll cannot be computed exactly, or if a
/// rule cannot be put into words and has no `label`.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Table, analysis};
///
/// let text = r#"(unit: "pull", drops: [(item: "hero", chance: "if(first_kill, 100%, 1%)")])"#;
/// let table = Table::parse("banner.loot.ron", text)?;
/// let disclosure = analysis::disclosure(&table, &Encounter::solo())?;
/// assert_eq!(disclosure.terms, ["Hero is guaranteed on pull 1."]);
/// let later = &disclosure.sections[0].cases[1];
/// assert_eq!((later.when.as_str(), later.chances[0].chance), ("from pull 2 on", 0.01));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn disclosure(table: &Table, encounter: &Encounter) -> Result<Disclosure, DisclosureError> {
    disclosure_with(
        table,
        encounter,
        &DisclosureTemplate::default(),
        &SharedProgress::default(),
    )
}

/// Like [`disclosure()`], in the words of `template`, and with what other tables share with it.
pub fn disclosure_with(
    table: &Table,
    encounter: &Encounter,
    template: &DisclosureTemplate,
    shared: &SharedProgress,
) -> Result<Disclosure, DisclosureError> {
    let repeats = listing::repeated(table).map(|(_, count)| count);
    let written = table.file().document().unit.as_deref();
    let unit = match written {
        _ if encounter.occasion == Occasion::Opening && table.path().name.is_some() => {
            Unit::new("opening")
        }
        None if encounter.occasion == Occasion::Opening => Unit::new("opening"),
        Some(unit) if repeats.is_some() => Unit::new(unit),
        _ => table.unit(),
    };
    let mut words = Words::new(table, unit, template);
    let mut lead = None;
    if let Some(count) = repeats {
        let (count, name) = (
            words.counted(count, &words.unit),
            listing::file_name(table, &words),
        );
        lead = Some(say!(words, "bundle", count = count, table = name));
        words.unit_forms =
            ["bundle_unit", "bundle_units"].map(|key| say!(words, key, count = count));
    }
    let start = Situation {
        encounter: encounter.clone(),
        ..Situation::default()
    };
    let study = Study::new(table, start, words, shared);
    let mut disclosure = write(&study, lead.as_deref())?;
    disclosure.page = layout::page(&disclosure, &study.words);
    disclosure.names = study.words.shown.take();
    disclosure.unnamed = study.words.unnamed.take();
    Ok(disclosure)
}

/// A table that repeats another has only its `lead` and its own chances, since the other has the rest.
fn write(study: &Study<'_>, lead: Option<&str>) -> Worded<Disclosure> {
    study.odds(&study.start)?;
    let free = free_facts(study.table).into_iter().map(|(name, _)| name);
    let mut dials = FactSurvey::new(free, &study.nodes).dials(study, true)?;
    let mut counters = Vec::new();
    let mut sections = Vec::new();
    let mut of_counters = 0;
    if lead.is_none() {
        dials.extend(kills::dials(study));
        dials.extend(owned::dials(study)?);
        dials.extend(supplies::dials(study));
        dials.extend(variables::dials(study, &dials)?);
        let drawn = Counter::all(study, &dials)?;
        dials.extend(drawn.iter().filter_map(Counter::featured_dial));
        for counter in &drawn {
            let (steps, section) = counter.disclose(&dials)?;
            counters.push(steps);
            sections.push(section);
        }
        let mut divided = IndexMap::default();
        for counter in &drawn {
            sections.extend(counter.shares(&dials, &mut divided)?);
        }
        of_counters = sections.len();
        sections.extend(sections::sections(study, &dials, &divided)?);
        rules::state_rules(study, &dials)?;
        rules::state_sharing(study, &dials);
    }
    lead.iter().for_each(|lead| study.state(lead));

    let inputs = study.reach.of_items(study.items());
    let has_pity = study.start.encounter.pity(0).is_some();
    let is_followed = |input: &&Input| has_pity || !matches!(input, Input::Counter(_));
    let has_history = inputs
        .iter()
        .filter(is_followed)
        .any(|own| own.is_history());
    // A counter's cases come last, since their words leave out the settings that they need.
    let (of_counters, of_dials) = sections.split_at(of_counters);
    let sightings = rewards::sightings(study, of_dials.iter().chain(of_counters))?;
    let (outcomes, rarities) = rewards::rewards(study, &sightings, has_history)?;
    let mut warnings = Vec::new();
    if lead.is_none() {
        let situations = sightings.iter().map(|(owner, own)| (*owner, own.0.clone()));
        sections.extend(props::sections(study, &situations.collect(), &sections)?);
        let seen: IndexSet<_> = sightings.keys().map(|(item, _)| *item).collect();
        let unseen: Vec<ItemId> = study.items().filter(|own| !seen.contains(own)).collect();
        if !unseen.is_empty() {
            warnings.push(format!(
                "left out {}, which dropped in no situation that was tried; choose the facts with --set",
                some_of(&unseen, 4)
            ));
        }
    }
    Ok(Disclosure {
        name: listing::name(study.table, &study.words),
        terms: study.terms(),
        assumes: assumptions(study, &dials, &inputs, &outcomes),
        outcomes,
        rarities,
        sections,
        counters,
        page: Vec::new(),
        names: Default::default(),
        unnamed: Default::default(),
        warnings,
    })
}

/// What the first table's figures are for.
fn assumptions(
    study: &Study<'_>,
    dials: &[Dial<'_>],
    inputs: &Inputs,
    outcomes: &[DisclosedReward],
) -> Vec<String> {
    let words = &study.words;
    let has_history = outcomes.iter().any(|own| own.first_chance.is_some());
    let is_read = |dial: &&Dial<'_>| dial.is_among(inputs);
    let settings = dials
        .iter()
        .filter(is_read)
        .filter(|dial| dial.is_setting());
    let settings = words.list("list_and", settings.map(Dial::start_words));
    let has_stock = inputs.iter().any(|own| matches!(own, Input::Pool(_)));
    let mut first = vec![match has_history {
        true => say!(words, "chances_first"),
        false if has_stock => say!(words, "chances_each"),
        false => say!(words, "chances_steady"),
    }];
    if has_history
        && inputs
            .iter()
            .any(|own| own.is_history() && study.is_shared(*own))
    {
        first.push(say!(words, "chances_shared"));
    }
    if !settings.is_empty() {
        first.push(say!(words, "chances_setting", situation = settings));
    }
    if study.table.dependencies().pity && study.start.encounter.pity(0).is_none() {
        first.push(say!(words, "chances_no_pity"));
    }
    first.extend(rules::alternatives(study));
    let mut average = Vec::new();
    if has_history && outcomes.iter().any(|own| own.chance.is_some()) {
        average.push(say!(words, "chances_average"));
        if !study.terms().is_empty() {
            average.push(say!(words, "chances_with_rules"));
        }
        let early = || outcomes.iter().filter(|own| own.first_chance > Some(0.0));
        if early().any(|own| own.chance == Some(0.0)) {
            average.push(say!(words, "chances_zero_average"));
        }
        if early().any(|own| own.chance.is_none()) {
            average.push(say!(words, "chances_no_average"));
        }
    }
    let mut paragraphs = vec![first.join(" "), average.join(" ")];
    paragraphs.retain(|own| !own.is_empty());
    paragraphs
}
