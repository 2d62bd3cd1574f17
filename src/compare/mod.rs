//! Selection methods on the same simulated replicates, scored against the truth (Hanke et al. 2023).
//!
//! ```
//! use bestsub::Control;
//! use bestsub::compare::{Settings, compare};
//!
//! let methods = vec!["forward".parse()?, "enet:0.1".parse()?];
//! let settings = Settings { methods, replicates: 3, ..Settings::default() };
//! let comparison = compare(&settings, None, &Control::default())?;
//! for row in &comparison.summary {
//!     println!("{}: best possible F1 {:?}", row.method, row.mean_f1);
//! }
//! # Ok::<(), bestsub::Error>(())
//! ```

mod document;
mod experiment;
mod prediction;
mod record;
mod scores;
mod settings;
mod summary;

use std::sync::Arc;

pub use crate::replicate::Quartiles;
pub use document::{Comparison, RuleLead, SizeRow, SummaryRow, Timing};
pub(crate) use experiment::Experiment;
pub(crate) use prediction::PREDICTION;
pub(crate) use record::Record;
pub use scores::{Confusion, Scores};
pub use settings::{Choosing, Settings};
pub(crate) use summary::{SizeTotals, Summariser, leads};

use crate::replicate::{Loop, Matrix, copies_in_memory};
use crate::{Control, Error, Result};

/// Runs every method on the same replicates, drawn from `matrix` if one is given.
///
/// After an interruption the result covers the replicates that were finished.
pub fn compare(settings: &Settings, matrix: Option<Arc<Matrix>>, control: &Control) -> Result<Comparison> {
    let experiment = Experiment::new(settings, matrix)?;
    let at_once = copies_in_memory(experiment.design().n, experiment.design().p)?;
    let mut summariser = Summariser::new(&experiment);
    let tally = Loop::new("replicates", control).at_once(at_once).run(
        settings.replicates,
        |index, control| experiment.run(index, control),
        |_, records| summariser.add(&records),
    )?;
    match (tally.succeeded(), tally.first_failure) {
        (0, failure) => Err(failure.unwrap_or(Error::Interrupted)),
        _ => Ok(summariser.finish()),
    }
}
