//! Tries every way of adding the last term or two, where that is quicker than any bound.

use super::projection::Projection;
use super::reduced::Reduced;
use super::tree::Explorer;
use crate::algebra::padded::Padded;

/// The most terms that are chosen by enumeration.
pub(super) const MOST_ENUMERATED: usize = 2;
const BARRED: f64 = 1e300;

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

    /// Offers every promising subset that holds `included` and `count <= 2` of `free`.
    pub(super) fn run(
        &mut self,
        base: &Reduced,
        included: &[usize],
        free: &[usize],
        count: usize,
        explorer: &mut Explorer,
    ) {
        let widths = base.widths(included, free, count);
        let mut cutoff = explorer.cutoff(widths.clone());
        self.projection.move_to(base, included);
        self.barred.fill(BARRED);
        free.iter()
            .map(|&term| base.columns(term))
            .filter(|span| span.len() == 1)
            .for_each(|span| self.barred[span.start] = 0.0);
        let mut offer = |projection: &Projection, cutoff: &mut f64| {
            let ruled_out = projection.rss() > *cutoff || *cutoff == f64::NEG_INFINITY;
            if !ruled_out {
                explorer.offer(base.with_fixed(projection.terms()));
                *cutoff = explorer.cutoff(widths.clone());
            }
        };
        let mut pushes = 1;
        match count {
            0 => offer(&self.projection, &mut cutoff),
            1 => pushes += self.add_last(base, free, &mut cutoff, &mut offer),
            _ => {
                for (place, &term) in free.iter().enumerate() {
                    self.barred[base.starts[term]] = BARRED;
                    self.projection.push(base, term);
                    pushes += 1 + self.add_last(base, &free[place + 1..], &mut cutoff, &mut offer);
                    self.projection.pop(base);
                }
            }
        }
        explorer.visit.work += pushes * self.projection.push_work();
        explorer.visit.nodes += 1;
    }

    /// Returns how many columns it pushed.
    fn add_last(
        &mut self,
        base: &Reduced,
        free: &[usize],
        cutoff: &mut f64,
        offer: &mut impl FnMut(&Projection, &mut f64),
    ) -> u64 {
        if !base.has_groups() && !self.projection.any_might_reach(&self.barred, *cutoff) {
            return 0;
        }
        let mut pushes = 0;
        for &term in free {
            let columns = base.columns(term);
            if columns.len() > 1 || self.projection.might_reach(columns.start, *cutoff) {
                pushes += columns.len() as u64;
                self.projection.push(base, term);
                offer(&self.projection, cutoff);
                self.projection.pop(base);
            }
        }
        pushes
    }
}
