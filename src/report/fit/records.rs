//! A fit as CSV: a row for each model, and a column for each coefficient.

use crate::fit::{Fit, FittedModel};
use crate::report::{Cell, Table};

const FIELDS: [&str; 18] = [
    "k",
    "rank",
    "lambda",
    "selected",
    "terms",
    "rss",
    "r_squared",
    "log_likelihood",
    "degrees_of_freedom",
    "aic",
    "bic",
    "degeneracy",
    "status",
    "objective",
    "lower_bound",
    "gap",
    "seconds",
    "intercept",
];

pub(super) fn records(fit: &Fit) -> Table {
    // Runners-up may use columns that no best model does.
    let models = || {
        fit.models.iter().chain(&fit.selected).flat_map(|model| [model].into_iter().chain(&model.runners_up))
    };
    let used: std::collections::HashSet<_> = models().flat_map(|model| model.coefficients.keys()).collect();
    let columns = fit.description.predictors.iter().flat_map(|predictor| predictor.columns());
    let columns: Vec<_> = columns.filter(|column| used.contains(column)).collect();
    let uncertainty =
        fit.chosen().and_then(|model| model.uncertainty.as_ref()).filter(|table| !table.refitted);
    let errors: Vec<_> = uncertainty.iter().flat_map(|table| &table.standard_errors).collect();

    // The prefixes keep a column called "k" or "=x" from being taken for anything else.
    let header =
        FIELDS.map(String::from).into_iter().chain(columns.iter().map(|name| format!("coef_{name}")));
    let mut table = Table::new(header.chain(errors.iter().map(|(name, _)| format!("se_{name}"))));
    for best in fit.models.iter().chain(fit.off_path()) {
        for (rank, model) in (1..).zip([best].into_iter().chain(&best.runners_up)) {
            let is_chosen = fit.is_selected(model) || (fit.selected.is_none() && model.uncertainty.is_some());
            let coefficients =
                columns.iter().map(|name| model.coefficients.get(*name).copied().unwrap_or(0.0).into());
            let errors = errors.iter().map(|(_, error)| error.filter(|_| is_chosen).into());
            table.push(
                fields(model, rank, fit.is_selected(model)).into_iter().chain(coefficients).chain(errors),
            );
        }
    }
    table
}

fn fields(model: &FittedModel, rank: usize, is_selected: bool) -> [Cell; FIELDS.len()] {
    let proof = model.certificate.as_ref();
    let degeneracy = serde_json::to_value(model.degeneracy).unwrap_or_default();
    [
        model.k.into(),
        rank.into(),
        model.lambda.into(),
        if is_selected { "TRUE" } else { "FALSE" }.into(),
        model.terms.join(" + ").into(),
        model.rss.into(),
        model.r_squared.into(),
        model.log_likelihood.into(),
        model.degrees_of_freedom.into(),
        model.criteria["aic"].into(),
        model.criteria["bic"].into(),
        degeneracy.as_str().into(),
        proof.map(|proof| proof.status.name()).into(),
        model.objective.into(),
        proof.map(|proof| proof.lower_bound).into(),
        proof.map(|proof| proof.gap).into(),
        proof.map(|proof| proof.seconds).into(),
        model.intercept.into(),
    ]
}
