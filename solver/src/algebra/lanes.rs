//! Vector kernels for use inside [`vectorised!`](crate::vectorised), where the instruction set is already chosen.

use pulp::Simd;

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    // Four running sums hide the latency of the fused multiply-add.
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] = simd.mul_add_e_f64s(a[lane], b[lane], sums[lane]);
        }
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sums[0] = simd.mul_add_e_f64s(a, b, sums[0]);
    }
    if !a_tail.is_empty() {
        sums[1] =
            simd.mul_add_e_f64s(simd.partial_load_f64s(a_tail), simd.partial_load_f64s(b_tail), sums[1]);
    }
    simd.reduce_sum_f64s(simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3])))
}

/// The sum of a slice.
#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let (values, tail) = S::as_simd_f64s(values);
    let mut total = simd.partial_load_f64s(tail);
    for &value in values {
        total = simd.add_f64s(total, value);
    }
    simd.reduce_sum_f64s(total)
}

/// The largest absolute value in a slice.
#[inline(always)]
pub fn largest_magnitude<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let (values, tail) = S::as_simd_f64s(values);
    let mut largest = simd.abs_f64s(simd.partial_load_f64s(tail));
    for &value in values {
        largest = simd.max_f64s(largest, simd.abs_f64s(value));
    }
    simd.reduce_max_f64s(largest)
}

/// `y += scale * x`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, y: &mut [f64], scale: f64, x: &[f64]) {
    let (x, x_tail) = S::as_simd_f64s(&x[..y.len()]);
    let (y, y_tail) = S::as_mut_simd_f64s(y);
    let scale = simd.splat_f64s(scale);
    for (y, &x) in y.iter_mut().zip(x) {
        *y = simd.mul_add_e_f64s(scale, x, *y);
    }
    if !y_tail.is_empty() {
        let sum = simd.mul_add_e_f64s(scale, simd.partial_load_f64s(x_tail), simd.partial_load_f64s(y_tail));
        simd.partial_store_f64s(y_tail, sum);
    }
}

/// `values *= factor`.
#[inline(always)]
pub fn scale<S: Simd>(simd: S, values: &mut [f64], factor: f64) {
    let (values, tail) = S::as_mut_simd_f64s(values);
    values.iter_mut().for_each(|value| *value = simd.mul_f64s(*value, simd.splat_f64s(factor)));
    tail.iter_mut().for_each(|value| *value *= factor);
}

/// Copies a few whole vectors, for which a call to the system's routine would cost more than the copy.
#[inline(always)]
pub(crate) fn copy<S: Simd>(simd: S, to: &mut [f64], from: &[f64]) {
    for (to, &from) in S::as_mut_simd_f64s(to).0.iter_mut().zip(S::as_simd_f64s(from).0) {
        // Adding zero keeps the compiler from turning the loop back into that call.
        *to = simd.add_f64s(from, simd.splat_f64s(0.0));
    }
}

/// The place and value of the largest entry of a slice of whole vectors, if any is positive.
#[inline(always)]
pub(crate) fn largest<S: Simd>(simd: S, values: &[f64]) -> Option<(usize, f64)> {
    const PLACES: [f64; 8] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
    let (mut places, step) = (S::as_simd_f64s(&PLACES).0[0], simd.splat_f64s(S::F64_LANES as f64));
    let (mut best, mut best_places) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
    for &value in S::as_simd_f64s(values).0 {
        let better = simd.greater_than_f64s(value, best);
        (best, best_places) =
            (simd.select_f64s(better, value, best), simd.select_f64s(better, places, best_places));
        places = simd.add_f64s(places, step);
    }
    let value = simd.reduce_max_f64s(best);
    let winners =
        simd.select_f64s(simd.equal_f64s(best, simd.splat_f64s(value)), best_places, simd.splat_f64s(0.0));
    (value > 0.0).then_some((simd.reduce_max_f64s(winners) as usize, value))
}
