//! A symmetric matrix as `Q T Q'` with `T` tridiagonal, which makes it cheap to solve with any ridge added.

use bestsub_solver::algebra::lanes::{add_scaled, dot, scale};
use bestsub_solver::vectorised;

pub(super) struct Tridiagonal {
    /// Each entry of the diagonal of `T`, with the one to its left.
    band: Vec<(f64, f64)>,
    /// Below the diagonal, each column has the `v` of one of the reflections `I - v v'` that make up `Q`.
    reflections: Vec<f64>,
}

impl Tridiagonal {
    /// Householder's reduction, which reads the lower triangle.
    pub fn new(mut matrix: Vec<f64>, size: usize) -> Self {
        let (mut band, mut left, mut w) = (Vec::new(), 0.0, Vec::new());
        vectorised!(|simd| for k in 0..size {
            let (own, later) = matrix[k * size..].split_at_mut(size);
            band.push((own[k], left));
            let v = &mut own[k + 1..];
            let square = dot(simd, v, v);
            if square < f64::MIN_POSITIVE {
                left = 0.0;
                continue;
            }
            left = -square.sqrt().copysign(v[0]);
            let half_square = square - left * v[0];
            v[0] -= left;
            scale(simd, v, 1.0 / half_square.sqrt());
            // The rest becomes A - v w' - w v', with w = A v - (v'A v / 2) v.
            w.clear();
            w.resize(v.len(), 0.0);
            for (j, column) in later.chunks(size).enumerate() {
                w[j] += dot(simd, &column[k + 1 + j..], &v[j..]);
                add_scaled(simd, &mut w[j + 1..], v[j], &column[k + 2 + j..]);
            }
            let along = dot(simd, v, &w);
            add_scaled(simd, &mut w, -0.5 * along, v);
            for (j, column) in later.chunks_mut(size).enumerate() {
                let entries = column[k + 1 + j..].iter_mut().zip(v[j..].iter().zip(&w[j..]));
                let (v_j, w_j) = (v[j], w[j]);
                entries.for_each(|(entry, (v, w))| *entry -= v * w_j + w * v_j);
            }
        });
        Self { band, reflections: matrix }
    }

    pub fn trace(&self) -> f64 {
        self.band.iter().map(|entries| entries.0).sum()
    }

    /// Multiplies by `Q'`, or `back` by `Q`.
    pub fn rotate(&self, values: &mut [f64], back: bool) {
        let size = values.len();
        vectorised!(|simd| for k in (0..size).map(|k| if back { size - 1 - k } else { k }) {
            let (v, values) = (&self.reflections[k * size..][k + 1..size], &mut values[k + 1..]);
            let along = dot(simd, v, values);
            add_scaled(simd, values, -along, v);
        });
    }

    /// Solves `(T + ridge I) x = values` in place, and gives `trace T (T + ridge I)^-1`. That comes from the pivots'
    /// derivatives in the ridge, since the trace of the inverse is the derivative of the log-determinant.
    pub fn solve(&self, ridge: f64, values: &mut [f64]) -> f64 {
        let (mut inverses, mut inverse, mut derivative, mut last, mut trace) =
            (Vec::new(), 0.0, 0.0, 0.0, 0.0);
        for (value, &(diagonal, left)) in values.iter_mut().zip(&self.band) {
            let share: f64 = left * inverse;
            (inverse, derivative) =
                (1.0 / (diagonal + ridge - share * left), 1.0 + share * share * derivative);
            *value -= share * last;
            (last, trace) = (*value, trace + 1.0 - ridge * derivative * inverse);
            inverses.push(inverse);
        }
        let mut known = 0.0;
        for ((value, inverse), (_, left)) in values.iter_mut().zip(inverses).zip(&self.band).rev() {
            *value = (*value - known) * inverse;
            known = left * *value;
        }
        trace
    }
}
