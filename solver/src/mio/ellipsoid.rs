//! Proved bounds on coefficients, where the columns have full rank.
//!
//! With `h` the fit on all columns, the objective is `floor + (b - h)'G(b - h)`. So every subset with an
//! objective of at most `limit` has `b_j` within `h_j +- sqrt((limit - floor) (G^-1)_jj)`.

use super::quadratic::Quadratic;
use crate::algebra::padded::Padded;
use crate::algebra::{Cholesky, dot};

/// With a larger entry in `G^-1`, rounding in the cross-products could exceed the tolerance.
const LARGEST_VARIANCE: f64 = 1e7;
/// Room for rounding in the radii.
const SLACK: f64 = 1.001;

/// The least and the greatest value of a coefficient.
pub(super) type Interval = (f64, f64);

pub(super) struct Ellipsoid {
    /// The objective with every column in.
    pub floor: f64,
    centre: Vec<f64>,
    variances: Vec<f64>,
}

impl Ellipsoid {
    /// `None` where the columns are dependent or nearly so.
    pub fn new(quadratic: &Quadratic, halt: &dyn Fn() -> bool) -> Option<Self> {
        let (m, mut factor, mut inverse) = (quadratic.len(), Cholesky::default(), Padded::default());
        if !factor.factor(&quadratic.padded_gram(), &vec![0.0; m], halt) {
            return None;
        }
        factor.invert(&mut inverse);
        let variances: Vec<f64> = (0..m).map(|j| inverse.column(j)[j]).collect();
        let mut step = quadratic.gradient.as_slice().to_vec();
        factor.solve(&mut step);
        let floor = quadratic.objective - dot(&step, quadratic.gradient.as_slice());
        let centre = step.iter().zip(&quadratic.centre).map(|(step, centre)| centre + step).collect();
        variances.iter().all(|&variance| variance <= LARGEST_VARIANCE).then_some(Self {
            floor,
            centre,
            variances,
        })
    }

    /// The interval of each coefficient among the subsets whose objective is at most `limit`.
    pub fn intervals(&self, limit: f64) -> Vec<Interval> {
        let interval = |(centre, variance): (&f64, &f64)| {
            let radius = (SLACK * (limit - self.floor).max(0.0) * variance).sqrt();
            (centre - radius, centre + radius)
        };
        self.centre.iter().zip(&self.variances).map(interval).collect()
    }
}
