//! Means, Monte Carlo errors and quartiles of the records.

use std::collections::BTreeMap;

use super::prediction::PREDICTION;
use super::record::Selection;
use super::{Choosing, Comparison, Confusion, Experiment, Record, RuleLead, SizeRow, SummaryRow, Timing};
use crate::method::Method;
use crate::replicate::{Difference, Distribution, Lead, share_proved};
use crate::{Error, Result, Status};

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

/// Gathers the records of an experiment, replicate by replicate.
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
