//! A penalty as a method: its models along a grid, and its first of each size.

use super::adaptive::Pilot;
use super::continuation::{Accuracy, Continuation};
use super::solver::{Form, Shape};
use crate::data::Dataset;
use crate::family::Model;
use crate::method::algorithm::{Algorithm, PenaltyGrid, Task};
use crate::method::grid::Grid;
use crate::method::procedure::Procedure;
use crate::method::sizes::Sizes;
use crate::{Error, Progress, Result};

/// A ridge grid starts a thousand times above the Lasso's, so by default it runs further than glmnet's, whose last
/// penalty is often still too strong.
const RIDGE_REACH: f64 = 1e-2;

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
        for lambda in penalties {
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
            task.control.report(Progress { unit: "penalties", done: models.len(), total });
        }
        Ok(models)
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
            if path.go_to(lambda)? {
                let terms = path.terms();
                if supports.last().is_none_or(|last| last.terms != terms) {
                    let last = !go_on(&terms);
                    supports.push(path.model());
                    if last {
                        break;
                    }
                }
            }
            if path.is_saturated() {
                break;
            }
        }
        Ok(supports)
    }

    fn is_listed(&self) -> bool {
        matches!(self.grid, Grid::Listed(_))
    }
}
