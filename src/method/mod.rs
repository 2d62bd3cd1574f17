//! Selection methods, and the tuning rules that wrap any of them.

pub mod best_subset;
mod criterion;
mod elastic_net;
mod path;
mod procedure;
mod stepwise;
mod tuning;

pub use best_subset::BestSubset;
pub use criterion::{Criterion, Scorer};
pub use path::Path;
pub use procedure::{Method, Procedure, Rule, Sizes, Support, Survey, has_many_columns};
pub use stepwise::{Direction, StepRule, Stepwise, Test};
pub use tuning::{Choice, Score, StableTerms, Tuning};

use crate::data::Sample;
pub use crate::family::Model;
use crate::{Control, Result};

/// A selection method: training data give a path of models.
pub trait Selector: Send + Sync {
    /// Runs the method on the sample's rows.
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path>;

    /// The one model that the method ends with: its rule's choice, or else the last of its path.
    ///
    /// This can cost far less than [`select`](Self::select), which also gives the rest of the path.
    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        self.select(sample, control)?.into_final()
    }
}
