//! Cox's partial likelihood, in time linear in n after one sort.
//!
//! Rows run by stratum and falling time, censored ones first among equals, so that every risk set is a prefix of its
//! stratum, unless rows enter late: [`Overlaps`] sums those. The
//! `l`-th of `d` tied events has, in Efron's rule, the denominator `(1 - l/d) S(end) + (l/d) S(start)`, where `S` is
//! the running sum of `w exp(eta)` and the tied events fill `start..end`. Breslow's rule has 0 for `l/d`.

use std::ops::Range;

use bestsub_solver::algebra::{self, lanes, weighted_gram};
use bestsub_solver::{PartialSum, Splits, vectorised};
use pulp::Simd;

use super::overlaps::Overlaps;
use super::risk_sets::{Event, RiskSets, Ties};
use crate::response::elementary::{exp_of_negative, fused, ln};
use crate::response::{Derivatives, Family, Observed, Offsets, Rows};

/// The widest range of `eta` for which one shift keeps every squared denominator from underflow.
const COMMON_SHIFT_RANGE: f64 = 200.0;
/// Columns whose running sums advance together, to hide the latency of each.
const INTERLEAVED: usize = 4;

#[derive(Clone)]
pub(super) struct Cox {
    pub rows: Vec<u32>,
    pub weights: Vec<f64>,
    pub offsets: Offsets,
    /// The weight of each row with an event, and 0 for the others.
    pub observed: Vec<f64>,
    pub events: Vec<Event>,
    /// For each event, the mean weight of the events at its time.
    pub event_weights: Vec<f64>,
    /// Rows beyond these are in no risk set.
    at_risk: usize,
    /// Runs of rows that share no risk set with others: the strata, cut wherever nobody is at risk throughout.
    blocks: Vec<Range<usize>>,
    /// The factor on a running sum as it passes to each row: 0 where a later block starts, and otherwise 1.
    restarts: Vec<f64>,
    pub overlaps: Option<Overlaps>,
}

/// A row's place in time.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub stratum: u32,
    pub time: f64,
    pub is_event: bool,
    pub row: u32,
}

/// The rows by stratum and falling time, censored ones first among equals.
pub(super) fn exits(rows: &Rows) -> Vec<Exit> {
    let (Observed { time, event, .. }, strata) = (rows.observed, rows.exposure.strata.as_ref());
    let exit = |&row: &u32| {
        let at = row as usize;
        Exit { stratum: strata.map_or(0, |strata| strata[at]), time: time[at], is_event: event[at], row }
    };
    let mut exits = Vec::from_iter(rows.indices.iter().map(exit));
    exits.sort_unstable_by(|a, b| {
        a.stratum.cmp(&b.stratum).then(b.time.total_cmp(&a.time)).then(a.is_event.cmp(&b.is_event))
    });
    exits
}

/// Moves the rows that are in no risk set to the end, and gives each of the others its span among the distinct times of
/// events, which are numbered in the same order.
fn spans(exits: &mut Vec<Exit>, starts: Option<&[f64]>) -> Vec<Range<usize>> {
    let mut moments =
        Vec::from_iter(exits.iter().filter(|exit| exit.is_event).map(|exit| (exit.stratum, exit.time)));
    moments.dedup();
    let (mut spans, mut idle) = (Vec::with_capacity(exits.len()), Vec::new());
    let (mut first, mut stratum_end) = (0, 0);
    exits.retain(|exit| {
        let is_later = |&&(stratum, time): &&(u32, f64)| {
            stratum < exit.stratum || (stratum == exit.stratum && time > exit.time)
        };
        first += moments[first..].iter().take_while(is_later).count();
        stratum_end += moments[stratum_end..].iter().take_while(|moment| moment.0 <= exit.stratum).count();
        let since = |starts: &[f64]| {
            moments[first..stratum_end].partition_point(|moment| moment.1 > starts[exit.row as usize])
        };
        let end = starts.map_or(stratum_end, |starts| first + since(starts));
        if first < end {
            spans.push(first..end)
        } else {
            idle.push(*exit)
        }
        first < end
    });
    exits.extend(idle);
    spans
}

impl Cox {
    pub fn new(mut rows: Rows) -> Self {
        let mut exits = exits(&rows);
        let spans = spans(&mut exits, rows.exposure.starts.as_deref());
        rows.indices = exits.iter().map(|exit| exit.row).collect();
        let (weights, at_risk) = (rows.own_weights(), spans.len());
        let observed =
            exits.iter().zip(&weights).map(|(exit, weight)| f64::from(exit.is_event) * weight).collect();
        let (mut events, mut event_weights, mut start) = (Vec::new(), Vec::new(), 0);
        for tied in exits.chunk_by(|a, b| (a.time, a.is_event, a.stratum) == (b.time, b.is_event, b.stratum))
        {
            let (count, end) = (tied.iter().map(|exit| rows.repeats_of(exit.row)).sum(), start + tied.len());
            if tied[0].is_event {
                let step = if *rows.observed.ties == Ties::Efron { 1.0 / count as f64 } else { 0.0 };
                events.extend((0..count).map(|l| Event { start, end, fraction: l as f64 * step }));
                event_weights.resize(events.len(), weights[start..end].iter().sum::<f64>() / count as f64);
            }
            start = end;
        }
        let (mut blocks, mut restarts) = (Vec::<Range<usize>>::new(), vec![1.0; at_risk]);
        let (mut reached, mut are_prefixes) = (0, true);
        for (row, span) in spans.iter().enumerate() {
            match blocks.last_mut().filter(|_| span.start < reached) {
                Some(block) => (block.end, are_prefixes) = (row + 1, are_prefixes && span.end == reached),
                None => {
                    blocks.push(row..row + 1);
                    restarts[row] = f64::from(row == 0);
                }
            }
            reached = reached.max(span.end);
        }
        let overlaps = (!are_prefixes).then(|| Overlaps::new(&spans, &events));
        let (offsets, rows) = (rows.own_offsets(), rows.indices);
        Self { rows, weights, offsets, observed, events, event_weights, at_risk, blocks, restarts, overlaps }
    }

    /// The events, time by time.
    pub fn tied(&self) -> impl Iterator<Item = &[Event]> {
        self.events.chunk_by(|a, b| a.end == b.end)
    }

    /// A column's mean over each event's risk set.
    pub fn means(&self, sets: &RiskSets, column: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.events.len()];
        let store = |event: usize, [sum]: [f64; 1]| means[event] = sum * sets.inverses[event];
        self.sum_over_risk_sets::<pulp::Scalar, 1>(sets, [column], &mut Vec::new(), store);
        means
    }

    /// Sets `shifted` to `eta` less a shift that no risk set's largest value exceeds or lies far below.
    #[inline(always)]
    fn shift<S: Simd>(&self, simd: S, eta: &[f64], shifted: &mut [f64], carries: &mut [f64]) {
        let (least, greatest) = extremes(simd, eta);
        carries.copy_from_slice(&self.restarts);
        if greatest - least <= COMMON_SHIFT_RANGE {
            return shifted.iter_mut().zip(eta).for_each(|(shifted, eta)| *shifted = eta - greatest);
        }
        let (mut done, mut shift) = (0, f64::NEG_INFINITY);
        for event in self.tied().map(|tied| tied[0]) {
            if carries[done] == 0.0 {
                shift = f64::NEG_INFINITY;
            }
            let raised = eta[done..event.end].iter().copied().fold(shift, f64::max);
            carries[done] = (shift - raised).exp();
            (done..event.end).for_each(|row| shifted[row] = eta[row] - raised);
            (done, shift) = (event.end, raised);
        }
    }

    /// Hands `each` every event's sums of `risk * column` over its risk set.
    #[inline(always)]
    fn sum_over_risk_sets<S: Simd, const N: usize>(
        &self,
        RiskSets { risks, carries, scaling, .. }: &RiskSets,
        columns: [&[f64]; N],
        running: &mut Vec<[f64; N]>,
        mut each: impl FnMut(usize, [f64; N]),
    ) {
        let n = self.at_risk;
        if let Some(overlaps) = &self.overlaps {
            running.clear();
            running.extend((0..n).map(|row| columns.map(|column| risks[row] * column[row])));
            return overlaps.sum::<S, N>(scaling, running, each);
        }
        running.resize(n + 1, [0.0; N]);
        let (columns, risks, carries) = (columns.map(|column| &column[..n]), &risks[..n], &carries[..n]);
        let mut sums = [0.0; N];
        for (row, stored) in running[1..=n].iter_mut().enumerate() {
            for (sum, column) in sums.iter_mut().zip(columns) {
                *sum = fused::<S>(*sum, carries[row], risks[row] * column[row]);
            }
            *stored = sums;
        }
        for (index, event) in self.events.iter().enumerate() {
            let (mut sums, before) = (running[event.end], running[event.start]);
            for (sum, before) in sums.iter_mut().zip(before) {
                *sum += event.fraction * (carries[event.start] * before - *sum);
            }
            each(index, sums);
        }
    }

    /// The transpose: each row gets its risk times the sum of `values` over the events whose risk sets hold it.
    #[inline(always)]
    fn spread_over_rows<S: Simd>(&self, sets: &RiskSets, values: impl Iterator<Item = f64>, out: &mut [f64]) {
        out.fill(0.0);
        if let Some(overlaps) = &self.overlaps {
            let shares = overlaps.spread(&sets.scaling, values);
            return out
                .iter_mut()
                .zip(sets.risks.iter().zip(shares))
                .for_each(|(out, (risk, share))| *out = risk * share);
        }
        for (event, value) in self.events.iter().zip(values) {
            out[event.end - 1] += (1.0 - event.fraction) * value;
            if event.fraction > 0.0 && event.start > 0 {
                out[event.start - 1] += event.fraction * sets.carries[event.start] * value;
            }
        }
        let (mut sum, mut carry) = (0.0, 1.0);
        for (out, (risk, &next)) in out.iter_mut().zip(sets.risks.iter().zip(&sets.carries)).rev() {
            sum = fused::<S>(sum, carry, *out);
            (*out, carry) = (risk * sum, next);
        }
    }

    #[inline(always)]
    fn loss_with<S: Simd>(&self, simd: S, eta: &[f64], at: &mut Derivatives) -> f64 {
        let (sets, eta) = (&mut at.risk_sets, &eta[..self.at_risk]);
        sets.risks.resize(self.at_risk, 0.0);
        sets.carries.resize(self.at_risk, 1.0);
        sets.inverses.resize(self.events.len(), 0.0);
        at.losses.resize(self.events.len(), 0.0);
        match &self.overlaps {
            Some(overlaps) => overlaps.shift::<S>(eta, &mut sets.scaling, &mut sets.risks),
            None => self.shift(simd, eta, &mut sets.risks, &mut sets.carries),
        }
        let numerators = lanes::dot(simd, &sets.risks, &self.observed);
        match &self.overlaps {
            // There each row is a sum with a shift of its own.
            Some(_) => sets.risks.fill(1.0),
            None => sets.risks.iter_mut().for_each(|risk| *risk = exp_of_negative::<S>(*risk)),
        }
        let (logs, mut running) = (&mut at.losses, std::mem::take(&mut sets.running));
        self.sum_over_risk_sets::<S, 1>(sets, [&self.weights], &mut running, |e, [sum]| logs[e] = sum);
        sets.running = running;
        sets.risks.iter_mut().zip(&self.weights).for_each(|(risk, weight)| *risk *= weight);
        for (inverse, log) in sets.inverses.iter_mut().zip(logs.iter_mut()) {
            (*inverse, *log) = (1.0 / *log, ln::<S>(*log));
        }
        lanes::dot(simd, logs, &self.event_weights) - numerators
    }

    /// The derivatives, from the risk sets that the loss left.
    #[inline(always)]
    fn differentiate<S: Simd>(&self, _simd: S, at: &mut Derivatives) {
        let hazards = self.event_weights.iter().zip(&at.risk_sets.inverses).map(|(w, inverse)| w * inverse);
        self.spread_over_rows::<S>(&at.risk_sets, hazards, &mut at.weights);
        for (residual, (observed, expected)) in
            at.residuals.iter_mut().zip(self.observed.iter().zip(&at.weights))
        {
            *residual = observed - expected;
        }
    }

    /// For each column in turn, its mean over each event's risk set times the root of the event's weight.
    #[inline(always)]
    fn scaled_means<S: Simd>(&self, _simd: S, sets: &RiskSets, columns: &[&[f64]]) -> Vec<f64> {
        let count = self.events.len();
        let scales: Vec<f64> =
            self.event_weights.iter().zip(&sets.inverses).map(|(w, i)| w.sqrt() * i).collect();
        let mut means = vec![0.0; count * columns.len().next_multiple_of(INTERLEAVED)];
        let mut running = Vec::new();
        for (group, means) in columns.chunks(INTERLEAVED).zip(means.chunks_mut(count * INTERLEAVED)) {
            let group = std::array::from_fn(|j| group[j.min(group.len() - 1)]);
            let store = |event: usize, sums: [f64; INTERLEAVED]| {
                sums.iter().enumerate().for_each(|(j, sum)| means[j * count + event] = sum * scales[event]);
            };
            self.sum_over_risk_sets::<S, INTERLEAVED>(sets, group, &mut running, store);
        }
        means.truncate(count * columns.len());
        means
    }

    #[inline(always)]
    fn curvature_with<S: Simd>(&self, _simd: S, at: &Derivatives, v: &[f64], out: &mut [f64]) {
        let sets = &at.risk_sets;
        let mut values = vec![0.0; self.events.len()];
        self.sum_over_risk_sets::<S, 1>(sets, [v], &mut Vec::new(), |e, [sum]| {
            values[e] = sum * sets.inverses[e] * sets.inverses[e] * self.event_weights[e];
        });
        self.spread_over_rows::<S>(sets, values.into_iter(), out);
        out.iter_mut().zip(v.iter().zip(&at.weights)).for_each(|(out, (v, weight))| *out = v * weight - *out);
    }
}

#[inline(always)]
fn extremes<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let (vectors, tail) = S::as_simd_f64s(values);
    let first = simd.splat_f64s(values.first().copied().unwrap_or(0.0));
    let (mut least, mut greatest) = (first, first);
    for &vector in vectors {
        (least, greatest) = (simd.min_f64s(least, vector), simd.max_f64s(greatest, vector));
    }
    let start = (simd.reduce_min_f64s(least), simd.reduce_max_f64s(greatest));
    tail.iter().fold(start, |(least, greatest), &value| (least.min(value), greatest.max(value)))
}

impl Family for Cox {
    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn evaluate(&self, eta: &[f64], at: &mut Derivatives) -> f64 {
        let loss = self.loss(eta, at);
        vectorised!(|simd| self.differentiate(simd, at));
        loss
    }

    fn loss(&self, eta: &[f64], at: &mut Derivatives) -> f64 {
        at.resize(self.rows.len());
        let eta = &*self.offsets.added_to(eta);
        vectorised!(|simd| self.loss_with(simd, eta, at))
    }

    fn null_intercept(&self) -> f64 {
        0.0
    }

    /// Each denominator holds its share of the tied events, whose mean risk is at least their geometric mean's.
    fn least_loss(&self) -> f64 {
        let events =
            self.tied().flat_map(|tied| tied.iter().map(|event| (1.0 - event.fraction) * tied.len() as f64));
        events.zip(&self.event_weights).map(|(count, weight)| weight * (count * weight).ln()).sum()
    }

    fn curvature_times(&self, at: &Derivatives, v: &[f64], out: &mut [f64]) {
        vectorised!(|simd| self.curvature_with(simd, at, v, out));
    }

    fn information(&self, at: &Derivatives, columns: &[&[f64]], out: &mut [f64]) {
        weighted_gram(&at.weights, columns, out);
        if !self.events.is_empty() {
            let means = vectorised!(|simd| self.scaled_means(simd, &at.risk_sets, columns));
            let mut products = vec![0.0; out.len()];
            algebra::gram(&means.chunks(self.events.len()).collect::<Vec<_>>(), &mut products);
            algebra::add_scaled(out, -1.0, &products);
        }
    }

    /// The score residuals of Lin and Wei (1989): each row's distances from the means of its risk sets, weighted by
    /// what it was seen to do there less what was expected.
    fn scores(&self, at: &Derivatives, column: &[f64]) -> Vec<f64> {
        let (sets, mut scores) = (&at.risk_sets, vec![0.0; column.len()]);
        let means = self.means(sets, column);
        let hazards =
            (0..means.len()).map(|event| self.event_weights[event] * sets.inverses[event] * means[event]);
        self.spread_over_rows::<pulp::Scalar>(sets, hazards, &mut scores);
        let mut rest = &means[..];
        for tied in self.tied() {
            let mean =
                rest.split_off(..tied.len()).unwrap_or_default().iter().sum::<f64>() / tied.len() as f64;
            (tied[0].start..tied[0].end).for_each(|row| scores[row] -= self.observed[row] * mean);
        }
        scores
            .iter_mut()
            .zip(column.iter().zip(&at.residuals))
            .for_each(|(score, (x, residual))| *score += x * residual);
        scores
    }

    fn blocks(&self) -> Option<&[Range<usize>]> {
        Some(&self.blocks)
    }

    fn running_shares(&self, at: &Derivatives) -> Vec<f64> {
        if self.overlaps.is_some() {
            return Vec::new();
        }
        let mut total = 0.0;
        let share = |(risk, carry): (&f64, &f64)| {
            total = carry * total + risk;
            risk / total
        };
        at.risk_sets.risks.iter().zip(&at.risk_sets.carries).map(share).collect()
    }

    /// A chain of joins through the rows. Under Efron's rule tied events are summed first, and join the chain once
    /// for each of their denominators.
    fn splits(&self, at: &Derivatives, splits: &mut Splits) -> bool {
        let RiskSets { risks, carries, scaling, .. } = &at.risk_sets;
        splits.start(self.rows.len());
        if let Some(overlaps) = &self.overlaps {
            return overlaps.split(scaling, risks, &self.event_weights, splits);
        } else if *carries != self.restarts {
            return false;
        }
        let extend = |splits: &mut Splits, sum: Option<PartialSum>, rows: Range<usize>| {
            rows.fold(sum, |sum, row| Some(splits.join(sum, PartialSum::row(row, risks[row]))))
        };
        let (mut at_risk, mut done, mut weights) = (None, 0, self.event_weights.iter());
        for tied in self.tied() {
            let Event { start, end, .. } = tied[0];
            let survivors = extend(splits, at_risk.filter(|_| carries[done] > 0.0), done..start);
            let Some(failures) = extend(splits, None, start..end) else { continue };
            let whole = splits.join(survivors, failures);
            for (event, &weight) in tied.iter().zip(&mut weights) {
                let share = 1.0 - event.fraction;
                let denominator =
                    if share < 1.0 { splits.join(survivors, failures.times(share)) } else { whole };
                splits.add_term(denominator, weight);
            }
            (at_risk, done) = (Some(whole), end);
        }
        splits.finish();
        true
    }

    fn reach(&self, change: &[f64]) -> f64 {
        vectorised!(|simd| {
            let mut widest: f64 = 0.0;
            for block in &self.blocks {
                let (least, greatest) = extremes(simd, &change[block.clone()]);
                widest = widest.max(greatest - least);
            }
            widest
        })
    }
}
