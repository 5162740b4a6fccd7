//! The village and the festival, and the prompt over whatever the hero can use.

use bevy::prelude::*;
use bevy_loot::{
    inspector::{AnyScript, rarity_colour},
    prelude::*,
};

use super::{
    Draw, GOLD, TEXT_COLOUR, TEXT_DEPTH,
    art::{Art, pictures},
    depth_at, item_text,
    loot::icon,
    tag,
};
use crate::{
    game::{PINATA_TABLE, position},
    monsters::FESTIVAL,
    party::Hero,
    village::{
        Usable,
        chest::Chest,
        quest::{self, Elder},
        shop::{Merchant, Ware},
        within_reach,
    },
};

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_signs).add_systems(
        Update,
        (
            add_sprites,
            show_open_chest,
            prompt,
            show_stock,
            show_quest,
            show_toys,
        )
            .in_set(Draw),
    );
}

#[derive(Component)]
struct Prompt;

#[derive(Component)]
struct StockSign;

#[derive(Component)]
struct ToySign;

#[derive(Component)]
struct QuestSign;

fn spawn_signs(mut commands: Commands) {
    commands.spawn((Prompt, tag(default(), 14.0, GOLD, Vec2::ZERO)));
    commands.spawn((
        StockSign,
        tag(default(), 12.0, TEXT_COLOUR, FESTIVAL - Vec2::Y * 30.0),
    ));
    commands.spawn((
        ToySign,
        tag(default(), 12.0, TEXT_COLOUR, FESTIVAL - Vec2::Y * 56.0),
    ));
    commands.spawn((
        QuestSign,
        tag(
            default(),
            12.0,
            TEXT_COLOUR,
            quest::POSITION - Vec2::Y * 16.0,
        ),
    ));
}

fn add_sprites(
    mut usables: Query<
        (
            Entity,
            &mut Transform,
            Option<&Ware>,
            Has<Merchant>,
            Has<Elder>,
        ),
        Added<Usable>,
    >,
    art: Res<Art>,
    loot: Loot,
    mut commands: Commands,
) {
    for (entity, mut at, offer, is_merchant, is_elder) in &mut usables {
        at.translation.z = depth_at(at.translation.y);
        let mut entity = commands.entity(entity);
        if let Some(Ware { stack, price, .. }) = offer {
            let amount = if stack.amount > 1 {
                format!(" x{}", stack.amount)
            } else {
                String::new()
            };
            let name = item_text(&loot, stack.item, |name| {
                format!("{name}{amount}\n{price} gold")
            });
            entity.insert((
                Visibility::default(),
                children![
                    art.shadow(28.0),
                    (
                        icon(&art, &loot, stack.item, stack.rarity),
                        Transform::from_xyz(0.0, 16.0, 0.0)
                    ),
                    tag(name, 12.0, rarity_colour(stack.rarity), Vec2::Y * -22.0),
                ],
            ));
        } else {
            entity.insert(art.standing(if is_merchant {
                pictures::MERCHANT
            } else if is_elder {
                pictures::ELDER
            } else {
                pictures::CHEST
            }));
        }
    }
}

fn show_open_chest(
    mut opened: RemovedComponents<Usable>,
    mut chests: Query<&mut Sprite, With<Chest>>,
    art: Res<Art>,
) {
    for entity in opened.read() {
        if let Ok(mut sprite) = chests.get_mut(entity) {
            *sprite = art.sprite(pictures::OPEN_CHEST);
        }
    }
}

fn prompt(
    sign: Single<(&mut AnyScript, &mut Transform), With<Prompt>>,
    hero: Single<&Transform, (With<Hero>, Without<Prompt>)>,
    usables: Query<(&Usable, &Transform), Without<Prompt>>,
) {
    let (mut text, mut place) = sign.into_inner();
    let usable = within_reach(
        position(&hero),
        usables.iter().map(|(usable, at)| (usable, position(at))),
    );
    text.set_if_neq(
        usable
            .map(|(usable, _)| AnyScript::new(format!("[E] {}", usable.prompt)))
            .unwrap_or_default(),
    );
    if let Some((_, at)) = usable {
        place.translation = (at + Vec2::Y * 66.0).extend(TEXT_DEPTH * 2.0);
    }
}

fn show_stock(mut sign: Single<&mut AnyScript, With<StockSign>>, loot: Loot) {
    let text = loot.stock(PINATA_TABLE, "demo_lanterns").map(|stock| {
        let wait = stock
            .next_refill
            .map(|time| (time - loot.state().clock()).ceil());
        match stock.slice {
            Some(_) => format!(
                "Festival lanterns left: {}{}",
                stock.left,
                wait.map(|wait| format!("\nmore in {wait} s"))
                    .unwrap_or_default()
            ),
            None => wait.map_or("The festival is over".into(), |wait| {
                format!("The festival opens in {wait} s")
            }),
        }
    });
    sign.set_if_neq(AnyScript::new(text.unwrap_or_default()));
}

fn show_quest(
    mut sign: Single<&mut AnyScript, With<QuestSign>>,
    hero: Single<Entity, With<Hero>>,
    loot: Loot,
) {
    let text = quest::progress(&loot, *hero)
        .map(|(found, needed)| format!("Stolen bells: {found} of {needed}"));
    sign.set_if_neq(AnyScript::new(text.unwrap_or_default()));
}

fn show_toys(
    mut sign: Single<&mut AnyScript, With<ToySign>>,
    hero: Single<Entity, With<Hero>>,
    loot: Loot,
) {
    let text = loot.deck(PINATA_TABLE, *hero, "demo_toys").map(|bag| {
        let toys = bag.entries.iter().find(|entry| entry.name == "wooden_toy");
        match bag.left() {
            0 => "A new bag of toys is next".to_owned(),
            left => format!(
                "Toys in the next {left}: {}",
                toys.map_or(0, |toys| toys.left)
            ),
        }
    });
    sign.set_if_neq(AnyScript::new(text.unwrap_or_default()));
}
