//! Text in any script, with no boxes. Bevy's built-in font has only ASCII.

use bevy::{prelude::*, text::LineHeight};
use skrifa::{FontRef, MetadataProvider};

use crate::collections::HashMap;

/// Text that may be in any script. Put it beside an empty `Text` or `Text2d`, whose children it then owns.
///
/// What is not ASCII draws with a system font. Where no font has it, the fallback shows, and failing that its code points.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
pub struct AnyScript {
    text: String,
    fallback: Option<String>,
}

impl AnyScript {
    /// Text with no fallback.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            fallback: None,
        }
    }

    /// Gives the text to show where no font can draw this one, such as an item's id.
    #[must_use]
    pub fn or(self, fallback: impl Into<String>) -> Self {
        Self {
            fallback: Some(fallback.into()),
            ..self
        }
    }

    /// The text in runs of one font each. `None` is the entity's own font.
    fn runs<F: PartialEq>(
        &self,
        mut font_of: impl FnMut(char) -> Option<F>,
    ) -> Vec<(String, Option<F>)> {
        let is_plain = |letter: char| letter == '\n' || (' '..='~').contains(&letter);
        let can_draw = self
            .text
            .chars()
            .all(|letter| is_plain(letter) || font_of(letter).is_some());
        // Empty text has a span too, or Bevy would go on drawing the old one.
        let mut runs: Vec<(String, Option<F>)> =
            Vec::from_iter(self.text.is_empty().then(|| (String::new(), None)));
        for letter in self
            .fallback
            .as_ref()
            .filter(|_| !can_draw)
            .unwrap_or(&self.text)
            .chars()
        {
            let font = if is_plain(letter) {
                None
            } else {
                font_of(letter)
            };
            let shown = if is_plain(letter) || font.is_some() {
                letter.into()
            } else {
                letter.escape_unicode().to_string()
            };
            match runs.last_mut().filter(|(_, last)| *last == font) {
                Some((run, _)) => *run += &shown,
                None => runs.push((shown, font)),
            }
        }
        runs
    }
}

/// The system's fonts, which are not looked at until a letter needs one.
#[derive(Default)]
pub(super) struct SystemFonts {
    database: Option<fontdb::Database>,
    loaded: Vec<(fontdb::ID, Handle<Font>)>,
    by_letter: HashMap<char, Option<Handle<Font>>>,
}

impl SystemFonts {
    fn font_of(&mut self, letter: char, assets: &mut Assets<Font>) -> Option<Handle<Font>> {
        if !self.by_letter.contains_key(&letter) {
            let found = self.find(letter, assets);
            self.by_letter.insert(letter, found);
        }
        self.by_letter[&letter].clone()
    }

    fn find(&mut self, letter: char, assets: &mut Assets<Font>) -> Option<Handle<Font>> {
        if letter.is_control() {
            return None;
        }
        let database = self.database.get_or_insert_with(|| {
            let mut database = fontdb::Database::new();
            database.load_system_fonts();
            database
        });
        let has_letter = |face| {
            let glyph = |data: &[u8], index| {
                let font = FontRef::from_index(data, index).ok()?;
                font.outline_glyphs()
                    .get(
                        font.charmap()
                            .map(letter)
                            .filter(|glyph| glyph.to_u32() != 0)?,
                    )
                    .map(drop)
            };
            database.with_face_data(face, glyph).flatten().is_some()
        };
        if let Some((_, font)) = self.loaded.iter().find(|(face, _)| has_letter(*face)) {
            return Some(font.clone());
        }
        // macOS's LastResort has every letter, as a box.
        let mut faces: Vec<_> = database
            .faces()
            .filter(|face| !face.post_script_name.contains("LastResort"))
            .collect();
        faces.sort_by_key(|face| {
            let name = &face.post_script_name;
            (
                face.style != fontdb::Style::Normal,
                face.weight.0.abs_diff(400),
                !name.contains("Sans"),
                name,
            )
        });
        let face = faces
            .into_iter()
            .map(|face| face.id)
            .find(|face| has_letter(*face))?;
        let font = assets.add(Font::from_bytes(
            database.with_face_data(face, |data, _| data.to_vec())?,
        ));
        self.loaded.push((face, font.clone()));
        Some(font)
    }
}

/// What spans do not inherit by themselves.
type Style<'a> = (
    &'a TextFont,
    &'a TextColor,
    &'a LineHeight,
    Option<&'a TextBackgroundColor>,
);
type NeedsLettering = Or<(Changed<AnyScript>, Changed<TextColor>, Changed<TextFont>)>;

pub(super) fn letter(
    texts: Query<(Entity, &AnyScript, Style), NeedsLettering>,
    mut assets: Option<ResMut<Assets<Font>>>,
    mut fonts: Local<SystemFonts>,
    mut commands: Commands,
) {
    for (entity, text, (own_font, colour, height, background)) in &texts {
        commands.entity(entity).despawn_related::<Children>();
        for (run, font) in text.runs(|letter| fonts.font_of(letter, assets.as_mut()?)) {
            let font = TextFont {
                font: font.map_or_else(|| own_font.font.clone(), Into::into),
                ..own_font.clone()
            };
            let mut span = commands.spawn((TextSpan(run), font, *colour, *height, ChildOf(entity)));
            if let Some(background) = background {
                span.insert(*background);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::AnyScript;

    #[test]
    fn each_script_gets_its_font() {
        let runs = AnyScript::new("玉佩 x2")
            .or("jade x2")
            .runs(|_| Some("han"));
        assert_eq!(
            runs,
            [("玉佩".to_owned(), Some("han")), (" x2".to_owned(), None)]
        );
    }

    #[test]
    fn with_no_font_the_fallback_shows_and_then_code_points() {
        let only_first = |letter| (letter == '玉').then_some("han");
        assert_eq!(
            AnyScript::new("玉佩").or("jade").runs(only_first),
            [("jade".to_owned(), None)]
        );
        assert_eq!(
            AnyScript::new("a佩").runs(only_first),
            [("a\\u{4f69}".to_owned(), None)]
        );
    }
}
