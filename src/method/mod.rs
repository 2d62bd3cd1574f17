//! Selection methods, and the rules that choose one model from any of them.
//!
//! A [`Procedure`] names a [`Method`] and a [`Rule`], and holds their options. Checking it gives an [`Algorithm`] and a
//! [`Tuner`], which together are a [`Selector`].

mod algorithm;
pub mod best_subset;
mod candidates;
mod choice;
mod criterion;
mod foreign;
mod grid;
mod named;
mod penalised;
mod procedure;
mod registry;
mod rules;
mod selector;
mod sizes;
mod stepwise;

pub use algorithm::{Algorithm, PenaltyGrid, Scope, Task, Test};
pub use best_subset::BestSubset;
pub use candidates::{Candidates, Tuner};
pub use choice::{Choice, Score, StableTerms};
pub(crate) use criterion::has_many_columns;
pub use criterion::{Criterion, Scorer};
pub use foreign::{Answer, Training};
pub use named::Named;
pub use procedure::{Method, Procedure, Rule, Tuning};
#[doc(hidden)]
pub use procedure::{Support, Supports};
pub use selector::{Path, Selector};
pub use sizes::Sizes;
pub use stepwise::{Direction, Origin, StepRule, Stepwise};

pub use crate::family::{Model, Variant};
