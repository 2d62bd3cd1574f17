//! A last look at a result before anyone sees it: a claim that the result itself contradicts is withdrawn.
//!
//! The models here were fitted again outside the search, so this also holds two implementations against each other.

use crate::Status;
use crate::method::{Model, Path, Scorer};

/// How many times its tolerance a claim may be off by, as the two fits round differently.
const SLACK: f64 = 10.0;
/// Objectives this small beside the largest on the path are exact fits, whose digits are rounding.
const EXACT: f64 = 1e-9;

/// Withdraws each claim whose bound lies above its own objective, or does not meet it though proved, and a proved
/// choice that a listed model of an allowed size beats. `objective` gives a model's objective as the search saw it.
pub(super) fn withdraw_contradicted(
    path: &mut Path,
    choice: Option<(&Scorer, &[usize])>,
    objective: impl Fn(&Model) -> Option<f64>,
) {
    let scale =
        path.models.iter().chain(&path.selected).filter_map(&objective).fold(0.0, |a: f64, b| a.max(b.abs()));
    for model in path.models.iter_mut().chain(&mut path.selected) {
        let (Some(objective), Some(certificate)) = (objective(model), &mut model.certificate) else {
            continue;
        };
        let slack = SLACK * certificate.tolerance * objective.abs() + EXACT * scale;
        let shortfall = objective - certificate.lower_bound;
        if shortfall < -slack || (certificate.status == Status::Optimal && shortfall > slack) {
            certificate.withdraw();
        }
    }
    let (Some((scorer, sizes)), Some(chosen)) = (choice, &mut path.selected) else { return };
    let is_exact = objective(chosen).is_some_and(|objective| objective.abs() <= EXACT * scale);
    let (score, allowed) =
        (scorer.score(chosen), path.models.iter().filter(|model| sizes.contains(&model.terms.len())));
    let margin = allowed.map(|model| score - scorer.score(model)).fold(0.0, f64::max);
    let sensitivity = scorer.sensitivity(chosen);
    if let Some(certificate) = chosen.certificate.as_mut().filter(|_| !is_exact)
        && margin
            > certificate.criterion_gap.unwrap_or(f64::INFINITY) + SLACK * certificate.tolerance * sensitivity
    {
        certificate.withdraw();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Control;
    use crate::data::{Frame, ReadOptions, Roles, Sample};
    use crate::method::{BestSubset, Criterion, Selector};

    #[test]
    fn a_beaten_choice_and_an_unmet_bound_lose_their_proofs() {
        let frame = Frame::read("data/diabetes.csv", &ReadOptions::default()).unwrap();
        let data = frame.prepare(&Roles::linear("y")).unwrap().dataset;
        let (sample, sizes) = (Sample::whole(&data), Vec::from_iter(1..=6));
        let search =
            BestSubset { sizes: sizes.clone(), criterion: Some(Criterion::Bic), ..BestSubset::default() };
        let (mut path, scorer) =
            (search.select(&sample, &Control::default()).unwrap(), Criterion::Bic.on(&sample).unwrap());
        let unproved = |path: &mut Path| {
            withdraw_contradicted(path, Some((&scorer, &sizes)), |model| model.rss);
            let models = path.models.iter().chain(&path.selected);
            Vec::from_iter(models.map(|model| model.certificate.as_ref().unwrap().status != Status::Optimal))
        };
        assert_eq!(unproved(&mut path), [false; 7]);
        path.selected = Some(path.models[1].clone());
        path.selected.as_mut().unwrap().certificate.as_mut().unwrap().criterion_gap = Some(0.0);
        path.models[0].certificate.as_mut().unwrap().lower_bound *= 0.999;
        assert_eq!(unproved(&mut path), [true, false, false, false, false, false, true]);
    }
}
