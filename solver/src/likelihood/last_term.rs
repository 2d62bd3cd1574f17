//! A node with one term left to choose. All its subsets take their first Newton step from the fit of the chosen
//! terms, so they share its exponentials and much of its information. For most, that step's bound is the last word.

use nalgebra::{DMatrix, DVector};

use super::fit::{Coefficients, Fitter};
use super::newton::Regression;
use super::node::Node;
use super::rough_fit::{RoughFit, is_well_conditioned, with_margin};

/// The fewest columns whose information is formed at once. Otherwise as many as are chosen, which costs least for each.
const LEAST_BATCH: usize = 8;

/// A term that the first step does not rule out.
pub(super) struct Survivor {
    pub term: usize,
    pub estimate: f64,
    pub start: Coefficients,
}

/// The fit of the chosen terms, and the free terms that could bring it below their `cutoff`, the most promising first.
/// `None` if the time ran out, or nothing could be fitted.
pub(super) fn survivors(
    node: &Node,
    fitter: &mut Fitter,
    cutoff: impl Fn(usize) -> f64,
) -> Option<(RoughFit, Vec<Survivor>)> {
    let design = fitter.design;
    let base = RoughFit::new(fitter, node.start(design.columns_of(&node.chosen)), (0.0, f64::INFINITY))?;
    let (shared, objective, mut survivors) = (base.columns.len(), base.iterate.objective, Vec::new());
    let batch = (shared.max(LEAST_BATCH) * node.free.len()).div_ceil(design.width(&node.free));
    for terms in node.free.chunks(batch) {
        if (fitter.newton.halt)() {
            return None;
        }
        let columns = design.columns_of(node.chosen.iter().chain(terms));
        let point = base.iterate.point.clone().resize_vertically(columns.len(), 0.0);
        let (values, ridge) = (design.values(&columns), design.ridges(&columns));
        let (gradient, hessian) =
            fitter.newton.derivatives(Regression { columns: &values, ridge: &ridge, offset: &[] }, &point);
        let mut next = shared;
        for &term in terms {
            let own = next..next + design.live_columns(term).count();
            next = own.end;
            let at: Vec<usize> = (0..shared).chain(own).collect();
            let values: Vec<&[f64]> = at.iter().map(|&j| values[j]).collect();
            let part = |vector: &DVector<f64>| vector.select_rows(&at);
            let hessian = DMatrix::from_fn(at.len(), at.len(), |i, j| hessian[(at[i], at[j])]);
            let iterate =
                fitter.newton.iterate_from(&values, part(&point), objective, (part(&gradient), hessian));
            let is_ruled_out = iterate.as_ref().is_some_and(|iterate| {
                with_margin(iterate.lower, objective) > cutoff(term)
                    && (design.is_independent || is_well_conditioned(iterate))
            });
            if !is_ruled_out {
                let columns: Vec<usize> = at.iter().map(|&j| columns[j]).collect();
                let estimate = iterate.as_ref().map_or(0.0, |iterate| objective - 0.5 * iterate.decrement);
                let start = match iterate {
                    Some(iterate) => RoughFit { columns, iterate, trusted: false }.coefficients(),
                    None => base.coefficients().on(columns),
                };
                survivors.push(Survivor { term, estimate, start });
            }
        }
    }
    survivors.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
    Some((base, survivors))
}
