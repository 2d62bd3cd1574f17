//! What a validation is asked for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::data::Dataset;
use crate::error::{option, option_set, require_all};
use crate::evaluation::Measure;
use crate::method::{Method, Procedure, Rule};
use crate::options::{Given, Options, keywords, options};
use crate::stability::DEFAULT_WORK_LIMIT;
use crate::wording::listed;
use crate::{DEFAULT_SEED, Error, Result};

/// Every resample's scores are kept, so that any two methods can be paired.
const MOST_RESAMPLES: usize = 100_000;

keywords! {
    /// Where the rows come from that a model has not seen.
    #[derive(Default)]
    pub enum Scheme {
        /// Repeated cross-validation
        #[default]
        Cv = "cv",
        /// The apparent scores, less their optimism in bootstrap samples
        Bootstrap = "bootstrap",
        /// Other data; giving them implies it
        Test = "test",
    }
}

options! {
    /// The methods of a validation, and how they are validated.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Settings {
        /// The methods. Differences are taken from the first.
        pub methods: Vec<Method> = vec![Method::default(), Method::Forward, Method::Lasso];
        /// The rules. Each is applied to every method that it suits. Without any, each method has its usual one.
        pub rules: Vec<Rule> = Vec::new();
        /// Any options of a [`Procedure`] or its rule, by name. Each goes to the methods that read it.
        pub options: Given = Given::new();
        "Validation" {
            /// Where the rows come from that a model has not seen.
            scheme: Scheme = Scheme::Cv, "SCHEME";
            /// The folds of cross-validation.
            folds: usize = 10, "N", |&folds| folds >= 2 => "at least 2";
            /// How often cross-validation is repeated with other folds.
            repeats: usize = 10, "N", |&repeats| repeats >= 1 => "at least 1";
            /// The bootstrap samples. With test data they are of its rows, for standard errors.
            resamples: usize = 200, "N", |n| (2..=MOST_RESAMPLES).contains(n) => "from 2 to {MOST_RESAMPLES}";
            /// Replay these bootstrap samples: one a line, as comma-separated rows counted from 1.
            bootstrap_rows: Option<PathBuf> = None, "FILE";
            /// The folds with which the rule cv tunes a method, inside each training set.
            inner_folds: usize = 10, "N", |&folds| folds >= 2 => "at least 2";
            /// The measure that ranks the methods: unless given, RMSE in a linear model and otherwise the deviance.
            measure: Option<Measure> = None, "MEASURE";
            /// For Cox, the time at which calibration curves compare risks: unless given, the median time of an event.
            horizon: Option<f64> = None, "TIME", |time| time.is_finite() => "finite";
            /// Also validate each method's models of 0 to 15 terms. A report implies it.
            by_size: bool = false;
        }
        "Running" {
            /// The seed of every random draw.
            seed: u64 = DEFAULT_SEED, "N";
        }
    }
}

impl Settings {
    /// Checks the settings against each other, so that they can be refused before any data are read.
    pub fn check(&self, has_test_data: bool) -> Result<()> {
        self.check_values()?;
        let (scheme, given) = (if has_test_data { Scheme::Test } else { self.scheme }, self.given());
        let only_for = |name: &str, applies: bool, owner: &str| {
            let advice = if name == "folds" {
                format!("; the rule cv has {}", option("inner_folds"))
            } else {
                String::new()
            };
            (
                applies || !given.contains_key(name),
                format!("{} is for {}{advice}", option(name), option_set("scheme", owner)),
            )
        };
        require_all([
            (
                self.scheme != Scheme::Test || has_test_data,
                format!("{} needs {}", option_set("scheme", "test"), option("test")),
            ),
            (
                self.scheme != Scheme::Bootstrap || !has_test_data,
                format!("give {} or {}, not both", option("test"), option_set("scheme", "bootstrap")),
            ),
            only_for("folds", scheme == Scheme::Cv, "cv"),
            only_for("repeats", scheme == Scheme::Cv, "cv"),
            only_for("resamples", scheme != Scheme::Cv, "bootstrap"),
            only_for("bootstrap_rows", scheme == Scheme::Bootstrap, "bootstrap"),
            (
                self.folds.saturating_mul(self.repeats) <= MOST_RESAMPLES,
                format!("{} times {} must be at most {MOST_RESAMPLES}", option("folds"), option("repeats")),
            ),
        ])?;
        self.procedures().map(drop)
    }

    /// Each method with each rule that suits it, and with those of the options that it reads.
    fn procedures(&self) -> Result<Vec<Procedure>> {
        require_all([(!self.methods.is_empty(), "a validation needs at least one method")])?;
        let is_read =
            |method: Method, name: &str| !Procedure::declares(name) || Procedure::new(method).reads(name);
        if let Some(name) =
            self.options.keys().find(|name| !self.methods.iter().any(|&method| is_read(method, name)))
        {
            return Err(Error::input(format!("none of the methods takes {}", option(name))));
        }
        let (mut procedures, mut refusals) = (Vec::<Procedure>::new(), Vec::new());
        for &method in &self.methods {
            let mut options = self.options.clone();
            options.retain(|name, _| is_read(method, name));
            let mut plain = Procedure { seed: self.seed, ..Procedure::new(method) };
            plain.tuning.folds = self.inner_folds;
            let plain = plain.with_options(&options)?;
            plain.check()?;
            let before = procedures.len();
            for &rule in &self.rules {
                let procedure = Procedure { select: Some(rule), ..plain.clone() };
                match procedure.check() {
                    Ok(()) => procedures.push(procedure),
                    Err(refusal) => refusals.push((rule, refusal)),
                }
            }
            procedures.extend(self.rules.is_empty().then_some(plain));
            if procedures.len() == before {
                return Err(refusals.swap_remove(refusals.len() - 1).1);
            }
        }
        let is_used = |rule| procedures.iter().any(|procedure| procedure.select == Some(rule));
        if let Some((_, refusal)) = refusals.into_iter().find(|&(rule, _)| !is_used(rule)) {
            return Err(refusal);
        }
        match (1..procedures.len()).find(|&place| procedures[..place].contains(&procedures[place])) {
            Some(place) => Err(Error::input(format!("{} is listed twice", title(&procedures[place])))),
            None => Ok(procedures),
        }
    }

    /// The same, each with the rule and the limit that it gets on these data.
    pub(super) fn procedures_for(&self, data: &Dataset) -> Result<Vec<Procedure>> {
        let complete =
            |procedure: Procedure| procedure.or_default_rule(data).or_work_limit(DEFAULT_WORK_LIMIT);
        Ok(self.procedures()?.into_iter().map(complete).collect())
    }

    /// The measure that ranks the methods on these data.
    pub(super) fn ranking_measure(&self, data: &Dataset) -> Result<Measure> {
        let mut ranking = Measure::of(data.response().family()).to_vec();
        ranking.retain(|measure| measure.direction().is_some());
        let (measure, family) = (self.measure.unwrap_or(ranking[0]), data.family().title);
        let names = listed(ranking.iter().map(|measure| measure.name()));
        let refusal =
            format!("{} cannot rank {family} models; {names} can", option_set("measure", measure.name()));
        require_all([(ranking.contains(&measure), refusal)]).map(|()| measure)
    }
}

/// A procedure's method and rule, as in `lasso by cv`.
pub(super) fn title(procedure: &Procedure) -> String {
    procedure
        .select
        .map_or_else(|| procedure.method.to_string(), |rule| format!("{} by {rule}", procedure.method))
}
