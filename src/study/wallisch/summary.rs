//! The estimates of each scheme against the estimands, by the paper's performance measures.

use serde::Serialize;

use super::design::{self, COVARIATES};
use super::record::{Estimands, Estimates, Record};
use crate::Result;
use crate::data::FamilyName;
use crate::method::{Method, Rule};
use crate::replicate::{Difference, Distribution, Lead};

pub(super) const BOOTSTRAP: &str = "B";
pub(super) const OMISSION: &str = "O";

/// The results of a `stability` study.
///
/// Schemes have the paper's names: `S0.5` for half-samples, `B` for the bootstrap, and `O` for no resampling, the
/// estimate being 1 or 0 as the data set's own model has a covariate or omits it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct StabilityFindings {
    /// The resamples of each scheme for each data set.
    pub resamples: usize,
    /// A row for each scenario and scheme.
    pub true_model: Vec<ModelRow>,
    /// For each scenario, whether one scheme has the least squared error in those rows.
    pub leads: Vec<SchemeLead>,
    /// A row for each scenario, scheme and covariate.
    pub variables: Vec<VariableRow>,
}

/// A scenario of a `stability` study.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Arm {
    /// The rows in each data set.
    pub n: usize,
    /// The kind of model.
    pub family: FamilyName,
    /// The selection method.
    pub method: Method,
    /// Its rule.
    pub rule: Rule,
}

/// The scheme with the least mean squared error for the true model, against its closest rival.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SchemeLead {
    /// The scenario.
    #[serde(flatten)]
    pub arm: Arm,
    /// The schemes and their difference in squared error.
    #[serde(flatten)]
    pub lead: Lead<String>,
}

/// How well a scheme estimates the probability of selecting the true model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelRow {
    /// The scenario.
    #[serde(flatten)]
    pub arm: Arm,
    /// The scheme.
    pub scheme: String,
    /// The data sets that gave an estimate.
    pub replicates: usize,
    /// The further data sets behind the estimands.
    pub estimand_data_sets: usize,
    /// The share of those that gave the true model.
    pub estimand: Option<f64>,
    /// Its Monte Carlo error.
    pub se_estimand: Option<f64>,
    /// The mean estimate.
    pub mean: Option<f64>,
    /// Its Monte Carlo error.
    pub se_mean: Option<f64>,
    /// The root mean squared error of the estimates.
    pub rmse: Option<f64>,
    /// Its Monte Carlo error, that of the estimand included.
    pub se_rmse: Option<f64>,
    /// The resamples, over all data sets, that gave a model.
    pub resamples_with_model: usize,
    /// Those that gave sound estimates too.
    pub resamples_with_estimates: usize,
}

/// How well a scheme estimates one covariate's measures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VariableRow {
    /// The scenario.
    #[serde(flatten)]
    pub arm: Arm,
    /// The scheme.
    pub scheme: String,
    /// The covariate's number, from 1. The order is that of falling partial R².
    pub variable: usize,
    /// Its true coefficient.
    pub coefficient: f64,
    /// Whether the other covariates explain over 30% of its variance.
    pub correlated: bool,
    /// The probability that it is selected.
    pub inclusion_estimand: Option<f64>,
    /// The mean estimate of that.
    pub mean_inclusion: Option<f64>,
    /// The Monte Carlo error of the mean.
    pub se_inclusion: Option<f64>,
    /// The root mean squared error of those estimates.
    pub rmse_inclusion: Option<f64>,
    /// The true relative conditional bias, which only predictors have.
    pub rcb_estimand: Option<f64>,
    /// The median estimate of it.
    pub median_rcb: Option<f64>,
    /// The median distance of those estimates from the estimand.
    pub median_absolute_error_rcb: Option<f64>,
    /// The true root mean squared difference ratio.
    pub rmsdr_estimand: Option<f64>,
    /// The median estimate of it.
    pub median_rmsdr: Option<f64>,
    /// The median distance of those estimates from the estimand.
    pub median_absolute_error_rmsdr: Option<f64>,
}

impl VariableRow {
    /// Whether the scheme is the bootstrap.
    pub(crate) fn is_bootstrap(&self) -> bool {
        self.scheme == BOOTSTRAP
    }
}

/// One measure's estimates over the data sets, and what they estimate.
struct Scored {
    estimates: Vec<f64>,
    estimand: Option<f64>,
}

impl Scored {
    fn values(&self) -> Distribution {
        self.estimates.iter().copied().collect()
    }

    /// The distances from the estimand, to this power.
    fn errors(&self, power: i32) -> Distribution {
        let from =
            |estimand: f64| self.estimates.iter().map(move |value| (value - estimand).abs().powi(power));
        self.estimand.into_iter().flat_map(from).collect()
    }

    fn rmse(&self) -> Option<f64> {
        self.errors(2).mean().map(f64::sqrt)
    }

    /// By the delta method. An error in the estimand moves the mean square by twice the bias times itself.
    fn rmse_error(&self, estimand_error: f64) -> Option<f64> {
        let through_estimand = 2.0 * (self.values().mean()? - self.estimand?) * estimand_error;
        let rmse = self.rmse().filter(|&rmse| rmse > 0.0)?;
        Some(self.errors(2).standard_error()?.hypot(through_estimand) / (2.0 * rmse))
    }
}

impl Estimands {
    fn share(&self, count: usize) -> Option<f64> {
        (self.with_model > 0).then(|| count as f64 / self.with_model as f64)
    }

    /// A covariate's inclusion probability, RCB and RMSDR.
    fn measures(&self, j: usize) -> [Option<f64>; 3] {
        let rmsdr = self.global[j].root_mean_square().and_then(|error| self.selected[j].ratio_to(error));
        [self.share(self.inclusions[j]), self.selected[j].relative_bias(), rmsdr]
    }
}

impl StabilityFindings {
    /// Adds the rows of a scenario, if it has any record.
    pub(super) fn add(
        &mut self,
        arm: Arm,
        schemes: &[String],
        records: impl Iterator<Item = Result<Record>>,
    ) -> Result<()> {
        let mut estimands = Estimands::new();
        let mut by_scheme: Vec<Vec<Estimates>> = schemes.iter().map(|_| Vec::new()).collect();
        for record in records {
            let record = record?;
            estimands.merge(&record.estimands);
            by_scheme.iter_mut().zip(record.estimates).for_each(|(all, estimates)| all.push(estimates));
        }
        for (scheme, estimates) in
            schemes.iter().zip(&by_scheme).filter(|(_, estimates)| !estimates.is_empty())
        {
            self.true_model.push(model_row(arm, scheme, estimates, &estimands));
            self.variables
                .extend((0..COVARIATES).map(|j| variable_row(arm, scheme, j, estimates, &estimands)));
        }
        let rows = &self.true_model[self.true_model.len().saturating_sub(schemes.len())..];
        if rows.first().is_some_and(|row| row.arm == arm) {
            let difference = |a: usize, b: usize| {
                let (estimand, pairs) = (rows[a].estimand?, by_scheme[a].iter().zip(&by_scheme[b]));
                let error = |one: &Estimates| Some((one.model_frequency? - estimand).powi(2));
                let gains = pairs.filter_map(|(a, b)| Some(error(b)? - error(a)?)).collect();
                // An error in the estimand moves the difference by twice that of the means times itself.
                Some(
                    Difference::of(&gains)?
                        .widened(2.0 * (rows[a].mean? - rows[b].mean?) * rows[a].se_estimand?),
                )
            };
            let lead = Lead::among(schemes, rows.iter().map(|row| Some(-row.rmse?)), difference);
            self.leads.extend(lead.map(|lead| SchemeLead { arm, lead }));
        }
        Ok(())
    }
}

fn model_row(arm: Arm, scheme: &str, all: &[Estimates], estimands: &Estimands) -> ModelRow {
    let estimand = estimands.share(estimands.true_model);
    let se_estimand = estimand.map(|share| (share * (1.0 - share) / estimands.with_model as f64).sqrt());
    let scored = Scored { estimates: all.iter().filter_map(|one| one.model_frequency).collect(), estimand };
    let values = scored.values();
    ModelRow {
        arm,
        scheme: scheme.into(),
        replicates: values.count(),
        estimand_data_sets: estimands.with_model,
        estimand,
        se_estimand,
        mean: values.mean(),
        se_mean: values.standard_error(),
        rmse: scored.rmse(),
        se_rmse: se_estimand.and_then(|error| scored.rmse_error(error)),
        resamples_with_model: all.iter().map(|one| one.with_model).sum(),
        resamples_with_estimates: all.iter().map(|one| one.with_estimates).sum(),
    }
}

fn variable_row(arm: Arm, scheme: &str, j: usize, all: &[Estimates], estimands: &Estimands) -> VariableRow {
    let [inclusion, rcb, rmsdr] = [0, 1, 2].map(|measure| Scored {
        estimates: all.iter().filter_map(|one| one.measures(j)[measure]).collect(),
        estimand: estimands.measures(j)[measure],
    });
    let frequencies = inclusion.values();
    VariableRow {
        arm,
        scheme: scheme.into(),
        variable: j + 1,
        coefficient: design::effect(j),
        correlated: design::is_correlated(j),
        inclusion_estimand: inclusion.estimand,
        mean_inclusion: frequencies.mean(),
        se_inclusion: frequencies.standard_error(),
        rmse_inclusion: inclusion.rmse(),
        rcb_estimand: rcb.estimand,
        median_rcb: rcb.values().quantile(0.5),
        median_absolute_error_rcb: rcb.errors(1).quantile(0.5),
        rmsdr_estimand: rmsdr.estimand,
        median_rmsdr: rmsdr.values().quantile(0.5),
        median_absolute_error_rmsdr: rmsdr.errors(1).quantile(0.5),
    }
}
