//! R's named arguments as the library's settings. They are matched to fields by name, so none is listed here.

use bestsub::method::{Procedure, Tuning};
use bestsub::options::{Given, Options};
use bestsub::{Error, Result};
use savvy::{ListSexp, NotAvailableValue, Sexp, TypedSexp};
use serde::de::{self, DeserializeOwned, Visitor};
use serde_json::{Value, json};

/// Doubles hold every whole number up to here.
const LARGEST_EXACT: f64 = 9_007_199_254_740_992.0;

/// The arguments that no settings have taken yet.
pub struct Arguments(pub Given);

impl Arguments {
    pub fn read(list: &ListSexp) -> Result<Self> {
        let unreadable =
            |name| refusal(name, "it must hold numbers, text or logical values, all finite and none NA");
        let given = list.iter().filter(|(_, value)| !value.is_null());
        let read = |(name, value)| Ok((String::from(name), from_r(value).ok_or_else(|| unreadable(name))?));
        given.map(read).collect::<Result<_>>().map(Self)
    }

    /// Takes one argument.
    pub fn one<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        self.0.shift_remove(name).map(|value| first_reading(name, value, T::deserialize)).transpose()
    }

    /// Takes those that are fields of these settings.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut taken = Given::new();
        for &name in fields::<T>() {
            let Some(value) = self.0.shift_remove(name) else { continue };
            let fitted = |value: Value| {
                let mut alone = Value::from_iter([(name, value)]);
                T::deserialize(&alone).map(drop).map(|()| alone[name].take())
            };
            taken.insert(name.into(), first_reading(name, value, fitted)?);
        }
        T::deserialize(Value::from(taken)).map_err(|error| Error::input(error.to_string()))
    }

    /// Takes the options of methods and rules, which come last, for a workflow that has several.
    pub fn into_options(self) -> Result<Given> {
        let is_option = |(name, _): &(String, Value)| Procedure::declares(name) || Tuning::declares(name);
        let (options, unused) = self.0.into_iter().partition(is_option);
        Self(unused).finish()?;
        let mut options = Self(options);
        Ok(options
            .take::<Tuning>()?
            .given()
            .into_iter()
            .chain(options.take::<Procedure>()?.given())
            .collect())
    }

    /// Refuses any that are left.
    pub fn finish(self) -> Result<()> {
        self.0.keys().next().map_or(Ok(()), |name| Err(Error::input(format!("unused argument `{name}`"))))
    }
}

fn refusal(name: &str, why: impl std::fmt::Display) -> Error {
    Error::input(format!("`{name}`: {why}"))
}

/// R does not tell a value from a list of one, at any depth, and leaves names on vectors where they mean nothing.
fn first_reading<T>(name: &str, value: Value, read: impl Fn(Value) -> serde_json::Result<T>) -> Result<T> {
    let listed = |value: &Value| if value.is_array() { value.clone() } else { json!([value]) };
    let others = || match &value {
        Value::Object(fields) => {
            let items = Vec::from_iter(fields.values());
            let lists = fields.iter().map(|(name, field)| (name, listed(field))).collect();
            vec![lists, json!(items), if items.len() == 1 { items[0].clone() } else { json!(items) }]
        }
        Value::Array(items) => vec![json!([items]), items.iter().map(listed).collect()],
        _ => vec![json!([value]), json!([[value]])],
    };
    let another =
        |error| others().into_iter().find_map(|other| read(other).ok()).ok_or_else(|| refusal(name, error));
    read(value.clone()).or_else(another)
}

/// A vector of one is its value, and a vector or list with names is an object.
pub fn from_r(value: Sexp) -> Option<Value> {
    let (names, is_list) = (value.get_names(), value.is_list());
    let number = |&number: &f64| match number.fract() == 0.0 && number.abs() <= LARGEST_EXACT {
        true => Some(Value::from(number as i64)),
        false => serde_json::Number::from_f64(number).map(Value::from),
    };
    let items: Option<Vec<Value>> = match value.into_typed() {
        TypedSexp::Null(_) => return Some(Value::Null),
        TypedSexp::Real(reals) => reals.iter().map(number).collect(),
        TypedSexp::Integer(integers) => {
            integers.iter().map(|&item| (!item.is_na()).then(|| item.into())).collect()
        }
        TypedSexp::String(texts) => texts.iter().map(|text| (!text.is_na()).then(|| text.into())).collect(),
        TypedSexp::Logical(flags) => {
            flags.as_slice_raw().iter().map(|&flag| (!flag.is_na()).then(|| (flag != 0).into())).collect()
        }
        TypedSexp::List(list) => list.values_iter().map(from_r).collect(),
        _ => None,
    };
    Some(match (names, items?) {
        (Some(names), items) => names.into_iter().zip(items).collect(),
        (None, mut items) if items.len() == 1 && !is_list => items.remove(0),
        (None, items) => items.into(),
    })
}

/// The names of a struct's fields, which serde hands to whoever is asked to supply them.
pub fn fields<T: DeserializeOwned>() -> &'static [&'static str] {
    struct Listener<'a>(&'a mut &'static [&'static str]);

    impl<'de> de::Deserializer<'de> for Listener<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom("there are no values"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &'static str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = fields;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }

    let mut fields = &[][..];
    drop(T::deserialize(Listener(&mut fields)));
    fields
}
