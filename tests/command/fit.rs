//! `bestsub fit`: its results, its formats and its refusals.

use serde_json::{Value, json};

use crate::support::{assert_close, assert_refused, bestsub, json, stdout};

const DIABETES: &str = "fit data/diabetes.csv -y y";
const BIRTHWT: &str = "fit data/birthwt.csv -y low --family logistic";
const VETERAN: &str = "fit data/veteran.csv -y time --event status --family cox";

fn fit(data: &str, flags: &str) -> Value {
    json(&mut bestsub(&format!("{data} {flags}")))
}

#[track_caller]
fn assert_fields(value: &Value, fields: &[(&str, f64)]) {
    for (pointer, expected) in fields {
        assert_close(value.pointer(pointer).and_then(Value::as_f64).expect(pointer), *expected, 1e-6);
    }
}

#[test]
fn every_size_has_a_certificate_whose_trace_names_its_terms() {
    let result = fit(DIABETES, "");
    assert_eq!(
        (&result["format_version"], &result["rows_used"], &result["rows_dropped"]),
        (&json!(1), &json!(442), &json!(0))
    );
    assert_eq!(result["settings"]["procedure"]["time_limit"], 60.0);
    assert!(result.get("selected").is_none());
    let models = result["models"].as_array().unwrap();
    assert_eq!((models.len(), &models[2]["terms"]), (10, &json!(["bmi", "map", "ltg"])));
    for model in models {
        let proof = &model["certificate"];
        assert_eq!(proof["status"], "optimal");
        assert_close(proof["lower_bound"].as_f64().unwrap(), model["rss"].as_f64().unwrap(), 2e-9);
        assert_eq!(proof["trace"].as_array().unwrap().last().unwrap()["terms"], model["terms"]);
    }
}

/// The expected figures are those of R's `lm`, `glm` and `coxph`.
#[test]
fn the_table_of_a_model_agrees_with_r() {
    let fields = [
        ("/intercept", -319.42064),
        ("/r_squared", 0.471264777),
        ("/adjusted_r_squared", 0.468855961),
        ("/log_likelihood", -2417.59787),
        ("/standard_errors/bmi", 0.693888398),
        ("/estimates/2/lower", 47.613795),
    ];
    assert_fields(&fit(DIABETES, "-x bmi,ltg --k 2 --weights age")["models"][0], &fields);
    let fields =
        [("/coefficients/ltg", 3.56100386), ("/r_squared", 0.85341869), ("/adjusted_r_squared", 0.852752411)];
    assert_fields(&fit(DIABETES, "-x bmi,ltg --k 2 --no-intercept")["models"][0], &fields);
    let fields = [
        ("/coefficients/racewhite", -1.08106619),
        ("/estimates/3/p_value", 0.026755763),
        ("/estimates/3/ratio/upper", 0.88293696),
    ];
    assert_fields(&fit(BIRTHWT, "-x lwt,race --k 2")["models"][0], &fields);
    let fields = [
        ("/criteria/bic", 970.934557),
        ("/estimates/3/ratio/estimate", 0.969420672),
        ("/estimates/0/ratio/lower", 0.244835033),
    ];
    assert_fields(&fit(VETERAN, "-x celltype,karno --k 2")["models"][0], &fields);
}

#[test]
fn a_shrunken_model_takes_no_standard_errors_from_its_refit() {
    let lasso = &fit(DIABETES, "--method lasso --lambda 20")["models"][0];
    assert_eq!((&lasso["terms"], &lasso["refitted"]), (&json!(["bmi", "map", "ltg"]), &json!(true)));
    assert!(lasso["standard_errors"]["bmi"].is_null());
    assert_eq!(lasso["estimates"], fit(DIABETES, "--k 3")["models"][0]["estimates"]);
}

#[test]
fn runners_up_follow_the_best_subset_in_order() {
    let best = &fit(DIABETES, "--k 3 --nbest 3 --ridge 0.5")["models"][0];
    let objective = |model: &Value| model["objective"].as_f64().unwrap();
    assert_close(objective(best), best["certificate"]["lower_bound"].as_f64().unwrap(), 2e-9);
    assert!(objective(best) < objective(&best["runners_up"][0]));
    assert!(objective(&best["runners_up"][0]) < objective(&best["runners_up"][1]));
}

#[test]
fn a_chosen_model_that_is_not_the_best_of_its_size_is_shown_in_the_path() {
    let pbc = "fit data/pbc.csv -y time --event status --family cox";
    let result = fit(pbc, "--select bic");
    let bic = |model: &Value| model["criteria"]["bic"].as_f64().unwrap();
    assert!(result["models"].as_array().unwrap().iter().all(|model| bic(model) > bic(&result["selected"])));
    let text = stdout(&mut bestsub(&format!("{pbc} --select bic")));
    assert!(
        text.lines().any(|line| line.starts_with("*   5") && line.ends_with("copper, protime")),
        "{text}"
    );
}

#[test]
fn csv_holds_the_numbers_of_the_json() {
    let text = stdout(&mut bestsub(&format!("{DIABETES} --select bic --format csv")));
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
    let chosen: Vec<_> = rows.iter().filter(|row| row["selected"] == "TRUE").collect();
    let selected = &fit(DIABETES, "--select bic")["selected"];
    assert_eq!(chosen.len(), 1);
    for (column, pointer) in
        [("rss", "/rss"), ("coef_bmi", "/coefficients/bmi"), ("se_bmi", "/standard_errors/bmi")]
    {
        assert_eq!(chosen[0][column].parse().ok(), selected.pointer(pointer).unwrap().as_f64(), "{column}");
    }
}

#[test]
fn tables_fit_in_a_hundred_columns_and_say_what_was_assumed() {
    let pbc = "fit data/pbc.csv -y time --event status --family cox --method backward --select bic";
    let cases = [
        (format!("{DIABETES} --nbest 2"), "All 10 sizes are proved optimal"),
        (format!("{DIABETES} --method enet --select cv"), "refitted without the penalty"),
        (format!("{BIRTHWT} --exclude bwt --select aic"), "The event is low = 1"),
        (format!("{BIRTHWT} --method forward --k 1..2"), "separated"),
        (pbc.into(), "276 rows (142 dropped: missing trig"),
    ];
    for (command, words) in cases {
        let text = stdout(&mut bestsub(&command));
        assert!(text.replace('\n', " ").contains(words), "{text}");
        assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    }
}

#[test]
fn bad_input_gets_one_line_and_status_two() {
    let cases: [(&str, &[&str]); 9] = [
        ("fit data/none.csv -y y", &["data/none.csv", "no such file"]),
        ("fit data -y y", &["folder"]),
        ("fit data/diabetes.csv -y bmj", &["'bmj'", "did you mean 'bmi'"]),
        ("fit data/diabetes.csv -y y --k 11", &["--k 11", "10 terms"]),
        ("fit data/diabetes.csv -y y --k five", &["--k", "five"]),
        ("fit data/diabetes.csv -y y --family probit", &["probit", "logistic"]),
        ("fit data/diabetes.csv", &["--response"]),
        ("fit data/veteran.csv -y celltype", &["line 2", "'squamous'"]),
        ("fit data/veteran.csv -y time --family cox", &["--event"]),
    ];
    for (command, words) in cases {
        assert_refused(&mut bestsub(command), words);
    }
    assert_refused(bestsub("fit - -y y").write_stdin("y,x\n2,1\n2,5\n2,3\n"), &["'y' is constant"]);
}

#[test]
fn ctrl_c_gives_what_was_found_and_status_130() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("hard.csv");
    stdout(bestsub("simulate --design toeplitz --n 200 --p 150 --snr 0.05 --out").arg(&data));
    let mut child = Command::new(env!("CARGO_BIN_EXE_bestsub"));
    child.args(["fit", "-y", "y", "--k", "1..25", "--format", "json"]).arg(&data);
    let mut child = child.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Ctrl-C before the file is read leaves nothing to give, so wait for word from the search.
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.next().unwrap().unwrap().contains("up to 60 seconds; a smaller --time-limit"));
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    let models = result["models"].as_array().unwrap();
    assert_eq!((&result["interrupted"], models.len()), (&json!(true), 25));
    assert!(models.iter().any(|model| model["certificate"]["status"] == "interrupted"));
}

#[test]
fn a_choice_under_a_ridge_claims_only_its_own_size() {
    let words = |flags: &str| {
        let text = stdout(&mut bestsub(&format!("{DIABETES} --select bic {flags}")));
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(words("").contains("proved that no subset of any size considered has a lower BIC"));
    assert!(words("--ridge 0.5").contains("proved that no subset of its size has a lower RSS + ridge"));
}

#[test]
fn only_a_choice_with_a_penalty_is_marked_among_the_penalties() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("fit.html");
    for (rule, marked) in [("bic", true), ("stability", false)] {
        stdout(bestsub(&format!("{DIABETES} --method lasso --select {rule} --report")).arg(&report));
        let html = std::fs::read_to_string(&report).unwrap();
        assert_eq!(html.contains("The dashed line marks the chosen model"), marked, "{rule}");
    }
}

#[test]
fn a_redundant_column_is_no_reason_for_distrust() {
    let rows = (0..30).map(|i| format!("{},{},{},{}\n", (i * i) % 11 + i, i % 7, i % 4, i % 7 + i % 4));
    let data = format!("y,a,b,sum\n{}", String::from_iter(rows));
    let text = stdout(bestsub("fit - -y y -k 3").write_stdin(data)).replace('\n', " ");
    assert!(text.contains("no estimate for 'sum'") && text.contains("as NA"), "{text}");
    assert!(!text.contains("trusted"), "{text}");
}
