//! Firth's estimates in place of maximum likelihood's, once the selection is made.

use super::Procedure;
use crate::data::Sample;
use crate::family::{Model, apply_firth};
use crate::method::selector::{Path, Selector};
use crate::{Control, Result};

pub(super) struct WithFirth<S> {
    pub selector: S,
    pub procedure: Procedure,
}

impl<S> WithFirth<S> {
    /// A penalty keeps coefficients finite anyway, so those stay.
    fn estimate(&self, sample: &Sample, model: &mut Model) -> Result<()> {
        if self.procedure.shrinks(model.lambda, model.variant) { Ok(()) } else { apply_firth(sample, model) }
    }
}

impl<S: Selector> Selector for WithFirth<S> {
    /// Where no rule chooses, every model of the path gets them.
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        let mut path = self.selector.select(sample, control)?;
        let chosen = path.selected.as_ref().map(|model| model.terms.clone());
        let is_wanted = |model: &&mut Model| chosen.as_ref().is_none_or(|terms| *terms == model.terms);
        for model in path.models.iter_mut().chain(&mut path.selected).filter(is_wanted) {
            self.estimate(sample, model)?;
        }
        Ok(path)
    }

    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let mut model = self.selector.choose(sample, control)?;
        self.estimate(sample, &mut model)?;
        Ok(model)
    }
}
