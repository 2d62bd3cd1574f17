//! `bestsub predict`, also from a stored fit of format 1, which every release must read.

use crate::support::{assert_close, assert_refused, bestsub, in_repository, stdout};

const STORED: &str = "predict tests/fixtures/fit-format-1.json";

fn predictions(command: &mut assert_cmd::Command) -> Vec<Option<f64>> {
    let text = stdout(command);
    text.strip_prefix("prediction\n").expect("a header").lines().map(|line| line.parse().ok()).collect()
}

/// Fits, and predicts the same rows through a pipe.
fn fitted(data: &str, fit_flags: &str, predict_flags: &str) -> (serde_json::Value, Vec<f64>) {
    let saved = stdout(&mut bestsub(&format!("fit {data} {fit_flags} --format json")));
    let values =
        predictions(bestsub(&format!("predict - {data} {predict_flags}")).write_stdin(saved.clone()));
    (serde_json::from_str(&saved).unwrap(), values.into_iter().map(Option::unwrap).collect())
}

fn first_column(data: &str) -> Vec<f64> {
    let text = std::fs::read_to_string(in_repository(data)).unwrap();
    text.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn linear_predictions_give_back_the_rss() {
    let data = "data/diabetes.csv";
    let cases = [
        ("--select bic --factor sex", "", "/selected/rss"),
        ("--no-intercept", "--k 4", "/models/3/rss"),
        ("--method lasso --lambda 5,1", "--lambda 1", "/models/1/rss"),
    ];
    for (flags, pick, rss) in cases {
        let (saved, values) = fitted(data, &format!("-y y {flags}"), pick);
        let actual = first_column(data).iter().zip(values).map(|(y, value)| (y - value).powi(2)).sum();
        assert_close(actual, saved.pointer(rss).unwrap().as_f64().unwrap(), 1e-9);
    }
}

#[test]
fn probabilities_give_back_the_likelihood() {
    let data = "data/birthwt.csv";
    let (saved, values) =
        fitted(data, "-y low --family logistic --exclude bwt --split-factors --select aic", "");
    let actual = first_column(data)
        .iter()
        .zip(values)
        .map(|(&y, p)| if y == 1.0 { p.ln() } else { (1.0 - p).ln() })
        .sum();
    assert_close(actual, saved["selected"]["log_likelihood"].as_f64().unwrap(), 1e-9);
}

#[test]
fn columns_go_by_name_and_an_incomplete_row_keeps_its_place() {
    let rows = "note;karno;celltype\n;60;squamous\nx;NA;large\n;;\n;70;squamous\n;10;adeno\n";
    let values = predictions(bestsub(&format!("{STORED} -")).write_stdin(rows));
    assert_eq!(values.iter().map(Option::is_some).collect::<Vec<_>>(), [true, false, false, true, true]);
    // From R's predict.coxph with reference = "zero".
    assert_close(values[0].unwrap(), -3.02113117060, 1e-7);
    assert_close(values[3].unwrap(), -3.33169748791, 1e-7);
}

#[test]
fn what_cannot_be_predicted_is_refused_by_name() {
    let cases: [(&str, &str, &[&str]); 4] = [
        ("", "karno,celltype\n60,adeno\n60,tiny\n", &["line 3", "'tiny'", "never saw", "'squamous'"]),
        ("", "Karno,celltype\n60,adeno\n", &["'karno'", "did you mean 'Karno'"]),
        ("", "karno,celltype\n>60,adeno\n", &["line 2", "'>60'"]),
        ("--k 5", "karno\n60\n", &["no model of size 5", "1..2"]),
    ];
    for (flags, rows, words) in cases {
        assert_refused(bestsub(&format!("{STORED} - {flags}")).write_stdin(rows), words);
    }
    assert_refused(&mut bestsub("predict data/veteran.csv data/veteran.csv"), &["not a saved fit"]);
    let from_input = || bestsub("predict - data/diabetes.csv");
    assert_refused(from_input().write_stdin(r#"{"format_version": 2}"#), &["newer"]);
    assert_refused(
        from_input().write_stdin(stdout(&mut bestsub("fit data/diabetes.csv -y y --format json"))),
        &["--k", "--select"],
    );
}

#[test]
fn averaged_predictions_need_near_best_models_and_keep_the_offset() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("fit.json");
    let fit = "fit data/birthwt.csv -y ftv --family poisson --offset ui -x age,lwt,ht,smoke";
    let predict = |flags: &str| {
        let mut command = bestsub("predict");
        command.arg(&saved).arg("data/birthwt.csv").args(flags.split_whitespace());
        command
    };
    stdout(bestsub(&format!("{fit} --select aic --out")).arg(&saved));
    assert_refused(&mut predict("--averaged"), &["--within"]);
    stdout(bestsub(&format!("{fit} --select aic --within 5 --out")).arg(&saved));
    assert_refused(&mut predict("--averaged --interval confidence"), &["one model"]);
    let document: serde_json::Value = serde_json::from_slice(&std::fs::read(&saved).unwrap()).unwrap();
    // The first row has an age of 19, a weight of 182 and an offset of 1.
    let share = |model: &serde_json::Value| {
        let of = |name: &str| model["coefficients"][name].as_f64().unwrap_or(0.0);
        let eta = 1.0 + model["intercept"].as_f64().unwrap() + 19.0 * of("age") + 182.0 * of("lwt");
        model["weight"].as_f64().unwrap() * eta.exp()
    };
    let expected = document["near_best"]["models"].as_array().unwrap().iter().map(share).sum();
    assert_close(
        crate::support::json(&mut predict("--averaged"))["predictions"][0].as_f64().unwrap(),
        expected,
        1e-12,
    );
    for flags in ["", "--select cv", "--select bic --nbest 2", "--select bic --method forward"] {
        assert_refused(&mut bestsub(&format!("{fit} --within 2 {flags}")), &["--within"]);
    }
}

#[test]
fn any_size_of_a_saved_fit_has_the_intervals_of_that_size_alone() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("fit.json").display().to_string();
    let logistic = "-y low --family logistic --exclude bwt";
    for (data, model, on_path, asked) in [
        ("diabetes", "-y y", "--select bic", "prediction"),
        ("birthwt", &format!("{logistic} --method backward"), "", "confidence"),
        ("birthwt", &format!("{logistic} --firth"), "", "confidence"),
        ("birthwt", logistic, "--firth --select bic", "confidence"),
        ("veteran", "-y time --event status --family cox --strata trt", "", "confidence --times 90"),
    ] {
        let [on_path, alone] = [&format!("1..5 {on_path}"), "3"].map(|sizes| {
            stdout(&mut bestsub(&format!("fit data/{data}.csv {model} --k {sizes} --out {saved}")));
            let text =
                stdout(&mut bestsub(&format!("predict {saved} data/{data}.csv --k 3 --interval {asked}")));
            Vec::from_iter(text.split([',', '\n']).filter_map(|cell| cell.parse::<f64>().ok()))
        });
        assert!(on_path.len() == alone.len() && alone.len() > 400);
        on_path.into_iter().zip(alone).for_each(|(on_path, alone)| assert_close(on_path, alone, 1e-6));
    }
}
