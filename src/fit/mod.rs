//! One method on one data set, and predictions from the result.
//!
//! ```
//! use bestsub::data::{Frame, ReadOptions, Roles};
//! use bestsub::method::Procedure;
//!
//! let data = Frame::read("data/diabetes.csv", &ReadOptions::default())?.prepare(&Roles::linear("y"))?;
//! let fit = bestsub::fit::fit(&data, &Procedure::default(), &bestsub::Control::default())?;
//! assert_eq!(fit.models[2].terms, ["bmi", "map", "ltg"]);
//! # Ok::<(), bestsub::Error>(())
//! ```

mod averaged;
mod document;
mod forecast;
mod intervals;
mod model_file;
mod naming;
mod near_best;
mod predict;
mod saved;
mod survival;
mod uncertainty;
mod verification;
mod warnings;

pub use crate::evaluation::concordance;
pub use document::{Fit, FittedModel, Settings};
pub use forecast::{Forecast, Interval};
pub use model_file::ModelFile;
pub use near_best::{NearBest, NearModel, TermWeight};
pub use predict::Equation;
pub use saved::{Pick, SavedFit};
pub use survival::{Baseline, FollowUp, ProportionalHazards, ScoreTest};
pub use uncertainty::{Coefficient, Ratio, Uncertainty};
pub use verification::{Check, Verdict, Verification, fit_and_verify};

use crate::data::{Prepared, Sample};
use crate::error::option;
use crate::method::Procedure;
use crate::{Control, Result, family};
use naming::Namer;

/// The seconds that best subset gets when it is given no limit of any kind.
pub(crate) const DEFAULT_TIME_LIMIT: f64 = 60.0;

/// Runs the procedure on the data. A limit or an interruption gives the models found so far, not an error.
pub fn fit(data: &Prepared, procedure: &Procedure, control: &Control) -> Result<Fit> {
    let procedure = procedure.clone().or_time_limit(DEFAULT_TIME_LIMIT);
    let sample = Sample::whole(&data.dataset);
    let path = procedure.selector(&data.dataset)?.select(&sample, control)?;
    let infeasible_sizes = procedure.infeasible_sizes(&data.dataset, &path.models);
    if path.models.is_empty() && path.selected.is_none() {
        return Err(if control.is_interrupted() {
            crate::Error::Interrupted
        } else {
            let advice =
                if procedure.method.is_search() { "a longer limit, or another" } else { "a smaller" };
            crate::Error::input(format!(
                "the method reaches no model of the sizes asked for: try {advice} {}",
                option("k")
            ))
        });
    }
    let namer = Namer::new(&sample, &procedure, control)?;
    let is_alone = path.models.len() == 1 && path.selected.is_none();
    let models = path
        .models
        .iter()
        .map(|model| if is_alone { namer.in_full(model) } else { namer.on_path(model, path.models.len()) });
    let near_best = NearBest::around(&path, &sample, &procedure)?;
    Ok(Fit {
        seed: procedure.seed,
        description: data.description.clone(),
        terms: data.dataset.terms().iter().map(|term| term.name.clone()).collect(),
        criterion_sample_size: family::effective_size(&sample),
        standard_deviations: namer.standard_deviations(&path),
        follow_up: namer.baselines.as_ref().map_or_else(Vec::new, |all| all.follow_up.clone()),
        warnings: [
            warnings::warnings(&sample, &procedure, &path),
            warnings::unreached(&sample, &procedure, &path, &infeasible_sizes).into_iter().collect(),
            near_best.iter().flat_map(NearBest::warning).collect(),
        ]
        .concat(),
        models: models.collect::<Result<_>>()?,
        selected: path.selected.as_ref().map(|model| namer.in_full(model)).transpose()?,
        interrupted: control.is_interrupted(),
        choice: path.choice,
        near_best,
        infeasible_sizes,
        verification: None,
        settings: Settings { data: data.roles.clone(), procedure: procedure.clone() },
    })
}
