//! The sentences of a disclosure, as a file that a studio can translate.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use serde::Deserialize;

use crate::{format::did_you_mean, support::sort::inserted};

const ENGLISH_TEXT: &str = include_str!("english.toml");

static ENGLISH: LazyLock<DisclosureTemplate> =
    LazyLock::new(|| toml::from_str(ENGLISH_TEXT).expect("the English template is valid"));

/// The words of a disclosure in one language. The default is English.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// use bevy_loot::{Encounter, Table, analysis::{self, DisclosureTemplate}};
///
/// let german = DisclosureTemplate::parse(r#"
///     phrases.pity_within = "{a_target} kommt spätestens nach {count}."
///     nouns.kill = { "1" = "Sieg", other = "Siegen" }
///     names.Crown = "Die Krone"
/// "#)?;
/// let text = r#"(pity: {"p": (hard: 9)}, drops: [(item: "crown", chance: "1%", pity: "p")])"#;
/// let table = Table::parse("king.loot.ron", text)?;
/// let disclosure = analysis::disclosure_with(&table, &Encounter::solo(), &german, &Default::default())?;
/// assert_eq!(disclosure.terms, ["Die Krone kommt spätestens nach 9 Siegen."]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DisclosureTemplate {
    language: Option<String>,
    direction: Option<Direction>,
    pub(super) decimal_mark: Option<String>,
    pub(super) thousands_mark: Option<String>,
    #[serde(default)]
    phrases: BTreeMap<String, String>,
    #[serde(default)]
    nouns: BTreeMap<String, BTreeMap<String, String>>,
    #[serde(default)]
    pub(super) names: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Ltr,
    Rtl,
}

/// What is wrong with a [`DisclosureTemplate`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

impl Default for DisclosureTemplate {
    fn default() -> Self {
        ENGLISH.clone()
    }
}

impl DisclosureTemplate {
    /// Reads a translation. A phrase that it leaves out stays in English.
    ///
    /// It fails on an unknown phrase, and on one that loses or invents a word in braces.
    pub fn parse(text: &str) -> Result<Self, TemplateError> {
        let template: Self = toml::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|cause| TemplateError(one_line(text, &cause)))?;
        for (key, phrase) in &template.phrases {
            check_phrase(key, phrase).map_err(TemplateError)?;
        }
        for (noun, forms) in &template.nouns {
            let is_count = |key: &str| key.trim_start_matches('*').parse::<u64>().is_ok();
            let are_known = forms.keys().all(|key| key == "other" || is_count(key));
            if !are_known || !forms.contains_key("other") {
                let message = format!(
                    "the noun `{noun}` needs the form `other`, and its other forms must be counts such as \"1\" or \"*1\""
                );
                return Err(TemplateError(message));
            }
        }
        Ok(template)
    }

    /// The English template as a file to translate, with a line for each of `names`.
    pub(crate) fn text_to_translate(names: &BTreeSet<String>) -> String {
        let names: BTreeMap<_, _> = inserted(names.iter().map(|name| (name, name)));
        ENGLISH_TEXT.to_owned() + &toml::to_string(&names).expect("text can be written as TOML")
    }

    /// The phrases that it does not have, and that therefore stay in English.
    pub(crate) fn missing_phrases(&self) -> Vec<&'static str> {
        let keys = ENGLISH.phrases.keys().map(String::as_str);
        keys.filter(|key| !self.phrases.contains_key(*key))
            .collect()
    }

    /// The language's tag for HTML, such as `en`.
    pub fn language(&self) -> &str {
        self.language.as_deref().unwrap_or("en")
    }

    /// Whether the language is written from right to left.
    pub fn is_right_to_left(&self) -> bool {
        self.direction == Some(Direction::Rtl)
    }

    /// The title of a page of disclosures.
    pub fn title(&self) -> &str {
        self.phrase("title")
    }

    /// Sentences that apply to every table, to show once.
    pub fn notes(&self) -> [&str; 2] {
        ["note_chance", "note_rounding"].map(|key| self.phrase(key))
    }

    pub(super) fn phrase(&self, key: &str) -> &str {
        (self.phrases.get(key)).unwrap_or_else(|| &ENGLISH.phrases[key])
    }

    /// The form of a noun for a count, or its plural if there is no count.
    pub(super) fn noun(&self, noun: &str, count: Option<u64>) -> Option<&str> {
        let forms = self.nouns.get(noun)?;
        let digits = count.map(|count| count.to_string()).unwrap_or_default();
        let endings = (0..digits.len()).map(|start| format!("*{}", &digits[start..]));
        let mut keys = [digits.clone()].into_iter().chain(endings);
        let form = keys.find_map(|key| forms.get(&key));
        Some(form.or(forms.get("other"))?)
    }
}

fn one_line(text: &str, error: &toml::de::Error) -> String {
    let start = error.span().map_or(0, |span| span.start);
    let line = 1 + text
        .bytes()
        .take(start)
        .filter(|byte| *byte == b'\n')
        .count();
    format!("on line {line}: {}", error.message())
}

fn check_phrase(key: &str, phrase: &str) -> Result<(), String> {
    let Some(english) = ENGLISH.phrases.get(key) else {
        let hint = did_you_mean(key, ENGLISH.phrases.keys()).map(|hint| format!("; {hint}"));
        return Err(format!(
            "there is no phrase `{key}`{}",
            hint.unwrap_or_default()
        ));
    };
    let [own, given] = [phrase, english].map(placeholders);
    for (names, others, fault) in [(&own, &given, "cannot use"), (&given, &own, "leaves out")] {
        let is_odd = |name: &&&str| !others.contains(name) && !matches!(**name, "unit" | "units");
        if let Some(name) = names.iter().find(is_odd) {
            return Err(format!(
                "the phrase `{key}` {fault} `{{{name}}}`; in English it is: {english}"
            ));
        }
    }
    Ok(())
}

fn placeholders(phrase: &str) -> Vec<&str> {
    let pieces = phrase.split('{').skip(1);
    pieces
        .filter_map(|piece| Some(piece.split_once('}')?.0))
        .collect()
}

/// Replaces each word in braces. What is put in is not searched again.
pub(super) fn fill<'v>(phrase: &str, value: impl Fn(&str) -> Option<&'v str>) -> String {
    let mut pieces = phrase.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once('}');
        match known.and_then(|(name, rest)| Some([value(name)?, rest])) {
            Some(parts) => text.extend(parts),
            None => text.extend(["{", piece]),
        }
    }
    text
}
