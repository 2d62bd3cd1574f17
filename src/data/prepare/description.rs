//! What was made of a frame: enough to tell the user, and to encode new rows in the same way.

use serde::{Deserialize, Serialize};

use crate::error::Message;
use crate::formula::Recipe;
use crate::table::Frame;
use crate::wording::{counted, listed, quoted};
use crate::{Error, Result};

/// The rows and columns that a data set took from a frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Description {
    /// The file, or "the data".
    pub source: String,
    /// The number of rows in the data set. All numbers of rows are those with any counts written out.
    pub rows_used: usize,
    /// The number of rows left out, for missing values or a weight of 0.
    pub rows_dropped: usize,
    /// How many of those have a weight of 0 and no missing value.
    pub rows_without_weight: usize,
    /// The columns in use that have missing values, the most incomplete first.
    pub missing: Vec<Missing>,
    /// The columns that cannot be predictors.
    pub set_aside: Vec<SetAside>,
    /// The label that marks an event, in a logistic or Cox model.
    pub event_label: Option<String>,
    /// The number of rows with that label.
    pub events: Option<usize>,
    /// For each stratum of a Cox model, its label in each of the columns that define strata.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strata: Vec<Vec<String>>,
    /// The number of clusters, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    /// The constraints in words, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraints: Option<String>,
    /// The number of folds, if the user gave them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folds: Option<usize>,
    /// The columns of the frame, or the terms of a formula, that the design is made of, in the design's order.
    pub predictors: Vec<Predictor>,
    /// Whatever else the user should know.
    pub remarks: Vec<Message>,
}

/// A column with missing values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Missing {
    /// Its name.
    pub column: String,
    /// The number of rows that lack it.
    pub rows: usize,
}

/// A column that cannot be a predictor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SetAside {
    /// Its name, or its place if it has none.
    pub column: String,
    /// Why not.
    pub reason: Reason,
}

/// Why a column cannot be a predictor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It has no name, as row names and indices have none.
    Unnamed,
    /// It names or numbers the rows.
    Identifier,
    /// It holds dates or times of day.
    Date,
    /// It has one value in the rows in use.
    Constant,
    /// It has no values.
    Empty,
    /// It holds text, in a matrix of numbers.
    Text,
}

impl Reason {
    const ALL: [Self; 6] =
        [Self::Unnamed, Self::Identifier, Self::Date, Self::Constant, Self::Empty, Self::Text];

    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Unnamed => "unnamed",
            Self::Identifier => "an identifier",
            Self::Date => "a date",
            Self::Constant => "constant",
            Self::Empty => "empty",
            Self::Text => "text",
        }
    }
}

/// A column of a frame or a term of a formula, and the columns of the design that come from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Predictor {
    /// Its name in the frame or the formula.
    pub name: String,
    /// The levels of a factor, the reference first. A numeric column has none, and keeps its name in the design.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The name of the dummy column of each level but the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dummies: Vec<String>,
    /// How a formula computes it, unless it is a column of the frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Recipe>,
}

impl Predictor {
    /// The names of its columns in the design.
    pub fn columns(&self) -> &[String] {
        match &self.recipe {
            Some(recipe) => &recipe.columns,
            None if self.levels.is_empty() => std::slice::from_ref(&self.name),
            None => &self.dummies,
        }
    }

    /// The columns of a frame that it is computed from, each with whether a missing value there is a level.
    pub fn sources(&self) -> Vec<(String, bool)> {
        let own = || vec![(self.name.clone(), crate::formula::codes_missing(&self.levels))];
        self.recipe.as_ref().map_or_else(own, Recipe::sources)
    }

    /// Its columns of the design for new rows, with NaN where a value is missing.
    pub fn columns_for<'a>(&'a self, frame: &'a Frame) -> Result<Box<dyn Iterator<Item = Vec<f64>> + 'a>> {
        if let Some(recipe) = &self.recipe {
            return Ok(Box::new(recipe.columns_for(frame)?));
        } else if self.levels.is_empty() {
            return Ok(Box::new([frame.numbers_named(&self.name)?.to_vec()].into_iter()));
        }
        let places = frame.levels_named(&self.name, &self.levels)?;
        let dummy = move |level| {
            places.iter().map(|place| place.map_or(f64::NAN, |place| f64::from(place == level))).collect()
        };
        Ok(Box::new((1..self.levels.len()).map(dummy)))
    }

    /// Whether its parts agree, as those of a damaged file may not.
    pub(crate) fn is_sound(&self) -> bool {
        self.dummies.len() == self.levels.len().saturating_sub(1)
            && self.levels.len() != 1
            && self.recipe.as_ref().is_none_or(Recipe::is_sound)
    }
}

impl Description {
    pub(super) fn require_predictors(&self) -> Result<()> {
        if !self.predictors.is_empty() {
            return Ok(());
        }
        let aside =
            self.set_aside.iter().map(|aside| format!("{} is {}", aside.column, aside.reason.in_words()));
        let why = if self.set_aside.is_empty() { String::new() } else { format!(": {}", listed(aside)) };
        Err(Error::input(format!("no column of {} is left to be a predictor{why}", self.source)))
    }

    /// Sentences on all that was dropped, set aside or inferred.
    pub fn notes(&self) -> Vec<Message> {
        let mut notes = Vec::new();
        for reason in Reason::ALL {
            let columns = self.set_aside.iter().filter(|column| column.reason == reason);
            let name = |aside: &SetAside| {
                if reason == Reason::Unnamed { aside.column.clone() } else { quoted(&aside.column) }
            };
            if columns.clone().next().is_some() {
                notes.push(format!("Set aside as {}: {}.", reason.in_words(), listed(columns.map(name))));
            }
        }
        let incomplete = self.rows_dropped.saturating_sub(self.rows_without_weight);
        if incomplete > 0 {
            let columns =
                listed(self.missing.iter().map(|missing| format!("{} ({})", missing.column, missing.rows)));
            let all = counted(self.rows_used + self.rows_dropped, "row");
            let is_predictor =
                |missing: &Missing| self.predictors.iter().any(|predictor| predictor.name == missing.column);
            let is_costly =
                10 * incomplete > self.rows_used && self.missing.first().is_some_and(is_predictor);
            let advice = " Leaving sparse columns out of the candidates keeps more rows.";
            let advice = if is_costly { advice } else { "" };
            notes.push(format!("Dropped {incomplete} of {all} for missing values in {columns}.{advice}"));
        }
        if self.rows_without_weight > 0 {
            notes.push(format!("Dropped {} of weight 0.", counted(self.rows_without_weight, "row")));
        }
        self.remarks.iter().cloned().chain(notes.iter().map(Message::from)).collect()
    }
}
