//! Formulas against R's `lm`, `glm`, `coxph` and `step`.

use std::collections::BTreeSet;

use bestsub::Control;
use bestsub::data::{Column, Frame, Prepared, ReadOptions, Roles};
use bestsub::fit::{Fit, FittedModel, Pick, SavedFit, fit};
use bestsub::method::{Method, Procedure, Rule, Sizes};
use serde_json::Value;

use crate::support::models::{bundled, strings};
use crate::support::{assert_close, expected, in_repository};

fn prepared(case: &Value) -> Prepared {
    let family = serde_json::from_value(case["family"].clone()).unwrap();
    bundled(
        case["data"].as_str().unwrap(),
        &Roles { family, ..Roles::formula(case["formula"].as_str().unwrap()) },
    )
}

fn full_model(data: &Prepared) -> Fit {
    let k = Sizes::new([data.dataset.terms().len()]).ok();
    fit(data, &Procedure { k, ..Procedure::new(Method::Backward) }, &Control::default()).unwrap()
}

/// The rows that R predicted, with the ages that it was given.
fn new_rows(case: &Value) -> Frame {
    let text =
        std::fs::read_to_string(in_repository(&format!("data/{}.csv", case["data"].as_str().unwrap())))
            .unwrap();
    let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))));
    let rows: Vec<usize> = serde_json::from_value(case["new_rows"].clone()).unwrap();
    let column = |(j, &name): (usize, &&str)| match name {
        "age" => {
            (name.to_owned(), Column::Numbers(serde_json::from_value(case["new_ages"].clone()).unwrap()))
        }
        _ => (name.to_owned(), Column::Text(rows.iter().map(|&row| Some(lines[row][j].into())).collect())),
    };
    Frame::from_columns(lines[0].iter().enumerate().map(column)).unwrap()
}

#[test]
fn terms_coefficients_and_predictions_are_those_of_r() {
    for case in expected("formula_designs").as_array().unwrap() {
        let (formula, fit) = (&case["formula"], full_model(&prepared(case)));
        let model = &fit.models[0];
        assert_eq!(fit.terms, strings(&case["terms"]), "{formula}");
        assert_eq!(fit.description.rows_used, case["rows"], "{formula}");
        assert_close(model.log_likelihood, case["log_likelihood"].as_f64().unwrap(), 1e-9);
        let mut theirs = case["coefficients"].as_object().unwrap().clone();
        let intercept = theirs.shift_remove("(Intercept)");
        assert_eq!(model.intercept.is_some(), intercept.is_some(), "{formula}");
        // Knots on the boundary give R columns that it cannot estimate, and us none.
        if !formula.to_string().contains("ns(ftv, 4)") {
            assert!(model.coefficients.keys().eq(theirs.keys()), "{formula}: {:?}", model.coefficients);
            for (ours, theirs) in model.coefficients.values().zip(theirs.values()) {
                assert_close(*ours, theirs.as_f64().unwrap_or(0.0), 1e-6);
            }
        }
        let mut saved = Vec::new();
        bestsub::report::write_json(&mut saved, &fit).unwrap();
        let equation = SavedFit::from_reader(&saved[..], "fit").unwrap().equation(Pick::Selected).unwrap();
        let predictions = equation.linear_predictor(&new_rows(case)).unwrap();
        for (ours, theirs) in predictions.into_iter().zip(case["predictions"].as_array().unwrap()) {
            let agrees = theirs
                .as_f64()
                .map_or(ours.is_nan(), |theirs| (ours - theirs).abs() < 1e-7 * (1.0 + theirs.abs()));
            assert!(agrees, "{formula}: {ours} is not {theirs}");
        }
    }
}

#[test]
fn the_same_file_is_encoded_to_the_same_data_set() {
    for case in expected("formula_designs").as_array().unwrap() {
        let (data, path) =
            (prepared(case), in_repository(&format!("data/{}.csv", case["data"].as_str().unwrap())));
        let again = data.encode(Frame::read(path, &ReadOptions::default()).unwrap()).unwrap().dataset;
        assert_eq!((again.x(), again.response()), (data.dataset.x(), data.dataset.response()));
        assert_eq!((again.offsets(), again.strata()), (data.dataset.offsets(), data.dataset.strata()));
    }
}

#[test]
fn steps_respect_marginality_as_those_of_r_do() {
    // R's `step` may put the parts of an interaction in another order.
    let parts = |name: &String| BTreeSet::from_iter(name.split(':').map(String::from));
    for case in expected("formula_steps").as_array().unwrap() {
        for (method, direction) in [(Method::Forward, "forward"), (Method::Backward, "backward")] {
            let procedure = Procedure { select: Some(Rule::Aic), ..Procedure::new(method) };
            let mut fit = fit(&prepared(case), &procedure, &Control::default()).unwrap();
            let theirs = Vec::from_iter(strings(&case[direction]).iter().map(parts));
            if method == Method::Backward {
                assert_eq!(fit.selected.unwrap().k, fit.terms.len() - theirs.len());
                fit.models.reverse();
            }
            let moved = |pair: &[FittedModel]| {
                parts(
                    fit.terms
                        .iter()
                        .find(|term| pair[0].terms.contains(term) != pair[1].terms.contains(term))
                        .unwrap(),
                )
            };
            assert_eq!(Vec::from_iter(fit.models.windows(2).map(moved).take(theirs.len())), theirs);
        }
    }
}
