//! The regression of a response on one predictor that is expected to have a coefficient near 1.

use bestsub_solver::algebra::dot;

use crate::data::Sample;
use crate::family::{self, Derivatives, Likelihood, Model, is_least_squares};

/// The coefficient of `x`, which has an entry for each row of the data set, beside any intercept and offset.
/// There is none if `x` is constant or the fit has no finite maximum.
pub(crate) fn slope(sample: &Sample, x: &[f64]) -> Option<f64> {
    let first = x[sample.rows().next()?];
    if sample.rows().all(|row| x[row] == first) {
        return None;
    }
    if is_least_squares(sample) {
        return by_least_squares(sample, x);
    }
    let likelihood = Likelihood::on_columns(sample, x).ok()?;
    let start = likelihood.rescale(&Model { columns: vec![0], coefficients: vec![1.0], ..Model::default() });
    let fit = likelihood.fit(&[0], Some(&start), &mut Derivatives::default());
    (fit.degeneracy.is_none() && fit.aliased.is_empty())
        .then(|| likelihood.unscale(&[0], &fit.coefficients).1[0])
}

/// One Newton step from a slope of 1 is exact.
fn by_least_squares(sample: &Sample, x: &[f64]) -> Option<f64> {
    let (family, mut at) = (family::of(sample), Derivatives::default());
    let mut x = Vec::from_iter(family.rows().iter().map(|&row| x[row as usize]));
    family.evaluate(&x, &mut at);
    if sample.data().has_intercept() {
        let mean = dot(&at.weights, &x) / sample.total_weight();
        x.iter_mut().for_each(|x| *x -= mean);
    }
    let spread: f64 = x.iter().zip(&at.weights).map(|(x, weight)| weight * x * x).sum();
    Some(1.0 + dot(&at.residuals, &x) / spread).filter(|slope| slope.is_finite())
}
