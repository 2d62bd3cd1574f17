//! Splits a problem with exactly dependent columns into cases of full rank, in which coefficients have proved bounds.
//!
//! Take the terms whose columns make up one dependence. Either the first is out; or it is in and the second is out;
//! and so on; or all are in, and then one column adds nothing and may be held at 0.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::algebra::Basis;
use crate::native::dependence::{DEPENDENT_GAIN, circuit};
use crate::ranks::{RankRange, TermRanks};
use crate::search::{Entry, Halt};
use crate::{Problem, Question, Refit};

/// Beyond this many cases, or columns, one model with an assumed box is the lesser evil.
const MOST_CASES: usize = 4096;
const MOST_COLUMNS: usize = 256;
/// The most multiply-adds spent on the fit of all of a case's columns, which is the only bound that needs no box.
const FULL_FIT_WORK: usize = 200_000_000;

/// The subsets that hold `chosen` and none of `banned`.
#[derive(Clone, Default)]
pub(super) struct Case {
    pub chosen: Vec<usize>,
    pub banned: Vec<usize>,
    /// Columns of chosen terms that add nothing to the others.
    pub aliased: Vec<usize>,
    /// For each term, the least and the most that it adds to the rank.
    pub ranks: TermRanks,
    /// No subset has a lower objective.
    pub bound: f64,
}

impl Case {
    /// The whole problem.
    pub fn whole(problem: &Problem) -> Self {
        Self { chosen: problem.candidates.forced.clone(), ..Self::default() }
    }

    /// Cases that hold each subset once. With `split` they have full rank, if a moderate number can.
    pub fn all(problem: &Problem, split: bool, halt: &Halt) -> Vec<Arc<Self>> {
        let (data, ranks) = (problem.data, TermRanks::new(problem.data, &problem.candidates));
        let can_split =
            split && problem.ridge == 0.0 && ranks.least != ranks.most && data.p() <= MOST_COLUMNS;
        let cases = can_split.then(|| Self::of_full_rank(problem, halt)).flatten();
        let cases = cases.unwrap_or_else(|| vec![Self { ranks, ..Self::whole(problem) }]);
        let bounded =
            |case: Self| Arc::new(Self { bound: if halt() { 0.0 } else { case.full_fit(problem) }, ..case });
        cases.into_iter().map(bounded).collect()
    }

    /// The columns of these terms that can have a coefficient.
    pub fn columns(&self, problem: &Problem, terms: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let terms: Vec<usize> = terms.into_iter().filter(|term| !self.banned.contains(term)).collect();
        let is_live = |j: &usize| problem.data.scales()[*j].length > 0.0 && !self.aliased.contains(j);
        problem.candidates.columns_of(&terms).into_iter().filter(is_live).collect()
    }

    /// The parts of a question that HiGHS proves one by one. A criterion has one for each size and sure rank.
    pub fn slices(self: &Arc<Self>, problem: &Problem, question: &Question) -> Vec<Slice> {
        let (candidates, TermRanks { least, most }) = (&problem.candidates, &self.ranks);
        let free = (0..least.len()).filter(|term| !self.chosen.contains(term) && !self.banned.contains(term));
        if question.criterion.is_none() {
            let (size, fewest) = (question.sizes[0], self.chosen.len());
            let slice = || Slice { case: self.clone(), size, width: None, ranks: 0..=0 };
            return Vec::from_iter((fewest..=fewest + free.count()).contains(&size).then(slice));
        }
        // For each size and sum of least ranks that some subset has, the greatest sum of the most.
        let sum = |ranks: &[usize]| self.chosen.iter().map(|&term| ranks[term]).sum::<usize>();
        let mut reached = BTreeMap::from([((self.chosen.len(), sum(least)), sum(most))]);
        for term in free {
            for ((size, low), high) in
                reached.clone().into_iter().filter(|((size, _), _)| Some(size) < question.sizes.last())
            {
                let known = reached.entry((size + 1, low + least[term])).or_default();
                *known = (high + most[term]).max(*known);
            }
        }
        let slice = |((size, low), high): ((usize, usize), usize)| {
            let fewest =
                if question.skips_redundant(size, candidates) { size - candidates.forced.len() } else { 0 };
            Slice { case: self.clone(), size, width: Some(low), ranks: low.max(fewest)..=high }
        };
        reached.into_iter().filter(|((size, _), _)| question.allows(*size)).map(slice).collect()
    }

    fn of_full_rank(problem: &Problem, halt: &Halt) -> Option<Vec<Self>> {
        let terms = &problem.candidates.terms;
        let (mut open, mut cases) = (vec![Self::whole(problem)], Vec::new());
        while let Some(mut case) = open.pop() {
            if halt() || open.len() + cases.len() > MOST_CASES {
                return None;
            }
            let columns = case.columns(problem, 0..terms.len());
            let Some(circuit) = first_dependence(problem, &columns) else {
                let ranks: Vec<usize> =
                    (0..terms.len()).map(|term| case.columns(problem, [term]).len()).collect();
                cases.push(Self { ranks: TermRanks { least: ranks.clone(), most: ranks }, ..case });
                continue;
            };
            // Columns that fill the space of the rows depend on each other in far too many ways.
            if circuit.len() + 1 >= problem.data.n() {
                return None;
            }
            for term in circuit.iter().map(|&j| terms.partition_point(|term| term.end <= j)) {
                if !case.chosen.contains(&term) {
                    open.push(Self { banned: [&case.banned[..], &[term]].concat(), ..case.clone() });
                    case.chosen.push(term);
                }
            }
            case.aliased.extend(circuit.last());
            open.push(case);
        }
        Some(cases)
    }

    /// The objective with every column in, or 0 where that would take long.
    fn full_fit(&self, problem: &Problem) -> f64 {
        let (data, n, p) = (problem.data, problem.data.n(), problem.data.p());
        if (n + p) * p * p > FULL_FIT_WORK {
            return 0.0;
        }
        let full = Refit::new(data, &self.columns(problem, 0..problem.candidates.terms.len()), problem.ridge);
        (full.objective.sqrt() - full.residual_error() - DEPENDENT_GAIN).max(0.0).powi(2)
            * data.total_sum_of_squares()
    }
}

/// The first of these columns that depends on earlier ones, after those that it depends on.
fn first_dependence(problem: &Problem, columns: &[usize]) -> Option<Vec<usize>> {
    let (sources, mut basis) = (problem.data.short_columns(), Basis::default());
    let place = columns.iter().position(|&j| basis.push(sources[j].to_vec()) == 0.0)?;
    circuit(problem, &columns[..=place])
}

/// The subsets that one proof is about.
#[derive(Clone)]
pub(super) struct Slice {
    pub case: Arc<Case>,
    pub size: usize,
    /// Under a criterion, the sum of their terms' least ranks.
    pub width: Option<usize>,
    pub ranks: RankRange,
}

impl Slice {
    pub fn covers(&self, entry: &Entry) -> bool {
        let (terms, case) = (&entry.subset.terms, &self.case);
        terms.len() == self.size
            && case.chosen.iter().all(|term| terms.contains(term))
            && !case.banned.iter().any(|term| terms.contains(term))
            && self.width.is_none_or(|width| width == terms.iter().map(|&term| case.ranks.least[term]).sum())
    }
}
