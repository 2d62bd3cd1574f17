//! Tries every way of adding the last term or two, where that is quicker than any bound.

use std::sync::Arc;

use super::node::{Bound, Explorer, Node, Region};
use super::projection::Projection;
use super::reduced::Reduced;
use crate::algebra::padded::Padded;
use crate::ranks::RankRange;

/// The most terms that are chosen by enumeration.
pub(super) const MOST_ENUMERATED: usize = 2;
const BARRED: f64 = 1e300;
/// The least effort after which the remaining pairs are deferred.
const STRETCH_WORK: u64 = 2_000_000;

pub(super) struct Enumeration;

impl Bound for Enumeration {
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool {
        if count <= MOST_ENUMERATED {
            explorer.with_scratch(|enumerator: &mut Enumerator, explorer| {
                enumerator.restart(base);
                enumerator.run(base, &[], &Vec::from_iter(0..base.terms.len()), count, explorer);
            });
        }
        count <= MOST_ENUMERATED
    }
}

#[derive(Default)]
pub(super) struct Enumerator {
    projection: Projection,
    /// 0 at each single column that may still be the last one added.
    barred: Padded,
}

impl Enumerator {
    /// Prepares for work on `base`.
    pub(super) fn restart(&mut self, base: &Reduced) {
        self.projection.restart(base);
        self.barred.reshape(base.size(), 1);
    }

    /// Offers every promising subset that holds `included` and `count <= 2` of `free`, or defers some.
    pub(super) fn run(
        &mut self,
        base: &Arc<Reduced>,
        included: &[usize],
        free: &[usize],
        count: usize,
        explorer: &mut Explorer,
    ) {
        let ranks = base.ranks(included, free, count);
        self.projection.move_to(base, included);
        self.barred.fill(BARRED);
        let singles = free.iter().map(|&term| base.columns(term)).filter(|span| span.len() == 1);
        singles.for_each(|span| self.barred[span.start] = 0.0);
        explorer.visit.nodes += 1;
        explorer.visit.work += self.projection.push_work();
        match count {
            0 => self.offer(base, explorer),
            1 => self.add_last(base, free, &ranks, explorer),
            _ => self.add_two(base, free, &ranks, explorer),
        }
    }

    fn add_two(&mut self, base: &Arc<Reduced>, free: &[usize], ranks: &RankRange, explorer: &mut Explorer) {
        // Near ties can send every pair to be refitted, which is too long to go without a look at the limits.
        let deadline = explorer.visit.work + STRETCH_WORK.max(4 * (free.len() * free.len()) as u64);
        for (place, &term) in free.iter().enumerate() {
            if explorer.visit.work > deadline {
                let (included, free) = (self.projection.terms().to_vec(), free[place..].to_vec());
                let rest = Region { base: base.clone(), included, free, count: 2 };
                return explorer.visit.defer_unbounded(Node::Region(rest), 0.0);
            }
            self.barred[base.starts[term]] = BARRED;
            self.push(base, term, explorer);
            self.add_last(base, &free[place + 1..], ranks, explorer);
            self.projection.pop(base);
        }
    }

    fn add_last(&mut self, base: &Reduced, free: &[usize], ranks: &RankRange, explorer: &mut Explorer) {
        let cutoff = explorer.cutoff(ranks.clone());
        if !base.has_groups() && !self.projection.any_might_reach(&self.barred, cutoff) {
            return;
        }
        for &term in free {
            let columns = base.columns(term);
            if columns.len() > 1 || self.projection.might_reach(columns.start, cutoff) {
                self.push(base, term, explorer);
                self.offer(base, explorer);
                self.projection.pop(base);
            }
        }
    }

    fn push(&mut self, base: &Reduced, term: usize, explorer: &mut Explorer) {
        explorer.visit.work += base.columns(term).len() as u64 * self.projection.push_work();
        self.projection.push(base, term);
    }

    /// Offers the terms on the stack, unless their bound rules them out. Dependent terms have no bound.
    fn offer(&self, base: &Reduced, explorer: &mut Explorer) {
        let (rank, rss) = (base.rank_with(self.projection.terms()), self.projection.rss());
        let is_hopeless = || explorer.cutoff(base.fixed_rank..=rank) == f64::NEG_INFINITY;
        if !(rss > explorer.cutoff(rank..=rank) || is_hopeless()) {
            explorer.offer(base.with_fixed(self.projection.terms()));
        }
    }
}
