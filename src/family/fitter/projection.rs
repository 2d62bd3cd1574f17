//! Adding terms to a linear model, by projection on an orthonormal basis of its columns.
//!
//! A candidate `x` lowers the RSS by `(x'r)^2 / |x - QQ'x|^2`. Both parts follow from one pass over the data for each
//! new direction, so a step costs `n p` and nothing is `p x p`. They only rank the candidates: the fits come from
//! the basis, and so does the rank of any candidate for which too much has cancelled.

use bestsub_solver::algebra::{Basis, add_scaled, dot, write_products};
use rayon::prelude::*;

use super::{BestSteps, Cost, Fitter, Open, Position, Step};
use crate::data::Sample;
use crate::family::Model;
use crate::family::degeneracy::aliasing;
use crate::family::least_squares::LeastSquares;
use crate::response::EXACT_FIT;
use crate::{Control, Result};
use bestsub_solver::algebra::Cholesky;

/// A running difference that has fallen below this share of where it began is computed afresh.
const CANCELLED: f64 = 1e-6;
/// Values of the design that one task multiplies.
const TASK_VALUES: usize = 1 << 18;

#[derive(Clone)]
pub(super) struct Projection<'a> {
    sample: &'a Sample<'a>,
    fits: LeastSquares<'a>,
    terms: Vec<usize>,
    /// The model's columns, in the order of the basis.
    columns: Vec<usize>,
    aliased: Vec<usize>,
    /// Every unit column, compressed once the model is wide enough to repay that.
    vectors: Vec<&'a [f64]>,
    basis: Basis,
    /// `Q'y`, and what is left of `y`.
    explained: Vec<f64>,
    residual: Vec<f64>,
    /// The terms that may yet enter, each with the start of its block in `blocks`.
    candidates: Vec<(usize, usize)>,
    /// For each term, the cross-products of its columns outside the basis.
    blocks: Vec<f64>,
    /// `X'r`, and the RSS when it was last computed afresh.
    correlations: Vec<f64>,
    fresh_rss: f64,
    /// How many directions `blocks` and `correlations` account for.
    projected: usize,
}

impl<'a> Projection<'a> {
    pub fn new(sample: &'a Sample, terms: &[usize]) -> Result<Self> {
        let fits = LeastSquares::new(sample)?;
        let (unit, mut candidates, mut blocks) = (fits.data, Vec::new(), Vec::new());
        for (index, term) in sample.data().terms().iter().enumerate() {
            candidates.push((index, blocks.len()));
            for i in term.columns.clone() {
                let own = f64::from(unit.scales()[i].length > 0.0);
                let product = |j| if i == j { own } else { dot(unit.column(i), unit.column(j)) };
                blocks.extend(term.columns.clone().map(product));
            }
        }
        let mut projection = Self {
            sample,
            fits,
            terms: Vec::new(),
            columns: Vec::new(),
            aliased: Vec::new(),
            vectors: (0..unit.p()).map(|j| unit.column(j)).collect(),
            basis: Basis::default(),
            explained: Vec::new(),
            residual: unit.y().to_vec(),
            candidates,
            blocks,
            correlations: unit.correlations().to_vec(),
            fresh_rss: 1.0,
            projected: 0,
        };
        terms.iter().for_each(|&term| projection.take(term));
        Ok(projection)
    }

    fn rss(&self) -> f64 {
        dot(&self.residual, &self.residual)
    }

    /// `X'v`.
    fn products_with(&self, v: &[f64]) -> Vec<f64> {
        let (vectors, task) = (&self.vectors, TASK_VALUES.div_ceil(v.len()));
        let fill = |(index, products): (usize, &mut [f64])| {
            write_products(|j| vectors[index * task + j], v, products)
        };
        let mut products = vec![0.0; vectors.len()];
        products.par_chunks_mut(task).enumerate().for_each(fill);
        products
    }

    /// Takes the directions added since the last call out of the candidates.
    fn project(&mut self) {
        for (direction, explained) in self.basis.directions.iter().zip(&self.explained).skip(self.projected) {
            let along = self.products_with(direction);
            add_scaled(&mut self.correlations, -explained, &along);
            for &(term, start) in &self.candidates {
                let along = &along[self.sample.data().terms()[term].columns.clone()];
                for (i, a) in along.iter().enumerate() {
                    let row = &mut self.blocks[start + i * along.len()..];
                    row.iter_mut().zip(along).for_each(|(entry, b)| *entry -= a * b);
                }
            }
        }
        self.projected = self.explained.len();
        if self.rss() < CANCELLED * self.fresh_rss {
            (self.correlations, self.fresh_rss) = (self.products_with(&self.residual), self.rss());
        }
    }

    /// The rank that a term would add, and the fall in RSS.
    #[inline]
    fn gain(&self, term: usize, start: usize) -> (usize, f64) {
        let columns = self.sample.data().terms()[term].columns.clone();
        let width = columns.len();
        if width == 1 && self.blocks[start] > CANCELLED {
            return (1, self.correlations[columns.start].powi(2) / self.blocks[start]);
        }
        let factor = Cholesky::new(&self.blocks[start..], width, |_| CANCELLED);
        if factor.dependent().next().is_none() {
            let mut correlations = self.correlations[columns].to_vec();
            factor.forward(&mut correlations);
            return (width, dot(&correlations, &correlations));
        }
        let mut basis = self.basis.clone();
        let rank = columns.filter(|&j| basis.push(self.vectors[j].to_vec()) > 0.0).count();
        let directions = basis.split_off(self.columns.len());
        (rank, directions.iter().map(|direction| dot(direction, &self.residual).powi(2)).sum())
    }

    fn add_column(&mut self, j: usize) {
        if self.basis.push(self.vectors[j].to_vec()) == 0.0 {
            self.aliased.push(j);
        }
        let direction = &self.basis.directions[self.columns.len()];
        let explained = dot(direction, &self.residual);
        add_scaled(&mut self.residual, -explained, direction);
        self.explained.push(explained);
        self.columns.push(j);
    }

    /// Builds the model again on short columns with the same inner products, so that nothing else changes.
    fn compress(&mut self) {
        self.vectors = self.fits.data.short_columns();
        self.residual = self.vectors.pop().unwrap_or_default().to_vec();
        (self.basis, self.explained, self.aliased) = Default::default();
        std::mem::take(&mut self.columns).into_iter().for_each(|j| self.add_column(j));
    }

    fn objective(&self, rss: f64) -> f64 {
        rss.max(EXACT_FIT) * self.fits.data.total_sum_of_squares()
    }
}

impl Fitter for Projection<'_> {
    fn position(&self) -> Position {
        let rank = self.columns.len() - self.aliased.len();
        Position { terms: self.terms.len(), rank, objective: self.objective(self.rss()) }
    }

    fn model(&self) -> Model {
        let mut coefficients = self.explained.clone();
        Cholesky::of_triangle(&self.basis.triangle).backward(&mut coefficients);
        Model {
            degrees_of_freedom: self.position().rank as f64,
            degeneracy: self.aliased.first().map(|&column| aliasing(self.sample, column)),
            ..self.fits.model(self.terms.clone(), self.columns.clone(), &coefficients, self.rss())
        }
        .sorted()
    }

    fn terms(&self) -> Vec<usize> {
        self.terms.clone()
    }

    fn best_steps(&mut self, is_open: Open, _: Cost, _: &Control) -> BestSteps {
        self.project();
        let (mut best, rss) = (BestSteps::default(), self.rss());
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.retain(|&(term, start)| {
            if !is_open(term) {
                return true;
            }
            let (width, fall) = self.gain(term, start);
            if width > 0 {
                best.offer(Step { term, width, objective: self.objective(rss - fall) }, self.sample.data());
            }
            width > 0
        });
        self.candidates = candidates;
        best
    }

    fn take(&mut self, term: usize) {
        self.candidates.retain(|candidate| candidate.0 != term);
        self.terms.push(term);
        self.sample.data().terms()[term].columns.clone().for_each(|j| self.add_column(j));
        let unit = self.fits.data;
        if self.residual.len() == unit.n() && unit.repays_compressing(self.columns.len()) {
            self.compress();
        }
    }
}
