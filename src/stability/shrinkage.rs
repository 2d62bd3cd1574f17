//! Shrinkage factors from leaving rows out (Sauerbrei 1999).
//!
//! Each row's predictors are multiplied by the coefficients fitted without that row. Regressing the response on
//! those products gives a factor for each coefficient, and on their sum one factor for all.
//!
//! Leaving out a row moves a coefficient against that row's residual. Where the coefficient is near 0, its product is
//! little else: the factor, about `1 - 1/z^2`, means nothing, and the residual leaks into the other factors. So a
//! coefficient within one standard error of 0 gets no factor of its own, and its column enters as it is, like the
//! intercept. So does a forced term, which no selection has inflated.

use nalgebra::DMatrix;

use super::Factor;
use crate::data::{Dataset, Sample};
use crate::family;
use crate::replicate::Loop;
use crate::wording::listed;
use crate::{Control, Degeneracy, Error, Result};

/// With more rows than this, rows are left out in this many interleaved groups, so that the time stays linear in n.
const MOST_REFITS: usize = 1000;

/// By how much a model's coefficients should shrink to predict new rows best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shrinkage {
    /// The factor of each column, in the order given. Forced, aliased and negligible ones have none.
    pub parameterwise: Vec<Option<Factor>>,
    /// One factor for all that are not forced.
    pub global: Option<Factor>,
}

impl Shrinkage {
    /// Why some of the model's columns have no factor.
    pub(super) fn note(&self, data: &Dataset, columns: &[usize]) -> Option<String> {
        let without = columns.iter().zip(&self.parameterwise).filter(|(_, factor)| factor.is_none());
        let (forced, weak): (Vec<usize>, _) = without.map(|(&j, _)| j).partition(|&j| is_forced(data, j));
        let sentence = |columns: Vec<usize>, opening: &str| {
            let names = listed(columns.iter().map(|&j| &data.column_names()[j]));
            (!columns.is_empty()).then(|| format!("{opening}: {names}."))
        };
        let forced = sentence(forced, "Forced terms are not shrunk, and have no leave-one-out factor");
        let weak = sentence(
            weak,
            "No leave-one-out factor can be estimated for a coefficient that is aliased or within one standard error of 0",
        );
        forced.into_iter().chain(weak).reduce(|first, second| format!("{first} {second}"))
    }
}

fn is_forced(data: &Dataset, column: usize) -> bool {
    data.terms()[data.term_of(column)].forced
}

/// The shrinkage factors of the model of these columns.
///
/// Without `centred` they are those of R's `shrink`: they depend on each predictor's origin, and negligible
/// coefficients get one too. A model through the origin is never centred.
pub fn shrinkage_factors(
    data: &Dataset,
    columns: &[usize],
    centred: bool,
    control: &Control,
) -> Result<Shrinkage> {
    let mut shrinkage = Shrinkage { parameterwise: vec![None; columns.len()], global: None };
    if columns.iter().all(|&j| is_forced(data, j)) {
        return Ok(shrinkage);
    }
    let mut fit = family::estimate_columns(&Sample::whole(data), columns)?;
    if fit.model.degeneracy != Some(Degeneracy::Aliased) {
        fit = fit.into_sound()?;
    }
    let estimable = Vec::from_iter((0..columns.len()).filter(|&place| fit.standard_errors[place].is_some()));
    let kept = Vec::from_iter(estimable.iter().map(|&place| columns[place]));
    let names: Vec<String> = kept.iter().map(|&j| data.column_names()[j].clone()).collect();
    let model_data = data.with_predictors(data.x().select_columns(&kept), names.clone())?;
    let mut products = held_out_products(&model_data, centred, control)?;

    let (forced, free): (Vec<usize>, Vec<usize>) = (0..kept.len()).partition(|&j| is_forced(data, kept[j]));
    let mut joint = model_data.x().select_columns(&forced).insert_column(forced.len(), 0.0);
    joint.set_column(forced.len(), &products.select_columns(&free).column_sum());
    let joint_names = forced.iter().map(|&j| names[j].clone()).chain(["the linear predictor".into()]);
    shrinkage.global = factors(&data.with_predictors(joint, joint_names.collect())?)?[forced.len()];

    let is_clear =
        |place: usize| !centred || Some(fit.model.coefficients[place].abs()) >= fit.standard_errors[place];
    let (shrunk, held): (Vec<usize>, Vec<usize>) =
        (0..kept.len()).partition(|j| free.contains(j) && is_clear(estimable[*j]));
    held.into_iter().for_each(|j| products.set_column(j, &model_data.x().column(j)));
    let each = factors(&data.with_predictors(products, names)?)?;
    shrunk.into_iter().for_each(|j| shrinkage.parameterwise[estimable[j]] = each[j]);
    Ok(shrinkage)
}

/// `(x_ij - centre_j) b_j`, with `b` fitted without row `i` and the rest of its cluster.
fn held_out_products(data: &Dataset, centred: bool, control: &Control) -> Result<DMatrix<f64>> {
    let (n, whole) = (data.n(), Sample::whole(data));
    let centres =
        Vec::from_iter(whole.standardised()?.scales().iter().map(|scale| f64::from(centred) * scale.mean));
    let units =
        data.clusters().and_then(|clusters| clusters.iter().max()).map_or(n, |&last| last as usize + 1);
    let (groups, mut products) = (units.min(MOST_REFITS), data.x().clone());
    let group_of = |row: usize| data.clusters().map_or(row, |clusters| clusters[row] as usize) % groups;
    let mut members = vec![Vec::new(); groups];
    (0..n).for_each(|row| members[group_of(row)].push(row));
    let leaving_out = family::LeavingOut::new(&whole)?;
    let refit = |group: usize, _: &Control| {
        leaving_out.coefficients(&members[group]).map_err(|error| match error {
            Error::Degenerate { cause, message } => Error::Degenerate {
                cause,
                message: format!("without row {}, {message:#}", members[group][0] + 1).into(),
            },
            other => other,
        })
    };
    let tally = Loop::new("leave-one-out fits", control).run(groups, refit, |group, coefficients| {
        for (j, coefficient) in coefficients.iter().enumerate() {
            members[group]
                .iter()
                .for_each(|&i| products[(i, j)] = (products[(i, j)] - centres[j]) * coefficient);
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
