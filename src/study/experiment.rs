//! What a kind of study provides.
//!
//! A new kind implements [`Experiment`], and has a variant in `file::Kind` and in [`Findings`].

use serde::Serialize;
use serde_json::Value;

use super::{Checkpoints, Findings};
use crate::replicate::derive_seed;
use crate::{Control, Error, Result};

pub(super) trait Experiment: Send + Sync {
    /// Everything but the seed that decides a replicate's result. A folder with other settings is refused.
    ///
    /// The number of replicates and the narrowing are not among them, so a folder can be extended.
    /// A setting added in a later release must be null unless it is given, or older folders would be refused.
    fn settings(&self) -> Value;

    /// The scenarios that are left after narrowing.
    fn scenarios(&self) -> &[Scenario];

    /// How many replicates fit in memory at a time.
    fn at_once(&self) -> Result<usize>;

    /// The record of one replicate, which may depend on the scenario's seed but not on its place.
    ///
    /// Any error ends the study, so a failure that belongs to the replicate goes into its record.
    fn run(&self, scenario: usize, replicate: usize, control: &Control) -> Result<Value>;

    /// Summarises the stored records. After an interruption some are missing.
    fn summarise(&self, stored: &Checkpoints) -> Result<Findings>;

    /// Gives `visit` each row of `records.csv`.
    fn each_row(&self, stored: &Checkpoints, visit: &mut dyn FnMut(Value) -> Result<()>) -> Result<()>;
}

/// One cell of a study's grid.
#[derive(Clone, Debug)]
pub(super) struct Scenario {
    /// What tells it from the others, as `--only` names them.
    pub fields: Vec<(&'static str, String)>,
    /// Those fields in one text, under which its records are stored.
    pub key: String,
    pub replicates: usize,
}

impl Scenario {
    pub fn new(fields: Vec<(&'static str, String)>, replicates: usize) -> Self {
        let pairs: Vec<_> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
        Self { key: pairs.join(","), fields, replicates }
    }

    /// The scenario's own seed, which is the same whichever other scenarios are run.
    pub fn seed(&self, study_seed: u64) -> u64 {
        derive_seed(study_seed, &self.key, 0)
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|error| Error::Failed(format!("cannot encode a record: {error}")))
}
