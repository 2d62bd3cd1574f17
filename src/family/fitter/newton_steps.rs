//! Adding and dropping terms in a model fitted by maximum likelihood, with few candidates ever fitted.
//!
//! The most promising candidates are fitted first, and no other whose bound from `trials` fails to beat the best fit.
//! A bound holds at every later Newton step too, so a loser's fit is left unfinished.

use std::ops::Range;
use std::rc::Rc;

use super::aliases::Aliases;
use super::trials::{Dropping, State, Trial, longest_reach, trials_of_adding};
use super::{BestSteps, Cost, Fitter, Open, Position, Step, positions_of, with_aliases};
use crate::data::Sample;
use crate::family::model::columns_of;
use crate::family::{Likelihood, Model, NewtonFit};
use crate::{Control, Degeneracy, Result};

/// A separated model whose loss is below this share of the null model's fits perfectly.
const PERFECT_FIT: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Add,
    Drop,
    DropByWald,
}

#[derive(Clone)]
pub(super) struct NewtonSteps<'a> {
    sample: &'a Sample<'a>,
    likelihood: Rc<Likelihood>,
    mode: Mode,
    terms: Vec<usize>,
    current: State,
    aliases: Aliases,
    first_loss: f64,
    longest_reach: f64,
    /// The fits of the last best steps, by term.
    fitted: Vec<(usize, State)>,
}

impl<'a> NewtonSteps<'a> {
    fn new(sample: &'a Sample, mode: Mode, terms: Vec<usize>) -> Result<Self> {
        let likelihood = Likelihood::on_rows(sample, sample.response().merged(sample.data().n()))?;
        let current = State::new(&likelihood, columns_of(sample.data(), &terms), None, f64::INFINITY);
        Ok(Self {
            sample,
            mode,
            terms,
            first_loss: current.fit.loss,
            longest_reach: longest_reach(&likelihood, &current.columns),
            current,
            likelihood: Rc::new(likelihood),
            aliases: Aliases::default(),
            fitted: Vec::new(),
        })
    }

    pub fn growing(sample: &'a Sample, terms: &[usize]) -> Result<Self> {
        Self::new(sample, Mode::Add, terms.to_vec())
    }

    /// The model of these terms, and the columns left out of it as aliased.
    pub fn shrinking(sample: &'a Sample, terms: &[usize], wald: bool) -> Result<(Self, Vec<usize>)> {
        let mode = if wald { Mode::DropByWald } else { Mode::Drop };
        let mut steps = Self::new(sample, mode, terms.to_vec())?;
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

    /// What the current model says of dropping each open term.
    fn trials_of_dropping(&self, is_open: Open, dropping: &Dropping) -> Vec<Trial> {
        let free =
            self.terms.iter().filter(|&&term| !self.sample.data().terms()[term].forced && is_open(term));
        free.map(|&term| dropping.rough_trial(term, self.positions(term), self.stand_ins(term))).collect()
    }

    /// Where a term's coefficients stand in the current fit.
    fn positions(&self, term: usize) -> Range<usize> {
        let Range { start, end } = positions_of(self.sample.data(), term, &self.current.columns);
        start + self.likelihood.leading()..end + self.likelihood.leading()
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
        let (mut best, mut fitted, data) = (BestSteps::default(), Vec::new(), self.sample.data());
        let dropping = (self.mode != Mode::Add).then(|| {
            Dropping::new(&self.likelihood, &self.current, self.longest_reach, self.mode == Mode::DropByWald)
        });
        let mut trials = match &dropping {
            Some(dropping) => self.trials_of_dropping(is_open, dropping),
            None if self.is_perfect(&self.current.fit) => Vec::new(),
            None => {
                let outside =
                    (0..data.terms().len()).filter(|term| !self.terms.contains(term) && is_open(*term));
                trials_of_adding(&self.likelihood, &self.current, data, outside.collect())
            }
        };
        trials.sort_by(|a, b| a.estimate.total_cmp(&b.estimate).then_with(|| a.step.compare(&b.step, data)));
        let (mut least_cost, mut perfect_width) = (f64::INFINITY, usize::MAX);
        if let Some(redundant) = trials.iter().find(|trial| trial.step.width == 0) {
            self.fitted.clear();
            return BestSteps(vec![redundant.step]);
        }
        for mut trial in trials.into_iter().take_while(|_| !control.is_interrupted()) {
            let (term, to_beat) = (trial.step.term, best.objective_of(trial.step.width));
            let is_beaten = |step: &Step| {
                let is_too_costly =
                    || step.objective.is_finite() && cost(step).is_none_or(|cost| cost > least_cost);
                step.objective > to_beat || step.width >= perfect_width || is_too_costly()
            };
            if let Some(dropping) = dropping.as_ref().filter(|_| !is_beaten(&trial.step)) {
                trial = dropping.trial(term, self.positions(term), self.stand_ins(term), is_beaten);
            }
            if is_beaten(&trial.step) {
                continue;
            }
            let Trial { mut step, start, .. } = trial;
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
                fitted.retain(|(term, _): &(usize, State)| {
                    best.0.iter().any(|incumbent| incumbent.term == *term)
                });
                fitted.push((step.term, state));
            }
        }
        self.fitted = fitted;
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
