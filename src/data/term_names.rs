//! Terms by the names that users give them.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::error::option;
use crate::wording::{quoted, suggestion};
use crate::{Error, Result};

/// Finds terms by name. Spaces, backquotes and the order within an interaction matter only where they tell two apart.
pub(crate) struct TermNames<'a> {
    names: Vec<&'a String>,
    exact: HashMap<&'a str, usize>,
    loose: OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> TermNames<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a String>) -> Self {
        let names = Vec::from_iter(names);
        Self {
            exact: names.iter().map(|name| name.as_str()).zip(0..).collect(),
            names,
            loose: OnceCell::new(),
        }
    }

    fn get(&self, name: &str) -> Option<usize> {
        let loose = || {
            let mut places = HashMap::new();
            for (place, name) in self.names.iter().enumerate() {
                places.entry(loosely(name)).and_modify(|shared| *shared = None).or_insert(Some(place));
            }
            places
        };
        self.exact.get(name.trim()).copied().or_else(|| *self.loose.get_or_init(loose).get(&loosely(name))?)
    }

    /// The term that an option names.
    pub fn find(&self, name: &str, wanted_by: &str) -> Result<usize> {
        self.get(name).ok_or_else(|| {
            let hint = suggestion(name.trim(), self.names.iter().copied(), "terms");
            Error::input(format!("{}: no term is called {}; {hint}", option(wanted_by), quoted(name.trim())))
        })
    }

    /// The terms of a list, which may have been split at a comma inside a name, as in `ns(age, 3)`.
    pub fn find_all(&self, mut parts: &[String], wanted_by: &str) -> Result<Vec<usize>> {
        let most = self.names.iter().map(|name| name.split(',').count()).max().unwrap_or(1);
        let mut terms = Vec::new();
        while !parts.is_empty() {
            let length =
                (2..=most.min(parts.len())).rfind(|&length| self.get(&parts[..length].join(",")).is_some());
            let (name, rest) = parts.split_at(length.unwrap_or(1));
            terms.push(self.find(&name.join(","), wanted_by)?);
            parts = rest;
        }
        Ok(terms)
    }
}

fn loosely(name: &str) -> String {
    let bare = name.replace(|character: char| character.is_whitespace() || character == '`', "");
    let mut parts = Vec::from_iter(bare.split(':'));
    parts.sort_unstable();
    parts.join(":")
}
