//! Splits a problem whose cross-products would not fit in memory.
//!
//! Any r terms lie within r chunks of terms, so it is enough to search each choice of that many chunks.

use std::ops::Range;

/// The terms in all the chunks of one choice.
const CHOICE_TERMS: usize = 1024;
/// The terms in a chunk where only one is wanted, and cross-products are of no use.
const SINGLE_TERMS: usize = 32;

/// The choices of chunks that begin with `chosen` and go on with one of `next`.
#[derive(Clone)]
pub(super) struct Chunks {
    /// The terms to choose.
    pub(super) count: usize,
    length: usize,
    total: usize,
    chosen: Vec<usize>,
    next: Range<usize>,
}

impl Chunks {
    /// Every choice, for `count` of this many terms.
    pub(super) fn all(count: usize, terms: usize) -> Self {
        let length = if count == 1 { SINGLE_TERMS } else { (CHOICE_TERMS / count).max(1) };
        let total = terms.div_ceil(length);
        Self { count, length, total, chosen: Vec::new(), next: 0..total + 1 - count.min(total) }
    }

    /// The terms of a choice that is complete.
    pub(super) fn terms(&self, all: &[usize]) -> Option<Vec<usize>> {
        let chunk = |&chunk: &usize| all[chunk * self.length..].iter().take(self.length).copied();
        (self.wanted() == 0).then(|| self.chosen.iter().flat_map(chunk).collect())
    }

    /// The parts of an incomplete choice, each with its share of the whole.
    pub(super) fn split(mut self) -> Vec<(Self, f64)> {
        let Range { start, end } = self.next;
        if end - start > 1 {
            let middle = start.midpoint(end);
            let first = (1.0 - self.share_from(middle)) / (1.0 - self.share_from(end));
            let half = |next| Self { next, ..self.clone() };
            return vec![(half(middle..end), 1.0 - first), (half(start..middle), first)];
        }
        self.chosen.push(start);
        self.next = start + 1..self.total + 1 - self.wanted();
        vec![(self, 1.0)]
    }

    fn wanted(&self) -> usize {
        self.count.min(self.total) - self.chosen.len()
    }

    /// The ways to pick the wanted chunks from `chunk` on, over the ways from the first of `next` on.
    fn share_from(&self, chunk: usize) -> f64 {
        let left = |from: usize, picked: usize| (self.total - from).saturating_sub(picked) as f64;
        (0..self.wanted()).map(|picked| left(chunk, picked) / left(self.next.start, picked)).product()
    }
}
