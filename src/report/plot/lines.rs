//! Series against two numeric axes.

use plotters::prelude::*;

use super::Axis;
use super::panel::{FOOT, Panel};
use super::style::{Area, Drawn, Look, Point, stroke};

/// Series against two numeric axes.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Where to draw dashed vertical lines.
    pub x_rules: Vec<f64>,
    /// Where to draw dashed horizontal lines.
    pub y_rules: Vec<f64>,
}

/// Points that belong together.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// The name in the legend. A series without one is drawn thin and grey, behind the others.
    pub name: String,
    pub points: Vec<(f64, f64)>,
    /// The ends of an error bar for each point, or nothing.
    pub intervals: Vec<(f64, f64)>,
    pub mark: Mark,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    LineAndPoints,
    Line,
    Points,
    /// A line that keeps each value until the next point.
    Steps,
}

impl Series {
    /// A series without error bars.
    pub fn new(name: impl Into<String>, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { name: name.into(), points: points.into_iter().collect(), intervals: Vec::new(), mark }
    }

    fn draw(&self, panel: &Panel, look: Look) -> Drawn {
        for (&(x, _), &(low, high)) in self.points.iter().zip(&self.intervals) {
            panel.segment((x, low), (x, high), look.colour().stroke_width(2))?;
        }
        let mut points: Vec<Point> = self.points.iter().filter_map(|&(x, y)| panel.at(x, y)).collect();
        points.dedup();
        self.mark.draw(&panel.area, &points, look)
    }
}

impl Mark {
    pub(super) fn draw(self, area: &Area, points: &[Point], look: Look) -> Drawn {
        let mut line: Vec<Point> = Vec::new();
        for &point in points {
            if let (Self::Steps, Some(&(_, held))) = (self, line.last()) {
                line.push((point.0, held));
            }
            // A path spends most of its penalties level, at 0.
            if let [.., before, last] = line[..]
                && before.1 == last.1
                && last.1 == point.1
            {
                line.pop();
            }
            line.push(point);
        }
        if self != Self::Points {
            let style = look.colour().stroke_width(if look.0.is_some() { 4 } else { 2 });
            stroke(area, line, style, look.repeats_a_colour())?;
        }
        if matches!(self, Self::Points | Self::LineAndPoints) || points.len() == 1 {
            points.iter().try_for_each(|&point| look.mark(area, point))?;
        }
        Ok(())
    }
}

impl Lines {
    /// The series, without rules.
    pub fn new(x: Axis, y: Axis, series: impl IntoIterator<Item = Series>) -> Self {
        Self { x, y, series: series.into_iter().collect(), ..Self::default() }
    }

    pub(super) fn draw(&self, area: &Area, names: &[&str]) -> Drawn {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let ends =
            self.series.iter().flat_map(|series| &series.intervals).flat_map(|&(low, high)| [low, high]);
        let x = self.x.over(points().map(|point| point.0).chain(self.x_rules.clone()));
        let y = self.y.over(points().map(|point| point.1).chain(ends).chain(self.y_rules.clone()));
        let panel = Panel::draw(area, x, y, FOOT)?;
        panel.rules(&self.x_rules, &self.y_rules)?;
        let (grey, named): (Vec<_>, Vec<_>) = self.series.iter().partition(|series| series.name.is_empty());
        grey.iter().chain(&named).try_for_each(|series| series.draw(&panel, Look::of(&series.name, names)))
    }
}
