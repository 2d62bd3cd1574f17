//! Logistic and Cox best subset against R's fits of every subset.

use bestsub::data::{Dataset, Sample};
use bestsub::method::{BestSubset, Criterion, Model, Selector};
use bestsub::{Control, Status};
use serde_json::Value;

use crate::support::assert_close;
use crate::support::models::{all_expected, data_of, strings};

fn likelihood_files() -> Vec<(Dataset, Value)> {
    let files = all_expected("best_").into_iter().filter(|expected| expected["family"] != "gaussian");
    let files: Vec<_> = files.map(|expected| (data_of(&expected, |_| {}).dataset, expected)).collect();
    assert!(files.len() >= 2);
    files
}

fn assert_matches(data: &Dataset, model: &Model, expected: &Value) {
    let names: Vec<&str> = model.terms.iter().map(|&term| data.terms()[term].name.as_str()).collect();
    assert_eq!(names, strings(&expected["terms"]));
    assert_close(model.log_likelihood, expected["loglik"].as_f64().unwrap(), 1e-9);
    assert_eq!(model.certificate.as_ref().unwrap().status, Status::Optimal);
}

#[test]
fn best_and_second_best_subsets_match() {
    for (data, expected) in likelihood_files() {
        let sizes = expected["best_by_term_count"].as_array().unwrap();
        let search = BestSubset { sizes: (0..sizes.len()).collect(), nbest: 2, ..BestSubset::default() };
        let path = search.select(&Sample::whole(&data), &Control::default()).unwrap();
        assert_eq!(path.models.len(), sizes.len());
        for (model, expected) in path.models.iter().zip(sizes) {
            assert_matches(&data, model, expected);
            match expected["second_loglik"].as_f64() {
                Some(second) => assert_close(model.runners_up[0].objective, -2.0 * second, 1e-9),
                None => assert!(model.runners_up.is_empty()),
            }
        }
    }
}

#[test]
fn choices_by_criterion_match() {
    for (data, expected) in likelihood_files() {
        let bic = expected.get("best_bic_n_events").unwrap_or(&expected["best_bic_n_rows"]);
        for (criterion, best) in [(Criterion::Aic, &expected["best_aic"]), (Criterion::Bic, bic)] {
            let sizes = (0..=data.terms().len()).collect();
            let search = BestSubset { sizes, criterion: Some(criterion), ..BestSubset::default() };
            assert_matches(&data, &search.choose(&Sample::whole(&data), &Control::default()).unwrap(), best);
        }
    }
}
