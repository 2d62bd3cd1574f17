//! The history of the search for one answer, and the certificate made from it.

use super::Ledger;
use crate::{Certificate, Solution, Status, TracePoint};

/// A better bound alone earns a point on the trace only once the time has grown by this factor.
const TRACE_SPACING: f64 = 1.2;

/// Time, nodes and the trace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub(crate) seconds: f64,
    pub(crate) nodes: u64,
    seconds_to_best: f64,
    trace: Vec<TracePoint>,
}

impl Record {
    /// Notes the state of the search. `floor` is the lowest key among the subsets not yet examined.
    pub(crate) fn observe(&mut self, ledger: &Ledger, floor: f64) {
        let Some(best) = ledger.entries().first().map(|entry| &entry.subset) else { return };
        let lower_bound = ledger.lower_bound(floor);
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
    /// ruled out. There is no answer if the ledger is empty.
    pub(crate) fn conclude(
        mut self,
        ledger: &Ledger,
        floor: f64,
        stopped: Option<Status>,
    ) -> Option<Solution> {
        self.observe(ledger, floor);
        let mut subsets = ledger.entries().iter().map(|entry| entry.subset.clone());
        let best = subsets.next()?;
        let status =
            stopped.unwrap_or(if ledger.is_decisive() { Status::Optimal } else { Status::Imprecise });
        let proved = status == Status::Optimal;
        let lower_bound = if proved { best.objective } else { ledger.lower_bound(floor) };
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
            tolerance: ledger.tolerance(),
            seconds: self.seconds,
            seconds_to_best: self.seconds_to_best,
            seconds_to_proof: proved.then_some(self.seconds),
            nodes: self.nodes,
            trace: self.trace,
            lower_bound_within_bounds: None,
            coefficient_bounds: None,
        };
        Some(Solution { best, runners_up: subsets.collect(), certificate })
    }
}
