//! Best subset: for each size, the terms that fit best, with a certificate.

mod settings;

pub use settings::{Backend, BestSubset};
