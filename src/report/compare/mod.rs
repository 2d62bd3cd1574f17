//! The report of a comparison.

pub(super) mod figures;

use serde_json::json;

use super::text::capitalised;
use super::{Cell, Page, Report, Table, percent, tidy};
use crate::compare::{Choosing, Comparison, PREDICTION, RuleLead, Settings, SizeRow, SummaryRow};
use crate::error::option_set;
use crate::method::Method;
use crate::replicate::Lead;
use crate::wording::counted;

pub(super) const PEEKS: &str = "\"Best possible\" is the highest F1 along each method's path. It peeks at the truth, so \
                                it shows a method's potential and not what an analyst would get.";

/// Methods that fit side by side in a terminal.
const METHODS_ABREAST: usize = 6;

impl Report for Comparison {
    fn summary(&self) -> Page {
        self.laid_out(false)
    }

    fn records(&self) -> Table {
        tidy::table(self.summary.iter().map(|row| self.design.before(json!(row))))
    }

    fn page(&self) -> Page {
        self.laid_out(true)
    }
}

impl Comparison {
    pub(super) fn rows_of(&self, rule: Choosing) -> impl Iterator<Item = &SummaryRow> {
        self.summary.iter().filter(move |row| row.rule == rule)
    }

    pub(super) fn sizes_of(&self, method: Method) -> impl Iterator<Item = &SizeRow> {
        self.by_k.iter().filter(move |row| row.method == method)
    }

    fn finding(&self, rule: Choosing) -> String {
        let scores = self.rows_of(rule).map(|row| (row.method, row.mean_f1, row.share_certified));
        capitalised(&ranking(rule, scores.collect(), &self.leads))
    }

    fn laid_out(&self, has_figures: bool) -> Page {
        let (done, asked) = (self.replicates, self.settings.replicates);
        let mut page = Page::new("Comparison of selection methods");
        page.finding(self.finding(self.settings.rules[0]));
        page.cautions((done < asked).then(|| format!("Interrupted after {done} of {asked} replicates.")));
        let (Self { design, seed, .. }, replicates) = (self, counted(done, "replicate"));
        page.paragraph(format!("Every method saw the same {replicates}: {design}; seed {seed}."));
        for &rule in &self.settings.rules {
            page.heading(format!("{} (standard errors in brackets)", capitalised(&score_name("F1", rule))));
            if rule != self.settings.rules[0] {
                page.paragraph(self.finding(rule));
            }
            page.table(self.rule_table(rule));
            // The model with the best F1 is not the one that anybody would predict with.
            if rule == Choosing::Best {
                page.note(PEEKS);
            } else {
                let rows = self.rows_of(rule).map(|row| (row.method, |name: &str| row.predicted(name)));
                page.paragraph("How the same models predict:").table(prediction_table(rows));
            }
            page.figures(has_figures.then(|| figures::boxes(self, rule)));
        }
        page.heading("Mean F1 by the number of terms, k")
            .figures(has_figures.then(|| figures::by_size(self)));
        for methods in self.settings.methods.chunks(METHODS_ABREAST) {
            page.table(self.size_table(methods));
        }
        if !self.timings.is_empty() {
            let mut table = Table::new(["method", "CPU seconds"]);
            for timing in &self.timings {
                table.push([
                    timing.method.to_string().into(),
                    Cell::rounded(timing.mean_cpu_seconds, |seconds| super::significant(seconds, 3)),
                ]);
            }
            page.heading("Mean CPU time for a replicate");
            page.table(table);
        }
        self.add_notes(&mut page);
        page
    }

    fn rule_table(&self, rule: Choosing) -> Table {
        let mut table = Table::new(["method", "F1", "precision", "recall", "F2", "MCC", "terms", "proved"]);
        for row in self.rows_of(rule) {
            table.push([
                row.method.to_string().into(),
                with_error(row.mean_f1, row.se_f1),
                with_error(row.mean_precision, row.se_precision),
                with_error(row.mean_recall, row.se_recall),
                Cell::fixed(row.mean_f2, 3),
                Cell::fixed(row.mean_mcc, 3),
                Cell::fixed(row.mean_size, 1),
                Cell::percent(row.share_certified, 0),
            ]);
        }
        table.without_empty_columns()
    }

    fn size_table(&self, methods: &[Method]) -> Table {
        let names = methods.iter().flat_map(|method| [method.to_string(), "proved".into()]);
        let mut table = Table::new(["k".to_owned()].into_iter().chain(names));
        let columns: Vec<Vec<_>> = methods.iter().map(|&method| self.sizes_of(method).collect()).collect();
        let is_mixed = self.by_k.iter().any(|row| row.share_certified.is_some_and(|share| share < 1.0));
        for (place, &k) in self.settings.sizes().iter().enumerate() {
            let cells = columns.iter().map(|rows| rows[place]).flat_map(|row| {
                let mark = if row.replicates < self.replicates { "*" } else { "" };
                [
                    Cell::rounded(row.mean_f1, |f1| format!("{mark}{f1:.3}")),
                    Cell::percent(row.share_certified.filter(|_| is_mixed), 0),
                ]
            });
            table.push([k.into()].into_iter().chain(cells));
        }
        table.without_empty_columns()
    }

    fn add_notes(&self, page: &mut Page) {
        let gaps =
            "* or -: only some replicates, or none, had a model of this size. The JSON has the counts.";
        page.notes(limits_in_words(&self.settings));
        page.notes(self.by_k.iter().any(|row| row.replicates < self.replicates).then_some(gaps));
        page.notes(self.complaints.iter().map(|complaint| format!("{complaint}.")));
        for &SummaryRow { method, rule, failed, empty, at_cap, .. } in &self.summary {
            let events = [
                (failed, "failed on", ", left out above"),
                (at_cap, "chose the largest size allowed in", ""),
                (empty, "chose nothing in", ": F1 is 0, precision undefined"),
            ];
            for (count, event, effect) in events.into_iter().filter(|event| event.0 > 0) {
                page.note(format!("{method} with {rule} {event} {}{effect}.", counted(count, "replicate")));
            }
        }
    }
}

/// A row for each method, given the mean and error of any measure of prediction by its name.
pub(super) fn prediction_table(
    rows: impl Iterator<Item = (Method, impl Fn(&str) -> (Option<f64>, Option<f64>))>,
) -> Table {
    let mut table = Table::new(["method"].into_iter().chain(PREDICTION.map(|(_, words)| words)));
    for (method, figures) in rows {
        let cells = PREDICTION.map(|(name, _)| figures(name)).map(|(mean, error)| with_error(mean, error));
        table.push([method.to_string().into()].into_iter().chain(cells));
    }
    table.without_empty_columns()
}

/// The finding: who leads, if any, and how best subset fares. Each entry is a method, its F1 and its share proved.
pub(super) fn ranking(
    rule: Choosing,
    entries: Vec<(Method, Option<f64>, Option<f64>)>,
    leads: &[RuleLead],
) -> String {
    let lead = leads.iter().find(|of| of.rule == rule).map(|of| &of.lead);
    let is_best = |method| lead.is_none_or(|lead| lead.best == method);
    let Some((best, f1)) =
        entries.iter().find_map(|entry| Some((entry.0, entry.1.filter(|_| is_best(entry.0))?)))
    else {
        return "no method could be run on these data.".into();
    };
    let (name, score) = (best.in_words(), score_name("F1", rule));
    let mut text = match lead.map(|lead| (lead.clear, margin(lead, &lead.rival.in_words(), 3))) {
        None => format!("the {score} of {name} has a mean of {f1:.3}."),
        Some((true, margin)) => format!("{name} leads on {score}, with a mean of {f1:.3}; {margin}."),
        Some((false, margin)) => {
            format!("no method is clearly ahead on {score}: {name} has a mean of {f1:.3}; {margin}.")
        }
    };
    if let Some(&(method, Some(f1), Some(share))) = entries.iter().find(|entry| entry.2.is_some()) {
        let things = if rule == Choosing::Best { "sizes" } else { "choices" };
        let (name, share) = (capitalised(&method.in_words()), percent(share, 1).replace(".0%", "%"));
        text += &if method == best {
            format!(" {name} has {share} of its {things} proved optimal.")
        } else {
            format!(" {name} has {f1:.3}, with {share} of its {things} proved optimal.")
        };
    }
    text
}

/// The paired difference of a lead, with its interval.
pub(super) fn margin<T>(lead: &Lead<T>, rival: &str, decimals: usize) -> String {
    let interval =
        lead.interval.map(|[low, high]| format!("95% interval {low:.decimals$} to {high:.decimals$}"));
    let interval = interval.unwrap_or("too few replicates for an interval".into());
    format!("the paired difference from {rival} is {:.decimals$} ({interval})", lead.difference)
}

/// "best possible F1", "recall under BIC".
pub(super) fn score_name(score: &str, rule: Choosing) -> String {
    match rule {
        Choosing::Best if score == "F1" => "best possible F1".into(),
        Choosing::Best => format!("{score} at the best possible F1"),
        Choosing::Rule(rule) => format!("{score} under {}", rule.in_words()),
    }
}

pub(super) fn with_error(mean: Option<f64>, error: Option<f64>) -> Cell {
    let error = error.map(|error| format!(" ({error:.3})")).unwrap_or_default();
    Cell::rounded(mean, |mean| format!("{mean:.3}{error}"))
}

pub(super) fn limits_in_words(settings: &Settings) -> Option<String> {
    let limits = [
        settings.work_limit.map(|units| option_set("work_limit", units)),
        settings.time_limit.map(|seconds| option_set("time_limit", seconds)),
        settings.time_limit_per_k.map(|seconds| option_set("time_limit_per_k", seconds)),
    ];
    let limits: Vec<_> = limits.into_iter().flatten().collect();
    let searches = settings.methods.iter().any(|method| method.is_search());
    searches.then(|| format!("Best subset had {} on each data set.", limits.join(" and ")))
}
