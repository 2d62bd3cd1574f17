//! Rules that choose one model from any method's path.

mod choice;
mod settings;

pub use choice::{Choice, Score, StableTerms};
pub use settings::Tuning;
