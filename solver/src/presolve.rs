//! Sets aside the terms that cannot improve any subset: constant columns, and copies of earlier columns.

use crate::algebra::dot;
use crate::search::{Entry, SolutionPool};
use crate::{Candidates, Problem, Question};

/// Copies have the same correlation with y to within this.
const SAME_CORRELATION: f64 = 1e-10;
/// How many columns with the same correlation are tried as originals. Missing a copy only costs time.
const MOST_COMPARISONS: usize = 16;

/// The terms that a search chooses among.
pub(crate) struct FreeTerms {
    /// Ascending, and at least as many as any question for one size needs.
    useful: Vec<usize>,
    /// The terms that stand in for a copy.
    copied: Vec<usize>,
}

impl FreeTerms {
    pub(crate) fn new(problem: &Problem, questions: &[Question]) -> Self {
        let candidates = &problem.candidates;
        let free = (0..candidates.terms.len()).filter(|term| candidates.forced.binary_search(term).is_err());
        // A redundant term can be exchanged for another at no loss, or under a criterion left out. But runners-up
        // may hold it, and a ridge penalty rewards sharing a coefficient between copies.
        let can_do_without = |question: &Question| {
            let can_shrink = || question.sizes.iter().all(|&size| question.allows_fewer(size, candidates));
            question.wants_one(candidates) && (question.criterion.is_none() || can_shrink())
        };
        let all = Self { useful: free.collect(), copied: Vec::new() };
        if problem.ridge > 0.0 || !questions.iter().all(can_do_without) {
            return all;
        }
        let (redundant, copied) = redundant_terms(problem);
        let others = Vec::from_iter(all.useful.iter().copied().filter(|&term| !redundant[term]));
        // The exchange needs a choice of terms to put in, which the constraints must not tell apart from it.
        let sizes = questions.iter().filter(|question| question.criterion.is_none());
        let most = sizes.map(|question| question.sizes[0] - candidates.forced.len()).max();
        if most.is_some_and(|most| most >= others.len()) {
            return all;
        }
        let is_spared = |term: usize| {
            redundant[term] && candidates.constraints.can_spare(term, &others, most.unwrap_or(0))
        };
        Self { useful: all.useful.into_iter().filter(|&term| !is_spared(term)).collect(), copied }
    }

    /// A winner that holds a copied term has a twin that was never refitted, and that rounding may favour.
    pub(crate) fn account_for_copies(&self, pool: &mut SolutionPool) {
        let has_twin = |entry: &&Entry| entry.subset.terms.iter().any(|term| self.copied.contains(term));
        if let Some(twin) = pool.entries().first().filter(has_twin).cloned() {
            pool.reject(&twin);
        }
    }

    pub(crate) fn useful(&self) -> &[usize] {
        &self.useful
    }
}

/// For each term, whether it is redundant; and the terms that have a copy.
fn redundant_terms(problem: &Problem) -> (Vec<bool>, Vec<usize>) {
    let (data, Candidates { terms, constraints, .. }) = (problem.data, &problem.candidates);
    let mut redundant: Vec<bool> =
        terms.iter().map(|term| term.clone().all(|j| data.scales()[j].length == 0.0)).collect();
    let strength = |term: usize| data.correlations()[terms[term].start].abs();
    let column = |term: usize| data.column(terms[term].start);
    let mut singles: Vec<usize> =
        (0..terms.len()).filter(|&term| terms[term].len() == 1 && !redundant[term]).collect();
    singles.sort_by(|&a, &b| strength(a).total_cmp(&strength(b)));
    let mut copied = Vec::new();
    for run in singles.chunk_by_mut(|&a, &b| strength(b) - strength(a) <= SAME_CORRELATION) {
        run.sort_unstable_by(|&a, &b| constraints.load(a).total_cmp(&constraints.load(b)).then(a.cmp(&b)));
        let mut originals: Vec<usize> = Vec::new();
        for &term in run.iter() {
            match originals.iter().rev().take(MOST_COMPARISONS).find(|&&other| {
                constraints.can_replace(term, other) && are_copies(column(other), column(term))
            }) {
                Some(&original) => {
                    redundant[term] = true;
                    copied.push(original);
                }
                None => originals.push(term),
            }
        }
    }
    (redundant, copied)
}

/// Whether two unit columns agree, up to sign, to within the rounding that every bound allows for.
fn are_copies(a: &[f64], b: &[f64]) -> bool {
    let sign = dot(a, b).signum();
    a.iter().zip(b).map(|(a, b)| (a - sign * b).powi(2)).sum::<f64>().sqrt() <= 2.0 * f64::EPSILON
}
