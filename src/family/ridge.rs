//! A given model under best subset's ridge penalty, in any family.

use bestsub_solver::algebra::Cholesky;
use bestsub_solver::{Iterate, Magnitudes, Newton, Regression, Scale};

use super::degeneracy::degenerate;
use super::expansion::FamilyExpansion;
use super::model::columns_of;
use super::{Derivatives, Likelihood, Model, fit_terms, is_least_squares, least_squares};
use crate::data::Sample;
use crate::{Degeneracy, Result};

/// A step that moves no predictor by more than this changes nothing that is reported.
const SETTLED_SPREAD: f64 = 1e-10;

/// The model of these terms with `ridge` times the squared coefficients of unit-length columns added to its RSS or
/// deviance. Its degrees of freedom are the effective ones, `k - ridge trace (information + ridge I)^-1`.
pub fn fit_ridge(sample: &Sample, terms: &[usize], ridge: f64) -> Result<Model> {
    if is_least_squares(sample) {
        return least_squares::fit_ridge(sample, terms, ridge);
    } else if ridge == 0.0 {
        return fit_terms(sample, terms);
    }
    let (likelihood, columns, n) = (Likelihood::new(sample)?, columns_of(sample.data(), terms), sample.n());
    let (all, vectors) = (penalties(sample, &likelihood, ridge)?, likelihood.vectors(&columns));
    let ridges =
        Vec::from_iter(std::iter::repeat_n(0.0, likelihood.leading()).chain(columns.iter().map(|&j| all[j])));
    let (row_weight, mut start) = (
        sample.total_weight() / n as f64,
        likelihood.fit(&[], None, &mut Derivatives::default()).coefficients,
    );
    start.resize(vectors.len(), 0.0);
    let expansion =
        Box::new(FamilyExpansion { family: likelihood.family(), at: Derivatives::default(), shift: 0.0 });
    let magnitudes = Magnitudes { row_weight, slope_length: row_weight * (n as f64).sqrt() };
    let regression = Regression { columns: &vectors, ridge: &ridges, offset: &[] };
    let has_settled = |iterate: &Iterate| iterate.spread <= SETTLED_SPREAD;
    let fit = Newton::new(expansion, n, magnitudes, &|| false).minimise(
        regression,
        (&start, f64::MAX),
        has_settled,
    );
    let fit = fit
        .ok_or_else(|| degenerate(Degeneracy::NotConverged, "the fit with a ridge penalty is not finite"))?;
    let inverse = Cholesky::new(fit.hessian.as_slice(), ridges.len(), |_| 0.0).inverse();
    let shrunk: f64 =
        inverse.iter().step_by(ridges.len() + 1).zip(&ridges).map(|(own, ridge)| 2.0 * ridge * own).sum();
    let (intercept, coefficients) = likelihood.unscale(&columns, fit.point.as_slice());
    Ok(Model {
        terms: terms.to_vec(),
        log_likelihood: -0.5 * (fit.objective - regression.penalty(fit.point.as_slice())),
        degrees_of_freedom: columns.len() as f64 - shrunk,
        degeneracy: (fit.is_long() && !fit.is_stationary).then_some(Degeneracy::NotConverged),
        columns,
        coefficients,
        intercept,
        ..Model::default()
    })
}

/// The penalty on each of the likelihood's columns. Those have unit length without the rows' weights, and the penalty
/// is on columns that have it with them, so that a weight of 2 is a row written twice.
pub(super) fn penalties(sample: &Sample, likelihood: &Likelihood, ridge: f64) -> Result<Vec<f64>> {
    let penalty = |(own, weighted): (&Scale, &Scale)| {
        if own.length > 0.0 && weighted.length > 0.0 {
            ridge * (weighted.length / own.length).powi(2)
        } else {
            ridge
        }
    };
    Ok(likelihood.design().scales().iter().zip(sample.standardised()?.scales()).map(penalty).collect())
}
