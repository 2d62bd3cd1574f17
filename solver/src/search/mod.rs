//! What every exact search needs, whatever its bounds: the best subsets so far, the limits, the record that
//! becomes a certificate, a way to share a tree among threads without changing the result, and the one driver.

mod budget;
mod driver;
mod pool;
mod record;
mod rounds;
mod state;

pub(crate) use budget::{Budget, Halt};
pub(crate) use driver::{Heuristic, Request, answer};
pub(crate) use pool::{Entry, SolutionPool};
pub(crate) use record::{Boxed, Record};
pub(crate) use rounds::{Tree, Visit};
pub(crate) use state::Open;

/// From a tree search, `optimal` promises that no subset has an objective below `1 - TOLERANCE` times the
/// reported one.
pub(crate) const TOLERANCE: f64 = 1e-9;
