//! Rules that choose one model from any method's path.

mod choice;
mod cross_validation;
mod settings;
mod stable;

pub use choice::{Choice, Score, StableTerms};
pub(super) use cross_validation::{cross_validate, within_one_standard_error};
pub use settings::Tuning;
pub(super) use stable::{stable_terms, terms_for_bound};

use super::Model;
use crate::replicate::Tally;
use crate::{Error, Result, Status};

/// The place of the lowest score, and of equal ones the first. Candidates without a score are passed over.
pub(super) fn lowest(scores: &[Option<Score>]) -> Option<usize> {
    let scored = scores.iter().enumerate().filter_map(|(place, score)| Some((place, score.as_ref()?.value)));
    scored.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}

/// The best subsets that a loop has seen, and how many of them were proved.
#[derive(Clone, Copy, Default)]
struct Proofs {
    seen: usize,
    proved: usize,
}

impl Proofs {
    fn of(models: &[Model]) -> Self {
        let statuses = || models.iter().filter_map(|model| Some(model.certificate.as_ref()?.status));
        Self {
            seen: statuses().count(),
            proved: statuses().filter(|&status| status == Status::Optimal).count(),
        }
    }

    fn add(&mut self, other: Self) {
        self.seen += other.seen;
        self.proved += other.proved;
    }

    /// What a loop leaves to be said of a choice. The loop must have ended, with at least two results.
    fn conclude(self, tally: Tally) -> Result<Choice> {
        let failed_resamples = tally.finished - tally.succeeded();
        let share_certified = (self.seen > 0).then(|| self.proved as f64 / self.seen as f64);
        match (tally.succeeded(), tally.first_failure) {
            _ if tally.interrupted => Err(Error::Interrupted),
            (0 | 1, Some(failure)) => Err(failure),
            _ => Ok(Choice { share_certified, failed_resamples, ..Choice::default() }),
        }
    }
}
