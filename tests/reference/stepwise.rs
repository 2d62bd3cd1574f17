//! Forward and backward paths, and fits with standard errors, against R.

use bestsub::Control;
use bestsub::data::{Dataset, Sample, Ties};
use bestsub::family::estimate;
use bestsub::method::{Criterion, Model, Selector, StepRule, Stepwise, Test};
use serde_json::Value;

use crate::support::assert_close;
use crate::support::models::{all_expected, data_of, strings};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The one term that the larger model has and the smaller has not.
fn difference<'a>(data: &'a Dataset, smaller: &Model, larger: &Model) -> &'a str {
    assert_eq!(smaller.terms.len() + 1, larger.terms.len());
    &data.terms()[*larger.terms.iter().find(|term| !smaller.terms.contains(term)).unwrap()].name
}

fn assert_coefficients(data: &Dataset, model: &Model, expected: &Value) {
    assert_eq!(model.degeneracy, None);
    assert_close(model.log_likelihood, number(&expected["loglik"]), 1e-9);
    let named = model.columns.iter().map(|&j| data.column_names()[j].as_str()).zip(&model.coefficients);
    let named: Vec<_> = named.chain(model.intercept.iter().map(|value| ("(Intercept)", value))).collect();
    assert_eq!(named.len(), expected["coef"].as_object().unwrap().len());
    named.iter().for_each(|(name, value)| assert_close(**value, number(&expected["coef"][name]), 1e-7));
}

fn assert_estimate(data: &Dataset, terms: &[usize], expected: &Value) {
    let estimate = estimate(&Sample::whole(data), terms).unwrap();
    assert_coefficients(data, &estimate.model, expected);
    for (&j, error) in estimate.model.columns.iter().zip(&estimate.standard_errors) {
        assert_close(error.unwrap(), number(&expected["se"][&data.column_names()[j]]), 1e-7);
    }
    if data.has_intercept() {
        assert_close(
            estimate.intercept_standard_error.unwrap(),
            number(&expected["se"]["(Intercept)"]),
            1e-7,
        );
    }
}

#[test]
fn forward_paths_match() {
    for expected in all_expected("forward_") {
        let data = data_of(&expected, |roles| roles.split_factors = expected["family"] == "gaussian").dataset;
        let steps = expected["path"].as_array().unwrap();
        let path =
            Stepwise::forward(0..=steps.len()).select(&Sample::whole(&data), &Control::default()).unwrap();
        assert_eq!(path.models.len(), steps.len() + 1);
        for (pair, step) in path.models.windows(2).zip(steps) {
            assert_eq!(difference(&data, &pair[0], &pair[1]), step["add"], "{}", expected["data"]);
            match pair[1].rss {
                Some(rss) => assert_close(rss, number(&step["rss"]), 1e-9),
                None => assert_close(pair[1].log_likelihood, number(&step["loglik"]), 1e-9),
            }
        }
    }
}

#[test]
fn global_models_match() {
    for expected in all_expected("backward_") {
        for (ties, key) in [(Ties::Efron, "global_model"), (Ties::Breslow, "global_model_breslow")] {
            if let Some(model) = expected.get(key) {
                let data = data_of(&expected, |roles| roles.ties = ties).dataset;
                assert_estimate(&data, &Vec::from_iter(0..data.terms().len()), model);
            }
        }
    }
}

fn rule_of(name: &str, result: &Value, sample: &Sample) -> StepRule {
    let level = number(&result["value"]);
    let criterion = match result["rule"].as_str().unwrap() {
        "wald" => return StepRule::Significance { level, test: Test::Wald },
        "F" | "lrt" => return StepRule::Significance { level, test: Test::LikelihoodRatio },
        _ if name.starts_with("aic") => Criterion::Aic,
        _ => Criterion::Bic,
    };
    assert_close(criterion.on(sample).unwrap().penalty(1.0), level, 1e-12);
    StepRule::Criterion(criterion)
}

#[test]
fn backward_paths_match() {
    for expected in all_expected("backward_") {
        // BIC for Cox charges by events, so the results that charge by rows describe no rule of ours.
        let results =
            expected["results"].as_object().unwrap().iter().filter(|(name, _)| *name != "bic_n_rows");
        for (name, result) in results {
            let data = data_of(&expected, |roles| roles.include = strings(&result["forced"])).dataset;
            let sample = Sample::whole(&data);
            let backward = Stepwise::backward(rule_of(name, result, &sample));
            let path = backward.select(&sample, &Control::default()).unwrap();
            let steps = result["path"].as_array().unwrap();
            assert_eq!(path.models.len(), steps.len() + 1, "{} {name}", expected["data"]);
            for (pair, step) in path.models.windows(2).rev().zip(steps) {
                assert_eq!(
                    difference(&data, &pair[0], &pair[1]),
                    step["drop"],
                    "{} {name}",
                    expected["data"]
                );
                assert_close(pair[0].log_likelihood, number(&step["loglik_after"]), 1e-9);
            }
            let selected = path.selected.unwrap();
            assert_coefficients(&data, &selected, &result["selected"]);
            assert_estimate(&data, &selected.terms, &result["selected"]);
            assert_eq!(backward.choose(&sample, &Control::default()).unwrap(), selected);
        }
    }
}
