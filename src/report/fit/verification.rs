//! What the other back end said of a fit.

use super::proofs::objective;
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
        let by_size = verification.sizes.iter().map(|check| (Cell::from(check.k), check));
        for (label, check) in
            by_size.chain(verification.choice.iter().map(|check| (Cell::from("choice"), check)))
        {
            let words = [check.verdict.name(), check.status.name()].map(Cell::from);
            let numbers =
                [objective(check.objective), objective(check.lower_bound), Cell::fixed(check.seconds, 3)];
            table.push([label].into_iter().chain(words).chain(numbers));
        }
        let clause = |&(verdict, words): &(Verdict, &str)| {
            let sizes = Sizes::new(verification.sizes_with(verdict)).ok().map(|sizes| format!("k = {sizes}"));
            let choice = verification.choice.iter().filter(|check| check.verdict == verdict);
            let subjects = Vec::from_iter(sizes.into_iter().chain(choice.map(|_| "the choice".to_owned())));
            (!subjects.is_empty()).then(|| format!("{words} {}", subjects.join(" and ")))
        };
        let clauses: Vec<String> = VERDICTS.iter().filter_map(clause).collect();
        page.heading("Verification").table(table).paragraph(format!("{checker} {}.", clauses.join("; ")));
    }
}
