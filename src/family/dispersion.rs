//! Whether counts vary more than their family allows.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::{Derivatives, Model, fit_terms};
use crate::data::Sample;

/// Less than this changes what a criterion selects but little.
const NOTABLE_DISPERSION: f64 = 1.2;
const LEVEL: f64 = 0.001;
/// The most columns whose full model is fitted for the purpose.
const MOST_COLUMNS: usize = 200;

/// Pearson's statistic over its degrees of freedom; the same with Fletcher's (2012) correction, without which a few
/// counts in rows of tiny mean would decide it; and those degrees of freedom.
fn pearson(sample: &Sample, model: &Model) -> Option<[f64; 3]> {
    let freedom = sample.n() as f64 - model.degrees_of_freedom - f64::from(model.intercept.is_some());
    if !sample.data().family().may_be_overdispersed || freedom < 1.0 {
        return None;
    }
    let (family, mut at) = (super::of(sample), Derivatives::default());
    family.evaluate(&model.linear_predictor(sample.data(), family.rows()), &mut at);
    let rows = || at.residuals.iter().zip(&at.weights);
    let dispersion = rows().map(|(residual, weight)| residual * residual / weight).sum::<f64>() / freedom;
    let mean_ratio =
        1.0 + rows().map(|(residual, weight)| residual / weight).sum::<f64>() / sample.n() as f64;
    dispersion.is_finite().then_some([dispersion, dispersion / mean_ratio, freedom])
}

/// Pearson's estimate of the variance over what the family allows, where that is worth checking.
pub(crate) fn dispersion(sample: &Sample, model: &Model) -> Option<f64> {
    pearson(sample, model).map(|[dispersion, ..]| dispersion)
}

/// A warning if the counts are overdispersed. Terms that are left out would pass for that, so the model of all terms is
/// judged where the rows allow it, and otherwise the one given.
pub(crate) fn overdispersion(sample: &Sample, largest: &Model) -> Option<String> {
    let data = sample.data();
    let can_fit_all = data.family().may_be_overdispersed && data.p() <= MOST_COLUMNS.min(sample.n() / 2);
    let full = can_fit_all.then(|| fit_terms(sample, &Vec::from_iter(0..data.terms().len())).ok()).flatten();
    let [dispersion, corrected, freedom] = pearson(sample, full.as_ref().unwrap_or(largest))?;
    let is_clear = ChiSquared::new(freedom).ok()?.sf(corrected * freedom) < LEVEL;
    let model = full
        .map_or(format!("the model of size {}", largest.terms.len()), |_| "the model of all terms".into());
    let errors = if data.clusters().is_some() { "" } else { ", and standard errors are too small" };
    (corrected > NOTABLE_DISPERSION && is_clear).then(|| {
        format!(
            "The counts are overdispersed: in {model} their variance is {dispersion:.2} times their mean. Criteria and \
            tests then select too much{errors}; cross-validation does not rest on that variance."
        )
    })
}
