//! Rates, strata, intervals at risk, clusters, Firth's estimates and predictions against R. `clinical.R` has the calls.

use serde_json::Value;

use crate::support::{bestsub, expected, json};

/// The value at a path of fields, in which a row of a table goes by its name.
fn at<'a>(model: &'a Value, path: &str) -> &'a Value {
    path.split('/').fold(model, |value, step| match value.as_array() {
        Some(rows) => rows.iter().find(|row| row["name"] == step).unwrap_or(&Value::Null),
        None => &value[step],
    })
}

#[test]
fn fits_and_predictions_match() {
    let (folder, reference, mut wrong) = (tempfile::tempdir().unwrap(), expected("clinical"), Vec::new());
    let saved = folder.path().join("fit.json");
    for case in reference["cases"].as_array().unwrap() {
        let command = case["command"].as_str().unwrap();
        let mut compare = |place: &str, ours: &Value, theirs: &Value| {
            let (theirs, tolerance) = (theirs.as_f64().unwrap(), case["tolerance"].as_f64().unwrap());
            // R takes some p-values from 1, which costs the smallest their digits.
            if !ours.as_f64().is_some_and(|ours| (ours - theirs).abs() <= tolerance * theirs.abs() + 1e-14) {
                wrong.push(format!("{command}: {place} is {ours}, not {theirs}"));
            }
        };
        let fit = json(&mut bestsub(command));
        let model = fit.get("selected").unwrap_or(&fit["models"][0]);
        case["values"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(path, value)| compare(path, at(model, path), value));
        std::fs::write(&saved, fit.to_string()).unwrap();
        for asked in case["predictions"].as_array().unwrap() {
            let [data, flags] = [&case["data"], &asked["flags"]].map(|text| text.as_str().unwrap());
            let ours = json(bestsub(&format!("predict {flags}")).arg(&saved).arg(data));
            for (name, column) in asked["columns"].as_object().unwrap() {
                for (row, theirs) in asked["rows"].as_array().unwrap().iter().zip(column.as_array().unwrap())
                {
                    compare(name, &ours[name][row.as_u64().unwrap() as usize - 1], theirs);
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
