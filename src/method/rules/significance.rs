//! Tests at a fixed level, which decide each step of a stepwise method.

use std::sync::Arc;

use crate::family::Model;
use crate::method::algorithm::{Algorithm, Scope, Test};
use crate::method::candidates::{Candidates, Tuner};
use crate::method::choice::Choice;
use crate::method::named::{Definition, Parameter};
use crate::method::procedure::{BuildRule, Procedure};
use crate::method::selector::run;
use crate::{Error, Result};

pub static SIGNIFICANCE: Definition<BuildRule> = Definition {
    parameter: Some(Parameter {
        name: "level",
        separator: '=',
        default: None,
        allowed: |level| level > 0.0 && level < 1.0,
        range: "between 0 and 1",
    }),
    ..Definition::new("p", "tests at level {}", &build)
};

const STEPWISE: &str = "forward and backward selection, stepwise and abe";

struct Significance {
    level: f64,
    test: Test,
}

fn build(level: Option<f64>, procedure: &Procedure) -> Result<Arc<dyn Tuner>> {
    let test = if procedure.tuning.wald { Test::Wald } else { Test::LikelihoodRatio };
    Ok(Arc::new(Significance { level: level.unwrap_or_default(), test }))
}

impl Tuner for Significance {
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)> {
        let stepwise = candidates.method.by_tests(self.level, self.test, &candidates.scope);
        let stepwise = stepwise.ok_or_else(|| Error::input(format!("tests are for {STEPWISE}")))?;
        let task = candidates.task;
        candidates.accept(run(&*stepwise, task.sample, task.is_shown, task.control)?)
    }

    fn only_for(&self, method: &dyn Algorithm) -> Option<&'static str> {
        method.by_tests(self.level, self.test, &Scope::default()).is_none().then_some(STEPWISE)
    }
}
