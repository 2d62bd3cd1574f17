//! The perspective bound for more columns than can be factored, where a ridge penalty L supplies the diagonal.
//!
//! The deviance lies above its tangent at b, so with s the products of the columns with the residuals there, a subset's
//! objective is at least `deviance + 2 s'b - sum of its s_j^2 / L_j`. No share moves, and so none has to be checked.
//! The relaxation is solved on a working set of terms, which takes in those that are worth most until none is missing.

use std::sync::Arc;

use super::layout::Layout;
use super::relaxation::Relaxation;
use super::worths::{Goal, Screening, Worths};
use super::{FINE_PRECISION, Workspace};
use crate::algebra::{combine, dot};
use crate::likelihood::fit::{Coefficients, Fitter};
use crate::likelihood::newton::{Regression, hidden_gain};
use crate::likelihood::node::{Node, Verdict};
use crate::search::SolutionPool;

/// Working sets for one node, and the terms that enter each beyond as many as are to be chosen.
const MOST_ROUNDS: usize = 6;
const ENTRANTS: usize = 16;
/// The share of the penalty that the relaxation takes as its diagonal. The rest keeps it strictly convex.
const DIAGONAL_SHARE: f64 = 0.98;
/// The rounds end when the terms outside the working set are worth no more than this many prices.
const MISSING_WORTH: f64 = 1.05;

impl Workspace {
    pub(super) fn bound_by_ridge(
        &mut self,
        mut node: Node,
        fitter: &mut Fitter,
        pool: &SolutionPool,
    ) -> Verdict {
        let layout = Layout::plain(&[], &node.chosen, (Vec::new(), node.free.clone()), fitter.design);
        let Some(goal) = Goal::new(&node, (&layout, &[]), fitter.design, pool) else {
            return Verdict::NoBound(node);
        };
        let mut point = node.start.as_deref().cloned().unwrap_or_default();
        let (mut best, mut price, mut term) = (None::<Screening>, 0.0, node.free[0]);
        for round in 0..=MOST_ROUNDS {
            let Some(worths) = tangent_bound(&layout, &point, fitter) else { break };
            let screening = worths.screen(&goal);
            if screening.units.is_none() {
                return Verdict::Closed;
            }
            best = best.filter(|best| best.gap < screening.gap).or(Some(screening));
            let is_active = |&place: &usize| {
                let mut own = layout.spans[place].clone().map(|j| layout.columns[layout.fixed + j]);
                own.any(|j| point.columns.contains(&j))
            };
            let (mut working, mut others): (Vec<usize>, Vec<usize>) =
                (0..layout.priced.len()).partition(is_active);
            let rate = |place: usize| worths.of_terms[place] / goal.units[place].max(1) as f64;
            others.sort_by(|&a, &b| rate(b).total_cmp(&rate(a)));
            if round == MOST_ROUNDS
                || (fitter.newton.halt)()
                || others.first().is_none_or(|&first| rate(first) <= MISSING_WORTH * price)
            {
                break;
            }
            working.extend(others.iter().take(node.most + ENTRANTS));
            let free = working.iter().map(|&place| layout.priced[place]).collect();
            let part = Node {
                chosen: node.chosen.clone(),
                free,
                fewest: node.fewest,
                most: node.most,
                ..Node::default()
            };
            let Some(solved) = self.relax_by_ridge(part, &point, fitter, pool) else { break };
            (point, price, term) = solved;
        }
        let Some(screening) = best else { return Verdict::NoBound(node) };
        node.start = Some(Arc::new(point));
        match screening.narrow(node, &layout, &goal, pool) {
            None => Verdict::Closed,
            Some(node) if node.free.contains(&term) && node.most > 1 && node.only_subset().is_none() => {
                Verdict::Branch(node, term)
            }
            Some(node) => Verdict::Again(node),
        }
    }

    /// The solution on a working set without its zeros, the price there, and the term that would be missed most.
    fn relax_by_ridge(
        &mut self,
        mut part: Node,
        start: &Coefficients,
        fitter: &mut Fitter,
        pool: &SolutionPool,
    ) -> Option<(Coefficients, f64, usize)> {
        let (design, layout) = (fitter.design, Layout::new(&part, Vec::new(), false, fitter));
        design.can_afford(layout.columns.len()).then(|| self.restart(&mut part, start, &[], fitter))?;
        let (last, goal) =
            (part.perspective.solution.take()?, Goal::new(&part, (&layout, &[]), design, pool)?);
        let mut relaxation = Relaxation::new(&layout, &last, &mut self.relaxation).ok()?;
        let diagonal = design
            .ridges(&layout.columns[layout.fixed..])
            .iter()
            .map(|ridge| DIAGONAL_SHARE * ridge)
            .collect();
        relaxation.take_diagonal(diagonal, &goal, &mut self.relaxation);
        relaxation.converge(&goal, FINE_PRECISION.powi(2), fitter, &mut self.relaxation)?;
        let loss = |place: &usize| relaxation.losses[layout.spans[*place].clone()].iter().sum::<f64>();
        let term = layout.priced[(0..layout.priced.len()).max_by(|a, b| loss(a).total_cmp(&loss(b)))?];
        let (columns, values) =
            layout.columns.iter().zip(&relaxation.next).filter(|part| *part.1 != 0.0).unzip();
        Some((Coefficients { columns, values }, relaxation.price, term))
    }
}

/// The bound at these coefficients, once any intercept, which has no penalty, has been fitted to the end.
fn tangent_bound(layout: &Layout, point: &Coefficients, fitter: &mut Fitter) -> Option<Worths> {
    let (design, leading) = (fitter.design, usize::from(fitter.design.deviance.has_intercept()));
    let (columns, mut offset) = (design.values(&layout.columns), vec![0.0; design.data.n()]);
    let point = point.on(layout.columns.clone()).values;
    let active: Vec<usize> = (leading..point.len()).filter(|&j| point[j] != 0.0).collect();
    let (values, coefficients): (Vec<_>, Vec<_>) = active.iter().map(|&j| (columns[j], point[j])).unzip();
    combine(&values, &coefficients, &mut offset);
    let intercept = Regression { columns: &columns[..leading], ridge: &[], offset: &offset };
    let fit = fitter
        .newton
        .minimise(intercept, (&point[..leading], f64::MAX), |_| false)
        .filter(|fit| fit.is_stationary)?;
    let score =
        fitter.newton.score(Regression { columns: &columns[leading..], ..Regression::default() }, &[]);
    let gains: Vec<f64> =
        score.iter().zip(design.ridges(&layout.columns[leading..])).map(|(s, ridge)| s * s / ridge).collect();
    let (chosen, free) = gains.split_at(layout.fixed - leading);
    let (slope, total) = (2.0 * dot(&score, &point[leading..]), gains.iter().sum::<f64>());
    let rounding = 1e-10 * (fit.objective + slope.abs() + total) + hidden_gain(fit.gradient.norm(), &point);
    let without_all = fit.objective + slope - chosen.iter().sum::<f64>() - rounding;
    let of_terms = layout.spans.iter().map(|span| free[span.clone()].iter().sum()).collect();
    without_all.is_finite().then_some(Worths { without_all, of_terms })
}
