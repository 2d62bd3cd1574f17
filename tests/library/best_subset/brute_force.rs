//! A search's claims against a fit of every subset.

use std::collections::BTreeMap;

use bestsub::data::{Dataset, Sample};
use bestsub::family::{fit_ridge, fit_terms};
use bestsub::method::{BestSubset, Criterion, Model, Selector};
use bestsub::{Control, Status};

fn subsets(data: &Dataset) -> impl Iterator<Item = Vec<usize>> {
    let terms = 0..data.terms().len();
    let masks = (0..1usize << terms.len())
        .map(move |mask| terms.clone().filter(|term| mask >> term & 1 == 1).collect());
    masks.filter(|subset: &Vec<usize>| {
        (0..).zip(data.terms()).all(|(at, term)| !term.forced || subset.contains(&at))
    })
}

/// Every subset's fit, best first.
fn every_model(sample: &Sample) -> Vec<Model> {
    let mut models: Vec<Model> =
        subsets(sample.data()).map(|terms| fit_terms(sample, &terms).unwrap()).collect();
    models.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
    models
}

pub fn all_sizes(data: &Dataset) -> BestSubset {
    BestSubset { sizes: (0..=data.terms().len()).collect(), ..BestSubset::default() }
}

pub fn status(model: &Model) -> Status {
    model.certificate.as_ref().unwrap().status
}

pub fn deviance(model: &Model) -> f64 {
    -2.0 * model.log_likelihood
}

/// The certificate's tolerance, and the distance from the infimum at which a separated refit stops.
fn slack(sample: &Sample, model: &Model) -> f64 {
    let heaviest = sample.data().weights().map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    1e-9 * deviance(model).abs() + 1e-8 * heaviest
}

/// Checks every bound and every claim of a likelihood's path, and gives the statuses.
pub fn check_path(sample: &Sample, search: &BestSubset) -> Vec<Status> {
    let (truth, path) = (every_model(sample), search.select(sample, &Control::default()).unwrap());
    for model in &path.models {
        let (certificate, slack) = (model.certificate.as_ref().unwrap(), slack(sample, model));
        let rivals: Vec<&Model> =
            truth.iter().filter(|rival| rival.terms.len() == model.terms.len()).collect();
        let refit = rivals.iter().find(|rival| rival.terms == model.terms).expect("a constraint is broken");
        let bounds = certificate.trace.iter().map(|point| point.lower_bound).chain([certificate.lower_bound]);
        assert!(
            bounds.into_iter().all(|bound| bound <= deviance(rivals[0]) + slack),
            "{:?} is below {model:?}",
            rivals[0]
        );
        if certificate.status == Status::Optimal {
            // Under separation the search gets further than a plain fit, but where it proves, not by much.
            assert!(deviance(refit) - deviance(model) <= 1e5 * slack, "{refit:?} is far from {model:?}");
            let listed = [certificate.lower_bound]
                .into_iter()
                .chain(model.runners_up.iter().map(|subset| subset.objective));
            assert_eq!(model.runners_up.len() + 1, rivals.len().min(search.nbest));
            assert!(
                listed.zip(&rivals).all(|(objective, rival)| objective <= deviance(rival) + slack),
                "{model:?}"
            );
            assert!(deviance(model) <= deviance(rivals[0]) + slack, "{:?} beats {model:?}", rivals[0]);
        }
    }
    path.models.iter().map(status).collect()
}

/// Checks a choice against every subset's score, charged its rank, and gives its status.
pub fn check_choice(sample: &Sample, search: &BestSubset, criterion: Criterion) -> Status {
    let search = BestSubset { criterion: Some(criterion), ..search.clone() };
    let (chosen, scorer) =
        (search.choose(sample, &Control::default()).unwrap(), criterion.on(sample).unwrap());
    let score = |model: &Model| deviance(model) + scorer.penalty(model.degrees_of_freedom);
    let room = sample.n() - usize::from(sample.data().has_intercept());
    for rival in every_model(sample)
        .iter()
        .filter(|rival| status(&chosen) == Status::Optimal && rival.terms.len() <= room)
    {
        assert!(score(&chosen) <= score(rival) + slack(sample, &chosen), "{rival:?} beats {chosen:?}");
    }
    status(&chosen)
}

/// Checks a path under a ridge penalty against every subset, and gives the statuses.
pub fn check_ridge(sample: &Sample, search: &BestSubset) -> Vec<Status> {
    let objective = |model: &Model| {
        let unit = model
            .columns
            .iter()
            .zip(&model.coefficients)
            .map(|(&j, b)| b * sample.standardised().unwrap().scales()[j].length);
        deviance(model) + search.ridge * unit.map(|b| b * b).sum::<f64>()
    };
    let (mut least, path) = (BTreeMap::new(), search.select(sample, &Control::default()).unwrap());
    for terms in subsets(sample.data()).filter(|terms| search.sizes.contains(&terms.len())) {
        let own = objective(&fit_ridge(sample, &terms, search.ridge).unwrap());
        least.entry(terms.len()).and_modify(|least: &mut f64| *least = least.min(own)).or_insert(own);
    }
    for model in &path.models {
        let (bound, least) = (
            model.certificate.as_ref().unwrap().lower_bound,
            least[&model.terms.len()] + slack(sample, model),
        );
        assert!(
            bound <= least && (status(model) != Status::Optimal || objective(model) <= least),
            "{least} beats {model:?}"
        );
        assert!(
            status(model) != Status::Optimal || objective(model) - bound <= slack(sample, model),
            "{model:?}"
        );
    }
    path.models.iter().map(status).collect()
}
