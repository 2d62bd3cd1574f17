//! The numeric data model: data sets with their terms and response, and samples of their rows.
//!
//! A [`Frame`] holds named columns, from a file or from memory. [`Roles`] say what each is for, and
//! [`Frame::prepare`] makes the numeric [`Dataset`] that methods work on.

mod dataset;
mod prepare;
mod sample;

pub use crate::table::{Column, Decimal, Delimiter, Frame, ReadOptions};
pub use dataset::{Dataset, Response, Term, TermKind, Ties};
pub use prepare::{
    Description, FamilyName, Group, Missing, NamedMatrix, Predictor, Prepared, Reason, Roles, SetAside,
};
pub use sample::Sample;
