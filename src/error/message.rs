//! Text that names options, which each interface spells in its own way.
//!
//! A message holds an option's name and value between noncharacters, which Unicode reserves for such internal use.
//! So it is put together with `format!`, and nothing in a user's text can pass for an option.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

const BOUNDARY: char = '\u{fdd0}';
const BEFORE_VALUE: char = '\u{fdd1}';

/// An option, for use in the text of a [`Message`]. Its name is that of the field, such as `time_limit`.
pub(crate) fn option(name: &str) -> String {
    format!("{BOUNDARY}{name}{BOUNDARY}")
}

/// An option with a value: `--k 5` in the command, `k=5` in Python.
pub(crate) fn option_set(name: &str, value: impl fmt::Display) -> String {
    option(&format!("{name}{BEFORE_VALUE}{value}"))
}

/// The text of an error, a warning or a note.
///
/// It is displayed and serialised with options as a study file has them. `{:#}` keeps them unspelled, for use in
/// another message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Message(String);

impl Message {
    /// The text, with each option as `spell` writes it, given its name and any value.
    pub fn spelled(&self, mut spell: impl FnMut(&str, Option<&str>) -> String) -> String {
        let part = |(place, part): (usize, &str)| match part.split_once(BEFORE_VALUE) {
            _ if place % 2 == 0 => part.to_owned(),
            Some((name, value)) => spell(name, Some(value)),
            None => spell(part, None),
        };
        self.0.split(BOUNDARY).enumerate().map(part).collect()
    }

    /// The same message with another name for one option.
    pub(crate) fn renaming(&self, old: &str, new: &str) -> Self {
        Self(self.spelled(|name, value| unspelled(if name == old { new } else { name }, value)))
    }
}

/// The spelling that leaves an option to a later one.
pub(crate) fn unspelled(name: &str, value: Option<&str>) -> String {
    value.map_or_else(|| option(name), |value| option_set(name, value))
}

/// The spelling of study files and of this library.
pub(crate) fn as_key(name: &str, value: Option<&str>) -> String {
    value.map_or_else(|| format!("`{name}`"), |value| format!("`{name} = {value}`"))
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.spelled(if formatter.alternate() { unspelled } else { as_key }))
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<T: AsRef<str>> From<T> for Message {
    fn from(text: T) -> Self {
        Self(text.as_ref().to_owned())
    }
}

impl From<&Message> for Message {
    fn from(message: &Message) -> Self {
        message.clone()
    }
}
