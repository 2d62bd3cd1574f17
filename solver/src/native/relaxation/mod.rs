//! The perspective bound with a diagonal (Frangioni and Gentile 2006), for free columns of full rank.
//!
//! `split` chooses the diagonal, `active_set` solves the relaxation, and `stretch` branches and screens with it.

mod active_set;
mod split;
mod stretch;

use std::sync::{Arc, OnceLock};

pub(crate) use self::active_set::{ActiveSet, WarmStart};
pub(crate) use self::split::{Scaled, Splitter, claim};
use self::stretch::{MOST_REFITTED_COLUMNS, Relaxation};
use super::node::{Bound, Explorer};
use super::reduced::Reduced;
use crate::Problem;
use crate::search::Halt;

/// A ridge penalty below this is no use as the diagonal of a wide problem.
pub(super) const NEGLIGIBLE_RIDGE: f64 = 1e-4;
/// The share of a ridge penalty that becomes the diagonal. What is held back far exceeds the guard.
const RIDGE_SHARE: f64 = 0.98;

pub(super) struct Perspective {
    /// What all sizes share: the problem with the forced terms in, and its first diagonal.
    root: Option<Arc<Reduced>>,
    root_diagonal: OnceLock<Option<Vec<f64>>>,
    /// Whether a stronger bound would take on a problem, given its rows, should this one find the gap too wide.
    is_followed: fn(&Reduced, usize) -> bool,
}

impl Bound for Perspective {
    fn search(&self, base: &Arc<Reduced>, count: usize, explorer: &mut Explorer) -> bool {
        explorer.needed(base, count) > 0.0
            && explorer.with_scratch(|relaxation: &mut Relaxation, explorer| {
                let splitter = &mut relaxation.splitter;
                let Some(diagonal) =
                    self.first_diagonal(explorer.problem, base, splitter, explorer.visit.halt)
                else {
                    splitter.work = 0;
                    return false;
                };
                let can_decline = (self.is_followed)(base, explorer.problem.data.n());
                relaxation.start(base.clone(), diagonal, None, (count, can_decline), explorer)
            })
    }
}

impl Perspective {
    pub(super) fn new(root: Option<Arc<Reduced>>, is_followed: fn(&Reduced, usize) -> bool) -> Self {
        Self { root, root_diagonal: OnceLock::new(), is_followed }
    }

    fn first_diagonal(
        &self,
        problem: &Problem,
        base: &Arc<Reduced>,
        splitter: &mut Splitter,
        halt: &Halt,
    ) -> Option<Vec<f64>> {
        let (m, ridge) = (base.size(), problem.ridge);
        // Only Newton steps need the factor of a diagonal that is known to fit.
        let needs_factor = m <= MOST_REFITTED_COLUMNS;
        if ridge >= NEGLIGIBLE_RIDGE && base.lacks_rows(problem.data.n()) {
            // The penalty itself, on columns brought back to unit length.
            let own = vec![RIDGE_SHARE * ridge / (1.0 + ridge); m];
            let is_known_to_fit = !needs_factor && !base.has_groups();
            return if is_known_to_fit { Some(own) } else { splitter.shrunk_to_fit(&base.gram, own, halt) };
        }
        if !self.root.as_ref().is_some_and(|root| Arc::ptr_eq(root, base)) {
            return splitter.first(&base.gram, halt);
        }
        // Whichever size gets here first does the work, so none is charged for it.
        let diagonal = self.root_diagonal.get().cloned().unwrap_or_else(|| splitter.first(&base.gram, halt));
        // What one size's clock cut short is no answer for the others.
        if !halt() {
            self.root_diagonal.get_or_init(|| diagonal.clone());
        }
        splitter.work = 0;
        if needs_factor { splitter.shrunk_to_fit(&base.gram, diagonal?, halt) } else { diagonal }
    }
}
