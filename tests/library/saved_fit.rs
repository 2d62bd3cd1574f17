//! The JSON of a fit holds all of it, and every kind of fit has a report.

use bestsub::Control;
use bestsub::data::{Column, Frame, Roles};
use bestsub::fit::{Fit, fit};
use bestsub::method::Procedure;
use bestsub::report::{Report, write_json};

/// Columns at this scale: one fits exactly, one repeats another, and one separates the classes.
fn awkward(scale: f64, rows: u32) -> Frame {
    let column =
        |value: fn(f64) -> f64| Column::Numbers((1..=rows).map(|row| value(row.into()) * scale).collect());
    let class = Column::Numbers((1..=rows).map(|row| f64::from(row > 2)).collect());
    let columns = [
        ("y", column(|row| row)),
        ("class", class),
        ("exact", column(|row| 3.0 * row)),
        ("wave", column(f64::sin)),
        ("again", column(f64::sin)),
    ];
    Frame::from_columns(columns).unwrap()
}

#[test]
fn awkward_data_give_a_fit_that_survives_json_and_draws_or_a_refusal() {
    let mut fitted = 0;
    for (scale, rows) in [(1.0, 3), (1.0, 12), (1e-100, 12), (1e100, 12)] {
        for roles in [Roles::linear("y"), Roles::logistic("class"), Roles::cox("y", "class")] {
            let data = awkward(scale, rows).prepare(&roles).unwrap();
            for method in ["bss", "forward", "backward", "lasso"] {
                for (k, select) in [(None, None), (Some("0"), None), (None, Some("bic")), (None, Some("cv"))]
                {
                    let mut procedure = Procedure::new(method.parse().unwrap());
                    procedure.k = k.map(|k| k.parse().unwrap());
                    procedure.select = select.map(|rule| rule.parse().unwrap());
                    (procedure.tuning.folds, procedure.lambdas) = (3, (method == "lasso").then_some(5));
                    let case = format!("{scale:e} x {rows}, {}, {method}, {k:?}, {select:?}", roles.family);
                    match fit(&data, &procedure, &Control::default()) {
                        Ok(result) => check(&result, &case),
                        Err(bestsub::Error::Input(_) | bestsub::Error::Degenerate { .. }) => continue,
                        Err(other) => panic!("{case}: {other}"),
                    }
                    fitted += 1;
                }
            }
        }
    }
    assert!(fitted > 100, "{fitted}");
}

fn check(result: &Fit, case: &str) {
    let mut json = Vec::new();
    write_json(&mut json, result).unwrap();
    let read: Fit = serde_json::from_slice(&json).expect(case);
    assert_eq!(&read, result, "{case}");
    let (text, html) = (result.summary().to_text(), result.page().to_html().expect(case));
    assert!(!text.contains("NaN") && !html.contains("NaN"), "{case}: {text}");
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{case}: {text}");
    result.records().write_csv(std::io::sink()).expect(case);
}

#[test]
fn an_interruption_keeps_firths_estimates_and_leaves_out_their_profiles() {
    let roles = Roles { exclude: vec!["bwt".into()], ..Roles::logistic("low") };
    let data = crate::support::models::bundled("birthwt", &roles);
    let (procedure, stopped) =
        (Procedure { k: "8".parse().ok(), firth: true, ..Procedure::default() }, Control::default());
    stopped.interrupt();
    let [whole, cut] =
        [&Control::default(), &stopped].map(|control| fit(&data, &procedure, control).unwrap());
    let rows = |fit: &Fit| fit.models[0].uncertainty.clone().unwrap().estimates;
    assert!(cut.interrupted && cut.summary().to_text().contains("before some of the profiles"));
    assert_eq!(rows(&cut).len(), 10);
    for (whole, cut) in rows(&whole).into_iter().zip(rows(&cut)) {
        assert_eq!((whole.estimate, whole.standard_error), (cut.estimate, cut.standard_error));
        assert!(whole.inference.is_some() && cut.inference.is_none());
    }
}
