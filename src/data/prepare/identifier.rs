//! Columns of numbers that label rows. Only a name can tell them from measurements: years and doses count up too.

use std::collections::HashSet;

use crate::table::Frame;
use crate::table::frame::Origin;

/// Names of identifiers in their own right.
const IDENTIFIERS: &str = "patient subject participant seqn mrn";
/// What an identifier is of, in names such as `subjid` and `patient_no`.
const UNITS: &str =
    "patient pat pt subject subj usubj participant person sample record row case study user customer fam hh";
/// Words that would pass for an initial and `id`.
const WORDS: &str = "aid bid kid lid mid";
/// Names that measurements have too, so that the numbers must all differ.
const ROW_LABELS: &str = "index idx row rowname rownames row.names obs no nr # sample record";

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

/// Whether a name is an identifier's: `id`, `patient_id`, `customerID`, `pid`, `IID`, `SUBJID`, `patno`; not `lipid`.
pub(super) fn names_identifier(name: &str) -> bool {
    let lower = name.to_lowercase();
    let words = || lower.split(|character: char| !character.is_alphanumeric());
    let joined: String = words().collect();
    let camel_stem = name.strip_suffix("ID").or(name.strip_suffix("Id"));
    let of_unit = |ending| joined.strip_suffix(ending).is_some_and(|stem| is_among(stem, UNITS));
    words().any(|word| word == "id")
        || camel_stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || (lower.len() == 3 && lower.ends_with("id") && !is_among(&lower, WORDS))
        || ["id", "no", "nr", "number"].into_iter().any(of_unit)
        || is_among(&lower, IDENTIFIERS)
}

impl Frame {
    /// The names of the numeric columns that [`prepare`](Self::prepare) takes for identifiers, unless they are named.
    pub fn numeric_identifiers(&self) -> impl Iterator<Item = &str> {
        let is_identifier =
            |&column: &usize| !self.factors.contains(&column) && self.numbers_the_rows(column);
        (0..self.names.len()).filter(is_identifier).map(|column| self.names[column].as_str())
    }

    /// Whether a numeric column labels the rows, or the subjects that several rows belong to.
    pub(super) fn numbers_the_rows(&self, column: usize) -> bool {
        let (name, cells) = (self.names[column].as_str(), self.packed(column));
        let distinct_whole = || {
            let is_whole = cells.iter().all(|cell| cell.is_nan() || cell.fract() == 0.0);
            let present = cells.iter().filter(|cell| is_whole && !cell.is_nan());
            present.map(|cell| cell.to_bits()).collect::<HashSet<_>>().len()
        };
        // PLINK names each sample's parents after the sample itself.
        let is_parent = is_among(name, "PAT MAT") && self.names[..column].iter().any(|name| name == "IID");
        if names_identifier(name) || is_parent {
            // Two values are an indicator.
            return distinct_whole() > 2;
        }
        // What pandas and R call an unnamed column when they read it back.
        let was_unnamed = name.starts_with("Unnamed: ")
            || name.starts_with("...")
            || (name == "X"
                && column == 0
                && cells.iter().zip(1..).all(|(&cell, row)| cell == f64::from(row)));
        // The first row of a transposed table usually names the samples.
        let is_header = column == 0 && matches!(self.origin, Origin::Transposed(_));
        (was_unnamed || is_header || is_among(&name.to_lowercase(), ROW_LABELS))
            && distinct_whole() == cells.len()
    }
}
