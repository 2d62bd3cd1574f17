//! Counts, offsets, strata, clusters and Firth's estimates through every command, and their refusals.

use std::fmt::Write;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{assert_close, assert_refused, bestsub, in_repository, json, stdout};

const RATES: &str = "data/insurance.csv -y Claims --family poisson --offset log_holders";
const HEART: &str =
    "data/heart.csv --family cox --start start -y stop --event event --strata surgery --cluster id";
const RARE: &str = "data/birthwt.csv -y low --family logistic --factor ptl -x age,lwt,smoke,ptl";

fn file(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

fn saved(folder: &TempDir, arguments: &str) -> String {
    file(folder, "fit.json", &json(&mut bestsub(&format!("fit {arguments}"))).to_string())
}

#[test]
fn every_method_and_rule_runs_on_each_kind_of_data() {
    let firth = format!("{RARE} --firth");
    for data in [RATES, HEART, &firth] {
        for method in
            ["bss", "forward", "backward", "stepwise", "abe", "lasso", "enet", "relaxed", "adaptive", "mcp"]
        {
            for rule in ["ebic", "cv-1se", "stability --half-samples 10"] {
                let fit = json(&mut bestsub(&format!("fit {data} --method {method} --select {rule}")));
                let errors = fit["selected"]["estimates"].as_array().unwrap();
                assert!(errors.iter().all(|row| row["standard_error"].is_f64()), "{data} {method} {rule}");
            }
            let result = json(&mut bestsub(&format!("stability {data} --method {method} --resamples 3")));
            assert_eq!(result["frequency_resamples"]["with_model"], 3, "{data} {method}");
        }
    }
}

#[test]
fn counts_give_the_result_of_the_rows_written_out() {
    let folder = tempfile::tempdir().unwrap();
    let (mut counted, mut written) = (String::from("n,y,t,a,b,g\n"), String::from("y,t,a,b,g\n"));
    for line in 0..40usize {
        let a = if line == 7 { "NA".into() } else { (line * 7 % 11).to_string() };
        let row = format!("{},{},{a},{},g{}\n", line * line % 7 % 2, 1 + line % 6, line * 5 % 13, line % 3);
        write!(counted, "{},{row}", line * 3 % 8).unwrap();
        written += &row.repeat(line * 3 % 8);
    }
    let (counted, written) = (file(&folder, "counted.csv", &counted), file(&folder, "written.csv", &written));
    for family in ["-y t", "-y y --family logistic", "-y t --family poisson", "-y t --event y --family cox"] {
        for work in [
            "fit --method backward --select bic",
            "fit --method lasso --select cv",
            "stability --resamples 20",
        ] {
            let result = |data: String| {
                let mut result = json(&mut bestsub(&format!("{work} {family} {data}")));
                (result["settings"], result["source"]) = (Value::Null, Value::Null);
                result
            };
            assert_eq!(result(format!("{counted} --counts n")), result(written.clone()), "{work} {family}");
        }
    }
}

#[test]
fn counts_are_rows_to_a_criterion_and_weights_are_not() {
    let chosen = |role: &str| {
        let fit =
            format!("fit tests/fixtures/count-weights.csv -y y --family logistic --select bic {role} n");
        json(&mut bestsub(&fit))["selected"]["terms"].to_string()
    };
    assert_eq!([chosen("--counts"), chosen("--weights")], [r#"["a"]"#, r#"["a","c"]"#]);
}

#[test]
fn bad_rows_are_refused_by_their_place() {
    let folder = tempfile::tempdir().unwrap();
    let text = "y,x,e,minus,half,big,one\n3,1,1,1,1,900,1\n1,2,0,-2,2.5,2e12,1\n4,4,1,2,3,700,1\n";
    let data = file(&folder, "bad.csv", text);
    for (flags, words) in [
        ("-y minus --family poisson", ["'minus'", "negative count"]),
        ("-y y --counts minus", ["'minus'", "negative count"]),
        ("-y y --counts half", ["'half'", "no whole number"]),
        ("-y y --counts big", ["--counts", "limit"]),
        ("-y y --family poisson --offset big", ["--offset", "logarithm"]),
        ("-y y --family cox --event e --start half", ["line 3", "not after the row's start, which is 2.5"]),
        ("-y y --strata e", ["--strata", "--family cox"]),
        ("-y y --start e", ["--start", "--family cox"]),
        ("-y y --cluster one", ["2 clusters", "robust"]),
        ("-y y --firth", ["--firth", "--family logistic"]),
    ] {
        assert_refused(&mut bestsub(&format!("fit {data} -x x {flags}")), &words);
    }
}

#[test]
fn predictions_that_the_fit_cannot_give_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let fit = saved(
        &folder,
        "data/veteran.csv -y time --event status --family cox --strata trt,celltype --select bic",
    );
    let predict = |rows: &str, flags: &str| {
        bestsub(&format!(
            "predict {fit} {} {flags}",
            file(&folder, "new.csv", &format!("karno,trt,celltype\n{rows}\n"))
        ))
    };
    assert_refused(
        &mut predict("60,1,adeno", "--times 100,163"),
        &["--times 163", "ends at 162", "trt = 1 and celltype = adeno"],
    );
    assert_refused(&mut predict("60,3,adeno", "--times 100"), &["'trt'", "never saw"]);
    assert_refused(&mut predict("60,3,adeno", ""), &["'trt'", "never saw"]);
    assert_refused(&mut predict("60,1,adeno", "--interval prediction"), &["linear models"]);
    let text = stdout(&mut predict("60,1,adeno\n60,NA,adeno", "--times 0,162"));
    let rows = Vec::from_iter(text.lines().map(|line| line.split_once(',').unwrap().1));
    assert!(rows[0] == "survival_0,survival_162" && rows[1].starts_with('1') && rows[2] == "NA,NA", "{text}");

    for (fit, flags, words) in [
        ("--select bic", "--times 1", "Cox models"),
        ("--select bic", "--k 1 --interval confidence", "fit it alone"),
        ("--method lasso --select cv", "--interval confidence", "shrunken"),
    ] {
        let fit = saved(&folder, &format!("data/diabetes.csv -y y {fit}"));
        assert_refused(&mut bestsub(&format!("predict {fit} data/diabetes.csv {flags}")), &[words]);
    }
}

#[test]
fn every_model_of_a_path_predicts_survival() {
    let folder = tempfile::tempdir().unwrap();
    let survival = |fit: &str| {
        let fit = saved(&folder, &format!("{HEART} {fit}"));
        json(&mut bestsub(&format!("predict {fit} data/heart.csv --k 2 --times 100")))["survival_100"][5]
            .as_f64()
            .unwrap()
    };
    assert_close(survival("--k 1..3"), survival("--k 2"), 1e-10);
}

#[test]
fn separation_costs_only_the_standard_errors_that_do_not_exist() {
    let without_errors = |arguments: &str| {
        let fit = json(&mut bestsub(&format!("fit {arguments}")));
        assert_eq!(fit["models"][0]["degeneracy"], "separation");
        let rows = fit["models"][0]["estimates"].as_array().unwrap().iter();
        Vec::from_iter(
            rows.filter(|row| row["standard_error"].is_null())
                .map(|row| row["name"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(without_errors(&format!("{RARE} --k 4")), ["ptl3"]);
    // The reference level has no events, so the other levels run away from it together.
    let folder = tempfile::tempdir().unwrap();
    let rows = (0..60).map(|i| {
        format!("{},{},g{},{}\n", u8::from(i % 3 > 0 && i % 7 < 4), 1 + i * 11 % 17, i % 3, i * i % 23)
    });
    let data = file(&folder, "rare.csv", &format!("y,t,g,x\n{}", rows.collect::<String>()));
    for family in ["logistic", "poisson"] {
        assert_eq!(
            without_errors(&format!("{data} -y y --family {family} --k 3")),
            ["(intercept)", "gg1", "gg2"]
        );
    }
    assert_eq!(without_errors(&format!("{data} -y t --event y --family cox --k 2")), ["gg1", "gg2"]);
    assert_eq!(
        without_errors("data/birthwt.csv -y low --family logistic -x age,bwt --k 2"),
        ["(intercept)", "age", "bwt"]
    );
}

/// In a table of two by two, Firth's estimate adds a half to each cell.
#[test]
fn firths_estimates_are_those_that_predict() {
    let folder = tempfile::tempdir().unwrap();
    let data = file(&folder, "table.csv", "y,x,n\n0,0,12\n1,0,3\n1,1,5\n");
    for role in ["--counts", "--weights"] {
        let fit = saved(&folder, &format!("{data} -y y --family logistic {role} n --firth --k 1"));
        let predictions =
            &json(&mut bestsub(&format!("predict {fit} {data} --interval confidence")))["predictions"];
        assert_close(predictions[0].as_f64().unwrap(), 3.5 / 16.0, 1e-9);
        assert_close(predictions[2].as_f64().unwrap(), 5.5 / 6.0, 1e-9);
    }
}

#[test]
fn overdispersion_is_pointed_out_where_it_is() {
    let seizures =
        format!("{} -y y --family poisson", in_repository("tests/reference/data/epil.csv").display());
    for work in ["fit --select aic", "fit --method lasso", "stability --resamples 4"] {
        assert!(stdout(&mut bestsub(&format!("{work} {seizures}"))).contains("overdispersed"), "{work}");
        assert!(!stdout(&mut bestsub(&format!("{work} {RATES}"))).contains("overdispersed"), "{work}");
    }
}

#[test]
fn the_table_tells_a_ratio_near_one_from_its_interval() {
    let text = stdout(&mut bestsub("fit data/pbc.csv -y time --event status --family cox -x chol,sex --k 2"));
    let cells = Vec::from_iter(
        text.lines().rfind(|line| line.starts_with("chol") && line.len() > 60).unwrap().split_whitespace(),
    );
    assert!(cells[4] < cells[3] && cells[3] < cells[5] && cells.len() == 10, "{text}");
    assert!(text.contains("per SD") && text.contains("proportional hazards"), "{text}");
}
