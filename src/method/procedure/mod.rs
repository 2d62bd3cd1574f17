//! The one description of a selection procedure, which every workflow takes.

mod checked;
mod defaults;
mod description;
mod supports;
mod tuning;
mod with_firth;

pub use description::{BuildMethod, BuildRule, Method, Procedure, Rule};
pub use supports::{Support, Supports};
pub use tuning::Tuning;
