//! Counts, names and lists as they stand in a sentence.

/// The name of the intercept among those of the columns.
pub(crate) const INTERCEPT: &str = "(intercept)";
/// How many items a list names before it counts the rest.
const NAMED: usize = 8;

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A user's text in quotes, cut short if it would swamp a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("'{}…'", &text[..end]),
        None => format!("'{text}'"),
    }
}

/// "a", "a and b", "a, b and c", or the first few and how many more.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<String> = items.by_ref().take(NAMED + 1).map(Into::into).collect();
    let more = items.count();
    if more > 0 {
        named[NAMED] = format!("{} more", more + 1);
    }
    match named.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => named.concat(),
    }
}

/// What a name that is none of the `known` may have meant: the nearest, or else a list of the `plural`.
pub(crate) fn suggestion<'a>(
    name: &str,
    known: impl DoubleEndedIterator<Item = &'a String> + Clone,
    plural: &str,
) -> String {
    let lower = name.to_lowercase();
    let likeness = |other: &&String| {
        let other = other.to_lowercase();
        let is_part = lower.len().min(other.len()) >= 3 && (other.contains(&lower) || lower.contains(&other));
        (100.0 * strsim::normalized_damerau_levenshtein(&lower, &other)) as u32 + 40 * u32::from(is_part)
    };
    match known.clone().rev().max_by_key(likeness).filter(|nearest| likeness(nearest) >= 60) {
        Some(nearest) => format!("did you mean {}?", quoted(nearest)),
        None => format!("the {plural} are {}", listed(known.map(|name| quoted(name)))),
    }
}
