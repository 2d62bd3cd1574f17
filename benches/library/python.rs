//! The library's side of the comparison with the Python package: the same fit of the same columns.

use bestsub::Control;
use bestsub::data::{Column, Frame, Roles};
use bestsub::method::Procedure;
use serde_json::Value;

use crate::{Outcome, median_seconds};

/// Times the way from columns in memory to a fit. The file holds doubles, column after column, the response last.
pub fn fit_columns(file: &str, rows: &str, procedure: &str) -> Outcome<Value> {
    let bytes = std::fs::read(file)?;
    let values: Vec<f64> = bytes.as_chunks::<8>().0.iter().map(|&value| f64::from_ne_bytes(value)).collect();
    let columns: Vec<&[f64]> = values.chunks(rows.parse()?).collect();
    let procedure = serde_json::from_str::<Procedure>(procedure)?;
    let roles = Roles::linear(format!("x{}", columns.len() - 1));
    let seconds = median_seconds(|| {
        let named =
            columns.iter().enumerate().map(|(j, column)| (format!("x{j}"), Column::Numbers(column.to_vec())));
        let data = Frame::from_columns(named)?.prepare(&roles)?;
        bestsub::fit::fit(&data, &procedure.clone().or_default_rule(&data.dataset), &Control::default())
    })?;
    Ok(seconds.into())
}
