//! What a fitted Cox model says about time: its baseline hazard, and whether its effects are constant.

use bestsub_solver::algebra::{Cholesky, dot, products};

use super::partial::{Cox, exits};
use crate::response::{Derivatives, Family, Rows};

/// A column that keeps less than this share of its information, given the others, adds no degree of freedom.
const ALIASED_SHARE: f64 = 1e-10;

/// A sample's risk sets, for any model of it.
pub(crate) struct Hazards<'a> {
    sample: Rows<'a>,
    cox: Cox,
}

/// The rise in a stratum's cumulative hazard at one time of events: Breslow's estimate, or its form for Efron's rule.
pub(crate) struct Step {
    pub stratum: usize,
    pub time: f64,
    pub hazard: f64,
    /// Its variance, were the coefficients known.
    pub variance: f64,
    /// The rise times each column's mean over the risk set, which is minus its derivative by that coefficient.
    pub slopes: Vec<f64>,
}

impl<'a> Hazards<'a> {
    pub fn new(sample: Rows<'a>) -> Self {
        Self {
            cox: Cox::new(Rows {
                indices: sample.indices.clone(),
                repeats: sample.repeats.clone(),
                ..sample
            }),
            sample,
        }
    }

    /// The rows of the data set, in the order that predictors and columns must have.
    pub fn rows(&self) -> &[u32] {
        &self.cox.rows
    }

    fn time_of(&self, place: usize) -> f64 {
        self.sample.observed.time[self.cox.rows[place] as usize]
    }

    /// The steps for a linear predictor, offset included, of `reference`, by stratum and rising time.
    pub fn steps(&self, eta: &[f64], reference: f64, columns: &[&[f64]]) -> Vec<Step> {
        let (cox, mut at) = (&self.cox, Derivatives::default());
        cox.evaluate(eta, &mut at);
        let (sets, eta) = (&at.risk_sets, cox.offsets.added_to(eta));
        let means = Vec::from_iter(columns.iter().map(|column| cox.means(sets, column)));
        let (mut steps, mut first) = (Vec::new(), 0);
        for tied in cox.tied() {
            let (place, events) = (tied[0].start, first..first + tied.len());
            let shift = match &cox.overlaps {
                Some(overlaps) => overlaps.shift_of(&sets.scaling, first),
                None => eta[place] - (sets.risks[place] / cox.weights[place]).ln(),
            };
            let (weight, scale) = (cox.event_weights[first], (reference - shift).exp());
            let inverses = &sets.inverses[events.clone()];
            steps.push(Step {
                stratum: self
                    .sample
                    .exposure
                    .strata
                    .as_ref()
                    .map_or(0, |strata| strata[cox.rows[place] as usize] as usize),
                time: self.time_of(place),
                hazard: weight * scale * inverses.iter().sum::<f64>(),
                variance: weight * inverses.iter().map(|inverse| (scale * inverse).powi(2)).sum::<f64>(),
                slopes: means
                    .iter()
                    .map(|means| weight * scale * dot(inverses, &means[events.clone()]))
                    .collect(),
            });
            first = events.end;
        }
        steps.chunk_by_mut(|a, b| a.stratum == b.stratum).for_each(<[Step]>::reverse);
        steps
    }

    /// Score tests of letting the effects of each group of columns grow with time (Grambsch and Therneau 1994), as
    /// statistics with their degrees of freedom. Time is measured by the Kaplan-Meier share of events so far.
    ///
    /// The information on `x g(t)` is that on `x` with each event weighted by `g`, or by its square.
    pub fn tests_of_trend(
        &self,
        eta: &[f64],
        columns: &[&[f64]],
        groups: &[Vec<usize>],
    ) -> Vec<(f64, usize)> {
        let (shares, size) = (self.shares_failed(), columns.len());
        let moments = [0, 1, 2].map(|power| {
            let (mut cox, mut at, mut information) =
                (self.cox.clone(), Derivatives::default(), vec![0.0; size * size]);
            let weight = |place: usize| {
                shares[shares.partition_point(|share| share.0 < self.time_of(place))].1.powi(power)
            };
            for (event, event_weight) in cox.events.iter().zip(&mut cox.event_weights) {
                *event_weight *= weight(event.start);
            }
            for place in self.cox.tied().flat_map(|tied| tied[0].start..tied[0].end) {
                cox.observed[place] *= weight(place);
            }
            cox.evaluate(eta, &mut at);
            cox.information(&at, columns, &mut information);
            (products(columns, &at.residuals), information)
        });
        let test = |group: &Vec<usize>| {
            let parts = Vec::from_iter((0..size).map(|j| (j, 0)).chain(group.iter().map(|&j| (j, 1))));
            let entry = |(i, a): (usize, usize), (j, b): (usize, usize)| moments[a + b].1[i * size + j];
            let information =
                Vec::from_iter(parts.iter().flat_map(|&a| parts.iter().map(move |&b| entry(a, b))));
            let factor =
                Cholesky::new(&information, parts.len(), |j| ALIASED_SHARE * entry(parts[j], parts[j]));
            let mut score = Vec::from_iter(parts.iter().map(|&(j, power)| moments[power].0[j]));
            factor.forward(&mut score);
            (
                dot(&score[size..], &score[size..]),
                group.len() - factor.dependent().filter(|&j| j >= size).count(),
            )
        };
        groups.iter().map(test).collect()
    }

    /// Each time of events, with one less the Kaplan-Meier estimate just before it, over all strata and without weights.
    fn shares_failed(&self) -> Vec<(f64, f64)> {
        let mut exits = exits(&self.sample);
        exits.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut starts =
            Vec::from_iter(self.sample.exposure.starts.iter().flat_map(|starts| self.sample.of(starts)));
        starts.sort_unstable_by(f64::total_cmp);
        let (mut shares, mut surviving, mut left) = (Vec::new(), 1.0, exits.len());
        for tied in exits.chunk_by(|a, b| a.time == b.time) {
            let to_come = starts.len() - starts.partition_point(|&start| start < tied[0].time);
            shares.push((tied[0].time, 1.0 - surviving));
            surviving *=
                1.0 - tied.iter().filter(|exit| exit.is_event).count() as f64 / (left - to_come) as f64;
            left -= tied.len();
        }
        shares
    }
}
