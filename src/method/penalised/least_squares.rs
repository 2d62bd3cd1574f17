//! The elastic net on unit columns and a unit response: `|y - X b|^2 / 2` and the penalty of [`Active`].
//!
//! With the active columns and their signs `s` fixed, the solution is linear algebra:
//! `(X'X + l2 W^2) b = X'y - l1 W s`. The factor in hand is for a nearby ridge, so the difference is moved to
//! the right-hand side at the latest `b`. What that leaves of the optimality conditions is known without a
//! pass over the data, and one or two rounds remove it. A step that would change a sign stops at 0, so the
//! objective only falls.

use bestsub_solver::Standardised;
use bestsub_solver::algebra::dot;

use super::active::{Active, Violator};
use super::curvature::{Curvature, Hessian};
use super::kernels::{Columns, exceeding, largest_magnitude};
use super::screen::Screen;
use super::solver::{MOST_ROUNDS, NEARLY_EXACT, Penalty};
use super::system::System;

pub(super) struct LeastSquares {
    pub active: Active,
    system: System,
    /// Made once the columns are read without their cross-products.
    screen: Option<Screen>,
    /// The true ridge at the last factorisation, and the extra rounds since.
    factorised_at: f64,
    extra_rounds: usize,
    step: Vec<f64>,
    gradients: Vec<f64>,
    residual: Vec<f64>,
    listed: Vec<usize>,
}

pub(super) fn curvature(data: &Standardised) -> Curvature<'_> {
    // Up to there, X'X is at most twice the size of X.
    let tall = data.has_small_gram() && data.p() <= 2 * data.n();
    let hessian = if tall { Hessian::Gram(Columns::new(data.gram(), data.p())) } else { Hessian::Identity };
    Curvature { x: Columns::new(data.x(), data.n()), hessian }
}

impl LeastSquares {
    pub fn new(weights: Vec<f64>) -> Self {
        Self {
            active: Active::new(weights),
            system: System::default(),
            screen: None,
            factorised_at: 0.0,
            extra_rounds: 0,
            step: Vec::new(),
            gradients: Vec::new(),
            residual: Vec::new(),
            listed: Vec::new(),
        }
    }

    /// Moves to the solution at this penalty, and says whether it got there.
    pub fn solve(&mut self, data: &Standardised, penalty: Penalty) -> bool {
        let (curvature, Penalty { l1, l2, tolerance, .. }) = (curvature(data), penalty);
        self.active.course.extrapolate(l1, &mut self.active.coefficients);
        while let Some(place) = self.active.crossed() {
            self.system.deactivate(curvature.x, &mut self.active, place);
        }
        for _ in 0..MOST_ROUNDS + data.p() {
            self.refresh(curvature, l2);
            let shortfall = l2 - self.system.ridge();
            self.find_step(data, curvature, l1, shortfall);
            if let Some((place, _)) = self.active.advance(&self.step) {
                self.system.deactivate(curvature.x, &mut self.active, place);
                continue;
            }
            let weights = &self.active.signed_weights;
            self.step
                .iter_mut()
                .zip(weights)
                .for_each(|(step, weight)| *step *= -shortfall * weight * weight);
            if largest_magnitude(&self.step) > tolerance {
                self.extra_rounds += 1;
                continue;
            }
            let violators = self.violators(data, curvature, penalty);
            if violators.is_empty() {
                self.active.course.remember(l1, &self.active.coefficients);
                return true;
            }
            self.system.activate(curvature, &mut self.active, &violators);
        }
        false
    }

    /// Factorises again once the extra rounds have cost about as much as that does.
    fn refresh(&mut self, curvature: Curvature, l2: f64) {
        let (m, n) = (self.active.len(), curvature.x.rows);
        let needs_products = matches!(curvature.hessian, Hessian::Identity) && !self.system.is_by_rows();
        // In rounds of about m^2 each: m^3 for the factor and n m^2 for any cross-products, both running from cache.
        let cost = 4 + m.min(n) / 12 + if needs_products { n / 8 } else { 0 };
        // The rounds diverge above twice the factorised ridge.
        let unsafe_ridge = l2 >= 1.5 * self.system.ridge();
        if unsafe_ridge || self.extra_rounds > cost || self.system.is_misshapen(curvature, &self.active) {
            // The next stretch of the path should be as long as the last: aim at its middle.
            let ahead = if l2 < self.factorised_at { (l2 / self.factorised_at).sqrt().max(0.8) } else { 1.0 };
            self.system.factorise(curvature, &self.active, ahead * l2);
            (self.factorised_at, self.extra_rounds) = (l2, 0);
        }
    }

    fn find_step(&mut self, data: &Standardised, curvature: Curvature, l1: f64, shortfall: f64) {
        let Active { columns, coefficients, signed_weights, .. } = &self.active;
        self.step.clear();
        let correlations = data.correlations();
        self.step.extend(columns.iter().map(|&j| correlations[j]));
        for ((value, b), weight) in self.step.iter_mut().zip(coefficients).zip(signed_weights) {
            *value -= weight * (l1 + shortfall * weight * b);
        }
        self.system.solve(curvature.x, &self.active, &mut self.step);
        self.step.iter_mut().zip(coefficients).for_each(|(target, b)| *target -= b);
    }

    fn violators(&mut self, data: &Standardised, curvature: Curvature, penalty: Penalty) -> Vec<Violator> {
        let (active, Penalty { l1, tolerance, .. }) = (&self.active, penalty);
        let Hessian::Gram(gram) = curvature.hessian else {
            fill_residual(&mut self.residual, data, active);
            let screen = self.screen.get_or_insert_with(|| Screen::new(curvature.x, data.p()));
            return screen.violators(curvature.x, &self.residual, active, l1, tolerance);
        };
        // The gradient is X'y - X'X b: read the active or the inactive columns of X'X, whichever are fewer.
        if active.len() < active.inactive_count() {
            self.gradients.clear();
            self.gradients.extend(data.correlations());
            gram.add_combination(&active.columns, &active.coefficients, -1.0, &mut self.gradients);
            exceeding(&self.gradients, active.thresholds(), l1, tolerance, &mut self.listed);
            return active.violators(self.listed.iter().map(|&j| (j, self.gradients[j])), l1, tolerance);
        }
        let dense = &mut self.residual;
        dense.clear();
        dense.resize(data.p(), 0.0);
        active.columns.iter().zip(&active.coefficients).for_each(|(&j, &b)| dense[j] = b);
        // Every column with a finite threshold: the inactive ones.
        exceeding(dense, active.thresholds(), 0.0, -1.0, &mut self.listed);
        gram.products(&self.listed, dense, &mut self.gradients);
        let gradients =
            self.listed.iter().zip(&self.gradients).map(|(&j, fitted)| (j, data.correlations()[j] - fitted));
        active.violators(gradients, l1, tolerance)
    }

    /// The RSS at the last solution, which was for this penalty.
    pub fn rss(&self, data: &Standardised, penalty: Penalty) -> f64 {
        let Active { columns, coefficients, signed_weights, .. } = &self.active;
        // RSS = 1 - b'X'y - b'X'r, and the optimality conditions give X'r up to what the last step left.
        let parts = columns.iter().zip(coefficients).zip(signed_weights).zip(&self.step);
        let explained = parts.map(|(((&j, b), weight), left)| {
            b * (data.correlations()[j] + weight * (penalty.l1 + penalty.l2 * weight * b) + left)
        });
        let rss = 1.0 - explained.sum::<f64>();
        if rss > NEARLY_EXACT {
            return rss;
        }
        let mut residual = Vec::new();
        fill_residual(&mut residual, data, &self.active);
        dot(&residual, &residual)
    }
}

pub(super) fn fill_residual(residual: &mut Vec<f64>, data: &Standardised, active: &Active) {
    residual.clear();
    residual.extend(data.y());
    let x = Columns::new(data.x(), data.n());
    x.add_combination(&active.columns, &active.coefficients, -1.0, residual);
}
