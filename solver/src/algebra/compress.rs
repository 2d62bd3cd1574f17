//! Short columns with the same inner products as long ones, found without squaring the condition number.

use super::lanes;
use crate::vectorised;

/// Values in a stripe of rows, chosen so that it stays in cache.
const STRIPE_VALUES: usize = 1 << 16;

/// The m x m triangular factor R of `columns = Q R`, column after column.
///
/// Each stripe of rows is stacked on the factor so far and reduced by modified Gram-Schmidt, whose R is
/// backward stable. The data are read once and never copied whole.
pub(crate) fn compress(columns: &[&[f64]]) -> Vec<f64> {
    let (m, n) = (columns.len(), columns.first().map_or(0, |column| column.len()));
    let stripe = (STRIPE_VALUES / m.max(1)).max(4 * m);
    let (mut factor, mut stack) = (vec![0.0; m * m], Vec::new());
    for start in (0..n).step_by(stripe) {
        let rows = start..n.min(start + stripe);
        let height = m + rows.len();
        stack.clear();
        for (entries, column) in factor.chunks(m).zip(columns) {
            stack.extend_from_slice(entries);
            stack.extend_from_slice(&column[rows.clone()]);
        }
        vectorised!(|simd| {
            for j in 0..m {
                let (direction, later) = stack[j * height..].split_at_mut(height);
                let length = lanes::dot(simd, direction, direction).sqrt();
                factor[j * m + j] = length;
                lanes::scale(simd, direction, if length > 1e-100 { 1.0 / length } else { 0.0 });
                for (offset, column) in later.chunks_mut(height).enumerate() {
                    let along = lanes::dot(simd, direction, column);
                    lanes::add_scaled(simd, column, -along, direction);
                    factor[(j + 1 + offset) * m + j] = along;
                }
            }
        });
    }
    factor
}
