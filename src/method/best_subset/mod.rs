//! Best subset: for each size, the terms that fit best, with a certificate.
//!
//! The searches themselves are in [`bestsub_solver`]. This module states a sample's problem to them, and turns
//! the subsets that they find into models.

mod mixed_integer;
mod search;
mod settings;

use std::time::Instant;

pub use settings::{Backend, BestSubset};

use self::search::Search;
use super::{Criterion, Model, Path, Scorer, Selector};
use crate::data::Sample;
use crate::{Control, Limits, Result, Status};

/// The path's share of the limits where a criterion has a search of its own to follow.
const PATH_SHARE: f64 = 0.4;

impl Selector for BestSubset {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        let (started, search) = (Instant::now(), Search::new(self, sample, control)?);
        let Some(criterion) = self.criterion else {
            return Ok(Path { models: search.each_size(&self.sizes, &self.limits)?, ..Path::default() });
        };
        if self.path_holds_choice(sample) {
            let models = search.each_size(&self.sizes, &self.limits)?;
            let selected = best_of_path(&criterion.on(sample)?, &models);
            return Ok(Path { models, selected, ..Path::default() });
        }
        let Limits { time, work, .. } = self.limits;
        let (first_time, first_work) =
            (time.map(|time| time.mul_f64(PATH_SHARE)), work.map(|work| work * PATH_SHARE));
        let models =
            search.each_size(&self.sizes, &Limits { time: first_time, work: first_work, ..self.limits })?;
        let time = time.map(|time| time.saturating_sub(started.elapsed()));
        let rest = Limits { time, work: work.map(|work| work * (1.0 - PATH_SHARE)), ..self.limits };
        let selected = self.choose_by(criterion, &search, &rest)?;
        Ok(Path { models, selected, ..Path::default() })
    }

    fn choose(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let search = Search::new(self, sample, control)?;
        let path = match self.criterion {
            Some(criterion) => {
                Path { selected: self.choose_by(criterion, &search, &self.limits)?, ..Path::default() }
            }
            None => Path { models: search.each_size(&self.sizes, &self.limits)?, ..Path::default() },
        };
        path.into_final()
    }
}

impl BestSubset {
    fn choice_sizes(&self) -> &[usize] {
        self.criterion_sizes.as_deref().unwrap_or(&self.sizes)
    }

    /// Whether the criterion's choice is one of the path's models, so that it needs no search of its own.
    fn path_holds_choice(&self, sample: &Sample) -> bool {
        let has_groups = sample.data().terms().len() < sample.data().p();
        self.choice_sizes() == self.sizes && (self.ridge > 0.0 || !has_groups)
    }

    fn choose_by(&self, criterion: Criterion, search: &Search, limits: &Limits) -> Result<Option<Model>> {
        let scorer = criterion.on(search.sample)?;
        // Effective degrees of freedom depend on the subset, so no bound on the objective bounds the score.
        if self.ridge > 0.0 {
            return Ok(best_of_path(&scorer, &search.each_size(self.choice_sizes(), limits)?));
        }
        search.over_sizes(self.choice_sizes(), &scorer, limits)
    }
}

/// The model with the best score. The choice is only as sure as the least sure of the models.
fn best_of_path(scorer: &Scorer, models: &[Model]) -> Option<Model> {
    let mut best = scorer.best(models)?.clone();
    let statuses = || models.iter().filter_map(|model| Some(model.certificate.as_ref()?.status));
    let proved = |status: &Status| matches!(status, Status::Optimal | Status::OptimalWithinBounds);
    let doubt =
        statuses().find(|status| !proved(status)).or(statuses().find(|&status| status != Status::Optimal));
    if let (Some(status), Some(certificate)) = (doubt, &mut best.certificate) {
        certificate.status = status;
        certificate.seconds_to_proof = certificate.seconds_to_proof.filter(|_| proved(&status));
    }
    Some(best)
}
