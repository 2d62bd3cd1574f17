//! What a maximum-likelihood fit says of the models that are one term away, without fitting them.
//!
//! A candidate's first Newton step `z`, taken to first order in the fitted probabilities, is a feasible point of
//! its dual problem, and so bounds its deviance from below for the price of one product with the design. With
//! `r` the reach of `z` and `c(r) = 1 + r/3 + 2r^2/3`, for `r <= 1`:
//!
//! - adding a term lowers the deviance by at most `c(r)` times its score statistic;
//! - dropping one raises it by at least `2t - t^2 c(tr)` times its Wald statistic, for any `t <= 1/r`.
//!
//! The bounds hold under separation too. The fit is then the finite maximum of the likelihood without the rows that
//! it predicts perfectly, and leaving rows out can only lower a candidate's deviance.

use std::borrow::Cow;
use std::ops::Range;

use bestsub_solver::algebra::{Cholesky, add_combination, add_scaled, combine, dot, products};
use rayon::prelude::*;

use super::Step;
use super::aliases::whitened_loss;
use crate::data::Dataset;
use crate::family::newton::{SLACK, curvature_factor};
use crate::family::{Derivatives, Likelihood, NewtonFit};

/// Multiply-adds in a task of bounding candidates.
const TASK_WORK: usize = 1 << 18;
/// From a separated model, a first step that reaches this far moves a diverging coefficient, and is no good start.
const DIVERGED_REACH: f64 = 10.0;
/// The Newton steps that a fit usually takes from its neighbour's coefficients.
const WARM_STEPS: f64 = 3.0;
/// With this many coefficients, forming the information costs more than the several chord steps that can replace it.
const LEAST_FOR_CHORDS: usize = 40;
/// After a chord step this short, the first Newton step finds the fit settled.
const LAST_CHORD_REACH: f64 = 5e-8;
/// What a bound gives up of the deviance, so that steps which tie are all fitted.
const ROUNDING: f64 = 1e-12;

/// A fitted model.
#[derive(Clone, Default)]
pub(super) struct State {
    pub columns: Vec<usize>,
    pub fit: NewtonFit,
    at: Derivatives,
}

/// A step whose objective is so far only a lower bound, and a start for its fit.
pub(super) struct Trial {
    pub step: Step,
    /// The objective that the score or Wald statistic predicts.
    pub estimate: f64,
    pub start: Option<Vec<f64>>,
}

impl State {
    pub fn new(likelihood: &Likelihood, columns: Vec<usize>, start: Option<&[f64]>, ceiling: f64) -> Self {
        let mut at = Derivatives::default();
        Self {
            fit: likelihood.fit_vectors(&likelihood.vectors(&columns), start, ceiling, &mut at),
            columns,
            at,
        }
    }

    /// The coefficients that a neighbour's fit starts from. Diverging ones are taken back by the steps that it will
    /// need, or they would drift further with each term until their information was lost in rounding.
    fn origin(&self) -> Cow<'_, [f64]> {
        let NewtonFit { coefficients, drift, degeneracy, .. } = &self.fit;
        if degeneracy.is_none() || drift.is_empty() {
            return coefficients.into();
        }
        coefficients.iter().zip(drift).map(|(coefficient, drift)| coefficient - WARM_STEPS * drift).collect()
    }

    pub fn rank(&self) -> usize {
        self.columns.len().saturating_sub(self.fit.aliased.len())
    }
}

fn reach(likelihood: &Likelihood, vectors: &[&[f64]], step: &[f64]) -> f64 {
    let mut change = vec![0.0; likelihood.design().n()];
    combine(vectors, step, &mut change);
    likelihood.family().reach(&change)
}

/// No step in the coefficients of these columns reaches further than its own length times this: the longest row, or
/// twice that for a likelihood that compares rows.
pub(super) fn longest_reach(likelihood: &Likelihood, columns: &[usize]) -> f64 {
    let mut squares = vec![0.0; likelihood.design().n()];
    for vector in likelihood.vectors(columns) {
        squares.iter_mut().zip(vector).for_each(|(sum, x)| *sum += x * x);
    }
    let longest = squares.into_iter().fold(0.0, f64::max).sqrt();
    likelihood.family().blocks().map_or(longest, |_| 2.0 * longest)
}

/// The trials of dropping terms from one model. A term is given by the positions of its coefficients, and by the
/// directions among them that aliases would bring back.
pub(super) struct Dropping<'a> {
    likelihood: &'a Likelihood,
    current: &'a State,
    vectors: Vec<&'a [f64]>,
    covariance: Vec<f64>,
    longest_reach: f64,
    /// Whether the rise in deviance is taken to be the Wald statistic.
    by_wald: bool,
}

impl<'a> Dropping<'a> {
    pub fn new(likelihood: &'a Likelihood, current: &'a State, longest_reach: f64, by_wald: bool) -> Self {
        let (vectors, covariance) = (likelihood.vectors(&current.columns), current.fit.covariance());
        Self { likelihood, current, vectors, covariance, longest_reach, by_wald }
    }

    /// A trial without a start, which costs no pass over the data.
    pub fn rough_trial(&self, term: usize, own: Range<usize>, stand_ins: Vec<Vec<f64>>) -> Trial {
        let width = own.len().saturating_sub(stand_ins.len());
        if width == 0 {
            return self.bounded((term, 0), 0.0, 0.0);
        }
        let (wald, step) = self.first_step(own, stand_ins);
        self.bounded((term, width), wald, self.longest_reach * dot(&step, &step).sqrt())
    }

    /// The same with the true reach and a start, improved for as long as the step is not beaten.
    pub fn trial(
        &self,
        term: usize,
        own: Range<usize>,
        stand_ins: Vec<Vec<f64>>,
        is_beaten: impl Fn(&Step) -> bool,
    ) -> Trial {
        let (fit, width, keeps_columns) =
            (&self.current.fit, own.len() - stand_ins.len(), stand_ins.is_empty());
        let (wald, step) = self.first_step(own.clone(), stand_ins);
        let reach = reach(self.likelihood, &self.vectors, &step);
        let mut trial = self.bounded((term, width), wald, reach);
        let is_near = fit.degeneracy.is_none() || (fit.is_stationary() && reach < DIVERGED_REACH);
        if is_near && keeps_columns && !is_beaten(&trial.step) {
            let mut start = Vec::from_iter(self.current.origin().iter().zip(&step).map(|(b, step)| b - step));
            if fit.degeneracy.is_none() && start.len() >= LEAST_FOR_CHORDS {
                self.follow_chords(own.clone(), (&mut start, reach), |bound| {
                    if !self.by_wald {
                        trial.step.objective = trial.step.objective.max(bound);
                    }
                    is_beaten(&trial.step)
                });
            }
            start.drain(own);
            trial.start = Some(start);
        }
        trial
    }

    fn bounded(&self, (term, width): (usize, usize), wald: f64, reach: f64) -> Trial {
        let fit = &self.current.fit;
        let rise = if self.by_wald || width == 0 {
            wald
        } else if fit.is_stationary() {
            let length = 1.0 / reach.max(curvature_factor(reach.min(1.0)));
            wald * (2.0 * length - length * length * curvature_factor(length * reach) - SLACK)
        } else {
            f64::NEG_INFINITY
        };
        let step = Step { term, width, objective: 2.0 * fit.loss + rise };
        Trial { step, estimate: 2.0 * fit.loss + wald, start: None }
    }

    fn covariances(&self, position: usize) -> &[f64] {
        &self.covariance[position * self.vectors.len()..][..self.vectors.len()]
    }

    fn own_factor(&self, own: Range<usize>) -> Cholesky {
        let block = Vec::from_iter(own.clone().flat_map(|i| &self.covariances(i)[own.clone()]).copied());
        Cholesky::new(&block, own.len(), |_| 0.0)
    }

    /// The Wald statistic, and what the quadratic model takes from the coefficients.
    fn first_step(&self, own: Range<usize>, stand_ins: Vec<Vec<f64>>) -> (f64, Vec<f64>) {
        let coefficients = &self.current.fit.coefficients[own.clone()];
        let (wald, multipliers) = match (coefficients, &stand_ins[..]) {
            (&[coefficient], []) if self.covariances(own.start)[own.start] > 0.0 => {
                let multiplier = coefficient / self.covariances(own.start)[own.start];
                (coefficient * multiplier, vec![multiplier])
            }
            _ => {
                let factor = self.own_factor(own.clone());
                let mut multipliers = whitened_loss(&factor, coefficients.to_vec(), stand_ins);
                let wald = dot(&multipliers, &multipliers);
                factor.backward(&mut multipliers);
                (wald, multipliers)
            }
        };
        let mut step = vec![0.0; self.vectors.len()];
        add_combination(|i| self.covariances(own.start + i), &multipliers, 1.0, &mut step);
        (wald, step)
    }

    /// Newton's method with the current model's information throughout, and the term's coefficients held at 0, for as
    /// long as it converges quickly. The point has `travelled` so far from that model's, and curvatures have changed by at
    /// most `s = exp(travelled)`. So a step of reach r leaves at most `s c(s r)` times its own promise to gain.
    /// `is_enough` is told each such bound on the deviance.
    fn follow_chords(
        &self,
        own: Range<usize>,
        (point, mut travelled): (&mut [f64], f64),
        mut is_enough: impl FnMut(f64) -> bool,
    ) {
        let (family, factor, n) =
            (self.likelihood.family(), self.own_factor(own.clone()), self.vectors[0].len());
        let (mut predictor, mut change, mut at) = (vec![0.0; n], vec![0.0; n], Derivatives::default());
        point[own.clone()].fill(0.0);
        combine(&self.vectors, point, &mut predictor);
        let mut last_reach = travelled.min(1.0);
        while last_reach > LAST_CHORD_REACH {
            let deviance = 2.0 * family.evaluate(&predictor, &mut at);
            let (score, mut step) = (products(&self.vectors, &at.residuals), vec![0.0; point.len()]);
            add_combination(|j| self.covariances(j), &score, 1.0, &mut step);
            let mut multipliers = step[own.clone()].to_vec();
            factor.solve(&mut multipliers);
            add_combination(|i| self.covariances(own.start + i), &multipliers, -1.0, &mut step);
            step[own.clone()].fill(0.0);
            combine(&self.vectors, &step, &mut change);
            let (reach, stretch) = (family.reach(&change), travelled.exp());
            let gain = stretch * (curvature_factor(stretch * reach) + SLACK) * dot(&step, &score);
            let is_bounded = stretch * reach <= 1.0 && gain >= 0.0;
            let is_converging = reach <= 0.5 * last_reach;
            if !is_converging || (is_bounded && is_enough(deviance - ROUNDING * deviance.abs() - gain)) {
                return;
            }
            add_scaled(point, 1.0, &step);
            add_scaled(&mut predictor, 1.0, &change);
            (travelled, last_reach) = (travelled + reach, reach);
        }
    }
}

/// The trials of adding each of these terms.
pub(super) fn trials_of_adding(
    likelihood: &Likelihood,
    current: &State,
    data: &Dataset,
    terms: Vec<usize>,
) -> Vec<Trial> {
    let (State { columns, fit, at }, n) = (current, likelihood.design().n());
    let vectors = likelihood.vectors(columns);
    let (mut curved, mut whitened) = (vec![0.0; n * vectors.len()], vec![0.0; n]);
    for (j, curved) in curved.chunks_mut(n).enumerate() {
        let mut coefficients = vec![0.0; j + 1];
        coefficients[j] = 1.0;
        fit.information.backward(&mut coefficients);
        combine(&vectors, &coefficients, &mut whitened);
        likelihood.family().curvature_times(at, &whitened, curved);
    }
    let curved: Vec<&[f64]> = curved.chunks(n).collect();
    let trial = |term: usize| {
        trial_of_adding(likelihood, current, (term, data.terms()[term].columns.clone()), &vectors, &curved)
    };
    terms.into_par_iter().with_min_len(TASK_WORK.div_ceil(n * (vectors.len() + 4))).map(trial).collect()
}

/// `curved` is `H X L'^-1` for the model's columns, where `X'HX = L L'`.
fn trial_of_adding(
    likelihood: &Likelihood,
    current: &State,
    (term, columns): (usize, Range<usize>),
    vectors: &[&[f64]],
    curved: &[&[f64]],
) -> Trial {
    let State { fit, at, .. } = current;
    let own: Vec<&[f64]> = columns.map(|j| likelihood.design().column(j)).collect();
    let width = own.len();
    let unbounded = Trial {
        step: Step { term, width, objective: f64::NEG_INFINITY },
        estimate: f64::INFINITY,
        start: None,
    };
    if !fit.is_stationary() {
        return unbounded;
    }
    let mut block = vec![0.0; width * width];
    likelihood.family().information(at, &own, &mut block);
    let least: Vec<f64> =
        block.iter().step_by(width + 1).map(|&own| likelihood.least_information(own)).collect();
    let shared: Vec<Vec<f64>> = own.iter().map(|column| products(curved, column)).collect();
    for (index, entry) in block.iter_mut().enumerate() {
        *entry -= dot(&shared[index / width], &shared[index % width]);
    }
    let factor = Cholesky::new(&block, width, |j| least[j]);
    if factor.dependent().next().is_some() {
        return unbounded;
    }
    let score = products(&own, &at.residuals);
    let mut own_step = score.clone();
    factor.solve(&mut own_step);
    let mut step = vec![0.0; vectors.len()];
    combine(&shared.iter().map(Vec::as_slice).collect::<Vec<_>>(), &own_step, &mut step);
    fit.information.backward(&mut step);
    step.iter_mut().for_each(|value| *value = -*value);
    step.extend(&own_step);
    let reach = reach(likelihood, &[vectors, &own].concat(), &step);
    let statistic = dot(&score, &own_step);
    let fall = if reach <= 1.0 { statistic * (curvature_factor(reach) + SLACK) } else { f64::INFINITY };
    step.iter_mut().zip(&*current.origin()).for_each(|(step, coefficient)| *step += coefficient);
    let is_near = fit.degeneracy.is_none() || reach < DIVERGED_REACH;
    Trial {
        step: Step { term, width, objective: 2.0 * fit.loss - fall },
        estimate: 2.0 * fit.loss - statistic,
        start: is_near.then_some(step),
    }
}
