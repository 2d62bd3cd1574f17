//! How well a model predicts some rows. Every workflow that scores predictions does it here.
//!
//! A model is seen only through its linear predictor, so its rows may be its own, held out, or of another data set.

mod assessor;
mod calibration;
mod concordance;
mod measure;
mod slope;

use bestsub_solver::algebra::add_scaled;

pub use assessor::Assessor;
pub use calibration::CalibrationPoint;
pub(crate) use calibration::{Forecast, calibration_curve, usual_horizon};
pub use concordance::concordance;
pub(crate) use measure::Mean;
pub use measure::Measure;
pub(crate) use slope::slope;

use crate::data::Dataset;
use crate::family::Model;

/// The model's linear predictor, without any offset, for each row of data that have the columns it was fitted to.
pub fn linear_predictor(data: &Dataset, model: &Model) -> Vec<f64> {
    let mut eta = vec![model.intercept.unwrap_or(0.0); data.n()];
    for (&column, &coefficient) in model.columns.iter().zip(&model.coefficients) {
        add_scaled(&mut eta, coefficient, data.column(column));
    }
    eta
}

/// A row's linear predictor with its offset.
fn with_offset(data: &Dataset, eta: &[f64], row: usize) -> f64 {
    eta[row] + data.offsets().map_or(0.0, |offsets| offsets[row])
}

/// A row's measurement or count, or 1 for an event and 0 otherwise.
fn outcome(data: &Dataset, row: usize) -> f64 {
    let observed = data.response().observed();
    observed.y.get(row).copied().unwrap_or_else(|| f64::from(observed.event[row]))
}
