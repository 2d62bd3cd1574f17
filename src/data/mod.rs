//! Data sets, their terms and factors, and reading them from files.
//!
//! A [`Frame`] holds named columns, from a file or from memory. [`Roles`] say what each is for, and
//! [`Frame::prepare`] makes the numeric [`Dataset`] that methods work on.

mod cell;
mod dataset;
mod frame;
mod grid;
mod lookup;
mod prepare;
mod read;
mod sample;
pub(crate) mod wording;

pub use cell::Decimal;
pub use dataset::{Dataset, Response, Term, TermKind, Ties};
pub use frame::{Column, Frame};
pub use prepare::{
    Description, FamilyName, Group, Missing, NamedMatrix, Predictor, Prepared, Reason, Roles, SetAside,
};
pub(crate) use read::open;
pub use read::{Delimiter, ReadOptions};
pub use sample::Sample;

/// Cells below which a pass over a frame is quicker on one thread than on several.
const PARALLEL_CELLS: usize = 1 << 18;
