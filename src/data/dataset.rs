//! A numeric design with its response: what every method is given.

use std::ops::Range;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::Constraints;
use crate::error::require_all;
use crate::response::{Definition, Exposure, Observed, Response};
use crate::{Error, Result};

/// Columns that enter and leave a model together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// The name shown to users.
    pub name: String,
    /// Its columns in the design.
    pub columns: Range<usize>,
    /// Where the columns come from.
    pub kind: TermKind,
    /// Whether every model holds it.
    pub forced: bool,
    /// The nearest lower terms, which a hierarchy asks for: `a` and `b` for `a:b`, `x` for `I(x^2)`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub margins: Vec<usize>,
}

impl Term {
    /// A term that is not forced, and has no lower terms.
    pub fn new(name: impl Into<String>, columns: Range<usize>, kind: TermKind) -> Self {
        Self { name: name.into(), columns, kind, forced: false, margins: Vec::new() }
    }
}

/// Where a term's columns come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TermKind {
    /// One numeric column.
    Numeric,
    /// A dummy column for each level but the first.
    Factor {
        /// The levels, the reference first.
        levels: Vec<String>,
    },
    /// Columns that the user tied together.
    Group,
    /// Several columns that a formula computes, as for a spline or a factor's interaction.
    Basis,
}

/// Complete, finite predictors with a response.
#[derive(Clone, Debug)]
pub struct Dataset {
    x: DMatrix<f64>,
    column_names: Vec<String>,
    terms: Vec<Term>,
    response: Response,
    exposure: Exposure,
    clusters: Option<Vec<u32>>,
    folds: Option<Vec<u32>>,
    screened_from: usize,
    asked: Constraints,
    constraints: bestsub_solver::Constraints,
    intercept: bool,
}

impl Dataset {
    /// Each column is a numeric term of its own; there is an intercept, and there are no weights.
    pub fn new(x: DMatrix<f64>, column_names: Vec<String>, response: Response) -> Result<Self> {
        let n = x.nrows();
        let Observed { y, event, time, .. } = response.observed();
        let has_times = time.len() == n || !response.family().definition().has_baseline;
        let fits = y.len().max(event.len()) == n && has_times;
        if !fits || column_names.len() != x.ncols() {
            return Err(Error::input("the predictors, their names and the response differ in size"));
        }
        if let Some(row) = y.iter().chain(time).position(|value| !value.is_finite()) {
            return Err(Error::input(format!("row {}: the response is missing or infinite", row + 1)));
        }
        let numeric = |(j, name): (usize, &String)| Term::new(name, j..j + 1, TermKind::Numeric);
        let terms = column_names.iter().enumerate().map(numeric).collect();
        Ok(Self {
            x,
            column_names,
            terms,
            response,
            exposure: Exposure::default(),
            clusters: None,
            folds: None,
            screened_from: 0,
            asked: Constraints::default(),
            constraints: Default::default(),
            intercept: true,
        })
    }

    /// Replaces the terms, which must cover the columns in order.
    pub fn with_terms(self, terms: Vec<Term>) -> Result<Self> {
        let asked = self.asked.clone();
        self.with_terms_under(terms, asked)
    }

    pub(super) fn with_terms_under(mut self, terms: Vec<Term>, asked: Constraints) -> Result<Self> {
        let covered = terms.iter().flat_map(|term| term.columns.clone()).eq(0..self.p());
        if !covered || terms.iter().any(|term| term.columns.is_empty()) {
            return Err(Error::input("the terms must cover the columns in order"));
        }
        let is_other = |term: usize, margin: usize| margin != term && margin < terms.len();
        let are_terms =
            terms.iter().zip(0..).all(|(term, own)| term.margins.iter().all(|&margin| is_other(own, margin)));
        require_all([(are_terms, "the margins of a term must be other terms")])?;
        self.terms = terms;
        self.with_constraints(asked)
    }

    /// Admits only the subsets of terms that keep these constraints. Without them, the hierarchy is strong.
    pub fn with_constraints(self, asked: Constraints) -> Result<Self> {
        Ok(Self { constraints: asked.rules(&self)?, asked, ..self })
    }

    /// Which subsets of the terms are admissible.
    pub fn constraints(&self) -> &bestsub_solver::Constraints {
        &self.constraints
    }

    /// The same as the user gave it.
    pub(crate) fn asked(&self) -> &Constraints {
        &self.asked
    }

    /// Gives each row a positive weight.
    pub fn with_weights(mut self, weights: Vec<f64>) -> Result<Self> {
        if weights.len() != self.n() || weights.iter().any(|weight| !(weight.is_finite() && *weight > 0.0)) {
            return Err(Error::input("each row needs a finite, positive weight"));
        }
        self.exposure.weights = Some(weights);
        Ok(self)
    }

    /// Adds a known amount to each row's linear predictor.
    pub fn with_offsets(mut self, offsets: Vec<f64>) -> Result<Self> {
        let are_valid = offsets.len() == self.n() && offsets.iter().all(|offset| offset.is_finite());
        require_all([(are_valid, "each row needs a finite offset")])?;
        self.exposure.offsets = Some(offsets);
        Ok(self)
    }

    /// Gives the rows of each number a baseline hazard of their own, in a Cox model.
    pub fn with_strata(mut self, strata: Vec<u32>) -> Result<Self> {
        require_all([
            (self.family().has_baseline, "strata are for Cox models"),
            (strata.len() == self.n(), "each row needs a stratum"),
        ])?;
        self.exposure.strata = Some(numbered(strata));
        Ok(self)
    }

    /// Puts each row of a Cox model at risk only after its start.
    pub fn with_starts(mut self, starts: Vec<f64>) -> Result<Self> {
        let stops = self.response.observed().time;
        let are_before = starts.iter().zip(stops).all(|(start, stop)| start < stop);
        require_all([
            (self.family().has_baseline, "starts are for Cox models"),
            (starts.len() == self.n() && are_before, "each row needs a start before its time"),
        ])?;
        self.exposure.starts = Some(starts);
        Ok(self)
    }

    /// Keeps the rows of each number together in folds and resamples, and makes standard errors robust.
    pub fn with_clusters(mut self, clusters: Vec<u32>) -> Result<Self> {
        require_all([
            (clusters.len() == self.n(), "each row needs a cluster"),
            (
                clusters.iter().any(|&cluster| cluster != clusters[0]),
                "robust standard errors need at least 2 clusters",
            ),
        ])?;
        self.clusters = Some(numbered(clusters));
        Ok(self)
    }

    /// Gives cross-validation these folds, a number for each row, in place of random ones.
    pub fn with_folds(mut self, folds: Vec<u32>) -> Result<Self> {
        require_all([
            (folds.len() == self.n(), "each row needs a fold"),
            (folds.iter().any(|&fold| fold != folds[0]), "the rows in use must be in at least 2 folds"),
        ])?;
        self.folds = Some(numbered(folds));
        Ok(self)
    }

    /// Says that the columns were screened from this many, which EBIC and mBIC2 then count.
    pub fn with_screened_from(mut self, candidates: usize) -> Result<Self> {
        let (name, p) = (crate::error::option("screened_from"), self.p());
        require_all([(
            candidates >= p,
            format!("{name} must be at least the {p} columns that are left, not {candidates}"),
        )])?;
        self.screened_from = candidates;
        Ok(self)
    }

    /// The fold of each row, counted from 0, if the user gave folds.
    pub fn folds(&self) -> Option<&[u32]> {
        self.folds.as_deref()
    }

    /// The number of columns before any screening.
    pub fn candidate_columns(&self) -> usize {
        self.p().max(self.screened_from)
    }

    /// Column `j` of the design, to be written anew.
    pub(super) fn column_mut(&mut self, j: usize) -> &mut [f64] {
        let n = self.n();
        &mut self.x.as_mut_slice()[j * n..][..n]
    }

    /// Fits models through the origin.
    pub fn without_intercept(mut self) -> Self {
        self.intercept = false;
        self
    }

    /// The same rows and response with other predictors, each a numeric term.
    pub(crate) fn with_predictors(&self, x: DMatrix<f64>, column_names: Vec<String>) -> Result<Self> {
        let other = Self::new(x, column_names, self.response.clone())?;
        Ok(Self {
            exposure: self.exposure.clone(),
            clusters: self.clusters.clone(),
            folds: self.folds.clone(),
            intercept: self.intercept,
            ..other
        })
    }

    /// The term that column `j` belongs to.
    pub fn term_of(&self, j: usize) -> usize {
        self.terms.partition_point(|term| term.columns.end <= j)
    }

    /// The number of rows.
    pub fn n(&self) -> usize {
        self.x.nrows()
    }

    /// The number of columns, dummy columns counted singly.
    pub fn p(&self) -> usize {
        self.x.ncols()
    }

    /// The design, without a column for the intercept.
    pub fn x(&self) -> &DMatrix<f64> {
        &self.x
    }

    /// Column `j` of the design.
    pub fn column(&self, j: usize) -> &[f64] {
        &self.x.as_slice()[j * self.n()..][..self.n()]
    }

    /// The name of each column.
    pub fn column_names(&self) -> &[String] {
        &self.column_names
    }

    /// The candidate terms.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The terms that every model holds, ascending.
    pub(crate) fn forced_terms(&self) -> Vec<usize> {
        (0..self.terms.len()).filter(|&term| self.terms[term].forced).collect()
    }

    /// The outcome.
    pub fn response(&self) -> &Response {
        &self.response
    }

    /// The weight of each row, if there are weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.exposure.weights.as_deref()
    }

    /// What is added to each row's linear predictor, if anything is.
    pub fn offsets(&self) -> Option<&[f64]> {
        self.exposure.offsets.as_deref()
    }

    /// The stratum of each row, counted from 0, if there are strata.
    pub fn strata(&self) -> Option<&[u32]> {
        self.exposure.strata.as_deref()
    }

    /// The time after which each row is at risk, if rows have starts.
    pub fn starts(&self) -> Option<&[f64]> {
        self.exposure.starts.as_deref()
    }

    /// The cluster of each row, counted from 0, if there are clusters.
    pub fn clusters(&self) -> Option<&[u32]> {
        self.clusters.as_deref()
    }

    pub(super) fn exposure(&self) -> &Exposure {
        &self.exposure
    }

    /// Whether models have an intercept. Cox models never do.
    pub fn has_intercept(&self) -> bool {
        self.intercept && !self.family().has_baseline
    }

    /// Whether a constant added to a column changes no fit, so that columns may be centred.
    pub(crate) fn absorbs_constants(&self) -> bool {
        self.intercept || self.family().has_baseline
    }

    pub(crate) fn family(&self) -> &'static Definition {
        self.response.family().definition()
    }
}

/// The same groups in the same order, numbered from 0 without gaps.
fn numbered(groups: Vec<u32>) -> Vec<u32> {
    let mut distinct = groups.clone();
    distinct.sort_unstable();
    distinct.dedup();
    groups.into_iter().map(|group| distinct.partition_point(|&other| other < group) as u32).collect()
}
