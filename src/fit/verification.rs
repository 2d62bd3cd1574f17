//! Best subset solved by both back ends, and what each says of the other.

use serde::{Deserialize, Serialize};

use super::{Fit, FittedModel, fit};
use crate::data::{Prepared, Sample};
use crate::method::best_subset::Backend;
use crate::method::{BestSubset, Model, Procedure};
use crate::{Control, Result, Status};

/// An objective below this share of the total sum of squares is rounding, in which the back ends may differ.
const ROUNDING: f64 = 1e-20;

/// The other back end's word on a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verification {
    /// The back end that checked.
    pub backend: Backend,
    /// A check for each of the fit's models.
    pub sizes: Vec<Check>,
    /// A check of a criterion's choice among all sizes. Its objective and lower bound are scores.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<Check>,
}

/// The other back end's answer for one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The number of terms.
    pub k: usize,
    /// How the two answers compare.
    pub verdict: Verdict,
    /// The looser of the two tolerances, at which they were compared.
    pub tolerance: f64,
    /// The other back end's subset.
    pub terms: Vec<String>,
    /// Its objective.
    pub objective: f64,
    /// What it claimed.
    pub status: Status,
    /// Its lower bound.
    pub lower_bound: f64,
    /// The seconds that it took.
    pub seconds: f64,
}

/// How two answers for one size compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The other back end proved that the model is optimal.
    Confirmed,
    /// It proved that only among coefficients inside an assumed box.
    ConfirmedWithinBounds,
    /// It found a better subset, where the fit had not claimed the optimum.
    Improved,
    /// It reached a limit, having found nothing better.
    OutOfTime,
    /// Rounding kept it from any claim, and it found nothing better.
    Inconclusive,
    /// One back end found a subset below the other's lower bound, so one of them is wrong.
    Disagreed,
}

impl Verdict {
    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::ConfirmedWithinBounds => "confirmed_within_bounds",
            Self::Improved => "improved",
            Self::OutOfTime => "out_of_time",
            Self::Inconclusive => "inconclusive",
            Self::Disagreed => "disagreed",
        }
    }

    /// Compares two answers, each an objective with its lower bound. `is_below` allows for the tolerance.
    fn of(own: (f64, f64), other: (f64, f64), status: Status, is_below: impl Fn(f64, f64) -> bool) -> Self {
        match status {
            _ if is_below(other.0, own.1) || is_below(own.0, other.1) => Self::Disagreed,
            _ if is_below(other.0, own.0) => Self::Improved,
            Status::Optimal => Self::Confirmed,
            Status::OptimalWithinBounds => Self::ConfirmedWithinBounds,
            Status::Imprecise => Self::Inconclusive,
            Status::TimeLimit | Status::WorkLimit | Status::Interrupted | Status::Unproved => Self::OutOfTime,
        }
    }
}

impl Verification {
    /// Whether one back end contradicts the other, on a size or on the choice.
    pub fn has_disagreement(&self) -> bool {
        self.sizes.iter().chain(&self.choice).any(|check| check.verdict == Verdict::Disagreed)
    }

    /// The sizes with this verdict.
    pub fn sizes_with(&self, verdict: Verdict) -> Vec<usize> {
        self.sizes.iter().filter(|check| check.verdict == verdict).map(|check| check.k).collect()
    }
}

/// Fits linear best subset, then solves each of its sizes, and a criterion's choice, again with the other back end, under the same limits.
pub fn fit_and_verify(data: &Prepared, procedure: &Procedure, control: &Control) -> Result<Fit> {
    let sample = Sample::whole(&data.dataset);
    // With no sizes this only refuses what the other back end cannot do, before any work.
    BestSubset { criterion: None, ..best_subset(procedure, &sample, &[], "verify")? }
        .second_opinion(&sample, control)?;
    let mut fit = fit(data, procedure, control)?;
    let procedure = &fit.settings.procedure;
    let settings =
        best_subset(procedure, &sample, &Vec::from_iter(fit.models.iter().map(|model| model.k)), "verify")?;
    let (other, rounding) = (
        settings.second_opinion(&sample, control)?,
        ROUNDING * sample.standardised()?.total_sum_of_squares(),
    );
    let names = |model: &Model| model.terms.iter().map(|&term| fit.terms[term].clone()).collect();
    // Each answer is a value with its lower bound. The scale turns a relative tolerance into their units.
    let check = |own: &FittedModel, theirs: &Model, values: [(f64, f64); 2], scale: f64, rounding: f64| {
        let certificate = theirs.certificate.as_ref()?;
        let tolerance = own.certificate.as_ref()?.tolerance.max(certificate.tolerance);
        Some(Check {
            k: theirs.terms.len(),
            verdict: Verdict::of(values[0], values[1], certificate.status, |a, b| {
                a + rounding < b - tolerance * scale
            }),
            tolerance,
            terms: names(theirs),
            objective: values[1].0,
            status: certificate.status,
            lower_bound: values[1].1.max(f64::MIN),
            seconds: certificate.seconds,
        })
    };
    let size = |theirs: &Model| {
        let own = fit.models.iter().find(|model| model.k == theirs.terms.len())?;
        let (proof, other) = (own.certificate.as_ref()?, theirs.certificate.as_ref()?);
        let values =
            [(own.objective?, proof.lower_bound), (other.trace.last()?.incumbent, other.lower_bound)];
        check(own, theirs, values, values[0].0.max(values[1].0), rounding)
    };
    let choice = || {
        let (own, theirs, scorer) =
            (fit.selected.as_ref()?, other.selected.as_ref()?, settings.criterion?.on(&sample).ok()?);
        let terms: Vec<usize> =
            (0..fit.terms.len()).filter(|&term| own.terms.contains(&fit.terms[term])).collect();
        let refit = crate::family::fit_ridge(&sample, &terms, settings.ridge).ok()?;
        let with_bound = |score: f64, status: Status, gap: Option<f64>| {
            (score, if status == Status::Optimal { score } else { score - gap.unwrap_or(f64::INFINITY) })
        };
        let (proof, other) = (own.certificate.as_ref()?, theirs.certificate.as_ref()?);
        let values = [
            with_bound(scorer.score(&refit), proof.status, proof.criterion_gap),
            with_bound(scorer.score(theirs), other.status, other.criterion_gap),
        ];
        // Between exact fits, rounding alone decides the logarithm of the RSS.
        let are_exact = refit.rss? <= rounding && theirs.rss? <= rounding;
        check(own, theirs, values, scorer.sensitivity(theirs), if are_exact { f64::INFINITY } else { 0.0 })
    };
    let (sizes, choice) = (other.models.iter().filter_map(size).collect(), choice());
    let backend = if settings.backend == Backend::Native { Backend::Highs } else { Backend::Native };
    (fit.verification, fit.interrupted) =
        (Some(Verification { backend, sizes, choice }), control.is_interrupted());
    Ok(fit)
}

/// The procedure's search for these sizes. `name` is the option that needs it to be best subset.
pub(super) fn best_subset(
    procedure: &Procedure,
    sample: &Sample,
    sizes: &[usize],
    name: &str,
) -> Result<BestSubset> {
    let backend = procedure.method.backend().ok_or_else(|| procedure.method.refusal_for(name, ["bss"]))?;
    Ok(BestSubset::of(procedure, backend, sample, sizes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subset_below_either_bound_is_a_disagreement() {
        let verdict = |own, other, status| Verdict::of(own, other, status, |a, b| a < b * (1.0 - 1e-6));
        assert_eq!(verdict((10.0, 10.0), (10.000_001, 10.000_001), Status::Optimal), Verdict::Confirmed);
        assert_eq!(verdict((10.0, 10.0), (9.9, 5.0), Status::TimeLimit), Verdict::Disagreed);
        assert_eq!(verdict((10.0, 5.0), (10.1, 10.1), Status::Optimal), Verdict::Disagreed);
        assert_eq!(verdict((10.0, 5.0), (9.9, 9.9), Status::Optimal), Verdict::Improved);
        assert_eq!(verdict((10.0, 10.0), (10.1, 5.0), Status::TimeLimit), Verdict::OutOfTime);
    }
}
