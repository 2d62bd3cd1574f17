//! Numeric axes: their ranges, ticks and labels.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::style::{Area, Drawn, GRID, INK, LINE, font, shorten, stroke, width_of, write, write_upwards};
use crate::report::significant;

/// The room that a horizontal axis takes below its panel.
pub(super) const FOOT: i32 = 3 * LINE;

/// A labelled numeric axis, which covers the data unless it is given a range.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    label: String,
    range: Option<(f64, f64)>,
    ticks: Ticks,
    reversed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Ticks {
    #[default]
    Plain,
    Whole,
    Percent,
    Logarithmic,
}

impl Axis {
    /// A linear axis.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Fixes the ends. Values beyond them are drawn at the edge.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// Makes the scale logarithmic. Values that are not positive are left out.
    pub fn logarithmic(self) -> Self {
        Self { ticks: Ticks::Logarithmic, ..self }
    }

    /// Puts ticks at whole numbers only.
    pub fn whole(self) -> Self {
        Self { ticks: Ticks::Whole, ..self }
    }

    /// Labels shares as percentages.
    pub fn percent(self) -> Self {
        Self { ticks: Ticks::Percent, ..self }
    }

    /// Runs from high to low.
    pub fn reversed(self) -> Self {
        Self { reversed: true, ..self }
    }

    fn transform(&self, value: f64) -> f64 {
        if self.ticks == Ticks::Logarithmic { value.log10() } else { value }
    }

    /// Lays the axis over these pixels, so that it covers the values.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>, pixels: Range<i32>) -> Scale<'_> {
        let values: Vec<f64> = self.range.map_or_else(|| values.collect(), |(low, high)| vec![low, high]);
        let finite = values.iter().map(|&value| self.transform(value)).filter(|value| value.abs() < 1e300);
        let (low, high) = finite
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let flat = high - low <= 1e-9 * high.abs().max(1e-280);
        let margin = match self.ticks {
            Ticks::Whole | Ticks::Logarithmic if flat => 1.0f64.max(0.1 * high.abs()),
            _ if flat => {
                if high.abs() < 1e-280 {
                    1.0
                } else {
                    0.1 * high.abs()
                }
            }
            _ => 0.03 * (high - low),
        };
        Scale { axis: self, low: low - margin, high: high + margin, pixels }
    }
}

/// An axis with its ends settled. The ends are logarithms where the axis is logarithmic.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
    pub pixels: Range<i32>,
}

impl Scale<'_> {
    /// The pixel of a value, unless the axis has no place for it.
    pub fn place(&self, value: f64) -> Option<i32> {
        let inside = self
            .axis
            .range
            .filter(|(low, high)| value.is_finite() && low < high)
            .map(|(low, high)| value.clamp(low, high));
        self.place_freely(inside.unwrap_or(value))
    }

    /// The same, but also in the margins around a fixed range, where ticks may fall.
    fn place_freely(&self, value: f64) -> Option<i32> {
        let value = self.axis.transform(value);
        let share = ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        let share = if self.axis.reversed { 1.0 - share } else { share };
        let Range { start, end } = self.pixels;
        value.is_finite().then(|| start + (share * f64::from(end - start)).round() as i32)
    }

    /// The most ticks that fit, when a label takes `room(label)` pixels.
    fn ticks(&self, room: impl Fn(&str) -> i32) -> Vec<(i32, String)> {
        let placed = |most| -> Vec<_> {
            self.labelled(most)
                .into_iter()
                .filter_map(|(value, label)| Some((self.place_freely(value)?, label)))
                .collect()
        };
        let fit = |ticks: &Vec<(i32, String)>| {
            ticks
                .windows(2)
                .all(|pair| 2 * (pair[1].0 - pair[0].0).abs() >= room(&pair[0].1) + room(&pair[1].1))
        };
        let most = if self.axis.ticks == Ticks::Whole { 20 } else { 11 };
        (2..=most).rev().map(placed).find(fit).unwrap_or_default()
    }

    fn labelled(&self, most: usize) -> Vec<(f64, String)> {
        let mut values = match self.axis.ticks {
            Ticks::Logarithmic if self.high - self.low > 0.7 => return self.decades(most),
            Ticks::Logarithmic => round_values(10f64.powf(self.low), 10f64.powf(self.high), most),
            _ => round_values(self.low, self.high, most),
        };
        if self.axis.ticks == Ticks::Whole {
            values.retain(|value| (value - value.round()).abs() < 1e-6);
        }
        let (factor, suffix) = if self.axis.ticks == Ticks::Percent { (100.0, "%") } else { (1.0, "") };
        values.into_iter().map(|value| (value, tick_label(value * factor) + suffix)).collect()
    }

    /// Ticks at 1, 2 and 5 times the powers of ten, or at as many of the powers as fit.
    fn decades(&self, most: usize) -> Vec<(f64, String)> {
        let decades = self.high - self.low;
        let multiples: &[f64] = match most as f64 / decades {
            3.0.. => &[1.0, 2.0, 5.0],
            2.0.. => &[1.0, 3.0],
            _ => &[1.0],
        };
        let powers =
            (self.low.floor() as i32..=self.high as i32).step_by((decades / most as f64) as usize + 1);
        let values =
            powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * 10f64.powi(power)));
        let inside = values.filter(|value| (self.low..=self.high).contains(&value.log10()));
        inside.map(|value| (value, tick_label(value))).collect()
    }

    /// Draws the axis under a panel that spans these rows of pixels, with its grid lines.
    pub fn draw_below(&self, area: &Area, rows: Range<i32>) -> Drawn {
        let Range { start: left, end: right } = self.pixels;
        for (x, label) in self.ticks(|label| width_of(label) + 24) {
            stroke(area, [(x, rows.start), (x, rows.end)], GRID.stroke_width(2), false)?;
            stroke(area, [(x, rows.end), (x, rows.end + 8)], INK.stroke_width(2), false)?;
            write(area, &label, (x, rows.end + 28), HPos::Center, &font())?;
        }
        stroke(area, [(left, rows.end), (right, rows.end)], INK.stroke_width(2), false)?;
        let label = shorten(&self.axis.label, right - left + 2 * LINE);
        write(area, &label, ((left + right) / 2, rows.end + 2 * LINE), HPos::Center, &font())
    }

    fn upright_ticks(&self) -> Vec<(i32, String)> {
        self.ticks(|_| 3 * LINE / 2)
    }

    /// The room that the axis takes on the left of its panel.
    pub fn breadth(&self) -> i32 {
        self.upright_ticks().iter().map(|(_, label)| width_of(label)).max().unwrap_or(0) + 2 * LINE
    }

    /// Draws the axis on the left of a panel that spans these columns of pixels, with its grid lines.
    pub fn draw_beside(&self, area: &Area, columns: Range<i32>) -> Drawn {
        let Range { start: bottom, end: top } = self.pixels;
        let left = columns.start;
        for (y, label) in self.upright_ticks() {
            stroke(area, [(left, y), (columns.end, y)], GRID.stroke_width(2), false)?;
            stroke(area, [(left - 8, y), (left, y)], INK.stroke_width(2), false)?;
            write(area, &label, (left - 14, y), HPos::Right, &font())?;
        }
        stroke(area, [(left, top), (left, bottom)], INK.stroke_width(2), false)?;
        let at = (left - self.breadth() + 2 * LINE / 3, (top + bottom) / 2);
        write_upwards(area, &shorten(&self.axis.label, bottom - top + 2 * LINE), at, HPos::Center)
    }
}

/// At most this many round numbers between the ends.
fn round_values(low: f64, high: f64, most: usize) -> Vec<f64> {
    // plotters compares with fixed tolerances, so it is given a range whose width is near 1.
    let unit = 10f64.powf((high - low).log10().floor());
    let values = RangedCoordf64::from(low / unit..high / unit).key_points(most);
    values.into_iter().map(|value| (value * 1e3).round() / 1e3 * unit).collect()
}

pub(super) fn tick_label(value: f64) -> String {
    let text = significant(value, 11);
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let digits =
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
    format!("{digits}{exponent}")
}
