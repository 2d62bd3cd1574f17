//! The objective as a quadratic around one subset's fit.
//!
//! Written around 0, an RSS is a difference of numbers that may be 1e16 times larger. Written around an
//! accurate fit, with that fit's own residual, every term is of the size of the RSS itself.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::cases::Case;
use crate::algebra::padded::Padded;
use crate::algebra::{add_scaled, dot};
use crate::{Problem, Refit};

/// A pivot of the cross-products at or below this is rounding.
const NEGLIGIBLE_PIVOT: f64 = 1e-14;

/// A term whose coefficients are variables of the quadratic.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// The term's index in the problem.
    pub term: usize,
    /// Where its variables are. Constant columns have none.
    pub positions: Range<usize>,
}

/// `objective - 2 gradient'(b - centre) + (b - centre)' gram (b - centre)`.
#[derive(Clone, Debug)]
pub(super) struct Quadratic {
    pub blocks: Vec<Block>,
    /// The problem's column at each position.
    pub columns: Vec<usize>,
    /// `X'X + ridge I`.
    pub gram: DMatrix<f64>,
    pub centre: DVector<f64>,
    /// `X'y - gram centre`.
    pub gradient: DVector<f64>,
    pub objective: f64,
}

impl Quadratic {
    /// A case around the fit of `terms`, with the unit response multiplied by `scale`.
    pub fn around(problem: &Problem, case: &Case, terms: &[usize], scale: f64) -> Self {
        let Problem { data, candidates, ridge } = problem;
        let fitted = case.columns(problem, terms.iter().copied());
        let refit = Refit::new(data, &fitted, *ridge);
        let (mut residual, mut coefficients) = (data.y().to_vec(), vec![0.0; data.p()]);
        for (&j, &coefficient) in fitted.iter().zip(&refit.coefficients) {
            add_scaled(&mut residual, -coefficient, data.column(j));
            coefficients[j] = coefficient;
        }
        let mut columns = Vec::new();
        let block = |term: usize| {
            let start = columns.len();
            columns.extend(case.columns(problem, [term]));
            Block { term, positions: start..columns.len() }
        };
        let blocks =
            (0..candidates.terms.len()).filter(|term| !case.banned.contains(term)).map(block).collect();
        let (m, p, products) = (columns.len(), data.p(), data.gram());
        let entry =
            |i: usize, j: usize| products[columns[j] * p + columns[i]] + if i == j { *ridge } else { 0.0 };
        let slope = |j: usize| dot(data.column(j), &residual) - ridge * coefficients[j];
        Self {
            blocks,
            gram: DMatrix::from_fn(m, m, entry),
            centre: DVector::from_iterator(m, columns.iter().map(|&j| scale * coefficients[j])),
            gradient: DVector::from_iterator(m, columns.iter().map(|&j| scale * slope(j))),
            objective: scale * scale * refit.objective,
            columns,
        }
    }

    /// The number of variables.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// The cross-products, laid out for factoring.
    pub fn padded_gram(&self) -> Padded {
        let (m, mut gram) = (self.len(), Padded::zeros(self.len(), self.len()));
        (0..m).for_each(|j| gram.column_mut(j)[..m].copy_from_slice(self.gram.column(j).as_slice()));
        gram
    }

    /// `(a, c)` such that the objective is `a - 2 c'b + b' gram b`.
    pub fn at_origin(&self) -> (f64, DVector<f64>) {
        let linear = &self.gradient + &self.gram * &self.centre;
        (self.objective + (&self.gradient + &linear).dot(&self.centre), linear)
    }

    /// Takes terms out of the quadratic: those `chosen` are fitted freely, and those `dropped` are held at 0.
    pub fn settled(mut self, chosen: &[usize], dropped: &[usize]) -> Self {
        for j in self.positions_of(dropped) {
            let step = -std::mem::take(&mut self.centre[j]);
            self.objective += step * (step * self.gram[(j, j)] - 2.0 * self.gradient[j]);
            self.gradient.axpy(-step, &self.gram.column(j), 1.0);
        }
        for j in self.positions_of(chosen) {
            let (pivot, slope) = (self.gram[(j, j)], self.gradient[j]);
            if pivot > NEGLIGIBLE_PIVOT {
                let column = self.gram.column(j).clone_owned();
                self.objective -= slope * slope / pivot;
                self.gradient.axpy(-slope / pivot, &column, 1.0);
                self.gram.ger(-1.0 / pivot, &column, &column, 1.0);
            }
        }
        let is_open = |block: &&Block| !(chosen.contains(&block.term) || dropped.contains(&block.term));
        self.on(self.blocks.iter().filter(is_open))
    }

    /// The same quadratic on these blocks, in their order.
    pub fn on<'b>(&self, blocks: impl Iterator<Item = &'b Block>) -> Self {
        let mut kept = Vec::new();
        let renumber = |block: &Block| {
            let start = kept.len();
            kept.extend(block.positions.clone());
            Block { term: block.term, positions: start..kept.len() }
        };
        Self {
            blocks: blocks.map(renumber).collect(),
            columns: kept.iter().map(|&j| self.columns[j]).collect(),
            gram: DMatrix::from_fn(kept.len(), kept.len(), |i, j| self.gram[(kept[i], kept[j])]),
            centre: self.centre.select_rows(&kept),
            gradient: self.gradient.select_rows(&kept),
            objective: self.objective,
        }
    }

    /// The positions of these terms' variables.
    pub fn positions_of(&self, terms: &[usize]) -> Vec<usize> {
        let blocks = self.blocks.iter().filter(|block| terms.contains(&block.term));
        blocks.flat_map(|block| block.positions.clone()).collect()
    }
}
