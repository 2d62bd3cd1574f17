//! The one loop over replicates, and the sources of their data.
//!
//! Comparison, stability and cross-validation are three summaries of this loop's records. A [`Source`]
//! turns an index into data, with a random stream that depends on the seed and the index alone, and
//! [`Loop`] folds the results in index order. So the number of threads never changes a result.

mod coefficients;
mod design;
mod distribution;
mod folds;
mod lead;
mod matrix;
mod population;
mod predictors;
mod replay;
mod resample;
mod resources;
mod run;
mod seed;
mod semisynthetic;
mod simulation;
mod source;
mod synthetic;
mod units;

pub use coefficients::Coefficients;
pub use design::{Design, DesignSettings, Position, Structure};
pub use distribution::Quartiles;
pub(crate) use distribution::{Distribution, share_proved};
pub use folds::Folds;
pub(crate) use lead::Difference;
pub use lead::Lead;
pub use matrix::Matrix;
pub use replay::{Replay, write_rows};
pub use resample::{Resamples, Scheme};
pub(crate) use resources::{copies_in_memory, working_bytes};
pub use resources::{require_memory, thread_pool};
pub use run::{Loop, Tally};
pub(crate) use seed::derive_seed;
pub use seed::{Random, random_stream};
pub use simulation::Simulation;
pub(crate) use source::response_columns;
pub use source::{Draw, Replicate, Simulated, Source};
