//! The envelope of every JSON document.

use std::io::{self, Write};

use serde::Serialize;

#[derive(Serialize)]
struct Envelope<'a, T> {
    format_version: u32,
    version: &'static str,
    #[serde(flatten)]
    result: &'a T,
}

/// Writes `format_version` and `version`, then the result's own fields at full precision.
pub fn write_json(mut out: impl Write, result: &impl Serialize) -> io::Result<()> {
    let envelope =
        Envelope { format_version: crate::FORMAT_VERSION, version: env!("CARGO_PKG_VERSION"), result };
    serde_json::to_writer_pretty(&mut out, &envelope)?;
    writeln!(out)
}
