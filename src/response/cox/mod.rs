//! A time to an event, by Cox's partial likelihood, with strata and intervals at risk.

mod hazards;
mod overlaps;
mod partial;
mod risk_sets;

use rand::Rng;
use rand::distr::Open01;

pub(crate) use hazards::{Hazards, Step};
use partial::Cox;
pub(super) use risk_sets::RiskSets;
pub use risk_sets::Ties;

use super::{Definition, Proof, Reader, Response};
use crate::error::option;
use crate::wording::counted;
use crate::{Degeneracy, Result};

pub(super) const DEFINITION: Definition = Definition {
    title: "Cox",
    read,
    has_labels: false,
    has_baseline: true,
    may_be_overdispersed: false,
    skewness: None,
    check: |rows| {
        let has_events = rows.of(rows.observed.event).any(|event| event);
        Degeneracy::NoEvents.unless(has_events, "there are no events: every time is censored")
    },
    loss: |rows| Box::new(Cox::new(rows)),
    is_least_squares: false,
    proof: Some(Proof::Likelihood),
    inverse_link: |risk_score| risk_score,
    scale: "log hazard",
    ratio: Some("hazard ratio"),
    divergence: "the likelihood is monotone",
    simulate: |eta, noise, random| {
        let observe = |eta: &f64| {
            let failure = (-random.sample::<f64, _>(Open01).ln() / eta.exp()).powf(1.0 / noise.shape);
            let censoring = noise.censoring.start
                + (noise.censoring.end - noise.censoring.start) * random.random::<f64>();
            (failure.min(censoring), failure <= censoring)
        };
        let (time, event) = eta.iter().map(observe).unzip();
        Response::Cox { time, event, ties: Ties::default() }
    },
};

/// The share of the mean time within which times are one: the root of the machine's precision, as in `coxph`.
const TIME_TOLERANCE: f64 = 1.0 / (1u64 << 26) as f64;

fn read(reader: &mut dyn Reader) -> Result<Response> {
    let (event, mut time) = (reader.status()?, reader.numbers());
    if let Some(place) = time.iter().position(|&time| time < 0.0) {
        return Err(
            reader.fault(place, &format!("is a negative time; use {} for a missing value", option("na")))
        );
    }
    let (stops, name) = (time.len(), reader.name());
    time.extend(reader.starts().map(std::mem::take).unwrap_or_default());
    let tied = tie_near_times(&mut time);
    let starts = time.split_off(stops);
    if let Some(place) = starts.iter().zip(&time).position(|(start, stop)| start >= stop) {
        return Err(reader.fault(place, &format!("is not after the row's start, which is {}", starts[place])));
    }
    reader.starts().into_iter().for_each(|own| own.clone_from(&starts));
    if tied > 0 {
        reader.remark(format!(
            "Tied {} in {name} with others that differ only by rounding.",
            counted(tied, "time")
        ));
    }
    Ok(Response::Cox { time, event, ties: reader.ties() })
}

/// Gives each run of times that differ only by rounding its earliest value, and counts those that change.
///
/// The rule is the relative one of `survival::aeqSurv`. Its absolute one would make results depend on the unit of time.
fn tie_near_times(times: &mut [f64]) -> usize {
    let mut distinct = times.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let mean: f64 = distinct.iter().map(|time| time.abs() / distinct.len() as f64).sum();
    let earliest: Vec<f64> =
        distinct.chunk_by(|a, b| b - a <= TIME_TOLERANCE * mean).map(|run| run[0]).collect();
    if earliest.len() == distinct.len() {
        return 0;
    }
    let mut changed = 0;
    for time in times {
        let tied = earliest[earliest.partition_point(|first| first <= time) - 1];
        changed += usize::from(tied != *time);
        *time = tied;
    }
    changed
}
