//! A bound that is a sum over terms, and what follows from it for a node: closing, screening and its sizes.

use std::ops::RangeInclusive;

use super::layout::Layout;
use crate::likelihood::design::Design;
use crate::likelihood::node::Node;
use crate::ranks::{RankRange, sums};
use crate::search::SolutionPool;

/// How the subsets of a node are measured: in terms for a size, and in degrees of freedom for a criterion.
#[derive(Clone, Debug)]
pub(super) struct Goal {
    /// For each priced term.
    pub units: Vec<usize>,
    /// The fewest units that a subset has among those terms.
    pub fewest: usize,
    /// From there up, the objective that a subset must reach to matter.
    pub cutoffs: Vec<f64>,
    /// The ranks of a subset with no units.
    ranks: RankRange,
}

impl Goal {
    /// There is no goal if nothing is known to beat, or if the bound could do no better than the fit of all the terms.
    /// The fixed columns that are not `held` are independent.
    pub fn new(
        node: &Node,
        (layout, held): (&Layout, &[usize]),
        design: &Design,
        pool: &SolutionPool,
    ) -> Option<Self> {
        let (question, (fewest, most)) = (pool.question(), layout.counts(node));
        let goal = if question.criterion.is_some() {
            let chosen = usize::from(design.deviance.has_intercept())..design.columns_of(&node.chosen).len();
            let rank = chosen.filter(|position| !held.contains(position)).count();
            let units: Vec<usize> =
                layout.priced.iter().map(|&term| design.live_columns(term).count()).collect();
            let uncounted =
                design.width(&node.chosen) + design.width(&node.free) - rank - units.iter().sum::<usize>();
            let (range, least) =
                (|count| sums(0, units.iter().copied(), count), *node.ranks(design, question).start());
            let cutoff = |units: usize| pool.cutoff(least.max(rank + units)..=rank + units + uncounted);
            let fewest = *range(fewest).start();
            let mut cutoffs: Vec<f64> = (fewest..=*range(most).end()).map(cutoff).collect();
            while cutoffs.len() > 1 && cutoffs.pop_if(|cutoff| *cutoff < node.bound).is_some() {}
            // Too few units for the least rank are given the cutoff of the first that reach it.
            (1..cutoffs.len()).rev().for_each(|at| cutoffs[at - 1] = cutoffs[at - 1].max(cutoffs[at]));
            Self { units, fewest, cutoffs, ranks: rank..=rank + uncounted }
        } else {
            Self {
                units: vec![1; layout.priced.len()],
                fewest,
                cutoffs: vec![pool.cutoff(0..=0); most - fewest + 1],
                ranks: 0..=0,
            }
        };
        let offered: usize =
            layout.spans.iter().zip(&goal.units).filter(|term| !term.0.is_empty()).map(|term| term.1).sum();
        let has_choice =
            goal.most() > 0 && goal.fewest < offered && (goal.most() < offered || goal.price() > 0.0);
        (has_choice && goal.cutoffs.iter().all(|cutoff| cutoff.is_finite())).then_some(goal)
    }

    pub fn most(&self) -> usize {
        self.fewest + self.cutoffs.len() - 1
    }

    /// What a unit costs on average, in the objective.
    pub fn price(&self) -> f64 {
        let last = self.cutoffs.len() - 1;
        if last == 0 { 0.0 } else { ((self.cutoffs[0] - self.cutoffs[last]) / last as f64).max(0.0) }
    }

    /// How far the cutoffs lie from a straight line. One relaxation then cannot serve all the sizes.
    pub fn bend(&self) -> f64 {
        let price = self.price();
        let offsets = (0..)
            .zip(&self.cutoffs)
            .map(|(units, cutoff)| cutoff + f64::from(units) * price - self.cutoffs[0]);
        offsets.fold(0.0, |bend, offset| offset.abs().max(bend))
    }
}

/// No subset has an objective below `without_all` less the worths of the priced terms that it holds.
#[derive(Clone, Debug)]
pub(super) struct Worths {
    pub without_all: f64,
    pub of_terms: Vec<f64>,
}

/// What a bound leaves of a node. Terms are given by their places among the priced ones.
#[derive(Debug, Default)]
pub(super) struct Screening {
    /// The units that a subset which matters can have. `None` closes the node.
    pub units: Option<RangeInclusive<usize>>,
    /// The most by which the bound falls short of a cutoff.
    pub gap: f64,
    /// The bound for each number of units, from the goal's fewest up.
    pub bounds: Vec<f64>,
    pub useless: Vec<usize>,
    pub needed: Vec<usize>,
    terms: usize,
}

impl Screening {
    pub fn useless_share(&self) -> f64 {
        self.useless.len() as f64 / self.terms as f64
    }

    /// What is left of the node.
    pub fn narrow(&self, mut node: Node, layout: &Layout, goal: &Goal, pool: &SolutionPool) -> Option<Node> {
        let (units, mut widths) = (self.units.as_ref()?, goal.units.clone());
        widths.sort_unstable();
        let most = layout.counts(&node).1;
        let count_within = |widths: &mut dyn Iterator<Item = &usize>, most: usize| {
            widths.scan(most, |left, &width| left.checked_sub(width).inspect(|&rest| *left = rest)).count()
        };
        let too_few = units.start().checked_sub(1).map(|most| count_within(&mut widths.iter().rev(), most));
        node.fewest = node.fewest.max(too_few.map_or(0, |count| count + 1));
        node.most = node.most.min(count_within(&mut widths.iter(), *units.end()) + layout.unpriced.len());
        // Sizes that an earlier bound closed are not in the goal, though some of their subsets may still be in the node.
        if goal.most() == widths.iter().rev().take(most).sum::<usize>() {
            node.bound = node.bound.max(self.bounds.iter().copied().fold(f64::MAX, f64::min));
        }
        let by_units = (goal.fewest..)
            .zip(&self.bounds)
            .map(|(units, &bound)| (bound, goal.ranks.start() + units..=goal.ranks.end() + units));
        let key = |(bound, ranks): &(f64, RankRange)| pool.lowest_key(*bound, ranks.clone());
        node.weakest = by_units.min_by(|a, b| key(a).total_cmp(&key(b)));
        let terms = |places: &[usize]| Vec::from_iter(places.iter().map(|&place| layout.priced[place]));
        node.excluding(&terms(&self.useless))?.including(&terms(&self.needed))
    }
}

impl Worths {
    /// Fills each number of units greedily, a term's worth being spread over its units. That is the fractional
    /// knapsack, which no choice of whole terms beats.
    pub fn screen(&self, goal: &Goal) -> Screening {
        let rate = |term: usize| self.of_terms[term] / goal.units[term] as f64;
        let mut order = Vec::from_iter((0..self.of_terms.len()).filter(|&term| goal.units[term] > 0));
        order.sort_unstable_by(|&a, &b| rate(b).total_cmp(&rate(a)).then(a.cmp(&b)));
        let mut best = vec![0.0];
        for &term in &order {
            (0..goal.units[term]).for_each(|_| best.push(best[best.len() - 1] + rate(term)));
        }
        let bounds: Vec<f64> =
            (goal.fewest..=goal.most()).map(|units| self.without_all - best[units]).collect();
        let gap_at =
            |units: usize, worth: f64| goal.cutoffs[units - goal.fewest] - (self.without_all - worth);
        let open: Vec<usize> =
            (goal.fewest..=goal.most()).filter(|&units| gap_at(units, best[units]) >= 0.0).collect();
        let gap =
            (goal.fewest..=goal.most()).map(|units| gap_at(units, best[units])).fold(f64::MIN, f64::max);
        let units = open.first().zip(open.last()).map(|(&fewest, &most)| fewest..=most);
        let (mut screening, mut place) =
            (Screening { units, gap, bounds, terms: self.of_terms.len(), ..Screening::default() }, 0);
        for term in order.into_iter().filter(|_| !open.is_empty()) {
            let (own, worth) = (goal.units[term], self.of_terms[term]);
            let of_others = |units: usize| {
                if units <= place {
                    best[units]
                } else {
                    best.get(units + own).map_or(f64::MIN, |sum| sum - worth)
                }
            };
            if open.iter().all(|&units| units < own || gap_at(units, worth + of_others(units - own)) < 0.0) {
                screening.useless.push(term);
            } else if open.iter().all(|&units| gap_at(units, of_others(units)) < 0.0) {
                screening.needed.push(term);
            }
            place += own;
        }
        screening
    }
}
