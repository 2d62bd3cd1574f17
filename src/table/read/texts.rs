//! The names, and the cells that are not plain numbers, turned from bytes into text.

use std::borrow::Cow;
use std::collections::HashMap;

use chardetng::EncodingDetector;
use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::UnicodeNormalization;

use super::body::{Body, replace_texts};
use super::layout::Layout;
use super::options::ReadOptions;
use crate::error::option;
use crate::table::cell::{Cell, Decimal, is_missing};

/// Gives the names and the distinct texts. A cell that turns out to be a number or missing becomes one.
pub(super) fn decode(
    body: &mut Body,
    layout: &Layout,
    known: Option<&'static Encoding>,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> (Vec<String>, Vec<String>) {
    let raw = std::mem::take(&mut body.texts).into_texts();
    let encoding = known
        .unwrap_or_else(|| detect(layout.names.iter().map(Vec::as_slice).chain(raw.iter().map(Box::as_ref))));
    if encoding != UTF_8 {
        notes.push(format!("Read the text as {}; {} overrides this.", encoding.name(), option("encoding")));
    }
    let decode = |bytes: &[u8]| tidy(&encoding.decode_without_bom_handling(bytes).0);
    // Spellings that differ only in their spaces, or in how accents are composed, are one text.
    let mut first_spelling = HashMap::with_capacity(raw.len());
    let texts: Vec<String> = raw.iter().map(|bytes| decode(bytes)).collect();
    let mut meanings = Vec::with_capacity(raw.len());
    for (text, index) in texts.iter().zip(0..) {
        meanings.push(match typeset_number(text, layout.decimal) {
            _ if is_missing(text.as_bytes()) || options.na.iter().any(|code| code.trim() == text) => {
                Cell::Missing
            }
            Some(number) => Cell::Number(number),
            None => {
                let composed = if text.is_ascii() { Cow::from(text) } else { text.nfc().collect() };
                Cell::Text(*first_spelling.entry(composed).or_insert(index))
            }
        });
    }
    replace_texts(body.grid.columns_mut(), &meanings);
    (layout.names.iter().map(|name| decode(name)).collect(), texts)
}

fn detect<'a>(texts: impl Iterator<Item = &'a [u8]>) -> &'static Encoding {
    let mut detector = EncodingDetector::new();
    for text in texts.filter(|text| !text.is_ascii()) {
        detector.feed(text, false);
        detector.feed(b" ", false);
    }
    detector.feed(b"", true);
    detector.guess(None, true)
}

/// The text on one line, with ordinary single spaces and nothing invisible around it.
fn tidy(text: &str) -> String {
    let is_gap = |character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}');
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Without a known decimal mark, a number counts only if both marks read it alike.
fn typeset_number(text: &str, decimal: Option<Decimal>) -> Option<f64> {
    if !text.ends_with(|last: char| last.is_ascii_digit()) || text.starts_with(char::is_alphabetic) {
        return None;
    }
    match decimal {
        Some(decimal) => decimal.parse_typeset(text),
        None => Decimal::Point.parse_typeset(text).filter(|&number| {
            !text.contains(',') || Decimal::Comma.parse_typeset(text).is_none_or(|other| other == number)
        }),
    }
}
