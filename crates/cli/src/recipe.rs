//! Commented tables to start from.

use bevy_loot_core::format::{Document, Syntax, TableFile};

/// `docs/recipes.md` is their only copy, so its tests cover what `loot new` writes. The manifest names
/// it as the readme, which makes Cargo copy it into the package.
const PAGE: &str = include_str!(concat!("../", env!("CARGO_PKG_README")));

/// A short table for a common system, such as a box gacha. `loot new` writes one.
///
/// ```
/// use bevy_loot_cli::recipe::Recipe;
/// use bevy_loot_core::{Table, format::Syntax};
///
/// let recipe = Recipe::all().find(|recipe| recipe.name() == "box-gacha").unwrap();
/// let text = recipe.text(Syntax::Toml).unwrap();
/// assert!(Table::parse("box.loot.toml", text).is_ok());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    title: &'static str,
    section: &'static str,
}

impl Recipe {
    /// Every recipe.
    pub fn all() -> impl Iterator<Item = Self> {
        PAGE.split("\n## ").skip(1).filter_map(|section| {
            let title = section.lines().next()?;
            Some(Self { title, section })
        })
    }

    /// Its name for `loot new --recipe`, such as `box-gacha`.
    pub fn name(self) -> String {
        self.title.to_lowercase().replace(' ', "-")
    }

    /// The text of a file with this table. `None` if it has no form in `syntax`.
    pub fn text(self, syntax: Syntax) -> Option<String> {
        let title = format!(
            "{}. Change the names and numbers, and `loot odds` shows what they give.",
            self.title
        );
        let ron = self.code_block("ron")?;
        let mut comments = vec![title.as_str()];
        comments.extend(
            ron.lines()
                .filter_map(|line| line.trim().strip_prefix("// ")),
        );
        match syntax {
            Syntax::Ron => Some(format!("// {title}\n{ron}")),
            Syntax::Toml => {
                let table = toml::to_string(&document(&ron)?).ok()?;
                Some(format!("# {}\n\n{table}", comments.join("\n# ")))
            }
            Syntax::Json => {
                let mut document = document(&ron)?;
                document.note = Some(comments.join(" "));
                Some(serde_json::to_string_pretty(&document).ok()? + "\n")
            }
            Syntax::Csv => self.code_block("csv"),
            _ => None,
        }
    }

    fn code_block(self, language: &str) -> Option<String> {
        let (_, rest) = self.section.split_once(&format!("```{language}"))?;
        let (code, _) = rest.split_once("```")?;
        Some(code.trim_start().to_owned())
    }
}

fn document(ron: &str) -> Option<Document> {
    let file = TableFile::parse("recipe.loot.ron", ron).ok()?;
    Some(file.document().clone())
}
