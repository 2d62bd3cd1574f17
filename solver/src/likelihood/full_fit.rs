//! The bound that holds for every likelihood: no subset fits better than all the terms that it is drawn from.
//!
//! A node that is worth it gets one rough fit of all its terms. That orders the free terms, the most needed first,
//! and bounds every child that leaves one of them out (Furnival and Wilson 1974).

use std::sync::Arc;

use super::design::Design;
use super::fit::Fitter;
use super::inheritance::FullFit;
use super::node::Node;
use super::quadratic_model::QuadraticModel;
use super::rough_fit::RoughFit;
use crate::effort;

/// A node gets a fit of its own when enumerating its first child would cost this many times as much.
const FIT_PAYS: f64 = 2.0;
/// Objectives this close are beyond what a rough fit, or the perspective bound, can tell apart.
pub(super) const TIE: f64 = 1e-6;

impl Node {
    /// Whether a fit is likely to close the node, or to repay itself by a better order and bounds below.
    pub fn deserves_full_fit(&self, design: &Design, cutoff: f64) -> bool {
        let (chosen, free, n) = (design.width(&self.chosen), design.width(&self.free), design.data.n());
        let iteration = |columns| (effort::deviance(n) + effort::information(n, columns)) as f64;
        let leaves = self.subsets() * iteration(chosen + free * self.typical_count() / self.free.len());
        let saved =
            if self.full_fit.estimate > cutoff { leaves } else { leaves * self.share_with_one() / FIT_PAYS };
        !self.full_fit.is_own && design.can_bound(chosen + free) && saved > iteration(chosen + free)
    }

    /// Fits all the node's terms, which raises its bound. Unless that closes the node, the fit orders the free terms.
    pub fn fit_in_full(&mut self, fitter: &mut Fitter, cutoff: f64) {
        let design = fitter.design;
        let start = self.start(design.columns_of(self.chosen.iter().chain(&self.free)));
        let Some(fit) = RoughFit::new(fitter, start, (0.0, cutoff)) else { return };
        // Only an accurate fit can close a node that ties, or bound one whose columns are nearly dependent.
        let is_tie = (fit.estimate() - cutoff).abs() <= TIE * fit.estimate();
        let needs_care =
            is_tie || (!fit.trusted && (fit.estimate() > cutoff || self.full_fit.model.is_none()));
        self.bound =
            self.bound.max(if needs_care { fitter.fit(fit.coefficients()).lower } else { fit.bound() });
        if self.bound > cutoff {
            return;
        }
        let (estimate, model) = (fit.estimate(), QuadraticModel::new(fit));
        // Terms that spoil the fit go first, so that few nodes have them.
        let priority = |term: usize| {
            let columns = || design.live_columns(term);
            if model.is_degenerate(columns()) { f64::INFINITY } else { model.cost_of_leaving(columns()) }
        };
        let mut ranked: Vec<(f64, usize)> = self.free.iter().map(|&term| (priority(term), term)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.free = ranked.into_iter().map(|(_, term)| term).collect();
        (self.full_fit, self.start) =
            (FullFit { model: Some(Arc::new(model)), is_own: true, estimate }, None);
    }

    /// The subsets that lack this free term, with what the full fit says of them. A bound is sought only if it is
    /// likely to pass `cutoff`.
    pub fn excluding_by_fit(&self, term: usize, fitter: &mut Fitter, cutoff: f64) -> Option<Self> {
        let (mut child, design) = (self.clone().excluding(&[term])?, fitter.design);
        if let Some(model) = &self.full_fit.model {
            child.full_fit.estimate += model.cost_of_leaving(design.live_columns(term));
            if self.full_fit.is_own && child.full_fit.estimate > cutoff {
                child.bound = child.bound.max(model.bound_without(fitter, design.live_columns(term)));
            }
        }
        Some(child)
    }
}
