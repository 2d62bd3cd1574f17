//! The report of a `stability` study: Table 3 and Figures 1 and 2 of Wallisch et al., for each family and procedure.

use serde_json::json;

use super::{Presented, grouped};
use crate::report::compare::margin;
use crate::report::plot::{Axis, Figure, Lines, Mark, Series};
use crate::report::text::capitalised;
use crate::report::{Cell, Page, Table, percent, tidy};
use crate::study::{Arm, ModelRow, SchemeLead, StabilityFindings, VariableRow};

type Measure = fn(&VariableRow) -> Option<f64>;

/// A scenario but for its sample size.
fn analysis(arm: &Arm) -> String {
    format!(
        "{} model, {} by {}",
        capitalised(&arm.family.to_string()),
        arm.method.in_words(),
        arm.rule.in_words()
    )
}

/// A share in percent, with its Monte Carlo error.
fn in_percent(share: Option<f64>, error: Option<f64>) -> Cell {
    let error = error.map(|error| format!(" ({:.2})", 100.0 * error)).unwrap_or_default();
    Cell::rounded(share, |share| format!("{:.2}{error}", 100.0 * share))
}

impl Presented for StabilityFindings {
    fn finding(&self) -> String {
        let alike = self.leads.iter().filter(|of| analysis(&of.arm) == analysis(&self.leads[0].arm));
        let sentence = |SchemeLead { arm, lead }: &SchemeLead| {
            let best = self.true_model.iter().find(|row| row.arm == *arm && row.scheme == lead.best)?;
            let (scheme, estimand, mean) = (&best.scheme, percent(best.estimand?, 1), percent(best.mean?, 1));
            let verdict = match lead.clear {
                true => format!("{scheme} estimates that with the least error, at"),
                false => format!("No scheme clearly estimates that best: {scheme} has"),
            };
            Some(format!(
                "{}, N = {}: the true model is selected in {estimand} of data sets. {verdict} a mean of {mean}; \
                 in squared error {}.",
                analysis(arm),
                arm.n,
                margin(lead, &lead.rival, 4),
            ))
        };
        alike.max_by_key(|of| of.arm.n).and_then(sentence).unwrap_or("No data set gave a model.".into())
    }

    fn add_overview(&self, page: &mut Page) {
        for (title, rows) in grouped(&self.true_model, |row| analysis(&row.arm)) {
            page.heading(title).table(true_model_table(rows));
        }
        page.note(format!(
            "The frequency of the true model in percent, with Monte Carlo errors. S is subsampling at a fraction and \
             B the bootstrap, each with {} resamples; O takes the data set's own selection as the estimate.",
            self.resamples
        ));
    }

    fn add_details(&self, page: &mut Page) {
        for ((title, rows), number) in grouped(&self.variables, |row| analysis(&row.arm)).into_iter().zip(1..)
        {
            page.heading(&title)
                .figure(inclusion_figure(&title, number, &rows))
                .figure(bias_figure(&title, number, &rows));
        }
    }

    fn summary_table(&self) -> Table {
        tidy::table(self.true_model.iter().map(|row| json!(row)))
    }

    fn other_tables(&self) -> Vec<(&'static str, Table)> {
        vec![("by_variable.csv", tidy::table(self.variables.iter().map(|row| json!(row))))]
    }
}

fn true_model_table(rows: Vec<&ModelRow>) -> Table {
    let mut table = Table::new(["N", "data sets", "estimand", "scheme", "mean estimate", "RMSE"]);
    for row in rows {
        table.push([
            row.arm.n.into(),
            row.replicates.into(),
            in_percent(row.estimand, row.se_estimand),
            row.scheme.as_str().into(),
            in_percent(row.mean, row.se_mean),
            in_percent(row.rmse, row.se_rmse),
        ]);
    }
    table
}

fn inclusion_figure(title: &str, number: usize, rows: &[&VariableRow]) -> Figure {
    let caption = format!(
        "{title}: inclusion frequencies by scheme, against their estimands. Covariates 1 to 8 have an effect, and \
         stand in order of partial R²."
    );
    let mut figure = Figure::new(format!("inclusion-{number}"), caption).columns(2);
    for (n, rows) in grouped(rows.iter().copied(), |row| row.arm.n) {
        let schemes = grouped(rows, |row| row.scheme.clone());
        let series = |name: &str, rows: &[&VariableRow], mark, measure: Measure| {
            Series::new(name, mark, rows.iter().filter_map(|row| Some((row.variable as f64, measure(row)?))))
        };
        let of_schemes =
            |measure| schemes.iter().map(move |(name, rows)| series(name, rows, Mark::Points, measure));
        // Without resampling, the mean estimate is just the estimand again.
        let means = of_schemes(|row| row.mean_inclusion).take(schemes.len() - 1);
        let estimands = series("Estimand", &schemes[0].1, Mark::Line, |row| row.inclusion_estimand);
        let (x, title) = (|| Axis::new("Covariate").whole(), format!("N = {n}"));
        let y = Axis::new("Mean inclusion frequency").range(0.0, 1.0).percent();
        figure = figure.panel(&title, Lines::new(x(), y, means.chain([estimands])));
        let y = Axis::new("RMSE of the frequency").range(0.0, 0.6).percent();
        figure = figure.panel(&title, Lines::new(x(), y, of_schemes(|row| row.rmse_inclusion)));
    }
    figure
}

fn bias_figure(title: &str, number: usize, rows: &[&VariableRow]) -> Figure {
    let variables = grouped(rows.iter().filter(|row| row.is_bootstrap()), |row| row.variable);
    let panel = |y: Axis, rule: f64, measure: Measure| {
        let series = variables.iter().map(|(_, rows)| {
            let kind = if rows[0].coefficient == 0.0 { "No effect" } else { "Predictor" };
            let company = if rows[0].correlated { "correlated" } else { "nearly independent" };
            let points = rows.iter().filter_map(|row| Some((row.arm.n as f64, measure(row)?)));
            Series::new(format!("{kind}, {company}"), Mark::LineAndPoints, points)
        });
        Lines { y_rules: vec![rule], ..Lines::new(Axis::new("N").logarithmic(), y, series) }
    };
    let caption = format!(
        "{title}: bootstrap estimates of relative conditional bias (RCB) and of the root mean squared difference \
         ratio (RMSDR), a line for each covariate. A covariate without an effect has no true RCB."
    );
    Figure::new(format!("bias-and-variance-{number}"), caption)
        .columns(2)
        .panel("Median estimate", panel(Axis::new("RCB").percent(), 0.0, |row| row.median_rcb))
        .panel("Median estimate", panel(Axis::new("RMSDR"), 1.0, |row| row.median_rmsdr))
        .panel(
            "Less the estimand",
            panel(Axis::new("RCB").percent(), 0.0, |row| Some(row.median_rcb? - row.rcb_estimand?)),
        )
        .panel(
            "Less the estimand",
            panel(Axis::new("RMSDR"), 0.0, |row| Some(row.median_rmsdr? - row.rmsdr_estimand?)),
        )
}
