//! R's splines and their like in validation. Workers ask, and R's thread learns them from each training set.

use std::sync::Arc;

use bestsub::Error;
use bestsub::data::Prepared;
use serde_json::Value;

use crate::job::Line;
use crate::to_r::Output;

pub fn install(data: Prepared, line: &Arc<Line>) -> Prepared {
    let line = Arc::clone(line);
    data.learning_by(move |rows| {
        let rows = Output::Numbers(rows.iter().map(|&row| f64::from(row) + 1.0).collect());
        let answer: Value = line.ask(Output::List(vec![("training_rows", rows)]))?;
        serde_json::from_value(answer).map_err(|error| Error::Failed(error.to_string()))
    })
}
