//! Unpenalised fits of the columns along a path, for criteria to score.
//!
//! A criterion compares maximised likelihoods. A penalised fit's own likelihood would charge its columns twice,
//! once by shrinkage and once by count. Neighbours on a path differ in few columns, so each fit starts from the last.

use bestsub_solver::Standardised;
use bestsub_solver::algebra::{add_scaled, dot};

use super::active::{Active, Violator};
use super::least_squares::{curvature, fill_residual};
use super::system::System;
use crate::data::Sample;
use crate::family::Model;
use crate::family::{self, Derivatives, Likelihood};
use crate::{Control, Degeneracy, Error, Result};

/// A smaller pivot may mean a dependent column, which only QR can tell.
const CLEAR_PIVOT: f64 = 1e-3;
/// The error in an RSS from cross-products is about 1e-11 of the squared coefficients; it may be 1e-9 of the RSS.
const SQUARES_PER_RSS: f64 = 1e2;
/// Beyond that, a fit is corrected from its residuals. It is trusted once a correction is below this share of it.
const SETTLED: f64 = 1e-10;
const MOST_CORRECTIONS: usize = 4;
/// A smaller share of the total left may be an exact fit, which only QR can tell.
const CLEAR_RSS: f64 = 1e-10;

/// The fit of each model that is the last and so the least shrunk of a run with the same
/// columns. Columns that separate the classes or use up the rows have no maximum, and get no fit.
pub(crate) fn refits(sample: &Sample, models: &[Model], control: &Control) -> Result<Vec<Option<Model>>> {
    let mut fit = fitter(sample)?;
    let refit = |(place, model): (usize, &Model)| {
        if control.is_interrupted() {
            return Err(Error::Interrupted);
        }
        if models.get(place + 1).is_some_and(|next| next.columns == model.columns) {
            return Ok(None);
        }
        let refit = fit(&model.columns)?;
        let unbounded = matches!(refit.degeneracy, Some(Degeneracy::Separation | Degeneracy::TooFewRows));
        let is_smallest = model.columns == models[0].columns;
        Ok((!unbounded || is_smallest).then(|| Model {
            terms: model.terms.clone(),
            lambda: model.lambda,
            variant: model.variant,
            ..refit
        }))
    };
    models.iter().enumerate().map(refit).collect()
}

pub(super) type Fitter<'a> = Box<dyn FnMut(&[usize]) -> Result<Model> + 'a>;

pub(super) fn fitter<'a>(sample: &'a Sample) -> Result<Fitter<'a>> {
    if !family::is_least_squares(sample) {
        return by_newton(sample);
    }
    let (data, family) = (sample.standardised()?, family::of(sample));
    let (mut system, mut active) = (System::default(), Active::new(vec![1.0; data.p()]));
    system.factorise(curvature(data), &active, 0.0);
    Ok(Box::new(move |columns| {
        let Some((share, unit)) = by_cross_products(data, &mut system, &mut active, columns) else {
            return Ok(family::estimate_columns(sample, columns)?.model);
        };
        let rss = share * data.total_sum_of_squares();
        let (log_likelihood, degrees_of_freedom) = (family.log_likelihood(0.5 * rss), columns.len() as f64);
        let (intercept, coefficients) = data.unscale(columns, &unit);
        let (columns, rss) = (columns.to_vec(), Some(rss));
        Ok(Model {
            columns,
            coefficients,
            intercept,
            rss,
            log_likelihood,
            degrees_of_freedom,
            ..Model::default()
        })
    }))
}

/// The RSS and coefficients of the unit response on these columns, if cross-products can give them accurately.
fn by_cross_products(
    data: &Standardised,
    system: &mut System,
    active: &mut Active,
    columns: &[usize],
) -> Option<(f64, Vec<f64>)> {
    let curvature = curvature(data);
    for place in (0..active.len()).rev() {
        if columns.binary_search(&active.columns[place]).is_err() {
            system.deactivate(curvature.x, active, place);
        }
    }
    let new = columns.iter().filter(|&&column| active.place_of(column).is_none());
    let violators: Vec<Violator> =
        new.map(|&column| Violator { column, gradient: 1.0, excess: 0.0 }).collect();
    system.activate(curvature, active, &violators);
    if system.is_misshapen(curvature, active) {
        system.factorise(curvature, active, 0.0);
    }
    let correlations: Vec<f64> = active.columns.iter().map(|&j| data.correlations()[j]).collect();
    let mut step = correlations.clone();
    system.solve(curvature.x, active, &mut step);
    let (mut rss, mut residual) = (1.0 - dot(&correlations, &step), Vec::new());
    let (square, is_clear) = (dot(&step, &step), system.smallest_pivot() > CLEAR_PIVOT);
    let is_plain = square < SQUARES_PER_RSS * rss;
    active.coefficients.clone_from(&step);
    let correct = |_| {
        fill_residual(&mut residual, data, active);
        rss = dot(&residual, &residual);
        curvature.x.products(&active.columns, &residual, &mut step);
        system.solve(curvature.x, active, &mut step);
        add_scaled(&mut active.coefficients, 1.0, &step);
        dot(&step, &step) <= SETTLED * SETTLED * square
    };
    let is_accurate = is_clear && (is_plain || (0..MOST_CORRECTIONS).any(correct));
    (is_accurate && rss > CLEAR_RSS).then(|| (rss, active.sorted().1))
}

fn by_newton<'a>(sample: &Sample) -> Result<Fitter<'a>> {
    let (likelihood, p) = (Likelihood::unpenalised(sample)?, sample.data().p());
    // The last sound fit: each column's coefficient, and then the intercept.
    let (mut last, mut at) = (vec![0.0; p + 1], Derivatives::default());
    Ok(Box::new(move |columns| {
        let places = || (p..p + likelihood.leading()).chain(columns.iter().copied());
        let start: Vec<f64> = places().map(|place| last[place]).collect();
        let fit = likelihood.fit(columns, Some(&start), &mut at);
        if fit.degeneracy.is_none() {
            last.fill(0.0);
            places().zip(&fit.coefficients).for_each(|(place, &value)| last[place] = value);
        }
        let degrees_of_freedom = columns.len().saturating_sub(fit.aliased.len()) as f64;
        let (intercept, coefficients) = likelihood.unscale(columns, &fit.coefficients);
        Ok(Model {
            columns: columns.to_vec(),
            coefficients,
            intercept,
            log_likelihood: -fit.loss,
            degrees_of_freedom,
            degeneracy: fit.degeneracy,
            ..Model::default()
        })
    }))
}
