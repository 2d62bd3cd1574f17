//! The numeric data model: data sets with their terms and response, and samples of their rows.
//!
//! A [`Frame`] holds named columns, from a file or from memory. [`Roles`] say what each is for, and
//! [`Frame::prepare`] makes the numeric [`Dataset`] that methods work on.

mod constraints;
mod dataset;
mod prepare;
mod sample;
mod term_names;

pub use crate::formula::{Coding, Recipe, Variable};
pub use crate::response::{FamilyName, Response, Ties};
pub use crate::table::{Column, Decimal, Delimiter, Frame, ReadOptions};
pub use constraints::{Constraints, Costs, Hierarchy, Requirements, TermSets};
pub use dataset::{Dataset, Term, TermKind};
pub use prepare::{Description, Group, Missing, NamedMatrix, Predictor, Prepared, Reason, Roles, SetAside};
pub use sample::Sample;
pub(crate) use term_names::TermNames;
