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
//! The Newton step makes the middle term vanish. Nothing here needs the iterations to have converged. A step with
//! R < 1 also proves that the minimum is finite, so under separation steps stay long while the gain vanishes.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::Expansion;
use crate::algebra::{Cholesky, add_scaled, combine, dot, products};
use crate::effort;

/// The largest R used: far enough from 1 that rounding cannot make a share negative.
pub(super) const LARGEST_SPREAD: f64 = 0.9;
/// A step that spreads less than this is sure to lower the objective, whatever rounding says.
const SAFE_SPREAD: f64 = 0.5;
/// A gradient this small beside the slopes is 0 for columns that differ from ours by rounding alone.
const STATIONARY: f64 = 1e-13;
/// Added to the Hessian's diagonal, relative to its trace, to outweigh its rounding errors: about 16 eps.
const DAMPING: f64 = 4e-15;
/// The spread of a first step, and then at most twice the last one's. A longer step may lower the objective and yet
/// overshoot a rare column's coefficient so far that its information vanishes.
const FIRST_REACH: f64 = 8.0;
/// A step that spreads this many times its reach is damped, and not just scaled down.
const OVERREACH: f64 = 4.0;
/// The share of the gain promised by the gradient that a step must deliver (Armijo's rule).
const SUFFICIENT_GAIN: f64 = 0.01;
/// Steps before giving up. A separated fit gains a factor of e with each, and needs about 40.
const MOST_STEPS: usize = 200;
/// Along a diverging direction the objective is `c e^-t`, so each step divides the decrement by e. Two decrements in
/// about that ratio, the last below a tenth of a row's weight, show that nothing else is left to converge.
const DIVERGING_RATIO: Range<f64> = 0.33..0.41;
const LEAPING_DECREMENT: f64 = 0.1;
/// The spread of a leap. It gains so little that an overshoot raises the objective, and is halved.
const LEAP_REACH: f64 = 24.0;
/// The decrement, in rows' weights, at which a fit that still takes long steps is known to be separated.
const VANISHED_DECREMENT: f64 = 2e-10;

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
pub(super) fn hidden_gain(residual: f64, point: &[f64]) -> f64 {
    2.0 * residual * dot(point, point).sqrt()
}

/// The sizes beside which a fit's quantities count as small.
#[derive(Clone, Copy, Debug)]
pub struct Magnitudes {
    /// The weight of a typical row.
    pub row_weight: f64,
    /// The length of the deviance's slopes by row at a poor fit, which sets the rounding errors in a gradient.
    pub slope_length: f64,
}

/// The predictor `offset + X b`, and the penalty `sum ridge_j b_j^2`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Regression<'a> {
    /// X, whose columns have about unit length.
    pub columns: &'a [&'a [f64]],
    /// One for each column, or none.
    pub ridge: &'a [f64],
    /// One for each row, or none.
    pub offset: &'a [f64],
}

/// The objective at a point, to second order.
#[derive(Debug)]
pub struct Iterate {
    /// The coefficients.
    pub point: DVector<f64>,
    /// The deviance plus any penalty.
    pub objective: f64,
    pub(super) gradient: DVector<f64>,
    /// The second derivatives of the objective.
    pub hessian: DMatrix<f64>,
    /// The factor is that of the Hessian with this added to its diagonal.
    pub(super) damping: f64,
    pub(super) factor: Cholesky,
    /// The Newton step `d`.
    pub step: DVector<f64>,
    /// `d'Hd`, twice the gain that the step promises.
    pub decrement: f64,
    /// R for the step.
    pub spread: f64,
    /// Whether the gradient is no more than rounding.
    pub is_stationary: bool,
    /// Whether the step is long, or some direction has lost its information.
    pub is_diverging: bool,
    /// Whether the minimum is not finite, and is all but reached.
    pub is_separated: bool,
    /// A lower bound on the minimum over these columns, rounding aside. Minus infinity where none is known.
    pub lower: f64,
}

impl Iterate {
    /// Whether the step is so long that the minimum may not be finite.
    pub fn is_long(&self) -> bool {
        self.spread >= SAFE_SPREAD
    }

    /// The inverse of the damped Hessian.
    pub(super) fn inverse(&self) -> DMatrix<f64> {
        DMatrix::from_vec(self.point.len(), self.point.len(), self.factor.inverse())
    }
}

/// Working memory for fits, and a count of their effort.
pub struct Newton<'a> {
    pub(super) expansion: Box<dyn Expansion + 'a>,
    magnitudes: Magnitudes,
    /// Whether to give up at once. An abandoned fit is poor, but its bound is valid.
    pub(super) halt: &'a (dyn Fn() -> bool + Sync),
    predictor: Vec<f64>,
    /// What the last iterate's step adds to the predictor.
    change: Vec<f64>,
    trial: Vec<f64>,
    pub(super) work: u64,
}

impl<'a> Newton<'a> {
    /// For a deviance of this many rows.
    pub fn new(
        expansion: Box<dyn Expansion + 'a>,
        rows: usize,
        magnitudes: Magnitudes,
        halt: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        let [predictor, change, trial] = std::array::from_fn(|_| vec![0.0; rows]);
        Self { expansion, magnitudes, halt, predictor, change, trial, work: 0 }
    }

    /// Iterates until `enough` holds or no progress is possible, and leaves the expansion at the last iterate. It
    /// starts from `start`, or from 0 if the objective there exceeds `ceiling`.
    ///
    /// `None` means that not even 0 has a finite expansion.
    pub fn minimise(
        &mut self,
        regression: Regression,
        (start, ceiling): (&[f64], f64),
        mut enough: impl FnMut(&Iterate) -> bool,
    ) -> Option<Iterate> {
        let mut begin = |point: DVector<f64>, ceiling: f64| {
            let objective = self.move_to(regression, point.as_slice());
            (objective <= ceiling).then(|| self.iterate_at(regression, point, objective))?
        };
        let mut current = begin(DVector::from_column_slice(start), ceiling)
            .or_else(|| begin(DVector::zeros(start.len()), f64::MAX))?;
        let (mut reach, mut last_decrement) = (FIRST_REACH, f64::INFINITY);
        for _ in 0..MOST_STEPS {
            if enough(&current) || current.is_stationary || (self.halt)() {
                break;
            }
            let leap = self.leap(last_decrement, &current);
            let shortened = (leap.is_none() && current.spread > OVERREACH * reach)
                .then(|| self.shortened_step(regression.columns, &current, reach));
            let (step, spread) = shortened.unwrap_or_else(|| (current.step.clone(), current.spread));
            let longest = leap.unwrap_or((reach / spread).min(1.0));
            let (length, point, objective) = self.line_search(regression, &current, (&step, spread), longest);
            let Some(next) = self.iterate_at(regression, point, objective) else {
                self.move_to(regression, current.point.as_slice());
                break;
            };
            (reach, last_decrement) = (FIRST_REACH.max(2.0 * length * spread), current.decrement);
            current = next;
        }
        Some(current)
    }

    /// Moves the expansion to these coefficients, and gives the objective.
    pub(super) fn move_to(&mut self, regression: Regression, point: &[f64]) -> f64 {
        let rows = self.predictor.len();
        self.work += effort::deviance(rows) + effort::data_pass(rows, point.len());
        combine(regression.columns, point, &mut self.predictor);
        if !regression.offset.is_empty() {
            add_scaled(&mut self.predictor, 1.0, regression.offset);
        }
        self.expansion.move_to(&self.predictor) + regression.penalty(point)
    }

    /// Minus half the gradient of the objective, at the coefficients that the expansion was last moved to.
    pub(super) fn score(&mut self, regression: Regression, point: &[f64]) -> Vec<f64> {
        self.work += effort::data_pass(self.predictor.len(), regression.columns.len());
        let mut score = products(regression.columns, self.expansion.residuals());
        score.iter_mut().zip(regression.ridge).zip(point).for_each(|((score, ridge), b)| *score -= ridge * b);
        score
    }

    /// R for a step in the coefficients of these columns.
    pub(super) fn spread(&mut self, columns: &[&[f64]], step: &[f64]) -> f64 {
        self.work += effort::data_pass(self.change.len(), columns.len());
        combine(columns, step, &mut self.change);
        self.expansion.spread(&self.change)
    }

    /// How many long steps to take at once: under separation, nearly all that the decrement needs to vanish. The last
    /// two are left to undo what the leap overshoots in the coefficients that converge.
    fn leap(&self, last_decrement: f64, iterate: &Iterate) -> Option<f64> {
        let decrement = iterate.decrement / self.magnitudes.row_weight;
        let only_diverges =
            decrement <= LEAPING_DECREMENT && DIVERGING_RATIO.contains(&(iterate.decrement / last_decrement));
        let length = ((decrement / VANISHED_DECREMENT).ln() - 2.0).min(LEAP_REACH / iterate.spread);
        (only_diverges && iterate.is_long() && length > 1.0).then_some(length)
    }

    /// A step damped so as to spread about `reach` (Levenberg and Marquardt), and its spread. Merely scaling the step
    /// down would let one direction that has lost its information bring all the others to a halt.
    fn shortened_step(&mut self, columns: &[&[f64]], from: &Iterate, reach: f64) -> (DVector<f64>, f64) {
        let damping = from.decrement / from.step.norm_squared() * from.spread / reach;
        let step = solved(&damped_factor(&from.hessian, damping).0, -&from.gradient);
        self.work += effort::newton_step(step.len());
        let spread = self.spread(columns, step.as_slice());
        (step, spread)
    }

    /// Moves along the step, halving `length` until it gains enough. Gives that length, the point and its objective.
    fn line_search(
        &mut self,
        regression: Regression,
        from: &Iterate,
        (step, spread): (&DVector<f64>, f64),
        mut length: f64,
    ) -> (f64, DVector<f64>, f64) {
        loop {
            self.work += effort::deviance(self.trial.len());
            self.trial.copy_from_slice(&self.predictor);
            add_scaled(&mut self.trial, length, &self.change);
            let point = &from.point + step * length;
            let objective = self.expansion.move_to(&self.trial) + regression.penalty(point.as_slice());
            // Near the minimum the objective moves by less than its rounding error.
            let gain = from.objective - objective + STATIONARY * from.objective.abs();
            if gain >= SUFFICIENT_GAIN * length.min(1.0) * -from.gradient.dot(step)
                || length * spread < SAFE_SPREAD
            {
                std::mem::swap(&mut self.predictor, &mut self.trial);
                return (length, point, objective);
            }
            length /= 2.0;
        }
    }

    /// The iterate at the point that the expansion was last moved to, if it is finite.
    fn iterate_at(&mut self, regression: Regression, point: DVector<f64>, objective: f64) -> Option<Iterate> {
        let mut hessian = DMatrix::zeros(point.len(), point.len());
        if !point.is_empty() {
            self.expansion.information(regression.columns, hessian.as_mut_slice());
        }
        regression.ridge.iter().enumerate().for_each(|(j, ridge)| hessian[(j, j)] += ridge);
        let (gradient, hessian) =
            (-2.0 * DVector::from_vec(self.score(regression, point.as_slice())), 2.0 * hessian);
        let Magnitudes { row_weight, slope_length } = self.magnitudes;
        self.work += effort::information(self.predictor.len(), point.len());
        if !(objective + gradient.sum() + hessian.sum()).is_finite() {
            return None;
        }
        let negligible = STATIONARY * slope_length;
        let (factor, damping) = damped_factor(&hessian, DAMPING * negligible);
        let step = solved(&factor, -&gradient);
        let (decrement, spread) = (-gradient.dot(&step), self.spread(regression.columns, step.as_slice()));
        if !(decrement + spread).is_finite() {
            return None;
        }
        // Damping leaves `g + H d = -damping d` of the middle term, and the step `d = 0` leaves `g`.
        let (is_stationary, residual) = (gradient.norm() <= negligible, damping * step.norm());
        let gain = if is_stationary {
            hidden_gain(gradient.norm(), point.as_slice())
        } else if spread <= LARGEST_SPREAD && residual <= 10.0 * negligible {
            psi(spread) * decrement + hidden_gain(residual, point.as_slice())
        } else {
            f64::INFINITY
        };
        // Once a direction has less information than the damping, its steps are short whatever the rows do.
        let has_lost_direction = factor.least_pivot() <= 3.0 * damping;
        let has_vanished = is_stationary || decrement <= VANISHED_DECREMENT * row_weight;
        let is_diverging = spread >= SAFE_SPREAD || has_lost_direction;
        Some(Iterate {
            is_diverging,
            is_separated: has_vanished && is_diverging,
            lower: objective - gain,
            point,
            objective,
            gradient,
            hessian,
            damping,
            factor,
            step,
            decrement,
            spread,
            is_stationary,
        })
    }
}

impl Regression<'_> {
    /// The penalty on these coefficients.
    pub fn penalty(&self, point: &[f64]) -> f64 {
        self.ridge.iter().zip(point).map(|(ridge, b)| ridge * b * b).sum()
    }
}

pub(super) fn solved(factor: &Cholesky, mut right: DVector<f64>) -> DVector<f64> {
    factor.solve(right.as_mut_slice());
    right
}

/// Adds to the diagonal as little as makes the matrix positive definite; gives the factor and the amount.
fn damped_factor(hessian: &DMatrix<f64>, least: f64) -> (Cholesky, f64) {
    let mut damping = (DAMPING * hessian.trace()).max(least).max(f64::MIN_POSITIVE);
    loop {
        if let Some(factor) = Cholesky::damped(hessian.as_slice(), hessian.nrows(), damping) {
            return (factor, damping);
        }
        damping *= 10.0;
    }
}
