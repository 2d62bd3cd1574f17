//! How stable a selection procedure is, by resampling: the measures of Wallisch et al. (2021).
//!
//! ```
//! use bestsub::data::{Frame, ReadOptions, Roles};
//! use bestsub::method::{Method, Procedure};
//! use bestsub::stability::{Resampling, stability};
//!
//! let data = Frame::read("data/diabetes.csv", &ReadOptions::default())?.prepare(&Roles::linear("y"))?;
//! let procedure = Procedure::new(Method::Backward);
//! let result = stability(&data, &procedure, &Resampling::default(), &bestsub::Control::default())?;
//! assert!(result.coefficients.iter().any(|row| row.name == "bmi" && row.inclusion_frequency > 0.99));
//! # Ok::<(), bestsub::Error>(())
//! ```

mod coefficients;
mod deviations;
mod document;
mod frequencies;
mod resampled;
mod resampling;
mod shrinkage;

pub(crate) use deviations::Deviations;
pub use document::{
    Account, Coefficient, Factor, ModelFrequency, Pair, Relation, Selected, Settings, Stability,
    TermFrequency,
};
pub(crate) use resampled::Resampled;
pub(crate) use resampling::Supply;
pub use resampling::{Draws, Plan, Resampling};
pub use shrinkage::{Shrinkage, shrinkage_factors};

use crate::data::{Prepared, Sample};
use crate::family::{self, Estimate};
use crate::method::{Model, Procedure, Selector};
use crate::{Control, Error, Result};
use coefficients::Evidence;

/// Best subset's effort on each resample, where it is given no limit of any kind.
pub(crate) const DEFAULT_WORK_LIMIT: f64 = 2.0;

/// Runs the procedure on the data and on each resample, its tuning included.
///
/// A procedure without a rule gets its method's usual one. An interruption gives the resamples finished so far.
pub fn stability(
    data: &Prepared,
    procedure: &Procedure,
    resampling: &Resampling,
    control: &Control,
) -> Result<Stability> {
    let (dataset, whole) = (&data.dataset, Sample::whole(&data.dataset));
    let procedure = procedure.clone().or_default_rule(dataset).or_work_limit(DEFAULT_WORK_LIMIT);
    let selector = procedure.selector(dataset)?;
    let (first, second) = resampling.sources(dataset, procedure.seed)?;
    let mut notes = Vec::from_iter(procedure.caution(dataset));
    let selected = selected_model(&whole, &*selector, control, &mut notes)?;
    notes.extend(family::overdispersion(&whole, &selected));
    let frequencies = Resampled::collect(&whole, &first, &*selector, control)?.or_refusal()?;
    let global = or_note(
        if procedure.firth { global_by_firth(&whole) } else { global_model(&whole) },
        "Bias and variance are missing for want of a global model",
        &mut notes,
    )?;
    let second = second.filter(|_| global.is_some());
    let second = second.map(|source| Resampled::collect(&whole, &source, &*selector, control)).transpose()?;
    let bias = global.is_some().then(|| second.as_ref().unwrap_or(&frequencies));
    let shrinkage = shrinkage_factors(dataset, &selected.columns, !resampling.uncentred_shrinkage, control);
    let shrinkage = or_note(shrinkage, "Leave-one-out shrinkage factors are missing", &mut notes)?;
    notes.extend(shrinkage.as_ref().and_then(|shrinkage| shrinkage.note(dataset, &selected.columns)));
    let is_penalised = procedure.shrinks(selected.lambda, selected.variant);
    let refit = refit_of(&whole, &selected, (is_penalised, procedure.firth), &mut notes)?;
    let evidence = Evidence {
        data: dataset,
        selected: &selected,
        refit: refit.as_ref(),
        global: global.as_ref(),
        shrinkage: shrinkage.as_ref(),
        frequencies: &frequencies,
        bias,
    };
    let (models, distinct_models) = frequencies.most_frequent_models(dataset, &selected.terms);
    Ok(Stability {
        seed: procedure.seed,
        description: data.description.clone(),
        criterion_sample_size: family::effective_size(&whole),
        interrupted: control.is_interrupted(),
        selected: frequencies.selected(dataset, &selected),
        intercept: dataset.has_intercept().then(|| evidence.intercept()),
        coefficients: (0..dataset.p()).map(|column| evidence.coefficient(column)).collect(),
        global_shrinkage: shrinkage.as_ref().and_then(|shrinkage| shrinkage.global),
        terms: frequencies.terms(dataset, &selected.terms),
        models,
        distinct_models,
        pairs: frequencies.pairs(dataset),
        frequency_resamples: frequencies.account.clone(),
        bias_resamples: bias.map(|resampled| resampled.account.clone()),
        notes,
        settings: Settings { data: data.roles.clone(), procedure, resampling: resampling.clone() },
    })
}

/// The model that the procedure selects from all the rows.
fn selected_model(
    whole: &Sample,
    selector: &dyn Selector,
    control: &Control,
    notes: &mut Vec<String>,
) -> Result<Model> {
    let path = selector.decide(whole, &control.silent())?;
    if path.choice.as_ref().is_some_and(|choice| choice.at_cap) {
        notes.push(
            "On the whole data the rule chose the largest size that it was offered, so these may be the \
             frequencies of a cap rather than of the rule."
                .into(),
        );
    }
    path.into_final()
}

/// The model of all terms, which must have finite estimates and a variance to compare with.
pub(crate) fn global_model(whole: &Sample) -> Result<Estimate> {
    family::check_rows(whole, whole.data().p(), "the model of all terms")?;
    family::estimate(whole, &Vec::from_iter(0..whole.data().terms().len()))?.into_sound()
}

fn global_by_firth(whole: &Sample) -> Result<Estimate> {
    family::check_rows(whole, whole.data().p(), "the model of all terms")?;
    family::firth(whole, &Vec::from_iter(0..whole.data().p()), None)?.into_sound()
}

/// The selected model with its standard errors, which shrunken coefficients do not have.
fn refit_of(
    whole: &Sample,
    selected: &Model,
    (is_penalised, is_firth): (bool, bool),
    notes: &mut Vec<String>,
) -> Result<Option<Estimate>> {
    if is_penalised {
        notes.push(
            "Penalised estimates have no standard errors, and their leave-one-out shrinkage factors are those of \
             an unpenalised refit."
                .into(),
        );
        return Ok(None);
    }
    let columns = &selected.columns;
    let refit = if is_firth {
        family::firth(whole, columns, None)
    } else {
        family::estimate_columns(whole, columns)
    }?;
    notes.extend(refit.trouble.iter().map(|trouble| format!("In the selected model, {trouble}.")));
    Ok(Some(refit))
}

/// A part of the result that the data do not allow is left out, with the reason.
fn or_note<T>(part: Result<T>, missing: &str, notes: &mut Vec<String>) -> Result<Option<T>> {
    match part {
        Err(reason @ (Error::Degenerate { .. } | Error::Interrupted)) => {
            notes.push(format!("{missing}: {reason}."));
            Ok(None)
        }
        other => other.map(Some),
    }
}
