//! Fitters that add or drop one term at a time, each step far cheaper than a fresh fit.

mod aliases;
mod newton_steps;
mod projection;
mod sweep;
mod trials;

use std::cmp::Ordering;

use super::degeneracy::{aliasing, check_response, check_rows};
use super::is_least_squares;
use crate::data::{Dataset, Sample};
use crate::family::Model;
use crate::{Control, Degeneracy, Result};

/// A model in the course of stepwise selection.
pub(crate) trait Fitter: Preview {
    /// Where the model stands.
    fn position(&self) -> Position;

    /// Its terms, in any order.
    fn terms(&self) -> Vec<usize>;

    /// The current model.
    fn model(&self) -> Model;

    /// Among the open steps of each width, the one that leaves the lowest objective. Every rule prefers that
    /// one to the others of its width, so the rest need not be fitted. Nor need a width whose `cost` cannot be least.
    /// After an interruption they may be incomplete.
    fn best_steps(&mut self, is_open: Open, cost: Cost, control: &Control) -> BestSteps;

    /// Adds or drops the term.
    fn take(&mut self, term: usize);
}

/// A look at the model after a step, which leaves the fitter where it is.
pub(crate) trait Preview {
    fn model_after(&self, term: usize) -> Model;
}

impl<F: Fitter + Clone> Preview for F {
    fn model_after(&self, term: usize) -> Model {
        let mut next = self.clone();
        next.take(term);
        next.model()
    }
}

/// Whether a term may enter or leave.
pub(crate) type Open<'a> = &'a dyn Fn(usize) -> bool;

/// What a rule makes of a step: it rises with the step's objective, and is `None` for a step that is not allowed.
pub(crate) type Cost<'a> = &'a dyn Fn(&Step) -> Option<f64>;

/// The size and fit of a fitter's model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub terms: usize,
    /// The number of columns that are not aliased.
    pub rank: usize,
    /// The RSS, or minus twice the log-likelihood.
    pub objective: f64,
}

/// Adding or dropping one term.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub term: usize,
    /// By how much it changes the rank: 0 for dropping a term that the others span.
    pub width: usize,
    /// The objective after it.
    pub objective: f64,
}

impl Step {
    /// Orders by objective. Ties go by a scramble of the terms' names, since position would favour the first
    /// columns, which in simulations are often the true ones. Of redundant terms the last leaves, as in R's `step`.
    pub fn compare(&self, other: &Self, data: &Dataset) -> Ordering {
        if self.width == 0 && other.width == 0 {
            return other.term.cmp(&self.term);
        }
        let scramble = |step: &Self| {
            let mix = |hash: u64, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
            };
            data.terms()[step.term].name.bytes().chain([0; 2]).fold(1, mix)
        };
        self.objective.total_cmp(&other.objective).then_with(|| scramble(self).cmp(&scramble(other)))
    }
}

/// The best step so far of each width.
#[derive(Debug, Default)]
pub(crate) struct BestSteps(pub Vec<Step>);

impl BestSteps {
    /// The objective that a step of this width must reach to lead.
    fn objective_of(&self, width: usize) -> f64 {
        self.0
            .iter()
            .find(|incumbent| incumbent.width == width)
            .map_or(f64::INFINITY, |incumbent| incumbent.objective)
    }

    /// Enters a step, and says whether it now leads.
    #[inline]
    fn offer(&mut self, step: Step, data: &Dataset) -> bool {
        match self.0.iter_mut().find(|incumbent| incumbent.width == step.width) {
            Some(incumbent)
                if step.objective > incumbent.objective || step.compare(incumbent, data).is_ge() =>
            {
                return false;
            }
            Some(incumbent) => *incumbent = step,
            None => self.0.push(step),
        }
        true
    }
}

/// A fitter that starts from these terms and adds others.
pub(crate) fn growing<'a>(sample: &'a Sample, terms: &[usize]) -> Result<Box<dyn Fitter + 'a>> {
    check_response(sample)?;
    Ok(if is_least_squares(sample) {
        Box::new(projection::Projection::new(sample, terms)?)
    } else {
        Box::new(newton_steps::NewtonSteps::growing(sample, terms)?)
    })
}

/// A fitter that starts from all terms and drops those that are not forced. With `wald`, the rise in deviance is
/// taken to be the Wald statistic, which for least squares it is anyway.
///
/// Where a resample's full model has aliased columns, the cause is returned beside the fitter: which of them are
/// kept is arbitrary, so the coefficients do not compare with those of other resamples.
pub(crate) fn shrinking<'a>(
    sample: &'a Sample,
    wald: bool,
) -> Result<(Box<dyn Fitter + 'a>, Option<Degeneracy>)> {
    check_response(sample)?;
    check_full_model(sample)?;
    shrinking_from(sample, &Vec::from_iter(0..sample.data().terms().len()), wald)
}

/// The same from these ascending terms.
pub(crate) fn shrinking_from<'a>(
    sample: &'a Sample,
    terms: &[usize],
    wald: bool,
) -> Result<(Box<dyn Fitter + 'a>, Option<Degeneracy>)> {
    let (fitter, aliased): (Box<dyn Fitter>, _) = if is_least_squares(sample) {
        sweep::Sweep::new(sample, terms).map(|(fitter, aliased)| (Box::new(fitter) as _, aliased))?
    } else {
        newton_steps::NewtonSteps::shrinking(sample, terms, wald)
            .map(|(fitter, aliased)| (Box::new(fitter) as _, aliased))?
    };
    Ok((fitter, aliased.first().filter(|_| !sample.is_whole()).map(|&column| aliasing(sample, column))))
}

/// Refuses a sample with too few rows for a shrinking fitter to start.
pub(crate) fn check_full_model(sample: &Sample) -> Result<()> {
    let purpose = "backward elimination starts from the full model, which";
    check_rows(sample, sample.data().p(), purpose).map_err(|error| {
        let [forward, lasso] = ["forward", "lasso"].map(|method| crate::error::option_set("method", method));
        let advice =
            format!("forward selection ({forward}) and the Lasso ({lasso}) take any number of columns");
        super::degeneracy::degenerate(crate::Degeneracy::TooFewRows, format!("{error}; {advice}"))
    })
}

/// A shrinking model with every column of its terms: those that were set aside get the coefficient 0.
fn with_aliases(sample: &Sample, mut model: Model) -> Model {
    let terms = sample.data().terms();
    let all = model.terms.iter().flat_map(|&term| terms[term].columns.clone());
    let aliased = Vec::from_iter(all.filter(|j| model.columns.binary_search(j).is_err()));
    let Some(&first) = aliased.first() else { return model };
    model.degeneracy = model.degeneracy.or(Some(aliasing(sample, first)));
    model.columns.extend(aliased);
    model.coefficients.resize(model.columns.len(), 0.0);
    model.sorted()
}

/// Where a term's columns stand among ascending columns.
fn positions_of(data: &Dataset, term: usize, columns: &[usize]) -> std::ops::Range<usize> {
    let own = &data.terms()[term].columns;
    columns.partition_point(|&j| j < own.start)..columns.partition_point(|&j| j < own.end)
}
