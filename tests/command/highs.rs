//! `--backend highs`, `--big-m`, `--verify` and `--export-model`. SCIP solves the exported files in CI.

use crate::support::{assert_refused, bestsub, stdout};

const DIABETES: &str = "fit data/diabetes.csv -y y";
const LOGISTIC: &str = "fit data/birthwt.csv -y low --exclude bwt --family logistic";

#[cfg(feature = "highs")]
mod solving {
    use serde_json::Value;

    use super::*;
    use crate::support::{assert_close, json};

    fn list(array: &Value) -> &[Value] {
        array.as_array().unwrap()
    }

    #[test]
    fn highs_finds_the_native_subsets_inside_proved_bounds() {
        let [native, highs] =
            ["native", "highs"].map(|backend| json(bestsub(DIABETES).args(["--backend", backend])));
        assert_eq!(list(&highs["models"]).len(), 10);
        for (model, other) in list(&highs["models"]).iter().zip(list(&native["models"])) {
            let certificate = &model["certificate"];
            assert_eq!(model["terms"], other["terms"]);
            assert_eq!(
                (&certificate["status"], &certificate["tolerance"]),
                (&"optimal".into(), &1e-6.into())
            );
            assert_eq!(certificate["coefficient_bounds"]["proved"], true);
            assert!(
                certificate["nodes"].as_u64().unwrap() > 0 && certificate["seconds_to_proof"].is_number()
            );
        }
    }

    #[test]
    fn a_box_that_is_too_small_is_reported_and_proves_nothing_outside() {
        let optimum = json(bestsub(DIABETES).args(["--k", "3"]))["models"][0]["rss"].as_f64().unwrap();
        let fit = json(&mut bestsub(&format!("{DIABETES} --k 3 --backend highs --big-m 0.01")));
        let certificate = &fit["models"][0]["certificate"];
        assert_eq!(certificate["status"], "optimal_within_bounds");
        assert_eq!(certificate["coefficient_bounds"]["proved"], false);
        assert_close(certificate["coefficient_bounds"]["upper"][0].as_f64().unwrap(), 0.01, 1e-12);
        assert!(certificate["lower_bound"].as_f64().unwrap() <= optimum);
    }

    #[test]
    fn each_back_end_confirms_the_other() {
        for (backend, other) in [("native", "highs"), ("highs", "native")] {
            let fit = json(&mut bestsub(&format!("{DIABETES} --k 2..5 --verify --backend {backend}")));
            assert_eq!(fit["verification"]["backend"], other);
            let verdicts: Vec<_> =
                list(&fit["verification"]["sizes"]).iter().map(|check| &check["verdict"]).collect();
            assert_eq!(verdicts, ["confirmed"; 4]);
        }
        assert!(
            stdout(bestsub(DIABETES).args(["--k", "2,3", "--verify"])).contains("HiGHS confirms k = 2..3.")
        );
        let hurried = json(&mut bestsub(&format!("{DIABETES} --k 3 --verify --time-limit 0")));
        assert_eq!(hurried["verification"]["sizes"][0]["verdict"], "out_of_time");
    }
}

#[cfg(not(feature = "highs"))]
#[test]
fn a_build_without_highs_says_so() {
    assert_refused(bestsub(DIABETES).args(["--backend", "highs"]), &["no HiGHS"]);
    assert_refused(bestsub(DIABETES).arg("--verify"), &["no HiGHS"]);
}

#[test]
fn only_the_quadratic_model_has_sos_sets() {
    let folder = tempfile::tempdir().unwrap();
    for (name, formulation) in [("a.lp", "milp"), ("b.lp", "sos1"), ("c.mps", "milp"), ("d.mps", "sos1")] {
        let path = folder.path().join(name);
        stdout(
            bestsub(DIABETES).args(["--k", "3", "--formulation", formulation, "--export-model"]).arg(&path),
        );
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.contains("z3_bmi"));
        assert_eq!(text.lines().any(|line| line == "SOS"), formulation == "sos1");
    }
}

#[test]
fn what_has_no_mixed_integer_model_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let export = |arguments: &str, name: &str, words: &[&str]| {
        assert_refused(bestsub(arguments).arg("--export-model").arg(folder.path().join(name)), words);
    };
    export(DIABETES, "model.lp", &["one size"]);
    export(&format!("{DIABETES} --k 3"), "model.txt", &[".lp or .mps"]);
    export(&format!("{DIABETES} --k 3 --method forward"), "model.lp", &["--method bss"]);
    export(&format!("{LOGISTIC} --k 3"), "model.lp", &["linear"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    assert_refused(bestsub(LOGISTIC).arg("--verify"), &["--verify", "linear"]);
    assert_refused(bestsub(LOGISTIC).args(["--backend", "highs"]), &["linear"]);
}
