//! NumPy arrays of any layout as a frame.

use std::collections::HashMap;

use bestsub::data::{Column, Frame, Roles};
use bestsub::{Error, Result};
use numpy::PyReadonlyArray2;
use numpy::ndarray::{ArrayView2, Axis};
use pyo3::prelude::*;
use rayon::prelude::*;

/// Columns that are read together: a cache line of a row-major array.
const BAND: usize = 8;
/// Rows of a band that are turned at a time, and stay in the cache meanwhile.
const STRIPE: usize = 256;
/// Values below which one thread copies faster than several.
const PARALLEL_VALUES: usize = 1 << 18;

/// Named columns. Those listed in the last part hold the codes of these levels, and NaN for a missing one.
#[derive(FromPyObject)]
pub struct Block<'py>(Vec<String>, PyReadonlyArray2<'py, f64>, HashMap<usize, Vec<String>>);

/// A block that other threads can read.
pub struct View<'a> {
    names: &'a [String],
    values: ArrayView2<'a, f64>,
    levels: &'a HashMap<usize, Vec<String>>,
}

pub fn views<'a>(blocks: &'a [Block]) -> Vec<View<'a>> {
    blocks
        .iter()
        .map(|Block(names, values, levels)| View { names, values: values.as_array(), levels })
        .collect()
}

/// What becomes of a missing value. scikit-learn's estimators refuse it, where the command drops its row.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    Refuse,
    Keep,
}

impl Missing {
    /// Roles that say what becomes of missing values let them in.
    pub fn under(roles: &Roles) -> Self {
        if roles.formula.is_some() || roles.missing_level { Self::Keep } else { Self::Refuse }
    }
}

pub fn frame(views: &[View], missing: Missing) -> Result<Frame> {
    let rows = views.first().map_or(0, |view| view.values.nrows());
    if let Some(other) = views.iter().find(|view| view.values.nrows() != rows) {
        let (name, count) = (other.names.join(", "), other.values.nrows());
        return Err(Error::input(format!("{name} has {count} rows, but X has {rows}")));
    }
    let names: Vec<String> = views.iter().flat_map(|view| view.names).cloned().collect();
    let mut values = vec![0.0; rows * names.len()];
    let (mut rest, mut factors) = (&mut values[..], Vec::new());
    let mut first = 0;
    for view in views.iter().filter(|_| rows > 0) {
        let own = rest.split_off_mut(..view.values.len()).unwrap_or_default();
        if copy(view.values, own) && missing == Missing::Refuse {
            let place = own.iter().position(|value| value.is_nan()).unwrap_or(0);
            let (row, name) = (place % rows + 1, &view.names[place / rows]);
            return Err(Error::input(format!(
                "row {row}, column '{name}': NaN; drop or impute missing values"
            )));
        }
        for (&column, levels) in view.levels {
            let label = |&code: &f64| levels.get(code as usize).filter(|_| !code.is_nan()).cloned();
            factors.push((
                first + column,
                Column::Levels(own[column * rows..][..rows].iter().map(label).collect()),
            ));
        }
        first += view.names.len();
    }
    factors.sort_by_key(|(column, _)| *column);
    Frame::from_matrix(names, values, factors)
}

/// Copies an array column after column, and says whether it holds NaN.
fn copy(values: ArrayView2<f64>, out: &mut [f64]) -> bool {
    let rows = values.nrows();
    let band = |(index, out): (usize, &mut [f64])| {
        let band = values.slice_axis(Axis(1), (index * BAND..index * BAND + out.len() / rows).into());
        let mut has_nan = false;
        for (number, stripe) in band.axis_chunks_iter(Axis(0), STRIPE).enumerate() {
            for (column, out) in stripe.columns().into_iter().zip(out.chunks_mut(rows)) {
                let out = &mut out[number * STRIPE..][..column.len()];
                column.assign_to(&mut *out);
                has_nan |= out.iter().fold(false, |any, value| any | value.is_nan());
            }
        }
        has_nan
    };
    if out.len() < PARALLEL_VALUES {
        out.chunks_mut(BAND * rows).enumerate().map(band).fold(false, |any, one| any | one)
    } else {
        out.par_chunks_mut(BAND * rows).enumerate().map(band).reduce(|| false, |any, one| any | one)
    }
}
