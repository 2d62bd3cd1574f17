//! Limited-memory BFGS: what recent steps have shown about the curvature, on top of a factor that has aged.

use bestsub_solver::algebra::{add_scaled, dot};

const REMEMBERED: usize = 6;

struct Secant {
    step: Vec<f64>,
    /// The rise in the gradient over the step.
    rise: Vec<f64>,
    /// The product of the two, which is positive.
    curvature: f64,
}

/// Each vector has an entry for each active column.
#[derive(Default)]
pub(super) struct Secants(Vec<Secant>);

impl Secants {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn learn(&mut self, step: Vec<f64>, rise: Vec<f64>) {
        let curvature = dot(&step, &rise);
        if curvature > 1e-3 * (dot(&step, &step) * dot(&rise, &rise)).sqrt() {
            self.0.insert(0, Secant { step, rise, curvature });
            self.0.truncate(REMEMBERED);
        }
    }

    /// Replaces `values` by the corrected inverse Hessian times them, given the uncorrected one.
    pub fn solve(&self, values: &mut [f64], uncorrected: impl FnOnce(&mut [f64])) {
        let mut shares = [0.0; REMEMBERED];
        for (secant, share) in self.0.iter().zip(&mut shares) {
            *share = dot(&secant.step, values) / secant.curvature;
            add_scaled(values, -*share, &secant.rise);
        }
        uncorrected(values);
        for (secant, share) in self.0.iter().zip(&shares).rev() {
            let correction = share - dot(&secant.rise, values) / secant.curvature;
            add_scaled(values, correction, &secant.step);
        }
    }
}
