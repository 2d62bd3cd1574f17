//! Matrices laid out for vector instructions, and the two kernels that all factorisations here are built on.

use std::ops::{Deref, DerefMut};

use pulp::Simd;

/// Columns are padded with zeros to a multiple of this, which every vector width divides.
pub(crate) const BLOCK: usize = 8;

/// A column-major matrix whose columns start on cache lines. As a slice it includes the padding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Padded {
    buffer: Vec<f64>,
    start: usize,
    stride: usize,
    count: usize,
}

impl Padded {
    pub(crate) fn zeros(height: usize, count: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reset(height, count);
        matrix
    }

    /// One column holding `values`.
    pub(crate) fn vector(values: impl ExactSizeIterator<Item = f64>) -> Self {
        let mut vector = Self::zeros(values.len(), 1);
        vector.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        vector
    }

    /// The rows and columns `at` of a symmetric matrix.
    pub(crate) fn submatrix<'m>(at: &[usize], column: impl Fn(usize) -> &'m [f64]) -> Self {
        let mut part = Self::zeros(at.len(), at.len());
        for (place, &j) in at.iter().enumerate() {
            let source = column(j);
            part.column_mut(place).iter_mut().zip(at).for_each(|(entry, &i)| *entry = source[i]);
        }
        part
    }

    /// The inner products of the columns with each other.
    pub(crate) fn gram(columns: &[&[f64]]) -> Self {
        Self::filled(columns.len(), |out| super::gram(columns, out))
    }

    /// A square matrix that `fill` writes without padding.
    pub(crate) fn filled(m: usize, fill: impl FnOnce(&mut [f64])) -> Self {
        let mut gram = Self::zeros(m, m);
        fill(&mut gram[..m * m]);
        // Spread out in place, from the last column back.
        for j in (0..m).rev() {
            let stride = gram.stride;
            gram.copy_within(j * m..(j + 1) * m, j * stride);
            gram.column_mut(j)[m..].fill(0.0);
        }
        gram
    }

    pub(crate) fn trace(&self) -> f64 {
        (0..self.count).map(|j| self.column(j)[j]).sum()
    }

    pub(crate) fn add_to_diagonal(&mut self, values: &[f64]) {
        values.iter().enumerate().for_each(|(j, value)| self.column_mut(j)[j] += value);
    }

    /// Takes a new shape, all zeros, keeping the allocation.
    pub(crate) fn reset(&mut self, height: usize, count: usize) {
        self.reshape(height, count);
        self.fill(0.0);
    }

    /// Takes a new shape with arbitrary contents, for a caller that writes every entry it reads.
    pub(crate) fn reshape(&mut self, height: usize, count: usize) {
        (self.stride, self.count) = (height.next_multiple_of(BLOCK), count);
        let needed = self.stride * count + BLOCK;
        if self.buffer.len() < needed {
            self.buffer = vec![0.0; needed];
            self.start = self.buffer.as_ptr().align_offset(BLOCK * size_of::<f64>()).min(BLOCK);
        }
    }

    /// Takes a larger shape, keeping the entries.
    pub(crate) fn grow(&mut self, height: usize, count: usize) {
        let old = std::mem::replace(self, Self::zeros(height, count));
        (0..old.count).for_each(|j| self.column_mut(j)[..old.stride].copy_from_slice(old.column(j)));
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.reshape(other.stride, other.count);
        self.copy_from_slice(other);
    }

    /// The padded height.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    /// The number of columns.
    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(crate) fn column(&self, j: usize) -> &[f64] {
        &self.buffer[self.start + j * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(crate) fn column_mut(&mut self, j: usize) -> &mut [f64] {
        &mut self.buffer[self.start + j * self.stride..][..self.stride]
    }

    /// In a symmetric matrix, moves row and column `last` to `slot` and zeroes them.
    pub(crate) fn swap_remove_symmetric(&mut self, slot: usize, last: usize) {
        let stride = self.stride;
        self.copy_within(last * stride..(last + 1) * stride, slot * stride);
        self.column_mut(last).fill(0.0);
        for column in self.chunks_exact_mut(stride).take(last) {
            column[slot] = column[last];
            column[last] = 0.0;
        }
    }

    /// The columns before `j`, and column `j` to write.
    #[inline(always)]
    pub(crate) fn split_at_column(&mut self, j: usize) -> (&[f64], &mut [f64]) {
        let stride = self.stride;
        let (before, rest) = self.split_at_mut(j * stride);
        (before, &mut rest[..stride])
    }
}

impl Deref for Padded {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.buffer[self.start..][..self.stride * self.count]
    }
}

impl DerefMut for Padded {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.buffer[self.start..][..self.stride * self.count]
    }
}

/// A padded slice as vectors.
#[inline(always)]
pub(crate) fn vectors<S: Simd>(values: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(values).0
}

/// A padded slice as vectors to write.
#[inline(always)]
pub(crate) fn vectors_mut<S: Simd>(values: &mut [f64]) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(values).0
}

/// `out += sum of weight * matrix[offset..]` over the `(offset, weight)` of `parts`. Lengths and offsets are
/// multiples of [`BLOCK`].
#[inline(always)]
pub(crate) fn combine<S: Simd>(
    simd: S,
    out: &mut [f64],
    matrix: &[f64],
    parts: impl Iterator<Item = (usize, f64)> + Clone,
) {
    let matrix = vectors::<S>(matrix);
    // Up to eight running sums stay in registers while the columns stream past once.
    for (index, out) in vectors_mut::<S>(out).chunks_mut(8).enumerate() {
        let (matrix, parts) = (&matrix[(index * 8).min(matrix.len())..], parts.clone());
        match out.len() {
            1 => combine_tile::<S, 1>(simd, out, matrix, parts),
            2 => combine_tile::<S, 2>(simd, out, matrix, parts),
            3 => combine_tile::<S, 3>(simd, out, matrix, parts),
            4 => combine_tile::<S, 4>(simd, out, matrix, parts),
            5 => combine_tile::<S, 5>(simd, out, matrix, parts),
            6 => combine_tile::<S, 6>(simd, out, matrix, parts),
            7 => combine_tile::<S, 7>(simd, out, matrix, parts),
            _ => combine_tile::<S, 8>(simd, out, matrix, parts),
        }
    }
}

#[inline(always)]
fn combine_tile<S: Simd, const N: usize>(
    simd: S,
    out: &mut [S::f64s],
    matrix: &[S::f64s],
    parts: impl Iterator<Item = (usize, f64)>,
) {
    let mut sums = [out[0]; N];
    sums.copy_from_slice(out);
    for (offset, weight) in parts {
        let first = offset / S::F64_LANES;
        let (column, weight) = (&matrix[first..first + N], simd.splat_f64s(weight));
        for i in 0..N {
            sums[i] = simd.mul_add_e_f64s(weight, column[i], sums[i]);
        }
    }
    out.copy_from_slice(&sums);
}

/// Adds `weights[j] * direction` to column `j` of a matrix, for each weight.
#[inline(always)]
pub(crate) fn add_outer<S: Simd>(
    simd: S,
    matrix: &mut Padded,
    direction: &[f64],
    weights: impl Iterator<Item = f64>,
) {
    let (stride, direction) = (matrix.stride / S::F64_LANES, vectors::<S>(direction));
    for (column, weight) in vectors_mut::<S>(matrix).chunks_exact_mut(stride).zip(weights) {
        let weight = simd.splat_f64s(weight);
        for (entry, &along) in column.iter_mut().zip(direction) {
            *entry = simd.mul_add_e_f64s(weight, along, *entry);
        }
    }
}
