//! The ground, painted once as one image.

use bevy::{image::ImageSampler, prelude::*};

use super::art::{Canvas, PIXEL, Rgba, pictures};
use crate::{
    monsters::{CAMPS, FESTIVAL, OGRE_DEN},
    party::FIELD,
};

/// In the picture's pixels.
const SIZE: IVec2 = IVec2::new(820, 470);
const GRASS: [Rgba; 3] = [[56, 96, 62, 255], [52, 90, 60, 255], [68, 112, 68, 255]];
const DIRT: [Rgba; 2] = [[112, 92, 68, 255], [100, 81, 61, 255]];
const PAVING: [Rgba; 2] = [[92, 92, 102, 255], [78, 78, 90, 255]];
const ASH: [Rgba; 2] = [[72, 60, 66, 255], [60, 50, 58, 255]];

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(24, 50, 42)))
        .add_systems(Startup, paint);
}

/// Pseudo-random noise that is the same in every run.
fn noise(x: i32, y: i32) -> u32 {
    let mixed = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca6b);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x2c1b_3c6d) >> 12
}

fn pixel(spot: Vec2) -> IVec2 {
    SIZE / 2 + (spot * Vec2::new(1.0, -1.0) / PIXEL).as_ivec2()
}

/// An oval with a ragged edge.
fn patch(ground: &mut Canvas, centre: Vec2, radius: i32, colour_at: impl Fn(i32, i32) -> Rgba) {
    let centre = pixel(centre);
    for (dx, dy) in (-radius..=radius).flat_map(|dx| (-radius..=radius).map(move |dy| (dx, dy))) {
        let (x, y) = (centre.x + dx, centre.y + dy);
        if dx * dx + dy * dy * 8 / 5 < (radius - (noise(x / 2, y) % 3) as i32).pow(2) {
            ground.set(x, y, colour_at(x, y));
        }
    }
}

fn paint(mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let speckled =
        |colours: [Rgba; 2]| move |x, y| colours[usize::from(noise(x / 2, y).is_multiple_of(9))];
    let mut ground = Canvas::new(SIZE, |x, y| match noise(x, y / 2) % 900 {
        0 => [226, 214, 140, 255],
        1..=16 => GRASS[2],
        ragged => {
            GRASS[usize::from(
                noise((x + ragged as i32 % 5) / 23, (y + ragged as i32 % 4) / 13).is_multiple_of(3),
            )]
        }
    });
    let places = || CAMPS.into_iter().chain([OGRE_DEN, FESTIVAL]);
    let road = |end: Vec2| {
        (0..=40)
            .map(move |step| step as f32 / 40.0)
            .map(move |along| end * along + end.perp() * (along * 6.3).sin() * 0.04)
    };
    for spot in places().flat_map(road) {
        patch(&mut ground, spot, 9, speckled(DIRT));
    }
    for spot in CAMPS.into_iter().chain([FESTIVAL]) {
        patch(&mut ground, spot, 42, speckled(DIRT));
    }
    patch(&mut ground, OGRE_DEN, 48, speckled(ASH));
    patch(&mut ground, Vec2::new(-70.0, 55.0), 78, |x, y| {
        PAVING[usize::from(y % 5 == 0 || (x + y / 5 * 4) % 8 == 0)]
    });

    let [tree, tent, rock, stone, bunting] = [
        pictures::TREE,
        pictures::TENT,
        pictures::ROCK,
        pictures::STONE,
        pictures::BUNTING,
    ]
    .map(Canvas::from_picture);
    let busy: Vec<_> = places()
        .flat_map(road)
        .step_by(4)
        .map(|spot| (spot, 70.0))
        .chain(places().map(|spot| (spot, 170.0)))
        .collect();
    for (column, row) in (-19..=17)
        .rev()
        .flat_map(|row| (-26..=26).map(move |column| (column, row)))
    {
        let random = noise(column, row);
        let spot = Vec2::new(
            (column * 48 + (random % 30) as i32) as f32,
            (row * 40 + (random / 30 % 20) as i32) as f32,
        );
        let is_outside =
            spot.x.abs() > FIELD.x + 40.0 || spot.y > FIELD.y + 10.0 || spot.y < -FIELD.y - 60.0;
        let is_free = || {
            spot.length() > 330.0
                && busy
                    .iter()
                    .all(|(centre, room)| centre.distance(spot) > *room)
        };
        match random / 600 % 12 {
            0..=9 if is_outside => ground.stamp(&tree, pixel(spot)),
            0 | 1 if is_free() => ground.stamp(&tree, pixel(spot)),
            2 if is_free() => ground.stamp(&rock, pixel(spot)),
            _ => {}
        }
    }
    for camp in CAMPS {
        for side in [-58.0, 58.0] {
            ground.stamp(&tent, pixel(camp + Vec2::new(side, 56.0)));
        }
    }
    for turn in 0..5 {
        ground.stamp(
            &stone,
            pixel(OGRE_DEN + Vec2::from_angle(turn as f32 * 0.785) * Vec2::new(120.0, 85.0)),
        );
    }
    ground.stamp(&bunting, pixel(FESTIVAL + Vec2::Y * 36.0));

    let image = images.add(ground.into_image(ImageSampler::nearest()));
    commands.spawn(Sprite {
        image,
        custom_size: Some(SIZE.as_vec2() * PIXEL),
        ..default()
    });
}
