//! Some or all rows of a data set, with the work that methods share on them.

use std::sync::OnceLock;

use bestsub_solver::{Observations, Standardised};

use super::dataset::Dataset;
use crate::Result;
use crate::response::Rows;

/// The rows that a method trains on. A resample is a list of row indices, not a copy.
#[derive(Debug)]
pub struct Sample<'a> {
    data: &'a Dataset,
    rows: Option<Vec<u32>>,
    standardised: OnceLock<Standardised>,
}

impl<'a> Sample<'a> {
    /// Every row.
    pub fn whole(data: &'a Dataset) -> Self {
        Self { data, rows: None, standardised: OnceLock::new() }
    }

    /// The given rows of the data set, repeats allowed.
    pub fn of_rows(data: &'a Dataset, rows: Vec<u32>) -> Self {
        Self { data, rows: Some(rows), standardised: OnceLock::new() }
    }

    /// The data set behind the sample.
    pub fn data(&self) -> &'a Dataset {
        self.data
    }

    /// Whether this is the data set itself, and not a resample of it.
    pub(crate) fn is_whole(&self) -> bool {
        self.rows.is_none()
    }

    /// The number of rows, repeats counted.
    pub fn n(&self) -> usize {
        self.rows.as_ref().map_or(self.data.n(), Vec::len)
    }

    /// The sample's rows in the data set.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = usize> + Clone + '_ {
        (0..self.n()).map(|i| self.rows.as_ref().map_or(i, |rows| rows[i] as usize))
    }

    /// The same as a list, in the form that [`of_rows`](Self::of_rows) takes.
    pub(crate) fn row_indices(&self) -> Vec<u32> {
        self.rows().map(|row| row as u32).collect()
    }

    /// The sample as its family sees it.
    pub(crate) fn response(&self) -> Rows<'a> {
        let (observed, exposure) = (self.data.response().observed(), self.data.exposure());
        Rows {
            indices: self.row_indices(),
            observed,
            exposure,
            has_intercept: self.data.has_intercept(),
            origin: 0.0,
            repeats: None,
        }
    }

    /// The number of different clusters among the rows.
    pub(crate) fn cluster_count(&self) -> usize {
        let clusters =
            self.data.clusters().into_iter().flat_map(|clusters| self.rows().map(|row| clusters[row]));
        std::collections::HashSet::<u32>::from_iter(clusters).len()
    }

    /// The weight of a row of the data set: 1 where there are no weights.
    pub(crate) fn weight_of(&self, row: usize) -> f64 {
        self.data.weights().map_or(1.0, |weights| weights[row])
    }

    /// The sum of the rows' weights.
    pub(crate) fn total_weight(&self) -> f64 {
        self.data.weights().map_or(self.n() as f64, |weights| self.rows().map(|row| weights[row]).sum())
    }

    /// The centred unit columns and their cross-products, computed once for all methods.
    ///
    /// The response in it is the measurement of a linear model less any offset, and zeros in the other families.
    pub fn standardised(&self) -> Result<&Standardised> {
        if let Some(standardised) = self.standardised.get() {
            return Ok(standardised);
        }
        let (data, intercept) = (self.data, self.data.absorbs_constants());
        let measured = data.response().observed().y;
        let y = match (data.family().is_least_squares, data.offsets()) {
            (true, None) => measured,
            (true, Some(offsets)) => {
                &Vec::from_iter(measured.iter().zip(offsets).map(|(y, offset)| y - offset))
            }
            (false, _) => &vec![0.0; data.n()],
        };
        let (x, weights, rows) = (self.data.x().as_slice(), self.data.weights(), self.rows.as_deref());
        let standardised = Standardised::new(Observations { x, y, weights, rows, intercept })?;
        Ok(self.standardised.get_or_init(|| standardised))
    }
}
