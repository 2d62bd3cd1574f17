//! The search under one [`Split`], in which a node costs only a few pivots of an [`ActiveSet`].
//!
//! Where much is left to prove below a node, the stretch ends there: the node is deferred, to be reduced to its
//! surviving columns and given a diagonal fitted to it.

use std::sync::Arc;

use super::active_set::{ActiveSet, WarmStart};
use super::split::{Split, Splitter, claim};
use crate::effort;
use crate::native::enumerate::{Enumerator, MOST_ENUMERATED};
use crate::native::minors::Minors;
use crate::native::node::{Bound, Continuation, Explorer, Node, Region};
use crate::native::reduced::{Reduced, SMALL_PIVOT};

/// Beyond this many columns a Newton step on the diagonal costs more than it saves.
pub(super) const MOST_REFITTED_COLUMNS: usize = 400;
/// Newton steps on a first diagonal. An inherited one gets one.
const FIRST_NEWTON_STEPS: usize = 3;
/// The weight of the barrier that keeps Q positive definite, over the mean claim of a column.
const BARRIER: f64 = 0.05;
/// Gaps are measured in prices of a term. Below this one, a few branchings close a node sooner than a Newton step.
const SMALL_GAP: f64 = 0.7;
/// A node earns a new diagonal after this many branchings, with this many terms to choose and a gap above this.
const REFIT_AGE: usize = 3;
const REFIT_COUNT: usize = 5;
const REFIT_GAP: f64 = 2.0;
/// The effort that trying every subset may take, for each price in the gap: about that of the nodes which it saves.
const MINORS_FOR_GAP: f64 = 20_000.0;
/// The most of that, so that the limits are looked at every few milliseconds.
const MOST_MINORS: f64 = 5e6;
/// With a gap above this after fitting the diagonal, and so many terms to choose, blocks repay their slower nodes.
const WIDE_GAP: f64 = 8.0;
const WIDE_COUNT: usize = 7;
/// The longest stretch, in the effort of factorising its matrix.
const STRETCH_FACTORISATIONS: u64 = 100;

/// A deferred node, with what it inherits.
struct Heir {
    region: Region,
    split: Arc<Split>,
    roles: WarmStart,
    /// Whether the node has earned a diagonal of its own.
    refit: bool,
}

impl Continuation for Heir {
    fn resume(self: Box<Self>, explorer: &mut Explorer) {
        let Region { base, included, free, count } = &self.region;
        if free.len() <= *count {
            return explorer.offer_all(base, included, free, *count);
        }
        explorer.with_scratch(|relaxation: &mut Relaxation, explorer| {
            if !self.refit {
                return relaxation.resume(&self.split, included, free, *count, &self.roles, explorer);
            }
            let (diagonal, roles) = self.narrowed();
            let halt = explorer.visit.halt;
            if let Some(base) = explorer.narrowed(base, included, free)
                && explorer.needed(&base, *count) > 0.0
                && let Some(diagonal) = relaxation.splitter.shrunk_to_fit(&base.gram, diagonal, halt)
            {
                relaxation.start(Arc::new(base), diagonal, Some(roles), (*count, false), explorer);
                return;
            }
            relaxation.splitter.work = 0;
            let region =
                Region { base: base.clone(), included: included.clone(), free: free.clone(), count: *count };
            explorer.visit.defer_unbounded(Node::Region(region), 0.0);
        });
    }
}

impl Heir {
    /// The diagonal and the roles of the free terms, for a problem narrowed to them.
    fn narrowed(&self) -> (Vec<f64>, WarmStart) {
        let (mut numbers, mut diagonal) = (vec![None; self.split.diagonal.len()], Vec::new());
        for column in self.region.free.iter().flat_map(|&term| self.split.base.columns(term)) {
            numbers[column] = Some(diagonal.len());
            diagonal.push(self.split.diagonal[column]);
        }
        (diagonal, self.roles.renumbered(|column| numbers[column]))
    }
}

/// The state at one depth of inclusion.
#[derive(Default)]
struct Level {
    set: ActiveSet,
    free: Vec<usize>,
}

/// Working memory for stretches.
#[derive(Default)]
pub(super) struct Relaxation {
    pub(super) splitter: Splitter,
    enumerator: Enumerator,
    levels: Vec<Level>,
    included: Vec<usize>,
    /// The term of each column.
    owners: Vec<usize>,
    /// The effort at which the stretch ends.
    deadline: u64,
    deferred: Vec<(Heir, f64)>,
}

impl Relaxation {
    /// Improves `diagonal`, the one that the splitter last accepted, and searches for `count` of all the terms.
    /// With `can_decline`, false if the gap is too wide for a diagonal.
    pub(super) fn start(
        &mut self,
        base: Arc<Reduced>,
        diagonal: Vec<f64>,
        roles: Option<WarmStart>,
        (count, can_decline): (usize, bool),
        explorer: &mut Explorer,
    ) -> bool {
        let (m, free): (_, Vec<usize>) = (base.size(), (0..base.terms.len()).collect());
        let needed = explorer.needed(&base, count);
        let steps = if m > MOST_REFITTED_COLUMNS {
            0
        } else if roles.is_some() {
            1
        } else {
            FIRST_NEWTON_STEPS
        };
        let (mut split, mut roles) = (Split::new(base.clone(), diagonal), roles.unwrap_or_default());
        self.levels.resize_with(self.levels.len().max(1), Level::default);
        for step in 0..steps {
            let set = &mut self.levels[0].set;
            set.reset(&split, 0..0, 0..m, count, &roles);
            let gain = set.solve(&split, needed);
            roles = set.roles();
            if gain - needed < SMALL_GAP * set.price() || (explorer.visit.halt)() {
                break;
            }
            // A term of several columns counts for more, as the diagonal serves it badly.
            if can_decline
                && step + 1 == steps
                && count * m >= WIDE_COUNT * free.len()
                && gain - needed > WIDE_GAP * set.price()
            {
                explorer.visit.work +=
                    std::mem::take(&mut self.splitter.work) + std::mem::take(&mut set.work);
                return false;
            }
            let weights = claims(set, &split);
            let barrier =
                weights.iter().sum::<f64>() / m as f64 * BARRIER * if step + 1 < steps { 2.0 } else { 1.0 };
            let Some(diagonal) = self.splitter.improve(&base.gram, &split.diagonal, &weights, barrier) else {
                break;
            };
            split = Split::new(base.clone(), diagonal);
            explorer.visit.work += effort::matrix_pass(m);
        }
        self.resume(&Arc::new(split), &[], &free, count, &roles, explorer);
        explorer.visit.work += std::mem::take(&mut self.splitter.work);
        true
    }

    fn resume(
        &mut self,
        split: &Arc<Split>,
        included: &[usize],
        free: &[usize],
        count: usize,
        roles: &WarmStart,
        explorer: &mut Explorer,
    ) {
        let base = &split.base;
        self.levels.resize_with(self.levels.len().max(count + 1), Level::default);
        self.included = included.to_vec();
        self.owners = (0..base.terms.len()).flat_map(|term| base.columns(term).map(move |_| term)).collect();
        self.enumerator.restart(base);
        self.deadline = explorer.visit.work
            + (STRETCH_FACTORISATIONS * effort::cholesky(free.len())).clamp(20_000, 2_000_000);
        let columns = |&term: &usize| base.columns(term);
        self.levels[0].set.reset(
            split,
            included.iter().flat_map(columns),
            free.iter().flat_map(columns),
            count,
            roles,
        );
        self.levels[0].free = free.to_vec();
        self.dive(split, 0, count, 0, explorer);
        for (heir, bound) in self.deferred.drain(..).rev() {
            let ranks = base.ranks(&heir.region.included, &heir.region.free, heir.region.count);
            explorer.defer(Node::Deferred(Box::new(heir)), bound, ranks);
        }
    }

    /// Includes the most valuable term and searches below, then excludes it, until the bound closes the rest.
    /// `age` counts the branchings since the stretch began.
    fn dive(
        &mut self,
        split: &Arc<Split>,
        depth: usize,
        count: usize,
        mut age: usize,
        explorer: &mut Explorer,
    ) {
        let base = &*split.base;
        // Whether the last decision may have consequences under the constraints.
        let mut is_news =
            age == 0 || self.included.last().is_some_and(|&term| explorer.is_constrained(base, term));
        loop {
            let level = &mut self.levels[depth];
            let Some(demanded) =
                (if is_news { level.propagate(base, &self.included, count, explorer) } else { Some(None) })
            else {
                return;
            };
            if level.free.len() <= count {
                return explorer.offer_all(base, &self.included, &level.free, count);
            }
            let needed = base.rss - explorer.cutoff(base.ranks(&self.included, &level.free, count));
            let gain = level.set.solve(split, needed);
            explorer.visit.nodes += 1;
            explorer.visit.work += std::mem::take(&mut level.set.work);
            if gain < needed || needed == f64::INFINITY {
                return;
            }
            let (gap, price) = (gain - needed - level.group_discount(base), level.set.price());
            if gap < 0.0 {
                return;
            }
            let branch = level.most_valuable(split, &self.owners);
            let branch = demanded
                .or_else(|| explorer.prerequisites(base, branch, &level.free).next())
                .unwrap_or(branch);
            let surplus = if demanded.is_some() { f64::INFINITY } else { level.worth(base, branch) - price };
            is_news = explorer.is_constrained(base, branch);
            if gap < price {
                level.screen(base, price - gap);
            }
            if count <= MOST_ENUMERATED {
                return self.enumerator.run(&split.base, &self.included, &level.free, count, explorer);
            }
            let minors = Minors::within((MINORS_FOR_GAP * gap / price).min(MOST_MINORS) as u64);
            if level.free.len() > count
                && minors.suit(base, &level.free, count..=count, explorer)
                && let Some(narrowed) = explorer.narrowed(base, &self.included, &level.free)
                && minors.search(&Arc::new(narrowed), count, explorer)
            {
                return;
            }
            let Some(place) = level.free.iter().position(|&term| term == branch) else { continue };
            let is_far = age >= REFIT_AGE && count >= REFIT_COUNT && gap > REFIT_GAP * price;
            // A cutoff this small drowns in the guard until the included terms are projected out of the data.
            let is_blurred = depth > 0 && base.rss - needed < SMALL_PIVOT * base.rss_scale;
            let refit = (is_far || is_blurred) && level.free.len() <= MOST_REFITTED_COLUMNS;
            if refit || (age > 0 && explorer.visit.work > self.deadline) {
                let refit = refit || 3 * level.free.len() < 2 * base.terms.len();
                let (included, free) = (self.included.clone(), level.free.clone());
                let region = Region { base: split.base.clone(), included, free, count };
                let heir = Heir { region, split: split.clone(), roles: level.set.roles(), refit };
                return self.deferred.push((heir, base.rss - gain));
            }
            level.free.swap_remove(place);
            age += 1;
            let (above, below) = self.levels.split_at_mut(depth + 1);
            let (level, child) = (&mut above[depth], &mut below[0]);
            // Without a term that is worth more than the gap, the bound closes the node.
            let indispensable = surplus > gap;
            if indispensable {
                std::mem::swap(level, child);
            } else {
                child.set.copy_from(&level.set);
                child.free.clone_from(&level.free);
            }
            child.set.include(split, base.columns(branch));
            self.included.push(branch);
            self.dive(split, depth + 1, count - 1, age, explorer);
            self.included.pop();
            if indispensable {
                return;
            }
            base.columns(branch).for_each(|column| self.levels[depth].set.exclude(column));
        }
    }
}

impl Level {
    /// Drops the terms that the constraints rule out, and gives one that they demand, if any. `None` if they leave no subset.
    fn propagate(
        &mut self,
        base: &Reduced,
        included: &[usize],
        count: usize,
        explorer: &mut Explorer,
    ) -> Option<Option<usize>> {
        if explorer.problem.candidates.constraints.is_empty() {
            return Some(None);
        }
        let (mut all, mut free) = (included.to_vec(), self.free.clone());
        explorer.propagate(base, &mut all, &mut free, Some(count)).then_some(())?;
        let demanded = &all[included.len()..];
        if free.len() + demanded.len() < self.free.len() {
            free.extend(demanded);
            let dropped = self.free.iter().filter(|term| !free.contains(term));
            dropped.flat_map(|&term| base.columns(term)).for_each(|column| self.set.exclude(column));
            self.free = free;
        }
        Some(demanded.first().copied())
    }

    /// The sum of `g_i^2` over a term's columns.
    #[inline(always)]
    fn worth(&self, base: &Reduced, term: usize) -> f64 {
        self.set.gradient()[base.columns(term)].iter().map(|g| g * g).sum()
    }

    /// How much lower the bound is when a group pays its price as a whole, not column by column.
    fn group_discount(&self, base: &Reduced) -> f64 {
        if !base.has_groups() {
            return 0.0;
        }
        let discount = |&term: &usize| {
            let (gradient, price) = (&self.set.gradient()[base.columns(term)], self.set.price());
            let singly: f64 = gradient.iter().map(|g| (g * g - price / gradient.len() as f64).max(0.0)).sum();
            singly - (self.worth(base, term) - price).max(0.0)
        };
        self.free.iter().map(discount).sum()
    }

    /// Drops the terms worth less than `least`: including one would take the bound below what is needed.
    fn screen(&mut self, base: &Reduced, least: f64) {
        let mut place = 0;
        while let Some(&term) = self.free.get(place) {
            if self.worth(base, term) < least {
                self.free.swap_remove(place);
                base.columns(term).for_each(|column| self.set.exclude(column));
            } else {
                place += 1;
            }
        }
    }

    fn most_valuable(&self, split: &Split, owners: &[usize]) -> usize {
        let mut best = (f64::NEG_INFINITY, self.free[0]);
        for (column, _, loss) in self.set.active(split) {
            let loss = loss / split.costs[column];
            if loss > best.0 {
                best = (loss, owners[column]);
            }
        }
        best.1
    }
}

/// Each column's part of its term's claim to a large diagonal entry.
fn claims(set: &ActiveSet, split: &Split) -> Vec<f64> {
    let mut shares = vec![0.0; split.costs.len()];
    set.active(split).for_each(|(column, share, _)| shares[column] = share);
    let columns = shares.into_iter().zip(set.gradient()).zip(&split.costs);
    columns.map(|((share, g), cost)| claim(share, g * g / (cost * set.price())) * cost).collect()
}
