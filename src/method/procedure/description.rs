//! A procedure as users write it and saved results hold it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::tuning::Tuning;
use crate::error::{option, option_set};
use crate::method::Variant;
use crate::method::algorithm::Algorithm;
use crate::method::candidates::Tuner;
use crate::method::named::Named;
use crate::method::sizes::Sizes;
use crate::method::stepwise::Origin;
use crate::options::{Given, Options, not_negative, options, positive};
use crate::wording::listed;
use crate::{DEFAULT_SEED, Error, Result};

/// More penalties than anyone can tell apart.
const LONGEST_GRID: usize = 1_000_000;

/// So many near-best models are refitted in seconds, and make a few megabytes of JSON.
const USUAL_MODELS: usize = 10_000;

fn is_usual_room(models: &usize) -> bool {
    *models == USUAL_MODELS
}

/// Checks a method's parameter and its options into settings of its own.
pub type BuildMethod = dyn Fn(Option<f64>, &Procedure) -> Result<Arc<dyn Algorithm>> + Sync;
/// The same for a rule.
pub type BuildRule = dyn Fn(Option<f64>, &Procedure) -> Result<Arc<dyn Tuner>> + Sync;

/// A selection method: `bss`, `forward`, `enet:0.1`, or one of your own.
pub type Method = Named<BuildMethod>;
/// A way of choosing one model without knowing the truth: `bic`, `cv`, `p=0.157`, or one of your own.
pub type Rule = Named<BuildRule>;

impl Method {
    /// Your own method, under a name that no other has. Any [`Selector`](crate::method::Selector) will do.
    pub fn custom(name: &str, method: impl Algorithm + 'static) -> Result<Self> {
        let method: Arc<dyn Algorithm> = Arc::new(method);
        Self::leaked(name, Box::new(move |_, _: &Procedure| Ok(method.clone())))
    }

    /// Whether its path runs along a grid of penalties.
    pub fn is_penalised(self) -> bool {
        self.takes("lambdas")
    }

    /// Whether it leaves terms out, as all but ridge regression do.
    pub fn selects(self) -> bool {
        Procedure::new(self).algorithm().ok().is_none_or(|method| method.selects())
    }

    /// Whether it is a search that gives certificates, and stops at a limit.
    pub fn is_search(self) -> bool {
        self.takes("work_limit")
    }

    /// The error for a procedure's option that this method does not read.
    pub(crate) fn refusal_of(self, name: &str) -> Error {
        self.refusal_for(name, Self::taking(name))
    }

    /// The same for any option, given the methods that read it.
    pub(crate) fn refusal_for(self, name: &str, owners: impl IntoIterator<Item = &'static str>) -> Error {
        let spelt =
            |(place, owner)| if place == 0 { option_set("method", owner) } else { String::from(owner) };
        Error::input(format!(
            "{} is for {}, not {self}",
            option(name),
            listed(owners.into_iter().enumerate().map(spelt))
        ))
    }
}

impl Rule {
    /// Your own rule, under a name that no other has.
    pub fn custom(name: &str, rule: impl Tuner + 'static) -> Result<Self> {
        let rule: Arc<dyn Tuner> = Arc::new(rule);
        Self::leaked(name, Box::new(move |_, _: &Procedure| Ok(rule.clone())))
    }
}

options! {
    /// A method, its options, and the rule that chooses one of its models.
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
        pub method: Method = Method::default();
        /// The rule that chooses one model.
        pub select: Option<Rule> = None;
        /// The constants of the rules.
        pub tuning: Tuning = Tuning::default();
        "Method" {
            /// The numbers of terms, forced ones included: 5, 1..15 or 2,4,8. Unless given, 1..15, a penalised
            /// method's whole grid, or all that a rule may choose.
            k: Option<Sizes> = None, "SIZES";
            /// Penalties on glmnet's scale, in place of the automatic grid.
            lambda: Option<Vec<f64>> = None, "L,...", not_negative => "finite and not negative";
            /// The length of the automatic grid: 100 unless given.
            lambdas: Option<usize> = None, "N", |n| (2..=LONGEST_GRID).contains(n) => "between 2 and {LONGEST_GRID}";
            /// The grid's last penalty over its first: 0.0001 unless given, or 0.01 where n < p.
            lambda_min_ratio: Option<f64> = None, "RATIO", |&ratio| ratio > 0.0 && ratio < 1.0 => "between 0 and 1";
            /// Penalise the columns of a factor or group singly, as glmnet does.
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            split_factors: bool = false;
            /// The Lasso's shares in the relaxed Lasso: ten from 0 to 1 unless given.
            #[serde(skip_serializing_if = "Option::is_none")]
            relax: Option<Vec<f64>> = None, "GAMMA,...", |gamma| (0.0..=1.0).contains(gamma) => "from 0 to 1";
            /// The model that `stepwise` starts from under a rule: the full one unless p is large for n.
            #[serde(skip_serializing_if = "Option::is_none")]
            origin: Option<Origin> = None, "MODEL";
            /// The ridge penalties that `bss-ridge` chooses among: seven from 0 to 3 unless given.
            #[serde(skip_serializing_if = "Option::is_none")]
            ridges: Option<Vec<f64>> = None, "L,...", not_negative => "finite and not negative";
            /// Best subset's penalty on the squared coefficients of unit-length columns.
            ridge: f64 = 0.0, "L", not_negative => "finite and not negative";
            /// How many of the best subsets of each size to find.
            nbest: usize = 1, "N", |&n| n >= 1 => "at least 1";
            /// With a criterion, also find every model that scores within this of the best.
            #[serde(skip_serializing_if = "Option::is_none")]
            within: Option<f64> = None, "DELTA", not_negative => "finite and not negative";
            /// The most of those models that are kept.
            #[serde(skip_serializing_if = "is_usual_room")]
            max_models: usize = USUAL_MODELS, "N", |&n| n >= 1 => "at least 1";
            /// A bound on the size of every coefficient, for HiGHS to assume in place of proved bounds.
            big_m: Option<f64> = None, "M", positive => "finite and positive";
            /// Estimate the chosen logistic model by Firth's penalised likelihood, with profile-likelihood intervals.
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            firth: bool = false;
        }
        "Limits on best subset (any one cancels the default)" {
            /// Seconds for all sizes of one data set.
            time_limit: Option<f64> = None, "SECONDS", not_negative => "finite and not negative";
            /// Seconds for each size.
            time_limit_per_k: Option<f64> = None, "SECONDS", not_negative => "finite and not negative";
            /// Counted effort, a unit being about a CPU second: the same result on every machine.
            work_limit: Option<f64> = None, "UNITS", not_negative => "finite and not negative";
        }
        "Running" {
            /// The seed of every random draw.
            seed: u64 = DEFAULT_SEED, "N";
        }
    }
}

impl Procedure {
    /// The method with its default settings, no rule and no limit.
    pub fn new(method: Method) -> Self {
        Self { method, ..Self::default() }
    }

    /// The same with options set by name, be they the method's or the rule's.
    pub fn with_options(mut self, options: &Given) -> Result<Self> {
        for (name, value) in options {
            if Tuning::declares(name) { self.tuning.set(name, value) } else { self.set(name, value) }?;
        }
        Ok(self)
    }

    /// The ridge penalty of a best subset that has this second parameter, or none.
    pub(crate) fn ridge_of(&self, variant: Option<Variant>) -> f64 {
        variant.and_then(Variant::ridge).unwrap_or(self.ridge)
    }

    /// Whether its model at this penalty and variant has shrunken coefficients, which have no standard errors.
    pub(crate) fn shrinks(&self, lambda: Option<f64>, variant: Option<Variant>) -> bool {
        lambda.is_some() || self.ridge_of(variant) > 0.0
    }

    /// Whether an option of this name would be read. Every method takes the sizes, the seed and the rules' constants.
    pub fn reads(&self, name: &str) -> bool {
        ["k", "seed", "firth"].contains(&name) || Tuning::declares(name) || self.method.takes(name)
    }
}
