//! The one description of a selection procedure, which every workflow takes.

mod checks;
mod chooser;
mod method;
mod rule;
mod selectors;
mod sizes;
mod survey;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use method::Method;
pub use rule::Rule;
pub use sizes::Sizes;
pub use survey::{Support, Survey};

use super::Selector;
use super::tuning::Tuning;
use crate::data::{Dataset, Sample};
use crate::{DEFAULT_SEED, Limits, Result, family};

/// Whether p is large for n, which counts events in a Cox model. From here on BIC admits several noise terms, and a
/// model of n/2 terms can be picked for its fit.
pub fn has_many_columns(p: usize, n: usize) -> bool {
    2 * p >= n
}

fn is_crowded(data: &Dataset) -> bool {
    has_many_columns(data.p(), family::effective_size(&Sample::whole(data)))
}

/// A method, its settings, and the rule that chooses one of its models.
///
/// ```
/// use bestsub::method::Procedure;
///
/// let procedure = Procedure { select: Some("cv-1se".parse()?), ..Procedure::new("enet:0.1".parse()?) };
/// # Ok::<(), bestsub::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Procedure {
    /// The method.
    pub method: Method,
    /// The numbers of terms, forced ones included. A penalised method gives its first model of each size.
    ///
    /// Without them a penalised method gives its whole grid, and the others take 1 to 15. A rule then chooses
    /// among all sizes up to min(p, n/2), and where p >= n up to about n / ln p. No cap holds for backward
    /// elimination or for cross-validation over a grid.
    pub k: Option<Sizes>,
    /// The rule that chooses one model.
    pub select: Option<Rule>,
    /// The penalties of a penalised method, in place of its automatic grid.
    pub lambda: Option<Vec<f64>>,
    /// The length of that grid: 100 unless given.
    pub lambdas: Option<usize>,
    /// The grid's last penalty over its first: 1e-4 unless given, or 1e-2 where n < p.
    pub lambda_min_ratio: Option<f64>,
    /// Best subset's penalty on the squared coefficients of unit-length columns.
    pub ridge: f64,
    /// How many of the best subsets of each size to find.
    pub nbest: usize,
    /// A bound on the size of every coefficient, in the data's units, for HiGHS to assume.
    pub big_m: Option<f64>,
    /// Seconds for best subset on all sizes of one data set.
    pub time_limit: Option<f64>,
    /// Seconds for best subset on each size.
    pub time_limit_per_k: Option<f64>,
    /// Counted effort for best subset on all sizes of one data set, a unit being about a CPU second.
    pub work_limit: Option<f64>,
    /// The constants of the rules.
    pub tuning: Tuning,
    /// The seed of folds and half-samples.
    pub seed: u64,
}

impl Default for Procedure {
    fn default() -> Self {
        Self::new(Method::default())
    }
}

impl Procedure {
    /// The method with its default settings, no rule and no limit.
    pub fn new(method: Method) -> Self {
        Self {
            method,
            k: None,
            select: None,
            lambda: None,
            lambdas: None,
            lambda_min_ratio: None,
            ridge: 0.0,
            nbest: 1,
            big_m: None,
            time_limit: None,
            time_limit_per_k: None,
            work_limit: None,
            tuning: Tuning::default(),
            seed: DEFAULT_SEED,
        }
    }

    /// Gives best subset this time limit, unless it has a limit of any kind.
    pub(crate) fn or_time_limit(self, seconds: f64) -> Self {
        if self.lacks_limit() { Self { time_limit: Some(seconds), ..self } } else { self }
    }

    /// Gives best subset this work limit, unless it has a limit of any kind.
    pub(crate) fn or_work_limit(self, units: f64) -> Self {
        if self.lacks_limit() { Self { work_limit: Some(units), ..self } } else { self }
    }

    /// Gives the procedure its method's usual rule, unless it has a rule or already names one model.
    pub fn or_default_rule(self, data: &Dataset) -> Self {
        let one_size = self.k.as_ref().is_some_and(|sizes| sizes.as_slice().len() == 1);
        let one_penalty = self.lambda.as_ref().is_some_and(|penalties| penalties.len() == 1);
        let usual = (!one_size && !one_penalty).then(|| self.method.default_rule(is_crowded(data)));
        Self { select: self.select.or(usual), ..self }
    }

    /// A reason to doubt the procedure on these data that is known before any work.
    pub fn caution(&self, data: &Dataset) -> Option<String> {
        let rule =
            self.select.filter(|&rule| self.criterion(rule).is_some_and(|own| !own.counts_models()))?;
        let (p, n, rule) = (data.p(), data.n(), rule.in_words());
        is_crowded(data).then(|| {
            format!("With {p} columns for {n} rows {rule} chooses too many terms; ebic, mbic2 and cv allow for that.")
        })
    }

    /// The limits in the solver's terms. One too long to count is no limit.
    pub fn limits(&self) -> Limits {
        let duration = |seconds| Duration::try_from_secs_f64(seconds).ok();
        Limits {
            time: self.time_limit.and_then(duration),
            time_per_size: self.time_limit_per_k.and_then(duration),
            work: self.work_limit,
        }
    }

    /// Checks the procedure against the data, and gives what runs it on any sample of them.
    ///
    /// Sizes that the data allow but a smaller sample does not are left out of that sample's path.
    pub fn selector(&self, data: &Dataset) -> Result<Box<dyn Selector>> {
        self.check_for(data)?;
        Ok(match self.select {
            None => self.plain(data, self.limits()),
            // Elimination stops by itself, which matters when it is run millions of times.
            Some(rule) if self.method == Method::Backward && self.step_rule(rule).is_some() => {
                let sizes = self.k.as_ref().map(|sizes| sizes.as_slice().to_vec());
                Box::new(self.stepwise(sizes, self.step_rule(rule)))
            }
            Some(rule) => Box::new(chooser::Tuned { procedure: self.clone(), rule }),
        })
    }

    fn lacks_limit(&self) -> bool {
        let limits = [self.time_limit, self.time_limit_per_k, self.work_limit];
        matches!(self.method, Method::BestSubset(_)) && limits.iter().all(Option::is_none)
    }
}
