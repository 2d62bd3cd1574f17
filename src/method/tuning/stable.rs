//! Stability selection (Meinshausen and Buhlmann).
//!
//! If each half-sample selects at most q of p terms, the terms that a share tau of them select hold at most
//! `q^2 / ((2 tau - 1) p)` false ones in expectation, provided that the false terms are exchangeable and the
//! method is no worse than guessing.

use super::{Choice, Proofs, StableTerms, Tuning};
use crate::data::Sample;
use crate::method::Model;
use crate::replicate::{Loop, Replicate, Resamples, Scheme, derive_seed};
use crate::{Control, Result};

/// The largest q that keeps the bound for this many free terms, and at least 1.
pub fn terms_for_bound(tuning: &Tuning, free_terms: usize) -> usize {
    let square = tuning.false_selections * (2.0 * tuning.tau - 1.0) * free_terms as f64;
    // The nudge keeps 2 * 0.6 - 1 from falling short of 0.2.
    ((square * (1.0 + 1e-12)).sqrt() as usize).max(1).min(free_terms)
}

/// The stable terms, ascending. `select` gives a half-sample's model with at most `q` free terms.
pub fn stable_terms(
    sample: &Sample,
    select: impl Fn(&Sample, &Control) -> Result<Model> + Sync,
    (tuning, q, seed): (&Tuning, usize, u64),
    control: &Control,
) -> Result<(Vec<usize>, Choice)> {
    let terms = sample.data().terms();
    let seed = derive_seed(seed, "stability selection", 0);
    let halves = Resamples::new(sample, Scheme::Subsample(0.5), tuning.half_samples, seed)?.stratified();
    let (mut counts, mut proofs) = (vec![0_usize; terms.len()], Proofs::default());
    let work = |half: Replicate, control: &Control| select(half.sample, control);
    let tally = Loop::new("half-samples", control).over(&halves, work, |_, model| {
        model.terms.iter().for_each(|&term| counts[term] += 1);
        proofs.add(Proofs::of(&[model]));
        Ok(())
    })?;
    let frequencies: Vec<f64> = counts.iter().map(|&count| count as f64 / tally.succeeded() as f64).collect();
    let stable = (0..terms.len()).filter(|&term| frequencies[term] >= tuning.tau).collect();
    let free_terms = terms.iter().filter(|term| !term.forced).count().max(1);
    let false_selections_bound = (q * q) as f64 / ((2.0 * tuning.tau - 1.0) * free_terms as f64);
    let stability = Some(StableTerms { frequencies, tau: tuning.tau, q, false_selections_bound });
    Ok((stable, Choice { stability, ..proofs.conclude(tally)? }))
}
