//! The perspective bound for a likelihood, which needs no ridge, no box and no finite fit of all the terms.
//!
//! `relaxation` finds where the bound should be strongest, and estimates it cheaply. Only where the estimate comes
//! near to closing the node, or to screening its terms, does `dual` prove a bound. `worths` draws the consequences.
//!
//! Gaps are measured in prices, a price being what one more term is worth in the relaxation. The constants that steer
//! the search were chosen by its time on real and simulated data, which changes by a tenth or so if one is halved or
//! doubled. None affects what is proved.

mod aliases;
mod divergence;
mod dual;
mod last_term;
mod layout;
mod relaxation;
mod ridge;
#[cfg(test)]
mod tests;
mod worths;

use std::sync::{Arc, Mutex};

use self::dual::{DualBound, Obstacle, Proposal};
pub(super) use self::last_term::FirstStep;
use self::layout::Layout;
use self::relaxation::Relaxation;
use self::worths::{Goal, Worths};
use super::fit::{Coefficients, Fitter};
use super::full_fit::TIE;
use super::inheritance::{Curvature, Inheritance, Solution};
use super::newton::Regression;
use super::node::{Node, Verdict};
use super::rough_fit::{RoughFit, SHORT_STEP};
use crate::algebra::combine;
use crate::algebra::padded::Padded;
use crate::search::SolutionPool;

/// The ratio of every split before any range is known: about what ranges allow on real data.
const FIRST_RATIO: f64 = 0.6;
/// The gain of a step at which the relaxation is good enough for an estimate, and for a proof.
const ROUGH_PRECISION: f64 = 0.3;
const FINE_PRECISION: f64 = 0.03;
/// A proof is tried if the estimate leaves a smaller gap, or would screen out this share of the terms.
const PROMISING_GAP: f64 = 0.7;
const PROMISING_SHARE: f64 = 0.15;
/// It is also tried after this many branchings, which renews the curvature and the ratios.
const MOST_AGE: u32 = 3;
/// A node that loses this share of its terms is bounded again before it branches.
const REPEATING_SHARE: f64 = 0.5;
const MOST_PASSES: u32 = 6;
/// Sizes are split once a criterion's penalty strays this far from a straight line.
const MOST_BEND: f64 = 0.5;
/// The failures that lower ratios get to mend before a term is blamed, and those after which the bound is given up.
const BLAMELESS_FAILURES: u32 = 2;
const MOST_FAILURES: u32 = 5;
/// What branching on an alias gains, for each unit of its worth above the price, beside a term's estimated loss.
const ALIAS_PRIORITY: f64 = 3.0;

/// Working memory is as large as the data, so it outlives a round. No result depends on which a node gets.
#[derive(Default)]
pub(super) struct Perspective(Mutex<Vec<Workspace>>);

#[derive(Default)]
struct Workspace {
    relaxation: relaxation::Workspace,
    dual: DualBound,
}

/// A node's relaxation, as far as it has been solved.
struct Attempt<'a> {
    layout: &'a Layout,
    pool: &'a SolutionPool<'a>,
    goal: Goal,
    relaxation: Relaxation<'a>,
    has_converged: bool,
    is_promising: bool,
}

impl Perspective {
    /// Gives the root what all questions can share: the terms that separate rows by themselves, and a first solution.
    pub fn prepare(&self, root: &mut Node, fitter: &mut Fitter) {
        let design = fitter.design;
        let Some(model) = root.full_fit.model.clone().filter(|_| design.has_splits) else { return };
        for &term in root.free.iter().filter(|&&term| model.is_degenerate(design.live_columns(term))) {
            let start = Coefficients::default().on(design.columns_of(&[term]));
            let fit = RoughFit::new(fitter, start, (0.0, f64::INFINITY));
            root.unpriced.extend(fit.filter(|fit| fit.iterate.is_separated && fit.trusted).map(|_| term));
        }
        self.with_workspace(|workspace| workspace.restart(root, &Coefficients::default(), &[], fitter));
    }

    pub fn bound(&self, mut node: Node, fitter: &mut Fitter, pool: &SolutionPool) -> Verdict {
        let (design, is_paused) = (fitter.design, node.perspective.pause > 0);
        node.perspective.pause -= u32::from(is_paused);
        let columns = design.width(&node.chosen) + design.width(&node.free);
        let mut verdict = if is_paused || !design.has_splits {
            return Verdict::NoBound(node);
        } else if design.can_bound(columns) {
            self.with_workspace(|workspace| workspace.bound(node, fitter, pool))
        } else if design.ridge > 0.0 && design.is_independent {
            self.with_workspace(|workspace| workspace.bound_by_ridge(node, fitter, pool))
        } else {
            return Verdict::NoBound(node);
        };
        match &mut verdict {
            Verdict::Again(node) => node.perspective.passes += 1,
            Verdict::Branch(node, _) | Verdict::SplitSizes(node) | Verdict::NoBound(node) => {
                (node.perspective.passes, node.perspective.age) = (0, node.perspective.age + 1);
            }
            Verdict::Closed => {}
        }
        verdict
    }

    /// For a node with one term left to choose, each subset's first step from `base`, where the fitter stands.
    pub fn first_steps(&self, node: &Node, base: &RoughFit, fitter: &mut Fitter) -> Option<Vec<FirstStep>> {
        self.with_workspace(|workspace| workspace.dual.first_steps(node, base, fitter))
    }

    fn with_workspace<T>(&self, task: impl FnOnce(&mut Workspace) -> T) -> T {
        let mut workspace = self.0.lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default();
        let result = task(&mut workspace);
        if let Ok(mut spare) = self.0.lock() {
            spare.push(workspace);
        }
        result
    }
}

impl Workspace {
    /// Solves the relaxation, and then either branches on its word or tries a proof.
    fn bound(&mut self, mut node: Node, fitter: &mut Fitter, pool: &SolutionPool) -> Verdict {
        let (design, question) = (fitter.design, pool.question());
        let Some(last) = node.perspective.solution.clone() else {
            let start = node.start.clone().filter(|_| node.perspective.failures == 0).unwrap_or_default();
            self.restart(&mut node, &start, &[], fitter);
            return if node.perspective.solution.is_some() { Verdict::Again(node) } else { give_up(node) };
        };
        // A criterion can charge an alias its degree of freedom only if subsets in which it adds none need no search.
        let (is_choice, size) = (question.criterion.is_some(), node.chosen.len() + node.fewest.max(1));
        let seeks_aliases = !is_choice || question.skips_redundant(size, design.candidates);
        let mut layout = Layout::new(&node, node.unpriced.clone(), seeks_aliases, fitter);
        // A subset with a redundant term is matched by one with any other term in its place, or with none.
        if seeks_aliases && question.wants_one(design.candidates) && !layout.redundant.is_empty() {
            let (constraints, owed) = (&design.candidates.constraints, if is_choice { 0 } else { node.most });
            let mut spared = layout.redundant.clone();
            if constraints.is_empty() {
                spared.truncate(node.free.len() - owed);
            } else {
                let others = Vec::from_iter(node.free.iter().copied().filter(|term| !spared.contains(term)));
                spared.retain(|&term| constraints.can_spare(term, &others, owed));
            }
            if !spared.is_empty() {
                return node.excluding(&spared).map_or(Verdict::Closed, Verdict::Again);
            }
        }
        let mut relaxation = loop {
            match Relaxation::new(&layout, &last, &mut self.relaxation) {
                Ok(relaxation) => break relaxation,
                Err(dependent) => {
                    layout = Layout::new(
                        &node,
                        [&layout.unpriced[..], &dependent].concat(),
                        seeks_aliases,
                        fitter,
                    );
                }
            }
        };
        let Some(goal) = Goal::new(&node, (&layout, &relaxation.held), design, pool) else {
            return Verdict::NoBound(node);
        };
        if relaxation.fit_diagonal(&goal, fitter, &mut self.relaxation).is_none() {
            return give_up(node);
        }
        let Some(has_converged) = relaxation.converge(&goal, ROUGH_PRECISION, fitter, &mut self.relaxation)
        else {
            node.perspective.solution = None;
            return fail(node);
        };
        let (estimate, price) = (relaxation.estimate().screen(&goal), relaxation.price);
        if goal.bend() > MOST_BEND * price && node.fewest < node.most {
            return Verdict::SplitSizes(node);
        } else if estimate.gap.abs() <= TIE * relaxation.objective {
            return Verdict::NoBound(node);
        }
        relaxation.balance_costs(&goal);
        let is_promising = estimate.gap < PROMISING_GAP * price || estimate.useless_share() > PROMISING_SHARE;
        let attempt = Attempt { layout: &layout, pool, goal, relaxation, has_converged, is_promising };
        let Inheritance { is_tried, age, failures, .. } = node.perspective;
        if is_promising || !has_converged || !is_tried || failures > 0 || age >= MOST_AGE {
            return self.prove(node, attempt, &last.curvature.ratios, fitter);
        }
        node.perspective.solution = Some(Arc::new(attempt.relaxation.solution(None)));
        let term = attempt.branching_term(&node);
        Verdict::Branch(node, term)
    }

    /// Tries for a bound at the relaxation's solution, and renews the curvature unless that closes the node.
    fn prove(
        &mut self,
        mut node: Node,
        mut attempt: Attempt,
        ratios: &[f32],
        fitter: &mut Fitter,
    ) -> Verdict {
        let (layout, relaxation, goal) = (attempt.layout, &mut attempt.relaxation, &attempt.goal);
        let is_refined = attempt.is_promising && attempt.has_converged;
        if is_refined && relaxation.converge(goal, FINE_PRECISION, fitter, &mut self.relaxation).is_none() {
            return give_up(node);
        }
        let Some(weighed) = self.weigh(layout, ratios, fitter) else { return give_up(node) };
        let outside: Vec<f64> =
            relaxation.diagonal.iter().zip(&relaxation.next[layout.fixed..]).map(|(d, x)| -d * x).collect();
        let proposal = Proposal {
            point: &relaxation.point,
            objective: relaxation.objective,
            score: &relaxation.score,
            inside: &relaxation.next_score,
            outside: &outside,
            diagonal: &relaxation.diagonal,
            counts: layout.counts(&node),
        };
        let outcome = self.dual.bound(fitter, layout, &weighed, &proposal).map(|worths| worths.screen(goal));
        if outcome.as_ref().is_ok_and(|screening| screening.units.is_none()) {
            return Verdict::Closed;
        }
        let curvature = self.curvature(layout, outcome.is_err() && node.perspective.failures > 0, fitter);
        (node.perspective.solution, node.perspective.age) =
            (Some(Arc::new(relaxation.solution(Some(curvature)))), 0);
        node.start = Some(Arc::new(Coefficients {
            columns: layout.columns.clone(),
            values: relaxation.point.clone(),
        }));
        let screening = match outcome {
            Ok(screening) => screening,
            Err(obstacle) => return self.overcome(obstacle, node, &attempt, fitter),
        };
        let is_first = !std::mem::replace(&mut node.perspective.is_tried, true);
        node.perspective.failures = 0;
        let Some(node) = screening.narrow(node, layout, goal, attempt.pool) else { return Verdict::Closed };
        let could_gain = is_first
            || (attempt.is_promising && !attempt.has_converged)
            || screening.useless_share() > REPEATING_SHARE;
        if node.most <= 1
            || node.only_subset().is_some()
            || (could_gain && node.perspective.passes < MOST_PASSES)
        {
            return Verdict::Again(node);
        }
        let term = attempt.branching_term(&node);
        Verdict::Branch(node, term)
    }

    /// What to do about a proof that failed. The ratios have already been lowered.
    fn overcome(
        &mut self,
        obstacle: Obstacle,
        mut node: Node,
        attempt: &Attempt,
        fitter: &mut Fitter,
    ) -> Verdict {
        let Inheritance { is_tried, passes, failures, .. } = node.perspective;
        match obstacle {
            // Lower ratios loosen the relaxation, which can widen the ranges again. Branching narrows them.
            Obstacle::Ratios if !attempt.is_promising && (is_tried || passes >= BLAMELESS_FAILURES) => {
                (node.perspective.is_tried, node.perspective.failures) = (true, 0);
                let term = attempt.branching_term(&node);
                return Verdict::Branch(node, term);
            }
            _ if !attempt.has_converged && passes < MOST_PASSES => return Verdict::Again(node),
            Obstacle::Term(term) if failures >= BLAMELESS_FAILURES => node.unpriced.push(term),
            Obstacle::Fixed => {}
            Obstacle::Ratios | Obstacle::Term(_) => return fail(node),
        }
        let (start, ratios) = (node.start.clone().unwrap_or_default(), self.ratios());
        self.restart(&mut node, &start, &ratios, fitter);
        fail(node)
    }

    /// Gives the node a new solution: the fixed columns are fitted to the end, with the others as they are in `start`.
    fn restart(&mut self, node: &mut Node, start: &Coefficients, ratios: &[f32], fitter: &mut Fitter) {
        let (design, layout) = (fitter.design, Layout::new(node, node.unpriced.clone(), false, fitter));
        let (values, ridge, fixed) =
            (design.values(&layout.columns), design.ridges(&layout.columns), layout.fixed);
        let (mut point, mut offset) = (start.on(layout.columns.clone()).values, vec![0.0; design.data.n()]);
        combine(&values[fixed..], &point[fixed..], &mut offset);
        let regression = Regression {
            columns: &values[..fixed],
            ridge: &ridge[..fixed.min(ridge.len())],
            offset: &offset,
        };
        let fit = fitter
            .newton
            .minimise(regression, (&point[..fixed], design.origin), |fit| fit.spread <= SHORT_STEP);
        node.perspective.solution = fit.and_then(|fit| {
            point[..fixed].copy_from_slice(fit.point.as_slice());
            let score =
                fitter.newton.score(Regression { columns: &values, ridge: &ridge, offset: &[] }, &point);
            self.weigh(&layout, ratios, fitter)?;
            Some(Arc::new(Solution::first(self.curvature(&layout, false, fitter), point, score)))
        });
    }

    /// G where the fitter stands, with these ratios if there are any.
    fn weigh(&mut self, layout: &Layout, ratios: &[f32], fitter: &mut Fitter) -> Option<Padded> {
        self.dual.expand(fitter)?;
        self.dual.ratios.clear();
        self.dual.ratios.extend(ratios.iter().copied().map(f64::from));
        self.dual.ratios.resize(self.dual.splits.len(), FIRST_RATIO);
        Some(self.dual.weigh(fitter, layout))
    }

    /// The ratios, as open nodes keep them.
    fn ratios(&self) -> Vec<f32> {
        self.dual.ratios.iter().map(|&ratio| ratio as f32).collect()
    }

    /// The curvature for the node's next try, or its children, with the ratios that would have suited the last bound.
    fn curvature(&mut self, layout: &Layout, only_lower: bool, fitter: &mut Fitter) -> Curvature {
        let scale = self.dual.suit_ratios(only_lower);
        let [information, weighed] = self.dual.weigh_again(fitter, layout);
        Curvature { columns: layout.all_columns.clone(), information, weighed, scale, ratios: self.ratios() }
    }
}

impl Attempt<'_> {
    /// An unpriced term, or else the free one that the relaxation would miss most.
    fn branching_term(&self, node: &Node) -> usize {
        let (Self { layout, relaxation, .. }, Worths { of_terms, .. }) = (self, self.relaxation.estimate());
        let loss = |place: usize| match layout.spans[place].clone() {
            span if span.is_empty() => ALIAS_PRIORITY * (of_terms[place] - relaxation.price),
            span => relaxation.losses[span].iter().sum(),
        };
        let free = layout.priced.iter().enumerate().filter(|(_, term)| node.free.contains(term));
        let priced = free.map(|(place, term)| (loss(place), term)).max_by(|a, b| a.0.total_cmp(&b.0));
        *layout.unpriced.first().or(priced.map(|best| best.1)).unwrap_or(&node.free[0])
    }
}

fn fail(mut node: Node) -> Verdict {
    node.perspective.failures += 1;
    if node.perspective.failures < MOST_FAILURES { Verdict::Again(node) } else { give_up(node) }
}

/// Leaves the node to the fit of all its terms, and its descendants too, for longer with each failure.
fn give_up(mut node: Node) -> Verdict {
    node.perspective.failures += 1;
    node.perspective.pause = node.perspective.failures;
    Verdict::NoBound(node)
}
