//! `bestsub fit`.

use super::Session;
use super::data_flags::DataFlags;
use super::model_flags::ModelFlags;
use super::output::OutputFlags;
use super::proof_flags::{ProofFlags, require_agreement};
use crate::Result;
use crate::method::Method;

const EXAMPLES: &str = "Best subset stops after 60 seconds unless it is given a limit.

Examples:
  bestsub fit data/diabetes.csv -y y
  bestsub fit data/diabetes.csv -y y --method lasso --select cv --report fit.html
  bestsub fit data/birthwt.csv -y low --family logistic --exclude bwt --select aic
  bestsub fit data/veteran.csv -y time --event status --family cox --select bic --out fit.json";

/// Run one method on one data set: a model for each size or penalty
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    data: DataFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    proof: ProofFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        let procedure = self.model.procedure(Method::default())?;
        self.output.check_with(self.data.inputs(), self.proof.model_file()?)?;
        let data = self.data.read(session)?;
        procedure.caution(&data.dataset).into_iter().for_each(|caution| session.note(caution));
        self.proof.export(session, &data.dataset, &procedure)?;
        let fit = self.proof.fit(session, &data, &procedure, self.output.is_saved())?;
        self.output.deliver(session, &fit)?;
        require_agreement(&fit)
    }
}
