//! `bestsub stability`.

use std::path::PathBuf;

use super::Session;
use super::data_flags::DataFlags;
use super::flags::Flags;
use super::model_flags::ModelFlags;
use super::output::OutputFlags;
use crate::Result;
use crate::method::Method;
use crate::replicate::write_rows;
use crate::report::{Pace, write_atomically};
use crate::stability::{Draws, Resampling, stability};

const EXAMPLES: &str =
    "Without --select, stepwise methods choose by AIC, best subset by BIC, and penalised methods by \
cross-validation. EBIC replaces AIC and BIC where p is at least n/2. Best subset gets 2 units of work for each resample unless it is given a limit.

Examples:
  bestsub stability data/diabetes.csv -y y
  bestsub stability data/diabetes.csv -y y --method bss --select bic --report stability.html
  bestsub stability data/veteran.csv -y time --event status --family cox --select p=0.05";

/// Resample a selection procedure: how often each term and model is selected, and the cost in bias and variance
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    resampling: Flags<Resampling>,
    /// Write the bootstrap samples to this file, in the form that --bootstrap-rows reads
    #[arg(long, value_name = "FILE", help_heading = "Resampling")]
    save_bootstrap_rows: Option<PathBuf>,
    /// Write the subsamples to this file, in the form that --subsample-rows reads
    #[arg(long, value_name = "FILE", help_heading = "Resampling")]
    save_subsample_rows: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        let procedure = self.model.procedure(Method::Backward)?;
        self.resampling.0.check()?;
        self.check_paths()?;
        let data = self.data.read(session)?;
        procedure.caution(&data.dataset).into_iter().for_each(|caution| session.note(caution));
        for (draws, path) in self.exports() {
            let resamples = self.resampling.0.drawn(&data.dataset, draws, procedure.seed)?;
            write_atomically(path, |out| write_rows(&resamples, out))?;
        }
        let control = session.control(Pace::of_stability(&self.resampling.0, &data.dataset));
        let result = stability(&data, &procedure, &self.resampling.0, control)?;
        self.output.deliver(session, &result)
    }

    fn exports(&self) -> impl Iterator<Item = (Draws, &PathBuf)> {
        let paths =
            [(Draws::Bootstrap, &self.save_bootstrap_rows), (Draws::Subsample, &self.save_subsample_rows)];
        paths.into_iter().filter_map(|(draws, path)| Some((draws, path.as_ref()?)))
    }

    fn check_paths(&self) -> Result<()> {
        let replayed = self.resampling.0.bootstrap_rows.iter().chain(&self.resampling.0.subsample_rows);
        let inputs = replayed.map(PathBuf::as_path).chain(self.data.inputs()).collect();
        self.output.check_with(inputs, self.exports().map(|(_, path)| path))
    }
}
