//! A panel's two axes with their grid and titles, which plotters lays out and draws.

use plotters::prelude::*;

use super::axis::Scale;
use super::style::{Area, Drawn, GRID, INK, LINE, Point, font, shorten, stroke, width_of};

/// The room above and below a panel's plot. Its axis takes the latter.
pub(super) const HEAD: i32 = 16;
pub(super) const FOOT: i32 = 3 * LINE;
/// Room for half of the last label.
const RIGHT: i32 = 40;

/// Turns values into points of the panel.
pub(super) struct Panel<'a> {
    pub area: Area<'a>,
    x: Scale,
    y: Scale,
}

impl<'a> Panel<'a> {
    /// Draws the axes. Names along `x` are left to the caller, as plotters cannot align upright text.
    pub fn draw(area: &Area<'a>, x: Scale, y: Scale, foot: i32) -> Drawn<Self> {
        let (width, height) = area.dim_in_pixel();
        let height = height as i32 - HEAD - foot;
        let y = y.with_ticks(height, |_| 3 * LINE / 2);
        let width = width as i32 - y.breadth() - RIGHT;
        let x = if x.is_numeric() { x.with_ticks(width, |label| width_of(label) + 24) } else { x };
        let mut chart = ChartBuilder::on(area)
            .margin_top(HEAD)
            .margin_right(RIGHT)
            .margin_bottom(LINE / 2)
            .x_label_area_size(foot - LINE / 2)
            .y_label_area_size(y.breadth())
            .build_cartesian_2d(x.clone(), y.clone())?;
        let (x_label, y_label) = (|at: &f64| x.label_at(*at), |at: &f64| y.label_at(*at));
        let mut mesh = chart.configure_mesh();
        if !y.is_numeric() {
            mesh.disable_y_mesh();
        }
        mesh.bold_line_style(GRID.stroke_width(2))
            .axis_style(if x.is_numeric() { INK.stroke_width(2) } else { TRANSPARENT.into() })
            .set_all_tick_mark_size(7)
            .label_style(font())
            .x_label_formatter(&x_label)
            .y_label_formatter(&y_label)
            .x_desc(shorten(&x.axis.label, width + 2 * LINE))
            .y_desc(shorten(&y.axis.label, height + 2 * LINE))
            .draw()?;
        Ok(Self { area: chart.plotting_area().strip_coord_spec(), x, y })
    }

    /// The point of these values, unless an axis has no place for its own.
    pub fn at(&self, x: f64, y: f64) -> Option<Point> {
        let (right, bottom) = self.far_corner();
        Some((self.x.map(&self.x.admit(x)?, (0, right)), self.y.map(&self.y.admit(y)?, (bottom, 0))))
    }

    pub fn far_corner(&self) -> Point {
        let (width, height) = self.area.dim_in_pixel();
        (width as i32 - 1, height as i32 - 1)
    }

    /// Draws a line between two pairs of values.
    pub fn segment(&self, from: (f64, f64), to: (f64, f64), style: ShapeStyle) -> Drawn {
        let ends = self.at(from.0, from.1).zip(self.at(to.0, to.1));
        ends.map_or(Ok(()), |(from, to)| stroke(&self.area, [from, to], style, false))
    }

    /// Draws the rectangle between two pairs of values.
    pub fn rectangle(&self, from: (f64, f64), to: (f64, f64), style: ShapeStyle) -> Drawn {
        let corners = self.at(from.0, from.1).zip(self.at(to.0, to.1));
        corners.map_or(Ok(()), |(from, to)| self.area.draw(&Rectangle::new([from, to], style)))
    }

    /// Draws dashed lines across the panel, upright at `xs` and level at `ys`.
    pub fn rules(&self, xs: &[f64], ys: &[f64]) -> Drawn {
        let (right, bottom) = self.far_corner();
        let upright = xs.iter().flat_map(|&x| self.x.admit(x)).map(|x| self.x.map(&x, (0, right)));
        let level = ys.iter().flat_map(|&y| self.y.admit(y)).map(|y| self.y.map(&y, (bottom, 0)));
        let mut rules = upright.map(|x| [(x, 0), (x, bottom)]).chain(level.map(|y| [(0, y), (right, y)]));
        rules.try_for_each(|rule| stroke(&self.area, rule, INK.stroke_width(2), true))
    }
}
