//! Augmented backward elimination (Dunkler, Plischke, Leffondre and Heinze 2014): a term that the rule would drop
//! stays if dropping it changes another's coefficient too much.

use std::sync::Arc;

use super::steps::{Direction, StepRule, StepScorer};
use crate::data::{Dataset, Sample};
use crate::family::{self, Model, fitter};
use crate::method::algorithm::{Algorithm, Scope, Task, Test};
use crate::method::criterion::Criterion;
use crate::method::named::{Definition, Parameter};
use crate::method::procedure::BuildMethod;
use crate::method::selector::{Path, Selector};
use crate::method::sizes::Sizes;
use crate::{Control, Error, Result};

pub static AUGMENTED: Definition<BuildMethod> = Definition {
    parameter: Some(Parameter {
        name: "threshold",
        separator: ':',
        default: Some(0.05),
        allowed: |threshold| threshold > 0.0,
        range: "positive",
    }),
    ..Definition::new("abe", "augmented backward elimination (threshold {})", &|threshold, _| {
        Ok(Arc::new(Augmented(threshold.unwrap_or_default())))
    })
};

struct Augmented(f64);

impl Augmented {
    fn under(&self, rule: StepRule, scope: &Scope) -> Elimination {
        Elimination {
            threshold: self.0,
            rule: Some(rule),
            sizes: scope.is_given.then(|| scope.sizes.clone()),
        }
    }
}

impl Algorithm for Augmented {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let elimination = Elimination { threshold: self.0, rule: None, sizes: Some(sizes.to_vec()) };
        Ok(elimination.select(task.sample, task.control)?.models)
    }

    fn keeps_constraints(&self) -> bool {
        true
    }

    fn check(&self, data: &Dataset, listed: Option<&Sizes>) -> Result<()> {
        Direction::Backward.check(data, listed)
    }

    fn usual_rule(&self, _: bool) -> &'static str {
        "aic"
    }

    fn cap(&self, _: &Sample) -> usize {
        usize::MAX
    }

    /// EBIC and mBIC2 would never leave the full model, so they choose among the sizes.
    fn by_criterion(&self, task: Task, criterion: Criterion, scope: &Scope) -> Option<Result<Path>> {
        let elimination = self.under(StepRule::Criterion(criterion), scope);
        (!criterion.counts_models()).then(|| elimination.select(task.sample, task.control))
    }

    fn by_tests(&self, level: f64, test: Test, scope: &Scope) -> Option<Box<dyn Selector>> {
        Some(Box::new(self.under(StepRule::Significance { level, test }, scope)))
    }
}

/// Without a rule, terms leave in the order of AIC, those that change no other's coefficient first.
struct Elimination {
    threshold: f64,
    rule: Option<StepRule>,
    sizes: Option<Vec<usize>>,
}

impl Elimination {
    /// The change in each column's coefficient from which a term stays: `|d| sd(x) / sd(y) >= tau` in a linear model,
    /// and `exp(|d| sd(x)) >= 1 + tau` in the others.
    fn limits(&self, sample: &Sample) -> Vec<f64> {
        let deviation = |values: &[f64]| {
            let mean = sample.rows().map(|row| values[row]).sum::<f64>() / sample.n() as f64;
            (sample.rows().map(|row| (values[row] - mean).powi(2)).sum::<f64>() / (sample.n() - 1) as f64)
                .sqrt()
        };
        let data = sample.data();
        let limit = match family::is_least_squares(sample) {
            true => self.threshold * deviation(data.response().observed().y),
            false => self.threshold.ln_1p(),
        };
        (0..data.p()).map(|j| limit / deviation(data.column(j))).collect()
    }
}

impl Selector for Elimination {
    fn select(&self, sample: &Sample, control: &Control) -> Result<Path> {
        let (scorer, limits) =
            (StepScorer::new(Direction::Backward, self.rule, sample)?, self.limits(sample));
        let by_wald = self.rule.is_some_and(StepRule::is_wald);
        let wants =
            |model: &Model| self.sizes.as_ref().is_none_or(|sizes| sizes.contains(&model.terms.len()));
        let least = self.sizes.as_ref().and_then(|sizes| sizes.first().copied()).unwrap_or(0);
        let (mut fitter, aliasing) = fitter::shrinking(sample, by_wald)?;
        scorer.make_admissible(&mut *fitter, control)?;
        let (mut model, mut models, mut held) = (fitter.model(), Vec::new(), Vec::new());
        while model.terms.len() > least && !control.is_interrupted() {
            let position = fitter.position();
            let Some(step) = scorer.best_step(&mut *fitter, &held, control) else {
                if held.is_empty() || (self.rule.is_some() && wants(&model)) {
                    break;
                }
                // Every term matters to another, yet a smaller size is wanted: the first to be held goes.
                let first = held[0];
                held.clear();
                fitter.take(first);
                models.push(std::mem::replace(&mut model, fitter.model()));
                continue;
            };
            if self.rule.is_some() && wants(&model) && scorer.cost(position, &step) >= 0.0 {
                break;
            }
            let smaller = fitter.model_after(step.term);
            let is_changed = |(j, after): (&usize, &f64)| {
                model
                    .columns
                    .binary_search(j)
                    .is_ok_and(|place| (after - model.coefficients[place]).abs() >= limits[*j])
            };
            // A term that the others span has no coefficient of its own to be missed.
            if step.width > 0 && smaller.columns.iter().zip(&smaller.coefficients).any(is_changed) {
                held.push(step.term);
            } else {
                models.push(std::mem::replace(&mut model, smaller));
                fitter.take(step.term);
                held.clear();
            }
        }
        if control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        let is_chosen = self.rule.is_some() && wants(&model);
        models.push(model);
        models.retain(wants);
        models.reverse();
        models.iter_mut().for_each(|model| model.degeneracy = model.degeneracy.or(aliasing));
        Ok(Path { selected: models.first().filter(|_| is_chosen).cloned(), models, choice: None })
    }
}
