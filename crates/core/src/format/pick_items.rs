//! A choice among the listed items.

use serde::{Deserialize, Serialize};

use super::builder_macros::setters;

/// Which of the listed items a `pick_items` chooses among. The default is all of them.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::format::{Document, ItemDefinition, PickItems, Rule};
/// let chest = Document::new([Rule::pick_items(PickItems::tags(["weapon"]))])
///     .with_item("axe", ItemDefinition::default().with_tag("weapon").with_weight(3))
///     .with_item("bow", ItemDefinition::default().with_tag("weapon"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "the items to pick among, with `tags` or `rarity`"
)]
#[non_exhaustive]
pub struct PickItems {
    /// An item must have all of these tags.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// An item must have this rarity in `items`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rarity: Option<String>,
    /// Free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl PickItems {
    /// Selects the items that have all of these tags.
    pub fn tags(tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            tags: tags.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    setters!(with_rarity sets rarity: impl Into<String>);

    /// Whether it selects an item that is listed with these tags and this rarity.
    pub(crate) fn selects(&self, tags: &[String], rarity: Option<&str>) -> bool {
        self.rarity.as_deref().is_none_or(|own| Some(own) == rarity)
            && self.tags.iter().all(|tag| tags.contains(tag))
    }
}
