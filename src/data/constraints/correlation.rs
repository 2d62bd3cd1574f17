//! Pairs of terms that correlate strongly.

use std::sync::atomic::{AtomicUsize, Ordering};

use bestsub_solver::algebra::{dot, products};
use rayon::prelude::*;

use crate::data::Dataset;

/// Each becomes a constraint.
pub(super) const MOST_PAIRS: usize = 2_000_000;
/// A correlation this near the limit is taken to equal it.
const ROUNDING: f64 = 1e-12;
/// Columns that are held in the cache while all others pass by.
const BAND: usize = 16;

/// The pairs of single-column terms whose correlation is beyond the limit, unless they are too many.
pub(super) fn pairs_beyond(data: &Dataset, limit: f64) -> Option<Vec<[usize; 2]>> {
    let single = data.terms().iter().enumerate().filter(|(_, term)| term.columns.len() == 1);
    let (terms, columns): (Vec<_>, Vec<_>) = single
        .filter_map(|(place, term)| Some((place, centred_unit(data.column(term.columns.start))?)))
        .unzip();
    let (columns, found) = (Vec::from_iter(columns.iter().map(Vec::as_slice)), AtomicUsize::new(0));
    let of_band = |(band, own): (usize, &[&[f64]])| {
        let mut pairs = Vec::new();
        for j in band * BAND + 1..columns.len() {
            let correlations = (band * BAND..j).zip(products(own, columns[j]));
            pairs.extend(
                correlations.filter(|(_, r)| r.abs() > limit + ROUNDING).map(|(i, _)| [terms[i], terms[j]]),
            );
        }
        (found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len() <= MOST_PAIRS).then_some(pairs)
    };
    Some(columns.par_chunks(BAND).enumerate().map(of_band).collect::<Option<Vec<_>>>()?.concat())
}

/// A constant has none.
fn centred_unit(column: &[f64]) -> Option<Vec<f64>> {
    let spread = column.iter().map(|x| (x - column[0]).abs()).fold(0.0, f64::max);
    let mut values = Vec::from_iter(column.iter().map(|x| (x - column[0]) / spread));
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|x| *x -= mean);
    let length = dot(&values, &values).sqrt();
    values.iter_mut().for_each(|x| *x /= length);
    (spread > 0.0).then_some(values)
}
