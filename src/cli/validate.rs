//! `bestsub validate`.

use std::path::{Path, PathBuf};

use clap::ValueHint;

use super::Session;
use super::data_flags::DataFlags;
use super::external_flags::{ExternalFlags, any_method};
use super::flags::{Flags, Subset};
use super::output::OutputFlags;
use crate::Result;
use crate::data::Dataset;
use crate::error::{option, option_set, require_all};
use crate::method::{Method, Procedure, Rule, Tuning};
use crate::options::{Declaration, Options};
use crate::replicate::write_rows;
use crate::report::{Pace, write_atomically};
use crate::validate::{RepeatedFolds, Scheme, Settings, validate};

const EXAMPLES: &str = "Without --rules, stepwise methods choose by AIC, best subset by BIC, and penalised methods by \
cross-validation. Best subset gets 2 units of work for each training set unless it is given a limit.

Examples:
  bestsub validate data/diabetes.csv -y y
  bestsub validate data/veteran.csv -y time --event status --family cox --methods backward --scheme bootstrap
  bestsub validate data/birthwt.csv -y low --family logistic --exclude bwt --methods bss --rules aic,bic --report validate.html";

/// The options of a procedure and its rule, but for those that a validation has its own flag or no use for.
struct Shared;

impl Subset for Shared {
    fn has(option: &Declaration) -> bool {
        !["folds", "seed", "nbest", "within", "max_models"].contains(&option.name)
    }
}

/// Find which method predicts best: cross-validation, the bootstrap or a test file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    data: DataFlags,
    #[arg(help = format!("Any of {}", Method::known()), help_heading = "Method", alias = "method", short)]
    #[arg(long, value_name = "METHOD,...", value_delimiter = ',', value_parser = any_method, default_values_t = Settings::default().methods)]
    methods: Vec<Method>,
    #[arg(help = format!("Any of {} [default: each method's usual one]", Rule::known()), help_heading = "Method")]
    #[arg(long, value_name = "RULE,...", value_delimiter = ',', alias = "select")]
    rules: Vec<Rule>,
    /// Score the models of all the data on this file, which has the same columns
    #[arg(long, value_name = "FILE", help_heading = "Validation", value_hint = ValueHint::FilePath)]
    test: Option<PathBuf>,
    #[command(flatten)]
    settings: Flags<Settings>,
    /// Write a line for each repeat to this file, with the fold of each row in use
    #[arg(long, value_name = "FILE", help_heading = "Validation")]
    save_folds: Option<PathBuf>,
    /// Write the bootstrap samples to this file, in the form that --bootstrap-rows reads
    #[arg(long, value_name = "FILE", help_heading = "Validation", conflicts_with = "bootstrap_rows")]
    save_bootstrap_rows: Option<PathBuf>,
    #[command(flatten)]
    tuning: Flags<Tuning, Shared>,
    #[command(flatten)]
    shared: Flags<Procedure, Shared>,
    #[command(flatten)]
    external: ExternalFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<()> {
        let settings = Settings {
            methods: self.external.added_to(&self.methods)?,
            rules: self.rules.clone(),
            options: self.shared.0.given().into_iter().chain(self.tuning.0.given()).collect(),
            by_size: self.settings.0.by_size || self.output.has_figures(),
            ..self.settings.0.clone()
        };
        settings.check(self.test.is_some())?;
        self.check_paths(&settings)?;
        let data = self.data.read(session)?;
        let test = self.test.as_ref().map(|path| self.data.table.read(path, false)).transpose()?;
        self.export(&data.dataset, &settings)?;
        let control = session.control(Pace::of_validation(&settings, test.is_some()));
        let result = validate(&data, test, &settings, control)?;
        if let Some(test) = &result.test {
            test.notes().iter().for_each(|note| session.note(format!("{}: {note:#}", test.source)));
        }
        self.output.deliver(session, &result)
    }

    fn check_paths(&self, settings: &Settings) -> Result<()> {
        let only_for = |path: &Option<PathBuf>, name, scheme, word| {
            let applies = settings.scheme == scheme && self.test.is_none();
            (path.is_none() || applies, format!("{} is for {}", option(name), option_set("scheme", word)))
        };
        require_all([
            only_for(&self.save_folds, "save_folds", Scheme::Cv, "cv"),
            only_for(&self.save_bootstrap_rows, "save_bootstrap_rows", Scheme::Bootstrap, "bootstrap"),
            (
                self.data.path != Path::new("-") || self.test.as_ref() != Some(&self.data.path),
                "the data and the test data cannot both come from standard input".into(),
            ),
        ])?;
        let inputs = self.test.iter().chain(&settings.bootstrap_rows).map(PathBuf::as_path);
        let saved = self.save_folds.iter().chain(&self.save_bootstrap_rows);
        self.output.check_with(inputs.chain(self.data.inputs()).collect(), saved)
    }

    fn export(&self, data: &Dataset, settings: &Settings) -> Result<()> {
        if let Some(path) = &self.save_folds {
            let folds = RepeatedFolds::new(data, settings)?;
            write_atomically(path, |out| folds.write(out))?;
        }
        let Some(path) = &self.save_bootstrap_rows else { return Ok(()) };
        let samples = settings.bootstrap_samples(data)?;
        write_atomically(path, |out| write_rows(&samples, out))
    }
}
