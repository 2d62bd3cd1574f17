//! A square as the largest of some of its tangents, `x^2 >= 2 a x - a^2`.

use super::ellipsoid::Interval;
use super::model::{Id, Model, Role, Sense};

/// Each point is this many times as far from the centre as the last, once that is more than a step. The error
/// is then at most 5% of the squared distance from the centre.
const RATIO: f64 = 1.6;
/// A point within this share of a step from another adds nothing.
const NEAR: f64 = 0.2;

/// The points at which the tangents touch, ascending, within an interval.
pub(super) struct Tangents {
    points: Vec<f64>,
    interval: Interval,
}

impl Tangents {
    /// The centre, points to either side at distances from `step` to `far`, and one more that matters.
    pub fn new(centre: f64, (step, far): (f64, f64), extra: f64, interval: Interval) -> Self {
        let [centre, extra] = [centre, extra].map(|point| point.clamp(interval.0, interval.1));
        let distances =
            std::iter::successors(Some(step), |distance| Some((distance * RATIO).max(distance + step)));
        let sides = distances
            .take_while(|&distance| distance <= far)
            .flat_map(|distance| [centre - distance, centre + distance]);
        let mut points: Vec<f64> =
            sides.filter(|point| (interval.0..interval.1).contains(point)).chain([centre]).collect();
        if points.iter().all(|point| (point - extra).abs() > NEAR * step) {
            points.push(extra);
        }
        points.sort_unstable_by(f64::total_cmp);
        Self { points, interval }
    }

    /// Adds `(sum of entries - offset)^2` to the objective, the centre being 0.
    ///
    /// The difference is split into a piece for each tangent, which costs that tangent's slope, so the flatter
    /// pieces fill first. Pieces are columns, not rows, which keeps the simplex basis small.
    pub fn add_square(&self, model: &mut Model, entries: impl Iterator<Item = (Id, f64)>, offset: f64) {
        let crossings = self.points.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
        let ends: Vec<f64> =
            [self.interval.0].into_iter().chain(crossings).chain([self.interval.1]).collect();
        let piece = |(ends, &point): (&[f64], &f64)| {
            let start = 0f64.clamp(ends[0], ends[1]);
            (model.variable(Role::Piece, (ends[0] - start, ends[1] - start), 2.0 * point), -1.0)
        };
        let pieces: Vec<(Id, f64)> = ends.windows(2).zip(&self.points).map(piece).collect();
        model.row(entries.chain(pieces), Sense::Equal, offset);
    }

    /// Adds `weight b^2 / z` to the objective, through the perspective cuts `s >= weight (2 a b - a^2 z)`.
    pub fn add_perspective(&self, model: &mut Model, b: Id, z: Id, weight: f64) {
        let largest = weight * self.interval.0.abs().max(self.interval.1.abs()).powi(2);
        let s = model.variable(Role::Piece, (0.0, largest + 1.0), 1.0);
        for &a in &self.points {
            model.row([(s, 1.0), (b, -2.0 * a * weight), (z, weight * a * a)], Sense::AtLeast, 0.0);
        }
    }
}
