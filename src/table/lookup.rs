//! The columns of new rows, read as a fitted model expects them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::cell::{Cell, MISSING_LEVEL, same_label};
use super::frame::Frame;
use crate::Result;
use crate::error::option;
use crate::wording::{listed, quoted};

const WANTED_BY: &str = "cannot predict";

impl Frame {
    /// The values of a numeric column, with NaN for a missing one.
    pub(crate) fn numbers_named(&self, name: &str) -> Result<&[f64]> {
        let column = self.find(name, WANTED_BY)?;
        self.require_numbers(column, &format!("correct it, or use {} for a missing value", option("na")))?;
        self.refuse_missing_code(column)?;
        Ok(self.packed(column))
    }

    /// For each row, which of the given levels a column holds.
    pub(crate) fn levels_named(&self, name: &str, levels: &[String]) -> Result<Vec<Option<usize>>> {
        let column = self.find(name, WANTED_BY)?;
        let (mut seen, missing) = (HashMap::new(), levels.iter().position(|level| level == MISSING_LEVEL));
        let level_in =
            |(row, packed): (usize, &f64)| match (Cell::unpack(*packed), seen.entry(packed.to_bits())) {
                (Cell::Missing, _) => Ok(missing),
                (_, Entry::Occupied(known)) => Ok(Some(*known.get())),
                (cell, Entry::Vacant(new)) => {
                    let label = self.label(cell);
                    let alike = || levels.iter().position(|level| same_label(level, &label));
                    let level =
                        levels.iter().position(|level| *level == label).or_else(alike).ok_or_else(|| {
                            let levels = listed(levels.iter().map(|level| quoted(level)));
                            self.fault(
                                row,
                                column,
                                format!("is a level that the fit never saw; it knows {levels}"),
                            )
                        })?;
                    Ok(Some(*new.insert(level)))
                }
            };
        self.packed(column).iter().enumerate().map(level_in).collect()
    }
}
