//! What it costs to move the shares of a split, over the whole range that a node's subsets may ask for.
//!
//! Let a split with shares r and r' = 1 - r, and curvature w, send `w y` more to its first side, while its own flow
//! becomes a times what it was. Twice the divergence of the new shares from the old is then `w y^2 k`, with
//!
//! ```text
//! k = (r' P(-r' y / a) + r P(r y / a)) / a,       P(x) = 2 ((1 - x) ln(1 - x) + x) / x^2,   x <= 1
//! ```
//!
//! k is convex in y and falls with a, so it is greatest at one end of y's range, and at the least a.

use std::ops::Range;

use crate::algebra::PANEL_ROWS;
use crate::algebra::padded::Padded;
use crate::vectorised;

/// The most of a share that may be taken away. The rest is left for rounding.
pub(super) const LARGEST_LOSS: f64 = 0.99;
/// The most that a ratio is planned to take, so that a child's somewhat different range mostly fits too.
const PLANNED_LOSS: f64 = 0.88;
/// The most that is taken once a range has been shifted, which leaves room for the shifts of other splits.
const REPAIRED_LOSS: f64 = 0.92;
/// The least flow that is planned for, as a share of the present one.
const LEAST_PLANNED_FLOW: f64 = 0.05;

/// A split, and the range of the changes asked of it before they are multiplied by its ratio.
#[derive(Clone, Copy, Debug)]
pub(super) struct Demand {
    pub share: f64,
    pub least: f64,
    pub most: f64,
    /// The least a.
    pub flow: f64,
}

impl Demand {
    /// The largest part of either share that is taken away, times a.
    #[inline(always)]
    pub fn loss(self, ratio: f64) -> f64 {
        ratio * larger(self.share * self.most, (self.share - 1.0) * self.least)
    }

    /// What to add to the range so that no more than `REPAIRED_LOSS` of a share is taken, if any shift does that.
    #[inline(always)]
    pub fn shift(self, ratio: f64) -> f64 {
        let room = REPAIRED_LOSS * self.flow / ratio;
        larger(-self.least - room / (1.0 - self.share), 0.0) - larger(self.most - room / self.share, 0.0)
    }

    /// Whether both shares stay positive. False for anything that is not a number.
    #[inline(always)]
    pub fn is_feasible(self, ratio: f64) -> bool {
        (self.flow > 0.0) & (self.least <= self.most) & (self.loss(ratio) <= LARGEST_LOSS * self.flow)
    }

    /// The greatest k, if the demand is feasible.
    #[inline(always)]
    pub fn factor(self, ratio: f64) -> f64 {
        let mirrored = Self { share: 1.0 - self.share, most: -self.least, ..self };
        larger(self.factor_at_most(ratio), mirrored.factor_at_most(ratio))
    }

    /// k at the upper end of the range, or at 0 if that is higher.
    #[inline(always)]
    pub fn factor_at_most(self, ratio: f64) -> f64 {
        let (first, second, inverse) = (self.share, 1.0 - self.share, 1.0 / self.flow);
        let change = ratio * inverse * larger(self.most, 0.0);
        inverse * (first * losing(first * change) + second * gaining(second * change))
    }

    /// About the ratio at which `ratio * k = 1`, which gives the strongest bound, or else the largest feasible one.
    /// Gives it, and about that product.
    #[inline(always)]
    pub fn best_ratio(self) -> (f64, f64) {
        let planned = Self { flow: larger(self.flow, LEAST_PLANNED_FLOW), ..self };
        let most = 1.0 / larger(1.0, planned.loss(1.0) / (PLANNED_LOSS * planned.flow));
        // The geometric mean of a ratio and `1 / k` is within a few percent of where they meet.
        let ratio = (most / planned.factor(most)).sqrt();
        let factor = planned.factor(if ratio < most { ratio } else { most });
        let ratio = 1.0 / factor;
        let ratio = if ratio < most { ratio } else { most };
        (ratio, ratio * factor)
    }
}

/// The demands on all the splits: those of the subset with no priced term, plus what the terms can add.
#[derive(Clone, Copy)]
pub(super) struct Demands<'a> {
    pub shares: &'a [f64],
    pub centres: &'a [f64],
    pub flows: &'a [f64],
    /// How far down and up the terms can move each split, and the least that they add to its flow.
    pub ranges: [&'a [f64]; 3],
    /// What rounding may add to any of these.
    pub blur: f64,
}

impl Demands<'_> {
    /// The same with every slice cut to `count`, which lets a loop over them go without checks.
    #[inline(always)]
    pub fn first(self, count: usize) -> Self {
        let [down, up, flows] = self.ranges;
        let ranges = [&down[..count], &up[..count], &flows[..count]];
        Self {
            shares: &self.shares[..count],
            centres: &self.centres[..count],
            flows: &self.flows[..count],
            ranges,
            ..self
        }
    }

    #[inline(always)]
    pub fn on(self, i: usize) -> Demand {
        let ([down, up, flows], blur) = (self.ranges, self.blur);
        Demand {
            share: self.shares[i],
            least: self.centres[i] + down[i] - blur,
            most: self.centres[i] + up[i] + blur,
            flow: 1.0 + self.flows[i] + flows[i] - blur,
        }
    }
}

/// `f64::max` without its care for NaN, which keeps loops from vector instructions.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// At least P(x) for x in [0, 1]: its series `sum 2 x^k / ((k + 1)(k + 2))`, with every power beyond the sixth
/// taken as the sixth.
#[inline(always)]
fn losing(x: f64) -> f64 {
    let square = x * x;
    let tail = 1.0 / 15.0 + x * (1.0 / 21.0) + square * (2.0 / 7.0);
    1.0 + x * (1.0 / 3.0) + square * (1.0 / 6.0 + x * 0.1 + square * tail)
}

/// At least P(-x) for x >= 0: a Padé approximant, which lies above a Stieltjes function.
#[inline(always)]
fn gaining(x: f64) -> f64 {
    (6.0 + x) / (6.0 + 3.0 * x)
}

/// A column, with the least and the most that it is multiplied by.
pub(super) type Interval = (usize, f64, f64);

/// The combinations of some columns that a node's subsets can ask for.
pub(super) struct Combinations<'a> {
    /// A term adds its span of the columns, each times its jump.
    pub spans: &'a [Range<usize>],
    pub jumps: Vec<f64>,
    /// The fewest and the most terms.
    pub counts: (usize, usize),
    /// Terms without a span, each with columns that it adds times anything between two limits that enclose 0.
    pub intervals: Vec<(usize, Vec<Interval>)>,
}

impl Combinations<'_> {
    /// The most that any combination can come to, given each column's size.
    pub fn largest(&self, size: impl Fn(usize) -> f64) -> f64 {
        let intervals =
            self.intervals.iter().flat_map(|term| &term.1).map(|&(j, least, most)| (j, most - least));
        self.jumps
            .iter()
            .copied()
            .enumerate()
            .chain(intervals)
            .map(|(j, weight)| (weight * size(j)).abs())
            .sum()
    }
}

/// For each row, bounds on how far down and up the combinations of `columns` can go.
///
/// The r largest of some values add up to at most `r t + sum (value - t)+`, whatever t is. The t that is used would be
/// the best one if the values had exponential tails.
pub(super) fn extreme_sums(
    columns: &Padded,
    &Combinations { spans, ref jumps, counts: (fewest, most), ref intervals }: &Combinations,
    [down, up]: [&mut [f64]; 2],
) {
    let m = spans.len() as f64;
    let quantile = |count: f64| (1.7 / m * (0.5 * m / count.max(0.5)).ln()).max(0.0);
    let (above, below) = (quantile(most as f64), quantile(m - fewest as f64));
    let count = if above > 0.0 { most } else { fewest } as f64;
    let mut terms = vec![[0.0; PANEL_ROWS]; spans.len()];
    let stripes = down.chunks_mut(PANEL_ROWS).zip(up.chunks_mut(PANEL_ROWS));
    vectorised!(|_simd| for (first, (down, up)) in (0..).step_by(PANEL_ROWS).zip(stripes) {
        let (mut positive, mut negative) = ([0.0; PANEL_ROWS], [0.0; PANEL_ROWS]);
        for (term, span) in terms.iter_mut().zip(spans) {
            let mut sum = [0.0; PANEL_ROWS];
            for j in span.clone() {
                let column = &columns.column(j)[first..first + PANEL_ROWS];
                (0..PANEL_ROWS).for_each(|i| sum[i] += jumps[j] * column[i]);
            }
            for i in 0..PANEL_ROWS {
                positive[i] += larger(0.0, sum[i]);
                negative[i] += larger(0.0, -sum[i]);
            }
            *term = sum;
        }
        for (sign, own, other, out) in [(1.0, &positive, &negative, up), (-1.0, &negative, &positive, down)] {
            let mut own = *own;
            for (term, parts) in intervals {
                let mut sum = [0.0; PANEL_ROWS];
                for &(j, least, most) in parts {
                    let column = &columns.column(j)[first..first + PANEL_ROWS];
                    (0..PANEL_ROWS)
                        .for_each(|i| sum[i] += larger(sign * least * column[i], sign * most * column[i]));
                }
                (0..PANEL_ROWS).for_each(|i| (own[i], terms[*term][i]) = (own[i] + sum[i], sign * sum[i]));
            }
            let threshold: [f64; PANEL_ROWS] = std::array::from_fn(|i| above * own[i] - below * other[i]);
            let mut sum: [f64; PANEL_ROWS] = std::array::from_fn(|i| count * threshold[i]);
            for term in &terms {
                (0..PANEL_ROWS).for_each(|i| sum[i] += larger(0.0, sign * term[i] - threshold[i]));
            }
            out.iter_mut()
                .zip(sum.iter().zip(own))
                .for_each(|(out, (&sum, all))| *out = -sign * larger(-sum, -all));
        }
    });
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_factor_covers_the_divergence() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut checked = 0;
        for _ in 0..20_000 {
            let share = 1.0 / (1.0 + random.random_range(-7.0..7.0f64).exp());
            let [down, up] = [(); 2].map(|()| random.random_range(-3.0..5.0f64).exp());
            let demand = Demand { share, least: -down, most: up, flow: random.random_range(0.1..1.5) };
            let ratio = demand.best_ratio().0;
            assert!(demand.is_feasible(ratio) && ratio * demand.factor(ratio) < 1.1, "{demand:?}");
            for change in [-down, up, random.random_range(-down..up)].map(|change| ratio * change) {
                let (flow, curvature) =
                    (demand.flow + f64::from(random.random::<bool>()), share * (1.0 - share));
                let moved = curvature * change / flow;
                let part = |old: f64, moved: f64| (old + moved) * (moved / old).ln_1p();
                let twice = 2.0 * flow * (part(share, moved) + part(1.0 - share, -moved));
                assert!(
                    twice <= curvature * change * change * demand.factor(ratio) * (1.0 + 1e-7),
                    "{demand:?}"
                );
                checked += usize::from(twice > 0.9 * curvature * change * change * demand.factor(ratio));
            }
        }
        assert!(checked > 8000, "the factor is seldom tight: {checked}");
    }

    #[test]
    fn extreme_sums_cover_every_choice() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let (mut columns, spans) = (Padded::zeros(PANEL_ROWS, 12), Vec::from_iter((0..12).map(|j| j..j + 1)));
        columns.iter_mut().for_each(|value| *value = random.random_range(-1.0..1.0f64).powi(3));
        for (fewest, most) in [(1, 1), (0, 3), (6, 6), (2, 12), (10, 11), (12, 12)] {
            let (mut down, mut up) = ([0.0; PANEL_ROWS], [0.0; PANEL_ROWS]);
            extreme_sums(
                &columns,
                &Combinations {
                    spans: &spans,
                    jumps: vec![2.0; 12],
                    counts: (fewest, most),
                    intervals: Vec::new(),
                },
                [&mut down, &mut up],
            );
            for mask in (0..1u32 << 12).filter(|mask| (fewest..=most).contains(&(mask.count_ones() as usize)))
            {
                for row in 0..PANEL_ROWS {
                    let sum: f64 =
                        (0..12).filter(|j| mask >> j & 1 == 1).map(|j| 2.0 * columns.column(j)[row]).sum();
                    assert!(down[row] - 1e-12 <= sum && sum <= up[row] + 1e-12);
                }
            }
        }
    }
}
