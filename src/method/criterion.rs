//! Information criteria: scores that weigh fit against size, lower being better.

use bestsub_solver::Loss;
use serde::{Deserialize, Serialize};
use statrs::function::gamma::ln_gamma;

use crate::data::Sample;
use crate::family::Model;
use crate::{Degeneracy, Error, Result, family};

/// A criterion, with `l` the log-likelihood, `d` the degrees of freedom without the intercept, `p` the number of
/// columns before any screening, and `n` the number of rows or, for Cox, of events.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// `-2l + 2d`.
    Aic,
    /// `AIC + 2K(K + 1) / (n - K - 1)`, with `K` all the parameters: `d`, any intercept, and a linear model's variance.
    Aicc,
    /// `-2l + d ln n`.
    Bic,
    /// `-2l + 2d ln ln n`.
    Hqc,
    /// `BIC + 2 gamma ln C(p, d)`.
    Ebic {
        /// The weight of the number of models of a size.
        gamma: f64,
    },
    /// `BIC + 2d ln(p/4) - 2 ln d!`.
    Mbic2,
    /// Mallows' `RSS / s^2 - n + 2(d + 1)`, with `s^2` from the full linear model.
    Cp,
}

impl Criterion {
    /// The name as it is printed.
    pub fn label(self) -> &'static str {
        match self {
            Self::Aic => "AIC",
            Self::Aicc => "AICc",
            Self::Bic => "BIC",
            Self::Hqc => "HQC",
            Self::Ebic { .. } => "EBIC",
            Self::Mbic2 => "mBIC2",
            Self::Cp => "Cp",
        }
    }

    /// Whether it charges for the number of models of a size, and so allows for many candidates.
    pub fn counts_models(self) -> bool {
        matches!(self, Self::Ebic { .. } | Self::Mbic2)
    }

    /// The criterion on one sample. Cp is refused unless the full linear model leaves a residual variance.
    pub fn on(self, sample: &Sample) -> Result<Scorer> {
        let loss = match self {
            Self::Cp => Loss::Proportional(1.0 / full_model_variance(sample)?),
            Self::Ebic { gamma } if !(gamma.is_finite() && gamma >= 0.0) => {
                return Err(Error::input("EBIC's gamma must be finite and not negative"));
            }
            _ => family::objective_loss(sample),
        };
        let (data, n) = (sample.data(), family::effective_size(sample));
        let log_n = (n.max(1) as f64).ln();
        Ok(Scorer {
            criterion: self,
            most_freedom: usize::MAX,
            loss,
            n,
            log_n,
            p: data.candidate_columns() as f64,
            intercept: data.has_intercept(),
            has_variance: family::is_least_squares(sample),
        })
    }
}

fn full_model_variance(sample: &Sample) -> Result<f64> {
    let data = sample.data();
    if !family::is_least_squares(sample) {
        return Err(Error::input("Cp is defined for linear models only: use AIC"));
    }
    let rows = sample.n().saturating_sub(usize::from(data.has_intercept()));
    if rows <= data.p() {
        let message = format!(
            "Cp takes its variance from the full model, and {} rows are too few for {} columns: use BIC or EBIC",
            sample.n(),
            data.p()
        );
        return Err(Error::Degenerate { cause: Degeneracy::TooFewRows, message: message.into() });
    }
    let full = family::fit_terms(sample, &Vec::from_iter(0..data.terms().len()))?;
    let exact = family::EXACT_FIT * sample.standardised()?.total_sum_of_squares();
    match full.rss {
        Some(rss) if rss > exact => Ok(rss / (rows as f64 - full.degrees_of_freedom)),
        _ => Err(Error::input("Cp takes its variance from the full model, which fits exactly: use BIC")),
    }
}

/// A criterion with what it needs to know of one sample.
#[derive(Clone, Copy, Debug)]
pub struct Scorer {
    criterion: Criterion,
    most_freedom: usize,
    loss: Loss,
    n: usize,
    log_n: f64,
    p: f64,
    intercept: bool,
    has_variance: bool,
}

impl Scorer {
    /// The same criterion, under which a model with more degrees of freedom than these scores infinity.
    pub(super) fn up_to(self, most_freedom: Option<usize>) -> Self {
        Self { most_freedom: most_freedom.unwrap_or(usize::MAX), ..self }
    }

    /// All of the score but the fit, for `d` degrees of freedom.
    pub fn penalty(&self, d: f64) -> f64 {
        let bic = d * self.log_n;
        match self.criterion {
            _ if d > self.most_freedom as f64 => f64::INFINITY,
            Criterion::Aic => 2.0 * d,
            Criterion::Aicc => {
                let count = d + f64::from(self.intercept) + f64::from(self.has_variance);
                let left = self.n as f64 - count - 1.0;
                if left > 0.0 { 2.0 * d + 2.0 * count * (count + 1.0) / left } else { f64::INFINITY }
            }
            Criterion::Bic => bic,
            Criterion::Hqc => 2.0 * d * self.log_n.max(1.0).ln(),
            Criterion::Ebic { gamma } => {
                bic + 2.0 * gamma * (ln_gamma(self.p + 1.0) - ln_gamma(d + 1.0) - ln_gamma(self.p - d + 1.0))
            }
            Criterion::Mbic2 => bic + 2.0 * d * (self.p / 4.0).ln() - 2.0 * ln_gamma(d + 1.0),
            Criterion::Cp => 2.0 * (d + f64::from(self.intercept)) - self.n as f64,
        }
    }

    /// The score of a model.
    pub fn score(&self, model: &Model) -> f64 {
        self.penalty(model.degrees_of_freedom)
            + match (self.loss, model.rss) {
                (Loss::Proportional(precision), Some(rss)) => precision * rss,
                _ => -2.0 * model.log_likelihood,
            }
    }

    /// How much a model's score moves for each relative change in its objective.
    pub(crate) fn sensitivity(&self, model: &Model) -> f64 {
        match self.loss {
            Loss::Logarithmic(factor) => factor,
            Loss::Proportional(factor) => factor * model.rss.unwrap_or(2.0 * model.log_likelihood.abs()),
        }
    }

    /// The model with the lowest score, and of equal ones the smallest.
    pub fn best<'a>(&self, models: impl IntoIterator<Item = &'a Model>) -> Option<&'a Model> {
        let scored = models.into_iter().map(|model| (self.score(model), model));
        let by_size = |a: &Model, b: &Model| a.degrees_of_freedom.total_cmp(&b.degrees_of_freedom);
        scored.min_by(|a, b| a.0.total_cmp(&b.0).then_with(|| by_size(a.1, b.1))).map(|(_, model)| model)
    }

    /// The criterion on a solver's objective, for up to this many columns. Scores differ by a constant.
    pub fn for_solver(&self, most_columns: usize) -> bestsub_solver::Criterion {
        let penalties = (0..=most_columns.min(self.p as usize).min(self.most_freedom))
            .map(|d| self.penalty(d as f64))
            .take_while(|penalty| penalty.is_finite())
            .collect();
        bestsub_solver::Criterion { loss: self.loss, penalties }
    }
}

/// The models of a path that a criterion chooses among.
///
/// With p >= n a path can separate any response, noise included, and a deviance near 0 then wins under every
/// criterion. So the candidates end before separation, unless a single term brings it about.
pub(super) fn before_separation<'a>(sample: &Sample, path: &'a [Model]) -> &'a [Model] {
    let data = sample.data();
    let forced = data.forced_terms().len();
    let by_chance = |model: &Model| {
        data.p() >= sample.n()
            && model.degeneracy == Some(Degeneracy::Separation)
            && model.terms.len() > forced + 1
    };
    path.iter().position(by_chance).map_or(path, |first| &path[..first.max(1)])
}

/// Whether p is large for n, which counts events in a Cox model. From here on BIC admits several noise terms, and a
/// model of n/2 terms can be picked for its fit.
pub(crate) fn has_many_columns(p: usize, n: usize) -> bool {
    2 * p >= n
}
