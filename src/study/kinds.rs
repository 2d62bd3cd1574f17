//! The kinds of study: what a replicate computes, and how replicates are summarised.

use serde::Serialize;
use serde_json::{Value, json};

use super::checkpoints::Checkpoints;
use super::comparison::{self, ComparisonFindings};
use super::file::{Kind, StudyFile};
use super::scenario::Layout;
use super::time_limits::{self, TimeLimitFindings, TimedSearch};
use super::wallisch::{StabilityFindings, StabilityStudy};
use crate::compare::{Experiment, Record};
use crate::error::{option, require_all};
use crate::{Control, Result};

/// The results of each kind of study.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Findings {
    /// Methods against the truth.
    Comparison(ComparisonFindings),
    /// Best subset against its time limit.
    TimeLimits(TimeLimitFindings),
    /// Resampling schemes against the stability that they estimate.
    Stability(StabilityFindings),
}

/// The work of each scenario.
pub(super) enum Work {
    Comparison(Vec<Experiment>),
    TimeLimits(Vec<TimedSearch>),
    Stability(StabilityStudy),
}

impl Work {
    pub fn new(file: &StudyFile) -> Result<(Layout, Self)> {
        let is_heeded = file.options.own_methods.is_empty() || matches!(file.header.kind, Kind::Comparison);
        require_all([(is_heeded, format!("{} is for studies that compare methods", option("external")))])?;
        match file.header.kind {
            Kind::Comparison => comparison::read(file).map(|(layout, work)| (layout, Self::Comparison(work))),
            Kind::TimeLimits => {
                time_limits::read(file).map(|(layout, work)| (layout, Self::TimeLimits(work)))
            }
            Kind::Stability => {
                StabilityStudy::read(file).map(|(layout, work)| (layout, Self::Stability(work)))
            }
        }
    }

    /// The record of one replicate. Any error ends the study, so a replicate's own failure goes into its record.
    pub fn run(&self, scenario: usize, replicate: usize, control: &Control) -> Result<Value> {
        Ok(match self {
            Self::Comparison(experiments) => json!(experiments[scenario].run(replicate, control)?),
            Self::TimeLimits(searches) => json!(searches[scenario].run(replicate, control)?),
            Self::Stability(study) => json!(study.run(scenario, replicate, control)?),
        })
    }

    /// Summarises the stored records. After an interruption some are missing.
    pub fn summarise(&self, stored: &Checkpoints) -> Result<Findings> {
        match self {
            Self::Comparison(experiments) => {
                comparison::summarise(experiments, stored).map(Findings::Comparison)
            }
            Self::TimeLimits(searches) => time_limits::summarise(searches, stored).map(Findings::TimeLimits),
            Self::Stability(study) => study.summarise(stored).map(Findings::Stability),
        }
    }

    /// Gives `visit` each row of `records.csv`.
    pub fn each_row(&self, stored: &Checkpoints, visit: impl FnMut(Value) -> Result<()>) -> Result<()> {
        match self {
            Self::Comparison(experiments) => {
                stored.each_row(visit, |scenario, number, records: Vec<Record>| {
                    records
                        .iter()
                        .flat_map(|record| record.rows(experiments[scenario].design(), number))
                        .collect()
                })
            }
            Self::TimeLimits(searches) => stored.each_row(visit, |scenario, number, courses: Vec<_>| {
                searches[scenario].rows(number, &courses)
            }),
            Self::Stability(study) => {
                stored.each_row(visit, |scenario, number, record| study.rows(scenario, number, &record))
            }
        }
    }
}
