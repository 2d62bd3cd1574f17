//! `bestsub stability`, and the study that scores its resampling schemes.

use std::fs;

use crate::support::{assert_close, assert_refused, bestsub, json, stdout};

const DATA: [&str; 3] = [
    "data/diabetes.csv -y y -x bmi,tc,hdl,glu",
    "data/birthwt.csv -y low --family logistic -x lwt,race,smoke,age",
    "data/veteran.csv -y time --event status --family cox -x karno,celltype,age",
];

#[test]
fn every_family_method_and_kind_of_rule_is_resampled() {
    let procedures = [
        "",
        "--select p=0.05",
        "--select cv --folds 3",
        "--method forward",
        "--method bss",
        "--method bss --k 2",
        "--method lasso --folds 3 --lambdas 10",
        "--method enet --select bic --lambdas 10",
        "--method forward --select stability --half-samples 4",
    ];
    for (data, procedure) in DATA.into_iter().flat_map(|data| procedures.map(|procedure| (data, procedure))) {
        let result = json(&mut bestsub(&format!("stability {data} {procedure} --resamples 6")));
        let counts =
            result["models"].as_array().unwrap().iter().map(|model| model["count"].as_u64().unwrap());
        assert_eq!(counts.sum::<u64>(), 6, "{data} {procedure}");
        assert!(result["coefficients"][0]["rmsdr"].as_f64().unwrap() > 0.0);
        let proved = result["frequency_resamples"]["share_certified"].as_f64();
        assert_eq!(proved, procedure.contains("bss").then_some(1.0), "{data} {procedure}");
        let fit = json(&mut bestsub(&format!("fit {data} {}", completed(procedure))));
        assert_eq!(&result["selected"]["terms"], &fit.get("selected").unwrap_or(&fit["models"][0])["terms"]);
    }
}

/// The flags with the defaults of `stability` spelled out.
fn completed(flags: &str) -> String {
    let method = if flags.contains("--method") { "" } else { "--method backward" };
    let rule = match flags {
        _ if flags.contains("--select") || flags.contains("--k") => "",
        _ if flags.contains("bss") => "--select bic",
        _ if flags.contains("lasso") => "--select cv",
        _ => "--select aic",
    };
    format!("{flags} {method} {rule}")
}

#[test]
fn the_output_depends_on_the_seed_and_not_on_the_threads() {
    for data in DATA {
        let run = |flags: &str| {
            stdout(&mut bestsub(&format!("stability {data} --resamples 60 --format csv {flags}")))
        };
        assert_eq!(run("--threads 1"), run("--threads 3"));
        assert_ne!(run("--threads 1"), run("--threads 1 --seed 1"));
    }
}

#[test]
fn saved_resamples_replay_to_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let files = |prefix| {
        format!(
            "--{prefix}bootstrap-rows {0}/b.csv --{prefix}subsample-rows {0}/s.csv",
            folder.path().display()
        )
    };
    let drawn =
        json(&mut bestsub(&format!("stability {} --resamples 40 --seed 5 {}", DATA[2], files("save-"))));
    let replayed = json(&mut bestsub(&format!("stability {} {}", DATA[2], files(""))));
    for part in ["coefficients", "models", "pairs", "frequency_resamples", "bias_resamples"] {
        assert_eq!(drawn[part], replayed[part]);
    }
}

#[test]
fn wide_data_get_frequencies_and_a_reason() {
    let wide = stdout(&mut bestsub("simulate --design independent --n 30 --p 60 --true 2 --snr 20 --out -"));
    let run = |flags: &str| {
        let mut command = bestsub(&format!("stability - -y y --resamples 20 {flags}"));
        command.write_stdin(wide.clone());
        command
    };
    let result = json(&mut run("--method forward --k 2"));
    assert!(result["coefficients"][0]["inclusion_frequency"].as_f64().unwrap() > 0.5);
    assert!(result["coefficients"][0]["rcb"].is_null() && result["bias_resamples"].is_null());
    assert!(stdout(&mut run("--method forward --k 2")).contains("Bias and variance are missing"));
    assert_refused(&mut run(""), &["backward", "30 rows"]);
    let some = Vec::from_iter((1..=20).map(|j| format!("x{j}"))).join(",");
    assert_refused(&mut run(&format!("-x {some}")), &["none of the subsamples", "--fraction"]);
}

#[test]
fn the_report_spells_things_out_and_fits_the_screen() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("--resamples 50 --report {0}/r.html --figures {0}", folder.path().display());
    let text = stdout(&mut bestsub(&format!(
        "stability data/veteran.csv -y time --event status --family cox {flags}"
    )));
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    let page = fs::read_to_string(folder.path().join("r.html")).unwrap();
    for words in
        ["inclusion frequency", "Monte Carlo error", "uncorrelated", "Efron", "50 subsamples of 68 rows"]
    {
        assert!(page.contains(words), "{words}");
    }
    assert!(!page.contains("VIF") && !text.contains("VIF"));
    assert!(
        ["inclusion", "distributions", "pairs"]
            .iter()
            .all(|name| folder.path().join(format!("{name}.svg")).exists())
    );
}

#[test]
fn bad_settings_are_refused() {
    let cases = [
        ("--resamples 0", "--resamples"),
        ("--fraction 1", "--fraction"),
        ("--scheme bootstrap --fraction 0.8", "--fraction"),
        ("--scheme bootstrap --subsample-rows data/pbc.csv", "--subsample-rows"),
        ("--bootstrap-rows data/pbc.csv", "line 1"),
        ("--save-bootstrap-rows data/diabetes.csv", "diabetes.csv"),
        ("--stratified", "linear"),
    ];
    for (flags, word) in cases {
        assert_refused(&mut bestsub(&format!("stability {} {flags}", DATA[0])), &[word]);
    }
}

#[test]
fn the_summary_of_a_stability_study_follows_from_its_records() {
    let folder = tempfile::tempdir().unwrap();
    let text = bestsub::study::built_in("wallisch2021").unwrap().replace("resamples = 1000", "resamples = 8");
    fs::write(folder.path().join("s.toml"), text.replace("estimand_draws = 20", "estimand_draws = 4"))
        .unwrap();
    let flags = "--only n=750,rule=aic --replicates 3";
    let summary =
        json(&mut bestsub(&format!("study {0}/s.toml --out {0}/out {flags}", folder.path().display())));
    let records = fs::read_to_string(folder.path().join("out/records.csv")).unwrap();
    let records: Vec<Vec<&str>> = records.lines().map(|line| line.split(',').collect()).collect();
    let column = |name: &str| records[0].iter().position(|&field| field == name).unwrap();
    let rows = summary["variables"].as_array().unwrap();
    assert_eq!(rows.len(), 3 * 5 * 17);
    for row in rows {
        let own = records
            .iter()
            .filter(|record| ["family", "scheme"].iter().all(|&key| row[key] == record[column(key)]));
        let place = column(&format!("inclusion_frequency_X{}", row["variable"]));
        let estimates: Vec<f64> = own.map(|record| record[place].parse().unwrap()).collect();
        let number = |name: &str| row[name].as_f64().unwrap();
        let squares = estimates.iter().map(|estimate| (estimate - number("inclusion_estimand")).powi(2));
        assert_close(number("mean_inclusion"), estimates.iter().sum::<f64>() / 3.0, 1e-12);
        assert_close(number("rmse_inclusion"), (squares.sum::<f64>() / 3.0).sqrt(), 1e-12);
        assert!(row["variable"] != 1 || number("inclusion_estimand") > 0.9, "{row}");
    }
    assert!(folder.path().join("out/figures/bias-and-variance-3.svg").exists());
}
