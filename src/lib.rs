//! Variable selection: best subsets with a proof of optimality, stepwise, elastic net and stability.

pub mod cli;
mod clock;
pub mod compare;
pub mod data;
#[doc(hidden)]
pub mod embedding;
mod error;
pub mod evaluation;
pub mod family;
pub mod fit;
mod formula;
pub mod method;
pub mod options;
pub mod replicate;
pub mod report;
mod response;
pub mod stability;
pub mod study;
mod table;
pub mod validate;
mod wording;

pub use bestsub_solver as solver;
pub use bestsub_solver::{Certificate, Control, Limits, Progress, Status};
pub use error::{Degeneracy, Error, Message, Result};

/// The seed used when none is given.
pub const DEFAULT_SEED: u64 = 2023;

/// The version of the JSON documents and study folders. Every later release reads this one.
pub const FORMAT_VERSION: u32 = 1;
