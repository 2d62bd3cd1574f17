//! The library's errors as Python exceptions with the same words, and settings as JSON.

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

pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Input(_) => PyValueError::new_err(message),
        Error::Degenerate { .. } => DegenerateDataError::new_err(message),
        Error::Io { .. } => PyOSError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        Error::Failed(_) => PyRuntimeError::new_err(message),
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
