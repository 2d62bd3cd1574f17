//! A likelihood together with the columns that its linear predictor is made of.

use std::sync::OnceLock;

use super::newton::Magnitudes;
use super::{Deviance, Splits};
use crate::algebra::padded::Padded;
use crate::algebra::{Basis, Cholesky, compress, dot};
use crate::ranks::TermRanks;
use crate::search::Budget;
use crate::{Candidates, Standardised, effort};

/// Unit columns count as independent if no eigenvalue of their cross-products is below this.
const LEAST_EIGENVALUE: f64 = 1e-7;
/// The same limit, as the most that a column's own direction may magnify rounding.
pub(super) const LARGEST_MAGNIFICATION: f64 = 3e3;
/// A step that cannot be interrupted may take this share of a limit, plus this much effort: what a limit may be
/// overrun by, less room for a slow machine.
const STEP_SHARE: f64 = 0.02;
const STEP_GRACE: f64 = 5e7;

/// What every fit shares. The intercept is one more unit column, with index p.
pub(super) struct Design<'a> {
    pub deviance: &'a dyn Deviance,
    pub data: &'a Standardised,
    pub candidates: &'a Candidates,
    /// Each column's ridge penalty, or none; and the least of them, or 0.
    ridges: &'a [f64],
    pub ridge: f64,
    pub ranks: TermRanks,
    /// The data's columns. Without a ridge, those of one term are made orthogonal, which changes no subset's span.
    columns: Padded,
    /// The same inner products in few rows.
    compressed: OnceLock<Vec<f64>>,
    null_vectors: OnceLock<Vec<Vec<f64>>>,
    /// The objective where every coefficient is 0.
    pub origin: f64,
    pub magnitudes: Magnitudes,
    /// No row, and no difference between two means of rows, is longer than this.
    pub longest_contrast: f64,
    /// Whether all the columns together are known to be independent.
    pub is_independent: bool,
    /// Whether the likelihood has opted into the perspective bound.
    pub has_splits: bool,
    /// The most effort that one step may take.
    longest_step: f64,
}

impl<'a> Design<'a> {
    pub fn new(
        deviance: &'a dyn Deviance,
        candidates: &'a Candidates,
        ridges: &'a [f64],
        budget: &Budget,
    ) -> Self {
        let (data, mut expansion) = (deviance.design(), deviance.expansion());
        let (n, p) = (data.n(), data.p());
        let live = ridges.iter().zip(data.scales()).filter(|(_, scale)| scale.length > 0.0);
        let ridge = live.map(|(&ridge, _)| ridge).reduce(f64::min).unwrap_or(0.0);
        let origin = expansion.move_to(&vec![0.0; n]);
        let slope_length = 2.0 * dot(expansion.residuals(), expansion.residuals()).sqrt();
        let mut columns = Padded::zeros(n, p + 1);
        (0..p).for_each(|j| columns.column_mut(j)[..n].copy_from_slice(data.column(j)));
        columns.column_mut(p)[..n].fill((n as f64).sqrt().recip());
        for term in candidates.terms.iter().filter(|term| term.len() > 1 && ridge == 0.0) {
            let (mut basis, live) =
                (Basis::default(), term.clone().filter(|&j| data.scales()[j].length > 0.0));
            let is_plain =
                |magnification: f64| magnification > 0.0 && magnification < LARGEST_MAGNIFICATION.sqrt();
            if live.clone().all(|j| is_plain(basis.push(data.column(j).to_vec()))) {
                live.zip(&basis.directions)
                    .for_each(|(j, own)| columns.column_mut(j)[..n].copy_from_slice(own));
            }
        }
        let mut squares = vec![0.0; n];
        (0..=p).for_each(|j| squares.iter_mut().zip(columns.column(j)).for_each(|(sum, x)| *sum += x * x));
        let limit = budget.work_left().min(budget.seconds_left(0.0) * effort::UNIT);
        let mut design = Self {
            deviance,
            data,
            candidates,
            ridges,
            ridge,
            ranks: TermRanks::new(data, candidates),
            columns,
            compressed: OnceLock::new(),
            null_vectors: OnceLock::new(),
            origin,
            magnitudes: Magnitudes { row_weight: slope_length / (n as f64).sqrt(), slope_length },
            longest_contrast: 2.0 * squares.into_iter().fold(0.0, f64::max).sqrt(),
            is_independent: ridge >= LEAST_EIGENVALUE * slope_length / (n as f64).sqrt() && ridge > 0.0,
            has_splits: expansion.splits(&mut Splits::default()),
            longest_step: STEP_SHARE * limit + STEP_GRACE,
        };
        if !design.is_independent && design.can_bound(p) {
            let live = Vec::from_iter((0..candidates.terms.len()).flat_map(|term| design.live_columns(term)));
            design.is_independent = is_well_conditioned(&Padded::submatrix(&live, |j| data.gram_column(j)));
        }
        design
    }

    pub fn column(&self, j: usize) -> &[f64] {
        &self.columns.column(j)[..self.data.n()]
    }

    pub fn values(&self, columns: &[usize]) -> Vec<&[f64]> {
        columns.iter().map(|&j| self.column(j)).collect()
    }

    /// A column with the same inner products as the real one, and no more rows than need be.
    pub fn short_column(&self, j: usize) -> &[f64] {
        let count = self.data.p() + 1;
        if !self.data.is_compressible() {
            return self.column(j);
        }
        let compressed = self.compressed.get_or_init(|| compress(&self.values(&Vec::from_iter(0..count))));
        &compressed[j * count..][..count]
    }

    /// Combinations of the columns that are 0, with a 1 for the last column of each. Columns that are only nearly
    /// dependent take no part.
    pub fn null_vectors(&self) -> &[Vec<f64>] {
        self.null_vectors.get_or_init(|| {
            let (mut basis, mut columns, mut vectors) = (Basis::default(), Vec::new(), Vec::new());
            let is_sought = !self.is_independent && self.ridge == 0.0 && self.can_bound(self.data.p());
            for j in self.columns_of(&Vec::from_iter((0..self.candidates.terms.len()).filter(|_| is_sought)))
            {
                let magnification = basis.push(self.short_column(j).to_vec());
                if magnification == 0.0 {
                    let (mut vector, coefficients) =
                        (vec![0.0; self.data.p() + 1], basis.coefficients(&basis.triangle[columns.len()]));
                    columns
                        .iter()
                        .zip(coefficients)
                        .chain([(&j, -1.0)])
                        .for_each(|(&i, coefficient)| vector[i] = -coefficient);
                    vectors.push(vector);
                }
                if magnification > 0.0 && magnification < LARGEST_MAGNIFICATION {
                    columns.push(j)
                } else {
                    basis.split_off(columns.len());
                }
            }
            vectors
        })
    }

    /// The ridge penalty of each of these columns, or none at all.
    pub fn ridges(&self, columns: &[usize]) -> Vec<f64> {
        let penalty = |&j: &usize| self.ridges.get(j).copied().unwrap_or(0.0);
        columns.iter().filter(|_| self.ridge > 0.0).map(penalty).collect()
    }

    /// The columns of a term that are not constant.
    pub fn live_columns(&self, term: usize) -> impl Iterator<Item = usize> + '_ {
        self.candidates.terms[term].clone().filter(|&j| self.data.scales()[j].length > 0.0)
    }

    /// The columns of a model with these terms: the intercept, then each term's in turn.
    pub fn columns_of<'t>(&self, terms: impl IntoIterator<Item = &'t usize>) -> Vec<usize> {
        let intercept = self.deviance.has_intercept().then_some(self.data.p());
        intercept.into_iter().chain(terms.into_iter().flat_map(|&term| self.live_columns(term))).collect()
    }

    /// The number of columns of these terms, which their rank cannot exceed.
    pub fn width(&self, terms: &[usize]) -> usize {
        terms.iter().map(|&term| self.candidates.terms[term].len()).sum()
    }

    /// Whether these columns are far enough from dependent for a rough fit's bounds to hold.
    pub fn are_independent(&self, columns: &[&[f64]]) -> bool {
        self.is_independent || is_well_conditioned(&Padded::gram(columns))
    }

    /// Whether the information on this many columns is of use as a bound, and can be afforded. Without a ridge, half as
    /// many columns as there are rows can usually separate them. With one, the data add little to it beyond as many.
    pub fn can_bound(&self, columns: usize) -> bool {
        columns <= self.data.n() / if self.ridge > 0.0 { 1 } else { 2 } && self.can_afford(columns)
    }

    /// Whether the steps of a bound on this many columns are short beside the limits.
    pub fn can_afford(&self, columns: usize) -> bool {
        let n = self.data.n();
        effort::information(n, columns).max(effort::dual_bound(n, columns, columns, false)) as f64
            <= self.longest_step
    }
}

fn is_well_conditioned(gram: &Padded) -> bool {
    Cholesky::default().factor(gram, &vec![LEAST_EIGENVALUE; gram.count()], &|| false)
}
