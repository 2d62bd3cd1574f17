//! The cells of a study's grid.

use serde_json::Value;

use crate::replicate::derive_seed;

/// What tells a scenario from the others, by the names that narrow a study.
pub(super) type Fields = Vec<(&'static str, String)>;

/// What a study is to compute, whatever its kind.
pub(super) struct Layout {
    /// Everything but the seed that decides a replicate's result. A folder with other settings is refused.
    ///
    /// The number of replicates and the narrowing are not among them, so a folder can be extended.
    /// A setting added in a later release must be null unless it is given, or older folders would be refused.
    pub settings: Value,
    /// Those that are left after narrowing.
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Debug)]
pub(super) struct Scenario {
    pub fields: Fields,
    /// Those fields in one text, under which its records are stored.
    pub key: String,
    pub replicates: usize,
    /// The rows and columns of its data.
    pub shape: (usize, usize),
}

impl Scenario {
    pub fn new(fields: Fields, replicates: usize, shape: (usize, usize)) -> Self {
        Self { key: key_of(&fields), fields, replicates, shape }
    }
}

/// The seed of data with these fields, which is the same whichever other scenarios are run.
pub(super) fn seed_of(fields: &Fields, study_seed: u64) -> u64 {
    derive_seed(study_seed, &key_of(fields), 0)
}

fn key_of(fields: &Fields) -> String {
    Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}={value}"))).join(",")
}
