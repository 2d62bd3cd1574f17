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

    #[inline(always)]
    fn four(self, chosen: &[usize; 4]) -> [&'a [f64]; 4] {
        [self.get(chosen[0]), self.get(chosen[1]), self.get(chosen[2]), self.get(chosen[3])]
    }

    /// The product of `v` with each chosen column.
    pub fn products(self, chosen: &[usize], v: &[f64], out: &mut Vec<f64>) {
        out.resize(chosen.len(), 0.0);
        vectorised!(|simd| {
            // Backwards, since the columns that a combination read last are those still in the cache.
            let ((fours, rest), (out_fours, out_rest)) = (chosen.as_chunks::<4>(), out.as_chunks_mut::<4>());
            for (out, &j) in out_rest.iter_mut().zip(rest) {
                *out = lanes::dot(simd, self.get(j), v);
            }
            for (out, four) in out_fours.iter_mut().zip(fours).rev() {
                *out = four_products(simd, self.four(four), v);
            }
        });
    }

    /// Adds `sign` times the combination of the chosen columns to `out`.
    pub fn add_combination(self, chosen: &[usize], scales: &[f64], sign: f64, out: &mut [f64]) {
        let ((fours, rest), (four_scales, rest_scales)) = (chosen.as_chunks::<4>(), scales.as_chunks::<4>());
        vectorised!(|simd| {
            for (four, scales) in fours.iter().zip(four_scales) {
                add_four(simd, self.four(four), scales.map(|scale| sign * scale), out);
            }
            for (&j, scale) in rest.iter().zip(rest_scales) {
                lanes::add_scaled(simd, out, sign * scale, self.get(j));
            }
        });
    }
}

#[inline(always)]
fn four_products<S: Simd>(simd: S, columns: [&[f64]; 4], v: &[f64]) -> [f64; 4] {
    let ((v, v_tail), mut products) = (S::as_simd_f64s(v), [0.0; 4]);
    let (mut heads, mut sums): ([&[S::f64s]; 4], _) = ([&[]; 4], [simd.splat_f64s(0.0); 4]);
    for k in 0..4 {
        let (head, rest) = S::as_simd_f64s(columns[k]);
        heads[k] = &head[..v.len()];
        products[k] = rest.iter().zip(v_tail).map(|(x, v)| x * v).sum();
    }
    for (i, &v) in v.iter().enumerate() {
        for k in 0..4 {
            sums[k] = simd.mul_add_e_f64s(heads[k][i], v, sums[k]);
        }
    }

    for k in 0..4 {
        products[k] += simd.reduce_sum_f64s(sums[k]);
    }
    products
}

#[inline(always)]
fn add_four<S: Simd>(simd: S, columns: [&[f64]; 4], scales: [f64; 4], out: &mut [f64]) {
    let length = out.len();
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    let (mut heads, mut splats): ([&[S::f64s]; 4], _) = ([&[]; 4], [simd.splat_f64s(0.0); 4]);

    for k in 0..4 {
        (heads[k], splats[k]) = (&S::as_simd_f64s(columns[k]).0[..out.len()], simd.splat_f64s(scales[k]));
    }
    for (i, out) in out.iter_mut().enumerate() {
        for k in 0..4 {
            *out = simd.mul_add_e_f64s(splats[k], heads[k][i], *out);
        }
    }
    for (out, i) in out_tail.iter_mut().rev().zip((0..length).rev()) {
        *out += (scales[0] * columns[0][i] + scales[1] * columns[1][i])
            + (scales[2] * columns[2][i] + scales[3] * columns[3][i]);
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

/// The largest absolute value.
pub(super) fn largest_magnitude(values: &[f64]) -> f64 {
    vectorised!(|simd| lanes::largest_magnitude(simd, values))
}
