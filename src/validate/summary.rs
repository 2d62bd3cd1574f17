//! From a scheme's findings to the rows of the result.

use super::contest::Contest;
use super::estimate::Estimate;
use super::ledger::Findings;
use super::{Contender, SizeRow, SummaryRow};
use crate::data::Dataset;
use crate::evaluation::{Measure, calibration_curve};
use crate::replicate::Lead;
use crate::wording::{counted, listed};

impl Findings {
    fn estimate(&self, entrant: usize, place: usize) -> &Estimate {
        &self.entrants[entrant].1[place]
    }

    pub(super) fn summary(&self, contest: &Contest) -> Vec<SummaryRow> {
        let mut rows = Vec::new();
        for (entrant, procedure) in contest.entrants.procedures.iter().enumerate() {
            for (place, (&measure, apparent)) in
                contest.measures(entrant).iter().zip(contest.apparent(entrant)).enumerate()
            {
                let own = self.estimate(entrant, place);
                let difference =
                    if entrant == 0 { Estimate::default() } else { own.less(self.estimate(0, place)) };
                rows.push(SummaryRow {
                    method: procedure.method,
                    rule: procedure.select,
                    measure,
                    apparent: apparent.filter(|value| value.is_finite()),
                    estimate: own.mean(),
                    mc_error: own.mc_error,
                    standard_error: own.standard_error(self.inflation),
                    difference: difference.mean(),
                    se_difference: difference.standard_error(self.inflation),
                    mean_terms: self.entrants[entrant].0.terms.mean(),
                });
            }
        }
        rows
    }

    pub(super) fn by_size(&self, contest: &Contest) -> Vec<SizeRow> {
        let mut rows = Vec::new();
        for (entrant, (method, k)) in (contest.entrants.procedures.len()..).zip(contest.entrants.sizes()) {
            let figures = contest.apparent(entrant).into_iter().zip(&self.entrants[entrant].1);
            for (&measure, (apparent, estimate)) in contest.measures(entrant).iter().zip(figures) {
                let apparent = apparent.filter(|value| value.is_finite());
                rows.push(SizeRow { method, k, measure, apparent, estimate: estimate.mean() });
            }
        }
        rows
    }

    pub(super) fn lead(&self, contest: &Contest, measure: Measure) -> Option<Lead<usize>> {
        let (place, sign) =
            (contest.measures(0).iter().position(|&other| other == measure)?, measure.direction()?);
        let places = Vec::from_iter(0..contest.entrants.procedures.len());
        let merits = places.iter().map(|&entrant| Some(sign * self.estimate(entrant, place).mean()?));
        Lead::among(&places, merits, |best, other| {
            let (higher, lower) = if sign > 0.0 { (best, other) } else { (other, best) };
            self.estimate(higher, place).less(self.estimate(lower, place)).as_difference(self.inflation)
        })
    }

    /// The procedures, with calibration curves for the rows of `predicted`.
    pub(super) fn into_contenders(self, contest: &Contest, predicted: &Dataset) -> Vec<Contender> {
        let names = contest.data.dataset.terms();
        let all = contest.entrants.procedures.iter().zip(contest.models.iter().flatten()).zip(self.entrants);
        all.map(|((procedure, model), (ledger, _))| Contender {
            procedure: procedure.clone(),
            terms: model.terms.iter().map(|&term| names[term].name.clone()).collect(),
            mean_terms: ledger.terms.mean(),
            terms_quartiles: ledger.terms.quartiles(),
            share_certified: ledger.proved.mean(),
            failed: ledger.failed,
            diverged: ledger.diverged,
            calibration: calibration_curve(predicted, ledger.predictions, contest.horizon),
        })
        .collect()
    }
}

/// What a reader must know before trusting the figures.
pub(super) fn notes(methods: &[Contender], data: &Dataset) -> Vec<String> {
    let those = |count: fn(&Contender) -> usize, noun: &str| {
        let affected = methods.iter().filter(|contender| count(contender) > 0);
        let list = listed(
            affected.map(|contender| format!("{} of {}", counted(count(contender), noun), contender.title())),
        );
        (!list.is_empty()).then_some(list)
    };
    let mut notes = Vec::from_iter(methods.iter().filter_map(|contender| contender.procedure.caution(data)));
    notes.dedup();
    let failed = those(|contender| contender.failed.values().sum(), "training set");
    notes.extend(failed.map(|sets| format!("There was no model in {sets}, which the figures leave out.")));
    notes.extend(those(|contender| contender.diverged, "model").map(|models| {
        format!(
            "There are no finite estimates for {models}: {}. Such a model is scored as it is, and one row that it is \
             sure of and wrong about can dominate the deviance.",
            data.family().divergence
        )
    }));
    notes
}
