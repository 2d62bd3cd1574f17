//! The kind `comparison`: one [`compare`](crate::compare) for each design of a grid.

use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use super::checkpoints::Checkpoints;
use super::file::StudyFile;
use super::grid::{Designs, Grid, GridPoint};
use super::options::Options;
use super::scenario::{Layout, seed_of};
use crate::compare::{
    Choosing, Comparison, Experiment, PREDICTION, Record, RuleLead, Settings, Summariser, SummaryRow, leads,
};
use crate::method::Method;
use crate::replicate::{DesignSettings, Difference, Distribution};
use crate::{Error, Result};

/// The results of a `comparison` study.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ComparisonFindings {
    /// A row for each rule and method.
    pub overall: Vec<OverallRow>,
    /// For each rule that several methods share, whether one of them leads on that average F1.
    pub leads: Vec<RuleLead>,
    /// Each scenario, as `compare` gives it with that scenario's seed.
    pub scenarios: Vec<Comparison>,
}

/// One method under one rule, averaged over scenarios with equal weights.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OverallRow {
    /// The method.
    pub method: Method,
    /// How its model was chosen.
    pub rule: Choosing,
    /// The mean F1.
    pub mean_f1: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f1: Option<f64>,
    /// The mean precision.
    pub mean_precision: Option<f64>,
    /// The mean recall.
    pub mean_recall: Option<f64>,
    /// The scenarios in which no method has a higher mean F1 under this rule.
    pub leads: usize,
    /// Those of them in which the paired differences from all the others bear that out.
    pub clear_leads: usize,
    /// For best subset, the share proved optimal.
    pub share_certified: Option<f64>,
    /// `mean_` of each measure of prediction that the scenarios have.
    #[serde(flatten)]
    pub prediction: IndexMap<String, f64>,
}

#[derive(Deserialize)]
struct Grids {
    #[serde(default)]
    grid: Vec<Grid>,
    /// A stored comparison may name a user's own methods and rules. A file may not, and is told so with the line.
    #[serde(default, rename = "methods", deserialize_with = "known::<Method, _>")]
    _methods: (),
    #[serde(default, rename = "rules", deserialize_with = "known::<Choosing, _>")]
    _rules: (),
}

fn known<'de, T: FromStr<Err = Error>, D: Deserializer<'de>>(names: D) -> Result<(), D::Error> {
    let names = Vec::<String>::deserialize(names)?;
    names.iter().try_for_each(|name| name.parse::<T>().map(drop)).map_err(serde::de::Error::custom)
}

/// The keys of the file are the [`Settings`] of a comparison, with grids in place of its design.
pub(super) fn read(file: &StudyFile) -> Result<(Layout, Vec<Experiment>)> {
    let (Grids { mut grid, .. }, mut shared) = (file.body(&[])?, file.body::<Settings>(&["grid"])?);
    if shared.design != DesignSettings::default() {
        return Err(Error::input("a study's designs belong in [[grid]] tables"));
    }
    shared.methods.extend(&file.options.own_methods);
    if file.options.has_limits() {
        Options {
            time_limit: shared.time_limit,
            time_limit_per_k: shared.time_limit_per_k,
            work_limit: shared.work_limit,
            ..
        } = *file.options;
        grid.iter_mut().for_each(|grid| grid.work_limit = None);
    }
    let Designs { points, matrices } = Designs::new(&grid, file)?;
    let named = |point: GridPoint| (point.scenario(None, file.header.replicates), point);
    let (mut scenarios, mut experiments) = (Vec::new(), Vec::new());
    for (scenario, point) in file.options.narrow(points.into_iter().map(named).collect())? {
        let (replicates, seed) = (scenario.replicates, seed_of(&scenario.fields, file.header.seed));
        let mut own = Settings { design: point.settings, replicates, seed, ..shared.clone() };
        if point.k.is_some() {
            (own.k, own.rule_k) = (point.k.clone(), point.k);
        }
        if point.work_limit.is_some() {
            (own.time_limit, own.time_limit_per_k, own.work_limit) = (None, None, point.work_limit);
        }
        let place = format!("at {}", scenario.key);
        experiments.push(Experiment::new(&own, point.matrix).map_err(|error| error.within(place))?);
        scenarios.push(scenario);
    }
    let mut settings = json!(shared);
    if let Some(fields) = settings.as_object_mut() {
        fields.retain(|name, _| !["design", "replicates", "seed"].contains(&name.as_str()));
    }
    (settings["grid"], settings["matrices"]) = (json!(grid), matrices.into());
    Ok((Layout { settings, scenarios }, experiments))
}

pub(super) fn summarise(experiments: &[Experiment], stored: &Checkpoints) -> Result<ComparisonFindings> {
    let (mut scenarios, mut differences) = (Vec::new(), Vec::new());
    for (scenario, experiment) in experiments.iter().enumerate() {
        let mut summariser = Summariser::new(experiment);
        stored.records::<Vec<Record>>(scenario).try_for_each(|entry| summariser.add(&entry?.1))?;
        differences.push(summariser.differences());
        scenarios.push(summariser.finish());
    }
    scenarios.retain(|comparison| comparison.replicates > 0);
    let rows = scenarios.first().map_or(0, |comparison| comparison.summary.len());
    let overall: Vec<_> = (0..rows).map(|row| overall(&scenarios, row)).collect();
    let leads = leads(overall.iter().map(|row| (row.rule, row.method, row.mean_f1)), |row, other| {
        let parts: Vec<_> = differences.iter().flat_map(|of| of.get(&(row, other)).copied()).collect();
        Difference::average(&parts)
    });
    Ok(ComparisonFindings { overall, leads, scenarios })
}

/// Every scenario has the same rows in the same order.
fn overall(scenarios: &[Comparison], row: usize) -> OverallRow {
    let rows = || scenarios.iter().map(|comparison| &comparison.summary[row]);
    let mean =
        |figure: fn(&SummaryRow) -> Option<f64>| Distribution::from_iter(rows().flat_map(figure)).mean();
    let leads = |comparison: &&Comparison| {
        let own = &comparison.summary[row];
        comparison.summary.iter().all(|other| other.rule != own.rule || other.mean_f1 <= own.mean_f1)
    };
    let SummaryRow { method, rule, .. } = scenarios[0].summary[row];
    let is_clear = |of: &&RuleLead| of.rule == rule && of.lead.best == method && of.lead.clear;
    // Scenarios have seeds of their own, so their errors are independent.
    let variance: Option<f64> = rows().map(|row| row.se_f1.map(|error| error * error)).sum();
    let predicted = |(name, _): (&str, _)| {
        Some((
            format!("mean_{name}"),
            Distribution::from_iter(rows().flat_map(|row| row.predicted(name).0)).mean()?,
        ))
    };
    OverallRow {
        prediction: PREDICTION.into_iter().filter_map(predicted).collect(),
        method,
        rule,
        mean_f1: mean(|row| row.mean_f1),
        se_f1: variance.map(|variance| variance.sqrt() / scenarios.len() as f64),
        mean_precision: mean(|row| row.mean_precision),
        mean_recall: mean(|row| row.mean_recall),
        leads: scenarios.iter().filter(leads).count(),
        clear_leads: scenarios.iter().flat_map(|scenario| &scenario.leads).filter(is_clear).count(),
        share_certified: mean(|row| row.share_certified),
    }
}
