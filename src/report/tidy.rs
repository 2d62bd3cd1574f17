//! Tidy rows from results that serialise as JSON objects, so that CSV and JSON share their field names.

use serde_json::Value;

use super::{Cell, Table};

/// The names and values of the fields that are not themselves lists or objects.
pub(super) fn plain_fields(row: &Value) -> impl Iterator<Item = (&str, Cell)> {
    row.as_object().into_iter().flatten().filter_map(|(name, value)| {
        let cell = match value {
            Value::Array(_) | Value::Object(_) => return None,
            // Where it is defined, a spread is an object.
            Value::Null if name.ends_with("_quartiles") => return None,
            Value::Null => Cell::Missing,
            Value::Bool(truth) => truth.to_string().into(),
            Value::Number(number) => number.as_u64().map_or_else(|| number.as_f64().into(), Cell::Integer),
            Value::String(text) => text.as_str().into(),
        };
        Some((name.as_str(), cell))
    })
}

/// A table of rows that all have the same fields.
pub(super) fn table(rows: impl IntoIterator<Item = Value>) -> Table {
    let mut rows = rows.into_iter().peekable();
    let mut table = Table::new(rows.peek().into_iter().flat_map(plain_fields).map(|field| field.0));
    rows.for_each(|row| table.push(plain_fields(&row).map(|field| field.1)));
    table
}
