//! How HiGHS is asked, and which problems it takes.

use super::quadratic::Quadratic;
use crate::{Error, Problem, Scale, Standardised};

/// `optimal` promises that no subset has an objective below `1 - TOLERANCE` times the reported one.
pub(super) const TOLERANCE: f64 = 1e-6;
/// The models are dense, so their size grows with the square of this.
const MOST_COLUMNS: usize = 2048;

/// The mixed-integer back end. Without the feature `highs` it can export models but not solve them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Highs {
    /// A bound on the size of every coefficient, in the caller's units, to assume in place of proved bounds.
    pub big_m: Option<f64>,
    /// Whether the perspective bound may fix terms in or out before HiGHS starts.
    pub screening: bool,
}

impl Default for Highs {
    fn default() -> Self {
        Self { big_m: None, screening: true }
    }
}

impl Highs {
    pub(super) fn check(&self, problem: &Problem) -> Result<(), Error> {
        let p = problem.data.p();
        if p > MOST_COLUMNS {
            let message =
                format!("the mixed-integer model is dense and takes at most {MOST_COLUMNS} columns, not {p}");
            return Err(Error::invalid(message));
        }
        match self.big_m {
            Some(bound) if !(bound.is_finite() && bound > 0.0) => {
                Err(Error::invalid("big-M must be finite and positive"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_solvable(&self, problem: &Problem) -> Result<(), Error> {
        if cfg!(not(feature = "highs")) {
            return Err(Error::invalid(
                "this build has no HiGHS: build with the feature `highs`, which is a default",
            ));
        }
        self.check(problem)
    }

    /// The bound to assume on each column's coefficient, on the quadratic's scale: the caller's, or else twice
    /// the largest coefficient at the centre.
    pub(super) fn assumed_bounds(&self, data: &Standardised, quadratic: &Quadratic, scale: f64) -> Vec<f64> {
        let default = 2.0 * quadratic.centre.iter().fold(0.0, |most: f64, b| most.max(b.abs()));
        let bound = |own: &Scale| {
            self.big_m.map_or(default, |bound| bound * (own.length / data.y_scale().length) * scale)
        };
        data.scales().iter().map(bound).collect()
    }
}
