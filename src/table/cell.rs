//! One value of a frame in eight bytes, and the spellings of numbers and of missing values.

use std::collections::HashMap;

use crate::error::option_set;
use crate::options::keywords;
use unicode_normalization::UnicodeNormalization;

/// The high bits of a NaN whose low bits are the index of a text.
const TEXT_TAG: u64 = 0x7ffc << 48;

/// How R, pandas, SAS, Stata, SPSS, Excel and databases write a missing value.
const MISSING: [&str; 15] = [
    "", "NA", "NaN", ".", "#N/A", "nan", "-nan", "NAN", "N/A", "n/a", "<NA>", "NULL", "null", "#NULL!", "#NV",
];

/// The level of a factor that stands for its missing values, where the user asks for one.
pub(crate) const MISSING_LEVEL: &str = "(missing)";

/// The complaint about a number that could be misread.
pub(crate) fn unsettled_mark() -> String {
    format!(
        "has a decimal mark or thousands separator that the rest of the file does not \
    confirm; correct it, or use {} or {}",
        option_set("decimal", "point"),
        option_set("decimal", "comma")
    )
}

/// A value. Frames store it as an `f64`, so that numeric columns need no conversion to become a design.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Number(f64),
    Missing,
    /// An index into the frame's texts.
    Text(u32),
}

impl Cell {
    pub fn pack(self) -> f64 {
        match self {
            Self::Number(value) if !value.is_nan() => value,
            Self::Number(_) | Self::Missing => f64::NAN,
            Self::Text(index) => f64::from_bits(TEXT_TAG | u64::from(index)),
        }
    }

    pub fn unpack(packed: f64) -> Self {
        match packed.to_bits() {
            _ if !packed.is_nan() => Self::Number(packed),
            bits if bits >> 32 == TEXT_TAG >> 32 => Self::Text(bits as u32),
            _ => Self::Missing,
        }
    }
}

/// Whether two packed cells are the same value.
pub(crate) fn same(a: f64, b: f64) -> bool {
    a == b || a.to_bits() == b.to_bits()
}

/// Whether packed cells are all finite numbers. It looks at every one, which lets it use vector instructions.
pub(crate) fn all_finite(cells: &[f64]) -> bool {
    bestsub_solver::vectorised!(|_simd| cells.iter().fold(true, |finite, cell| finite & cell.is_finite()))
}

/// Gives each distinct text an index, in order of appearance.
#[derive(Debug, Default)]
pub(crate) struct Interner(HashMap<Box<[u8]>, u32>);

impl Interner {
    pub fn cell(&mut self, text: &[u8]) -> Cell {
        let next = self.0.len() as u32;
        Cell::Text(self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next)))
    }

    pub fn into_texts(self) -> Vec<Box<[u8]>> {
        let mut texts = vec![Box::default(); self.0.len()];
        self.0.into_iter().for_each(|(text, index)| texts[index as usize] = text);
        texts
    }
}

keywords! {
    /// The mark between the whole part of a number and its fraction.
    pub enum Decimal {
        /// 1,234.5
        Point = "point" | ".",
        /// 1.234,5
        Comma = "comma" | ",",
    }
}

impl Decimal {
    /// A finite number without grouped digits.
    pub(crate) fn parse(self, text: &[u8]) -> Option<f64> {
        let number: f64 = match self {
            Self::Point => fast_float2::parse(text).ok()?,
            Self::Comma => {
                let mut buffer = [0; 64];
                let pointed = buffer.get_mut(..text.len())?;
                for (to, &from) in pointed.iter_mut().zip(text) {
                    *to = match from {
                        b',' => b'.',
                        b'.' => return None,
                        other => other,
                    };
                }
                fast_float2::parse(pointed).ok()?
            }
        };
        number.is_finite().then_some(number)
    }

    /// A finite number as it is typeset: with a true minus sign, or with its thousands grouped.
    pub(crate) fn parse_typeset(self, text: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let text = text.replace('\u{2212}', "-");
        let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
        let is_separator =
            |character: char| character == other || "'’ \u{a0}\u{2009}\u{202f}".contains(character);
        let Some(separator) = whole.chars().find(|&character| is_separator(character)) else {
            return self.parse(text.as_bytes());
        };
        let mut groups = whole.strip_prefix(['+', '-']).unwrap_or(whole).split(separator);
        let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leading = groups.next().filter(|group| (1..=3).contains(&group.len()) && digits(group))?;
        let grouped = !leading.starts_with('0') && groups.all(|group| group.len() == 3 && digits(group));
        self.parse((whole.replace(separator, "") + fraction).as_bytes()).filter(|_| grouped)
    }
}

pub(crate) fn is_missing(text: &[u8]) -> bool {
    text.len() <= 6 && MISSING.iter().any(|missing| missing.as_bytes() == text)
}

/// The name of a number that serves as a level: 1, 1.0 and 01 are one level.
pub(crate) fn label_of(number: f64) -> String {
    if number != 0.0 && !(1e-6..1e21).contains(&number.abs()) {
        format!("{number:e}")
    } else {
        (number + 0.0).to_string()
    }
}

/// Whether two labels are the same text, or spell the same number or truth value.
pub(crate) fn same_label(a: &str, b: &str) -> bool {
    let number = |label: &str| Decimal::Point.parse(label.as_bytes());
    let truth = |word: &str| a.eq_ignore_ascii_case(word) && b.eq_ignore_ascii_case(word);
    a.nfc().eq(b.nfc()) || truth("true") || truth("false") || number(a).is_some_and(|a| Some(a) == number(b))
}
