//! Which method predicts best on the user's own data.
//!
//! ```
//! use bestsub::data::{Frame, ReadOptions, Roles};
//! use bestsub::validate::{Settings, validate};
//!
//! let data = Frame::read("data/diabetes.csv", &ReadOptions::default())?.prepare(&Roles::linear("y"))?;
//! let settings = Settings { repeats: 2, ..Settings::default() };
//! let result = validate(&data, None, &settings, &bestsub::Control::default())?;
//! assert!(result.summary[0].estimate > result.summary[0].apparent);
//! # Ok::<(), bestsub::Error>(())
//! ```

mod bootstrap;
mod contest;
mod document;
mod entrants;
mod estimate;
mod folds;
mod ledger;
mod settings;
mod summary;
mod test_data;

pub use document::{Asked, Contender, SizeRow, SummaryRow, Validation};
pub use folds::RepeatedFolds;
pub use settings::{Scheme, Settings};

use crate::data::{Frame, Prepared, Sample};
use crate::{Control, Error, Result, family};
use contest::Contest;

/// Repeats every procedure, its tuning included, on the same training sets, and scores it on the other rows. With
/// `test` data, the models of all the data are scored on those.
///
/// An interruption gives the folds or resamples finished so far.
pub fn validate(
    data: &Prepared,
    test: Option<Frame>,
    settings: &Settings,
    control: &Control,
) -> Result<Validation> {
    settings.check(test.is_some())?;
    let (dataset, mut settings) = (&data.dataset, settings.clone());
    let measure = settings.ranking_measure(dataset)?;
    let test = test.map(|frame| data.encode(frame)).transpose()?;
    let contest;
    let findings = if let Some(test) = &test {
        settings.scheme = Scheme::Test;
        contest = Contest::new(data, &settings, control)?;
        test_data::score(&contest, test, &settings, control)?
    } else if settings.scheme == Scheme::Bootstrap {
        let source = settings.bootstrap_source(dataset)?;
        settings.resamples = source.count();
        contest = Contest::new(data, &settings, control)?;
        bootstrap::correct_for_optimism(&contest, &*source, control)?
    } else {
        let folds = RepeatedFolds::new(dataset, &settings)?;
        (settings.folds, settings.repeats) = folds.shape();
        contest = Contest::new(data, &settings, control)?;
        folds::cross_validate(&contest, &folds, control)?
    };
    if findings.resamples == 0 && control.is_interrupted() {
        return Err(Error::Interrupted);
    }
    (settings.measure, settings.horizon) = (Some(measure), contest.horizon);
    let (summary, by_size) = (findings.summary(&contest), findings.by_size(&contest));
    let (lead, resamples) = (findings.lead(&contest, measure), findings.resamples);
    let methods = findings.into_contenders(&contest, test.as_ref().map_or(dataset, |test| &test.dataset));
    let notes = summary::notes(&methods, dataset);
    Ok(Validation {
        seed: settings.seed,
        settings: Asked { data: data.roles.clone(), validation: settings },
        description: data.description.clone(),
        terms: dataset.terms().iter().map(|term| term.name.clone()).collect(),
        criterion_sample_size: family::effective_size(&Sample::whole(dataset)),
        test: test.map(|test| test.description),
        resamples,
        interrupted: control.is_interrupted(),
        measure,
        lead,
        summary,
        methods,
        by_size,
        notes,
    })
}
