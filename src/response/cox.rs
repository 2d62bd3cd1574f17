//! Cox's partial likelihood, in time linear in n after one sort.
//!
//! Rows run by falling time, censored ones first among equals, so that every risk set is a prefix. The
//! `l`-th of `d` tied events has, in Efron's rule, the denominator `(1 - l/d) S(end) + (l/d) S(start)`, where `S` is
//! the running sum of `w exp(eta)` and the tied events fill `start..end`. Breslow's rule has 0 for `l/d`.

use bestsub_solver::algebra::{self, lanes, weighted_gram};
use bestsub_solver::{PartialSum, Splits, vectorised};
use pulp::Simd;
use rand::Rng;
use rand::distr::Open01;

use super::elementary::{exp_of_negative, fused, ln};
use super::{Definition, Derivatives, Family, Observed, Proof, Reader, Response, Rows};
use crate::error::option;
use crate::options::keywords;
use crate::wording::counted;
use crate::{Degeneracy, Result};

pub(super) const DEFINITION: Definition = Definition {
    title: "Cox",
    read,
    has_labels: false,
    has_baseline: true,
    check: |rows| {
        let has_events = rows.of(rows.observed.event).any(|event| event);
        Degeneracy::NoEvents.unless(has_events, "there are no events: every time is censored")
    },
    loss: |rows| Box::new(Cox::new(rows)),
    is_least_squares: false,
    proof: Some(Proof::Likelihood),
    inverse_link: |risk_score| risk_score,
    scale: "log hazard",
    ratio: Some("hazard ratio"),
    divergence: "the likelihood is monotone",
    simulate: |eta, noise, random| {
        let observe = |eta: &f64| {
            let failure = (-random.sample::<f64, _>(Open01).ln() / eta.exp()).powf(1.0 / noise.shape);
            let censoring = noise.censoring.start
                + (noise.censoring.end - noise.censoring.start) * random.random::<f64>();
            (failure.min(censoring), failure <= censoring)
        };
        let (time, event) = eta.iter().map(observe).unzip();
        Response::Cox { time, event, ties: Ties::default() }
    },
};

/// The share of the mean time within which times are one: the root of the machine's precision, as in `coxph`.
const TIME_TOLERANCE: f64 = 1.0 / (1u64 << 26) as f64;
/// The widest range of `eta` for which one shift keeps every squared denominator from underflow.
const COMMON_SHIFT_RANGE: f64 = 200.0;
/// Columns whose running sums advance together, to hide the latency of each.
const INTERLEAVED: usize = 4;

keywords! {
    /// How a Cox likelihood treats events at the same time.
    #[derive(Default)]
    pub enum Ties {
        /// Efron's approximation.
        #[default]
        Efron = "efron",
        /// Breslow's approximation.
        Breslow = "breslow",
    }
}

fn read(reader: &mut dyn Reader) -> Result<Response> {
    let (event, mut time) = (reader.status()?, reader.numbers());
    if let Some(place) = time.iter().position(|&time| time < 0.0) {
        return Err(
            reader.fault(place, &format!("is a negative time; use {} for a missing value", option("na")))
        );
    }
    let (tied, name) = (tie_near_times(&mut time), reader.name());
    if tied > 0 {
        reader.remark(format!(
            "Tied {} in {name} with others that differ only by rounding.",
            counted(tied, "time")
        ));
    }
    Ok(Response::Cox { time, event, ties: reader.ties() })
}

/// Gives each run of times that differ only by rounding its earliest value, and counts those that change.
///
/// The rule is the relative one of `survival::aeqSurv`. Its absolute one would make results depend on the unit of time.
fn tie_near_times(times: &mut [f64]) -> usize {
    let mut distinct = times.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let mean: f64 = distinct.iter().map(|time| time / distinct.len() as f64).sum();
    let earliest: Vec<f64> =
        distinct.chunk_by(|a, b| b - a <= TIME_TOLERANCE * mean).map(|run| run[0]).collect();
    if earliest.len() == distinct.len() {
        return 0;
    }
    let mut changed = 0;
    for time in times {
        let tied = earliest[earliest.partition_point(|first| first <= time) - 1];
        changed += usize::from(tied != *time);
        *time = tied;
    }
    changed
}

struct Cox {
    rows: Vec<u32>,
    weights: Vec<f64>,
    /// The weight of each row with an event, and 0 for the others.
    observed: Vec<f64>,
    events: Vec<Event>,
    /// For each event, the mean weight of the events at its time.
    event_weights: Vec<f64>,
    /// Rows beyond these were censored before the first event, and are in no risk set.
    at_risk: usize,
}

#[derive(Clone, Copy)]
struct Event {
    start: usize,
    end: usize,
    fraction: f64,
}

/// The risk sets at one linear predictor.
#[derive(Clone, Debug, Default)]
pub(super) struct RiskSets {
    /// `w exp(eta - shift)` for each row at risk.
    risks: Vec<f64>,
    /// The factor on a running sum as it passes to each row, which is 1 unless the shift rises there.
    carries: Vec<f64>,
    /// One over each event's denominator.
    inverses: Vec<f64>,
    running: Vec<[f64; 1]>,
}

impl Cox {
    fn new(mut rows: Rows) -> Self {
        let Observed { time, event, ties: &ties, .. } = rows.observed;
        let mut order =
            Vec::from_iter(rows.indices.iter().map(|&row| (time[row as usize], event[row as usize], row)));
        order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        rows.indices = order.iter().map(|entry| entry.2).collect();
        let (weights, rows) = (rows.own_weights(), rows.indices);
        let observed =
            order.iter().zip(&weights).map(|(entry, weight)| f64::from(entry.1) * weight).collect();
        let (mut events, mut event_weights, mut start) = (Vec::new(), Vec::new(), 0);
        for tied in order.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (count, end) = (tied.len() as f64, start + tied.len());
            if tied[0].1 {
                let step = if ties == Ties::Efron { 1.0 / count } else { 0.0 };
                events.extend((0..tied.len()).map(|l| Event { start, end, fraction: l as f64 * step }));
                event_weights.resize(events.len(), weights[start..end].iter().sum::<f64>() / count);
            }
            start = end;
        }
        let at_risk = events.last().map_or(0, |event| event.end);
        Self { rows, weights, observed, events, event_weights, at_risk }
    }

    /// Sets `shifted` to `eta` less a shift that no risk set's largest value exceeds or lies far below.
    #[inline(always)]
    fn shift<S: Simd>(&self, simd: S, eta: &[f64], shifted: &mut [f64], carries: &mut [f64]) {
        let (least, greatest) = extremes(simd, eta);
        carries.fill(1.0);
        if greatest - least <= COMMON_SHIFT_RANGE {
            return shifted.iter_mut().zip(eta).for_each(|(shifted, eta)| *shifted = eta - greatest);
        }
        let (mut done, mut shift) = (0, f64::NEG_INFINITY);
        for event in self.events.chunk_by(|a, b| a.end == b.end).map(|tied| tied[0]) {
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
        (risks, carries): (&[f64], &[f64]),
        columns: [&[f64]; N],
        running: &mut Vec<[f64; N]>,
        mut each: impl FnMut(usize, [f64; N]),
    ) {
        let n = self.at_risk;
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
    fn evaluate_with<S: Simd>(&self, simd: S, eta: &[f64], at: &mut Derivatives) -> f64 {
        let RiskSets { risks, carries, inverses, running } = &mut at.risk_sets;
        risks.resize(self.at_risk, 0.0);
        carries.resize(self.at_risk, 1.0);
        inverses.resize(self.events.len(), 0.0);
        self.shift(simd, &eta[..self.at_risk], risks, carries);
        let numerators = lanes::dot(simd, risks, &self.observed);
        risks.iter_mut().for_each(|risk| *risk = exp_of_negative::<S>(*risk));
        let logs = &mut at.losses[..self.events.len()];
        self.sum_over_risk_sets::<S, 1>((risks, carries), [&self.weights], running, |e, [sum]| logs[e] = sum);
        risks.iter_mut().zip(&self.weights).for_each(|(risk, weight)| *risk *= weight);
        for (inverse, log) in inverses.iter_mut().zip(logs.iter_mut()) {
            (*inverse, *log) = (1.0 / *log, ln::<S>(*log));
        }
        let loss = lanes::dot(simd, logs, &self.event_weights) - numerators;
        let hazards = self.event_weights.iter().zip(&at.risk_sets.inverses).map(|(w, inverse)| w * inverse);
        self.spread_over_rows::<S>(&at.risk_sets, hazards, &mut at.weights);
        for (residual, (observed, expected)) in
            at.residuals.iter_mut().zip(self.observed.iter().zip(&at.weights))
        {
            *residual = observed - expected;
        }
        loss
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
            self.sum_over_risk_sets::<S, INTERLEAVED>(
                (&sets.risks, &sets.carries),
                group,
                &mut running,
                store,
            );
        }
        means.truncate(count * columns.len());
        means
    }

    #[inline(always)]
    fn curvature_with<S: Simd>(&self, _simd: S, at: &Derivatives, v: &[f64], out: &mut [f64]) {
        let sets = &at.risk_sets;
        let mut values = vec![0.0; self.events.len()];
        self.sum_over_risk_sets::<S, 1>((&sets.risks, &sets.carries), [v], &mut Vec::new(), |e, [sum]| {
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
        at.resize(self.rows.len());
        vectorised!(|simd| self.evaluate_with(simd, eta, at))
    }

    fn null_intercept(&self) -> f64 {
        0.0
    }

    /// Each denominator holds its share of the tied events, whose mean risk is at least their geometric mean's.
    fn least_loss(&self) -> f64 {
        let part = |(event, weight): (&Event, &f64)| {
            weight * ((1.0 - event.fraction) * (event.end - event.start) as f64 * weight).ln()
        };
        self.events.iter().zip(&self.event_weights).map(part).sum()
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

    fn running_shares(&self, at: &Derivatives) -> Vec<f64> {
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
        let RiskSets { risks, carries, .. } = &at.risk_sets;
        if carries.iter().any(|&carry| carry != 1.0) {
            return false;
        }
        splits.start(self.rows.len());
        let extend = |splits: &mut Splits, sum: Option<PartialSum>, rows: std::ops::Range<usize>| {
            rows.fold(sum, |sum, row| Some(splits.join(sum, PartialSum::row(row, risks[row]))))
        };
        let (mut at_risk, mut done, mut weights) = (None, 0, self.event_weights.iter());
        for tied in self.events.chunk_by(|a, b| a.end == b.end) {
            let Event { start, end, .. } = tied[0];
            let survivors = extend(splits, at_risk, done..start);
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
        let (least, greatest) = vectorised!(|simd| extremes(simd, &change[..self.at_risk]));
        greatest - least
    }
}
