//! Bars and box plots. They lie on their sides, so that long names stay readable.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Axis;
use super::axis::{FOOT, Scale};
use super::layout::Legend;
use super::style::{Area, BLUE, Drawn, INK, LINE, font, shorten, stroke, width_of, write};

/// The height of one bar or box with the space around it.
const ROW: i32 = LINE + 10;

/// A horizontal bar for each label, from the top down.
#[derive(Clone, Debug, Default)]
pub struct Bars {
    /// The axis of the values.
    pub axis: Axis,
    /// The bars.
    pub bars: Vec<Bar>,
    /// Values at which to draw a dashed line.
    pub rules: Vec<f64>,
}

/// A bar from 0 to a value.
#[derive(Clone, Debug, Default)]
pub struct Bar {
    /// The text beside it.
    pub label: String,
    /// The name of its colour in the legend, or nothing.
    pub group: String,
    /// Where it ends.
    pub value: f64,
    /// The ends of an error bar.
    pub interval: Option<(f64, f64)>,
}

/// A horizontal box plot for each label, from the top down.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    /// The axis of the values.
    pub axis: Axis,
    /// The boxes.
    pub boxes: Vec<BoxPlot>,
    /// Values at which to draw a dashed line.
    pub rules: Vec<f64>,
}

/// A distribution in five numbers.
#[derive(Clone, Debug, Default)]
pub struct BoxPlot {
    /// The text beside it.
    pub label: String,
    /// The name of its colour in the legend, or nothing.
    pub group: String,
    /// The lower whisker, the three quartiles and the upper whisker.
    pub quantiles: [f64; 5],
    /// A value marked with a diamond, such as the mean.
    pub marker: Option<f64>,
}

pub(super) fn height_of(rows: usize) -> i32 {
    rows as i32 * ROW + 16 + FOOT
}

/// The middle of a row.
fn level(row: usize) -> i32 {
    8 + row as i32 * ROW + ROW / 2
}

/// Draws the labels, the axis and its rules, and returns the scale of the values.
fn frame<'a>(
    area: &Area,
    axis: &'a Axis,
    labels: Vec<&str>,
    values: Vec<f64>,
    rules: &[f64],
) -> Drawn<Scale<'a>> {
    let width = area.dim_in_pixel().0 as i32;
    let room = labels.iter().map(|label| width_of(label)).max().unwrap_or(0).min(2 * width / 5);
    for (row, label) in labels.iter().enumerate() {
        write(area, &shorten(label, room), (room + 8, level(row)), HPos::Right, &font())?;
    }
    let scale = axis.scale(values.into_iter().chain(rules.iter().copied()), room + 20..width - 40);
    let bottom = height_of(labels.len()) - FOOT;
    scale.draw_below(area, 0..bottom)?;
    for x in rules.iter().filter_map(|&rule| scale.place(rule)) {
        stroke(area, [(x, 0), (x, bottom)], INK.stroke_width(2), true)?;
    }
    Ok(scale)
}

fn colour(legend: &Legend, group: &str) -> RGBColor {
    if group.is_empty() { BLUE } else { legend.look(group).colour() }
}

impl Bars {
    pub(super) fn draw(&self, area: &Area, legend: &Legend) -> Drawn {
        let ends = |bar: &Bar| bar.interval.map_or([bar.value; 3], |(low, high)| [low, bar.value, high]);
        let values = self.bars.iter().flat_map(ends).chain([0.0]).collect();
        let labels = self.bars.iter().map(|bar| bar.label.as_str()).collect();
        let scale = frame(area, &self.axis, labels, values, &self.rules)?;
        let zero = scale.place(0.0).unwrap_or(scale.pixels.start);
        for (row, bar) in self.bars.iter().enumerate() {
            let (y, Some(end)) = (level(row), scale.place(bar.value)) else { continue };
            let corners = [(zero.min(end), y - 15), (zero.max(end), y + 15)];
            area.draw(&Rectangle::new(corners, colour(legend, &bar.group).filled()))?;
            if let Some((low, high)) =
                bar.interval.and_then(|(low, high)| scale.place(low).zip(scale.place(high)))
            {
                stroke(area, [(low, y), (high, y)], INK.stroke_width(3), false)?;
            }
        }
        Ok(())
    }
}

impl Boxes {
    pub(super) fn draw(&self, area: &Area, legend: &Legend) -> Drawn {
        let values =
            self.boxes.iter().flat_map(|plot| plot.quantiles.into_iter().chain(plot.marker)).collect();
        let labels = self.boxes.iter().map(|plot| plot.label.as_str()).collect();
        let scale = frame(area, &self.axis, labels, values, &self.rules)?;
        for (row, plot) in self.boxes.iter().enumerate() {
            let (y, colour) = (level(row), colour(legend, &plot.group));
            if let [Some(low), Some(first), Some(median), Some(third), Some(high)] =
                plot.quantiles.map(|value| scale.place(value))
            {
                stroke(area, [(low, y), (first, y)], colour.stroke_width(3), false)?;
                stroke(area, [(third, y), (high, y)], colour.stroke_width(3), false)?;
                for style in [colour.mix(0.35).filled(), colour.stroke_width(2)] {
                    area.draw(&Rectangle::new([(first, y - 14), (third, y + 14)], style))?;
                }
                stroke(area, [(median, y - 14), (median, y + 14)], INK.stroke_width(4), false)?;
            }
            if let Some(x) = plot.marker.and_then(|value| scale.place(value)) {
                let corners = vec![(x, y - 9), (x + 9, y), (x, y + 9), (x - 9, y), (x, y - 9)];
                area.draw(&Polygon::new(corners.clone(), WHITE.filled()))?;
                stroke(area, corners, INK.stroke_width(2), false)?;
            }
        }
        Ok(())
    }
}
