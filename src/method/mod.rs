//! Selection methods, and the tuning rules that wrap any of them.

pub mod best_subset;
mod model;

pub use best_subset::BestSubset;
pub use model::{Model, Path};

use crate::data::Sample;
use crate::{Control, Result};

/// A selection method: training data give a path of models.
pub trait Selector: Send + Sync {
    /// Runs the method on the sample's rows.
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path>;
}
