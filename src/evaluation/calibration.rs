//! What was observed against what was predicted, in groups of rows with like predictions.

use serde::{Deserialize, Serialize};

use super::{outcome, with_offset};
use crate::data::{Dataset, Sample};
use crate::response::Hazards;

/// A curve has up to this many points, and at least so many rows in each.
const MOST_GROUPS: usize = 10;
const FEWEST_ROWS: usize = 20;

/// A group of rows with like predictions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CalibrationPoint {
    /// Their mean prediction: for Cox, the probability of the event by the horizon.
    pub predicted: f64,
    /// Their mean response: for Cox, one less the Kaplan-Meier estimate at the horizon.
    pub observed: f64,
    /// Its standard error, were the rows independent.
    pub standard_error: f64,
}

/// A model's predictions on the scale of the response.
pub(crate) struct Forecast {
    /// A linear predictor, and the cumulative hazard that it has by the horizon in each stratum.
    baseline: Option<(f64, Vec<f64>)>,
}

impl Forecast {
    /// For a model with this linear predictor on the data that it was trained on. Only Cox models have a horizon.
    pub fn new(training: &Sample, eta: &[f64], horizon: Option<f64>) -> Self {
        let baseline = horizon.map(|horizon| {
            let (data, hazards) = (training.data(), Hazards::new(training.response()));
            let own = Vec::from_iter(hazards.rows().iter().map(|&row| eta[row as usize]));
            let centre =
                training.rows().map(|row| with_offset(data, eta, row)).sum::<f64>() / own.len() as f64;
            let mut sums =
                vec![0.0; data.strata().into_iter().flatten().max().map_or(1, |&last| last as usize + 1)];
            let steps = hazards.steps(&own, centre, &[]);
            steps
                .iter()
                .filter(|step| step.time <= horizon)
                .for_each(|step| sums[step.stratum] += step.hazard);
            (centre, sums)
        });
        Self { baseline }
    }

    /// The prediction for a row of any data, which is in this stratum of the training data.
    pub fn of(&self, data: &Dataset, eta: &[f64], row: usize, stratum: usize) -> f64 {
        let eta = with_offset(data, eta, row);
        match &self.baseline {
            Some((centre, hazards)) => -(-hazards[stratum] * (eta - centre).exp()).exp_m1(),
            None => (data.family().inverse_link)(eta),
        }
    }
}

/// The median time of the events, in a family that has times.
pub(crate) fn usual_horizon(data: &Dataset) -> Option<f64> {
    let observed = data.response().observed();
    let events = observed.time.iter().zip(observed.event).filter_map(|(&time, &event)| event.then_some(time));
    let mut times = Vec::from_iter(events);
    times.sort_unstable_by(f64::total_cmp);
    times.get(times.len() / 2).copied()
}

/// The curve of predictions, each with its row. A row may have several, from different models.
pub(crate) fn calibration_curve(
    data: &Dataset,
    mut predictions: Vec<(f64, u32)>,
    horizon: Option<f64>,
) -> Vec<CalibrationPoint> {
    predictions.retain(|(prediction, _)| prediction.is_finite());
    predictions.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (groups, all) = ((data.n() / FEWEST_ROWS).clamp(2, MOST_GROUPS), predictions.len());
    // Equal predictions stay in one group.
    let end_of = |group: usize| {
        let last = (group * all / groups).checked_sub(1);
        last.map_or(0, |last| predictions.partition_point(|other| other.0 <= predictions[last].0))
    };
    let copies = (all as f64 / data.n() as f64).max(1.0);
    let point = |group: usize| {
        let own = &predictions[end_of(group)..end_of(group + 1)];
        let rows = Sample::of_rows(data, own.iter().map(|&(_, row)| row).collect());
        let (observed, variance) =
            horizon.map_or_else(|| mean_outcome(&rows), |time| risk_by(&rows, time))?;
        let weighted = own.iter().map(|&(prediction, row)| rows.weight_of(row as usize) * prediction);
        let predicted = weighted.sum::<f64>() / rows.total_weight();
        Some(CalibrationPoint { predicted, observed, standard_error: (copies * variance).sqrt() })
    };
    (0..groups).filter_map(point).collect()
}

/// The mean and its variance.
fn mean_outcome(rows: &Sample) -> Option<(f64, f64)> {
    let total = Some(rows.total_weight()).filter(|&total| total > 0.0)?;
    let shares = || rows.rows().map(|row| (rows.weight_of(row) / total, outcome(rows.data(), row)));
    let mean = shares().map(|(share, y)| share * y).sum::<f64>();
    Some((mean, shares().map(|(share, y)| (share * (y - mean)).powi(2)).sum()))
}

/// One less the Kaplan-Meier estimate and Greenwood's variance, unless every row is censored before the horizon.
fn risk_by(rows: &Sample, horizon: f64) -> Option<(f64, f64)> {
    let (observed, starts) = (rows.data().response().observed(), rows.data().starts());
    let mean_weight = rows.total_weight() / rows.n() as f64;
    // The time, the change in the weight at risk just after it, and the weight of events at it.
    let mut changes = Vec::new();
    for row in rows.rows() {
        let weight = rows.weight_of(row) / mean_weight;
        changes.push((starts.map_or(f64::NEG_INFINITY, |starts| starts[row]), weight, 0.0));
        changes.push((observed.time[row], -weight, weight * f64::from(observed.event[row])));
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut at_risk, mut surviving, mut greenwood) = (0.0, 1.0, 0.0);
    for tied in changes.chunk_by(|a, b| a.0 == b.0).take_while(|tied| tied[0].0 <= horizon) {
        let events: f64 = tied.iter().map(|change| change.2).sum();
        if events > 0.0 {
            if events >= at_risk * (1.0 - 1e-9) {
                return Some((1.0, 0.0));
            }
            surviving *= 1.0 - events / at_risk;
            greenwood += events / (at_risk * (at_risk - events));
        }
        at_risk += tied.iter().map(|change| change.1).sum::<f64>();
    }
    (changes.last()?.0 >= horizon).then_some((1.0 - surviving, surviving * surviving * greenwood))
}
