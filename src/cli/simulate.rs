//! `bestsub simulate`.

use std::num::NonZeroUsize;

use indexmap::IndexMap;
use serde_json::json;

use super::Session;
use super::design_flags::DesignFlags;
use super::flags::{Flags, Seed};
use super::output::{Format, OutFlag};
use crate::Result;
use crate::method::Procedure;
use crate::replicate::Simulation;
use crate::report::{Table, printable, write_json, write_simulated};

/// Write one simulated data set as CSV, with the response y (for Cox, time and status), and print its true terms
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bestsub simulate --design block --n 500 --p 40 --snr 1.22 --out block.csv"
)]
pub struct Arguments {
    /// Which of the data sets of `compare`, with the same design and seed, to write
    #[arg(long, value_name = "N", default_value = "1")]
    replicate: NonZeroUsize,
    /// Write that replicate's validation set, on which the rule `validation` tunes
    #[arg(long)]
    validation_set: bool,
    #[command(flatten)]
    design: DesignFlags,
    #[command(flatten)]
    out: OutFlag,
    /// The form of the true terms: table gives one a line. Without --out they go to standard error
    #[arg(long, default_value = "table", help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    seed: Flags<Procedure, Seed>,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        self.out.check(&self.design.inputs())?;
        let (replicate, seed) = (self.replicate.get(), self.seed.0.seed);
        let simulation =
            Simulation::new(&self.design.settings(), self.design.read(session)?, replicate, seed)?;
        let mut simulated = simulation.replicate(replicate - 1)?;
        if self.validation_set {
            simulated.data = simulation.validation_set(replicate - 1)?;
        }
        let named = simulated.data.column_names().iter().zip(&simulated.coefficients);
        let coefficients = IndexMap::<_, _>::from_iter(named.filter(|(_, value)| **value != 0.0));
        let truth = simulated.true_names();
        session.note(format!("{}; seed {seed}", simulation.design()));
        self.out.write(session, |out| write_simulated(out, &simulated))?;
        if self.out.path().is_none() {
            session.note(format!("the true terms are {}", truth.join(", ")));
            return Ok(());
        }
        session.print(|out| match self.format {
            Format::Table => truth.iter().try_for_each(|name| writeln!(out, "{}", printable(name))),
            Format::Csv => {
                let mut table = Table::new(["term", "coefficient"]);
                coefficients
                    .iter()
                    .for_each(|(name, value)| table.push([name.as_str().into(), (**value).into()]));
                table.write_csv(out)
            }
            Format::Json => {
                let design = simulation.design();
                write_json(
                    out,
                    &json!({ "design": design, "seed": seed, "replicate": replicate, "true_terms": truth,
                        "coefficients": coefficients, "intercept": simulated.intercept }),
                )
            }
        })
    }
}
