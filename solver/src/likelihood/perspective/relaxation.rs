//! Where the bound is strongest: the coefficients that minimise the objective plus the perspective penalty.
//!
//! They are found by proximal quasi-Newton steps. Each solves the least-squares relaxation of a quadratic model, whose
//! curvature is the last information formed above the node. So a step costs two passes over the data and no
//! cross-products. Nothing here is relied on: `dual` checks whatever comes of it.

use std::sync::Arc;

use super::layout::{Layout, dependent_columns, sweep};
use super::worths::{Goal, Worths};
use crate::algebra::padded::Padded;
use crate::algebra::{Cholesky, add_scaled, dot};
use crate::effort;
use crate::likelihood::fit::Fitter;
use crate::likelihood::inheritance::{Curvature, Solution};
use crate::likelihood::newton::Regression;
use crate::native::relaxation::{ActiveSet, Scaled, Splitter, WarmStart, claim};

/// Newton steps on a first diagonal. An inherited one gets one.
const FIRST_DIAGONAL_STEPS: usize = 3;
/// The weight of the barrier that keeps the diagonal under the information, over the mean claim of a column.
const BARRIER: f64 = 0.05;
/// Steps with one curvature. If they do not converge, it is too far off to be worth more.
const MOST_STEPS: usize = 3;
/// A step gains nothing once it meets twice the curvature that it expects, and is shortened from this many times.
const MOST_SURPRISE: f64 = 1.6;
/// The active set stops when it could raise the bound by no more than this share of a price.
const SLACK: f64 = 0.05;

#[derive(Default)]
pub(super) struct Workspace {
    factor: Cholesky,
    splitter: Splitter,
    set: ActiveSet,
}

/// A node's relaxation, by the columns of its layout.
pub(super) struct Relaxation<'a> {
    layout: &'a Layout,
    curvature: &'a Arc<Curvature>,
    /// Each column's place in the curvature.
    places: Vec<usize>,
    /// The information with the fixed columns swept: minus their inverse, and the regressions of the others on them.
    swept: Padded,
    /// The information on the priced columns, given the fixed ones.
    schur: Padded,
    weighed_schur: Padded,
    /// The fixed columns without information, whose coefficients stay as they are.
    pub held: Vec<usize>,
    pub point: Vec<f64>,
    pub score: Vec<f64>,
    /// Not a number while the score is only the model's.
    pub objective: f64,
    pub diagonal: Vec<f64>,
    costs: Vec<f64>,
    roles: WarmStart,
    /// The model's solution, and the score that it expects there on the priced columns.
    pub next: Vec<f64>,
    pub next_score: Vec<f64>,
    /// What a unit is worth there.
    pub price: f64,
    /// Each priced column's share in the solution, and about how much the bound would rise without it.
    shares: Vec<f64>,
    pub losses: Vec<f64>,
}

impl<'a> Relaxation<'a> {
    /// Takes over from an ancestor's solution. An error gives the priced terms that have a dependent column.
    pub fn new(
        layout: &'a Layout,
        last: &'a Solution,
        workspace: &mut Workspace,
    ) -> Result<Self, Vec<usize>> {
        let (curvature, fixed, m) = (&last.curvature, layout.fixed, layout.columns.len());
        let place = |j: &usize| curvature.columns.iter().position(|own| own == j).unwrap_or_default();
        let all_places: Vec<usize> = layout.all_columns.iter().map(place).collect();
        let places = &all_places[..m];
        let mut swept = Padded::submatrix(places, |j| curvature.information.column(j));
        let mut weighed = Padded::submatrix(places, |j| curvature.weighed.column(j));
        let held = dependent_columns(&weighed, &mut workspace.factor);
        if held.last().is_some_and(|&position| position >= fixed) {
            let mut terms = Vec::from_iter(
                held.iter().filter(|&&at| at >= fixed).map(|&at| layout.priced[layout.place_at(at)]),
            );
            terms.dedup();
            return Err(terms);
        }
        for matrix in [&mut swept, &mut weighed] {
            (0..fixed).for_each(|position| sweep(matrix, position, held.contains(&position)));
        }
        let own = |values: &[f64]| {
            places.iter().filter_map(|&place| values.get(place).copied()).collect::<Vec<_>>()
        };
        let priced = |values: &[f64]| own(values).get(fixed..).unwrap_or_default().to_vec();
        // The columns that were left out go to 0, and the model says what that does to the score.
        let mut score = last.score.clone();
        for left_out in (0..score.len()).filter(|place| last.point[*place] != 0.0 && !places.contains(place))
        {
            add_scaled(&mut score, last.point[left_out], curvature.information.column(left_out));
        }
        workspace.splitter.work +=
            effort::cholesky(m) + 2 * effort::matrix_pass(m) + fixed as u64 * effort::rank_one(m, m);
        Ok(Self {
            schur: Padded::submatrix(&Vec::from_iter(fixed..m), |j| swept.column(j)),
            weighed_schur: Padded::submatrix(&Vec::from_iter(fixed..m), |j| weighed.column(j)),
            point: own(&last.point),
            score: all_places.iter().map(|&place| score[place]).collect(),
            objective: f64::NAN,
            diagonal: priced(&last.diagonal),
            costs: priced(&last.costs),
            roles: last.roles.renumbered(|place| places[fixed..].iter().position(|&own| own == place)),
            layout,
            curvature,
            places: all_places,
            swept,
            held,
            next: Vec::new(),
            next_score: Vec::new(),
            price: 0.0,
            shares: Vec::new(),
            losses: Vec::new(),
        })
    }

    /// Fits the diagonal to the relaxation's solution, by Newton steps like those for least squares.
    pub fn fit_diagonal(
        &mut self,
        goal: &Goal,
        fitter: &mut Fitter,
        workspace: &mut Workspace,
    ) -> Option<()> {
        let (halt, is_first) = (fitter.newton.halt, self.diagonal.is_empty() || self.diagonal.contains(&0.0));
        if is_first {
            self.share_costs(goal);
        }
        let inherited = (!is_first)
            .then(|| workspace.splitter.shrunk_to_fit(&self.weighed_schur, self.diagonal.clone(), halt));
        self.diagonal =
            inherited.flatten().or_else(|| workspace.splitter.first(&self.weighed_schur, halt))?;
        for _ in 0..if is_first { FIRST_DIAGONAL_STEPS } else { 1 } {
            self.solve(goal, workspace);
            let nearness = |j: usize| self.worth(j) / (self.costs[j] * self.price);
            let claims: Vec<f64> =
                (0..self.costs.len()).map(|j| claim(self.shares[j], nearness(j)) * self.costs[j]).collect();
            let barrier = BARRIER * claims.iter().sum::<f64>() / claims.len() as f64;
            let improved = (!halt())
                .then(|| workspace.splitter.improve(&self.weighed_schur, &self.diagonal, &claims, barrier));
            let Some(diagonal) = improved.flatten() else { break };
            self.diagonal = diagonal;
        }
        self.solve(goal, workspace);
        fitter.newton.work +=
            std::mem::take(&mut workspace.set.work) + std::mem::take(&mut workspace.splitter.work);
        Some(())
    }

    /// Takes a diagonal that is known to fit.
    pub fn take_diagonal(&mut self, diagonal: Vec<f64>, goal: &Goal, workspace: &mut Workspace) {
        self.diagonal = diagonal;
        self.share_costs(goal);
        self.solve(goal, workspace);
    }

    fn share_costs(&mut self, goal: &Goal) {
        let terms = self.layout.spans.iter().map(|span| span.len()).zip(&goal.units);
        self.costs = terms
            .flat_map(|(width, &units)| std::iter::repeat_n(units as f64 / width as f64, width))
            .collect();
    }

    /// Steps until the next step would gain less than `precision` prices, and says whether it got there. The fitter
    /// is left at the point. `None` means that the ancestor's solution has led astray.
    pub fn converge(
        &mut self,
        goal: &Goal,
        precision: f64,
        fitter: &mut Fitter,
        workspace: &mut Workspace,
    ) -> Option<bool> {
        let (values, ridge) =
            (fitter.design.values(&self.layout.all_columns), fitter.design.ridges(&self.layout.columns));
        let regression = Regression { columns: &values, ridge: &ridge, offset: &[] };
        for count in 0..=MOST_STEPS {
            if count > 0 {
                self.solve(goal, workspace);
            }
            fitter.newton.work +=
                std::mem::take(&mut workspace.set.work) + std::mem::take(&mut workspace.splitter.work);
            let step: Vec<f64> = self.next.iter().zip(&self.point).map(|(next, b)| next - b).collect();
            let (slope, is_evaluated) = (dot(&step, &self.score), !self.objective.is_nan());
            let curvature = slope - dot(&self.next_score, &step[self.layout.fixed..]);
            if is_evaluated && (count == MOST_STEPS || curvature <= precision * self.price) {
                return Some(curvature <= precision * self.price);
            }
            let mut length = 1.0;
            let (point, objective) = loop {
                let point: Vec<f64> =
                    self.point.iter().zip(&step).map(|(b, step)| b + length * step).collect();
                let objective = fitter.newton.move_to(regression, &point);
                let met = (objective - self.objective + 2.0 * length * slope) / (length * length * curvature);
                if !(is_evaluated && length * met > MOST_SURPRISE && length > 1e-3) {
                    break (point, objective);
                }
                length = (1.0 / met).max(0.1 * length);
            };
            if objective.is_nan() || objective > 2.0 * fitter.design.origin {
                return None;
            }
            (self.score, self.point, self.objective) =
                (fitter.newton.score(regression, &point), point, objective);
        }
        Some(false)
    }

    /// What the bound is expected to be.
    pub fn estimate(&self) -> Worths {
        let (fixed, mut without_all) = (self.layout.fixed, self.objective);
        for (position, (next, b)) in self.next.iter().zip(&self.point).enumerate() {
            without_all -= self.score[position] * (next - b);
            if let Some(j) = position.checked_sub(fixed) {
                without_all += self.next_score[j] * (next + b)
                    + (2.0 - self.curvature.scale) * self.diagonal[j] * next * next;
            }
        }
        let worth = |j: usize| {
            let (d, x, score) = (self.diagonal[j], self.next[fixed + j], self.next_score[j]);
            self.worth(j) + (1.0 - self.curvature.scale) * (d * x * x - score * score / d)
        };
        let mut of_terms: Vec<f64> =
            self.layout.spans.iter().map(|span| span.clone().map(worth).sum()).collect();
        let jumps: Vec<f64> = (0..self.diagonal.len())
            .map(|j| self.next_score[j] + self.diagonal[j] * self.next[fixed + j])
            .collect();
        let slope = |j: usize| 2.0 * (self.curvature.scale - 1.0) * self.next[fixed + j];
        for alias in &self.layout.aliases {
            of_terms[alias.term] = alias.worth(&jumps, &self.diagonal, self.curvature.scale, slope);
        }
        Worths { without_all, of_terms }
    }

    /// The solution for the node's children, by the columns of the curvature that it inherited or of its own.
    pub fn solution(&self, own: Option<Curvature>) -> Solution {
        let (fixed, identity) = (self.layout.fixed, Vec::from_iter(0..self.places.len()));
        let places = if own.is_some() { &identity } else { &self.places };
        let curvature = own.map_or_else(|| self.curvature.clone(), Arc::new);
        let growth = |j: usize| {
            let (old, new) = (self.places[fixed + j], places[fixed + j]);
            curvature.weighed.column(new)[new] / self.curvature.weighed.column(old)[old]
        };
        let diagonal: Vec<f64> = (0..self.diagonal.len()).map(|j| self.diagonal[j] * growth(j)).collect();
        let spread = |values: &[f64], places: &[usize]| {
            let mut all = vec![0.0; curvature.columns.len()];
            places.iter().zip(values).for_each(|(&place, &value)| all[place] = value);
            all
        };
        Solution {
            point: spread(&self.point, places),
            score: spread(&self.score, places),
            diagonal: spread(&diagonal, &places[fixed..]),
            costs: spread(&self.costs, &places[fixed..]),
            roles: self.roles.renumbered(|j| Some(places[fixed + j])),
            curvature,
        }
    }

    fn worth(&self, j: usize) -> f64 {
        let d = self.diagonal[j];
        (self.next_score[j] + d * self.next[self.layout.fixed + j]).powi(2) / d
    }

    /// Solves the relaxation of the quadratic model at the point.
    fn solve(&mut self, goal: &Goal, Workspace { set, .. }: &mut Workspace) {
        let (fixed, width) = (self.layout.fixed, self.layout.width());
        let (score, point) = (&self.score[..fixed], &self.point[fixed..]);
        let reduced = |j: usize| self.score[fixed + j] - dot(score, self.swept.column(fixed + j));
        let linear: Vec<f64> = (0..width).map(|j| reduced(j) + dot(point, self.schur.column(j))).collect();
        let scaled = Scaled::new(&self.schur, &linear, self.diagonal.clone(), self.costs.clone(), 0.0);
        let mut solve = |count: usize, price: f64| {
            set.least_threshold = price.sqrt();
            set.reset(&scaled, 0..0, 0..width, count, &self.roles);
            set.solve_while(&scaled, |_, slack, price| slack > SLACK * price);
            set.work += 2 * effort::matrix_pass(width);
            set.active(&scaled).map(|(j, share, _)| share * self.costs[j]).sum::<f64>()
        };
        if solve(goal.most(), goal.price()) < goal.fewest as f64 - 0.01 && goal.price() > 0.0 {
            solve(goal.fewest, 0.0);
        }
        (self.roles, self.price) = (set.roles(), set.price());
        (self.shares, self.losses) = (vec![0.0; width], vec![0.0; width]);
        set.active(&scaled).for_each(|(j, share, loss)| (self.shares[j], self.losses[j]) = (share, loss));
        self.next = vec![0.0; fixed + width];
        self.next_score = set.gradient()[..width].to_vec();
        for (j, x) in set.solution() {
            (self.next[fixed + j], self.next_score[j]) =
                (x / scaled.diagonal[j].sqrt(), self.next_score[j] - x);
        }
        self.next_score.iter_mut().zip(&scaled.diagonal).for_each(|(score, d)| *score *= d.sqrt());
        let mut pull = self.score[..fixed + width].to_vec();
        (fixed..fixed + width).for_each(|j| pull[j] = self.next[j] - self.point[j]);
        (0..fixed).for_each(|j| self.next[j] = self.point[j] - dot(&pull, self.swept.column(j)));
    }

    /// Moves a term's cost towards those of its columns that have the larger shares. Where all have the same share,
    /// the relaxation is the one in which the term enters as a whole.
    pub fn balance_costs(&mut self, goal: &Goal) {
        for (span, &units) in self.layout.spans.iter().zip(&goal.units).filter(|(span, _)| span.len() > 1) {
            let weights: Vec<f64> =
                span.clone().map(|j| self.worth(j) * self.shares[j].max(0.5) + 1e-3 * self.price).collect();
            let total: f64 = weights.iter().sum();
            if total > 0.0 && total.is_finite() {
                span.clone()
                    .zip(weights)
                    .for_each(|(j, weight)| self.costs[j] = units as f64 * weight / total);
            }
        }
    }
}
