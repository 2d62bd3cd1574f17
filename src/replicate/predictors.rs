//! Simulated predictors on their way to a data set.

use nalgebra::DMatrix;

use super::Simulated;
use crate::Result;
use crate::data::{Dataset, Response};

/// Predictors before they have a response.
pub(super) struct Predictors {
    /// Column after column.
    pub x: Vec<f64>,
    pub names: Vec<String>,
    pub truth: Vec<usize>,
    /// `beta' Sigma beta`.
    pub signal_variance: f64,
}

impl Predictors {
    pub fn reordered(mut self, order: &[usize]) -> Self {
        let n = self.x.len() / order.len();
        let columns: Vec<_> = order.iter().map(|&j| &self.x[j * n..][..n]).collect();
        Self {
            x: columns.concat(),
            names: order.iter().map(|&j| std::mem::take(&mut self.names[j])).collect(),
            truth: (0..order.len())
                .filter(|&place| self.truth.binary_search(&order[place]).is_ok())
                .collect(),
            signal_variance: self.signal_variance,
        }
    }

    pub fn with_response(self, y: Vec<f64>) -> Result<Simulated> {
        let x = DMatrix::from_vec(y.len(), self.names.len(), self.x);
        Ok(Simulated { data: Dataset::new(x, self.names, Response::Linear(y))?, truth: self.truth })
    }
}
