//! A penalty as a method: its models along a grid, and its first of each size.

use super::adaptive::Pilot;
use super::continuation::{Accuracy, Continuation};
use super::course::lagrange;
use super::solver::{Form, Shape};
use crate::data::Dataset;
use crate::family::{self, Model};
use crate::method::algorithm::{Algorithm, PenaltyGrid, Task};
use crate::method::grid::Grid;
use crate::method::procedure::Procedure;
use crate::method::sizes::Sizes;
use crate::{Error, Progress, Result};

/// A ridge grid starts a thousand times above the Lasso's, so by default it runs further than glmnet's, whose last
/// penalty is often still too strong.
const RIDGE_REACH: f64 = 1e-2;
/// A likelihood's hat matrix costs many times its fit, and its trace is smooth in the logarithm of the penalty. So on an
/// automatic grid it is taken at most this far apart there, and interpolated from this many neighbours.
const TRACE_SPACING: f64 = 0.6;
const TRACE_KNOTS: usize = 8;

pub(super) struct Penalised {
    shape: Shape,
    split_factors: bool,
    pilot: Option<Pilot>,
    pub grid: Grid,
}

impl Penalised {
    pub fn new(shape: Shape, procedure: &Procedure) -> Result<Self> {
        let grid = Grid::new(procedure, if shape == Shape::Ridge { RIDGE_REACH } else { 1.0 })?;
        Ok(Self { shape, split_factors: procedure.split_factors, pilot: None, grid })
    }

    pub fn weighted_by(self, pilot: Pilot) -> Self {
        Self { pilot: Some(pilot), ..self }
    }

    fn start<'a>(
        &self,
        task: Task<'a>,
        grid: &Grid,
        accuracy: Accuracy,
    ) -> Result<(Continuation<'a>, Vec<f64>)> {
        let factors = self.pilot.as_ref().map(|pilot| pilot.factors(task)).transpose()?;
        let form = Form { shape: self.shape, split_factors: self.split_factors, factors };
        let path = Continuation::new(task.sample, &form, accuracy, task.control)?;
        let penalties = grid.penalties(path.largest_penalty(), task.sample);
        Ok((path, penalties))
    }

    fn along(&self, task: Task, grid: &Grid, accuracy: Accuracy, most_terms: usize) -> Result<Vec<Model>> {
        let (mut path, penalties) = self.start(task, grid, accuracy)?;
        let (mut models, total) = (Vec::new(), penalties.len());
        let is_costly = accuracy == Accuracy::Grid && total > 1 && !family::is_least_squares(task.sample);
        let spacing = if is_costly { TRACE_SPACING / (penalties[0] / penalties[1]).ln() } else { 1.0 };
        let (stride, mut traces) = ((spacing as usize).min(total / (2 * TRACE_KNOTS)).max(1), Vec::new());
        for (place, lambda) in penalties.into_iter().enumerate() {
            match path.go_to(lambda) {
                Err(Error::Interrupted) if !models.is_empty() => break,
                moved => moved?,
            };
            let model = path.model();
            let is_beyond =
                model.terms.len() > most_terms || (accuracy != Accuracy::Full && path.is_saturated());
            if is_beyond && !models.is_empty() {
                break;
            }
            models.push(model);
            if accuracy != Accuracy::Scoring && (place % stride == 0 || place + 1 == total) {
                traces.extend(path.effective_freedom().map(|trace| (place as f64, trace)));
            }
            task.control.report(Progress { unit: "penalties", done: models.len(), total });
        }
        set_freedom(&mut models, &traces);
        Ok(models)
    }
}

/// Gives each model its effective degrees of freedom, from those at some places of the path. The log odds of their share
/// of the columns are nearly straight at both ends, so those are interpolated.
fn set_freedom(models: &mut [Model], known: &[(f64, f64)]) {
    let most = models.first().map_or(0, |model| model.columns.len()) as f64 + 1e-3;
    let log_odds = |&(place, trace): &(f64, f64)| (place, (trace / (most - trace)).max(1e-100).ln());
    let (places, logs): (Vec<f64>, Vec<f64>) = known.iter().map(log_odds).unzip();
    let count = TRACE_KNOTS.min(places.len());
    for (place, model) in models.iter_mut().enumerate().filter(|_| count > 0) {
        let next = places.partition_point(|&known| known < place as f64);
        let first = next.saturating_sub(count / 2).min(places.len() - count);
        let weights = lagrange(&places[first..][..count], place as f64);
        let log: f64 = weights.zip(&logs[first..]).map(|(weight, log)| weight * log).sum();
        model.degrees_of_freedom = most / (1.0 + (-log).exp());
    }
}

impl Algorithm for Penalised {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        if !self.selects() {
            return Ok(Vec::new());
        }
        let (mut path, penalties) = self.start(task, &self.grid, Accuracy::Full)?;
        path.first_of_each_size(&penalties, sizes)
    }

    fn check(&self, data: &Dataset, _: Option<&Sizes>) -> Result<()> {
        self.grid.check(if self.can_outgrow_rows() { data.p() } else { data.p().min(data.n()) }, 1)
    }

    fn grid(&self) -> Option<&dyn PenaltyGrid> {
        Some(self)
    }

    fn can_outgrow_rows(&self) -> bool {
        self.shape.shares().1 > 0.0
    }

    fn selects(&self) -> bool {
        self.shape != Shape::Ridge
    }
}

impl PenaltyGrid for Penalised {
    fn models(&self, task: Task, most_terms: usize) -> Result<Vec<Model>> {
        self.along(
            task,
            &self.grid,
            if self.is_listed() { Accuracy::Full } else { Accuracy::Grid },
            most_terms,
        )
    }

    fn counterparts(&self, task: Task, others: &[Model]) -> Result<Vec<Model>> {
        let grid = Grid::Listed(others.iter().filter_map(|model| model.lambda).collect());
        self.along(task, &grid, Accuracy::Scoring, usize::MAX)
    }

    fn supports(&self, task: Task, go_on: &mut dyn FnMut(&[usize]) -> bool) -> Result<Vec<Model>> {
        if !self.selects() {
            let all = Vec::from_iter(0..task.sample.data().terms().len());
            go_on(&all);
            return Ok(vec![Model { terms: all, ..Model::default() }]);
        }
        let (mut path, penalties) = self.start(task, &self.grid, Accuracy::Scoring)?;
        let mut supports: Vec<Model> = Vec::new();
        for lambda in penalties {
            let has_changed = path.go_to(lambda)?;
            if path.is_saturated() && !supports.is_empty() {
                break;
            }
            if has_changed {
                let terms = path.terms();
                if supports.last().is_none_or(|last| last.terms != terms) {
                    let last = !go_on(&terms);
                    supports.push(path.model());
                    if last {
                        break;
                    }
                }
            }
        }
        Ok(supports)
    }

    fn is_listed(&self) -> bool {
        matches!(self.grid, Grid::Listed(_))
    }
}
