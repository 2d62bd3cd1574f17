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

mod contest;
mod record;
mod scores;
mod settings;
mod summary;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use crate::replicate::Quartiles;
pub(crate) use contest::Contest;
pub(crate) use record::Record;
pub use scores::{Confusion, Scores};
pub use settings::{Choosing, Settings};
pub use summary::{RuleLead, SizeRow, SummaryRow};
pub(crate) use summary::{SizeTotals, Summariser, leads};

use crate::replicate::{Design, Loop, Matrix};
use crate::{Control, Error, Result};

/// The result of a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The settings used, with the sizes and the limit filled in.
    pub settings: Settings,
    /// The design, with its defaults filled in.
    pub design: Design,
    /// The seed of the replicates.
    pub seed: u64,
    /// The replicates that were run: fewer than were asked for after an interruption.
    pub replicates: usize,
    /// A row for each rule and method.
    pub summary: Vec<SummaryRow>,
    /// For each rule that several methods share, whether one of them leads on F1.
    #[serde(default)]
    pub leads: Vec<RuleLead>,
    /// A row for each method and size.
    pub by_k: Vec<SizeRow>,
}

/// Runs every method on the same replicates, drawn from `matrix` if one is given.
///
/// After an interruption the result covers the replicates that were finished.
pub fn compare(settings: &Settings, matrix: Option<Arc<Matrix>>, control: &Control) -> Result<Comparison> {
    let contest = Contest::new(settings, matrix)?;
    let mut summariser = Summariser::new(&contest);
    let tally = Loop::new("replicates", control).at_once(contest.at_once()?).run(
        settings.replicates,
        |index, control| contest.run(index, control),
        |_, records| summariser.add(&records),
    )?;
    match (tally.succeeded(), tally.first_failure) {
        (0, failure) => Err(failure.unwrap_or(Error::Interrupted)),
        _ => Ok(summariser.finish()),
    }
}
