//! `bestsub validate`: its schemes, its formats and its refusals.

use serde_json::Value;

use crate::support::{assert_close, assert_refused, bestsub, in_repository, json, stdout};

const DIABETES: &str = "validate data/diabetes.csv -y y";
const BIRTHWT: &str = "validate data/birthwt.csv -y low --family logistic --exclude bwt";
const VETERAN: &str = "validate data/veteran.csv -y time --event status --family cox";
const VISITS: &str = "validate data/birthwt.csv -y ftv --family poisson";

fn rows(result: &Value) -> &[Value] {
    result["summary"].as_array().unwrap()
}

#[test]
fn every_family_has_its_measures_in_every_scheme_and_format() {
    let folder = tempfile::tempdir().unwrap();
    for (data, measures) in [
        (DIABETES, "rmse r_squared calibration_slope"),
        (BIRTHWT, "deviance auc brier calibration_slope"),
        (VETERAN, "deviance concordance calibration_slope"),
        (VISITS, "deviance rmse calibration_slope"),
    ] {
        let itself = format!("--test {}", data.split(' ').nth(1).unwrap());
        for scheme in ["--folds 4 --repeats 2", "--scheme bootstrap --resamples 8", &itself] {
            let (command, page) = (
                format!("{data} --methods backward,lasso --rules aic {scheme}"),
                folder.path().join("page.html"),
            );
            let result = json(bestsub(&command).arg("--report").arg(&page));
            let (first, second) = rows(&result).split_at(rows(&result).len() / 2);
            assert!(first.iter().map(|row| row["measure"].as_str().unwrap()).eq(measures.split(' ')));
            for (first, second) in
                first.iter().zip(second).filter(|(row, _)| row["measure"] != "calibration_slope")
            {
                let [own, other, difference] =
                    [&second["estimate"], &first["estimate"], &second["difference"]]
                        .map(|value| value.as_f64().unwrap());
                assert!(
                    (own - other - difference).abs() < 1e-9 && second["se_difference"].is_f64(),
                    "{command}"
                );
                if scheme == itself {
                    assert_close(own, second["apparent"].as_f64().unwrap(), 1e-12);
                }
            }
            assert_eq!(std::fs::read_to_string(&page).unwrap().matches("<svg").count(), 2);
            assert_eq!(
                stdout(bestsub(&command).args(["--format", "csv"])).lines().count(),
                1 + rows(&result).len()
            );
        }
    }
}

#[test]
fn test_data_are_read_as_the_training_data_were() {
    let folder = tempfile::tempdir().unwrap();
    let text = std::fs::read_to_string(in_repository("data/birthwt.csv")).unwrap();
    // The columns are reversed, the reference level is absent, and one row is incomplete.
    let reversed = |line: &str| Vec::from_iter(line.rsplit(',')).join(",") + "\n";
    let kept = text.lines().filter(|line| !line.contains("black")).chain(["1,20,NA,white,1,0,1,1,0,2000"]);
    let (test, saved) = (folder.path().join("test.csv"), folder.path().join("fit.json"));
    std::fs::write(&test, String::from_iter(kept.clone().map(reversed))).unwrap();
    let result = json(bestsub(&format!("{BIRTHWT} --methods bss --rules aic --test")).arg(&test));
    stdout(bestsub(&format!("{} --select aic --out", BIRTHWT.replace("validate", "fit"))).arg(&saved));
    let predictions = json(bestsub("predict").arg(&saved).arg(&test));
    let pairs = predictions["predictions"].as_array().unwrap().iter().zip(kept.skip(1));
    let errors = Vec::from_iter(
        pairs.filter_map(|(risk, line)| Some(risk.as_f64()? - f64::from(line.starts_with('1')))),
    );
    assert_eq!(
        (&result["test"]["rows_used"], &result["test"]["rows_dropped"]),
        (&errors.len().into(), &1.into())
    );
    let brier = errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64;
    assert_close(rows(&result)[2]["estimate"].as_f64().unwrap(), brier, 1e-10);
}

#[test]
fn a_winner_is_named_only_where_there_is_one() {
    let finding = |flags: &str| stdout(&mut bestsub(&format!("{DIABETES} {flags}"))).replace('\n', " ");
    assert!(finding("--methods bss,forward --rules bic").contains("No method clearly predicts best"));
    assert!(
        finding("--methods forward --rules aic,p=1e-60").contains("Forward selection by AIC predicts best")
    );
    assert!(finding("--methods backward").contains("has a validated RMSE of"));
}

#[test]
fn leaving_one_out_is_not_repeated_and_has_no_auc() {
    let command = format!("{BIRTHWT} --methods backward --folds 189");
    let result = json(&mut bestsub(&command));
    assert_eq!((&result["resamples"], &rows(&result)[1]["estimate"]), (&189.into(), &Value::Null));
    assert!(stdout(&mut bestsub(&command)).replace('\n', " ").contains("use fewer --folds"));
}

#[test]
fn settings_that_contradict_each_other_are_refused() {
    for (flags, words) in [
        ("--scheme bootstrap --repeats 3", "--repeats is for --scheme cv"),
        ("--resamples 50", "--resamples is for --scheme bootstrap"),
        ("--scheme test", "needs --test"),
        ("--scheme bootstrap --test data/diabetes.csv", "not both"),
        ("--folds 443", "442 at most"),
        ("--methods lasso,lasso", "listed twice"),
        ("--methods lasso --rules p=0.05", "not lasso"),
        ("--methods lasso --work-limit 1", "none of the methods takes --work-limit"),
        ("--measure auc", "cannot rank linear models"),
        ("--horizon 5", "--family cox"),
        ("--test data/pbc.csv", "pbc.csv"),
        ("--save-folds data/diabetes.csv", "diabetes.csv"),
    ] {
        assert_refused(&mut bestsub(&format!("{DIABETES} {flags}")), &[words]);
    }
}
