//! Makes every image in code.

pub mod pictures;

use bevy::{
    asset::RenderAssetUsages,
    image::ImageSampler,
    platform::collections::HashMap,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
    sprite::Anchor,
};

use self::pictures::Picture;

/// The size of a picture's pixel in the world.
pub const PIXEL: f32 = 3.0;

pub type Rgba = [u8; 4];

pub fn plugin(app: &mut App) {
    app.init_resource::<Art>();
}

/// Pixels, from the top left.
pub struct Canvas {
    pub size: IVec2,
    pixels: Vec<Rgba>,
}

impl Canvas {
    pub fn new(size: IVec2, colour_at: impl Fn(i32, i32) -> Rgba) -> Self {
        let pixels = (0..size.x * size.y)
            .map(|index| colour_at(index % size.x, index / size.x))
            .collect();
        Self { size, pixels }
    }

    /// A picture with a dark outline.
    pub fn from_picture(Picture(rows): Picture) -> Self {
        let rows: Vec<_> = rows.split_whitespace().map(str::as_bytes).collect();
        let ink = |x: i32, y: i32| {
            pictures::ink(
                *rows
                    .get(usize::try_from(y - 1).ok()?)?
                    .get(usize::try_from(x - 1).ok()?)?,
            )
        };
        Self::new(
            IVec2::new(rows[0].len() as i32, rows.len() as i32) + 2,
            |x, y| {
                let is_edge = || {
                    [(1, 0), (-1, 0), (0, 1), (0, -1)]
                        .iter()
                        .any(|(dx, dy)| ink(x + dx, y + dy).is_some())
                };
                ink(x, y).unwrap_or_else(|| [22, 20, 30, if is_edge() { 255 } else { 0 }])
            },
        )
    }

    pub fn set(&mut self, x: i32, y: i32, colour: Rgba) {
        if x >= 0 && y >= 0 && x < self.size.x && y < self.size.y && colour[3] > 0 {
            self.pixels[(y * self.size.x + x) as usize] = colour;
        }
    }

    /// Draws `other` with its bottom centre at `foot`.
    pub fn stamp(&mut self, other: &Self, foot: IVec2) {
        let width = other.size.x;
        let left = foot.x - width / 2;
        let top = foot.y - other.size.y;
        for (index, colour) in (0..).zip(&other.pixels) {
            self.set(left + index % width, top + index / width, *colour);
        }
    }

    pub fn into_image(self, sampler: ImageSampler) -> Image {
        let size = Extent3d {
            width: self.size.x as u32,
            height: self.size.y as u32,
            depth_or_array_layers: 1,
        };
        let data = self.pixels.into_flattened();
        let format = TextureFormat::Rgba8UnormSrgb;
        Image {
            sampler,
            ..Image::new(
                size,
                TextureDimension::D2,
                data,
                format,
                RenderAssetUsages::default(),
            )
        }
    }
}

#[derive(Resource)]
pub struct Art {
    pictures: HashMap<Picture, (Handle<Image>, Vec2)>,
    pub glow: Handle<Image>,
    pub disc: Handle<Image>,
    pub ring: Handle<Image>,
    pub beam: Handle<Image>,
    pub slash: Handle<Image>,
}

impl FromWorld for Art {
    fn from_world(world: &mut World) -> Self {
        let mut images = world.resource_mut::<Assets<Image>>();
        let pictures = pictures::ALL.map(|picture| {
            let canvas = Canvas::from_picture(picture);
            let size = canvas.size.as_vec2() * PIXEL;
            (
                picture,
                (images.add(canvas.into_image(ImageSampler::nearest())), size),
            )
        });
        // White, with an opacity for each point from -1 to 1.
        let mut shape = |side: i32, opacity: fn(f32, f32) -> f32| {
            let unit = |pixel: i32| (pixel as f32 + 0.5) / side as f32 * 2.0 - 1.0;
            let canvas = Canvas::new(IVec2::splat(side), |x, y| {
                [255, 255, 255, (opacity(unit(x), -unit(y)) * 255.0) as u8]
            });
            images.add(canvas.into_image(ImageSampler::linear()))
        };
        Self {
            pictures: pictures.into_iter().collect(),
            glow: shape(64, |x, y| (1.0 - x.hypot(y)).max(0.0).powi(2)),
            disc: shape(32, |x, y| (1.0 - x.hypot(y)) * 8.0),
            ring: shape(256, |x, y| 1.4 - (x.hypot(y) - 0.98).abs() * 130.0),
            beam: shape(64, |x, y| {
                (1.0 - x.abs()).powi(2) * (1.0 - y) / 2.0 * ((y + 1.0) * 20.0).min(1.0)
            }),
            slash: shape(64, |x, y| {
                ((0.95 - x.hypot(y)).min((x + 0.3).hypot(y) - 0.95) * 14.0).min(x * 3.0)
            }),
        }
    }
}

impl Art {
    pub fn sprite(&self, picture: Picture) -> Sprite {
        let (image, size) = self.pictures[&picture].clone();
        Sprite {
            image,
            custom_size: Some(size),
            ..default()
        }
    }

    /// A sprite that is anchored at its bottom centre.
    pub fn standing(&self, picture: Picture) -> (Sprite, Anchor) {
        (self.sprite(picture), Anchor::BOTTOM_CENTER)
    }

    pub fn shadow(&self, width: f32) -> impl Bundle {
        (
            tinted(
                &self.disc,
                Color::BLACK.with_alpha(0.4),
                Vec2::new(width, width * 0.36),
            ),
            Transform::from_xyz(0.0, 2.0, -1.0),
        )
    }
}

pub fn tinted(image: &Handle<Image>, color: Color, size: Vec2) -> Sprite {
    Sprite {
        image: image.clone(),
        color,
        custom_size: Some(size),
        ..default()
    }
}
