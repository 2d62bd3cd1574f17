//! Best-subset search on numbers alone: no files, no printing, no column names.

pub mod algebra;
mod certificate;
mod error;
mod heuristic;
mod likelihood;
mod limits;
mod mio;
mod native;
mod presolve;
mod problem;
mod refit;
mod search;
mod standardised;

pub use certificate::{Certificate, CoefficientBounds, Solution, Status, Subset, TracePoint};
pub use error::Error;
pub use likelihood::{Deviance, LikelihoodSearch};
pub use limits::{Control, Limits, Progress};
pub use mio::{ExportedModel, FileFormat, Formulation, Highs};
pub use native::Native;
pub use problem::{Candidates, Criterion, Loss, Problem};
pub use refit::Refit;
pub use standardised::{Observations, Scale, Standardised};

/// A way of solving least-squares best subset.
pub trait Backend: Send + Sync {
    /// The best subset of each size, in the order of the sizes.
    fn solve(&self, problem: &Problem, limits: &Limits, control: &Control) -> Result<Vec<Solution>, Error>;

    /// The subset with the lowest score over all the sizes.
    ///
    /// `optimal` then says that no subset of any of the sizes scores better. The lower bound is the objective
    /// at which a subset as wide as the chosen one would reach the lowest score that was not ruled out.
    fn choose(
        &self,
        problem: &Problem,
        criterion: &Criterion,
        limits: &Limits,
        control: &Control,
    ) -> Result<Solution, Error>;
}
