//! Best subset: for each size, the terms that fit best, with a certificate.
//!
//! The searches themselves are in [`bestsub_solver`]. This module states a sample's problem to them, and turns
//! the subsets that they find into models.

mod consistency;
mod method;
mod mixed_integer;
mod ridged;
mod search;
mod settings;

use std::collections::BTreeSet;

pub(super) use method::{HIGHS, NATIVE};
pub(super) use ridged::RIDGED;
pub use settings::{Backend, BestSubset};

use self::search::Search;
use super::criterion::Scorer;
use super::selector::{Path, Selector};
use crate::data::Sample;
use crate::family::Model;
use crate::{Control, Result};

impl Selector for BestSubset {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        self.path(&Search::new(self, sample, control)?, &self.sizes)
    }

    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let listed = if self.criterion.is_some() { &[][..] } else { &self.sizes };
        self.path(&Search::new(self, sample, control)?, listed)?.into_final()
    }
}

impl BestSubset {
    fn choice_sizes(&self) -> &[usize] {
        self.criterion_sizes.as_deref().unwrap_or(&self.sizes)
    }

    /// The best model of each listed size, and the criterion's choice.
    fn path(&self, search: &Search, listed: &[usize]) -> Result<Path> {
        let scorer = self.criterion.map(|criterion| criterion.on(search.sample)).transpose()?;
        let scorer = scorer.map(|scorer| scorer.up_to(self.most_freedom));
        let choice = scorer.as_ref().map(|scorer| (scorer, self.choice_sizes()));
        // Effective degrees of freedom depend on the subset, so no bound on the objective bounds the score.
        if let Some((scorer, sizes)) = choice.filter(|_| self.ridge > 0.0) {
            let mut models =
                search.answer(&Vec::from_iter(BTreeSet::from_iter([listed, sizes].concat())), None)?.models;
            let selected = best_of(scorer, models.iter().filter(|model| sizes.contains(&model.terms.len())));
            models.retain(|model| listed.contains(&model.terms.len()));
            return Ok(Path { models, selected, ..Path::default() });
        }
        let mut path = search.answer(listed, choice)?;
        consistency::withdraw_contradicted(&mut path, choice, |model| search.objective(model));
        Ok(path)
    }
}

/// The model with the best score. The choice is only as sure as the least sure of the models.
fn best_of<'m>(scorer: &Scorer, models: impl Iterator<Item = &'m Model> + Clone) -> Option<Model> {
    let mut best = scorer.best(models.clone())?.clone();
    for other in models.filter_map(|model| model.certificate.as_ref()) {
        best.certificate.as_mut()?.weaken_to(other.status);
    }
    Some(best)
}
