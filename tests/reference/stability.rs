//! Stability measures against R's abe and shrink, and the simulation's estimands against an independent one.

use std::path::{Path, PathBuf};

use bestsub::Control;
use bestsub::data::Sample;
use bestsub::method::{Criterion, Method, Procedure, Selector, StepRule, Stepwise};
use bestsub::replicate::{Replay, Source};
use bestsub::stability::{Factor, Resampling, shrinkage_factors, stability};
use bestsub::study::{Findings, Options, Study, built_in};
use serde_json::Value;

use crate::support::models::{all_expected, data_of, strings};
use crate::support::{assert_close, expected, reference};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn file_of(expected: &Value, ending: &str) -> PathBuf {
    reference(&format!(
        "expected/abe_{}_{ending}.csv",
        expected["data"].as_str().unwrap().trim_end_matches(".csv")
    ))
}

#[test]
fn every_replayed_resample_has_the_coefficients_of_abe() {
    let backward = Stepwise::backward(StepRule::Criterion(Criterion::Aic));
    for (expected, kind) in all_expected("abe_").iter().flat_map(|file| [(file, "boot"), (file, "sub")]) {
        let data = data_of(expected, |_| {}).dataset;
        let replay = Replay::open(&data, &file_of(expected, &format!("{kind}_rows"))).unwrap();
        let table = std::fs::read_to_string(file_of(expected, &format!("{kind}_coef"))).unwrap();
        let (header, rows) = table.split_once('\n').unwrap();
        assert_eq!((rows.lines().count(), replay.count()), (1000, 1000));
        for (index, row) in rows.lines().enumerate() {
            let choose = |sample: &Sample| backward.choose(sample, &Control::default()).unwrap();
            let model = replay.draw(index).unwrap().lend(index, |replicate| choose(replicate.sample));
            for (name, value) in header.split(',').zip(row.split(',')) {
                let place = model.columns.iter().position(|&j| data.column_names()[j] == name);
                let ours = model.intercept.filter(|_| name == "(Intercept)");
                let ours = ours.or(place.map(|place| model.coefficients[place])).unwrap_or(0.0);
                // R stops iterating early, so a coefficient near 0 is held to the scale of its standard error.
                let (value, error) =
                    (value.parse::<f64>().unwrap(), &expected["abe_summary"][name]["Global SE"]);
                assert_eq!(ours == 0.0, value == 0.0, "{name} in {kind} {index}");
                assert!(
                    (ours - value).abs() <= 1e-6 * value.abs().max(number(error)),
                    "{name}: {ours}, {value}"
                );
            }
        }
    }
}

#[test]
fn replayed_measures_are_those_of_abe() {
    for expected in all_expected("abe_") {
        let data = data_of(&expected, |_| {});
        let resampling = Resampling {
            bootstrap_rows: Some(file_of(&expected, "boot_rows")),
            subsample_rows: Some(file_of(&expected, "sub_rows")),
            ..Resampling::default()
        };
        let result =
            stability(&data, &Procedure::new(Method::Backward), &resampling, &Control::default()).unwrap();
        assert_eq!(result.selected.terms, strings(&expected["selected"]));
        let named = result.coefficients.iter().map(|row| (row.name.as_str(), row));
        for (name, row) in named.chain(result.intercept.iter().map(|row| ("(Intercept)", row))) {
            let measure = |measure: &str| number(&expected["measures"][measure][name]);
            assert_eq!(row.inclusion_frequency, measure("vif_subsample"));
            assert_eq!(row.bias_inclusion_frequency, Some(measure("vif_bootstrap")));
            assert_close(row.rcb.unwrap(), measure("rcb"), 1e-6);
            assert_close(row.rmsdr.unwrap(), measure("rmsdr"), 1e-6);
        }
        for theirs in expected["msf"].as_array().unwrap() {
            let columns = |terms: &[String]| {
                let rows = result.coefficients.iter().filter(|row| terms.contains(&row.term));
                rows.map(|row| row.name.as_str()).collect::<Vec<_>>().join(" ")
            };
            let ours = result.models.iter().find(|model| columns(&model.terms) == theirs["columns"]).unwrap();
            assert_eq!(
                (ours.count as f64, ours.is_selected),
                (number(&theirs["count"]), theirs["is_selected"] == true)
            );
        }
    }
}

#[test]
fn shrinkage_factors_are_those_of_shrink() {
    for expected in all_expected("shrink_") {
        let data = data_of(&expected, |_| {}).dataset;
        // glm takes its standard errors from the weights before its last step. Refitted from its own estimates,
        // it gives ours.
        let error_tolerance = if expected["family"] == "binomial" { 1e-3 } else { 1e-6 };
        for result in expected["results"].as_object().unwrap().values() {
            let terms = data.terms().iter().filter(|term| strings(&result["terms"]).contains(&term.name));
            let columns: Vec<usize> = terms.flat_map(|term| term.columns.clone()).collect();
            let ours = shrinkage_factors(&data, &columns, false, &Control::default()).unwrap();
            let check = |factor: Option<Factor>, estimate: &Value, error: &Value| {
                assert_close(factor.unwrap().estimate, number(estimate), 1e-6);
                assert_close(factor.unwrap().standard_error, number(error), error_tolerance);
            };
            let (global, each) = (&result["global_jackknife"], &result["parameterwise_jackknife"]);
            check(ours.global, &global["factors"][0], &global["se"]["global"]);
            for (&j, factor) in columns.iter().zip(ours.parameterwise) {
                let name = &data.column_names()[j];
                check(factor, &each["factors"][name], &each["se"][name]);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn the_estimands_of_the_simulation_match() {
    const DATA_SETS: f64 = 10_000.0;
    let text = built_in("wallisch2021").unwrap().replace("resamples = 1000", "resamples = 2");
    let text = text.replace("estimand_draws = 20", "estimand_draws = 1000");
    let only = "family=linear,rule=aic,n=150,300,750".parse().unwrap();
    let study = Study::parse(
        &text,
        Path::new("study"),
        &Options { replicates: Some(10), only, ..Options::default() },
    );
    let (study, folder) = (study.unwrap(), tempfile::tempdir().unwrap());
    study.run(folder.path(), None, &Control::default()).unwrap();
    let Findings::Stability(findings) = study.summarise(folder.path()).unwrap().findings else {
        unreachable!()
    };
    let theirs = expected("wallisch_estimands")["estimands"].take();
    let four_errors = |variance: f64| 4.0 * (variance * (1.0 / DATA_SETS + 1.0 / 20_000.0)).sqrt();
    let same_share = |ours: Option<f64>, theirs: &Value| {
        let (ours, theirs) = (ours.unwrap(), number(theirs));
        let pooled = (ours + 2.0 * theirs) / 3.0;
        assert!((ours - theirs).abs() <= four_errors(pooled * (1.0 - pooled)), "{ours} against {theirs}");
    };
    findings
        .true_model
        .iter()
        .for_each(|row| same_share(row.estimand, &theirs[row.arm.n.to_string()]["msf"]));
    assert_eq!(findings.variables.len(), 3 * 5 * 17);
    for row in &findings.variables {
        let of = |measure: &str| &theirs[row.arm.n.to_string()][measure][row.variable - 1];
        same_share(row.inclusion_estimand, of("vif"));
        // One data set's part in either measure has a standard deviation below 1.
        assert!((row.rmsdr_estimand.unwrap() - number(of("rmsdr"))).abs() <= four_errors(1.0), "{row:?}");
        assert_eq!(row.rcb_estimand.is_some(), row.variable <= 8);
        if let Some(rcb) = row.rcb_estimand {
            assert!((rcb - number(of("rcb"))).abs() <= four_errors(1.0 / number(of("vif"))), "{row:?}");
        }
    }
}
