//! What every exact search needs, whatever its bounds: the best subsets so far, the limits, the record that
//! becomes a certificate, and a way to share a tree among threads without changing the result.

mod budget;
mod contest;
mod ledger;
mod record;
mod rounds;
mod schedule;

pub(crate) use budget::Budget;
pub(crate) use contest::{Contest, Open};
pub(crate) use ledger::{Entry, Ledger, Widths};
pub(crate) use record::Record;
pub(crate) use rounds::{Tree, Visit};
pub(crate) use schedule::{Heuristic, settle};

/// From a tree search, `optimal` promises that no subset has an objective below `1 - TOLERANCE` times the
/// reported one.
pub(crate) const TOLERANCE: f64 = 1e-9;
