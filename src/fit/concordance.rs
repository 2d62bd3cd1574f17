//! Harrell's concordance of risk scores with censored times.

use crate::{Error, Result};

/// Counts by rank, with sums over the lower ranks in logarithmic time (a Fenwick tree).
struct Counts(Vec<u64>);

impl Counts {
    fn add(&mut self, rank: usize) {
        let mut node = rank + 1;
        while let Some(count) = self.0.get_mut(node) {
            *count += 1;
            node += 1 << node.trailing_zeros();
        }
    }

    fn below(&self, rank: usize) -> u64 {
        let nodes = std::iter::successors(Some(rank), |&node| Some(node & node.checked_sub(1)?));
        nodes.map(|node| self.0[node]).sum()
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
    let mut risks = risk.to_vec();
    risks.sort_by(f64::total_cmp);
    let rank = |row: usize| risks.partition_point(|&other| other < risk[row]);
    let mut rows: Vec<usize> = (0..time.len()).collect();
    rows.sort_by(|&a, &b| time[b].total_cmp(&time[a]).then(event[a].cmp(&event[b])));
    let (mut later, mut halves, mut pairs) = (Counts(vec![0; time.len() + 1]), 0, 0);
    for tied in rows.chunk_by(|&a, &b| (time[a], event[a]) == (time[b], event[b])) {
        for &row in tied.iter().filter(|&&row| event[row]) {
            halves += later.below(rank(row)) + later.below(rank(row) + 1);
            pairs += later.below(time.len());
        }
        tied.iter().for_each(|&row| later.add(rank(row)));
    }
    match pairs {
        0 => Err(Error::input("concordance needs an event that another row outlasts")),
        _ => Ok(halves as f64 / (2 * pairs) as f64),
    }
}
