//! Passes over chosen columns of a matrix.

use bestsub_solver::algebra::lanes;
use bestsub_solver::vectorised;
use pulp::Simd;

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
        vectorised!(|simd| {
            // Backwards, since the columns that a combination read last are those still in the cache.
            for (out, &j) in out.iter_mut().zip(chosen).rev() {
                *out = lanes::dot(simd, self.get(j), v);
            }
        });
    }

    /// Adds `sign` times the combination of the chosen columns to `out`.
    pub fn add_combination(self, chosen: &[usize], scales: &[f64], sign: f64, out: &mut [f64]) {
        let ((fours, rest), (four_scales, rest_scales)) = (chosen.as_chunks::<4>(), scales.as_chunks::<4>());
        vectorised!(|simd| {
            for (four, scales) in fours.iter().zip(four_scales) {
                let columns = [self.get(four[0]), self.get(four[1]), self.get(four[2]), self.get(four[3])];
                add_four(simd, columns, scales.map(|scale| sign * scale), out);
            }
            for (&j, scale) in rest.iter().zip(rest_scales) {
                lanes::add_scaled(simd, out, sign * scale, self.get(j));
            }
        });
    }
}

#[inline(always)]
fn add_four<S: Simd>(simd: S, columns: [&[f64]; 4], scales: [f64; 4], out: &mut [f64]) {
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    let (mut heads, mut splats): ([&[S::f64s]; 4], _) = ([&[]; 4], [simd.splat_f64s(0.0); 4]);
    let mut tail = simd.partial_load_f64s(out_tail);
    for k in 0..4 {
        let (head, rest) = S::as_simd_f64s(columns[k]);
        (heads[k], splats[k]) = (&head[..out.len()], simd.splat_f64s(scales[k]));
        tail = simd.mul_add_e_f64s(splats[k], simd.partial_load_f64s(rest), tail);
    }
    for (i, out) in out.iter_mut().enumerate() {
        for k in 0..4 {
            *out = simd.mul_add_e_f64s(splats[k], heads[k][i], *out);
        }
    }
    simd.partial_store_f64s(out_tail, tail);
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

/// The largest absolute value.
pub(super) fn largest_magnitude(values: &[f64]) -> f64 {
    vectorised!(|simd| lanes::largest_magnitude(simd, values))
}
