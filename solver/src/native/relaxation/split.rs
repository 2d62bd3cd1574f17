//! The split `G = Q + D` with D diagonal and Q positive definite, and how D is chosen.
//!
//! Any such D gives a valid bound, and a Cholesky factorisation of `G - D` vouches for each. A larger D gives
//! a tighter one, but the columns compete for the room, so it goes to those that the relaxation half includes.

use std::sync::Arc;

use crate::algebra::padded::{Padded, combine};
use crate::algebra::{Cholesky, lanes};
use crate::native::reduced::Reduced;
use crate::{effort, vectorised};

/// How near the boundary a first diagonal goes. The rest keeps Q well conditioned.
const NEAR_BOUNDARY: f64 = 0.9;
const POWER_STEPS: usize = 12;
/// The longest first try at a Newton step, in the norm in which any step shorter than 1 is feasible.
const STEP_REACH: f64 = 2.5;
/// The claim to the diagonal of a term at the margin, and of any term.
const NEAR_CLAIM: f64 = 0.05;
const LEAST_CLAIM: f64 = 0.002;

/// The gain `2 c'x - x'G x`, with the columns rescaled so that `D = I`.
pub(crate) struct Scaled {
    pub(crate) diagonal: Vec<f64>,
    /// `D^-1/2 G D^-1/2 - I`.
    pub(super) quadratic: Padded,
    /// `D^-1/2 c`.
    pub(crate) linear: Padded,
    /// For each column, the share of one term that it uses up: one over its term's width.
    pub(crate) costs: Vec<f64>,
    /// The diagonal over that of G: how much of a column's apparent gain is real.
    pub(super) fidelity: Padded,
    /// The rounding that G may have, relative to its diagonal.
    pub(super) guard: f64,
}

impl Scaled {
    /// `diagonal` must come from a [`Splitter`] that was given `gram`.
    pub(crate) fn new(
        gram: &Padded,
        linear: &[f64],
        diagonal: Vec<f64>,
        costs: Vec<f64>,
        guard: f64,
    ) -> Self {
        let m = gram.count();
        let scales = Padded::vector(diagonal.iter().map(|d| 1.0 / d.sqrt()));
        let mut quadratic = Padded::zeros(m, m);
        vectorised!(|_simd| {
            for j in 0..m {
                let column = quadratic.column_mut(j);
                for ((entry, product), scale) in column.iter_mut().zip(gram.column(j)).zip(scales.iter()) {
                    *entry = product * (scale * scales[j]);
                }
                column[j] -= 1.0;
            }
        });
        let linear = Padded::vector((0..m).map(|j| linear[j] * scales[j]));
        let fidelity = Padded::vector((0..m).map(|j| diagonal[j] / gram.column(j)[j]));
        Self { diagonal, quadratic, linear, costs, fidelity, guard }
    }
}

/// A reduced problem, scaled.
pub(crate) struct Split {
    pub(in crate::native) base: Arc<Reduced>,
    scaled: Scaled,
}

impl Split {
    pub(super) fn new(base: Arc<Reduced>, diagonal: Vec<f64>) -> Self {
        let widths = (0..base.terms.len()).map(|term| base.columns(term).len());
        let costs = widths.flat_map(|width| std::iter::repeat_n(1.0 / width as f64, width)).collect();
        Self { scaled: Scaled::new(&base.gram, &base.correlations, diagonal, costs, base.guard), base }
    }
}

impl std::ops::Deref for Split {
    type Target = Scaled;

    fn deref(&self) -> &Scaled {
        &self.scaled
    }
}

/// Finds and improves diagonals. After any success it holds the factor of `G - D` for that diagonal.
#[derive(Default)]
pub(crate) struct Splitter {
    factor: Cholesky,
    newton_factor: Cholesky,
    inverse: Padded,
    /// Effort spent, for the caller to collect.
    pub(crate) work: u64,
}

impl Splitter {
    /// A diagonal proportional to `1 / (G^-1)_ii`. `None` if G is not positive definite.
    pub(crate) fn first(&mut self, gram: &Padded, halt: &dyn Fn() -> bool) -> Option<Vec<f64>> {
        let m = gram.count();
        if !self.fits(gram, &vec![0.0; m], halt) {
            return None;
        }
        self.invert();
        let shape: Vec<f64> = (0..m).map(|j| 1.0 / self.inverse.column(j)[j]).collect();
        // The boundary is at one over the largest eigenvalue of shape^1/2 G^-1 shape^1/2.
        let mut vector = Padded::vector((0..m).map(|j| (1.0 + (j * j) as f64).sin()));
        let (mut image, mut eigenvalue, stride) = (Padded::zeros(m, 1), 1.0, self.inverse.stride());
        for _ in 0..POWER_STEPS {
            image.fill(0.0);
            vectorised!(|simd| combine(
                simd,
                &mut image,
                &self.inverse,
                (0..m).map(|j| (j * stride, vector[j] * shape[j]))
            ));
            let norm = |vector: &[f64]| vector.iter().zip(&shape).map(|(v, d)| v * v * d).sum::<f64>().sqrt();
            eigenvalue = norm(&image) / norm(&vector);
            vector.iter_mut().zip(image.iter()).for_each(|(entry, image)| *entry = image / eigenvalue);
        }
        self.work += POWER_STEPS as u64 * effort::combination(m, m);
        self.shrunk_to_fit(gram, shape.iter().map(|d| d * NEAR_BOUNDARY / eigenvalue).collect(), halt)
    }

    /// The given diagonal, shrunk a little if it has to be.
    pub(crate) fn shrunk_to_fit(
        &mut self,
        gram: &Padded,
        mut diagonal: Vec<f64>,
        halt: &dyn Fn() -> bool,
    ) -> Option<Vec<f64>> {
        for shrink in [0.9, 0.8, 0.5, 0.1, 0.0] {
            if diagonal.iter().all(|&d| d > 0.0) && self.fits(gram, &diagonal, halt) {
                return Some(diagonal);
            }
            diagonal.iter_mut().for_each(|d| *d *= shrink);
        }
        None
    }

    /// One damped Newton step on `sum weights_i ln d_i + barrier ln det(G - D)`, from the diagonal that last
    /// succeeded. After `None` that diagonal is still valid, but no further step can be taken.
    pub(crate) fn improve(
        &mut self,
        gram: &Padded,
        diagonal: &[f64],
        weights: &[f64],
        barrier: f64,
    ) -> Option<Vec<f64>> {
        let m = gram.count();
        self.invert();
        // In relative changes of d, with P = D^1/2 (G - D)^-1 D^1/2 and the barrier divided out, the gradient is
        // w - diag(P) and minus the Hessian is diag(w) + P * P, entry by entry. Putting diag(P), which w equals at
        // the optimum, for diag(w) takes fewer steps.
        let leverages: Vec<f64> = (0..m).map(|j| self.inverse.column(j)[j] * diagonal[j]).collect();
        let mut step: Vec<f64> = (0..m).map(|j| weights[j] / barrier - leverages[j]).collect();

        let shift: Vec<f64> = leverages.iter().map(|leverage| -leverage).collect();
        vectorised!(|_simd| {
            for (j, &own) in diagonal.iter().enumerate() {
                self.inverse
                    .column_mut(j)
                    .iter_mut()
                    .zip(diagonal)
                    .for_each(|(entry, d)| *entry *= *entry * d * own);
            }
        });
        if !self.newton_factor.factor(&self.inverse, &shift, &|| false) {
            return None;
        }
        self.newton_factor.solve(&mut step);
        self.work += effort::cholesky(m);
        // No eigenvalue of Q changes by a larger share than the step's length in the barrier's own norm.
        let square: f64 = vectorised!(|simd| (0..m)
            .map(|j| step[j] * lanes::dot(simd, &step, self.inverse.column(j)))
            .sum());
        let mut length = (STEP_REACH / square.sqrt()).min(1.0);
        for _ in 0..4 {
            let moved = |(d, step): (&f64, &f64)| {
                if *step > 0.0 { d * (1.0 + length * step) } else { d / (1.0 - length * step) }
            };
            let next: Vec<f64> = diagonal.iter().zip(&step).map(moved).collect();
            if self.fits(gram, &next, &|| false) {
                return Some(next);
            }
            length *= 0.5;
        }
        None
    }

    fn fits(&mut self, gram: &Padded, diagonal: &[f64], halt: &dyn Fn() -> bool) -> bool {
        self.work += effort::cholesky(gram.count());
        self.factor.factor(gram, diagonal, halt)
    }

    fn invert(&mut self) {
        self.factor.invert(&mut self.inverse);
        self.work += 2 * effort::cholesky(self.inverse.count());
    }
}

/// A term's claim to a large diagonal entry, as a weight for [`Splitter::improve`].
///
/// The bound falls with `ln d_i` at the rate `t^2 z (1 - z)`, for a share z. Terms whose worth is near the price
/// of a term (`nearness` is the ratio) get a little too, as the next branchings will bring them in.
pub(crate) fn claim(share: f64, nearness: f64) -> f64 {
    NEAR_CLAIM * nearness.min(1.0).powi(2) + LEAST_CLAIM + (share * (1.0 - share)).max(0.0)
}
