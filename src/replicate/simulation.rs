//! Linear responses with a known truth, as in Hanke et al. (2023).

use std::sync::Arc;

use bestsub_solver::algebra::add_scaled;
use rand::Rng;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::predictors::Predictors;
use super::{
    Design, DesignSettings, Draw, Matrix, Simulated, Source, random_stream, require_memory, semisynthetic,
    synthetic,
};
use crate::Result;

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

impl Simulation {
    /// `count` replicates of the design, on the user's matrix if one is given.
    pub fn new(
        settings: &DesignSettings,
        matrix: Option<Arc<Matrix>>,
        count: usize,
        seed: u64,
    ) -> Result<Self> {
        let (design, matrix) = settings.resolve(matrix)?;
        require_memory(design.n, design.p)?;
        Ok(Self { design, matrix, count, seed })
    }

    /// The settings, with the defaults filled in.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// Replicate `index`, with its columns in the design's own order.
    pub fn replicate(&self, index: usize) -> Result<Simulated> {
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
