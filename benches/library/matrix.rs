//! One cell of the matrix of methods, families and rules.

use std::hint::black_box;
use std::time::Instant;

use bestsub::Control;
use bestsub::data::{Frame, ReadOptions, Roles};
use bestsub::fit::fit;
use bestsub::method::Procedure;
use bestsub::report::Report;
use bestsub::stability::{Resampling, stability};
use serde_json::Value;

use crate::Outcome;

/// The seconds of one `fit`, `report` or `stability`, from a table in memory.
pub fn workflow(name: &str, file: &str, family: &str, procedure: &str, resamples: &str) -> Outcome<Value> {
    let frame = Frame::read(file, &ReadOptions::default())?;
    let roles = match family {
        "logistic" => Roles::logistic("y"),
        "cox" => Roles::cox("y", "status"),
        _ => Roles::linear("y"),
    };
    let procedure: Procedure = serde_json::from_str(procedure)?;
    let resampling = Resampling { resamples: resamples.parse()?, ..Resampling::default() };
    let (control, start) = (Control::default(), Instant::now());
    let data = frame.prepare(&roles)?;
    match name {
        "stability" => drop(black_box(stability(&data, &procedure, &resampling, &control)?)),
        "report" => drop(black_box(fit(&data, &procedure, &control)?.page().to_html()?)),
        _ => drop(black_box(fit(&data, &procedure, &control)?)),
    }
    Ok(start.elapsed().as_secs_f64().into())
}
