//! A likelihood as the exact search sees it.

use bestsub_solver::{Deviance, Expansion, Solution, Standardised};

use super::expansion::FamilyExpansion;
use super::{Derivatives, Family, Likelihood};
use crate::data::Sample;
use crate::response::Rows;
use crate::{Error, Result};

/// The search takes a loss of 1e-12 of that at the origin for 0. A loss that cannot be 0 must stay well above that.
const WIDEST_RANGE: f64 = 1e11;

/// Minus twice the log-likelihood, raised if need be so that it is never negative, as the search requires.
///
/// Only a Cox likelihood with weights below 1 needs raising.
pub(crate) struct ShiftedDeviance {
    likelihood: Likelihood,
    /// The same loss, with its origin at the empty model where that is much the better fit. The search measures what
    /// is negligible by the loss at the origin, and at a rate of 1 that of large counts is vast.
    family: Box<dyn Family>,
    shift: f64,
}

impl ShiftedDeviance {
    pub fn new(sample: &Sample, is_penalised: bool) -> Result<Self> {
        // A penalty is on the scale of columns that hold every repeat.
        let rows =
            || if is_penalised { sample.response() } else { sample.response().merged(sample.data().n()) };
        let likelihood =
            if is_penalised { Likelihood::new(sample) } else { Likelihood::on_rows(sample, rows()) }?;
        let (loss, least) = (likelihood.family(), likelihood.family().least_loss());
        let loss_at =
            |constant: f64| loss.evaluate(&vec![constant; loss.rows().len()], &mut Derivatives::default());
        let null = Some(loss.null_intercept())
            .filter(|&null| likelihood.leading() > 0 && 2.0 * loss_at(null) < loss_at(0.0));
        let origin = null.unwrap_or(0.0);
        if least > 0.0 && loss_at(origin) > WIDEST_RANGE * least {
            return Err(Error::input(
                "the empty model fits too badly for a proof: are the response and the offset on their scales?",
            ));
        }
        let family = (sample.data().family().loss)(Rows { origin, ..rows() });
        Ok(Self { shift: (-2.0 * least).max(0.0), family, likelihood })
    }

    /// The penalty on each column for this ridge; none for 0.
    pub fn ridges(&self, sample: &Sample, ridge: f64) -> Result<Vec<f64>> {
        if ridge == 0.0 { Ok(Vec::new()) } else { super::ridge::penalties(sample, &self.likelihood, ridge) }
    }

    /// Turns the search's objectives into minus twice the log-likelihood. The gap stays as it is.
    pub fn shift_back(&self, solution: &mut Solution) {
        let Solution { best, runners_up, certificate, .. } = solution;
        let objectives = runners_up.iter_mut().chain([best]).map(|subset| &mut subset.objective);
        let trace =
            certificate.trace.iter_mut().flat_map(|point| [&mut point.incumbent, &mut point.lower_bound]);
        objectives.chain(trace).chain([&mut certificate.lower_bound]).for_each(|value| *value -= self.shift);
    }
}

impl Deviance for ShiftedDeviance {
    fn design(&self) -> &Standardised {
        self.likelihood.design()
    }

    fn has_intercept(&self) -> bool {
        self.likelihood.leading() > 0
    }

    fn expansion(&self) -> Box<dyn Expansion + '_> {
        Box::new(FamilyExpansion { family: &*self.family, at: Derivatives::default(), shift: self.shift })
    }
}
