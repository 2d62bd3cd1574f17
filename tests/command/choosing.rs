//! Rules and their reports, on data with factors.

use serde_json::json;

use crate::support::{assert_close, assert_refused, bestsub, json, stdout};

const SHARED_LEVEL: &str = "tests/fixtures/shared-level.csv -y y";
const PBC: &str = "fit data/pbc.csv -y time --event status --family cox";

/// The terms are those of R's `step`.
#[test]
fn factors_that_share_a_level_are_eliminated_and_resampled() {
    let terms = json!(["backup", "support", "tv"]);
    let fit = json(&mut bestsub(&format!("fit {SHARED_LEVEL} --method backward --select aic")));
    assert_eq!((&fit["selected"]["terms"], &fit["selected"]["degrees_of_freedom"]), (&terms, &json!(4.0)));
    let result = json(&mut bestsub(&format!("stability {SHARED_LEVEL} --resamples 50")));
    assert_eq!(
        (&result["selected"]["terms"], &result["frequency_resamples"]["with_model"]),
        (&terms, &json!(50))
    );
}

#[test]
fn each_row_of_a_penalised_table_describes_one_model() {
    let command = "fit data/veteran.csv -y time --event status --family cox --method lasso --split-factors --k 1..2 --select bic";
    let (fit, text) = (json(&mut bestsub(command)), stdout(&mut bestsub(command)));
    let rows = text.lines().filter(|line| line.trim_start().starts_with("karno "));
    let numbers =
        |row: &str| Vec::from_iter(row.split_whitespace().filter_map(|cell| cell.parse::<f64>().ok()));
    let [shrunken, refit, ..] = &Vec::from_iter(rows.map(numbers))[..] else { panic!("{text}") };
    assert_close(shrunken[0], fit["selected"]["coefficients"]["karno"].as_f64().unwrap(), 1e-3);
    assert_close(shrunken[1], shrunken[0].exp(), 1e-3);
    assert_close(refit[2], refit[0].exp(), 1e-3);
    assert!(text.contains("Reference levels: celltype = adeno or large or smallcell."), "{text}");
}

#[test]
fn the_figures_pass_through_a_choice_that_is_not_the_best_fit_of_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let fit = json(bestsub(&format!("{PBC} --select bic --figures")).arg(folder.path()));
    let chosen = &fit["selected"];
    assert!(fit["models"].as_array().unwrap().iter().all(|model| model["terms"] != chosen["terms"]));
    let paths = std::fs::read_to_string(folder.path().join("coefficients.svg")).unwrap();
    assert!(chosen["coefficients"].as_object().unwrap().keys().all(|name| paths.contains(name)));
}

#[test]
fn an_option_reaches_the_methods_of_a_comparison_that_read_it() {
    let run =
        |flags: &str| json(&mut bestsub(&format!("compare --design block --p 20 --replicates 2 {flags}")));
    let [plain, short] =
        ["", "--lambda-min-ratio 0.9"].map(|flag| run(&format!("--methods forward,lasso {flag}")));
    assert_eq!(short["settings"]["options"], json!({"lambda_min_ratio": 0.9}));
    assert_eq!(short["summary"][0], plain["summary"][0]);
    assert!(short["summary"][1]["mean_size"].as_f64() < plain["summary"][1]["mean_size"].as_f64());
    assert_refused(
        &mut bestsub("compare --methods forward --ridge 1"),
        &["none of the methods takes --ridge"],
    );
}

#[test]
fn a_limit_is_refused_by_a_method_that_would_ignore_it() {
    for (command, method) in [("fit", "backward"), ("fit", "forward"), ("stability", "lasso")] {
        let arguments = format!("{command} data/diabetes.csv -y y --method {method} --time-limit 1");
        assert_refused(&mut bestsub(&arguments), &["--time-limit is for --method bss", method]);
    }
}

#[test]
fn a_lenient_criterion_is_named_before_the_work() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wide.csv");
    bestsub("simulate --design independent --n 40 --p 60 --out").arg(&file).assert().success();
    let output = bestsub("fit -y y --select bic --method forward").arg(&file).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("BIC chooses too many terms"));
}

/// The scores are those of enumeration in R.
#[test]
fn a_proved_choice_among_aliased_terms_is_the_best() {
    let groups = "--group g0=x7,x10 --group g1=x3,x9 --include x5,x2 --weights w --k 2..9 --select ebic";
    for (arguments, field, score) in [
        (format!("{SHARED_LEVEL} --select bic"), "bic", 582.48),
        (
            "tests/fixtures/shared-level-logistic.csv -y y --family logistic --select bic".into(),
            "bic",
            205.03,
        ),
        (format!("tests/fixtures/aliased-groups.csv -y y {groups}"), "ebic", 227.02),
    ] {
        let chosen = &json(&mut bestsub(&format!("fit {arguments}")))["selected"];
        assert_eq!(chosen["certificate"]["status"], "optimal");
        assert_close(chosen["criteria"][field].as_f64().unwrap(), score, 3e-5);
    }
}

#[test]
#[cfg(feature = "highs")]
fn the_other_back_end_checks_the_choice() {
    for backend in ["native", "highs"] {
        let fit =
            json(&mut bestsub(&format!("fit {SHARED_LEVEL} --select bic --verify --backend {backend}")));
        let check = &fit["verification"]["choice"];
        assert_eq!(
            (&check["verdict"], &check["terms"]),
            (&json!("confirmed"), &json!(["backup", "support", "tv"]))
        );
    }
}

#[test]
fn an_unproved_choice_is_no_worse_than_stepwise_selection_and_says_how_far_it_could_fall() {
    let stopped = format!("{PBC} --select bic --work-limit 1e-6");
    let chosen = &json(&mut bestsub(&stopped))["selected"];
    let (score, gap) = (
        chosen["criteria"]["bic"].as_f64().unwrap(),
        chosen["certificate"]["criterion_gap"].as_f64().unwrap(),
    );
    let bic = |method| {
        json(&mut bestsub(&format!("{PBC} --select bic --method {method}")))["selected"]["criteria"]["bic"]
            .as_f64()
            .unwrap()
    };
    assert!(["forward", "backward", "stepwise"].into_iter().all(|method| score <= bic(method) + 1e-6));
    assert!(gap > 0.0 && score - gap <= bic("bss"));
    assert!(stdout(&mut bestsub(&stopped)).replace('\n', " ").contains("BIC could still fall by at most"));
}

/// Birth weight defines the response, with 2495 g on one side and 2523 g on the other.
#[test]
fn a_term_that_narrowly_separates_all_rows_is_proved_best() {
    let fit = json(&mut bestsub("fit data/birthwt.csv -y low --family logistic --select bic --within 6"));
    assert_eq!(fit["selected"]["terms"], json!(["bwt"]));
    for model in fit["models"].as_array().unwrap().iter().chain([&fit["selected"]]) {
        assert_eq!(model["certificate"]["status"], "optimal", "{}", model["terms"]);
    }
    assert_eq!(fit["near_best"]["complete"], true);
}
