//! A part of the search space, with what is known of it from its own fit or an ancestor's.

use std::sync::Arc;

use nalgebra::DVector;

use super::design::Design;
use super::fit::Coefficients;
use super::guide::{Guide, sum_of_largest};
use super::newton::Newton;
use super::relaxation::Relaxation;
use crate::Question;
use crate::ranks::RankRange;

/// A node gets a fit of its own when enumerating its first child would cost this many times as much.
const FIT_PAYS: f64 = 2.0;
/// The fewest leaves for which their common terms are fitted first, as a start.
const LEAVES_FOR_BASE: usize = 4;
/// A node's largest spread is expected to be this share of the last one computed above it.
const SPREAD_DECAY: f64 = 0.85;
/// The share of a term's estimated cost that the bound on leaving it out typically proves.
const PROVED_SHARE: f64 = 0.75;

/// The subsets that hold `chosen` and `count` of the free terms.
#[derive(Clone, Default)]
pub(super) struct Node {
    chosen: Vec<usize>,
    count: usize,
    /// The free terms are `order[next..]`.
    order: Arc<[usize]>,
    next: usize,
    /// The fit of this node's terms or of an ancestor's, and whether it is this node's.
    guide: Option<Arc<Guide>>,
    is_fitted: bool,
    /// A guess at the objective with all the node's terms.
    estimate: f64,
    /// Each term's part, by its place in `order`, in the Wald statistic of all the terms that a subset leaves
    /// out. It is there only if `largest_spread` holds for this fit; otherwise that is an ancestor's.
    statistics: Option<Arc<[f64]>>,
    largest_spread: f64,
    /// The fit of `chosen` alone, once only one term is left to choose.
    base: Option<Arc<Coefficients>>,
}

impl Node {
    /// The node with every term, and a bound for it. `free` is in order of promise.
    pub fn root(newton: &mut Newton, free: Vec<usize>) -> (Self, f64) {
        let mut root =
            Self { chosen: newton.design.candidates.forced.clone(), order: free.into(), ..Self::default() };
        let can_bound = newton.design.can_bound(newton.design.data.p());
        let bound = if can_bound { root.fit(newton, f64::INFINITY) } else { 0.0 };
        (root, bound)
    }

    /// The root again, to choose this many of its free terms.
    pub fn choosing(&self, count: usize) -> Self {
        Self { count, ..self.clone() }
    }

    /// The ascending terms of the node's subset, if it has only one.
    pub fn only_subset(&self) -> Option<Vec<usize>> {
        (self.count == 0 || self.count == self.free().len()).then(|| {
            let mut terms = [&self.chosen, &self.free()[..self.count]].concat();
            terms.sort_unstable();
            terms
        })
    }

    /// The ranks of those of its subsets that could answer the question.
    pub fn ranks(&self, design: &Design, question: &Question) -> RankRange {
        let (ranks, size) =
            (design.ranks.range(&self.chosen, self.free(), self.count), self.chosen.len() + self.count);
        let skips_redundant = question.skips_redundant(size, design.candidates);
        let least = if skips_redundant { size - design.candidates.forced.len() } else { 0 };
        least.max(*ranks.start())..=*ranks.end()
    }

    /// The share of the node's subsets that hold its first free term.
    pub fn share_with_first(&self) -> f64 {
        self.count as f64 / self.free().len() as f64
    }

    /// A starting point for a fit of some of the node's columns.
    pub fn start(&self, columns: &[usize]) -> DVector<f64> {
        match (&self.base, &self.guide) {
            (Some(base), _) if self.count == 0 => base.on(columns),
            (_, Some(guide)) => guide.minimiser_on(columns),
            _ => DVector::zeros(columns.len()),
        }
    }

    /// Makes the fits that are worth their cost before branching, and returns a bound.
    pub fn prepare(&mut self, newton: &mut Newton, cutoff: f64) -> f64 {
        let bound = if self.deserves_fit(newton.design, cutoff) { self.fit(newton, cutoff) } else { 0.0 };
        let has_many_leaves = self.count == 1 && self.free().len() >= LEAVES_FOR_BASE;
        if bound <= cutoff && has_many_leaves && self.base.is_none() && !self.is_fitted {
            let columns = newton.design.columns_of(&self.chosen);
            let start = self.start(&columns);
            let base = Relaxation::new(newton, columns, start, (0.0, f64::INFINITY));
            self.base = base.map(|base| Arc::new(base.coefficients()));
        }
        bound
    }

    /// The subsets that hold the first free term.
    pub fn with_first(mut self) -> Self {
        self.chosen.push(self.free()[0]);
        Self { next: self.next + 1, count: self.count - 1, ..self }
    }

    /// The subsets that lack the first free term, and a bound for them. It is sought only up to `cutoff`.
    pub fn without_first(&self, newton: &mut Newton, cutoff: f64) -> (Self, f64) {
        let columns = || newton.design.live_columns(self.free()[0]);
        let estimate =
            self.estimate + self.guide.as_ref().map_or(0.0, |guide| guide.cost_of_leaving(columns()));
        let mut bound = match (self.own_guide(), &self.statistics) {
            (Some(guide), Some(statistics)) => guide.bound_for_statistic(
                least_statistic(&statistics[self.next..], self.count),
                self.largest_spread,
            ),
            _ => 0.0,
        };
        if let Some(guide) = self.own_guide().filter(|_| bound <= cutoff && estimate > cutoff) {
            let design = newton.design;
            bound = bound.max(guide.bound_without(newton, design.live_columns(self.free()[0])));
        }
        (Self { next: self.next + 1, is_fitted: false, estimate, ..self.clone() }, bound)
    }

    /// A bound for a node that has nothing left to choose, from the fit that it inherited.
    pub fn bound_as_leaf(&self, newton: &mut Newton) -> f64 {
        let design = newton.design;
        let columns = self.free().iter().flat_map(|&term| design.live_columns(term));
        self.own_guide().filter(|_| self.count == 0).map_or(0.0, |guide| guide.bound_without(newton, columns))
    }

    fn free(&self) -> &[usize] {
        &self.order[self.next..]
    }

    fn own_guide(&self) -> Option<&Guide> {
        self.guide.as_deref().filter(|_| self.is_fitted)
    }

    /// Whether a fit is likely to close the node, or to repay itself by a better order and bounds below.
    fn deserves_fit(&self, design: &Design, cutoff: f64) -> bool {
        let (free, size) = (self.free().len(), self.chosen.len() + self.count);
        let all = design.typical_width(self.chosen.len() + free);
        let leaves = binomial(free, self.count) * design.iteration_cost(design.typical_width(size));
        let saved = if self.estimate > cutoff { leaves } else { leaves * self.share_with_first() / FIT_PAYS };
        !self.is_fitted && design.can_bound(all) && saved > design.iteration_cost(all)
    }

    /// Fits all the node's terms and returns a bound. Unless that closes the node, the fit becomes its guide.
    fn fit(&mut self, newton: &mut Newton, cutoff: f64) -> f64 {
        let design = newton.design;
        let columns = design.columns_of(self.chosen.iter().chain(self.free()));
        let start = self.start(&columns);
        let Some(relaxation) = Relaxation::new(newton, columns, start, (0.0, cutoff)) else { return 0.0 };
        let needs_care = !relaxation.trusted && relaxation.estimate() > cutoff;
        let bound = if needs_care { newton.fit(relaxation.coefficients()).lower } else { relaxation.bound() };
        if bound <= cutoff {
            self.estimate = relaxation.estimate();
            let guide = Guide::new(relaxation);
            self.reorder(design, &guide);
            self.statistics = self.useful_statistics(newton, &guide, cutoff);
            (self.guide, self.is_fitted) = (Some(Arc::new(guide)), true);
        }
        bound
    }

    /// Puts the most needed terms first, and before them any that spoil the fit, so that few nodes have those.
    fn reorder(&mut self, design: &Design, guide: &Guide) {
        let priority = |&term: &usize| {
            let columns = || design.live_columns(term);
            (
                if guide.is_degenerate(columns()) { f64::INFINITY } else { guide.cost_of_leaving(columns()) },
                term,
            )
        };
        let mut ranked: Vec<(f64, usize)> = self.free().iter().map(priority).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        (self.order, self.next) = (ranked.into_iter().map(|(_, term)| term).collect(), 0);
    }

    /// The terms' parts in the Wald statistic, if they look like closing children that one term's cost does not.
    fn useful_statistics(&mut self, newton: &mut Newton, guide: &Guide, cutoff: f64) -> Option<Arc<[f64]>> {
        let left_out = self.free().len() - self.count;
        if left_out < 2 || self.count == 0 {
            return None;
        }
        let (design, statistics) =
            (newton.design, guide.least_statistics(newton.design, self.free(), left_out));
        let survives = |&term: &usize| {
            self.estimate + PROVED_SHARE * guide.cost_of_leaving(design.live_columns(term)) < cutoff
        };
        let first_survivor = self.free()[..self.count].iter().position(survives)?;
        let statistic = least_statistic(&statistics[first_survivor..], self.count - first_survivor);
        if guide.bound_for_statistic(statistic, SPREAD_DECAY * self.largest_spread) <= cutoff {
            return None;
        }
        self.largest_spread = guide.largest_spread(newton, self.free())?;
        Some(statistics.into())
    }
}

/// The least sum of the parts of the terms left out, where `count` are kept and the first is not.
fn least_statistic(parts: &[f64], count: usize) -> f64 {
    let mut negated: Vec<f64> = parts[1..].iter().map(|part| -part).collect();
    parts[0] - sum_of_largest(&mut negated, parts.len() - count - 1)
}

/// The number of ways to choose, or a number too large to matter.
pub(super) fn binomial(among: usize, count: usize) -> f64 {
    (0..count.min(among - count).min(16)).map(|i| (among - i) as f64 / (i + 1) as f64).product()
}
