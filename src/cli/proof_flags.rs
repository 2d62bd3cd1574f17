//! `fit`'s flags for checking a proof: by the other back end, or by a solver of the user's own.

use std::path::{Path, PathBuf};

use bestsub_solver::{FileFormat, Formulation};

use super::Session;
use crate::data::{Dataset, Prepared};
use crate::fit::{self, Fit, ModelFile, Verdict};
use crate::method::{Procedure, Sizes};
use crate::report::{Pace, write_atomically};
use crate::{Error, Result};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum FormulationName {
    /// An exact linear model with big-M rows, for any solver
    #[default]
    Milp,
    /// The quadratic model with SOS-1 sets, for Gurobi, CPLEX or SCIP
    Sos1,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Checking linear best subset")]
pub struct ProofFlags {
    /// Solve each size with the other back end too, under the same limits; exit status 1 if they disagree
    #[arg(long)]
    verify: bool,
    /// Also write the mixed-integer model of the one size in --k
    #[arg(long, value_name = "FILE.lp|FILE.mps")]
    export_model: Option<PathBuf>,
    /// Which model to write [default: milp]
    #[arg(long, requires = "export_model")]
    formulation: Option<FormulationName>,
}

impl ProofFlags {
    /// Any model file, which must be named for a format.
    pub fn model_file(&self) -> Result<Option<&PathBuf>> {
        self.export_model.as_ref().map(|path| file_format(path).map(|_| path)).transpose()
    }

    /// Writes the model file, if one is asked for.
    pub fn export(&self, session: &Session, data: &Dataset, procedure: &Procedure) -> Result<()> {
        let Some(path) = &self.export_model else { return Ok(()) };
        let formulation = match self.formulation.unwrap_or_default() {
            FormulationName::Milp => Formulation::Milp,
            FormulationName::Sos1 => Formulation::Sos1,
        };
        let (file, format) = (ModelFile::new(data, procedure, formulation)?, file_format(path)?);
        write_atomically(path, |out| file.write(out, format))?;
        if file.objective_unit() != 1.0 {
            session.note(format!(
                "The objective in {} is in units of {:.0e}.",
                path.display(),
                file.objective_unit()
            ));
        }
        if file.assumes_bounds() {
            session.note(format!(
                "{} assumes bounds on the coefficients, and may miss the best subset.",
                path.display()
            ));
        }
        Ok(())
    }

    /// The fit, verified if that is asked for. One that `is_saved` can give intervals at every size.
    pub fn fit(
        &self,
        session: &Session,
        data: &Prepared,
        procedure: &Procedure,
        is_saved: bool,
    ) -> Result<Fit> {
        let run = if self.verify { fit::fit_and_verify } else { fit::fit };
        let control = session.control(Pace::of_fit(procedure, 1 + usize::from(self.verify)));
        let mut fit = run(data, procedure, control)?;
        if is_saved {
            fit.add_intervals(data, control)?;
        }
        Ok(fit)
    }
}

/// Fails if the back ends contradicted each other.
pub fn require_agreement(fit: &Fit) -> Result<()> {
    let disputed =
        fit.verification.iter().flat_map(|verification| verification.sizes_with(Verdict::Disagreed));
    match Sizes::new(disputed) {
        Ok(sizes) => {
            Err(Error::Failed(format!("the back ends disagree at k = {sizes}, so one certificate is wrong")))
        }
        Err(_) if fit.verification.as_ref().is_some_and(fit::Verification::has_disagreement) => {
            Err(Error::Failed("the back ends disagree on the choice, so one certificate is wrong".into()))
        }
        Err(_) => Ok(()),
    }
}

fn file_format(path: &Path) -> Result<FileFormat> {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "lp" => Ok(FileFormat::Lp),
        Some(extension) if extension == "mps" => Ok(FileFormat::Mps),
        _ => {
            Err(Error::input(format!("--export-model {}: the name must end in .lp or .mps", path.display())))
        }
    }
}
