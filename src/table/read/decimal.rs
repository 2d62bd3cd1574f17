//! Which decimal mark a file uses: 1.5 settles it, but 1.500 does not.

use crate::table::cell::{Decimal, unsettled_mark};
use crate::wording::quoted;

/// This many values like 1.500 in a column of otherwise whole numbers are taken for grouped thousands.
const SUSPICIOUS: usize = 3;

/// What the values of one column say.
#[derive(Clone, Default)]
struct Evidence<'a> {
    /// Values that only one mark can read.
    points: usize,
    commas: usize,
    /// Values that the two marks read differently, with their lines.
    doubtful: Vec<(u32, &'a [u8])>,
    has_whole: bool,
}

impl<'a> Evidence<'a> {
    fn add(&mut self, line: u32, field: &'a [u8]) {
        if memchr::memchr2(b'.', b',', field).is_none() {
            self.has_whole |= field.last().is_some_and(u8::is_ascii_digit);
        } else if field.iter().nth_back(3) != Some(&b'.') && Decimal::Point.parse(field).is_some() {
            self.points += 1;
        } else {
            let text = String::from_utf8_lossy(field);
            match (Decimal::Point.parse_typeset(&text), Decimal::Comma.parse_typeset(&text)) {
                (Some(_), None) => self.points += 1,
                (None, Some(_)) => self.commas += 1,
                (Some(_), Some(_)) => self.doubtful.push((line, field)),
                (None, None) => {}
            }
        }
    }

    /// A value that looks like grouped thousands, though other columns use its separator as their decimal mark.
    fn contradiction(&self, mark: u8) -> Option<(u32, &'a [u8])> {
        let suspicious =
            self.points + self.commas == 0 && self.has_whole && self.doubtful.len() >= SUSPICIOUS;
        self.doubtful.first().copied().filter(|(_, field)| suspicious && field.contains(&mark))
    }
}

/// The mark, if the rows settle it; or a line whose value could be misread, and why.
pub(super) fn find<'a>(
    rows: impl Iterator<Item = (u32, &'a [Vec<u8>])>,
    delimiter: u8,
) -> Result<Option<Decimal>, (u32, String)> {
    let mut columns = Vec::new();
    for (line, fields) in rows {
        columns.resize(fields.len(), Evidence::default());
        columns.iter_mut().zip(fields).for_each(|(column, field)| column.add(line, field));
    }
    let points: usize = columns.iter().map(|column| column.points).sum();
    let commas: usize = columns.iter().map(|column| column.commas).sum();
    // Where most columns with such values also have others that settle the mark, three decimals are the file's habit.
    let doubtful = || columns.iter().filter(|column| !column.doubtful.is_empty());
    let is_habit =
        2 * doubtful().filter(|column| column.points + column.commas > 0).count() > doubtful().count();
    let contradiction =
        |mark| columns.iter().find_map(|column| column.contradiction(mark)).filter(|_| !is_habit);
    let (decimal, doubt) = match delimiter {
        _ if commas > points => (Some(Decimal::Comma), contradiction(b',')),
        // Commas between values go with decimal points, and semicolons come from where 1.500 is fifteen hundred.
        b',' => ((points > 0).then_some(Decimal::Point), None),
        b';' if points == 0 => (None, columns.iter().find_map(|column| column.doubtful.first().copied())),
        _ => ((points > 0).then_some(Decimal::Point), contradiction(b'.')),
    };
    match doubt {
        Some((line, field)) => {
            Err((line, format!("{} {}", quoted(&String::from_utf8_lossy(field)), unsettled_mark())))
        }
        None => Ok(decimal),
    }
}
