//! One cell of the matrix of methods, families and rules.

use std::hint::black_box;
use std::time::Instant;

use bestsub::Control;
use bestsub::data::{Frame, ReadOptions, Roles};
use bestsub::fit::fit;
use bestsub::method::Procedure;
use bestsub::report::Report;
use bestsub::stability::{Resampling, stability};
use bestsub::validate::{Settings, validate};
use serde_json::{Value, json};

use crate::Outcome;

/// The seconds of one workflow, from a table in memory.
pub fn workflow(name: &str, file: &str, family: &str, procedure: &str, resamples: &str) -> Outcome<Value> {
    let frame = Frame::read(file, &ReadOptions::default())?;
    let roles = match family {
        "logistic" => Roles::logistic("y"),
        "poisson" => Roles::poisson("y"),
        "cox" => Roles::cox("y", "status"),
        _ => Roles::linear("y"),
    };
    let procedure: Procedure = serde_json::from_str(procedure)?;
    let resampling = Resampling { resamples: resamples.parse()?, ..Resampling::default() };
    let limit = procedure.time_limit.map_or(json!({}), |seconds| json!({ "time_limit": seconds }));
    let validation = json!({ "methods": [procedure.method], "rules": [procedure.select], "options": limit });
    let validation =
        Settings { folds: resampling.resamples, repeats: 1, ..serde_json::from_value(validation)? };
    let (control, start) = (Control::default(), Instant::now());
    let data = frame.prepare(&roles)?;
    match name {
        "stability" => drop(black_box(stability(&data, &procedure, &resampling, &control)?)),
        "validate" => drop(black_box(validate(&data, None, &validation, &control)?)),
        "report" => drop(black_box(fit(&data, &procedure, &control)?.page().to_html()?)),
        _ => drop(black_box(fit(&data, &procedure, &control)?)),
    }
    Ok(start.elapsed().as_secs_f64().into())
}
