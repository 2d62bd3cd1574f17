//! What the rules that resample share: the division of a time limit, and the count of proofs and failures.

use std::time::{Duration, Instant};

use crate::family::Model;
use crate::method::choice::Choice;
use crate::replicate::Tally;
use crate::{Error, Limits, Result, Status};

/// The whole sample's share of a time limit. It is more than one resample's, since its models are the result.
const WHOLE_SAMPLE_SHARE: f64 = 0.3;

/// Limits to be divided between a sample and its resamples. They share the time; other limits hold for each.
pub(super) struct SharedLimits(Limits, Instant);

impl SharedLimits {
    pub fn starting_now(limits: Limits) -> Self {
        Self(limits, Instant::now())
    }

    pub fn of_whole_sample(&self) -> Limits {
        Limits { time: self.0.time.map(|time| time.mul_f64(WHOLE_SAMPLE_SHARE)), ..self.0 }
    }

    /// What is left for each of this many resamples.
    pub fn of_each(&self, count: usize) -> Limits {
        let turns = count.div_ceil(rayon::current_num_threads()) as f64;
        let share = |time: Duration| time.saturating_sub(self.1.elapsed()).div_f64(turns);
        Limits { time: self.0.time.map(share), ..self.0 }
    }
}

/// The best subsets that a loop has seen, and how many of them were proved.
#[derive(Clone, Copy, Default)]
pub(super) struct Proofs {
    seen: usize,
    proved: usize,
}

impl Proofs {
    pub fn of<'a>(models: impl IntoIterator<Item = &'a Model>) -> Self {
        let mut proofs = Self::default();
        for certificate in models.into_iter().flat_map(|model| &model.certificate) {
            proofs.add(Self { seen: 1, proved: usize::from(certificate.status == Status::Optimal) });
        }
        proofs
    }

    pub fn add(&mut self, other: Self) {
        self.seen += other.seen;
        self.proved += other.proved;
    }

    /// What a loop leaves to be said of a choice. The loop must have ended, with at least two results.
    pub fn conclude(self, tally: Tally) -> Result<Choice> {
        let failed_resamples = tally.finished - tally.succeeded();
        let share_certified = (self.seen > 0).then(|| self.proved as f64 / self.seen as f64);
        match (tally.succeeded(), tally.first_failure) {
            _ if tally.interrupted => Err(Error::Interrupted),
            (0 | 1, Some(failure)) => Err(failure),
            _ => Ok(Choice { share_certified, failed_resamples, ..Choice::default() }),
        }
    }
}
