//! The terms that a local search draws on: all of them, or a promising few where p is too large for `X'X`.

use std::ops::Range;

use rayon::prelude::*;

use super::tableau::{BARRED, CrossProducts, Tableau};
use crate::algebra::{add_scaled, cross_products};
use crate::{Constraints, Problem, Refit, Tracker};

/// Terms added to a shortlist for their promise.
pub(super) const PROMISING_TERMS: usize = 1000;

/// After this many exchanges that break a rule, the term that would leave is taken to be needed.
const MOST_PASSED_OVER: usize = 20;

/// Free terms with their cross-products. The forced columns come first, and belong to no term.
pub(super) struct Shortlist {
    /// Each term's index in the problem, ascending.
    pub(super) terms: Vec<usize>,
    /// Each term's columns in the shortlist.
    pub(super) spans: Vec<Range<usize>>,
    /// For each column, the term that consists of it alone.
    pub(super) single_term_at: Vec<Option<usize>>,
    pub(super) forced_columns: usize,
    pub(super) has_groups: bool,
    pub(super) forced: Vec<usize>,
    pub(super) constraints: Constraints,
    pub(super) products: CrossProducts,
}

impl Shortlist {
    pub(super) fn new(problem: &Problem, terms: Vec<usize>) -> Self {
        let mut columns = problem.candidates.columns_of(&problem.candidates.forced);
        let forced_columns = columns.len();
        let (mut spans, mut single_term_at) = (Vec::new(), vec![None; forced_columns]);
        for (place, &term) in terms.iter().enumerate() {
            let start = columns.len();
            columns.extend(problem.candidates.terms[term].clone());
            spans.push(start..columns.len());
            single_term_at.resize(columns.len(), (columns.len() == start + 1).then_some(place));
        }
        let (gram, correlations) = problem.cross_products(&columns, problem.ridge);
        let has_groups = spans.iter().any(|span| span.len() > 1);
        Self {
            terms,
            spans,
            single_term_at,
            forced_columns,
            has_groups,
            forced: problem.candidates.forced.clone(),
            constraints: problem.candidates.constraints.clone(),
            products: CrossProducts { gram, correlations },
        }
    }

    /// The terms of the given subsets, and those among `free` that best explain what each subset leaves.
    pub(super) fn around(problem: &Problem, free: &[usize], subsets: &[Vec<usize>], at_least: usize) -> Self {
        let data = problem.data;
        let residual = |subset: &Vec<usize>| {
            let columns =
                problem.candidates.columns_of(&[problem.candidates.forced.as_slice(), subset].concat());
            let mut residual = data.y().to_vec();
            for (&j, coefficient) in
                columns.iter().zip(Refit::new(data, &columns, problem.ridge).coefficients)
            {
                add_scaled(&mut residual, -coefficient, data.column(j));
            }
            residual
        };
        let residuals: Vec<Vec<f64>> = subsets.par_iter().map(residual).collect();
        let residuals: Vec<&[f64]> = residuals.iter().map(Vec::as_slice).collect();
        let columns: Vec<&[f64]> = (0..data.p()).map(|j| data.column(j)).collect();
        let mut products = vec![0.0; residuals.len() * columns.len()];
        cross_products(&residuals, &columns, &mut products);

        let each = (PROMISING_TERMS.max(at_least) / subsets.len()).max(1);
        let mut chosen = vec![false; problem.candidates.terms.len()];
        subsets.iter().flatten().for_each(|&term| chosen[term] = true);
        for index in 0..subsets.len() {
            let promise = |term: usize| -> f64 {
                problem.candidates.terms[term]
                    .clone()
                    .map(|j| products[j * subsets.len() + index].powi(2))
                    .sum()
            };
            let mut ranked: Vec<_> =
                free.iter().filter(|&&term| !chosen[term]).map(|&term| (promise(term), term)).collect();
            if each < ranked.len() {
                ranked.select_nth_unstable_by(each, |a, b| b.0.total_cmp(&a.0));
            }
            ranked.iter().take(each).for_each(|&(_, term)| chosen[term] = true);
        }
        Self::new(problem, free.iter().copied().filter(|&term| chosen[term]).collect())
    }

    /// The constraints, followed from the forced terms on.
    pub(super) fn tracker(&self) -> Tracker<'_> {
        let mut tracker = self.constraints.tracker();
        self.forced.iter().for_each(|&term| tracker.add(term));
        tracker
    }

    /// How many rules are broken once a term of the shortlist has left and another has entered.
    pub(super) fn violation_after(
        &self,
        tracker: &mut Tracker,
        leaving: Option<usize>,
        entering: Option<usize>,
    ) -> usize {
        if self.constraints.is_empty() {
            return 0;
        }
        tracker.violation_after(leaving.map(|term| self.terms[term]), entering.map(|term| self.terms[term]))
    }

    /// The best single term to put in the place of the one in `slot`, with the RSS that results, if that is below
    /// `ceiling`. It breaks no more rules than are broken now.
    pub(super) fn best_exchange(
        &self,
        tableau: &mut Tableau,
        tracker: &mut Tracker,
        slot: usize,
        barred: &mut [f64],
        ceiling: f64,
    ) -> Option<(usize, f64)> {
        let (leaving, mut passed_over) = (self.single_term_at[tableau.columns()[slot]], Vec::new());
        let best = loop {
            match tableau
                .best_exchange(slot, barred, ceiling)
                .filter(|_| passed_over.len() < MOST_PASSED_OVER)
            {
                Some((column, _))
                    if self.violation_after(tracker, leaving, self.single_term_at[column])
                        > tracker.violation() =>
                {
                    barred[column] = BARRED;
                    passed_over.push(column);
                }
                best => break best,
            }
        };
        passed_over.into_iter().for_each(|column| barred[column] = 0.0);
        best.and_then(|(column, rss)| Some((self.single_term_at[column]?, rss)))
    }

    /// Room enough for a subset of `size` free terms and two more.
    pub(super) fn most_columns(&self, size: usize) -> usize {
        let widest = self.spans.iter().map(Range::len).max().unwrap_or(1);
        (self.forced_columns + (size + 2) * widest).min(self.products.gram.count()) + 1
    }

    /// The places in the shortlist of those of the terms that it holds.
    pub(super) fn places_of(&self, terms: &[usize]) -> Vec<usize> {
        terms.iter().filter_map(|term| self.terms.binary_search(term).ok()).collect()
    }
}
