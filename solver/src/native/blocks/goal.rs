//! What a node's free terms must achieve to matter, in the terms of the block bound.

use std::ops::RangeInclusive;

use super::menu::Tariff;
use crate::native::node::Explorer;
use crate::native::reduced::Reduced;
use crate::ranks::{RankRange, sums};

/// No gain lies outside these, the response having unit length. They keep what is needed finite.
const GAINS: (f64, f64) = (-1.0, 2.0);
/// What is needed at a cost that is not allowed.
const UNREACHABLE: f64 = 1e100;

/// Which of a node's subsets are wanted, counting what is already in.
#[derive(Clone)]
pub(super) enum Quota {
    Terms(usize),
    Rank(RankRange),
}

pub(super) struct Goal {
    pub tariff: Tariff,
    /// The value needed at each total cost.
    pub needed: Vec<f64>,
    /// The least cost allowed.
    pub least: usize,
}

impl Goal {
    /// `None` if no subset can matter, given that none has an objective below `floor`.
    pub fn new(base: &Reduced, quota: &Quota, floor: f64, explorer: &Explorer) -> Option<Self> {
        let question = explorer.visit.pool.question();
        let cutoff = |added: usize| explorer.cutoff(base.fixed_rank + added..=base.fixed_rank + added);
        let needed = |added: usize| (base.rss - cutoff(added)).clamp(GAINS.0, GAINS.1);
        let room =
            if let Quota::Terms(size) = quota { size } else { question.sizes.last()? } - base.fixed.len();
        let ranks = sums(0, base.term_ranks.iter().copied(), room);
        let (tariff, least, needed) = match quota {
            Quota::Terms(_) if question.criterion.is_none() => (Tariff::Terms(0.0), room, vec![needed(0)]),
            // A line under what is needed turns the criterion into a charge for each degree of freedom.
            Quota::Terms(_) => {
                let (fewest, most) = ranks.into_inner();
                let charge = ((needed(most) - needed(fewest)) / (most - fewest).max(1) as f64).max(0.0);
                let intercepts = (0..=most).map(|added| needed(added) - charge * added as f64);
                (Tariff::Terms(charge), room, vec![intercepts.fold(GAINS.1, f64::min)])
            }
            Quota::Rank(wanted) => {
                let most = wanted.end().checked_sub(base.fixed_rank)?.min(*ranks.end());
                let mut open = (wanted.start().saturating_sub(base.fixed_rank)..=most)
                    .filter(|&added| cutoff(added) >= floor);
                let least = open.next()?;
                (Tariff::Rank, least, (least..=open.next_back().unwrap_or(least)).map(needed).collect())
            }
        };
        Some(Self { tariff, needed: [vec![UNREACHABLE; least], needed].concat(), least })
    }

    pub fn most(&self) -> usize {
        self.needed.len() - 1
    }

    /// The slope of the [chord](Self::chord).
    pub fn slope(&self) -> f64 {
        let rise = self.needed[self.most()] - self.needed[self.least];
        (rise / (self.most() - self.least).max(1) as f64).max(0.0)
    }

    /// The line through the ends of what is needed.
    pub fn chord(&self, cost: f64) -> f64 {
        self.needed[self.least] + self.slope() * (cost - self.least as f64)
    }

    /// The lowest key of the subsets of these costs, given a bound on the value at each cost and on every objective.
    pub fn lowest_key(
        &self,
        base: &Reduced,
        costs: RangeInclusive<usize>,
        (values, floor): (&[f64], f64),
        explorer: &Explorer,
    ) -> f64 {
        let key = |gain: f64, added: usize| {
            explorer.lowest_key((base.rss - gain).max(floor), base.fixed_rank + added)
        };
        match self.tariff {
            Tariff::Rank => costs.map(|cost| key(values[cost], cost)).fold(f64::INFINITY, f64::min),
            Tariff::Terms(charge) => {
                let most = if explorer.visit.pool.question().criterion.is_some() { base.size() } else { 0 };
                (0..=most)
                    .map(|added| key(values[self.least] + charge * added as f64, added))
                    .fold(f64::INFINITY, f64::min)
            }
        }
    }
}
