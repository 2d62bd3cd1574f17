//! The rules, a file for each kind. Each is a [`Tuner`](super::Tuner), and so tunes any method.

pub(super) mod criteria;
pub(super) mod cross_validation;
mod resamples;
pub(super) mod significance;
pub(super) mod stability;
pub(super) mod validation;
