//! A user's own method in another language: plain arrays go out, and columns or coefficients come back.
//!
//! Nothing that comes back is trusted. An error or nonsense fails that one data set, as a degenerate one would.

mod program;

use serde::{Deserialize, Serialize};

use super::algorithm::{Algorithm, Task};
use super::procedure::Method;
use crate::data::{FamilyName, Sample};
use crate::evaluation::linear_predictor;
use crate::family::{self, Derivatives, Model};
use crate::{Control, Degeneracy, Error, Result};

/// Newton's steps for an intercept, each of at most 1 outside linear models.
const INTERCEPT_STEPS: usize = 100;

/// The rows that a method is to train on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Training {
    /// The family.
    pub family: FamilyName,
    /// The number of rows.
    pub n: usize,
    /// The number of columns.
    pub p: usize,
    /// The name of each column.
    pub names: Vec<String>,
    /// The columns.
    pub x: Vec<Vec<f64>>,
    /// Measurements, counts, 0 and 1, or for Cox the times.
    pub y: Vec<f64>,
    /// For Cox, whether each time is that of an event.
    pub event: Option<Vec<bool>>,
    /// The rows' weights.
    pub weights: Option<Vec<f64>>,
    /// The rows' offsets.
    pub offsets: Option<Vec<f64>>,
    /// The rows' strata.
    pub strata: Option<Vec<u32>>,
    /// The start of each row's interval at risk.
    pub start: Option<Vec<f64>>,
    /// Whether models have an intercept.
    pub intercept: bool,
    /// The numbers of terms that the other methods are run at. A method may ignore them.
    pub sizes: Vec<usize>,
}

/// One model of a user's method: either its columns or its coefficients.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    /// The selected columns, counted from 0. They are fitted without a penalty.
    pub columns: Option<Vec<usize>>,
    /// A coefficient for every column, in the data's units. Those that are not 0 are selected.
    pub coefficients: Option<Vec<f64>>,
    /// The intercept that goes with the coefficients. Unless given, it is the best for them.
    pub intercept: Option<f64>,
}

impl Method {
    /// Your own method as a function of plain arrays. One answer is the method's own choice, which every rule accepts.
    /// Several are a path for the rules to choose from.
    pub fn foreign(
        name: &str,
        function: impl Fn(&Training, &Control) -> Result<Vec<Answer>, String> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::custom(name, Foreign(name.into(), Box::new(function)))
    }
}

type Function = dyn Fn(&Training, &Control) -> Result<Vec<Answer>, String> + Send + Sync;

struct Foreign(String, Box<Function>);

impl Foreign {
    /// The models, ascending by size.
    fn models(&self, Task { sample, control, .. }: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        family::check_response(sample)?;
        let failed = |reason: String| Error::Degenerate {
            cause: Degeneracy::MethodFailed,
            message: format!("{} failed: {}", self.0, reason.replace(char::is_control, " ")).into(),
        };
        let answers = (self.1)(&Training::of(sample, sizes), control);
        if control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        let answers =
            answers.and_then(|all| if all.is_empty() { Err("it gave no model".into()) } else { Ok(all) });
        let model = |answer: Answer| {
            answer.fault(sample.data().p()).map_or_else(|| answer.model(sample), |fault| Err(failed(fault)))
        };
        let mut models = answers.map_err(failed)?.into_iter().map(model).collect::<Result<Vec<_>>>()?;
        models.sort_by_key(|model| model.terms.len());
        Ok(models)
    }
}

impl Algorithm for Foreign {
    fn by_size(&self, task: Task, sizes: &[usize]) -> Result<Vec<Model>> {
        let mut models = self.models(task, sizes)?;
        models.retain(|model| sizes.contains(&model.terms.len()));
        models.dedup_by_key(|model| model.terms.len());
        Ok(models)
    }

    fn variants(&self, task: Task, sizes: &[usize]) -> Option<Result<Vec<Model>>> {
        Some(self.models(task, sizes))
    }

    fn has_own_path(&self) -> bool {
        true
    }
}

impl Training {
    fn of(sample: &Sample, sizes: &[usize]) -> Self {
        fn own<T: Copy>(sample: &Sample, column: &[T]) -> Vec<T> {
            sample.rows().map(|row| column[row]).collect()
        }
        let data = sample.data();
        let (_, y) = &crate::replicate::response_columns(data)[0];
        Self {
            family: data.response().family(),
            n: sample.n(),
            p: data.p(),
            names: data.column_names().to_vec(),
            x: (0..data.p()).map(|j| own(sample, data.column(j))).collect(),
            y: own(sample, y),
            event: data.family().has_baseline.then(|| own(sample, data.response().observed().event)),
            weights: data.weights().map(|column| own(sample, column)),
            offsets: data.offsets().map(|column| own(sample, column)),
            strata: data.strata().map(|column| own(sample, column)),
            start: data.starts().map(|column| own(sample, column)),
            intercept: data.has_intercept(),
            sizes: sizes.to_vec(),
        }
    }
}

impl Answer {
    fn fault(&self, p: usize) -> Option<String> {
        match (&self.columns, &self.coefficients) {
            (Some(columns), None) => {
                let beyond = columns.iter().find(|&&column| column >= p)?;
                Some(format!("it chose column {beyond}, but the {p} columns are counted from 0"))
            }
            (None, Some(values)) if values.len() != p => {
                Some(format!("it gave {} coefficients for {p} columns", values.len()))
            }
            (None, Some(values)) => values
                .iter()
                .chain(&self.intercept)
                .any(|value| !value.is_finite())
                .then(|| "a coefficient is missing or infinite".into()),
            _ => Some("a model needs either columns or coefficients".into()),
        }
    }

    fn model(&self, sample: &Sample) -> Result<Model> {
        let Some(values) = &self.coefficients else {
            let mut columns = self.columns.clone().unwrap_or_default();
            columns.sort_unstable();
            columns.dedup();
            return Ok(family::estimate_columns(sample, &columns)?.model);
        };
        let (data, family, mut at) = (sample.data(), family::of(sample), Derivatives::default());
        let (columns, coefficients): (Vec<usize>, Vec<f64>) =
            values.iter().copied().enumerate().filter(|(_, b)| *b != 0.0).unzip();
        let mut terms = Vec::from_iter(columns.iter().map(|&j| data.term_of(j)));
        terms.dedup();
        let model = Model {
            terms,
            degrees_of_freedom: columns.len() as f64,
            columns,
            coefficients,
            ..Model::default()
        };
        let (eta, is_linear) = (linear_predictor(data, &model), family::is_least_squares(sample));
        let evaluate = |level: f64, at: &mut Derivatives| {
            family.evaluate(&Vec::from_iter(family.rows().iter().map(|&row| level + eta[row as usize])), at)
        };
        let mut intercept = self.intercept.filter(|_| !data.family().has_baseline);
        if intercept.is_none() && data.has_intercept() {
            let level = intercept.insert(
                family.null_intercept() - sample.rows().map(|row| eta[row]).sum::<f64>() / sample.n() as f64,
            );
            for _ in 0..INTERCEPT_STEPS {
                evaluate(*level, &mut at);
                let step =
                    at.residuals.iter().sum::<f64>() / at.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
                *level += if is_linear { step } else { step.clamp(-1.0, 1.0) };
                if is_linear || step.abs() < 1e-10 {
                    break;
                }
            }
        }
        let loss = evaluate(intercept.unwrap_or(0.0), &mut at);
        Degeneracy::MethodFailed
            .unless(loss.is_finite(), "a method's coefficients are so large that its loss overflows")?;
        Ok(Model {
            intercept,
            log_likelihood: family.log_likelihood(loss),
            rss: is_linear.then_some(2.0 * loss),
            ..model
        })
    }
}
