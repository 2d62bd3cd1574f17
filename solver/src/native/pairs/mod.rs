//! Exact search where there are more columns than rows, by branching on pairs.
//!
//! A subset S beats the cutoff only if `H[S, S]` is not positive definite (see [`PairMatrix`]). By Gershgorin's
//! theorem an r x r correlation matrix can only fail to be so if some pair has a correlation of at least
//! `1 / (r - 1)`. Few pairs do. So the search takes each such pair as the strongest of S, conditions H on it, and
//! repeats with `r - 2`, leaving out whatever would have made a stronger pair at an earlier step.
//!
//! H is singular on dependent columns too, so every subset that might be charged less than its width is found.

mod matrix;
mod path;

use std::ops::Range;
use std::sync::Arc;

use self::matrix::{DOUBTFUL, PairMatrix};
use self::path::{Pair, Path};
use super::node::{Bound, Continuation, Explorer, Node, Region};
use super::reduced::{Reduced, SMALL_PIVOT};
use crate::algebra::Cholesky;
use crate::{Problem, effort};

/// The effort after which a search defers what is left of its node.
const STRETCH_WORK: u64 = 500_000;

/// More dependent columns than this are too many to branch away one by one.
const MOST_DEPENDENT: usize = 12;
/// The most terms for which pairs end in any useful time, each further one costing some thirty times more.
const MOST_REACHABLE: usize = 6;

/// The ridge penalty below which, by measurement, pairs beat the relaxation of a wide problem.
fn weak_ridge(count: usize) -> f64 {
    match count {
        ..=4 => 0.5,
        5..=MOST_REACHABLE => 0.2,
        _ => super::relaxation::NEGLIGIBLE_RIDGE,
    }
}

/// Whether this search will be left to do the proofs.
pub(super) fn is_wide(problem: &Problem, root: &Reduced) -> bool {
    problem.ridge < weak_ridge(MOST_REACHABLE) && root.lacks_rows(problem.data.n())
}

/// The two occasions for the search.
pub(super) enum StrongPairs {
    ForWideData,
    ForDependentColumns,
}

impl Bound for StrongPairs {
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool {
        let (problem, needed) = (explorer.problem, explorer.needed(base, count));
        let branch = match self {
            _ if needed <= 0.0 || (explorer.visit.halt)() => return false,
            Self::ForWideData if problem.ridge < weak_ridge(count) && base.lacks_rows(problem.data.n()) => {
                None
            }
            Self::ForWideData => return false,
            // Leaving a dependent term out restores the rank. Putting it in moves the dependence to fewer columns.
            Self::ForDependentColumns => {
                explorer.visit.work += 2 * effort::cholesky(base.size());
                let dependent =
                    Cholesky::default().dependent_columns(&base.gram, SMALL_PIVOT, MOST_DEPENDENT);
                let Some(&first) = dependent.first() else { return false };
                (dependent.len() < MOST_DEPENDENT || count > MOST_REACHABLE).then(|| base.owner(first))
            }
        };
        // The search takes single columns, so groups are branched on first.
        let branch = branch.or_else(|| (0..base.terms.len()).find(|&term| base.columns(term).len() > 1));
        let start = |search: &mut PairSearch, explorer: &mut Explorer| {
            search.start(base.clone(), count, needed, explorer)
        };
        if let Some(term) = branch.or_else(|| explorer.with_scratch(start).err()) {
            explorer.branch(base, term, count);
        }
        true
    }
}

impl Continuation for Pairs {
    fn resume(self: Box<Self>, explorer: &mut Explorer) {
        explorer
            .with_scratch(|search: &mut PairSearch, explorer| search.search(*self, STRETCH_WORK, explorer));
    }
}

/// Some of the strong pairs that follow a path.
struct Pairs {
    matrix: Arc<PairMatrix>,
    /// The columns to choose at the start of the path.
    count: usize,
    path: Vec<Pair>,
    next: Arc<Vec<Pair>>,
    range: Range<usize>,
}

/// Working memory for the search.
#[derive(Default)]
struct PairSearch {
    path: Path,
    lists: Vec<Vec<Pair>>,
    deadline: u64,
    deferred: Vec<(Pairs, f64)>,
}

impl PairSearch {
    /// Begins the search for `count` single columns that gain `needed`, or fails with a column to branch on first.
    fn start(
        &mut self,
        base: Arc<Reduced>,
        count: usize,
        needed: f64,
        explorer: &mut Explorer,
    ) -> Result<(), usize> {
        let setup = effort::pair_matrix(base.size());
        explorer.visit.work += setup;
        let matrix = Arc::new(PairMatrix::new(base, needed, explorer.visit.halt)?);
        let mut next = Vec::new();
        self.path.restart(&matrix, count);
        self.path.strong_pairs(&matrix, threshold(count), &mut next);
        explorer.visit.work += std::mem::take(&mut self.path.work);
        let range = 0..next.len();
        // A first stretch in keeping with the set-up often frees the matrix at once, and always shows the pace.
        let node = Pairs { matrix, count, path: Vec::new(), next: Arc::new(next), range };
        self.search(node, STRETCH_WORK.max(2 * setup), explorer);
        Ok(())
    }

    fn search(&mut self, node: Pairs, work: u64, explorer: &mut Explorer) {
        self.deadline = explorer.visit.work + work;
        self.path.restart(&node.matrix, node.count);
        for &pair in &node.path {
            // The doubtful columns were dealt with before the node was deferred.
            if self.path.push(&node.matrix, pair) {
                while self.path.take_doubtful().is_some() {}
            }
        }
        let fraction = 1.0 / node.range.len() as f64;
        if let Some(range) = self.try_pairs(&node, &node.next, node.range.clone(), fraction, explorer) {
            let fraction = fraction * range.len() as f64;
            defer(Pairs { range, ..node }, fraction, explorer);
        }
        self.deferred.drain(..).rev().for_each(|(node, fraction)| defer(node, fraction, explorer));
    }

    /// Searches below each pair, which is `fraction` of the node. Returns the range that it had no time for.
    fn try_pairs(
        &mut self,
        node: &Pairs,
        pairs: &[Pair],
        range: Range<usize>,
        fraction: f64,
        explorer: &mut Explorer,
    ) -> Option<Range<usize>> {
        for index in range.clone() {
            let has_advanced = index > range.start || self.path.pairs.len() > node.path.len();
            if has_advanced && explorer.visit.work > self.deadline {
                return Some(index..range.end);
            }
            // A prime stride mixes strong and weak pairs, so that the pace of the first predicts the rest.
            self.try_pair(
                node,
                pairs[(index as u64 * 1_000_000_007 % pairs.len() as u64) as usize],
                fraction,
                explorer,
            );
            explorer.visit.nodes += 1;
            explorer.visit.work += std::mem::take(&mut self.path.work);
        }
        None
    }

    fn try_pair(&mut self, node: &Pairs, pair: Pair, fraction: f64, explorer: &mut Explorer) {
        let count = node.count - 2 * (self.path.pairs.len() + 1);
        if count == 0 || pair.strength > 1.0 - DOUBTFUL {
            return self.hand_back(node, &pair.columns.map(|column| column as usize), explorer);
        }
        if self.path.push(&node.matrix, pair) {
            while let Some(column) = self.path.take_doubtful() {
                self.hand_back(node, &[column], explorer);
            }
        }
        if count >= 2 {
            let mut next = self.lists.pop().unwrap_or_default();
            self.path.strong_pairs(&node.matrix, threshold(count), &mut next);
            let fraction = fraction / next.len().max(1) as f64;
            if let Some(range) = self.try_pairs(node, &next, 0..next.len(), fraction, explorer) {
                let (matrix, path, fraction) =
                    (node.matrix.clone(), self.path.pairs.clone(), fraction * range.len() as f64);
                self.deferred
                    .push((Pairs { matrix, count: node.count, path, next: Arc::new(next), range }, fraction));
            } else {
                self.lists.push(next);
            }
        }
        self.path.pairs.pop();
    }

    /// The path and `extra` may beat the cutoff already, or be dependent: H says nothing of their supersets.
    fn hand_back(&self, node: &Pairs, extra: &[usize], explorer: &mut Explorer) {
        let (base, mut included) = (&node.matrix.base, self.path.columns());
        included.extend(extra);
        let count = node.count - included.len();
        if count == 0 {
            return explorer.offer(base.with_fixed(&included));
        }
        let mut free = self.path.remaining();
        free.retain(|column| !extra.contains(column));
        explorer
            .visit
            .defer_unbounded(Node::Region(Region { base: base.clone(), included, free, count }), 0.0);
    }
}

/// The correlation that some pair among `count` columns must reach, less a margin for rounding.
fn threshold(count: usize) -> f64 {
    (1.0 - DOUBTFUL) / (count - 1) as f64
}

/// Defers the node in two halves, so that other lanes can take a share.
fn defer(node: Pairs, fraction: f64, explorer: &mut Explorer) {
    let Range { start, end } = node.range;
    for range in
        [start.midpoint(end)..end, start..start.midpoint(end)].into_iter().filter(|range| !range.is_empty())
    {
        let fraction = fraction * range.len() as f64 / (end - start) as f64;
        let half = Pairs {
            matrix: node.matrix.clone(),
            count: node.count,
            path: node.path.clone(),
            next: node.next.clone(),
            range,
        };
        explorer.visit.defer_unbounded(Node::Deferred(Box::new(half)), fraction);
    }
}
