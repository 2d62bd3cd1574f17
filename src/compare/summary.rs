//! Means, Monte Carlo errors and quartiles of the records.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::prediction::PREDICTION;
use super::record::Selection;
use super::{Choosing, Confusion, Experiment, Quartiles, Record, Settings};
use crate::method::Method;
use crate::replicate::{Design, Difference, Distribution, Lead, share_proved};
use crate::{Error, Result, Status};

/// The result of a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The settings used, with the sizes and the limit filled in.
    pub settings: Settings,
    /// The design, with its defaults filled in.
    pub design: Design,
    /// The seed of the replicates.
    pub seed: u64,
    /// The replicates that were run: fewer than were asked for after an interruption.
    pub replicates: usize,
    /// A row for each rule and method.
    pub summary: Vec<SummaryRow>,
    /// For each rule that several methods share, whether one of them leads on F1.
    #[serde(default)]
    pub leads: Vec<RuleLead>,
    /// A row for each method and size.
    pub by_k: Vec<SizeRow>,
    /// The first complaint about each of the user's own methods that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub complaints: Vec<String>,
    /// Each method's CPU time, where it was asked for. Nothing else here differs from run to run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timings: Vec<Timing>,
}

/// The CPU time of one method on a replicate, for its path and all its rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// The method.
    pub method: Method,
    /// The mean, in seconds.
    pub mean_cpu_seconds: f64,
    /// Its Monte Carlo error.
    pub se_cpu_seconds: Option<f64>,
}

/// One method under one rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The method.
    pub method: Method,
    /// How its model was chosen.
    pub rule: Choosing,
    /// The replicates behind the figures.
    pub replicates: usize,
    /// Further replicates, on which the method could not be run.
    pub failed: usize,
    /// The mean F1.
    pub mean_f1: Option<f64>,
    /// Its standard deviation over replicates.
    pub sd_f1: Option<f64>,
    /// The Monte Carlo error of the mean F1.
    pub se_f1: Option<f64>,
    /// The mean precision of the selections that are not empty.
    pub mean_precision: Option<f64>,
    /// Its Monte Carlo error.
    pub se_precision: Option<f64>,
    /// The mean recall.
    pub mean_recall: Option<f64>,
    /// Its Monte Carlo error.
    pub se_recall: Option<f64>,
    /// The mean F2. The rule `best` maximises it apart from F1.
    pub mean_f2: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f2: Option<f64>,
    /// The mean of Matthews' correlation. The rule `best` maximises it apart from F1.
    pub mean_mcc: Option<f64>,
    /// Its Monte Carlo error.
    pub se_mcc: Option<f64>,
    /// The mean number of selected terms.
    pub mean_size: Option<f64>,
    /// The number of empty selections.
    pub empty: usize,
    /// The number of selections as large as the rule was allowed to choose.
    pub at_cap: usize,
    /// The mean of F1 minus that of the first method under this rule, replicate by replicate.
    pub f1_difference: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f1_difference: Option<f64>,
    /// For best subset, the share of sizes proved optimal; under a rule, the share of choices.
    pub share_certified: Option<f64>,
    /// The spread of F1.
    pub f1_quartiles: Option<Quartiles>,
    /// The spread of precision.
    pub precision_quartiles: Option<Quartiles>,
    /// The spread of recall.
    pub recall_quartiles: Option<Quartiles>,
    /// `mean_` and `se_` of `relative_risk`, `relative_test_error` and `variance_explained` in linear models, and of
    /// `test_deviance` and `auc` or `concordance` in the others.
    #[serde(flatten)]
    pub prediction: IndexMap<String, Option<f64>>,
}

impl SummaryRow {
    /// The mean and the Monte Carlo error of a measure of prediction.
    pub fn predicted(&self, measure: &str) -> (Option<f64>, Option<f64>) {
        ["mean", "se"].map(|part| *self.prediction.get(&format!("{part}_{measure}"))?).into()
    }
}

/// One method at one size. A penalised method is represented by its first model of that size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeRow {
    /// The method.
    pub method: Method,
    /// The number of terms.
    pub k: usize,
    /// The replicates in which the method had a model of this size.
    pub replicates: usize,
    /// The mean number of true positives.
    pub mean_tp: Option<f64>,
    /// Its standard deviation over replicates.
    pub sd_tp: Option<f64>,
    /// The mean F1.
    pub mean_f1: Option<f64>,
    /// Its Monte Carlo error.
    pub se_f1: Option<f64>,
    /// For best subset, the share of replicates in which this size was proved optimal.
    pub share_certified: Option<f64>,
}

/// The method with the highest mean F1 under one rule, against its closest rival.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleLead {
    /// The rule.
    pub rule: Choosing,
    /// The methods and their difference in F1.
    #[serde(flatten)]
    pub lead: Lead<Method>,
}

/// The lead under each rule. Rows of one rule stand together, and `difference(i, j)` is in F1 between two of them.
pub(crate) fn leads(
    rows: impl IntoIterator<Item = (Choosing, Method, Option<f64>)>,
    difference: impl Fn(usize, usize) -> Option<Difference>,
) -> Vec<RuleLead> {
    let rows = Vec::from_iter(rows);
    let methods: Vec<_> = rows.iter().map(|row| row.1).collect();
    let lead = |rule| {
        let means = rows.iter().map(|row| row.2.filter(|_| row.0 == rule));
        Some(RuleLead { rule, lead: Lead::among(&methods, means, &difference)? })
    };
    rows.chunk_by(|a, b| a.0 == b.0).filter_map(|rivals| lead(rivals[0].0)).collect()
}

/// Gathers the records of a experiment, replicate by replicate.
pub(crate) struct Summariser<'a> {
    experiment: &'a Experiment,
    replicates: usize,
    /// Each with its rule and the place of its method. The first method of a rule comes first.
    by_rule: Vec<(Choosing, usize, RuleTotals)>,
    /// For each of those rows, its F1 less that of each other row of its rule.
    differences: Vec<BTreeMap<usize, Distribution>>,
    /// By method, then size.
    by_size: Vec<Vec<SizeTotals>>,
    /// By method: its CPU time, and the first complaint about it.
    running: Vec<(Distribution, Option<String>)>,
}

impl<'a> Summariser<'a> {
    pub fn new(experiment: &'a Experiment) -> Self {
        let settings = experiment.settings();
        let mut by_rule = Vec::new();
        for &rule in &settings.rules {
            for (place, &method) in settings.methods.iter().enumerate() {
                if experiment.rules_for(method).contains(&rule) {
                    by_rule.push((rule, place, RuleTotals::default()));
                }
            }
        }
        let by_size = vec![vec![SizeTotals::default(); settings.sizes().len()]; settings.methods.len()];
        Self {
            experiment,
            replicates: 0,
            differences: vec![BTreeMap::new(); by_rule.len()],
            by_rule,
            by_size,
            running: vec![Default::default(); settings.methods.len()],
        }
    }

    /// Adds one replicate: a record for each method, in order.
    pub fn add(&mut self, records: &[Record]) -> Result<()> {
        let (settings, design) = (self.experiment.settings(), self.experiment.design());
        if !records.iter().map(|record| &record.method).eq(&settings.methods) {
            return Err(Error::input("a stored record holds other methods than the study"));
        }
        self.replicates += 1;
        let selections: Vec<_> =
            self.by_rule.iter().map(|row| (row.0, records[row.1].selection(row.0))).collect();
        for (row, &(rule, selection)) in selections.iter().enumerate() {
            let Some(selection) = selection else { continue };
            self.by_rule[row].2.add(selection);
            for (other, rival) in
                selections.iter().enumerate().filter(|rival| rival.0 != row && rival.1.0 == rule)
            {
                let difference = rival.1.map(|rival| selection.scores.f1 - rival.scores.f1);
                self.differences[row].entry(other).or_default().add(difference);
            }
        }
        for (record, (seconds, complaint)) in records.iter().zip(&mut self.running) {
            seconds.add(record.cpu_seconds);
            *complaint = complaint.take().or_else(|| record.complaint.clone());
        }
        for (record, totals) in records.iter().zip(&mut self.by_size) {
            for (step, &(k, hits)) in record.by_size.iter().enumerate() {
                let confusion = Confusion::from_counts(hits, k, design.true_count, design.p);
                if let Ok(place) = settings.sizes().binary_search(&k) {
                    totals[place].add(confusion, record.statuses.get(step).copied());
                }
            }
        }
        Ok(())
    }

    /// For each row of the summary, its F1 less that of each other row of its rule.
    pub fn differences(&self) -> BTreeMap<(usize, usize), Difference> {
        let pairs =
            (0..).zip(&self.differences).flat_map(|(row, others)| others.iter().map(move |to| (row, to)));
        pairs.filter_map(|(row, (&other, values))| Some(((row, other), Difference::of(values)?))).collect()
    }

    pub fn finish(self) -> Comparison {
        let (settings, replicates) = (self.experiment.settings(), self.replicates);
        let row = |(row, (rule, place, totals)): (usize, &(Choosing, usize, RuleTotals))| {
            let from_first = self.differences[row].range(..row).next().map(|first| first.1);
            totals.row(settings.methods[*place], *rule, replicates, from_first)
        };
        let summary: Vec<_> = self.by_rule.iter().enumerate().map(row).collect();
        let (means, differences) =
            (summary.iter().map(|row| (row.rule, row.method, row.mean_f1)), self.differences());
        let by_k = settings.methods.iter().zip(&self.by_size).flat_map(|(&method, totals)| {
            settings.sizes().iter().zip(totals).map(move |(&k, totals)| totals.row(method, k))
        });
        let timing = |(&method, (seconds, _)): (&Method, &(Distribution, _))| {
            Some(Timing {
                method,
                mean_cpu_seconds: seconds.mean()?,
                se_cpu_seconds: seconds.standard_error(),
            })
        };
        Comparison {
            timings: settings.methods.iter().zip(&self.running).filter_map(timing).collect(),
            complaints: self.running.iter().filter_map(|(_, complaint)| complaint.clone()).collect(),
            settings: settings.clone(),
            design: self.experiment.design().clone(),
            seed: settings.seed,
            replicates,
            leads: leads(means, |row, other| differences.get(&(row, other)).copied()),
            summary,
            by_k: by_k.collect(),
        }
    }
}

#[derive(Default)]
struct RuleTotals {
    f1: Distribution,
    precision: Distribution,
    recall: Distribution,
    f2: Distribution,
    mcc: Distribution,
    size: Distribution,
    at_cap: usize,
    certified: Distribution,
    prediction: [Distribution; PREDICTION.len()],
}

impl RuleTotals {
    fn add(&mut self, selection: &Selection) {
        let scores = selection.scores;
        self.f1.add(scores.f1);
        self.precision.add(scores.precision);
        self.recall.add(scores.recall);
        self.f2.add(scores.f2);
        self.mcc.add(scores.mcc);
        self.size.add(selection.confusion.selected() as f64);
        self.at_cap += usize::from(selection.at_cap);
        self.certified.add(selection.certified);
        for (values, (name, _)) in self.prediction.iter_mut().zip(PREDICTION) {
            values.add(selection.prediction.get(name).copied());
        }
    }

    fn row(
        &self,
        method: Method,
        rule: Choosing,
        attempted: usize,
        from_first: Option<&Distribution>,
    ) -> SummaryRow {
        let figures = |(values, (name, _)): (&Distribution, (&str, _))| {
            [(format!("mean_{name}"), values.mean()), (format!("se_{name}"), values.standard_error())]
        };
        SummaryRow {
            method,
            rule,
            replicates: self.f1.count(),
            failed: attempted - self.f1.count(),
            mean_f1: self.f1.mean(),
            sd_f1: self.f1.standard_deviation(),
            se_f1: self.f1.standard_error(),
            mean_precision: self.precision.mean(),
            se_precision: self.precision.standard_error(),
            mean_recall: self.recall.mean(),
            se_recall: self.recall.standard_error(),
            mean_f2: self.f2.mean(),
            se_f2: self.f2.standard_error(),
            mean_mcc: self.mcc.mean(),
            se_mcc: self.mcc.standard_error(),
            mean_size: self.size.mean(),
            empty: self.f1.count() - self.precision.count(),
            at_cap: self.at_cap,
            f1_difference: from_first.and_then(Distribution::mean),
            se_f1_difference: from_first.and_then(Distribution::standard_error),
            share_certified: self.certified.mean(),
            f1_quartiles: self.f1.quartiles(),
            precision_quartiles: self.precision.quartiles(),
            recall_quartiles: self.recall.quartiles(),
            prediction: self.prediction.iter().zip(PREDICTION).flat_map(figures).collect(),
        }
    }
}

/// The models of one size over replicates.
#[derive(Clone, Default)]
pub(crate) struct SizeTotals {
    hits: Distribution,
    f1: Distribution,
    certified: Distribution,
}

impl SizeTotals {
    pub fn add(&mut self, confusion: Confusion, status: Option<Status>) {
        self.hits.add(confusion.true_positives as f64);
        self.f1.add(confusion.scores().f1);
        self.certified.add(share_proved(status));
    }

    pub fn row(&self, method: Method, k: usize) -> SizeRow {
        SizeRow {
            method,
            k,
            replicates: self.hits.count(),
            mean_tp: self.hits.mean(),
            sd_tp: self.hits.standard_deviation(),
            mean_f1: self.f1.mean(),
            se_f1: self.f1.standard_error(),
            share_certified: self.certified.mean(),
        }
    }
}
