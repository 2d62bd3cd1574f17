//! Forward selection, backward elimination and their relatives (Efroymson 1960), in every family.

mod augmented;
mod both_ways;
mod steps;

use std::sync::Arc;

pub(super) use augmented::AUGMENTED;
pub(super) use both_ways::{BOTH_WAYS, TwoWaySteps};
pub use steps::{Direction, Origin, StepRule, Stepwise};

use super::algorithm::{Algorithm, Scope, Task, Test, usual_cap};
use super::criterion::{Criterion, before_separation};
use super::named::Definition;
use super::procedure::BuildMethod;
use super::selector::{Path, Selector, run};
use super::sizes::Sizes;
use crate::Result;
use crate::data::{Dataset, Sample};
use crate::family::{self, Model};

pub(super) static FORWARD: Definition<BuildMethod> =
    Definition::new("forward", "forward selection", &|_, _| Ok(Arc::new(Direction::Forward)));
pub(super) static BACKWARD: Definition<BuildMethod> =
    Definition::new("backward", "backward elimination", &|_, _| Ok(Arc::new(Direction::Backward)));

impl Direction {
    /// Left to itself, elimination goes no further than its rule, which matters when it is run millions of times.
    fn under(self, rule: StepRule, scope: &Scope) -> Stepwise {
        let sizes = (scope.is_given || self == Self::Forward).then(|| scope.sizes.clone());
        Stepwise { direction: self, sizes, rule: Some(rule) }
    }
}

impl Algorithm for Direction {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let stepwise = Stepwise { direction: *self, sizes: Some(sizes.to_vec()), rule: None };
        Ok(stepwise.select(task.sample, task.control)?.models)
    }

    fn keeps_constraints(&self) -> bool {
        true
    }

    fn check(&self, data: &Dataset, _: Option<&Sizes>) -> Result<()> {
        if *self == Self::Backward { family::fitter::check_full_model(&Sample::whole(data)) } else { Ok(()) }
    }

    fn usual_rule(&self, many_columns: bool) -> &'static str {
        if many_columns { "ebic" } else { "aic" }
    }

    fn cap(&self, sample: &Sample) -> usize {
        if *self == Self::Backward { usize::MAX } else { usual_cap(sample, true) }
    }

    fn by_criterion(&self, task: Task, criterion: Criterion, scope: &Scope) -> Option<Result<Path>> {
        let (sample, data) = (task.sample, task.sample.data());
        // With no wider terms than one column, every criterion takes the same forward steps, and they share the path.
        if *self == Self::Forward && data.terms().len() == data.p() {
            return None;
        }
        let mut stepwise = self.under(StepRule::Criterion(criterion), scope);
        if stepwise.sizes.is_none() && criterion.counts_models() {
            // These charge little for the last columns, so a nearly saturated model would win.
            stepwise.sizes = Some((0..=(sample.n() / 2).max(data.forced_terms().len())).collect());
        }
        let capped = scope.most_freedom.is_some();
        Some(run(&stepwise, sample, task.is_shown || capped, task.control).and_then(|mut path| {
            if capped && path.selected.is_some() {
                let scorer = criterion.on(sample)?.up_to(scope.most_freedom);
                path.selected = scorer.best(before_separation(sample, &path.models)).cloned();
            }
            Ok(path)
        }))
    }

    fn by_tests(&self, level: f64, test: Test, scope: &Scope) -> Option<Box<dyn Selector>> {
        Some(Box::new(self.under(StepRule::Significance { level, test }, scope)))
    }
}
