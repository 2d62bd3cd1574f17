//! The part of a saved fit that predictions need.
//!
//! Only these fields are read, so that a file stays usable whatever else a later release adds or leaves out.

use std::io::{BufReader, Read};
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::averaged::Ensemble;
use super::predict::Extras;
use super::{Baseline, Equation, Fit, FittedModel, FollowUp};
use crate::data::{FamilyName, Predictor};
use crate::error::option;
use crate::family::Covariance;
use crate::formula::Formula;
use crate::method::Sizes;
use crate::table;
use crate::{Degeneracy, Error, FORMAT_VERSION, Result};

/// The most bytes of a saved fit.
const MOST_BYTES: u64 = 4 << 30;
/// A penalty copied from a table has four significant digits.
const LAMBDA_TOLERANCE: f64 = 6e-4;

/// Which model of a fit to use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Pick {
    /// The one that the rule chose, or the only one.
    #[default]
    Selected,
    /// The first with this number of terms.
    Size(usize),
    /// The one with this penalty.
    Lambda(f64),
    /// The weighted average of the near-best models.
    Averaged,
}

/// The models of a fit, as far as predictions need them.
#[derive(Clone, Debug, Deserialize)]
pub struct SavedFit {
    settings: SavedSettings,
    predictors: Vec<Predictor>,
    #[serde(default)]
    strata: Vec<Vec<String>>,
    #[serde(default)]
    follow_up: Vec<FollowUp>,
    models: Vec<SavedModel>,
    selected: Option<SavedModel>,
    near_best: Option<Ensemble>,
}

#[derive(Clone, Debug, Deserialize)]
struct SavedSettings {
    data: SavedRoles,
}

#[derive(Clone, Debug, Deserialize)]
struct SavedRoles {
    family: FamilyName,
    offset: Option<String>,
    formula: Option<String>,
    weights: Option<String>,
    #[serde(default)]
    strata: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct SavedModel {
    k: usize,
    lambda: Option<f64>,
    // Naming the function makes the field required: a lost intercept must not pass for none.
    #[serde(deserialize_with = "Option::deserialize")]
    intercept: Option<f64>,
    coefficients: IndexMap<String, f64>,
    degeneracy: Option<Degeneracy>,
    #[serde(default)]
    refitted: bool,
    covariance: Option<Covariance>,
    baseline: Option<Baseline>,
}

#[derive(Deserialize)]
struct Envelope {
    format_version: u32,
}

impl From<&Fit> for SavedFit {
    fn from(fit: &Fit) -> Self {
        let saved = |model: &FittedModel| SavedModel {
            k: model.k,
            lambda: model.lambda,
            intercept: model.intercept,
            coefficients: model.coefficients.clone(),
            degeneracy: model.degeneracy,
            refitted: model.uncertainty.as_ref().is_some_and(|table| table.refitted),
            covariance: model.uncertainty.as_ref().and_then(|table| table.covariance.clone()),
            baseline: model.baseline.clone(),
        };
        Self {
            settings: SavedSettings {
                data: SavedRoles {
                    family: fit.settings.data.family,
                    offset: fit.settings.data.offset.clone(),
                    formula: fit.settings.data.formula.clone(),
                    weights: fit.settings.data.weights.clone(),
                    strata: fit.settings.data.strata.clone(),
                },
            },
            predictors: fit.description.predictors.clone(),
            strata: fit.description.strata.clone(),
            follow_up: fit.follow_up.clone(),
            models: fit.models.iter().map(saved).collect(),
            selected: fit.selected.as_ref().map(saved),
            near_best: fit.near_best.as_ref().map(Ensemble::from),
        }
    }
}

impl SavedFit {
    /// Reads the JSON of a fit. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (input, name) = table::open(path.as_ref())?;
        Self::from_reader(input, &name)
    }

    /// Reads the JSON of a fit from any stream of bytes. Messages call it `name`.
    pub fn from_reader(input: impl Read, name: &str) -> Result<Self> {
        let refuse = |why: String| {
            Error::input(format!("{name} is not a saved fit ({why}); the JSON of a fit is needed"))
        };
        // PowerShell's redirection saves UTF-16.
        let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let mut input = BufReader::new(decoded.strip_bom(true).build(input.take(MOST_BYTES)));
        let mut text = Vec::new();
        let start = std::io::BufRead::fill_buf(&mut input).map_err(|error| refuse(error.to_string()))?;
        if !start.trim_ascii_start().starts_with(b"{") {
            return Err(refuse("it is not JSON".into()));
        }
        input.read_to_end(&mut text).map_err(|error| refuse(error.to_string()))?;
        let Envelope { format_version } =
            serde_json::from_slice(&text).map_err(|error| refuse(error.to_string()))?;
        if format_version > FORMAT_VERSION {
            return Err(Error::input(format!(
                "{name} has format version {format_version}, which needs a newer bestsub"
            )));
        }
        serde_json::from_slice(&text).map_err(|error| refuse(error.to_string()))
    }

    /// One of the models, ready to predict.
    pub fn equation(&self, pick: Pick) -> Result<Equation> {
        if pick == Pick::Averaged {
            return self.averaged();
        }
        let model = self.model(pick)?;
        // The selected model says more than its twin on the path.
        let is_twin = |selected: &&SavedModel| {
            selected.lambda == model.lambda && selected.coefficients.keys().eq(model.coefficients.keys())
        };
        self.equation_of(self.selected.as_ref().filter(is_twin).unwrap_or(model))
    }

    fn averaged(&self) -> Result<Equation> {
        let ensemble = self.near_best.as_ref().ok_or_else(|| {
            Error::input(format!("{} needs a fit with {}", option("averaged"), option("within")))
        })?;
        let ((intercept, coefficients), degeneracy) = (ensemble.average()?, ensemble.degeneracy());
        let mut equation =
            self.equation_of(&SavedModel { intercept, coefficients, degeneracy, ..SavedModel::default() })?;
        equation.extras.ensemble = Some(ensemble.clone());
        Ok(equation)
    }

    fn equation_of(&self, model: &SavedModel) -> Result<Equation> {
        let mut equation = Equation::new(self.settings.data.family, model.intercept, model.degeneracy);
        equation.offset.clone_from(&self.settings.data.offset);
        equation.extras = Extras {
            ensemble: None,
            columns: model.coefficients.keys().cloned().collect(),
            covariance: model.covariance.clone(),
            is_penalised: model.refitted || model.lambda.is_some(),
            weights: self.settings.data.weights.clone(),
            strata: (self.settings.data.strata.clone(), self.strata.clone()),
            follow_up: self.follow_up.clone(),
            baseline: model.baseline.clone(),
        };
        equation.formula = self.settings.data.formula.as_deref().map(Formula::parse).transpose()?;
        let mut unused = model.coefficients.clone();
        for predictor in &self.predictors {
            if !predictor.is_sound() {
                return Err(Error::input(format!(
                    "the saved fit is damaged: the levels of '{}' do not match its columns",
                    predictor.name
                )));
            }
            let effects: Vec<_> =
                predictor.columns().iter().map(|column| unused.swap_remove(column)).collect();
            if effects.iter().any(Option::is_some) {
                equation.add(predictor.clone(), effects.into_iter().map(Option::unwrap_or_default).collect());
            }
        }
        match unused.first() {
            Some((name, _)) => {
                Err(Error::input(format!("the saved fit is damaged: '{name}' is not among its predictors")))
            }
            None => Ok(equation),
        }
    }

    fn model(&self, pick: Pick) -> Result<&SavedModel> {
        let mut all = self.models.iter().chain(&self.selected);
        let sizes = Sizes::new(all.clone().map(|model| model.k))
            .map_err(|_| Error::input("the saved fit holds no model"))?;
        match pick {
            Pick::Selected | Pick::Averaged => self.selected.as_ref().or(self.models.first().filter(|_| self.models.len() == 1)).ok_or_else(|| {
                Error::input(format!("the fit holds several models and chose none: give {} (it has {sizes}), or fit with {}", option("k"), option("select")))
            }),
            Pick::Size(k) => all.find(|model| model.k == k).ok_or_else(|| {
                Error::input(format!("{}: the fit holds no model of size {k}; it has {sizes}", option("k")))
            }),
            Pick::Lambda(wanted) => {
                let penalised = all.filter_map(|model| Some((model.lambda?, model)));
                match penalised.min_by(|a, b| (a.0 - wanted).abs().total_cmp(&(b.0 - wanted).abs())) {
                    Some((lambda, model)) if (lambda - wanted).abs() <= LAMBDA_TOLERANCE * lambda => Ok(model),
                    Some((lambda, _)) => Err(Error::input(format!("{}: the fit holds no model at {wanted}; the nearest is at {lambda}", option("lambda")))),
                    None => Err(Error::input(format!("{} is for fits by lasso and enet", option("lambda")))),
                }
            }
        }
    }
}
