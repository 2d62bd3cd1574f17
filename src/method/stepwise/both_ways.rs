//! Stepwise selection in both directions: R's `step` under a rule, and a floating search by size without one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::steps::{Direction, Origin, StepRule, StepScorer};
use crate::data::{Dataset, Sample};
use crate::family::fitter::{self, Fitter, Step};
use crate::family::{self, Model};
use crate::method::algorithm::{Algorithm, Scope, Task, Test};
use crate::method::criterion::{Criterion, has_many_columns};
use crate::method::named::Definition;
use crate::method::procedure::BuildMethod;
use crate::method::selector::{Path, Selector};
use crate::method::sizes::Sizes;
use crate::{Control, Degeneracy, Error, Result};

pub static BOTH_WAYS: Definition<BuildMethod> = Definition {
    options: &["origin"],
    ..Definition::new("stepwise", "stepwise selection", &|_, procedure| {
        Ok(Arc::new(BothWays(procedure.origin)))
    })
};

struct BothWays(Option<Origin>);

impl Algorithm for BothWays {
    /// After each addition, terms leave while that betters the best model yet of the smaller size (Pudil, Novovicova
    /// and Kittler 1994).
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let (sample, control) = (task.sample, task.control);
        let mut walk =
            Walk::new(sample, sample.data().forced_terms(), StepRule::Criterion(Criterion::Aic), control)?;
        let (scorer, largest) = (Criterion::Aic.on(sample)?, sizes.last().copied().unwrap_or(0));
        let mut best = BTreeMap::from([(walk.terms.len(), walk.model()?)]);
        // One step beyond the largest size lets that size be bettered too.
        while walk.terms.len() <= largest && !control.is_interrupted() {
            let Some(mut next) = walk.best_move(Direction::Forward, control)? else { break };
            loop {
                let (size, score) = (walk.after(&next).len(), scorer.score(&walk.model()?) + next.cost);
                let is_better = best.get(&size).is_none_or(|known| score < scorer.score(known) - CLEAR_GAIN);
                if !is_better && next.direction == Direction::Backward {
                    break;
                }
                walk.take(&next);
                let model = walk.model()?;
                if best.get(&size).is_none_or(|known| scorer.score(&model) < scorer.score(known) - CLEAR_GAIN)
                {
                    best.insert(size, model);
                } else if next.direction == Direction::Backward {
                    return Ok(sizes.iter().filter_map(|size| best.remove(size)).collect());
                }
                let Some(back) = walk.best_move(Direction::Backward, control)? else { break };
                next = back;
            }
        }
        Ok(sizes.iter().filter_map(|size| best.remove(size)).collect())
    }

    fn keeps_constraints(&self) -> bool {
        true
    }

    fn check(&self, data: &Dataset, _: Option<&Sizes>) -> Result<()> {
        if self.0 == Some(Origin::Full) { fitter::check_full_model(&Sample::whole(data)) } else { Ok(()) }
    }

    fn usual_rule(&self, many_columns: bool) -> &'static str {
        Direction::Forward.usual_rule(many_columns)
    }

    fn by_criterion(&self, task: Task, criterion: Criterion, scope: &Scope) -> Option<Result<Path>> {
        let steps =
            TwoWaySteps { origin: self.0, rule: StepRule::Criterion(criterion), scope: scope.clone() };
        Some(steps.select(task.sample, task.control))
    }

    fn by_tests(&self, level: f64, test: Test, scope: &Scope) -> Option<Box<dyn Selector>> {
        let rule = StepRule::Significance { level, test };
        Some(Box::new(TwoWaySteps { origin: self.0, rule, scope: scope.clone() }))
    }
}

/// A smaller fall in a criterion is rounding.
const CLEAR_GAIN: f64 = 1e-9;

/// Steps until the rule accepts none. The path holds the last model of each size that was passed.
pub(in crate::method) struct TwoWaySteps {
    pub origin: Option<Origin>,
    pub rule: StepRule,
    pub scope: Scope,
}

impl TwoWaySteps {
    /// Unless told, the full model, where that is a fair start: EBIC and mBIC2 would never leave it.
    fn origin(&self, sample: &Sample) -> Origin {
        let counts_models = matches!(self.rule, StepRule::Criterion(criterion) if criterion.counts_models());
        let is_crowded = has_many_columns(sample.data().p(), family::effective_size(sample));
        self.origin.unwrap_or(if counts_models || is_crowded { Origin::Empty } else { Origin::Full })
    }

    fn next(&self, walk: &mut Walk, seen: &BTreeSet<Vec<usize>>, control: &Control) -> Result<Option<Move>> {
        let (size, sizes) = (walk.terms.len(), &self.scope.sizes);
        let is_wanted = |size: usize| {
            sizes.contains(&size) || (!self.scope.is_given && self.origin == Some(Origin::Full))
        };
        // Outside the sizes asked for, steps head for them whatever they cost.
        if !is_wanted(size) {
            let is_above = sizes.first().is_some_and(|&least| least < size);
            let leaps_up =
                !is_above || (self.origin(walk.sample) == Origin::Empty && sizes.last() > Some(&size));
            return walk.best_move(if leaps_up { Direction::Forward } else { Direction::Backward }, control);
        }
        let mut moves = Vec::new();
        let is_above_least = sizes.first().is_some_and(|&least| least < size);
        if is_above_least && (is_wanted(size - 1) || self.origin(walk.sample) == Origin::Full) {
            moves.extend(walk.best_move(Direction::Backward, control)?);
        }
        moves.retain(|step| step.cost < 0.0 && !seen.contains(&walk.after(step)));
        // Under tests a term that can leave goes first, as in Efroymson's procedure.
        let may_add = moves.is_empty() || matches!(self.rule, StepRule::Criterion(_));
        let is_below_most = sizes.last().is_some_and(|&most| most > size);
        if may_add && (is_wanted(size + 1) || (is_below_most && self.origin(walk.sample) == Origin::Empty)) {
            moves.extend(walk.best_move(Direction::Forward, control)?);
        }
        moves.retain(|step| step.cost < 0.0 && !seen.contains(&walk.after(step)));
        moves.retain(|step| self.scope.most_freedom.is_none_or(|most| step.rank <= most));
        Ok(moves.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)))
    }
}

impl Selector for TwoWaySteps {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        let data = sample.data();
        let mut start = data.forced_terms();
        if self.origin(sample) == Origin::Full {
            fitter::check_full_model(sample)?;
            start = (0..data.terms().len()).collect();
        }
        let mut walk = Walk::new(sample, start, self.rule, control)?;
        let (mut passed, mut seen, mut selected) = (BTreeMap::new(), BTreeSet::new(), None);
        while seen.insert(walk.terms.clone()) {
            let model = walk.model()?;
            // With p >= n steps can separate any response, and a deviance near 0 then wins under every rule.
            let is_by_chance = data.p() >= sample.n() && model.terms.len() > data.forced_terms().len() + 1;
            if is_by_chance && model.degeneracy == Some(Degeneracy::Separation) {
                break;
            }
            if !self.scope.is_given || self.scope.sizes.contains(&model.terms.len()) {
                passed.insert(model.terms.len(), model.clone());
                selected = Some(model);
            }
            let step = self.next(&mut walk, &seen, control)?;
            if control.is_interrupted() {
                return if passed.is_empty() {
                    Err(Error::Interrupted)
                } else {
                    Ok(Vec::from_iter(passed.into_values()).into())
                };
            }
            step.iter().for_each(|step| walk.take(step));
        }
        Ok(Path { models: passed.into_values().collect(), selected, choice: None })
    }
}

struct Move {
    direction: Direction,
    step: Step,
    /// Negative for a move worth making.
    cost: f64,
    /// The model's rank after it.
    rank: usize,
}

/// A model that can grow and shrink. A fitter goes one way only, so a move discards the other direction's.
struct Walk<'a> {
    sample: &'a Sample<'a>,
    terms: Vec<usize>,
    by_wald: bool,
    sides: [(StepScorer<'a>, Option<Box<dyn Fitter + 'a>>); 2],
}

impl<'a> Walk<'a> {
    /// From the forced terms or from all, or else from the first admissible model on the way from there.
    fn new(sample: &'a Sample, terms: Vec<usize>, rule: StepRule, control: &Control) -> Result<Self> {
        let side = |direction| Ok::<_, Error>((StepScorer::new(direction, Some(rule), sample)?, None));
        let sides = [side(Direction::Forward)?, side(Direction::Backward)?];
        let mut walk = Self { sample, terms, by_wald: rule.is_wald(), sides };
        if !sample.data().constraints().admits(&walk.terms) {
            let is_full = walk.terms.len() == sample.data().terms().len();
            let (scorer, fitter) =
                walk.side(if is_full { Direction::Backward } else { Direction::Forward })?;
            scorer.make_admissible(fitter, control)?;
            walk.terms = fitter.terms();
            walk.terms.sort_unstable();
        }
        Ok(walk)
    }

    fn side(&mut self, direction: Direction) -> Result<(&StepScorer<'a>, &mut (dyn Fitter + 'a))> {
        let (scorer, slot) = &mut self.sides[direction as usize];
        let fitter = match (slot.take(), direction) {
            (Some(fitter), _) => fitter,
            (None, Direction::Forward) => fitter::growing(self.sample, &self.terms)?,
            (None, Direction::Backward) => fitter::shrinking_from(self.sample, &self.terms, self.by_wald)?.0,
        };
        Ok((scorer, &mut **slot.insert(fitter)))
    }

    fn best_move(&mut self, direction: Direction, control: &Control) -> Result<Option<Move>> {
        let (scorer, fitter) = self.side(direction)?;
        let position = fitter.position();
        Ok(scorer.best_step(fitter, &[], control).map(|step| Move {
            direction,
            step,
            cost: scorer.cost(position, &step),
            rank: scorer.rank_after(position, &step),
        }))
    }

    fn after(&self, next: &Move) -> Vec<usize> {
        let mut terms = self.terms.clone();
        match terms.binary_search(&next.step.term) {
            Ok(place) => _ = terms.remove(place),
            Err(place) => terms.insert(place, next.step.term),
        }
        terms
    }

    fn take(&mut self, next: &Move) {
        self.terms = self.after(next);
        self.sides[1 - next.direction as usize].1 = None;
        self.sides[next.direction as usize].1.iter_mut().for_each(|fitter| fitter.take(next.step.term));
    }

    fn model(&self) -> Result<Model> {
        // Which aliased column gets the 0 must not depend on the order in which terms entered.
        let known = self.sides.iter().find_map(|side| side.1.as_ref()).map(|fitter| fitter.model());
        let sound = known.filter(|model| model.degeneracy != Some(Degeneracy::Aliased));
        sound.map_or_else(|| family::fit_terms(self.sample, &self.terms), Ok)
    }
}
