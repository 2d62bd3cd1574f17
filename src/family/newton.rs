//! Maximum likelihood by Newton's method, with a verdict on whether the maximum is finite.
//!
//! A Newton step that reaches less than 1 (see [`Family::reach`]) gives fitted probabilities, all positive,
//! that satisfy the score equations, which proves that a finite maximum exists. Under separation, therefore,
//! steps stay long while the gain vanishes, and that is how it is recognised.

use std::ops::Range;

use bestsub_solver::algebra::{combine, products};
use bestsub_solver::{Observations, Scale, Standardised};

use super::degeneracy::{aliasing, check_response};
use super::{Derivatives, Family};
use crate::data::Sample;
use crate::family::Model;
use crate::{Degeneracy, Result};
use bestsub_solver::algebra::Cholesky;

const MOST_STEPS: usize = 200;
const MOST_HALVINGS: usize = 60;
/// A step that reaches less than this changes nothing that is reported, once it is taken.
const SETTLED_REACH: f64 = 1e-8;
/// A step that reaches less than this is sure to lower the loss, whatever rounding says.
const SAFE_REACH: f64 = 0.5;
/// The reach of a first step, and then at most twice the last one's. A longer step may lower the loss and yet
/// overshoot a rare column's coefficient so far that its information vanishes, which looks like separation.
const FIRST_REACH: f64 = 8.0;
/// Newton decrements, for unit weights, at which a short step has converged and a long one shows separation.
const SETTLED_DECREMENT: f64 = 1e-19;
const VANISHED_DECREMENT: f64 = 1e-10;
/// Along a diverging direction the loss is `c e^-t`, so each step divides the decrement by `e`. Two decrements in
/// about that ratio, the last of them small, show that nothing else is left to converge.
const DIVERGING_RATIO: Range<f64> = 0.33..0.41;
const LEAPING_DECREMENT: f64 = 0.05;
/// The reach of a leap. It gains so little that an overshoot raises the loss, and is halved.
const LEAP_REACH: f64 = 24.0;
/// The share of a column's information that must be its own: at the start, and once weights have spread.
const ALIASED_SHARE: f64 = 1e-12;
const LOST_SHARE: f64 = 1e-14;

/// Bounds are lowered by this share of their statistic, for rounding and for the gradient left at convergence.
pub(super) const SLACK: f64 = 1e-4;

/// The most by which the gain left can exceed its quadratic estimate, given a Newton step of this reach up to 1.
pub(super) fn curvature_factor(reach: f64) -> f64 {
    1.0 + reach / 3.0 + 2.0 * reach * reach / 3.0
}

/// A sample's likelihood as a function of the coefficients of its centred, unit-length columns.
///
/// Coefficient vectors start with the intercept where the model has one; its column has unit length too.
pub struct Likelihood {
    family: Box<dyn Family>,
    design: Standardised,
    /// The intercept's column; empty where there is none.
    constant: Vec<f64>,
    mean_weight: f64,
}

/// Where Newton's method ended.
#[derive(Clone, Debug, Default)]
pub struct NewtonFit {
    /// The coefficients on the unit scale, any intercept first.
    pub coefficients: Vec<f64>,
    /// Minus the log-likelihood. Under separation it is within about 1e-9 of its infimum.
    pub loss: f64,
    /// Separation or non-convergence.
    pub degeneracy: Option<Degeneracy>,
    /// Positions of the coefficients held at 0 because their columns depend on earlier ones.
    pub aliased: Vec<usize>,
    /// The last long step: under separation, the direction in which the coefficients diverge.
    pub(super) drift: Vec<f64>,
    pub(super) information: Cholesky,
}

impl NewtonFit {
    /// The inverse of the information matrix, 0 in aliased rows and columns.
    pub fn covariance(&self) -> Vec<f64> {
        self.information.inverse()
    }

    /// Whether the loss is at its infimum, and the information still has every column that is not aliased.
    pub(super) fn is_stationary(&self) -> bool {
        self.degeneracy != Some(Degeneracy::NotConverged) && !self.has_lost_columns()
    }

    fn has_lost_columns(&self) -> bool {
        self.information.dependent().count() > self.aliased.len()
    }

    /// Those of the fitted columns that are aliased.
    pub(super) fn aliased_among(&self, columns: &[usize]) -> Vec<usize> {
        let leading = self.coefficients.len() - columns.len();
        self.aliased.iter().filter_map(|position| Some(columns[position.checked_sub(leading)?])).collect()
    }

    /// The model of the fitted columns, but for its terms and coefficients.
    pub(super) fn summary(&self, sample: &Sample, columns: &[usize]) -> Model {
        let aliased = self.aliased_among(columns);
        Model {
            columns: columns.to_vec(),
            log_likelihood: -self.loss,
            degrees_of_freedom: (columns.len() - aliased.len()) as f64,
            degeneracy: self.degeneracy.or(aliased.first().map(|&column| aliasing(sample, column))),
            ..Model::default()
        }
    }
}

impl Likelihood {
    /// Sorts and standardises the sample, and refuses a degenerate response.
    pub fn new(sample: &Sample) -> Result<Self> {
        Self::on_columns(sample, sample.data().x().as_slice())
    }

    /// The same with other predictors, each as long as the data set.
    pub(super) fn on_columns(sample: &Sample, x: &[f64]) -> Result<Self> {
        check_response(sample)?;
        let (data, family, n) = (sample.data(), super::of(sample), sample.n());
        let intercept = data.absorbs_constants();
        let (y, rows) = (&vec![0.0; data.n()], Some(family.rows()));
        let design = Standardised::new(Observations { x, y, weights: None, rows, intercept })?;
        let constant = vec![1.0 / (n as f64).sqrt(); if data.has_intercept() { n } else { 0 }];
        Ok(Self { family, design, constant, mean_weight: sample.total_weight() / n as f64 })
    }

    /// The loss, in whose row order the columns are.
    pub fn family(&self) -> &dyn Family {
        &*self.family
    }

    /// The unit columns.
    pub fn design(&self) -> &Standardised {
        &self.design
    }

    /// How many coefficients come before those of the columns: 1 with an intercept, else 0.
    pub fn leading(&self) -> usize {
        usize::from(!self.constant.is_empty())
    }

    /// The vectors that a model of these columns has coefficients for.
    pub fn vectors(&self, columns: &[usize]) -> Vec<&[f64]> {
        self.with_intercept(columns.iter().map(|&j| self.design.column(j)))
    }

    pub(super) fn with_intercept<'a>(&'a self, vectors: impl Iterator<Item = &'a [f64]>) -> Vec<&'a [f64]> {
        std::iter::repeat_n(&self.constant[..], self.leading()).chain(vectors).collect()
    }

    /// Maximises the likelihood over these columns, from `start` if that helps. The derivatives at the end are
    /// left in `at`.
    pub fn fit(&self, columns: &[usize], start: Option<&[f64]>, at: &mut Derivatives) -> NewtonFit {
        self.fit_vectors(&self.vectors(columns), start, f64::INFINITY, at)
    }

    /// The same for any vectors. The fit is left unfinished once its loss is proved to stay above `ceiling`.
    pub(super) fn fit_vectors(
        &self,
        vectors: &[&[f64]],
        start: Option<&[f64]>,
        ceiling: f64,
        at: &mut Derivatives,
    ) -> NewtonFit {
        // Only at the null model are the weights even enough to tell aliasing from separation.
        if let Some(start) = start {
            let fit = self.iterate(vectors, start.to_vec(), ceiling, at);
            if fit.aliased.is_empty() && fit.is_stationary() {
                return fit;
            }
        }
        let mut null = vec![0.0; vectors.len()];
        if let Some(constant) = self.constant.first() {
            null[0] = self.family.null_intercept() / constant;
        }
        self.iterate(vectors, null, ceiling, at)
    }

    fn iterate(
        &self,
        vectors: &[&[f64]],
        coefficients: Vec<f64>,
        ceiling: f64,
        at: &mut Derivatives,
    ) -> NewtonFit {
        let (n, size) = (self.design.n(), vectors.len());
        let (mut eta, mut change) = (vec![0.0; n], vec![0.0; n]);
        let mut information = vec![0.0; size * size];
        combine(vectors, &coefficients, &mut eta);
        let loss = self.family.evaluate(&eta, at);
        let mut fit = NewtonFit { coefficients, loss, ..NewtonFit::default() };
        let mut allowed = FIRST_REACH;
        let mut last_decrement = f64::INFINITY;
        for iteration in 0..MOST_STEPS {
            self.family.information(at, vectors, &mut information);
            self.factor(&information, iteration == 0, &mut fit);
            let score = products(vectors, &at.residuals);
            let mut step = score.clone();
            fit.information.solve(&mut step);
            let decrement = score.iter().zip(&step).map(|(a, b)| a * b).sum::<f64>() / self.mean_weight;
            combine(vectors, &step, &mut change);
            let reach = self.family.reach(&change);
            if reach >= SAFE_REACH {
                fit.drift.clone_from(&step);
            }
            let diverging = reach >= SAFE_REACH || fit.has_lost_columns();
            if diverging && decrement <= VANISHED_DECREMENT {
                return NewtonFit { degeneracy: Some(Degeneracy::Separation), ..fit };
            }
            if !diverging && (reach <= SETTLED_REACH || decrement <= SETTLED_DECREMENT) {
                fit.coefficients.iter_mut().zip(&step).for_each(|(b, step)| *b += step);
                fit.loss -= 0.5 * decrement * self.mean_weight;
                return fit;
            }
            let most_gain = 0.5 * decrement * self.mean_weight * (curvature_factor(reach) + SLACK);
            if reach <= 1.0 && fit.information.dependent().next().is_none() && fit.loss - most_gain > ceiling
            {
                return fit;
            }
            let longest = leap(last_decrement, decrement, reach).unwrap_or((allowed / reach).min(1.0));
            last_decrement = decrement;
            let Some(length) = self.descend(&mut eta, &change, (reach, longest), &mut fit.loss, at) else {
                break;
            };
            allowed = FIRST_REACH.max(2.0 * length * reach);
            fit.coefficients.iter_mut().zip(&step).for_each(|(b, step)| *b += length * step);
        }
        NewtonFit { degeneracy: Some(Degeneracy::NotConverged), ..fit }
    }

    fn factor(&self, information: &[f64], first: bool, fit: &mut NewtonFit) {
        let size = fit.coefficients.len();
        let least = |j: usize| match (first, information[j * size + j]) {
            (true, own) => self.least_information(own),
            _ if fit.aliased.contains(&j) => f64::INFINITY,
            (false, own) => LOST_SHARE * own,
        };
        fit.information = Cholesky::new(information, size, least);
        if first {
            fit.aliased = fit.information.dependent().collect();
        }
    }

    /// What a unit column must keep of its information, given the other columns, not to count as aliased.
    /// The second part is for a column that varies in no risk set, and so has only rounding to begin with.
    pub(super) fn least_information(&self, own: f64) -> f64 {
        ALIASED_SHARE * own + LOST_SHARE * self.mean_weight
    }

    /// Moves `eta` along `change`, halving `length` until the loss falls, and returns the length taken.
    fn descend(
        &self,
        eta: &mut Vec<f64>,
        change: &[f64],
        (reach, mut length): (f64, f64),
        loss: &mut f64,
        at: &mut Derivatives,
    ) -> Option<f64> {
        for _ in 0..MOST_HALVINGS {
            let trial: Vec<f64> = eta.iter().zip(change).map(|(eta, change)| eta + length * change).collect();
            let reached = self.family.evaluate(&trial, at);
            if reached <= *loss || length * reach < SAFE_REACH {
                (*eta, *loss) = (trial, reached);
                return Some(length);
            }
            length /= 2.0;
        }
        None
    }

    /// The intercept and the coefficients in the data's units.
    pub fn unscale(&self, columns: &[usize], unit: &[f64]) -> (Option<f64>, Vec<f64>) {
        let mut intercept = self.constant.first().map(|constant| constant * unit[0]);
        let unscale = |(&j, unit): (&usize, &f64)| {
            let Scale { mean, length } = self.design.scales()[j];
            let coefficient = if length > 0.0 { unit / length } else { 0.0 };
            intercept = intercept.map(|intercept| intercept - coefficient * mean);
            coefficient
        };
        let coefficients = columns.iter().zip(&unit[self.leading()..]).map(unscale).collect();
        (intercept, coefficients)
    }

    /// A model's coefficients on the unit scale, any intercept first.
    pub(super) fn rescale(&self, model: &Model) -> Vec<f64> {
        let scaled = || model.columns.iter().map(|&j| self.design.scales()[j]).zip(&model.coefficients);
        let at_means =
            model.intercept.unwrap_or(0.0) + scaled().map(|(scale, b)| b * scale.mean).sum::<f64>();
        let intercept = self.constant.first().map(|constant| at_means / constant);
        intercept.into_iter().chain(scaled().map(|(scale, b)| b * scale.length)).collect()
    }

    /// The model of a fit on these columns of the sample, in whatever order they were fitted.
    pub fn model(&self, sample: &Sample, terms: Vec<usize>, columns: &[usize], fit: &NewtonFit) -> Model {
        let (intercept, coefficients) = self.unscale(columns, &fit.coefficients);
        Model { terms, coefficients, intercept, ..fit.summary(sample, columns) }.sorted()
    }
}

/// How many long steps to take at once: under separation, nearly all that the decrement needs to vanish. The last
/// two are left to undo what the leap overshoots in the coefficients that converge.
fn leap(last_decrement: f64, decrement: f64, reach: f64) -> Option<f64> {
    let only_diverging =
        decrement <= LEAPING_DECREMENT && DIVERGING_RATIO.contains(&(decrement / last_decrement));
    let length = ((decrement / VANISHED_DECREMENT).ln() - 2.0).min(LEAP_REACH / reach);
    (only_diverging && reach >= SAFE_REACH && length > 1.0).then_some(length)
}
