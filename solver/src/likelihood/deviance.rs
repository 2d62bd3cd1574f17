//! What a family tells the search about its likelihood.

use super::Splits;
use crate::Standardised;

/// Minus twice a log-likelihood, as a function of a linear predictor with one entry for each row.
///
/// The bounds are valid for a sum, with positive weights, of terms `log sum_i a_i exp(l_i)` or `a exp(l)`, plus a
/// linear function, where each `a` is positive and each `l` is linear in the predictor. The sum must never be
/// negative. Offsets, strata and risk sets are the family's own affair: they only change the `a` and the `l`.
pub trait Deviance: Sync {
    /// The candidate columns, unweighted, in the order of the predictor's rows. Their response is not read.
    fn design(&self) -> &Standardised;

    /// Whether every model also has a constant column.
    fn has_intercept(&self) -> bool;

    /// Working memory for one thread, not yet at any predictor.
    fn expansion(&self) -> Box<dyn Expansion + '_>;
}

/// A deviance and its derivatives at the predictor that it was last moved to.
pub trait Expansion {
    /// Moves to this predictor, and gives the deviance there.
    fn move_to(&mut self, predictor: &[f64]) -> f64;

    /// The derivative of the log-likelihood by each entry of the predictor: minus half that of the deviance.
    fn residuals(&self) -> &[f64];

    /// Writes the information along the given columns: half the second derivatives of the deviance.
    fn information(&self, columns: &[&[f64]], out: &mut [f64]);

    /// The most that this change in the predictor moves two of one term's exponents apart, or a lone one.
    fn spread(&self, change: &[f64]) -> f64;

    /// Describes the likelihood here as two-way splits, which opts into the perspective bound. Without them, a node
    /// is bounded only by the fit of all its terms.
    fn splits(&self, _splits: &mut Splits) -> bool {
        false
    }
}
