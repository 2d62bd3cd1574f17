//! The elastic net on any likelihood, by a proximal quasi-Newton method (Lee, Sun and Saunders 2014).
//!
//! Each round evaluates the exact gradient on the active columns and takes a quasi-Newton step. The Hessian
//! behind it is from an earlier point of the path, and is renewed once the extra rounds have cost as much as a
//! new one. A step that raises the objective is halved.

use bestsub_solver::algebra::{add_scaled, dot};

use super::active::Active;
use super::curvature::{Curvature, Hessian};
use super::kernels::{Columns, largest_magnitude};
use super::screen::Screen;
use super::secants::Secants;
use super::solver::{Form, MOST_ROUNDS, Penalty, Solver, spread, weigh_columns};
use super::system::System;
use crate::data::Sample;
use crate::family::Model;
use crate::family::{Derivatives, Likelihood};
use crate::{Degeneracy, Result};

/// Rounds that a penalty takes even with a new Hessian.
const USUAL_ROUNDS: usize = 3;

/// The likelihood, divided by the rows' mean weight, on unit columns and then the intercept's.
struct Problem {
    likelihood: Likelihood,
    constant: Vec<f64>,
    scale: f64,
    /// The derivatives behind the factor.
    factorised_at: Derivatives,
}

impl Problem {
    fn x(&self) -> Columns<'_> {
        let design = self.likelihood.design();
        Columns::new(design.x(), design.n()).followed_by(&self.constant)
    }

    fn curvature(&self) -> Curvature<'_> {
        let hessian =
            Hessian::Of { family: self.likelihood.family(), at: &self.factorised_at, scale: self.scale };
        Curvature { x: self.x(), hessian }
    }
}

/// A point whose objective was no worse than that of the one before.
#[derive(Default)]
struct Accepted {
    columns: Vec<usize>,
    coefficients: Vec<f64>,
    loss: f64,
    /// `|W b|_1` and `|W b|^2`.
    norms: (f64, f64),
}

impl Accepted {
    fn objective(&self, penalty: Penalty) -> f64 {
        self.loss + penalty.l1 * self.norms.0 + 0.5 * penalty.l2 * self.norms.1
    }
}

pub(super) struct ProximalNewton {
    problem: Problem,
    active: Active,
    system: System,
    secants: Secants,
    screen: Screen,
    at: Derivatives,
    eta: Vec<f64>,
    accepted: Accepted,
    /// Rounds beyond the usual since the last factorisation.
    extra_rounds: usize,
    largest: f64,
    /// Trouble in the unpenalised part of the model.
    degeneracy: Option<Degeneracy>,
}

/// The standard deviation of each unit column under the rows' weights, times the root of their number.
fn penalty_weights(sample: &Sample, form: &Form, likelihood: &Likelihood, row_weights: &[f64]) -> Vec<f64> {
    let design = likelihood.design();
    let mut weights = vec![1.0; design.p()];
    if sample.data().weights().is_some() || !design.has_intercept() {
        let root_n = (design.n() as f64).sqrt();
        for (j, weight) in weights.iter_mut().enumerate() {
            let column = design.column(j);
            let weighted: Vec<f64> = column.iter().zip(row_weights).map(|(x, weight)| x * weight).collect();
            *weight = spread(dot(&weighted, column), dot(column, row_weights) / root_n);
        }
    }
    weigh_columns(sample, form, &mut weights);
    weights
}

impl ProximalNewton {
    /// Starts at the fit of the intercept and the forced columns.
    pub fn new(sample: &Sample, form: &Form) -> Result<Self> {
        let likelihood = Likelihood::new(sample)?;
        let (n, p, leading) = (sample.n(), sample.data().p(), likelihood.leading());
        let rows = likelihood.family().rows().iter();
        let mut row_weights: Vec<f64> = rows.map(|&row| sample.weight_of(row as usize)).collect();
        let scale = n as f64 / row_weights.iter().sum::<f64>();
        row_weights.iter_mut().for_each(|weight| *weight *= scale);
        let mut weights = penalty_weights(sample, form, &likelihood, &row_weights);
        let forced: Vec<usize> = (0..p).filter(|&j| weights[j] == 0.0).collect();
        let mut at = Derivatives::default();
        let start = likelihood.fit(&forced, None, &mut at);
        let gradients = likelihood.design().products_with(&at.residuals);
        let steepness = gradients.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
        let largest = steepness.fold(0.0, |most, (gradient, weight)| (gradient.abs() / weight).max(most));
        weights.resize(p + leading, 0.0);
        let mut active = Active::new(weights);
        (p..p + leading).chain(forced).for_each(|column| active.push(column, 1.0));
        active.coefficients = start.coefficients;
        let constant = vec![1.0 / (n as f64).sqrt(); n * leading];
        let problem = Problem { likelihood, constant, scale, factorised_at: Derivatives::default() };
        let screen = Screen::new(problem.x(), p + leading);
        let mut solver = Self {
            system: System::rough(screen.rounded.clone()),
            screen,
            problem,
            active,
            secants: Secants::default(),
            at,
            eta: vec![0.0; n],
            accepted: Accepted { loss: f64::INFINITY, ..Accepted::default() },
            extra_rounds: 0,
            largest: largest * scale / (n as f64).sqrt(),
            degeneracy: start.degeneracy.or((!start.aliased.is_empty()).then_some(Degeneracy::Aliased)),
        };
        solver.factorise(0.0);
        Ok(solver)
    }

    fn factorise(&mut self, ridge: f64) {
        self.problem.factorised_at.clone_from(&self.at);
        self.system.factorise(self.problem.curvature(), &self.active, ridge);
        self.secants.clear();
        self.extra_rounds = 0;
    }

    fn is_stale(&self) -> bool {
        // A new factor in rounds: it costs about n m^2 by columns or n^2 m by rows, and a round n m. The divisors
        // allow for the factor running from cache.
        let cost = 2 + if self.system.is_by_rows() { self.eta.len() / 200 } else { self.active.len() / 12 };
        self.extra_rounds > cost || self.system.is_misshapen(self.problem.curvature(), &self.active)
    }

    /// Evaluates the present coefficients, and accepts them unless they are worse than the last accepted.
    fn evaluate(&mut self, penalty: Penalty) -> bool {
        let Active { columns, coefficients, signed_weights, .. } = &self.active;
        self.eta.fill(0.0);
        self.problem.x().add_combination(columns, coefficients, 1.0, &mut self.eta);
        let scale = self.problem.scale;
        let loss = scale * self.problem.likelihood.family().evaluate(&self.eta, &mut self.at);
        if scale != 1.0 {
            self.at.residuals.iter_mut().for_each(|residual| *residual *= scale);
        }
        let weighted: Vec<f64> =
            coefficients.iter().zip(signed_weights).map(|(b, weight)| b * weight).collect();
        let norms = (dot(coefficients, signed_weights), dot(&weighted, &weighted));
        let point = Accepted { columns: columns.clone(), coefficients: coefficients.clone(), loss, norms };
        let (before, now) = (self.accepted.objective(penalty), point.objective(penalty));
        let no_worse = now <= before + 1e-12 * (before.abs() + self.eta.len() as f64);
        if no_worse {
            self.accepted = point;
        }
        no_worse
    }

    /// Goes half of the way back to the last accepted point. The factor must then be renewed.
    fn backtrack(&mut self) {
        self.active.coefficients.iter_mut().for_each(|b| *b *= 0.5);
        for (&column, &b) in self.accepted.columns.iter().zip(&self.accepted.coefficients) {
            let place = self.active.place_of(column).unwrap_or_else(|| {
                self.active.push(column, b);
                self.active.len() - 1
            });
            self.active.coefficients[place] += 0.5 * b;
        }
    }

    /// Minus the objective's gradient on the active columns, at the point last evaluated.
    fn negative_gradient(&self, penalty: Penalty) -> Vec<f64> {
        let Active { columns, coefficients, signed_weights, .. } = &self.active;
        let mut negative_gradient = Vec::new();
        self.problem.x().products(columns, &self.at.residuals, &mut negative_gradient);
        for ((value, b), weight) in negative_gradient.iter_mut().zip(coefficients).zip(signed_weights) {
            *value -= weight * (penalty.l1 + penalty.l2 * weight * b);
        }
        negative_gradient
    }

    fn deactivate(&mut self, place: usize) {
        self.system.deactivate(self.problem.x(), &mut self.active, place);
        self.secants.clear();
    }

    /// Deactivates the columns whose coefficients have the wrong sign, and says whether there were any.
    fn deactivate_crossed(&mut self) -> bool {
        let before = self.active.len();
        while let Some(place) = self.active.crossed() {
            self.deactivate(place);
        }
        self.active.len() < before
    }

    /// Steps to the minimum of the quadratic model, deactivating columns that reach 0 on the way.
    /// Gives the step, and the slope that it started from, if it was straight. A bold step goes on past those columns,
    /// in place of being solved again without each.
    fn step(&mut self, mut negative_gradient: Vec<f64>, is_bold: bool) -> Option<(Vec<f64>, Vec<f64>)> {
        let mut straight = true;
        loop {
            let mut step = negative_gradient.clone();
            self.secants.solve(&mut step, |values| self.system.solve(self.problem.x(), &self.active, values));
            if is_bold {
                add_scaled(&mut self.active.coefficients, 1.0, &step);
                return (!self.deactivate_crossed()).then_some((step, negative_gradient));
            }
            let Some((place, share)) = self.active.advance(&step) else {
                return straight.then_some((step, negative_gradient));
            };
            self.deactivate(place);
            negative_gradient.remove(place);
            negative_gradient.iter_mut().for_each(|value| *value *= 1.0 - share);
            straight &= share == 0.0;
        }
    }

    /// Gives what is left of the negative gradient, if it converged.
    fn minimise(&mut self, penalty: Penalty) -> Option<Vec<f64>> {
        let mut last_step: Option<(Vec<f64>, Vec<f64>)> = None;
        // With the ridge that a system by rows has, one column's leaving hardly moves the others.
        let (mut backtracked, mut is_bold) = (false, true);
        for round in 0..MOST_ROUNDS {
            if !self.evaluate(penalty) {
                self.backtrack();
                (last_step, backtracked, is_bold) = (None, true, false);
                continue;
            }
            let mut negative_gradient = self.negative_gradient(penalty);
            let (x, residuals) = (self.problem.x(), &self.at.residuals);
            let violators = self.screen.violators(x, residuals, &self.active, penalty.l1, penalty.tolerance);
            let done = violators.is_empty() && largest_magnitude(&negative_gradient) <= penalty.tolerance;
            self.extra_rounds += usize::from(round >= USUAL_ROUNDS);
            if std::mem::take(&mut backtracked) || (!done && self.is_stale()) {
                self.factorise(penalty.l2);
            } else if let Some((step, mut rise)) = last_step.take() {
                add_scaled(&mut rise, -1.0, &negative_gradient);
                self.secants.learn(step, rise);
            }
            if done {
                return Some(negative_gradient);
            }
            self.system.activate(self.problem.curvature(), &mut self.active, &violators);
            negative_gradient
                .extend(violators.iter().map(|violator| violator.excess.copysign(violator.gradient)));
            if !violators.is_empty() {
                self.secants.clear();
            }
            last_step =
                self.step(negative_gradient, is_bold && round <= USUAL_ROUNDS && self.system.is_by_rows());
        }
        self.factorise(penalty.l2);
        None
    }

    /// The active columns, and their coefficients after any intercept.
    fn in_likelihood_order(&self) -> (Vec<usize>, Vec<f64>) {
        let (mut columns, mut coefficients) = self.active.sorted();
        let leading = self.problem.likelihood.leading();
        columns.truncate(columns.len() - leading);
        coefficients.rotate_right(leading);
        (columns, coefficients)
    }
}

impl Solver for ProximalNewton {
    fn largest_l1(&self) -> f64 {
        self.largest
    }

    fn solve(&mut self, penalty: Penalty) -> bool {
        let root_n = (self.eta.len() as f64).sqrt();
        // Rounding leaves about 1e-16 of each residual in a gradient.
        let penalty =
            Penalty { l1: root_n * penalty.l1, tolerance: root_n * (penalty.tolerance + 1e-14), ..penalty };
        self.active.course.extrapolate(penalty.l1, &mut self.active.coefficients);
        self.deactivate_crossed();
        let left = self.minimise(penalty);
        let converged = left.is_some();
        self.active.course.remember(penalty.l1, &self.active.coefficients);
        if let Some(mut step) = left.filter(|_| !self.has_changed() && !self.system.is_by_rows()) {
            self.secants.solve(&mut step, |values| self.system.solve(self.problem.x(), &self.active, values));
            add_scaled(&mut step, 1.0, &self.active.coefficients);
            self.active.course.polish(&step);
        }
        if penalty.l1 == 0.0 {
            // Without a penalty, nothing keeps the coefficients finite.
            let columns = self.in_likelihood_order().0;
            let unpenalised = self.problem.likelihood.fit(&columns, None, &mut Derivatives::default());
            self.degeneracy = self.degeneracy.or(unpenalised.degeneracy);
        }
        converged
    }

    fn columns(&self) -> Vec<usize> {
        self.active.sorted_columns().take(self.active.len() - self.problem.likelihood.leading()).collect()
    }

    fn has_changed(&self) -> bool {
        self.active.course.has_turned()
    }

    fn fit(&self) -> Model {
        let (columns, coefficients) = self.in_likelihood_order();
        let (intercept, coefficients) = self.problem.likelihood.unscale(&columns, &coefficients);
        let log_likelihood = -self.accepted.loss / self.problem.scale;
        Model {
            columns,
            coefficients,
            intercept,
            log_likelihood,
            degeneracy: self.degeneracy,
            ..Model::default()
        }
    }
}
