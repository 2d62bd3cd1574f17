//! Ways to run a part of a study, or to vary it without editing its file.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::scenario::Scenario;
use crate::error::option;
use crate::method::Method;
use crate::replicate::Matrix;
use crate::{Error, Result};

/// Replicates over all scenarios, far above real use.
const MOST_REPLICATES: usize = 100_000_000;

/// Changes to a study as its file describes it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The number of replicates of each scenario.
    pub replicates: Option<usize>,
    /// Which scenarios to keep.
    pub only: Only,
    /// Another seed.
    pub seed: Option<u64>,
    /// Seconds for best subset on one data set. Any of the three limits cancels all those of the file.
    pub time_limit: Option<f64>,
    /// Seconds for best subset on each size.
    pub time_limit_per_k: Option<f64>,
    /// Counted effort for best subset on one data set.
    pub work_limit: Option<f64>,
    /// The matrix for every grid that draws from one.
    pub matrix: Option<Arc<Matrix>>,
    /// Your own methods, to follow those of a comparison's file, which can name none.
    pub own_methods: Vec<Method>,
}

impl Options {
    pub(super) fn has_limits(&self) -> bool {
        self.time_limit.or(self.time_limit_per_k).or(self.work_limit).is_some()
    }

    /// Whether the option of this name comes from here, and not from the study's file.
    pub(super) fn sets(&self, name: &str) -> bool {
        match name {
            "only" => true,
            "replicates" => self.replicates.is_some(),
            "matrix" => self.matrix.is_some(),
            "time_limit" | "time_limit_per_k" | "work_limit" => self.has_limits(),
            _ => false,
        }
    }

    /// The scenarios that `only` keeps, each with whatever goes with it.
    pub(super) fn narrow<T>(&self, mut scenarios: Vec<(Scenario, T)>) -> Result<Vec<(Scenario, T)>> {
        for (name, wanted) in &self.only.0 {
            check_condition(scenarios.iter().flat_map(|(scenario, _)| &scenario.fields), name, wanted)?;
        }
        scenarios.retain(|(scenario, _)| self.only.keeps(scenario));
        let counts = scenarios.iter().map(|(scenario, _)| scenario.replicates);
        if scenarios.is_empty() {
            Err(Error::input(format!("no scenario has all of {}", self.only)))
        } else if counts.clone().any(|count| count == 0) {
            Err(Error::input("replicates must be at least 1"))
        } else if counts.fold(0, usize::saturating_add) > MOST_REPLICATES {
            Err(Error::input(format!("a study may have at most {MOST_REPLICATES} replicates in all")))
        } else {
            Ok(scenarios)
        }
    }
}

fn check_condition<'a>(
    fields: impl Iterator<Item = &'a (&'static str, String)> + Clone,
    name: &str,
    wanted: &str,
) -> Result<()> {
    let mut values = fields
        .clone()
        .filter(|field| field.0 == name)
        .map(|field| field.1.as_str())
        .chain(default_of(name))
        .peekable();
    if values.peek().is_none() {
        let known = some_of(fields.map(|field| field.0));
        Err(Error::input(format!("{}: scenarios have no field '{name}': use {known}", option("only"))))
    } else if values.clone().any(|value| same(value, wanted)) {
        Ok(())
    } else {
        Err(Error::input(format!(
            "{}: no scenario has {name}={wanted}: use {}",
            option("only"),
            some_of(values)
        )))
    }
}

fn default_of(field: &str) -> Option<&'static str> {
    [("family", "linear"), ("coefficients", "equal")]
        .into_iter()
        .find(|known| known.0 == field)
        .map(|known| known.1)
}

/// The first few different texts.
fn some_of<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(indexmap::IndexSet::<_>::from_iter(texts).into_iter().take(20)).join(", ")
}

/// Equal as text or as numbers, so that `6.0` finds `6`.
fn same(value: &str, wanted: &str) -> bool {
    value == wanted || value.parse::<f64>().is_ok_and(|number| wanted.parse() == Ok(number))
}

/// Conditions on scenarios, such as `n=1000,snr=0.42`. Several values for one field are alternatives:
/// `snr=0.42,1.22` or `snr=0.42,snr=1.22`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Only(Vec<(String, String)>);

impl Only {
    fn keeps(&self, scenario: &Scenario) -> bool {
        // A scenario has no field for a setting that is at its default.
        let value =
            |name: &str| scenario.fields.iter().find(|field| field.0 == name).map(|field| field.1.as_str());
        self.0.iter().all(|(name, _)| {
            let value = value(name).or(default_of(name));
            let mut wanted = self.0.iter().filter(|condition| condition.0 == *name);
            wanted.any(|(_, wanted)| value.is_some_and(|value| same(value, wanted)))
        })
    }
}

impl FromStr for Only {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut conditions: Vec<(String, String)> = Vec::new();
        for part in text.split(',').filter(|part| !part.trim().is_empty()) {
            let (name, value) = match (part.split_once('='), conditions.last()) {
                (Some(condition), _) => condition,
                (None, Some((name, _))) => (name.as_str(), part),
                (None, None) => {
                    return Err(Error::input(format!("'{text}' is not a condition such as n=1000,snr=0.42")));
                }
            };
            // Files say `design` where summaries, like the paper's, say `correlation`.
            let name = if name.trim() == "design" { "correlation" } else { name.trim() };
            conditions.push((name.to_owned(), value.trim().to_owned()));
        }
        Ok(Self(conditions))
    }
}

impl fmt::Display for Only {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let conditions: Vec<_> = self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
        formatter.write_str(&conditions.join(","))
    }
}
