//! Shrinkage factors from leaving rows out (Sauerbrei 1999).
//!
//! Each row's predictors are multiplied by the coefficients fitted without that row. Regressing the response on
//! those products gives a factor for each coefficient, and on their sum one factor for all.

use nalgebra::DMatrix;

use super::Factor;
use crate::data::{Dataset, Sample};
use crate::family;
use crate::replicate::Loop;
use crate::{Control, Error, Result};

/// With more rows than this, rows are left out in this many interleaved groups, so that the time stays linear in n.
const MOST_REFITS: usize = 1000;

/// By how much a model's coefficients should shrink to predict new rows best.
#[derive(Clone, Debug, PartialEq)]
pub struct Shrinkage {
    /// The factor of each column, in the order given.
    pub parameterwise: Vec<Option<Factor>>,
    /// One factor for all.
    pub global: Option<Factor>,
}

/// The shrinkage factors of the model of these columns.
///
/// Without `centred` they depend on each predictor's origin. A model through the origin is never centred.
pub fn shrinkage_factors(
    data: &Dataset,
    columns: &[usize],
    centred: bool,
    control: &Control,
) -> Result<Shrinkage> {
    if columns.is_empty() {
        return Ok(Shrinkage { parameterwise: Vec::new(), global: None });
    }
    let names: Vec<String> = columns.iter().map(|&j| data.column_names()[j].clone()).collect();
    let model_data = data.with_predictors(data.x().select_columns(columns), names.clone())?;
    let products = held_out_products(&model_data, centred, control)?;
    let sum = DMatrix::from_column_slice(data.n(), 1, products.column_sum().as_slice());
    Ok(Shrinkage {
        global: factors(&data.with_predictors(sum, vec!["the linear predictor".into()])?)?[0],
        parameterwise: factors(&data.with_predictors(products, names)?)?,
    })
}

/// `(x_ij - centre_j) b_j`, with `b` fitted without row `i`.
fn held_out_products(data: &Dataset, centred: bool, control: &Control) -> Result<DMatrix<f64>> {
    let (n, whole) = (data.n(), Sample::whole(data));
    let centres =
        Vec::from_iter(whole.standardised()?.scales().iter().map(|scale| f64::from(centred) * scale.mean));
    let (groups, mut products) = (n.min(MOST_REFITS), data.x().clone());
    let near = family::fit_terms(&whole, &Vec::from_iter(0..data.terms().len()))?;
    // In the family's own order, a Cox model's rows need no sorting again.
    let family = family::of(&whole);
    let refit = |group: usize, _: &Control| {
        let rows = family.rows().iter().copied().filter(|&row| row as usize % groups != group).collect();
        family::refit_near(&Sample::of_rows(data, rows), &near).map_err(|error| match error {
            Error::Degenerate { cause, message } => {
                Error::Degenerate { cause, message: format!("without row {}, {message}", group + 1) }
            }
            other => other,
        })
    };
    let tally = Loop::new("leave-one-out fits", control).run(groups, refit, |group, model| {
        for (j, coefficient) in model.coefficients.iter().enumerate() {
            (group..n)
                .step_by(groups)
                .for_each(|i| products[(i, j)] = (products[(i, j)] - centres[j]) * coefficient);
        }
        Ok(())
    })?;
    tally.first_failure.or(tally.interrupted.then_some(Error::Interrupted)).map_or(Ok(products), Err)
}

fn factors(data: &Dataset) -> Result<Vec<Option<Factor>>> {
    let fit = family::estimate_columns(&Sample::whole(data), &Vec::from_iter(0..data.p()))?.into_sound()?;
    let factor = |(&estimate, error): (&f64, &Option<f64>)| {
        error.map(|standard_error| Factor { estimate, standard_error })
    };
    Ok(fit.model.coefficients.iter().zip(&fit.standard_errors).map(factor).collect())
}
