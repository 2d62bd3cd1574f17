//! How data are simulated, for `compare` and `simulate`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueHint;

use super::Session;
use super::flags::{Flags, keyword};
use crate::Result;
use crate::data::{FamilyName, ReadOptions};
use crate::replicate::{Coefficients, DesignSettings, Matrix, Position, Structure};

#[derive(clap::Args)]
#[command(next_help_heading = "Simulated data")]
pub struct DesignFlags {
    /// Your own predictors, with samples in rows; - reads standard input
    #[arg(value_name = "MATRIX", value_hint = ValueHint::FilePath)]
    matrix: Option<PathBuf>,
    /// Where the predictors come from [default: MATRIX, or else pbmc, or all where p exceeds 636]
    #[arg(long, ignore_case = true, value_parser = keyword::<Structure>())]
    design: Option<Structure>,
    /// Rows [default: 1000; 594 of pbmc, 100 of all, every row of MATRIX]
    #[arg(long, short, allow_negative_numbers = true)]
    n: Option<usize>,
    /// Predictors [default: 100; 1000 of all]
    #[arg(long, short, allow_negative_numbers = true)]
    p: Option<usize>,
    /// The correlation of a toeplitz or block design [default: 0.7]
    #[arg(long, allow_negative_numbers = true)]
    rho: Option<f64>,
    /// How many predictors are true [default: 10, or as many as --coefficients lists]
    #[arg(long = "true", value_name = "N", allow_negative_numbers = true)]
    true_count: Option<usize>,
    /// Which predictors those are [default: consecutive; correlated in a matrix]
    #[arg(long, ignore_case = true, value_parser = keyword::<Position>())]
    position: Option<Position>,
    /// The variance of the signal over that of the noise [default: 0.42]
    #[arg(long, allow_negative_numbers = true)]
    snr: Option<f64>,
    /// The family of the response [default: linear]
    #[arg(long, ignore_case = true, value_parser = keyword::<FamilyName>())]
    family: Option<FamilyName>,
    /// The true predictors' coefficients: equal, decaying, weak, alternating, or numbers such as 3,1.5,-2 [default: equal]
    #[arg(long, allow_hyphen_values = true)]
    coefficients: Option<Coefficients>,
    /// The expected share of events in a logistic response [default: 0.5]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    prevalence: Option<f64>,
    /// The expected share of censored times in a Cox response [default: 0.3]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    censoring: Option<f64>,
    /// Fit the models without an intercept
    #[arg(long)]
    no_intercept: bool,
    #[command(flatten)]
    reading: Flags<ReadOptions>,
}

impl DesignFlags {
    pub fn settings(&self) -> DesignSettings {
        DesignSettings {
            design: self.design,
            n: self.n,
            p: self.p,
            rho: self.rho,
            true_count: self.true_count,
            position: self.position,
            snr: self.snr,
            family: self.family,
            coefficients: self.coefficients.clone(),
            prevalence: self.prevalence,
            censoring: self.censoring,
            no_intercept: self.no_intercept,
        }
    }

    /// The files that are read.
    pub fn inputs(&self) -> Vec<&Path> {
        self.matrix.as_deref().into_iter().collect()
    }

    pub fn read(&self, session: &Session) -> Result<Option<Arc<Matrix>>> {
        read_matrix(self.matrix.as_deref(), &self.reading.0, session)
    }
}

/// Reads a matrix if there is one, and tells the user what was dropped or set aside.
pub fn read_matrix(
    path: Option<&Path>,
    reading: &ReadOptions,
    session: &Session,
) -> Result<Option<Arc<Matrix>>> {
    let Some(path) = path else { return Ok(None) };
    let (matrix, notes) = Matrix::read(path, reading)?;
    notes.iter().for_each(|note| session.note(note));
    Ok(Some(Arc::new(matrix)))
}
