//! What a search is asked: the best subset of one size, or the best of many sizes by a criterion.

use std::fmt;
use std::sync::Arc;

use crate::{Candidates, Error};

/// The seconds that rivals get however little time is left, and their share of the time otherwise.
const RIVALS_GRACE: f64 = 0.05;
const RIVALS_SHARE: f64 = 0.5;

/// Subsets that some other method chose, such as stepwise selection. It is given the seconds that it may take.
type Rivals<'a> = Arc<dyn Fn(f64) -> Vec<Vec<usize>> + Send + Sync + 'a>;

/// One answer that is wanted. Those that are asked together share their limits and the subsets found.
#[derive(Clone)]
pub struct Question<'a> {
    /// The numbers of terms allowed, ascending.
    pub(crate) sizes: Vec<usize>,
    pub(crate) criterion: Option<Criterion>,
    /// The margin in score within which every subset is wanted, and the most to keep.
    pub(crate) margin: Option<(f64, usize)>,
    rivals: Option<Rivals<'a>>,
}

impl<'a> Question<'a> {
    /// The lowest objective among the subsets with this many terms.
    pub fn size(size: usize) -> Self {
        Self { sizes: vec![size], criterion: None, margin: None, rivals: None }
    }

    /// The lowest score among the subsets of these ascending sizes.
    pub fn lowest(criterion: Criterion, sizes: Vec<usize>) -> Self {
        Self { sizes, criterion: Some(criterion), margin: None, rivals: None }
    }

    /// The lowest objective among the subsets that spend at most this many degrees of freedom.
    pub fn rank(rank: usize, candidates: &Candidates) -> Self {
        let (criterion, forced) = (
            Criterion { loss: Loss::Proportional(1.0), penalties: vec![0.0; rank + 1] },
            candidates.forced.len(),
        );
        Self::lowest(criterion, (forced..=candidates.terms.len().min(forced + rank)).collect())
    }

    /// Asks for every subset that scores within `delta` of the best, or the `most` best of them.
    pub fn within(self, delta: f64, most: usize) -> Self {
        Self { margin: Some((delta, most.max(1))), ..self }
    }

    /// Makes the answer at least as good as each subset that `rivals` gives, which is called once, and only if a
    /// proof is slow to come. Its argument is the seconds that it may take.
    pub fn no_worse_than(self, rivals: impl Fn(f64) -> Vec<Vec<usize>> + Send + Sync + 'a) -> Self {
        Self { rivals: Some(Arc::new(rivals)), ..self }
    }

    /// The rivals that are admissible, given the seconds that are left.
    pub(crate) fn rivals(&self, candidates: &Candidates, seconds_left: f64) -> Vec<Vec<usize>> {
        let seconds = (RIVALS_SHARE * seconds_left).max(RIVALS_GRACE);
        let mut subsets = self.rivals.as_ref().map_or_else(Vec::new, |rivals| rivals(seconds));
        subsets.iter_mut().for_each(|terms| terms.sort_unstable());
        subsets.retain(|terms| candidates.admits(terms));
        subsets
    }

    pub(crate) fn allows(&self, size: usize) -> bool {
        self.sizes.binary_search(&size).is_ok()
    }

    /// Whether, among subsets of this size, one with a term that adds nothing can be passed over: the same subset
    /// without that term is a candidate too, and has the same score.
    pub(crate) fn skips_redundant(&self, size: usize, candidates: &Candidates) -> bool {
        self.wants_one(candidates)
            && candidates.constraints.allow_dropping()
            && self.allows_fewer(size, candidates)
    }

    /// Whether, of subsets that tie, any one will do.
    pub(crate) fn wants_one(&self, candidates: &Candidates) -> bool {
        candidates.nbest == 1 && self.margin.is_none()
    }

    /// Whether a subset of this size, unless all its terms are forced, is still a candidate with one fewer.
    pub(crate) fn allows_fewer(&self, size: usize, candidates: &Candidates) -> bool {
        size == candidates.forced.len() || self.allows(size - 1)
    }

    /// Checks the questions, and has `search` answer them if there are any.
    pub(crate) fn put<T: Send>(
        questions: &[Self],
        candidates: &Candidates,
        search: impl FnOnce() -> Result<Vec<T>, Error> + Send,
    ) -> Result<Vec<T>, Error> {
        questions.iter().try_for_each(|question| question.check(candidates))?;
        // Inside the pool, a round of work costs no hand-over between threads.
        if questions.is_empty() { Ok(Vec::new()) } else { rayon::scope(|_| search()) }
    }

    fn check(&self, candidates: &Candidates) -> Result<(), Error> {
        if self.sizes.is_empty() {
            return Err(Error::invalid("there are no sizes to choose among"));
        }
        if self.margin.is_some_and(|(delta, _)| !(delta.is_finite() && delta >= 0.0)) {
            return Err(Error::invalid("the margin must be finite and not negative"));
        }
        candidates.check_sizes(&self.sizes)
    }
}

impl fmt::Debug for Question<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Question").field(&self.sizes).field(&self.criterion).finish()
    }
}

/// A score for comparing subsets of different sizes, lower being better: `loss + penalties[rank]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    /// How the objective enters the score.
    pub loss: Loss,
    /// The penalty for each rank of a subset's columns, from 0 up. Subsets of a higher rank are never chosen.
    pub penalties: Vec<f64>,
}

/// How an objective enters a [`Criterion`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// `factor * ln(objective)`: a Gaussian likelihood, with n as the factor.
    Logarithmic(f64),
    /// `factor * objective`: a deviance (factor 1), or Mallows' Cp (one over the variance).
    Proportional(f64),
}

impl Criterion {
    /// The score of a subset with this objective and this rank.
    pub fn score(&self, objective: f64, rank: usize) -> f64 {
        let Some(penalty) = self.penalties.get(rank) else { return f64::INFINITY };
        penalty
            + match self.loss {
                Loss::Logarithmic(factor) => factor * objective.max(f64::MIN_POSITIVE).ln(),
                Loss::Proportional(factor) => factor * objective,
            }
    }

    /// The objective at which a subset with this rank has the given score.
    pub fn objective_at(&self, score: f64, rank: usize) -> f64 {
        let Some(penalty) = self.penalties.get(rank) else { return f64::NEG_INFINITY };
        match self.loss {
            Loss::Logarithmic(factor) => ((score - penalty) / factor).exp(),
            Loss::Proportional(factor) => (score - penalty) / factor,
        }
    }
}
