//! The report of a `comparison` study: the figures of Hanke et al., for any grid.

use serde_json::json;

use super::{Presented, grouped};
use crate::compare::{Choosing, Comparison, PREDICTION, SummaryRow};
use crate::method::Method;
use crate::replicate::{Design, Structure};
use crate::report::compare::figures::{MEASURES, Measure, f1_by_size, shown_methods, unit_axis, with_errors};
use crate::report::compare::{PEEKS, limits_in_words, prediction_table, ranking, score_name, with_error};
use crate::report::plot::{Axis, Figure, Lines};
use crate::report::text::capitalised;
use crate::report::{Cell, Page, Table, tidy};
use crate::study::{ComparisonFindings, OverallRow};
use crate::wording::counted;

/// F1 by k is drawn at the ratio nearest to this one, which the paper uses for it.
const USUAL_SNR: f64 = 0.42;

impl Presented for ComparisonFindings {
    fn finding(&self) -> String {
        self.overall.first().map(|row| finding(self, row.rule)).unwrap_or_default()
    }

    fn add_overview(&self, page: &mut Page) {
        for (rule, rows) in grouped(&self.overall, |row| row.rule) {
            let mut table =
                Table::new(["method", "F1", "precision", "recall", "highest in", "leads in", "proved"]);
            for row in &rows {
                table.push([
                    row.method.to_string().into(),
                    with_error(row.mean_f1, row.se_f1),
                    Cell::fixed(row.mean_precision, 3),
                    Cell::fixed(row.mean_recall, 3),
                    row.leads.into(),
                    row.clear_leads.into(),
                    Cell::percent(row.share_certified, 2),
                ]);
            }
            let score = capitalised(&score_name("F1", rule));
            page.heading(format!("{score}, averaged over scenarios (standard errors in brackets)"));
            if rule != self.overall[0].rule {
                page.paragraph(finding(self, rule));
            }
            page.table(table.without_empty_columns());
            if rule == Choosing::Best {
                page.note(PEEKS);
            } else {
                let of = |row: &&OverallRow| {
                    let means = row.prediction.clone();
                    (row.method, move |name: &str| (means.get(&format!("mean_{name}")).copied(), None))
                };
                page.paragraph("How the same models predict:").table(prediction_table(rows.iter().map(of)));
            }
        }
        page.note("To lead in a scenario, a method must clearly beat every other there in a paired test.");
        let rows = self.scenarios.iter().flat_map(|scenario| &scenario.summary);
        let (at_cap, failed) = rows.fold((0, 0), |sums, row| (sums.0 + row.at_cap, sums.1 + row.failed));
        let (times, records) = (counted(at_cap, "time"), counted(failed, "record"));
        if at_cap > 0 {
            page.note(format!("Rules chose the largest size allowed {times}: see at_cap in summary.csv."));
        }
        let complaints = self.scenarios.iter().flat_map(|scenario| &scenario.complaints);
        page.notes(complaints.take(1).map(|complaint| format!("{complaint}.")));
        if failed > 0 {
            page.note(format!("Left out: {records} on which a method failed. records.csv has the causes."));
        }
    }

    fn add_details(&self, page: &mut Page) {
        let shape =
            |scenario: &&Comparison| (scenario.design.n, scenario.design.p, scenario.design.true_count);
        for ((n, p, true_count), scenarios) in grouped(&self.scenarios, shape) {
            let shape = Shape::new(&scenarios, format!("n{n}-p{p}-true{true_count}"));
            page.heading(format!(
                "n = {n}, p = {p}, {}{}",
                counted(true_count, "true predictor"),
                shape.shared
            ));
            let limits = grouped(
                scenarios.iter().flat_map(|scenario| limits_in_words(&scenario.settings)),
                String::clone,
            );
            limits.into_iter().for_each(|(limits, _)| _ = page.paragraph(limits));
            for &rule in &scenarios[0].settings.rules {
                page.figures(MEASURES.iter().map(|measure| shape.against_snr(rule, measure)));
                for (name, words) in PREDICTION.into_iter().filter(|_| rule != Choosing::Best) {
                    if scenarios
                        .iter()
                        .flat_map(|scenario| scenario.rows_of(rule))
                        .any(|row| row.predicted(name).0.is_some())
                    {
                        page.figure(shape.curves(
                            rule,
                            (name, words),
                            Axis::new(capitalised(words)),
                            |row| row.predicted(name),
                        ));
                    }
                }
                page.table(shape.table(rule));
            }
            page.figure(shape.by_size());
        }
    }

    fn summary_table(&self) -> Table {
        tidy::table(self.scenarios.iter().flat_map(|scenario| {
            scenario.summary.iter().map(|row| {
                let mut row = scenario.design.before(json!(row));
                // As text, since a spreadsheet would round its last digit.
                row["seed"] = scenario.seed.to_string().into();
                row
            })
        }))
    }

    fn other_tables(&self) -> Vec<(&'static str, Table)> {
        let rows = self
            .scenarios
            .iter()
            .flat_map(|scenario| scenario.by_k.iter().map(|row| scenario.design.before(json!(row))));
        let timed = self
            .scenarios
            .iter()
            .flat_map(|scenario| scenario.timings.iter().map(|row| scenario.design.before(json!(row))));
        let timings = timed.clone().next().map(|_| ("timings.csv", tidy::table(timed)));
        [("by_k.csv", tidy::table(rows))].into_iter().chain(timings).collect()
    }
}

fn finding(findings: &ComparisonFindings, rule: Choosing) -> String {
    let rows = findings.overall.iter().filter(|row| row.rule == rule);
    let entries = rows.map(|row| (row.method, row.mean_f1, row.share_certified)).collect();
    format!(
        "Over {}, {}",
        counted(findings.scenarios.len(), "scenario"),
        ranking(rule, entries, &findings.leads)
    )
}

/// The scenarios of one n, p and number of true predictors.
struct Shape<'a> {
    /// For the names of files.
    name: String,
    /// The particulars that all its designs have, each after a comma. Panels have no room for them.
    shared: String,
    methods: Vec<Method>,
    /// Each design's title, and its scenarios by ascending SNR.
    designs: Vec<(String, Vec<&'a Comparison>)>,
}

impl<'a> Shape<'a> {
    fn new(scenarios: &[&'a Comparison], name: String) -> Self {
        let mut shared = scenarios[0].design.particulars();
        shared.retain(|particular| {
            scenarios.iter().all(|scenario| scenario.design.particulars().contains(particular))
        });
        let mut designs = grouped(scenarios.iter().copied(), |scenario| title(&scenario.design, &shared));
        designs.iter_mut().for_each(|design| design.1.sort_by(|a, b| a.design.snr.total_cmp(&b.design.snr)));
        let shared = shared.iter().map(|(name, value)| format!(", {name} {value}")).collect();
        Self { name, shared, methods: shown_methods(&scenarios[0].settings.methods), designs }
    }

    fn figure(&self, name: String, caption: String, panel: impl Fn(&[&Comparison]) -> Lines) -> Figure {
        let empty = Figure::new(format!("{name}-{}", self.name), caption);
        self.designs.iter().fold(empty, |figure, (title, scenarios)| figure.panel(title, panel(scenarios)))
    }

    fn against_snr(&self, rule: Choosing, (name, measure): &Measure) -> Figure {
        let figures = |row: &SummaryRow| (measure(row).0, measure(row).1);
        self.curves(rule, (&name.to_lowercase(), name), unit_axis(&capitalised(name)), figures)
    }

    /// A measure against the signal-to-noise ratio. It has a name for the file, and one in words.
    fn curves(
        &self,
        rule: Choosing,
        (name, words): (&str, &str),
        axis: Axis,
        figures: impl Fn(&SummaryRow) -> (Option<f64>, Option<f64>),
    ) -> Figure {
        let caption = format!("Mean {}, give or take two standard errors.", score_name(words, rule));
        self.figure(format!("{}-{rule}", name.replace('_', "-")), caption, |scenarios| {
            let series = self.methods.iter().map(|&method| {
                let points = scenarios.iter().filter_map(|scenario| {
                    let (mean, error) = figures(scenario.rows_of(rule).find(|row| row.method == method)?);
                    Some((scenario.design.snr, mean, error)).filter(|point| point.0.is_finite())
                });
                with_errors(method.in_words(), points)
            });
            Lines::new(Axis::new("Signal-to-noise ratio").logarithmic(), axis.clone(), series)
        })
    }

    fn by_size(&self) -> Figure {
        let caption = format!(
            "Mean F1 of each method's first model with k terms, at the signal-to-noise ratio nearest to {USUAL_SNR}. \
             The dashed line is the true number."
        );
        let distance = |scenario: &Comparison| (scenario.design.snr / USUAL_SNR).ln().abs();
        self.figure("by-size".into(), caption, |scenarios| {
            let nearest = scenarios.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest
                .map(|scenario| Lines {
                    y: unit_axis(&format!("F1 at SNR {}", scenario.design.snr)),
                    ..f1_by_size(scenario)
                })
                .unwrap_or_default()
        })
    }

    fn table(&self, rule: Choosing) -> Table {
        let names = self.methods.iter().map(|method| format!("F1, {method}"));
        let mut table =
            Table::new(["design".into(), "SNR".into()].into_iter().chain(names).chain(["proved".into()]));
        for (title, scenario) in
            self.designs.iter().flat_map(|(title, all)| all.iter().map(move |one| (title, one)))
        {
            let row = |method: &Method| scenario.rows_of(rule).find(|row| row.method == *method);
            let scores =
                self.methods.iter().map(|method| Cell::fixed(row(method).and_then(|row| row.mean_f1), 3));
            let proved = Cell::percent(scenario.rows_of(rule).find_map(|row| row.share_certified), 1);
            let labels = [title.as_str().into(), Cell::rounded(scenario.design.snr, |snr| snr.to_string())];
            table.push(labels.into_iter().chain(scores).chain([proved]));
        }
        table.without_empty_columns()
    }
}

fn title(design: &Design, shared: &[(&str, String)]) -> String {
    let predictors = match design.design {
        Structure::Toeplitz | Structure::Block => {
            format!("{} {}, {}", design.design, design.rho, design.position)
        }
        _ => format!("{}, {}", design.correlation(), design.position),
    };
    let own = design.particulars().into_iter().filter(|particular| !shared.contains(particular));
    own.fold(predictors, |title, (name, value)| match name {
        "family" | "coefficients" => format!("{title}, {value}"),
        _ => format!("{title}, {name} {value}"),
    })
}
