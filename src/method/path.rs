//! What every method returns.

use super::Model;
use crate::{Degeneracy, Error, Result};

/// The models that a method passes through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// A model for each size or penalty, in the method's own order.
    pub models: Vec<Model>,
    /// The one model that a rule chose, if there was a rule.
    pub selected: Option<Model>,
    /// How the rule came to it, where there is more to say than the path shows.
    pub choice: Option<super::Choice>,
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
