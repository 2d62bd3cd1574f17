//! The latest solutions along a path, from which the next is predicted.

use bestsub_solver::algebra::combine;

use super::kernels::largest_magnitude;

/// Solutions kept for extrapolation: a cubic's worth.
const KNOTS: usize = 4;
/// A correction beyond this share of the solution comes from dependent columns.
const LARGEST_POLISH: f64 = 1e-3;

#[derive(Default)]
pub(super) struct Course {
    /// The solutions, newest first, with their penalties.
    past: [Vec<f64>; KNOTS],
    knots: Vec<f64>,
    /// How many of them lie on the present smooth stretch.
    unchanged: usize,
}

/// The weight of each knot's value in that of their polynomial at `x`.
pub(super) fn lagrange(knots: &[f64], x: f64) -> impl Iterator<Item = f64> {
    knots.iter().map(move |own| {
        knots.iter().filter(|other| *other != own).map(|other| (x - other) / (own - other)).product()
    })
}

impl Course {
    /// Adds a last coefficient, which has been 0 so far.
    pub fn push(&mut self) {
        self.past.iter_mut().for_each(|values| values.push(0.0));
    }

    pub fn remove(&mut self, place: usize) {
        self.past.iter_mut().for_each(|values| _ = values.remove(place));
    }

    /// Notes that the path has a corner since the latest solution.
    pub fn turn(&mut self) {
        self.unchanged = 0;
    }

    /// Whether it had one between the last two.
    pub fn has_turned(&self) -> bool {
        self.unchanged <= 1
    }

    pub fn latest(&self) -> &[f64] {
        &self.past[0]
    }

    pub fn remember(&mut self, penalty: f64, solution: &[f64]) {
        self.past.rotate_right(1);
        self.past[0].copy_from_slice(solution);
        self.knots.truncate(KNOTS - 1);
        self.knots.insert(0, penalty);
        self.unchanged += 1;
    }

    /// Replaces the latest solution by the end of one more Newton step. Extrapolation magnifies what the tolerance lets
    /// pass, and without that error a smooth path mostly needs one evaluation for each penalty.
    pub fn polish(&mut self, better: &[f64]) {
        let limit = LARGEST_POLISH * largest_magnitude(&self.past[0]);
        if better.iter().zip(&self.past[0]).fold(true, |all, (better, b)| all & ((better - b).abs() <= limit))
        {
            self.past[0].copy_from_slice(better);
        }
    }

    /// Carries the solutions on to this penalty, by a curve where the path is smooth and else by a line. Says
    /// whether it did.
    pub fn extrapolate(&mut self, penalty: f64, coefficients: &mut [f64]) -> bool {
        // A step far longer than the last would magnify its errors, and a far shorter one needs no prediction.
        let onwards = |knots: &[f64]| (0.2..5.0).contains(&((penalty - knots[0]) / (knots[0] - knots[1])));
        if self.knots.len() < 2 || !onwards(&self.knots) {
            self.knots.truncate(1);
            return false;
        }
        let knots = &self.knots[..self.unchanged.clamp(2, self.knots.len())];
        let mut weights = [0.0; KNOTS];
        weights.iter_mut().zip(lagrange(knots, penalty)).for_each(|(out, weight)| *out = weight);
        combine(&self.past.each_ref().map(Vec::as_slice), &weights[..knots.len()], coefficients);
        true
    }
}
