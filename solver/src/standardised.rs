//! Least-squares data on a common scale, with cross-products that are computed once and shared.

use std::sync::OnceLock;

use pulp::Simd;
use rayon::prelude::*;

use crate::algebra::{self, lanes};
use crate::{Error, vectorised};

/// Values below which standardising on one thread is quicker than on several.
const PARALLEL_VALUES: usize = 1 << 18;
/// Beyond this many columns a stripe of rows leaves the cache, and compressing takes too long.
const MOST_COMPRESSED_COLUMNS: usize = 256;
/// Rows beyond which the columns of a fit no longer stay in cache.
pub(crate) const TALL: usize = 8192;

/// Regression data as the caller holds them.
#[derive(Clone, Copy, Debug)]
pub struct Observations<'a> {
    /// The predictors, column after column, each as long as `y`.
    pub x: &'a [f64],
    /// The response.
    pub y: &'a [f64],
    /// A non-negative weight for each row.
    pub weights: Option<&'a [f64]>,
    /// The rows to use, repeats allowed. `None` uses all.
    pub rows: Option<&'a [u32]>,
    /// Whether models have an intercept.
    pub intercept: bool,
}

impl<'a> Observations<'a> {
    /// All rows, unweighted, with an intercept.
    pub fn new(x: &'a [f64], y: &'a [f64]) -> Self {
        Self { x, y, weights: None, rows: None, intercept: true }
    }
}

/// How a column was standardised: `unit = sqrt(weight) * (raw - mean) / length`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scale {
    /// The weighted mean, or 0 without an intercept.
    pub mean: f64,
    /// The length after centring. It is 0 for a constant column, which is stored as zeros.
    pub length: f64,
}

/// Predictors and response, weighted, centred and scaled to unit length.
#[derive(Debug)]
pub struct Standardised {
    x: Vec<f64>,
    y: Vec<f64>,
    scales: Vec<Scale>,
    y_scale: Scale,
    intercept: bool,
    correlations: Vec<f64>,
    gram: OnceLock<Vec<f64>>,
    gram_columns: OnceLock<Vec<OnceLock<Vec<f64>>>>,
    compressed: OnceLock<Vec<f64>>,
}

impl Standardised {
    /// Checks and standardises the observations. A constant response is allowed: its length is 0.
    pub fn new(observations: Observations) -> Result<Self, Error> {
        let Observations { x, y, weights, rows, intercept } = observations;
        let stored = y.len();
        let n = rows.map_or(stored, <[u32]>::len);
        if n == 0 || stored == 0 || !x.len().is_multiple_of(stored) {
            return Err(Error::invalid(
                "the predictors and the response need the same, positive number of rows",
            ));
        }
        if rows.is_some_and(|rows| rows.iter().any(|&row| row as usize >= stored)) {
            return Err(Error::invalid("a row index lies beyond the data"));
        }
        let root_weights = root_weights(weights, rows, stored, n)?;
        let standardise = |(unit, raw): (&mut [f64], &[f64])| {
            gather(unit, raw, rows);
            vectorised!(|simd| standardise(simd, unit, &root_weights, intercept))
        };
        let p = x.len() / stored;
        let (mut unit_x, mut unit_y) = (vec![0.0; n * p], vec![0.0; n]);
        let scales: Vec<Scale> = if n * p < PARALLEL_VALUES {
            unit_x.chunks_mut(n).zip(x.chunks(stored)).map(standardise).collect()
        } else {
            unit_x.par_chunks_mut(n).zip(x.par_chunks(stored)).map(standardise).collect()
        };
        let y_scale = standardise((&mut unit_y, y));
        if scales.iter().chain([&y_scale]).any(|scale| !scale.length.is_finite()) {
            return Err(Error::invalid("the data hold a value that is missing, infinite or too large"));
        }
        if y_scale.length > 0.0 && !(1e-140..1e150).contains(&y_scale.length) {
            return Err(Error::invalid("the response is too large or too small to square: change its unit"));
        }
        let correlations = unit_x.chunks(n).map(|column| algebra::dot(column, &unit_y)).collect();
        let (gram, gram_columns, compressed) = Default::default();
        Ok(Self {
            x: unit_x,
            y: unit_y,
            scales,
            y_scale,
            intercept,
            correlations,
            gram,
            gram_columns,
            compressed,
        })
    }

    /// The number of rows.
    pub fn n(&self) -> usize {
        self.y.len()
    }

    /// The number of columns.
    pub fn p(&self) -> usize {
        self.scales.len()
    }

    /// Whether the columns were centred.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// The unit columns, one after another.
    pub fn x(&self) -> &[f64] {
        &self.x
    }

    /// Unit column `j`.
    pub fn column(&self, j: usize) -> &[f64] {
        &self.x[j * self.n()..][..self.n()]
    }

    /// The unit response.
    pub fn y(&self) -> &[f64] {
        &self.y
    }

    /// How each column was standardised.
    pub fn scales(&self) -> &[Scale] {
        &self.scales
    }

    /// How the response was standardised.
    pub fn y_scale(&self) -> Scale {
        self.y_scale
    }

    /// The RSS of the empty model, which turns an RSS of the unit response into the caller's units.
    pub fn total_sum_of_squares(&self) -> f64 {
        self.y_scale.length * self.y_scale.length
    }

    /// `X'y`.
    pub fn correlations(&self) -> &[f64] {
        &self.correlations
    }

    /// `X'X`, p x p. Where p is large, ask for [`gram_column`](Self::gram_column) instead.
    pub fn gram(&self) -> &[f64] {
        // Computed outside the lock: a thread that waits in rayon may take up a task that asks again.
        self.gram.get().unwrap_or_else(|| {
            let columns: Vec<_> = self.x.chunks(self.n()).collect();
            let mut gram = vec![0.0; self.p() * self.p()];
            algebra::gram(&columns, &mut gram);
            self.gram.get_or_init(|| gram)
        })
    }

    /// Column `j` of `X'X`, kept once computed. The whole matrix is formed only where that is cheap.
    pub fn gram_column(&self, j: usize) -> &[f64] {
        let p = self.p();
        if self.has_small_gram() {
            return &self.gram()[j * p..][..p];
        }
        let columns = self.gram_columns.get_or_init(|| (0..p).map(|_| OnceLock::new()).collect());
        columns[j].get_or_init(|| self.products_with(self.column(j)))
    }

    /// Whether `X'X` is small, or no larger than the data.
    pub fn has_small_gram(&self) -> bool {
        self.p() <= self.n().max(2048)
    }

    /// The columns and then the response. Tall data are compressed, once, to p + 1 rows with the same inner products.
    pub fn short_columns(&self) -> Vec<&[f64]> {
        let columns: Vec<&[f64]> = self.x.chunks(self.n()).chain([self.y()]).collect();
        if !self.is_compressible() {
            return columns;
        }
        self.compressed.get_or_init(|| algebra::compress(&columns)).chunks(columns.len()).collect()
    }

    /// Whether fits of this many columns should use [`short_columns`](Self::short_columns). Such fits come in
    /// series, which soon repay compressing all the columns once.
    pub fn repays_compressing(&self, columns: usize) -> bool {
        self.n() > TALL && self.is_compressible() && 6 * columns > self.p()
    }

    pub(crate) fn is_compressible(&self) -> bool {
        self.p() <= MOST_COMPRESSED_COLUMNS && self.n() > 3 * (self.p() + 1)
    }

    /// `X'v`.
    pub fn products_with(&self, v: &[f64]) -> Vec<f64> {
        self.x.chunks(self.n()).map(|column| algebra::dot(column, v)).collect()
    }

    /// The intercept and coefficients, in the caller's units, of a fit on the given unit columns.
    pub fn unscale(&self, columns: &[usize], unit_coefficients: &[f64]) -> (Option<f64>, Vec<f64>) {
        let mut intercept = self.y_scale.mean;
        let unscale = |(&j, &unit): (&usize, &f64)| {
            let Scale { mean, length } = self.scales[j];
            let coefficient = if length > 0.0 { unit * self.y_scale.length / length } else { 0.0 };
            intercept -= coefficient * mean;
            coefficient
        };
        let coefficients = columns.iter().zip(unit_coefficients).map(unscale).collect();
        (self.intercept.then_some(intercept), coefficients)
    }
}

fn gather(out: &mut [f64], values: &[f64], rows: Option<&[u32]>) {
    match rows {
        Some(rows) => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = values[row as usize]),
        None => out.copy_from_slice(values),
    }
}

/// The square roots of the weights of the rows in use; empty where there are no weights.
fn root_weights(
    weights: Option<&[f64]>,
    rows: Option<&[u32]>,
    stored: usize,
    n: usize,
) -> Result<Vec<f64>, Error> {
    let Some(weights) = weights else { return Ok(Vec::new()) };
    if weights.len() != stored || weights.iter().any(|weight| !(weight.is_finite() && *weight >= 0.0)) {
        return Err(Error::invalid("each row needs a finite weight that is not negative"));
    }
    let mut roots = vec![0.0; n];
    gather(&mut roots, weights, rows);
    roots.iter_mut().for_each(|weight| *weight = weight.sqrt());
    if roots.iter().all(|&root| root == 0.0) {
        return Err(Error::invalid("every weight is zero"));
    }
    Ok(roots)
}

#[inline(always)]
fn standardise<S: Simd>(simd: S, column: &mut [f64], root_weights: &[f64], centre: bool) -> Scale {
    // Dividing by a power of two is exact, and keeps the squares from overflowing.
    let largest = lanes::largest_magnitude(simd, column).max(f64::MIN_POSITIVE);
    let unit = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
    lanes::scale(simd, column, 1.0 / unit);
    let weighted = !root_weights.is_empty();
    let total_weight =
        if weighted { lanes::dot(simd, root_weights, root_weights) } else { column.len() as f64 };
    let mut mean = 0.0;
    // The second pass removes what rounding left of a large mean.
    for _ in 0..if centre { 2 } else { 0 } {
        let total = if weighted {
            column.iter().zip(root_weights).map(|(value, root)| value * root * root).sum()
        } else {
            lanes::sum(simd, column)
        };
        let shift = total / total_weight;
        column.iter_mut().for_each(|value| *value -= shift);
        mean += shift;
    }
    column.iter_mut().zip(root_weights).for_each(|(value, root)| *value *= root);
    let length = lanes::dot(simd, column, column).sqrt();
    // Variation in the last bit of the mean is rounding, not information.
    if length <= f64::EPSILON * mean.abs() * total_weight.sqrt() {
        column.fill(0.0);
        return Scale { mean: mean * unit, length: 0.0 };
    }
    lanes::scale(simd, column, 1.0 / length);
    Scale { mean: mean * unit, length: length * unit }
}
