//! Makes a mapping file read an item of its sheet under another id.

use bevy_loot_core::{
    format::{FilePath, TableFile},
    internal::normalize_name,
};

use crate::editing::{Edit, KeyPath, apply};

/// The texts to try. The first has the new id wherever the mapping names the item. The second also
/// reads the old id in a cell as the new one.
pub(super) fn translations(
    path: FilePath,
    text: String,
    old: &str,
    new: &str,
) -> impl Iterator<Item = String> {
    let sheet = KeyPath::default().key("sheet");
    let (columns, items) = (sheet.key("columns"), sheet.key("values").key("item"));
    let set = |text: String, map: &KeyPath, key: &str, value: &str| {
        let edit = Edit::Set {
            path: map.clone(),
            key: key.to_owned(),
            text: value.to_owned(),
        };
        String::from_utf8(apply(path, text.as_bytes(), &edit).ok()?).ok()
    };
    let in_place = || {
        let file = TableFile::parse(path, &text).ok()?;
        let mapping = file.document().sheet.as_ref()?;
        let mut text = text.clone();
        for (column, roles) in &mapping.columns {
            let renamed = roles.split(" & ").map(|role| renamed_role(role, old, new));
            text = set(text, &columns, column, &Vec::from_iter(renamed).join(" & "))?;
        }
        for (cell, item) in mapping.values.get("item").into_iter().flatten() {
            if normalize_name(&item.to_string()) == old {
                text = set(text, &items, cell, new)?;
            }
        }
        Some(text)
    };
    let first = in_place();
    let second = first.clone().and_then(|text| set(text, &items, old, new));
    first.into_iter().chain(second)
}

/// `weight of gold` with the new id. Any other role stays as it is.
fn renamed_role(role: &str, old: &str, new: &str) -> String {
    let mut starts = role.match_indices(" of ").map(|(at, word)| at + word.len());
    match starts.find(|start| normalize_name(&role[*start..]) == old) {
        Some(start) => format!("{}{new}", &role[..start]),
        None => role.to_owned(),
    }
}
