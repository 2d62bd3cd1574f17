//! `bestsub compare`.

use super::Session;
use super::design_flags::DesignFlags;
use super::flags::{LimitFlags, SeedFlag};
use super::model_flags::TuningFlags;
use super::output::OutputFlags;
use crate::Result;
use crate::compare::{Choosing, Settings, compare};
use crate::method::{Method, Sizes};

/// Run several methods on the same simulated data, and score them against the truth
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bestsub compare
  bestsub compare --design block --snr 1.22 --methods bss,lasso --rules best,bic --report block.html")]
pub struct Arguments {
    /// Any of bss, bss-highs, forward, backward, lasso and enet:ALPHA
    #[arg(long, value_name = "METHOD,...", value_delimiter = ',', default_values_t = Settings::default().methods)]
    methods: Vec<Method>,
    /// How to take one model from each path: best (which peeks at the truth), aic, bic, hqc, ebic, mbic2, cp,
    /// cv, cv-1se, stability or p=LEVEL
    #[arg(long, value_name = "RULE,...", value_delimiter = ',', default_values_t = Settings::default().rules)]
    rules: Vec<Choosing>,
    /// How many data sets to simulate
    #[arg(long, value_name = "N", default_value_t = Settings::default().replicates, allow_negative_numbers = true)]
    replicates: usize,
    /// The numbers of terms: 5, 1..15 or 2,4,8 [default: 1..15, widened to 1.5 times --true]
    #[arg(long, short, value_name = "SIZES", allow_negative_numbers = true)]
    k: Option<Sizes>,
    /// The sizes among which criteria and cv choose for bss, forward and backward [default: as in fit]
    #[arg(long, value_name = "SIZES", allow_negative_numbers = true)]
    rule_k: Option<Sizes>,
    /// The number of penalties on each Lasso and elastic-net path
    #[arg(long, value_name = "N", default_value_t = Settings::default().lambdas)]
    lambdas: usize,
    #[command(flatten)]
    design: DesignFlags,
    #[command(flatten)]
    tuning: TuningFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    seed: SeedFlag,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        self.output.check(&self.design.inputs())?;
        let LimitFlags { time_limit, time_limit_per_k, work_limit } = self.limits;
        let settings = Settings {
            design: self.design.settings(),
            replicates: self.replicates,
            methods: self.methods,
            rules: self.rules,
            k: self.k,
            rule_k: self.rule_k,
            lambdas: self.lambdas,
            time_limit,
            time_limit_per_k,
            work_limit,
            tuning: self.tuning.tuning(),
            seed: self.seed.seed,
        };
        let matrix = self.design.read(session)?;
        self.output.deliver(session, &compare(&settings, matrix, session.control())?)
    }
}
