//! Results as terminal tables, JSON, CSV and HTML with figures. No statistics are computed here.

mod cell;
mod compare;
mod csv;
mod file;
mod fit;
mod html;
mod json;
mod pace;
mod page;
mod plot;
mod setting;
mod simulated;
mod stability;
mod study;
mod table;
mod text;
mod tidy;
mod validate;

pub(crate) use self::csv::CsvWriter;
pub(crate) use cell::Cell;
#[doc(hidden)]
pub use file::write_atomically;
pub(crate) use file::{check_output, exit_without_drafts, resolve};
pub use json::write_json;
#[doc(hidden)]
pub use pace::Pace;
pub use page::Page;
pub(crate) use simulated::write_simulated;
pub use study::save_study;
pub use table::Table;
pub(crate) use text::printable;
use text::{percent, significant};

/// A result in each form that users can ask for. Its JSON comes from [`write_json`].
pub trait Report: serde::Serialize {
    /// What the terminal shows: short enough to read, and without figures.
    fn summary(&self) -> Page;

    /// The tidy records of the CSV form.
    fn records(&self) -> Table;

    /// The full report, which opens with the finding.
    fn page(&self) -> Page;
}
