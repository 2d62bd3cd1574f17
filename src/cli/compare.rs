//! `bestsub compare`.

use super::Session;
use super::design_flags::DesignFlags;
use super::external_flags::{ExternalFlags, any_method};
use super::flags::{Flags, Subset};
use super::output::OutputFlags;
use crate::Result;
use crate::compare::{Choosing, Settings, compare};
use crate::data::Constraints;
use crate::method::{Method, Procedure, Rule, Sizes, Tuning};
use crate::options::{Declaration, Options};
use crate::report::Pace;

/// The options of a procedure, but for those that a comparison has its own flag or no use for.
struct Shared;

impl Subset for Shared {
    fn has(option: &Declaration) -> bool {
        !["k", "lambdas", "lambda", "nbest", "firth"].contains(&option.name)
    }
}

/// Run several methods on the same simulated data, and score them against the truth
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bestsub compare
  bestsub compare --design block --snr 1.22 --methods bss,lasso --rules best,bic --report block.html")]
pub struct Arguments {
    #[arg(help = format!("Any of {}", Method::known()))]
    #[arg(long, value_name = "METHOD,...", value_delimiter = ',', value_parser = any_method, default_values_t = Settings::default().methods)]
    methods: Vec<Method>,
    #[arg(help = format!("How to take one model from each path: best (which peeks at the truth), {}", Rule::known()))]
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
    /// The number of penalties on each penalised path
    #[arg(long, value_name = "N", default_value_t = Settings::default().lambdas)]
    lambdas: usize,
    /// Also measure each method's CPU time, which differs from run to run
    #[arg(long)]
    timing: bool,
    #[command(flatten)]
    design: DesignFlags,
    #[command(flatten)]
    tuning: Flags<Tuning>,
    #[command(flatten)]
    shared: Flags<Procedure, Shared>,
    #[command(flatten)]
    external: ExternalFlags,
    #[command(flatten)]
    constraints: Flags<Constraints>,
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        self.output.check(&self.design.inputs())?;
        self.shared.0.check_values()?;
        let (Procedure { time_limit, time_limit_per_k, work_limit, seed, .. }, mut options) =
            (self.shared.0.clone(), self.shared.0.given());
        options.retain(|name, _| name != "seed" && !name.contains("_limit"));
        let settings = Settings {
            design: self.design.settings(),
            replicates: self.replicates,
            methods: self.external.added_to(&self.methods)?,
            timing: self.timing,
            rules: self.rules,
            k: self.k,
            rule_k: self.rule_k,
            lambdas: self.lambdas,
            time_limit,
            time_limit_per_k,
            work_limit,
            tuning: self.tuning.0,
            options,
            constraints: self.constraints.0,
            seed,
        };
        let matrix = self.design.read(session)?;
        self.output.deliver(session, &compare(&settings, matrix, session.control(Pace::of_comparison()))?)
    }
}
