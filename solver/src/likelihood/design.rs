//! A likelihood together with the columns that its linear predictor is made of.

use super::newton::Magnitudes;
use super::{Deviance, Splits};
use crate::algebra::padded::Padded;
use crate::algebra::{Basis, Cholesky, dot};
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
    pub ridge: f64,
    pub ranks: TermRanks,
    /// The data's columns. Without a ridge, those of one term are made orthogonal, which changes no subset's span.
    columns: Padded,
    /// The objective where every coefficient is 0.
    pub origin: f64,
    pub magnitudes: Magnitudes,
    /// Whether all the columns together are known to be independent.
    pub is_independent: bool,
    /// Whether the likelihood has opted into the perspective bound.
    pub has_splits: bool,
    /// The most effort that one step may take.
    longest_step: f64,
}

impl<'a> Design<'a> {
    pub fn new(deviance: &'a dyn Deviance, candidates: &'a Candidates, ridge: f64, budget: &Budget) -> Self {
        let (data, mut expansion) = (deviance.design(), deviance.expansion());
        let (n, p) = (data.n(), data.p());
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
        let limit = budget.work_left().min(budget.seconds_left(0.0) * effort::UNIT);
        let mut design = Self {
            deviance,
            data,
            candidates,
            ridge,
            ranks: TermRanks::new(data, candidates),
            columns,
            origin,
            magnitudes: Magnitudes { row_weight: slope_length / (n as f64).sqrt(), slope_length },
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

    /// The ridge penalty of each of these columns, or none at all.
    pub fn ridges(&self, columns: &[usize]) -> Vec<f64> {
        let penalty = |&j: &usize| if j == self.data.p() { 0.0 } else { self.ridge };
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

    /// Whether the information on this many columns is of use as a bound, and can be formed within the limits.
    /// Without a ridge, half as many columns as there are rows can usually separate them.
    pub fn can_bound(&self, columns: usize) -> bool {
        let n = self.data.n();
        let effort = effort::information(n, columns).max(effort::dual_bound(n, columns, columns, false));
        (2 * columns <= n || (self.ridge > 0.0 && columns <= 2 * n)) && effort as f64 <= self.longest_step
    }
}

fn is_well_conditioned(gram: &Padded) -> bool {
    Cholesky::default().factor(gram, &vec![LEAST_EIGENVALUE; gram.count()], &|| false)
}
