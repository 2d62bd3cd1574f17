//! `bestsub compare` and `bestsub simulate`.

use serde_json::Value;

use crate::support::{assert_refused, bestsub, json, stdout};

const SMALL: &str = "--design block --n 90 --p 20 --true 4 --snr 0.8 --seed 5";

#[test]
fn the_default_is_the_papers_comparison_on_pbmc() {
    let result = json(&mut bestsub("compare --replicates 1 --lambdas 50"));
    let design = &result["design"];
    assert!(design["matrix"] == "pbmc" && design["n"] == 594 && design["p"] == 100 && design["snr"] == 0.42);
    let methods: Vec<_> =
        result["summary"].as_array().unwrap().iter().map(|row| row["method"].clone()).collect();
    assert_eq!(methods, ["bss", "forward", "lasso", "enet:0.1", "enet:0.5"]);
    assert!(result["summary"][0]["share_certified"] == 1.0 && result["summary"][0]["sd_f1"].is_null());
    assert_eq!(result["by_k"].as_array().unwrap().len(), 5 * 15);
    assert!(result["settings"]["work_limit"].is_number() && result["format_version"] == 1);
}

#[test]
fn simulate_writes_the_data_that_compare_scores() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("data.csv");
    let mut hits = [0.0; 6];
    for replicate in 1..=2 {
        let truth = stdout(bestsub(&format!("simulate {SMALL} --replicate {replicate} --out")).arg(&file));
        assert_eq!(truth, "x1\nx2\nx3\nx4\n");
        let fit = json(bestsub("fit -y y --k 1..6").arg(&file));
        for (hits, model) in hits.iter_mut().zip(fit["models"].as_array().unwrap()) {
            *hits += truth
                .lines()
                .filter(|&term| model["terms"].as_array().unwrap().contains(&term.into()))
                .count() as f64;
        }
    }
    let result = json(&mut bestsub(&format!("compare {SMALL} --replicates 2 --methods bss --k 1..6")));
    let means: Vec<Value> =
        result["by_k"].as_array().unwrap().iter().map(|row| row["mean_tp"].clone()).collect();
    assert_eq!(means, hits.map(|hits| hits / 2.0));
}

#[cfg(feature = "highs")]
#[test]
fn both_back_ends_score_alike() {
    let result =
        json(&mut bestsub(&format!("compare {SMALL} --replicates 2 --methods bss,bss-highs --k 1..3")));
    for k in 0..3 {
        let (native, highs) = (&result["by_k"][k], &result["by_k"][k + 3]);
        assert!(highs["method"] == "bss-highs" && highs["share_certified"] == 1.0);
        assert_eq!(native["mean_tp"], highs["mean_tp"]);
    }
}

#[test]
fn a_users_matrix_keeps_its_names_beside_the_response() {
    let output = stdout(&mut bestsub("simulate data/diabetes.csv --true 3"));
    let header: Vec<_> = output.lines().next().unwrap().split(',').collect();
    assert!(header[0] == "y" && header.len() == 12 && header.contains(&"bmi") && header.contains(&"y.1"));
    assert_eq!(output.lines().count(), 443);
}

#[test]
fn the_table_fits_a_terminal_and_says_that_best_peeks() {
    let folder = tempfile::tempdir().unwrap();
    let nets = (1..10).map(|tenths| format!("enet:0.{tenths}")).collect::<Vec<_>>().join(",");
    let command =
        format!("compare {SMALL} --replicates 2 --lambdas 30 --methods bss,{nets} --rules best,bic --report");
    let table = stdout(bestsub(&command).arg(folder.path().join("report.html")));
    assert!(
        table.contains("peeks at the") && table.contains("--work-limit") && table.contains("seed 5"),
        "{table}"
    );
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
    assert_eq!(
        std::fs::read_to_string(folder.path().join("report.html")).unwrap().matches("<svg").count(),
        3
    );
}

#[test]
fn impossible_requests_are_refused() {
    let cases = [
        ("compare --n 701", "700 samples"),
        ("simulate --p 2001", "2000 genes"),
        ("compare --rho 0.5", "toeplitz or block"),
        ("compare --design block --rho 1", "rho"),
        ("compare --design block --position correlated", "needs a matrix"),
        ("compare --design block --p 5", "true predictors"),
        ("compare --design block --n 99999999 --p 99999999", "too large"),
        ("compare --snr 0", "snr"),
        ("compare --rule-k 101", "--rule-k 101 is impossible"),
        ("compare --threads 60000", "the limit is 1024"),
        ("compare --replicates 0", "replicates"),
        ("compare --k 101", "impossible"),
        ("compare --methods lasso,lasso", "twice"),
        ("compare --methods lasso --rules best,p=0.05", "forward and backward"),
        ("compare --p 1000 --rules cp", "Cp"),
        ("compare --p 1000 --methods backward", "full model"),
        ("compare data/diabetes.csv --design block", "not both"),
        ("simulate data/diabetes.csv --out data/diabetes.csv", "already reads"),
    ];
    for (command, cause) in cases {
        assert_refused(&mut bestsub(command), &[cause]);
    }
}

#[test]
fn the_finding_names_a_leader_only_on_evidence() {
    let finding = |replicates| {
        let design = "--design block --n 200 --p 20 --rho 0.9 --methods forward,enet:0.1 --lambdas 50";
        stdout(&mut bestsub(&format!("compare {design} --replicates {replicates}"))).replace('\n', " ")
    };
    let (few, many) = (finding(3), finding(30));
    assert!(few.contains("No method is clearly ahead") && !few.contains("leads"), "{few}");
    assert!(
        many.contains("leads on")
            && many.contains("difference from forward")
            && many.contains("95% interval")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn what_would_not_fit_in_memory_is_refused() {
    for command in ["compare --design independent --n 5000000", "simulate --design block --n 50 --p 9000000"]
    {
        let mut capped = assert_cmd::Command::new("sh");
        capped.args([
            "-c",
            &format!("ulimit -v 6000000; exec \"$0\" {command} \"$1\""),
            env!("CARGO_BIN_EXE_bestsub"),
        ]);
        assert_refused(&mut capped, &["GB of memory", "the limit here is"]);
    }
}
