//! A simulated data set as CSV.

use std::io::{self, Write};

use super::{Cell, CsvWriter};
use crate::replicate::Simulated;

/// Writes the response as `y`, or `time` and `status`, and then the predictors, at full precision.
pub fn write_simulated(out: impl Write, simulated: &Simulated) -> io::Result<()> {
    let (data, response) = (&simulated.data, simulated.response_columns());
    let own = Vec::from_iter(response.iter().map(|(name, _)| *name));
    let apart = |name: &String| if own.contains(&name.as_str()) { format!("{name}.1") } else { name.clone() };
    let names = Vec::from_iter(data.column_names().iter().map(apart));
    let mut writer = CsvWriter::new(out, own.iter().copied().chain(names.iter().map(String::as_str)))?;
    for (i, row) in data.x().row_iter().enumerate() {
        writer.row(
            response.iter().map(|(_, values)| &values[i]).chain(&row).map(|&value| Cell::Number(value)),
        )?;
    }
    writer.finish()
}
