//! Data sets, their terms and factors, and reading them from files.

mod dataset;
mod sample;

pub use dataset::{Dataset, Response, Term, TermKind, Ties};
pub use sample::Sample;
