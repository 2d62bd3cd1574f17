//! What a search found, and what it proved.

use serde::{Deserialize, Serialize};

/// What is known about a subset's optimality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Proved, with no assumption about the coefficients.
    Optimal,
    /// Proved only among coefficients inside a stated box.
    OptimalWithinBounds,
    /// The time ran out.
    TimeLimit,
    /// The counted effort ran out.
    WorkLimit,
    /// The caller stopped the search.
    Interrupted,
    /// A proof was plainly out of reach, and was not attempted to the limit.
    Unproved,
    /// The search ended, but rounding could exceed the tolerance.
    Imprecise,
}

impl Status {
    /// Whether this claims an optimum, if only inside a box.
    pub fn is_proof(self) -> bool {
        matches!(self, Self::Optimal | Self::OptimalWithinBounds)
    }

    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Optimal => "optimal",
            Self::OptimalWithinBounds => "optimal_within_bounds",
            Self::TimeLimit => "time_limit",
            Self::WorkLimit => "work_limit",
            Self::Interrupted => "interrupted",
            Self::Unproved => "unproved",
            Self::Imprecise => "imprecise",
        }
    }
}

/// The state of a search at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracePoint<Term = usize> {
    /// Seconds spent on this size so far.
    pub seconds: f64,
    /// The objective of the best subset so far.
    pub incumbent: f64,
    /// The unconditional lower bound so far.
    pub lower_bound: f64,
    /// The terms of the best subset so far.
    pub terms: Vec<Term>,
}

/// The evidence for one subset. Objectives are RSS (plus any ridge penalty), or minus twice the log-likelihood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Certificate<Term = usize> {
    /// What is claimed.
    pub status: Status,
    /// No subset of this size has a lower objective, to within the tolerance.
    pub lower_bound: f64,
    /// `(objective - lower_bound) / objective`.
    pub gap: f64,
    /// For a criterion's choice, how far the score could still fall, in its own units, if any bound is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub criterion_gap: Option<f64>,
    /// The relative tolerance of the claim.
    pub tolerance: f64,
    /// Seconds spent on this size.
    pub seconds: f64,
    /// When, within those seconds, the final subset was found.
    pub seconds_to_best: f64,
    /// When the proof was complete, if it was.
    pub seconds_to_proof: Option<f64>,
    /// Nodes of the search tree visited.
    pub nodes: u64,
    /// The incumbent and the bound whenever either improved.
    pub trace: Vec<TracePoint<Term>>,
    /// A lower bound that holds only inside an assumed box.
    pub lower_bound_within_bounds: Option<f64>,
    /// The box on the coefficients that a mixed-integer model used.
    pub coefficient_bounds: Option<CoefficientBounds>,
}

impl Certificate {
    /// Claims no more than `status` does, for an answer that rests on another with that status.
    pub fn weaken_to(&mut self, status: Status) {
        if self.status.is_proof() && status != Status::Optimal {
            self.status = status;
            self.seconds_to_proof = self.seconds_to_proof.filter(|_| status.is_proof());
        }
    }

    /// Withdraws the claim and the bound, which some other result has contradicted.
    pub fn withdraw(&mut self) {
        self.weaken_to(Status::Imprecise);
        let least = self.lower_bound.min(0.0);
        (self.lower_bound, self.gap, self.criterion_gap) = (least, 1.0, None);
        self.trace.iter_mut().for_each(|point| point.lower_bound = least);
    }

    /// The same certificate with something else, such as a name, in place of each term's index.
    pub fn map_terms<Term>(&self, map: impl Fn(usize) -> Term) -> Certificate<Term> {
        let mapped = |point: &TracePoint| TracePoint {
            seconds: point.seconds,
            incumbent: point.incumbent,
            lower_bound: point.lower_bound,
            terms: point.terms.iter().copied().map(&map).collect(),
        };
        Certificate {
            status: self.status,
            lower_bound: self.lower_bound,
            gap: self.gap,
            criterion_gap: self.criterion_gap,
            tolerance: self.tolerance,
            seconds: self.seconds,
            seconds_to_best: self.seconds_to_best,
            seconds_to_proof: self.seconds_to_proof,
            nodes: self.nodes,
            trace: self.trace.iter().map(mapped).collect(),
            lower_bound_within_bounds: self.lower_bound_within_bounds,
            coefficient_bounds: self.coefficient_bounds.clone(),
        }
    }
}

/// The big-M values of a mixed-integer model, in the caller's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoefficientBounds {
    /// Whether every subset as good as the incumbent is known to lie inside. If not, they are assumed.
    pub proved: bool,
    /// The least coefficient allowed for each column.
    pub lower: Vec<f64>,
    /// The greatest coefficient allowed for each column.
    pub upper: Vec<f64>,
}

/// A set of terms and its objective.
#[derive(Clone, Debug, PartialEq)]
pub struct Subset {
    /// Indices of terms, ascending, forced ones included.
    pub terms: Vec<usize>,
    /// The objective from an accurate refit, in the caller's units.
    pub objective: f64,
}

/// What came of a question.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// A subset, with what was proved.
    Found(Box<Solution>),
    /// It is proved that the constraints admit no subset.
    Infeasible,
    /// A limit came before any subset was found and fitted.
    Unreached,
}

impl Answer {
    /// The solution, if there is one.
    pub fn solution(self) -> Option<Solution> {
        if let Self::Found(solution) = self { Some(*solution) } else { None }
    }
}

/// The best subset for one question.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// The best subset found.
    pub best: Subset,
    /// The next best, in order, where more than one was asked for. The status covers them too.
    pub runners_up: Vec<Subset>,
    /// Whether it is proved that no subset is missing from those two, where all within a margin were asked for.
    pub is_complete: bool,
    /// What was proved.
    pub certificate: Certificate,
}
