//! Results as R's values. JSON's objects become lists, its arrays vectors, and its arrays of objects data frames.

use indexmap::IndexMap;
use savvy::{
    NotAvailableValue, NullSexp, OwnedIntegerSexp, OwnedListSexp, OwnedLogicalSexp, OwnedRealSexp,
    OwnedStringSexp, Result, Sexp,
};
use serde_json::{Map, Value};

/// A value on its way to R, which any thread can make.
pub enum Output {
    Json(Value),
    Raw(Vec<u8>),
    /// With NaN for NA.
    Numbers(Vec<f64>),
    List(Vec<(&'static str, Output)>),
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self::Json(value)
    }
}

impl Output {
    pub fn to_r(&self) -> Result<Sexp> {
        match self {
            Self::Json(value) => json(value),
            Self::Raw(bytes) => bytes.as_slice().try_into(),
            Self::Numbers(numbers) => {
                reals(numbers.iter().map(|&number| Some(number).filter(|n| !n.is_nan())))?.into()
            }
            Self::List(items) => list(items.iter().map(|(name, item)| (*name, item)), Self::to_r)?.into(),
        }
    }
}

/// Each item is put in the list as soon as it is made, since nothing else shields it from R's garbage collector.
fn list<'a, T>(
    items: impl ExactSizeIterator<Item = (&'a str, T)>,
    convert: impl Fn(T) -> Result<Sexp>,
) -> Result<OwnedListSexp> {
    let mut items = items.enumerate().peekable();
    let mut list =
        OwnedListSexp::new(items.len(), items.peek().is_some_and(|(_, (name, _))| !name.is_empty()))?;
    for (place, (name, item)) in items {
        list.set_value(place, convert(item)?)?;
        list.set_name(place, name)?;
    }
    Ok(list)
}

/// By way of a slice, since savvy makes a vector of one from an empty iterator.
fn reals(numbers: impl Iterator<Item = Option<f64>>) -> Result<OwnedRealSexp> {
    OwnedRealSexp::try_from_slice(Vec::from_iter(numbers.map(|number| number.unwrap_or_else(f64::na))))
}

fn json(value: &Value) -> Result<Sexp> {
    match value {
        Value::Null => NullSexp.into(),
        Value::Object(fields) if !fields.is_empty() && fields.values().all(Value::is_number) => {
            let mut numbers = reals(fields.values().map(Value::as_f64))?;
            numbers.set_names(Vec::from_iter(fields.keys()))?;
            numbers.into()
        }
        Value::Object(fields) => {
            list(fields.iter().map(|(name, field)| (name.as_str(), field)), json)?.into()
        }
        Value::Array(rows) if rows.first().is_some_and(Value::is_object) => data_frame(rows),
        Value::Array(items) => vector(&Vec::from_iter(items)),
        scalar => vector(&[scalar]),
    }
}

/// A vector of the items' type, with NA for null; or a list, if they have no one type.
fn vector(items: &[&Value]) -> Result<Sexp> {
    let all = |is: fn(&Value) -> bool| items.iter().all(|item| item.is_null() || is(item));
    let small = |item: &Value| i32::try_from(item.as_u64()?).ok();
    if !items.is_empty() && all(Value::is_number) {
        return match items.iter().map(|item| small(item)).collect::<Option<Vec<_>>>() {
            Some(integers) => integers.try_into(),
            None => reals(items.iter().map(|item| item.as_f64()))?.into(),
        };
    }
    if all(Value::is_string) {
        let texts = items.iter().map(|item| item.as_str().unwrap_or(<&str>::na()));
        return OwnedStringSexp::try_from_slice(Vec::from_iter(texts))?.into();
    }
    if !all(Value::is_boolean) {
        return list(items.iter().map(|&item| ("", item)), json)?.into();
    }
    let mut flags = OwnedLogicalSexp::new(items.len())?;
    for (place, item) in items.iter().enumerate() {
        match item.as_bool() {
            Some(flag) => flags.set_elt(place, flag),
            None => flags.set_na(place),
        }?;
    }
    flags.into()
}

/// Nested fields become columns, as `ratio_lower`.
fn data_frame(rows: &[Value]) -> Result<Sexp> {
    fn spread<'a>(prefix: &str, fields: &'a Map<String, Value>, put: &mut impl FnMut(String, &'a Value)) {
        for (name, field) in fields {
            match field {
                Value::Object(inner) => spread(&format!("{prefix}{name}_"), inner, put),
                _ => put(format!("{prefix}{name}"), field),
            }
        }
    }
    let mut columns: IndexMap<String, Vec<&Value>> = IndexMap::new();
    for (place, fields) in rows.iter().filter_map(Value::as_object).enumerate() {
        let blank = || vec![&Value::Null; rows.len()];
        spread("", fields, &mut |name, field| columns.entry(name).or_insert_with(blank)[place] = field);
    }
    // An object that is null in some rows has its fields' columns, and needs none of its own.
    columns.retain(|name, _| !rows.iter().any(|row| row[name].is_object()));
    let mut frame = list(columns.iter().map(|(name, column)| (name.as_str(), &column[..])), vector)?;
    let row_names = OwnedIntegerSexp::try_from_slice([i32::na(), -(rows.len() as i32)])?;
    frame.set_attrib("row.names", Sexp(row_names.inner()))?;
    frame.set_class(["data.frame"])?;
    frame.into()
}
