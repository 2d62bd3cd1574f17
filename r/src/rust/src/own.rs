//! The user's R functions as methods. Workers ask, and R's thread answers.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::take;
use std::sync::Arc;

use bestsub::Result;
use bestsub::method::{Method, Training};
use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::job::Line;
use crate::to_r::Output;

/// Puts R's functions in the place of the methods that `own_methods` names.
pub fn install(methods: &mut [Method], arguments: &mut Arguments, line: &Arc<Line>) -> Result<()> {
    for (index, name) in arguments.one::<Vec<String>>("own_methods")?.iter().flatten().enumerate() {
        // A method is never freed, and must not keep the job's channel open.
        let line = Arc::downgrade(line);
        let own = Method::foreign(name, move |training, _| {
            let answer = line.upgrade().and_then(|line| line.ask(question(index, training.clone())).ok());
            match answer.ok_or("R no longer answers")? {
                Value::String(error) => Err(error),
                answers => serde_json::from_value(answers).map_err(|error| error.to_string()),
            }
        })?;
        methods.iter_mut().filter(|method| method.name() == name).for_each(|method| *method = own);
    }
    Ok(())
}

fn question(method: usize, mut training: Training) -> Output {
    let (x, y) = (take(&mut training.x).concat(), take(&mut training.y));
    let mut hasher = DefaultHasher::new();
    y.iter().chain(x.iter().take(y.len())).for_each(|value| value.to_bits().hash(&mut hasher));
    Output::List(vec![
        ("method", json!(method).into()),
        ("fingerprint", json!(f64::from(hasher.finish() as u32)).into()),
        ("x", Output::Numbers(x)),
        ("y", Output::Numbers(y)),
        ("about", json!(training).into()),
    ])
}
