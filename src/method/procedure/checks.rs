//! What a procedure refuses, each with the cause.

use super::{Method, Procedure, Rule};
use crate::data::{Dataset, Response};
use crate::error::{option, option_set};
use crate::method::best_subset::Backend;
use crate::{Error, Result};

/// More penalties than anyone can tell apart.
const LONGEST_GRID: usize = 1_000_000;
/// The coefficients that the models of a path may hold, a model's other fields counting as 20. Named, they take 1 GB.
const MOST_PATH_VALUES: usize = 10_000_000;
/// A grid of the length that `compare` uses is never refused.
const USUAL_GRID: usize = 1000;

fn require(met: bool, message: impl FnOnce() -> String) -> Result<()> {
    if met { Ok(()) } else { Err(Error::input(message())) }
}

impl Procedure {
    /// Checks the settings against each other, so that they can be refused before any data are read.
    pub fn check(&self) -> Result<()> {
        self.check_owners()?;
        self.check_numbers()?;
        self.tuning.check()?;
        self.select.map_or(Ok(()), |rule| self.check_rule(rule))
    }

    /// Checks the settings against each other and against the data.
    pub fn check_for(&self, data: &Dataset) -> Result<()> {
        self.check()?;
        self.check_sizes(data)?;
        self.check_grid(data)?;
        let linear = matches!(data.response(), Response::Linear(_));
        require(linear || self.method != Method::BestSubset(Backend::Highs), || {
            format!("HiGHS solves linear models only: use {}", option_set("backend", "native"))
        })?;
        self.select.map_or(Ok(()), |rule| self.check_rule_for(rule, data))
    }

    /// Refuses limits that the method would ignore: no other than best subset has anything to give at a limit.
    pub(crate) fn check_limits(&self) -> Result<()> {
        let given = self.named_limits().into_iter().find(|(_, value)| value.is_some());
        given.map_or(Ok(()), |(name, _)| {
            require(matches!(self.method, Method::BestSubset(_)), || {
                format!("{} is for {}, not {}", option(name), option_set("method", "bss"), self.method)
            })
        })
    }

    fn named_limits(&self) -> [(&str, Option<f64>); 3] {
        [
            ("time_limit", self.time_limit),
            ("time_limit_per_k", self.time_limit_per_k),
            ("work_limit", self.work_limit),
        ]
    }

    fn check_grid(&self, data: &Dataset) -> Result<()> {
        let widest = if self.method.alpha() == Some(1.0) { data.p().min(data.n()) } else { data.p() };
        let longest = USUAL_GRID.max(MOST_PATH_VALUES / (widest + 20));
        let lengths = [("lambdas", self.lambdas), ("lambda", self.lambda.as_ref().map(Vec::len))];
        lengths.into_iter().try_for_each(|(name, length)| {
            require(length.is_none_or(|length| length <= longest), || {
                format!("{}: a path on these data can hold at most {longest} penalties", option(name))
            })
        })
    }

    /// A setting of another method is refused, since ignoring it would mislead.
    fn check_owners(&self) -> Result<()> {
        let best_subset = (matches!(self.method, Method::BestSubset(_)), &option_set("method", "bss"));
        let highs = (self.method == Method::BestSubset(Backend::Highs), &option_set("backend", "highs"));
        let penalised =
            (self.method.alpha().is_some(), &format!("{} and enet", option_set("method", "lasso")));
        let settings = [
            ("lambda", self.lambda.is_some(), penalised),
            ("lambdas", self.lambdas.is_some(), penalised),
            ("lambda_min_ratio", self.lambda_min_ratio.is_some(), penalised),
            ("ridge", self.ridge != 0.0, best_subset),
            ("nbest", self.nbest != 1, best_subset),
            ("big_m", self.big_m.is_some(), highs),
        ];
        for (name, given, (owned, owner)) in settings {
            require(!given || owned, || format!("{} is for {owner}, not {}", option(name), self.method))?;
        }
        let grid = self.lambdas.is_some() || self.lambda_min_ratio.is_some();
        require(self.lambda.is_none() || !(grid || self.k.is_some()), || {
            format!(
                "{} gives the penalties, so it cannot go with {}, {} or {}",
                option("lambda"),
                option("k"),
                option("lambdas"),
                option("lambda_min_ratio")
            )
        })
    }

    fn check_numbers(&self) -> Result<()> {
        if let Some(alpha) = self.method.alpha() {
            self.method.with_alpha(alpha)?;
        }
        let limits = self.named_limits();
        let penalties = self.lambda.iter().flatten().map(|&lambda| ("lambda", Some(lambda)));
        for (name, value) in limits.into_iter().chain([("ridge", Some(self.ridge))]).chain(penalties) {
            let Some(value) = value else { continue };
            require(value.is_finite() && value >= 0.0, || {
                format!("{} must be finite and not negative, not {value}", option(name))
            })?;
        }
        require(self.big_m.is_none_or(|bound| bound.is_finite() && bound > 0.0), || {
            format!("{} must be finite and positive", option("big_m"))
        })?;
        require(self.lambda.as_ref().is_none_or(|given| !given.is_empty()), || {
            format!("{} needs at least one penalty", option("lambda"))
        })?;
        require(self.lambdas.is_none_or(|count| (2..=LONGEST_GRID).contains(&count)), || {
            format!("{} must be between 2 and {LONGEST_GRID}", option("lambdas"))
        })?;
        require(self.lambda_min_ratio.is_none_or(|ratio| ratio > 0.0 && ratio < 1.0), || {
            format!("{} must lie between 0 and 1", option("lambda_min_ratio"))
        })?;
        require(self.nbest >= 1, || format!("{} must be at least 1", option("nbest")))
    }

    fn check_sizes(&self, data: &Dataset) -> Result<()> {
        let Some(sizes) = &self.k else { return Ok(()) };
        let (smallest, largest, terms) = (sizes.as_slice()[0], sizes.largest(), data.terms().len());
        let forced = data.forced_terms().len();
        require(largest <= terms, || {
            format!("{} is impossible: the data have {terms} terms", option_set("k", largest))
        })?;
        require(smallest >= forced, || {
            format!(
                "{} is impossible: k counts the {forced} terms of {}",
                option_set("k", smallest),
                option("include")
            )
        })?;
        let shrunk = self.ridge > 0.0 || self.method.alpha().is_some_and(|alpha| alpha < 1.0);
        let room = data.n().saturating_sub(usize::from(data.has_intercept()));
        require(shrunk || largest <= room, || {
            format!(
                "{} is impossible: {} rows can estimate at most {room} terms",
                option_set("k", largest),
                data.n()
            )
        })
    }

    /// Checks that the method can be tuned by this rule.
    pub(crate) fn check_rule(&self, rule: Rule) -> Result<()> {
        let stepwise = matches!(self.method, Method::Forward | Method::Backward);
        match rule {
            Rule::Significance(level) => {
                require(level > 0.0 && level < 1.0, || format!("{rule} needs a level between 0 and 1"))?;
                require(stepwise, || format!("{rule} is for forward and backward, not {}", self.method))
            }
            Rule::Stability => require(self.lambda.is_none(), || {
                format!(
                    "stability selection follows the path to a size of its own, so it cannot go with {}",
                    option("lambda")
                )
                .into()
            }),
            _ => Ok(()),
        }
    }

    /// Checks that the method can be tuned by this rule on these data.
    pub(crate) fn check_rule_for(&self, rule: Rule, data: &Dataset) -> Result<()> {
        self.check_rule(rule)?;
        let (n, p, folds) = (data.n(), data.p(), self.tuning.folds);
        match rule {
            Rule::Cp => {
                let linear = matches!(data.response(), Response::Linear(_));
                require(linear, || "Cp is for linear models: use aic".into())?;
                require(p + usize::from(data.has_intercept()) < n, || {
                    format!("Cp needs the full model's variance, which {n} rows cannot give for {p} columns")
                })
            }
            Rule::Cv | Rule::CvOneSe => {
                require(folds <= n, || format!("{folds} folds need as many rows, and the data have {n}"))
            }
            Rule::Stability => {
                require(n >= 4, || format!("half-samples need at least 4 rows, and the data have {n}"))
            }
            _ => Ok(()),
        }
    }
}
