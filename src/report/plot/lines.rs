//! Series against two numeric axes.

use plotters::prelude::*;

use super::Axis;
use super::axis::{FOOT, Scale};
use super::layout::Legend;
use super::style::{Area, Drawn, INK, Look, Point, stroke};

/// Series against two numeric axes.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn.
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
    /// The points, as (x, y).
    pub points: Vec<(f64, f64)>,
    /// The ends of an error bar for each point, or nothing.
    pub intervals: Vec<(f64, f64)>,
    /// How the points are drawn.
    pub mark: Mark,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    /// A line with a marker at each point.
    #[default]
    LineAndPoints,
    /// A line alone.
    Line,

    /// Markers alone.
    Points,
    /// A line that keeps each value until the next point.
    Steps,
}

impl Series {
    /// A series without error bars.
    pub fn new(name: impl Into<String>, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { name: name.into(), points: points.into_iter().collect(), intervals: Vec::new(), mark }
    }

    fn draw(&self, area: &Area, x: &Scale, y: &Scale, look: Look) -> Drawn {
        for (&(at, _), &(low, high)) in self.points.iter().zip(&self.intervals) {
            if let (Some(at), Some(low), Some(high)) = (x.place(at), y.place(low), y.place(high)) {
                stroke(area, [(at, low), (at, high)], look.colour().stroke_width(2), false)?;
            }
        }
        let mut points: Vec<Point> =
            self.points.iter().filter_map(|&(a, b)| x.place(a).zip(y.place(b))).collect();
        points.dedup();
        self.mark.draw(area, &points, look)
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

    pub(super) fn draw(&self, area: &Area, legend: &Legend) -> Drawn {
        let (width, height) = area.dim_in_pixel();
        let (top, bottom, right) = (16, height as i32 - FOOT, width as i32 - 40);
        let points = || self.series.iter().flat_map(|series| &series.points);
        let ends =
            self.series.iter().flat_map(|series| &series.intervals).flat_map(|&(low, high)| [low, high]);
        let y =
            self.y.scale(points().map(|point| point.1).chain(ends).chain(self.y_rules.clone()), bottom..top);
        let left = y.breadth();
        let x = self.x.scale(points().map(|point| point.0).chain(self.x_rules.clone()), left..right);
        y.draw_beside(area, left..right)?;
        x.draw_below(area, top..bottom)?;
        let upright = self.x_rules.iter().filter_map(|&at| x.place(at)).map(|at| [(at, top), (at, bottom)]);
        let level = self.y_rules.iter().filter_map(|&at| y.place(at)).map(|at| [(left, at), (right, at)]);
        upright.chain(level).try_for_each(|rule| stroke(area, rule, INK.stroke_width(2), true))?;
        let (grey, named): (Vec<_>, Vec<_>) = self.series.iter().partition(|series| series.name.is_empty());
        grey.iter().chain(&named).try_for_each(|series| series.draw(area, &x, &y, legend.look(&series.name)))
    }
}
