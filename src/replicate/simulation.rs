//! Responses with a known truth, as in Hanke et al. (2023).

use std::sync::Arc;

use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::population::Population;
use super::predictors::Predictors;
use super::{
    Design, DesignSettings, Draw, Matrix, Random, Simulated, Source, random_stream, require_memory,
    semisynthetic, synthetic,
};
use crate::Result;
use crate::data::Dataset;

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
        self.generate(index, (0..self.design.p).collect())
    }

    /// The same with its columns in a random order.
    pub(crate) fn shuffled(&self, index: usize) -> Result<Simulated> {
        let mut order: Vec<usize> = (0..self.design.p).collect();
        order.shuffle(&mut random_stream(self.seed, "column order", index));
        self.generate(index, order)
    }

    /// Up to so many other rows like those of replicate `index`. Each purpose has rows of its own.
    pub(crate) fn further(
        &self,
        like: &Simulated,
        index: usize,
        purpose: &str,
        rows: usize,
    ) -> Result<Dataset> {
        let mut random = random_stream(self.seed, purpose, index);
        let x = like.population.predictors(rows, &mut random);
        self.dataset(&like.population, &x, &like.order, like.data.column_names().to_vec(), &mut random)
    }

    /// The validation set that the rule `validation` has for replicate `index`, in the design's own order.
    pub fn validation_set(&self, index: usize) -> Result<Dataset> {
        self.further(&self.replicate(index)?, index, Self::VALIDATION, self.design.n)
    }

    pub(crate) const VALIDATION: &str = "validation set";

    fn generate(&self, index: usize, order: Vec<usize>) -> Result<Simulated> {
        let mut random = random_stream(self.seed, "simulation", index);
        let Predictors { x, mut names, mut truth, genes } = match &self.matrix {
            Some(matrix) => semisynthetic::draw(&self.design, matrix, &mut random)?,
            None => synthetic::draw(&self.design, &mut random),
        };
        let population = Population::new(&self.design, genes, &truth);
        truth.sort_unstable();
        let names = order.iter().map(|&j| std::mem::take(&mut names[j])).collect();
        Ok(Simulated {
            data: self.dataset(&population, &x, &order, names, &mut random)?,
            truth: (0..order.len()).filter(|&place| truth.binary_search(&order[place]).is_ok()).collect(),
            coefficients: order.iter().map(|&j| population.coefficients[j]).collect(),
            intercept: population.intercept,
            population: Arc::new(population),
            order,
        })
    }

    fn dataset(
        &self,
        population: &Population,
        x: &[f64],
        order: &[usize],
        names: Vec<String>,
        random: &mut Random,
    ) -> Result<Dataset> {
        let (n, response) = (x.len() / order.len(), population.response(x, random));
        let columns = Vec::from_iter(order.iter().map(|&j| &x[j * n..][..n]));
        let data = Dataset::new(DMatrix::from_vec(n, order.len(), columns.concat()), names, response)?;
        Ok(if self.design.no_intercept { data.without_intercept() } else { data })
    }
}

impl Source for Simulation {
    fn count(&self) -> usize {
        self.count
    }

    fn draw(&self, index: usize) -> Result<Draw<'_>> {
        Ok(Draw::Simulated(Box::new(self.shuffled(index)?)))
    }
}
