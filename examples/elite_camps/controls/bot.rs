//! Autoplay. It has only a player's actions.

use bevy::prelude::*;
use leafwing_input_manager::prelude::*;

use super::Action;
use crate::{
    combat::{CombatRules, Kind},
    game::{Step, nearest, spot},
    monsters::MemberOf,
    party::Hero,
    playtest::Switches,
};

pub fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        hunt.in_set(Step::Decide)
            .run_if(|switches: Res<Switches>| switches.autoplay),
    );
}

fn hunt(
    hero: Single<&Transform, With<Hero>>,
    monsters: Query<(&Kind, &Transform), With<MemberOf>>,
    rules: Res<CombatRules>,
    mut input: Single<&mut ActionState<Action>>,
) {
    let prey = monsters
        .iter()
        .filter(|(kind, _)| **kind != Kind::Pinata)
        .map(|(_, at)| ((), spot(at)));
    let Some(((), prey)) = nearest(spot(&hero), prey) else {
        return;
    };
    let way = prey - spot(&hero);
    if way.length() > rules.hero.reach * 0.8 {
        input.set_axis_pair(&Action::Walk, way.normalize_or_zero());
    }
    if way.length() <= rules.hero.reach {
        input.press(&Action::Strike);
    }
}
