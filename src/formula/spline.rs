//! Natural cubic splines, in the basis of R's `ns`.
//!
//! The cubic B-splines on the knots, less the first, which the intercept replaces, are rotated so that two of them
//! carry all the curvature at the boundary knots. The others are the basis. Beyond the boundary they are straight.

use bestsub_solver::algebra::{add_scaled, dot};

const DEGREE: usize = 3;

pub(super) struct NaturalSpline {
    /// Ascending, with each boundary knot four times.
    knots: Vec<f64>,
    /// Householder vectors, each scaled so that its reflection of `y` is `y - v (v'y)`.
    reflections: Vec<Vec<f64>>,
}

impl NaturalSpline {
    /// The ascending knots begin and end with the boundary, and the others lie strictly inside it.
    pub fn new(knots: &[f64]) -> Self {
        let ends = [knots[0], knots[knots.len() - 1]];
        let knots = [&[ends[0]; DEGREE][..], knots, &[ends[1]; DEGREE]].concat();
        let mut spline = Self { knots, reflections: Vec::new() };
        for (pivot, end) in ends.into_iter().enumerate() {
            let mut v = spline.rotated(end, 2);
            v[..pivot].fill(0.0);
            let length = dot(&v, &v).sqrt() * if v[pivot] < 0.0 { -1.0 } else { 1.0 };
            v[pivot] += length;
            let scale = (v[pivot] * length).sqrt();
            spline.reflections.push(v.iter().map(|value| value / scale).collect());
        }
        spline
    }

    /// The value of each function of the basis.
    pub fn at(&self, x: f64) -> Vec<f64> {
        let inside = x.clamp(self.knots[0], self.knots[self.knots.len() - 1]);
        let mut values = self.rotated(inside, 0);
        if inside != x {
            add_scaled(&mut values, x - inside, &self.rotated(inside, 1));
        }
        values.split_off(2)
    }

    fn rotated(&self, x: f64, derivative: usize) -> Vec<f64> {
        let mut values = self.b_splines(x, derivative).split_off(1);
        for v in &self.reflections {
            let share = dot(v, &values);
            add_scaled(&mut values, -share, v);
        }
        values
    }

    /// By the recursion of Cox and de Boor, whose last steps differentiate instead.
    fn b_splines(&self, x: f64, derivative: usize) -> Vec<f64> {
        let (t, count) = (&self.knots, self.knots.len() - DEGREE - 1);
        let span = t.partition_point(|&knot| knot <= x).min(count) - 1;
        let mut values = vec![0.0; count];
        values[span] = 1.0;
        for degree in 1..=DEGREE {
            for i in span + 1 - degree..=span {
                let (share, slope) = (values[i] / (t[i + degree] - t[i]), degree as f64);
                let (down, up) = if degree + derivative > DEGREE {
                    (-slope, slope)
                } else {
                    (t[i + degree] - x, x - t[i])
                };
                values[i - 1] += share * down;
                values[i] = share * up;
            }
        }
        values
    }
}

/// Knots that cut the ascending values into equal parts, by R's usual quantiles. One on the boundary adds nothing.
pub(super) fn quantile_knots(sorted: &[f64], parts: usize, boundary: [f64; 2]) -> Vec<f64> {
    let quantile = |part: usize| {
        let place = (sorted.len() - 1) as f64 * (part as f64 / parts as f64);
        let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        below + place.fract() * (above - below)
    };
    (1..parts).map(quantile).filter(|knot| !boundary.contains(knot)).collect()
}
