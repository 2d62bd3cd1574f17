//! Forward and backward selection by AIC on one thread.

use bestsub::Control;
use bestsub::data::Sample;
use bestsub::method::{Criterion, Selector, StepRule, Stepwise};
use serde_json::{Value, json};

use crate::elastic_net::read;
use crate::{Outcome, median_seconds};

/// Backward elimination to its end, or 15 steps forward. Each call starts from the raw data.
pub fn steps(file: &str, family: &str, direction: &str) -> Outcome<Value> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let data = read(file, family)?;
    let stepwise = match direction {
        "forward" => Stepwise::forward(1..=15),
        _ => Stepwise::backward(StepRule::Criterion(Criterion::Aic)),
    };
    let choose = || stepwise.choose(&Sample::whole(&data), &Control::default());
    let terms: Vec<_> = choose()?.terms.iter().map(|&term| &data.terms()[term].name).collect();
    Ok(json!({ "seconds": median_seconds(choose)?, "terms": terms }))
}
