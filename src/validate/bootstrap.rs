//! The bootstrap's correction for optimism (Harrell, Lee and Mark 1996).

use super::Settings;
use super::contest::Contest;
use super::entrants::Fitted;
use super::estimate::{Estimate, Inflation, spread};
use super::ledger::{Findings, Ledger, Trial, passes_for_calibration};
use crate::data::{Dataset, Sample};
use crate::evaluation::{Assessor, Mean, Measure, linear_predictor};
use crate::replicate::{Loop, Replay, Replicate, Resamples, Scheme, Source};
use crate::{Control, Degeneracy, Result};

/// A bootstrap sample leaves out over a third of the rows.
const SAMPLES_FOR_A_PASS: usize = 3;

impl Settings {
    /// The bootstrap samples that are drawn with these settings, for instance to export them.
    pub fn bootstrap_samples<'a>(&self, data: &'a Dataset) -> Result<Resamples<'a>> {
        Resamples::new(&Sample::whole(data), Scheme::Bootstrap, self.resamples, self.seed)
    }

    pub(super) fn bootstrap_source<'a>(&self, data: &'a Dataset) -> Result<Box<dyn Source + 'a>> {
        Ok(match &self.bootstrap_rows {
            Some(path) => Box::new(Replay::open(data, path)?),
            None => Box::new(self.bootstrap_samples(data)?),
        })
    }
}

pub(super) fn correct_for_optimism(
    contest: &Contest,
    source: &dyn Source,
    control: &Control,
) -> Result<Findings> {
    let plotted = SAMPLES_FOR_A_PASS * passes_for_calibration(contest.data.dataset.n());
    let work = |Replicate { index, sample, .. }: Replicate, control: &Control| {
        contest.train(sample.row_indices(), control, |training, fitted| {
            optimism(contest, training, fitted, index < plotted)
        })
    };
    let mut ledgers = contest.ledgers();
    let tally = Loop::new("bootstrap samples", control).over(source, work, |_, trials| {
        ledgers.iter_mut().zip(trials).for_each(|(ledger, trial)| ledger.add(trial));
        Ok(())
    })?;
    let corrected = |(apparent, optimisms): (Option<f64>, &Vec<Option<Mean>>)| {
        let values = Vec::from_iter(optimisms.iter().map(|&optimism| Some(apparent? - optimism?.value)));
        Estimate { mc_error: spread(values.iter().copied()).standard_error(), values }
    };
    let estimated = |(entrant, ledger): (usize, Ledger)| {
        let estimates = contest.apparent(entrant).into_iter().zip(&ledger.scores).map(corrected).collect();
        (ledger, estimates)
    };
    // The estimate errs by as much as these data's own optimism differs from the mean, which the samples imitate.
    let inflation = Inflation { lasting: 1.0, is_averaged: true };
    Ok(Findings {
        entrants: ledgers.into_iter().enumerate().map(estimated).collect(),
        inflation,
        resamples: tally.succeeded(),
    })
}

/// Each model's scores on its own sample, less those on the data.
fn optimism(
    contest: &Contest,
    training: &Sample,
    fitted: Vec<Fitted>,
    is_plotted: bool,
) -> Vec<Result<Trial, Degeneracy>> {
    let (own, left_out) = (Assessor::new(training), is_plotted.then(|| rows_left_out(training)));
    let score = |(entrant, model): (usize, Fitted)| {
        let model = model?;
        let eta = linear_predictor(training.data(), &model);
        let optimism = |&measure: &Measure| {
            let value = own.measure(measure, &eta)? - contest.assessor.measure(measure, &eta)?;
            Some(Mean { value, weight: 1.0 })
        };
        let mut trial = Trial::new(&model, contest.measures(entrant).iter().map(optimism).collect());
        if let Some(rows) = left_out.as_ref().filter(|_| contest.is_procedure(entrant)) {
            trial.predict(training, &eta, rows, contest.horizon);
        }
        Ok(trial)
    };
    fitted.into_iter().enumerate().map(score).collect()
}

fn rows_left_out(sample: &Sample) -> Vec<u32> {
    let mut is_left_out = vec![true; sample.data().n()];
    sample.rows().for_each(|row| is_left_out[row] = false);
    (0..).zip(is_left_out).filter_map(|(row, is_left_out)| is_left_out.then_some(row)).collect()
}
