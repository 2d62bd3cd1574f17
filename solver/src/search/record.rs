//! The history of the search for one answer, and the certificate made from it.

use super::SolutionPool;
use crate::{Answer, Certificate, CoefficientBounds, Solution, Status, TracePoint};

/// A better bound alone earns a point on the trace only once the time has grown by this factor.
const TRACE_SPACING: f64 = 1.2;

/// What a mixed-integer model adds to a certificate.
#[derive(Clone, Debug, Default)]
pub(crate) struct Boxed {
    pub(crate) coefficients: Option<CoefficientBounds>,
    /// The lowest key among the unexamined subsets inside an assumed box, where there is one.
    pub(crate) bound: Option<f64>,
}

/// Time, nodes and the trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub(crate) seconds: f64,
    pub(crate) nodes: u64,
    pub(crate) boxed: Boxed,
    seconds_to_best: f64,
    trace: Vec<TracePoint>,
}

impl Record {
    /// Notes the state of the search. `bound` is the lowest key among the subsets not yet examined.
    pub(crate) fn observe(&mut self, pool: &SolutionPool, bound: f64) {
        let Some(best) = pool.entries().first().map(|entry| &entry.subset) else { return };
        let lower_bound = pool.lower_bound(bound);
        match self.trace.last() {
            Some(last) if last.terms == best.terms => {
                if lower_bound <= last.lower_bound || self.seconds < TRACE_SPACING * last.seconds {
                    return;
                }
            }
            _ => self.seconds_to_best = self.seconds,
        }
        let terms = best.terms.clone();
        self.trace.push(TracePoint { seconds: self.seconds, incumbent: best.objective, lower_bound, terms });
    }

    /// The answer. `stopped` says why the search ended early; `None` says that every subset was examined or
    /// ruled out.
    pub(crate) fn conclude(mut self, pool: &SolutionPool, bound: f64, stopped: Option<Status>) -> Answer {
        self.observe(pool, bound);
        let (entries, is_whole) = pool.reported();
        let mut subsets = entries.iter().map(|entry| entry.subset.clone());
        let Some(best) = subsets.next() else {
            return if stopped.is_none() { Answer::Infeasible } else { Answer::Unreached };
        };
        let status = match stopped.unwrap_or(Status::Optimal) {
            claim if claim.is_proof() && !pool.is_decisive() => Status::Imprecise,
            status => status,
        };
        let proved = status == Status::Optimal;
        let lower_bound = if proved { best.objective } else { pool.lower_bound(bound) };
        let last = TracePoint {
            seconds: self.seconds,
            incumbent: best.objective,
            lower_bound,
            terms: best.terms.clone(),
        };
        self.trace.pop_if(|point| point.seconds == last.seconds);
        self.trace.push(last);
        let certificate = Certificate {
            status,
            lower_bound,
            gap: if lower_bound < best.objective {
                (best.objective - lower_bound) / best.objective
            } else {
                0.0
            },
            criterion_gap: pool.score_gap(lower_bound),
            tolerance: pool.tolerance(),
            seconds: self.seconds,
            seconds_to_best: self.seconds_to_best,
            seconds_to_proof: status.is_proof().then_some(self.seconds),
            nodes: self.nodes,
            trace: self.trace,
            lower_bound_within_bounds: self.boxed.bound.map(|bound| pool.lower_bound(bound)),
            coefficient_bounds: self.boxed.coefficients,
        };
        Answer::Found(Box::new(Solution {
            best,
            runners_up: subsets.collect(),
            is_complete: proved && is_whole,
            certificate,
        }))
    }
}
