//! The values of a column in the rows in use, as numbers or as levels.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::roles::Roles;
use crate::error::{Message, option};
use crate::table::Frame;
use crate::table::cell::{Cell, MISSING_LEVEL, same_label};
use crate::wording::{listed, quoted};
use crate::{Error, Result};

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
        let label = |key| match Cell::unpack(f64::from_bits(key)) {
            Cell::Missing => MISSING_LEVEL.into(),
            cell => self.label(cell),
        };
        let mut labelled: Vec<_> = codes.keys().map(|&key| (label(key), key)).collect();
        labelled.sort_unstable();
        let distinct = Vec::from_iter(labelled.chunk_by(|a, b| a.0 == b.0));
        codes.extend(
            distinct.iter().zip(0..).flat_map(|(keys, code)| keys.iter().map(move |(_, key)| (*key, code))),
        );
        let labels = distinct.iter().map(|keys| keys[0].0.to_string()).collect();
        Levels { labels, codes: keys().map(|key| codes[&key]).collect() }
    }
}

impl Levels {
    /// The level of this label, which an option named.
    pub fn find(&self, label: &str, column: &str, wanted_by: &str) -> Result<usize> {
        let alike = || self.labels.iter().position(|other| same_label(other, label.trim()));
        self.labels.iter().position(|other| other == label).or_else(alike).ok_or_else(|| {
            let (label, column, labels) = (quoted(label), quoted(column), self.in_words());
            Error::input(format!(
                "{}: no row in use has {label} in {column}, which holds {labels}",
                option(wanted_by)
            ))
        })
    }

    /// Puts the column's reference level first, and that of missing values last.
    pub fn arrange(&mut self, column: &str, roles: &Roles) -> Result<()> {
        let reference =
            roles.references.get(column).map(|label| self.find(label, column, "reference")).transpose()?;
        let rank = |level: usize| (Some(level) != reference, self.labels[level] == MISSING_LEVEL);
        self.sort_by(&Vec::from_iter((0..self.labels.len()).map(rank)));
        Ok(())
    }

    /// Puts 2 before 10, as R's `factor` does where all labels are numbers.
    pub fn sort_as_numbers(&mut self) {
        let number =
            |label: &String| if label == MISSING_LEVEL { Some(f64::INFINITY) } else { label.parse().ok() };
        if let Some(numbers) = self.labels.iter().map(number).collect::<Option<Vec<f64>>>() {
            self.sort_by(
                &numbers
                    .iter()
                    .map(|number| if number.is_nan() { f64::MAX } else { *number })
                    .collect::<Vec<_>>(),
            );
        }
    }

    fn sort_by(&mut self, ranks: &[impl PartialOrd]) {
        let mut order = Vec::from_iter(0..self.labels.len());
        order.sort_by(|&a, &b| ranks[a].partial_cmp(&ranks[b]).unwrap_or(std::cmp::Ordering::Equal));
        let mut new_code = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&old, new)| new_code[old] = new);
        self.codes.iter_mut().for_each(|code| *code = new_code[*code as usize]);
        self.labels = order.into_iter().map(|old| std::mem::take(&mut self.labels[old])).collect();
    }

    /// A remark on labels that differ only by what a slip in typing changes: case, the width of letters, and a full stop
    /// at the end.
    pub fn lookalikes(&self, name: &str) -> Option<Message> {
        let folded =
            |label: &str| String::from_iter(label.trim_end_matches('.').nfkc().flat_map(char::to_lowercase));
        let mut seen = HashSet::new();
        let label = self.labels.iter().find(|label| !seen.insert(folded(label)))?;
        let alike = self.labels.iter().filter(|other| folded(other) == folded(label));
        Some(format!("{} are separate levels of {name}.", listed(alike.map(|label| quoted(label)))).into())
    }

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
