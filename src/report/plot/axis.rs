//! Axes: their ranges, and the ticks that fit them.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::style::{LINE, shorten, width_of};
use crate::report::significant;

/// A labelled axis, which covers the data unless it is given a range.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub(super) label: String,
    range: Option<(f64, f64)>,
    ticks: Ticks,
    reversed: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Ticks {
    #[default]
    Plain,
    Whole,
    Percent,
    Logarithmic,
    /// One at each of 0, 1, 2 and so on.
    Named(Vec<String>),
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// A place for each name, which is cut to this width.
    pub(super) fn named<'a>(names: impl IntoIterator<Item = &'a String>, width: i32) -> Self {
        let names = names.into_iter().map(|name| shorten(name, width));
        Self { ticks: Ticks::Named(names.collect()), ..Self::default() }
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

    /// Settles the ends, so that the axis covers the values.
    pub(super) fn over(&self, values: impl IntoIterator<Item = f64>) -> Scale {
        let values = self.range.map_or_else(|| Vec::from_iter(values), |(low, high)| vec![low, high]);
        let finite = values.iter().map(|&value| self.transform(value)).filter(|value| value.abs() < 1e300);
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let (low, high, margin) = match &self.ticks {
            Ticks::Named(names) => (0.0, names.len().max(1) as f64 - 1.0, 0.5),
            _ if high - low > 1e-9 * high.abs().max(1e-280) => (low, high, 0.03 * (high - low)),
            Ticks::Plain | Ticks::Percent if high.abs() >= 1e-280 => (low, high, 0.1 * high.abs()),
            _ => (low, high, 1.0f64.max(0.1 * high.abs())),
        };
        Scale { axis: self.clone(), low: low - margin, high: high + margin, ticks: Vec::new() }
    }
}

/// An axis with its ends settled, as a coordinate of plotters. The ends of a logarithmic one are logarithms.
#[derive(Clone)]
pub(super) struct Scale {
    pub axis: Axis,
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        let share = ((self.axis.transform(*value) - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        start + (if self.axis.reversed { 1.0 - share } else { share } * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.0).filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        let value = |end| if self.axis.ticks == Ticks::Logarithmic { 10f64.powf(end) } else { end };
        value(self.low)..value(self.high)
    }
}

impl Scale {
    /// The value, brought within a fixed range, unless the axis has no place for it.
    pub fn admit(&self, value: f64) -> Option<f64> {
        let (low, high) = self.axis.range.filter(|(low, high)| low < high).unwrap_or((value, value));
        self.axis.transform(value).is_finite().then(|| value.clamp(low, high))
    }

    pub fn is_numeric(&self) -> bool {
        !matches!(self.axis.ticks, Ticks::Named(_))
    }

    /// Takes the most ticks that fit in this length, when a label needs `room(label)` of it.
    pub fn with_ticks(self, length: i32, room: impl Fn(&str) -> i32) -> Self {
        let apart = |a, b| (self.map(&a, (0, length)) - self.map(&b, (0, length))).abs();
        let most = if self.axis.ticks == Ticks::Whole { 20 } else { 11 };
        let mut choices = (2..=most).rev().map(|most| self.labelled(most));
        let ticks = choices.find(|ticks| {
            let fit = |pair: &[(f64, String)]| {
                2 * apart(pair[0].0, pair[1].0) >= room(&pair[0].1) + room(&pair[1].1)
            };
            !self.is_numeric() || ticks.windows(2).all(fit)
        });
        Self { ticks: ticks.unwrap_or_default(), ..self }
    }

    pub fn label_at(&self, value: f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == value).map(|tick| tick.1.clone()).unwrap_or_default()
    }

    /// The room that an upright axis takes on the left of its panel.
    pub fn breadth(&self) -> i32 {
        let title = if self.axis.label.is_empty() { LINE / 2 } else { 5 * LINE / 3 };
        self.ticks.iter().map(|tick| width_of(&tick.1)).max().unwrap_or(0) + title
    }

    fn labelled(&self, most: usize) -> Vec<(f64, String)> {
        let Range { start, end } = self.range();
        let mut values = match &self.axis.ticks {
            Ticks::Named(names) => return (0..).map(f64::from).zip(names.clone()).collect(),
            Ticks::Logarithmic if self.high - self.low > 0.7 => return self.decades(most),
            _ => round_values(start, end, most),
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
}

/// At most this many round numbers between the ends.
fn round_values(low: f64, high: f64, most: usize) -> Vec<f64> {
    // plotters compares with fixed tolerances, so it is given a range whose width is near 1.
    let unit = 10f64.powf((high - low).log10().floor());
    let values = RangedCoordf64::from(low / unit..high / unit).key_points(most);
    values.into_iter().map(|value| (value * 1e3).round() / 1e3 * unit).collect()
}

fn tick_label(value: f64) -> String {
    let text = significant(value, 11);
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let digits =
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
    format!("{digits}{exponent}")
}
