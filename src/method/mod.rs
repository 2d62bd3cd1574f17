//! Selection methods, and the tuning rules that wrap any of them.

pub mod best_subset;
mod model;
mod procedure;
mod tuning;

pub use best_subset::BestSubset;
pub use model::{Model, Path};
pub use procedure::{Method, Procedure, Rule, Sizes, Support, Survey};
pub use tuning::{Choice, Score, StableTerms, Tuning};

use crate::data::Sample;
use crate::{Control, Error, Result};

/// A selection method: training data give a path of models.
pub trait Selector: Send + Sync {
    /// Runs the method on the sample's rows.
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path>;

    /// The one model that the method ends with: its rule's choice, or else the last of its path.
    ///
    /// This can cost far less than [`select`](Self::select), which also gives the rest of the path.
    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut path = self.select(sample, control)?;
        path.selected.or_else(|| path.models.pop()).ok_or_else(|| Error::Degenerate {
            cause: crate::Degeneracy::TooFewRows,
            message: "these rows allow no model of the size asked for".into(),
        })
    }
}
