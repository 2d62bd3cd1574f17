//! What a procedure selected over many resamples.

use std::collections::{BTreeMap, HashMap};

use super::{Account, Deviations, Draws, Supply};
use crate::data::{Dataset, Sample};
use crate::error::option;
use crate::family;
use crate::method::{Model, Selector};
use crate::replicate::{Distribution, Loop, Replicate, share_proved};
use crate::{Control, Degeneracy, Error, Result};

/// The selections and coefficients of one kind of resample. The rows themselves are not kept.
pub(crate) struct Resampled {
    pub account: Account,
    /// How often each set of terms was selected.
    pub(super) models: HashMap<Vec<usize>, usize>,
    /// How often each column was.
    inclusions: Vec<usize>,
    /// The trusted values of each column's coefficient where it was selected, and last of the intercept.
    values: Vec<Vec<f64>>,
    rows_in_data: usize,
    first_failure: Option<Error>,
}

/// One resample's model, with any reason to distrust its coefficients, and the resample's size.
fn outcome(sample: &Sample, selector: &dyn Selector, control: &Control) -> Result<(Model, usize)> {
    let mut model = selector.choose(sample, control)?;
    if model.degeneracy == Some(Degeneracy::NotConverged) {
        return Err(Error::Degenerate {
            cause: Degeneracy::NotConverged,
            message: "the fit did not converge".into(),
        });
    }
    // Whatever was selected, a missing level changed the candidates, and perhaps what their dummies mean.
    if model.degeneracy.is_none()
        && sample.data().terms().iter().any(|term| family::lacks_level(sample, term))
    {
        model.degeneracy = Some(Degeneracy::MissingLevel);
    }
    Ok((model, sample.n()))
}

impl Resampled {
    /// Runs the selector on each resample of the whole sample.
    pub fn collect(
        whole: &Sample,
        supply: &Supply,
        selector: &dyn Selector,
        control: &Control,
    ) -> Result<Self> {
        let data = whole.data();
        let mut resampled = Self::empty(data, supply.draws);
        let (mut rows, mut proved) = (0, Distribution::default());
        let work = |replicate: Replicate, control: &Control| outcome(replicate.sample, selector, control);
        let tally =
            Loop::new(supply.draws.in_words(), control).over(&*supply.source, work, |_, (model, n)| {
                rows += n;
                proved.add(share_proved(model.certificate.as_ref().map(|certificate| certificate.status)));
                resampled.add(data, model);
                Ok(())
            })?;
        let account = &mut resampled.account;
        account.resamples = tally.finished;
        account.rows = (account.with_model > 0).then(|| rows as f64 / account.with_model as f64);
        account.share_certified = proved.mean();
        account.failed = tally.failures;
        Ok(Self { first_failure: tally.first_failure, ..resampled })
    }

    fn empty(data: &Dataset, draws: Draws) -> Self {
        let account = Account {
            draws,
            rows: None,
            resamples: 0,
            with_model: 0,
            with_estimates: 0,
            failed: BTreeMap::new(),
            without_estimates: BTreeMap::new(),
            share_certified: None,
        };
        Self {
            account,
            models: HashMap::new(),
            inclusions: vec![0; data.p()],
            values: vec![Vec::new(); data.p() + 1],
            rows_in_data: data.n(),
            first_failure: None,
        }
    }

    fn add(&mut self, data: &Dataset, model: Model) {
        self.account.with_model += 1;
        // Penalised methods may select dummy columns singly. The others select a factor even if a level has no rows.
        if model.lambda.is_some() {
            model.columns.iter().for_each(|&column| self.inclusions[column] += 1);
        } else {
            let columns = model.terms.iter().flat_map(|&term| data.terms()[term].columns.clone());
            columns.for_each(|column| self.inclusions[column] += 1);
        }
        if let Some(cause) = model.degeneracy {
            *self.account.without_estimates.entry(cause).or_default() += 1;
        } else {
            self.account.with_estimates += 1;
            model
                .columns
                .iter()
                .zip(model.coefficients)
                .for_each(|(&column, value)| self.values[column].push(value));
            self.values[data.p()].extend(model.intercept);
        }
        *self.models.entry(model.terms).or_default() += 1;
    }

    /// An error in place of a result in which no resample gave a model.
    pub(super) fn or_refusal(self) -> Result<Self> {
        match (self.account.with_model, &self.first_failure) {
            (0, Some(Error::Degenerate { cause, message })) => {
                let draws = self.account.draws;
                let advice = if draws == Draws::Subsample {
                    format!(": try a larger {}", option("fraction"))
                } else {
                    String::new()
                };
                let message = format!("none of the {} gave a model ({message:#}){advice}", draws.in_words());
                Err(Error::Degenerate { cause: *cause, message: message.into() })
            }
            (0, _) => Err(Error::Interrupted),
            _ => Ok(self),
        }
    }

    /// A count as a share of the resamples that gave a model.
    pub(super) fn share(&self, count: usize) -> f64 {
        count as f64 / self.account.with_model as f64
    }

    /// The Monte Carlo error of such a share.
    pub(super) fn error_of(&self, share: f64) -> f64 {
        (share * (1.0 - share) / self.account.with_model as f64).sqrt()
    }

    /// The share of models with this column.
    pub fn inclusion_frequency(&self, column: usize) -> f64 {
        self.share(self.inclusions[column])
    }

    /// The share of models with exactly these terms.
    pub fn model_frequency(&self, terms: &[usize]) -> f64 {
        self.share(self.models.get(terms).copied().unwrap_or(0))
    }

    /// A column's coefficient, or the intercept after the last column, in each resample with estimates.
    fn values_of(&self, column: usize) -> impl Iterator<Item = Option<f64>> {
        let values = &self.values[column];
        values
            .iter()
            .copied()
            .map(Some)
            .chain(std::iter::repeat_n(None, self.account.with_estimates - values.len()))
    }

    /// How that coefficient deviates from a reference value.
    pub fn deviations(&self, column: usize, reference: f64) -> Deviations {
        let mut deviations = Deviations::new(reference);
        self.values_of(column).for_each(|value| deviations.add(value));
        deviations
    }

    /// The distribution of a function of that coefficient, which is 0 where it was not selected.
    pub(super) fn distribution(&self, column: usize, of: impl Fn(f64) -> f64) -> Distribution {
        self.values_of(column).map(|value| of(value.unwrap_or(0.0))).collect()
    }

    /// The factor that makes the spread of these resamples' estimates that of new data sets. An estimate from `m`
    /// of `n` rows varies about the whole data's with `(n - m) / m` times the sampling variance.
    pub fn spread_factor(&self) -> f64 {
        let n = self.rows_in_data as f64;
        let subsampled = self.account.rows.filter(|&m| self.account.draws == Draws::Subsample && m < n);
        subsampled.map_or(1.0, |m| (m / (n - m)).sqrt())
    }
}
