//! Comparisons in any family, by prediction, and with a program of the user's.

use nalgebra::{DMatrix, DVector};
use serde_json::Value;

use crate::support::{assert_close, assert_refused, bestsub, json, stdout};

/// The columns of a simulated file, the response first.
fn simulated(flags: &str) -> DMatrix<f64> {
    let text = stdout(&mut bestsub(&format!("simulate {flags}")));
    let values = Vec::from_iter(
        text.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()),
    );
    let rows = text.lines().count() - 1;
    DMatrix::from_row_slice(rows, values.len() / rows, &values)
}

fn number(row: &Value, name: &str) -> f64 {
    row[name].as_f64().unwrap_or_else(|| panic!("no {name} in {row}"))
}

#[test]
fn validation_and_the_risk_are_those_of_a_loop_over_all_subsets() {
    let design = "--design toeplitz --rho 0.35 --n 40 --p 6 --coefficients 2,-1,0.5 --position spread --snr 1.5 --no-intercept";
    let [train, held_out] = ["", "--validation-set"].map(|flag| simulated(&format!("{design} {flag}")));
    let rss =
        |data: &DMatrix<f64>, b: &DVector<f64>| (data.column(0) - data.columns(1, 6) * b).norm_squared();
    let fit = |mask: u32| {
        let x = DMatrix::from_fn(40, 6, |i, j| train[(i, j + 1)] * f64::from(mask >> j & 1));
        x.svd(true, true).solve(&train.column(0), 1e-9).unwrap()
    };
    let best_of = |k| {
        (0..64_u32)
            .filter(|mask| mask.count_ones() == k)
            .map(fit)
            .min_by(|a, b| rss(&train, a).total_cmp(&rss(&train, b)))
    };
    let chosen =
        (0..=6).filter_map(best_of).min_by(|a, b| rss(&held_out, a).total_cmp(&rss(&held_out, b))).unwrap();
    let beta = DVector::from_vec(vec![2.0, 0.0, 0.0, -1.0, 0.0, 0.5]);
    let sigma = DMatrix::from_fn(6, 6, |i, j| 0.35_f64.powi(i.abs_diff(j) as i32));
    let [risk, signal] = [chosen - &beta, beta].map(|b| b.dot(&(&sigma * &b)));
    let result =
        json(&mut bestsub(&format!("compare {design} --methods bss --rules validation --replicates 1")));
    let (row, noise) = (&result["summary"][0], signal / 1.5);
    assert_close(number(row, "mean_relative_risk"), risk / signal, 1e-8);
    assert_close(number(row, "mean_relative_test_error"), 1.0 + risk / noise, 1e-8);
    assert_close(number(row, "mean_variance_explained"), 1.0 - (risk + noise) / (signal + noise), 1e-8);
    assert_refused(&mut bestsub("fit data/diabetes.csv -y y --select validation"), &["cv"]);
}

#[test]
fn responses_have_the_shares_and_coefficients_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("logistic --prevalence 0.2", 0, Some(0.2), "-y y"),
        ("cox --censoring 0.6", 1, Some(0.4), "-y time --event status"),
        ("poisson", 0, None, "-y y"),
    ];
    for (family, column, share, roles) in cases {
        let design = format!("--design block --n 6000 --p 3 --coefficients 0.8,-0.5 --family {family}");
        assert!(
            share.is_none_or(|share| (simulated(&design).column(column).mean() - share).abs() < 0.02),
            "{family}"
        );
        let (file, family) = (folder.path().join("drawn.csv"), family.split(' ').next().unwrap());
        stdout(bestsub(&format!("simulate {design} --out")).arg(&file));
        let fit = json(bestsub(&format!("fit {roles} --family {family} --k 2")).arg(&file));
        assert_close(number(&fit["models"][0]["coefficients"], "x1"), 0.8, 0.15);
        assert_close(number(&fit["models"][0]["coefficients"], "x2"), -0.5, 0.25);
    }
    assert_refused(&mut bestsub("simulate --prevalence 0.2"), &["--prevalence", "logistic"]);
    assert_refused(&mut bestsub("simulate --coefficients 1,2 --true 3"), &["lists 2"]);
}

#[test]
fn each_family_has_its_own_measures_on_real_predictors() {
    for (family, auc, concordance) in
        [("logistic", true, false), ("cox", false, true), ("poisson", false, false)]
    {
        let flags = "--n 200 --p 12 --true 3 --snr 1 --methods forward,mcp,ridge --rules best,validation --lambdas 20 --replicates 2";
        let result = json(&mut bestsub(&format!("compare --family {family} {flags}")));
        for row in result["summary"].as_array().unwrap().iter().filter(|row| row["rule"] == "validation") {
            assert!(number(row, "mean_test_deviance") > 0.0 && row["mean_relative_risk"].is_null());
            let is_good = |name: &str| row[name].as_f64().is_some_and(|value| value > 0.6);
            assert_eq!((is_good("mean_auc"), is_good("mean_concordance")), (auc, concordance), "{row}");
        }
    }
}

const SMALL: &str = "compare --design independent --n 50 --p 6 --true 2 --snr 9 --replicates 3 --methods bss --rules best,bic,cv";

#[test]
fn timing_changes_nothing_else() {
    let [plain, mut timed] = ["", "--timing"].map(|flag| json(&mut bestsub(&format!("{SMALL} {flag}"))));
    assert!(plain["timings"].is_null() && number(&timed["timings"].take()[0], "mean_cpu_seconds") > 0.0);
    assert_eq!(plain["summary"], timed["summary"]);
}

#[test]
fn a_program_is_scored_and_its_failures_stop_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let answering = |name: &str, answer: &str| {
        let script = folder.path().join(name);
        std::fs::write(
            &script,
            format!("echo >> \"$0.starts\"\nwhile read -r line; do echo chatter; echo '{answer}'; done"),
        )
        .unwrap();
        format!("--external={name}=sh '{}'", script.display())
    };
    let mut command = bestsub(&format!("{SMALL} --threads 1"));
    command.args([
        answering("all", r#"{"models": [{"columns": [0, 1, 2, 3, 4, 5]}]}"#),
        answering("none", r#"{"models": [{"coefficients": [0, 0, 0, 0, 0, 0]}, {"columns": []}]}"#),
        answering("beyond", r#"{"models": [{"columns": [6]}]}"#),
        answering("garbled", "{oops"),
        "--external=gone=true".into(),
    ]);
    let result = json(&mut command);
    for row in result["summary"].as_array().unwrap() {
        match row["method"].as_str().unwrap() {
            "bss" => assert_eq!(row["mean_recall"], 1.0),
            "all" => assert_eq!(row["mean_f1"], 0.5),
            "none" => assert!(row["empty"] == 3 && number(row, "mean_relative_risk") >= 1.0),
            _ => assert_eq!(row["failed"], 3),
        }
    }
    assert!(result["complaints"][0].as_str().unwrap().contains("column 6"));
    assert_eq!(std::fs::read_to_string(folder.path().join("all.starts")).unwrap(), "\n");
    let stuck = json(bestsub(&format!("{SMALL} --external-timeout 0.05")).arg("--external=stuck=sleep 100"));
    assert!(stuck["complaints"][0].as_str().unwrap().contains("no answer in"));
    assert_refused(&mut bestsub("compare --external mine=./no-such-program"), &["cannot start"]);
}

#[test]
fn hastie2020_has_its_scenarios_and_figures() {
    let folder = tempfile::tempdir().unwrap();
    let only = "p=10,rho=0.35,snr=0.05,6,coefficients=weak";
    let result =
        json(bestsub(&format!("study hastie2020 --only {only} --replicates 2 --out")).arg(folder.path()));
    let scenarios = result["scenarios"].as_array().unwrap();
    assert!(scenarios.iter().all(|scenario| scenario["design"]["coefficients"] == "weak"));
    assert_eq!(scenarios.len(), 2);
    assert!(
        std::fs::read_to_string(folder.path().join("report.html")).unwrap().contains("Relative test error")
    );
}
