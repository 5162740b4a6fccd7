//! ChartLine charts, as SVG.

use bevy_loot::{
    format::{percent, printable},
    odds::Wait,
    text::grouped,
};
use plotters::prelude::*;
use serde::Serialize;

/// SVG markup. The text in it is already escaped.
#[derive(Serialize)]
pub struct Svg(String);

impl Svg {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A chart with counts on the x axis, and percentages on the y axis.
pub struct Chart {
    pub title: String,
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub lines: Vec<ChartLine>,
}

pub struct ChartLine {
    pub name: String,
    pub points: Vec<(u64, f64)>,
    /// The expected points, which are drawn dashed in the same colour.
    pub expected: Vec<(u64, f64)>,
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

/// `share` at y_label to about a hundred counts, from `first` to `last`.
pub fn curve(first: u64, last: u64, share: impl Fn(u64) -> f64) -> Vec<(u64, f64)> {
    let step = usize::try_from(last.div_ceil(120).max(1)).unwrap_or(usize::MAX);
    (first..last)
        .step_by(step)
        .chain([last])
        .map(|count| (count, share(count)))
        .collect()
}

/// The share of players who have succeeded by each count. An estimate ends where it is known.
pub fn wait_curve(wait: &Wait, last: u64) -> Vec<(u64, f64)> {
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
        let mut markup = String::new();
        self.draw(&mut markup)
            .expect("drawing into a string cannot fail");
        Svg(markup)
    }

    fn draw(&self, markup: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let points = || {
            self.lines
                .iter()
                .flat_map(|line| line.points.iter().chain(&line.expected))
        };
        let right = points().map(|point| point.0).fold(2, u64::max) as f64;
        let bottom = points()
            .map(|point| point.1)
            .reduce(f64::min)
            .unwrap_or(0.0)
            * 0.98;
        let top = points().map(|point| point.1).fold(1e-12, f64::max) * 1.02;
        let to_floats = |points: &[(u64, f64)]| {
            points
                .iter()
                .map(|(x, y)| (*x as f64, *y))
                .collect::<Vec<_>>()
        };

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
            .build_cartesian_2d(0.0..right, bottom..top)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(("sans-serif", 16))
            .x_labels(7)
            .y_labels(6)
            .x_label_formatter(&|x| {
                if x.fract() == 0.0 {
                    grouped(x)
                } else {
                    String::new()
                }
            })
            .y_label_formatter(&|y| percent((y * 1e14).round() / 1e14))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        for (index, (line, colour)) in (0..).zip(self.lines.iter().zip(COLOURS)) {
            chart.draw_series(DashedLineSeries::new(
                to_floats(&line.expected),
                6,
                4,
                colour.stroke_width(1),
            ))?;
            chart.draw_series(LineSeries::new(
                to_floats(&line.points),
                colour.stroke_width(2),
            ))?;
            let x = 80 + 230 * (index % 2);
            let y = 10 + 20 * (index / 2);
            legend.draw(&PathElement::new(
                [(x, y), (x + 18, y)],
                colour.stroke_width(3),
            ))?;
            legend.draw(&Text::new(
                shortened(&line.name, 28),
                (x + 24, y - 5),
                ("sans-serif", 16),
            ))?;
        }
        Ok(area.present()?)
    }
}
