//! Near-best models, their weights and their averages against MuMIn, which fits every subset.

use bestsub::Control;
use bestsub::data::{Frame, ReadOptions};
use bestsub::fit::{Pick, SavedFit, fit};
use bestsub::method::Procedure;
use serde_json::Value;

use crate::support::models::{all_expected, data_of, strings};
use crate::support::{assert_close, reference};

#[track_caller]
fn assert_same<'a>(ours: impl Iterator<Item = (&'a String, f64)>, theirs: &Value) {
    let checked =
        ours.map(|(name, value)| assert_close(value, theirs[name].as_f64().expect(name), 1e-6)).count();
    assert_eq!(checked, theirs.as_object().unwrap().len());
}

#[test]
fn sets_weights_and_averages_are_those_of_dredge() {
    for expected in all_expected("dredge_") {
        let (select, within) = (expected["rule"].as_str().unwrap().parse().ok(), expected["within"].as_f64());
        let procedure = Procedure { select, within, ..Procedure::default() };
        let fit = fit(&data_of(&expected, |_| ()), &procedure, &Control::default()).unwrap();
        let (near, models) = (fit.near_best.as_ref().unwrap(), expected["models"].as_array().unwrap());
        assert!(near.complete && near.models.len() == models.len());
        for (ours, theirs) in near.models.iter().zip(models) {
            assert_eq!(ours.terms, strings(&theirs["terms"]));
            assert_close(ours.delta, theirs["delta"].as_f64().unwrap(), 1e-7);
            assert_close(ours.weight, theirs["weight"].as_f64().unwrap(), 1e-7);
        }
        assert_same(near.terms.iter().map(|term| (&term.name, term.weight)), &expected["term_weights"]);
        assert_same(near.coefficients.iter().map(|(name, &value)| (name, value)), &expected["coefficients"]);
        assert_same(
            near.standard_errors.iter().map(|(name, error)| (name, error.unwrap())),
            &expected["standard_errors"],
        );
        let path = reference(&format!("data/{}", expected["data"].as_str().unwrap()));
        let frame = Frame::read(path, &ReadOptions::default()).unwrap();
        let predictions = SavedFit::from(&fit).equation(Pick::Averaged).unwrap().predict(&frame).unwrap();
        for (ours, theirs) in predictions.into_iter().zip(expected["predictions"].as_array().unwrap()) {
            assert_close(ours, theirs.as_f64().unwrap(), 1e-7);
        }
    }
}
