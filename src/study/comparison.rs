//! The kind `comparison`: one [`compare`](crate::compare) for each design of a grid.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::experiment::{Experiment, Scenario, encode};
use super::file::StudyFile;
use super::grid::{Designs, Grid, GridPoint};
use super::{Checkpoints, Findings, Options};
use crate::compare::{
    Choosing, Comparison, Contest, Record, RuleLead, Settings, Summariser, SummaryRow, leads,
};
use crate::method::{Method, Sizes, Tuning};
use crate::replicate::Difference;
use crate::{Control, Result};

/// The results of a `comparison` study.
#[derive(Clone, Debug, Serialize)]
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
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Body {
    methods: Vec<Method>,
    rules: Vec<Choosing>,
    k: Option<Sizes>,
    rule_k: Option<Sizes>,
    lambdas: usize,
    time_limit: Option<f64>,
    time_limit_per_k: Option<f64>,
    work_limit: Option<f64>,
    tuning: Tuning,
    grid: Vec<Grid>,
}

impl Default for Body {
    fn default() -> Self {
        let Settings { methods, rules, k, lambdas, time_limit, time_limit_per_k, work_limit, tuning, .. } =
            Settings::default();
        Self {
            methods,
            rules,
            k,
            rule_k: None,
            lambdas,
            time_limit,
            time_limit_per_k,
            work_limit,
            tuning,
            grid: Vec::new(),
        }
    }
}

impl Body {
    fn contest(&self, scenario: &Scenario, point: GridPoint, file: &StudyFile) -> Result<Contest> {
        let own_limit = point.work_limit.is_some();
        let settings = Settings {
            design: point.settings,
            replicates: scenario.replicates,
            methods: self.methods.clone(),
            rules: self.rules.clone(),
            k: self.k.clone(),
            rule_k: self.rule_k.clone(),
            lambdas: self.lambdas,
            time_limit: self.time_limit.filter(|_| !own_limit),
            time_limit_per_k: self.time_limit_per_k.filter(|_| !own_limit),
            work_limit: point.work_limit.or(self.work_limit),
            tuning: self.tuning.clone(),
            seed: scenario.seed(file.header.seed),
        };
        Contest::new(&settings, point.matrix).map_err(|error| error.within(format!("at {}", scenario.key)))
    }
}

pub(super) struct ComparisonStudy {
    settings: Value,
    scenarios: Vec<Scenario>,
    contests: Vec<Contest>,
}

impl ComparisonStudy {
    pub fn new(file: &StudyFile) -> Result<Self> {
        let mut body: Body = file.body()?;
        if file.options.has_limits() {
            let Options { time_limit, time_limit_per_k, work_limit, .. } = *file.options;
            body = Body { time_limit, time_limit_per_k, work_limit, ..body };
            body.grid.iter_mut().for_each(|grid| grid.work_limit = None);
        }
        let Designs { points, matrices } = Designs::new(&body.grid, file)?;
        let named = |point: GridPoint| (Scenario::new(point.fields(), file.header.replicates), point);
        let (mut scenarios, mut contests) = (Vec::new(), Vec::new());
        for (scenario, point) in file.options.narrow(points.into_iter().map(named).collect())? {
            contests.push(body.contest(&scenario, point, file)?);
            scenarios.push(scenario);
        }
        let mut settings = encode(&body)?;
        settings["matrices"] = matrices.into();
        Ok(Self { settings, scenarios, contests })
    }
}

impl Experiment for ComparisonStudy {
    fn settings(&self) -> Value {
        self.settings.clone()
    }

    fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }

    fn at_once(&self) -> Result<usize> {
        self.contests
            .iter()
            .max_by_key(|contest| contest.design().working_bytes())
            .map_or(Ok(1), Contest::at_once)
    }

    fn run(&self, scenario: usize, replicate: usize, control: &Control) -> Result<Value> {
        encode(&self.contests[scenario].run(replicate, control)?)
    }

    fn summarise(&self, stored: &Checkpoints) -> Result<Findings> {
        let (mut scenarios, mut differences) = (Vec::new(), Vec::new());
        for (scenario, contest) in self.contests.iter().enumerate() {
            let mut summariser = Summariser::new(contest);
            for entry in stored.records::<Vec<Record>>(scenario) {
                summariser.add(&entry?.1)?;
            }
            differences.push(summariser.differences());
            scenarios.push(summariser.finish());
        }
        scenarios.retain(|comparison| comparison.replicates > 0);
        let rows = scenarios.first().map_or(0, |comparison| comparison.summary.len());
        let overall: Vec<_> = (0..rows).map(|row| overall(&scenarios, row)).collect();
        let leads = leads(overall.iter().map(|row| (row.rule, row.method, row.mean_f1)), |row, other| {
            Difference::average(&Vec::from_iter(
                differences.iter().flat_map(|of| of.get(&(row, other)).copied()),
            ))
        });
        Ok(Findings::Comparison(ComparisonFindings { overall, leads, scenarios }))
    }

    fn each_row(&self, stored: &Checkpoints, visit: &mut dyn FnMut(Value) -> Result<()>) -> Result<()> {
        for (scenario, contest) in self.contests.iter().enumerate() {
            for entry in stored.records::<Vec<Record>>(scenario) {
                let (replicate, records) = entry?;
                records
                    .iter()
                    .flat_map(|record| record.rows(contest.design(), replicate))
                    .try_for_each(&mut *visit)?;
            }
        }
        Ok(())
    }
}

/// Every scenario has the same rows in the same order.
fn overall(scenarios: &[Comparison], row: usize) -> OverallRow {
    let rows = || scenarios.iter().map(|comparison| &comparison.summary[row]);
    let mean = |figure: fn(&SummaryRow) -> Option<f64>| {
        let count = rows().flat_map(figure).count();
        (count > 0).then(|| rows().flat_map(figure).sum::<f64>() / count as f64)
    };
    let leads = |comparison: &&Comparison| {
        let own = &comparison.summary[row];
        comparison.summary.iter().all(|other| other.rule != own.rule || other.mean_f1 <= own.mean_f1)
    };
    let SummaryRow { method, rule, .. } = scenarios[0].summary[row];
    let is_clear = |of: &&RuleLead| of.rule == rule && of.lead.best == method && of.lead.clear;
    // Scenarios have seeds of their own, so their errors are independent.
    let variance: Option<f64> = rows().map(|row| row.se_f1.map(|error| error * error)).sum();
    OverallRow {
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
