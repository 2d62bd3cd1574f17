//! Predictions with intervals, and the chance of surviving to given times.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::FollowUp;
use super::predict::{Equation, Extras};
use crate::data::Frame;
use crate::error::{option, option_set, require_all};
use crate::family::{Covariance, law};
use crate::options::{Options, keywords, not_negative, options};
use crate::wording::listed;
use crate::{Error, Result};

keywords! {
    /// What an interval is for.
    pub enum Interval {
        /// The expected response
        Confidence = "confidence",
        /// A new response, in a linear model
        Prediction = "prediction",
    }
}

options! {
    /// What is to be predicted.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Forecast {
        "Predictions" {
            /// Give the linear predictor: log odds in place of probabilities.
            link: bool = false;
            /// For Cox, also give the chance of surviving each of these times.
            times: Option<Vec<f64>> = None, "T,...", not_negative => "finite and not negative";
            /// Also give the ends of an interval, which ignores selection.
            interval: Option<Interval> = None, "KIND";
            /// The coverage of that interval.
            level: f64 = 0.95, "SHARE", |&level| level > 0.0 && level < 1.0 => "between 0 and 1";
        }
    }
}

/// What intervals are made of.
struct Spread<'a> {
    covariance: &'a Covariance,
    /// The model's columns in the new rows.
    columns: Vec<Vec<f64>>,
    quantile: f64,
}

impl Spread<'_> {
    /// The variance of a row's linear predictor, its columns being measured from these values.
    fn variance(&self, row: usize, centres: impl Iterator<Item = f64>) -> f64 {
        let distances = self.columns.iter().zip(centres).map(|(column, centre)| column[row] - centre);
        let contrast = Vec::from_iter([1.0].into_iter().chain(distances));
        let product = |entries: &Vec<f64>| entries.iter().zip(&contrast).map(|(a, b)| a * b).sum::<f64>();
        self.covariance
            .matrix
            .iter()
            .zip(&contrast)
            .map(|(entries, c)| c * product(entries))
            .sum::<f64>()
            .abs()
    }
}

impl Equation {
    /// The column `prediction`, and as asked `lower`, `upper`, and for each time T `survival_T`, `lower_T` and `upper_T`.
    pub fn forecast(&self, frame: &Frame, asked: &Forecast) -> Result<IndexMap<String, Vec<f64>>> {
        asked.check_values()?;
        let family = self.family.definition();
        require_all([
            (asked.times.is_none() || family.has_baseline, option("times") + " is for Cox models"),
            (
                self.extras.ensemble.is_none() || (asked.times.is_none() && asked.interval.is_none()),
                format!(
                    "{} and {} are for one model, not with {}",
                    option("times"),
                    option("interval"),
                    option("averaged")
                ),
            ),
            (
                asked.interval != Some(Interval::Prediction) || family.is_least_squares,
                format!("{} is for linear models: use confidence", option_set("interval", "prediction")),
            ),
        ])?;
        let (eta, strata) = (self.linear_predictor(frame)?, self.strata(frame, asked.times.is_some())?);
        let spread = asked.interval.map(|_| self.spread(frame, asked.level)).transpose()?;
        let shown = |eta: f64| if asked.link { eta } else { (family.inverse_link)(eta) };
        let predictions = if asked.link { eta.clone() } else { self.responses(frame, &eta)? };
        let mut columns = IndexMap::from([("prediction".into(), predictions)]);
        if let Some(spread) = &spread {
            let noise = self.noise(frame, spread.covariance, asked.interval)?;
            let variance =
                |row: usize| spread.variance(row, spread.covariance.centres.iter().copied()) + noise[row];
            let margins = Vec::from_iter((0..eta.len()).map(|row| spread.quantile * variance(row).sqrt()));
            for (name, sign) in [("lower", -1.0), ("upper", 1.0)] {
                columns.insert(
                    name.into(),
                    eta.iter().zip(&margins).map(|(eta, margin)| shown(eta + sign * margin)).collect(),
                );
            }
        }
        for &time in asked.times.iter().flatten() {
            let rows = self.survival(time, &eta, &strata, spread.as_ref())?;
            for (part, name) in
                ["survival", "lower", "upper"].iter().enumerate().take(if spread.is_some() { 3 } else { 1 })
            {
                columns.insert(format!("{name}_{time}"), rows.iter().map(|row| row[part]).collect());
            }
        }
        Ok(columns)
    }

    fn spread(&self, frame: &Frame, level: f64) -> Result<Spread<'_>> {
        let Extras { columns, covariance, is_penalised, .. } = &self.extras;
        let covariance = covariance.as_ref().ok_or_else(|| {
            let why = match self.degeneracy() {
                _ if *is_penalised => "shrunken coefficients have no standard errors".into(),
                Some(_) => "this model's coefficients cannot be trusted".into(),
                None => format!(
                    "the fit holds no covariances for this model: fit it alone, with one {}",
                    option("k")
                ),
            };
            Error::input(format!("{}: {why}", option("interval")))
        })?;
        let size = columns.len() + 1;
        let is_whole = covariance.centres.len() + 1 == size && covariance.matrix.len() == size;
        let law = law(covariance.degrees_of_freedom)
            .filter(|_| is_whole && covariance.matrix.iter().all(|row| row.len() == size));
        let quantile = law.ok_or_else(|| damaged("covariances"))?.inverse_cdf(0.5 + 0.5 * level);
        Ok(Spread {
            covariance,
            columns: columns.iter().map(|name| self.column(frame, name)).collect::<Result<_>>()?,
            quantile,
        })
    }

    /// The variance of each new response about its mean. A row has the weight 1 unless the data give it one.
    fn noise(&self, frame: &Frame, covariance: &Covariance, interval: Option<Interval>) -> Result<Vec<f64>> {
        let Some(variance) = covariance.residual_variance.filter(|_| interval == Some(Interval::Prediction))
        else {
            return Ok(vec![0.0; frame.rows()]);
        };
        Ok(match self.extras.weights.as_ref().filter(|name| frame.names.contains(name)) {
            Some(name) => frame
                .numbers_named(name)?
                .iter()
                .map(|&w| if w > 0.0 { variance / w } else { f64::NAN })
                .collect(),
            None => vec![variance; frame.rows()],
        })
    }

    /// Each row's stratum, unless a value is missing. Where they are not needed, they are checked if they are there.
    fn strata(&self, frame: &Frame, are_needed: bool) -> Result<Vec<Option<usize>>> {
        let (names, strata) = &self.extras.strata;
        if names.is_empty() || !(are_needed || names.iter().all(|name| frame.names.contains(name))) {
            return Ok(vec![Some(0); frame.rows()]);
        }
        let labels_in = |(place, name): (usize, &String)| {
            let levels: Option<IndexSet<_>> =
                strata.iter().map(|labels| labels.get(place).cloned()).collect();
            let levels = Vec::from_iter(levels.ok_or_else(|| damaged("strata"))?);
            Ok((self.holding(frame, name)?.levels_named(name, &levels)?, levels))
        };
        let columns = names.iter().enumerate().map(labels_in).collect::<Result<Vec<_>>>()?;
        let known = IndexSet::<Vec<&String>>::from_iter(strata.iter().map(Vec::from_iter));
        let stratum = |row: usize| {
            let labels: Option<Vec<_>> =
                columns.iter().map(|(codes, levels)| Some(&levels[codes[row]?])).collect();
            let unseen = |labels| {
                Error::input(format!(
                    "row {}: the fit never saw the stratum {}",
                    row + 1,
                    self.in_words(labels)
                ))
            };
            labels.map(|labels| known.get_index_of(&labels).ok_or_else(|| unseen(labels))).transpose()
        };
        (0..frame.rows()).map(stratum).collect()
    }

    fn in_words<'a>(&self, labels: impl IntoIterator<Item = &'a String>) -> String {
        listed(self.extras.strata.0.iter().zip(labels).map(|(name, label)| format!("{name} = {label}")))
    }

    /// For each row `exp(-H)`, and the ends of an interval that is symmetric in `H`, as that of `survfit` is.
    fn survival(
        &self,
        time: f64,
        eta: &[f64],
        strata: &[Option<usize>],
        spread: Option<&Spread>,
    ) -> Result<Vec<[f64; 3]>> {
        let baseline = self.extras.baseline.as_ref().ok_or_else(|| {
            Error::input(format!(
                "{}: the fit holds no baseline hazard for this model: fit it alone",
                option("times")
            ))
        })?;
        if spread.is_some() && baseline.variances.is_empty() {
            return Err(Error::input(
                option("interval")
                    + ": with so many events and columns, the fit holds no variances of survival for this model; a smaller one, fitted alone, may",
            ));
        }
        let at_step = |row: usize, stratum: usize, step: usize| {
            let (base, risk) = (
                baseline.cumulative_hazards.get(stratum)?.get(step)?,
                (eta[row] - baseline.linear_predictor).exp(),
            );
            let Some(spread) = spread else { return Some([(-risk * base).exp(); 3]) };
            let means = baseline.slopes.get(stratum)?.get(step)?.iter().map(|slope| slope / base);
            let variance =
                baseline.variances.get(stratum)?.get(step)? + base * base * spread.variance(row, means);
            let margin = spread.quantile * variance.sqrt();
            Some([*base, base + margin, (base - margin).max(0.0)].map(|hazard| (-risk * hazard).exp()))
        };
        let of_row = |(row, stratum): (usize, &Option<usize>)| {
            let Some(stratum) = stratum.filter(|_| !eta[row].is_nan()) else { return Ok([f64::NAN; 3]) };
            let FollowUp { event_times, last_time } =
                self.extras.follow_up.get(stratum).ok_or_else(|| damaged("strata"))?;
            if time > *last_time {
                let place = self
                    .extras
                    .strata
                    .1
                    .get(stratum)
                    .map(|labels| format!(" in the stratum {}", self.in_words(labels)));
                let (given, place) = (option_set("times", time), place.unwrap_or_default());
                return Err(Error::input(format!(
                    "{given} is beyond the follow-up, which ends at {last_time}{place}"
                )));
            }
            let step = event_times.partition_point(|&event| event <= time).checked_sub(1);
            step.map_or(Some([1.0; 3]), |step| at_step(row, stratum, step)).ok_or_else(|| damaged("hazards"))
        };
        strata.iter().enumerate().map(of_row).collect()
    }
}

fn damaged(part: &str) -> Error {
    Error::input(format!("the saved fit is damaged: its {part} do not match its model"))
}
