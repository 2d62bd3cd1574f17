//! The user's own methods, as Python functions.

use std::sync::Arc;

use bestsub::method::{Answer, Method, Training};
use numpy::IntoPyArray;
use numpy::ndarray::{Array2, ShapeBuilder};
use pyo3::prelude::*;

use crate::errors::{invalid, raise, to_json};

/// Functions by name. Each takes the predictors and the rest of a [`Training`] as JSON, and gives its answers as JSON.
pub type Functions = Vec<(String, Py<PyAny>)>;

/// Puts each function in the place of the method of its name. They can be called while the result is held: a method
/// lives as long as the program, and must not keep a user's objects so long.
pub fn install(methods: &mut [Method], functions: Functions) -> PyResult<Vec<Arc<Py<PyAny>>>> {
    let install = |(name, function): (String, Py<PyAny>)| {
        let held = Arc::new(function);
        let function = Arc::downgrade(&held);
        let own = Method::foreign(&name, move |training, _| {
            let function = function.upgrade().ok_or("its function is gone")?;
            Python::attach(|py| call(py, &function, training).map_err(|error| error.to_string()))
        });
        let own = own.map_err(raise)?;
        methods.iter_mut().filter(|method| **method == own).for_each(|method| *method = own);
        Ok(held)
    };
    functions.into_iter().map(install).collect()
}

fn call(py: Python, function: &Py<PyAny>, training: &Training) -> PyResult<Vec<Answer>> {
    let mut rest = training.clone();
    let x = Array2::from_shape_vec((rest.n, rest.p).f(), std::mem::take(&mut rest.x).concat());
    let answers = function.call1(py, (x.expect("n x p values").into_pyarray(py), to_json(&rest)?))?;
    serde_json::from_str(&answers.extract::<String>(py)?).map_err(invalid)
}
