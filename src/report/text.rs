//! Numbers and users' text as people read them.

/// The width of terminal output.
pub(super) const WIDTH: usize = 100;

/// A number with this many significant digits, in scientific notation where that is shorter to read.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return (value + 0.0).to_string();
    }
    let scientific = format!("{value:.*e}", digits.saturating_sub(1));
    // The exponent after rounding: 9.9996 has become 10.00.
    let exponent: i32 = scientific.rsplit('e').next().and_then(|text| text.parse().ok()).unwrap_or(0);
    if (-4..9).contains(&exponent) {
        format!("{value:.*}", (digits as i32 - 1 - exponent).max(0) as usize)
    } else {
        scientific
    }
}

/// A share as a percentage. Only none and all are ever shown as 0% and 100%.
pub fn percent(share: f64, decimals: usize) -> String {
    let (value, step) = (100.0 * share, 0.1f64.powi(decimals as i32));
    if value > 0.0 && value <= step / 2.0 {
        format!("<{step:.decimals$}%")
    } else if value < 100.0 && value >= 100.0 - step / 2.0 {
        format!(">{:.decimals$}%", 100.0 - step)
    } else {
        format!("{value:.decimals$}%")
    }
}

/// The text on one line, without the characters that a terminal obeys or XML forbids.
pub(crate) fn printable(text: &str) -> String {
    let harmless = |character: char| match character {
        '\t' | '\n' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(harmless).collect()
}

/// The text as the start of a sentence.
pub(super) fn capitalised(text: &str) -> String {
    // mBIC2 keeps its spelling.
    let keeps = text.chars().nth(1).is_some_and(char::is_uppercase);
    let mut characters = text.chars();
    characters
        .next()
        .map(|first| if keeps { first } else { first.to_ascii_uppercase() })
        .into_iter()
        .chain(characters)
        .collect()
}
