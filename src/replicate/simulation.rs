//! Linear responses with a known truth, as in Hanke et al. (2023).

use std::sync::Arc;

use bestsub_solver::algebra::add_scaled;
use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::{
    Design, DesignSettings, Draw, Matrix, Source, random_stream, require_memory, semisynthetic, synthetic,
};
use crate::Result;
use crate::data::{Dataset, Response};

/// One simulated data set.
#[derive(Clone, Debug)]
pub struct Simulated {
    /// The predictors and the response.
    pub data: Dataset,
    /// The terms with a coefficient, ascending.
    pub truth: Vec<usize>,
}

impl Simulated {
    /// The names of the true terms.
    pub fn true_names(&self) -> Vec<&str> {
        self.truth.iter().map(|&term| self.data.terms()[term].name.as_str()).collect()
    }
}

/// Replicates of a synthetic or semi-synthetic design.
///
/// As a [`Source`] it shuffles the columns of each replicate. A method that breaks a tie by position
/// therefore gains nothing from true predictors that come first.
#[derive(Clone, Debug)]
pub struct Simulation {
    design: Design,
    matrix: Option<Arc<Matrix>>,
    count: usize,
    seed: u64,
}

/// Predictors before they have a response.
pub(super) struct Predictors {
    /// Column after column.
    pub x: Vec<f64>,
    pub names: Vec<String>,
    pub truth: Vec<usize>,
    /// `beta' Sigma beta`.
    pub signal_variance: f64,
}

impl Simulation {
    /// `count` replicates of the design, on the user's matrix if one is given.
    pub fn new(
        settings: &DesignSettings,
        matrix: Option<Arc<Matrix>>,
        count: usize,
        seed: u64,
    ) -> Result<Self> {
        let (design, matrix) = settings.resolve(matrix)?;
        Ok(Self { design, matrix, count, seed })
    }

    /// The settings, with the defaults filled in.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// Replicate `index`, with its columns in the design's own order.
    pub fn replicate(&self, index: usize) -> Result<Simulated> {
        // Half of what selection needs: the values, and one copy on their way out.
        require_memory(self.design.working_bytes() / 2, &self.design)?;
        let (predictors, y) = self.generate(index)?;
        predictors.with_response(y)
    }

    fn generate(&self, index: usize) -> Result<(Predictors, Vec<f64>)> {
        let mut random = random_stream(self.seed, "simulation", index);
        let predictors = match &self.matrix {
            Some(matrix) => semisynthetic::draw(&self.design, matrix, &mut random)?,
            None => synthetic::draw(&self.design, &mut random),
        };
        let (n, noise) = (self.design.n, (predictors.signal_variance / self.design.snr).sqrt());
        let mut y: Vec<f64> = (0..n).map(|_| noise * random.sample::<f64, _>(StandardNormal)).collect();
        for &j in &predictors.truth {
            add_scaled(&mut y, 1.0, &predictors.x[j * n..][..n]);
        }
        Ok((predictors, y))
    }
}

impl Source for Simulation {
    fn count(&self) -> usize {
        self.count
    }

    fn draw(&self, index: usize) -> Result<Draw<'_>> {
        let (predictors, y) = self.generate(index)?;
        let mut order: Vec<usize> = (0..self.design.p).collect();
        order.shuffle(&mut random_stream(self.seed, "column order", index));
        Ok(Draw::Simulated(Box::new(predictors.reordered(&order).with_response(y)?)))
    }
}

impl Predictors {
    fn reordered(mut self, order: &[usize]) -> Self {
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

    fn with_response(self, y: Vec<f64>) -> Result<Simulated> {
        let x = DMatrix::from_vec(y.len(), self.names.len(), self.x);
        Ok(Simulated { data: Dataset::new(x, self.names, Response::Linear(y))?, truth: self.truth })
    }
}
