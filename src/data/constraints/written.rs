//! Constraints as users write them: by name, on a command line or in JSON and TOML.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::options::{Form, Item, keywords};
use crate::wording::quoted;

keywords! {
    /// Which of its lower terms an interaction or a power needs.
    pub enum Hierarchy {
        /// All of them
        Strong = "strong",
        /// At least one
        Weak = "weak",
        /// None
        None = "none",
    }
}

/// Sets of terms, each written `a,b,c`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "WrittenSets")]
pub struct TermSets(pub Vec<Vec<String>>);

/// For some terms, others that must come with them, written `a=b,c`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "IndexMap<String, Names>")]
pub struct Requirements(pub IndexMap<String, Vec<String>>);

/// The cost of some terms, written `a=2.5,b=1`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Costs(pub IndexMap<String, f64>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a term or a list of terms")]
enum Names {
    Text(String),
    List(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a list of terms, or a list of such lists")]
enum WrittenSets {
    Several(Vec<Vec<String>>),
    One(Names),
}

impl From<Names> for Vec<String> {
    fn from(names: Names) -> Self {
        match names {
            Names::Text(text) => text.split(',').map(String::from).collect(),
            Names::List(names) => names,
        }
    }
}

impl From<WrittenSets> for TermSets {
    fn from(written: WrittenSets) -> Self {
        match written {
            WrittenSets::Several(sets) => Self(sets),
            WrittenSets::One(names) => Self(vec![names.into()]),
        }
    }
}

impl From<IndexMap<String, Names>> for Requirements {
    fn from(written: IndexMap<String, Names>) -> Self {
        Self(written.into_iter().map(|(term, needed)| (term, needed.into())).collect())
    }
}

impl Item for TermSets {
    const FORM: Form = Form::Lines;

    fn read(text: &str) -> Result<Self, String> {
        Ok(Self(text.lines().map(|set| Names::Text(set.into()).into()).collect()))
    }
}

impl Item for Requirements {
    const FORM: Form = Form::Lines;

    fn read(text: &str) -> Result<Self, String> {
        let mut all = Self::default();
        for line in text.lines() {
            let (term, needed) = assignment(line).ok_or("write TERM=TERM,TERM")?;
            all.0.entry(term.into()).or_default().extend(Vec::from(Names::Text(needed.into())));
        }
        Ok(all)
    }
}

impl Item for Costs {
    const FORM: Form = Form::List;

    fn read(mut text: &str) -> Result<Self, String> {
        let mut all = Self::default();
        while !text.is_empty() {
            let (term, rest) = assignment(text).ok_or("write TERM=COST,TERM=COST")?;
            let (cost, rest) = rest.split_once(',').unwrap_or((rest, ""));
            let cost = cost.trim().parse().map_err(|_| format!("{} is no cost", quoted(cost)))?;
            if all.0.insert(term.into(), cost).is_some() {
                return Err(format!("{} has two costs", quoted(term)));
            }
            text = rest;
        }
        Ok(all)
    }
}

/// The two sides of the first `=` that is outside brackets, unlike that of `ns(age, df = 3)`.
fn assignment(text: &str) -> Option<(&str, &str)> {
    let is_outside =
        |&(place, _): &(usize, _)| text[..place].matches('(').count() <= text[..place].matches(')').count();
    let (place, _) = text.match_indices('=').find(is_outside)?;
    Some((text[..place].trim(), &text[place + 1..]))
}
