//! Side constraints: the one definition of which subsets are admissible.
//!
//! Each rule is a linear inequality in the terms' indicators z, so every search, heuristic and mixed-integer model
//! reads the same thing.

use std::sync::Arc;

use crate::Error;

/// What rounding may add to a sum of costs that meets its budget exactly, relative to the largest number in the rule.
const ROUNDING: f64 = 1e-9;

/// The terms and rules that may be looked at in deciding whether a size is admissible.
const MOST_VISITS: usize = 50_000_000;

/// One rule: `sum of weight * z <= most`.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    /// By ascending weight.
    pub(crate) weights: Vec<(usize, f64)>,
    pub(crate) most: f64,
}

impl Constraint {
    /// No two of these terms together.
    pub fn at_most_one(terms: &[usize]) -> Self {
        Self::new(distinct(terms).map(|term| (term, 1.0)), 1.0)
    }

    /// One of these terms, or more.
    pub fn at_least_one(terms: &[usize]) -> Self {
        Self::new(distinct(terms).map(|term| (term, -1.0)), -1.0)
    }

    /// `term` only together with at least one of the others.
    pub fn requires(term: usize, any_of: &[usize]) -> Self {
        Self::new(distinct(any_of).map(|other| (other, -1.0)).chain([(term, 1.0)]), 0.0)
    }

    /// The costs of the chosen terms add up to no more than `most`. Terms that are not listed are free.
    pub fn budget(costs: &[(usize, f64)], most: f64) -> Self {
        let scale =
            costs.iter().fold(most.abs(), |scale, cost| scale.max(cost.1.abs())).max(f64::MIN_POSITIVE);
        Self::new(costs.iter().map(|&(term, cost)| (term, cost / scale)), most / scale)
    }

    fn new(weights: impl Iterator<Item = (usize, f64)>, most: f64) -> Self {
        let mut summed = std::collections::BTreeMap::new();
        weights.for_each(|(term, weight)| *summed.entry(term).or_insert(0.0) += weight);
        let mut weights: Vec<(usize, f64)> =
            summed.into_iter().filter(|&(_, weight)| weight != 0.0).collect();
        weights.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self { weights, most: most + ROUNDING }
    }

    fn is_broken_by(&self, terms: &[usize]) -> bool {
        self.weights.iter().filter(|(term, _)| terms.contains(term)).map(|(_, weight)| weight).sum::<f64>()
            > self.most
    }

    fn is_exclusive(&self) -> bool {
        self.most < 2.0 && self.weights.iter().all(|&(_, weight)| weight == 1.0)
    }
}

fn distinct(terms: &[usize]) -> impl Iterator<Item = usize> {
    std::collections::BTreeSet::from_iter(terms.iter().copied()).into_iter()
}

/// All the rules of a problem. Clones share them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constraints {
    rules: Arc<[Constraint]>,
    /// For each term, the rules that it is in, with its weight there.
    uses: Arc<[Vec<(usize, f64)>]>,
    /// The rules that the empty subset breaks.
    demands: Arc<[usize]>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Out,
    Free,
    In,
}

impl Constraints {
    /// Rules about this many terms.
    pub fn new(terms: usize, rules: Vec<Constraint>) -> Result<Self, Error> {
        let mut uses = vec![Vec::new(); terms];
        for (index, rule) in rules.iter().enumerate() {
            if !rule.most.is_finite()
                || rule.weights.iter().any(|&(term, weight)| term >= terms || !weight.is_finite())
            {
                return Err(Error::invalid("a constraint needs terms that exist, and finite costs"));
            }
            rule.weights.iter().for_each(|&(term, weight)| uses[term].push((index, weight)));
        }
        let demands = (0..rules.len()).filter(|&index| rules[index].most < 0.0).collect();
        Ok(Self { rules: rules.into(), uses: uses.into(), demands })
    }

    /// Whether there are no rules.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub(crate) fn rules(&self) -> &[Constraint] {
        &self.rules
    }

    pub(crate) fn are_about(&self, terms: usize) -> bool {
        self.is_empty() || self.uses.len() == terms
    }

    /// Whether this term is in any rule.
    pub(crate) fn concern(&self, term: usize) -> bool {
        !self.uses(term).is_empty()
    }

    /// Whether an admissible subset stays so when it loses any term.
    pub(crate) fn allow_dropping(&self) -> bool {
        self.rules.iter().all(|rule| rule.weights.first().is_none_or(|&(_, weight)| weight > 0.0))
    }

    /// Whether `other` uses up no more of any rule than `term`, which helps to keep none. An admissible subset then
    /// stays so with `other` in the place of `term`.
    pub(crate) fn can_replace(&self, term: usize, other: usize) -> bool {
        let own = self.uses(term);
        let weight =
            |rule| own.binary_search_by_key(&rule, |&(index, _)| index).map_or(0.0, |place| own[place].1);
        self.can_drop(term) && self.uses(other).iter().all(|&(rule, taken)| taken <= weight(rule))
    }

    /// Whether an admissible subset of `count` free terms can always give up this one for one of `others`, or with
    /// a count of 0 for none.
    pub(crate) fn can_spare(&self, term: usize, others: &[usize], count: usize) -> bool {
        let replacements = others.iter().filter(|&&other| self.can_replace(term, other));
        self.can_drop(term) && replacements.take(count).count() == count
    }

    fn can_drop(&self, term: usize) -> bool {
        self.uses(term).iter().all(|&(_, weight)| weight > 0.0)
    }

    /// How much of all the rules a term uses up.
    pub(crate) fn load(&self, term: usize) -> f64 {
        self.uses(term).iter().map(|(_, weight)| weight.max(0.0)).sum()
    }

    /// The terms that may be needed for this one to be admissible.
    pub(crate) fn prerequisites(&self, term: usize) -> impl Iterator<Item = usize> {
        let rules =
            self.uses(term).iter().filter(|&&(_, weight)| weight > 0.0).map(|&(index, _)| &self.rules[index]);
        rules
            .flat_map(|rule| rule.weights.iter().take_while(|(_, weight)| *weight < 0.0))
            .map(|&(other, _)| other)
    }

    /// Whether the subset keeps every rule.
    pub fn admits(&self, terms: &[usize]) -> bool {
        !self.at_stake(terms).any(|index| self.rules[index].is_broken_by(terms))
    }

    /// The indices of the rules that the subset breaks.
    pub fn broken(&self, terms: &[usize]) -> Vec<usize> {
        (0..self.rules.len()).filter(|&index| self.rules[index].is_broken_by(terms)).collect()
    }

    /// Follows the rules for the subsets that hold `fixed`, `included` and some of `free`: exactly `count`, if that is
    /// given. Terms that all of them must hold move to the end of `included`, and those that none can are dropped. False if no such
    /// subset is admissible; true does not promise one, unless nothing is left free.
    pub fn propagate(
        &self,
        included: &mut Vec<usize>,
        free: &mut Vec<usize>,
        fixed: &[usize],
        mut count: Option<usize>,
    ) -> bool {
        if self.is_empty() {
            return true;
        }
        let mut states = vec![State::Out; self.uses.len()];
        free.iter().for_each(|&term| states[term] = State::Free);
        fixed.iter().chain(&*included).for_each(|&term| states[term] = State::In);
        let (mut left, mut is_counted) = (free.len(), vec![false; states.len()]);
        let is_possible = 'passes: loop {
            // Of terms that exclude each other, all but one are surplus.
            let (before, mut surplus) = (left, 0);
            is_counted.fill(false);
            for rule in self.rules.iter() {
                let (mut slack, mut costly) = (rule.most, 0);
                for &(term, weight) in &rule.weights {
                    match states[term] {
                        State::Free if weight > 0.0 => costly += 1,
                        State::Free | State::In => slack -= weight,
                        State::Out => {}
                    }
                }
                // To reach the count, some costly terms may have to be taken.
                let open = rule
                    .weights
                    .iter()
                    .filter(|&&(term, weight)| states[term] == State::Free && weight > 0.0);
                let owed = count.map_or(0, |count| (count + costly).saturating_sub(left));
                if slack < open.clone().take(owed).map(|entry| entry.1).sum::<f64>() {
                    break 'passes false;
                }
                if costly > 1 && rule.is_exclusive() {
                    surplus += open
                        .filter(|entry| !std::mem::replace(&mut is_counted[entry.0], true))
                        .count()
                        .saturating_sub(1);
                }
                for &(term, weight) in rule.weights.iter().filter(|entry| entry.1.abs() > slack) {
                    if states[term] == State::Free {
                        (states[term], left) = (if weight > 0.0 { State::Out } else { State::In }, left - 1);
                        match &mut count {
                            Some(0) if weight < 0.0 => break 'passes false,
                            Some(count) if weight < 0.0 => *count -= 1,
                            _ => {}
                        }
                    }
                }
            }
            if left == before {
                break count.is_none_or(|count| count + surplus <= left);
            }
        };
        included.extend(free.iter().filter(|&&term| states[term] == State::In));
        free.retain(|&term| states[term] == State::Free);
        is_possible
    }

    /// If no subset that holds the forced terms is admissible: the indices of rules that are enough for that, none of
    /// which could be spared.
    pub fn conflict(&self, forced: &[usize]) -> Option<Vec<usize>> {
        let is_contradictory = |kept: &[usize]| {
            let some =
                Self::new(self.uses.len(), kept.iter().map(|&index| self.rules[index].clone()).collect());
            some.is_ok_and(|some| {
                !some.can_complete(
                    forced.to_vec(),
                    (0..self.uses.len()).filter(|term| !forced.contains(term)).collect(),
                )
            })
        };
        let mut kept = Vec::from_iter(0..self.rules.len());
        is_contradictory(&kept).then_some(())?;
        // Whole runs go first, as there may be a rule for every pair of terms.
        for run in (0..=kept.len().ilog2()).rev().map(|power| 1 << power) {
            for start in (0..kept.len()).step_by(run).rev() {
                let fewer = [&kept[..start], &kept[kept.len().min(start + run)..]].concat();
                kept = if is_contradictory(&fewer) { fewer } else { kept };
            }
        }
        Some(kept)
    }

    /// The terms that a rule is about.
    pub fn terms_of(&self, rule: usize) -> impl Iterator<Item = usize> {
        self.rules[rule].weights.iter().map(|&(term, _)| term)
    }

    /// The terms whose entry, or else whose removal, brings the subset nearer to a rule that it breaks.
    pub fn menders(&self, terms: &[usize], by_entry: bool) -> Vec<usize> {
        let weights = self.broken(terms).into_iter().flat_map(|index| &self.rules[index].weights);
        let mends = |&&(term, weight): &&(usize, f64)| {
            (weight < 0.0) == by_entry && terms.contains(&term) != by_entry
        };
        distinct(&Vec::from_iter(weights.filter(mends).map(|&(term, _)| term))).collect()
    }

    /// Whether some admissible subset of this size holds the forced terms, unless that takes too long to decide.
    pub fn admits_size(&self, forced: &[usize], size: usize) -> Option<bool> {
        let mut free = Vec::from_iter((0..self.uses.len()).filter(|term| !forced.contains(term)));
        free.sort_by(|&a, &b| self.load(a).total_cmp(&self.load(b)));
        let mut open = vec![(forced.to_vec(), free)];
        for _ in 0..MOST_VISITS.div_ceil(1 + self.uses.len() + self.rules.len()) {
            let Some((mut included, mut free)) = open.pop().filter(|_| !self.is_empty()) else {
                return Some(self.is_empty());
            };
            let count = size.checked_sub(included.len()).filter(|&count| count <= free.len());
            if count.is_none() || !self.propagate(&mut included, &mut free, &[], count) {
                continue;
            } else if included.len() == size && self.admits(&included) {
                return Some(true);
            } else if included.len() < size && !free.is_empty() {
                let menders = self.menders(&included, true);
                let term = free
                    .remove(free.iter().position(|term| menders.binary_search(term).is_ok()).unwrap_or(0));
                open.extend([(included.clone(), free.clone()), ([&included[..], &[term]].concat(), free)]);
            }
        }
        None
    }

    /// Whether some of `free` make `included` admissible. Only a term that mends a broken rule is worth trying.
    pub fn can_complete(&self, mut included: Vec<usize>, mut free: Vec<usize>) -> bool {
        while self.propagate(&mut included, &mut free, &[], None) {
            let Some(&broken) = self.broken(&included).first() else { return true };
            let Some(&(term, _)) = self.rules[broken].weights.iter().find(|(term, _)| free.contains(term))
            else {
                break;
            };
            free.retain(|&other| other != term);
            if self.can_complete([&included[..], &[term]].concat(), free.clone()) {
                return true;
            }
        }
        false
    }

    /// Follows one subset through additions and removals, starting from the empty one.
    pub fn tracker(&self) -> Tracker<'_> {
        Tracker {
            constraints: self,
            slacks: self.rules.iter().map(|rule| rule.most).collect(),
            broken: self.demands.len(),
        }
    }

    fn uses(&self, term: usize) -> &[(usize, f64)] {
        self.uses.get(term).map_or(&[], Vec::as_slice)
    }

    fn at_stake<'s>(&'s self, terms: &'s [usize]) -> impl Iterator<Item = usize> + 's {
        let raised = terms.iter().flat_map(|&term| self.uses(term)).filter(|(_, weight)| *weight > 0.0);
        raised.map(|&(index, _)| index).chain(self.demands.iter().copied())
    }
}

/// How far a changing subset is from admissible.
#[derive(Clone, Debug)]
pub struct Tracker<'a> {
    constraints: &'a Constraints,
    slacks: Vec<f64>,
    broken: usize,
}

impl Tracker<'_> {
    /// Notes that a term has entered.
    pub fn add(&mut self, term: usize) {
        self.shift(term, -1.0);
    }

    /// Notes that a term has left.
    pub fn remove(&mut self, term: usize) {
        self.shift(term, 1.0);
    }

    /// The number of rules that the subset breaks.
    pub fn violation(&self) -> usize {
        self.broken
    }

    /// The same after a term has left and another has entered, either of which may be absent.
    pub fn violation_after(&mut self, leaving: Option<usize>, entering: Option<usize>) -> usize {
        let moves = || leaving.map(|term| (term, 1.0)).into_iter().chain(entering.map(|term| (term, -1.0)));
        moves().for_each(|(term, sign)| self.shift(term, sign));
        let violation = self.broken;
        moves().for_each(|(term, sign)| self.shift(term, -sign));
        violation
    }

    fn shift(&mut self, term: usize, sign: f64) {
        for &(index, weight) in self.constraints.uses(term) {
            let (slack, was_broken) = (self.slacks[index] + sign * weight, self.slacks[index] < 0.0);
            self.broken = self.broken + usize::from(slack < 0.0) - usize::from(was_broken);
            self.slacks[index] = slack;
        }
    }
}
