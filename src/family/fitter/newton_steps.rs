//! Adding and dropping terms in a model fitted by maximum likelihood, with few candidates ever fitted.
//!
//! A candidate's first Newton step `z`, taken to first order in the fitted probabilities, is a feasible point of
//! its dual problem, and so bounds its deviance from below for the price of one product with the design. With
//! `r` the reach of `z` and `c(r) = 1 + r/3 + 2r^2/3`, for `r <= 1`:
//!
//! - adding a term lowers the deviance by at most `c(r)` times its score statistic;
//! - dropping one raises it by at least `2t - t^2 c(tr)` times its Wald statistic, for any `t <= 1/r`.
//!
//! The most promising candidates are fitted first, and no other whose bound fails to beat the best fit. The first
//! bound holds at every later Newton step too, so a loser's fit is left unfinished.
//!
//! The bounds hold under separation too. The fit is then the finite maximum of the likelihood without the rows that
//! it predicts perfectly, and leaving rows out can only lower a candidate's deviance.

use std::borrow::Cow;
use std::ops::Range;

use bestsub_solver::algebra::{combine, dot, products};
use rayon::prelude::*;

use super::aliases::{Aliases, whitened_loss};
use super::{BestSteps, Cost, Fitter, Open, Position, Step, positions_of, with_aliases};
use crate::data::Sample;
use crate::family::Model;
use crate::family::estimate::columns_of;
use crate::family::newton::{SLACK, curvature_factor};
use crate::family::{Derivatives, Likelihood, NewtonFit};
use crate::{Control, Degeneracy, Result};
use bestsub_solver::algebra::Cholesky;

/// Multiply-adds in a task of bounding candidates.
const TASK_WORK: usize = 1 << 18;
/// A separated model whose loss is below this share of the null model's fits perfectly.
const PERFECT_FIT: f64 = 1e-9;
/// From a separated model, a first step that reaches this far moves a diverging coefficient, and is no good start.
const DIVERGED_REACH: f64 = 10.0;
/// The Newton steps that a fit usually takes from its neighbour's coefficients.
const WARM_STEPS: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Add,
    Drop,
    DropByWald,
}

/// A fitted model.
#[derive(Default)]
struct State {
    columns: Vec<usize>,
    fit: NewtonFit,
    at: Derivatives,
}

/// A step whose objective is so far only a lower bound, and a start for its fit.
struct Trial {
    step: Step,
    /// The objective that the score or Wald statistic predicts.
    estimate: f64,
    start: Option<Vec<f64>>,
}

pub(super) struct NewtonSteps<'a> {
    sample: &'a Sample<'a>,
    likelihood: Likelihood,
    mode: Mode,
    terms: Vec<usize>,
    /// The terms that may not leave.
    held: Vec<usize>,
    current: State,
    aliases: Aliases,
    first_loss: f64,
    /// The fits of the last best steps, by term.
    fitted: Vec<(usize, State)>,
}

impl<'a> NewtonSteps<'a> {
    fn new(sample: &'a Sample, mode: Mode, terms: Vec<usize>) -> Result<Self> {
        let likelihood = Likelihood::unpenalised(sample)?;
        let current = State::new(&likelihood, columns_of(sample.data(), &terms), None, f64::INFINITY);
        Ok(Self {
            sample,
            likelihood,
            mode,
            terms,
            held: Vec::new(),
            first_loss: current.fit.loss,
            current,
            aliases: Aliases::default(),
            fitted: Vec::new(),
        })
    }

    pub fn growing(sample: &'a Sample, terms: &[usize]) -> Result<Self> {
        Self::new(sample, Mode::Add, terms.to_vec())
    }

    /// The model of these terms, and the columns left out of it as aliased.
    pub fn shrinking(
        sample: &'a Sample,
        terms: &[usize],
        held: Vec<usize>,
        wald: bool,
    ) -> Result<(Self, Vec<usize>)> {
        let mode = if wald { Mode::DropByWald } else { Mode::Drop };
        let mut steps = Self { held, ..Self::new(sample, mode, terms.to_vec())? };
        let aliased = steps.set_aliases_aside();
        Ok((steps, aliased))
    }

    /// Fits the model again without the columns that its fit found aliased, and returns those.
    fn set_aliases_aside(&mut self) -> Vec<usize> {
        let aliased = self.current.fit.aliased_among(&self.current.columns);
        if !aliased.is_empty() {
            let State { mut columns, fit, .. } = std::mem::take(&mut self.current);
            columns.retain(|j| !aliased.contains(j));
            let mut start = fit.coefficients;
            fit.aliased.iter().rev().for_each(|&position| _ = start.remove(position));
            let start = fit.degeneracy.is_none().then_some(&start[..]);
            self.aliases = Aliases::new(self.likelihood.design(), &columns, &aliased);
            self.current = State::new(&self.likelihood, columns, start, f64::INFINITY);
        }
        aliased
    }

    fn stand_ins(&self, term: usize) -> Vec<Vec<f64>> {
        let (data, columns) = (self.sample.data(), &self.current.columns);
        self.aliases.stand_ins(&data.terms()[term].columns, &columns[positions_of(data, term, columns)])
    }

    fn fit_after(&self, term: usize, start: Option<&[f64]>, ceiling: f64) -> State {
        let (mut columns, own) = (self.current.columns.clone(), &self.sample.data().terms()[term].columns);
        if self.mode == Mode::Add {
            columns.extend(own.clone());
        } else {
            if !self.stand_ins(term).is_empty() {
                columns = columns_of(self.sample.data(), &self.terms);
            }
            columns.retain(|j| !own.contains(j));
        }
        State::new(&self.likelihood, columns, start, ceiling)
    }

    fn is_perfect(&self, fit: &NewtonFit) -> bool {
        fit.degeneracy == Some(Degeneracy::Separation) && fit.loss <= PERFECT_FIT * self.first_loss
    }

    fn reach(&self, vectors: &[&[f64]], step: &[f64]) -> f64 {
        let mut change = vec![0.0; self.sample.n()];
        combine(vectors, step, &mut change);
        self.likelihood.family().reach(&change)
    }

    fn trial_of_dropping(&self, term: usize, vectors: &[&[f64]], covariance: &[f64]) -> Trial {
        let State { columns, fit, .. } = &self.current;
        let (size, leading) = (vectors.len(), self.likelihood.leading());
        let Range { start, end } = positions_of(self.sample.data(), term, columns);
        let own = start + leading..end + leading;
        let stand_ins = self.stand_ins(term);
        let (width, keeps_columns) = (own.len().saturating_sub(stand_ins.len()), stand_ins.is_empty());
        if width == 0 {
            let step = Step { term, width, objective: 2.0 * fit.loss };
            return Trial { step, estimate: step.objective, start: None };
        }
        let rows: Vec<&[f64]> = own.clone().map(|i| &covariance[i * size..][..size]).collect();
        let block: Vec<f64> = rows.iter().flat_map(|row| &row[own.clone()]).copied().collect();
        let factor = Cholesky::new(&block, own.len(), |_| 0.0);
        let mut multipliers = whitened_loss(&factor, fit.coefficients[own.clone()].to_vec(), stand_ins);
        let wald = dot(&multipliers, &multipliers);
        factor.backward(&mut multipliers);
        let mut step = vec![0.0; size];
        combine(&rows, &multipliers, &mut step);
        let reach = self.reach(vectors, &step);
        let rise = match self.mode {
            Mode::DropByWald => wald,
            _ if !fit.is_stationary() => f64::NEG_INFINITY,
            _ => {
                let length = 1.0 / reach.max(curvature_factor(reach.min(1.0)));
                wald * (2.0 * length - length * length * curvature_factor(length * reach) - SLACK)
            }
        };
        let origin = self.current.origin();
        let start = (0..size).filter(|j| !own.contains(j)).map(|j| origin[j] - step[j]).collect();
        let step = Step { term, width, objective: 2.0 * fit.loss + rise };
        let is_near = fit.degeneracy.is_none() || (fit.is_stationary() && reach < DIVERGED_REACH);
        Trial { step, estimate: 2.0 * fit.loss + wald, start: (is_near && keeps_columns).then_some(start) }
    }

    /// `curved` is `H X L'^-1` for the model's columns, where `X'HX = L L'`.
    fn trial_of_adding(&self, term: usize, vectors: &[&[f64]], curved: &[&[f64]]) -> Trial {
        let State { fit, at, .. } = &self.current;
        let columns = self.sample.data().terms()[term].columns.clone();
        let own: Vec<&[f64]> = columns.map(|j| self.likelihood.design().column(j)).collect();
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
        self.likelihood.family().information(at, &own, &mut block);
        let least: Vec<f64> =
            block.iter().step_by(width + 1).map(|&own| self.likelihood.least_information(own)).collect();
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
        let reach = self.reach(&[vectors, &own].concat(), &step);
        let statistic = dot(&score, &own_step);
        let fall = if reach <= 1.0 { statistic * (curvature_factor(reach) + SLACK) } else { f64::INFINITY };
        step.iter_mut().zip(&*self.current.origin()).for_each(|(step, coefficient)| *step += coefficient);
        let is_near = fit.degeneracy.is_none() || reach < DIVERGED_REACH;
        Trial {
            step: Step { term, width, objective: 2.0 * fit.loss - fall },
            estimate: 2.0 * fit.loss - statistic,
            start: is_near.then_some(step),
        }
    }

    fn trials(&self, is_open: Open) -> Vec<Trial> {
        let (terms, State { columns, fit, at }) = (self.sample.data().terms(), &self.current);
        let vectors = self.likelihood.vectors(columns);
        if self.mode != Mode::Add {
            let covariance = fit.covariance();
            let free = self.terms.iter().filter(|term| !self.held.contains(term) && is_open(**term));
            return free.map(|&term| self.trial_of_dropping(term, &vectors, &covariance)).collect();
        }
        if self.is_perfect(fit) {
            return Vec::new();
        }
        let n = self.sample.n();
        let (mut curved, mut whitened) = (vec![0.0; n * vectors.len()], vec![0.0; n]);
        for (j, curved) in curved.chunks_mut(n).enumerate() {
            let mut coefficients = vec![0.0; j + 1];
            coefficients[j] = 1.0;
            fit.information.backward(&mut coefficients);
            combine(&vectors, &coefficients, &mut whitened);
            self.likelihood.family().curvature_times(at, &whitened, curved);
        }
        let curved: Vec<&[f64]> = curved.chunks(n).collect();
        let outside: Vec<usize> =
            (0..terms.len()).filter(|term| !self.terms.contains(term) && is_open(*term)).collect();
        let task = TASK_WORK.div_ceil(n * (vectors.len() + 4));
        outside
            .par_iter()
            .with_min_len(task)
            .map(|&term| self.trial_of_adding(term, &vectors, &curved))
            .collect()
    }
}

impl State {
    fn new(likelihood: &Likelihood, columns: Vec<usize>, start: Option<&[f64]>, ceiling: f64) -> Self {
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

    fn rank(&self) -> usize {
        self.columns.len().saturating_sub(self.fit.aliased.len())
    }
}

impl Fitter for NewtonSteps<'_> {
    fn position(&self) -> Position {
        Position {
            terms: self.terms.len(),
            rank: self.current.rank(),
            objective: 2.0 * self.current.fit.loss,
        }
    }

    fn model(&self) -> Model {
        let State { columns, fit, .. } = &self.current;
        with_aliases(self.sample, self.likelihood.model(self.sample, self.terms.clone(), columns, fit))
    }

    fn terms(&self) -> Vec<usize> {
        self.terms.clone()
    }

    fn best_steps(&mut self, is_open: Open, cost: Cost, control: &Control) -> BestSteps {
        let (mut trials, mut best, data) = (self.trials(is_open), BestSteps::default(), self.sample.data());
        trials.sort_by(|a, b| a.estimate.total_cmp(&b.estimate).then_with(|| a.step.compare(&b.step, data)));
        let (mut least_cost, mut perfect_width) = (f64::INFINITY, usize::MAX);
        self.fitted.clear();
        if let Some(redundant) = trials.iter().find(|trial| trial.step.width == 0) {
            return BestSteps(vec![redundant.step]);
        }
        for Trial { mut step, start, .. } in trials.into_iter().take_while(|_| !control.is_interrupted()) {
            let to_beat = best.objective_of(step.width);
            let is_too_costly =
                || step.objective.is_finite() && cost(&step).is_none_or(|cost| cost > least_cost);
            if step.objective > to_beat || step.width >= perfect_width || is_too_costly() {
                continue;
            }
            let ceiling = if self.mode == Mode::DropByWald { f64::INFINITY } else { 0.5 * to_beat };
            let state = self.fit_after(step.term, start.as_deref(), ceiling);
            if self.mode != Mode::DropByWald {
                step.objective = 2.0 * state.fit.loss;
            }
            if self.mode == Mode::Add {
                step.width = state.rank().saturating_sub(self.current.rank());
            }
            if step.width > 0 && best.offer(step, data) {
                least_cost = cost(&step).map_or(least_cost, |cost| cost.min(least_cost));
                if self.mode == Mode::Add && self.is_perfect(&state.fit) {
                    perfect_width = step.width;
                }
                self.fitted.retain(|(term, _)| best.0.iter().any(|incumbent| incumbent.term == *term));
                self.fitted.push((step.term, state));
            }
        }
        best
    }

    fn take(&mut self, term: usize) {
        let fitted = self.fitted.drain(..).find(|fitted| fitted.0 == term);
        let regroups = self.mode != Mode::Add && !self.stand_ins(term).is_empty();
        self.current = fitted.map_or_else(|| self.fit_after(term, None, f64::INFINITY), |fitted| fitted.1);
        if self.mode == Mode::Add {
            return self.terms.push(term);
        }
        self.terms.retain(|&other| other != term);
        self.aliases.forget(&self.sample.data().terms()[term].columns);
        if regroups {
            self.aliases = Aliases::default();
            self.set_aliases_aside();
        }
    }
}
