//! Autoplay. It uses only the actions that a player has.

use bevy::prelude::*;
use leafwing_input_manager::prelude::*;

use super::Action;
use crate::{
    combat::{CombatRules, FighterKind},
    game::{FrameStep, nearest, position},
    monsters::MemberOf,
    party::Hero,
    playtest::Switches,
};

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        hunt.in_set(FrameStep::Decide)
            .run_if(|switches: Res<Switches>| switches.autoplay),
    );
}

fn hunt(
    hero: Single<&Transform, With<Hero>>,
    monsters: Query<(&FighterKind, &Transform), With<MemberOf>>,
    rules: Res<CombatRules>,
    mut input: Single<&mut ActionState<Action>>,
) {
    let targets = monsters
        .iter()
        .filter(|(kind, _)| **kind != FighterKind::Pinata)
        .map(|(_, at)| ((), position(at)));
    let Some(((), target)) = nearest(position(&hero), targets) else {
        return;
    };
    let direction = target - position(&hero);
    if direction.length() > rules.hero.reach * 0.8 {
        input.set_axis_pair(&Action::Walk, direction.normalize_or_zero());
    }
    if direction.length() <= rules.hero.reach {
        input.press(&Action::Strike);
    }
}
