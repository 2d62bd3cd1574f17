//! A validated figure, with what its standard errors and paired differences are made of.

use crate::evaluation::Mean;
use crate::replicate::{Difference, Distribution};

/// Two methods that reach one model score it alike to within this share. Steady as it is, that is no lead.
const ROUNDING: f64 = 1e-8;

/// A figure as the mean of one value from each resample that has one.
#[derive(Clone, Debug, Default)]
pub(super) struct Estimate {
    pub values: Vec<Option<f64>>,
    pub mc_error: Option<f64>,
}

/// What the variance of the values is multiplied by to give that of their mean, were the data drawn anew.
#[derive(Clone, Copy)]
pub(super) struct Inflation {
    /// The part that more resamples would not remove.
    pub lasting: f64,
    /// Whether the values' own mean is the estimate, so that its Monte Carlo error adds to that.
    pub is_averaged: bool,
}

/// The pooled mean of disjoint rows.
pub(super) fn pooled(means: &[Option<Mean>]) -> Option<Mean> {
    let weight: f64 = means.iter().flatten().map(|mean| mean.weight).sum();
    let value = means.iter().flatten().map(|mean| mean.value * (mean.weight / weight)).sum();
    (weight > 0.0).then_some(Mean { value, weight })
}

/// The distribution of the values, unless one is infinite: leaving that out would flatter its method.
pub(super) fn spread(values: impl IntoIterator<Item = Option<f64>>) -> Distribution {
    let values = Vec::from_iter(values.into_iter().flatten());
    if values.iter().all(|value| value.is_finite()) {
        values.into_iter().collect()
    } else {
        Distribution::default()
    }
}

impl Estimate {
    /// Values whose mean is the figure, spread as the given ones are.
    pub fn about(figure: Option<f64>, values: &[Option<f64>]) -> Self {
        let mean = spread(values.iter().copied()).mean();
        Self {
            values: values.iter().map(|&value| Some(figure? + (value? - mean?))).collect(),
            mc_error: None,
        }
    }

    pub fn mean(&self) -> Option<f64> {
        spread(self.values.iter().copied()).mean()
    }

    /// The values less another estimate's, in the resamples that have both.
    pub fn less(&self, other: &Self) -> Self {
        let less =
            |own: f64, other: f64| if (own - other).abs() < ROUNDING * own.abs() { 0.0 } else { own - other };
        let values = self.values.iter().zip(&other.values).map(|(&own, &other)| Some(less(own?, other?)));
        Self { values: values.collect(), mc_error: None }
    }

    pub fn standard_error(&self, inflation: Inflation) -> Option<f64> {
        let values = spread(self.values.iter().copied());
        let factor = inflation.lasting + f64::from(inflation.is_averaged) / values.count() as f64;
        Some(values.standard_deviation()? * factor.sqrt())
    }

    /// The values as paired differences, for a test of their mean.
    pub fn as_difference(&self, inflation: Inflation) -> Option<Difference> {
        let difference = Difference::of(&spread(self.values.iter().copied()))?;
        Some(difference.with_standard_error(self.standard_error(inflation).unwrap_or(f64::NAN)))
    }
}
