//! Exact search where there are more columns than rows, by branching on pairs.
//!
//! A subset S beats the cutoff only if `H[S, S]` is not positive definite (see [`PairMatrix`]). By Gershgorin's
//! theorem an r x r correlation matrix can only fail to be so if some pair has a correlation of at least
//! `1 / (r - 1)`. Few pairs do. So the search takes each such pair as the strongest of S, conditions H on it, and
//! repeats with `r - 2`, leaving out whatever would have made a stronger pair at an earlier step.

mod matrix;
mod path;

use std::ops::Range;
use std::sync::Arc;

use self::matrix::{DOUBTFUL, PairMatrix};
use self::path::{Pair, Path};
use super::reduced::Reduced;
use super::tree::{Explorer, Node, Region};

/// The effort after which a search defers what is left of its node.
const STRETCH_WORK: u64 = 500_000;

/// Some of the strong pairs that follow a path.
pub(super) struct Pairs {
    matrix: Arc<PairMatrix>,
    /// The columns to choose at the start of the path.
    count: usize,
    path: Vec<Pair>,
    next: Arc<Vec<Pair>>,
    range: Range<usize>,
}

/// Working memory for the search.
#[derive(Default)]
pub(super) struct PairSearch {
    path: Path,
    lists: Vec<Vec<Pair>>,
    deadline: u64,
    deferred: Vec<(Pairs, f64)>,
}

impl PairSearch {
    /// Begins the search for `count` single columns that gain `needed`, or fails with a column to branch on first.
    pub(super) fn start(
        &mut self,
        base: Arc<Reduced>,
        count: usize,
        needed: f64,
        explorer: &mut Explorer,
    ) -> Result<(), usize> {
        let setup = 5 * (base.size() * base.size()) as u64;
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

    pub(super) fn resume(&mut self, node: Pairs, explorer: &mut Explorer) {
        self.search(node, STRETCH_WORK, explorer);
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
        let widths = base.widths(&included, &free, count);
        explorer.defer(
            Node::Region(Region { base: base.clone(), included, free, count, inheritance: None }),
            0.0,
            widths,
            0.0,
        );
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
        explorer.visit.defer_unbounded(Node::Pairs(half), fraction);
    }
}
