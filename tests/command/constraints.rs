//! Constraints as flags, in reports and in study files.

use serde_json::json;

use crate::support::{assert_refused, bestsub, json, stdout};

const FIT: &str = "fit data/diabetes.csv --formula y~bmi*ltg+ns(age,df=2)+tc+ldl+map";

#[test]
fn flags_repeat_and_name_terms_that_hold_commas_and_signs() {
    let flags = "--at-most-one tc,ldl --at-most-one ns(age,df=2),map --requires ns(age,df=2)=tc --requires ltg=ldl \
        --cost ns(age,df=2)=2,ltg:bmi=1.5 --cost map=1 --budget 2 --at-least-one ns(age,df=2),ldl";
    let result = json(&mut bestsub(&format!("{FIT} {flags}")));
    assert_eq!(result["infeasible_sizes"], json!([5, 6, 7]));
    assert_eq!(result["models"][3]["terms"], json!(["bmi", "ltg", "ldl", "map"]));
    let text =
        stdout(&mut bestsub(&format!("{FIT} {flags}"))).split_whitespace().collect::<Vec<_>>().join(" ");
    for words in ["strong hierarchy; at most one of tc,ldl", "admit no subset at k = 5..7"] {
        assert!(text.contains(words), "{text}");
    }
    assert_refused(
        &mut bestsub(&format!("{FIT} {flags} --include tc,ltg")),
        &["--include ltg,tc", "--at-most-one tc,ldl", "--requires ltg=ldl"],
    );
    assert_refused(
        &mut bestsub(&format!("{FIT} --max-correlation 0.5 --method enet")),
        &["--max-correlation"],
    );
}

#[cfg(feature = "highs")]
#[test]
fn the_other_back_end_confirms_the_admissible_optimum() {
    let result = json(&mut bestsub(&format!("{FIT} --at-most-one map,ltg --select bic --verify")));
    let checks = result["verification"]["sizes"].as_array().unwrap();
    assert_eq!(checks.len(), 6);
    for check in checks.iter().chain([&result["verification"]["choice"]]) {
        assert_eq!(check["verdict"], "confirmed");
    }
}

#[test]
fn comparisons_and_studies_keep_constraints_or_refuse_them() {
    let (folder, design) =
        (tempfile::tempdir().unwrap(), "--design independent --n 60 --p 6 --true 2 --snr 9 --replicates 3");
    let recalls = |summary: &serde_json::Value| {
        Vec::from_iter(summary.as_array().unwrap().iter().map(|row| row["mean_recall"].as_f64().unwrap()))
    };
    let compared = json(&mut bestsub(&format!("compare {design} --methods bss,forward --at-most-one x1,x2")));
    assert_eq!(recalls(&compared["summary"]), [0.5, 0.5]);
    assert_refused(
        &mut bestsub(&format!("compare {design} --at-most-one x1,x2")),
        &["lasso", "--at-most-one"],
    );
    let study = "methods = ['bss']\nreplicates = 3\n[constraints]\nat_most_one = [['x1', 'x2']]\n\
        [[grid]]\ndesign = 'independent'\nn = 60\np = 6\ntrue = 2\nsnr = 9\n";
    std::fs::write(folder.path().join("study.toml"), study).unwrap();
    let studied = json(bestsub("study study.toml --out results").current_dir(&folder));
    assert_eq!(recalls(&studied["overall"]), [0.5]);
}
