//! What the fit of a Cox model holds about time: baseline hazards, and tests of proportional hazards.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::data::Sample;
use crate::family::{Estimate, Model, terms_of};
use crate::response::{Hazards, Step};

/// A shrunken model with more columns is not refitted: nobody reads such a table, and it can take minutes.
pub(super) const MOST_REFITTED: usize = 200;
/// The most numbers that a fit spends on the baselines of its path, and again on the variance of the chosen model's.
const MOST_NUMBERS: usize = 250_000;

/// The times of one stratum.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FollowUp {
    /// The distinct times of events, ascending.
    pub event_times: Vec<f64>,
    /// The last time at which anybody was at risk.
    pub last_time: f64,
}

/// A model's cumulative hazard, as `survfit` estimates it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Baseline {
    /// The risk score for which it holds: the mean of those in the data.
    pub linear_predictor: f64,
    /// For each stratum, its value at each time of events.
    pub cumulative_hazards: Vec<Vec<f64>>,
    /// Its variance at those times, were the coefficients known. Only a model with covariances has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variances: Vec<Vec<f64>>,
    /// Minus its derivative by each coefficient at those times, with the risk score held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slopes: Vec<Vec<Vec<f64>>>,
}

/// Score tests of effects that change with the Kaplan-Meier share of events, as `cox.zph` makes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProportionalHazards {
    /// The test of each term.
    pub terms: indexmap::IndexMap<String, ScoreTest>,
    /// The test of all together.
    pub global: ScoreTest,
}

/// A chi-squared test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScoreTest {
    /// The statistic.
    pub chi_squared: f64,
    /// Its degrees of freedom.
    pub degrees_of_freedom: usize,
    /// Its p-value.
    pub p_value: f64,
}

fn in_order(values: &[f64], rows: &[u32]) -> Vec<f64> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

impl ProportionalHazards {
    /// `None` unless this is a finite fit of a Cox model, with something to test.
    pub(super) fn new(
        sample: &Sample,
        Estimate { model, standard_errors, covariance, .. }: &Estimate,
    ) -> Option<Self> {
        let data = sample.data();
        if !data.family().has_baseline || covariance.is_none() || model.columns.len() > MOST_REFITTED {
            return None;
        }
        let hazards = Hazards::new(sample.response());
        let kept = Vec::from_iter(
            model.columns.iter().zip(standard_errors).filter_map(|(&j, error)| error.map(|_| j)),
        );
        let scales = sample.standardised().ok()?.scales();
        let unit = |&j: &usize| {
            Vec::from_iter(
                in_order(data.column(j), hazards.rows())
                    .iter()
                    .map(|x| (x - scales[j].mean) / scales[j].length),
            )
        };
        let (columns, terms) = (Vec::from_iter(kept.iter().map(unit)), terms_of(data, &kept));
        let places =
            |&term: &usize| (0..kept.len()).filter(|&place| data.term_of(kept[place]) == term).collect();
        let groups = Vec::from_iter(terms.iter().map(places).chain([(0..kept.len()).collect()]));
        let eta = model.linear_predictor(data, hazards.rows());
        let tests = hazards.tests_of_trend(&eta, &Vec::from_iter(columns.iter().map(Vec::as_slice)), &groups);
        let mut tests = tests.into_iter().map(|(chi_squared, degrees_of_freedom)| {
            let p_value = ChiSquared::new(degrees_of_freedom as f64)
                .ok()
                .filter(|_| chi_squared.is_finite())?
                .sf(chi_squared);
            Some(ScoreTest { chi_squared, degrees_of_freedom, p_value })
        });
        let global = tests.next_back()??;
        let named = terms
            .iter()
            .zip(tests)
            .filter_map(|(&term, test)| Some((data.terms()[term].name.clone(), test?)));
        Some(Self { terms: named.collect(), global })
    }
}

/// Makes the baselines of one sample's models.
pub(super) struct Baselines<'a> {
    sample: &'a Sample<'a>,
    hazards: Hazards<'a>,
    pub follow_up: Vec<FollowUp>,
}

impl<'a> Baselines<'a> {
    /// `None` for a family without a baseline hazard.
    pub fn new(sample: &'a Sample) -> Option<Self> {
        let data = Some(sample.data()).filter(|data| data.family().has_baseline)?;
        let (observed, mut follow_up) = (data.response().observed(), Vec::new());
        for row in sample.rows() {
            let stratum = data.strata().map_or(0, |strata| strata[row] as usize);
            follow_up.resize(follow_up.len().max(stratum + 1), FollowUp::default());
            let FollowUp { event_times, last_time } = &mut follow_up[stratum];
            event_times.extend(observed.event[row].then_some(observed.time[row]));
            *last_time = last_time.max(observed.time[row]);
        }
        for FollowUp { event_times, .. } in &mut follow_up {
            event_times.sort_unstable_by(f64::total_cmp);
            event_times.dedup();
        }
        Some(Self { sample, hazards: Hazards::new(sample.response()), follow_up })
    }

    /// Whether a fit has room for this many values at each time of events.
    pub fn has_room_for(&self, values: usize) -> bool {
        values * self.follow_up.iter().map(|stratum| stratum.event_times.len()).sum::<usize>() <= MOST_NUMBERS
    }

    /// `None` where the risks lie too far apart for numbers, as they can under separation.
    pub fn of(&self, model: &Model, with_variance: bool) -> Option<Baseline> {
        let (data, rows) = (self.sample.data(), self.hazards.rows());
        let eta = model.linear_predictor(data, rows);
        let offsets: f64 = data.offsets().map_or(0.0, |offsets| in_order(offsets, rows).iter().sum());
        let linear_predictor = (eta.iter().sum::<f64>() + offsets) / eta.len() as f64;
        let with_variance = with_variance && self.has_room_for(model.columns.len());
        let columns = Vec::from_iter(
            model.columns.iter().filter(|_| with_variance).map(|&j| in_order(data.column(j), rows)),
        );
        let mut steps =
            self.hazards.steps(&eta, linear_predictor, &Vec::from_iter(columns.iter().map(Vec::as_slice)));
        let mut strata: Vec<&[Step]> = vec![&[]; self.follow_up.len()];
        for own in steps.chunk_by_mut(|a, b| a.stratum == b.stratum) {
            for place in 1..own.len() {
                let [before, step] = own.get_disjoint_mut([place - 1, place]).ok()?;
                (step.hazard, step.variance) = (step.hazard + before.hazard, step.variance + before.variance);
                step.slopes.iter_mut().zip(&before.slopes).for_each(|(slope, before)| *slope += before);
            }
            let last = own.last()?;
            last.slopes
                .iter()
                .chain([&last.hazard, &last.variance])
                .all(|value| value.is_finite())
                .then_some(())?;
            strata[last.stratum] = own;
        }
        fn each<T>(strata: &[&[Step]], of: impl Fn(&Step) -> T) -> Vec<Vec<T>> {
            strata.iter().map(|steps| steps.iter().map(&of).collect()).collect()
        }
        let varied = if with_variance { &strata[..] } else { &[] };
        Some(Baseline {
            linear_predictor,
            cumulative_hazards: each(&strata, |step| step.hazard),
            variances: each(varied, |step| step.variance),
            slopes: each(varied, |step| step.slopes.clone()),
        })
    }
}
