//! The native module of the Python package: arrays and JSON settings in, library calls, results out.

mod data;
mod errors;
mod outcome;
mod own;
mod running;

use std::ffi::OsString;
use std::sync::Arc;

use bestsub::Control;
use bestsub::data::{NamedMatrix, Prepared};
use bestsub::embedding::Document;
use bestsub::method::Procedure;
use bestsub::options::Given;
use bestsub::replicate::{Matrix, Simulation, require_memory};
use bestsub::report::Pace;
use numpy::ndarray::{Array2, ShapeBuilder};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use data::{Block, Missing};
use errors::{invalid, raise, settings, to_json};
use outcome::Outcome;
use running::Running;

/// A procedure, in which `options` may set any option by name.
fn procedure(json: &str) -> PyResult<Procedure> {
    let mut fields: Given = settings(json)?;
    let options: Option<Given> = serde_json::from_value(fields.remove("options").into()).map_err(invalid)?;
    let procedure: Procedure = serde_json::from_value(fields.into()).map_err(invalid)?;
    let procedure = procedure.with_options(&options.unwrap_or_default()).map_err(raise)?;
    procedure.check().map(|()| procedure).map_err(raise)
}

/// Runs a procedure on complete data. Without a rule it takes its method's usual one. `warn` is given any doubt that
/// is known before the work.
#[pyfunction]
fn fit(
    py: Python,
    blocks: Vec<Block>,
    roles: &str,
    procedure: &str,
    running: Running,
    warn: Bound<PyAny>,
) -> PyResult<Outcome> {
    let (views, roles, procedure) = (data::views(&blocks), settings(roles)?, self::procedure(procedure)?);
    let fit = |data: &Prepared, begin: &dyn Fn(Pace) -> Control| {
        let procedure = procedure.clone().or_default_rule(&data.dataset);
        let control = begin(Pace::of_fit(&procedure, 1));
        Ok(Outcome::from(Document::Fit(bestsub::fit::fit(data, &procedure, &control)?)))
    };
    let started = running.run_paced(py, |begin| {
        let data = data::frame(&views, Missing::under(&roles))?.prepare(&roles)?;
        Ok(match procedure.caution(&data.dataset) {
            Some(caution) => Err((caution, data)),
            None => Ok(fit(&data, begin)?),
        })
    })?;
    started.or_else(|(caution, data)| {
        warn.call1((caution,)).and_then(|_| running.run_paced(py, |begin| fit(&data, begin)))
    })
}

#[pyfunction]
fn stability(
    py: Python,
    blocks: Vec<Block>,
    roles: &str,
    procedure: &str,
    resampling: &str,
    running: Running,
) -> PyResult<Outcome> {
    let views = data::views(&blocks);
    let (roles, procedure, resampling) =
        (settings(roles)?, self::procedure(procedure)?, settings(resampling)?);
    running.run_paced(py, |begin| {
        let data = data::frame(&views, Missing::Keep)?.prepare(&roles)?;
        let control = begin(Pace::of_stability(&resampling, &data.dataset));
        Ok(Document::Stability(bestsub::stability::stability(&data, &procedure, &resampling, &control)?)
            .into())
    })
}

/// Without blocks of test data, the settings' scheme resamples the rows.
#[pyfunction]
fn validate(
    py: Python,
    blocks: Vec<Block>,
    test: Vec<Block>,
    roles: &str,
    validation: &str,
    functions: own::Functions,
    running: Running,
) -> PyResult<Outcome> {
    let (views, test) = (data::views(&blocks), data::views(&test));
    let (roles, mut validation) = (settings(roles)?, settings::<bestsub::validate::Settings>(validation)?);
    let _held = own::install(&mut validation.methods, functions)?;
    running.run_paced(py, |begin| {
        let data = data::frame(&views, Missing::Keep)?.prepare(&roles)?;
        let test = (!test.is_empty()).then(|| data::frame(&test, Missing::Keep)).transpose()?;
        let control = begin(Pace::of_validation(&validation, test.is_some()));
        Ok(Document::Validation(bestsub::validate::validate(&data, test, &validation, &control)?).into())
    })
}

fn matrix(views: &[data::View]) -> bestsub::Result<Option<Arc<Matrix>>> {
    if views.is_empty() {
        return Ok(None);
    }
    let NamedMatrix { values, names, .. } = data::frame(views, Missing::Refuse)?.into_matrix()?;
    Ok(Some(Arc::new(Matrix::new("given", values, names)?)))
}

#[pyfunction]
fn compare(
    py: Python,
    blocks: Vec<Block>,
    comparison: &str,
    functions: own::Functions,
    running: Running,
) -> PyResult<Outcome> {
    let (views, mut comparison) = (data::views(&blocks), settings::<bestsub::compare::Settings>(comparison)?);
    let _held = own::install(&mut comparison.methods, functions)?;
    running.run_paced(py, |begin| {
        let result = bestsub::compare::compare(&comparison, matrix(&views)?, &begin(Pace::of_comparison()));
        Ok(Document::Comparison(result.map_err(errors::of_compare)?).into())
    })
}

/// The predictors, the response, and JSON with the names, the truth and the design.
type Drawn<'py> = (Bound<'py, PyArray2<f64>>, Vec<(&'static str, Bound<'py, PyArray1<f64>>)>, String);

#[pyfunction]
fn simulate<'py>(
    py: Python<'py>,
    blocks: Vec<Block>,
    design: &str,
    replicate: usize,
    seed: u64,
    running: Running,
) -> PyResult<Drawn<'py>> {
    let (views, design) = (data::views(&blocks), settings(design)?);
    let (simulation, drawn) = running.run(py, || {
        let simulation = Simulation::new(&design, matrix(&views)?, replicate + 1, seed)?;
        simulation.replicate(replicate).map(|drawn| (simulation, drawn))
    })?;
    let (data, design) = (&drawn.data, simulation.design());
    let y = drawn.response_columns().into_iter().map(|(name, values)| (name, values.into_pyarray(py)));
    let x = Array2::from_shape_vec((data.n(), data.p()).f(), data.x().as_slice().to_vec());
    let about = serde_json::json!({
        "names": data.column_names(), "true_terms": drawn.true_names(), "design": design, "words": design.to_string(),
        "coefficients": drawn.coefficients,
    });
    Ok((x.expect("n x p values").into_pyarray(py), y.collect(), to_json(&about)?))
}

#[pyfunction]
fn concordance(time: Vec<f64>, event: Vec<bool>, risk: Vec<f64>) -> PyResult<f64> {
    bestsub::fit::concordance(&time, &event, &risk).map_err(raise)
}

/// Refuses a sparse matrix whose dense form, with the copies that a fit makes, would not fit in memory.
#[pyfunction]
fn check_dense_size(rows: usize, columns: usize) -> PyResult<()> {
    require_memory(rows, columns).map_err(raise)
}

/// Runs the `bestsub` command, and gives its exit status.
#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| bestsub::cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::errors::DegenerateDataError;
    #[pymodule_export]
    use super::{
        Outcome, check_dense_size, command, compare, concordance, fit, simulate, stability, validate,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const DEFAULT_SEED: u64 = bestsub::DEFAULT_SEED;
}
