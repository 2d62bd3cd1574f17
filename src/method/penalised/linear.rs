//! A linear model as a problem for [`LeastSquares`]: glmnet's scale, and forced terms projected out.

use bestsub_solver::algebra::{Basis, add_scaled, dot};
use bestsub_solver::{Observations, Standardised};

use super::least_squares::LeastSquares;
use super::solver::{Form, Penalty, Solver, spread, weigh_columns};
use crate::data::Sample;
use crate::family::Model;
use crate::family::{self, Family};
use crate::{Degeneracy, Result};

/// A unit column this close to the span of the forced ones has nothing of its own.
const IN_SPAN: f64 = 1e-9;

/// The data with the forced columns regressed out of everything.
struct Projected {
    data: Standardised,
    forced: Vec<usize>,
    /// The coefficients of each column on the forced ones, and last those of the response.
    regressions: Vec<Vec<f64>>,
    /// Whether a forced column depends on the others. Its coefficient is then 0.
    aliased: bool,
}

impl Projected {
    fn new(unit: &Standardised, forced: Vec<usize>) -> Result<Self> {
        let mut basis = Basis::default();
        let dependent = forced.iter().filter(|&&j| basis.push(unit.column(j).to_vec()) == 0.0).count();
        let mut values = [unit.x(), unit.y()].concat();
        let regress = |vector: &mut [f64]| {
            let coefficients = basis.regress_out(vector);
            if dot(vector, vector).sqrt() <= IN_SPAN {
                vector.fill(0.0);
            }
            coefficients
        };
        let regressions = values.chunks_mut(unit.n()).map(regress).collect();
        let (x, y) = values.split_at(unit.x().len());
        let data = Standardised::new(Observations { intercept: false, ..Observations::new(x, y) })?;
        Ok(Self { data, forced, regressions, aliased: dependent > 0 })
    }
}

pub(super) struct LinearSolver<'a> {
    unit: &'a Standardised,
    projected: Option<Projected>,
    solver: LeastSquares,
    /// The response's standard deviation, which glmnet's penalties are measured in.
    deviation: f64,
    largest: f64,
    penalty: Penalty,
    family: Box<dyn Family>,
}

impl<'a> LinearSolver<'a> {
    pub fn new(sample: &'a Sample, form: &Form) -> Result<Self> {
        family::check_response(sample)?;
        let unit = sample.standardised()?;
        let rows: Vec<f64> = sample.rows().map(|row| sample.weight_of(row)).collect();
        let total_weight: f64 = rows.iter().sum();
        let mut weights = vec![1.0; unit.p()];
        if !unit.has_intercept() {
            // The columns are not centred, yet glmnet measures them by their standard deviation.
            let constant: Vec<f64> = rows.iter().map(|weight| (weight / total_weight).sqrt()).collect();
            weights = unit.products_with(&constant).iter().map(|mean| spread(1.0, *mean)).collect();
        }
        weigh_columns(sample, form, &mut weights);
        let forced: Vec<usize> = (0..unit.p()).filter(|&j| weights[j] == 0.0).collect();
        let projected = (!forced.is_empty()).then(|| Projected::new(unit, forced)).transpose()?;
        if let Some(Projected { data, .. }) = &projected {
            for (weight, scale) in weights.iter_mut().zip(data.scales()) {
                *weight = if scale.length > 0.0 { *weight / scale.length } else { f64::INFINITY };
            }
        }
        let data = projected.as_ref().map_or(unit, |projected| &projected.data);
        let deviation = unit.y_scale().length / total_weight.sqrt();
        let steepest = data.correlations().iter().zip(&weights).map(|(c, weight)| c.abs() / weight);
        let largest = steepest.fold(0.0, f64::max) * deviation * left_of_response(projected.as_ref());
        let (solver, family) = (LeastSquares::new(weights), family::of(sample));
        Ok(Self { unit, projected, solver, deviation, largest, penalty: Penalty::default(), family })
    }

    /// Coefficients of the projected problem as those of the unit columns, with the forced ones put back.
    fn restore(projected: &Projected, columns: &mut Vec<usize>, coefficients: &mut Vec<f64>) {
        let Projected { data, forced, regressions, .. } = projected;
        let mut of_forced = regressions[data.p()].clone();
        for (&j, b) in columns.iter().zip(coefficients.iter_mut()) {
            *b *= data.y_scale().length / data.scales()[j].length;
            add_scaled(&mut of_forced, -*b, &regressions[j]);
        }
        for (&j, b) in forced.iter().zip(of_forced) {
            let place = columns.partition_point(|&other| other < j);
            columns.insert(place, j);
            coefficients.insert(place, b);
        }
    }
}

/// The length of the unit response once the forced columns are regressed out.
fn left_of_response(projected: Option<&Projected>) -> f64 {
    projected.map_or(1.0, |projected| projected.data.y_scale().length)
}

impl Solver for LinearSolver<'_> {
    fn largest_l1(&self) -> f64 {
        self.largest
    }

    fn solve(&mut self, penalty: Penalty) -> bool {
        let scale = self.deviation * left_of_response(self.projected.as_ref()).max(IN_SPAN);
        let Penalty { l1, l2, tolerance, .. } = penalty;
        self.penalty =
            Penalty { l1: l1 / scale, l2: l2 / self.deviation, tolerance: tolerance / scale, ..penalty };
        self.solver
            .solve(self.projected.as_ref().map_or(self.unit, |projected| &projected.data), self.penalty)
    }

    fn columns(&self) -> Vec<usize> {
        self.solver.active.sorted_columns().collect()
    }

    fn has_changed(&self) -> bool {
        self.solver.active.course.has_turned()
    }

    fn fit(&self) -> Model {
        let (mut columns, mut coefficients) = self.solver.active.sorted();
        let mut rss = self.unit.total_sum_of_squares();
        match &self.projected {
            Some(projected) => {
                rss *= self.solver.rss(&projected.data, self.penalty) * projected.data.total_sum_of_squares();
                Self::restore(projected, &mut columns, &mut coefficients);
            }
            None => rss *= self.solver.rss(self.unit, self.penalty),
        }
        let (intercept, coefficients) = self.unit.unscale(&columns, &coefficients);
        let log_likelihood = self.family.log_likelihood(0.5 * rss);
        let aliased = self.projected.as_ref().is_some_and(|projected| projected.aliased);
        let degeneracy = aliased.then_some(Degeneracy::Aliased);
        Model {
            columns,
            coefficients,
            intercept,
            log_likelihood,
            rss: Some(rss),
            degeneracy,
            ..Model::default()
        }
    }
}
