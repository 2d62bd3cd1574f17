//! Passes over chosen columns of a matrix.

use bestsub_solver::algebra::{add_combination, cross_products, lanes, write_products};
use bestsub_solver::vectorised;

/// Columns of one length, one after another.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    values: &'a [f64],
    pub rows: usize,
    /// One more column after those, kept elsewhere: the intercept's.
    last: &'a [f64],
}

impl<'a> Columns<'a> {
    pub fn new(values: &'a [f64], rows: usize) -> Self {
        Self { values, rows, last: &[] }
    }

    pub fn followed_by(self, last: &'a [f64]) -> Self {
        Self { last, ..self }
    }

    #[inline(always)]
    pub fn get(self, j: usize) -> &'a [f64] {
        self.values.get(j * self.rows..(j + 1) * self.rows).unwrap_or(self.last)
    }

    /// The product of `v` with each chosen column.
    pub fn products(self, chosen: &[usize], v: &[f64], out: &mut Vec<f64>) {
        out.resize(chosen.len(), 0.0);
        write_products(|j| self.get(chosen[j]), v, out);
    }

    /// The same for each of several vectors in turn.
    pub fn cross_products(self, chosen: &[usize], vectors: &[&[f64]], out: &mut Vec<f64>) {
        match vectors {
            [only] => self.products(chosen, only, out),
            _ => cross_products(&Vec::from_iter(chosen.iter().map(|&j| self.get(j))), vectors, out),
        }
    }

    /// Adds `sign` times the combination of the chosen columns to `out`.
    pub fn add_combination(self, chosen: &[usize], scales: &[f64], sign: f64, out: &mut [f64]) {
        add_combination(|j| self.get(chosen[j]), &scales[..chosen.len()], sign, out);
    }
}

/// Lists every `j` with `|values[j]| > scale * thresholds[j] + margin`. They are expected to be few.
pub(super) fn exceeding(values: &[f64], thresholds: &[f64], scale: f64, margin: f64, out: &mut Vec<usize>) {
    const RUN: usize = 32;
    let exceeds = |(value, threshold): (&f64, &f64)| value.abs() > scale * threshold + margin;
    let ((runs, rest), (run_thresholds, rest_thresholds)) =
        (values.as_chunks::<RUN>(), thresholds.as_chunks::<RUN>());
    out.clear();
    vectorised!(|_simd| {
        for (run, (values, thresholds)) in runs.iter().zip(run_thresholds).enumerate() {
            let mut hits = 0_u64;
            for k in 0..RUN {
                hits |= u64::from(exceeds((&values[k], &thresholds[k]))) << k;
            }
            while hits != 0 {
                out.push(run * RUN + hits.trailing_zeros() as usize);
                hits &= hits - 1;
            }
        }
    });
    let last = rest.iter().zip(rest_thresholds).enumerate().filter(|(_, pair)| exceeds(*pair));
    out.extend(last.map(|(k, _)| runs.len() * RUN + k));
}

/// The Euclidean length of a few values.
#[inline(always)]
pub(super) fn length(values: &[f64]) -> f64 {
    match values {
        [only] => only.abs(),
        _ => values.iter().map(|value| value * value).sum::<f64>().sqrt(),
    }
}

/// The largest absolute value.
pub(super) fn largest_magnitude(values: &[f64]) -> f64 {
    vectorised!(|simd| lanes::largest_magnitude(simd, values))
}
