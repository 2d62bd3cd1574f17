//! The steps from one model to the next, and where they stop.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::data::Sample;
use crate::family::Model;
use crate::family::fitter::{self, Fitter, Open, Position, Step};
use crate::method::algorithm::Test;
use crate::method::criterion::{Criterion, before_separation};
use crate::method::selector::{Path, Selector};
use crate::options::keywords;
use crate::{Control, Degeneracy, Error, Result, family};

/// Whether terms enter or leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// From the forced terms upwards.
    Forward,
    /// From the full model downwards.
    Backward,
}

keywords! {
    /// The model that stepwise selection in both directions starts from.
    pub enum Origin {
        /// The forced terms alone
        Empty = "empty",
        /// All terms
        Full = "full",
    }
}

/// What picks each step, and the selected model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepRule {
    /// Each step gives the best score. Backward elimination stops when no step improves it. Forward selection
    /// chooses the best model on its whole path, and so does elimination by EBIC or mBIC2.
    Criterion(Criterion),
    /// The least significant term leaves while its p-value exceeds the level, or the most significant enters
    /// while its p-value does not.
    Significance {
        /// The level.
        level: f64,
        /// The test.
        test: Test,
    },
}

impl StepRule {
    pub(super) fn is_wald(self) -> bool {
        matches!(self, Self::Significance { test: Test::Wald, .. })
    }
}

/// Stepwise selection. Its path is in ascending order of size, whatever the direction.
#[derive(Clone, Debug, PartialEq)]
pub struct Stepwise {
    /// Whether terms enter or leave.
    pub direction: Direction,
    /// The ascending numbers of terms to report and to choose among. `None` is every size, up to where a rule
    /// stops. A size that cannot be reached, for want of rows or of terms that add anything, is left out.
    pub sizes: Option<Vec<usize>>,
    /// Without a rule nothing is selected, and steps go by AIC: among terms of one width, by fit alone.
    pub rule: Option<StepRule>,
}

impl Stepwise {
    /// Forward selection through these sizes.
    pub fn forward(sizes: impl IntoIterator<Item = usize>) -> Self {
        Self { direction: Direction::Forward, sizes: Some(sizes.into_iter().collect()), rule: None }
    }

    /// Backward elimination until the rule stops it.
    pub fn backward(rule: StepRule) -> Self {
        Self { direction: Direction::Backward, sizes: None, rule: Some(rule) }
    }

    fn wants(&self, size: usize) -> bool {
        self.sizes.as_ref().is_none_or(|sizes| sizes.contains(&size))
    }

    fn wants_beyond(&self, size: usize) -> bool {
        let beyond =
            |&other: &usize| if self.direction == Direction::Forward { other > size } else { other < size };
        self.sizes.as_ref().is_none_or(|sizes| sizes.iter().any(beyond))
    }

    /// Steps through the sizes. Without `whole_path`, only the model that a stopping rule ends at is wanted.
    fn follow(&self, sample: &Sample, whole_path: bool, control: &Control) -> Result<Path> {
        let (mut fitter, aliasing) = self.start(sample)?;
        let scorer = StepScorer::new(self.direction, self.rule, sample)?;
        scorer.make_admissible(&mut *fitter, control)?;
        let mut path = Path::default();
        let mut seeking = self.has_stopping_rule();
        loop {
            let position = fitter.position();
            let more = self.wants_beyond(position.terms) && !control.is_interrupted();
            let step = if more { scorer.best_step(&mut *fitter, &[], control) } else { None };
            let step = step.filter(|_| !control.is_interrupted());
            let model = || {
                let mut model = fitter.model();
                // Which aliased column gets the 0 must not depend on the order in which terms entered.
                if self.direction == Direction::Forward && model.degeneracy == Some(Degeneracy::Aliased) {
                    model = family::fit_terms(sample, &model.terms)?;
                }
                Ok::<_, Error>(Model { degeneracy: model.degeneracy.or(aliasing), ..model })
            };
            if self.wants(position.terms) {
                path.models.extend(whole_path.then(model).transpose()?);
                if seeking && step.is_none_or(|step| !scorer.accepts(position, &step)) {
                    (path.selected, seeking) = (Some(model()?), false);
                }
            }
            let finished = path.selected.is_some() && !(whole_path && self.sizes.is_some());
            match step {
                Some(step) if !finished => fitter.take(step.term),
                _ => return Ok(path),
            }
        }
    }

    fn start<'a>(&self, sample: &'a Sample) -> Result<(Box<dyn Fitter + 'a>, Option<Degeneracy>)> {
        let wald = self.rule.is_some_and(StepRule::is_wald);
        match self.direction {
            Direction::Forward if wald => Err(Error::input("the Wald test is for backward elimination only")),
            Direction::Forward => Ok((fitter::growing(sample, &sample.data().forced_terms())?, None)),
            Direction::Backward => fitter::shrinking(sample, wald),
        }
    }

    /// EBIC and mBIC2 charge the last of p terms least, or even pay for them, so elimination would never start.
    fn has_stopping_rule(&self) -> bool {
        match self.rule {
            None => false,
            Some(StepRule::Significance { .. }) => true,
            Some(StepRule::Criterion(criterion)) => {
                self.direction == Direction::Backward && !criterion.counts_models()
            }
        }
    }
}

impl Selector for Stepwise {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        let mut path = self.follow(sample, true, control)?;
        if self.direction == Direction::Backward {
            path.models.reverse();
        }
        if let (Some(StepRule::Criterion(criterion)), false) = (self.rule, self.has_stopping_rule()) {
            path.selected = criterion.on(sample)?.best(before_separation(sample, &path.models)).cloned();
        }
        // An interrupted path holds true steps, but not the rule's choice.
        if control.is_interrupted() {
            path.selected = None;
            if path.models.is_empty() {
                return Err(Error::Interrupted);
            }
        }
        Ok(path)
    }

    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let path = self.has_stopping_rule().then(|| self.follow(sample, false, control));
        let path = path.unwrap_or_else(|| self.select(sample, control))?;
        if control.is_interrupted() { Err(Error::Interrupted) } else { path.into_final() }
    }
}

/// A rule on one sample: it ranks steps, and says whether one is worth taking.
pub(super) struct StepScorer<'a> {
    sample: &'a Sample<'a>,
    direction: Direction,
    measure: Measure,
}

enum Measure {
    Score(bestsub_solver::Criterion),
    Level(f64),
}

impl<'a> StepScorer<'a> {
    pub fn new(direction: Direction, rule: Option<StepRule>, sample: &'a Sample) -> Result<Self> {
        let measure = match rule.unwrap_or(StepRule::Criterion(Criterion::Aic)) {
            StepRule::Criterion(criterion) => Measure::Score(criterion.on(sample)?.for_solver(sample.n())),
            StepRule::Significance { level, .. } if level > 0.0 && level < 1.0 => Measure::Level(level),
            StepRule::Significance { level, .. } => {
                return Err(Error::input(format!(
                    "the significance level must lie between 0 and 1, not {level}"
                )));
            }
        };
        Ok(Self { sample, direction, measure })
    }

    fn residual_freedom(&self, rank: usize) -> usize {
        self.sample.n().saturating_sub(rank + usize::from(self.sample.data().has_intercept()))
    }

    pub fn rank_after(&self, position: Position, step: &Step) -> usize {
        match self.direction {
            Direction::Forward => position.rank + step.width,
            Direction::Backward => position.rank - step.width,
        }
    }

    /// The best step to an admissible model, by a term that is not `held`.
    pub fn best_step(&self, fitter: &mut dyn Fitter, held: &[usize], control: &Control) -> Option<Step> {
        let rules = self.sample.data().constraints();
        if rules.is_empty() {
            return self.best_among(&|term| !held.contains(&term), fitter, control);
        }
        let tracker = RefCell::new(rules.tracker());
        fitter.terms().into_iter().for_each(|term| tracker.borrow_mut().add(term));
        let enters = self.direction == Direction::Forward;
        let is_open = |term| {
            !held.contains(&term)
                && tracker.borrow_mut().violation_after((!enters).then_some(term), enters.then_some(term))
                    == 0
        };
        self.best_among(&is_open, fitter, control)
    }

    /// Takes a model that breaks constraints to one that keeps them, each time by the best step that mends a broken one
    /// and leaves an admissible model within reach.
    pub fn make_admissible(&self, fitter: &mut dyn Fitter, control: &Control) -> Result<()> {
        let (data, enters) = (self.sample.data(), self.direction == Direction::Forward);
        let (rules, forced, mut dead_ends) = (data.constraints(), data.forced_terms(), Vec::new());
        while !rules.is_empty() && !rules.admits(&fitter.terms()) {
            let (terms, menders) = (fitter.terms(), rules.menders(&fitter.terms(), enters));
            let is_open = |term| menders.binary_search(&term).is_ok() && !dead_ends.contains(&term);
            let Some(Step { term, .. }) = self.best_among(&is_open, fitter, control) else {
                let message = "on these rows no steps lead to a model that keeps the constraints".into();
                let stuck = Error::Degenerate { cause: Degeneracy::Aliased, message };
                return Err(if control.is_interrupted() { Error::Interrupted } else { stuck });
            };
            let (held, others) = match enters {
                true => ([&terms[..], &[term]].concat(), Vec::from_iter(0..data.terms().len())),
                false => (forced.clone(), terms),
            };
            let free = others.into_iter().filter(|other| *other != term && !held.contains(other)).collect();
            if rules.can_complete(held, free) { fitter.take(term) } else { dead_ends.push(term) }
        }
        Ok(())
    }

    /// The best open step that leaves a residual degree of freedom.
    fn best_among(&self, is_open: Open, fitter: &mut dyn Fitter, control: &Control) -> Option<Step> {
        let position = fitter.position();
        if self.direction == Direction::Forward && self.residual_freedom(position.rank) <= 1 {
            return None;
        }
        let is_allowed = |step: &Step| self.residual_freedom(self.rank_after(position, step)) > 0;
        let best =
            fitter.best_steps(is_open, &|step| is_allowed(step).then(|| self.cost(position, step)), control);
        best.0.into_iter().filter(is_allowed).min_by(|a, b| {
            let by_cost = self.cost(position, a).total_cmp(&self.cost(position, b));
            by_cost.then_with(|| a.compare(b, self.sample.data()))
        })
    }

    /// Lower for a better step, and negative for one worth taking.
    pub fn cost(&self, position: Position, step: &Step) -> f64 {
        match (&self.measure, self.direction) {
            // A term that the others span leaves first, whatever the rule.
            _ if step.width == 0 => f64::NEG_INFINITY,
            // A model too large to have an AICc must shrink, and loses as little fit as it can.
            (Measure::Score(criterion), direction) if position.rank >= criterion.penalties.len() => {
                match direction {
                    Direction::Backward => -1.0 / step.objective.max(f64::MIN_POSITIVE),
                    Direction::Forward => f64::INFINITY,
                }
            }
            (Measure::Score(criterion), _) => {
                criterion.score(step.objective, self.rank_after(position, step))
                    - criterion.score(position.objective, position.rank)
            }
            (Measure::Level(level), Direction::Forward) => (self.p_value(position, step) / level).ln(),
            (Measure::Level(level), Direction::Backward) => (level / self.p_value(position, step)).ln(),
        }
    }

    fn accepts(&self, position: Position, step: &Step) -> bool {
        self.cost(position, step) < 0.0
    }

    fn p_value(&self, position: Position, step: &Step) -> f64 {
        let (smaller, larger, rank) = match self.direction {
            Direction::Forward => (position.objective, step.objective, position.rank + step.width),
            Direction::Backward => (step.objective, position.objective, position.rank),
        };
        let (gain, width) = ((smaller - larger).max(0.0), step.width as f64);
        let tail = if family::is_least_squares(self.sample) {
            let freedom = self.residual_freedom(rank) as f64;
            FisherSnedecor::new(width, freedom).ok().map(|law| law.sf(gain / width / (larger / freedom)))
        } else {
            ChiSquared::new(width).ok().map(|law| law.sf(gain))
        };
        tail.unwrap_or(1.0)
    }
}
