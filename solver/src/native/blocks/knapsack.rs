//! The best choice of one set from each block, by dynamic programming over the total cost.

/// The value of a cost that no set has. Sums of many of these stay finite.
pub(super) const IMPOSSIBLE: f64 = -1e200;

#[derive(Default)]
pub(super) struct Knapsack {
    /// The number of totals.
    length: usize,
    /// Before each block and after the last, the greatest value for each total so far.
    reached: Vec<f64>,
    ahead: Vec<f64>,
    next: Vec<f64>,
    rest: Vec<f64>,
}

#[inline(always)]
fn raise(targets: &mut [f64], sources: &[f64], value: f64) {
    for (target, source) in targets.iter_mut().zip(sources) {
        *target = if source + value > *target { source + value } else { *target };
    }
}

impl Knapsack {
    /// The greatest value for each total cost below `length`, given each block's values by cost.
    #[inline(always)]
    pub fn solve<'v>(&mut self, blocks: impl ExactSizeIterator<Item = &'v [f64]>, length: usize) -> &[f64] {
        self.length = length;
        self.reached.clear();
        self.reached.resize((blocks.len() + 1) * length, IMPOSSIBLE);
        self.reached[0] = 0.0;
        for (index, values) in blocks.enumerate() {
            let (before, after) = self.reached[index * length..][..2 * length].split_at_mut(length);
            for (cost, &value) in
                values.iter().enumerate().take(length).filter(|(_, value)| **value > IMPOSSIBLE)
            {
                raise(&mut after[cost..], before, value);
            }
        }
        &self.reached[self.reached.len() - length..]
    }

    /// Starts a pass from the last block back to the first. Each total ends with the loss of what it `needed`.
    pub fn turn_back(&mut self, needed: &[f64]) {
        self.ahead.clear();
        self.ahead.extend(needed.iter().map(|needed| -needed));
    }

    /// For each cost of this block, the best that all the others and the ending can add.
    #[inline(always)]
    pub fn step_back(&mut self, index: usize, values: &[f64]) -> &[f64] {
        let before = &self.reached[index * self.length..][..self.length];
        self.next.clear();
        self.next.resize(self.length, IMPOSSIBLE);
        self.rest.clear();
        self.rest.resize(values.len(), IMPOSSIBLE);
        for (cost, &value) in
            values.iter().enumerate().take(self.length).filter(|(_, value)| **value > IMPOSSIBLE)
        {
            let sums = before.iter().zip(&self.ahead[cost..]).map(|(before, ahead)| before + ahead);
            self.rest[cost] = sums.fold(IMPOSSIBLE, |most, sum| if sum > most { sum } else { most });
            raise(&mut self.next, &self.ahead[cost..], value);
        }
        std::mem::swap(&mut self.ahead, &mut self.next);
        &self.rest
    }
}
