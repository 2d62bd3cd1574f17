//! A result that stays in Rust, and is turned into JSON, text, HTML or arrays only when Python asks.

use std::collections::HashMap;
use std::sync::OnceLock;

use bestsub::Status;
use bestsub::data::Predictor;
use bestsub::embedding::Document;
use bestsub::fit::{Fit, FittedModel, Pick, SavedFit};
use bestsub::method::Sizes;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use serde_json::json;

use crate::data::{self, Block, Missing};
use crate::errors::{as_argument, raise, settings, to_json};
use crate::running::Running;

#[pyclass(frozen, module = "bestsub._native")]
pub struct Outcome {
    document: Document,
    /// Made at the first prediction.
    saved: OnceLock<SavedFit>,
}

impl From<Document> for Outcome {
    fn from(document: Document) -> Self {
        Self { document, saved: OnceLock::new() }
    }
}

impl Outcome {
    fn fit(&self) -> PyResult<&Fit> {
        let Document::Fit(fit) = &self.document else {
            return Err(PyTypeError::new_err("this is not a fit"));
        };
        Ok(fit)
    }
}

#[pymethods]
impl Outcome {
    /// Reads the JSON of a result.
    #[new]
    fn new(kind: &str, json: &str) -> PyResult<Self> {
        Document::read(kind, json.as_bytes()).map(Self::from).map_err(raise)
    }

    /// A pickle holds the same JSON as the command writes.
    fn __getnewargs__(&self, py: Python) -> PyResult<(&'static str, String)> {
        Ok((self.document.kind(), self.json(py)?))
    }

    fn json(&self, py: Python) -> PyResult<String> {
        Ok(String::from_utf8(py.detach(|| self.document.json()).map_err(raise)?)?)
    }

    fn text(&self) -> String {
        self.document.summary().spelled(as_argument).to_text()
    }

    fn html(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.document.page().spelled(as_argument).to_html()).map_err(raise)
    }

    /// JSON with all that an estimator needs at once, without the path.
    fn overview(&self) -> PyResult<String> {
        let fit = self.fit()?;
        let unproved = |model: &FittedModel| {
            model.certificate.as_ref().map(|proof| proof.status).filter(|&status| status != Status::Optimal)
        };
        let open =
            Sizes::new(fit.models.iter().filter(|model| unproved(model).is_some()).map(|model| model.k));
        let factors = fit.description.predictors.iter().filter(|predictor| !predictor.dummies.is_empty());
        let chosen = fit.chosen().ok_or_else(|| PyValueError::new_err("the fit chose no model"))?;
        let roles = &fit.settings.data;
        let (about, has_formula) = (&fit.description, fit.settings.data.formula.is_some());
        let is_chosen = |predictor: &&Predictor| {
            predictor.columns().iter().any(|column| chosen.coefficients.contains_key(column))
        };
        let read =
            about.predictors.iter().filter(is_chosen).flat_map(Predictor::sources).map(|(name, _)| name);
        let is_news =
            about.rows_dropped > about.rows_without_weight || (has_formula && !about.set_aside.is_empty());
        let notes = about.notes().into_iter().skip(about.remarks.len()).filter(|_| is_news);
        to_json(&json!({
            "columns": has_formula.then(|| Vec::from_iter(about.predictors.iter().flat_map(Predictor::columns))),
            "read": Vec::from_iter(read),
            "notes": Vec::from_iter(notes.map(|note| note.spelled(as_argument))),
            "terms": chosen.terms,
            "intercept": chosen.intercept,
            "coefficients": chosen.coefficients,
            "lambda": chosen.lambda,
            "lambdas": Vec::from_iter(fit.models.iter().filter_map(|model| model.lambda)),
            "roles": { "offset": roles.offset.as_slice(), "weights": roles.weights.as_slice(), "strata": roles.strata },
            "event_label": fit.description.event_label,
            "dummies": HashMap::<_, _>::from_iter(factors.map(|factor| (&factor.name, &factor.dummies))),
            "unproved_choice": unproved(chosen),
            "unproved_sizes": open.ok().map(|sizes| sizes.to_string()),
            "warnings": fit.warnings,
        }))
    }

    /// The coefficients of these columns, a row for each model of the path.
    fn coefficient_path<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<String>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (models, places) = (&self.fit()?.models, HashMap::<_, _>::from_iter(columns.iter().zip(0..)));
        let mut path = Array2::zeros((models.len(), columns.len()));
        for (mut row, model) in path.rows_mut().into_iter().zip(models) {
            let known =
                model.coefficients.iter().filter_map(|(name, &value)| Some((*places.get(name)?, value)));
            known.for_each(|(place, value): (usize, f64)| row[place] = value);
        }
        Ok(path.into_pyarray(py))
    }

    /// Predictions of the chosen model, of the one with this size or penalty, or of the near-best ones averaged.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        blocks: Vec<Block>,
        pick: (Option<usize>, Option<f64>, bool),
        forecast: &str,
        running: Running,
    ) -> PyResult<Vec<(String, Bound<'py, PyArray1<f64>>)>> {
        let (fit, forecast) = (self.fit()?, settings(forecast)?);
        let (views, (k, penalty, averaged)) = (data::views(&blocks), pick);
        let pick = k
            .map(Pick::Size)
            .or(penalty.map(Pick::Lambda))
            .or(averaged.then_some(Pick::Averaged))
            .unwrap_or_default();
        let predictions = running.run(py, || {
            let equation = self.saved.get_or_init(|| fit.into()).equation(pick)?;
            let frame = data::frame(&views, Missing::under(&fit.settings.data))?;
            equation.forecast(&frame, &forecast)
        });
        Ok(predictions?.into_iter().map(|(name, values)| (name, values.into_pyarray(py))).collect())
    }
}
