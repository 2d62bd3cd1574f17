//! Simulated predictors before they have a response.

use bestsub_solver::Standardised;

pub(super) struct Predictors {
    /// Column after column.
    pub x: Vec<f64>,
    pub names: Vec<String>,
    /// In the order in which they take their coefficients.
    pub truth: Vec<usize>,
    /// The same columns over all of a matrix's samples.
    pub genes: Option<Standardised>,
}
