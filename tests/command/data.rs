//! Data as it comes: joined files, reference and missing levels, several events, given folds, and screening.

use std::path::Path;

use serde_json::Value;

use crate::support::{assert_close, assert_refused, bestsub, in_repository, json, stdout};

/// The lines of a bundled file, each changed with its number at hand. The header is 0.
fn rewritten(name: &str, change: impl Fn(usize, Vec<&str>) -> String) -> Vec<String> {
    let text = std::fs::read_to_string(in_repository(&format!("data/{name}.csv"))).unwrap();
    text.lines().enumerate().map(|(number, line)| change(number, line.split(',').collect())).collect()
}

fn saved(folder: &Path, name: &str, lines: &[String]) -> String {
    std::fs::write(folder.join(name), lines.join("\n")).unwrap();
    folder.join(name).display().to_string()
}

fn coefficients(arguments: &str) -> Value {
    json(&mut bestsub(&format!("fit {arguments}")))["models"][0]["coefficients"].take()
}

#[test]
fn a_join_pairs_rows_by_key_whatever_their_order() {
    let folder = tempfile::tempdir().unwrap();
    let key = |row: usize| if row == 0 { "code".into() } else { (7 * row).to_string() };
    let left = rewritten("birthwt", |row, cells| format!("{},{}", key(row), cells[..3].join(",")));
    let mut right = rewritten("birthwt", |row, cells| format!("{};{}", cells[2..9].join(";"), key(row)));
    right[1..].reverse();
    let (ours, theirs) =
        (saved(folder.path(), "ours.csv", &left), saved(folder.path(), "theirs.csv", &right));
    let (model, joined) = ("-y low --family logistic --k 8", format!("{ours} --join {theirs} --by code"));
    assert_eq!(
        coefficients(&format!("{joined} {model}")),
        coefficients(&format!("data/birthwt.csv --exclude bwt {model}"))
    );
    let fit = folder.path().join("fit.json").display().to_string();
    stdout(&mut bestsub(&format!("fit {joined} {model} --out {fit}")));
    let predictions = |data: &str| stdout(&mut bestsub(&format!("predict {fit} {data}")));
    assert_eq!(predictions(&joined), predictions("data/birthwt.csv"));
    assert_refused(&mut bestsub(&format!("fit {joined} {model} --out {theirs}")), &["theirs.csv"]);
    assert_refused(
        &mut bestsub(&format!("fit {ours} --join {theirs} --by low=code {model}")),
        &["no key is in both"],
    );

    let grouped = rewritten("birthwt", |row, cells| match (7 * row).checked_sub(1000) {
        Some(rest) => format!("{},\"1,{rest:03}\"", cells[2..9].join(",")),
        None => format!("{},{}", cells[2..9].join(","), key(row)),
    });
    saved(folder.path(), "theirs.csv", &grouped);
    assert_eq!(predictions(&joined), predictions("data/birthwt.csv"));

    right[1] = right[1].replace(";1323", ";5");
    saved(folder.path(), "theirs.csv", &right);
    let result = json(&mut bestsub(&format!("fit {joined} {model}")));
    assert_eq!(result["rows_dropped"], 1);
    assert!(
        result["remarks"].to_string().contains("188 of 189 rows; it lacks '1323'. 1 row of it matched none")
    );
    right[3] = "130;white;O;0;0;0;0;1309".into();
    saved(folder.path(), "theirs.csv", &right);
    assert_refused(&mut bestsub(&format!("fit {joined} {model}")), &["theirs.csv, line 4, column 'smoke'"]);
    right.push(right[5].clone());
    saved(folder.path(), "theirs.csv", &right);
    assert_refused(&mut bestsub(&format!("fit {joined} {model}")), &["theirs.csv, line 191", "earlier row"]);
}

#[test]
fn a_reference_level_moves_the_contrasts() {
    let model = "data/birthwt.csv -y bwt -x race --k 1";
    let (usual, moved) = (coefficients(model), coefficients(&format!("{model} --reference race=white")));
    assert_close(moved["raceblack"].as_f64().unwrap(), -usual["racewhite"].as_f64().unwrap(), 1e-12);
    assert_refused(
        &mut bestsub(&format!("fit {model} --reference race=blue")),
        &["--reference", "'blue'", "'black'"],
    );
}

#[test]
fn missing_values_as_a_level_are_a_level_like_any_other() {
    let folder = tempfile::tempdir().unwrap();
    let with = |label: &str, name| {
        let blanked = |row: usize, cells: Vec<&str>| {
            format!("{},{},{}", cells[9], cells[1], if row % 5 == 1 { label } else { cells[3] })
        };
        saved(folder.path(), name, &rewritten("birthwt", blanked))
    };
    let (blank, named, fit) =
        (with("", "blank.csv"), with("zzz", "named.csv"), folder.path().join("fit.json"));
    for model in ["-y bwt --k 2", "--formula bwt~age*factor(race) --k 3 --method backward"] {
        let predictions = |data: &str, flag: &str| {
            stdout(bestsub(&format!("fit {data} {model} {flag} --out")).arg(&fit));
            stdout(bestsub("predict").arg(&fit).arg(data))
        };
        assert_eq!(predictions(&blank, "--missing-level"), predictions(&named, ""));
        assert!(predictions(&blank, "").contains("NA"));
    }
}

#[test]
fn several_labels_may_be_the_event() {
    let listed = json(&mut bestsub(
        "fit data/birthwt.csv -y race -x lwt --family logistic --positive other,black --k 1",
    ));
    let formula = coefficients("data/birthwt.csv --formula race!='white'~lwt --family logistic --k 1");
    assert_eq!(
        (&listed["event_label"], &listed["models"][0]["coefficients"]),
        (&"black or other".into(), &formula)
    );
    let cox = "data/birthwt.csv -y bwt --event ftv -x lwt --family cox --k 1 --positive";
    assert_eq!(
        coefficients(&format!("{cox} 1,2")),
        coefficients("data/birthwt.csv --formula Surv(bwt,ftv%in%c(1,2))~lwt --k 1")
    );
    assert_refused(&mut bestsub(&format!("fit {cox} 1,5")), &["--positive", "'5'"]);
}

#[test]
fn given_folds_give_their_own_held_out_error() {
    let folder = tempfile::tempdir().unwrap();
    let lines = rewritten("diabetes", |row, cells| {
        format!("{},{},{}", cells[0], cells[3], if row == 0 { "site" } else { ["a", "b", "c"][row % 3] })
    });
    let data = saved(folder.path(), "data.csv", &lines);
    let result = json(&mut bestsub(&format!("fit {data} -y y --fold-column site --select cv")));
    assert_eq!((&result["terms"], &result["folds"]), (&serde_json::json!(["bmi"]), &3.into()));
    let y = |row: usize| lines[row].split(',').next().unwrap().parse::<f64>().unwrap();
    let error = |row: usize| {
        let others = Vec::from_iter((1..lines.len()).filter(|other| other % 3 != row % 3).map(y));
        (y(row) - others.iter().sum::<f64>() / others.len() as f64).powi(2)
    };
    let of_empty_model = result["choice"]["scores"][0]["value"].as_f64().unwrap();
    assert_close(of_empty_model, (1..lines.len()).map(error).sum::<f64>() / 442.0, 1e-12);
    assert_refused(
        &mut bestsub(&format!("fit {data} -y y --fold-column site --cluster bmi")),
        &["fold of its cluster"],
    );
}

#[test]
fn screening_raises_the_criteria_that_count_models() {
    let result =
        json(&mut bestsub("fit data/diabetes.csv -y y --screened-from 20000 --k 1..10 --select ebic"));
    let criteria = &result["models"][1]["criteria"];
    let excess = |name: &str| criteria[name].as_f64().unwrap() - criteria["bic"].as_f64().unwrap();
    assert_close(excess("ebic"), 2.0 * (20000.0_f64 * 19999.0 / 2.0).ln(), 1e-9);
    assert_close(excess("mbic2"), 4.0 * 5000.0_f64.ln() - 2.0 * 2.0_f64.ln(), 1e-9);
    assert_eq!(result["selected"]["terms"], serde_json::json!(["bmi", "ltg"]));
    assert_refused(
        &mut bestsub("fit data/diabetes.csv -y y --screened-from 9"),
        &["--screened-from", "10 columns"],
    );
}

#[test]
fn tables_without_a_key_are_joined_by_row_only_when_asked_and_in_step() {
    let folder = tempfile::tempdir().unwrap();
    let mut left = rewritten("birthwt", |_, cells| cells[..3].join(","));
    let mut right = rewritten("birthwt", |_, cells| cells[2..9].join(";"));
    let model = "-y low --family logistic --k 8";
    let joined = |left: &[String], right: &[String], flags: &str| {
        let (ours, theirs) =
            (saved(folder.path(), "ours.csv", left), saved(folder.path(), "theirs.csv", right));
        format!("{ours} --join {theirs} {model} {flags}")
    };
    let refused = |arguments: String, words| assert_refused(&mut bestsub(&format!("fit {arguments}")), words);
    refused(joined(&left, &right, ""), &["--by,", "--by-row"]);
    refused(joined(&left, &right[..100], "--by-row"), &["189 rows", "has 99"]);
    left.push(",,".into());
    let whole = coefficients(&format!("data/birthwt.csv --exclude bwt {model}"));
    assert_eq!(coefficients(&joined(&left, &right, "--by-row")), whole);

    // Empty rows hold their places, so that those between them stay paired.
    let mut holed = rewritten("birthwt", |_, cells| cells[..9].join(","));
    let mut apart = rewritten("birthwt", |_, cells| cells[3..9].join(";"));
    (left[5], apart[90]) = (",,".into(), ";;;;;".into());
    for row in [90, 5] {
        holed.remove(row);
    }
    let expected = coefficients(&format!("{} {model}", saved(folder.path(), "holed.csv", &holed)));
    assert_eq!(coefficients(&joined(&left, &apart, "--by-row")), expected);
    right[1..].reverse();
    refused(joined(&left, &right, "--by-row"), &["'lwt' differs"]);
}
