//! `--has` and `--lacks`.

use bevy_loot_core::{
    analysis::{StackFilter, StackNames},
    internal::StackNamesExt,
};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct PropFlags {
    /// Counts only stacks whose prop has all of these values, as in affixes=fire,leech,
    /// quality=15..20 or "affixes.life>=70"; can be repeated
    #[arg(long, value_name = "PROP[=VALUES]", value_parser = prop_and_values, display_order = 10)]
    has: Vec<PropValues>,
    /// Counts only stacks whose prop has none of these values; can be repeated
    #[arg(long, value_name = "PROP[=VALUES]", value_parser = prop_and_values, display_order = 10)]
    lacks: Vec<PropValues>,
}

/// Without values, it asks only whether a stack has the prop.
type PropValues = (String, Vec<String>);

fn prop_and_values(text: &str) -> Result<PropValues, &'static str> {
    let Some(at) = text.find(['=', '<', '>', '≤', '≥']) else {
        return Ok((text.trim().to_owned(), Vec::new()));
    };
    let (prop, values) = text.split_at(at);
    if prop.trim_end().ends_with('!') {
        return Err("for the opposite of --has, use --lacks, as in --lacks affixes=fire");
    }
    let Some(values) = values.strip_prefix('=') else {
        let mut signs = [">=", "<=", ">", "<", "≥", "≤"].into_iter();
        let bound = signs.find_map(|sign| values.strip_prefix(sign));
        if bound.is_none_or(|bound| super::number(bound).is_err()) {
            return Err("compare with one number, as in \"affixes.life>=70\"");
        }
        return Ok((prop.trim().to_owned(), vec![values.trim().to_owned()]));
    };
    let values: Vec<_> = values.split(',').map(|own| own.trim().to_owned()).collect();
    if values.iter().any(String::is_empty) {
        return Err("write a prop and its values, as in affixes=fire,leech");
    }
    Ok((prop.trim().to_owned(), values))
}

impl PropFlags {
    pub fn is_empty(&self) -> bool {
        self.has.is_empty() && self.lacks.is_empty()
    }

    /// Adds each test to those of `filters` whose items can have its prop. Some must.
    pub fn apply(
        &self,
        filters: &mut [StackFilter],
        names: &StackNames<'_>,
    ) -> Result<(), Failure> {
        for (tests, is_wanted) in [(&self.has, true), (&self.lacks, false)] {
            for (prop, values) in tests {
                let has_prop = |filter: &StackFilter| names.other_props(filter, prop).is_none();
                if !filters.iter().any(has_prop) {
                    let mut known: Vec<_> = filters
                        .iter()
                        .filter_map(|own| names.other_props(own, prop))
                        .flatten()
                        .collect();
                    known.sort();
                    known.dedup();
                    return Err(Failure::unknown("prop", prop, known));
                }
                for value in values {
                    if let Some(known) = names.other_values(prop, value) {
                        return Err(Failure::unknown(&format!("`{prop}` value"), value, known));
                    }
                }
                for filter in filters.iter_mut().filter(|filter| has_prop(filter)) {
                    *filter = with_test(filter.clone(), prop, values, is_wanted);
                }
            }
        }
        Ok(())
    }
}

fn with_test(filter: StackFilter, prop: &str, values: &[String], is_wanted: bool) -> StackFilter {
    match (values, is_wanted) {
        ([], true) => filter.has_prop(prop),
        ([], false) => filter.lacks_prop(prop),
        (_, true) => values
            .iter()
            .fold(filter, |own, value| own.has(prop, value)),
        (_, false) => values
            .iter()
            .fold(filter, |own, value| own.lacks(prop, value)),
    }
}
