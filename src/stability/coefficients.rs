//! The row of each coefficient.

use super::deviations::finite;
use super::{Coefficient, Resampled, Shrinkage};
use crate::data::Dataset;
use crate::family::Estimate;
use crate::method::Model;
use crate::wording::INTERCEPT;

/// All that the rows are made from.
pub(super) struct Evidence<'a> {
    pub data: &'a Dataset,
    pub selected: &'a Model,
    /// The selected model with standard errors.
    pub refit: Option<&'a Estimate>,
    pub global: Option<&'a Estimate>,
    pub shrinkage: Option<&'a Shrinkage>,
    pub frequencies: &'a Resampled,
    pub bias: Option<&'a Resampled>,
}

impl Evidence<'_> {
    pub fn coefficient(&self, column: usize) -> Coefficient {
        let place = self.selected.columns.binary_search(&column).ok();
        let factor = self.shrinkage.zip(place).and_then(|(shrinkage, place)| shrinkage.parameterwise[place]);
        let inclusion_frequency = self.frequencies.inclusion_frequency(column);
        let row = Coefficient {
            name: self.data.column_names()[column].clone(),
            term: self.data.terms()[self.data.term_of(column)].name.clone(),
            global_estimate: self.global.map(|global| global.model.coefficients[column]),
            global_se: self.global.and_then(|global| global.standard_errors[column]),
            selected_estimate: place.map(|place| self.selected.coefficients[place]),
            selected_se: self.refit.zip(place).and_then(|(refit, place)| refit.standard_errors[place]),
            inclusion_frequency,
            inclusion_frequency_mc_error: self.frequencies.error_of(inclusion_frequency),
            parameterwise_shrinkage: factor.map(|factor| factor.estimate),
            parameterwise_shrinkage_se: factor.map(|factor| factor.standard_error),
            ..Coefficient::default()
        };
        self.with_bias_and_variance(row, column)
    }

    pub fn intercept(&self) -> Coefficient {
        let row = Coefficient {
            name: INTERCEPT.into(),
            term: INTERCEPT.into(),
            global_estimate: self.global.and_then(|global| global.model.intercept),
            global_se: self.global.and_then(|global| global.intercept_standard_error),
            selected_estimate: self.selected.intercept,
            selected_se: self.refit.and_then(|refit| refit.intercept_standard_error),
            inclusion_frequency: 1.0,
            ..Coefficient::default()
        };
        self.with_bias_and_variance(row, self.data.p())
    }

    fn with_bias_and_variance(&self, row: Coefficient, column: usize) -> Coefficient {
        let (Some(resampled), Some(estimate), Some(error)) = (self.bias, row.global_estimate, row.global_se)
        else {
            return row;
        };
        let (deviations, scale) = (resampled.deviations(column, estimate), resampled.spread_factor());
        let (rcb, spread) = (deviations.relative_bias(), deviations.relative_spread());
        let shrinkage_factor = rcb.and_then(|rcb| finite(1.0 / (1.0 + rcb)));
        let rmsdr = deviations.ratio_to(error / scale);
        let squared_ratios =
            resampled.distribution(column, |value| (scale * (value - estimate) / error).powi(2));
        let values = resampled.distribution(column, |value| value);
        Coefficient {
            bias_inclusion_frequency: finite(deviations.selected() as f64 / values.count() as f64),
            rcb,
            rcb_mc_error: spread.map(|spread| spread / (deviations.selected() as f64).sqrt()),
            rcb_unreliable: estimate.abs() < error,
            rmsdr,
            // Both standard errors below are by the delta method.
            rmsdr_mc_error: rmsdr
                .zip(squared_ratios.standard_error())
                .and_then(|(ratio, se)| finite(se / ratio / 2.0)),
            shrinkage_factor,
            shrinkage_factor_se: shrinkage_factor
                .zip(spread)
                .map(|(factor, spread)| scale * spread * factor * factor),
            percentile_2_5: values.quantile(0.025),
            percentile_25: values.quantile(0.25),
            median: values.quantile(0.5),
            percentile_75: values.quantile(0.75),
            percentile_97_5: values.quantile(0.975),
            ..row
        }
    }
}
