//! Reasons to distrust some of a path's models, or the choice among them.

use std::collections::BTreeSet;

use crate::data::Sample;
use crate::method::{Model, Path, Procedure, Sizes};
use crate::{Degeneracy, Status, family};

/// A sentence for each kind of degeneracy on the path, and for each doubt about the choice.
pub(super) fn warnings(sample: &Sample, procedure: &Procedure, path: &Path) -> Vec<String> {
    let models = || path.models.iter().chain(&path.selected);
    let causes: BTreeSet<Degeneracy> = models().filter_map(|model| model.degeneracy).collect();
    let degenerate = causes.into_iter().filter_map(|cause| {
        let affected: Vec<_> = models().filter(|model| model.degeneracy == Some(cause)).collect();
        untrusted(sample, cause, &affected)
    });
    let doubts = [procedure.caution(sample.data()), choice_at_cap(procedure, path), failed_resamples(path)];
    let largest = path.selected.as_ref().or(path.models.iter().max_by_key(|model| model.columns.len()));
    let dispersed = largest.and_then(|model| family::overdispersion(sample, model));
    degenerate.chain(doubts.into_iter().flatten()).chain(dispersed).collect()
}

/// Names the sizes that were asked for, and for which a limit came before best subset had fitted anything.
pub(super) fn unreached(
    sample: &Sample,
    procedure: &Procedure,
    path: &Path,
    infeasible: &[usize],
) -> Option<String> {
    let mut statuses =
        path.models.iter().chain(&path.selected).filter_map(|model| Some(model.certificate.as_ref()?.status));
    statuses.find(|status| matches!(status, Status::TimeLimit | Status::WorkLimit | Status::Interrupted))?;
    let possible = sample.data().forced_terms().len()..=sample.data().terms().len().min(sample.n() - 1);
    let is_missing = |size: &usize| {
        possible.contains(size)
            && !infeasible.contains(size)
            && path.models.iter().all(|model| model.terms.len() != *size)
    };
    let asked =
        procedure.k.as_ref().filter(|_| procedure.select.is_none() || procedure.criterion().is_some())?;
    let sizes = Sizes::new(asked.as_slice().iter().copied().filter(is_missing)).ok()?;
    Some(format!(
        "The search stopped before it had fitted any subset for k = {sizes}, so those have no model."
    ))
}

fn untrusted(sample: &Sample, cause: Degeneracy, affected: &[&Model]) -> Option<String> {
    let sizes = Sizes::new(affected.iter().map(|model| model.terms.len())).ok()?;
    let unpenalised = affected.first().filter(|model| model.lambda.is_none());
    let refit = unpenalised.and_then(|model| family::estimate_columns(sample, &model.columns).ok());
    let trouble = refit.filter(|refit| refit.model.degeneracy == Some(cause)).and_then(|refit| refit.trouble);
    let trouble = trouble.as_deref().unwrap_or(in_words(cause));
    if cause.is_redundancy() {
        return Some(format!(
            "At k = {sizes} {trouble}. R would show such a coefficient as NA. Here it counts as 0, and the fit and \
             the other coefficients are those of the model without that column."
        ));
    }
    let is_unbounded = cause == Degeneracy::Separation && unpenalised.is_some();
    let advice = match (is_unbounded, family::check_firth(sample.data())) {
        (true, Ok(_)) => " Leave those terms out, or use the option firth or the Lasso for finite estimates.",
        (true, Err(_)) => " Leave those terms out, or use the Lasso for finite estimates.",
        (false, _) => "",
    };
    Some(format!("At k = {sizes} the coefficients cannot be trusted: {trouble}.{advice}"))
}

fn in_words(cause: Degeneracy) -> &'static str {
    match cause {
        Degeneracy::Separation => "the likelihood has no finite maximum",
        Degeneracy::Aliased | Degeneracy::MissingLevel => "a column is a combination of others",
        Degeneracy::TooFewRows => "there are too few rows",
        _ => "the fit did not converge",
    }
}

fn choice_at_cap(procedure: &Procedure, path: &Path) -> Option<String> {
    let is_chosen_penalty = |last: &Model| last.lambda.is_some() && path.selected.as_ref() == Some(last);
    let warning = if procedure.k.is_none() && path.models.last().is_some_and(is_chosen_penalty) {
        "The rule chose the smallest penalty that it was offered; a smaller one may score better."
    } else {
        "The rule chose the largest size that it was offered; a larger size may score better."
    };
    path.choice.as_ref()?.at_cap.then(|| warning.into())
}

fn failed_resamples(path: &Path) -> Option<String> {
    let failed = path.choice.as_ref()?.failed_resamples;
    (failed > 0).then(|| format!("The method failed on {failed} of the resamples, which were left out."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Control;
    use crate::data::{Frame, ReadOptions, Roles};

    /// Only the clock leaves a size unfitted, so the path is that of fewer sizes than are said to be asked for.
    #[test]
    fn sizes_that_a_limit_left_unfitted_are_named_and_impossible_ones_are_not() {
        let frame = Frame::read("data/diabetes.csv", &ReadOptions::default()).unwrap();
        let data = frame.prepare(&Roles::linear("y")).unwrap().dataset;
        let (sample, sized) =
            (Sample::whole(&data), |k: &str| Procedure { k: k.parse().ok(), ..Procedure::default() });
        let path = |control: &Control| sized("5").selector(&data).unwrap().select(&sample, control).unwrap();
        let (control, asked) = (Control::default(), sized("5..12"));
        assert_eq!(unreached(&sample, &asked, &path(&control), &[]), None);
        control.interrupt();
        let warning = unreached(&sample, &asked, &path(&control), &[6]).unwrap();
        assert!(warning.contains("for k = 7..10, so those have no model"), "{warning}");
        assert_eq!(unreached(&sample, &sized("5"), &path(&control), &[]), None);
    }
}
