//! How much of a fit is proved, in words and in a table.

use crate::error::option;
use crate::fit::{Fit, FittedModel};
use crate::method::Sizes;
use crate::report::{Cell, Page, Table, percent, significant};
use crate::{Certificate, Status};

/// Objectives of nearby subsets differ only in their later digits.
pub(super) fn objective(value: impl Into<Option<f64>>) -> Cell {
    Cell::rounded(value, |value| significant(value, 7))
}

/// A status in a table or a title. An unproved subset is a result, not a failure.
pub(super) fn standing(status: Status) -> &'static str {
    match status {
        Status::Optimal => "optimal",
        Status::OptimalWithinBounds => "optimal in a box",
        _ => "best known",
    }
}

/// The gap of an unproved subset. A bound of 0 holds for any subset, so it says nothing about this one.
pub(super) fn telling_gap(proof: &Certificate<String>) -> Option<f64> {
    (proof.status != Status::Optimal && proof.lower_bound > 0.0).then_some(proof.gap)
}

/// Why a status is not `optimal`, and what to do about it.
fn reason(status: Status) -> Option<String> {
    Some(match status {
        Status::Optimal => return None,
        Status::OptimalWithinBounds => "The proof holds only for coefficients inside an assumed box".into(),
        Status::TimeLimit => format!("The time ran out; a longer {} may give a proof", option("time_limit")),
        Status::WorkLimit => format!("The work ran out; a larger {} may give a proof", option("work_limit")),
        Status::Interrupted => "The search was interrupted".into(),
        Status::Unproved => "A proof was far out of reach, so it was not attempted".into(),
        Status::Imprecise => "The search ended, but rounding could exceed the tolerance".into(),
    })
}

impl Fit {
    pub(super) fn certificates(&self) -> impl Iterator<Item = (&FittedModel, &Certificate<String>)> {
        self.models.iter().filter_map(|model| Some((model, model.certificate.as_ref()?)))
    }

    /// The sizes whose status passes a test, if there are any.
    fn sizes_where(&self, test: impl Fn(Status) -> bool) -> Option<Sizes> {
        Sizes::new(self.certificates().filter(|(_, proof)| test(proof.status)).map(|(model, _)| model.k)).ok()
    }

    pub(super) fn unproved_sizes(&self) -> Option<Sizes> {
        self.sizes_where(|status| status != Status::Optimal)
    }

    pub(super) fn proof_of_choice(&self) -> Option<String> {
        let (rule, proof) = (self.settings.procedure.select?, self.selected.as_ref()?.certificate.as_ref()?);
        let procedure = &self.settings.procedure;
        // A ridge makes the degrees of freedom depend on the subset, so only each size's objective is bounded.
        let rivals = match (procedure.criterion(), self.has_ridge()) {
            (Some(_), false) => format!("of any size considered has a lower {}", rule.in_words()),
            (_, has_ridge) => {
                let size =
                    if self.is_by_freedom() { "with so few degrees of freedom" } else { "of its size" };
                if has_ridge {
                    format!("{size} has a lower {}", self.objective_name())
                } else {
                    format!("{size} fits better")
                }
            }
        };
        let Some(reason) = reason(proof.status) else {
            return Some(format!("It is proved that no subset {rivals}."));
        };
        let room = match procedure.criterion().filter(|_| !self.has_ridge()) {
            Some(_) => proof.criterion_gap.map(|gap| (rule.in_words(), format!("{gap:.2}"))),
            None => telling_gap(proof).map(|gap| (self.objective_name().into(), percent(gap, 1))),
        };
        let room = room.map(|(score, gap)| format!(": {score} could still fall by at most {gap}"));
        let fits_best =
            self.certificates().any(|(model, own)| self.is_selected(model) && own.status == Status::Optimal);
        let claim = if fits_best && procedure.criterion().is_some() && !self.has_ridge() {
            format!(
                "No subset of its size fits better, but that it has the lowest {} is not proved",
                rule.in_words()
            )
        } else {
            "It is the best subset known, but not proved".into()
        };
        Some(format!("{claim}{}. {reason}.", room.unwrap_or_default()))
    }

    pub(super) fn proof_of_sizes(&self) -> Option<String> {
        let is_alone = self.models.len() == 1;
        Some(match (self.sizes_where(|status| status == Status::Optimal), self.unproved_sizes()) {
            (None, None) => return None,
            (Some(_), None) if is_alone => "It is proved optimal.".into(),
            (Some(_), None) => format!("All {} sizes are proved optimal.", self.models.len()),
            (None, Some(_)) if is_alone => "It is the best subset known, but not proved.".into(),
            (None, Some(_)) => "These are the best subsets known; none is proved.".into(),
            (Some(proved), Some(open)) => {
                format!(
                    "Optimality is proved for k = {proved}; for k = {open} these are the best subsets known."
                )
            }
        })
    }

    /// What is proved of the path, and why the rest is not.
    pub(super) fn proof_notes(&self) -> Vec<String> {
        let mut proofs = Vec::from_iter(self.certificates().map(|(_, proof)| proof));
        proofs.sort_by_key(|proof| (proof.status != Status::Optimal, proof.status.name()));
        proofs.dedup_by_key(|proof| proof.status);
        let name = self.objective_name();
        let note = |proof: &Certificate<String>| {
            let sizes = self.sizes_where(|status| status == proof.status)?;
            Some(match reason(proof.status) {
                Some(reason) => format!("Best known for k = {sizes}. {reason}."),
                None => format!(
                    "Proved optimal for k = {sizes}: no subset of the same size has a lower {name}, to a relative {:e}.",
                    proof.tolerance
                ),
            })
        };
        let has_gap = self.certificates().any(|(_, proof)| telling_gap(proof).is_some());
        let gap = has_gap.then(|| format!("The gap is the most by which {name} could still fall."));
        proofs.into_iter().filter_map(note).chain(gap).collect()
    }

    pub(super) fn add_certificates(&self, page: &mut Page) {
        if self.certificates().next().is_none() {
            return;
        }
        let mut table = Table::new([
            "k",
            "status",
            self.objective_name(),
            "lower bound",
            "within the box",
            "gap",
            "seconds",
        ]);
        for (model, proof) in self.certificates() {
            table.push([
                model.k.into(),
                standing(proof.status).into(),
                objective(model.objective),
                objective(Some(proof.lower_bound).filter(|&bound| bound > 0.0)),
                objective(proof.lower_bound_within_bounds),
                Cell::percent(telling_gap(proof), 2),
                Cell::fixed(proof.seconds, 3),
            ]);
        }
        page.heading("Certificates").table(table.without_empty_columns());
    }
}
