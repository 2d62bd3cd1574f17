//! The elastic net (Zou and Hastie 2005), of which the Lasso (Tibshirani 1996) is the case alpha = 1.
//!
//! It minimises `L/n + lambda (alpha |b|_1 + (1 - alpha) |b|^2 / (2 s))` on standardised columns, as glmnet does
//! (Friedman, Hastie and Tibshirani 2010). The path is followed by an active-set method (Osborne, Presnell and Turlach
//! 2000) in predictor-corrector form (Park and Hastie 2007): solutions are extrapolated from one penalty to the next,
//! and corrected with a Cholesky factor that is updated as columns come and go. Every model meets the optimality
//! conditions on all columns to a stated share of its penalty.

mod active;
mod by_rows;
mod continuation;
mod kernels;
mod least_squares;
mod likelihood;
mod linear;
mod refits;
mod screen;
mod secants;
mod solver;
mod system;

use std::sync::Arc;

pub(super) use refits::refits;

use self::continuation::{Accuracy, Continuation};
use super::algorithm::{Algorithm, PenaltyGrid, Task};
use super::grid::Grid;
use super::named::{Definition, Parameter};
use super::procedure::{BuildMethod, Procedure};
use super::sizes::Sizes;
use crate::data::Dataset;
use crate::family::Model;
use crate::{Error, Progress, Result};

pub(super) static LASSO: Definition<BuildMethod> =
    Definition { options: Grid::OPTIONS, ..Definition::new("lasso", "Lasso", &build) };
pub(super) static ELASTIC_NET: Definition<BuildMethod> = Definition {
    parameter: Some(Parameter {
        name: "alpha",
        separator: ':',
        default: Some(0.5),
        allowed: |alpha| alpha > 0.0 && alpha <= 1.0,
        range: "above 0 and at most 1",
    }),
    options: Grid::OPTIONS,
    ..Definition::new("enet", "elastic net (alpha {})", &build)
};

struct ElasticNet {
    alpha: f64,
    grid: Grid,
}

fn build(alpha: Option<f64>, procedure: &Procedure) -> Result<Arc<dyn Algorithm>> {
    Ok(Arc::new(ElasticNet { alpha: alpha.unwrap_or(1.0), grid: Grid::new(procedure)? }))
}

impl ElasticNet {
    fn start<'a>(
        &self,
        task: Task<'a>,
        grid: &Grid,
        accuracy: Accuracy,
    ) -> Result<(Continuation<'a>, Vec<f64>)> {
        let path = Continuation::new(task.sample, self.alpha, accuracy, task.control)?;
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
            if model.terms.len() > most_terms && !models.is_empty() {
                break;
            }
            models.push(model);
            task.control.report(Progress { unit: "penalties", done: models.len(), total });
        }
        Ok(models)
    }
}

impl Algorithm for ElasticNet {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let (mut path, penalties) = self.start(task, &self.grid, Accuracy::Full)?;
        path.first_of_each_size(&penalties, sizes)
    }

    fn check(&self, data: &Dataset, _: Option<&Sizes>) -> Result<()> {
        self.grid.check(if self.can_outgrow_rows() { data.p() } else { data.p().min(data.n()) })
    }

    fn grid(&self) -> Option<&dyn PenaltyGrid> {
        Some(self)
    }

    fn can_outgrow_rows(&self) -> bool {
        self.alpha < 1.0
    }
}

impl PenaltyGrid for ElasticNet {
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

    fn supports(&self, task: Task, go_on: &mut dyn FnMut(&[usize]) -> bool) -> Result<Vec<Vec<usize>>> {
        let (mut path, penalties) = self.start(task, &self.grid, Accuracy::Scoring)?;
        let mut supports: Vec<Vec<usize>> = Vec::new();
        for lambda in penalties {
            if path.go_to(lambda)? {
                let terms = path.terms();
                if supports.last() != Some(&terms) {
                    let last = !go_on(&terms);
                    supports.push(terms);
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
