//! Best-subset search on numbers alone: no files, no printing, no column names.

pub mod algebra;
mod backend;
mod certificate;
mod constraints;
mod effort;
mod error;
mod heuristic;
mod likelihood;
mod limits;
mod mio;
mod native;
mod presolve;
mod problem;
mod question;
mod ranks;
mod refit;
mod search;
mod standardised;

pub use backend::Backend;
pub use certificate::{Answer, Certificate, CoefficientBounds, Solution, Status, Subset, TracePoint};
pub use constraints::{Constraint, Constraints, Tracker};
pub use error::Error;
pub use likelihood::{
    Deviance, Expansion, Iterate, LikelihoodSearch, Magnitudes, Newton, PartialSum, Regression, Splits,
};
pub use limits::{Control, Limits, Progress};
pub use mio::{ExportedModel, FileFormat, Formulation, Highs};
pub use native::{Native, Strategy};
pub use problem::{Candidates, Problem};
pub use question::{Criterion, Loss, Question};
pub use refit::Refit;
pub use standardised::{Observations, Scale, Standardised};
