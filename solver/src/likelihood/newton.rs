//! Newton's method, with a lower bound on the minimum at every iterate.
//!
//! The objective f is a sum of terms `log sum_i exp(.)`, linear in the coefficients inside. Such a term lies
//! above its tangent for any shares `s'` in place of its own shares `s`, less the divergence `KL(s' | s)`.
//! For a step `d`, take `s'_i = s_i (1 + x_i)`, with `x` the centred change that `d` makes to the exponents.
//! If no `x_i` is below `-R > -1`, the divergence is at most `psi(R) sum s_i x_i^2`, and so for every b':
//!
//! ```text
//! f(b') >= f(b) + (g + H d)'(b' - b) - psi(R) d'Hd,      psi(R) = ((1 - R) ln(1 - R) + R) / R^2
//! ```
//!
//! The Newton step makes the middle term vanish. Nothing here needs the iterations to have converged.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::design::Design;
use crate::algebra::{dot, lanes};
use crate::vectorised;

/// The largest R used: far enough from 1 that rounding cannot make a share negative.
pub(super) const LARGEST_SPREAD: f64 = 0.9;
/// A gradient this small beside the slopes is 0 for columns that differ from ours by rounding alone.
const STATIONARY: f64 = 1e-13;
/// Added to the Hessian's diagonal, relative to its trace, to outweigh its rounding errors.
const DAMPING: f64 = 4e-15;
/// The largest change in the linear predictor that the first step may make. Each success doubles it.
const FIRST_REACH: f64 = 8.0;
/// Evaluations before giving up. A separated fit gains a factor of e with each, and needs about 40.
const MOST_EVALUATIONS: usize = 200;

/// The multiply-adds in a nanosecond.
const SPEED: f64 = 30.0;

/// The factor in the bound on the divergence: 1/2 at 0, rising to 1 at 1.
pub(super) fn psi(spread: f64) -> f64 {
    // The formula cancels near 0, where this line lies above it.
    if spread < 0.01 {
        0.5 + spread / 5.0
    } else {
        ((1.0 - spread) * (-spread).ln_1p() + spread) / (spread * spread)
    }
}

/// What a gradient at the level of rounding can still hide. Rows that are separated by a narrow margin leave a
/// gain that falls as `exp(-margin t)` along some direction, and so is the gradient over the margin. Once that
/// fall has begun, one over the margin is less than the distance already travelled.
pub(super) fn hidden_gain(residual: f64, point: &DVector<f64>) -> f64 {
    2.0 * residual * point.norm()
}

/// The objective at a point, to second order.
pub(super) struct Iterate {
    pub point: DVector<f64>,
    pub objective: f64,
    pub gradient: DVector<f64>,
    /// The Hessian, damped.
    pub hessian: DMatrix<f64>,
    pub damping: f64,
    pub factor: Cholesky<f64, Dyn>,
    /// The Newton step `d`.
    pub step: DVector<f64>,
    /// `d'Hd`, twice the gain that the step promises.
    pub decrement: f64,
    /// R for the step.
    pub spread: f64,
    /// The length of `g + H d`, which would be 0 without damping and rounding.
    pub residual: f64,
    /// A lower bound on the minimum over these columns, rounding aside: 0 where none is known.
    pub lower: f64,
}

/// Scratch space for fits, and a count of their effort.
pub(super) struct Newton<'a> {
    pub design: &'a Design<'a>,
    /// Whether to give up at once. An abandoned fit is poor, but its bound is valid.
    expired: &'a (dyn Fn() -> bool + Sync),
    predictor: Vec<f64>,
    slopes: Vec<f64>,
    /// Multiply-adds so far.
    pub work: f64,
}

impl<'a> Newton<'a> {
    pub fn new(design: &'a Design, expired: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { design, expired, predictor: Vec::new(), slopes: Vec::new(), work: 0.0 }
    }

    /// The effort so far, in the rough nanoseconds that limits count.
    pub fn nanoseconds(&self) -> u64 {
        (self.work / SPEED) as u64
    }

    pub fn has_expired(&self) -> bool {
        (self.expired)()
    }

    /// Iterates from `start` until `enough` holds or no progress is possible.
    ///
    /// `None` means that not even the origin has a finite expansion.
    pub fn minimise(
        &mut self,
        columns: &[&[f64]],
        start: DVector<f64>,
        enough: impl Fn(&Iterate) -> bool,
    ) -> Option<Iterate> {
        let warm = self.iterate_at(columns, start, self.design.origin);
        let mut current =
            warm.or_else(|| self.iterate_at(columns, DVector::zeros(columns.len()), f64::MAX))?;
        let mut reach = FIRST_REACH;
        for _ in 0..MOST_EVALUATIONS {
            if enough(&current) || current.spread == 0.0 || reach < 1e-9 || self.has_expired() {
                break;
            }
            let length = current.spread.min(reach);
            let point = &current.point + &current.step * (length / current.spread);
            // Near the minimum the objective moves by less than its rounding error.
            match self.iterate_at(columns, point, current.objective * (1.0 + 1e-13)) {
                Some(next) => (current, reach) = (next, reach.max(2.0 * length)),
                None => reach = length / 4.0,
            }
        }
        Some(current)
    }

    /// R for a step in the coefficients of these columns.
    pub fn spread(&mut self, columns: &[&[f64]], step: &[f64]) -> f64 {
        self.work += 4.0 * (self.design.data.n() * columns.len()) as f64;
        self.design.deviance.spread(self.combine(columns, step))
    }

    /// The largest sum of squares, in any row, of the changes that these steps make. Each row of `steps` is one.
    pub fn largest_leverage(&mut self, columns: &[&[f64]], steps: &DMatrix<f64>) -> f64 {
        self.work += 2.0 * (self.design.data.n() * steps.len()) as f64;
        let mut leverages = vec![0.0; self.design.data.n()];
        for step in steps.transpose().column_iter() {
            let changes = self.combine(columns, step.as_slice());
            leverages.iter_mut().zip(changes).for_each(|(leverage, change)| *leverage += change * change);
        }
        leverages.into_iter().fold(0.0, f64::max)
    }

    /// The linear predictor of these coefficients.
    pub fn combine(&mut self, columns: &[&[f64]], coefficients: &[f64]) -> &[f64] {
        self.predictor.clear();
        self.predictor.resize(self.design.data.n(), 0.0);
        self.slopes.resize(self.design.data.n(), 0.0);
        let ((fours, rest), (weights, last)) = (columns.as_chunks::<4>(), coefficients.as_chunks::<4>());
        let predictor = &mut self.predictor[..];
        vectorised!(|simd| {
            // Four columns to a pass, since storing the predictor is what takes the time.
            for ([a, b, c, d], weights) in fours.iter().zip(weights) {
                for ((((sum, a), b), c), d) in predictor.iter_mut().zip(*a).zip(*b).zip(*c).zip(*d) {
                    *sum += (weights[0] * a + weights[1] * b) + (weights[2] * c + weights[3] * d);
                }
            }
            rest.iter()
                .zip(last)
                .for_each(|(column, &weight)| lanes::add_scaled(simd, predictor, weight, column));
        });
        &self.predictor
    }

    /// The derivative of the objective by each row's linear predictor.
    pub fn slopes(&mut self, columns: &[&[f64]], coefficients: &[f64]) -> &[f64] {
        self.combine(columns, coefficients);
        self.design.deviance.expand(&self.predictor, &[], &mut self.slopes, &mut []);
        &self.slopes
    }

    /// The expansion at a point, if it is finite and its objective is at most `ceiling`.
    fn iterate_at(&mut self, columns: &[&[f64]], point: DVector<f64>, ceiling: f64) -> Option<Iterate> {
        let m = columns.len();
        self.work += self.design.iteration_cost(m);
        self.combine(columns, point.as_slice());
        let mut hessian = DMatrix::zeros(m, m);
        let objective =
            self.design.deviance.expand(&self.predictor, columns, &mut self.slopes, hessian.as_mut_slice());
        let gradient = DVector::from_iterator(m, columns.iter().map(|column| dot(column, &self.slopes)));
        if !(objective <= ceiling && (objective + gradient.sum() + hessian.sum()).is_finite()) {
            return None;
        }
        let negligible = STATIONARY * self.design.slope_length;
        let (factor, damping) = damped_factor(&mut hessian, DAMPING * negligible);
        let is_stationary = gradient.norm() <= negligible;
        let step = if is_stationary { DVector::zeros(m) } else { -factor.solve(&gradient) };
        let (decrement, spread) = (-gradient.dot(&step), self.spread(columns, step.as_slice()));
        // Damping leaves `g + H d = -damping d` of the middle term, and the step `d = 0` leaves `g`.
        let residual = if is_stationary { gradient.norm() } else { damping * step.norm() };
        let is_feasible = spread <= LARGEST_SPREAD && residual <= 10.0 * negligible;
        let gain = psi(spread) * decrement + hidden_gain(residual, &point);
        let lower = if is_feasible { (objective - gain).max(0.0) } else { 0.0 };
        Some(Iterate {
            point,
            objective,
            gradient,
            hessian,
            damping,
            factor,
            step,
            decrement,
            spread,
            residual,
            lower,
        })
    }
}

/// Adds to the diagonal as little as makes the matrix positive definite; gives the factor and the amount.
fn damped_factor(hessian: &mut DMatrix<f64>, least: f64) -> (Cholesky<f64, Dyn>, f64) {
    let mut damping = 0.0;
    let mut addition = (DAMPING * hessian.trace()).max(least).max(f64::MIN_POSITIVE);
    loop {
        (0..hessian.nrows()).for_each(|j| hessian[(j, j)] += addition);
        damping += addition;
        if let Some(factor) = hessian.clone().cholesky() {
            return (factor, damping);
        }
        addition *= 10.0;
    }
}
