//! A 16-bit copy of unit columns, which gives rough products at a quarter of the traffic.

use bestsub_solver::algebra::dot;
use bestsub_solver::vectorised;

use super::kernels::Columns;

const RUN: usize = 32;
/// The length of a rounded unit vector. The product of two such vectors fits 32 bits.
pub(super) const LENGTH: f64 = 32_000.0;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Run([i16; RUN]);

fn round_into(out: &mut Vec<Run>, values: &[f64], scale: f64) {
    // Adding 1.5 * 2^52 leaves the nearest integer in the low bits.
    let round = |value: f64| (value * scale + 6_755_399_441_055_744.0).to_bits() as i16;
    vectorised!(|_simd| {
        for values in values.chunks(RUN) {
            let mut run = Run([0; RUN]);
            run.0.iter_mut().zip(values).for_each(|(out, &value)| *out = round(value));
            out.push(run);
        }
    });
}

#[inline(always)]
fn product(a: &[Run], b: &[Run]) -> i32 {
    let mut sum = 0_i32;
    for (a, b) in a.iter().zip(b) {
        for k in 0..RUN {
            sum = sum.wrapping_add(i32::from(a.0[k]) * i32::from(b.0[k]));
        }
    }
    sum
}

#[derive(Default)]
pub(super) struct Rounded {
    runs: Vec<Run>,
    /// The runs of one column.
    each: usize,
}

impl Rounded {
    /// The first `p` columns over `norm`, which none of their lengths exceeds.
    pub fn new(x: Columns, p: usize, norm: f64) -> Self {
        let each = x.rows.div_ceil(RUN);
        let mut runs = Vec::with_capacity(p * each);
        (0..p).for_each(|j| round_into(&mut runs, x.get(j), LENGTH / norm));
        Self { runs, each }
    }

    pub fn len(&self) -> usize {
        self.runs.len() / self.each
    }

    #[inline(always)]
    fn get(&self, j: usize) -> &[Run] {
        &self.runs[j * self.each..][..self.each]
    }

    /// The product of `v` with each chosen column.
    pub fn products(&self, chosen: impl ExactSizeIterator<Item = usize>, v: &[f64], out: &mut Vec<f64>) {
        let (length, mut rounded) = (dot(v, v).sqrt().max(1e-150), Vec::with_capacity(self.each));
        round_into(&mut rounded, v, LENGTH / length);
        out.resize(chosen.len(), 0.0);
        vectorised!(|_simd| for (out, j) in out.iter_mut().zip(chosen) {
            *out = f64::from(product(self.get(j), &rounded)) * (length / (LENGTH * LENGTH));
        });
    }

    /// Adds the combination of the chosen columns to `out`.
    pub fn add_combination(&self, chosen: &[usize], scales: &[f64], out: &mut [f64]) {
        let (size, mut sums) = (dot(scales, scales).sqrt().max(1e-150), vec![[0.0_f32; RUN]; self.each]);
        vectorised!(|_simd| for (&j, scale) in chosen.iter().zip(scales) {
            let scale = (scale * (1.0 / size)) as f32;
            for (sums, run) in sums.iter_mut().zip(self.get(j)) {
                *sums = std::array::from_fn(|k| sums[k] + scale * f32::from(run.0[k]));
            }
        });
        out.iter_mut()
            .zip(sums.as_flattened())
            .for_each(|(out, &sum)| *out += f64::from(sum) * (size / LENGTH));
    }
}
