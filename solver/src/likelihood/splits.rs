//! A likelihood as a network of two-way splits, in which Cox's looks like a logistic one.
//!
//! A term `log sum exp` is built up by joining two partial sums at a time, and a term's weight flows back down through
//! the joins, each of which splits it in the shares r and 1 - r of its two sides. The flows that reach the rows are
//! the dual variables. With a *contrast* being the mean of a column over one side less that over the other,
//!
//! ```text
//! information = sum over splits of  flow r (1 - r) contrast contrast'
//! ```
//!
//! A logistic row is one split, between its predictor and 0. A Poisson row is the limit where r goes to 0. Nested
//! risk sets share their joins, so a Cox model has about one split for each row.

use std::ops::Range;

use crate::algebra::padded::Padded;
use crate::vectorised;

/// The splits of a likelihood at one predictor. Weights are those of the log-likelihood.
#[derive(Debug, Default)]
pub struct Splits {
    rows: usize,
    /// `flow r (1 - r)` for each split.
    pub(super) curvatures: Vec<f64>,
    /// r, the share of the first side.
    pub(super) shares: Vec<f64>,
    /// Empty where each row is a split of its own.
    joins: Vec<Join>,
}

/// A sum of `a exp(predictor)` over some rows.
#[derive(Clone, Copy, Debug)]
pub struct PartialSum {
    /// A row, or the number of rows plus that of a join.
    source: usize,
    value: f64,
}

#[derive(Clone, Copy, Debug)]
struct Join {
    sources: [u32; 2],
    shares: [f64; 2],
    flow: f64,
}

impl PartialSum {
    /// One row's `a exp(predictor)`, which must be positive.
    pub fn row(row: usize, value: f64) -> Self {
        Self { source: row, value }
    }

    /// The same rows, with every `a` multiplied by a positive factor.
    pub fn times(self, factor: f64) -> Self {
        Self { value: factor * self.value, ..self }
    }
}

impl Splits {
    /// Makes each row a split, given its second derivative and the share that rises with its predictor.
    pub fn set_rows(&mut self, curvatures: &[f64], shares: impl Iterator<Item = f64>) {
        self.start(curvatures.len());
        self.curvatures.extend_from_slice(curvatures);
        self.shares.extend(shares);
    }

    /// Starts a network on this many rows, to be built by [`join`](Self::join) and [`add_term`](Self::add_term) and
    /// ended by [`finish`](Self::finish).
    pub fn start(&mut self, rows: usize) {
        self.rows = rows;
        self.curvatures.clear();
        self.shares.clear();
        self.joins.clear();
    }

    /// The sum of two partial sums, or the second alone. Each may be used any number of times.
    #[inline]
    pub fn join(&mut self, first: Option<PartialSum>, second: PartialSum) -> PartialSum {
        let Some(first) = first else { return second };
        let (value, sources) = (first.value + second.value, [first.source as u32, second.source as u32]);
        self.joins.push(Join { sources, shares: [first.value / value, second.value / value], flow: 0.0 });
        PartialSum { source: self.rows + self.joins.len() - 1, value }
    }

    /// Adds `weight * log(sum)` to the loss.
    #[inline]
    pub fn add_term(&mut self, sum: PartialSum, weight: f64) {
        if let Some(join) = sum.source.checked_sub(self.rows) {
            self.joins[join].flow += weight;
        }
    }

    /// Lets the terms' weights flow down to the rows.
    pub fn finish(&mut self) {
        for index in (0..self.joins.len()).rev() {
            let Join { sources, shares, flow } = self.joins[index];
            for (source, share) in sources.into_iter().zip(shares) {
                self.add_term(PartialSum { source: source as usize, value: 0.0 }, flow * share);
            }
        }
        self.curvatures.extend(self.joins.iter().map(|join| join.flow * join.shares[0] * join.shares[1]));
        self.shares.extend(self.joins.iter().map(|join| join.shares[0]));
    }
}

/// Columns that pass through the network together, to hide the latency of each join.
const ABREAST: usize = 8;

/// Working memory for a pass through the network: some columns' values at each row and then each join.
#[derive(Default)]
pub(super) struct Abreast(Vec<[f64; ABREAST]>);

impl Splits {
    pub(super) fn len(&self) -> usize {
        self.curvatures.len()
    }

    /// Whether splits feed others, so that a change in their shares changes the others' flows.
    pub(super) fn is_network(&self) -> bool {
        !self.joins.is_empty() || self.curvatures.is_empty()
    }

    /// The contrasts of the columns with these values: the values themselves, or for a network those `written`.
    pub(super) fn contrasts_in<'a>(&self, written: &'a Padded, values: Vec<&'a [f64]>) -> Vec<&'a [f64]> {
        if self.is_network() {
            (0..values.len()).map(|j| &written.column(j)[..self.len()]).collect()
        } else {
            values
        }
    }

    /// Writes each column's contrast at each join of a network.
    pub(super) fn contrasts(&self, columns: &[&[f64]], means: &mut Abreast, out: &mut Padded) {
        let (means, count) = (&mut means.0, self.joins.len());
        means.resize(self.rows + 2 * count, [0.0; ABREAST]);
        out.reshape(count, columns.len());
        let (means, contrasts) = means.split_at_mut(self.rows + count);
        vectorised!(|_simd| for (group, columns) in columns.chunks(ABREAST).enumerate() {
            gather(columns, &mut means[..self.rows]);
            for (index, (join, contrast)) in self.joins.iter().zip(contrasts.iter_mut()).enumerate() {
                let [first, second] = join.sources.map(|source| means[source as usize]);
                *contrast = std::array::from_fn(|j| first[j] - second[j]);
                means[self.rows + index] =
                    std::array::from_fn(|j| join.shares[0] * first[j] + join.shares[1] * second[j]);
            }
            scatter(contrasts, group * ABREAST..group * ABREAST + columns.len(), out);
        });
    }

    /// Writes the relative change in each join's flow, when each join sends `weight * column` more to its first side
    /// and as much less to its second.
    pub(super) fn flow_changes(
        &self,
        weights: &[f64],
        columns: &[&[f64]],
        flows: &mut Abreast,
        out: &mut Padded,
    ) {
        let (flows, count) = (&mut flows.0, self.joins.len());
        flows.resize(self.rows + 2 * count, [0.0; ABREAST]);
        out.reshape(count.next_multiple_of(crate::algebra::PANEL_ROWS), columns.len());
        let (flows, moved) = flows[..2 * count].split_at_mut(count);
        vectorised!(|_simd| for (group, columns) in columns.chunks(ABREAST).enumerate() {
            gather(columns, moved);
            flows.fill([0.0; ABREAST]);
            for (index, (join, moved)) in self.joins.iter().zip(moved.iter_mut()).enumerate().rev() {
                let inflow = flows[index];
                for (side, weight) in [weights[index], -weights[index]].into_iter().enumerate() {
                    if let Some(next) = (join.sources[side] as usize).checked_sub(self.rows) {
                        let (before, share) = (flows[next], join.shares[side]);
                        flows[next] =
                            std::array::from_fn(|j| before[j] + weight * moved[j] + share * inflow[j]);
                    }
                }
                let scale = join.flow.max(f64::MIN_POSITIVE).recip();
                *moved = std::array::from_fn(|j| scale * inflow[j]);
            }
            scatter(moved, group * ABREAST..group * ABREAST + columns.len(), out);
        });
    }
}

#[inline(always)]
fn gather(columns: &[&[f64]], rows: &mut [[f64; ABREAST]]) {
    let columns: [_; ABREAST] = std::array::from_fn(|j| &columns[j.min(columns.len() - 1)][..rows.len()]);
    for (index, row) in rows.iter_mut().enumerate() {
        *row = std::array::from_fn(|j| columns[j][index]);
    }
}

#[inline(always)]
fn scatter(rows: &[[f64; ABREAST]], columns: Range<usize>, out: &mut Padded) {
    for (first, rows) in (0..).step_by(SCATTERED_ROWS).zip(rows.chunks(SCATTERED_ROWS)) {
        for (j, column) in columns.clone().enumerate() {
            out.column_mut(column)[first..]
                .iter_mut()
                .zip(rows)
                .for_each(|(out, row)| *out = row[j % ABREAST]);
        }
    }
}

/// Rows that stay in the first cache while each of their columns is copied out.
const SCATTERED_ROWS: usize = 256;
