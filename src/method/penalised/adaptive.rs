//! The adaptive Lasso's weights: one over each term's size in a cross-validated ridge fit of the same rows.

use bestsub_solver::algebra::add_scaled;

use super::solver::blocks_of;
use crate::Result;
use crate::method::algorithm::Task;
use crate::method::procedure::{Procedure, Rule, Tuning};
use crate::method::{Method, Model};

/// No term is penalised more than this many times the strongest, which keeps the weights finite.
const WIDEST_RATIO: f64 = 1e12;

/// The first fit. Every fold and resample makes its own, so that no held-out row has a say in the weights.
pub(super) struct Pilot(Procedure);

impl Pilot {
    pub fn new(procedure: &Procedure) -> Self {
        let Procedure { split_factors, seed, .. } = *procedure;
        let tuning = Tuning { folds: procedure.tuning.folds, ..Tuning::default() };
        let ridge = Procedure::new(Method::of(&super::RIDGE, None));
        Self(Procedure { select: Some(Rule::Cv), split_factors, seed, tuning, ..ridge })
    }

    /// The factor on each column's penalty. A term's size is the standard deviation of its part of the predictor,
    /// which for one column is its standardised coefficient.
    pub fn factors(&self, Task { sample, control, .. }: Task) -> Result<Vec<f64>> {
        let (data, mut ridge) = (sample.data(), self.0.clone());
        ridge.tuning.folds = ridge.tuning.folds.min(sample.n());
        let Model { columns, coefficients, .. } = ridge.selector(data)?.choose(sample, &control.silent())?;
        let (mut sizes, mut part, total) = (vec![0.0; data.p()], vec![0.0; data.n()], sample.total_weight());
        for (block, _) in blocks_of(data, ridge.split_factors) {
            part.fill(0.0);
            for place in block.clone().filter_map(|j| columns.binary_search(&j).ok()) {
                add_scaled(&mut part, coefficients[place], data.column(columns[place]));
            }
            let mean = |of: &dyn Fn(f64) -> f64| {
                sample.rows().map(|row| sample.weight_of(row) * of(part[row])).sum::<f64>() / total
            };
            let centre = mean(&|value| value);
            sizes[block].fill(mean(&|value| (value - centre).powi(2)).sqrt());
        }
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        let least = if largest > 0.0 { largest / WIDEST_RATIO } else { 1.0 };
        Ok(sizes.iter().map(|size| 1.0 / size.max(least)).collect())
    }
}
