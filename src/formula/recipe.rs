//! How the columns of one term are computed from a frame.

use serde::{Deserialize, Serialize};

use super::coding::{Basis, Coding};
use super::parser;
use crate::Result;
use crate::table::Frame;

/// A term as a product of variables. It has a column for each combination of theirs, the first varying fastest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// What is multiplied.
    pub variables: Vec<Variable>,
    /// The names of the term's columns in the design.
    pub columns: Vec<String>,
}

/// A part of a term, such as `ns(age, 3)` in `ns(age, 3):sex`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    /// As a formula writes it.
    pub name: String,
    /// How it becomes columns.
    #[serde(default, skip_serializing_if = "is_number")]
    pub coding: Coding,
}

fn is_number(coding: &Coding) -> bool {
    *coding == Coding::Number
}

/// Whether one of a factor's levels stands for its missing values.
pub(crate) fn codes_missing(levels: &[String]) -> bool {
    levels.iter().any(|level| level == crate::table::cell::MISSING_LEVEL)
}

/// The number of columns in a product of variables with these codings.
pub(crate) fn width<'a>(codings: impl IntoIterator<Item = &'a Coding>) -> usize {
    codings.into_iter().map(Coding::width).fold(1, usize::saturating_mul)
}

impl Recipe {
    pub(crate) fn new(variables: Vec<Variable>) -> Self {
        let mut recipe = Self { variables, columns: Vec::new() };
        let name = |column| {
            let parts = recipe
                .parts(column)
                .map(|(variable, own)| variable.name.clone() + &variable.coding.suffix(own));
            Vec::from_iter(parts).join(":")
        };
        recipe.columns = (0..recipe.width()).map(name).collect();
        recipe
    }

    fn width(&self) -> usize {
        width(self.variables.iter().map(|variable| &variable.coding))
    }

    /// Whether its parts agree, as those of a damaged file may not.
    pub(crate) fn is_sound(&self) -> bool {
        self.variables.iter().all(|variable| variable.coding.is_sound()) && self.width() == self.columns.len()
    }

    /// The columns of a frame that it reads, each with whether a missing value there is a level.
    pub(crate) fn sources(&self) -> Vec<(String, bool)> {
        let of = |variable: &Variable| {
            let is_level = matches!(&variable.coding, Coding::Levels { levels, .. } if codes_missing(levels));
            let expression = parser::expression(&variable.name).ok();
            Vec::from_iter(
                expression
                    .iter()
                    .flat_map(|parsed| parsed.columns())
                    .map(|(name, _)| (name.into(), is_level)),
            )
        };
        self.variables.iter().flat_map(of).collect()
    }

    /// Each variable, with its column that goes into this one of the term.
    fn parts(&self, mut column: usize) -> impl Iterator<Item = (&Variable, usize)> {
        self.variables.iter().map(move |variable| {
            let own = column % variable.coding.width();
            column /= variable.coding.width();
            (variable, own)
        })
    }

    /// Writes one column, given the basis of each variable.
    pub(crate) fn write<'a>(
        &self,
        column: usize,
        bases: impl IntoIterator<Item = &'a Basis>,
        out: &mut [f64],
    ) {
        out.fill(1.0);
        self.parts(column)
            .zip(bases)
            .for_each(|((variable, own), basis)| variable.coding.multiply(basis, own, out));
    }

    /// The term's columns for new rows, with NaN where a value is missing.
    pub(crate) fn columns_for(&self, frame: &Frame) -> Result<impl Iterator<Item = Vec<f64>>> {
        let bases =
            self.variables.iter().map(|variable| variable.basis(frame)).collect::<Result<Vec<_>>>()?;
        let rows = frame.rows();
        Ok((0..self.columns.len()).map(move |column| {
            let mut values = vec![0.0; rows];
            self.write(column, &bases, &mut values);
            values
        }))
    }
}

impl Variable {
    fn basis(&self, frame: &Frame) -> Result<Basis> {
        let expression = parser::expression(&self.name)?;
        let values = match &self.coding {
            Coding::Levels { levels, .. } => {
                let (holder, column) = expression.coded_part()?.column_in(frame)?;
                let places = holder.levels_named(&holder.names[column], levels)?;
                places.into_iter().map(|place| place.map_or(f64::NAN, |place| place as f64)).collect()
            }
            _ => expression.coded_part()?.numbers(frame)?,
        };
        Ok(self.coding.basis(values))
    }
}
