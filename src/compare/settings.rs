//! What a comparison is asked for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::Constraints;
use crate::error::option;
use crate::method::{Method, Procedure, Rule, Sizes, Tuning};
use crate::options::{Given, Options};
use crate::replicate::{Design, DesignSettings};
use crate::{DEFAULT_SEED, Error, Result};

const MOST_REPLICATES: usize = 100_000_000;
/// Best subset's default effort on a replicate that it can expect to prove. Few come near it.
const WORK_TO_PROVE: f64 = 30.0;

/// How one model is taken from a method's path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Choosing {
    /// `best`: the model with the highest score. It peeks at the truth, so no analyst could use it.
    Best,
    /// A rule that sees only the data.
    Rule(Rule),
}

/// The design, methods and limits of a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How the data are simulated.
    pub design: DesignSettings,
    /// How many data sets are simulated.
    pub replicates: usize,
    /// The methods. Differences in F1 are taken from the first.
    pub methods: Vec<Method>,
    /// The ways of choosing a model. Each is applied to every method that it suits.
    pub rules: Vec<Choosing>,
    /// The sizes: 1 to 15 unless given, widened to 1.5 times the number of true predictors.
    pub k: Option<Sizes>,
    /// The sizes among which criteria and cross-validation choose in best subset and the stepwise methods.
    /// Unless given, they are those of a [`Procedure`] without `k`.
    pub rule_k: Option<Sizes>,
    /// The number of penalties on a penalised path.
    pub lambdas: usize,
    /// Seconds for best subset on all sizes of one data set.
    pub time_limit: Option<f64>,
    /// Seconds for best subset on each size.
    pub time_limit_per_k: Option<f64>,
    /// Counted effort for best subset on one data set. With no limit at all, one is chosen for the design.
    pub work_limit: Option<f64>,
    /// The constants of the rules.
    pub tuning: Tuning,
    /// Any other options of a [`Procedure`] or its rule, by name. Each goes to the methods that read it.
    #[serde(skip_serializing_if = "Given::is_empty")]
    pub options: Given,
    /// Whether to measure each method's CPU time, which differs from run to run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub timing: bool,
    /// Which subsets of the predictors are admissible.
    #[serde(skip_serializing_if = "Constraints::is_default")]
    pub constraints: Constraints,
    /// The seed of the replicates.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let nets = [0.1, 0.5].map(Method::ElasticNet);
        Self {
            design: DesignSettings::default(),
            replicates: 20,
            methods: [Method::default(), Method::Forward, Method::Lasso].into_iter().chain(nets).collect(),
            rules: vec![Choosing::Best],
            k: None,
            rule_k: None,
            lambdas: 1000,
            time_limit: None,
            time_limit_per_k: None,
            work_limit: None,
            tuning: Tuning::default(),
            options: Given::new(),
            constraints: Constraints::default(),
            timing: false,
            seed: DEFAULT_SEED,
        }
    }
}

impl Settings {
    /// Checks the lists, and fills in the sizes and the limit that suit the design.
    pub(super) fn resolve(&self, design: &Design) -> Result<Self> {
        if !(1..=MOST_REPLICATES).contains(&self.replicates) {
            let given = self.replicates;
            return Err(Error::input(format!("replicates must be from 1 to {MOST_REPLICATES}, not {given}")));
        }
        check_list("method", &self.methods)?;
        check_list("rule", &self.rules)?;
        for name in self.options.keys().filter(|name| Procedure::declares(name)) {
            if !self.methods.iter().any(|method| method.takes(name)) {
                return Err(Error::input(format!("none of the methods takes {}", option(name))));
            }
        }
        let largest = (3 * design.true_count).div_ceil(2).max(15).min(design.p).min(design.n - 2);
        let searches = self.methods.iter().any(|method| method.is_search());
        let timed = self.time_limit.or(self.time_limit_per_k).is_some();
        let k = self.k.clone().map_or_else(|| Sizes::new(1..=largest), Ok)?;
        Ok(Self {
            work_limit: self.work_limit.or((searches && !timed).then(|| usual_work(design, k.largest()))),
            k: Some(k),
            ..self.clone()
        })
    }

    /// The sizes, once they are decided.
    pub fn sizes(&self) -> &[usize] {
        self.k.as_ref().map_or(&[], Sizes::as_slice)
    }

    /// The method with those of the options that it reads.
    pub(super) fn procedure(&self, method: Method) -> Result<Procedure> {
        let Self { lambdas, time_limit, time_limit_per_k, work_limit, .. } = *self;
        let shared = Procedure {
            lambdas: Some(lambdas),
            time_limit,
            time_limit_per_k,
            work_limit,
            ..Procedure::default()
        };
        let mut options = shared.given();
        options.extend(self.options.clone());
        options.retain(|name, _| method.takes(name) || !Procedure::declares(name));
        Procedure {
            k: self.k.clone().filter(|_| method.selects()),
            tuning: self.tuning.clone(),
            ..Procedure::new(method)
        }
        .with_options(&options)
    }
}

/// Where proofs are out of reach, a tenth of a unit finds selections as good as ten times more does, at p = 1000
/// and k up to 15 (`docs/papers/hanke2023.md`). Larger problems get more, in proportion to p k^2.
fn usual_work(design: &Design, largest_size: usize) -> f64 {
    if 4 * design.p <= design.n || design.p <= 50.min(design.n - 2) {
        return WORK_TO_PROVE;
    }
    design.p.div_ceil(1000) as f64 * (largest_size.max(1).div_ceil(15) as f64).powi(2) / 10.0
}

fn check_list<T: PartialEq + fmt::Display>(kind: &str, items: &[T]) -> Result<()> {
    match items.iter().enumerate().find(|(place, item)| items[..*place].contains(item)) {
        Some((_, repeated)) => Err(Error::input(format!("the {kind} {repeated} is listed twice"))),
        None if items.is_empty() => Err(Error::input(format!("a comparison needs at least one {kind}"))),
        None => Ok(()),
    }
}

impl Choosing {
    /// The rule, unless the choice peeks at the truth.
    pub fn rule(self) -> Option<Rule> {
        match self {
            Self::Best => None,
            Self::Rule(rule) => Some(rule),
        }
    }
}

impl fmt::Display for Choosing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Best => formatter.write_str("best"),
            Self::Rule(rule) => rule.fmt(formatter),
        }
    }
}

impl FromStr for Choosing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("best") {
            return Ok(Self::Best);
        }
        let or_best = |error| Error::input(format!("{error}; or best, for the best possible score"));
        text.parse().map(Self::Rule).map_err(or_best)
    }
}

impl TryFrom<String> for Choosing {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse().or_else(|_| Rule::stored(&text).map(Self::Rule))
    }
}

impl From<Choosing> for String {
    fn from(choosing: Choosing) -> Self {
        choosing.to_string()
    }
}
