//! What each column is for.

use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::data::Constraints;
use crate::error::{option, option_set, require_all};
use crate::formula::{Expression, Formula};
use crate::response::{Definition, FamilyName, Ties};
use crate::{Error, Result};

/// Columns that enter and leave a model as one term, written `NAME=a,b,c`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    /// The name of the term.
    pub name: String,
    /// The names of the columns.
    pub columns: Vec<String>,
}

impl FromStr for Group {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, columns) =
            text.split_once('=').map_or((text.replace(',', "+"), text), |(name, rest)| (name.into(), rest));
        let columns: Vec<String> = columns.split(',').map(|column| column.trim().into()).collect();
        if name.trim().is_empty() || columns.iter().any(String::is_empty) {
            return Err(Error::input("write a group as NAME=COLUMN,COLUMN"));
        }
        Ok(Self { name: name.trim().into(), columns })
    }
}

/// What each column of a [`Frame`](crate::data::Frame) is for. Columns without another role are the predictors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Roles {
    /// A formula in R's notation, in place of the response, the event and the predictors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// The response, or the time of a Cox model.
    pub response: String,
    /// The kind of model.
    pub family: FamilyName,
    /// The status column of a Cox model.
    pub event: Option<String>,
    /// The label that marks an event, in a logistic response or a Cox status; or several, separated by commas.
    pub positive: Option<String>,
    /// How a Cox model treats tied events.
    pub ties: Ties,
    /// The column of weights. Rows of weight 0 are left out.
    pub weights: Option<String>,
    /// The column that is added to the linear predictor, such as the logarithm of an exposure.
    pub offset: Option<String>,
    /// The columns whose combinations of values each have their own baseline hazard, in a Cox model.
    pub strata: Vec<String>,
    /// The column of times after which rows are at risk, in a Cox model.
    pub start: Option<String>,
    /// The column that names each row's subject. Its rows stay together, and standard errors are robust.
    pub cluster: Option<String>,
    /// The column that says how many rows each stands for.
    pub counts: Option<String>,
    /// The only predictors, if any are named.
    pub predictors: Vec<String>,
    /// Terms that every model holds.
    pub include: Vec<String>,
    /// Columns to ignore altogether.
    pub exclude: Vec<String>,
    /// Columns whose values are levels, whatever they look like.
    pub factors: Vec<String>,
    /// The reference level of some factors, by column.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub references: IndexMap<String, String>,
    /// Whether the missing values of a factor are a level of their own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub missing_level: bool,
    /// Whether dummy columns are terms of their own.
    pub split_factors: bool,
    /// Columns that enter and leave together.
    pub groups: Vec<Group>,
    /// Whether models go through the origin.
    pub no_intercept: bool,
    /// For a design that was computed elsewhere: the variables that terms are products of, in R's notation, from which
    /// their margins follow. A group lists each of its products.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub products: IndexMap<String, Vec<Vec<String>>>,
    /// Which subsets of terms are admissible.
    #[serde(skip_serializing_if = "Constraints::is_default")]
    pub constraints: Constraints,
    /// The column that gives each row's fold in cross-validation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_column: Option<String>,
    /// The number of candidate columns before they were screened, for EBIC and mBIC2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screened_from: Option<usize>,
}

impl Roles {
    /// A linear model of this column on all the others.
    pub fn linear(response: impl Into<String>) -> Self {
        Self { response: response.into(), ..Self::default() }
    }

    /// A logistic model of this column on all the others.
    pub fn logistic(response: impl Into<String>) -> Self {
        Self { family: FamilyName::Logistic, ..Self::linear(response) }
    }

    /// A Poisson model of this column of counts on all the others.
    pub fn poisson(response: impl Into<String>) -> Self {
        Self { family: FamilyName::Poisson, ..Self::linear(response) }
    }

    /// A Cox model of this time and status on all the other columns.
    pub fn cox(time: impl Into<String>, event: impl Into<String>) -> Self {
        Self { family: FamilyName::Cox, event: Some(event.into()), ..Self::linear(time) }
    }

    /// The model of a formula, such as `log(y) ~ ns(age, 3) + sex * dose`. It is linear, or Cox for `Surv`.
    pub fn formula(text: impl Into<String>) -> Self {
        Self { formula: Some(text.into()), ..Self::default() }
    }

    /// Checks the roles against each other, so that they can be refused before any data are read.
    pub fn check(&self) -> Result<()> {
        self.resolved().map(drop)
    }

    /// The checked roles, with those that a formula gives filled in, and that formula.
    pub(super) fn resolved(&self) -> Result<(Self, Option<Formula>)> {
        self.constraints.check()?;
        let formula = self.formula.as_deref().map(Formula::parse).transpose()?;
        let roles =
            formula.as_ref().map_or_else(|| Ok(self.clone()), |formula| self.with_those_of(formula))?;
        roles.check_family().map(|()| (roles, formula))
    }

    fn with_those_of(&self, formula: &Formula) -> Result<Self> {
        let name = |part: &Option<Expression>| part.as_ref().map(Expression::column_name);
        let strata = Vec::from_iter(formula.strata.iter().map(Expression::column_name));
        let is_survival = formula.event.is_some();
        let is_logical = formula.event.as_ref().is_some_and(Expression::is_logical);
        let roles = Self {
            response: formula.response.column_name(),
            family: if is_survival && self.family == FamilyName::default() {
                FamilyName::Cox
            } else {
                self.family
            },
            event: name(&formula.event),
            positive: self.positive.clone().or(is_logical.then(|| "TRUE".into())),
            start: name(&formula.start).or(self.start.clone()),
            offset: name(&formula.offset).or(self.offset.clone()),
            cluster: name(&formula.cluster).or(self.cluster.clone()),
            strata: if strata.is_empty() { self.strata.clone() } else { strata },
            no_intercept: self.no_intercept || !formula.has_intercept,
            ..self.clone()
        };
        let agrees = |name: &str, is_same: bool| {
            (
                is_same,
                format!("{} takes the place of {}: give one or the other", option("formula"), option(name)),
            )
        };
        let has_baseline = roles.family.definition().has_baseline;
        require_all([
            agrees("response", self.response.is_empty() || self.response == roles.response),
            agrees("event", self.event.is_none() || self.event == roles.event),
            agrees("predictors", self.predictors.is_empty()),
            agrees("start", self.start.is_none() || self.start == roles.start),
            agrees("offset", self.offset.is_none() || self.offset == roles.offset),
            agrees("cluster", self.cluster.is_none() || self.cluster == roles.cluster),
            agrees("strata", self.strata.is_empty() || self.strata == roles.strata),
            (
                is_survival == has_baseline,
                format!(
                    "{}: Surv(time, status) is the response of a Cox model, and of no other",
                    option("formula")
                ),
            ),
            (
                formula.strata.is_empty() || has_baseline,
                format!("{}: strata() is for Cox models", option("formula")),
            ),
        ])?;
        Ok(roles)
    }

    fn check_family(&self) -> Result<()> {
        let family = self.family.definition();
        let only_for = |name: &str, given: bool, applies: fn(&Definition) -> bool| {
            let families = option_set("family", FamilyName::those_that(applies));
            (!given || applies(family), format!("{} is for {families}", option(name)))
        };
        let status = option("event") + ", the column that tells events from censored times";
        require_all([
            (
                !family.has_baseline || self.event.is_some(),
                format!("{} needs {status}", option_set("family", self.family.to_string().to_lowercase())),
            ),
            only_for("event", self.event.is_some(), |family| family.has_baseline),
            only_for("strata", !self.strata.is_empty(), |family| family.has_baseline),
            only_for("start", self.start.is_some(), |family| family.has_baseline),
            only_for("ties", self.ties != Ties::default(), |family| family.has_baseline),
            only_for("positive", self.positive.is_some(), |family| family.has_labels || family.has_baseline),
        ])
    }
}
