//! Whether a column is numeric, a factor, or no predictor at all.

use std::collections::HashSet;

use super::description::Reason;
use super::identifier::names_identifier;
use crate::Result;
use crate::error::{option, option_set};
use crate::table::Frame;
use crate::table::cell::{Cell, all_finite, same};

/// A text column with more levels is taken as a factor only when the user says so.
const MOST_LEVELS: usize = 100;
/// With more levels than this, values such as "12 mg" are measurements.
const MOST_NUMBER_LIKE_LEVELS: usize = 12;

const MONTHS: &str = "january february march april may june july august september october november december";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Numeric,
    Factor,
    Aside(Reason),
}

/// What the user has said about a column.
#[derive(Clone, Copy, Default)]
pub(super) struct Wishes {
    /// It was named as a predictor.
    pub named: bool,
    pub factor: bool,
    /// If it is a factor, its missing values are a level.
    pub missing_level: bool,
    /// A constant is of use, since there is no intercept.
    pub keep_constant: bool,
    /// The number of rows once their counts are written out, if they have any.
    pub written_rows: f64,
}

impl Frame {
    pub(super) fn kind(&self, column: usize, wishes: Wishes) -> Result<Kind> {
        let cells = self.packed(column);
        let present = || cells.iter().copied().filter(|&cell| Cell::unpack(cell) != Cell::Missing);
        let Some(first) = present().next() else { return Ok(Kind::Aside(Reason::Empty)) };
        if self.names[column].is_empty() {
            return Ok(Kind::Aside(Reason::Unnamed));
        }
        if present().all(|cell| same(cell, first)) && !(wishes.keep_constant && first.is_normal()) {
            // A tick or a blank is two levels.
            let is_tick =
                wishes.missing_level && (wishes.factor || first.is_nan()) && present().count() < cells.len();
            return Ok(if is_tick { Kind::Factor } else { Kind::Aside(Reason::Constant) });
        }
        if self.keys.contains(&column) && !wishes.named && !wishes.factor {
            return Ok(Kind::Aside(Reason::Identifier));
        }
        if wishes.factor || self.factors.contains(&column) {
            return Ok(Kind::Factor);
        }
        if !all_finite(cells) && self.require_numbers(column, "").is_err() {
            return self.kind_of_text(column, wishes);
        }
        let is_compact_date = |cell: f64| cell.fract() == 0.0 && (19_000_101.0..21_000_000.0).contains(&cell);
        Ok(if wishes.named {
            Kind::Numeric
        } else if present().all(is_compact_date) && self.names[column].to_lowercase().contains("date") {
            Kind::Aside(Reason::Date)
        } else if self.numbers_the_rows(column) {
            Kind::Aside(Reason::Identifier)
        } else {
            Kind::Numeric
        })
    }

    fn kind_of_text(&self, column: usize, Wishes { named, written_rows, .. }: Wishes) -> Result<Kind> {
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        for &cell in self.packed(column) {
            match Cell::unpack(cell) {
                Cell::Number(number) => numbers.push(number.to_bits()),
                Cell::Text(index) => texts.push(u64::from(index)),
                Cell::Missing => {}
            }
        }
        let (present, mostly_text) = (numbers.len() + texts.len(), texts.len() > numbers.len());
        for values in [&mut numbers, &mut texts] {
            values.sort_unstable();
            values.dedup();
        }
        let count =
            |test: fn(&str) -> bool| texts.iter().filter(|&&index| test(&self.texts[index as usize])).count();
        let units: Vec<_> = texts.iter().filter_map(|&index| unit_of(&self.texts[index as usize])).collect();
        let (levels, number_like) = (texts.len() + numbers.len(), units.len());
        let mostly_distinct = 2 * levels > present.max(written_rows as usize) && levels > 3;
        let name = &self.names[column];
        if mostly_text && 2 * count(is_date) > texts.len() {
            return Ok(Kind::Aside(Reason::Date));
        }
        // Measurements share their units, where identifiers such as 9118-MKDFS each end in their own way.
        let shares_units = 2 * HashSet::<&&str>::from_iter(&units).len() <= number_like.max(6);
        let is_measured = 2 * number_like > texts.len()
            && (levels > MOST_NUMBER_LIKE_LEVELS || mostly_distinct)
            && shares_units
            && !names_identifier(name);
        let has_stray_text =
            !numbers.is_empty() && (!mostly_text || numbers.len() > texts.len() || number_like > 0);
        let is_identifier = mostly_distinct && mostly_text && texts.len() > numbers.len();
        if is_measured || count(is_misspelt_number) == texts.len() || (has_stray_text && !is_identifier) {
            let advice = format!(
                "correct it, or use {} for a missing value, {} or {}",
                option("na"),
                option_set("factor", name),
                option_set("exclude", name)
            );
            return self.require_numbers(column, &advice).map(|()| Kind::Numeric);
        }
        if is_identifier && !named {
            return Ok(Kind::Aside(Reason::Identifier));
        }
        if levels > MOST_LEVELS {
            let advice = format!(
                "is one of {levels} different texts; use {} if they are levels, or {}",
                option_set("factor", name),
                option_set("exclude", name)
            );
            let first = (0..self.rows()).find(|&row| self.cell(row, column) != Cell::Missing);
            return Err(self.fault(first.unwrap_or(0), column, &advice));
        }
        Ok(Kind::Factor)
    }
}

/// Whether a text is a number in the other decimal mark, or an infinite one.
fn is_misspelt_number(text: &str) -> bool {
    text.replace(',', ".").parse::<f64>().is_ok()
}

/// What follows the number, in a text that is a number with something around it: "<0.1", "$1,200", "12 mg", "(3.5)".
fn unit_of(text: &str) -> Option<&str> {
    let is_digit = |character: char| character.is_ascii_digit();
    let (start, end) = text.find(is_digit).zip(text.rfind(is_digit))?;
    let (before, number, after) = (&text[..start], &text[start..=end], &text[end + 1..]);
    let is_number_like = !before.contains(|character: char| character.is_alphabetic() || character == '#')
        && number.chars().all(|character| is_digit(character) || ".,' ".contains(character))
        && after.chars().count() <= 8;
    is_number_like.then_some(after)
}

/// Whether a text starts as a date or a time of day does: 2020-01-31, 31/1/20, 31JAN2020, Jan 31, 2020, 12:30.
fn is_date(text: &str) -> bool {
    let lower = text.to_lowercase();
    let numbers: Vec<&str> =
        lower.split(|character: char| !character.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let mut words = lower.split(|character: char| !character.is_alphabetic());
    let names_month =
        words.any(|word| word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word)));
    let at_most =
        |number: &str, most: u32| number.len() <= 2 && number.parse().is_ok_and(|number: u32| number <= most);
    let is_year = |number: &str| number.len() == 4 && (number.starts_with("19") || number.starts_with("20"));
    let starts_with =
        |parts: &[&str]| ["-", "/", ".", ". "].iter().any(|gap| lower.starts_with(&parts.join(gap)));
    match numbers[..] {
        [_, _, ..] if names_month => true,
        [number] => names_month && (is_year(number) || lower.contains('-')),
        [a, b, c, ..] if starts_with(&[a, b, c]) => {
            at_most(b, 31)
                && ((is_year(a) && at_most(c, 31)) || (at_most(a, 31) && (is_year(c) || c.len() == 2)))
        }
        [year, month] if is_year(year) => {
            month.len() == 2 && at_most(month, 12) && starts_with(&[year, month])
        }
        [hour, minute, ..] => {
            at_most(hour, 24) && minute.len() == 2 && lower.starts_with(&format!("{hour}:{minute}"))
        }
        [] => false,
    }
}
