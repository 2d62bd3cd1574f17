//! Bars and box plots. They lie on their sides, so that long names stay readable.

use plotters::prelude::*;

use super::Axis;
use super::panel::{FOOT, HEAD, Panel};
use super::style::{Area, BLUE, Drawn, INK, LINE, Look, stroke};

/// Half the thickness of a bar or box, in rows.
const REACH: f64 = 0.33;

/// A horizontal bar for each label, from the top down, with dashed lines at the `rules`.
#[derive(Clone, Debug, Default)]
pub struct Bars {
    pub axis: Axis,
    pub bars: Vec<Bar>,
    pub rules: Vec<f64>,
}

/// A bar from 0 to a value.
#[derive(Clone, Debug, Default)]
pub struct Bar {
    pub label: String,
    /// The name of its colour in the legend, or nothing.
    pub group: String,
    pub value: f64,
    /// The ends of an error bar.
    pub interval: Option<(f64, f64)>,
}

/// A horizontal box plot for each label, from the top down, with dashed lines at the `rules`.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    pub axis: Axis,
    pub boxes: Vec<BoxPlot>,
    pub rules: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct BoxPlot {
    pub label: String,
    /// The name of its colour in the legend, or nothing.
    pub group: String,
    /// The lower whisker, the three quartiles and the upper whisker.
    pub quantiles: [f64; 5],
    /// A value marked with a diamond, such as the mean.
    pub marker: Option<f64>,
}

pub(super) fn height_of(rows: usize) -> i32 {
    HEAD + rows as i32 * (LINE + 10) + FOOT
}

fn panel<'a, 'b>(
    area: &Area<'a>,
    axis: &Axis,
    labels: impl Iterator<Item = &'b String>,
    values: impl Iterator<Item = f64>,
    rules: &[f64],
) -> Drawn<Panel<'a>> {
    let rows = Axis::named(labels, 2 * area.dim_in_pixel().0 as i32 / 5).reversed();
    let panel = Panel::draw(area, axis.over(values.chain(rules.to_vec())), rows.over([]), FOOT)?;
    panel.rules(rules, &[]).map(|()| panel)
}

fn colour(group: &str, names: &[&str]) -> RGBColor {
    if group.is_empty() { BLUE } else { Look::of(group, names).colour() }
}

impl Bars {
    pub(super) fn draw(&self, area: &Area, names: &[&str]) -> Drawn {
        let ends = |bar: &Bar| bar.interval.map_or([bar.value; 3], |(low, high)| [low, bar.value, high]);
        let (labels, values) = (self.bars.iter().map(|bar| &bar.label), self.bars.iter().flat_map(ends));
        let panel = panel(area, &self.axis, labels, values.chain([0.0]), &self.rules)?;
        for (y, bar) in (0..).map(f64::from).zip(&self.bars) {
            panel.rectangle((0.0, y - REACH), (bar.value, y + REACH), colour(&bar.group, names).filled())?;
            bar.interval
                .map_or(Ok(()), |(low, high)| panel.segment((low, y), (high, y), INK.stroke_width(3)))?;
        }
        Ok(())
    }
}

impl Boxes {
    pub(super) fn draw(&self, area: &Area, names: &[&str]) -> Drawn {
        let values = self.boxes.iter().flat_map(|plot| plot.quantiles.into_iter().chain(plot.marker));
        let panel = panel(area, &self.axis, self.boxes.iter().map(|plot| &plot.label), values, &self.rules)?;
        for (y, plot) in (0..).map(f64::from).zip(&self.boxes) {
            let (colour, [low, first, median, third, high]) = (colour(&plot.group, names), plot.quantiles);
            panel.segment((low, y), (first, y), colour.stroke_width(3))?;
            panel.segment((third, y), (high, y), colour.stroke_width(3))?;
            for style in [colour.mix(0.35).filled(), colour.stroke_width(2)] {
                panel.rectangle((first, y - REACH), (third, y + REACH), style)?;
            }
            panel.segment((median, y - REACH), (median, y + REACH), INK.stroke_width(4))?;
            if let Some((x, y)) = plot.marker.and_then(|x| panel.at(x, y)) {
                let corners = [(x, y - 9), (x + 9, y), (x, y + 9), (x - 9, y), (x, y - 9)];
                panel.area.draw(&Polygon::new(corners, WHITE.filled()))?;
                stroke(&panel.area, corners, INK.stroke_width(2), false)?;
            }
        }
        Ok(())
    }
}
