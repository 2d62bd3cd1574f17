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
