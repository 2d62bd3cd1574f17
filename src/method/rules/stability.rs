//! Stability selection (Meinshausen and Buhlmann 2010).
//!
//! If each half-sample selects at most q of p terms, the terms that a share tau of them select hold at most
//! `q^2 / ((2 tau - 1) p)` false ones in expectation, provided that the false terms are exchangeable and the
//! method is no worse than guessing.

use std::sync::Arc;

use super::resamples::{Proofs, SharedLimits};
use crate::data::{Dataset, Hierarchy};
use crate::error::{option, option_set, require_all};
use crate::family::Model;
use crate::method::algorithm::{Algorithm, Task};
use crate::method::candidates::{Candidates, Tuner};
use crate::method::choice::{Choice, StableTerms};
use crate::method::named::Definition;
use crate::method::procedure::{BuildRule, Procedure, Tuning};
use crate::method::sizes::Sizes;
use crate::replicate::{Loop, Replicate, Resamples, Scheme, derive_seed};
use crate::{Control, Result};

pub static STABILITY: Definition<BuildRule> = Definition::new("stability", "stability selection", &build);

struct StabilitySelection {
    tau: f64,
    false_selections: f64,
    half_samples: usize,
    /// The terms of each half-sample, forced ones included, in place of those that the bound allows.
    size: Option<usize>,
    seed: u64,
}

fn build(_: Option<f64>, procedure: &Procedure) -> Result<Arc<dyn Tuner>> {
    let own_size = "stability selection follows the path to a size of its own, so it cannot go with";
    require_all([(procedure.lambda.is_none(), format!("{own_size} {}", option("lambda")))])?;
    let Tuning { tau, false_selections, half_samples, .. } = procedure.tuning;
    let (size, seed) =
        (procedure.k.as_ref().map(Sizes::largest), derive_seed(procedure.seed, "stability selection", 0));
    Ok(Arc::new(StabilitySelection { tau, false_selections, half_samples, size, seed }))
}

impl StabilitySelection {
    /// The largest q that keeps the bound for this many free terms, and at least 1.
    fn terms_for_bound(&self, free_terms: usize) -> usize {
        let square = self.false_selections * (2.0 * self.tau - 1.0) * free_terms as f64;
        // The nudge keeps 2 * 0.6 - 1 from falling short of 0.2.
        ((square * (1.0 + 1e-12)).sqrt() as usize).max(1).min(free_terms)
    }
}

impl Tuner for StabilitySelection {
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)> {
        let (method, Task { sample, control, limits, .. }, tau) =
            (candidates.method, candidates.task, self.tau);
        let (terms, forced) = (sample.data().terms().len(), sample.data().forced_terms().len());
        let limits = SharedLimits::starting_now(limits);
        candidates.show_plain_path(limits.of_whole_sample())?;
        let q = self.size.map_or_else(|| self.terms_for_bound(terms - forced), |size| size - forced);
        let halves =
            Resamples::new(sample, Scheme::Subsample(0.5), self.half_samples, self.seed)?.stratified();
        let (mut counts, mut proofs, limits) =
            (vec![0_usize; terms], Proofs::default(), limits.of_each(self.half_samples));
        let work = |half: Replicate, control: &Control| {
            method.at_most(Task { sample: half.sample, control, limits, is_shown: false }, forced + q)
        };
        let tally = Loop::new("half-samples", control).over(&halves, work, |_, model| {
            model.terms.iter().for_each(|&term| counts[term] += 1);
            proofs.add(Proofs::of([&model]));
            Ok(())
        })?;
        let frequencies = Vec::from_iter(counts.iter().map(|&count| count as f64 / tally.succeeded() as f64));
        let stable = Vec::from_iter((0..terms).filter(|&term| frequencies[term] >= tau));
        let false_selections_bound = (q * q) as f64 / ((2.0 * tau - 1.0) * (terms - forced).max(1) as f64);
        let stability = Some(StableTerms { frequencies, tau, q, false_selections_bound });
        let choice = Choice { stability, ..proofs.conclude(tally)? };
        Ok((method.refit(sample, &stable)?, choice))
    }

    fn only_for(&self, method: &dyn Algorithm) -> Option<&'static str> {
        (!method.selects()).then_some("methods that leave terms out")
    }

    /// The stable terms keep what rests on pairs: two terms that are each in most half-samples meet in one, and a term
    /// is in no more of them than one that it needs.
    fn check(&self, data: &Dataset) -> Result<()> {
        let (asked, cannot_keep) = (data.asked(), |name| format!("stability selection cannot keep {name}"));
        require_all([
            (asked.hierarchy != Some(Hierarchy::Weak), cannot_keep(option_set("hierarchy", "weak"))),
            (asked.at_least_one.0.is_empty(), cannot_keep(option("at_least_one"))),
            (asked.budget.is_none(), cannot_keep(option("budget"))),
        ])?;
        require_all([(
            data.n() >= 4,
            format!("half-samples need at least 4 rows, and the data have {}", data.n()),
        )])
    }
}
