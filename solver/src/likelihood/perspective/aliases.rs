//! Exact dependence among free columns, such as a full set of dummies, at the cost of one more worth.
//!
//! One term of each dependence is left out of the model, and stands for a combination v of the other *members*. A
//! subset that holds it must take the whole score off that combination too. Its members that are out do so together:
//! with J their jumps in u between out and in, each moves by `a d_j v_j`, where `a = sum v J / sum d v^2` over them.
//! That costs the bound `(sum v J)^2 / sum d v^2`, and the term is given the most that this can be.

use super::divergence::{Interval, larger};
use crate::algebra::add_scaled;
use crate::effort;
use crate::likelihood::fit::Fitter;

/// A coefficient in a dependence is rounding below the first, and plainly not 0 above the second.
const UNCLEAR: std::ops::Range<f64> = 1e-10..1e-3;

/// A column that is a combination of others, all given by their positions.
pub(super) struct Dependence {
    pub column: usize,
    pub members: Vec<(usize, f64)>,
    /// The last of the fixed columns that takes part, if any does.
    pub last_fixed: Option<usize>,
}

/// Dependences among the columns after the `fixed` ones, of which no two share a column. Each is solved for the
/// heaviest of its columns that are `eligible`, which leaves the others least correlated.
pub(super) fn dependences(
    fitter: &mut Fitter,
    columns: &[usize],
    fixed: usize,
    eligible: impl Fn(usize) -> bool,
) -> Vec<Dependence> {
    let (design, mut found) = (fitter.design, Vec::new());
    let mut is_taken = vec![false; columns.len()];
    let mut vectors = design.null_vectors().to_vec();
    fitter.newton.work +=
        effort::matrix_pass(columns.len()) + (vectors.len().pow(2) * design.data.p() / 8) as u64;
    // Gaussian elimination: a vector is spent on each column that the node lacks, and then one is kept for each of its
    // own, from the last back, so that no other has it.
    let mut is_absent = vec![true; design.data.p() + 1];
    columns.iter().for_each(|&j| is_absent[j] = false);
    let mut kept: Vec<Vec<f64>> = Vec::new();
    for j in (0..is_absent.len()).filter(|&j| is_absent[j]).chain(columns[fixed..].iter().rev().copied()) {
        let Some(best) =
            (0..vectors.len()).max_by(|&a, &b| vectors[a][j].abs().total_cmp(&vectors[b][j].abs()))
        else {
            break;
        };
        if UNCLEAR.contains(&vectors[best][j].abs()) {
            vectors.retain(|vector| vector[j].abs() < UNCLEAR.start);
        } else if vectors[best][j].abs() >= UNCLEAR.end {
            let pivot = vectors.swap_remove(best);
            for other in
                vectors.iter_mut().chain(&mut kept).filter(|other| other[j].abs() >= 1e-3 * UNCLEAR.start)
            {
                let weight = -other[j] / pivot[j];
                add_scaled(other, weight, &pivot);
            }
            kept.extend((!is_absent[j]).then_some(pivot));
        }
    }
    for vector in kept {
        let weights: Vec<f64> = columns.iter().map(|&j| vector[j]).collect();
        let takes_part = |at: &usize| weights[*at].abs() >= UNCLEAR.start;
        let support: Vec<usize> = (fixed..columns.len()).filter(takes_part).collect();
        let is_clear = support.iter().all(|&at| !is_taken[at] && !UNCLEAR.contains(&weights[at].abs()));
        // Of equal weights the last is taken, so that a copy stands for its original.
        let heaviest = support
            .iter()
            .filter(|&&at| eligible(at))
            .max_by_key(|&&at| (1e6 * weights[at].abs()).round() as u64);
        if let Some(&column) = heaviest.filter(|_| is_clear) {
            support.iter().for_each(|&at| is_taken[at] = true);
            let members = support.iter().filter(|&&at| at != column).map(|&at| (at, weights[at])).collect();
            found.push(Dependence { column, members, last_fixed: (0..fixed).rfind(takes_part) });
        }
    }
    found
}

/// A priced term whose one column is a combination of priced and fixed columns.
pub(super) struct Alias {
    /// Its place among the priced terms.
    pub term: usize,
    /// Priced columns, each with its v.
    pub members: Vec<(usize, f64)>,
}

impl Alias {
    /// For each member, the least and the most that it moves.
    pub fn moves(&self, jumps: &[f64], diagonal: &[f64]) -> Vec<Interval> {
        let parts = self.parts(jumps, diagonal);
        let limits = |&(j, v): &(usize, f64)| {
            // a is a weighted mean, which the others take furthest from the member's own ratio in order of theirs.
            let own = (v * jumps[j], diagonal[j] * v * v);
            let mean = |(sum, weight): (f64, f64)| sum / weight;
            let furthest = |parts: &mut dyn Iterator<Item = &(f64, f64)>, sign: f64| {
                let add = |so_far: (f64, f64), part: &(f64, f64)| {
                    if sign * mean(*part) > sign * mean(so_far) {
                        (so_far.0 + part.0, so_far.1 + part.1)
                    } else {
                        so_far
                    }
                };
                diagonal[j] * v * mean(parts.fold(own, add))
            };
            let (first, second) = (furthest(&mut parts.iter(), -1.0), furthest(&mut parts.iter().rev(), 1.0));
            (j, first.min(second).min(0.0), first.max(second).max(0.0))
        };
        self.members.iter().map(limits).collect()
    }

    /// Each member's `v J` and `d v^2`, in the order of their ratios.
    fn parts(&self, jumps: &[f64], diagonal: &[f64]) -> Vec<(f64, f64)> {
        let mut parts: Vec<(f64, f64)> =
            self.members.iter().map(|&(j, v)| (v * jumps[j], diagonal[j] * v * v)).collect();
        parts.sort_unstable_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)));
        parts
    }

    /// The most that the bound can lose, if moving member j by z changes it by `slope(j) z - scale z^2 / d_j`.
    pub fn worth(&self, jumps: &[f64], diagonal: &[f64], scale: f64, slope: impl Fn(usize) -> f64) -> f64 {
        // A square of a sum over a sum is greatest for the members with the highest, or the lowest, ratios.
        let parts = self.parts(jumps, diagonal);
        let most = |parts: &mut dyn Iterator<Item = &(f64, f64)>| {
            let add = |(sum, weight, most): (f64, f64, f64), part: &(f64, f64)| {
                (sum + part.0, weight + part.1, larger(most, (sum + part.0).powi(2) / (weight + part.1)))
            };
            parts.fold((0.0, 0.0, 0.0), add).2
        };
        let linear = self
            .moves(jumps, diagonal)
            .into_iter()
            .map(|(j, least, most)| larger(-slope(j) * least, -slope(j) * most));
        scale * larger(most(&mut parts.iter()), most(&mut parts.iter().rev())) + linear.sum::<f64>()
    }
}
