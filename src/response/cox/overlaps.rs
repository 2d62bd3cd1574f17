//! Sums over risk sets that rows both enter and leave, by additions alone.
//!
//! Subtracting the rows that leave would cancel wherever one of them had the largest risk, and bounds would be wrong.
//! So each row's span of times is cut in two at the index with the most trailing zeros, as in a disjoint sparse table.
//! The pieces on one side of a cut are nested, and one running sum serves them all. That takes two additions for each
//! row, and for each distinct time at most one for each binary digit in the number of those.
//!
//! The additions are listed once. Each sum is kept relative to its own largest term, so no predictor is too wide.

use std::cmp::Reverse;
use std::ops::Range;

use bestsub_solver::{PartialSum, Splits};
use pulp::Simd;

use super::risk_sets::{Event, Scaling};
use crate::response::elementary::{exp_of_negative, fused};

/// About `exp(-200)`, the widest range of the predictor that splits are made for where no rows enter late.
const LEAST_FACTOR: f64 = 1e-87;

/// Sums are numbered: the rows, then the empty sum, then each join.
#[derive(Clone)]
pub(super) struct Overlaps {
    rows: usize,
    /// The two earlier sums that each join adds.
    joins: Vec<[u32; 2]>,
    /// For each event, the join of the survivors and the failures at its time, and the share of the latter that counts.
    denominators: Vec<(usize, f64)>,
    /// Each row with an event, and that join.
    failures: Vec<(usize, usize)>,
}

/// The part of a row's span that lies on one side of a cut.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    cut: usize,
    is_before: bool,
    length: Reverse<usize>,
    row: u32,
}

impl Overlaps {
    pub fn new(spans: &[Range<usize>], events: &[Event]) -> Self {
        let mut overlaps =
            Self { rows: spans.len(), joins: Vec::new(), denominators: Vec::new(), failures: Vec::new() };
        let (times, mut spans) = (Vec::from_iter(events.chunk_by(|a, b| a.end == b.end)), spans.to_vec());
        // A row is no survivor at the time of its own event, which is the first of its span.
        times.iter().flat_map(|tied| tied[0].start..tied[0].end).for_each(|row| spans[row].start += 1);
        let (empty, pieces) = (overlaps.rows as u32, pieces(&spans));
        let mut survivors = vec![empty; times.len()];
        for nested in pieces.chunk_by(|a, b| (a.cut, a.is_before) == (b.cut, b.is_before)) {
            let mut sum = empty;
            for (place, piece) in nested.iter().enumerate() {
                sum = overlaps.join(sum, piece.row);
                for distance in nested.get(place + 1).map_or(0, |next| next.length.0)..piece.length.0 {
                    let time = if piece.is_before { piece.cut - 1 - distance } else { piece.cut + distance };
                    survivors[time] = overlaps.join(survivors[time], sum);
                }
            }
        }
        for (tied, survivors) in times.into_iter().zip(survivors) {
            let rows = tied[0].start..tied[0].end;
            let failures = rows.clone().fold(empty, |sum, row| overlaps.join(sum, row as u32));
            let whole = overlaps.joins.len();
            overlaps.joins.push([survivors, failures]);
            overlaps.denominators.extend(tied.iter().map(|event| (whole, 1.0 - event.fraction)));
            overlaps.failures.extend(rows.map(|row| (row, whole)));
        }
        overlaps
    }

    fn join(&mut self, first: u32, second: u32) -> u32 {
        if first as usize == self.rows {
            return second;
        }
        self.joins.push([first, second]);
        (self.rows + self.joins.len()) as u32
    }

    /// The shift of the denominator of this event.
    pub fn shift_of(&self, scaling: &Scaling, event: usize) -> f64 {
        scaling.shifts[self.rows + 1 + self.denominators[event].0]
    }

    /// Scales the sums, and sets `shifted` in each row with an event to `eta` less the shift of its denominators.
    #[inline(always)]
    pub fn shift<S: Simd>(
        &self,
        eta: &[f64],
        Scaling { shifts, factors }: &mut Scaling,
        shifted: &mut [f64],
    ) {
        shifts.clear();
        shifts.extend(eta.iter().chain([&f64::NEG_INFINITY]));
        shifts.resize(self.rows + 1 + self.joins.len(), 0.0);
        factors.resize(self.joins.len(), [0.0; 2]);
        for (own, (&[first, second], factors)) in
            (self.rows + 1..).zip(self.joins.iter().zip(factors.iter_mut()))
        {
            let (first, second) = (shifts[first as usize], shifts[second as usize]);
            shifts[own] = if first > second { first } else { second };
            *factors = [first - shifts[own], second - shifts[own]];
        }
        factors.as_flattened_mut().iter_mut().for_each(|factor| *factor = exp_of_negative::<S>(*factor));
        shifted.fill(0.0);
        self.failures
            .iter()
            .for_each(|&(row, whole)| shifted[row] = eta[row] - shifts[self.rows + 1 + whole]);
    }

    /// Hands `each` every event's sums over its risk set, given the rows' values in `sums`.
    #[inline(always)]
    pub fn sum<S: Simd, const N: usize>(
        &self,
        scaling: &Scaling,
        sums: &mut Vec<[f64; N]>,
        mut each: impl FnMut(usize, [f64; N]),
    ) {
        sums.resize(self.rows + 1 + self.joins.len(), [0.0; N]);
        for (join, (&sides, &factors)) in self.joins.iter().zip(&scaling.factors).enumerate() {
            sums[self.rows + 1 + join] = joined::<S, N>(sums, sides, factors);
        }
        for (event, &(whole, share)) in self.denominators.iter().enumerate() {
            let [survivors, failures] = scaling.factors[whole];
            each(event, joined::<S, N>(sums, self.joins[whole], [survivors, share * failures]));
        }
    }

    /// The same joins as splits, given the rows' risks and the events' weights. False if a share has underflowed.
    pub fn split(&self, scaling: &Scaling, risks: &[f64], weights: &[f64], splits: &mut Splits) -> bool {
        let mut sums =
            Vec::from_iter(risks.iter().enumerate().map(|(row, &risk)| Some(PartialSum::row(row, risk))));
        sums.push(None);
        let mut is_positive = true;
        let mut joined = |splits: &mut Splits, sums: &[Option<PartialSum>], join: usize, share: f64| {
            let [first, second] = [0, 1].map(|side| {
                let (sum, factor) = (sums[self.joins[join][side] as usize]?, scaling.factors[join][side]);
                is_positive &= factor >= LEAST_FACTOR;
                Some(sum.times(factor))
            });
            Some(splits.join(first, second?.times(share)))
        };
        for join in 0..self.joins.len() {
            sums.push(joined(splits, &sums, join, 1.0));
        }
        for (&(whole, share), &weight) in self.denominators.iter().zip(weights) {
            let denominator =
                if share < 1.0 { joined(splits, &sums, whole, share) } else { sums[self.rows + 1 + whole] };
            denominator.into_iter().for_each(|sum| splits.add_term(sum, weight));
        }
        splits.finish();
        is_positive
    }

    /// The transpose: for each row, the sum of `values` over the events whose risk sets hold it.
    #[inline(always)]
    pub fn spread(&self, scaling: &Scaling, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.rows + 1 + self.joins.len()];
        let pass_down = |totals: &mut [f64], join: usize, values: [f64; 2]| {
            for side in 0..2 {
                totals[self.joins[join][side] as usize] += scaling.factors[join][side] * values[side];
            }
        };
        for (&(whole, share), value) in self.denominators.iter().zip(values) {
            pass_down(&mut totals, whole, [value, share * value]);
        }
        for join in (0..self.joins.len()).rev() {
            let total = totals[self.rows + 1 + join];
            pass_down(&mut totals, join, [total; 2]);
        }
        totals
    }
}

#[inline(always)]
fn joined<S: Simd, const N: usize>(sums: &[[f64; N]], sides: [u32; 2], factors: [f64; 2]) -> [f64; N] {
    let (mut first, second) = (sums[sides[0] as usize], sums[sides[1] as usize]);
    for (first, second) in first.iter_mut().zip(second) {
        *first = fused::<S>(factors[0], *first, factors[1] * second);
    }
    first
}

/// The pieces of all the spans: those on one side of a cut together, the longest first.
fn pieces(spans: &[Range<usize>]) -> Vec<Piece> {
    let mut pieces = Vec::with_capacity(2 * spans.len());
    for (row, span) in (0..).zip(spans).filter(|(_, span)| !span.is_empty()) {
        let digit = (span.start ^ (span.end - 1)).checked_ilog2().unwrap_or(0);
        let cut = (span.end - 1) >> digit << digit;
        for (is_before, length) in [(true, cut - span.start), (false, span.end - cut)] {
            pieces.extend((length > 0).then_some(Piece { cut, is_before, length: Reverse(length), row }));
        }
    }
    pieces.sort_unstable();
    pieces
}
