//! A simulated data set as CSV.

use std::io::{self, Write};

use super::{Cell, CsvWriter};
use crate::data::Response;
use crate::replicate::Simulated;

/// Writes the response as `y`, and then the predictors, at full precision.
pub fn write_simulated(out: impl Write, simulated: &Simulated) -> io::Result<()> {
    let data = &simulated.data;
    let Response::Linear(y) = data.response() else {
        return Err(io::Error::other("only a linear response can be written"));
    };
    let names = data.column_names().iter().map(String::as_str);
    let mut writer = CsvWriter::new(out, ["y"].into_iter().chain(names))?;
    for (&y, row) in y.iter().zip(data.x().row_iter()) {
        writer.row([y].iter().chain(&row).map(|&value| Cell::Number(value)))?;
    }
    writer.finish()
}
