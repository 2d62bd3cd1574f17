//! A square as the largest of some of its tangents, `x^2 >= 2 a x - a^2`.
//!
//! The textbook form has a row for each tangent. Here the same polygon is described by its pieces, which are
//! columns, so the simplex basis stays small however many tangents there are.

use super::ellipsoid::Interval;
use super::model::{Id, Model, Role, Sense};
use super::tune;

/// The points at which the polygon touches the parabola, ascending, within an interval.
pub(super) struct Tangents {
    points: Vec<f64>,
    centre: f64,
    step: f64,
    interval: Interval,
}

impl Tangents {
    /// The centre, and points to either side whose gaps start at `step` and grow by `ratio`, up to a distance
    /// `far`. The error is thus a bounded share of the squared distance from the centre.
    pub fn around(centre: f64, step: f64, ratio: f64, far: f64, interval: Interval) -> Self {
        let centre = centre.clamp(interval.0, interval.1);
        let distances =
            std::iter::successors(Some(step), |distance| Some((distance * ratio).max(distance + step)));
        let sides = distances
            .take_while(|&distance| distance <= far)
            .flat_map(|distance| [centre - distance, centre + distance]);
        let mut points: Vec<f64> =
            sides.filter(|point| (interval.0..interval.1).contains(point)).chain([centre]).collect();
        points.sort_unstable_by(f64::total_cmp);
        Self { points, centre, step, interval }
    }

    /// Adds a point, unless it would add nothing.
    pub fn with(mut self, point: f64) -> Self {
        let point = point.clamp(self.interval.0, self.interval.1);
        if self.points.iter().all(|other| (other - point).abs() > 0.2 * self.step) {
            self.points.insert(self.points.partition_point(|&other| other < point), point);
        }
        self
    }

    /// The polygon's corners with their heights, the ends of the interval included.
    fn corners(&self) -> Vec<(f64, f64)> {
        let on_tangent = |a: f64, x: f64| (x, 2.0 * a * x - a * a);
        let (first, last) = (self.points[0], self.points[self.points.len() - 1]);
        let inner = self.points.windows(2).map(|pair| on_tangent(pair[0], 0.5 * (pair[0] + pair[1])));
        [on_tangent(first, self.interval.0)]
            .into_iter()
            .chain(inner)
            .chain([on_tangent(last, self.interval.1)])
            .collect()
    }

    /// Adds `(sum of entries - offset)^2` to the objective, the centre being 0. The difference is split into a
    /// piece for each tangent, which costs that tangent's slope; the flatter pieces fill first.
    pub fn add_square(&self, model: &mut Model, entries: impl Iterator<Item = (Id, f64)>, offset: f64) {
        let piece = |(ends, &point): (&[(f64, f64)], &f64)| {
            let (left, right) = (ends[0].0, ends[1].0);
            let start = self.centre.clamp(left, right);
            (model.variable(Role::Piece, (left - start, right - start), 2.0 * point), -1.0)
        };
        let pieces: Vec<(Id, f64)> = self.corners().windows(2).zip(&self.points).map(piece).collect();
        model.row(entries.chain(pieces), Sense::Equal, offset);
    }

    /// Adds `weight b^2 / z` to the objective: b is a combination of the corners whose shares sum to z.
    pub fn add_perspective(&self, model: &mut Model, b: Id, z: Id, weight: f64) {
        if tune("ROWS", 0.0) > 0.0 {
            let top = self.corners().iter().map(|c| c.1).fold(0.0, f64::max);
            let s = model.variable(Role::Piece, (0.0, weight * top + 1.0), 1.0);
            for &a in &self.points {
                model.row([(s, 1.0), (b, -2.0 * a * weight), (z, weight * a * a)], Sense::AtLeast, 0.0);
            }
            return;
        }
        let share = |&(x, height): &(f64, f64)| (model.variable(Role::Piece, (0.0, 1.0), weight * height), x);
        let shares: Vec<(Id, f64)> = self.corners().iter().map(share).collect();
        model.row(shares.iter().map(|&(share, _)| (share, 1.0)).chain([(z, -1.0)]), Sense::Equal, 0.0);
        model.row(shares.into_iter().chain([(b, -1.0)]), Sense::Equal, 0.0);
    }
}
