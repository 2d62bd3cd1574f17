//! Linear best subset against lmSubsets, leaps, exact arithmetic and the best known subsets of hard instances.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::models::{all_expected, strings};
use crate::support::{assert_close, bestsub, expected, json, reference};

fn models(file: &Path, flags: &str) -> Vec<Value> {
    json(bestsub(&format!("fit {flags}")).arg(file))["models"].as_array().unwrap().clone()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Checks every size of a reference result, with its runner-up where it has one.
fn assert_matches(expected: &Value, tolerance: f64) {
    let sizes = expected["best"].as_array().unwrap();
    let (first, last) = (&sizes[0]["k"], &sizes[sizes.len() - 1]["k"]);
    let flags = format!(
        "-y {} --k {first}..{last} --split-factors --nbest 2",
        expected["response"].as_str().unwrap()
    );
    let models = models(&reference(&format!("data/{}", expected["data"].as_str().unwrap())), &flags);
    assert_eq!(models.len(), sizes.len());
    for (model, best) in models.iter().zip(sizes) {
        let names = |names: &Value| BTreeSet::from_iter(strings(names));
        assert_eq!(names(&model["terms"]), names(&best["vars"]), "{}", expected["data"]);
        assert_eq!(model["certificate"]["status"], "optimal");
        if number(&best["rss"]) == 0.0 {
            assert!(number(&model["rss"]) < 1e-28 * number(&sizes[0]["rss"]));
        } else {
            assert_close(number(&model["rss"]), number(&best["rss"]), tolerance);
        }
        if let Some(second) = best["second_rss"].as_f64() {
            assert_close(number(&model["runners_up"][0]["objective"]), second, tolerance);
        }
    }
}

#[test]
fn best_and_second_best_subsets_match() {
    let files: Vec<Value> =
        all_expected("best_").into_iter().filter(|file| file["family"] == "gaussian").collect();
    assert!(files.len() >= 2);
    files.iter().for_each(|file| assert_matches(file, 1e-9));
}

#[test]
fn an_exact_fit_matches_exact_arithmetic() {
    assert_matches(&expected("exact_nist_wampler1"), 1e-9);
}

#[test]
#[ignore = "needs ../shared/reference"]
fn ill_conditioned_data_match_exact_arithmetic() {
    for (name, tolerance) in [("longley", 1e-9), ("filip", 1e-6)] {
        assert_matches(&expected(&format!("exact_nist_{name}")), tolerance);
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn hard_instances_reach_the_best_known_subsets() {
    let known = std::fs::read_to_string(reference("instances/best_known.csv")).unwrap();
    let rows: Vec<Vec<&str>> = known.lines().skip(1).map(|line| line.split(',').collect()).collect();
    for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
        let file = match rows[0][0] {
            "diabetes64" => reference("data/diabetes64.csv"),
            name => reference(&format!("instances/{name}.csv.gz")),
        };
        for (model, row) in models(&file, "-y y --work-limit 3").iter().zip(rows) {
            let (rss, known) = (number(&model["rss"]), row[2].parse::<f64>().unwrap());
            assert!(rss <= known * (1.0 + 1e-7), "{row:?}: {rss}");
            assert!(row[3] == "false" || rss >= known * (1.0 - 1e-7), "{row:?}: {rss}");
            assert!(!row[0].contains("n1000") || model["certificate"]["status"] == "optimal", "{row:?}");
        }
    }
}
