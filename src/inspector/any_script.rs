//! Text in any writing system. Bevy's built-in font has only ASCII.

use bevy::{prelude::*, text::LineHeight};
use bevy_loot_core::internal::HashMap;
use skrifa::{FontRef, MetadataProvider};

/// Text in any writing system. Add it to an entity with an empty `Text` or `Text2d`. It replaces
/// that entity's children.
///
/// Characters outside ASCII are drawn with a system font. If no font has one of them, the fallback
/// text is shown. Without a fallback, the character's code point is shown.
/// The system's fonts are scanned once, in the frame that first needs one.
#[doc(alias = "UnicodeText", alias = "FontFallback")]
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::inspector::lettering"]
pub struct AnyScript {
    text: String,
    fallback: Option<String>,
}

impl AnyScript {
    /// Creates text without a fallback.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            fallback: None,
        }
    }

    /// Sets the text to show if no font can draw this one, such as an item's id.
    #[doc(alias = "with_fallback")]
    #[must_use]
    pub fn or(self, fallback: impl Into<String>) -> Self {
        Self {
            fallback: Some(fallback.into()),
            ..self
        }
    }

    /// Splits the text into runs that each have one font. `None` is the entity's own font.
    fn runs<F: PartialEq>(
        &self,
        mut font_for: impl FnMut(char) -> Option<F>,
    ) -> Vec<(String, Option<F>)> {
        let is_ascii = |character: char| character == '\n' || (' '..='~').contains(&character);
        let can_draw = |character| is_ascii(character) || font_for(character).is_some();
        let text = match &self.fallback {
            Some(fallback) if !self.text.chars().all(can_draw) => fallback,
            _ => &self.text,
        };
        // Empty text needs a span too, or Bevy would keep drawing the old text.
        if text.is_empty() {
            return vec![(String::new(), None)];
        }
        let mut runs: Vec<(String, Option<F>)> = Vec::new();
        for character in text.chars() {
            let (shown, font) = if is_ascii(character) {
                (character.to_string(), None)
            } else if let Some(font) = font_for(character) {
                (character.to_string(), Some(font))
            } else {
                (character.escape_unicode().to_string(), None)
            };
            match runs.last_mut() {
                Some((run, run_font)) if *run_font == font => *run += &shown,
                _ => runs.push((shown, font)),
            }
        }
        runs
    }
}

/// The system's fonts. They are not read until a character needs one.
#[derive(Default)]
pub(super) struct SystemFonts {
    database: Option<fontdb::Database>,
    loaded: Vec<(fontdb::ID, Handle<Font>)>,
    by_character: HashMap<char, Option<Handle<Font>>>,
}

impl SystemFonts {
    fn font_for(&mut self, character: char, assets: &mut Assets<Font>) -> Option<Handle<Font>> {
        if !self.by_character.contains_key(&character) {
            let found = self.find(character, assets);
            self.by_character.insert(character, found);
        }
        self.by_character[&character].clone()
    }

    fn find(&mut self, character: char, assets: &mut Assets<Font>) -> Option<Handle<Font>> {
        if character.is_control() {
            return None;
        }
        let database = self.database.get_or_insert_with(|| {
            let mut database = fontdb::Database::new();
            database.load_system_fonts();
            database
        });
        let can_draw = |face| {
            let has_glyph = |data: &[u8], index| has_glyph(data, index, character);
            database.with_face_data(face, has_glyph) == Some(true)
        };
        if let Some((_, font)) = self.loaded.iter().find(|(face, _)| can_draw(*face)) {
            return Some(font.clone());
        }
        let mut faces: Vec<_> = database.faces().collect();
        // The LastResort font of macOS draws every character as a box.
        faces.retain(|face| !face.post_script_name.contains("LastResort"));
        // Prefer an upright sans-serif font of regular weight.
        faces.sort_by_key(|face| {
            let name = &face.post_script_name;
            (
                face.style != fontdb::Style::Normal,
                face.weight.0.abs_diff(400),
                !name.contains("Sans"),
                name,
            )
        });
        let face = faces.into_iter().find(|face| can_draw(face.id))?.id;
        let bytes = database.with_face_data(face, |data, _| data.to_vec())?;
        let font = assets.add(Font::from_bytes(bytes));
        self.loaded.push((face, font.clone()));
        Some(font)
    }
}

fn has_glyph(font_data: &[u8], face_index: u32, character: char) -> bool {
    let Ok(font) = FontRef::from_index(font_data, face_index) else {
        return false;
    };
    // Glyph 0 is the box for a missing character.
    let glyph = font.charmap().map(character);
    glyph.is_some_and(|glyph| glyph.to_u32() != 0 && font.outline_glyphs().get(glyph).is_some())
}

/// The components that spans do not inherit from their parent.
type SpanStyle<'a> = (
    &'a TextFont,
    &'a TextColor,
    &'a LineHeight,
    Option<&'a TextBackgroundColor>,
);
type TextChanged = Or<(Changed<AnyScript>, Changed<TextColor>, Changed<TextFont>)>;

pub(super) fn update_spans(
    texts: Query<(Entity, &AnyScript, SpanStyle), TextChanged>,
    mut assets: Option<ResMut<Assets<Font>>>,
    mut fonts: Local<SystemFonts>,
    mut commands: Commands,
) {
    for (entity, text, (own_font, colour, height, background)) in &texts {
        commands.entity(entity).despawn_related::<Children>();
        let runs = text.runs(|character| fonts.font_for(character, assets.as_mut()?));
        for (run, system_font) in runs {
            let mut font = own_font.clone();
            if let Some(system_font) = system_font {
                font.font = system_font.into();
            }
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
