//! Line charts, as SVG.

use std::collections::BTreeMap;

use bevy_loot_core::{
    format::{percent, printable},
    internal::text::{grouped, number},
    odds::Wait,
};
use plotters::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

/// SVG markup. The text in it is already escaped.
#[derive(Serialize, JsonSchema)]
pub struct Svg(String);

impl Svg {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Default)]
pub struct Chart {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub lines: Vec<ChartLine>,
    pub x_axis: XAxis,
    /// Whether the y axis has plain numbers, and not percentages.
    pub is_amount: bool,
}

#[derive(Default)]
pub enum XAxis {
    /// Whole numbers, from 0.
    #[default]
    Counts,
    /// Any numbers. The y axis then starts at 0.
    Numbers,
    /// A name for each of 0, 1, 2 and so on. Points are then marked, and the y axis starts at 0.
    Names(Vec<String>),
}

impl XAxis {
    fn label(&self, x: f64) -> String {
        match self {
            Self::Numbers => number((x * 1e12).round() / 1e12),
            _ if x.fract() != 0.0 || x < 0.0 => String::new(),
            Self::Counts => grouped(x),
            Self::Names(names) => names
                .get(x as usize)
                .map_or_else(String::new, |name| shortened(name, 12)),
        }
    }
}

pub struct ChartLine {
    pub name: String,
    pub points: Vec<(f64, f64)>,
    /// The expected points, which are drawn dashed in the same colour.
    pub expected: Vec<(f64, f64)>,
}

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

pub const MAX_LINES: usize = COLOURS.len();

/// `share` at up to about a hundred counts, from `first` to `last`.
pub fn curve(first: u64, last: u64, share: impl Fn(u64) -> f64) -> Vec<(f64, f64)> {
    let step = usize::try_from(last.div_ceil(120).max(1)).unwrap_or(usize::MAX);
    (first..last)
        .step_by(step)
        .chain([last])
        .map(|count| (count as f64, share(count)))
        .collect()
}

/// The share of players who have succeeded by each count. An estimate ends where it is known.
pub fn wait_curve(wait: &Wait, last: u64) -> Vec<(f64, f64)> {
    let last = last.min(wait.known_until.unwrap_or(last));
    curve(0, last, |count| wait.chance_by(count))
}

/// Marks the name of a line that is an estimate.
pub fn line_name(name: &str, wait: &Wait) -> String {
    if wait.exact {
        name.to_owned()
    } else {
        format!("~ {name}")
    }
}

fn shortened(text: &str, max_chars: usize) -> String {
    // XML does not allow these two characters, even as escapes.
    let text = printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    if text.chars().count() > max_chars {
        text.chars().take(max_chars - 1).chain(['…']).collect()
    } else {
        text
    }
}

impl Chart {
    pub fn svg(&self) -> Svg {
        Svg(self.markup().0)
    }

    /// Each x also has a strip of the class `values`, whose title gives the value of each line.
    pub fn svg_with_values(&self) -> Svg {
        let (markup, columns) = self.markup();
        let mut strips = String::new();
        for (index, &(pixel, x)) in columns.iter().enumerate() {
            let halfway = |other: Option<&(i32, f64)>| other.map(|(own, _)| own.midpoint(pixel));
            let left = halfway(columns[..index].last()).unwrap_or(pixel - 8);
            let width = halfway(columns.get(index + 1)).unwrap_or(pixel + 8) - left;
            let text = self
                .values_at(x)
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            strips += &format!(
                r#"<rect class="values" x="{left}" y="32" width="{width}" height="236" opacity="0"><title>{text}</title></rect>"#
            );
        }
        Svg(markup.replace("</svg>", &(strips + "</svg>")))
    }

    fn values_at(&self, x: f64) -> String {
        let mut text = format!("{}: {}", shortened(&self.x_label, 60), self.x_axis.label(x));
        for line in self.lines.iter().take(MAX_LINES) {
            if let Some(&(_, y)) = line.points.iter().rfind(|point| point.0 == x) {
                text += &format!("\n{}: {}", shortened(&line.name, 60), self.y_text(y));
            }
        }
        text
    }

    fn y_text(&self, y: f64) -> String {
        let y = (y * 1e14).round() / 1e14;
        if self.is_amount {
            number(y)
        } else {
            percent(y)
        }
    }

    /// Also returns the pixel and the value of each x that has a point, from left to right.
    fn markup(&self) -> (String, Vec<(i32, f64)>) {
        let mut markup = String::new();
        let columns = self.draw(&mut markup);
        (markup, columns.expect("drawing into a string cannot fail"))
    }

    fn draw(&self, markup: &mut String) -> Result<Vec<(i32, f64)>, Box<dyn std::error::Error>> {
        let points = || {
            self.lines
                .iter()
                .flat_map(|line| line.points.iter().chain(&line.expected))
        };
        let lowest = |values: &mut dyn Iterator<Item = f64>| values.reduce(f64::min).unwrap_or(0.0);
        let last = -lowest(&mut points().map(|point| -point.0));
        let (left, right, bottom) = match self.x_axis {
            XAxis::Counts => (
                0.0,
                last.max(2.0),
                lowest(&mut points().map(|point| point.1)) * 0.98,
            ),
            XAxis::Numbers => {
                let first = lowest(&mut points().map(|point| point.0));
                (
                    first,
                    if last > first {
                        last
                    } else {
                        first + first.abs().max(1.0)
                    },
                    0.0,
                )
            }
            XAxis::Names(_) => (-0.5, last + 0.5, 0.0),
        };
        let top = points().map(|point| point.1).fold(1e-12, f64::max) * 1.02;
        let legend_height = 20 * self.lines.len().min(MAX_LINES).div_ceil(2) as u32 + 8;
        let area = SVGBackend::with_string(markup, (560, 320 + legend_height)).into_drawing_area();
        area.fill(&WHITE)?;
        let (above, legend) = area.split_vertically(320);
        let mut chart = ChartBuilder::on(&above)
            .caption(shortened(&self.title, 60), ("sans-serif", 20))
            .margin(8)
            .margin_right(32)
            .x_label_area_size(44)
            .y_label_area_size(72)
            .build_cartesian_2d(left..right, bottom..top)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(("sans-serif", 16))
            .x_labels(7)
            .y_labels(6)
            .x_label_formatter(&|x| self.x_axis.label(*x))
            .y_label_formatter(&|y| self.y_text(*y))
            .x_desc(shortened(&self.x_label, 60))
            .y_desc(shortened(&self.y_label, 36))
            .draw()?;
        for (index, (line, colour)) in (0..).zip(self.lines.iter().zip(COLOURS)) {
            chart.draw_series(DashedLineSeries::new(
                line.expected.clone(),
                6,
                4,
                colour.stroke_width(1),
            ))?;
            chart.draw_series(LineSeries::new(line.points.clone(), colour.stroke_width(2)))?;
            if matches!(self.x_axis, XAxis::Names(_)) || line.points.len() == 1 {
                let dots = line.points.iter();
                chart.draw_series(dots.map(|point| Circle::new(*point, 4, colour.filled())))?;
            }
            let x = 80 + 230 * (index % 2);
            let y = 10 + 20 * (index / 2);
            legend.draw(&PathElement::new(
                [(x, y), (x + 18, y)],
                colour.stroke_width(3),
            ))?;
            legend.draw(&Text::new(
                shortened(&line.name, if self.lines.len() == 1 { 60 } else { 28 }),
                (x + 24, y - 5),
                ("sans-serif", 16),
            ))?;
        }
        area.present()?;
        let columns = points().map(|point| (chart.backend_coord(point).0, point.0));
        Ok(BTreeMap::from_iter(columns).into_iter().collect())
    }
}
