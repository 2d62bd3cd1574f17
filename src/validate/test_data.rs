//! The models of all the data, scored on other data. Standard errors come from resampling the test rows.

use super::Settings;
use super::contest::Contest;
use super::estimate::{Estimate, Inflation};
use super::ledger::{Findings, Ledger, Trial};
use crate::data::{Prepared, Sample};
use crate::evaluation::{Assessor, Forecast, linear_predictor};
use crate::replicate::{Loop, Replicate};
use crate::{Control, Result};

pub(super) fn score(
    contest: &Contest,
    test: &Prepared,
    settings: &Settings,
    control: &Control,
) -> Result<Findings> {
    let (data, procedures) = (&test.dataset, contest.entrants.procedures.len());
    let etas = Vec::from_iter(
        contest.models[..procedures].iter().flatten().map(|model| linear_predictor(data, model)),
    );
    let measures = contest.measures(0);
    let work = |replicate: Replicate, _: &Control| {
        let assessor = Assessor::new(replicate.sample);
        let scores = |eta| measures.iter().map(|&measure| assessor.measure(measure, eta)).collect::<Vec<_>>();
        Ok(Vec::from_iter(etas.iter().map(|eta| scores(eta))))
    };
    let mut resampled = Vec::new();
    let tally = Loop::new("resamples of the test rows", control).over(
        &settings.bootstrap_samples(data)?,
        work,
        |_, scores| {
            resampled.push(scores);
            Ok(())
        },
    )?;
    let assessor = Assessor::new(&Sample::whole(data));
    let entrant = |entrant: usize| {
        let estimate = |(place, figure): (usize, Option<f64>)| {
            let values = Vec::from_iter(resampled.iter().map(|scores| scores.get(entrant)?[place]));
            let estimate = Estimate::about(figure, &values);
            if estimate.mean().is_some() {
                estimate
            } else {
                Estimate { values: vec![figure], mc_error: None }
            }
        };
        let estimates =
            contest.scores_on(entrant, data, &assessor).into_iter().enumerate().map(estimate).collect();
        let mut ledger = Ledger::default();
        if let Some((model, eta)) = contest.models[entrant].as_ref().zip(etas.get(entrant)) {
            let training = &contest.data.dataset;
            let forecast =
                Forecast::new(&Sample::whole(training), &linear_predictor(training, model), contest.horizon);
            let predict =
                |row| Some((forecast.of(data, eta, row, stratum_in(contest.data, test, row)?), row as u32));
            let mut trial = Trial::new(model, Vec::new());
            trial.predictions = (0..data.n()).filter_map(predict).collect();
            ledger.add(Ok(trial));
        }
        (ledger, estimates)
    };
    let inflation = Inflation { lasting: 1.0, is_averaged: false };
    Ok(Findings {
        entrants: (0..contest.models.len()).map(entrant).collect(),
        inflation,
        resamples: tally.succeeded(),
    })
}

/// The training data's number for a test row's stratum, if they have it.
fn stratum_in(training: &Prepared, test: &Prepared, row: usize) -> Option<usize> {
    let Some(strata) = test.dataset.strata() else { return Some(0) };
    let labels = &test.description.strata[strata[row] as usize];
    training.description.strata.iter().position(|other| other == labels)
}
