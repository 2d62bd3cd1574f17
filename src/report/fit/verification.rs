//! What the other back end said of a fit.

use super::tables::objective;
use crate::fit::{Fit, Verdict};
use crate::method::Sizes;
use crate::method::best_subset::Backend;
use crate::report::{Cell, Page, Table};

const VERDICTS: [(Verdict, &str); 6] = [
    (Verdict::Disagreed, "DISAGREES at"),
    (Verdict::Confirmed, "confirms"),
    (Verdict::ConfirmedWithinBounds, "confirms, inside an assumed box only,"),
    (Verdict::Improved, "found a better subset at"),
    (Verdict::OutOfTime, "ran out of time at"),
    (Verdict::Inconclusive, "was left in doubt by rounding at"),
];

impl Fit {
    pub(super) fn add_verification(&self, page: &mut Page) {
        let Some(verification) = &self.verification else { return };
        let checker = if verification.backend == Backend::Highs { "HiGHS" } else { "The native search" };
        let mut table =
            Table::new(["k", "verdict", "its status", "its objective", "its lower bound", "seconds"]);
        for check in &verification.sizes {
            let words = [check.verdict.name(), check.status.name()].map(Cell::from);
            let numbers =
                [objective(check.objective), objective(check.lower_bound), Cell::fixed(check.seconds, 3)];
            table.push([check.k.into()].into_iter().chain(words).chain(numbers));
        }
        let clause = |&(verdict, words): &(Verdict, &str)| {
            Some(format!("{words} k = {}", Sizes::new(verification.sizes_with(verdict)).ok()?))
        };
        let clauses: Vec<String> = VERDICTS.iter().filter_map(clause).collect();
        page.heading("Verification").table(table).paragraph(format!("{checker} {}.", clauses.join("; ")));
    }
}
