//! Validation against plain loops in R, on the same folds and bootstrap samples.

use bestsub::Control;
use bestsub::method::{Method, Rule};
use bestsub::validate::{RepeatedFolds, Scheme, Settings, Validation, validate};
use serde_json::{Value, json};

use crate::support::assert_close;
use crate::support::models::{all_expected, data_of};

fn settings() -> Settings {
    Settings {
        methods: vec![Method::Backward],
        rules: vec![Rule::Aic, Rule::Significance(0.999_999)],
        ..Settings::default()
    }
}

/// Each field that R gives of each row of the summary.
fn assert_agrees(result: &Validation, expected: &Value) {
    assert_eq!(result.summary.len(), expected.as_array().unwrap().len());
    for (ours, theirs) in result.summary.iter().zip(expected.as_array().unwrap()) {
        for (field, value) in theirs.as_object().unwrap() {
            match value.as_f64() {
                Some(number) => assert_close(json!(ours)[field].as_f64().expect(field), number, 1e-6),
                None => assert_eq!(&json!(ours)[field], value),
            }
        }
    }
}

#[test]
fn optimism_is_that_of_a_loop_over_step() {
    for expected in all_expected("validate_") {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines = expected["bootstrap_rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| format!("{}\n", line.as_str().unwrap()));
        std::fs::write(&file, String::from_iter(lines)).unwrap();
        let settings =
            Settings { scheme: Scheme::Bootstrap, bootstrap_rows: Some(file.path().into()), ..settings() };
        let result = validate(&data_of(&expected, |_| ()), None, &settings, &Control::default()).unwrap();
        assert_agrees(&result, &expected["bootstrap"]);
    }
}

#[test]
fn cross_validation_is_that_of_a_loop_over_step() {
    for expected in all_expected("validate_") {
        let (data, settings) = (data_of(&expected, |_| ()), Settings { folds: 5, repeats: 2, ..settings() });
        let mut folds = Vec::new();
        RepeatedFolds::new(&data.dataset, &settings).unwrap().write(&mut folds).unwrap();
        assert_eq!(json!(Vec::from_iter(String::from_utf8(folds).unwrap().lines())), expected["folds"]);
        let result = validate(&data, None, &settings, &Control::default()).unwrap();
        assert_agrees(&result, &expected["cv"]);
        let curve = expected["calibration"].as_array().unwrap();
        assert_eq!(result.methods[1].calibration.len(), curve.len());
        for (ours, theirs) in result.methods[1].calibration.iter().zip(curve) {
            assert_close(ours.predicted, theirs["predicted"].as_f64().unwrap(), 1e-6);
            assert_close(ours.observed, theirs["observed"].as_f64().unwrap(), 1e-6);
        }
    }
}
