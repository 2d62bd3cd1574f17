//! The values of a column in the rows in use, as numbers or as levels.

use std::collections::HashMap;

use crate::table::Frame;
use crate::table::cell::Cell;
use crate::wording::{listed, quoted};

/// The distinct labels of a column in byte order, and which of them each row in use has.
pub(super) struct Levels {
    pub labels: Vec<String>,
    pub codes: Vec<u32>,
}

impl Frame {
    pub(super) fn numbers(&self, column: usize, rows: &[u32]) -> Vec<f64> {
        let cells = self.packed(column);
        rows.iter().map(|&row| cells[row as usize]).collect()
    }

    pub(super) fn levels(&self, column: usize, rows: &[u32]) -> Levels {
        let cells = self.packed(column);
        // 0 and -0 are one level.
        let keys = || {
            rows.iter()
                .map(|&row| cells[row as usize])
                .map(|cell| if cell == 0.0 { 0 } else { cell.to_bits() })
        };
        let mut codes: HashMap<u64, u32> = HashMap::new();
        keys().for_each(|key| *codes.entry(key).or_default() = 0);
        let mut labelled: Vec<_> =
            codes.keys().map(|&key| (self.label(Cell::unpack(f64::from_bits(key))), key)).collect();
        labelled.sort_unstable();
        codes.extend(labelled.iter().map(|(_, key)| *key).zip(0..));
        let labels = labelled.into_iter().map(|(label, _)| label.into_owned()).collect();
        Levels { labels, codes: keys().map(|key| codes[&key]).collect() }
    }
}

impl Levels {
    pub fn in_words(&self) -> String {
        listed(self.labels.iter().map(|label| quoted(label)))
    }

    /// The first row with the rarest label, which is the likeliest slip.
    pub fn row_of_rarest(&self, rows: &[u32]) -> usize {
        let mut counts = vec![0usize; self.labels.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        self.codes
            .iter()
            .zip(rows)
            .min_by_key(|(code, _)| counts[**code as usize])
            .map_or(0, |(_, &row)| row as usize)
    }
}
