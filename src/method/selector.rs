//! What runs on a sample, and what it returns.

use super::choice::Choice;
use crate::data::Sample;
use crate::family::Model;
use crate::{Control, Degeneracy, Error, Result};

/// A selection method: training data give a path of models.
pub trait Selector: Send + Sync {
    /// Runs the method on the sample's rows.
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path>;

    /// The one model that the method ends with: its rule's choice, or else the last of its path.
    ///
    /// This can cost far less than [`select`](Self::select), which also gives the rest of the path.
    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        self.decide(sample, control)?.into_final()
    }

    /// The same with how the rule came to it. The path may be left out where a rule chooses.
    fn decide(&self, sample: &Sample, control: &Control) -> Result<Path> {
        self.select(sample, control)
    }
}

/// The models that a method passes through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// A model for each size or penalty, in the method's own order.
    pub models: Vec<Model>,
    /// The one model that a rule chose, if there was a rule.
    pub selected: Option<Model>,
    /// How the rule came to it, where there is more to say than the path shows.
    pub choice: Option<Choice>,
}

impl From<Vec<Model>> for Path {
    fn from(models: Vec<Model>) -> Self {
        Self { models, ..Self::default() }
    }
}

impl Path {
    /// The rule's choice, or else the last model.
    pub(crate) fn into_final(mut self) -> Result<Model> {
        self.selected.or_else(|| self.models.pop()).ok_or_else(|| Error::Degenerate {
            cause: Degeneracy::TooFewRows,
            message: "these rows allow no model of the size asked for".into(),
        })
    }
}

/// A selector's choice, with its path only if that is wanted.
pub(super) fn run(
    selector: &dyn Selector,
    sample: &Sample,
    with_path: bool,
    control: &Control,
) -> Result<Path> {
    if with_path {
        return selector.select(sample, control);
    }
    Ok(Path { selected: Some(selector.choose(sample, control)?), ..Path::default() })
}
