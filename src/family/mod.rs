//! Models of any family: accurate fits, and fitters that add and drop terms.
//!
//! They see a family only as a [`Family`], the loss of one sample as a function of the linear predictor.

mod coordinates;
mod degeneracy;
mod deviance;
mod dispersion;
mod estimate;
mod expansion;
mod firth;
pub(crate) mod fitter;
mod least_squares;
mod leaving_out;
mod model;
mod newton;
mod ridge;

use bestsub_solver::Loss;

pub(crate) use degeneracy::{check_rows, lacks_level};
pub(crate) use deviance::ShiftedDeviance;
pub(crate) use dispersion::{dispersion, overdispersion};
pub use estimate::{Covariance, Estimate, Inference, estimate};
pub(crate) use estimate::{estimate_columns, law};
pub(crate) use firth::{apply_firth, check_firth, firth};
pub(crate) use leaving_out::LeavingOut;
pub(crate) use model::terms_of;
pub use model::{Model, NearSubsets, Variant};
pub(crate) use newton::{Likelihood, NewtonFit};

use crate::data::Sample;
pub(crate) use crate::response::EXACT_FIT;
pub use crate::response::{Derivatives, Family};

// For the tests alone.
#[doc(hidden)]
pub use {degeneracy::check_response, estimate::fit_terms, ridge::fit_ridge};

/// The loss of the sample's response, on the sample's rows.
pub fn of(sample: &Sample) -> Box<dyn Family> {
    (sample.data().family().loss)(sample.response())
}

pub(crate) fn is_least_squares(sample: &Sample) -> bool {
    sample.data().family().is_least_squares
}

/// The sample size that criteria charge by: the events of a partial likelihood, otherwise rows.
pub(crate) fn effective_size(sample: &Sample) -> usize {
    let (data, event) = (sample.data(), sample.data().response().observed().event);
    if data.family().has_baseline { sample.rows().filter(|&row| event[row]).count() } else { sample.n() }
}

/// How an objective (RSS, or deviance) becomes minus twice the log-likelihood, up to a constant.
pub(crate) fn objective_loss(sample: &Sample) -> Loss {
    if is_least_squares(sample) { Loss::Logarithmic(sample.n() as f64) } else { Loss::Proportional(1.0) }
}
