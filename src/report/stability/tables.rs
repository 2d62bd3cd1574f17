//! The tables of a stability report.

use crate::report::{Cell, Table, percent, significant};
use crate::stability::{Coefficient, Pair, Relation, Stability};

/// A share with its Monte Carlo error, in percentage points.
fn share_with_error(share: f64, error: f64) -> Cell {
    Cell::rounded(share, |share| format!("{} ±{:.1}", percent(share, 1), 100.0 * error))
}

fn estimate(value: Option<f64>) -> Cell {
    Cell::rounded(value, |value| significant(value, 3))
}

/// The same number of decimals, unless a ratio to nearly nothing has made the value huge.
fn ratio(value: f64, decimals: usize) -> String {
    if value.abs() < 1000.0 { format!("{value:.decimals$}") } else { format!("{value:.1e}") }
}

impl Stability {
    pub(super) fn estimate_table(&self, rows: &[&Coefficient]) -> Table {
        let header = ["", "inclusion frequency", "global", "SE", "selected", "SE", "median", "2.5%", "97.5%"];
        let mut table = Table::new(header);
        for row in rows.iter().copied().chain(&self.intercept) {
            let estimates = [
                row.global_estimate,
                row.global_se,
                row.selected_estimate,
                row.selected_se,
                row.median,
                row.percentile_2_5,
                row.percentile_97_5,
            ];
            let inclusion = share_with_error(row.inclusion_frequency, row.inclusion_frequency_mc_error);
            table.push([row.name.as_str().into(), inclusion].into_iter().chain(estimates.map(estimate)));
        }
        table.without_empty_columns()
    }

    /// The most frequent models, and the selected one wherever it ranks.
    pub(super) fn model_table(&self, most: usize) -> Table {
        let mut table = Table::new(["frequency", "", "terms"]);
        let mut push = |frequency, error, is_selected: bool, terms: &[String]| {
            let terms = if terms.is_empty() { "(none)".into() } else { terms.join(", ") };
            table.push([
                share_with_error(frequency, error),
                if is_selected { "selected" } else { "" }.into(),
                terms.into(),
            ]);
        };
        let listed = &self.models[..self.models.len().min(most)];
        listed.iter().for_each(|model| {
            push(model.frequency, model.frequency_mc_error, model.is_selected, &model.terms)
        });
        if !listed.iter().any(|model| model.is_selected) {
            push(self.selected.frequency, self.selected.frequency_mc_error, true, &self.selected.terms);
        }
        table
    }
}

pub(super) fn bias_table(rows: &[&Coefficient]) -> Table {
    let mut table = Table::new(["", "RMSDR", "RCB", "1/(1+RCB)", "SE", "parameterwise factor", "SE"]);
    for row in rows.iter().filter(|row| row.rmsdr.or(row.parameterwise_shrinkage).is_some()) {
        let error = |error: Option<f64>, decimals| {
            error.map(|error| format!(" ±{}", ratio(error, decimals))).unwrap_or_default()
        };
        let rcb_error = error(row.rcb_mc_error.map(|error| 100.0 * error), 1);
        let flag = if row.rcb_unreliable { "*" } else { "" };
        let measures = [
            row.name.as_str().into(),
            Cell::rounded(row.rmsdr, |rmsdr| ratio(rmsdr, 2) + &error(row.rmsdr_mc_error, 2)),
            Cell::rounded(row.rcb, |rcb| format!("{flag}{}%{rcb_error}", ratio(100.0 * rcb, 1))),
        ];
        let factors = [
            row.shrinkage_factor,
            row.shrinkage_factor_se,
            row.parameterwise_shrinkage,
            row.parameterwise_shrinkage_se,
        ];
        table.push(
            measures
                .into_iter()
                .chain(factors.map(|factor| Cell::rounded(factor, |factor| ratio(factor, 3)))),
        );
    }
    table.without_empty_columns()
}

pub(super) fn pair_table(pairs: &[&Pair]) -> Table {
    let mut table = Table::new(["terms", "relation", "both selected", "if independent", "correlation"]);
    for pair in pairs {
        table.push([
            pair.terms.join(", ").into(),
            if pair.relation == Some(Relation::Compete) { "compete" } else { "travel together" }.into(),
            share_with_error(pair.frequency, pair.frequency_mc_error),
            Cell::percent(pair.expected, 1),
            Cell::fixed(pair.correlation, 2),
        ]);
    }
    table
}
