//! The lowest information criterion.

use std::rc::Rc;
use std::sync::Arc;

use crate::Result;
use crate::data::{Dataset, Sample};
use crate::error::require_all;
use crate::family::{self, Model};
use crate::method::candidates::{Candidates, Tuner};
use crate::method::choice::{Choice, Score};
use crate::method::criterion::{Criterion, before_separation};
use crate::method::named::Definition;
use crate::method::penalised::refits;
use crate::method::procedure::BuildRule;

/// Akaike (1974).
pub static AIC: Definition<BuildRule> = Definition::new("aic", "AIC", &|_, _| rule(Criterion::Aic));
/// Hurvich and Tsai (1989).
pub static AICC: Definition<BuildRule> = Definition::new("aicc", "AICc", &|_, _| rule(Criterion::Aicc));
/// Schwarz (1978).
pub static BIC: Definition<BuildRule> = Definition::new("bic", "BIC", &|_, _| rule(Criterion::Bic));
/// Hannan and Quinn (1979).
pub static HQC: Definition<BuildRule> = Definition::new("hqc", "HQC", &|_, _| rule(Criterion::Hqc));
/// Chen and Chen (2008).
pub static EBIC: Definition<BuildRule> =
    Definition::new("ebic", "EBIC", &|_, procedure| rule(Criterion::Ebic { gamma: procedure.tuning.gamma }));
/// Frommlet et al. (2012).
pub static MBIC2: Definition<BuildRule> = Definition::new("mbic2", "mBIC2", &|_, _| rule(Criterion::Mbic2));
/// Mallows (1973).
pub static CP: Definition<BuildRule> = Definition::new("cp", "Mallows' Cp", &|_, _| rule(Criterion::Cp));

fn rule(criterion: Criterion) -> Result<Arc<dyn Tuner>> {
    Ok(Arc::new(criterion))
}

/// A penalised path within the cap, and the unpenalised fit of those of its models that have one.
struct Refitted(Rc<Vec<Model>>, Vec<Option<Model>>);

impl Refitted {
    fn new(candidates: &mut Candidates) -> Result<Self> {
        let is_listed = candidates.method.grid().is_some_and(|grid| grid.is_listed());
        let cap = candidates.scope.sizes.last().copied().filter(|_| !is_listed).unwrap_or(usize::MAX);
        let models = candidates.models_up_to(cap)?;
        let within_cap = models.iter().take_while(|model| model.terms.len() <= cap).count();
        let refits = refits(candidates.task.sample, &models[..within_cap], candidates.task.control)?;
        Ok(Self(models, refits))
    }
}

impl Tuner for Criterion {
    fn choose(&self, candidates: &mut Candidates) -> Result<(Model, Choice)> {
        let (method, task) = (candidates.method, candidates.task);
        if let Some(path) = method.by_criterion(task, *self, &candidates.scope) {
            return candidates.accept(path?);
        }
        let scorer = self.on(task.sample)?.up_to(candidates.scope.most_freedom);
        let score = |model: &Model| {
            Some(Score::new(model, scorer.score(model))).filter(|score| score.value < f64::INFINITY)
        };
        if !method.selects() {
            return candidates.lowest(|model| Some(scorer.score(model)));
        }
        if method.grid().is_some() {
            let Refitted(models, refits) = &*candidates.shared(Refitted::new)?;
            let scores = Vec::from_iter(refits.iter().map(|refit| score(refit.as_ref()?)));
            let (model, mut choice) = candidates.pick(models, Score::lowest(&scores), &scores)?;
            choice.at_cap |= candidates.is_largest(&model);
            return Ok((model, choice));
        }
        let models = candidates.models()?;
        let scores = Vec::from_iter(before_separation(task.sample, &models).iter().map(score));
        let (model, mut choice) = candidates.pick(&models, Score::lowest(&scores), &scores)?;
        // No larger cap would bring more candidates to a path that separation has ended.
        choice.at_cap &= scores.len() == models.len();
        Ok((model, choice))
    }

    fn check(&self, data: &Dataset) -> Result<()> {
        if *self == Self::Aicc {
            let forced = data.terms().iter().filter(|term| term.forced).map(|term| term.columns.len());
            let least = self.on(&Sample::whole(data))?.penalty(forced.sum::<usize>() as f64);
            return require_all([(
                least.is_finite(),
                "these rows are too few for any model to have an AICc",
            )]);
        }
        if *self != Self::Cp {
            return Ok(());
        }
        let (n, p) = (data.n(), data.p());
        let too_few =
            format!("Cp needs the full model's variance, which {n} rows cannot give for {p} columns");
        require_all([
            (family::is_least_squares(&Sample::whole(data)), "Cp is for linear models: use aic"),
            (p + usize::from(data.has_intercept()) < n, &too_few),
        ])
    }

    fn criterion(&self) -> Option<Criterion> {
        Some(*self)
    }
}
