//! Methods and rules as users write them: `bss`, `enet:0.1`, `p=0.157`. They are stored as that text.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, Result};

/// A method or rule, of which `B` makes the checked settings.
pub struct Definition<B: ?Sized + 'static> {
    pub name: &'static str,
    /// The name for a sentence. `{}` stands for the parameter.
    pub words: &'static str,
    pub parameter: Option<Parameter>,
    /// The options of a procedure that a method reads. It refuses the others, since ignoring them would mislead.
    pub options: &'static [&'static str],
    pub build: &'static B,
}

impl<B: ?Sized> Definition<B> {
    /// One without a parameter or options.
    pub const fn new(name: &'static str, words: &'static str, build: &'static B) -> Self {
        Self { name, words, parameter: None, options: &[], build }
    }
}

/// The number that follows a name.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub separator: char,
    /// Its value where none is written.
    pub default: Option<f64>,
    pub allowed: fn(f64) -> bool,
    /// The same in words, after "must be".
    pub range: &'static str,
}

/// The definitions that names are looked up in.
pub trait Catalogue: 'static {
    /// What they are definitions of.
    const KIND: &'static str;

    fn all() -> &'static [&'static Definition<Self>];
}

/// A [`Method`](super::Method) or a [`Rule`](super::Rule), with any parameter.
pub struct Named<B: ?Sized + 'static> {
    name: &'static str,
    /// Absent for a user's own that was read from a stored result: it can be shown, but not run.
    definition: Option<&'static Definition<B>>,
    parameter: Option<f64>,
}

impl<B: ?Sized> Named<B> {
    pub(super) const fn of(definition: &'static Definition<B>, parameter: Option<f64>) -> Self {
        Self { name: definition.name, definition: Some(definition), parameter }
    }

    /// The name, without the parameter.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The number after the name, such as the elastic net's alpha.
    pub fn parameter(self) -> Option<f64> {
        self.parameter
    }

    /// The name for a sentence.
    pub fn in_words(self) -> String {
        let words = self.definition.map_or(self.name, |definition| definition.words);
        self.parameter.map_or_else(|| words.into(), |value| words.replace("{}", &value.to_string()))
    }

    /// Whether it reads this option of a procedure.
    pub fn takes(self, option: &str) -> bool {
        self.definition.is_some_and(|definition| definition.options.contains(&option))
    }

    fn declared_parameter(self) -> Option<Parameter> {
        self.definition?.parameter
    }
}

impl<B: ?Sized + Catalogue> Named<B> {
    /// A user's own, which lives as long as the program. Stored under a built-in name, it would be read back as that.
    pub(super) fn leaked(name: &str, build: Box<B>) -> Result<Self> {
        match Self::stored(name) {
            Ok(Self { name, definition: None, .. }) if !name.is_empty() => {
                Ok(Self::of(Box::leak(Box::new(Definition::new(name, name, Box::leak(build)))), None))
            }
            _ => Err(Error::input(format!("your own {} needs a name of its own, not '{name}'", B::KIND))),
        }
    }

    /// What can be written, as a list in words.
    pub fn known() -> String {
        let written = |definition: &&Definition<B>| match definition.parameter {
            Some(Parameter { name, separator, .. }) => {
                format!("{}{separator}{}", definition.name, name.to_uppercase())
            }
            None => definition.name.into(),
        };
        Vec::from_iter(B::all().iter().map(written)).join(", ")
    }

    /// The names of those that read this option.
    pub(super) fn taking(option: &str) -> impl Iterator<Item = &'static str> {
        B::all()
            .iter()
            .filter(move |definition| definition.options.contains(&option))
            .map(|definition| definition.name)
    }

    /// What makes the checked settings, once the name is known and the parameter allowed.
    pub(super) fn builder(self) -> Result<&'static B> {
        let definition = self.definition.ok_or_else(|| Self::unknown(self.name))?;
        match definition.parameter.zip(self.parameter) {
            Some((Parameter { name, allowed, range, .. }, value)) if !allowed(value) => {
                Err(Error::input(format!("{name} must be {range}, not {value}")))
            }
            _ => Ok(definition.build),
        }
    }

    fn unknown(text: &str) -> Error {
        Error::input(format!("no {} is called '{text}': use one of {}", B::KIND, Self::known()))
    }

    /// The same as `parse`, but a name that is not in the catalogue is kept, to be refused only if it is run.
    pub(crate) fn stored(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let (name, number) =
            lower.split_once([':', '=']).map_or((&*lower, None), |(name, number)| (name, Some(number)));
        let Some(definition) = B::all().iter().find(|definition| definition.name == name) else {
            return Ok(Self { name: interned(text), definition: None, parameter: None });
        };
        let parameter = match definition.parameter {
            Some(Parameter { name: called, separator, default, range, .. }) => {
                let unreadable = || {
                    Error::input(format!(
                        "'{text}' needs a number after '{separator}': its {called}, {range}"
                    ))
                };
                Some(number.map_or(default, |number| number.parse().ok()).ok_or_else(unreadable)?)
            }
            None if number.is_some() => return Err(Self::unknown(text)),
            None => None,
        };
        let named = Self::of(definition, parameter);
        named.builder().map(|_| named)
    }
}

fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(name);
    name
}

impl<B: ?Sized> Clone for Named<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: ?Sized> Copy for Named<B> {}

impl<B: ?Sized> PartialEq for Named<B> {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.parameter) == (other.name, other.parameter)
    }
}

impl<B: ?Sized> fmt::Display for Named<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.declared_parameter().zip(self.parameter) {
            Some((Parameter { separator, .. }, value)) => {
                write!(formatter, "{}{separator}{value}", self.name)
            }
            None => formatter.write_str(self.name),
        }
    }
}

impl<B: ?Sized> fmt::Debug for Named<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl<B: ?Sized + Catalogue> FromStr for Named<B> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::stored(text).and_then(|named| named.builder().map(|_| named))
    }
}

impl<B: ?Sized> Serialize for Named<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, B: ?Sized + Catalogue> Deserialize<'de> for Named<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::stored(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
