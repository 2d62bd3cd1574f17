//! The lowest loss on a second, independent data set.

use std::sync::Arc;

use crate::data::Sample;
use crate::evaluation::{Assessor, Measure, linear_predictor};
use crate::family::Model;
use crate::method::candidates::{Candidates, Tuner};
use crate::method::choice::Choice;
use crate::method::named::Definition;
use crate::method::procedure::BuildRule;
use crate::{Error, Result};

pub static VALIDATION: Definition<BuildRule> =
    Definition::new("validation", "tuning on a validation set", &|_, _| Ok(Arc::new(Validation)));

struct Validation;

impl Tuner for Validation {
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)> {
        let data = candidates.validation.ok_or_else(|| Error::input("there is no validation set"))?;
        let assessor = Assessor::new(&Sample::whole(data));
        candidates.lowest(|model| assessor.measure(Measure::Deviance, &linear_predictor(data, model)))
    }

    fn needs_validation_set(&self) -> bool {
        true
    }
}
