//! The sizes beyond which input is refused, and the one from which threads pay.

/// The most values in a table: 16 GB of numbers.
pub(crate) const MOST_CELLS: usize = 2_000_000_000;
/// The most columns in a table.
pub(crate) const MOST_COLUMNS: usize = 2_000_000;
/// The most bytes of text, once unpacked.
pub(crate) const MOST_BYTES: u64 = 64 << 30;
/// The most bytes in a line.
pub(crate) const LONGEST_LINE: usize = 64 << 20;

/// The most bytes, once unpacked, in a workbook's table of strings or of styles. Held as strings they take up to five
/// times as much.
pub(crate) const LARGEST_WORKBOOK_PART: usize = 512 << 20;
/// The most bytes in the values of a sheet, written as text.
pub(crate) const LARGEST_SHEET: usize = 1 << 30;

/// Cells below which a pass over a frame is quicker on one thread than on several.
pub(crate) const PARALLEL_CELLS: usize = 1 << 18;

/// Refuses a matrix beyond the limits of a table.
pub(crate) fn require_cells(rows: usize, columns: usize, what: &str) -> crate::Result<()> {
    let limits = format!("the limits are {MOST_CELLS} values and {MOST_COLUMNS} columns");
    let is_within = rows.saturating_mul(columns) <= MOST_CELLS && columns <= MOST_COLUMNS;
    crate::error::require_all([(is_within, format!("{what} has {rows} x {columns} values; {limits}"))])
}
