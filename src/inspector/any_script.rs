//! Text in any writing system. Bevy's built-in font has only ASCII.

use bevy::{prelude::*, text::LineHeight};
use bevy_loot_core::internal::HashMap;
use skrifa::{FontRef, MetadataProvider};

/// Text in any writing system. Add it to an entity with an empty `Text` or `Text2d`. It replaces
/// that entity's children.
///
/// Characters outside ASCII are drawn with a font that the game has loaded, or else with a system
/// font. A browser has only the first kind. If no font has one of them, the fallback text is shown.
/// Without a fallback, the character's code point is shown.
///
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

/// Finds a font for each character.
#[derive(Default)]
pub(super) struct FontFinder {
    /// The system's fonts. They are not read until a character needs one.
    database: Option<fontdb::Database>,
    by_character: HashMap<char, Option<Handle<Font>>>,
    asset_count: usize,
}

impl FontFinder {
    fn font_for(&mut self, character: char, assets: &mut Assets<Font>) -> Option<Handle<Font>> {
        if character.is_control() {
            return None;
        }
        if !self.by_character.contains_key(&character) {
            let found = loaded_font(character, assets);
            let found = found.or_else(|| self.load_system_font(character, assets));
            self.by_character.insert(character, found);
        }
        self.by_character[&character].clone()
    }

    /// A font that has just loaded may have the characters that none had. Returns whether there
    /// are any to look for again.
    fn forget_missing(&mut self, assets: &Assets<Font>) -> bool {
        let known = self.by_character.len();
        if std::mem::replace(&mut self.asset_count, assets.len()) != assets.len() {
            self.by_character.retain(|_, font| font.is_some());
        }
        self.by_character.len() < known
    }

    fn load_system_font(
        &mut self,
        character: char,
        assets: &mut Assets<Font>,
    ) -> Option<Handle<Font>> {
        let database = self.database.get_or_insert_with(|| {
            let mut database = fontdb::Database::new();
            database.load_system_fonts();
            database
        });
        let can_draw = |face| {
            let has_glyph = |data: &[u8], index| {
                FontRef::from_index(data, index).is_ok_and(|font| has_glyph(&font, character))
            };
            database.with_face_data(face, has_glyph) == Some(true)
        };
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
        Some(assets.add(Font::from_bytes(bytes)))
    }
}

fn loaded_font(character: char, assets: &mut Assets<Font>) -> Option<Handle<Font>> {
    let can_draw = |font: &Font| {
        let mut faces = FontRef::fonts(font.data.data()).flatten();
        faces.any(|face| has_glyph(&face, character))
    };
    let (id, _) = assets.iter().find(|(_, font)| can_draw(font))?;
    match id {
        AssetId::Uuid { uuid } => Some(uuid.into()),
        AssetId::Index { .. } => assets.get_strong_handle(id),
    }
}

fn has_glyph(font: &FontRef, character: char) -> bool {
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
    texts: Query<(Entity, &AnyScript, SpanStyle)>,
    changed: Query<(), TextChanged>,
    mut assets: Option<ResMut<Assets<Font>>>,
    mut fonts: Local<FontFinder>,
    mut commands: Commands,
) {
    let has_new_font = (assets.as_ref()).is_some_and(|assets| fonts.forget_missing(assets));
    for (entity, text, (own_font, colour, height, background)) in &texts {
        if !has_new_font && !changed.contains(entity) {
            continue;
        }
        commands.entity(entity).despawn_related::<Children>();
        let runs = text.runs(|character| fonts.font_for(character, assets.as_mut()?));
        for (run, found) in runs {
            let mut font = own_font.clone();
            if let Some(found) = found {
                font.font = found.into();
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
    use bevy::{prelude::*, text::DEFAULT_FONT_DATA};

    use super::{AnyScript, FontFinder};

    #[test]
    fn with_no_system_font_a_font_of_the_game_is_used_once_it_loads() {
        let mut assets = Assets::<Font>::default();
        let mut fonts = FontFinder {
            database: Some(fontdb::Database::new()),
            ..default()
        };
        assert_eq!(fonts.font_for('a', &mut assets), None);
        assert!(!fonts.forget_missing(&assets));

        let font = assets.add(Font::from_bytes(DEFAULT_FONT_DATA.to_vec()));
        assert!(fonts.forget_missing(&assets));
        assert_eq!(fonts.font_for('a', &mut assets), Some(font));
        assert_eq!(fonts.font_for('玉', &mut assets), None);
        assert!(!fonts.forget_missing(&assets));
    }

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
