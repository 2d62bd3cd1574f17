//! What a block offers: for each cost, the best set of its terms.

use super::block::{Block, Mask, members};
use super::knapsack::IMPOSSIBLE;
use super::levels::Levels;
use super::table::Table;
use crate::native::reduced::Reduced;

/// What a set of terms costs, and what its gain is worth.
#[derive(Clone, Copy)]
pub(super) enum Tariff {
    /// Each term costs 1, and each degree of freedom takes so much off the gain.
    Terms(f64),
    /// Each degree of freedom costs 1.
    Rank,
}

impl Tariff {
    /// The cost and the value of a set.
    #[inline(always)]
    pub fn of(self, mask: Mask, gain: f64, rank: usize) -> (usize, f64) {
        match self {
            Self::Terms(charge) => (mask.count_ones() as usize, gain - charge * rank as f64),
            Self::Rank => (rank, gain),
        }
    }

    fn charge(self) -> f64 {
        -self.of(0, 0.0, 1).1
    }
}

#[derive(Default)]
pub(super) struct Menu {
    table: Table,
    levels: Levels,
    has_levels: bool,
    /// For each cost, a bound on the value of the sets of that cost, at the last evaluation.
    pub values: Vec<f64>,
    /// The set that was best at the price then.
    pub best: Mask,
}

impl Menu {
    /// Fails with a term whose gain has no bound. `is_aliased` is as for [`Table::factor`].
    pub fn factor(
        &mut self,
        base: &Reduced,
        block: &Block,
        is_aliased: &mut dyn FnMut(Mask, usize, usize) -> bool,
    ) -> Result<(), usize> {
        self.has_levels = block.axis.is_some();
        let Some(axis) = &block.axis else { return self.table.factor(base, block, is_aliased) };
        let last = block.terms.end - 1;
        let is_live = !base.aliased[block.columns.clone()].contains(&true);
        let is_regular = self.levels.factor(block, axis).filter(|_| is_live).ok_or(last)?;
        if is_regular || is_aliased(self.levels.all() >> 1, last, 0) { Ok(()) } else { Err(last) }
    }

    /// Prices every set, given the block's part of g. False if the numbers are not finite.
    #[inline(always)]
    pub fn evaluate(&mut self, g: &[f64], tariff: Tariff, price: f64) -> bool {
        self.values.clear();
        if self.has_levels {
            let (best, surplus) = self.levels.best(g, price + tariff.charge());
            // A dependent whole has the gain and the rank of a set with a column less, but one more term.
            self.values.extend(
                (0..=g.len()).map(|cost| if cost == 0 { 0.0 } else { surplus + price * cost as f64 }),
            );
            self.best = best;
            return surplus.is_finite();
        }
        self.table.evaluate(g);
        self.values.resize(g.len() + 1, IMPOSSIBLE);
        let (mut total, mut best) = (0.0, f64::MIN);
        for ((&gain, &rank), mask) in self.table.gains.iter().zip(&self.table.ranks).zip(0..) {
            let (cost, value) = tariff.of(mask, gain, rank.into());
            total += gain;
            if value > self.values[cost] {
                self.values[cost] = value;
                if value - price * cost as f64 > best {
                    (best, self.best) = (value - price * cost as f64, mask);
                }
            }
        }
        total.is_finite()
    }

    /// For each term, the greatest sum of a set's value and `rest[cost]`, without the term and with it.
    pub fn best_by_term(&mut self, tariff: Tariff, price: f64, rest: &[f64], out: &mut [[f64; 2]]) {
        if !self.has_levels {
            let total = |mask, gain, rank| {
                let (cost, value) = tariff.of(mask, gain, rank);
                value + rest[cost]
            };
            return self.table.best_by_term(total, out);
        }
        let without = self.values.iter().zip(rest).map(|(value, rest)| value + rest).fold(f64::MIN, f64::max);
        let priced = (1..rest.len()).map(|cost| rest[cost] + price * cost as f64).fold(f64::MIN, f64::max);
        for (j, out) in out.iter_mut().enumerate() {
            *out = [without, self.levels.best_with(j, price + tariff.charge()) + priced];
        }
    }

    pub fn rank(&self, mask: Mask) -> usize {
        if self.has_levels { mask.count_ones() as usize } else { self.table.ranks[mask as usize].into() }
    }

    /// Appends the block's columns that count in this set.
    pub fn support(&self, mask: Mask, out: &mut Vec<usize>) {
        if self.has_levels { out.extend(members(mask)) } else { out.extend(self.table.support(mask)) }
    }

    /// Overwrites the entries of g on the set's support with `(D_TT)^-1 g_T`.
    pub fn solve(&self, mask: Mask, support: &[usize], values: &mut [f64]) {
        if self.has_levels {
            self.levels.solve(mask, values)
        } else {
            self.table.solve(mask, support, values)
        }
    }
}
