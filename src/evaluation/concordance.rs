//! How often pairs of rows are ranked rightly: the AUC, and Harrell's concordance of risks with censored times.
//!
//! A pair weighs the product of its rows' weights, and equal risks count half.

use super::Mean;
use crate::data::Sample;
use crate::{Error, Result};

fn share(right: f64, pairs: f64) -> Option<Mean> {
    (pairs > 0.0).then(|| Mean { value: right / pairs, weight: pairs })
}

/// The AUC of rows given as risk, event and weight.
pub(super) fn area_under_curve(rows: impl Iterator<Item = (f64, bool, f64)>) -> Option<Mean> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut right, mut totals) = (0.0, [0.0; 2]);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let mut own = [0.0; 2];
        tied.iter().for_each(|&(_, event, weight)| own[usize::from(event)] += weight);
        right += own[1] * (totals[0] + 0.5 * own[0]);
        totals = [totals[0] + own[0], totals[1] + own[1]];
    }
    share(right, totals[0] * totals[1])
}

/// Weights by rank, with sums over the lower ranks in logarithmic time (a Fenwick tree).
struct Weights(Vec<f64>);

impl Weights {
    /// Changes each sum that covers the rank.
    fn update(&mut self, rank: usize, change: impl Fn(f64) -> f64) {
        let mut node = rank + 1;
        while let Some(sum) = self.0.get_mut(node) {
            *sum = change(*sum);
            node += 1 << node.trailing_zeros();
        }
    }

    fn below(&self, rank: usize) -> f64 {
        let nodes = std::iter::successors(Some(rank), |&node| Some(node & node.checked_sub(1)?));
        nodes.map(|node| self.0[node]).sum()
    }
}

/// What happens to a row as time runs backwards, in the order that holds at one time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    /// A row is not at risk at its start.
    Start,
    /// A time censored at an event's outlasts it.
    Censoring,
    Event,
}

/// The pairs in which one row is known to have had its event while the other, of its stratum, was still at risk.
pub(super) struct Pairs {
    /// Each row of the data set and its weight.
    rows: Vec<(usize, f64)>,
    /// The stratum, the time, the change and the place of its row, by stratum and falling time.
    changes: Vec<(u32, f64, Change, usize)>,
}

impl Pairs {
    pub fn of(sample: &Sample) -> Self {
        let (data, observed) = (sample.data(), sample.data().response().observed());
        let rows = sample.rows().map(|row| (row, sample.weight_of(row))).collect();
        Self::new(rows, observed.time, observed.event, data.strata(), data.starts())
    }

    fn new(
        rows: Vec<(usize, f64)>,
        time: &[f64],
        event: &[bool],
        strata: Option<&[u32]>,
        starts: Option<&[f64]>,
    ) -> Self {
        let mut changes = Vec::with_capacity(rows.len());
        for (place, &(row, _)) in rows.iter().enumerate() {
            let stratum = strata.map_or(0, |strata| strata[row]);
            // Adding 0 makes the two zeros sort alike.
            let end = if event[row] { Change::Event } else { Change::Censoring };
            changes.push((stratum, time[row] + 0.0, end, place));
            changes.extend(starts.map(|starts| (stratum, starts[row] + 0.0, Change::Start, place)));
        }
        changes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)).then(a.2.cmp(&b.2)));
        Self { rows, changes }
    }

    /// The share of the pairs in which the row with the event has the higher risk.
    pub fn concordance(&self, risk: impl Fn(usize) -> f64) -> Option<Mean> {
        let mut ranked = Vec::from_iter(self.rows.iter().map(|&(row, _)| risk(row)).zip(0..));
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut ranks = vec![0; ranked.len()];
        for (rank, tied) in ranked.chunk_by(|a, b| a.0 == b.0).enumerate() {
            tied.iter().for_each(|&(_, place): &(f64, usize)| ranks[place] = rank);
        }
        let (mut later, mut right, mut pairs) = (Weights(vec![0.0; ranks.len() + 1]), 0.0, 0.0);
        for stratum in self.changes.chunk_by(|a, b| a.0 == b.0) {
            // The count is exact where weights that came and went would leave rounding.
            let (mut at_risk, mut weight_at_risk) = (0, 0.0);
            for tied in stratum.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)) {
                let rows = || tied.iter().map(|change| (ranks[change.3], self.rows[change.3].1));
                for (rank, weight) in rows().filter(|_| tied[0].2 == Change::Event && at_risk > 0) {
                    right += weight * 0.5 * (later.below(rank) + later.below(rank + 1));
                    pairs += weight * weight_at_risk;
                }
                let sign = if tied[0].2 == Change::Start { -1 } else { 1 };
                for (rank, weight) in rows() {
                    later.update(rank, |sum| sum + f64::from(sign) * weight);
                    (at_risk, weight_at_risk) = (at_risk + sign, weight_at_risk + f64::from(sign) * weight);
                }
            }
            // Clearing only what was touched keeps many small strata cheap.
            stratum.iter().for_each(|change| later.update(ranks[change.3], |_| 0.0));
        }
        share(right, pairs)
    }
}

/// Among the pairs in which one row is known to have had its event first, the share in which that row has the
/// higher risk. Equal risks count half, and a time censored at an event's outlasts it.
pub fn concordance(time: &[f64], event: &[bool], risk: &[f64]) -> Result<f64> {
    if time.len() != event.len()
        || time.len() != risk.len()
        || time.iter().chain(risk).any(|value| value.is_nan())
    {
        return Err(Error::input("concordance needs a time, a status and a risk for every row"));
    }
    let pairs = Pairs::new((0..time.len()).map(|row| (row, 1.0)).collect(), time, event, None, None);
    let mean = pairs.concordance(|row| risk[row]);
    Ok(mean.ok_or_else(|| Error::input("concordance needs an event that another row outlasts"))?.value)
}
