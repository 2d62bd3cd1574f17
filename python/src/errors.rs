//! The library's errors as Python exceptions in Python's spelling, and settings as JSON.

use bestsub::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pyo3::create_exception!(
    bestsub,
    DegenerateDataError,
    PyValueError,
    "The model cannot be estimated on these data: one class, no events, too few rows and the like."
);

/// An option as the package's users write it.
pub fn as_argument(name: &str, value: Option<&str>) -> String {
    let name = match (name, value) {
        ("method", Some("bss")) => return "BestSubset".into(),
        ("method", Some("lasso" | "enet")) => return "ElasticNetPath".into(),
        ("family", Some("logistic")) => return "a classifier".into(),
        ("no_intercept", _) => return "fit_intercept=False".into(),
        ("alpha", _) => "l1_ratio",
        ("lambda", _) => "penalties",
        ("lambdas", _) => "n_penalties",
        ("lambda_min_ratio", _) => "penalty_min_ratio",
        ("group", _) => "groups",
        _ => name,
    };
    match value {
        Some(word) if word.parse::<f64>().is_err() => format!("{name}={word:?}"),
        number => format!("{name}={}", number.unwrap_or_default()),
    }
}

/// `compare` calls the length of its grid `lambdas`, as the command does and unlike the estimators.
pub fn of_compare(error: Error) -> Error {
    let Error::Input(message) = error else { return error };
    Error::input(message.spelled(as_argument).replace("n_penalties=", "lambdas="))
}

pub fn raise(error: Error) -> PyErr {
    let message = error.message().spelled(as_argument);
    match error {
        Error::Input(_) => PyValueError::new_err(message),
        Error::Degenerate { .. } => DegenerateDataError::new_err(message),
        Error::Io { .. } => PyOSError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Reads settings by way of a value, so that a complaint names no place in JSON that the user never saw.
pub fn settings<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).and_then(serde_json::from_value).map_err(invalid)
}

pub fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(invalid)
}

pub fn invalid(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}
