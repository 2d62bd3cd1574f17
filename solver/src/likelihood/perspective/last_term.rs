//! A node with one term left to choose needs no relaxation: each subset gets the dual point of its own first Newton
//! step from the fit of the chosen terms, with the exact cost of its moves. For most, that is the last word.

use super::divergence::Demand;
use super::dual::{DualBound, LARGEST_ROUNDING, ROUNDING};
use super::layout::{LEAST_PIVOT, Layout, dependent_columns, sweep};
use crate::algebra::{Cholesky, dot, lanes, multiply};
use crate::likelihood::fit::{Coefficients, Fitter};
use crate::likelihood::newton::{Regression, hidden_gain};
use crate::likelihood::node::Node;
use crate::likelihood::quadratic_model::RESIDUAL;
use crate::likelihood::rough_fit::{RoughFit, with_margin};
use crate::{effort, vectorised};

/// The terms whose information is formed at once. More would waste products among them, and fewer repeat those of
/// the chosen terms.
const BATCH: usize = 16;
/// A split with this share of the typical curvature gets half the ratio. Light splits can then be moved far, while
/// ratios so even cost the bound only a few percent of the gain.
const LIGHT: f64 = 0.15;

/// A subset's first step.
pub(in crate::likelihood) struct FirstStep {
    pub term: usize,
    /// No coefficients give the subset a lower objective.
    pub bound: f64,
    pub estimate: f64,
    pub start: Coefficients,
}

impl DualBound {
    /// The first step for each free term, from `base`, where the fitter stands. `None` if the time runs out, or if the
    /// likelihood has no splits or no columns.
    pub(super) fn first_steps(
        &mut self,
        node: &Node,
        base: &RoughFit,
        fitter: &mut Fitter,
    ) -> Option<Vec<FirstStep>> {
        self.expand(fitter)?;
        let curvatures = &self.splits.curvatures;
        let light = LIGHT * dot(curvatures, curvatures) / curvatures.iter().sum::<f64>();
        self.ratios.clear();
        self.ratios.extend(curvatures.iter().map(|curvature| curvature / (curvature + light)));
        let mut steps = Vec::new();
        for terms in node.free.chunks(BATCH) {
            if (fitter.newton.halt)() {
                return None;
            }
            let layout = Layout::plain(&[], &node.chosen, (Vec::new(), terms.to_vec()), fitter.design);
            if layout.columns.is_empty() {
                return None;
            }
            steps.extend(self.batch(&layout, base, fitter));
        }
        Some(steps)
    }

    fn batch(&mut self, layout: &Layout, base: &RoughFit, fitter: &mut Fitter) -> Vec<FirstStep> {
        let (design, fixed, m, objective) =
            (fitter.design, layout.fixed, layout.columns.len(), base.iterate.objective);
        let (values, ridge) = (design.values(&layout.columns), design.ridges(&layout.columns));
        let mut point = base.iterate.point.as_slice().to_vec();
        point.resize(m, 0.0);
        let score = fitter.newton.score(Regression { columns: &values, ridge: &ridge, offset: &[] }, &point);
        let information = self.weigh(fitter, layout);
        let mut held = dependent_columns(&information, &mut self.factor);
        held.retain(|&position| position < fixed);
        let unaliased = layout.unaliased(&held, fitter);
        let mut swept = information.clone();
        (0..fixed).for_each(|position| sweep(&mut swept, position, held.contains(&position)));
        let condition = -information.trace() * (0..fixed).map(|j| swept.column(j)[j]).sum::<f64>();
        let unaliased = unaliased.filter(|_| ROUNDING * condition <= 0.01 * LARGEST_ROUNDING);

        let least = 10.0 * LEAST_PIVOT * information.trace() / m as f64;
        self.directions.reset(m, layout.spans.len());
        let mut is_regular = Vec::new();
        for (place, span) in layout.spans.iter().enumerate() {
            let (own, step) = (fixed + span.start..fixed + span.end, self.directions.column_mut(place));
            let block: Vec<f64> = own.clone().flat_map(|j| &swept.column(j)[own.clone()]).copied().collect();
            let factor = Cholesky::new(&block, own.len(), |_| least);
            own.clone().for_each(|j| step[j] = score[j] - dot(&score[..fixed], swept.column(j)));
            factor.solve(&mut step[own.clone()]);
            for j in (0..fixed).chain(own) {
                let weight = if j < fixed { score[j] } else { step[j] };
                step[..fixed]
                    .iter_mut()
                    .zip(swept.column(j))
                    .for_each(|(step, entry)| *step -= weight * entry);
            }
            is_regular.push(factor.dependent().next().is_none());
        }
        let costs = self.costs_of_directions(values);
        fitter.newton.work +=
            effort::first_steps(self.splits.len(), m, costs.len(), self.splits.is_network());

        let mean_ratio = self.mean_ratio();
        let first_step = |(place, span): (usize, &std::ops::Range<usize>)| {
            let step = &self.directions.column(place)[..m];
            let left_on =
                |&position: &usize| 2.0 * (score[position] - dot(step, information.column(position))).abs();
            let residual = unaliased.as_ref().map_or(f64::INFINITY, |held| held.iter().map(left_on).sum());
            let penalty: f64 = ridge.iter().zip(step).map(|(ridge, step)| ridge * step * step).sum();
            let bound = objective - costs[place] - penalty - hidden_gain(residual, &point);
            let is_valid = is_regular[place]
                && residual <= RESIDUAL * design.magnitudes.slope_length
                && bound.is_finite();
            let own = || (0..fixed).chain(fixed + span.start..fixed + span.end);
            // The step is for the weighed information, and so too long. One that oversteps is no good start.
            let length = if costs[place].is_finite() { mean_ratio } else { 0.0 };
            FirstStep {
                term: layout.priced[place],
                bound: if is_valid { with_margin(bound, objective) } else { 0.0 },
                estimate: objective - mean_ratio * dot(step, &score),
                start: Coefficients {
                    columns: own().map(|j| layout.columns[j]).collect(),
                    values: own().map(|j| point[j] + length * step[j]).collect(),
                },
            }
        };
        layout.spans.iter().enumerate().map(first_step).collect()
    }

    /// Twice the divergence of the moves along each direction. It is not finite where a share would overstep.
    fn costs_of_directions(&mut self, values: Vec<&[f64]>) -> Vec<f64> {
        let (count, directions) = (self.splits.len(), self.directions.count());
        multiply(&self.splits.contrasts_in(&self.contrasts, values), &self.directions, &mut self.moves);
        let moves: Vec<&[f64]> = (0..directions).map(|j| &self.moves.column(j)[..count]).collect();
        if self.splits.is_network() {
            self.splits.flow_changes(&self.weights, &moves, &mut self.abreast, &mut self.flows);
        } else {
            self.flows.reset(count, 1);
        }
        self.scratch.resize(count, 0.0);
        let mut totals = Vec::new();
        vectorised!(|simd| for (j, moves) in moves.into_iter().enumerate() {
            let (flows, moves) =
                (&self.flows.column(j.min(self.flows.count() - 1))[..count], &moves[..count]);
            let (shares, ratios, weights) =
                (&self.splits.shares[..count], &self.ratios[..count], &self.weights[..count]);
            let costs = &mut self.scratch[..count];
            for i in 0..count {
                let (first, size) = (shares[i], moves[i].abs());
                let share = if moves[i] > 0.0 { first } else { 1.0 - first };
                let demand = Demand { share, least: 0.0, most: size, flow: 1.0 + flows[i] };
                let cost = weights[i] * ratios[i] * size * size * demand.factor_at_most(ratios[i]);
                costs[i] = if demand.is_feasible(ratios[i]) { cost } else { f64::INFINITY };
            }
            totals.push(lanes::sum(simd, costs));
        });
        totals
    }
}
